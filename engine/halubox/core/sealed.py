"""A sealed test: the solution serves calls in one cell, and the test runs on stand-ins in another."""

from collections.abc import Awaitable, Callable
from signal import SIGPIPE

from msgspec import structs

from halubox.core.cells import Cells
from halubox.core.grader import Fed, Grader, describe, ended_by, has_proof, share_of_cases
from halubox.core.starts import Starts
from halubox.grading.link import LONGEST_LOGGED, Log
from halubox.grading.verdicts import PASSED, Finding, clipped_difference, of_breach, of_compiler
from halubox.model.errors import idle_test_error
from halubox.model.jobs import Job, Test
from halubox.model.limits import Limits
from halubox.model.outcome import Outcome
from halubox.model.results import Difference, TestResult
from halubox.runner import Attempt, Build, Command, Plan, Program, Runner

SECONDS_A_CALL = 5e-4
"""Of the link, generously. A test whose calls may so have used up its time is run again with more."""
TIME_FOR_MANY_CALLS = 10
MOST_EXTENSIONS = 2


def read_log(result: TestResult, report: bytes, job: Job, runner: Runner) -> None:
    """Adds to a result what its stand-in logged."""
    log = Log(report)
    if job.log_calls:
        whole = (call for call in log.calls() if len(call.arguments) < LONGEST_LOGGED // 2)
        result.calls = [(call.name, call.arguments) for call in whole if call.returned is not None]
    if result.verdict != "passed":
        logged, own = log.difference(runner.spell) or Difference(), result.difference or Difference()
        result.difference = clipped_difference(
            Difference(logged.call, own.expected or logged.expected, own.actual or logged.actual)
        )


class SealedTest:
    """For one test's code and one solution."""

    def __init__(
        self, cells: Cells, starts: Starts, grader: Grader, job: Job, job_number: int, program: Program
    ) -> None:
        self._cells, self._starts, self._grader = cells, starts, grader
        self._job, self._job_number, self._program = job, job_number, program
        self._server: tuple[Program, Build]
        self._checks: tuple[Program, Build]

    async def build(
        self,
        plan: Plan,
        build: Callable[[Program], Awaitable[Build]],
        compiles: Callable[[Program], Awaitable[bool]],
    ) -> Finding | None:
        """Builds both sides, or says why one does not compile."""
        whole = self._program
        if plan.builds_whole and (fault := (await build(whole)).fault):
            return of_compiler(fault, whole)
        source = f"{whole.source}\n{plan.closing}" if plan.closing else whole.source
        server = structs.replace(whole, source=source, test_code=None, serves=plan.names, prompt=plan.prompt)
        self._server = server, await build(server)
        if fault := self._server[1].fault:
            finding = of_compiler(fault, whole)
            if not fault.mismatch:
                return finding
        else:
            stand_in = self._grader.runner.stand_in(plan, self._server[1].interface)
            checks = structs.replace(whole, source=stand_in, stands_in=True)
            self._checks = checks, await build(checks)
            if not (fault := self._checks[1].fault):
                return None
            finding = _without_line(of_compiler(fault, checks))
        if not finding.error or not await compiles(whole):
            return finding
        # A cheat or a limit of sealing is no hallucination.
        message = f"{finding.error.message}\nIt compiles with its test unsealed, but not behind the link."
        return Finding(finding.verdict, structs.replace(finding.error, message=message))

    async def run(self, name: str, test: Test) -> tuple[TestResult, Attempt]:
        """The result, and the solution's run."""
        runner, limits = self._grader.runner, self._job.limits
        commands = runner.command(self._server[1], limits), runner.command(self._checks[1], limits)
        served, checked, fed = await self._run_patiently(test, commands)
        plainer = commands[0].fallback or commands[0], commands[1].fallback or commands[1]
        # CPU time is the program's own however it was forked, and an endless loop must not cost two limits.
        is_sure = _passes(served, checked, fed) and not self._starts.is_close(served)
        if plainer != commands and not is_sure and "time" not in (served.breach, checked.breach):
            served, checked, fed = await self._run_patiently(test, plainer)
        solution = Attempt(*self._server, self._job.limits, served)
        checks = Attempt(*self._checks, self._job.limits, checked)
        finding, deciding = await self._finding(solution, checks, fed)
        shown = structs.replace(
            served,
            exit_code=deciding.exit_code,
            signal=deciding.signal,
            stdout=served.stdout + checked.stdout,
            stderr=served.stderr + checked.stderr,
        )
        result = describe(name, test, shown, finding, None)
        result.sealed, result.cases = True, runner.cases(checks)
        if served.exit_code == 0 and not (served.breach or checked.breach) and Log(checked.report).has_answer:
            result.share = share_of_cases(checked, fed)
        read_log(result, checked.report, self._job, runner)
        return result, solution

    async def _run_patiently(
        self, test: Test, commands: tuple[Command, Command]
    ) -> tuple[Outcome, Outcome, Fed]:
        limits = self._job.limits
        served, checked, fed = await self._run(test, self._server[1], commands, limits)
        for _ in range(MOST_EXTENSIONS):
            if (longer := _extended(self._job.limits, limits, served, checked)) is None:
                break
            limits = longer
            served, checked, fed = await self._run(test, self._server[1], commands, limits)
        return served, checked, fed

    async def repeat(
        self, test: Test, build: Build, command: Command, limits: Limits, tracing: bool
    ) -> Outcome:
        """The failed test again, with another build of the solution."""
        checks = self._grader.runner.command(self._checks[1], limits)
        return (await self._run(test, build, (command, checks.fallback or checks), limits, tracing))[0]

    async def _run(
        self,
        test: Test,
        server: Build,
        commands: tuple[Command, Command],
        limits: Limits,
        tracing: bool = False,
    ) -> tuple[Outcome, Outcome, Fed]:
        fed = self._grader.feed(test, *self._checks)
        serving = self._starts.batch(commands[0], server, test, [(fed[0], b"")], limits, tracing=tracing)
        # The test waits for the solution, whose limit must be the one that is reached.
        patient = structs.replace(limits, wall=4 * limits.wall_seconds, idle=None)
        checking = self._starts.batch(commands[1], self._checks[1], test, [fed], patient)
        serving["link"], checking["link"], checking["collect"] = "server", "test", []
        return *await self._cells.run_linked(self._job_number, serving, checking), fed

    async def _finding(self, solution: Attempt, checks: Attempt, fed: Fed) -> tuple[Finding, Outcome]:
        """With the outcome of the side that failed first."""
        served, checked, log = solution.outcome, checks.outcome, Log(checks.outcome.report)
        if has_proof(checked, fed) and not log.requests:
            raise idle_test_error()
        for side in (solution, checks):
            if side.outcome.breach:
                return of_breach(side.outcome, side.limits), side.outcome
        if _passes(served, checked, fed) and log.has_answer:
            return PASSED, served
        relayed = next((event for event in checks.events if event.get("kind") == "relayed"), None)
        is_solutions = served.exit_code != 0 and (has_proof(checked, fed) or not log.has_answer)
        if relayed is None and checked.signal != SIGPIPE and not is_solutions:
            return _without_line(await self._grader.failure(checks, None)), checked
        # The solution's run is explained as a part of the whole program, in which lines count on.
        solution = structs.replace(solution, program=self._program)
        line = (relayed or {}).get("test_line")
        if relayed and line is None and (own := (await self._grader.failure(checks, None)).error):
            # A compiled stand-in knows only addresses, which its runner turns into a line.
            line = own.test_line and own.test_line + checks.program.source_lines
        test_line = (
            line - checks.program.source_lines + self._program.source_lines if type(line) is int else None
        )
        if relayed and relayed.get("error") and log.last_error:
            solution = ended_by(solution, log.last_error, test_line)
        finding = await self._grader.failure(solution, None)
        if finding.error and not finding.error.test_line and type(line) is int:
            error = structs.replace(finding.error, test_line=line - checks.program.source_lines)
            finding = structs.replace(finding, error=error)
        return finding, solution.outcome


def _extended(given: Limits, used: Limits, served: Outcome, checked: Outcome) -> Limits | None:
    """Longer limits, if it may have been the link or the wait for the test that used these up."""
    is_late = not {"time", "wall"}.isdisjoint((served.breach, checked.breach))
    if is_late and used.time == given.time and Log(checked.report).requests * SECONDS_A_CALL > given.time:
        return structs.replace(
            given, time=TIME_FOR_MANY_CALLS * given.time, wall=TIME_FOR_MANY_CALLS * given.wall_seconds
        )
    return wall_for_waiting(given, used, served, checked)


def wall_for_waiting(given: Limits, used: Limits, served: Outcome, checked: Outcome) -> Limits | None:
    """A longer wall or idle limit, if much of it may have gone to waiting for the other cell."""
    if served.breach == "idle" and used.idle and checked.busy_time > used.idle / 2:
        return structs.replace(used, idle=used.idle + 2 * checked.busy_time)
    if served.breach == "wall" and used.wall_seconds - checked.busy_time < 0.9 * given.wall_seconds:
        return structs.replace(used, wall=used.wall_seconds + 2 * checked.busy_time)
    return None


def _passes(served: Outcome, checked: Outcome, fed: Fed) -> bool:
    return served.exit_code == 0 and not (served.breach or checked.breach) and has_proof(checked, fed)


def _without_line(finding: Finding) -> Finding:
    """On the test's side, a line of the source is one of the stand-in's."""
    if finding.error and finding.error.file is None:
        return structs.replace(finding, error=structs.replace(finding.error, line=None))
    return finding
