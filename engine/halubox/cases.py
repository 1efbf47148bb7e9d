"""Tests and jobs, as plain data."""

from typing import ClassVar

from msgspec import Struct

from halubox.limits import Limits


class Test(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A stdin test (`input`, `output`) or a code test (`code`)."""

    __test__: ClassVar[bool] = False  # keeps pytest from collecting it in users' suites

    name: str | None = None
    input: str | None = None
    output: str | None = None
    code: str | None = None


class Compare(Struct, frozen=True, forbid_unknown_fields=True):
    """How output is matched. None leaves the choice to the rule."""

    rule: str = "tokens"
    tolerance: float | None = None
    ignore_case: bool | None = None


class Job(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One program and its tests."""

    id: str | int | None = None
    language: str
    source: str
    tests: list[Test]
    limits: Limits = Limits()
    compare: Compare = Compare()
    diagnose: bool = False
    fail_fast: bool = False
