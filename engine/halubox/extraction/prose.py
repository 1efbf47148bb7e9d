"""Tells a reply's talk from its code where no fence does: reasoning, and sentences around bare code."""

import re
from textwrap import dedent

from halubox.extraction.masking import ends_in_literal, mask

_TAGS = "think|thinking|thought|reasoning"
_REASONING_TAG = re.compile(
    rf"""(?P<open>^[ \t]*+(?:<(?:{_TAGS})>|\[THINK\]))|</(?:{_TAGS})>|\[/THINK\]""", re.MULTILINE
)
_ANSWER_TAG = re.compile(r"\A\s*+<(?:answer|solution)>|</(?:answer|solution)>\s*+\Z")
_TAGGED_BLOCK = re.compile(r"^```\w++\r?\n(?:(?!```).*+\n)*+(?=```\r?$)", re.MULTILINE)
_SENTENCE = re.compile(
    r"""(?![\w, *]*+=|.*;[ \t]*+[/\#]) (?:\d{1,2}\.[ ]|[-*][ ])?
    (?: \*\*\w | [A-Z][a-z'’]*+[,!.:]?(?:[ ][`*]{0,2}+[A-Za-z][\w'’-]*+[`*]{0,2}+[,!.]?){2}
      | [A-Z][a-z]++(?:[ ][a-z]++)?[:!]\s*+$ | [\u3040-\u9fff\uac00-\ud7af]{4}[^=(]*+$ )""",
    re.VERBOSE,
)
_CODE = re.compile(
    r"""^[ \t]*+(?:
      (?:def|class|function|sub|import|from|package|using|use|const|let|var|my|public|static|return|print)[ ]
    | \#[ ]?include | @\w | [\w.,\[\] ]{1,80}+[-+*/]?=[^=] | [\w.]++\( | (?:for|while|if)\b.*:[ \t\r]*+$
    | .*[;{}][ \t\r]*+$ )""",
    re.MULTILINE | re.VERBOSE,
)


def has_code(text: str) -> bool:
    return any(_CODE.match(line) and not _is_sentence(line) for line in text.split("\n"))


def _is_sentence(line: str) -> bool:
    return bool(_SENTENCE.match(line)) and not line.rstrip().endswith((";", "{", "}", "(", ","))


def starts_as_code(text: str, language: str) -> bool:
    """Whether the first line that is not a comment is code, or is indented as a function's body is."""
    masked = mask(text, language)
    first = re.search(r"^[^\S\n]*+\S.*", masked, re.MULTILINE)
    if first is None:
        return True
    line = text[first.start() : first.end()]
    if line.lstrip().startswith(("```", "~~~", "<")) or _is_sentence(line.lstrip()):
        return False
    return line.startswith(("  ", "\t")) or first[0].startswith('"') or bool(_CODE.match(first[0]))


def without_reasoning(reply: str, language: str) -> str:
    """The answer. Reasoning that never ends is kept if nothing else has code: it is all there is."""
    if not _REASONING_TAG.search(reply):
        return _ANSWER_TAG.sub("", reply)
    if starts_as_code(reply, language):
        masked = mask(reply, language)
    else:
        masked = _TAGGED_BLOCK.sub(lambda block: mask(block[0], language), reply)
    kept: list[str] = []
    position, is_open = 0, False
    for tag in _REASONING_TAG.finditer(reply):
        if tag["open"]:
            if not is_open and "<" in masked[tag.start() : tag.end()].replace("[", "<"):
                kept.append(reply[position : tag.start()])
                position, is_open = tag.end(), True
        # Chat templates often put the opening tag in the prompt.
        elif is_open or (not position and masked[tag.start()] in "<[" and not _is_quoted(tag)):
            position, is_open = tag.end(), False
    if not (is_open and has_code("".join(kept))):
        kept.append(reply[position:])
    return _ANSWER_TAG.sub("", "".join(kept))


def _is_quoted(tag: re.Match[str]) -> bool:
    before = tag.string[max(0, tag.start() - 200) : tag.start()].rpartition("\n")[2]
    after = tag.string[tag.end() : tag.end() + 200].partition("\n")[0]
    return any(before.count(quote) % 2 and quote in after for quote in "\"'`") and "```" not in after


def without_sentences(text: str, language: str) -> str:
    """Bare code without the sentences before and after it. Text with no code stays as it is."""
    if text.lstrip("\r\n").startswith(("  ", "\t")):
        return text
    lines = text.split("\n")
    start = 0
    if not starts_as_code(text, language):
        first = next((number for number, line in enumerate(lines) if has_code(line)), 0)
        talk = [number for number in range(first) if _is_sentence(lines[number].lstrip())]
        # A completion that goes on with the prompt's docstring starts with sentences too.
        if not talk or ends_in_literal(text, language):
            return text
        start = talk[-1] + 1
        if lines[start - 1].startswith(("  ", "\t")):
            return text
    lines = lines[start:]
    masked = mask("\n".join(lines), language)
    end = position = 0
    for number, line in enumerate(lines):
        is_bare = masked[position : position + 1] == line[:1]
        if is_bare and _is_sentence(line) and number and not lines[number - 1].strip():
            end = number
            break
        position += len(line) + 1
    # A sentence in the middle of a program is the program's own fault.
    if not start and (not end or has_code("\n".join(lines[end:])) or not has_code("\n".join(lines[:end]))):
        return text
    return dedent("\n".join(line.removesuffix("\r") for line in lines[: end or None])).strip("\n")
