"""What a program's processes use together, sampled from /proc."""

from __future__ import annotations

import os

from halubox.jail.cell import procfs
from halubox.jail.cell.kernel import PAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.jail.cell.launchers import Launcher

TICK = 1 / os.sysconf("SC_CLK_TCK")
MOST_MARKS = 512  # the core dump filter has nine bits
FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC, among the flags in `stat`


def _reaped_cpu(fields: list[bytes]) -> float:
    return (int(fields[13]) + int(fields[14])) * TICK if fields else 0.0


class Meter:
    def __init__(self, launcher: Launcher, writable_proc: str) -> None:
        self._writable_proc = writable_proc
        self._launcher = launcher
        self._cpu_by_process: dict[int, float] = {}
        self._schedule_by_thread: dict[str, tuple[int, int]] = {}
        self._schedule_before = 0, 0
        self._faults = 0
        self.tree: dict[int, list[str]] = {}
        self.killed: set[int] = set()
        """Left out of the tree, since they keep what they hold until they get a core to die on."""
        self.cpu = 0.0
        self.memory = 0
        """The highest resident memory so far."""
        self.churning = False
        """New processes keep coming."""
        self.seen_cpu = 0.0
        """That of the processes that were sampled. Unlike `cpu`, it rises whenever one of them runs."""

    def sample(self, memory_limit: int, shared_mappings: list[int]) -> None:
        # Parents are read first, so that a child reaped meanwhile is never counted twice.
        cpu = _reaped_cpu(procfs.stat_fields(self._launcher.pid)) - self._launcher.reaped_cpu
        self.tree = procfs.descendants(self._launcher.pid)
        self.killed = {pid for pid in self.killed if self.tree.pop(pid, None) is not None}
        self.churning = bool(self._cpu_by_process) and not self.tree.keys() <= self._cpu_by_process.keys()
        self._faults, has_own_memory = 0, not self._launcher.execs or len(self.tree) > 1
        for pid in self.tree:
            fields = procfs.stat_fields(pid)
            own = self._cpu_by_process[pid] = max(procfs.cpu_seconds(pid), self._cpu_by_process.get(pid, 0))
            if fields:
                cpu += own + _reaped_cpu(fields)
                self._faults += int(fields[7]) + int(fields[8])
                has_own_memory |= not int(fields[6]) & FORKED_WITHOUT_EXEC
        # The kernel forgets the time of children that nobody waits for, so we remember it.
        self.seen_cpu = sum(self._cpu_by_process.values())
        self.cpu = max(self.cpu, cpu, self.seen_cpu)
        if has_own_memory:  # On a busy machine, the program may be sampled before its exec.
            self.memory = max(self.memory, self._memory(memory_limit, shared_mappings))

    def exact_memory(self, shared_mappings: list[int]) -> int:
        """What the processes of the last sample hold now, with shared pages counted once."""
        return self._memory(0, shared_mappings)

    def _memory(self, limit: int, shared_mappings: list[int]) -> int:
        statuses = {}
        for pid, threads in self.tree.items():
            for thread in threads:  # the first thread may have exited, and then shows no memory
                status = procfs.read(f"/proc/{pid}/task/{thread}/status")
                if b"\nVmRSS:" in status:
                    statuses[int(thread)] = status
                    break
        sizes = [procfs.field(status, b"VmRSS") << 10 for status in statuses.values()]
        extra = sum(procfs.field(s, b"VmPTE") + procfs.field(s, b"VmSwap") for s in statuses.values()) << 10
        if shared_mappings:
            mapped = sum(procfs.field(status, b"RssShmem") for status in statuses.values()) << 10
            extra += max(0, self._shared(list(statuses), shared_mappings) - mapped)
        if len(sizes) > 1 and sum(sizes) + extra > limit:
            return self._proportional(list(statuses)) + extra
        return sum(sizes) + extra

    def _proportional(self, threads: list[int]) -> int:
        """Resident memory with shared pages counted once. Slow, so only when it decides."""
        total = 0
        for thread in self._one_for_each_memory(threads):
            rollup = procfs.read(f"/proc/{thread}/smaps_rollup")
            total += procfs.field(rollup, b"Pss") or procfs.field(
                procfs.read(f"/proc/{thread}/status"), b"VmRSS"
            )
        return total << 10

    def _one_for_each_memory(self, threads: list[int]) -> list[int]:
        """One thread for each address space. Two processes share theirs between a vfork and its exec.

        kcmp would tell, but containers deny it. The core dump filter is kept with the memory, and
        no program can write it, so each is given a mark there and the last one written remains.
        """
        marked = {}
        for mark, thread in enumerate(threads[:MOST_MARKS]):
            try:
                with open(f"{self._writable_proc}/{thread}/coredump_filter", "wb", buffering=0) as file:
                    file.write(b"%d" % mark)
            except OSError:
                continue
            marked[thread] = mark
        return [
            thread
            for thread in threads
            if thread not in marked
            or int(procfs.read(f"/proc/{thread}/coredump_filter") or b"0", 16) == marked[thread]
        ]

    def _shared(self, threads: list[int], sizes: list[int]) -> int:
        """At most how much shared anonymous memory is held.

        Its pages outlive their place in a page table, and so in any resident size. But they
        cannot outnumber the page faults, nor outgrow the mappings that are still there.
        """
        alive = {
            line.split()[4]
            for thread in threads
            for line in procfs.read(f"/proc/{thread}/maps").splitlines()
            if line.endswith(b"/dev/zero (deleted)")
        }
        return min(sum(sizes[: len(alive)]), self._faults * PAGE)

    def is_asleep(self) -> bool:
        """Whether its threads only wait, and neither for a core nor all for the disk."""
        states = set()
        for pid, threads in self.tree.items():
            for thread in threads:
                states.add(procfs.read(f"/proc/{pid}/task/{thread}/stat").rpartition(b")")[2][1:2])
                if b"R" in states:
                    return False
        return not states.isdisjoint((b"S", b"T"))

    def sample_schedule(self) -> None:
        for pid, threads in self.tree.items():
            for thread in threads:
                fields = procfs.read(f"/proc/{pid}/task/{thread}/schedstat").split()
                if fields:
                    self._schedule_by_thread[thread] = int(fields[0]), int(fields[1])

    def _schedule(self) -> tuple[int, int]:
        """Nanoseconds spent running, and waiting to run."""
        times = self._schedule_by_thread.values()
        return sum(ran for ran, _ in times), sum(waited for _, waited in times)

    def forget_schedule(self) -> None:
        self.sample_schedule()
        self._schedule_before = self._schedule()

    def waited(self, elapsed: float) -> float:
        """How much of `elapsed` went to waiting for a core. Threads may wait side by side."""
        running, waiting = (
            now - then for now, then in zip(self._schedule(), self._schedule_before, strict=True)
        )
        return min(waiting / 1e9, elapsed * waiting / (waiting + running or 1))
