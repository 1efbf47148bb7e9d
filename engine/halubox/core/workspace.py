"""A private folder and an interpreter that last across steps, in a cell of their own."""

import binascii
import os
import re
import shlex
from collections.abc import Mapping, Sequence

import anyio
from msgspec import structs

from halubox.core.cells import ENVIRONMENT
from halubox.core.grader import describe
from halubox.core.tools import JobTools, Shared
from halubox.grading.verdicts import PASSED, of_breach, of_failure
from halubox.jail.handle import CellLost
from halubox.model.errors import InputError, SandboxError
from halubox.model.jobs import Test
from halubox.model.limits import MIB, Limits
from halubox.model.outcome import Outcome
from halubox.model.results import Step
from halubox.plugins.languages import syntax_of
from halubox.runner import Attempt, Build, Command, Fault, Program, Runner
from halubox.validation.fields import as_argument, as_text, check_keys, wrong
from halubox.validation.files import as_bytes
from halubox.validation.jobs import MAX_SOURCE, as_code
from halubox.validation.settings import parse_limits

LIMITS = Limits(time=30, memory=1024, disk=256, processes=128)
STEP_LIMITS = ("time", "wall", "output")
"""The others hold for the workspace as a whole."""
MOST_STEPS = 16
"""At once, in one workspace. More wait for their turn."""
_IMAGE = re.compile(rb"\nimage ([0-9a-f]++)\n")
"""How an interpreter reports a PNG image."""

LimitsLike = Limits | Mapping[str, object] | None


def _script(command: Sequence[str], cwd: str | None, env: Mapping[str, str] | None) -> bytes:
    """A shell finds the command, and says why if it cannot. Every word is quoted, and so stays text."""
    if not isinstance(command, list | tuple) or not command:
        raise wrong("command", command, 'a list of words, such as ["bash", "-c", "ls"]')
    for name in env or {}:
        if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
            raise wrong("a name in env", name, "made of letters, digits and underscores")
    lines = ["exec 3>&- 4<&-"]
    lines += [f"cd -- {shlex.quote(as_argument(cwd, 'cwd'))} || exit"] if cwd else []
    lines += [
        f"export {name}={shlex.quote(as_text(value, name, MAX_SOURCE))}"
        for name, value in (env or {}).items()
    ]
    lines.append(f"exec {shlex.join(as_text(word, 'a word of the command', MAX_SOURCE) for word in command)}")
    if "\0" in (script := "\n".join(lines)):
        raise InputError("a command cannot hold a NUL character; give such data as stdin")
    return f"{script}\n".encode()


