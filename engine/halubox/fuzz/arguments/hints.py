"""What a reference's text, in any language, suggests about its inputs. Nothing here is certain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .values import leaves

_QUOTED = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
# `//` after an operand is Python's division, so it starts a comment only after a statement's end.
_PROSE = r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|/\*[\s\S]*?\*/|(?<!\$)#.*|(?:^|(?<=[;{}]))[ \t]*//.*'''
_PROSE_OR_QUOTED = re.compile(f"({_PROSE})|{_QUOTED}", re.MULTILINE)
_NOT_AN_INPUT = re.compile(
    r"(return|\+=|(append|push|push_back|add|print|require|Error|Exception)\s*\(|__name__\s*==|from)\s*$"
)


class Source:
    """The reference and the seeds' answers."""

    def __init__(self, text: str, call: str, returns: Sequence[Any]) -> None:
        self.text = text[:20_000]
        self.call = call.rpartition(".")[2]
        self.returns = returns
        self.code = _PROSE_OR_QUOTED.sub(lambda found: "" if found[1] else found[0], self.text)

    def has(self, pattern: str) -> bool:
        return re.search(pattern, self.code) is not None

    def says(self, pattern: str) -> bool:
        """Comments count too."""
        return re.search(pattern, f"{self.call} {self.text}", re.IGNORECASE) is not None

    @cached_property
    def decides(self) -> bool:
        """A predicate is asked about inputs that lack a property too, so that is no constraint."""
        if self.returns:
            return all(isinstance(answer, bool) for answer in self.returns)
        return self.has(r"return\s+([Tt]rue|[Ff]alse)\b")

    @cached_property
    def folds_case(self) -> bool:
        """Lowering a string, or looking for capitals, is pointless unless there can be some."""
        return self.has(r"(?i)(to|\.)_?lower|is_?upper|swapcase|casefold|\blc\b")

    @cached_property
    def minds_case(self) -> bool:
        return self.has(r"(?i:(to|is|\.)_?(lower|upper)|swapcase|casefold)|\b(lc|uc|65)\b|'[AZ]'|A-Z|AEIOU")

    @cached_property
    def splits(self) -> bool:
        return self.has(
            r"""split\s*\(\s*\)|(split\s*\(?|[=!]=|eq)\s*['"/] ['"/]|['"] ['"] in|\\s|istringstream"""
        )

    @cached_property
    def recurses(self) -> bool:
        return bool(self.call) and len(re.findall(rf"\b{re.escape(self.call)}\b", self.code)) > 1

    @cached_property
    def largest_answer(self) -> int:
        return max((abs(leaf) for leaf in leaves(list(self.returns)) if type(leaf) is int), default=0)

    @cached_property
    def numbers(self) -> list[float]:
        found = re.findall(r"(?<![\w.])\d{1,9}(?:\.\d{1,6})?(?![\w.])", self.code)
        return [float(number) for number in dict.fromkeys(found)]

    @cached_property
    def literals(self) -> list[str]:
        """Short strings that an input may be compared with, and the bare keys of tables."""
        found = [
            quoted[0][1:-1]
            for quoted in re.finditer(_QUOTED, self.code)
            if not _NOT_AN_INPUT.search(self.code[max(0, quoted.start() - 20) : quoted.start()])
        ]
        found += re.findall(r"[{,(]\s*([A-Za-z]\w*)\s*(?::|=>)\s*-?\d", self.code)
        return [text for text in dict.fromkeys(found) if 0 < len(text) <= 16 and "\\" not in text]

    @cached_property
    def words(self) -> list[str]:
        return [text for text in self.literals if " " not in text and text != ","]

    def parameters(self, count: int) -> list[tuple[str, str]]:
        """The name and the declared type of each parameter, empty where they are not known."""
        name = re.escape(self.call) if self.call else r"(?:def|function)\s+\w+"
        heads = re.findall(
            rf"\b{name}\s*(?:=\s*(?:function)?\s*)?\(([^()]*)\)\s*(?:->|=>|[:{{]|\w)", self.code
        )
        for head in [*heads, *re.findall(r"my\s*\(([^()]*)\)\s*=\s*@_", self.code)]:
            found = [_parameter(part) for part in _parts(head) if part.strip() not in ("", "self")]
            if len(found) >= count:
                return found[:count]
        return [("", "")] * count


def _parts(head: str) -> list[str]:
    parts, depth = [""], 0
    for character in head:
        depth += (character in "[<") - (character in "]>")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def _parameter(text: str) -> tuple[str, str]:
    text = text.partition("=")[0].replace("::", " ")
    name, colon, annotation = text.partition(":")
    if colon:
        return name.strip(), annotation
    last = ["", *re.findall(r"\w+", text)][-1]
    before, _, after = text.rpartition(last) if last else ("", "", "")
    return last, before + after


@dataclass(frozen=True)
class Slot:
    """The place in a call whose values are being learned."""

    source: Source
    wide: bool = False
    seeds: int = 1
    name: str = ""
    depth: int = 0
    alone: bool = True
    # Which guess to take where the seeds leave a type open, and examples of an empty list's items.
    attempt: int = 0
    guesses: Sequence[Any] = field(default=(0,))

    def inside(self) -> "Slot":
        return replace(self, depth=self.depth + 1)

    def named(self, pattern: str) -> bool:
        return re.search(pattern, self.name, re.IGNORECASE) is not None

    def pick(self, guesses: Sequence[Any]) -> Any:
        return guesses[min(self.attempt, len(guesses) - 1)]


_ITEMS = (
    (r"\b(float|double|Float|Double)\b", 0.0),
    (r"\b(int|long|short|Integer|Long|number)\b", 0),
    (r"\b(str|string|String|char|Character)\b", ""),
    (r"\b(bool|boolean|Boolean)\b", False),
)


def item_guesses(name: str, declared: str, siblings: Sequence[Any], source: Source) -> list[Any]:
    """One example for each type that an argument's empty lists may hold, likeliest first."""
    guesses: list[Any] = []
    layers = len(re.findall(r"(?i)list|vector|sequence|array|tuple|set\b|\[\]", declared))
    typed = [(found.start(), item) for pattern, item in _ITEMS if (found := re.search(pattern, declared))]
    if typed:
        item = max(typed, key=lambda pair: pair[0])[1]
        guesses.append([item] if layers > 1 else item)
    for pattern, example in (("str|word|text|name|line", ""), ("num|int", 0), ("grid|mat|rows", [0])):
        if re.search(pattern, name, re.IGNORECASE):
            guesses.append(example)
    for leaf in [*leaves(list(siblings)), *leaves(list(source.returns))][:50]:
        if type(leaf) in (str, int, float):
            guesses.append(type(leaf)())
    return list({repr(guess): guess for guess in [*guesses, 0, "", [0]]}.values())
