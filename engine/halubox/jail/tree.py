"""Plans the files that a cell can read."""

import os
from collections.abc import Iterable, Sequence

from halubox.model.errors import InputError

# Cells get only parts of /usr: containers keep applications in /usr/src, and settings in /usr/local/etc.
SYSTEM = (
    *("/bin", "/sbin", "/lib", "/lib64"),
    *(f"/usr/{name}" for name in ("bin", "sbin", "lib", "lib64", "libexec", "include", "share")),
    *(f"/usr/local/{name}" for name in ("bin", "lib", "lib64", "libexec", "include", "share")),
    *("/etc/ld.so.cache", "/etc/alternatives", "/etc/mime.types", "/etc/protocols", "/etc/services"),
    *("/etc/os-release", "/etc/fonts"),
    *("/dev/null", "/dev/full", "/dev/random", "/dev/urandom"),
)
# With no /proc or /dev of its own, a landlocked program reads these from the host's.
LANDLOCK_EXTRAS = ("/dev/zero", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat")
DEVICE_LINKS = (
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/shm", "/tmp"),  # one tmpfs, so one cap
    ("/var/tmp", "/tmp"),
    ("/dev/zero", "/dev/full"),  # reads the same, but cannot be mapped as uncounted shared memory
)
WRITABLE = ("/tmp", "/dev/shm", "/var/tmp")
SHELF = "/.host"
"""Host paths that the scratch mount would cover are mounted here, and linked from their place."""


def _within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


def _resolve(path: str, links: dict[str, str]) -> str:
    """The real path, noting each symlink on the way."""
    real = "/"
    for part in filter(None, path.split("/")):
        real = os.path.normpath(f"{real.rstrip('/')}/{part}")
        if os.path.islink(real):
            target = _resolve(os.path.join(os.path.dirname(real), os.readlink(real)), links)
            links[real] = real = target
    return real


def _open_to_all(path: str) -> list[str]:
    """A private folder, as mkdtemp makes them, is exposed entry by entry for another user's sake."""
    if os.path.isdir(path) and os.stat(path).st_mode & 0o005 != 0o005:
        return [found for name in os.listdir(path) for found in _open_to_all(f"{path}/{name}")]
    return [path]


def _sparing(path: str, needed: set[str]) -> list[str]:
    """All of `path` but what is needed further in, as a venv within a harness's repository is."""
    if not any(inner.startswith(f"{path}/") for inner in needed):
        return [path]
    children = [f"{path}/{name}" for name in os.listdir(path)]
    return [
        found
        for child in children
        if child not in needed and not os.path.islink(child)
        for found in _sparing(child, needed)
    ]


def _to_cover(hidden: Iterable[str], wanted: list[str]) -> list[str]:
    """The real paths that must be closed, none within another."""
    links: dict[str, str] = {}
    needed = {_resolve(path, links) for path in wanted if os.path.exists(path)} | links.keys()
    covered: list[str] = []
    for path in sorted({os.path.realpath(path) for path in hidden if os.path.exists(path)}):
        if any(_within(path, folder) for folder in needed):
            parts = _sparing(path, needed)
            covered += [part for part in parts if not any(_within(part, other) for other in covered)]
    return covered


class Tree:
    def __init__(
        self, paths: Sequence[str], hidden: Iterable[str], *, landlocked: bool, other_user: bool
    ) -> None:
        wanted = [*SYSTEM, *(LANDLOCK_EXTRAS if landlocked else ())]
        covered = _to_cover(hidden, [*wanted, *paths])
        for path in paths:
            wanted += _open_to_all(path) if other_user else [path]
        links: dict[str, str] = {}
        roots: list[str] = []
        for real in sorted({_resolve(path, links) for path in dict.fromkeys(wanted) if os.path.exists(path)}):
            if real in ("/", "/dev", "/proc", *WRITABLE):
                raise InputError(f"{real} cannot be exposed to programs: name the library's own folder")
            if not any(_within(real, root) for root in (*roots, *covered)):
                roots.append(real)
        self.scratch_links: dict[str, str] = {}
        self.binds = [(root, self._place(root)) for root in roots]
        self.hidden = [
            (path, self._place(path)) for path in covered if any(_within(path, root) for root in roots)
        ]
        self.links = list(DEVICE_LINKS) + [
            (self._place(path), target)
            for path, target in links.items()
            if not any(_within(path, root) for root in roots)
        ]

    def _place(self, path: str) -> str:
        for folder in WRITABLE:
            if _within(path, folder):
                top = path[len(folder) + 1 :].partition("/")[0]
                self.scratch_links[f"/tmp/{top}"] = f"{SHELF}{folder}/{top}"
                return SHELF + path
        return path
