"""Namespaces, and the read-only file tree inside them."""

from __future__ import annotations

import _socket
import fcntl
import os
import stat
import struct

from halubox.jail.cell import INSIDE_ID, JOB_FOLDER
from halubox.jail.cell.kernel import call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.jail.cell.messages import Setup

NEW_MOUNTS, NEW_UTS, NEW_IPC = 0x20000, 0x4000000, 0x8000000
NEW_USER, NEW_PIDS, NEW_NETWORK = 0x10000000, 0x20000000, 0x40000000
READ_ONLY, NO_SUID, NO_DEVICES, NO_EXEC, NO_ATIME = 1, 2, 4, 8, 0x400
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000
AT_FDCWD, AT_RECURSIVE, DETACH = -100, 0x8000, 2
SYS_MOUNT_SETATTR = 442
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1
SYS_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}


def mount(source: str, target: str, kind: str | None, flags: int, options: str | None = None) -> None:
    call("mount", source, target, kind, flags, options, about=f"mount {target}")


def unmount(target: str) -> None:
    call("umount2", target, DETACH, about=f"unmount {target}")


def make_read_only(target: str, flags: int = 0, further: int = 0) -> None:
    attributes = struct.pack("4Q", READ_ONLY | NO_SUID | further, 0, 0, 0)
    about = f"make {target} read-only"
    call("syscall", SYS_MOUNT_SETATTR, AT_FDCWD, target, flags, attributes, len(attributes), about=about)


def cover(path: str) -> None:
    """Put something that cannot be opened over a folder or a file."""
    if os.path.isdir(path):
        mount("tmpfs", path, "tmpfs", READ_ONLY | NO_SUID | NO_DEVICES, "size=4096,mode=0")
    elif os.path.exists(path):
        mount("/dev/null", path, None, BIND)
        make_read_only(path, further=NO_DEVICES)


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)


def open_loopback() -> None:
    """No limit counts a socket's buffers, so TCP's are kept as small as a Unix socket's."""
    mount("proc", JOB_FOLDER, "proc", NO_SUID | NO_DEVICES | NO_EXEC)
    try:
        for name in ("tcp_rmem", "tcp_wmem"):
            _write(f"{JOB_FOLDER}/sys/net/ipv4/{name}", "4096 131072 131072")
        with open(_socket.socket().detach(), "rb") as any_socket:
            fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))
    except OSError:
        pass  # The workspace does without a network.
    unmount(JOB_FOLDER)


def unshare_identity(as_root: bool) -> None:
    """Make the next child pid 1. Root needs no user namespace: it switches to a real, unused id."""
    user, group = os.geteuid(), os.getegid()
    call("unshare", NEW_PIDS if as_root else NEW_PIDS | NEW_USER)
    if not as_root:
        _write("/proc/self/setgroups", "deny")
        _write("/proc/self/uid_map", f"{INSIDE_ID} {user} 1")
        _write("/proc/self/gid_map", f"{INSIDE_ID} {group} 1")


def enter_tree(setup: Setup) -> None:
    """As pid 1: leave the host's network and IPC, and swap its files for those of `setup`."""
    call("unshare", NEW_MOUNTS | NEW_UTS | NEW_IPC | NEW_NETWORK)
    call("sethostname", "halubox", 7)
    mount("none", "/", None, RECURSIVE | PRIVATE)
    # Opened first, because the new root is put together on top of /tmp, where some may lie.
    sources = [(os.open(source, os.O_PATH), target) for source, target in setup["binds"]]
    root = "/tmp"
    mount("tmpfs", root, "tmpfs", NO_SUID | NO_DEVICES, "size=1m,mode=755")
    for folder in ("/proc", "/tmp", JOB_FOLDER):
        os.mkdir(root + folder)
    for descriptor, target in sources:
        os.makedirs(os.path.dirname(root + target), exist_ok=True)
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            os.mkdir(root + target)
        else:
            os.close(os.open(root + target, os.O_CREAT | os.O_WRONLY))
        mount(f"/proc/self/fd/{descriptor}", root + target, None, BIND | RECURSIVE)
        os.close(descriptor)
    for path, target in setup["links"]:
        os.makedirs(os.path.dirname(root + path), exist_ok=True)
        os.symlink(target, root + path)
    os.makedirs(root + "/etc", exist_ok=True)
    for path, text in setup["accounts"].items():
        if not os.path.lexists(root + path):  # the embedder may have exposed the host's
            _write(root + path, text)
    mount("proc", root + "/proc", "proc", NO_SUID | NO_DEVICES | NO_EXEC)
    os.chdir(root)
    call("syscall", SYS_PIVOT_ROOT[os.uname().machine], ".", ".", about="pivot_root")
    unmount(".")
    os.chdir("/")
    make_read_only("/", AT_RECURSIVE)
