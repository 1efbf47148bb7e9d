"""The seeds in a problem's tests. Each function raises InputError if there are none."""

import re
from collections.abc import Sequence

from msgspec import UNSET

from halubox.fuzz.harness import Harness, Seeds
from halubox.fuzz.literals import LiteralHarness
from halubox.grading import values
from halubox.model.errors import InputError
from halubox.model.jobs import Job, Test

MOST_SEEDS = 200


def _of_calls(tests: Sequence[Test], call: str | None) -> Seeds:
    names = list(dict.fromkeys(test.call for test in tests if test.call))
    if call is None and len(names) > 1:
        raise InputError(
            f"the seed tests call several functions ({', '.join(names[:5])}); name one with --call"
        )
    calls = [test for test in tests if test.call == (call or names[0])][:MOST_SEEDS]
    if not calls:
        raise InputError(f"no seed test calls {call!r}; they call {', '.join(names[:5])}")
    answers = [test.returns for test in calls if test.returns is not UNSET]
    return Seeds(Harness(calls[0].call), [test.args or [] for test in calls], answers)


def _of_assertions(tests: Sequence[Test], call: str | None) -> Seeds:
    from halubox.fuzz.assertions import literal_calls

    code = "\n".join(test.code or "" for test in tests)
    if not (found := literal_calls(code, call)):
        raise InputError("the test code has no Python call with literal arguments to start from")
    name, calls = found
    unordered = re.search(rf"\b(?:set|sorted)\(\s*(?:{re.escape(name)}|candidate)\(", code) is not None
    return Seeds(LiteralHarness(name, unordered), calls[:MOST_SEEDS])


def _any_seeds(tests: Sequence[Test], call: str | None) -> Seeds:
    if any(test.call for test in tests):
        return _of_calls(tests, call)
    if texts := [test.input or "" for test in tests if test.code is None]:
        if call:
            raise InputError(f"--call is {call!r}, but the seed tests are stdin tests")
        return Seeds(Harness(), texts[:MOST_SEEDS])
    return _of_assertions(tests, call)


def benchmark_seeds(job: Job) -> Seeds:
    if job.language != "python" and all(test.code is not None for test in job.tests):
        raise InputError("test code gives seeds in Python only")
    return _any_seeds(job.tests, None)


def portable_seeds(tests: Sequence[Test], call: str | None = None) -> Seeds:
    """Those whose tests serve any language, and can be saved."""
    seeds = _any_seeds(tests, call)
    if not isinstance(seeds.harness, LiteralHarness):
        return seeds
    if not (inputs := [arguments for arguments in seeds.inputs if _is_json(arguments)]):
        raise InputError(
            "the calls in the test code pass tuples or other values that JSON lacks; give call tests"
        )
    return Seeds(Harness(seeds.harness.call), inputs)


def _is_json(value: object) -> bool:
    try:
        return bool(values.loads(values.dumps(value)) == value)
    except (TypeError, ValueError):
        return False
