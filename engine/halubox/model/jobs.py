"""Tests and jobs, as plain data."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal

from msgspec import UNSET, Struct

from halubox.model.limits import Limits


class Test(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A stdin test (`input`, `output`), a code test (`code`) or a call test (`call`, `args`, `returns`)."""

    __test__: ClassVar[bool] = False  # keeps pytest from collecting it in users' suites

    name: str | None = None
    input: str | None = None
    output: str | None = None
    code: str | None = None
    call: str | None = None
    args: list[Any] | None = None
    returns: Any = UNSET
    """None is JSON's null. Left unset, any value passes."""


class Compare(Struct, frozen=True, forbid_unknown_fields=True):
    """How output is matched. None leaves the choice to the rule."""

    rule: str = "tokens"
    tolerance: float | None = None
    ignore_case: bool | None = None


class Checker(Struct, frozen=True, forbid_unknown_fields=True):
    """A program that says whether an output is right. By default its source tells the convention."""

    language: str
    source: str
    convention: Literal["kattis", "testlib"] | None = None


CheckerFunction = Callable[[str, str, str], bool]
"""Takes the input, the expected output and the program's output."""


class Job(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One program and its tests."""

    id: str | int | None = None
    language: str
    source: str
    tests: list[Test]
    limits: Limits = Limits()
    compare: Compare = Compare()
    checker: Checker | CheckerFunction | None = None
    diagnose: bool = False
    fail_fast: bool = False
