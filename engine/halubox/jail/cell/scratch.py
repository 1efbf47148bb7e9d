"""The two folders that a program is given: its job's files, and one to write in."""

from __future__ import annotations

import os

from halubox.jail.cell import JOB_FOLDER, SCRATCH_FOLDER, folders, namespaces
from halubox.jail.cell.deleted import DeletedFiles
from halubox.jail.cell.kernel import CellError
from halubox.jail.cell.namespaces import BIND, NO_ATIME, NO_DEVICES, NO_SUID, mount

MOST_ENTRIES_OVERSHOT = 100_000


def most_entries(disk: int) -> int:
    return 1024 + disk // 16384


def _fingerprint(path: str) -> tuple[int, ...]:
    facts = os.lstat(path)
    return facts.st_ino, facts.st_mode, facts.st_atime_ns, facts.st_mtime_ns, facts.st_ctime_ns


class Scratch:
    job: str
    work: str
    writable: str
    """The folder in which a program can write. It holds `work`."""
    job_for_writing: str
    writable_proc = "/proc"
    disk = 0
    _job_names: frozenset[str] = frozenset()
    _was_full = False

    def load_job(self, files: dict[str, bytes]) -> None:
        if files.keys() != self._job_names:  # writing over a file is far cheaper on a disk
            folders.empty(self.job_for_writing)
            self._job_names = frozenset(files)
        folders.write_files(self.job_for_writing, files)

    def reset(self, disk: int) -> None:
        """Make `work` as good as new, with room for `disk` bytes."""
        raise NotImplementedError

    def pin(self) -> None:
        """Keep `work` from being moved or removed. It cannot be reset afterwards."""

    def carry_over(self) -> None:
        """Before a workspace's step: the files stay, but nothing that earlier steps did may fail this one."""
        for folder in (self.writable, self.work):
            os.chmod(folder, os.stat(folder).st_mode | 0o700)

    def used(self) -> int:
        raise NotImplementedError

    def overflows(self, tree: dict[int, list[str]]) -> bool:
        """Whether the program holds more than its share, and must be stopped."""
        return False

    def has_filled(self) -> bool:
        """Whether a failure can be put down to the limit, which this run has reached."""
        return not self._was_full and self._is_full()

    def _is_full(self) -> bool:
        raise NotImplementedError


class MountedScratch(Scratch):
    """A tmpfs at /tmp, which the kernel caps. It is replaced only if a program has touched it."""

    job = JOB_FOLDER
    work = SCRATCH_FOLDER
    writable = "/tmp"

    def __init__(self, links: list[tuple[str, str]]) -> None:
        # Programs see a read-only /proc. This one is covered at once, so only the supervisor has it.
        mount("proc", self.job, "proc", NO_SUID | NO_DEVICES | namespaces.NO_EXEC)
        self.writable_proc = f"/proc/self/fd/{os.open(self.job, os.O_PATH)}"
        mount("tmpfs", self.job, "tmpfs", NO_SUID | NO_DEVICES | NO_ATIME, "mode=755")
        self.job_for_writing = f"/proc/self/fd/{os.open(self.job, os.O_PATH)}"
        mount(self.job, self.job, None, BIND)
        namespaces.make_read_only(self.job)
        self._links = links
        self._pristine: object = None

    def _state(self) -> object:
        try:
            space = os.statvfs("/tmp")
            links = [_fingerprint(path) for path, _ in self._links]
            return space.f_ffree, space.f_bfree, _fingerprint("/tmp"), _fingerprint(self.work), links
        except OSError:
            return None

    def reset(self, disk: int) -> None:
        if disk == self.disk and self._state() == self._pristine:
            return
        if self.disk:
            namespaces.unmount("/tmp")
        options = f"size={disk},nr_inodes={most_entries(disk)},mode=755"
        mount("tmpfs", "/tmp", "tmpfs", NO_SUID | NO_DEVICES | NO_ATIME, options)
        os.mkdir(self.work)
        for path, target in self._links:
            os.symlink(target, path)
        for folder in ("/tmp", self.work):  # so that a change shows, however coarse the clock
            os.utime(folder, (1e9, 1e9))
        self.disk, self._pristine = disk, self._state()

    def pin(self) -> None:
        # A mount point cannot be renamed. The second mount covers the first, so that a file can
        # still be renamed between /tmp and `work`.
        mount(self.work, self.work, None, BIND)
        mount("/tmp", "/tmp", None, BIND)
        # A launcher may start through one of these while programs run, so they too become mount points.
        for path, target in self._links:
            if os.path.exists(target):
                os.unlink(path)
                (os.mkdir if os.path.isdir(target) else os.mknod)(path)
                mount(target, path, None, BIND | namespaces.RECURSIVE)

    def carry_over(self) -> None:
        super().carry_over()
        self._was_full = self._is_full()

    def used(self) -> int:
        space = os.statvfs("/tmp")
        return (space.f_blocks - space.f_bfree) * space.f_frsize

    def _is_full(self) -> bool:
        space = os.statvfs("/tmp")
        return not (space.f_bavail and space.f_ffree)


