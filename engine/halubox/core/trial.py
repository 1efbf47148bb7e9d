"""One job, from its source to its result."""

from bisect import insort
from collections import deque
from collections.abc import Callable
from functools import cache, partial

from msgspec import UNSET, structs

from halubox.core.builds import build_program
from halubox.core.cache import key_of
from halubox.core.examiner import Examiner
from halubox.core.files import matching
from halubox.core.grader import Grader, program_for
from halubox.core.ledger import Ledger
from halubox.core.output_checker import OutputChecker
from halubox.core.scheduler import Scheduler
from halubox.core.starts import Starts
from halubox.core.tools import BuildLimitError, JobTools, Repeat, Shared
from halubox.grading.verdicts import Finding, of_compiler
from halubox.model.errors import HaluboxError, InputError, SandboxError
from halubox.model.jobs import Interactor, Job, Test
from halubox.model.results import Compilation, Error, Result, TestResult
from halubox.plugins.bugs import BUGS, blame, log_bug
from halubox.runner import Attempt, Build, Plan, Program, Runner

# Tests go to a cell in batches, sized from the last one to take about this long.
BATCH_SECONDS = 0.1
FIRST_BATCH, LARGEST_BATCH, BATCH_INPUT_CHARS = 4, 256, 4 << 20
TIMEOUTS_WORTH_A_HINT = 5


def our_fault(error: BaseException, runner: Runner | None = None) -> Error:
    """`runner` is the one that was at work."""
    name = "SandboxError" if isinstance(error, SandboxError) else type(error).__name__
    if isinstance(error, HaluboxError | BuildLimitError):
        return Error(name, str(error))
    if isinstance(error, OSError | MemoryError):  # more likely the host's state than a bug
        return Error(name, log_bug("the sandbox failed, not the program", error))
    return Error(name, blame(error, type(runner) if runner else None))


