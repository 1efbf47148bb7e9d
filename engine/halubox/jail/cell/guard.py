"""Decides the calls that the seccomp filter cannot judge alone, and names the forbidden ones."""

from __future__ import annotations

import errno
import os

from halubox.jail.cell import metadata, procfs
from halubox.jail.cell.confinement import START_MARK
from halubox.jail.cell.seccomp import Question

TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.jail.cell.launchers import Launcher
    from halubox.jail.cell.scratch import Scratch

FORKS = ("clone", "fork", "vfork")
NAMESPACE_FLAGS = 0x7E020000
SIGACTION_FLAGS, SA_RESTART = 8, 0x10000000  # the offset in the kernel's struct, and a flag there
# The argument that holds the signal. The first always names the target.
SIGNALLING = {"kill": 1, "tkill": 1, "tgkill": 2, "rt_sigqueueinfo": 1, "rt_tgsigqueueinfo": 2}
STEERING = ("prlimit64", "sched_setaffinity")


class Guard:
    """Answers seccomp's questions during one run of a program."""

    def __init__(
        self, launcher: Launcher, warm: bool, processes: int, scratch: Scratch, landlocked: bool
    ) -> None:
        self._launcher = launcher
        self._processes = processes
        self._scratch = scratch
        self._landlocked = landlocked
        self._denied = frozenset(launcher.policy["denied"])
        # A job may deny calls that starting its program needs. Only those are ever excused, and
        # only until the start mark; after it, the one execve that enters the program.
        self._excused = self._denied
        self._excused_after_mark = frozenset() if warm else self._denied & {"execve"}
        self._awaits_mark = bool(self._denied)
        self.may_hide = launcher.policy["tracing"]
        self._tasks_at_most = 1
        self.closed = False
        """Set once the program is being killed, so that it can fork no more."""
        self.violation: str | None = None
        self.refusal: str | None = None
        """A forbidden call that counts only if the program cannot go on without it."""
        self.shared_mappings: list[int] = []

    def answer(self) -> None:
        """Take one question from the listener. A violator gets no answer: it waits to be killed."""
        try:
            question = Question(self._launcher.listener)
        except OSError:
            return
        name = self._launcher.names.get(question.number)
        if question.architecture != self._launcher.policy["architecture"] or name is None:
            self.violation = self.violation or "a call of another architecture"
        elif self._is_ours(name, question):
            return
        elif self.closed:
            question.finish(errno.EAGAIN)
        elif name in self._denied or not self._decide(name, question):
            self.violation = self.violation or name

    def _is_ours(self, name: str, question: Question) -> bool:
        """Answers the calls that our own code makes, before any of the program's has run."""
        if self._awaits_mark and name == "prctl" and question.integer(0) == START_MARK:
            self._awaits_mark, self._excused = False, self._excused_after_mark
            question.finish(0)
        elif question.thread == self._launcher.pid:
            question.allow()
        elif name in self._excused:
            if not self._awaits_mark:
                self._excused = frozenset()
            question.allow()
        else:
            return False
        return True

    def _decide(self, name: str, question: Question) -> bool:
        """False if the call is a violation."""
        if name in SIGNALLING or name in STEERING:
            return self._decide_target(name, question)
        if name in FORKS:
            if name == "clone" and question.arguments[0] & NAMESPACE_FLAGS:
                return False
            self._decide_fork(question)
        elif name in metadata.CALLS:
            question.finish(metadata.change(name, question, self._scratch.work))
        elif name == "rt_sigaction":
            # A fork that waits for us would fail if a child ended meanwhile, and dash does not retry.
            question.set_bits(question.arguments[1] + SIGACTION_FLAGS, SA_RESTART)
            question.allow()
        elif name == "mmap":
            self.shared_mappings = sorted([*self.shared_mappings, question.arguments[1]], reverse=True)[:4096]
            question.allow()
        elif name == "prctl":  # PR_SET_DUMPABLE would hide the program from the watch
            if self.may_hide:  # a tracer or a sealed test, which asks before it starts the program
                self.may_hide = False
                question.allow()
            else:
                question.finish(errno.EINVAL)
        elif name in ("bind", "connect") and not self._landlocked:
            # Only for the verdict's sake: the empty network namespace is what contains it.
            if not question.is_about_unix_socket():
                return False
            question.allow()
        elif name == "connect" and question.is_about_unix_socket():
            question.finish(errno.EACCES)  # glibc tries its name service cache, and does without
        elif name == "socket":  # libraries open one only to ask about the host, as uuid1 does
            self.refusal = name
            question.finish(errno.EACCES)
        else:
            return False
        return True

    def _decide_fork(self, question: Question) -> None:
        if self._tasks_at_most >= self._processes:
            self._tasks_at_most = self._count_tasks()
        if self._tasks_at_most >= self._processes:
            question.finish(errno.EAGAIN)
        else:
            self._tasks_at_most += 1
            question.allow()

    def _count_tasks(self) -> int:
        return sum(map(len, procfs.descendants(self._launcher.pid).values()))

    def _decide_target(self, name: str, question: Question) -> bool:
        target = question.integer(0)
        if target == 0 or owns(self._launcher.pid, target):
            question.allow()
        elif target != -1 and not os.path.exists(f"/proc/{abs(target)}"):
            question.finish(errno.ESRCH)
        elif name in SIGNALLING and question.integer(SIGNALLING[name]) == 0:
            question.finish(errno.EPERM)
        else:
            return False
        return True


def owns(launcher: int, target: int) -> bool:
    """Whether the target of a signal, a process or a group, belongs to that launcher's program."""
    if target > 0:  # asked twice, as a walk up the parents breaks when one of them exits
        return procfs.is_descendant(target, launcher) or procfs.is_descendant(target, launcher)
    group = b"%d" % -target
    # A program that is just starting is still in the cell's own group.
    return -target not in (1, os.getpgrp()) and (
        procfs.is_descendant(-target, launcher)
        or any(procfs.stat_fields(pid)[2:3] == [group] for pid in procfs.descendants(launcher))
    )
