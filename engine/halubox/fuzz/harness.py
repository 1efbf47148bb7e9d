"""How a generated input reaches a program, and how its answer is read."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET, Struct, structs

from halubox.fuzz.space import Space
from halubox.grading import values
from halubox.model.jobs import Job, Test
from halubox.model.results import TestResult

Input = str | list[Any]
"""A stdin text, or a call's arguments."""


class Harness(Struct, frozen=True):
    """For stdin tests, or with `call` for call tests."""

    call: str | None = None

    def adapted(self, job: Job) -> Job:
        return job

    def test(self, given: Input) -> Test:
        return Test(input=given) if isinstance(given, str) else Test(call=self.call, args=given)

    def text(self, given: Input) -> str:
        """As a validator reads it."""
        return given if isinstance(given, str) else values.dumps(given) + "\n"

    def shown(self, test: Test) -> str:
        return test.input or "" if test.call is None else f"{self.call}({values.dumps(test.args)[1:-1]})"


class Seeds(Struct, frozen=True):
    harness: Harness
    inputs: list[Any]
    answers: list[Any] = []
    """What the calls are known to return."""


def answered(test: Test, ran: TestResult) -> Test | None:
    """The test, expecting what this run gave."""
    if ran.verdict != "passed":
        return None
    if test.call is None:
        return structs.replace(test, output=ran.stdout)
    try:
        return None if ran.returned is UNSET else structs.replace(test, returns=values.loads(ran.returned))
    except (ValueError, RecursionError):
        return None


def spaces_of(seeds: Seeds, reference: str = "", *, wide: bool = False) -> Sequence[Space[Any]]:
    """The readings of the seeds, likeliest first. The reference's source only gives hints."""
    if seeds.harness.call is None:
        from halubox.fuzz.layout import stdin_spaces

        return stdin_spaces(seeds.inputs, wide=wide)
    from halubox.fuzz.arguments import call_spaces

    call = seeds.harness.call
    return call_spaces(seeds.inputs, returns=seeds.answers, reference=reference, call=call, wide=wide)
