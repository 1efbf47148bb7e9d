"""The conversation between a sealed test and its solution. Either may ask, and the other answers.

A message is a line of JSON. Each thread that asks has a talk of its own, which one thread serves.
"""

from __future__ import annotations

import math
import os
import sys
from _queue import SimpleQueue
from _thread import RLock, _count, allocate_lock, get_ident, start_new_thread
from os import read, write
from sys import getrecursionlimit, setrecursionlimit
from time import process_time

from .crossing import Crossing
from .imports import REAL_BUILTINS as __builtins__  # type: ignore[no-redef]  # noqa: F401
from .values import dumps, reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, NoReturn

_DEEPEST = 8000  # A level of nesting takes several frames here, where the program's own code takes one.
# The solution's side of the link is taken to cost this share of the test's, up to so many seconds a message.
_THEIR_SHARE, _THEIR_MOST = 0.85, 1e-4
_CREDIT_STEP = 0.02
_TIMED_TOGETHER, _LARGE = 16, 4096
_ANSWERS = ("return", "raise", "yield")


class CrossingError(Exception):
    """A value could not cross. It is a class of its own, so that it gets no label."""

    __module__ = "builtins"


def _deepen() -> int:
    """Raises the recursion limit, and gives the old one."""
    setrecursionlimit(min((limit := getrecursionlimit()) + _DEEPEST, (1 << 31) - 1))
    return limit


def _constant(text: str) -> float:
    """Containers find a NaN equal only to the same object, and tests write the usual one."""
    return getattr(sys.modules.get("numpy", math), "nan", math.nan) if text == "NaN" else float(text)


_decode = reader(None, _constant)


