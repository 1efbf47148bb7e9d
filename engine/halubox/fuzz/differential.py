"""One program against its reference, from seeds or a generator to a shrunk counterexample."""

from collections.abc import Iterator

from msgspec import UNSET, Struct, structs

from halubox.fuzz.generator import Generator
from halubox.fuzz.harness import Harness, Seeds
from halubox.fuzz.oracle import UNSTEADY, Dropped, Oracle
from halubox.fuzz.reach import hints_in
from halubox.fuzz.seeds import MOST_SEEDS, portable_seeds
from halubox.fuzz.shrink import Failing, shrink
from halubox.fuzz.space import Space
from halubox.fuzz.suite import PROBES, Suite, draw_suite, drawing_from, infer_space
from halubox.fuzz.trials import LIMIT_VERDICTS, PATIENCE, reason, run_one
from halubox.grading import intervals, values
from halubox.model.errors import InputError
from halubox.model.jobs import Job, Test
from halubox.model.results import Error, Hallucination, TestResult
from halubox.model.taxonomy import Verdict
from halubox.sandbox import Sandbox

COUNT = 150
SHOWN_CHARS = 4000


class Campaign(Struct, frozen=True, kw_only=True):
    """The program's job holds the seed tests, the limits and the comparison. The others need no tests."""

    program: Job
    reference: Job
    generator: Job | None = None
    validator: Job | None = None
    call: str | None = None
    reference_call: str | None = None
    count: int = COUNT
    seed: int = 0
    wide: bool = False


class Findings(Struct, kw_only=True):
    verdict: Verdict = "passed"
    """The verdict, error and label are the counterexample's."""
    passed: int
    total: int
    skipped: int
    """Left out after repeated limits. They count in `total`, as not passed."""
    counterexample: Test | None = None
    original: Test | None = None
    """The counterexample before it was shrunk."""
    beyond: list[str] | None = None
    """The ways in which the counterexample goes beyond the seeds. None if a generator made it."""
    actual: str | None = None
    error: Error | None = None
    hallucination: Hallucination | None = None
    seed: int
    inputs: str
    """How they were made."""
    distinct: int
    dropped: Dropped
    warnings: list[str]


class Report(Findings, kw_only=True):
    schema: int = 1
    pass_rate: float
    alpha: float
    epsilon_e: float
    lower_bound: float
    entailed: bool


def with_bound(findings: Findings, alpha: float, epsilon_e: float) -> Report:
    lower = intervals.lower_bound(findings.passed, findings.total, epsilon_e)
    report = Report(
        **structs.asdict(findings),
        pass_rate=findings.passed / findings.total,
        alpha=alpha,
        epsilon_e=epsilon_e,
        lower_bound=lower,
        entailed=lower >= 1 - alpha,
    )
    if not intervals.is_entailed(report.total, report.total, alpha, epsilon_e):
        report.warnings.append(f"{report.total} tests are too few to show entailment at alpha {alpha:g}.")
    return report