class HostScratch(Scratch):
    """Folders on the host, for when nothing can be mounted. Their size is watched."""

    def __init__(self, folder: str) -> None:
        self.job = self.job_for_writing = f"{folder}/job"
        self.work = self.writable = f"{folder}/scratch"
        os.mkdir(self.job)
        os.mkdir(self.work)
        self._device = os.stat(self.work).st_dev
        self._free_at_start = 0
        self._is_pinned = self._has_seen_unmeasured = False
        self._carried = 0, 0
        """The bytes and entries that earlier steps left. If they overshot, a step may keep as much."""
        self._pristine: object = None

    def reset(self, disk: int) -> None:
        if _fingerprint(self.work) != self._pristine:
            os.chmod(self.work, 0o755)
            folders.empty(self.work)
            os.utime(self.work, (1e9, 1e9))
            self._pristine = _fingerprint(self.work)
        self.disk, self._free_at_start = disk, self._free()

    def pin(self) -> None:
        self._is_pinned = True  # Landlock already lets no program change the folder above.

    def carry_over(self) -> None:
        super().carry_over()
        self._carried = folders.usage(self.work, most_entries(self.disk) + MOST_ENTRIES_OVERSHOT)
        self._was_full = self._carried[0] >= self.disk
        if not self._has_seen_unmeasured:  # What others have written meanwhile is not the workspace's.
            self._free_at_start = self._free() + self._carried[0]

    def used(self) -> int:
        return folders.usage(self.work, self._most_entries())[0]

    def _most_entries(self) -> int:
        return max(most_entries(self.disk), self._carried[1])

    def _free(self) -> int:
        space = os.statvfs(self.work)
        return space.f_bfree * space.f_frsize

    def overflows(self, tree: dict[int, list[str]]) -> bool:
        size = entries = 0
        if _fingerprint(self.work) != self._pristine:
            size, entries = folders.usage(self.work, self._most_entries())
        deleted = DeletedFiles(tree, self.work, self._device)
        size += deleted.size
        if deleted.some_unmeasured:  # the disk's free space is a last resort, as others write to it
            self._has_seen_unmeasured = True
            size = max(size, self._free_at_start - self._free())
        return entries > self._most_entries() or size > max(self.disk, self._carried[0])

    def _is_full(self) -> bool:
        if self.used() >= self.disk:
            return True
        space = os.statvfs(self.work)
        lacks_room = space.f_bavail * space.f_frsize < min(self.disk, 1 << 20)
        # The error ends the cell, which would cost a workspace its files.
        if not self._is_pinned and (lacks_room or (space.f_files and not space.f_favail)):
            raise CellError(f"the disk that holds {self.work} is full: free some space, or set TMPDIR")
        return False
