"""The user's generator: a program that prints one input for each seed."""

from collections.abc import Sequence
from random import Random

from msgspec import structs

from halubox.core.attachments import Attachments
from halubox.core.engine import Engine
from halubox.fuzz.harness import Harness, Input
from halubox.fuzz.trials import reason
from halubox.grading import values
from halubox.model.errors import InputError, SandboxError
from halubox.model.jobs import Job, Test
from halubox.model.results import Result, TestResult
from halubox.sandbox import Sandbox, on_engine

REPEATS = 3


class Generator:
    def __init__(self, box: Sandbox, job: Job, call: str | None, seed: str) -> None:
        self._box, self._job, self._chance = box, job, Random(f"generator {seed}")
        numbers = self._numbers(REPEATS)
        outputs = self._outputs(numbers * 2)
        self.is_seeded = outputs[:REPEATS] == outputs[REPEATS:]
        self.harness = Harness(call or _named_call(outputs[0]))

    def _numbers(self, count: int) -> list[int]:
        return [self._chance.randrange(1, 2**31) for _ in range(count)]  # every language's int holds them

    async def _run(self, engine: Engine, number: int) -> Result:
        job = structs.replace(self._job, tests=[Test(input=f"{number}\n")])
        return await engine.judge(job, Attachments(arguments=(str(number),)))

    def _outputs(self, numbers: Sequence[int]) -> list[str]:
        results = list(on_engine(self._box, self._run, numbers))
        for number, result in zip(numbers, results, strict=True):
            if result.verdict == "sandbox_error" and result.error:
                raise SandboxError(result.error.message)
            if result.verdict != "passed":
                cause = reason(TestResult(name="", verdict=result.verdict, error=result.error))
                raise InputError(f"the generator failed on the seed {number}: {cause}")
        return [result.tests[0].stdout for result in results]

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
