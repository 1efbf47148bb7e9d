"""The runs of a workspace, which go on side by side, share its limits, and may outlast their steps."""

from __future__ import annotations

import errno
import os
import select
from time import monotonic

from halubox.jail.cell import procfs
from halubox.jail.cell.guard import Guard, owns
from halubox.jail.cell.kernel import SIGKILL
from halubox.jail.cell.watch import Run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from halubox.jail.cell.messages import Quota
    from halubox.jail.cell.seccomp import Question

SIGCONT, SIGSTOP = 18, 19
NEVER = float("inf")
BACKGROUND_PAUSE = 0.05
MOST_KILLING_ROUNDS = 20
CALM_SECONDS = 10
"""A task that has forked within this time is watched closely, or its children's CPU time would go unseen."""
AF_INET, SOCK_DGRAM, DNS_PORT = 2, 2, (53).to_bytes(2, "big")


class TaskGuard(Guard):
    """A workspace's programs may signal each other, and talk over its own loopback network."""

    def __init__(self, tasks: list[Task], *arguments: Any) -> None:
        super().__init__(*arguments)
        self._tasks = tasks

    def _decide(self, name: str, question: Question) -> bool:
        """Sockets are judged only for the verdict's sake: the namespace has no other network."""
        if self._landlocked or name not in ("socket", "bind", "connect"):
            return super()._decide(name, question)
        if name == "socket":  # glibc tries addresses with one, to choose among them.
            is_local = question.integer(0) == AF_INET and question.integer(1) & 0xF == SOCK_DGRAM
        else:
            address = question.memory(question.arguments[1], 8)
            is_loopback = address[4:5] == b"\x7f" or address[4:] == bytes(4)
            is_local = address[:1] != bytes([AF_INET]) or (is_loopback and address[2:4] != DNS_PORT)
        if is_local:
            question.allow()
        else:
            self.refusal = name
            question.finish(errno.EACCES)
        return True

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


def _states(pid: int, threads: list[str]) -> set[bytes]:
    return {procfs.read(f"/proc/{pid}/task/{thread}/stat").rpartition(b")")[2][1:2] for thread in threads}


def _children(tree: dict[int, list[str]]) -> list[int]:
    """The processes that may be alive, but for the first. Parents come first."""
    return [pid for pid, threads in list(tree.items())[1:] if _states(pid, threads) != {b"Z"}]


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
        self._is_background = self._is_paused = self._may_shed = False
        self._calm_from = self._seen_cpu = 0.0
        self._has_slept = False
        self.shed_for: str | None = None
        """The limit at which an interpreter's children were ended between its steps."""

    @property
    def tree(self) -> dict[int, list[str]]:
        return procfs.descendants(self.root)

    def register(self, poller: select.poll) -> float:
        """Adds the descriptors that it waits for, and returns when it must have a step without them."""
        is_reading = monotonic() >= self._next_read
        # An interpreter's answer does not wait for a pause in reading to end.
        urgent = set() if self._is_command else {self._report.reader}
        readable = self._open if is_reading else self._open & urgent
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
        self._is_paused = self._may_shed = True
        self._go_behind(background_time)

    def ask(self, requests: int, message: bytes, quota: Quota) -> None:
        self._is_background = self._is_paused = self._may_shed = False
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
        if self._meter.churning:
            self._calm_from = now + CALM_SECONDS
        if is_still and not self._killing_since:
            self._next_sample = NEVER
        elif self._is_background and self._has_slept and now > self._calm_from and not self._killing_since:
            self._next_sample = now + BACKGROUND_PAUSE

    def _is_stopped_and_alone(self) -> bool:
        tree = self.tree
        for pid, threads in list(tree.items())[:1]:
            if _states(pid, threads) == {b"T"}:  # A child may have left one of its own as it ended.
                return not _children(tree) and self.tree == tree
            _signal(pid, SIGSTOP)
        return False

    def _stop(self, breach: str | None) -> None:
        """Between two steps, an interpreter may once lose its children in place of its variables."""
        if not (self._may_shed and breach not in (None, "syscall") and self._kill_children()):
            return super()._stop(breach)
        self.shed_for = breach
        self._output()
        self._cpu_before, self._held = self._meter.cpu, 0
        self._next_sample = monotonic() + BACKGROUND_PAUSE

    def _kill_children(self) -> bool:
        """False if there are none, or they multiply faster than they are killed."""
        self._may_shed, killed = False, set[int]()
        for _ in range(MOST_KILLING_ROUNDS):
            if not (new := [pid for pid in _children(self.tree) if pid not in killed]):
                self._meter.killed |= killed
                return bool(killed)
            for pid in new:
                _signal(pid, SIGKILL)
            killed.update(new)
        return False

    def _beside(self, *, exactly: bool = False) -> int:
        """The others' memory. A quick look counts a page once for each process that shares it."""
        others = [task for task in self._tasks if task is not self and not task._killing_since]
        if exactly:
            for task in others:  # What one has added since its last look is left to its next.
                task._held = min(task._held, task._meter.exact_memory(task.guard.shared_mappings))
        return sum(task._held for task in others)

    def _look(self, elapsed: float) -> str | None:
        """It has the memory that the others leave, so the one that grows is stopped."""
        meter, peak = self._meter, self._meter.memory
        for exactly in (False, True):
            beside = self._beside(exactly=exactly)
            self._least_beside = min(self._least_beside, beside)
            self._quota["memory"], meter.memory = self._whole_memory - beside, 0
            if (breach := super()._look(elapsed)) != "memory" or not beside:
                break
        self._held = meter.memory
        meter.memory = max(peak, self._held + beside * (breach == "memory"))
        return breach

    def _overflows(self) -> bool:
        """One that has slept has written nothing. Deleted files count whoever holds them."""
        seen, self._seen_cpu = self._seen_cpu, self._meter.seen_cpu
        self._has_slept = seen == self._seen_cpu and bool(self._meter.tree) and not self._meter.churning
        trees = {pid: threads for task in self._tasks for pid, threads in task._meter.tree.items()}
        return not self._has_slept and self._scratch.overflows(trees)

    def _breach_in_hindsight(self, code: int, cpu: float, memory: int) -> str | None:
        if self._is_background:
            return None
        if memory + self._least_beside > self._whole_memory:
            self._least_beside = min(self._least_beside, self._beside(exactly=True))
        self._quota["memory"] = self._whole_memory - self._least_beside
        return super()._breach_in_hindsight(code, cpu, memory)
