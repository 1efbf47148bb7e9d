"""Work that concurrent jobs would otherwise each do."""

from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from halubox.core.scheduler import Event, Scheduler

T = TypeVar("T")


class Once(Generic[T]):
    """Callers with the same key share one result. If the first fails or is cancelled, the next tries."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._running: dict[str, tuple[Event, list[T]]] = {}

    async def get(self, key: str, make: Callable[[], Awaitable[T]]) -> T:
        while key in self._running:
            done, result = self._running[key]
            await done.wait()
            if result:
                return result[0]
        done, result = self._running[key] = self._scheduler.event(), []
        try:
            result.append(await make())
            return result[0]
        finally:
            del self._running[key]
            done.set()
