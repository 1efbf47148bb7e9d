"""The engine's end of a cell. See cell/messages.py."""

import marshal
import os
import socket
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import msgspec

from halubox.errors import SandboxError
from halubox.jail.modes import Plan, python_command
from halubox.outcome import Outcome

if TYPE_CHECKING:
    from halubox.jail.cell.messages import Batch

Wait = Callable[[int, bool], Awaitable[None]]
"""Waits until a descriptor is readable, or writable if told. Raises TimeoutError after long silence."""

SOCKET_BUFFER = 4 << 20
REPLY_SPARE = 16 << 20
EXIT_SECONDS = 10
SIGKILL = 9
_decode = msgspec.msgpack.Decoder(list[Outcome] | str).decode


class CellLost(SandboxError):
    """The cell died or gave up."""


class Cell:
    def __init__(self, plan: Plan, wait: Wait) -> None:
        """Starts the cell without waiting for it."""
        self._wait = wait
        self._is_ready = False
        self.job_files: dict[str, bytes] | None = None
        self.has_resident = False
        try:
            self._greeting = plan.messages()
            self._socket, theirs = socket.socketpair()
            self._log = os.memfd_create("halubox-log")
            with theirs:
                self.pid = self._spawn(theirs.fileno())
        except OSError as error:
            raise CellLost(f"could not start a cell: {error}") from None
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER)

    def _spawn(self, channel: int) -> int:
        command = python_command("halubox.jail.cell.keeper")
        # By way of high numbers, in case the embedder has closed its standard streams.
        high = max(channel, self._log, 3) + 1
        actions = [
            (os.POSIX_SPAWN_DUP2, channel, high),
            (os.POSIX_SPAWN_DUP2, self._log, 2),
            (os.POSIX_SPAWN_DUP2, high, 3),
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDWR, 0),
            (os.POSIX_SPAWN_DUP2, 0, 1),
        ]
        return os.posix_spawn(
            command[0], command, {}, file_actions=actions, setsid=True, setsigmask=(), setsigdef=range(1, 32)
        )

    async def ready(self) -> None:
        if not self._is_ready:
            await self._exchange(self._greeting, REPLY_SPARE)
            self._is_ready = True

    async def run(self, batch: "Batch") -> list[Outcome]:
        """The outcomes of the first of its inputs, at least one."""
        await self.ready()
        files, quota = batch["job_files"], batch["quota"]
        if files == self.job_files:
            batch = {**batch, "job_files": None}
        outcomes = await self._exchange([batch], 3 * quota["output"] + quota["disk"] + REPLY_SPARE)
        if not 0 < len(outcomes) <= len(batch["inputs"]):
            raise CellLost("a cell gave the wrong number of outcomes")
        self.job_files = self.job_files if files is None else files
        self.has_resident = batch["resident"] and not outcomes[0].ended
        return outcomes

    async def _exchange(self, messages: "tuple[object, ...] | list[Batch]", most_bytes: int) -> list[Outcome]:
        try:
            for message in messages:
                await self._send(marshal.dumps(message))  # type: ignore[arg-type]
            size = 0
            while not size:
                await self._wait(self._socket.fileno(), False)
                size = int.from_bytes(await self._receive(8))
            if size > most_bytes:
                raise CellLost("a cell sent more than it can have")
            reply: list[Outcome] | str = _decode(await self._receive(size))
        except TimeoutError:
            raise CellLost("a cell stopped answering") from None
        except (OSError, EOFError, msgspec.DecodeError):
            last_words = os.pread(self._log, 2000, 0).decode(errors="replace").strip()
            raise CellLost(f"a cell died: {' '.join(last_words.split()) or 'it was killed'}") from None
        if isinstance(reply, str):
            raise CellLost(reply)
        return reply

    async def _send(self, data: bytes) -> None:
        header = len(data).to_bytes(8)
        for part in [header + data] if len(data) < 65536 else [header, data]:
            rest = memoryview(part)
            while rest:
                try:
                    rest = rest[self._socket.send(rest, socket.MSG_NOSIGNAL) :]
                except BlockingIOError:
                    await self._wait(self._socket.fileno(), True)
                except ConnectionError:
                    return  # its reason may be waiting to be read

    async def _receive(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            try:
                count = self._socket.recv_into(rest)
            except BlockingIOError:
                await self._wait(self._socket.fileno(), False)
                continue
            if not count:
                raise EOFError
            rest = rest[count:]
        return data

    def interrupt(self) -> None:
        """Tells the keeper to end all that runs in the cell. Whoever waits for it gets CellLost."""
        self._socket.shutdown(socket.SHUT_RDWR)  # close alone is not heard while a fork holds a copy

    def hang_up(self) -> None:
        if self._socket.fileno() >= 0:
            self.interrupt()
            self._socket.close()
            os.close(self._log)

    def reap(self, *, wait: bool) -> bool:
        """After hanging up: whether it has ended."""
        deadline = time.monotonic() + EXIT_SECONDS
        try:
            while not os.waitpid(self.pid, os.WNOHANG)[0]:
                if not wait:
                    return False
                if time.monotonic() > deadline:
                    os.kill(self.pid, SIGKILL)
                time.sleep(0.001)
        except ChildProcessError:
            pass  # the embedder ignores SIGCHLD, or reaps every child itself
        if folder := self._greeting[0]["folder"]:
            _remove(folder)
        return True


def _remove(folder: str) -> None:
    """The cell has done so, unless it was killed whole."""
    if os.path.exists(folder):
        from halubox.jail.cell import folders

        folders.remove(folder)
