"""System calls that `os` lacks, in every build of Python or only in those of conda-forge and uv."""

from __future__ import annotations

import ctypes
import errno
import os

from halubox.jail.cell.launcher import libc

SIGINT, SIGKILL, SIGPIPE, SIGCHLD, SIGXCPU, SIGXFSZ = 2, 9, 13, 17, 24, 25
PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 1, 4, 36
PAGE = os.sysconf("SC_PAGE_SIZE")
SYS_PIDFD_OPEN = 434
SYS_MEMFD_CREATE = 319 if os.uname().machine == "x86_64" else 279
MFD_CLOEXEC, MFD_ALLOW_SEALING = 1, 2
REMEDIES = {
    errno.ENOSPC: "free some space, or set TMPDIR",
    errno.EDQUOT: "free some space, or set TMPDIR",
    errno.EAGAIN: "too many processes run, so raise ulimit -u or use fewer workers",
    errno.EMFILE: "raise ulimit -n",
    errno.EFBIG: "raise ulimit -f",
}


class CellError(Exception):
    """The cell cannot go on. The message is for the user."""


def describe(error: OSError) -> str:
    return f"{error}: {REMEDIES[error.errno]}" if error.errno in REMEDIES else str(error)


def call(function: str, *arguments: int | str | bytes | None, about: str = "") -> int:
    """Call libc, and raise OSError on failure."""
    converted = [
        ctypes.c_long(a) if isinstance(a, int) else os.fsencode(a) if isinstance(a, str) else a
        for a in arguments
    ]
    result: int = getattr(libc, function)(*converted)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{about or function}: {os.strerror(number)}")
    return result


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def memory_file(name: str) -> int:
    return call("syscall", SYS_MEMFD_CREATE, name, MFD_CLOEXEC | MFD_ALLOW_SEALING, about="memfd_create")


def process_handle(pid: int) -> int:
    """A descriptor that becomes readable when the process ends."""
    return call("syscall", SYS_PIDFD_OPEN, pid, 0, about="pidfd_open")
