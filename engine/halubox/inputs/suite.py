"""What every loader of `--tests` gives."""

from msgspec import Struct

from halubox.cases import Checker, CheckerFunction, Compare, Test
from halubox.limits import Limits


class Suite(Struct, frozen=True):
    """What a test file holds."""

    tests: list[Test]
    limits: Limits = Limits()
    compare: Compare = Compare()
    checker: Checker | CheckerFunction | None = None
