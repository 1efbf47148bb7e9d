"""The user's generator: a program that prints one input for each seed."""

from collections.abc import Sequence
from random import Random

from msgspec import structs

from halubox.fuzz.harness import Harness, Input
from halubox.fuzz.trials import Judge, reason, run_one
from halubox.grading import values
from halubox.model.errors import InputError
from halubox.model.jobs import Job, Test
from halubox.plugins.languages import syntax_of

REPEATS = 3


class Generator:
    def __init__(self, judge: Judge, job: Job, call: str | None, seed: str) -> None:
        self._judge, self._chance = judge, Random(f"generator {seed}")
        self._job = structs.replace(job, source=syntax_of(job.language).rewriter().with_argument(job.source))
        numbers = self._numbers(REPEATS)
        outputs = self._outputs(numbers * 2)
        self.is_seeded = outputs[:REPEATS] == outputs[REPEATS:]
        self.harness = Harness(call or _named_call(outputs[0]))

    def _numbers(self, count: int) -> list[int]:
        return [self._chance.randrange(1, 2**31) for _ in range(count)]  # every language's int holds them

    def _outputs(self, numbers: Sequence[int]) -> list[str]:
        results = run_one(self._judge, self._job, [Test(input=f"{number}\n") for number in numbers])
        for number, result in zip(numbers, results, strict=True):
            if result.verdict != "passed":
                raise InputError(f"the generator failed on the seed {number}: {reason(result)}")
        return [result.stdout for result in results]

    def draw(self, count: int) -> list[Input]:
        outputs = self._outputs(self._numbers(count))
        return [output if self.harness.call is None else _arguments(output) for output in outputs]


def _json(text: str) -> object:
    try:
        return values.loads(text)
    except (ValueError, RecursionError):
        return None


def _named_call(output: str) -> str | None:
    test = _json(output)
    if isinstance(test, dict) and isinstance(test.get("call"), str) and "args" in test:
        return str(test["call"])
    return None


def _arguments(output: str) -> Input:
    printed = _json(output)
    arguments = printed.get("args") if isinstance(printed, dict) else printed
    if not isinstance(arguments, list):
        raise InputError(
            f"the generator printed {output[:60]!r}; for a call, print a JSON array of arguments"
        )
    return arguments
