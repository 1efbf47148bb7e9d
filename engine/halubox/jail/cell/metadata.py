"""chmod and utime, which Landlock does not govern.

The supervisor makes these calls itself, on a file that it has opened and found to lie in the
scratch folder, so the program cannot swap the path after the check.
"""

from __future__ import annotations

import errno
import os

from halubox.jail.cell.kernel import call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.jail.cell.seccomp import Question

AT_FDCWD, AT_SYMLINK_NOFOLLOW = -100, 0x100
CALLS = ("chmod", "fchmod", "fchmodat", "utimensat")


def _open(question: Question, folder: int, address: int, flags: int) -> int:
    base = f"/proc/{question.thread}/" + ("cwd" if folder == AT_FDCWD else f"fd/{folder}")
    if not address:
        return os.open(base, os.O_PATH)
    path = os.fsdecode(question.memory(address, 4096).partition(b"\0")[0])
    if not path:
        raise OSError(errno.ENOENT, "no path")
    if path.startswith("/proc/self/"):  # how glibc changes a file without following a link
        path = path.replace("self", str(question.thread), 1)
    return os.open(
        os.path.join(base, path), os.O_PATH | (os.O_NOFOLLOW if flags & AT_SYMLINK_NOFOLLOW else 0)
    )


def change(name: str, question: Question, scratch: str) -> int:
    """Carry out one of CALLS, and return its errno."""
    arguments = question.arguments
    folder, address, value, flags = {
        "chmod": (AT_FDCWD, arguments[0], arguments[1], 0),
        "fchmod": (question.integer(0), 0, arguments[1], 0),
        "fchmodat": (question.integer(0), arguments[1], arguments[2], 0),
        "utimensat": (question.integer(0), arguments[1], arguments[2], arguments[3]),
    }[name]
    try:
        descriptor = _open(question, folder, address, flags)
        try:
            handle = f"/proc/self/fd/{descriptor}"
            if not f"{os.readlink(handle)}/".startswith(f"{scratch}/"):
                return errno.EPERM
            if name == "utimensat":
                times = question.memory(value, 32).ljust(32, b"\xff") if value else None
                call("utimensat", AT_FDCWD, handle, times, 0)
            else:
                os.chmod(handle, value & 0o777)
        finally:
            os.close(descriptor)
    except OSError as error:
        return error.errno or errno.EPERM
    return 0
