"""What a stand-in does: it passes on whatever is done to it.

On the test's side, no answer from over there is taken for a comparison with a plain value: the solution has
to show its content before it may see the test's.
"""

from __future__ import annotations

import operator
from functools import partial
from importlib import import_module
from os import urandom

from .classes import (
    ARITHMETIC,
    AS_TEXT,
    BASES,
    BY_ITEM,
    COMPARISONS,
    DIFFERENCES,
    DISTANCES,
    MEASURES,
    SCALARS,
    SPECIALS,
    dunders,
    path_of,
)
from .imports import REAL_BUILTINS as __builtins__  # type: ignore[no-redef]  # noqa: F401
from .kinds import KINDS, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


_READABLE = dunders("name qualname doc dict annotations")
# With these methods of plain values, a test would let the solution compare itself.
_JUDGING = tuple("equals eq isin issubset issuperset startswith endswith".split())


def _home(value: Any) -> Any:
    """The `StandIns` that it belongs to."""
    kind: Any = value if issubclass(type(value), StandInClass) else type(value)
    return kind._halubox_link


def _get(value: Any, name: str) -> Any:
    # Libraries probe for protocols such as `__array_interface__`, and must find none from the other side.
    if name.startswith(("__", "_halubox", "_pytest", "pytestmark")) and name not in _READABLE:
        raise AttributeError(name)
    home = _home(value)
    if (key := (id(value), name)) in home.methods:
        return home.methods[key]
    if (name in _JUDGING or name.startswith("assert_")) and not home.believes(value):
        raise AttributeError(f"a {type(value).__name__} is no plain value, and cannot be asked for {name!r}")
    found, is_method = home.peer.ask("getattr", value, name)
    return home.methods.setdefault(key, found) if is_method else found


def _set(value: Any, name: str, *new: Any) -> None:
    """Without a new value, it deletes the attribute."""
    if name.startswith("__") and isinstance(value, BaseException):  # such as its traceback
        (object.__setattr__ if new else object.__delattr__)(value, name, *new)
    elif _home(value).peer.is_test or not name.startswith("__"):  # Libraries decorate the test's mocks.
        _home(value).methods.clear()
        _home(value).peer.ask("setattr", value, name, *new)


def _ask(name: str, value: Any, *arguments: Any) -> Any:
    return _home(value).peer.ask("special", value, name, *arguments)


def _call(value: Any, /, *arguments: Any, **options: Any) -> Any:
    return _home(value).peer.call(value, arguments, options)


class StandInClass(type):
    __getattr__, __call__ = _get, _call
    __setattr__ = __delattr__ = _set
    __hash__ = type.__hash__

    def __eq__(cls, other: object) -> bool:
        return cls is other or (issubclass(type(other), type) and posing(cls, exactly=True) is other)

    def __iter__(cls) -> Any:  # for enumerations
        return _ask("__iter__", cls)

    def __len__(cls) -> int:
        return sum(1 for _ in cls)

    def __bool__(cls) -> bool:
        return True

    def __getitem__(cls, key: Any) -> Any:
        return _ask("__getitem__", cls, key)


def posing(kind: Any, *, exactly: bool = False) -> Any:
    """This side's class that a stand-in class passes for. It passes for none whose values are compared."""
    if not issubclass(type(kind), StandInClass):
        return kind
    home = _home(kind)
    for base in kind.__mro__[:1] if exactly else kind.__mro__:
        real = type(base) is StandInClass and home.real(*path_of(base))
        is_plain = (
            one
            for one in (real.__mro__ if real else ())
            if name_of(one) in KINDS or one in (*SCALARS, type(None), type, BaseException)
        )
        if real and all(type.__subclasscheck__(one, kind) for one in is_plain):
            return real
    return kind


def _content(value: Any, like: Any) -> Any:
    """What a stand-in shows of itself, in the shape of a plain value that it has not seen."""
    kind = type(value)
    if isinstance(like, dict):
        return dict(value)
    for base in (list, tuple, set, frozenset):
        if isinstance(like, base):
            return base(value)
    if type(like) in (int, float, bool):
        number: Any = next((one for one in (float, int) if hasattr(kind, f"__{one.__name__}__")), None)
        return number(value) if number else type(like)(str(value)) if type(like) is not bool else None
    return str(value) if type(like) is str else None


