"""The supervisor: sets the cell up, then runs batches. It never forks a program itself."""

from __future__ import annotations

import os
from time import monotonic

from halubox.jail.cell import confinement, folders, landlock, namespaces, privileges, procfs, streams, wire
from halubox.jail.cell.dialogue import Dialogue
from halubox.jail.cell.guard import Guard
from halubox.jail.cell.kernel import (
    PR_SET_CHILD_SUBREAPER,
    PR_SET_DUMPABLE,
    PR_SET_PDEATHSIG,
    SIGINT,
    SIGKILL,
    CellError,
    describe,
    prctl,
)
from halubox.jail.cell.launchers import Launcher
from halubox.jail.cell.probe import ProbeGuard
from halubox.jail.cell.resident import Resident
from halubox.jail.cell.scratch import HostScratch, MountedScratch, Scratch
from halubox.jail.cell.watch import Run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from halubox.jail.cell.messages import Batch, Setup

MOST_LAUNCHERS = 12
# A batch is answered in part once it has taken this long or brought this much.
BATCH_SECONDS, BATCH_BYTES = 0.25, 4 << 20
SERIAL_SECONDS = 5


def _seal(setup: Setup) -> tuple[Scratch, landlock.Ruleset | None]:
    """Give up all that the supervisor does not need."""
    if setup["mode"] == "landlock":
        privileges.renounce()
        prctl(PR_SET_CHILD_SUBREAPER, 1)
        prctl(PR_SET_PDEATHSIG, SIGINT)  # not SIGKILL: nobody else would be left to clean up
        prctl(PR_SET_DUMPABLE, 0)
        scratch = HostScratch(setup["folder"])
        readable = [source for source, _ in setup["binds"]] + [scratch.job]
        hidden = [source for source, _ in setup["hidden"]]
        return scratch, landlock.Ruleset(setup["landlock_abi"], readable, hidden, scratch.work)
    if os.getpid() != 1:
        raise CellError("the supervisor is not pid 1 of its own namespace")
    if setup["mode"] == "namespaces":
        namespaces.enter_tree(setup)
    if setup["workspace"]:
        namespaces.open_loopback()
    for _, path in setup["hidden"]:
        namespaces.cover(path)
    if setup["user"] is not None:
        privileges.become(setup["user"])
    privileges.keep_capabilities(privileges.CAP_SYS_ADMIN)  # to replace the scratch mount
    prctl(PR_SET_PDEATHSIG, SIGKILL)
    prctl(PR_SET_DUMPABLE, 0)
    for _, path in setup["binds"]:
        if not os.access(path, os.R_OK):
            raise CellError(f"programs run as another user and cannot read {path}: chmod -R o+rX it")
    return MountedScratch(setup["scratch_links"]), None