class Trial:
    def __init__(
        self,
        shared: Shared,
        scheduler: Scheduler,
        runner: Runner,
        job: Job,
        job_number: int,
        *,
        is_aside: bool = False,
    ) -> None:
        """An aside is run for what it tells about another job's test."""
        self._is_aside = is_aside
        self._shared = shared
        self._scheduler = scheduler
        self._runner = runner
        self._job = job
        self._job_number = job_number
        self._tools = JobTools(shared, runner, job_number, job.limits, job.files)
        checker = (
            OutputChecker(shared, scheduler, job_number, job.checker, job.tests) if job.checker else None
        )
        self._grader = Grader(runner, self._tools, job.compare, checker.difference if checker else None)
        self._starts = Starts(shared.cells, self._grader, job, job_number)
        self._timeouts: list[int] = []
        self._waiting = deque(range(len(job.tests)))
        self._results = Ledger(job)
        self._batch_size = FIRST_BATCH
        self._copies = 1
        self._end = len(job.tests)
        """Tests from here on are skipped."""
        self._builds: dict[tuple[str, ...] | None, tuple[Program, Build]] = {}
        """By the names served. Code tests seldom share theirs, so those are not kept."""
        self._compilations: dict[int, Compilation] = {}
        self._invalid_test: InputError | None = None
        self._examiner = Examiner(shared, runner, self._tools, job, self._run_aside)

    async def run(self) -> Result:
        if len(self._waiting) == 1:
            await self._run_waiting_tests(lambda: None)
        else:
            await self._scheduler.run_copies(self._run_waiting_tests)
        if self._invalid_test:
            raise self._invalid_test
        tests = [
            (index < self._end and self._results.get(index)) or await self._skipped(index)
            for index in range(len(self._job.tests))
        ]
        return await self._conclude(tests)

    async def _skipped(self, index: int) -> TestResult:
        """It too says why it could not be sealed, so that no solution can hide that by failing early."""
        test, result = self._job.tests[index], TestResult(name=self._name(index), verdict="skipped")
        if test.code is not None and self._job.sealed:
            result.why_unsealed = (await self._plan(test)).obstacle or UNSET
        return result

    def _name(self, index: int) -> str:
        return self._job.tests[index].name or str(index + 1)

    async def _run_waiting_tests(self, start_copy: Callable[[], object]) -> None:
        while self._waiting and self._waiting[0] < self._end:
            indices = self._take_batch()
            try:
                await self._run_batch(indices, start_copy)
            except InputError as error:  # raised later, as a task group would wrap it
                self._invalid_test, self._end = InputError(f"test {self._name(indices[0])}: {error}"), 0
            except BUGS as error:  # a runner's bug too: none of it is the program's fault
                index = next((index for index in indices if index not in self._results), indices[-1])
                fault = our_fault(error, self._runner)
                self._results.add(
                    index, TestResult(name=self._name(index), verdict="sandbox_error", error=fault)
                )
                self._end = min(self._end, index + 1)

    def _take_batch(self) -> list[int]:
        """Tests that share a program, leaving idle workers their part."""
        share = -(-len(self._waiting) // (self._copies + max(0, self._shared.cells.idle_workers - 1)))
        indices = [self._waiting.popleft()]
        self._fill(indices, min(share, self._batch_size))
        return indices

    def _fill(self, indices: list[int], size: int) -> None:
        tests, waiting = self._job.tests, self._waiting
        first, chars = tests[indices[0]], sum(len(tests[index].input or "") for index in indices)
        while (
            waiting
            and len(indices) < size
            and _program_of(tests[waiting[0]]) == _program_of(first)
            and chars < BATCH_INPUT_CHARS
        ):
            indices.append(waiting.popleft())
            chars += len(tests[indices[-1]].input or "")

    def _spread(self, start_copy: Callable[[], object]) -> None:
        if self._waiting and self._shared.cells.idle_workers > 1:
            self._copies += 1
            start_copy()

    async def _build(self, program: Program, index: int) -> Build:
        if (
            program.serves in self._builds
            and program.test_code is None
            and self._builds[program.serves][0] == program
        ):
            return self._builds[program.serves][1]
        build, compilation = await build_program(
            self._shared, self._runner, program, self._job_number, self._job.limits
        )
        if compilation:
            self._compilations[index] = compilation.after(self._compilations.get(index))
        if program.test_code is None:
            self._builds[program.serves] = program, build
        return build

    async def _compiles(self, program: Program) -> bool:
        """By a build that the result does not show."""
        build, _ = await build_program(
            self._shared, self._runner, program, self._job_number, self._job.limits
        )
        return not build.fault

    async def _plan(self, test: Test) -> Plan:
        code, prompt = test.code or "", test.prompt or ""
        key = key_of(self._runner.name, code, prompt)
        return await self._shared.plans.get(key, partial(self._runner.plan, code, prompt, self._tools))

    async def _run_batch(self, indices: list[int], start_copy: Callable[[], object]) -> None:
        job, first = self._job, self._job.tests[indices[0]]
        program, obstacle = program_for(job, first), ""
        if first.code is not None:  # the next test has a build of its own, which need not wait
            self._spread(start_copy)
        if first.code is not None and job.sealed and not (obstacle := (await self._plan(first)).obstacle):
            if not self._runner.seals_itself:
                return await self._run_sealed(indices, program)
            program = structs.replace(program, sealed=True, logs_calls=job.log_calls)
        build = await self._build(program, indices[0])
        if build.fault:
            for index in indices:
                self._record(index, _unrun(self._name(index), of_compiler(build.fault, program)), obstacle)
            return
        if job.interactor:
            self._spread(start_copy)
            return await self._run_interactive(indices, program, build, job.interactor)
        command = self._runner.command(build, job.limits)
        if self._starts.shares(command):
            self._fill(indices, LARGEST_BATCH)
        if program.test_code is None:
            self._spread(start_copy)
        tests = [job.tests[index] for index in indices]
        inputs = [self._grader.feed(test, program, build) for test in tests]
        outcomes = await self._starts.run(command, build, tests, inputs)
        if len(outcomes) < len(indices):
            self._waiting = deque(sorted([*indices[len(outcomes) :], *self._waiting]))
        pace = sum(outcome.wall_time for outcome in outcomes) / len(outcomes)
        self._batch_size = max(
            1, min(int(BATCH_SECONDS / max(pace, 1e-4)), 4 * self._batch_size, LARGEST_BATCH)
        )
        for index, test, fed, outcome in zip(indices, tests, inputs, outcomes, strict=False):
            if index >= self._end:
                break
            attempt = Attempt(program, build, job.limits, outcome)
            result = await self._grader.grade(self._name(index), test, attempt, fed)
            # A program that crashes as it loads must not hide that its test checks nothing.
            may_be_idle = result.verdict == "passed" or (
                result.verdict == "runtime_error" and not self._runner.compiled
            )
            if test.code is not None and may_be_idle and not self._is_aside:
                await self._examiner.refuse_if_idle(test, outcome)
            if program.logs_calls:
                from halubox.core.sealed import read_log

                read_log(result, outcome.report, job, self._runner)
            self._keep(index, result, attempt, partial(self._starts.repeat, test, fed), obstacle)

    async def _run_sealed(self, indices: list[int], program: Program) -> None:
        from halubox.core.sealed import SealedTest

        job = self._job
        sealed = SealedTest(self._shared.cells, self._starts, self._grader, job, self._job_number, program)
        plan = await self._plan(job.tests[indices[0]])
        unbuilt = await sealed.build(plan, partial(self._build, index=indices[0]), self._compiles)
        for index in indices:
            if unbuilt:
                self._record(index, _unrun(self._name(index), unbuilt))
            elif index < self._end:
                result, attempt = await sealed.run(self._name(index), job.tests[index])
                self._keep(index, result, attempt, partial(sealed.repeat, job.tests[index]))

    async def _run_interactive(
        self, indices: list[int], program: Program, build: Build, interactor: Interactor
    ) -> None:
        from halubox.core.interaction import Interaction

        job = self._job
        talk = Interaction(self._shared, self._starts, self._grader, job, self._job_number, interactor)
        for index in indices:
            if index < self._end:
                result, attempt = await talk.run(self._name(index), job.tests[index], program, build)
                self._keep(index, result, attempt, partial(talk.repeat, job.tests[index]))

    async def _run_aside(self, tests: list[Test], **changes: object) -> Result:
        """A job that differs from this one."""
        job = structs.replace(self._job, tests=tests, diagnose=False, find_difference=False, **changes)
        trial = Trial(self._shared, self._scheduler, self._runner, job, self._job_number, is_aside=True)
        return await trial.run()

    def _keep(
        self, index: int, result: TestResult, attempt: Attempt, repeat: Repeat, obstacle: str = ""
    ) -> None:
        job = self._job
        if job.fetch:
            result.files = matching(attempt.outcome.files, job.fetch)
        self._record(index, result, obstacle)
        self._examiner.note(index, result, attempt, repeat)

    def _record(self, index: int, result: TestResult, obstacle: str = "") -> None:
        if self._job.tests[index].code is not None and result.sealed is None:
            result.sealed = self._job.sealed and not obstacle
        result.why_unsealed = obstacle or UNSET
        self._results.add(index, result)
        if index not in (self._results.first_failure, next(iter(self._compilations), None)):
            self._compilations.pop(index, None)  # the result will not show it
        if result.verdict != "passed" and (self._job.fail_fast or self._source_is_broken(index, result)):
            self._end = min(self._end, index + 1)
        if result.error and result.error.name == "idle_limit":  # The job has none left for later tests.
            self._end = min(self._end, index + 1)
        elif result.verdict == "time_limit":
            insort(self._timeouts, index)
            most = self._job.max_timeouts
            if most and len(self._timeouts) >= most:
                self._end = min(self._end, self._timeouts[most - 1] + 1)
            elif not most and len(self._timeouts) == TIMEOUTS_WORTH_A_HINT and self._waiting:
                _hint_at_max_timeouts()

    def _source_is_broken(self, index: int, result: TestResult) -> bool:
        """The tests all share a program, and it does not compile."""
        tests = self._job.tests
        if index or result.verdict != "compile_error":
            return False
        return all(test.code is None and test.call == tests[0].call for test in tests)

    async def _conclude(self, tests: list[TestResult]) -> Result:
        job = self._job
        failures = [
            (index, test) for index, test in enumerate(tests) if test.verdict not in ("passed", "skipped")
        ]
        index, deciding = failures[0] if failures else (0, tests[0])
        compilation = self._compilations.get(index) or next(iter(self._compilations.values()), None)
        if deciding.verdict == "compile_error" and not compilation:
            output = self._builds[None][1].output if None in self._builds else ""
            compilation = Compilation(deciding.stderr or output, deciding.wall_time)
        passes_unsealed = bool(failures) and not self._is_aside and await self._examiner.examine(tests, index)
        if self._source_is_broken(index, deciding):
            tests[0] = TestResult(name=deciding.name, verdict="skipped")
        return Result(
            id=job.id,
            language=self._runner.name,
            isolation=self._shared.cells.mode,
            compare=job.compare.rule,
            verdict=deciding.verdict,
            passed=sum(test.verdict == "passed" for test in tests),
            total=len(tests),
            error=deciding.error,
            hallucination=deciding.hallucination,
            invented=self._examiner.invented or UNSET,
            task_fault=self._examiner.task_fault or UNSET,
            passes_unsealed=passes_unsealed or UNSET,
            compile=compilation,
            tests=tests,
        )


def _program_of(test: Test) -> tuple[str | None, ...]:
    return test.code, test.prompt, test.call


@cache
def _hint_at_max_timeouts() -> None:
    import logging

    logging.getLogger("halubox").warning(
        "a program ran out of time in test after test; set max_timeouts (--max-timeouts) to skip the rest"
    )


def _unrun(name: str, finding: Finding) -> TestResult:
    return TestResult(
        name=name, verdict=finding.verdict, error=finding.error, hallucination=finding.hallucination
    )
