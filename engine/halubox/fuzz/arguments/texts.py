"""Chooses the shape of a string."""

from collections.abc import Sequence
from dataclasses import replace

from .characters import PAIRS, Brackets, Characters, are_apart, is_balanced, learn_characters, text_lengths
from .formats import learn_format
from .hints import Slot
from .lists import Items
from .shape import Choice, Converted, Either, Lengths, Shape, learn_lengths

_MOST_CHARACTERS = 5000
_SEPARATORS = ("\n", ", ", ",", ";", "_", "-", "/")


def learn_text(texts: Sequence[str], slot: Slot) -> Shape:
    texts = [text if len(text) <= _MOST_CHARACTERS else _excerpt(text) for text in texts]
    filled = [text for text in texts if text]
    if not filled:
        guess: Shape = slot.pick(_open_guesses(slot))
        return guess
    if brackets := _brackets(texts, slot):
        return brackets
    if form := learn_format(filled, slot):
        return Either([form, Choice([""])], [12, 1]) if slot.wide or "" in texts else form
    separator = _separator(filled, slot)
    if not separator:
        return _word(texts, slot, joined=False)
    sentences = [text.split(separator) if text else [] for text in dict.fromkeys(texts)]
    words = [word for sentence in sentences for word in sentence]
    inner = replace(slot.inside(), wide=False)
    if all(word.isascii() and word.isdigit() and len(word) < 15 for word in words):
        word: Shape = _word(words, inner, joined=True)
    else:
        word = (
            _brackets(words, inner)
            or learn_format(list(filter(None, words)) or ["a"], inner)
            or _word(words, inner, joined=True)
        )
        if word.faults("") and "" in words:
            word = Either([word, Choice([""])], [12, 1])
    counts = learn_lengths([len(some) for some in sentences], usual=6, cap=16, fixed=False, wide=slot.wide)
    counts.least = min(counts.least, 1)
    return _joined(word, counts, separator)


def _excerpt(text: str) -> str:
    """Enough of a huge string to learn from. Balanced brackets stay whole, as a cut would upset them."""
    pairs = [pair for pair in PAIRS if pair[0] in text]
    if pairs and not text.strip("".join(pairs) + " ") and is_balanced(text, pairs):
        return text
    return text[:_MOST_CHARACTERS].rstrip()


def _joined(word: Shape, counts: Lengths, separator: str) -> Shape:
    def opened(text: str) -> list[str]:
        return text.split(separator) if text else []

    return Converted(Items(word, counts), str, opened, separator.join, f"{separator!a}-joined")


def _separator(texts: Sequence[str], slot: Slot) -> str:
    for separator in _SEPARATORS:
        pieces = [piece for text in texts for piece in text.split(separator)]
        common = 2 * sum(separator in text for text in texts) > len(texts)
        if common and all(piece.lstrip("-").isalnum() for piece in pieces):
            return separator
    if any(" " in text for text in texts):
        return " "
    return " " if slot.source.splits and slot.seeds <= 2 and not slot.depth else ""


def _word(words: Sequence[str], slot: Slot, *, joined: bool) -> Shape:
    known, different = slot.source.words, list(dict.fromkeys(words))
    filled = [word for word in different if word]
    listed = [word for word in filled if word in known]
    # A letter or digit turns up among a reference's literals by accident.
    trivial = all(len(word) == 1 and word.isalnum() for word in filled)
    repeated = len(words) >= 3 * len(different)
    if len(known) > 1 and 3 * len(listed) >= 2 * len(filled) > 0 and (not trivial or repeated):
        alike = [word for word in known if joined or any(word.isalpha() == one.isalpha() for one in listed)]
        return Choice(list(dict.fromkeys([*different, *alike])))
    operators = len(filled) > 1 and all(len(word) <= 2 and not word.strip("+-*/%<>=!&|^") for word in filled)
    if operators or (repeated and len(different) > 1 and len(words) >= 8 and not trivial):
        return Choice(different)
    return learn_characters(words, slot)


def _brackets(texts: Sequence[str], slot: Slot) -> Shape | None:
    used = set("".join(texts))
    pairs = [pair for pair in PAIRS if used & set(pair)]
    if not pairs or not used <= set("".join(pairs) + " "):
        return None
    source, lengths = slot.source, text_lengths(texts, slot)
    pairs = [pair for pair in PAIRS if pair in pairs or set(pair) <= set(source.literals)]
    spaced = " " in used or (source.splits and not slot.depth)
    if all(is_balanced(text, pairs) for text in texts) and not source.decides:
        return Brackets(
            pairs, lengths, spaced, spaced and all(are_apart(text, pairs) for text in texts if text)
        )
    loose = Characters("".join(pairs) + " " * (" " in used), "", lengths)
    return Either([loose, Brackets(pairs, lengths)], [3, 2])


def _open_guesses(slot: Slot) -> list[Shape]:
    """For a string that was always empty, only the reference can say what it holds."""
    source = slot.source
    letters = learn_characters([""], slot)
    counts = Lengths([3], 0, 7)
    guesses: list[Shape] = []
    pairs = [pair for pair in PAIRS if set(pair) & set(source.literals) or pair in source.literals]
    if pairs and (brackets := _brackets(["", *pairs], slot)):
        guesses.append(brackets)
    if len(source.words) >= 3 and any(len(word) > 1 for word in source.words):
        vocabulary = Choice(source.words)
        if source.splits and not slot.depth:
            guesses.append(_joined(vocabulary, counts, " "))
    binary = Characters("01", "", letters.lengths)
    if source.says(r"binary|xor|\bbits?\b") or set(source.words) == {"0", "1"}:
        guesses.append(binary)
    if source.splits and not slot.depth:
        guesses.append(_joined(learn_characters(["word"], slot.inside()), counts, " "))
    guesses += [letters, Characters("0123456789", "", letters.lengths), binary]
    return [*guesses, Choice(["", *source.words])] if source.words else guesses