class Supervisor:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._scratch, self._ruleset = _seal(setup)
        self._launchers: dict[Launcher, object] = {}
        """What each one is for. The last used comes last."""
        self._resident: Resident | None = None
        self._is_workspace = False
        self._meanwhile: Callable[[], object] = int
        """Watches a workspace's programs while a launcher starts."""
        self._last_command: object = None
        self._prepared: tuple[Launcher, bytes]
        self._has_seen_a_job = False

    def prove(self) -> None:
        """Raises CellError unless the filter and the watch both work here."""
        run = self._launch(self._setup["probe"], streams.sealed_file(b""), b"", ProbeGuard)
        assert isinstance(run.guard, ProbeGuard)
        run.guard.conclude(run.finish())

    def _expand(self, text: str) -> str:
        return text.replace("{job}", self._scratch.job).replace("{scratch}", self._scratch.work)

    def _launcher(self, batch: Batch, env: dict[str, str]) -> Launcher:
        stack, policy = batch["quota"]["stack"], batch["policy"]
        if batch["warm"]:
            argv = [self._expand(word) for word in batch["warm"]]
            env = {**env, "HALUBOX_LAUNCHER": self._setup["launcher_module"]}
        else:
            argv, env = self._setup["exec_launcher"], {}
        kind = (tuple(argv), tuple(env.items()), stack, policy["key"])
        free = [launcher for launcher in self._launchers if not launcher.is_busy]
        if launcher := next((one for one in free if self._launchers[one] == kind), None):
            del self._launchers[launcher]
        else:
            if free and len(self._launchers) >= MOST_LAUNCHERS:
                del self._launchers[free[0]]
                free[0].close()
            launcher = Launcher(argv if self._has_seen_a_job else [], env, stack, policy, self._meanwhile)
            launcher.execs = not batch["warm"]
        self._launchers[launcher] = kind
        return launcher

    def _close_spare_launchers(self) -> None:
        """Keeps one of each kind. The others would count among the processes of older programs."""
        free = [launcher for launcher in self._launchers if not launcher.is_busy]
        kept = {self._launchers[launcher]: launcher for launcher in free}.values()
        for launcher in set(free).difference(kept):
            del self._launchers[launcher]
            launcher.close()

    def _prepare(self, batch: Batch) -> tuple[Launcher, bytes]:
        """The launcher and its request, which most batches share with the one before."""
        command = (
            batch["argv"],
            batch["env"],
            batch["warm"],
            batch["quota"],
            batch["policy"]["key"],
            batch["link"],
            batch["may_hide"],
        )
        if command != self._last_command or self._is_workspace:
            env = {name: self._expand(value) for name, value in batch["env"].items()}
            launcher = self._launcher(batch, env)
            processes = None
            if not self._setup["counts_forks"]:
                # RLIMIT_NPROC counts the cell's own processes too; the keeper only if it shares our id.
                keeper = self._setup["mode"] == "namespaces" and self._setup["user"] is None
                processes = batch["quota"]["processes"] + len(self._launchers) + 1 + keeper
            argv = [self._expand(word) for word in batch["argv"]]
            request = confinement.request(
                batch, argv, env, self._scratch.work, processes, bool(self._ruleset)
            )
            self._last_command, self._prepared = command, (launcher, request)
        return self._prepared

    def _launch(
        self,
        batch: Batch,
        stdin: int,
        token_line: bytes,
        guard_class: Callable[..., Guard] = Guard,
        run_class: Callable[..., Run] = Run,
    ) -> Run:
        quota = batch["quota"]
        if not self._is_workspace:
            self._scratch.reset(quota["disk"])
        known = self._last_command
        launcher, request = self._prepare(batch)
        if (
            known is not self._last_command and not self._is_workspace
        ):  # a new launcher's imports may have written there
            self._scratch.reset(quota["disk"])
        folders.write_files(self._scratch.work, batch["scratch_files"])
        guard = guard_class(
            launcher, bool(batch["warm"]), quota["processes"], self._scratch, bool(self._ruleset)
        )
        guard.may_hide |= batch["may_hide"]
        run = (Dialogue if batch["link"] == "player" else run_class)(launcher, guard, self._scratch, quota)
        ruleset = self._ruleset.for_next_program() if self._ruleset else None
        if batch["link"] == "test" or batch["may_hide"]:
            run.keep_end_of_report()
        run.excuses_link = batch["may_hide"]
        link = wire.receive_link() if batch["link"] not in ("", "own") else []
        if isinstance(run, Dialogue):
            os.close(stdin)
            stdin, link = run.join(link), []
        run.launch(request, stdin, streams.filled_pipe(token_line), link, ruleset)
        return run

    def _ask(self, batch: Batch, message: bytes) -> dict[str, object]:
        resident = self._resident = self._resident or Resident(self._launch, batch)
        if (facts := resident.ask(message, batch["quota"])) is None:
            self._resident = None
        return facts or resident.end()

    def _run_serially(self, batch: Batch) -> list[dict[str, object]]:
        """Each test has the limits to itself. The last outcome is the process's end, if it gave no answer."""
        resident = Resident(self._launch, batch)
        outcomes: list[dict[str, object]] = []
        deadline, size = monotonic() + SERIAL_SECONDS, 0
        for stdin, token_line in batch["inputs"]:
            if (facts := resident.ask((token_line or b"\n") + stdin, batch["quota"])) is None:
                return [*outcomes, {**resident.end(), "exit_code": None, "signal": SIGKILL}]
            outcomes.append(facts)
            size += sum(len(value) for value in facts.values() if isinstance(value, bytes))
            if size > BATCH_BYTES or monotonic() > deadline:
                break
        resident.end()
        return outcomes

    def serve(self) -> None:
        self._has_seen_a_job = True
        if self._setup["workspace"]:
            from halubox.jail.cell.workspace import Workspace

            workspace = Workspace(self._scratch, self._launch)
            self._is_workspace, self._meanwhile = True, workspace.watch
            workspace.serve(self._close_spare_launchers)
        batch: Batch = wire.receive()
        changes = batch
        while True:
            if "job_files" in changes:
                self._scratch.load_job(batch["job_files"])
            wire.send(self._run_batch(batch))
            changes = wire.receive()
            batch.update(changes)

    def _run_batch(self, batch: Batch) -> list[dict[str, object]]:
        if batch["resident"]:
            return [self._ask(batch, message) for message, _ in batch["inputs"]]
        if batch["serial"]:
            return self._run_serially(batch)
        if not batch["inputs"]:  # only to have the launcher ready
            self._scratch.reset(batch["quota"]["disk"])
            self._prepare(batch)
        outcomes = []
        deadline, size = monotonic() + BATCH_SECONDS, 0
        for stdin, token_line in batch["inputs"]:
            asked = monotonic()
            run = self._launch(batch, streams.sealed_file(stdin), token_line)
            outcome = run.finish()
            if batch["link"] in ("test", "interactor"):
                outcome["busy_time"] = run.busy_since(asked)
            if batch["collect"]:
                outcome["files"] = folders.read_files(
                    self._scratch.work, batch["collect"], self._scratch.disk
                )
            outcomes.append(outcome)
            size += sum(len(value) for value in outcome.values() if isinstance(value, bytes))
            failed = outcome.get("exit_code") != 0 or "breach" in outcome
            if (
                (failed and batch["stop_on_failure"])
                or batch["collect"]
                or size > BATCH_BYTES
                or monotonic() > deadline
            ):
                break
        return outcomes


def main() -> None:
    """The supervisor's life. After any failure the cell is not trusted again, so it says why and ends."""
    setup = None
    try:
        os.set_inheritable(wire.ENGINE, False)
        os.umask(0o022)
        setup = wire.receive()
        supervisor = Supervisor(setup)
        supervisor.prove()
        wire.send([])
        supervisor.serve()
    except (EOFError, KeyboardInterrupt):
        pass
    except OSError as error:
        wire.send(describe(error))
    except Exception as error:
        wire.send(str(error) if isinstance(error, CellError) else repr(error))
    finally:
        try:
            if setup and setup["mode"] == "landlock":  # elsewhere all dies with pid 1
                procfs.end_own_descendants()
                folders.remove(setup["folder"])
        finally:
            os._exit(0)
