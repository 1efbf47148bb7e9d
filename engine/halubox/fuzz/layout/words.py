"""The vocabulary, pattern or alphabet of a column of words."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits

_RUNS = re.compile(r"[0-9]+|[A-Za-z]+|.", re.DOTALL)
_LONGEST = 2000
_KEYWORDS = "yes no true false add sub mul div push pop insert delete remove query update get set sum"


def alphabet_of(text: str) -> str:
    """The characters seen, and their whole class where they look like a sample of it."""
    tally = Counter(text)
    letters = set(tally)
    for family, enough in ((ascii_lowercase, 5), (ascii_uppercase, 7), (digits, 5)):
        used = [tally[letter] for letter in family if letter in tally]
        sparse = family == ascii_lowercase and len(used) > 1 and sum(used) < 1.5 * len(used)
        if (len(used) >= enough and sum(used) < 12 * len(used)) or sparse:
            letters.update(family if family != digits or "0" in tally else digits[1:])
    return "".join(sorted(letters))


def spell(chance: Random, alphabet: str, length: int) -> list[str]:
    kind = chance.random()
    if kind < 0.45:
        alphabet = "".join(chance.choices(alphabet, k=1 if kind < 0.08 else chance.randint(2, 4)))
    letters = chance.choices(alphabet, k=length)
    shape = chance.random()
    if shape < 0.1:
        letters[(length + 1) // 2 :] = letters[: length // 2][::-1]
    elif shape < 0.18:
        letters.sort(reverse=shape < 0.14)
    elif shape < 0.25:
        letters = (letters[: chance.randint(2, 3)] * length)[:length]
    return letters


@dataclass(frozen=True)
class Words:
    seen: tuple[str, ...]
    alphabet: str
    closed: bool = False
    length: int | None = None
    patterned: bool = False
    """Punctuation divides the words into parts, as in 12:30 or AB->CD, and stays where it is."""
    initials: str | None = None
    """What a word may start with, where that is narrower than the rest."""

    @property
    def longest(self) -> int:
        return min(max(2 * max(map(len, self.seen)), 12), _LONGEST)

    def allows(self, word: str) -> bool:
        if self.closed:
            return word in self.seen
        if self.patterned:
            return any(_skeleton(word) == _skeleton(other) for other in self.seen)
        if self.initials is not None and word[0] not in self.initials:
            return False
        return self.length in (None, len(word)) and not word[self.initials is not None :].strip(self.alphabet)

    def pick(self, chance: Random) -> str:
        model = chance.choice(self.seen)
        if self.closed or (chance.random() < 0.1 and len(model) <= _LONGEST):
            return model
        if self.patterned:
            return self._refill(chance, model)
        near = min(len(model), _LONGEST)
        lengths = (chance.randint(1, 4), near, chance.randint(1, near + 2), chance.randint(1, self.longest))
        letters = spell(chance, self.alphabet, self.length or chance.choice(lengths))
        if self.initials is not None and letters[0] not in self.initials:
            letters[0] = chance.choice(self.initials)
        return "".join(letters)

    def _refill(self, chance: Random, model: str) -> str:
        parts = _RUNS.findall(model)
        kin = [_RUNS.findall(other) for other in self.seen[:30] if _skeleton(other) == _skeleton(model)]
        for index, part in enumerate(parts):
            peers = [other[index] for other in kin]
            if part.isascii() and part.isdigit() and len(part) < 19:
                values = [int(peer[:18]) for peer in peers]
                width = len(part) if all(len(peer) == len(part) for peer in peers) else 1
                least = min(values) if width > 2 else min(*values, 1)
                parts[index] = str(chance.randint(least, max(*values, 9))).zfill(width)
            else:
                parts[index] = chance.choice(peers)
        return "".join(parts)

    def simpler(self, word: str) -> Iterator[str]:
        if self.closed or self.patterned:
            yield from self.seen[:4]
            return
        span = len(word) // 2 if self.length is None else 0
        while span:
            yield from (word[:at] + word[at + span :] for at in range(0, len(word), span))
            span //= 2
        yield from plainer(word, self.alphabet)


def plainer(word: str, alphabet: str) -> Iterator[str]:
    first = alphabet[0]
    yield first * len(word)
    yield from (word[:at] + first + word[at + 1 :] for at in range(min(len(word), 64)) if word[at] != first)


def _skeleton(word: str) -> str:
    return re.sub("[0-9]+", "0", re.sub("[A-Za-z]+", "a", word))


def learn_words(words: list[str], *, leads_record: bool) -> Words:
    tally = Counter(words)
    seen = tuple(sorted(tally, key=lambda word: (len(word), word))[:200])
    text = "".join(seen)[:20_000]
    repeated = len(tally) <= 12 and len(words) >= 1.5 * len(tally) and len(words) >= 3
    commands = leads_record and len(tally) <= 6 and (len(tally) < len(words) or text.isupper())
    symbols = all(len(word) <= 2 and not any(map(str.isalnum, word)) for word in seen)
    keywords = all(word.lower() in _KEYWORDS.split() for word in seen)
    if not text.isdigit() and (repeated or commands or symbols or keywords):
        return Words(seen, alphabet_of(text), closed=True)
    if all(_has_parts(word) for word in seen):
        return Words(seen, alphabet_of(text), patterned=True)
    lengths = sorted({len(word) for word in tally})
    steady = len(lengths) == 1 and (
        len(words) >= 3 or lengths[0] == 1 or (len(words) == 2 and (lengths[0] > 5 or not text.islower()))
    )
    length = lengths[0] if steady else None
    if all(word.istitle() and word.isalpha() for word in seen) and lengths[-1] > 1 and text.isascii():
        return Words(seen, ascii_lowercase, length=length, initials=ascii_uppercase)
    alphabet = alphabet_of(text)
    numeral = text.isdigit() and all(word[0] != "0" for word in seen) and lengths[-1] > 18
    return Words(seen, alphabet, length=length, initials=alphabet.replace("0", "") if numeral else None)


def _has_parts(word: str) -> bool:
    skeleton = _skeleton(word[:400])
    parts = skeleton.count("0") + skeleton.count("a")
    drawing = "#" in word or ".." in word
    return len(word) <= 400 and 0 < parts < len(skeleton) and not drawing and ("0" in skeleton or parts > 1)
