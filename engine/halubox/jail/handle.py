"""The engine's end of a cell. See cell/messages.py."""

import _socket
import marshal
import os
import struct
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

import msgspec

from halubox.jail import head_start
from halubox.jail.modes import Plan
from halubox.jail.spawn import Keeper
from halubox.model.errors import SandboxError
from halubox.model.outcome import Outcome

if TYPE_CHECKING:
    from halubox.jail.cell.messages import Batch

Wait = Callable[[int, bool], Awaitable[None]]
"""Waits until a descriptor is readable, or writable if told. Raises TimeoutError after long silence."""

SOCKET_BUFFER = 4 << 20
REPLY_SPARE = 16 << 20
EXIT_SECONDS = 10
SIGKILL = 9
_decode = msgspec.msgpack.Decoder(list[Outcome] | str).decode
_decode_step = msgspec.msgpack.Decoder(tuple[Outcome]).decode


def _most_bytes(batch: "Batch") -> int:
    return 3 * batch["quota"]["output"] + batch["quota"]["disk"] + REPLY_SPARE


class CellLost(SandboxError):
    """The cell died or gave up."""


class Cell:
    def __init__(self, plan: Plan, probe: "Batch", wait: Wait, *, workspace: bool = False) -> None:
        """Starts the cell without waiting for it."""
        self._wait = wait
        self._is_ready = self._has_ended = False
        self._last: dict[str, object] = {}
        self.has_resident = False
        try:
            self._greeting = plan.messages(probe, workspace)
            early = self._head_start = head_start.take()
            if early and not early.fits(*self._greeting):
                early.keeper.socket.close()
                early = None
            keeper = early.keeper if early else Keeper()
        except OSError as error:
            raise CellLost(f"could not start a cell: {error}") from None
        self.pid, self._socket, self._log = keeper.pid, keeper.socket, keeper.log
        self._greeted = self._owes_reply = bool(early and early.opening)
        self._socket.setblocking(False)
        self._socket.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDBUF, SOCKET_BUFFER)

    def greet(self) -> None:
        """Sends the cell its setup, so that it starts early. The greeting is far smaller than the buffer."""
        if not self._greeted:
            greeting: Sequence[Any] = self._greeting
            messages = [marshal.dumps(message) for message in greeting]
            try:
                self._socket.sendall(
                    b"".join(len(data).to_bytes(8) + data for data in messages), _socket.MSG_NOSIGNAL
                )
            except OSError:
                self.interrupt()  # Whoever waits for the cell then learns that it is lost.
            self._greeted = True

    async def ready(self) -> None:
        if not self._is_ready:
            self.greet()
            await self._reply(REPLY_SPARE)
            self._is_ready = True

    async def run(self, batch: "Batch") -> list[Outcome]:
        """The outcomes of the batch's first inputs, at least one."""
        await self._start(batch)
        return await self._outcomes(batch)

    async def run_linked(self, batch: "Batch", other: "Cell", others: "Batch") -> tuple[Outcome, Outcome]:
        """Runs one program here and one in the other cell, with a pipe each way between them."""
        other.greet()
        await self._start(batch)
        await other._start(others)
        with self._talking():
            for cell in (self, other):
                await self._wait(cell._socket.fileno(), True)
        # Nothing waits while the pipes are open here, where a fork of the embedder would keep them open.
        there, back = os.pipe(), os.pipe()
        try:
            for cell, ends in ((self, (there[0], back[1])), (other, (back[0], there[1]))):
                os.fchmod(ends[0], 0o666)  # A JVM opens them by path, and may run as another user.
                rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("2i", *ends))
                with cell._talking():
                    cell._socket.sendmsg([b"."], [rights], _socket.MSG_NOSIGNAL)
        finally:
            for descriptor in (*there, *back):
                os.close(descriptor)
        return (await self._outcomes(batch))[0], (await other._outcomes(others))[0]

    async def step(self, batch: "Batch") -> Outcome:
        """In a workspace's cell, beside any other steps. Cancelling it ends this step alone."""
        from halubox.jail.cell.kernel import memory_file

        with ExitStack() as held, self._talking():
            try:
                file = held.enter_context(open(memory_file("step"), "w+b"))
                ours, theirs = _socket.socketpair()
                held.callback(ours.close)
                held.callback(ours.shutdown, _socket.SHUT_RDWR)  # A fork may hold a copy.
                with closing(theirs):
                    file.write(marshal.dumps(batch))  # type: ignore[arg-type]
                    file.flush()
                    rights = struct.pack("2i", file.fileno(), theirs.fileno())
                    self._socket.sendmsg(
                        [b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)], _socket.MSG_NOSIGNAL
                    )
            except ConnectionError:
                raise
            except OSError as error:  # The cell and its files are still there.
                raise SandboxError(f"could not send the step: {error}") from None
            signs = b"."
            while not signs.endswith(b"!"):
                await self._wait(ours.fileno(), False)
                if not (signs := ours.recv(4096)):
                    raise EOFError
            file.seek(8)
            return _decode_step(file.read(_most_bytes(batch)))[0]

    async def _start(self, batch: "Batch") -> None:
        await self.ready()
        if self._head_start:
            self._head_start.remember(*self._greeting, batch)
            self._head_start = None
        if self._owes_reply:
            self._owes_reply = False
            await self._reply(REPLY_SPARE)
        # The cell keeps the last batch's fields, so only those that differ are sent.
        changes = {
            key: value for key, value in batch.items() if key == "inputs" or self._last.get(key) != value
        }
        self._last = {**batch, "inputs": None}
        with self._talking():
            await self._send(marshal.dumps(changes))

    async def _outcomes(self, batch: "Batch") -> list[Outcome]:
        outcomes = await self._reply(_most_bytes(batch))
        if not 0 < len(outcomes) <= len(batch["inputs"]):
            raise CellLost("a cell gave the wrong number of outcomes")
        self.has_resident = batch["resident"] and outcomes[0].stays
        return outcomes

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise CellLost("a cell stopped answering") from None
        except (OSError, EOFError, msgspec.DecodeError):
            raise CellLost(f"a cell died: {self._last_words() or 'it was killed'}") from None

    async def _reply(self, most_bytes: int) -> list[Outcome]:
        with self._talking():
            size = 0
            while not size:
                await self._wait(self._socket.fileno(), False)
                size = int.from_bytes(await self._receive(8))
            if size > most_bytes:
                raise CellLost("a cell sent more than it can have")
            reply: list[Outcome] | str = _decode(await self._receive(size))
        if isinstance(reply, str):
            raise CellLost(reply)
        return reply

    def _last_words(self) -> str:
        if self._socket.fileno() < 0:
            return ""
        with suppress(OSError, msgspec.DecodeError):  # In a workspace, no step reads this socket.
            return str(_decode(self._socket.recv(4096)[8:]))
        try:
            return " ".join(os.read(self._log, 2000).decode(errors="replace").split())
        except BlockingIOError:
            return ""

    async def _send(self, data: bytes) -> None:
        header = len(data).to_bytes(8)
        for part in [header + data] if len(data) < 65536 else [header, data]:
            rest = memoryview(part)
            while rest:
                try:
                    rest = rest[self._socket.send(rest, _socket.MSG_NOSIGNAL) :]
                except BlockingIOError:
                    await self._wait(self._socket.fileno(), True)
                except ConnectionError:
                    return  # the cell's reason may be waiting to be read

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
        self._socket.shutdown(_socket.SHUT_RDWR)  # close alone is not heard while a fork holds a copy

    def hang_up(self) -> None:
        if self._socket.fileno() >= 0:
            self.interrupt()
            self._socket.close()
            os.close(self._log)

    def reap(self, *, wait: bool) -> bool:
        """Whether an interrupted cell has ended."""
        deadline = time.monotonic() + EXIT_SECONDS
        try:
            while not self._has_ended and not os.waitpid(self.pid, os.WNOHANG)[0]:
                if not wait:
                    return False
                if time.monotonic() > deadline:
                    os.kill(self.pid, SIGKILL)
                time.sleep(0.001)
        except ChildProcessError:
            pass  # the embedder ignores SIGCHLD, or reaps every child itself
        self._has_ended = True
        if folder := self._greeting[0]["folder"]:
            _remove(folder)
        return True


def _remove(folder: str) -> None:
    """Removes a cell's folder. The cell does that itself, unless it was killed whole."""
    if os.path.exists(folder):
        from halubox.jail.cell import folders

        folders.remove(folder)
