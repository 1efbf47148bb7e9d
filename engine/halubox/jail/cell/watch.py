"""One run of a program, from its launch until nothing of it is left."""

from __future__ import annotations

import os
import select
from time import monotonic

from halubox.jail.cell import procfs, wire
from halubox.jail.cell.confinement import MOST_LINK_TIME
from halubox.jail.cell.kernel import PAGE, SIGXCPU, SIGXFSZ, CellError
from halubox.jail.cell.meter import Meter
from halubox.jail.cell.streams import REPORT_SPARE, Capture

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from halubox.jail.cell.guard import Guard
    from halubox.jail.cell.launchers import Launcher
    from halubox.jail.cell.messages import Quota
    from halubox.jail.cell.scratch import Scratch

# Most runs end before the first look at their pipes, and so wake the supervisor only once.
FIRST_READ = 0.006
CHATTER_PAUSE = 0.001
SAMPLE_ONE, SAMPLE_MANY, SAMPLE_CHURN, SAMPLE_KILL = 0.02, 0.01, 0.002, 0.001
HEARTBEAT = 5.0
KILL_SECONDS = 30.0
DRAINING_READS = 3  # One empties a pipe, or two where pages are large.
LOG_KEPT = 4 << 20
LINK_EVENT = b'\n{"kind":"link","seconds":'


