"""Reads request bodies, within a size for each and a budget for all."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import anyio
import msgspec
from starlette.requests import ClientDisconnect, Request

from halubox.grading import values
from halubox.model.limits import MIB
from halubox.server.replies import BusyError, RefusedError

LARGEST_BODIES_HELD, LEAST_BUDGET = 16, 256 * MIB
READ_SECONDS = 60


class Body:
    def __init__(self, bodies: "Bodies") -> None:
        self._bodies = bodies
        self.size = 0
        self.is_read = False

    async def read(self, request: Request) -> object:
        """The JSON value, whatever the Content-Type says: `curl -d` calls it a form."""
        self._check_size(int(request.headers.get("content-length", 0)))
        chunks = []
        with anyio.move_on_after(READ_SECONDS):
            while not self.is_read:
                message = await request.receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                chunks.append(message.get("body", b""))
                self.is_read = not message.get("more_body")
                self.count(len(chunks[-1]))
        if not self.is_read:
            raise RefusedError(408, f"the body did not arrive within {READ_SECONDS} s")
        return _decode(b"".join(chunks))

    def count(self, size: int) -> None:
        """Also for what the body unpacks to."""
        self.size += size
        self._bodies.room -= size
        self._check_size(self.size)
        if self._bodies.room < 0:
            raise BusyError(429, "the requests under way fill the server's memory budget; try again")

    def _check_size(self, size: int) -> None:
        if size > self._bodies.largest:
            cap = self._bodies.largest / MIB
            raise RefusedError(413, f"the body is over this server's cap of {cap:g} MiB (--max-body)")


class Bodies:
    def __init__(self, largest: int) -> None:
        self.largest = largest
        self.room = max(LARGEST_BODIES_HELD * largest, LEAST_BUDGET)

    def hold_more(self, size: int) -> AbstractContextManager[Body]:
        """For a reply until it is read, or a job until it has run, so that these hold new requests back."""
        self.room -= size
        return self.hold(size)

    @contextmanager
    def hold(self, size: int = 0) -> Iterator[Body]:
        """What is read counts against the budget until the request is answered."""
        body = Body(self)
        body.size = size
        try:
            yield body
        finally:
            self.room += body.size


def _decode(data: bytes) -> object:
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        pass
    try:  # Python's clients also write NaN, huge integers and lone surrogates
        return values.loads(data)
    except ValueError as error:
        raise RefusedError(400, f"the body is not JSON: {error}") from None
    except RecursionError:
        raise RefusedError(400, "the body is nested too deeply") from None
