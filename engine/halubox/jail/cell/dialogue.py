"""A program that talks to an interactor in another cell, through here, where it is limited and noted."""

from __future__ import annotations

import os
import select
from collections import deque
from time import monotonic

from halubox.jail.cell import wire
from halubox.jail.cell.streams import PIPE_BYTES
from halubox.jail.cell.watch import HEARTBEAT, Run

CHUNKS_KEPT, CHUNK_KEPT = 40, 200
"""The transcript holds so many reads from each end of the dialogue, and so many bytes of each."""
TURN_BYTES, TURN_MILLISECONDS = 448, 20
"""A read of this size needs no call of malloc."""


class _Outlet:
    """A pipe that is written to as it has room. What its reader no longer wants is dropped."""

    def __init__(self, descriptor: int, poller: select.poll) -> None:
        os.set_blocking(descriptor, False)
        self.descriptor, self._poller = descriptor, poller
        self.unsent = bytearray()
        self._is_watched = self._is_ending = False

    def send(self, data: bytes = b"") -> None:
        """With no data, the pipe is closed once all has been sent."""
        self.unsent += data
        self._is_ending |= not data
        self.flush()

    def flush(self) -> None:
        try:
            del self.unsent[: os.write(self.descriptor, self.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self.unsent.clear()
        if self._is_watched != bool(self.unsent):
            self._is_watched = bool(self.unsent)
            if self.unsent:
                self._poller.register(self.descriptor, select.POLLOUT)
            else:
                self._poller.unregister(self.descriptor)
        if self._is_ending and not self.unsent:
            self.close()

    def close(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)
            self.descriptor = -1


class Dialogue(Run):
    def join(self, link: list[int]) -> int:
        """Returns the program's stdin."""
        stdin, feeding = os.pipe()
        self._heard = link[0]
        self._to_program, self._to_interactor = _Outlet(feeding, self._all), _Outlet(link[1], self._all)
        self._first: list[tuple[bytes, bytes]] = []
        self._last: deque[tuple[bytes, bytes]] = deque(maxlen=CHUNKS_KEPT)
        self._chunks = 0
        self._is_listening = self._is_talking = True
        self._was_left = False
        self._all.register(self._heard, select.POLLIN)
        self.handlers = {
            self._heard: self._hear,
            feeding: self._feed_program,
            link[1]: self._to_interactor.flush,
        }
        self._turns = select.poll()
        for descriptor in (self._heard, self._stdout.reader, self._launcher.listener):
            self._turns.register(descriptor, select.POLLIN)
        self._next_read = 0
        return stdin

    def step(self, patience: float = HEARTBEAT) -> None:
        is_flowing = self._is_listening and self._is_talking and not self._killing_since
        if (
            is_flowing
            and self._chunks > CHUNKS_KEPT
            and not (self._to_program.unsent or self._to_interactor.unsent)
        ):
            self._relay()
        super().step(patience)

    def _relay(self) -> None:
        """Passes lines on until the next look or another event. It is bare, as both sides wait for it."""
        poll, until, note, stdout = self._turns.poll, self._next_sample, self._last.append, self._stdout
        heard, said = [(self._heard, select.POLLIN)], [(stdout.reader, select.POLLIN)]
        while monotonic() < until:
            events = poll(TURN_MILLISECONDS)
            if events == heard:
                speaker, outlet, chunk = b"<", self._to_program, os.read(self._heard, TURN_BYTES)
            elif events == said and stdout.total + TURN_BYTES <= stdout.limit:
                speaker, outlet, chunk = b">", self._to_interactor, os.read(stdout.reader, TURN_BYTES)
                stdout.keep(chunk)
            else:
                return
            self._chunks += 1
            note((speaker, chunk))
            try:
                sent = os.write(outlet.descriptor, chunk)
            except OSError:
                sent = 0
            if sent < len(chunk):
                return outlet.send(chunk[sent:])

    def _note(self, speaker: bytes, chunk: bytes) -> None:
        self._chunks += 1
        (self._first if self._chunks <= CHUNKS_KEPT else self._last).append(
            (speaker, chunk[: CHUNK_KEPT + 1])
        )

    def _hear(self) -> None:
        chunk = os.read(self._heard, PIPE_BYTES)
        self._to_program.send(chunk)
        if chunk:
            self._note(b"<", chunk)
        else:
            self._is_listening, self._was_left = False, self._is_talking
        if not chunk or self._to_program.unsent:  # The interactor waits until the program reads.
            self._all.unregister(self._heard)

    def _feed_program(self) -> None:
        self._to_program.flush()
        if self._is_listening and not self._to_program.unsent:
            self._all.register(self._heard, select.POLLIN)

    def _read(self, descriptor: int, event: int) -> None:
        super()._read(descriptor, event)
        self._next_read = 0  # Each side waits for the other's line, so writes cannot be left to gather.
        if descriptor == self._stdout.reader:
            self._is_talking = descriptor in self._open
            self._to_interactor.send(self._stdout.last if self._is_talking else b"")
            if self._is_talking:
                self._note(b">", self._stdout.last)

    def finish(self) -> dict[str, object]:
        facts = super().finish()
        self._to_program.close()
        outlet = self._to_interactor
        outlet.send()
        # The interactor must get the program's last words, and may answer them. Its own limits end this wait.
        has_ended = False
        while outlet.unsent or not has_ended:
            watched = [self._heard] * (not has_ended), [outlet.descriptor] * bool(outlet.unsent)
            readable, writable, _ = select.select(*watched, [], HEARTBEAT)
            if writable:
                outlet.flush()
            elif not readable:
                wire.heartbeat()
            elif not (has_ended := not (chunk := os.read(self._heard, PIPE_BYTES))):
                self._note(b"<", chunk)
        os.close(self._heard)
        return {**facts, "transcript": self._transcript(), "was_left": self._was_left}

    def _transcript(self) -> bytes:
        gap = [(b"", b"")] if self._chunks > 2 * CHUNKS_KEPT else []
        lines: list[bytes] = []
        last_speaker = b""
        for speaker, text in (*self._first, *gap, *self._last):
            text = text[:CHUNK_KEPT] + b"...\n" if len(text) > CHUNK_KEPT else text
            if not speaker:
                lines.append(b"...\n")
            elif speaker == last_speaker and not lines[-1].endswith(b"\n"):  # A line may come in pieces.
                start, *others = text.splitlines(keepends=True)
                lines[-1:] = [lines[-1] + start, *(speaker + b" " + line for line in others)]
            else:
                lines += [speaker + b" " + line for line in text.splitlines(keepends=True)]
            last_speaker = speaker
        return b"\n".join(line.rstrip(b"\r\n") for line in lines)
