"""What the static checks learn about a module or one of its members."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, TypeVar

import msgspec

MOST_REMEMBERED = 50_000

Question = TypeVar("Question", bound=Hashable)


class Answer(msgspec.Struct, frozen=True):
    absent: int | None = None
    """How many of the steps asked for exist before one that does not."""
    names: tuple[str, ...] = ()
    """Those that stand in its place."""
    firm: bool = False
    """Nothing adds members here, so even reading an absent one is a mistake."""
    unknown: bool = False


UNKNOWN = Answer(unknown=True)


class Remembered(Generic[Question]):
    """Only what exists is remembered, since what is absent may be installed at any time."""

    def __init__(self) -> None:
        self._present: dict[Question, Answer] = {}

    def recall(self, questions: Iterable[Question]) -> dict[Question, Answer]:
        return {question: self._present[question] for question in questions if question in self._present}

    def keep(self, answers: Mapping[Question, Answer]) -> None:
        if len(self._present) < MOST_REMEMBERED:
            self._present.update((q, a) for q, a in answers.items() if a.absent is None and not a.unknown)
