"""The launcher: the parent of every program. It stands alone, and runs on any CPython 3.9+.

A launcher lives under the seccomp filter without capabilities, so its children inherit both.
It never sees a source, an input or an output, only descriptors, so a fork of it holds no secret.

The protocol, for warm launchers in other languages:

- Descriptor 5 is a SOCK_SEQPACKET socket to the supervisor, and 0 to 4 are open.
  HALUBOX_SYSCALLS holds "name=number" for prctl, recvmsg, wait4, getrusage, dup3 and exit_group.
  Remove it and HALUBOX_LAUNCHER from the environment. SIGPIPE and SIGXFSZ start out ignored.
- Call prctl(PR_SET_DUMPABLE, 0), and send "ready".
- A request is one message of lines, with up to 8 descriptors attached. An empty read means: exit.
    call NUMBER ARG...   a system call. ARG is a decimal, "x" and hex (a pointer to those bytes),
                         or "f" and an index into the attached descriptors
    arg HEX              the next word of the command
    env HEX              the next NAME=VALUE (only for exec: a warm launcher starts with them)
- Fork. The child makes the calls in order. They put descriptors 0 to 4 in place and close the
  attached ones and 5. If one fails, it sends "failed ERRNO" and exits. Else it becomes the program.
- The parent closes the attached descriptors and waits for any child (it is a subreaper) until the
  program has ended. If children are then left it sends "orphans", and the supervisor kills them.
  With all reaped it sends "done WAIT_STATUS CPU_MICROSECONDS MAXRSS_KIB MINOR_FAULTS", where the
  last three cover all that it reaped for this request.
- For workspaces, "orphans" has the same four numbers, and "stirred" is sent whenever the program
  stops or continues.
"""

from __future__ import annotations

import _socket
import ctypes
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

CONTROL = 5
PR_SET_DUMPABLE = 4
WAIT_ALL = 0x40000000 | os.WUNTRACED | os.WCONTINUED

libc = ctypes.CDLL(None, use_errno=True)


class Request:
    def __init__(self, message: bytes, descriptors: list[int]) -> None:
        self.calls: list[tuple[object, ...]] = []
        self.argv: list[bytes] = []
        self.env: list[bytes] = []
        for line in message.decode().splitlines():
            kind, _, rest = line.partition(" ")
            if kind == "call":
                self.calls.append(tuple(_argument(word, descriptors) for word in rest.split()))
            else:
                (self.argv if kind == "arg" else self.env).append(bytes.fromhex(rest))
        self.words = [os.fsdecode(word) for word in self.argv]


def _argument(word: str, descriptors: list[int]) -> object:
    if word[0] == "x":
        return ctypes.c_char_p(bytes.fromhex(word[1:]))
    return ctypes.c_long(descriptors[int(word[1:])] if word[0] == "f" else int(word))


def _fork(request: Request) -> int:
    syscall = libc.syscall
    pid = os.fork()
    if not pid:
        for call in request.calls:
            if syscall(*call) < 0:
                try:
                    os.write(CONTROL, b"failed %d" % ctypes.get_errno())
                finally:
                    os._exit(127)
    return pid


def _reap(program: int) -> bytes:
    status, cpu, peak, faults, options = 0, 0.0, 0, 0, WAIT_ALL
    while True:
        try:
            pid, code, usage = os.wait4(-1, options)
        except ChildProcessError:
            return b"done %d %d %d %d" % (status, cpu * 1e6, peak, faults)
        if not pid:
            os.write(CONTROL, b"orphans %d %d %d %d" % (status, cpu * 1e6, peak, faults))
            options = WAIT_ALL
            continue
        if os.WIFSTOPPED(code) or os.WIFCONTINUED(code):
            if pid == program:
                os.write(CONTROL, b"stirred")
            continue
        cpu += usage.ru_utime + usage.ru_stime
        peak = max(peak, usage.ru_maxrss)
        faults += usage.ru_minflt
        if pid == program:
            status, program, options = code, 0, WAIT_ALL | os.WNOHANG


def serve(start: Callable[[Request], int] = _fork) -> list[str]:
    """Serve requests. Returns only in a confined child, with its command."""
    os.environ.pop("HALUBOX_LAUNCHER", None)
    os.environ.pop("HALUBOX_SYSCALLS", None)
    zero = ctypes.c_long(0)
    if libc.prctl(PR_SET_DUMPABLE, zero, zero, zero, zero):
        raise OSError(ctypes.get_errno(), "prctl(PR_SET_DUMPABLE)")
    control = _socket.socket(fileno=CONTROL)
    control.send(b"ready")
    known, descriptors, request = None, [], Request(b"", [])
    while True:
        received = control.recvmsg(65536, 64, _socket.MSG_CMSG_CLOEXEC)
        if not received[0]:
            os._exit(0)
        # Most requests repeat the last one, and each page written here is copied after a fork.
        if received != known:
            descriptors = list(memoryview(received[1][0][2]).cast("i"))
            known, request = received, Request(received[0], descriptors)
        pid = start(request)
        if not pid:
            control.detach()
            return request.words
        for descriptor in descriptors:
            os.close(descriptor)
        control.send(_reap(pid))