class _Run:
    def __init__(self, box: Sandbox, campaign: Campaign) -> None:
        self.box, self.campaign, self.warnings = box, campaign, list[str]()
        self.space: Space | None = None
        program, seed = campaign.program, str(campaign.seed)
        if not program.tests and campaign.generator is None:
            raise InputError("fuzzing needs seed tests or a generator")
        reference = structs.replace(
            program, language=campaign.reference.language, source=campaign.reference.source
        )
        seeds = portable_seeds(box, program, reference, campaign.call) if program.tests else None
        call = seeds.harness.call if seeds else campaign.call
        generator = campaign.generator and Generator(box, campaign.generator, call, seed)
        self.harness = generator.harness if generator else Harness(call)
        if campaign.reference_call and not self.harness.call:
            raise InputError("--reference-call is for call tests, and these are stdin tests")
        self.oracle = Oracle(
            box,
            self.harness,
            reference,
            reference_call=campaign.reference_call,
            validator=campaign.validator,
            examples=seeds.answers if seeds else (),
            translated=campaign.reference.language != program.language,
        )
        given = [test for test in program.tests if test.code is None and test.call == self.harness.call]
        self.given = given[:MOST_SEEDS]
        if failure := self.oracle.first_failure(self.given):
            self.warnings.append(f"The reference fails a seed test ({failure}); it may be the wrong one.")
        if generator:
            self.oracle.learn_spelling(program, lambda: generator.draw(PROBES))
            self.suite, self.how = draw_suite(self.oracle, generator.draw, campaign.count), "the generator"
            if not generator.is_seeded:
                self.warnings.append("The generator gives other inputs for the same seed, so runs differ.")
        elif seeds:
            self.space = infer_space(self.oracle, seeds, hints_in(reference), seed, wide=campaign.wide)
            probes = drawing_from(self.space, f"spelling {seed}")
            self.oracle.learn_spelling(program, lambda: probes(PROBES))
            self.suite = draw_suite(self.oracle, drawing_from(self.space, seed), campaign.count)
            self.how = f"inferred from {len(seeds.inputs)} seed(s): {self.space.describe()}"

    def _is_fair(self, results: list[TestResult]) -> bool:
        suspects = [failing.test for failing in self.failures(results)]
        return results[0].verdict == "compile_error" or self.oracle.is_steady(suspects)

    def results(self) -> list[TestResult]:
        results = run_one(self.box, self.campaign.program, self.suite.tests)
        if not self._is_fair(results):
            self.suite.keep_steady(self.oracle)
            results = run_one(self.box, self.campaign.program, self.suite.tests)
            if not self._is_fair(results):
                raise InputError(UNSTEADY)
        return results

    def doubts(self) -> Iterator[str]:
        """About a program that passed every generated test."""
        program, tests = self.campaign.program, self.suite.tests
        results = run_one(self.box, program, self.given, patience=1)
        if failed := next((result for result in results if result.verdict != "passed"), None):
            yield f"The program fails a seed test ({reason(failed)}), though no generated one."
        answers = {values.dumps(test.returns) if test.call else (test.output or "").strip() for test in tests}
        if not program.checker and answers == {""}:
            yield "The reference prints nothing, so nothing was compared. To test a function, give --call."
        elif not program.checker and len(answers) == 1 and len(tests) >= PROBES:
            yield "The reference gives every input the same answer, so passing shows little."

    def failures(self, results: list[TestResult]) -> list[Failing]:
        each = map(Failing, self.suite.inputs, self.suite.tests, results)
        return [failing for failing in each if failing.result.verdict not in ("passed", "skipped")]

    def space_of(self, failing: Failing) -> Space:
        """A generator's inputs are shrunk within the shape that they share."""
        if self.space:
            return self.space
        spaces = Seeds(self.harness, [failing.given, *self.suite.inputs[:MOST_SEEDS]]).spaces()
        return next((space for space in spaces if any(True for _ in space.smaller(failing.given))), spaces[0])

    def doubtfulness(self, failing: Failing) -> tuple[bool, bool, int]:
        """A failure within the seeds is the surest, and a limit the slowest to shrink."""
        beyond = bool(self.space and self.space.beyond(failing.given))
        return beyond, failing.result.verdict in LIMIT_VERDICTS, len(self.harness.text(failing.given))

    def explain(self, failures: list[Failing], findings: Findings) -> None:
        program = self.campaign.program
        start = min(failures, key=self.doubtfulness)
        best = start
        if start.result.verdict != "compile_error":
            best = shrink(self.box, program, self.oracle, self.space_of(start), start)
        ran = best.result
        if ran.verdict in ("wrong_answer", "runtime_error"):
            (diagnosed,) = run_one(self.box, structs.replace(program, diagnose=True), [best.test])
            ran = diagnosed if diagnosed.verdict == ran.verdict else ran
        findings.verdict, findings.error, findings.hallucination = ran.verdict, ran.error, ran.hallucination
        findings.counterexample, findings.original = best.test, start.test
        findings.beyond = self.space.beyond(best.given) if self.space else None
        actual = ran.stdout if best.test.call is None else None if ran.returned is UNSET else ran.returned
        findings.actual = actual and actual[:SHOWN_CHARS]


def _caveats(findings: Findings, count: int) -> Iterator[str]:
    if findings.total < count:
        yield f"Only {findings.total} of the {count} tests could be made."
    if findings.dropped.unstable:
        yield "The reference's answers change from run to run on some inputs, which were dropped."
    if findings.distinct == 1 < findings.total:
        yield "All the inputs are the same, so the bound speaks of that input alone."
    if findings.skipped:
        yield f"After {PATIENCE} tests ran into a limit, {findings.skipped} were skipped and count as failed."


def fuzz(box: Sandbox, campaign: Campaign) -> tuple[Findings, Suite]:
    """Raises InputError for an unusable reference, generator or validator, or else SandboxError."""
    run = _Run(box, campaign)
    results = run.results()
    findings = Findings(
        passed=sum(result.verdict == "passed" for result in results),
        total=len(results),
        skipped=sum(result.verdict == "skipped" for result in results),
        seed=campaign.seed,
        inputs=run.how,
        distinct=len(set(map(run.harness.text, run.suite.inputs))),
        dropped=run.suite.dropped,
        warnings=run.warnings,
    )
    if failures := run.failures(results):
        run.explain(failures, findings)
    else:
        findings.warnings += run.doubts()
    findings.warnings += _caveats(findings, campaign.count)
    return findings, run.suite
