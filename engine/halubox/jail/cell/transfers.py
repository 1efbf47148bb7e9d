"""Reading and writing a workspace's files for the engine, while its programs may be changing them."""

from __future__ import annotations

import errno
import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.jail.cell.scratch import Scratch


def transfer(scratch: Scratch, path: str, data: bytes | None) -> dict[str, object]:
    """Reads or writes a file of the workspace. The outcome's exit code is an errno."""
    try:
        if data and scratch.used() + len(data) > scratch.disk + _size_of(scratch, path):
            raise OSError(errno.ENOSPC, "")
        with open(_open(scratch, path, writing=data is not None), "rb" if data is None else "wb") as file:
            if data is None:
                content = file.read(scratch.disk + 1)  # A file with holes may be far longer.
                return {"exit_code": errno.EFBIG} if len(content) > scratch.disk else {"stdout": content}
            file.truncate()
            file.write(data)
    except OSError as error:
        return {"exit_code": error.errno}
    except RecursionError:  # realpath recurses for each link of a chain
        return {"exit_code": errno.ELOOP}
    return {}


def _size_of(scratch: Scratch, path: str) -> int:
    try:
        return os.lstat(os.path.join(scratch.work, path)).st_blocks * 512
    except OSError:
        return 0


def _open(scratch: Scratch, path: str, *, writing: bool) -> int:
    """Links are resolved first, and none is followed after that, so no change meanwhile can lead out."""
    root = scratch.writable
    real = os.path.realpath(os.path.join(scratch.work, path))
    if not f"{real}/".startswith(f"{root}/"):
        raise OSError(errno.EACCES, "")
    *folders, name = real[len(root) + 1 :].split("/")
    parent = os.open(root, os.O_PATH)
    try:
        for folder in folders:
            if writing and not os.access(folder, os.F_OK, dir_fd=parent):
                os.mkdir(folder, dir_fd=parent)
            inner = os.open(folder, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            os.close(parent)
            parent = inner
        flags = os.O_WRONLY | os.O_CREAT if writing else os.O_RDONLY
        descriptor = os.open(name or ".", flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o644, dir_fd=parent)
    finally:
        os.close(parent)
    if not stat.S_ISREG(mode := os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL, "")
    return descriptor
