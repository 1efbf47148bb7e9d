"""Recognises prose and gibberish. Comments and the insides of strings count for nothing."""

import re
from collections import Counter
from itertools import pairwise
from math import log2
from string import punctuation

from halubox.grading.degeneration.lexer import KEYWORDS, Token, is_unclosed, split_lines

_PROSE_SHARE = 0.7
_ODD_SHARE = 0.2
_LEAST_ODDITIES = 6
_NOISE_BITS = 5.7
_OPENER_OF = {")": "(", "]": "[", "}": "{"}
_SENTENCE_ENDS = frozenset(".!?。！？")
_PROSE_SYMBOLS = _SENTENCE_ENDS | frozenset(",:-—–…*/")
_STARTS_NO_VALUE = frozenset(",;)]}?^|%/")
_WANTS_A_VALUE = frozenset("=+-*/%^|&~!<,(?")
_STATEMENTS = frozenset({"class", "def", "elif", "else", "for", "if", "import", "public", "return", "while"})
_HONEST_PAIRS = frozenset({"()", "(;", ",)", ",]", ",}", "+)", "+;", "+]", "+,", "-)", "-;", "-]", "-,"}) | {
    *("||", "//", "??", "*)", "*,", "&)", "&,", "&]", "<?", "(?", "*/", "+/", "(/", ",/", "~/", "=/"),
    *("/,", "/)", "/;", "(%", "=%", ",%", "!)", "!;"),
}


def is_prose(tokens: list[Token], *, parses: bool) -> bool:
    lines = split_lines([token for token in tokens if token.kind != "comment"])
    prose = code = 0
    for line in lines:
        size = sum(min(len(token.text), 20) for token in line)
        if _is_sentence(line):
            prose += size
        elif _is_code(line):
            code += size
    # A docstring or comment that lost one of its marks spills its text into good code.
    spilt = any(is_unclosed(token) and "\n" in token.text for token in tokens) or _has_comment_end(lines)
    if parses or spilt or any(token.text in ('"""', "'''") for token in tokens):
        return prose > 0 and code == 0
    return prose > 0 and prose >= _PROSE_SHARE * (prose + code)


def _has_comment_end(lines: list[list[Token]]) -> bool:
    return any([token.text for token in line[-2:]] == ["*", "/"] for line in lines)


def _is_name(token: Token) -> bool:
    return token.kind == "word" and token.text not in KEYWORDS and token.text[0] not in "$@"


def _is_sentence(line: list[Token]) -> bool:
    """Code seldom puts two names side by side, and sentences do little else."""
    names = [token.text for token in line if _is_name(token)]
    symbols = [token.text for token in line if token.kind == "symbol"]
    neighbours = sum(_is_name(first) and _is_name(second) for first, second in pairwise(line))
    if line[-1].text in (";", "{", "}"):
        return neighbours >= 3 and len(symbols) <= 2
    if neighbours >= 4 or (neighbours >= 2 and neighbours * 3 >= len(symbols)):
        return True
    if not names or line[0].text in KEYWORDS or "=" in symbols:
        return False
    # Chinese and Japanese put no spaces between words.
    if sum(len(name) for name in names if name[0] >= "\u2e80") >= 4 and "(" not in symbols:
        return True
    if not _PROSE_SYMBOLS.issuperset(symbols):
        return False
    is_capitalised = names[0][0].isupper() and "." not in symbols[:-1]
    return neighbours > 0 or (is_capitalised and (line[-1].text in "!?" or _is_phrase(line)))


def _is_phrase(line: list[Token]) -> bool:
    """As in "Sorry." or "Not possible", but not "System." or "Scanner"."""
    has_two_words = any(first.kind == second.kind == "word" for first, second in pairwise(line))
    return has_two_words or line[0].text in ("Sorry", "Yes", "No", "Sure")


def _is_code(line: list[Token]) -> bool:
    return line[0].text in KEYWORDS or any(
        token.text in ("=", "(", ";", "{", "}", "[", "<") for token in line
    )


def is_gibberish(tokens: list[Token]) -> bool:
    """Whether the text breaks the rules that all languages share, and not once but all the time."""
    code = [token for token in tokens if token.kind != "comment"]
    size = sum(token.kind != "newline" for token in code)
    text = "".join(token.text for token in code[:200])
    if re.fullmatch(r"[A-Za-z0-9+/\n]{40,}=*", text) and not any(token.text in KEYWORDS for token in code):
        return True
    oddities = _stray_brackets(code) + sum(map(_is_foreign, code))
    oddities += sum(_is_odd_pair(first, second) for first, second in pairwise(code))
    # A sentence in front of a program is a slip, and one that is mostly sentences is prose.
    oddities -= sum(
        _is_odd_pair(first, second)
        for line in split_lines(code)
        if _is_sentence(line) and sum(token.kind == "symbol" for token in line) * 3 < len(line)
        for first, second in pairwise(line)
    )
    has_no_words = size >= 8 and all(token.kind == "symbol" for token in code if token.kind != "newline")
    if has_no_words or oddities >= max(_LEAST_ODDITIES, _ODD_SHARE * size):
        return True
    return oddities >= _ODD_SHARE / 4 * size and _is_noise("".join(token.text for token in tokens))


def _is_noise(text: str) -> bool:
    """Whether all keys of the keyboard are about equally likely. Code has under 5.5 bits a character."""
    counts = Counter(text.encode("ascii", "ignore"))
    total = counts.total()
    bits = -sum(count / total * log2(count / total) for count in counts.values())
    return bits > _NOISE_BITS and sum(counts[ord(mark)] for mark in punctuation) > total / 5


def _stray_brackets(code: list[Token]) -> int:
    opened: list[str] = []
    strays = 0
    for token in code:
        if token.text in ("(", "[", "{"):
            opened.append(token.text)
        elif token.text in _OPENER_OF:
            strays += not opened or opened.pop() != _OPENER_OF[token.text]
    return strays


def _is_foreign(token: Token) -> bool:
    return token.kind == "symbol" and not " " < token.text <= "~"


def _is_odd_pair(first: Token, second: Token) -> bool:
    if first.kind == "symbol":
        if first.text in "$@#`\\" and second.kind == "symbol":
            return second.text not in "${#@%&"
        wants_value = first.text in _WANTS_A_VALUE and first.text + second.text not in _HONEST_PAIRS
        return wants_value and (second.text in _STARTS_NO_VALUE or second.text in _STATEMENTS)
    if first.text in _STATEMENTS:
        return second.text in _STATEMENTS - {"if", "class", "return"} or second.text in ("=", ")", "]", ",")
    is_value = first.kind in ("number", "string") or _is_name(first)
    return is_value and (second.kind == "number" or _is_name(second) or second.text in ("~", "`", "@", "$"))