class Link:
    own_names: Callable[[str], Any]
    """This side's value for a name that the program or the prompt defines, or None."""
    on_end: Callable[[], NoReturn]
    on_event: Callable[[bytes], object] = len
    """Hears the lines that the solution's process means for the report."""
    on_credit: Callable[[float], object] = float
    """Hears, now and then, the seconds that the link has taken in all."""
    news: Callable[[], list[Any]] = list
    """Requests that go along with the next message, and get no answer."""

    def __init__(self, *, is_test: bool) -> None:
        self._reader, self._writer, self._unread = -1, -1, bytearray()
        self.is_test = is_test
        self.crossing = Crossing(self)
        self.services: dict[str, Callable[..., Any]] = {"throw": self.throw}
        self.raised: dict[int, BaseException] = {}
        """By id, the errors with which the other side has answered."""
        self.waiting = 0
        self._talks = {get_ident(): 0}
        self._inboxes: dict[int, Any] | None = None
        """By talk, once either side has threads."""
        self._sending, self._decoding = RLock(), allocate_lock()
        self._decoder = 0
        self._credit = self._credit_told = self._timed_at = 0.0
        self._untimed = self._untimed_bytes = 0

    def connect(self, source: int, writer: int) -> None:
        self._reader, self._writer = source, writer

    def close(self) -> None:
        """Also for a fork of the program, which must not speak on its parent's link."""
        writer, self._writer = self._writer, -1  # first, as the reader may at once see the other side's end
        if writer >= 0:
            os.close(writer)

    def ask(self, service: str, *arguments: Any) -> Any:
        ident = get_ident()
        talk = self._talks.setdefault(ident, 2 * ident + self.is_test)
        if self._decoder == ident:  # as when a set needs the hash of a stand-in
            self._end_decoding()
        self.waiting += 1
        self._send(talk, service, arguments, None if self.is_test else -1)
        answer = self.listen(talk)
        self.waiting -= 1
        if answer[0] == "raise":
            self.throw(answer[1])
        return answer[1]

    def ask_for_many(self, service: str, *arguments: Any) -> Iterator[Any]:
        """For the test: the values that the service tells. Nothing may be asked before the last."""
        talk, goes_on = self._talks[get_ident()], True
        self.waiting += 1
        self._send(talk, service, arguments, None)
        while goes_on:
            answer = self.listen(talk)
            if not (goes_on := answer[0] == "yield" and answer[2]):
                kind, error = self.listen(talk)[:2] if answer[0] == "yield" else ("raise", answer[1])
                self.waiting -= 1
                if kind == "raise":
                    self.throw(error)
            yield answer[1]

    def tell(self, value: Any, *, is_last: bool) -> bool:
        """Answers `ask_for_many` without waiting, and says whether another value may follow.

        None may follow a value that holds a stand-in, about which the test may have questions.
        """
        crossing, exports = self.crossing, self.crossing.exports

        def parts() -> Iterator[Any]:  # The value is encoded before the second part is made.
            yield value
            yield crossing.exports == exports and not is_last

        self._send(self._talks[get_ident()], "yield", parts(), -1)
        return crossing.exports == exports and not is_last

    def throw(self, error: Any) -> NoReturn:
        """Raises the other side's error. A class would give a new one, which could pass for this side's."""
        if not issubclass(type(error), BaseException):
            error = CrossingError("the other side of a sealed test raised what is no exception")
        self.raised[id(error)] = error
        raise error

    def listen(self, talk: int) -> list[Any]:
        """Serves the other side until it answers."""
        while True:
            crossings = self.crossing.crossings
            message = self._receive(talk)
            if self.is_test:
                self._account(message[0] in _ANSWERS)
            if message[0] in _ANSWERS:
                return message
            try:
                answer = "return", self.services[message[0]](*message[1:])
            except BaseException as error:
                answer = "raise", error
            del message  # Arguments that nothing else holds need not stay shared.
            try:
                self._send(talk, answer[0], answer[1:], -1 if self.is_test else crossings)
            except CrossingError as error:
                self._send(talk, "raise", (error,), -1)
            del answer

    def _account(self, is_answer: bool) -> None:
        """The test's own work between two messages counts too, since it is no more the solution's."""
        # A solution must not earn time by asking for nothing.
        self._untimed += is_answer or bool(self.crossing.offered)
        if self._untimed < _TIMED_TOGETHER and self._untimed_bytes < _LARGE:
            return
        seconds = process_time() - self._timed_at
        self._credit += seconds + min(_THEIR_SHARE * seconds, self._untimed * _THEIR_MOST)
        self._timed_at, self._untimed, self._untimed_bytes = self._timed_at + seconds, 0, 0
        if self._credit > self._credit_told + _CREDIT_STEP:
            self._credit_told = self._credit
            self.on_credit(self._credit)

    def _send(self, talk: int, kind: str, values: Any, crossings: int | None) -> None:
        """Changes must be sought if a container has crossed since that count, which None takes to be now."""
        crossing = self.crossing
        for stream in (sys.__stderr__, sys.__stdout__):
            try:
                stream.flush()  # type: ignore[union-attr]
            except (ValueError, OSError, AttributeError):
                pass  # The program has closed it.
        with self._sending:
            if self._writer < 0:
                raise CrossingError("the link between the test and the solution is closed to this process")
            if self._inboxes is None and _count():
                self._start_reader()
            if self._inboxes is not None and talk not in self._inboxes:
                self._inboxes[talk] = SimpleQueue()
            limit, shared = _deepen(), list(crossing.shared)
            crossings = crossing.crossings if crossings is None else crossings
            try:
                nodes = [kind, *map(crossing.encode, values)]
                news = [list(map(crossing.encode, one)) for one in self.news()]
                is_alone = self._inboxes is None
                is_needed = 0 <= crossings != crossing.crossings
                changes = shared and crossing.changes(shared, is_needed=is_needed, may_drop=is_alone)
                data = b"\n%s\n" % dumps([talk, is_alone, nodes, news, changes])
                self._untimed_bytes += len(data)
            except MemoryError:
                raise
            except Exception as error:
                raise CrossingError(f"a value cannot be sent across a sealed test: {error!r}") from None
            finally:
                setrecursionlimit(limit)
            try:
                rest = memoryview(data)
                while rest:
                    rest = rest[write(self._writer, rest) :]
            except OSError:
                self.on_end()

    def _read(self) -> list[Any] | None:
        """The next message, or None at the end. Other lines are what the program wrote to descriptor 3."""
        unread, start = self._unread, 0
        while True:
            while (end := unread.find(b"\n", start)) < 0:
                start = len(unread)
                unread += read(self._reader, 1 << 16)
                if len(unread) == start:
                    return None
            line, start = unread[:end], 0
            del unread[: end + 1]
            self._untimed_bytes += end
            if line.startswith(b"["):
                limit = _deepen()
                try:
                    message: list[Any] = _decode(line.decode())
                    return message
                except (ValueError, RecursionError, StopIteration, SystemError):
                    pass
                finally:
                    setrecursionlimit(limit)
            elif line:
                self.on_event(bytes(line))

    def rehearse(self, other: Link, *request: Any) -> None:
        """One exchange, with both ends in this process."""
        self._send(0, request[0], request[1:], None)
        message = other._receive(0)
        other._send(0, "return", [other.services[message[0]](*message[1:])], 0)
        self._receive(0)

    def finish(self) -> None:
        """Ends the link, and hears the other side's events until it has ended too."""
        with self._sending:
            self.close()
        while self._read() if self._inboxes is None else self._inboxes[0].get():
            pass

    def _receive(self, talk: int) -> list[Any]:
        if self._inboxes is None:
            message = self._read() or self.on_end()
            if message[1] is not True:
                self._start_reader(message)
        if self._inboxes is not None:
            if (message := self._inboxes[talk].get()) is None:
                if talk:
                    raise SystemExit  # It ends this thread quietly.
                self.on_end()
            self._decoder = get_ident()
        crossing, limit = self.crossing, _deepen()
        try:
            _, _, nodes, news, changes = message
            values, news = crossing.decode_all(nodes), list(map(crossing.decode_all, news))
            if changes:
                crossing.apply(*changes)
            for service, *arguments in news:
                self.services[service](*arguments)
            return values
        except MemoryError:
            raise
        except BaseException as error:
            failure = CrossingError(f"a value cannot be received across a sealed test: {error!r}")
            return ["raise" if message[2][0] in _ANSWERS else "throw", failure]
        finally:
            setrecursionlimit(limit)
            if self._decoder == get_ident():
                self._end_decoding()

    def _end_decoding(self) -> None:
        self._decoder = 0
        self._decoding.release()

    def _start_reader(self, first: list[Any] | None = None) -> None:
        with self._sending:
            if self._inboxes is None:
                self._inboxes = {0: SimpleQueue()}
                start_new_thread(self._distribute, (self._inboxes, first))

    def _distribute(self, inboxes: dict[int, Any], message: list[Any] | None) -> None:
        """A message may mention what the one before has introduced, so they are decoded in turn."""
        while message := message or self._read():
            if self._writer >= 0:
                self._decoding.acquire()
                if (talk := message[0]) not in inboxes:
                    inboxes[talk] = SimpleQueue()
                    start_new_thread(self._serve, (talk,))
                inboxes[talk].put(message)
            message = None
        if self.is_test and self._writer >= 0:
            self.on_end()
        with self._sending:
            self.close()
            for inbox in inboxes.values():
                inbox.put(None)

    def _serve(self, talk: int) -> None:
        self._talks[get_ident()] = talk
        try:
            self.listen(talk)
        except CrossingError:
            pass  # The link has ended before the answer.
