"""Bounds on connections: how many there are, and how long one may stay silent or leave a reply unread."""

import asyncio
import resource
from typing import Any, ClassVar

from uvicorn.protocols.http.auto import AutoHTTPProtocol

SILENT_SECONDS = 20
# We keep an idle connection longer than clients and proxies do, so that none sends into a closing one.
KEEP_ALIVE_SECONDS = 120
UNREAD_SECONDS = 30
SPARE_DESCRIPTORS, DESCRIPTORS_A_WORKER, DESCRIPTORS_A_SESSION = 128, 16, 2


def allow_descriptors(wanted: int, sessions: int, workers: int) -> tuple[int, int]:
    """Raises the limit on descriptors, and returns how many connections and sessions fit under it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    reserved = SPARE_DESCRIPTORS + DESCRIPTORS_A_WORKER * workers
    sessions = max(0, min(sessions, (hard - reserved) // 2 // DESCRIPTORS_A_SESSION))
    reserved += DESCRIPTORS_A_SESSION * sessions
    # Each connection counts twice, because a burst is accepted before any of it can be turned away.
    allowed = max(soft, min(2 * wanted + reserved, hard))
    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(1, min(wanted, (allowed - reserved) // 2)), sessions


def bounded_protocol(most: int) -> type[asyncio.Protocol]:
    return type("Connection", (_Connection,), {"most": most, "waiting": {}})


class _Connection(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
    most: ClassVar[int]
    waiting: ClassVar[dict["_Connection", asyncio.TimerHandle]]
    """The connections between requests, the oldest first, each with the timer that ends it."""
    _unread: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        transport.set_write_buffer_limits(0)  # Any reply that cannot be sent at once starts the clock.
        self._wait(SILENT_SECONDS)
        if len(self.connections) > self.most:
            next(iter(self.waiting))._drop()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.cycle and not self.cycle.response_complete:
            self._stop_waiting()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete and not self.transport.is_closing():
            self._wait(KEEP_ALIVE_SECONDS + SILENT_SECONDS)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._unread = self.loop.call_later(UNREAD_SECONDS, self._drop)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._unread:
            self._unread.cancel()

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        self._stop_waiting()
        if self._unread:
            self._unread.cancel()

    def _wait(self, seconds: float) -> None:
        self._stop_waiting()
        self.waiting[self] = self.loop.call_later(seconds, self._drop)

    def _stop_waiting(self) -> None:
        if timer := self.waiting.pop(self, None):
            timer.cancel()

    def _drop(self) -> None:
        self._stop_waiting()
        self.connections.discard(self)
        self.transport.abort()
