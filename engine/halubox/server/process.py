"""The life of the server: start the engine, serve on uvicorn, and drain on a signal."""

import asyncio
import socket
from collections.abc import Callable
from types import FrameType

import uvicorn
import uvloop
from msgspec import Struct

from halubox.core.anyio_scheduler import AnyIO
from halubox.core.crew import Crew
from halubox.core.engine import Engine, Settings
from halubox.core.workspace import LIMITS as WORKSPACE_LIMITS
from halubox.server.access import Access
from halubox.server.address import BACKLOG, Address, listen, url_of
from halubox.server.app import Service
from halubox.server.caps import Caps
from halubox.server.connections import KEEP_ALIVE_SECONDS, allow_descriptors, bounded_protocol
from halubox.server.metrics import Metrics
from halubox.server.queueing import Queue
from halubox.server.sessions import Sessions, sessions_that_fit

LAST_ANSWER_SECONDS = 5


class Options(Struct, frozen=True, kw_only=True):
    address: Address
    token: str | None
    caps: Caps
    queue: int
    queue_wait: float
    drain: float
    max_sessions: int | None
    session_idle: float


class _Server(uvicorn.Server):
    def __init__(
        self,
        service: Service,
        queue: Queue,
        options: Options,
        connections: int,
        on_ready: Callable[[], object],
    ) -> None:
        config = uvicorn.Config(
            service,
            interface="asgi3",
            http=bounded_protocol(connections),
            lifespan="off",
            ws="none",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            backlog=BACKLOG,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=int(options.drain) + LAST_ANSWER_SECONDS,
        )
        super().__init__(config)
        self._queue = queue
        self._drain = options.drain
        self._on_ready = on_ready
        self._loop = asyncio.get_running_loop()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Drains the queue. Uvicorn's own handler then dies of the signal, which looks like a failure."""
        seconds = 0 if self.should_exit else self._drain
        self._loop.call_soon_threadsafe(self._loop.call_later, seconds, self._queue.abandon)
        self.should_exit = True


async def _serve(
    listener: socket.socket, settings: Settings, options: Options, announce: Callable[[str], object]
) -> None:
    engine = Engine(settings, AnyIO())
    crew = Crew(engine, settings)
    try:
        await engine.start()
        metrics = Metrics()
        queue = Queue(crew, engine.isolation, settings.workers, options.queue, metrics)
        access = Access(options.address, options.token)
        wanted = sessions_that_fit() if options.max_sessions is None else options.max_sessions
        connections, most = allow_descriptors(options.queue + BACKLOG, wanted, settings.workers)
        sessions = Sessions(engine, options.caps.lower(WORKSPACE_LIMITS), most, options.session_idle)
        metrics.sessions.set_function(sessions.__len__)
        service = Service(queue, sessions, metrics, options.caps, access, options.queue_wait)
        line = f"listening on {url_of(listener)} (isolation: {engine.isolation}, workers: {settings.workers})"
        await _Server(service, queue, options, connections, lambda: announce(line)).serve([listener])
        await queue.close()
    finally:
        crew.close()
        engine.close()


def serve(settings: Settings, options: Options, announce: Callable[[str], object]) -> None:
    """Serves until SIGTERM or SIGINT. A bad address raises InputError, and bad isolation SandboxError."""
    with listen(options.address) as listener:
        uvloop.run(_serve(listener, settings, options, announce))
