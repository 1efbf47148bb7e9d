"""What every route that does work shares: the budget for bodies, and errors as refusals."""

from collections.abc import Awaitable, Callable

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from halubox.model.errors import InputError
from halubox.server.bodies import Bodies, Body
from halubox.server.replies import RETRY_SECONDS, BusyError, Problem, Refusal, RefusedError, Shape, json_reply

CLIENT_LEFT = 499
"""The status of a request whose client left. Only the metrics ever show it."""

Answer = Callable[[Request, Body], Awaitable[object]]
"""Gives a response, or the JSON value for one with status 200."""


def route_maker(bodies: Bodies, shape: Shape = Problem, busy: int | None = None) -> Callable[..., Route]:
    """`busy` is the protocol's one status for overload, if it has one."""

    def route(method: str, path: str, answer: Answer) -> Route:
        async def endpoint(request: Request) -> Response:
            with bodies.hold() as body:
                try:
                    reply = await answer(request, body)
                    return reply if isinstance(reply, Response) else json_reply(reply)
                except InputError as error:
                    return Refusal(422, str(error), shape=shape)
                except BusyError as error:
                    status, headers = busy or error.status, {"Retry-After": str(RETRY_SECONDS)}
                    return Refusal(status, str(error), headers, unread=not body.is_read, shape=shape)
                except RefusedError as error:
                    return Refusal(error.status, str(error), unread=not body.is_read, shape=shape)
                except ClientDisconnect:
                    return Response(status_code=CLIENT_LEFT)

        return Route(path, endpoint, methods=[method])

    return route
