"""Tokens and outlines from a tree-sitter grammar."""

import functools
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import accumulate
from typing import ClassVar, Literal

from tree_sitter import Language, Node, Parser

from halubox.runner import Outline, Part, Syntax, Token

Kind = Literal["import", "function", "class", "variable", "statement"]

MOST_CHARS = 256_000
PARSE_SECONDS = 0.25
"""Of CPU time. Recovery from errors is quadratic on hostile text; honest text takes a hundredth of this."""
_CHUNK = 256
_DEEPEST_CLASS = 8


@functools.cache
def _language(package: str) -> Language:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # an older kind of binding
        return Language(import_module(package).language())


class Tree:
    """A parsed text, whose places are counted in characters."""

    def __init__(self, text: str, root: Node) -> None:
        self.text = text
        self.root = root
        self._place: Callable[[int], int] = int
        if not text.isascii():
            sizes = (len(character.encode(errors="replace")) for character in text)
            places = {offset: index for index, offset in enumerate(accumulate(sizes, initial=0))}
            self._place = lambda offset: places.get(offset, len(text))

    def span(self, node: Node) -> tuple[int, int]:
        return self._place(node.start_byte), self._place(node.end_byte)

    def text_of(self, node: Node | None) -> str:
        return "" if node is None else self.text[slice(*self.span(node))]

    def walk(self, leaves: frozenset[str] = frozenset()) -> Iterator[Node]:
        """Every node in order, but for those inside the types in `leaves`."""
        waiting = [self.root]
        while waiting:
            node = waiting.pop()
            yield node
            if node.type not in leaves:
                waiting += reversed(node.children)


class TreeSyntax(Syntax, ABC):
    grammar: ClassVar[str]
    """The grammar's package."""
    strings: ClassVar[frozenset[str]]
    comments: ClassVar[frozenset[str]] = frozenset({"comment"})

    def parse(self, text: str) -> Tree | None:
        """None if the text is too long, or too hard to parse."""
        if len(text) > MOST_CHARS:
            return None
        data = text.encode(errors="replace")
        parser = Parser(_language(self.grammar))
        deadline = time.thread_time() + PARSE_SECONDS

        def read(offset: int, _: object) -> bytes:
            return data[offset : offset + _CHUNK] if time.thread_time() < deadline else b""

        root = parser.parse(read).root_node
        return Tree(text, root) if time.thread_time() < deadline else None

    def tokens(self, text: str) -> list[Token] | None:
        if not (tree := self.parse(text)):
            return None
        whole = self.strings | self.comments
        leaves = (node for node in tree.walk(whole) if node.type in whole or not node.child_count)
        return [token for node in leaves if (token := self._token(tree, node)).text.strip()]

    def _token(self, tree: Tree, node: Node) -> Token:
        text, start = tree.text_of(node), tree.span(node)[0]
        if node.type in self.comments:
            return Token("comment", text, start)
        if node.type in self.strings:
            return Token("string", text, start)
        if text.removeprefix(".")[:1].isdigit():
            return Token("number", text, start)
        if text.replace("$", "_").isidentifier():
            return Token("name" if node.is_named else "keyword", text, start)
        return Token("symbol", text, start)

    def outline(self, text: str) -> Outline | None:
        if not (tree := self.parse(text)):
            return None
        return Outline(self._parts(tree, tree.root, _DEEPEST_CLASS), not tree.root.has_error)

    def _parts(self, tree: Tree, parent: Node, depth: int) -> tuple[Part, ...]:
        parts = []
        for node in self.code_in(parent):
            kind, name, body = self.identify(node)
            members = self._parts(tree, body, depth - 1) if body and depth and kind == "class" else ()
            unwritten = kind == "function" and body is not None and self.is_unwritten(tree, body)
            parts.append(Part(kind, tree.text_of(name), *tree.span(node), members, unwritten))
        return tuple(parts)

    def code_in(self, parent: Node) -> list[Node]:
        return [node for node in parent.named_children if node.type not in self.comments]

    @abstractmethod
    def identify(self, node: Node) -> tuple[Kind, Node | None, Node | None]:
        """What a statement is, the name that it defines, and the body of a function or class."""

    def is_unwritten(self, tree: Tree, body: Node) -> bool:
        return body.child_count > 0 and body.children[0].type == "{" and not self.code_in(body)
