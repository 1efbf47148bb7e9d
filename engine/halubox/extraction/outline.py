"""Splits source, which need not be valid, into its top-level definitions and statements."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from halubox.extraction.masking import mask

Kind = Literal["import", "function", "class", "variable", "statement"]

WORD = re.compile(r"\b[^\W\d]\w*+")
_HEAD_SIZE = 600
_IMPORT = re.compile(r"(?:import|from|using|package|use|no|require)\s|#")
_CLASS = re.compile(
    r"(?:(?:public|private|protected|static|final|abstract|export|typedef)\s++|template\s*+<[^{]*?>\s*+)*+"
    r"(?:class|struct|enum(?:\s++class)?|interface|record)\s++(\w++)(?![\s*&]++\w++\s*+\()"
)
_KEYWORD_FUNCTION = re.compile(r"(?:export\s++)?(?:async\s++)?(?:def|function|sub)\b[\s*]*+(\w++)")
_ASSIGNED_FUNCTION = re.compile(
    r"(?:(?:const|let|var)\s++)?(\w++)\s*+=\s*+(?:async\b|function\b|lambda\b|(?:\([^()]*+\)|\w++)\s*+=>)"
)
_TYPED_FUNCTION = re.compile(r"[\w\s:<>,*&\[\].?]*?[\w>*&\]][\s*&]++(\w++)\s*+\(")
_VARIABLE = re.compile(r"(?:(?:const|let|var|my|our)\s++)?[$@%]?(\w++)\s*+(?::[^=\n]*+)?=(?!=)")
_TYPED_VARIABLE = re.compile(r"[\w\s:<>,*&\[\].]*?[\s*&>](\w++)\s*+(?:\[\w*+\])*+\s*+[=;{]")
_DECORATORS = re.compile(r"(?:@[\w.]++(?:\(.*\))?\s++)*+")
_CONTROL = re.compile(r"(?:return|if|else|for|while|do|switch|try|throw|new|delete|with)\b")
_PYTHON_BREAK = re.compile(r"[][(){}]|(?<!\\)\n(?=[^\s])(?!(?:else|elif|except|finally)\b)")
_BRACE_BREAK = re.compile(r"[][(){};\n]|^[ \t]*+#(?:.*\\\n)*+.*", re.MULTILINE)
_GOES_ON = re.compile(r"\s*+(?:[;,.)(?:=+*|&{-]|(?:else|elsif|catch|finally)\b)")
_LINE_END = re.compile(r"[ \t\r]*+\n")


class Item(NamedTuple):
    kind: Kind
    name: str
    text: str
    """With the comments and blank lines before it, so that the items add up to the source."""
    masked: str

    @property
    def is_definition(self) -> bool:
        return self.kind in ("function", "class")

    def words(self) -> set[str]:
        return set(WORD.findall(self.masked))


def outline(source: str, language: str) -> list[Item]:
    masked = mask(source, language)
    ends = _python_ends(masked) if language == "python" else _brace_ends(masked, language)
    items = []
    start = 0
    for end in (*ends, len(source)):
        if end > start:
            kind, name = _identify(masked[start:end].strip(), language)
            items.append(Item(kind, name, source[start:end], masked[start:end]))
            start = end
    return items


def members(item: Item, language: str) -> list[Item]:
    """What a class holds. The class may lack its closing brace."""
    if language == "python":
        body = item.text.lstrip("\n").partition(":\n")[2]
        indent = re.search(r"^[ \t]++(?=\S)", body, re.MULTILINE)
        return outline(re.sub(f"(?m)^{indent[0]}", "", body), language) if indent else []
    start = item.masked.find("{") + 1
    end = stray_brace(item.masked[start:])
    return outline(item.text[start : None if end is None else start + end], language)


def stray_brace(masked: str) -> int | None:
    """Where the first brace is that closes something opened before this text."""
    depth = 0
    for brace in re.finditer(r"[{}]", masked):
        depth += 1 if brace[0] == "{" else -1
        if depth < 0:
            return brace.start()
    return None


def open_braces(masked: str) -> int:
    return masked.count("{") - masked.count("}")


def joined(items: list[Item]) -> str:
    return "".join(item.text for item in items)


def _python_ends(masked: str) -> Iterator[int]:
    depth = start = 0
    for found in _PYTHON_BREAK.finditer(masked):
        if found[0] != "\n":
            depth = max(0, depth + (1 if found[0] in "([{" else -1))
        elif depth == 0:
            before = masked[start : found.start()].rstrip()
            if before and not before.rpartition("\n")[2].startswith("@"):
                yield masked.index("\n", start + len(before)) + 1
            start = found.end()


def _brace_ends(masked: str, language: str) -> Iterator[int]:
    depth = line_start = 0
    for found in _BRACE_BREAK.finditer(masked):
        mark, end = found[0], found.end()
        if mark in "([{":
            depth += 1
        elif mark in ")]}":
            depth = max(0, depth - 1)
        if mark == "\n":
            # JavaScript's semicolons are optional.
            last = masked[line_start:end].rstrip()[-1:]
            line_start = end
            is_whole = language == "js" and (last.isalnum() or last in (")", "]", '"'))
            if depth == 0 and is_whole and not _GOES_ON.match(masked, end):
                yield end
        elif depth == 0 and mark not in ")]" and not (mark == "}" and _GOES_ON.match(masked, end)):
            rest = _LINE_END.match(masked, end)
            yield rest.end() if rest else end


def _identify(masked: str, language: str) -> tuple[Kind, str]:
    head = re.sub(r"\s{2,}", "\n", masked)[:_HEAD_SIZE]
    if language in ("python", "java") and (decorators := _DECORATORS.match(head)):
        head = head[decorators.end() :]
    if found := _CLASS.match(head):
        return "class", found[1]
    if _IMPORT.match(head):
        return "import", ""
    if _CONTROL.match(head):
        return "statement", ""
    if language in ("cpp", "java"):
        if found := _TYPED_FUNCTION.match(head):
            return "function" if "{" in masked else "variable", found[1]
        found = _TYPED_VARIABLE.match(head)
    elif found := _KEYWORD_FUNCTION.match(head) or _ASSIGNED_FUNCTION.match(head):
        return "function", found[1]
    else:
        found = _VARIABLE.match(head)
    return ("variable", found[1]) if found else ("statement", "")
