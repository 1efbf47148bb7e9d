"""Judge0's routes. A submission waits in the same queue as any job, and its result is kept for a while."""

import asyncio
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from halubox import __version__
from halubox.model.jobs import Job
from halubox.model.results import Result
from halubox.server.bodies import Bodies, Body
from halubox.server.caps import Caps
from halubox.server.endpoints import Answer, route_maker
from halubox.server.judge0 import results
from halubox.server.judge0.requests import (
    LANGUAGES,
    MOST_IN_BATCH,
    FieldError,
    configuration,
    read_submission,
)
from halubox.server.judge0.store import Fields, Store
from halubox.server.queueing import Queue
from halubox.server.replies import RefusedError, json_reply
from halubox.validation.fields import show

_ABOUT = {
    "version": "1.13.1",  # The SDK chooses its language ids by this.
    "homepage": None,
    "source_code": None,
    "maintainer": f"halubox {__version__}",
}


def _constant(document: object) -> Answer:
    async def answer(*_: object) -> object:
        return document

    return answer


def _is_base64(request: Request) -> bool:
    return request.query_params.get("base64_encoded", "").lower() == "true"


def _names(request: Request) -> Sequence[str]:
    """The fields that a request asks for."""
    names: Sequence[str] = [name for name in request.query_params.get("fields", "").split(",") if name]
    if unknown := set(names) - {"*", "additional_files", *results.ALL_FIELDS}:
        raise RefusedError(400, f"invalid fields: [{', '.join(sorted(unknown))[:200]}]")
    names = results.ALL_FIELDS if "*" in names else list(dict.fromkeys(names)) or results.DEFAULT_FIELDS
    if "x-judge0-app" in request.headers:  # The SDK raises at a field that it does not know, unless private.
        return [f"_{name}" if name == results.OURS else name for name in names]
    return names


def _check_batch(items: object) -> None:
    if not isinstance(items, list) or not items:
        raise RefusedError(400, "there should be at least one submission in a batch")
    if len(items) > MOST_IN_BATCH:
        reason = f"number of submissions in a batch should be less than or equal to {MOST_IN_BATCH}"
        raise RefusedError(400, reason)


def _complaint(error: FieldError) -> dict[str, object]:
    name, reason = error.args
    return {name: reason if name == "error" else [reason]}


class Judge0:
    def __init__(self, queue: Queue, bodies: Bodies, caps: Caps) -> None:
        self._queue, self._bodies, self._caps = queue, bodies, caps
        self._under_way: dict[str, Fields] = {}
        self._store = Store()

    def routes(self) -> list[Route]:
        route = route_maker(self._bodies, lambda detail: {"error": detail}, busy=503)
        languages = [results.language(number) for number in sorted(LANGUAGES)]
        return [
            route("POST", "/submissions", self._create),
            route("POST", "/submissions/batch", self._create_batch),
            route("GET", "/submissions/batch", self._show_batch),
            route("GET", "/submissions/{token}", self._show),
            route("DELETE", "/submissions/{token}", self._delete),
            route("GET", "/about", _constant(_ABOUT)),
            route("GET", "/config_info", _constant(configuration(self._caps, self._queue.places))),
            route("GET", "/statuses", _constant([*map(results.status, range(1, len(results.STATUSES) + 1))])),
            route("GET", "/languages", _constant(languages)),
            route("GET", "/languages/all", _constant([{**one, "is_archived": False} for one in languages])),
            route("GET", "/languages/{number}", self._language),
        ]

    async def _language(self, request: Request, _: Body) -> object:
        if (number := {str(one): one for one in LANGUAGES}.get(request.path_params["number"])) is None:
            raise RefusedError(404, "Not Found: /languages lists the ids")
        return {**results.language(number), "is_archived": False}

    def _read(self, given: object, request: Request, body: Body) -> tuple[Job, Fields]:
        job, fields = read_submission(given, _is_base64(request), self._caps, body.count)
        # The token is all that keeps one client from another's result. uuid4 draws from os.urandom.
        return job, fields | {
            "token": str(uuid.uuid4()),
            "status_id": results.QUEUED,
            "created_at": results.now(),
        }

    async def _create(self, request: Request, body: Body) -> Response:
        names = _names(request)
        try:
            job, fields = self._read(await body.read(request), request, body)
        except FieldError as error:
            return json_reply(_complaint(error), 422)
        if request.query_params.get("wait", "").lower() != "true":
            return json_reply(self._start(job, fields), 201)
        fields |= results.fields_of(await self._queue.judge(job, request.receive, None))
        self._store.add(fields["token"], fields)
        try:
            reply = results.shown(fields, names, _is_base64(request))
        except RefusedError as error:
            return json_reply({"error": str(error), "token": fields["token"]}, 201)
        self._store.read(fields["token"])
        return json_reply(reply, 201)

    async def _create_batch(self, request: Request, body: Body) -> Response:
        given = await body.read(request)
        _check_batch(items := given.get("submissions") if isinstance(given, Mapping) else None)
        read: list[tuple[Job, Fields] | FieldError] = []
        for item in items or ():
            try:
                read.append(self._read(item, request, body))
            except FieldError as error:
                read.append(error)
        self._queue.check_room(valid := sum(isinstance(one, tuple) for one in read))
        replies = [self._start(*one) if isinstance(one, tuple) else _complaint(one) for one in read]
        return json_reply(replies, 201 if valid else 422)

    def _start(self, job: Job, fields: Fields) -> dict[str, object]:
        judge, held, token = self._queue.judging(job), ExitStack(), fields["token"]

        async def run() -> Result:
            fields["status_id"] = results.RUNNING
            return await judge()

        def finish(task: asyncio.Task[Result]) -> None:
            held.close()
            if error := task.cancelled() or task.exception():
                fields.update(status_id=results.INTERNAL_ERROR, message=str(error), finished_at=results.now())
            else:
                fields.update(results.fields_of(task.result()))
            self._store.add(token, self._under_way.pop(token))

        self._queue.start(run).add_done_callback(finish)
        texts = (value for value in fields.values() if isinstance(value, str))
        held.enter_context(self._bodies.hold_more(sum(map(len, [*texts, *job.files.values()]))))
        self._under_way[token] = fields
        return {"token": token}

    def _find(self, token: str) -> Fields | None:
        return self._under_way.get(token) or self._store.read(token)

    def _known(self, request: Request) -> Fields:
        if (fields := self._find(token := request.path_params["token"])) is None:
            raise RefusedError(
                404, f"Not Found: no submission has the token {show(token)}, or it has expired"
            )
        return fields

    async def _show(self, request: Request, _: Body) -> object:
        return results.shown(self._known(request), _names(request), _is_base64(request))

    async def _show_batch(self, request: Request, _: Body) -> object:
        _check_batch(tokens := request.query_params.get("tokens", "").replace(",", " ").split())
        if len(set(tokens)) < len(tokens):  # A small request could otherwise multiply a large result.
            raise RefusedError(400, "tokens holds the same token twice")
        names, found = _names(request), [self._find(token) for token in tokens]
        return {"submissions": [one and results.shown(one, names, _is_base64(request)) for one in found]}

    async def _delete(self, request: Request, _: Body) -> object:
        fields = self._known(request)
        if fields["token"] in self._under_way:
            raise RefusedError(400, "submission cannot be deleted, because it has not finished")
        reply = results.shown(fields, _names(request), is_base64=True)
        self._store.delete(fields["token"])
        return reply