class AsyncWorkspace:
    """Steps may overlap, but the interpreter takes one at a time. Cancelling a step ends its processes."""

    def __init__(self, shared: Shared, job_number: int, limits: LimitsLike) -> None:
        self._shared, self._job_number = shared, job_number
        self._limits = parse_limits(limits, LIMITS)
        shared.cells.policy(self._limits.deny_syscalls)
        self._runners = shared.registry.working()
        self._env = {name: value for runner in self._runners for name, value in runner.environment().items()}
        own = [os.path.dirname(runner.executable) for runner in self._runners]
        folders = [*self._env.get("PATH", "").split(":")[:1], *own, *ENVIRONMENT["PATH"].split(":")]
        self._env["PATH"] = ":".join(dict.fromkeys(filter(None, folders)))
        self._env["TAR_OPTIONS"] = "--no-same-owner"  # In `landlock` mode tar may take itself for root.
        self._interpreting = anyio.Lock(fast_acquire=True)
        self._places = anyio.Semaphore(MOST_STEPS, fast_acquire=True)
        self._steps: set[anyio.CancelScope] = set()
        self.has_variables = False
        """Whether the interpreter outlived its last step."""
        self._cell = shared.cells.lend()

    async def start(self) -> None:
        try:
            await self._cell.ready()
        except BaseException:
            self.close()
            raise

    def close(self, *, wait: bool = True) -> None:
        """Steps under way end at once with InputError. `wait` is for the last of its processes to end."""
        for step in self._steps:
            step.cancel()
        self._shared.cells.take_back(self._cell, wait=wait)

    @property
    def is_open(self) -> bool:
        return self._shared.cells.is_lent(self._cell)

    async def _run(self, step: str, command: Command, limits: Limits, fed: tuple[bytes, bytes]) -> Outcome:
        cells = self._shared.cells
        batch = cells.batch(command, limits, [fed])
        batch["step"], batch["background_time"] = step, self._limits.time
        batch["quota"]["stderr_kept"] = min(batch["quota"]["output"], 16 * MIB)
        with anyio.CancelScope() as scope:
            self._steps.add(scope)
            try:
                async with self._places:
                    if self.is_open:
                        return await cells.run_step(self._job_number, self._cell, batch)
            except CellLost:
                if self.is_open:
                    self.close()
                    raise
            finally:
                self._steps.remove(scope)
        raise InputError("this workspace is closed: open a new one")

    def _limits_of_step(self, given: LimitsLike) -> Limits:
        if isinstance(given, Limits):
            given = {key: getattr(given, key) for key in STEP_LIMITS}
        if isinstance(given, Mapping):
            check_keys(given, STEP_LIMITS, "a step's limits (give the others to `workspace`)")
        return parse_limits(given, self._limits)

    async def exec(
        self,
        command: Sequence[str],
        *,
        stdin: str | bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        limits: LimitsLike = None,
    ) -> Step:
        """Run a command. What it leaves running goes on in the background, within the workspace's limits."""
        script, chosen = _script(command, cwd, env), self._limits_of_step(limits)
        shell = Command(("/bin/sh", "/dev/fd/4"), self._env)
        outcome = await self._run("exec", shell, chosen, (_as_data(stdin, "stdin"), script))
        return _step("exec", Program(""), outcome, chosen, None)

    async def python(self, code: str, *, limits: LimitsLike = None) -> Step:
        """Run code in the one interpreter, which keeps its variables. A last expression is printed.

        The figures that it shows are the result's `files`.
        """
        program, chosen = Program(as_code(code, "code")), self._limits_of_step(limits)
        found = ((runner, command) for runner in self._runners if (command := runner.interpreter()))
        runner, command = next(found, (None, None))
        if runner is None or command is None:
            raise SandboxError("no runner with an interpreter works here; `sandbox doctor` says why")
        command = structs.replace(command, env=command.env | self._env)
        async with self._interpreting:
            self.has_variables = False
            outcome = await self._run("interpret", command, chosen, (program.source.encode(), b""))
            self.has_variables = outcome.stays
        images = [binascii.a2b_hex(image) for image in _IMAGE.findall(outcome.report) if len(image) % 2 == 0]
        fault = None
        if outcome.exit_code != 0 and not outcome.breach:
            tools = JobTools(self._shared, runner, self._job_number, chosen)
            fault = await runner.explain(Attempt(program, Build(), chosen, outcome), tools)
        step = _step(runner.name, program, outcome, chosen, fault)
        if step.error and step.hallucination:
            _excuse(step, program, runner)
        step.files = {f"figure-{number}.png": image for number, image in enumerate(images, 1)} or None
        return step

    async def read(self, path: str) -> bytes:
        """Raises OSError as `open` does. A path or a link that leads out gives PermissionError."""
        return await self._transfer("read", path, b"")

    async def write(self, path: str, content: str | bytes) -> None:
        """Folders are made as needed. It raises as `read` does."""
        await self._transfer("write", path, _as_data(content, "content"))

    async def _transfer(self, step: str, path: str, data: bytes) -> bytes:
        path = as_argument(os.fspath(path), "path")
        outcome = await self._run(step, Command((path,)), self._limits, (data, b""))
        if outcome.exit_code:
            raise OSError(outcome.exit_code, os.strerror(outcome.exit_code), path)
        return outcome.stdout


def _as_data(content: object, place: str) -> bytes:
    if not isinstance(content, str | bytes | bytearray):
        raise wrong(place, content, "text or bytes")
    return as_bytes(content, place)


def _excuse(step: Step, program: Program, runner: Runner) -> None:
    """A real package that is not installed is no hallucination, and comes with the remedy."""
    from halubox.grading.causes import of_run

    assert step.error and step.hallucination
    kind, syntax = step.hallucination.subcategory, syntax_of(runner.name)
    _, excuse = of_run(step.error, kind, program.source, Test(input=""), syntax, runner.toolchain.libraries)
    if excuse:
        step.error = structs.replace(step.error, message=f"{step.error.message}\n{excuse}")
        step.hallucination = None


def _step(name: str, program: Program, outcome: Outcome, limits: Limits, fault: Fault | None) -> Step:
    if outcome.breach:
        finding = of_breach(outcome, limits)
    else:
        finding = PASSED if outcome.exit_code == 0 else of_failure(program, outcome, fault, None)
    result = describe(name, Test(input=""), outcome, finding, None)
    for breach in outcome.background_breaches:
        cause = "a forbidden system call" if breach == "syscall" else f"the workspace's {breach} limit"
        gap = "\n" * (result.stderr[-1:] not in ("", "\n"))
        result.stderr += f"{gap}sandbox: a background process was ended by {cause}\n"
    return Step(**structs.asdict(result), interpreter_lost=outcome.interpreter_lost)
