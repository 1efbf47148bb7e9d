"""The little that the engine needs from an event loop.

AnyIO provides it (anyio_scheduler.py). For one small job, importing an event loop takes longer than
the job itself, so `Inline` provides it too, by blocking.
"""

import select
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

SILENCE_SECONDS = 60
"""A working cell says so every few seconds. One that is silent this long is given up."""


class Event(Protocol):
    def set(self) -> None: ...
    async def wait(self) -> None: ...


Work = Callable[[Callable[[], object]], Awaitable[None]]
"""A coroutine function. Its argument starts one more copy of it."""


class Scheduler(Protocol):
    async def wait(self, descriptor: int, writable: bool) -> None:
        """Raises TimeoutError after SILENCE_SECONDS."""

    def event(self) -> Event: ...

    async def in_thread(self, function: Callable[[], T]) -> T: ...

    async def run_copies(self, work: Work) -> None:
        """Until the work and all of its copies have ended."""


class Inline:
    """Runs one thing at a time, so nothing ever waits for an event."""

    async def wait(self, descriptor: int, writable: bool) -> None:
        poller = select.poll()
        poller.register(descriptor, select.POLLOUT if writable else select.POLLIN)
        if not poller.poll(SILENCE_SECONDS * 1000):
            raise TimeoutError

    def event(self) -> Event:
        return _Unawaited()

    async def in_thread(self, function: Callable[[], T]) -> T:
        return function()

    async def run_copies(self, work: Work) -> None:
        await work(lambda: None)

    @staticmethod
    def run(coroutine: Coroutine[Any, Any, T]) -> T:
        try:
            coroutine.send(None)
        except StopIteration as stop:
            value: T = stop.value
            return value
        coroutine.close()
        raise RuntimeError("a runner awaited something other than its tools")


class _Unawaited:
    def set(self) -> None:
        pass

    async def wait(self) -> None:
        raise RuntimeError("nothing else runs, so this would wait for ever")
