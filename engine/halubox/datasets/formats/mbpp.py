"""MBPP, full and sanitized: a whole program, then assertions."""

import re
from collections.abc import Iterable

from halubox.datasets.adapter import Dataset, Problem
from halubox.datasets.formats.humaneval import PLUS_LIMITS
from halubox.datasets.model import Row
from halubox.datasets.rows import Record, as_list, nested, text
from halubox.model.errors import InputError
from halubox.model.jobs import Job, Test
from halubox.model.limits import Limits

_DEFINITION = re.compile(r"^def +(\w+)", re.MULTILINE)
_CALL = re.compile(r"\b(\w+) *\(")


def _lines(row: Row, key: str) -> list[str]:
    return [text({key: line}, key) for line in as_list(nested(row, key), repr(key))]


class Mbpp(Dataset):
    name = "mbpp"
    solution_keys = ("code",)

    @classmethod
    def recognises(cls, row: Row) -> bool:
        tests = row.get("test_list")
        return isinstance(tests, str) or (isinstance(tests, list) and all(isinstance(t, str) for t in tests))

    def aliases(self, task_id: str, record: Record) -> Iterable[str]:
        return [f"{prefix}/{task_id}" for prefix in ("Mbpp", "MBPP", "mbpp")]

    def statement(self, record: Record) -> str:
        """Only the assertions name the function, so MBPP's authors show them too."""
        assertions = "\n".join(_lines(record.row, "test_list"))
        return f"{super().statement(record)}\nYour code should pass these tests:\n\n{assertions}"

    def public_tests(self, record: Record, problem: Problem) -> list[Test]:
        """Without MBPP+'s 'test', the assertions are all the scoring tests."""
        if not text(record.row, "test", ""):
            return []
        return self.problem(record._replace(row={**record.row, "test": None})).job.tests

    def problem(self, record: Record) -> Problem:
        row = record.row
        assertions = "\n".join(_lines(row, "test_list"))
        if not assertions.strip():
            raise InputError("'test_list' has no tests")
        defined = _DEFINITION.findall(text(row, "code", ""))
        # Setup builds objects of the solution's classes, so it belongs to the test. MBPP+ adds 'test'.
        parts = [*_lines(row, "test_imports"), text(row, "test_setup_code", "")]
        code = "\n".join(filter(None, [*parts, text(row, "test", "") or assertions])) + "\n"
        limits = PLUS_LIMITS if row.get("test") else Limits(time=10, memory=1024)
        return Problem(
            job=Job(language="python", source="", tests=[Test(code=code)], limits=limits),
            entry_point=next((name for name in _CALL.findall(assertions) if name in defined), None),
            as_module=True,
        )
