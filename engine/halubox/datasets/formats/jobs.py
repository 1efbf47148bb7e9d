"""Our own jobs, a row each. Rows with the same id are samples of one task."""

import difflib

from halubox.datasets.adapter import USUAL_LANGUAGE, Dataset, Problem
from halubox.datasets.model import Row
from halubox.datasets.rows import Record, find_id
from halubox.model.errors import InputError
from halubox.model.jobs import Job
from halubox.validation.jobs import parse_job

_SETTINGS = tuple(key for key in Job.__struct_fields__ if key not in ("id", "language", "source"))


class Jobs(Dataset):
    name = "jobs"
    id_keys = ("task_id", "id")
    solution_keys = ("canonical_solution",)
    reserved_keys = ()
    verbatim_keys = ("source",)

    @classmethod
    def recognises(cls, row: Row) -> bool:
        return isinstance(row.get("tests"), list)

    def tasks(self, record: Record) -> list[tuple[str, Record]]:
        return [(find_id(record.row, self.id_keys) or f"#{record.position + 1}", record)]

    def problem(self, record: Record) -> Problem:
        row = record.row
        if row.get("interactive") is True:
            raise InputError("the problem is interactive, so its tests cannot judge a program")
        # Other keys are the user's own notes, but a misspelt setting must not be dropped in silence.
        for key in row.keys() - set(Job.__struct_fields__):
            if (close := difflib.get_close_matches(key[:40], _SETTINGS, 1, 0.85)) and close[0] not in row:
                raise InputError(f"unknown key {key!r}; did you mean {close[0]!r}?")
        language = self.options.language or row.get("language")
        if language is None and "source" in row:
            raise InputError("'language' is missing; add it, or give it with --language")
        settings = {key: row[key] for key in ("id", *_SETTINGS) if key in row}
        if not isinstance(settings.get("id"), str | int):  # a data frame may have made 7.0 of it
            settings.pop("id", None)
        job = parse_job({"language": language or USUAL_LANGUAGE, "source": "", **settings})
        entry_point = next((test.call for test in job.tests if test.call), None)
        return Problem(job=job, any_language=language is None, entry_point=entry_point)
