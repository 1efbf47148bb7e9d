"""The blocking sandbox: the engine on an event loop in a thread of its own."""

import asyncio
import contextvars
import os
import pickle
import threading
import weakref
from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from typing import Self, TypeVar

from halubox.async_sandbox import MOST_HELD, READ_AHEAD, check_jobs, job_of
from halubox.core.anyio_scheduler import AnyIO
from halubox.core.crew import Crew, RunMany, can_travel, judge_jobs
from halubox.core.engine import Engine, JobLike, Settings
from halubox.core.forks import forget_unfinished_imports
from halubox.core.parcels import Parcel, pack
from halubox.core.static import Inspection, parse_source
from halubox.core.workspace import AsyncWorkspace, LimitsLike
from halubox.model.errors import InputError, SandboxError
from halubox.model.jobs import Checker, CheckerFunction, Compare, Test
from halubox.model.limits import Limits
from halubox.model.results import Result, Step
from halubox.runner import Project

__all__ = ["Inspection", "RunMany", "Sandbox"]

T = TypeVar("T")
Item = TypeVar("Item")
Work = Callable[[RunMany, Iterable[Item]], Iterable[T]]
"""Turns items into results with the help of a `run_many`. It may be given any run of the items."""

PARCEL_ITEMS_FOR_WORKER = 2
"""A parcel is large enough to pay for its trip. A short input is divided evenly among the children."""
PARCELS_AHEAD = 16
"""For each child engine."""

os.register_at_fork(after_in_child=forget_unfinished_imports)


class Loop:
    """An engine and its thread. They belong to the process that made them.

    This is plain asyncio, as AnyIO's portal waits for the loop on each call, which doubles the cost of a job.
    """

    def __init__(self, settings: Settings) -> None:
        self.pid = os.getpid()
        self.engine = Engine(settings, AnyIO())
        self.crew = Crew(self.engine, settings)
        self._loop = asyncio.SelectorEventLoop()
        self._lock = threading.Lock()
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="halubox", daemon=True)
        self._thread.start()
        try:
            _wait(self.submit(self.engine.start()))
        except BaseException:
            self.close()
            raise

    def _serve(self) -> None:
        self._loop.run_forever()
        self._loop.run_until_complete(self._cancel_all())
        self.crew.close()
        self.engine.close()
        self._loop.close()

    async def _cancel_all(self) -> None:
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def submit(self, work: Coroutine[object, None, T]) -> Future[T]:
        with self._lock:
            if self._closed or self.pid != os.getpid():
                work.close()
                raise InputError("the sandbox was closed while it was in use")
            # In the caller's context, AnyIO would take this loop for the caller's, which may be trio.
            return contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, self._loop)

    def submit_job(self, job: JobLike) -> Future[Result]:
        return self.submit(self.engine.judge_any(job))

    def close(self) -> None:
        if self.pid != os.getpid():
            return
        with self._lock:
            self._closed = True
            self._loop.call_soon_threadsafe(self._loop.stop)
        if self._thread is not threading.current_thread():  # the garbage collector may call from there
            self._thread.join()


def _wait(future: Future[T]) -> T:
    try:
        return future.result()
    except CancelledError:
        raise InputError("the sandbox was closed while it was in use") from None
    except BaseException:  # Ctrl-C must stop the program too
        future.cancel()
        raise


def _until_error(items: Iterable[Item], errors: list[Exception]) -> Iterator[Item]:
    """Holds the input's own error back, so that the jobs before it still give their results."""
    try:
        yield from items
    except Exception as error:
        errors.append(error)


def _in_order(
    submit: Callable[[Item], Future[T]], items: Iterable[Item], ahead: int, held: int
) -> Generator[T, None, None]:
    """At most `ahead` items are unfinished, and `held` are taken while the oldest is."""
    window: deque[Future[T]] = deque()
    errors: list[Exception] = []
    room = threading.Semaphore(ahead - 1)
    try:
        for item in _until_error(items, errors):
            window.append(submit(item))
            window[-1].add_done_callback(lambda _: room.release())
            room.acquire()
            while window and (len(window) >= held or window[0].done()):
                yield _wait(window.popleft())
        while window:
            yield _wait(window.popleft())
        if errors:
            raise errors.pop()
    finally:
        for future in reversed(window):
            future.cancel()


def judge_in_order(
    submit: Callable[[JobLike], Future[Result]], workers: int, jobs: Iterable[JobLike]
) -> Generator[Result, None, None]:
    return _in_order(submit, jobs, READ_AHEAD * workers, MOST_HELD)


