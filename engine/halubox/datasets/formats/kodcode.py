"""KodCode: a question, and a pytest file that may import the solution."""

from halubox.datasets.adapter import Dataset, Problem
from halubox.datasets.model import Row
from halubox.datasets.rows import Record, as_list, as_object, nested, text
from halubox.model.jobs import Job, Test
from halubox.model.limits import Limits

LIMITS = Limits(time=10, memory=1024)


class KodCode(Dataset):
    name = "kodcode"
    solution_keys = ("solution",)

    @classmethod
    def recognises(cls, row: Row) -> bool:
        return isinstance(row.get("test_code") or row.get("test"), str) and (
            "question" in row or "instruction" in row
        )

    def statement(self, record: Record) -> str:
        """A question seldom names the functions that its tests call."""
        functions = as_list(nested(record.row, "test_info"), "'test_info'")
        heads = [
            text(as_object(one, "an item of 'test_info'"), "function_declaration", "") for one in functions
        ]
        statement = super().statement(record)
        return "\n".join([statement, "", "Define:", *heads]) if any(heads) else statement

    def problem(self, record: Record) -> Problem:
        tests = [Test(code=text(record.row, "test_code", "") or text(record.row, "test"))]
        return Problem(job=Job(language="python", source="", tests=tests, limits=LIMITS), as_module=True)
