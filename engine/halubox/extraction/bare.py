"""Finds code that stands among sentences, with no fence around it."""

from textwrap import dedent

from halubox.grading.prose import is_sentence
from halubox.runner import Syntax


def has_code(text: str, syntax: Syntax) -> bool:
    """Whether some line holds an assignment, a call or a block, or starts with a keyword."""
    return any(_is_code(line, syntax) for line in text.split("\n"))


def _is_code(line: str, syntax: Syntax) -> bool:
    words = line.split()
    if not words or is_sentence(line, syntax.keywords):
        return False
    return words[0] in syntax.keywords or any(sign in line for sign in "=({};")


def without_sentences(text: str, syntax: Syntax) -> str:
    """Code without the sentences before and after it. Text with no code stays whole."""
    if text.lstrip("\n").startswith(("  ", "\t")):  # a raw completion
        return text
    lines = text.split("\n")
    sentences = [n for n, line in enumerate(lines) if line[:2].strip() and is_sentence(line, syntax.keywords)]
    if not sentences or _parses(text, syntax):
        return text
    code = [n for n, line in enumerate(lines) if _is_code(line, syntax)]
    if not code:
        return text
    start = max((n + 1 for n in sentences if n < code[0]), default=0)
    end = next(
        (n for n in sentences if n > code[-1] or (n > code[0] and not lines[n - 1].strip())), len(lines)
    )
    kept = "\n".join(lines[start:end])
    # A sentence in the middle of a program is the program's own fault, and one in a docstring is no talk.
    if '"""' in "".join(lines[:start]) or kept.count('"""') % 2 or (not start and code[-1] > end):
        return text
    if not start and not _parses(kept, syntax):
        return text
    return (dedent(kept) if start else kept).strip("\n")


def _parses(text: str, syntax: Syntax) -> bool:
    outline = syntax.outline(text, names=False)
    return bool(outline and outline.parses)
