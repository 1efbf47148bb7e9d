"""Workspaces that clients name, which open on first use and expire when idle."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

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


class Session:
    def __init__(self, engine: Engine, limits: Limits) -> None:
        self._engine, self._limits = engine, limits
        self.space: AsyncWorkspace | None = None
        self.lock = anyio.Lock(fast_acquire=True)
        self.users = 0
        self.expiry: asyncio.TimerHandle | None = None
        self.is_deleted = False

    async def python(self, code: str, limits: Limits) -> tuple[Step, bool]:
        """For the holder of the lock: the step, and whether the earlier variables are gone."""
        if not (self.is_deleted or (self.space and self.space.is_open)):
            self.space = await self._engine.workspace(self._limits)
        if self.is_deleted or self.space is None:
            raise InputError("the session was deleted while this request waited")
        had_variables = self.space.has_variables
        step = await self.space.python(code, limits=limits)
        return step, step.interpreter_lost or not had_variables

    def close(self) -> None:
        self.is_deleted = True
        if self.expiry:
            self.expiry.cancel()
        if self.space:
            self.space.close(wait=False)


class Sessions:
    def __init__(self, engine: Engine, limits: Limits, most: int, idle_seconds: float) -> None:
        self._engine, self._most, self._idle_seconds = engine, most, idle_seconds
        self.limits = limits
        self._open: dict[str, Session] = {}

    def __len__(self) -> int:
        return len(self._open)

    @contextmanager
    def use(self, name: str) -> Iterator[Session]:
        """It does not expire meanwhile. Raises BusyError if a new one would be one too many."""
        if name not in self._open and len(self._open) >= self._most:
            raise BusyError(
                429,
                f"all of the server's {self._most:,} sessions are open (--max-sessions): delete one,"
                f" or wait until one has been idle for {self._idle_seconds:g} s (--session-idle)",
            )
        session = self._open.get(name) or self._open.setdefault(name, Session(self._engine, self.limits))
        session.users += 1
        if session.expiry:
            session.expiry.cancel()
        try:
            yield session
        finally:
            session.users -= 1
            if session.is_deleted:
                session.close()  # Its workspace may have been opening.
            elif not session.users:
                seconds = self._idle_seconds if session.space else 0
                session.expiry = asyncio.get_running_loop().call_later(seconds, self.delete, name)

    def delete(self, name: str) -> bool:
        """Whether there was such a session."""
        if session := self._open.pop(name, None):
            session.close()
        return session is not None
