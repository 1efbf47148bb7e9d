"""The blocking sandbox: the engine on an event loop in a thread of its own."""

import os
import threading
import weakref
from collections import deque
from collections.abc import Awaitable, Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack
from typing import Self, TypeVar

from anyio.from_thread import start_blocking_portal

from halubox.async_sandbox import READ_AHEAD, check_jobs
from halubox.cases import Compare, Test
from halubox.core.anyio_scheduler import AnyIO
from halubox.core.engine import Engine, JobLike, Settings
from halubox.errors import InputError
from halubox.inputs.validation import parse_job
from halubox.limits import Limits
from halubox.results import Result

T = TypeVar("T")


class _Loop:
    """An engine and its thread. They belong to the process that made them."""

    def __init__(self, settings: Settings) -> None:
        self.pid = os.getpid()
        self.engine = Engine(settings, AnyIO())
        with ExitStack() as exits:
            self._portal = exits.enter_context(start_blocking_portal())
            self._portal.call(self.engine.start)
            self._exits = exits.pop_all()

    def submit(self, work: Callable[[T], Awaitable[Result]], job: T) -> Future[Result]:
        try:
            return self._portal.start_task_soon(work, job)
        except RuntimeError:
            raise InputError("the sandbox was closed while it was in use") from None

    def close(self) -> None:
        if self.pid == os.getpid():
            self._portal.call(self._portal.stop, True)
            self._exits.close()
            self.engine.close()


def _wait(future: Future[Result]) -> Result:
    try:
        return future.result()
    except CancelledError:
        raise InputError("the sandbox was closed while it was in use") from None
    except BaseException:  # Ctrl-C must stop the program too
        future.cancel()
        raise


class Sandbox:
    """A pool of warm cells. It is thread-safe, and works in a running event loop and after a fork.

    workers: how many tests run at once; by default one for each core.
    isolation: "namespaces", "nsjail", "landlock", or "auto" for the strongest that works.
    runners: toolchains by language, each with `executable`, `flags` and `libraries`.
    allow_syscalls: calls to let through that the built-in policy would block.
    """

    def __init__(
        self,
        workers: int | None = None,
        isolation: str = "auto",
        *,
        runners: Mapping[str, object] | None = None,
        allow_syscalls: Iterable[str] = (),
    ) -> None:
        self._settings = Settings(workers, isolation, runners, allow_syscalls)
        self._locks: dict[int, threading.Lock] = {}  # by process: a fork may inherit a held one
        self._loop: _Loop | None = None
        self._stop: Callable[[], object] = lambda: None
        self._closed = False

    def _lock(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def _running(self) -> _Loop:
        with self._lock():
            if self._closed:
                raise InputError("this Sandbox is closed: make a new one")
            if self._loop is None or self._loop.pid != os.getpid():
                self._loop = _Loop(self._settings)
                self._stop = weakref.finalize(self, self._loop.close)
            return self._loop

    def __enter__(self) -> Self:
        """Raises SandboxError, with the remedy, if the isolation does not work on this host."""
        self._running()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop all that runs, and end the cells."""
        with self._lock():
            self._closed = True
            self._stop()

    @property
    def isolation(self) -> str:
        """The mode in use."""
        return self._running().engine.isolation

    def run(
        self,
        source: str,
        language: str,
        tests: Sequence[Test | Mapping[str, object]],
        *,
        limits: Limits | Mapping[str, object] | None = None,
        compare: Compare | Mapping[str, object] | str | None = None,
        diagnose: bool = False,
        fail_fast: bool = False,
    ) -> Result:
        """Judge one program. Bad arguments raise InputError; a misbehaving program never raises."""
        fields = {
            "source": source,
            "language": language,
            "tests": tests,
            "limits": limits,
            "compare": compare,
        }
        job = parse_job(fields | {"diagnose": diagnose, "fail_fast": fail_fast})
        loop = self._running()
        return _wait(loop.submit(loop.engine.judge, job))

    def run_many(self, jobs: Iterable[JobLike]) -> Generator[Result, None, None]:
        """Judge jobs in parallel, reading them lazily, and yield the results in their order.

        An invalid job gives a `sandbox_error` result that says why.
        """
        check_jobs(jobs)
        loop = self._running()
        window: deque[Future[Result]] = deque()
        try:
            for job in jobs:
                window.append(loop.submit(loop.engine.judge_any, job))
                while window and (len(window) >= READ_AHEAD * self._settings.workers or window[0].done()):
                    yield _wait(window.popleft())
            while window:
                yield _wait(window.popleft())
        finally:
            for future in reversed(window):
                future.cancel()
