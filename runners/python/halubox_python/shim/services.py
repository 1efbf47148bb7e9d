"""What each side of a sealed test does with its own objects when the other side asks.

The test's side refuses whatever could lead from an object that it has handed over to the rest of its process.
"""

from __future__ import annotations

import marshal
import sys
from _thread import start_new_thread
from importlib import import_module
from types import FunctionType, MethodType

from . import privacy
from .classes import SPECIALS
from .imports import REAL_BUILTINS as __builtins__  # type: ignore[no-redef]
from .link import Link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any


class Side(Link):
    on_use: Callable[[], object] = int
    has_called = False
    on_call: Callable[[Any, tuple[Any, ...], dict[str, Any]], Any] | None = None
    """Makes the test's calls, if they are logged."""

    def __init__(self, *, is_test: bool) -> None:
        super().__init__(is_test=is_test)
        self._loop: Any = None
        self.services.update(
            call=self._call,
            special=self._special,
            getattr=self._get,
            setattr=self._set,
            dir=lambda value: dir(self._offered(value)),
            copy=self._copy,
            signature=self._signature,
            begin=self._begin,
        )
        if not is_test:  # The test must never unmarshal what the solution sends.
            self.services["call_each"] = self._call_each

    def ask(self, service: str, *arguments: Any) -> Any:
        # To read a function's name or its docstring is only to look at it.
        if service in ("call", "special") or (service == "getattr" and not arguments[1].startswith("__")):
            self.on_use()
        return Link.ask(self, service, *arguments)

    def call(self, function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        self.has_called = True
        if self.on_call:
            return self.on_call(function, arguments, options)
        return self.ask("call", function, len(arguments), *arguments, *options.items())

    def call_each(self, function: Any, rows: list[Any], shorten: Any, long: set[int]) -> Iterator[Any]:
        """Its value for a copy of each row of plain arguments. The solution runs ahead, and hears nothing.

        The values at the places in `long` go through `shorten` before they cross. It may use no global name.
        """
        done = 0
        if rows and not self.on_call:
            self.on_use()
            packed = marshal.dumps((rows, shorten and shorten.__code__, long))
            for value in self.ask_for_many("call_each", function, packed):
                done += 1
                yield value
        for place in range(done, len(rows)):
            value = self.call(function, marshal.loads(marshal.dumps(rows[place])), {})
            yield shorten(value) if place in long else value

    def _call_each(self, function: Any, packed: bytes) -> None:
        rows, code, long = marshal.loads(packed)
        shorten = code and FunctionType(code, {"__builtins__": __builtins__})
        for place, row in enumerate(rows):
            value = shorten(function(*row)) if place in long else function(*row)
            if not self.tell(value, is_last=place == len(rows) - 1):
                return

    def _offered(self, value: Any) -> Any:
        if self.is_test and id(value) not in self.crossing.offered:
            raise AttributeError("the test has not handed this over")
        return value

    def _call(self, function: Any, count: int, *rest: Any) -> Any:
        arguments, options = rest[:count], dict(rest[count:])
        if self.is_test:
            privacy.refuse_templates(function, (*arguments, *options.values()))
        return self._offered(function)(*arguments, **options)

    def _get(self, value: Any, name: str) -> tuple[Any, bool]:
        """With whether it is a method, which the other side may remember."""
        if self.is_test and name == "__dict__" and not callable(self._offered(value)):
            return {key: one for key, one in vars(value).items() if not privacy.is_closed(value, key)}, False
        if self.is_test and privacy.is_closed(self._offered(value), name):
            raise AttributeError(f"a sealed test does not show {name!r}")
        found = getattr(value, name)
        return found, type(found) is MethodType and getattr(type(value), name, None) is found.__func__

    def _set(self, value: Any, name: str, *new: Any) -> None:
        if self.is_test:
            privacy.refuse_templates(value, new)
            if privacy.is_fixed(self._offered(value), name):
                raise AttributeError(f"a sealed test does not let {name!r} be set")
        (setattr if new else delattr)(value, name, *new)

    def _special(self, value: Any, name: str, *arguments: Any) -> Any:
        kind = type(self._offered(value))
        if name == "__array__":
            return import_module("numpy").asarray(value, *arguments[:1])
        if name not in SPECIALS:
            raise AttributeError(name)
        if self.is_test and name in ("__repr__", "__str__", "__format__") and privacy.is_opaque(value):
            return object.__repr__(value)
        method = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)
        if method is None:
            raise TypeError(f"a {kind.__name__} has no {name}")
        return (method.__get__(value, kind) if hasattr(type(method), "__get__") else method)(*arguments)

    def _signature(self, function: Any) -> Any:
        """A default of the test's may be an answer, so it is shown as None."""
        try:
            parameters = import_module("inspect").signature(self._offered(function)).parameters.values()
        except (TypeError, ValueError):
            return None
        return [
            (
                one.name,
                int(one.kind),
                {} if one.default is one.empty else {"default": None if self.is_test else one.default},
            )
            for one in parameters
        ]

    def _copy(self, value: Any, is_deep: bool) -> Any:
        copy = import_module("copy")
        return (copy.deepcopy if is_deep else copy.copy)(self._offered(value))

    async def wait_for(self, number: int) -> Any:
        """Awaits one of the other side's objects, which runs on that side's loop."""
        asyncio = import_module("asyncio")
        loop = self._loop = asyncio.get_running_loop()
        done = loop.create_future()

        def settle(*outcome: Any) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(lambda: done.done() or done.set_result(outcome))

        cancel = self.ask("begin", self.crossing.standins.of_number(number), settle)
        try:
            error, value = await done
        except asyncio.CancelledError:
            cancel()
            raise
        if error is not None:
            self.throw(error)
        return value

    def _begin(self, awaitable: Any, settle: Any) -> Any:
        asyncio = import_module("asyncio")
        if self._loop is None or self._loop.is_closed():
            self._loop = asyncio.new_event_loop()
            has_started = import_module("_queue").SimpleQueue()
            self._loop.call_soon(has_started.put, True)
            start_new_thread(self._loop.run_forever, ())
            has_started.get()

        async def run() -> None:
            try:
                outcome = None, await self._offered(awaitable)
            except BaseException as error:
                outcome = error, None  # type: ignore[assignment]
            if sys.meta_path is not None:  # not at the interpreter's end
                settle(*outcome)

        future = asyncio.run_coroutine_threadsafe(run(), self._loop)
        return lambda: future.cancel()
