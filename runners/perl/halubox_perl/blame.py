"""Tells a name or module that only the test code needs from one that the solution owes it."""

import re

from halubox.runner import Program
from halubox_common.blame import only_the_test_names
from halubox_perl.syntax import PerlSyntax

_MISSING_MODULE = re.compile(r"Can't locate ([\w/]+)\.pm in @INC")
_MISSING_VARIABLE = re.compile(r'Global symbol "[$@%](\w+)"')
_MISSING_SUB = re.compile(r"Undefined subroutine &main::(\w+) called")
# What test code calls after forgetting to load it. Any other sub may be one that is under test.
_TEST_WORDS = (
    *("ok", "is", "isnt", "like", "unlike", "is_deeply"),
    *("cmp_ok", "cmp_deeply", "eq_deeply", "done_testing", "Compare", "Dumper"),
)


def is_tests_own_mistake(message: str, program: Program) -> bool:
    """For an error that arose in the test code."""
    if module := _MISSING_MODULE.match(message):
        return module[1].replace("/", "::") not in program.source
    sub = _MISSING_SUB.match(message)
    missing = sub if sub and sub[1] in _TEST_WORDS else _MISSING_VARIABLE.match(message)
    return missing is not None and only_the_test_names(missing[1], program, PerlSyntax())
