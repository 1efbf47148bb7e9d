"""How values cross between a sealed test and its solution, as JSON-ready data.

The classes in KINDS are rebuilt by the receiver's own code, whatever the other side says. Mutable ones stay
shared while both sides hold them, so that a change on one side shows on the other. Anything else stays
where it is, and crosses as a stand-in.
"""

from __future__ import annotations

import sys
from importlib import import_module
from operator import is_
from sys import getrefcount
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType, TracebackType

from . import classes, standins, tables  # noqa: F401
from .imports import REAL_BUILTINS as __builtins__  # type: ignore[no-redef]  # noqa: F401
from .kinds import KINDS, Mutable, kind_of, name_of, named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_ATOMS = frozenset((int, str, float, bool, type(None)))
_NEVER_SHOWN = (FrameType, CodeType, TracebackType)
_LIST: Any = KINDS["builtins.list"]
_LONG_BITS = 4000  # Decimal digits take quadratic time.
# Looking for changes, counted in items. See `Crossing.changes`.
_A_CONTAINER, _CHEAP, _FRUITLESS = 20, 1000, 10_000_000


class _Shared:
    __slots__ = ("kind", "known", "value")

    def __init__(self, kind: Any, value: Any, known: list[Any]) -> None:
        self.kind, self.value = kind, value
        self.known = known
        """Its contents as the other side knows them."""


_probe = _Shared(None, [], [])
_UNHELD = getrefcount(_probe.value)


def _same(one: Any, other: Any) -> bool:
    if one is other or type(one) is not type(other):
        return one is other
    if type(one) is tuple:
        return len(one) == len(other) and all(map(_same, one, other))
    if type(one) in _ATOMS or type(one) is bytes:
        return bool(one == other or (one != one and other != other))
    name = kind_of(type(one))
    return bool(
        name and not isinstance(KINDS[name], Mutable) and type(one).__hash__ is not None and one == other
    )


