"""The routes."""

import prometheus_client
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from halubox import __version__
from halubox.model.limits import MIB
from halubox.server import fusion, openapi
from halubox.server.access import Access
from halubox.server.bodies import Bodies, Body
from halubox.server.caps import Caps
from halubox.server.endpoints import route_maker
from halubox.server.judge0.routes import Judge0
from halubox.server.metrics import Metrics
from halubox.server.nemo import Nemo
from halubox.server.queueing import Queue
from halubox.server.replies import Refusal, json_reply
from halubox.server.scripts import PYTEST_PROBE, as_lack_of_pytest, may_lack_pytest
from halubox.server.sessions import Sessions

PIECE = 256 << 10


class Service:
    """An ASGI application."""

    def __init__(
        self, queue: Queue, sessions: Sessions, metrics: Metrics, caps: Caps, access: Access, patience: float
    ) -> None:
        self._queue = queue
        self._metrics = metrics
        self._caps = caps
        self._access = access
        self._patience = patience
        self._bodies = Bodies(int(caps.body * MIB))
        self._routes = [
            route_maker(self._bodies, busy=504)(
                "POST", "/run_code", self._run_code
            ),  # verl retries only 504.
            route_maker(self._bodies)("POST", "/v1/run", self._run),
            Route("/v1/ping", self._ping),
            Route("/health", self._health),
            Route("/metrics", self._scrape),
            Route("/openapi.json", self._describe),
            *Nemo(queue, sessions, caps).routes(self._bodies),
            *Judge0(queue, self._bodies, caps).routes(),
        ]
        self._routed = Starlette(routes=self._routes, exception_handlers={HTTPException: self._no_route})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (path := scope["path"]).startswith("/sessions/"):  # Judge0's docs end paths in a slash.
            path = scope["path"] = path.removesuffix("/") or "/"

        async def count_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = next((one.path for one in self._routes if one.path_regex.match(path)), "other")
                self._metrics.requests.labels(route, message["status"]).inc()
            elif len(body := message.get("body", b"")) > PIECE:
                with self._bodies.hold_more(len(body)):
                    for start in range(0, len(body), PIECE):  # each waits until the one before has gone
                        await send({**message, "body": body[start : start + PIECE], "more_body": True})
                message = {**message, "body": b""}
            await send(message)

        await (self._access.refusal(scope) or self._routed)(scope, receive, count_and_send)

    async def _run(self, request: Request, body: Body) -> object:
        job = self._caps.admit(await body.read(request))
        result = await self._queue.judge(job, request.receive, None)
        return result.to_dict() if job.fetch else result

    async def _run_code(self, request: Request, body: Body) -> object:
        job, fetch = fusion.read_request(await body.read(request), self._caps)
        result = await self._queue.judge(job, request.receive, self._patience)
        if may_lack_pytest(job, result):
            probe = await self._queue.judge(PYTEST_PROBE, request.receive, self._patience)
            result = result if probe.verdict == "passed" else as_lack_of_pytest(result)
        return fusion.write_response(result, fetch)

    async def _ping(self, _: Request) -> Response:
        return json_reply("pong")

    async def _health(self, _: Request) -> Response:
        queue = self._queue
        return json_reply(
            openapi.Health("ok", __version__, queue.isolation, queue.workers, queue.running, queue.queued)
        )

    async def _scrape(self, _: Request) -> Response:
        text = prometheus_client.generate_latest(self._metrics.registry)
        return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")

    async def _describe(self, _: Request) -> Response:
        return json_reply(openapi.document(self._caps, self._access.has_token))

    async def _no_route(self, _: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        detail = f"{error.detail}: POST to /run_code, /v1/run, /submissions or /execute, or GET /openapi.json"
        return Refusal(error.status_code, detail, error.headers, unread=True)
