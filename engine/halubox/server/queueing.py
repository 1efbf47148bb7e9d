"""The bounded queue in front of the engine, first come first served."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from time import monotonic
from typing import Any, TypeVar

import anyio
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from halubox.core.crew import Crew
from halubox.model.jobs import Job
from halubox.model.results import Result
from halubox.server.metrics import Metrics
from halubox.server.replies import BusyError

T = TypeVar("T")
Work = Callable[[], Awaitable[T]]


async def _cancel_on_disconnect(receive: Receive, scope: anyio.CancelScope) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    scope.cancel()


class Queue:
    """The engine is given one job for each worker, so the waiting is done here, where it can be cut short."""

    def __init__(self, crew: Crew, isolation: str, workers: int, capacity: int, metrics: Metrics) -> None:
        self._crew = crew
        self.isolation = isolation
        self.workers = workers
        self.places = workers + capacity
        self._metrics = metrics
        self._turns = anyio.Semaphore(workers, fast_acquire=True)
        self._present: set[anyio.CancelScope] = set()
        self._unawaited: set[asyncio.Task[Any]] = set()
        self._abandoned = False
        metrics.workers.set(workers)
        metrics.running.set_function(lambda: self.running)
        metrics.queued.set_function(lambda: self.queued)

    @property
    def running(self) -> int:
        return self.workers - self._turns.value

    @property
    def queued(self) -> int:
        return max(0, len(self._present) - self.running)

    def check_room(self, count: int = 1) -> None:
        if self._abandoned:
            raise BusyError(503, "the server is shutting down; try again")
        if len(self._present) + count > self.places:
            raise BusyError(429, "the queue is full; try again")

    async def judge(self, job: Job, receive: Receive, patience: float | None) -> Result:
        return await self.run(self.judging(job), receive, patience)

    def judging(self, job: Job) -> Work[Result]:
        """The work of judging a job that arrives now."""
        arrived = monotonic()

        async def judge() -> Result:
            started = monotonic()
            result = await self._crew.judge(job)
            self._metrics.count(result, started - arrived, monotonic() - started)
            return result

        return judge

    async def run(
        self, work: Work[T], receive: Receive, patience: float | None, lock: anyio.Lock | None = None
    ) -> T:
        """Raises BusyError, or ClientDisconnect once `receive` says so, which also stops the work.

        It takes `lock` before a worker, so that waiting for the one does not hold the other.
        """
        scope = self._enter()
        watcher = asyncio.create_task(_cancel_on_disconnect(receive, scope))
        try:
            return await self._in_turn(work, scope, patience, lock)
        finally:
            watcher.cancel()

    def start(self, work: Work[T]) -> asyncio.Task[T]:
        """For work that no client waits for. It has its place at once."""
        task = asyncio.create_task(self._in_turn(work, self._enter(), None))
        self._unawaited.add(task)
        task.add_done_callback(self._unawaited.remove)
        return task

    def _enter(self) -> anyio.CancelScope:
        self.check_room()
        self._present.add(scope := anyio.CancelScope())
        return scope

    async def _in_turn(
        self, work: Work[T], scope: anyio.CancelScope, patience: float | None, lock: anyio.Lock | None = None
    ) -> T:
        try:
            with scope, ExitStack() as held:
                with anyio.move_on_after(patience) as waiting:
                    for needed in (lock, self._turns) if lock else (self._turns,):
                        await needed.acquire()
                        held.callback(needed.release)
                if waiting.cancelled_caught:
                    raise BusyError(503, f"no worker came free within {patience:g} s; try again")
                return await work()
        finally:
            self._present.remove(scope)
        if self._abandoned:
            raise BusyError(503, "the server is shutting down; try again")
        raise ClientDisconnect

    async def close(self) -> None:
        self.abandon()
        await asyncio.gather(*self._unawaited, return_exceptions=True)

    def abandon(self) -> None:
        """Stop all that runs or waits, and tell its clients to try again."""
        self._abandoned = True
        for scope in self._present:
            scope.cancel()
