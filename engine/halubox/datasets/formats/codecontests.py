"""CodeContests: as protobuf JSON, as on the Hub, and in SandboxFusion's layout."""

from collections.abc import Mapping

from halubox.datasets.adapter import Code, Dataset, Problem, refuse_interactive
from halubox.datasets.model import Row
from halubox.datasets.rows import Record, as_list, as_object, nested
from halubox.model.errors import InputError
from halubox.model.jobs import Compare, Job, Test
from halubox.model.limits import MIB, Limits
from halubox.validation.fields import as_number, wrong
from halubox.validation.settings import judge_limits

_GROUPS = ("public_tests", "private_tests", "generated_tests")
# 1 is Python 2, which no runner takes.
_LANGUAGES = {"2": "cpp", "CPP": "cpp", "3": "python", "PYTHON3": "python", "4": "java", "JAVA": "java"}
_UNSTATED = Limits(time=10, memory=1024, stack=1024)
_LEAST_MEMORY = 64
"""Some rows state a few KiB, in which no runtime starts."""


def _camel(key: str) -> str:
    first, *rest = key.split("_")
    return first + "".join(word.title() for word in rest)


def _get(row: Row, key: str) -> object:
    """Protobuf's JSON spells keys either way."""
    return row.get(key, row.get(_camel(key)))


def _items(row: Row, key: str, columns: tuple[str, str]) -> list[Row]:
    """The Hub stores a list of objects as an object of lists."""
    value = nested({key: _get(row, key)}, key)
    if not isinstance(value, Mapping):
        return [as_object(item, f"an item of {key!r}") for item in as_list(value, repr(key))]
    first, second = (as_list(value.get(column), f"{key}.{column}") for column in columns)
    if len(first) != len(second):
        raise InputError(f"{key!r} has {len(first)} of {columns[0]!r} but {len(second)} of {columns[1]!r}")
    return [dict(zip(columns, pair, strict=True)) for pair in zip(first, second, strict=True)]


def _test(name: str, item: Row) -> Test:
    given, expected = item.get("input"), item.get("output")
    if isinstance(given, Mapping):
        given, expected = given.get("stdin"), as_object(expected, f"test {name}: 'output'").get("stdout")
    if given is None and expected is None:
        raise InputError(f"test {name} has neither 'input' nor 'output'")
    # Protobuf's JSON leaves empty strings out.
    return Test(name=name, input="" if given is None else given, output="" if expected is None else expected)


def _number(value: object, place: str) -> float:
    number = as_number(value or 0, {"s": 1.0})
    if number is None:
        raise wrong(place, value, "a number")
    return number


def _limits(row: Row) -> Limits:
    time = _get(row, "time_limit")
    parts = time if isinstance(time, Mapping) else {"seconds": time}
    seconds = _number(parts.get("seconds"), "'time_limit'") + _number(parts.get("nanos"), "'nanos'") / 1e9
    memory = _number(_get(row, "memory_limit_bytes"), "'memory_limit_bytes'") / MIB
    return judge_limits(seconds or None, max(memory, _LEAST_MEMORY) if memory else None, _UNSTATED)


class CodeContests(Dataset):
    name = "codecontests"
    solution_keys = ("solutions", "incorrect_solutions", "incorrectSolutions")

    @classmethod
    def recognises(cls, row: Row) -> bool:
        if any(_get(row, group) is not None for group in _GROUPS):
            return True
        test = row.get("test")
        if isinstance(test, str):
            return test.lstrip().startswith("[") and "prompt" not in row
        return isinstance(test, list) and "prompt" not in row

    def aliases(self, task_id: str, record: Record) -> list[str]:
        return [*super().aliases(task_id, record), str(record.position)]

    def codes(self, row: Row, key: str) -> list[Code]:
        if key not in self.solution_keys or not self.recognises(row):
            return super().codes(row, key)
        items = _items(row, key, ("language", "solution"))
        codes = [Code(item.get("solution"), _LANGUAGES.get(str(item.get("language")))) for item in items]
        return [code for code in codes if code.language and self.options.language in (None, code.language)]

    def problem(self, record: Record) -> Problem:
        row = record.row
        refuse_interactive({**row, "cf_tags": _get(row, "cf_tags")})
        if _get(row, "input_file") or _get(row, "output_file"):
            raise InputError("the problem reads or writes named files, and only stdin and stdout are judged")
        tests = [
            _test(f"{group.removesuffix('_tests')} {number}", item)
            for group in (*_GROUPS, "test")
            for number, item in enumerate(_items(row, group, ("input", "output")), 1)
        ]
        compare = Compare("codecontests")
        job = Job(
            language="python", source="", tests=tests, limits=_limits(row), compare=compare, fail_fast=True
        )
        return Problem(job=job, any_language=True)