class Run:
    def __init__(self, launcher: Launcher, guard: Guard, scratch: Scratch, quota: Quota) -> None:
        self._launcher = launcher
        self.guard = guard
        self._scratch = scratch
        self._quota = quota
        self._meter = Meter(launcher, scratch.writable_proc)
        self._stdout = Capture(quota["output"])
        self._stderr = Capture(quota["output"], tail=quota["stderr_kept"])
        self._report = Capture(quota["output"] + REPORT_SPARE)
        self._captures = {c.reader: c for c in (self._stdout, self._stderr, self._report)}
        self._open = set(self._captures)
        self._control = select.poll()
        self._all = select.poll()
        for descriptor in (launcher.channel.fileno(), launcher.listener):
            self._control.register(descriptor, select.POLLIN)
            self._all.register(descriptor, select.POLLIN)
        for descriptor in self._captures:
            self._all.register(descriptor, select.POLLIN)
        self._breach: str | None = None
        self._ending: list[int] | None = None
        self._killing_since = 0.0
        self._requests = -1
        self._unsent = memoryview(b"")
        self.handlers: dict[int, Callable[[], None]] = {}
        """What to call when one of these further descriptors is readable."""
        self._cpu_before = 0.0
        self.excuses_link = False
        """For a test that is sealed within this cell, and reports what its link has taken."""
        self._link_time = 0.0
        self._begin()

    def _begin(self) -> None:
        self._started = monotonic()
        self._idle = self._looked = 0.0
        self._next_read = self._started + FIRST_READ
        self._next_sample = self._started + SAMPLE_ONE
        self._next_heartbeat = self._started + HEARTBEAT

    def keep_end_of_report(self) -> None:
        """A sealed test's report logs every call, so its length is no fault of the program's."""
        self._report.limit, self._report.tail = 1 << 62, LOG_KEPT

    def launch(
        self, request: bytes, stdin: int, token_line: int, link: list[int], ruleset: int | None
    ) -> None:
        streams = [stdin, self._stdout.writer, self._stderr.writer, self._report.writer, token_line, *link]
        self._launcher.launch(request, streams if ruleset is None else [*streams, ruleset])
        for descriptor in streams:
            os.close(descriptor)

    def finish(self) -> dict[str, object]:
        """Watch to the end. Returns the fields of an Outcome."""
        while self._ending is None:
            self.step()
        wall = monotonic() - self._started
        self._drain()
        for descriptor in self._captures:
            os.close(descriptor)
        self._launcher.reaped_cpu += self._ending[1] / 1e6
        self._launcher.is_busy = False
        return self._facts(wall, *self._ending)

    def busy_since(self, asked: float) -> float:
        return self._started - asked + self._meter.cpu + self._meter.waited(monotonic() - self._started)

    def _drain(self) -> None:
        """Reads what is in the pipes, and no more, since some process may be writing still."""
        for _ in range(DRAINING_READS):
            if not (events := [event for event in self._all.poll(0) if event[0] in self._open]):
                return
            for descriptor, event in events:
                self._read(descriptor, event)

    def ask(self, requests: int, message: bytes, quota: Quota) -> None:
        """Begins to send a request to a resident tool, whose limits then count anew."""
        self._quota = quota
        self._stdout.limit = self._stderr.limit = quota["output"]
        self._meter.memory = 0
        self._meter.sample(quota["memory"], self.guard.shared_mappings)
        self._cpu_before = self._meter.cpu
        self._meter.forget_schedule()
        self._begin()
        self._requests, self._unsent, self._next_read = requests, memoryview(message), 0
        self._all.register(requests, select.POLLOUT)
        self.handlers[requests] = self._feed
        if self._report.reader in self._open:  # The mark must not wait for a pause in reading to end.
            self._control.register(self._report.reader, select.POLLIN)

    def answer(self, mark: bytes) -> dict[str, object] | None:
        """None until the tool's report ends in `mark`, and if the tool must be ended."""
        if self._killing_since or not self._report.peek().endswith(mark):
            return None
        self._drain()
        wall = monotonic() - self._started
        if breach := self._look(wall):
            self._stop(breach)
        if self._killing_since:
            return None
        spent = {"cpu_time": self._meter.cpu - self._cpu_before, "wall_time": wall}
        return {**spent, "idle_time": self._idle, "memory": self._meter.memory, **self._output()}

    @property
    def has_ended(self) -> bool:
        return self._ending is not None

    def kill(self) -> dict[str, object]:
        self._stop(None)
        return self.finish()

    def step(self, patience: float = HEARTBEAT) -> None:
        """Deals with what is due, and with what happens first within `patience` seconds."""
        now = monotonic()
        if now >= self._next_sample:
            self._tick(now)
            now = monotonic()
        until = min(self._next_sample, now + patience)
        if now < self._next_read:
            events = self._control.poll(max(0, min(self._next_read, until) - now) * 1000)
        else:
            events = self._all.poll(max(0, until - now) * 1000)
        for descriptor, event in events:
            if descriptor in self._captures:
                self._read(descriptor, event)
            elif descriptor in self.handlers:
                self.handlers[descriptor]()
            elif descriptor != self._launcher.listener:
                kind, *numbers = self._launcher.channel.recv(256).split() or [b""]
                self._hear_launcher(kind, [int(number) for number in numbers])
            elif event & select.POLLIN:
                self.guard.answer()
                if self.guard.violation:
                    self._stop("syscall")

    def _read(self, descriptor: int, event: int) -> None:
        capture = self._captures[descriptor]
        count = capture.read() if event & select.POLLIN else 0
        if self.excuses_link and capture is self._report and (at := capture.last.rfind(LINK_EVENT)) >= 0:
            seconds, ended, _ = capture.last[at + len(LINK_EVENT) :].partition(b"}")
            if ended and seconds.replace(b".", b"", 1).isdigit():
                self._link_time = min(float(seconds), MOST_LINK_TIME * self._quota["time"])
        if not count:
            self._all.unregister(descriptor)
            self._open.remove(descriptor)
            if self._requests >= 0 and capture is self._report:
                self._control.unregister(descriptor)
        elif capture.overflowed:
            self._stop("output")
        elif count < 2048:  # let small writes gather, or each would cost a switch to us
            self._next_read = monotonic() + CHATTER_PAUSE

    def _feed(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._requests, self._unsent) :]
        except BrokenPipeError:
            self._unsent = self._unsent[:0]
        if not self._unsent:
            self._all.unregister(self._requests)

    def _hear_launcher(self, kind: bytes, numbers: list[int]) -> None:
        if kind == b"done":
            self._ending = numbers
        elif kind == b"orphans":
            self._stop(None)
        elif kind == b"failed":
            raise CellError(f"could not start the command: {os.strerror(numbers[0])}")
        elif kind != b"stirred":
            raise CellError(f"the launcher died: {self._launcher.last_words()}")

    def _stop(self, breach: str | None) -> None:
        self._breach = self._breach or breach
        if not self._killing_since:
            self.guard.closed = True
            self._killing_since = self._next_sample = monotonic()

    def _tick(self, now: float) -> None:
        if now >= self._next_heartbeat:
            wire.heartbeat()
            self._next_heartbeat = now + HEARTBEAT
        if not self._killing_since and (breach := self._look(now - self._started)):
            self._stop(breach)
        if self._killing_since:
            if now > self._killing_since + KILL_SECONDS:
                raise CellError("the program's processes would not die")
            procfs.kill_descendants(self._launcher.pid)
            pause = SAMPLE_KILL
        else:
            pause = (
                SAMPLE_CHURN
                if self._meter.churning
                else SAMPLE_MANY
                if len(self._meter.tree) > 1
                else SAMPLE_ONE
            )
        self._next_sample = monotonic() + pause

    def _look(self, elapsed: float) -> str | None:
        meter, quota = self._meter, self._quota
        cpu, looked, self._looked = meter.cpu, self._looked, elapsed
        meter.sample(quota["memory"], self.guard.shared_mappings)
        # The kernel reports a wait for a core only once it is over, so idleness is judged by sampling.
        if quota["idle"] is not None and meter.is_asleep():
            self._idle += max(0, elapsed - looked - (meter.cpu - cpu))
            if self._idle > quota["idle"]:
                return "idle"
        if meter.memory > quota["memory"]:
            return "memory"
        if meter.cpu - self._cpu_before - self._link_time > quota["time"]:
            return "time"
        if sum(map(len, meter.tree.values())) > 2 * quota["processes"]:  # forks that raced the count
            return "processes"
        if self._overflows():
            return "disk"
        if elapsed > min(0.2, quota["wall"] / 4):
            meter.sample_schedule()
        # The link also takes time in which neither side runs, as each waits to be woken.
        return "wall" if elapsed - meter.waited(elapsed) - 2 * self._link_time > quota["wall"] else None

    def _overflows(self) -> bool:
        return self._scratch.overflows(self._meter.tree)

    def _facts(
        self, wall: float, status: int, microseconds: int, peak_kib: int, faults: int
    ) -> dict[str, object]:
        cpu = max(0, max(microseconds / 1e6, self._meter.cpu) - self._cpu_before - self._link_time)
        peak = peak_kib << 10
        if self._launcher.accounts_for(peak):
            peak = min(peak, faults * PAGE)
        memory = max(peak, self._meter.memory)
        code = os.waitstatus_to_exitcode(status)
        facts: dict[str, object] = {"cpu_time": cpu, "wall_time": wall, "memory": memory}
        facts["idle_time"] = self._idle
        facts["exit_code" if code >= 0 else "signal"] = abs(code)
        breach = self._breach or self._breach_in_hindsight(code, cpu, memory)
        if breach:
            facts["breach"] = breach
            facts["syscall"] = self.guard.violation or self.guard.refusal
        return {**facts, **self._output()}

    def _output(self) -> dict[str, object]:
        facts: dict[str, object] = {}
        if self._stderr.total > self._quota["stderr_kept"]:
            facts["stderr_cut"] = True
        for name, capture in (("stdout", self._stdout), ("stderr", self._stderr), ("report", self._report)):
            if capture.total:
                facts[name] = capture.take()
        return facts

    def _breach_in_hindsight(self, code: int, cpu: float, memory: int) -> str | None:
        if memory > self._quota["memory"]:
            return "memory"
        if cpu > self._quota["time"] or code == -SIGXCPU:
            return "time"
        if code == -SIGXFSZ or self._scratch.overflows({}) or (code and self._scratch.has_filled()):
            return "disk"
        return "syscall" if code and self.guard.refusal else None
