"""Who may call: the holder of the token, or, where there is none, anyone but a web page."""

import base64
import hmac
import ipaddress
from functools import lru_cache

from starlette.types import Scope

from halubox.server.address import Address
from halubox.server.replies import Refusal

PROBES = ("/health", "/v1/ping")
"""Load balancers call these routes, and seldom can send a token."""


def _offered_token(headers: dict[bytes, bytes]) -> bytes:
    if b"x-auth-token" in headers:  # Judge0's header
        return headers[b"x-auth-token"]
    scheme, _, credentials = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"bearer":
        return credentials.strip()
    if scheme.lower() == b"basic":  # SandboxFusion's clients set no headers, but take a password in the URL
        try:
            return base64.b64decode(credentials).partition(b":")[2]
        except ValueError:
            pass
    return b""


@lru_cache(64)
def _cannot_be_rebound(host: bytes, own_name: str) -> bool:
    """A page can point a name of its own at loopback, and is then of the same origin as the service."""
    text = host.decode("latin-1").lower()
    name = text[1:].partition("]")[0] if text.startswith("[") else text.partition(":")[0].removesuffix(".")
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name in ("localhost", own_name)
    return True


class Access:
    def __init__(self, address: Address, token: str | None) -> None:
        self._token = None if token is None else token.encode()
        self.has_token = token is not None
        self._own_name = address.host.lower() if address.is_loopback else None

    def refusal(self, scope: Scope) -> Refusal | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        if self._token is not None:
            if hmac.compare_digest(_offered_token(headers), self._token) or scope["path"] in PROBES:
                return None
            detail = "Authorization is missing or wrong; send 'Bearer' and the server's token"
            return Refusal(401, detail, {"WWW-Authenticate": "Bearer"}, unread=True)
        # The service has no pages, so no origin is its own.
        if b"origin" in headers or headers.get(b"sec-fetch-site", b"none") != b"none":
            return Refusal(403, "Origin: web pages may not call a server that has no token", unread=True)
        host = headers.get(b"host")
        if host and self._own_name is not None and not _cannot_be_rebound(host, self._own_name):
            detail = "Host must be localhost or an IP address, unless the server has a token"
            return Refusal(403, detail, unread=True)
        return None