class Crossing:
    """One side's tables."""

    def __init__(self, peer: Any) -> None:
        self._is_test = peer.is_test
        self.standins = standins.StandIns(peer, self.decode)
        self.shared: dict[int, _Shared] = {}
        self._numbers: dict[int, int] = {}
        self._next = int(peer.is_test)
        self._exported: list[Any] = []
        self._exported_at: dict[int, int] = {}
        self.offered: set[int] = set()
        """The ids of what the other side may use, and not just mention."""
        self._described: set[int] = set()
        self.crossings = 0
        """How often a shared container has crossed."""
        self.exports = 0
        """How often an object of this side's has crossed as a stand-in."""
        self._fruitless = self._last_cost = 0

    def changes(self, numbers: list[int], *, is_needed: bool, may_drop: bool) -> tuple[list[Any], list[int]]:
        """The new contents of those containers, and which of them this side holds no longer.

        Large ones that never change would make each call slow, so after a while they are looked at only
        when it is needed.
        """
        if not is_needed and self._fruitless > _FRUITLESS and self._last_cost > _CHEAP:
            return [], []
        changed, dropped, cost = [], [], 0
        for number in numbers:
            if (shared := self.shared.get(number)) is None:
                continue
            now, known = shared.kind.contents(shared.value), shared.known
            if len(now) != len(known) or not all(map(_same if shared.kind.copies else is_, now, known)):
                shared.known = now
                changed.append([number, self.encode_all(now)])
            if may_drop and getrefcount(shared.value) == _UNHELD:
                dropped.append(number)
                del self._numbers[id(shared.value)], self.shared[number]
            else:
                cost += _A_CONTAINER + len(now) * (1 + 1000 * shared.kind.copies)
            del now, known  # They hold the containers within, which may be the next to be dropped.
        self._fruitless, self._last_cost = 0 if changed else self._fruitless + cost, cost
        return changed, dropped

    def apply(self, changed: list[Any], dropped: list[int]) -> None:
        for number, items in changed:
            self._fill(self.shared[number], items)
        for number in dropped:
            del self._numbers[id(self.shared.pop(number).value)]

    def forget_containers(self) -> None:
        self.shared.clear()
        self._numbers.clear()

    def _fill(self, shared: _Shared, items: list[Any]) -> None:
        shared.kind.fill(shared.value, self.decode_all(items))
        shared.known = shared.kind.contents(shared.value)

    def encode_all(self, values: Iterable[Any]) -> list[Any]:
        items = list(values)
        return items if _ATOMS.issuperset(map(type, items)) else list(map(self.encode, items))

    def decode_all(self, items: list[Any]) -> list[Any]:
        return items if _ATOMS.issuperset(map(type, items)) else list(map(self.decode, items))

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in _ATOMS:
            return ["hex", hex(value)] if kind is int and value.bit_length() > _LONG_BITS else value
        if kind is tuple:
            return ["tuple", self.encode_all(value)]
        key = id(value)
        if key in self._numbers:
            self.crossings += 1
            return ["old", self._numbers[key]]
        if kind is list:
            return ["list", *self._share(_LIST, value)]
        if key in self.standins.numbers:
            return ["yours", self.standins.numbers[key]]
        name = kind_of(kind)
        if name is None:
            return self._encode_object(value, kind)
        # An instance of a subclass has its plain content here, and its own methods over there.
        is_subclass = name != name_of(kind) and name in classes.BASES
        form = KINDS[name]
        node = [name, self.encode_all(form.parts(value)), is_subclass and self._identity(value)]
        return ["new", *node, *self._share(form, value)] if isinstance(form, Mutable) else ["made", *node]

    def _share(self, kind: Mutable, value: Any) -> list[Any]:
        number, self._next = self._next, self._next + 2
        self.crossings += 1
        contents = kind.contents(value)
        self.shared[number], self._numbers[id(value)] = _Shared(kind, value, contents), number
        return [number, self.encode_all(contents)]

    def _encode_object(self, value: Any, kind: type) -> Any:
        if kind in _NEVER_SHOWN:
            return None
        if self._is_test and (path := _library_path(value, kind)):
            return ["library", self._export(value, offered=False), *path]
        if issubclass(kind, type):
            return ["class", self._describe(value)]
        identity = self._identity(value)
        if issubclass(kind, BaseException):
            is_about_file = issubclass(kind, OSError) and value.filename is not None
            arguments = [*value.args, value.filename] if is_about_file else value.args
            return ["error", identity, self.encode_all(arguments), self.encode(value.__cause__)]
        if issubclass(kind, str):
            return ["scalar", identity, "".join([*str.__iter__(value)])]
        if issubclass(kind, (int, float)):
            return ["scalar", identity, (int if issubclass(kind, int) else float).__getnewargs__(value)[0]]
        return ["object", identity]

    def _identity(self, value: Any) -> list[Any]:
        member = vars(value).get("_name_") if hasattr(type(value), "_member_map_") else None
        return [self._describe(type(value)), self._export(value, offered=True), member]

    def _export(self, value: object, *, offered: bool) -> int:
        self.exports += 1
        if id(value) not in self._exported_at:
            self._exported_at[id(value)] = len(self._exported)
            self._exported.append(value)
        if offered:
            self.offered.add(id(value))
        return self._exported_at[id(value)]

    def _describe(self, kind: type) -> Any:
        # A library's class, if the solution could call it, might open files or run code as the test.
        number = self._export(kind, offered=kind.__module__ in classes.OWN_MODULES)
        if number in self._described:
            return number
        self._described.add(number)
        bases = [self._describe(base) for base in kind.__bases__ if base is not object]
        return [number, *classes.path_of(kind), bases, *classes.members_of(kind)]

    def decode(self, node: Any) -> Any:
        if type(node) in _ATOMS:
            return node
        tag = node[0]
        if tag == "tuple":
            return tuple(self.decode_all(node[1]))
        if tag == "yours":
            return self._exported[node[1]]
        if tag == "list":
            return self._receive(_LIST, [], node[1], node[2])
        if tag == "old":
            self.crossings += 1
            return self.shared[node[1]].value
        if tag == "hex":
            return int(node[1], 16)
        if tag == "library" and not self._is_test:
            return self.standins.adopt(node[1], classes.member(import_module(node[2]), node[3]))
        if tag not in ("new", "made"):
            return self.standins.decode(*node)
        name, parts, identity = node[1], self.decode_all(node[2]), node[3]
        form = KINDS[name]
        if tag == "made":
            plain = (form.make or named(name))(*parts)
            return self.standins.scalar(identity, plain) if identity else plain
        if identity:
            return self._receive(form, self.standins.container(identity, name, parts), *node[4:])
        return self._receive(form, (form.make or named(name))(*parts), *node[4:])

    def _receive(self, kind: Any, value: Any, number: int, items: list[Any]) -> Any:
        self.crossings += 1
        shared = self.shared[number] = _Shared(kind, value, [])
        self._numbers[id(value)] = number
        self._fill(shared, items)
        return value


def _library_path(value: Any, kind: type) -> tuple[str, str] | None:
    """Where the solution finds its own copy of a module, or of a library's function or class."""
    if issubclass(kind, ModuleType):
        return value.__name__, ""
    if kind.__name__ == "ufunc" and getattr(sys.modules.get("numpy"), value.__name__, None) is value:
        return "numpy", value.__name__  # type: ignore[union-attr]
    if not (
        issubclass(kind, type) or kind in (FunctionType, BuiltinFunctionType) or "Dispatcher" in kind.__name__
    ):
        return None
    module, name = classes.path_of(value)
    return (module, name) if classes.loaded(module, name) is value else None
