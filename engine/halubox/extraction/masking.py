"""Blanks out comments and strings, so that what is left can be searched with plain patterns."""

import re
from functools import cache

# A branch either consumes what it scanned or gives up within a fixed distance, so masking is linear.
_QUOTED = r""" "(?:[^"\\\n]++|\\(?s:.))*+"? | '(?:[^'\\\n]++|\\(?s:.))*+'? """
_TRIPLE = r"(?P<triple>%s) (?s:\\.|.)*? (?:(?P=triple)|(?P<open_string>\Z))"
_C_COMMENT = r"//.* | /\* (?s:.*?) (?:\*/|(?P<open_comment>\Z))"
_TO_SLASH = r"(?:[^/\\\n]|\\.){0,200}+/"
_SYNTAX = {
    "python": (r"\#.*", _TRIPLE % "\"{3}|'{3}" + "|" + _QUOTED),
    "java": (_C_COMMENT, _TRIPLE % '"{3}' + "|" + _QUOTED),
    "cpp": (
        _C_COMMENT,
        r"""R"(?P<tag>\w{0,16})\( (?s:.*?) (?:\)(?P=tag)"|(?P<open_string>\Z))
        | (?<=\d)'(?=\w\w) | """
        + _QUOTED,
    ),
    "js": (
        _C_COMMENT,
        r"""(?<!`)`(?!``) (?:[^`\\]++|\\(?s:.)?|`{3,}+)*+ (?:`|(?P<open_string>\Z))
        | (?:(?<=[(,=:!&|?\[])|(?<=[(,=:!&|?>][ ])|(?<=return[ ]))
          /(?:\[(?:[^]\\\n]|\\.){0,40}+\]|[^/\\\n]|\\.){1,200}+/ | """
        + _QUOTED,
    ),
    "perl": (
        r"(?<![$\\])\#.* | ^=[a-z] (?s:.*?) (?:^=cut\b|\Z) | ^__(?:END|DATA)__$ (?s:.*)",
        rf"""<<~?["']?(?P<tag>[A-Z_]{{2,20}})["']?(?=[;),]) (?s:.*?)
          (?:^[ \t]*+(?P=tag)$|(?P<open_string>\Z))
        | (?<![\w$@%&]) (?: (?:s|tr|y)/{_TO_SLASH}{_TO_SLASH} | (?:m|q[qrw]?)/{_TO_SLASH} )
        | (?:(?<=[(,~!&|{{])|(?<=[(,~!&|{{][ ])|(?<=split[ ])|(?<=if[ ])|(?<=grep[ ])) /{_TO_SLASH}
        | \$["'] | \\[][(){{}}] (?<!\\[\[({{]) | """
        + _QUOTED,
    ),
}
_LINE_CONTENT = re.compile(r"[^\n]+")


@cache
def _literals(language: str) -> re.Pattern[str]:
    comment, string = _SYNTAX.get(language, _SYNTAX["cpp"])
    return re.compile(f"(?P<comment>{comment})|{string}", re.MULTILINE | re.VERBOSE)


def mask(source: str, language: str) -> str:
    """Text of the same length: a comment becomes spaces, and a string one line of quotes."""
    return _literals(language).sub(_blank, source)


def _blank(found: re.Match[str]) -> str:
    if found["comment"] is None:
        return '"' * len(found[0])
    return _LINE_CONTENT.sub(lambda line: " " * len(line[0]), found[0])


def ends_in_literal(source: str, language: str) -> bool:
    """Whether a block comment or a string of several lines is still open at the end."""
    for found in _literals(language).finditer(source):
        if found.end() == len(source):
            groups = found.groupdict()
            return groups.get("open_string") is not None or groups.get("open_comment") is not None
    return False
