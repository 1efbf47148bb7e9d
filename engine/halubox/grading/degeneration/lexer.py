"""A rough tokenizer for any language, and for text that is in none. It never fails."""

import re
from typing import NamedTuple

KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        """abstract and as assert async auto await bool boolean break byte case catch char class cmp const
        constexpr continue def default define del delete die do double elif else elsif enum eq except
        export extends extern final finally float for foreach from function ge global goto gt if implements
        import in include inline instanceof int interface is lambda last le let local long lt my namespace
        ne new next nonlocal not of operator or our package pass print printf private protected public raise
        require return say short signed sizeof static struct sub switch template throw throws try typedef
        typename typeof unless unsigned until use using var void volatile while with xor yield
        chomp defined exists grep join keys map pop push reverse scalar shift sort split values""",
    )
)

# Every branch either fails within a few characters or consumes what it scanned, so lexing is linear.
_TOKEN = re.compile(
    r"""
      (?P<newline>\n)
    | (?P<comment>
          ^[ \t]*+ (?: //.* | [rR]?(?P<doc>"{3}|'{3}) (?s:.*?) (?:(?P=doc)|\Z) )
        | (?<![^\s;]) \#(?!(?:\ ?include\s*[<"]|define\ |pragma\ |ifn?def\ |endif\b|undef\ )) .*
        | (?<=[;{},]) [ \t]*+ //.*
        | (?<![\w/]) /\* (?s:.*?) (?:\*/|\Z)
        | ^=(?:pod|head\d|begin)\b (?s:.*?) (?:^=cut\b|\Z)
        | ^[ \t]*+ `{3}[\w+\#]*+[ \t]*+$ )
    | (?P<string>
          (?P<triple>"{3}|'{3}) (?s:.*?) (?:(?P=triple)|\Z)
        | (?<=[\s(=,]) <<~?["']?(?P<tag>[A-Z_]{3,20})["']?[;),] (?s:.*?) (?:^[ \t]*+(?P=tag)$|\Z)
        | \bqw\s?(?:\([^()]*+\)|\[[^][]*+\]|\{[^{}]*+\}|/[^/]*+/)
        | R"\( (?s:.*?) (?:\)"|\Z)
        | `(?<!``)[^`]++`
        | ["“] (?:[^"”\\\n]++|\\(?s:.)?)*+ ["”]?
        | (?:(?<!\w)[rbf]{0,2}'|‘) (?:[^'’\\\n]++|\\.?)*+ ['’]? )
    | (?P<number> \d[\w.]*+ )
    | (?P<word> [$@]?[^\W\d]\w*+ (?:['’][a-z]{1,2}\b)? )
    | (?P<symbol> \S )
    """,
    re.MULTILINE | re.VERBOSE,
)
_TEXT_TOKEN = re.compile(r"(?P<newline>\n)|(?P<number>\d[\w.]*+)|(?P<word>\w++)|(?P<symbol>(\S)\5*+)")
_CLOSERS = {'"': '"”', "“": '"”', "'": "'’", "‘": "'’", "`": "`"}


class Token(NamedTuple):
    kind: str
    """newline, comment, string, number, word or symbol."""
    text: str
    in_text: bool = False
    """Whether it was found inside a comment or a string."""


def tokenize(source: str) -> list[Token]:
    """Comments and strings are one token each. Blank lines and the last line end are dropped."""
    return _scan(_TOKEN, source, in_text=False)


def tokenize_text(text: str) -> list[Token]:
    """The words within a comment or a string. A ruler, such as `-----`, is one token."""
    return _scan(_TEXT_TOKEN, text, in_text=True)


def _scan(pattern: re.Pattern[str], text: str, *, in_text: bool) -> list[Token]:
    tokens: list[Token] = []
    for found in pattern.finditer(text.rstrip()):
        kind = found.lastgroup or ""
        if kind != "newline":
            tokens.append(Token(kind, found[0].lstrip(), in_text))
        elif tokens and tokens[-1].kind != "newline":
            tokens.append(Token(kind, "\n", in_text))
    return tokens


def is_unclosed(token: Token) -> bool:
    """Whether a string or a block comment lacks its end."""
    text = token.text.lstrip("rRbf")
    if token.kind not in ("string", "comment") or text.startswith("```"):
        return False
    for opener, closer in (('"""', '"""'), ("'''", "'''"), ("/*", "*/")):
        if text.startswith(opener):
            return not text[len(opener) :].endswith(closer)
    return text[0] in _CLOSERS and (len(text) == 1 or text[-1] not in _CLOSERS[text[0]])


def split_lines(tokens: list[Token]) -> list[list[Token]]:
    lines: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind == "newline":
            lines.append([])
        else:
            lines[-1].append(token)
    return [line for line in lines if line]
