"""The runs of a workspace, which go on side by side, share its limits, and may outlast their steps."""

from __future__ import annotations

import errno
import os
import select
from time import monotonic

from halubox.jail.cell import procfs
from halubox.jail.cell.guard import Guard, owns
from halubox.jail.cell.watch import Run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from halubox.jail.cell.messages import Quota
    from halubox.jail.cell.seccomp import Question

SIGCONT, SIGSTOP = 18, 19
NEVER = float("inf")
BACKGROUND_PAUSE = 0.05
AF_INET = (2).to_bytes(2, "little")


class TaskGuard(Guard):
    """A workspace's programs may signal each other, and talk over its own loopback network."""

    def __init__(self, tasks: list[Task], *arguments: Any) -> None:
        super().__init__(*arguments)
        self._tasks = tasks

    def _decide(self, name: str, question: Question) -> bool:
        if name in ("bind", "connect") and not self._landlocked:
            # Only for the verdict's sake: the namespace has no other network.
            address = question.memory(question.arguments[1], 8)
            if address[:2] == AF_INET and (address[4:5] == b"\x7f" or address[4:] == bytes(4)):
                question.allow()
                return True
        return super()._decide(name, question)

    def _decide_fork(self, question: Question) -> None:
        self._tasks_at_most = self._processes  # Others fork too, so no earlier count holds.
        super()._decide_fork(question)

    def _count_tasks(self) -> int:
        return sum(len(threads) for task in self._tasks for threads in task.tree.values())

    def _decide_target(self, name: str, question: Question) -> bool:
        target, own = question.integer(0), self._launcher.pid
        if target and any(owns(task.root, target) for task in self._tasks if task.root != own):
            if name == "kill":  # Landlock would not let it cross from one program to another.
                question.finish(_signal(target, question.integer(1)))
            else:
                question.allow()
        elif not super()._decide_target(name, question):  # `pkill python` also finds the cell's own.
            self.refusal = name
            question.finish(errno.EPERM)
        return True


def _signal(target: int, number: int) -> int:
    """Returns an errno, or 0."""
    try:
        os.kill(target, number)
    except OSError as error:
        return error.errno or errno.EPERM
    return 0


class Task(Run):
    """While no step waits for it, it is in the background, with a limit on CPU time and none on the clock."""

    def __init__(self, tasks: list[Task], *arguments: Any) -> None:
        super().__init__(*arguments)
        self._tasks = tasks
        self.root = self._launcher.pid
        self._is_command = False
        self._whole_memory = self._quota["memory"]
        self._held = 0
        self._least_beside = self._beside()
        self._left: list[int] | None = None
        self._is_background = self._is_paused = False

    @property
    def tree(self) -> dict[int, list[str]]:
        return procfs.descendants(self.root)

    def register(self, poller: select.poll) -> float:
        """Adds the descriptors that it waits for, and returns when it must have a step without them."""
        is_reading = monotonic() >= self._next_read
        # An interpreter's answer does not wait for a pause in reading to end.
        readable = self._open if is_reading else self._open & {self._report.reader * (self._requests >= 0)}
        for descriptor in (self._launcher.channel.fileno(), self._launcher.listener, *readable):
            poller.register(descriptor, select.POLLIN)
        if self._unsent and is_reading:
            poller.register(self._requests, select.POLLOUT)
        return self._next_sample if is_reading else min(self._next_sample, self._next_read)

    @property
    def is_dying(self) -> bool:
        return bool(self._killing_since)

    @property
    def has_left_others(self) -> bool:
        return self._left is not None and not self._killing_since

    def command(self, quota: Quota) -> None:
        """Makes it a command with these limits, whose first process may leave others running."""
        self._quota, self._is_command = quota, True

    def end(self) -> None:
        """Begins to kill it."""
        self._stop(None)

    def detach(self, background_time: float) -> dict[str, object]:
        """The facts of a first process that has left others. Unless it broke a limit, they go on, unread."""
        assert self._left
        self._drain()
        facts = self._facts(monotonic() - self._started, *self._left)
        if "breach" in facts:
            self._breach = None  # The step tells of it.
            self._stop(None)
        for capture in self._captures.values():
            capture.limit, capture.tail = 1 << 62, 1
        self._go_behind(background_time)
        return facts

    def pause(self, background_time: float) -> None:
        """Keeps an interpreter stopped until it is asked again. Its children go on."""
        self._signal_first(SIGSTOP)
        self._is_paused = True
        self._go_behind(background_time)

    def ask(self, requests: int, message: bytes, quota: Quota) -> None:
        self._is_background = self._is_paused = False
        super().ask(requests, message, quota.copy())
        self._least_beside = self._beside()
        self._signal_first(SIGCONT)

    def _signal_first(self, number: int) -> None:
        for pid in list(self.tree)[:1]:
            _signal(pid, number)

    def _go_behind(self, seconds: float) -> None:
        self._is_background, self._cpu_before = True, self._meter.cpu
        self._quota.update({"time": seconds, "wall": NEVER, "idle": None})

    def _hear_launcher(self, kind: bytes, numbers: list[int]) -> None:
        if kind == b"orphans" and self._is_command:
            self._left = numbers
        elif kind == b"failed":  # Another program may have closed the folder, and must not cost the files.
            self._stderr.keep(f"sandbox: could not start: {os.strerror(numbers[0])}\n".encode())
        else:
            self._next_sample = min(self._next_sample, monotonic() + BACKGROUND_PAUSE)
            super()._hear_launcher(kind, numbers)

    def _tick(self, now: float) -> None:
        """A stopped interpreter with no children is not watched until its launcher says that it stirs."""
        self._next_heartbeat = NEVER  # The workspace speaks to the engine.
        is_still = self._is_paused and self._is_stopped_and_alone()
        super()._tick(now)
        if self._is_background and not (self._killing_since or self._meter.churning):
            self._next_sample = NEVER if is_still else now + BACKGROUND_PAUSE

    def _is_stopped_and_alone(self) -> bool:
        for pid, threads in list(self.tree.items())[:1]:
            paths = (f"/proc/{pid}/task/{thread}/stat" for thread in threads)
            if all(procfs.read(path).rpartition(b")")[2][1:2] == b"T" for path in paths):
                return self.tree == {pid: threads}
            _signal(pid, SIGSTOP)
        return False

    def _beside(self) -> int:
        return sum(task._held for task in self._tasks if task is not self and not task._killing_since)

    def _look(self, elapsed: float) -> str | None:
        """It has the memory that the others held at their last looks, so the one that grows is stopped."""
        beside, meter = self._beside(), self._meter
        self._least_beside, self._quota["memory"] = (
            min(self._least_beside, beside),
            self._whole_memory - beside,
        )
        peak, meter.memory = meter.memory, 0
        breach = super()._look(elapsed)
        self._held = meter.memory
        meter.memory = max(peak, self._held + beside * (breach == "memory"))
        return breach

    def _overflows(self) -> bool:
        return not (self._is_background and self._meter.has_slept) and super()._overflows()

    def _breach_in_hindsight(self, code: int, cpu: float, memory: int) -> str | None:
        self._quota["memory"] = self._whole_memory - self._least_beside
        return None if self._is_background else super()._breach_in_hindsight(code, cpu, memory)