def _by_crew(
    loop: Loop,
    workers: int,
    work: Work[Item, T],
    items: Iterable[Item],
    here: Callable[[Iterable[Item]], Iterable[T]],
    travels: Callable[[Item], bool],
) -> Generator[T, None, None]:
    """From the first items that the crew leaves, or that no child can do, all are done `here`."""
    crew, errors = loop.crew, list[Exception]()
    source = _until_error(items, errors)
    first = list(islice(source, PARCEL_ITEMS_FOR_WORKER * workers if crew.size > 1 else 0))
    size, rest = -(-len(first) // crew.size), chain(first, source)
    unanswered: deque[list[Item]] = deque()

    def parcels() -> Iterator[Parcel]:
        try:
            function = pickle.dumps(work)
        except Exception:
            return
        while some := list(islice(rest, size)):
            unanswered.append(some)
            if not (parcel := all(map(travels, some)) and pack(function, [*some])):
                return
            yield parcel

    if first and not crew.leaves(len(first)):
        ahead = PARCELS_AHEAD * crew.size
        held = max(ahead, MOST_HELD // size)
        with closing(_in_order(lambda one: loop.submit(crew.run(one)), parcels(), ahead, held)) as answers:
            for answer in answers:
                if answer is None:
                    break
                unanswered.popleft()
                yield from pickle.loads(answer)
    yield from here(chain(*unanswered, rest))
    if errors:
        raise errors.pop()


class Workspace:
    """See `Sandbox.workspace`. Its methods are those of `AsyncWorkspace`, which describes them."""

    def __init__(self, loop: Loop, space: AsyncWorkspace) -> None:
        self._loop, self._space = loop, space

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        async def close() -> None:
            self._space.close()

        with suppress(InputError):  # The sandbox was closed first, and took it along.
            _wait(self._loop.submit(close()))

    def exec(
        self,
        command: Sequence[str],
        *,
        stdin: str | bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        limits: LimitsLike = None,
    ) -> Step:
        return _wait(
            self._loop.submit(self._space.exec(command, stdin=stdin, cwd=cwd, env=env, limits=limits))
        )

    def python(self, code: str, *, limits: LimitsLike = None) -> Step:
        return _wait(self._loop.submit(self._space.python(code, limits=limits)))

    def read(self, path: str) -> bytes:
        return _wait(self._loop.submit(self._space.read(path)))

    def write(self, path: str, content: str | bytes) -> None:
        _wait(self._loop.submit(self._space.write(path, content)))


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
        self._loop: Loop | None = None
        self._stop: Callable[[], object] = lambda: None
        self._closed = False

    def _lock(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def _running(self) -> Loop:
        with self._lock():
            if self._closed:
                raise InputError("this Sandbox is closed: make a new one")
            if self._loop is None or self._loop.pid != os.getpid():
                self._loop = Loop(self._settings)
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

    @property
    def workers(self) -> int:
        return self._settings.workers

    def workspace(self, *, limits: LimitsLike = None) -> "Workspace":
        """A private folder and an interpreter that last across steps. Use it in `with`, or close it."""
        loop = self._running()
        return Workspace(loop, _wait(loop.submit(loop.engine.workspace(limits))))

    def check(
        self, source: str, language: str, *, path: str | None = None, project: Project | None = None
    ) -> Inspection:
        """Look for faults without running the source. It stands at `path` among the `project`'s files."""
        checked = parse_source(source, language, path, project)
        loop = self._running()
        return _wait(loop.submit(loop.engine.inspect(*checked)))

    def run(
        self,
        source: str,
        language: str,
        tests: Sequence[Test | Mapping[str, object]],
        *,
        limits: Limits | Mapping[str, object] | None = None,
        compare: Compare | Mapping[str, object] | str | None = None,
        checker: Checker | Mapping[str, object] | CheckerFunction | None = None,
        interactor: Mapping[str, object] | None = None,
        input_file: str | None = None,
        output_file: str | None = None,
        diagnose: bool = False,
        fail_fast: bool = False,
        find_difference: bool = False,
        sealed: bool = True,
        log_calls: bool = False,
        max_timeouts: int | None = None,
        files: Mapping[str, str | bytes | Mapping[str, str]] | None = None,
        fetch: Sequence[str] | None = None,
        prelude: str | None = None,
    ) -> Result:
        """Judge one program. Bad arguments raise InputError; a misbehaving program never raises."""
        job = job_of(locals())
        loop = self._running()
        return _wait(loop.submit(loop.crew.judge(job)))

    def run_many(self, jobs: Iterable[JobLike]) -> Generator[Result, None, None]:
        """Judge jobs in parallel, reading them lazily, and yield the results in their order.

        An invalid job gives a `sandbox_error` result that says why.
        """
        check_jobs(jobs)
        loop = self._running()
        here = partial(judge_in_order, loop.submit_job, self.workers)
        copies = (job.copy() if type(job) is dict else job for job in jobs)  # The caller may reuse one.
        yield from _by_crew(loop, self.workers, judge_jobs, copies, here, can_travel)

    def _map(self, work: Work[Item, T], items: Iterable[Item]) -> Generator[T, None, None]:
        """What `work(self.run_many, items)` gives. With many workers, child engines each do a part."""
        here = partial(work, self.run_many)
        try:
            loop = self._running()
        except SandboxError:  # The work meets this too, and may have an answer to it.
            yield from here(items)
        else:
            yield from _by_crew(loop, self.workers, work, items, here, lambda _: True)
