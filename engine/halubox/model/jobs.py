"""Tests and jobs, as plain data."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, get_args

from msgspec import UNSET, Struct

from halubox.model.limits import MIB, Limits, Range

MAX_NAME = 1000
MAX_SOURCE = 4 * MIB
"""Characters in a source, or in one test's code."""
MAX_JOB_TEXT = 512 * MIB
"""Characters in all the tests of a job."""


class Given(NamedTuple):
    """A field's type in JSON, where that differs from the type that it has once it is checked."""

    type: object


class Text(NamedTuple):
    """The texts that a field takes. Validation and the OpenAPI document both follow from it."""

    most: int
    numbers: bool = False
    """A number may stand for its spelling."""
    lines: Literal["", "data", "code"] = ""
    """Data has LF for CRLF and no byte-order mark. Code also has LF for a lone CR."""
    judges: bool = False
    """An empty text would pass any program."""


Language = Annotated[str, Text(MAX_NAME)]
Code = Annotated[str, Text(MAX_SOURCE, lines="code")]
JudgingCode = Annotated[str, Text(MAX_SOURCE, lines="code", judges=True)]
_TOLERANCE = Range(0, 1 - 2**-53, "ratio", "at least 0 and less than 1, such as 1e-6")
Prelude = Literal["all", "apps", "bigcodebench", "codehalueval", "humanevalpack", "livecodebench"]


class Test(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A stdin test (`input`, `output`), a code test (`code`) or a call test (`call`, `args`, `returns`)."""

    __test__: ClassVar[bool] = False  # keeps pytest from collecting it in users' suites

    name: Annotated[str | None, Text(MAX_NAME, numbers=True)] = None
    input: Annotated[str | None, Text(MAX_JOB_TEXT, numbers=True, lines="data")] = None
    output: Annotated[str | None, Text(MAX_JOB_TEXT, numbers=True)] = None
    code: JudgingCode | None = None
    prompt: Code | None = None
    """With `code`: the task's own code, from which a sealed test takes its imports and helpers."""
    call: str | None = None
    args: list[Any] | None = None
    returns: Any = UNSET
    """None is JSON's null. Left unset, any value passes."""


class RawTest(Test, frozen=True):
    """A stdin test for other servers' protocols, which promise bytes as they are, and all of stdout.

    Its texts and its result's keep bytes that are not UTF-8 as surrogates.
    """


def raw_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class Compare(Struct, frozen=True, forbid_unknown_fields=True):
    """How output is matched. None leaves the choice to the rule."""

    rule: str = "tokens"
    tolerance: Annotated[float | None, _TOLERANCE] = None
    ignore_case: bool | None = None


CheckerConvention = Literal["kattis", "testlib", "score"]
CHECKER_CONVENTIONS: tuple[CheckerConvention, ...] = get_args(CheckerConvention)


class Checker(Struct, frozen=True, forbid_unknown_fields=True):
    """A program that says whether an output is right. By default, trying it shows the convention."""

    language: Language
    source: JudgingCode
    convention: CheckerConvention | None = None


class Interactor(Struct, frozen=True, forbid_unknown_fields=True):
    """A program that talks to the solution, and says whether it did well. A test's `input` is for it."""

    language: Language
    source: JudgingCode
    convention: Literal["kattis", "testlib"]


CheckerFunction = Callable[[str, str, str], bool]
"""Takes the input, the expected output and the program's output."""


class Job(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One program and its tests."""

    id: str | int | None = None
    language: Language
    source: Code
    tests: list[Test]
    limits: Limits = Limits()
    compare: Annotated[Compare, Given(Compare | str)] = Compare()
    checker: Annotated[Checker | CheckerFunction | None, Given(Checker)] = None
    interactor: Interactor | None = None
    input_file: str | None = None
    output_file: str | None = None
    """Names in the working folder that take the place of stdin and stdout."""
    diagnose: bool = False
    fail_fast: bool = False
    find_difference: bool = False
    """Run a failed code test again to learn what differed. `diagnose` does so too."""
    sealed: bool = True
    """Run test code out of the solution's reach, unless the test needs to share its process."""
    log_calls: bool = False
    """Give each sealed test's `calls`."""
    max_timeouts: Annotated[int | None, Range(1, 100_000, "", "a whole number from 1 to 100000")] = None
    """After so many tests have hit a time limit, the rest are skipped."""
    files: Annotated[dict[str, bytes], Given(dict[str, str | dict[Literal["base64"], str]])] = {}
    """Further files, by path. They lie beside the source, and in the working folder."""
    fetch: tuple[str, ...] = ()
    """Paths or globs to bring back from the working folder."""
    prelude: Prelude | None = None
    """The grader whose imports and recursion limit a Python program gets."""
