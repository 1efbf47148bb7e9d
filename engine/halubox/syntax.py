"""What the engine may ask about a language's source text, without a toolchain. See docs/runners.md.

The text comes from models, so it may be cut off, hostile or no code at all. No method raises for
any text, and each takes time in proportion to its length or gives up.
"""

from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct


class Token(NamedTuple):
    kind: Literal["name", "keyword", "number", "string", "comment", "symbol"]
    text: str
    start: int
    """Counted in characters."""


class Part(Struct, frozen=True):
    """A top-level piece of a source, or a member of a class. Comments are no part."""

    kind: Literal["import", "function", "class", "variable", "statement"]
    name: str
    """What it defines, or nothing."""
    start: int
    end: int
    members: tuple["Part", ...] = ()
    unwritten: bool = False
    """A function whose body holds only comments or a placeholder, such as `pass`."""


class Outline(Struct, frozen=True):
    parts: tuple[Part, ...]
    parses: bool
    """If not, the parts are those that could be made out."""


class Syntax:
    """A language's text. Every method is optional: these defaults take a source as it is written."""

    fence_tags: ClassVar[tuple[str, ...]] = ()
    """What follows ``` before its code, beside the runner's name, aliases and extensions."""

    def tokens(self, text: str) -> Sequence[Token] | None:
        """All but white space, in order. None if they cannot be told."""
        return None

    def outline(self, text: str) -> Outline | None:
        """None if it cannot be told."""
        return None

    def recognises(self, text: str) -> bool:
        """Whether the text is plainly in this language, for problems that take any."""
        return False

    def complete(self, prompt: str, code: str, entry_point: str | None, *, leave_open: bool) -> str:
        """One source from a prompt that ends inside a function, and the code of a reply.

        The code may go on from the prompt or bring the whole function. With `leave_open`, the tests
        begin with the function's closing bracket.
        """
        return prompt + code

    def as_module(self, source: str) -> str:
        """The source as it behaves when a test imports it. No line may move."""
        return source

    def with_prelude(self, source: str) -> str:
        """The source with the imports that graders put before it."""
        return source
