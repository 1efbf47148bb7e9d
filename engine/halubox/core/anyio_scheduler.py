"""The scheduler on asyncio and trio."""

import anyio

from halubox.core.scheduler import SILENCE_SECONDS, Event, Lane


class AnyIO:
    async def wait(self, descriptor: int, writable: bool) -> None:
        with anyio.CancelScope(deadline=anyio.current_time() + SILENCE_SECONDS):
            return await (anyio.wait_writable if writable else anyio.wait_readable)(descriptor)
        raise TimeoutError

    def event(self) -> Event:
        return anyio.Event()

    async def run_lanes(self, lane: Lane) -> None:
        async def run() -> None:
            await lane(lambda: group.start_soon(run))

        async with anyio.create_task_group() as group:
            await run()
