"""The scheduler on asyncio and trio."""

from collections.abc import Callable

import anyio
import anyio.to_thread

from halubox.core.scheduler import SILENCE_SECONDS, Event, T, Work


class AnyIO:
    async def wait(self, descriptor: int, writable: bool) -> None:
        with anyio.CancelScope(deadline=anyio.current_time() + SILENCE_SECONDS):
            return await (anyio.wait_writable if writable else anyio.wait_readable)(descriptor)
        raise TimeoutError

    def event(self) -> Event:
        return anyio.Event()

    async def in_thread(self, function: Callable[[], T]) -> T:
        return await anyio.to_thread.run_sync(function, abandon_on_cancel=True)

    async def run_copies(self, work: Work) -> None:
        async def run() -> None:
            await work(lambda: group.start_soon(run))

        async with anyio.create_task_group() as group:
            await run()
