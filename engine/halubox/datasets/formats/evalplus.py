"""HumanEval+ and MBPP+ in EvalPlus's own files, which hold inputs and no answers.

The answers come from each task's reference, which is run in a cell once and then remembered in the cache.
The tables of single tasks are EvalPlus's published rules (github.com/evalplus/evalplus, Apache-2.0).
"""

import ast
import functools
import math
import pickle
import zlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from halubox.core.cache import Cache, key_of
from halubox.datasets.adapter import Dataset, Problem
from halubox.datasets.formats.humaneval import PLUS_LIMITS
from halubox.datasets.formats.stubs import find_stub
from halubox.datasets.model import Row
from halubox.datasets.rows import Record, as_list, find_id, text
from halubox.grading.values import dumps
from halubox.model.errors import InputError, SandboxError
from halubox.model.jobs import Job, Test
from halubox.sandbox import Sandbox
from halubox.validation.fields import as_number
from halubox.validation.jobs import as_code

GROUPS = ("base", "plus")
LEAST_SECONDS, TIMES_THE_REFERENCE = 4, 4
"""For each call."""

# How MBPP+'s arguments are rebuilt, the last shape standing for all later ones.
_SHAPES = {
    "tuple": "2 116 132 143 222 261 273 394 399 421 424 429 470 560 579 596 616 630 726 740 744 809",
    "rows": "63 64 70 94 120 237 272 299 400 409 417 438 473 614 780",
    "rows same": "75 413 444 753",
    "same tuple": "106 750",
    "tuple same": "250 307 405 446 617 720 763 808",
    "table": "259 401 445",
    "deep": "580 615 791",
    "sets": "115",
    "float complex": "124",
    "complex": "252",
    "mixed": "278",
    "values same": "722",
}
# The functions that have more than one right answer.
_RULES = {
    "root": "find_zero",
    "set": "similar_elements find_char_long common_in_nested_lists extract_singly larg_nnum"
    " intersection_array find_dissimilar Diff",
    "not none": "check_str text_match_three text_starta_endb",
    "any": "are_equivalent",
    "or zero": "sum_div",
    "or pyramid": "surface_Area",
    "or padded": "digit_distance_nums",
}


@functools.cache
def _cell_text(*wanted: str) -> str:
    """Some of the functions in evalplus_cell.py."""
    whole = Path(__file__).with_name("evalplus_cell.py").read_text()
    functions = {node.name: node for node in ast.parse(whole).body if isinstance(node, ast.FunctionDef)}
    return "".join(f"{ast.get_source_segment(whole, functions[f'_evalplus_{name}'])}\n" for name in wanted)


def _test_text(packed: str, rule: str) -> str:
    has_digest = b"the answer's SHA-256" in zlib.decompress(bytes.fromhex(packed))
    return _cell_text("allow", "check", *["accepts"] * bool(rule), *["digest"] * has_digest)


def _look_up(table: dict[str, str], word: str, otherwise: str) -> str:
    return next((key for key, words in table.items() if word in words.split()), otherwise)


class EvalPlus(Dataset):
    name = "evalplus"
    test_keys = ("base_input", "plus_input", "test")
    solution_keys = ("canonical_solution",)
    runs_references = True

    @classmethod
    def recognises(cls, row: Row) -> bool:
        return {"base_input", "plus_input", "canonical_solution"} <= row.keys()

    def aliases(self, task_id: str, record: Record) -> Iterable[str]:
        return [task_id.rpartition("/")[2], task_id.upper()]

    @functools.cached_property
    def _box(self) -> Sandbox:
        return Sandbox()

    def _answers(self, row: Row, name: str, rule: str) -> dict[str, str]:
        """The packed inputs and answers of each group, and the seconds of the `slowest` call."""
        family, _, number = (find_id(row, self.id_keys) or "").rpartition("/")
        shapes = _look_up(_SHAPES, number if family.lower() == "mbpp" else "", "same").split()
        source = f"{find_stub(row, 'python', name) or ''}{text(row, 'canonical_solution')}\n"
        source += "import json as _evalplus_json\n"  # Only an import at the top level is preloaded.
        source += f"{_cell_text('digest', 'record')}_evalplus_record({name}, {shapes!r}, {rule!r})\n"
        source = as_code(source, "the reference")
        groups = {group: as_list(row.get(f"{group}_input") or [], f"'{group}_input'") for group in GROUPS}
        inputs = {group: rows for group, rows in groups.items() if rows}
        cache, key = Cache(), key_of("evalplus", source, pickle.dumps(inputs))
        try:
            if stored := cache.get(key):
                return msgspec.msgpack.decode(stored, type=dict[str, str])
            answers = self._compute(source, dumps(inputs))
            cache.put(key, msgspec.msgpack.encode(answers))
            return answers
        finally:
            cache.close()

    def _compute(self, source: str, inputs: str) -> dict[str, str]:
        limits = msgspec.structs.replace(PLUS_LIMITS, time=600)
        result = self._box.run(
            source,
            "python",
            [Test(input="")],
            limits=limits,
            files={"inputs.json": inputs},
            fetch=["*.answers"],
        )
        if result.error:
            kind = SandboxError if result.verdict == "sandbox_error" else InputError
            raise kind(f"the reference gives no answers: {result.error.name}: {result.error.message}")
        (run,) = result.tests
        return {path.partition(".")[0]: data.decode("latin-1") for path, data in (run.files or {}).items()}

    def public_tests(self, record: Record, problem: Problem) -> list[Test]:
        """MBPP+ keeps the assertions that MBPP shows with a task."""
        assertions = text(record.row, "assertion", "")
        return [Test(code=assertions)] if assertions.strip() else []

    def problem(self, record: Record) -> Problem:
        row = record.row
        name = text(row, "entry_point")
        if not name.isidentifier():
            raise InputError("'entry_point' must be the name of the function")
        rule, tolerance = _look_up(_RULES, name, ""), as_number(row.get("atol"), {}) or 0.0
        answers = self._answers(row, name, rule)
        seconds = max(LEAST_SECONDS, math.ceil(TIMES_THE_REFERENCE * float(answers["slowest"])))
        settings = f"{rule!r}, {tolerance!r}, {seconds}"
        tests = [
            Test(
                name=group,
                code=f"{_test_text(packed, rule)}_evalplus_check({name}, {packed!r}, {settings})\n",
            )
            for group in GROUPS
            if (packed := answers.get(group))
        ]
        job = Job(language="python", source="", tests=tests, limits=PLUS_LIMITS, fail_fast=True)
        return Problem(job=job, prompt=find_stub(row, "python", name), entry_point=name, as_module=True)
