"""Turns what a caller gave into a job that the engine can trust, or says what is wrong with it."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import msgspec
from msgspec import UNSET, structs

from halubox.model.errors import InputError
from halubox.model.jobs import MAX_JOB_TEXT, MAX_NAME, MAX_SOURCE, Checker, Job, RawTest, Test
from halubox.validation.fields import as_text, wrong
from halubox.validation.files import parse_fetch, parse_files
from halubox.validation.schema import Schema
from halubox.validation.settings import parse_compare, parse_limits

__all__ = [
    "MAX_JOB_TEXT",
    "MAX_SOURCE",
    "MAX_TESTS",
    "as_code",
    "parse_compare",
    "parse_field",
    "parse_job",
    "parse_limits",
    "parse_tests",
]

MAX_TESTS = 100_000
_EXAMPLE = '{"input": "1 2", "output": "3"} or {"code": "assert add(1, 2) == 3"}'
_TEST_LIST = list[Test]


def parse_job(job: Job | Mapping[str, object]) -> Job:
    """A checked job that shares nothing mutable with the caller's."""
    return _JOB(job, "job", ("", ""))


def parse_field(key: str, value: object) -> Any:
    """One key of a job."""
    return _JOB.checks[key](value, key)


def as_code(value: object, place: str) -> str:
    return str(_JOB.checks["source"](value, place))


def parse_tests(value: object, place: str = "tests") -> list[Test]:
    """A new list of checked tests."""
    if not isinstance(value, Sequence) or isinstance(value, str | bytes | bytearray):
        raise wrong(place, value, 'a list such as [{"input": "1 2", "output": "3"}]')
    if not value:
        raise InputError(f"there are no tests; add at least one, such as {_EXAMPLE}")
    if len(value) > MAX_TESTS:
        raise InputError(f"there are {len(value):,} tests; split them into jobs of {MAX_TESTS:,} or fewer")
    if all(type(test) is RawTest for test in value):
        return list(value)
    try:
        candidates: Sequence[object] = msgspec.convert(value, _TEST_LIST)
    except (msgspec.ValidationError, UnicodeError):
        candidates = value
    tests: list[Test] = []
    size = 0
    for given in candidates:
        test = given if type(given) is Test and _is_plain(given) else _test(given, f"test {len(tests) + 1}")
        size += len(test.input or "") + len(test.output or "") + len(test.code or "")
        if size > MAX_JOB_TEXT:
            raise InputError(f"the tests hold over {MAX_JOB_TEXT:,} characters; split them into several jobs")
        tests.append(test)
    return tests


def _is_plain(test: Test) -> bool:
    """Spares the usual test the schema. ASCII, which Python tells at once, has no mark or surrogate."""
    name, text, output, code = test.name, test.input, test.output, test.code
    if not (test.call is None and test.args is None and test.prompt is None and test.returns is UNSET):
        return False
    if name is not None and not (type(name) is str and name.isascii() and len(name) <= MAX_NAME):
        return False
    if text is not None and not (type(text) is str and text.isascii() and "\r" not in text):
        return False
    if code is None:
        return text is not None if output is None else type(output) is str and output.isascii()
    is_code = type(code) is str and 0 < len(code) <= MAX_SOURCE and code.isascii() and not code.isspace()
    return is_code and output is None and "\r" not in code


def _test(value: object, place: str) -> Test:
    test = _TEST(value, place, (place + ": '", "'"))
    has_text = not (test.input is test.output is test.code is None)
    if test.call is not None:
        if has_text:
            raise InputError(f"{place} has 'call', so it takes no 'input', 'output' or 'code'")
        return structs.replace(test, args=[]) if test.args is None else test
    if test.args is not None or test.returns not in (None, UNSET):
        raise InputError(f"{place} has 'args' or 'returns' but no 'call'; add the function's name")
    if not has_text:
        raise InputError(f"{place} has no 'input', 'output', 'code' or 'call'; write it as {_EXAMPLE}")
    if test.code is not None and test.output is not None:
        raise InputError(f"{place} has both 'code' and 'output'; remove one, or make two tests of it")
    return test if test.returns is UNSET else structs.replace(test, returns=UNSET)


def _function(name: object, place: str) -> str:
    """The name goes into generated code, so it must be nothing but a name."""
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
        raise wrong(place, name, "the plain name of a function or of a method of Solution")
    return as_text(name, place, MAX_NAME)


def _arguments(value: object, place: str) -> object:
    if not isinstance(value, list | tuple):
        raise wrong(place, value, "a list with one item for each argument")
    return _json_value(value, place)


def _json_value(value: object, place: str) -> object:
    from halubox.grading.values import copied

    try:
        return copied(value, MAX_JOB_TEXT)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{place} must be made of JSON values: {error}") from None


def _file_name(value: object, place: str) -> str:
    name = as_text(value, place, 255)
    if name in ("", ".", "..") or "/" in name or "\0" in name:
        raise wrong(place, value, "a file's name without a folder, such as 'input.txt'")
    return name


def _job_id(value: object, place: str) -> str | int:
    if isinstance(value, str):
        return as_text(value, place, MAX_NAME)
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value).bit_length() < 2000:
        return int(value)
    raise wrong(place, value, "a string or an integer")


_TEST = Schema(Test, call=_function, args=_arguments, returns=_json_value)
_CHECKER = Schema(Checker)
_JOB = Schema(
    Job,
    id=_job_id,
    tests=parse_tests,
    compare=lambda value, _: parse_compare(value),
    checker=lambda value, place: value if callable(value) else _CHECKER(value, place),
    input_file=_file_name,
    output_file=_file_name,
    files=lambda value, _: parse_files(value),
    fetch=lambda value, _: parse_fetch(value),
)