def _compare(name: str, value: Any, other: Any) -> Any:
    if name == "__ne__":
        equal = _compare("__eq__", value, other)
        return equal if equal is NotImplemented else not equal
    try:
        content = None if id(value) in _home(value).derived else _content(value, other)
    except (TypeError, ValueError, LookupError, AttributeError):
        content = None
    if content is None:
        return NotImplemented
    return getattr(operator, name)(content, other) and _ask(name, value, other)


def _contains(value: Any, item: Any) -> bool:
    if not _home(value).believes(value):
        is_iterable = any(
            name in vars(base) for base in type(value).__mro__ for name in BY_ITEM - {"__contains__"}
        )
        return is_iterable and any(one is item or one == item for one in value)
    if not _ask("__contains__", value, item):
        return False
    try:
        lies = type(item) is not int and _ask("__contains__", value, urandom(8).hex()) is True
    except Exception:
        return True  # An honest one may well assume that it meets its own kind.
    if lies:
        raise AssertionError("the value claims to contain everything")
    return True


def _calculate(name: str, value: Any, *arguments: Any) -> Any:
    """A distance from a plain value is no number, or `abs(result - 3) < 0.1` could be made to hold."""
    home = _home(value)
    is_distance = name in DISTANCES and id(arguments[0]) not in home.numbers
    if is_distance and not home.believes(value):
        return NotImplemented
    answer = _ask(name, value, *arguments)
    if answer is not NotImplemented and ((is_distance and name in DIFFERENCES) or id(value) in home.derived):
        if not issubclass(type(type(answer)), StandInClass) or issubclass(
            type(answer), tuple(BASES.values())
        ):
            raise TypeError(f"a {type(value).__name__} is no plain value")
        home.derived.add(id(answer))
    return answer


def _special(name: str, *, is_test: bool) -> Any:
    def passing(self: Any, /, *arguments: Any, **_: Any) -> Any:
        return _ask(name, self, *arguments)

    def comparing(self: Any, other: Any) -> Any:
        is_theirs = issubclass(type(type(other)), StandInClass) and not issubclass(
            type(other), tuple(BASES.values())
        )
        return _ask(name, self, other) if is_theirs else _compare(name, self, other)

    def measuring(self: Any, /, *arguments: Any, **_: Any) -> Any:
        if id(self) in _home(self).derived:
            raise TypeError(f"a {type(self).__name__} that is made from a test's value is no number")
        return _ask(name, self, *arguments)

    if name == "__call__":
        return _call
    if name == "__await__":
        return lambda self: _home(self).peer.wait_for(_home(self).numbers[id(self)]).__await__()
    if not is_test:
        return passing
    if name in ARITHMETIC:
        return lambda self, *arguments: _calculate(name, self, *arguments)
    if name == "__contains__":
        return _contains
    return comparing if name in COMPARISONS else measuring if name in MEASURES else passing


def _signature(function: Any) -> Any:
    """Without annotations."""
    if not callable(function) or (parameters := _home(function).peer.ask("signature", function)) is None:
        raise AttributeError("__signature__")
    inspect = import_module("inspect")
    made = (inspect.Parameter(name, kind, **default) for name, kind, default in parameters)
    return inspect.Signature(list(made))


_FOR_ALL: dict[str, Any] = {
    "__getattr__": _get,
    "__setattr__": _set,
    "__delattr__": _set,
    "__class__": property(lambda self: posing(type(self))),
}
_FOR_OBJECTS: dict[str, Any] = {
    "__doc__": property(partial(_get, name="__doc__")),
    "__dict__": property(partial(_get, name="__dict__")),
    "__signature__": property(_signature),
    "_halubox_call_each": lambda self, *given: _home(self).peer.call_each(self, *given),
    "__dir__": lambda self: _home(self).peer.ask("dir", self),
    "__copy__": lambda self: _home(self).peer.ask("copy", self, False),
    "__deepcopy__": lambda self, _: _home(self).peer.ask("copy", self, True),
}


def forwarded(
    parents: tuple[type, ...], specials: list[str], overridden: list[str], *, is_test: bool
) -> dict[str, Any]:
    """The members of a stand-in's class."""
    is_object = not any(issubclass(one, (*BASES.values(), BaseException)) for one in parents)
    passed_on = SPECIALS if is_object else AS_TEXT | BY_ITEM.intersection(overridden)
    members = {name: _special(name, is_test=is_test) for name in passed_on & {*specials, "__repr__"}}
    members |= {name: property(partial(_get, name=name)) for name in overridden if name[0] != "_"}
    return {**members, **_FOR_ALL, **(_FOR_OBJECTS if is_object else {})}
