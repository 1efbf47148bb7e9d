"""Finds the fenced blocks of a reply, as models write them rather than as Markdown defines them."""

import re
from typing import NamedTuple

from halubox.extraction.masking import ends_in_literal, mask
from halubox.extraction.prose import has_code, starts_as_code

_FENCE = re.compile(
    r"^(?P<indent>[ \t]*+)(?P<marks>`{3,}+|~{3,}+)[ \t]*+(?P<info>[^`\n]*+)$"
    r"|(?<![`\n])(?P<late_marks>`{3,}+)(?P<late_info>[\w+#]*+)[ \t\r]*+$",
    re.MULTILINE,
)
_OTHER_MARKUP = re.compile(
    r"(?:```(?:(?:python3?|py|cpp|java|js|javascript|perl)[ ])?|^<code>|^\[(?:PYTHON|CODE)\])"
    r"(?P<code>(?s:.*?))(?:(?P<end>```|</code>|\[/(?:PYTHON|CODE)\])|\Z)",
    re.MULTILINE,
)
_MOST_QUOTED_FENCES = 6


class Block(NamedTuple):
    tag: str
    code: str
    is_closed: bool = True


class _Fence(NamedTuple):
    start: int
    end: int
    indent: int
    marks: str
    tag: str
    starts_line: bool


def fenced_blocks(text: str, language: str) -> list[Block]:
    """Empty for plain code, even if its strings or comments hold fences."""
    fences = [_fence(found) for found in _FENCE.finditer(text)]
    blocks = []
    index = 0
    if starts_as_code(text, language):
        if not fences:
            return []
        masked = mask(text, language)
        visible = (n for n, fence in enumerate(fences) if masked[fence.start + fence.indent] in "`~")
        index = next(visible, len(fences))
        bare = sum(not fence.tag for fence in fences[index:])
        if index < len(fences) and not fences[index].tag and (2 * bare - len(fences) + index) % 2:
            # The prompt opened this block.
            blocks.append(Block(language, text[: fences[index].start].rstrip()))
            index += 1
    elif not any(fence.starts_line or fence.tag for fence in fences):
        found = _OTHER_MARKUP.finditer(text)
        return [Block("", one["code"].strip(), bool(one["end"])) for one in found if has_code(one["code"])]
    while index < len(fences):
        if fences[index].starts_line or fences[index].tag:
            block, index = _read_block(text, fences, index, language)
            blocks.append(block)
        else:
            index += 1
    return blocks


def _fence(found: re.Match[str]) -> _Fence:
    info = found["info"] or found["late_info"] or ""
    tag = re.split(r"[\s:,{}]", info.lstrip("{.").lower(), maxsplit=1)[0]
    marks = found["marks"] or found["late_marks"]
    return _Fence(found.start(), found.end(), len(found["indent"] or ""), marks, tag, bool(found["marks"]))


def _read_block(text: str, fences: list[_Fence], index: int, language: str) -> tuple[Block, int]:
    """The block that a fence opens, and the index of the first fence after it."""
    opener = fences[index]
    start = opener.end + 1
    end = _find_end(fences, index, index + 1)
    later = end
    for _ in range(_MOST_QUOTED_FENCES):
        if later == len(fences):
            break
        if not ends_in_literal(text[start : fences[later].start], language):
            end = later
            break
        later = _find_end(fences, index, later + 1)
    is_closed = end < len(fences) and not fences[end].tag
    if not is_closed and end - 1 > index and not fences[end - 1].starts_line:
        end, is_closed = end - 1, True
    code = text[start : fences[end].start if end < len(fences) else None]
    lines = code.removesuffix("\n").removesuffix("\r").split("\n")
    if opener.indent and all(line[: opener.indent].isspace() for line in lines if line.strip()):
        lines = [line[opener.indent :] for line in lines]
    return Block(opener.tag, "\n".join(lines), is_closed), end + is_closed


def _find_end(fences: list[_Fence], opening: int, first: int) -> int:
    """The next fence that closes the block, or that opens another because this one was left open."""
    opener = fences[opening]
    for index in range(first, len(fences)):
        fence = fences[index]
        if fence.starts_line and fence.marks.startswith(opener.marks):
            return index
    return len(fences)
