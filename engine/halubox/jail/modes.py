"""The isolation modes: what each needs of the host, and how its cells are set up."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from halubox.jail.spawn import PACKAGE, accounts, interpreter, python_command, unused_id
from halubox.jail.tree import Tree
from halubox.model.errors import SandboxError

if TYPE_CHECKING:
    from halubox.jail.cell.messages import Batch, Setup, Start

MODES = ("namespaces", "nsjail", "landlock")
"""The isolation modes, strongest first."""
NEEDS = {
    "namespaces": "it needs Linux 5.13 and either root with CAP_SYS_ADMIN or unprivileged user namespaces"
    " (sysctl user.max_user_namespaces, kernel.apparmor_restrict_unprivileged_userns)",
    "nsjail": "it needs what namespaces needs, Python 3.12, the nsjail extra and the libraries of its"
    " nsjail program (apt-get install libnl-route-3-200)",
    "landlock": "it needs Linux 5.13 with landlock in the lsm= boot parameter",
}

CAP_SYS_ADMIN = 21
_HOST_NAMES = {"/etc/hosts": "127.0.0.1 localhost halubox\n", "/etc/nsswitch.conf": "hosts: files dns\n"}


def engine_paths() -> list[str]:
    return [PACKAGE, interpreter(), f"{sys.base_prefix}/lib", f"{sys.base_prefix}/lib64"]


def _in_first_user_namespace() -> bool:
    try:
        with open("/proc/self/uid_map") as file:
            return file.read().split() == ["0", "0", "4294967295"]
    except FileNotFoundError:
        return True


def _may_mount() -> bool:
    with open("/proc/self/status") as file:
        return bool(int(file.read().partition("CapEff:")[2].split()[0], 16) >> CAP_SYS_ADMIN & 1)


def _counts_processes_by_namespace() -> bool:
    major, minor = os.uname().release.partition("-")[0].split(".")[:2]
    return (int(major), int(minor.rstrip("+"))) >= (5, 14)


def landlock_version() -> int:
    from halubox.jail.cell import landlock

    return landlock.abi()


class Plan:
    """How to make cells in one mode, which can read `paths` but for what is `hidden`."""

    def __init__(self, mode: str, paths: Sequence[str], hidden: Sequence[str]) -> None:
        if sys.platform != "linux" or os.uname().machine not in ("x86_64", "aarch64"):
            raise SandboxError("halubox needs Linux on x86-64 or arm64")
        self.mode = mode
        landlocked = mode == "landlock"
        self.landlock_abi = landlock_version() if landlocked else 0
        if landlocked and not self.landlock_abi:
            raise SandboxError("this kernel offers no Landlock")
        plain_ids, root = _in_first_user_namespace(), os.geteuid() == 0
        self.as_root = not landlocked and root and plain_ids and _may_mount()
        # RLIMIT_NPROC spares root, and counts all of a user's processes unless a namespace divides them.
        own_count = self.as_root or (plain_ids and not root and _counts_processes_by_namespace())
        self.counts_forks = landlocked or not own_count
        self.tree = Tree([*engine_paths(), *paths], hidden, landlocked=landlocked, other_user=self.as_root)

    def guarantees(self) -> dict[str, str]:
        """What is enforced on this host, and by what."""
        processes = "forks counted by seccomp" if self.counts_forks else "RLIMIT_NPROC"
        common = {
            "limits": f"CPU, wall, memory and output watched; processes capped ({processes})",
            "system calls": "seccomp allow-list; signals reach only the program's own processes",
        }
        if self.mode == "landlock":
            return {
                "user": "the caller's, with no capabilities",
                "files": f"Landlock version {self.landlock_abi}: toolchains to read, one folder to write;"
                " names and sizes of other files can be probed",
                "network": "seccomp: no connection and no named Unix socket",
                **common,
                "disk": "watched, not capped: a fast writer overshoots before it is stopped",
                "/dev/shm": "refused, so named shared memory and semaphores fail",
            }
        return {
            "user": "an unused id for each cell" if self.as_root else "the caller's, in a user namespace",
            "files": "a private read-only tree of toolchains",
            "network": "an empty network namespace",
            **common,
            "disk": "capped: a private tmpfs",
            "/dev/shm": "private, within the disk limit",
        }

    def messages(self, probe: "Batch", workspace: bool) -> "tuple[Start, Setup]":
        """The messages that set up one new cell, which takes over the folder that they name."""
        folder, command = "", list[str]()
        user = unused_id() if self.as_root else None
        files = accounts(user) | (_HOST_NAMES if workspace else {})
        if self.mode == "nsjail":
            from halubox.jail import nsjail

            folder, command = nsjail.prepare(
                self.tree, user, files, python_command("halubox.jail.cell.supervisor"), loopback=workspace
            )
        elif self.mode == "landlock":
            import tempfile

            folder = os.path.realpath(tempfile.mkdtemp(prefix="halubox-"))
            if any(f"{folder}/".startswith(f"{source}/") for source, _ in self.tree.binds):
                os.rmdir(folder)
                raise SandboxError(
                    f"programs could read each other's files in {folder}: set TMPDIR elsewhere"
                )
        start: Start = {
            "mode": self.mode,
            "engine": os.getpid(),
            "as_root": self.as_root,
            "folder": folder,
            "nsjail": command,
        }
        setup: Setup = {
            "mode": self.mode,
            "workspace": workspace,
            "folder": folder,
            "binds": self.tree.binds,
            "hidden": self.tree.hidden,
            "links": self.tree.links,
            "scratch_links": list(self.tree.scratch_links.items()),
            "user": user,
            "counts_forks": self.counts_forks,
            "landlock_abi": self.landlock_abi,
            "exec_launcher": python_command("halubox.jail.cell.vfork"),
            "launcher_module": f"{PACKAGE}/jail/cell/launcher.py",
            "accounts": files,
            "probe": probe,
        }
        return start, setup
