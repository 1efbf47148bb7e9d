"""Runs commands in cells: chooses the isolation mode, keeps the pools, and words the batches."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from halubox.core.cache import Cache, key_of
from halubox.core.pool import Pool
from halubox.core.scheduler import Scheduler
from halubox.jail import host_limits
from halubox.jail.handle import Cell, CellLost
from halubox.jail.modes import MODES, NEEDS, Plan
from halubox.jail.spawn import PACKAGE
from halubox.model.errors import SandboxError
from halubox.model.limits import MIB, Limits
from halubox.model.outcome import Outcome
from halubox.runner import SCRATCH, Command

if TYPE_CHECKING:
    from halubox.jail.cell.messages import Batch, Policy, Quota

ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "USER": "sandbox",
    "HOME": SCRATCH,
    "TMPDIR": SCRATCH,
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
STDERR_KEPT = 64 << 10
UNTOUCHED_SPARE = 4 << 30
RESIDENT_START_SECONDS = 20
POLICIES_KEPT = 64
# Signalling the launcher is forbidden, and this signal would do it no harm. See jail/cell/probe.py.
PROBE = Command(("/bin/sh", "-c", "kill -CONT $PPID"))
POLICY_SOURCES = ("policy.py", "bpf.py")


def _quota(command: Command, limits: Limits) -> "Quota":
    memory, stack = int(limits.memory * MIB), int(limits.stack * MIB)
    processes = limits.processes + command.runtime_threads
    return {
        "time": limits.time,
        "wall": limits.wall_seconds,
        "idle": limits.idle,
        "memory": memory,
        "stack": stack,
        "output": int(limits.output * MIB),
        "stderr_kept": STDERR_KEPT,
        "disk": max(int(limits.disk * MIB), 4096),
        "processes": processes,
        # RLIMIT_DATA counts untouched memory, such as thread stacks, so it must be far from binding.
        "data": -1 if command.huge_address_space else 2 * memory + processes * stack + UNTOUCHED_SPARE,
    }


class Cells:
    def __init__(
        self,
        scheduler: Scheduler,
        cache: Cache,
        workers: int,
        residents: int,
        paths: Sequence[str],
        hidden: Sequence[str],
        allowed: tuple[str, ...],
    ) -> None:
        self._scheduler = scheduler
        self._cache = cache
        self._paths = [*paths, cache.assets]
        # The cache's entries hold other jobs' builds, and references' answers.
        self._hidden = [*hidden, f"{os.path.dirname(cache.assets)}/entries"]
        self._allowed = allowed
        self._policies: dict[tuple[tuple[str, ...], bool], Policy] = {}
        self._generation = cache.generation
        self.plan: Plan
        self._open_files: int
        self._pool = Pool(workers, self._new_cell, scheduler)
        self._partners = Pool(workers, self._new_cell, scheduler)
        """Each worker's second cell, for the test's side of a sealed test. It starts on first use."""
        self._residents: dict[tuple[str, ...], Pool] = {}
        self._lent: set[Cell] = set()
        self._taken_back: list[Cell] = []
        self._spare: Cell | None = None
        self.idled: dict[int, float] = {}
        """How much of `Limits.idle` each job under way has spent."""
        self._resident_count = residents

    @property
    def mode(self) -> str:
        return self.plan.mode

    @property
    def idle_workers(self) -> int:
        return self._pool.free

    async def start(self, isolation: str) -> None:
        """Takes the first mode in which a real program meets the filter and is seen by the watch."""
        self._open_files = host_limits.open_files()
        reasons = []
        for mode in MODES if isolation == "auto" else [isolation]:
            cell = None
            try:
                self.plan = Plan(mode, self._paths, self._hidden)
                self._policies.clear()
                cell = self._new_cell()
                await cell.ready()
            except BaseException as error:
                if cell:
                    cell.hang_up()
                    cell.reap(wait=True)
                if not isinstance(error, SandboxError):
                    raise
                reasons.append(f"{mode}: {error}; {NEEDS[mode]}")
            else:
                return self._pool.adopt(cell)
        opening = "no isolation works here, and nothing runs without it. " if isolation == "auto" else ""
        raise SandboxError(opening + ". ".join(reasons))

    def _new_cell(self, *, workspace: bool = False) -> Cell:
        self._cache.mend()
        return Cell(self.plan, self.batch(PROBE, Limits(), []), self._scheduler.wait, workspace=workspace)

    def policy(self, denied: tuple[str, ...], tracing: bool = False) -> "Policy":
        """Raises InputError if a name is no system call."""
        if (denied, tracing) not in self._policies:
            if len(self._policies) >= POLICIES_KEPT:
                self._policies.clear()
            self._policies[denied, tracing] = self._load_policy(sorted(set(denied)), tracing)
        return self._policies[denied, tracing]

    def _load_policy(self, denied: list[str], tracing: bool) -> "Policy":
        """Cached on disk, because libseccomp takes longer to load than a job to run."""
        allowed = sorted({*self._allowed, *(["ptrace"] if tracing else [])})
        sources = []
        for name in POLICY_SOURCES:
            with open(f"{PACKAGE}/jail/{name}", "rb") as file:
                sources.append(file.read())
        arguments = (self.plan.landlock_abi, self.plan.counts_forks, allowed, denied, self._open_files)
        key = key_of(sources, os.uname().machine, arguments)
        if stored := self._cache.get(key):
            program, architecture, numbers = msgspec.msgpack.decode(stored)
        else:
            from halubox.jail import bpf

            bpf.check_names(denied, "limits.deny_syscalls")
            program, architecture, numbers = compiled = bpf.compile_filter(*arguments)
            self._cache.put(key, msgspec.msgpack.encode(compiled))
        return {
            "key": f"{key}{tracing}",
            "program": program,
            "architecture": architecture,
            "numbers": numbers,
            "denied": denied,
            "tracing": tracing,
            "open_files": self._open_files,
        }

    def batch(
        self,
        command: Command,
        limits: Limits,
        inputs: list[tuple[bytes, bytes]],
        *,
        job_files: dict[str, bytes] | None = None,
        scratch_files: Mapping[str, bytes] | None = None,
        collect: Sequence[str] = (),
        stop_on_failure: bool = False,
        tracing: bool = False,
    ) -> "Batch":
        quota = _quota(command, limits)
        if job_files:  # a program's own run. Tools make do with what the host allows.
            host_limits.check_room(quota)
        return {
            "argv": tuple(command.argv),
            "env": ENVIRONMENT | command.env,
            "warm": tuple(command.warm),
            "quota": quota,
            "policy": self.policy(limits.deny_syscalls, tracing),
            "job_files": job_files or {},
            "scratch_files": dict(scratch_files or {}),
            "collect": list(collect),
            "inputs": inputs,
            "stop_on_failure": stop_on_failure,
            "resident": False,
            "serial": False,
            "may_hide": False,
            "link": "",
        }

    async def run(self, job_number: int, batch: "Batch") -> list[Outcome]:
        """The outcomes of the first few inputs. Lower job numbers are served first."""

        async def run(batch: "Batch", cell: Cell) -> list[Outcome]:
            outcomes = await cell.run(self._with_idle_left(job_number, batch))
            self._spend_idle(job_number, sum(outcome.idle_time for outcome in outcomes))
            return outcomes

        self._follow_cache()
        outcomes = await self._pool.run(job_number, partial(run, batch))
        for index, outcome in enumerate(outcomes):
            if (
                outcome.was_killed and not batch["serial"]
            ):  # perhaps by the host, which would not be the program's fault
                again: Batch = {**batch, "inputs": batch["inputs"][index : index + 1]}
                outcomes[index] = (await self._pool.run(job_number, partial(run, again)))[0]
        return outcomes

    async def run_linked(self, job_number: int, server: "Batch", test: "Batch") -> tuple[Outcome, Outcome]:
        """The two sides of a sealed test, each in a cell of its own."""

        async def run(cell: Cell) -> tuple[Outcome, Outcome]:
            serving = self._with_idle_left(job_number, server)
            served, checked = await self._partners.run_now(
                lambda other: cell.run_linked(serving, other, test)
            )
            self._spend_idle(job_number, served.idle_time - checked.busy_time)
            return served, checked

        self._follow_cache()
        outcomes = await self._pool.run(job_number, run)
        return await self._pool.run(job_number, run) if any(one.was_killed for one in outcomes) else outcomes

    def _with_idle_left(self, job_number: int, batch: "Batch") -> "Batch":
        if (idle := batch["quota"]["idle"]) is None or job_number not in self.idled:
            return batch
        return {**batch, "quota": {**batch["quota"], "idle": max(0, idle - self.idled[job_number])}}

    def _spend_idle(self, job_number: int, seconds: float) -> None:
        if seconds > 0:
            self.idled[job_number] = self.idled.get(job_number, 0) + seconds

    def lend(self) -> Cell:
        """A cell of its own for a workspace. Another is started at once, so that the next need not wait."""
        self._follow_cache()
        cell, self._spare = self._spare or self._new_cell(workspace=True), None
        self._lent.add(cell)
        self._spare = self._new_cell(workspace=True)
        self._spare.greet()
        return cell

    def take_back(self, cell: Cell, *, wait: bool = True) -> None:
        """Ends it, with all that it holds."""
        if cell in self._lent:
            self._lent.remove(cell)
            cell.hang_up()
            while self._taken_back and self._taken_back[0].reap(wait=False):
                self._taken_back.pop(0)
            if not cell.reap(wait=wait):
                self._taken_back.append(cell)

    async def run_step(self, job_number: int, cell: Cell, batch: "Batch") -> Outcome:
        """A workspace holds a worker only while a step runs. Raises CellLost if the cell is taken back."""
        host_limits.check_room(batch["quota"])
        async with self._pool.turn(job_number):
            if cell not in self._lent:
                raise CellLost("the workspace was closed")
            return await cell.step(batch)

    def is_lent(self, cell: Cell) -> bool:
        return cell in self._lent

    async def ask(self, job_number: int, batch: "Batch") -> Outcome:
        """A resident tool's answer is the stdout of an outcome that `stays`."""
        self._follow_cache()
        if batch["argv"] not in self._residents:
            self._residents[batch["argv"]] = Pool(self._resident_count, self._new_cell, self._scheduler)

        async def for_cell(cell: Cell) -> list[Outcome]:
            quota = batch["quota"].copy()
            if not cell.has_resident:  # its start is ours to pay for
                quota["time"] += RESIDENT_START_SECONDS
                quota["wall"] += RESIDENT_START_SECONDS
            return await cell.run({**batch, "quota": quota, "resident": True})

        pool = self._residents[batch["argv"]]
        outcome = (await pool.run(job_number, for_cell))[0]
        if not outcome.stays and outcome.breach not in ("time", "wall"):  # perhaps worn out, or killed
            pool.renew()
            outcome = (await pool.run(job_number, for_cell))[0]
        return outcome

    def _pools(self) -> list[Pool]:
        return [self._pool, self._partners, *self._residents.values()]

    def _follow_cache(self) -> None:
        if self._generation != self._cache.generation:
            self._generation = self._cache.generation
            self._drop_spare()
            for pool in self._pools():
                pool.renew()

    def _drop_spare(self) -> None:
        if spare := self._spare:
            self._spare = None
            self._lent.add(spare)
            self.take_back(spare)

    def close(self) -> None:
        self._drop_spare()
        for cell in list(self._lent):
            self.take_back(cell, wait=False)
        for cell in self._taken_back:
            cell.reap(wait=True)
        for pool in self._pools():
            pool.close()
        for pool in self._pools():
            pool.join()
