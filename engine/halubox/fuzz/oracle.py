"""The reference and the validator: which inputs are fair, and what their answers are."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from halubox import values
from halubox.cases import Job, Test
from halubox.errors import InputError
from halubox.fuzz.harness import Harness, Input, answered
from halubox.fuzz.trials import LIMIT_VERDICTS, Judge, reason, run_one
from halubox.registry import runner_classes
from halubox.results import TestResult

KATTIS_ACCEPTS = 42
LEAST_SECONDS, SEED_TIME_FACTOR = 0.25, 20
LEAST_RERUNS, RERUNS_ONCE_UNSTABLE = 8, 16


class Dropped(Struct):
    """Inputs that made no test."""

    validator: int = 0
    reference: int = 0
    unstable: int = 0
    """The reference did not give the same answer again."""


def _fits_32_bits(value: object) -> bool:
    if isinstance(value, list | dict):
        return all(map(_fits_32_bits, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, int) or -(2**31) <= value < 2**31


class Oracle:
    def __init__(
        self,
        judge: Judge,
        harness: Harness,
        reference: Job,
        *,
        reference_call: str | None = None,
        validator: Job | None = None,
        examples: Sequence[Any] = (),
        translated: bool = False,
    ) -> None:
        """`examples` are known answers, which give types to those of a reference in an untyped language.

        `translated` says that the program is in another language, whose integers may be narrower.
        """
        self._judge, self._harness, self._validator = judge, harness, validator
        self._reference, self._reference_call = harness.adapted(reference), reference_call
        self._examples = examples if runner_classes()[reference.language].untyped_scalars else ()
        # A program as slow as the reference must not fail by chance.
        self._seconds = reference.limits.time / 2
        self._translated, self._needs_value, self._needs_32_bits = translated, False, False
        self.last_failure = ""
        self.stalls = 0
        """How often the reference has run into a limit."""

    def _own(self, test: Test) -> Test:
        return structs.replace(test, call=self._reference_call) if self._reference_call else test

    def _run(self, job: Job, tests: Sequence[Test], role: str = "reference") -> list[TestResult]:
        results = run_one(self._judge, job, tests, patience=len(tests) + 1)
        if results and results[0].verdict == "compile_error":
            raise InputError(f"the {role} does not build: {reason(results[0])}")
        return results

    def first_failure(self, tests: Sequence[Test]) -> str | None:
        """Of the reference, on tests that have their answers."""
        results = self._run(self._reference, [self._own(test) if test.call else test for test in tests])
        return next((reason(result) for result in results if result.verdict != "passed"), None)

    def learn_from(self, seeds: Sequence[Input]) -> list[Any]:
        """An inferred input is unfair if its time or its answer is unlike any seed's. Gives those answers."""
        asked = [self._own(self._harness.test(given)) for given in seeds]
        results = self._run(structs.replace(self._reference, checker=None), asked)
        slowest = max(result.cpu_time for result in results)
        self._seconds = min(self._seconds, max(LEAST_SECONDS, SEED_TIME_FACTOR * slowest))
        tests = filter(None, map(answered, asked, results))
        answers = [test.returns for test in tests if test.call]
        # A reference that falls off its end has met an input that its problem rules out.
        self._needs_value = bool(answers) and None not in answers
        self._needs_32_bits = self._translated and bool(answers) and _fits_32_bits(answers)
        return answers

    def _is_unlike_seeds(self, answer: object) -> bool:
        return (self._needs_value and answer is None) or (self._needs_32_bits and not _fits_32_bits(answer))

    def _valid(self, inputs: Sequence[Input]) -> list[bool]:
        if self._validator is None:
            return [True] * len(inputs)
        tests = [Test(input=self._harness.text(given)) for given in inputs]
        results = self._run(self._validator, tests, "validator")
        for result in results:
            if result.hallucination and result.hallucination.category == "naming":
                raise InputError(f"the validator is broken: {reason(result)}")
        return [result.verdict == "passed" or result.exit_code == KATTIS_ACCEPTS for result in results]

    def tests_for(self, inputs: Sequence[Input], dropped: Dropped) -> list[tuple[Input, Test]]:
        """The fair inputs, each with its test."""
        valid = [given for given, fair in zip(inputs, self._valid(inputs), strict=True) if fair]
        dropped.validator += len(inputs) - len(valid)
        tests = [self._harness.test(given) for given in valid]
        limits = structs.replace(self._reference.limits, time=self._seconds)
        hurried = structs.replace(self._reference, limits=limits, checker=None)
        results = self._run(hurried, [self._own(test) for test in tests])
        found = []
        for given, asked, ran in zip(valid, tests, results, strict=True):
            test = answered(asked, ran)
            if test and not self._is_unlike_seeds(test.returns):
                typed = values.typed_like(self._examples, test.returns) if test.call else test.returns
                found.append((given, structs.replace(test, returns=typed)))
            else:
                dropped.reference += 1
                self.stalls += ran.verdict in LIMIT_VERDICTS
                self.last_failure = "an answer unlike the seeds'" if test else reason(ran)
        return found

    def _repeats(self, tests: Sequence[Test]) -> list[bool]:
        results = self._run(self._reference, [self._own(test) for test in tests])
        return [result.verdict == "passed" for result in results]

    def is_steady(self, tests: Sequence[Test]) -> bool:
        """Whether the reference passes these tests of its own making."""
        return not tests or all(self._repeats([*tests] * -(-LEAST_RERUNS // len(tests))))

    def steady_indices(self, tests: Sequence[Test]) -> list[int]:
        """For a reference that is known to waver. It looks at no program, so the tests stay a fair draw."""
        kept = list(range(len(tests)))
        for _ in range(RERUNS_ONCE_UNSTABLE):
            passes = self._repeats([tests[index] for index in kept])
            kept = [index for index, passed in zip(kept, passes, strict=True) if passed]
        return kept
