"""Workspaces that clients name, which open on first use and expire when idle."""

import asyncio

import anyio
import psutil

from halubox.core.engine import Engine
from halubox.core.workspace import AsyncWorkspace
from halubox.model.errors import InputError
from halubox.model.limits import MIB, Limits
from halubox.model.results import Step
from halubox.server.replies import BusyError

IDLE_BYTES = 17 * MIB
"""What a session takes before its code holds anything."""


def sessions_that_fit() -> int:
    """Idle, they fill three quarters of the host's memory."""
    return psutil.virtual_memory().total * 3 // 4 // IDLE_BYTES


class _Session:
    def __init__(self) -> None:
        self.space: AsyncWorkspace | None = None
        self.lock = anyio.Lock(fast_acquire=True)
        self.users = 0
        self.expiry: asyncio.TimerHandle | None = None
        self.is_fresh = True
        """Its interpreter holds nothing of the steps before."""


class Sessions:
    def __init__(self, engine: Engine, limits: Limits, most: int, idle_seconds: float) -> None:
        self._engine, self._most, self._idle_seconds = engine, most, idle_seconds
        self.limits = limits
        self._open: dict[str, _Session] = {}

    def __len__(self) -> int:
        return len(self._open)

    def check_room(self, name: str) -> None:
        if name not in self._open and len(self._open) >= self._most:
            raise BusyError(
                429,
                f"all of the server's {self._most:,} sessions are open (--max-sessions): delete one,"
                f" or wait until one has been idle for {self._idle_seconds:g} s (--session-idle)",
            )

    async def python(self, name: str, code: str, limits: Limits) -> tuple[Step, bool]:
        """The step, and whether the session's earlier variables are gone."""
        self.check_room(name)
        session = self._open.get(name) or self._open.setdefault(name, _Session())
        session.users += 1
        if session.expiry:
            session.expiry.cancel()
        try:
            async with session.lock:
                if not (session.space and session.space.is_open) and self._open.get(name) is session:
                    session.space, session.is_fresh = await self._engine.workspace(self.limits), True
                if session.space is None or self._open.get(name) is not session:
                    raise InputError("the session was deleted while this request waited")
                was_fresh = session.is_fresh
                step = await session.space.python(code, limits=limits)
                session.is_fresh = step.interpreter_lost and step.verdict != "passed"
                return step, was_fresh or step.interpreter_lost
        finally:
            session.users -= 1
            if self._open.get(name) is not session:
                _close(session)
            elif not session.users:
                seconds = self._idle_seconds if session.space else 0
                session.expiry = asyncio.get_running_loop().call_later(seconds, self.delete, name)

    def delete(self, name: str) -> bool:
        """Whether there was such a session."""
        if session := self._open.pop(name, None):
            _close(session)
        return session is not None


def _close(session: _Session) -> None:
    if session.expiry:
        session.expiry.cancel()
    if session.space:
        session.space.close(wait=False)
