"""Starting launchers, and the supervisor's end of their protocol. See launcher.py."""

from __future__ import annotations

import _socket
import os
import resource
import select
import struct
import time

from halubox.jail.cell import privileges, procfs, seccomp, ulimits, vfork
from halubox.jail.cell.kernel import PR_SET_CHILD_SUBREAPER, PR_SET_PDEATHSIG, SIGKILL, CellError, prctl
from halubox.jail.cell.launcher import CONTROL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from halubox.jail.cell.messages import Policy

START_SECONDS = 50
LAUNCHER_CALLS = ("prctl", "recvmsg", "wait4", "getrusage", "dup3", "exit_group")


def _send_descriptors(channel: _socket.socket, message: bytes, descriptors: list[int]) -> None:
    rights = struct.pack(f"{len(descriptors)}i", *descriptors)
    channel.sendmsg([message], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)])


def _become_launcher(
    argv: list[str], env: dict[str, str], stack: int, policy: Policy, control: int, log: int
) -> None:
    # The filter lets sendmsg through on this descriptor, which is too high for any program to have.
    above_limit = policy["open_files"]
    os.dup2(log, 2)
    os.dup2(control, above_limit, inheritable=False)
    null = os.dup2(os.open("/dev/null", os.O_RDWR), above_limit + 1, inheritable=False)
    for descriptor in (0, 1, 3, 4):
        os.dup2(null, descriptor)
    os.dup2(above_limit, CONTROL)
    ulimits.lower(resource.RLIMIT_NOFILE, above_limit)
    ulimits.lower(resource.RLIMIT_SIGPENDING, 1024)
    for kind in (
        resource.RLIMIT_CORE,
        resource.RLIMIT_MSGQUEUE,
        resource.RLIMIT_RTPRIO,
        resource.RLIMIT_NICE,
    ):
        ulimits.lower(kind, 0)
    # exec lays memory out by the stack limit. Programs may raise that, since stack counts as memory.
    hard_stack = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(
        resource.RLIMIT_STACK, (ulimits.at_most_hard(resource.RLIMIT_STACK, stack), hard_stack)
    )
    privileges.renounce()
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    prctl(PR_SET_PDEATHSIG, SIGKILL)
    handover = _socket.socket(fileno=above_limit)
    listener = seccomp.install(policy["program"], policy["numbers"]["seccomp"])
    _send_descriptors(handover, b"listener", [listener])
    if argv:
        os.execve(argv[0], argv, env)
    procfs.close_descriptors(CONTROL + 1)
    vfork.main()


class Launcher:
    def __init__(
        self,
        argv: list[str],
        env: dict[str, str],
        stack: int,
        policy: Policy,
        meanwhile: Callable[[], object],
    ) -> None:
        """With no `argv`, a fork of this process serves as the launcher that execs, which saves a start.

        That is safe only while this process has seen no job. `meanwhile` is called often during the start.
        """
        self.policy = policy
        self.names = {number: name for name, number in policy["numbers"].items()}
        self.reaped_cpu = 0.0
        self.is_busy = False
        self.listener = -1
        self.channel, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        log, their_log = os.pipe2(os.O_CLOEXEC | os.O_NONBLOCK)
        numbers = " ".join(f"{name}={policy['numbers'][name]}" for name in LAUNCHER_CALLS)
        self.pid = os.fork()
        if not self.pid:
            try:
                _become_launcher(
                    argv, {**env, "HALUBOX_SYSCALLS": numbers}, stack, policy, theirs.fileno(), their_log
                )
            except BaseException as error:
                os.write(2, str(error).encode(errors="replace"))
            finally:
                os._exit(127)
        theirs.close()
        os.close(their_log)
        self._log = log
        if not self._await_ready(meanwhile):
            reason = self.last_words()
            raise CellError(f"{argv[0]} did not start in the cell: {reason}" if argv else reason)
        self.execs = False
        """Its children borrow its memory until they exec."""
        self._own_peak = 0

    def _await_ready(self, meanwhile: Callable[[], object]) -> bool:
        rights = self.channel.recvmsg(64, 64, _socket.MSG_CMSG_CLOEXEC)[1]
        if not rights:
            return False
        self.listener = struct.unpack("i", rights[0][2])[0]
        seccomp.prefer_same_core(self.listener)
        waiting, deadline = select.poll(), time.monotonic() + START_SECONDS
        for descriptor in (self.channel.fileno(), self.listener):
            waiting.register(descriptor, select.POLLIN)
        while time.monotonic() < deadline:
            meanwhile()
            ready = dict(waiting.poll(20))
            if self.channel.fileno() in ready:
                return self.channel.recv(64) == b"ready"
            if ready:
                try:
                    seccomp.Question(self.listener).allow()  # no program has run yet
                except OSError:
                    continue
        return False

    def last_words(self) -> str:
        try:
            return os.read(self._log, 65536)[-500:].decode(errors="replace").strip() or "it gave no reason"
        except BlockingIOError:
            return "it gave no reason"

    def accounts_for(self, peak: int) -> bool:
        """Whether a child's peak memory may be the launcher's own, since ru_maxrss survives an exec."""
        if self.execs and peak > self._own_peak:  # The launcher may have grown.
            own = procfs.field(procfs.read(f"/proc/{self.pid}/status"), b"VmHWM") << 10
            self._own_peak = own + (1 << 20)
        return peak <= self._own_peak

    def launch(self, request: bytes, descriptors: list[int]) -> None:
        self.is_busy = True
        _send_descriptors(self.channel, request, descriptors)

    def close(self) -> None:
        """Ends the launcher. No program may be running."""
        os.kill(self.pid, SIGKILL)
        os.waitpid(self.pid, 0)
        self.channel.close()
        os.close(self.listener)
        os.close(self._log)
