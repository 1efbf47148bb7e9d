"""JSON answers, and the ways in which a request is turned down."""

from collections.abc import Callable, Mapping

import anyio
import msgspec
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

LINGER_SECONDS, SILENCE_SECONDS = 20, 5
RETRY_SECONDS = 1


class Problem(msgspec.Struct):
    """Why the request was turned down. If a field is at fault, this names it."""

    detail: str


Shape = Callable[[str], object]
"""Makes the body of a refusal from its reason, as a protocol's clients expect it."""


class RefusedError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


class BusyError(RefusedError):
    """The request is fine, and may succeed later."""


def json_reply(document: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(document), status, headers, "application/json")


class Refusal(Response):
    media_type = "application/json"

    def __init__(
        self,
        status: int,
        detail: str,
        headers: Mapping[str, str] | None = None,
        *,
        unread: bool = False,
        shape: Shape = Problem,
    ) -> None:
        """`unread`: the request's body may still be on its way."""
        printable = detail.encode(errors="backslashreplace").decode()
        super().__init__(msgspec.json.encode(shape(printable)), status, headers)
        self._unread = unread

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": self.body, "more_body": self._unread})
        if self._unread:
            # Closing on a client that is still sending resets the connection, and it never sees why.
            with anyio.move_on_after(LINGER_SECONDS), anyio.move_on_after(SILENCE_SECONDS) as silence:
                while (await receive()).get("more_body"):
                    silence.deadline = anyio.current_time() + SILENCE_SECONDS
            await send({"type": "http.response.body"})
