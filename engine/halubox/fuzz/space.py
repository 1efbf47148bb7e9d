"""What a source of inferred inputs offers."""

from collections.abc import Iterator
from random import Random
from typing import Protocol, TypeVar

T = TypeVar("T")


class Space(Protocol[T]):
    """The inputs that are shaped like some seeds: stdin texts, or lists of arguments."""

    def draw(self, chance: Random) -> T:
        """It depends on the seeds and `chance` alone, as the bounds need independent tests."""

    def smaller(self, given: T) -> Iterator[T]:
        """Strictly simpler inputs that are still in the space, the boldest cuts first."""

    def describe(self) -> str:
        """What was inferred, in a line for the user."""
