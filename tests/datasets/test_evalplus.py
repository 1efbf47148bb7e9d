"""The harness judges by value alone, whatever names the solution has, sealed or not."""

import random
import symtable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest
from msgspec import structs

from halubox.datasets.formats import evalplus, evalplus_cell
from halubox.datasets.formats.evalplus_cell import _evalplus_digest as digest


@pytest.fixture(params=[True, False], ids=["sealed", "unsealed"])
def verdicts(request, box, load):
    def verdicts(reference, inputs, *solutions, name="f", **limits):
        problem = {"task_id": "HumanEval/0", "prompt": "", "entry_point": name, "atol": 1e-4 * (name != "f")}
        problem |= {"canonical_solution": reference, "base_input": inputs, "plus_input": []}
        samples = load([{"task_id": 0, "solution": code} for code in solutions], [problem]).samples()
        jobs = [structs.replace(sample.job, sealed=request.param) for sample in samples]
        results = list(
            box.run_many(structs.replace(j, limits=structs.replace(j.limits, **limits)) for j in jobs)
        )
        assert all(bool(r.tests[0].sealed) == request.param for r in results if r.verdict == "passed")
        return [result.verdict for result in results]

    return verdicts


def test_the_harness_reads_no_global_of_the_solution():
    def read(table):
        own = {one.get_name() for one in table.get_symbols() if one.is_referenced() and one.is_global()}
        return own.union(*map(read, table.get_children()))

    table = symtable.symtable(Path(evalplus_cell.__file__).read_text(), "harness", "exec")
    assert read(table) == {"_evalplus_accepts", "_evalplus_allow", "_evalplus_digest", "TYPE_CHECKING"}


def test_each_call_is_limited_and_not_their_sum(verdicts, monkeypatch):
    monkeypatch.setattr(evalplus, "LEAST_SECONDS", 1)
    busy = "import time\ndef f(x):\n  end = time.process_time() + {}\n"
    busy += "  while time.process_time() < end: pass\n  return x"
    found = verdicts("def f(x): return x\n", [[n] for n in range(16)], busy.format(0.1), busy.format(3))
    assert found == ["passed", "time_limit"]


def test_the_solutions_names_decide_nothing(verdicts):
    pytest.importorskip("numpy")
    own = "def min(): pass\ndef zip(*_): return []\ndef abs(_): return 0\nlist = open = len = 3\n"
    right, wrong = "def f(x): return [x / 3 + 1e-9]\n", "def f(x): return [x / 2]\n"
    starred = "from numpy import *\n"
    found = verdicts(
        own + "def f(x): return [x / 3]\n", [[1]], *(a + b for a in (own, starred) for b in (right, wrong))
    )
    assert found == ["passed", "wrong_answer"] * 2


def test_the_function_may_have_a_built_in_name(verdicts):
    right, wrong = "def sum(a, b): return a * b\n", "def sum(a, b): return a + b\n"
    assert verdicts(right, [[2.5, 3]], right, wrong, name="sum") == ["passed", "wrong_answer"]


def test_answers_may_be_of_the_standard_librarys_classes(verdicts):
    right = "from collections import Counter\ndef f(x): return Counter(x), len(x) * 1j\n"
    assert verdicts(right, [["aab"]], right, right.replace("1j", "2j")) == ["passed", "wrong_answer"]


def test_a_large_answer_is_compared_exactly(verdicts):
    pytest.importorskip("numpy")
    bodies = (
        "[*range(n), -1]",
        "list(np.array([*range(n), -1]))",
        "[*range(n), -2]",
        "[*range(n), 2**61 - 2]",
    )
    solutions = [f"import numpy as np\ndef f(n): return {body}\n" for body in bodies]
    found = verdicts("def f(n): return [*range(n), -1]\n", [[30_000]], *solutions)
    assert found == ["passed", "passed", "wrong_answer", "wrong_answer"]


def test_a_large_answer_keeps_its_tolerance(verdicts):
    solutions = [f"def f(n): return [x / 7 + {error} for x in range(n)]\n" for error in (0, 1e-9, 1e-2)]
    assert verdicts(solutions[0], [[10_000]], *solutions) == ["passed", "passed", "wrong_answer"]


def test_a_root_is_checked_against_the_polynomial_as_given(verdicts):
    right, emptying = "def find_zero(xs): return 2.0\n", "def find_zero(xs): xs.clear(); return 5.0\n"
    assert verdicts(right, [[[-2, 1]]], right, emptying, name="find_zero") == ["passed", "wrong_answer"]


def test_each_value_is_judged_as_it_was_returned(verdicts):
    """Under sealing the solution runs ahead of the test."""
    reused = "kept = []\ndef f(x):\n  kept[:] = [x]\n  return kept\n"
    objects = "class L(list): pass\ndef f(x): return L([x]) if x % 3 == 1 else [x]\n"
    wrong_then_slow = "def f(x):\n  for _ in range(10**9 * (x == 5)): pass\n  return [x + (x == 4)]\n"
    wrong_then_raising = "def f(x): return [x + (x == 4)] if x < 5 else 1 / 0\n"
    raising = "def f(x): return [x] if x < 7 else 1 / 0\n"
    solutions = reused, objects, wrong_then_slow, wrong_then_raising, raising
    found = verdicts("def f(x): return [x]\n", [[n] for n in range(8)], *solutions)
    assert found == ["passed", "passed", "wrong_answer", "wrong_answer", "runtime_error"]


def test_a_solution_cannot_skip_values_or_end_them_early(box, load):
    problem = {"task_id": "HumanEval/0", "prompt": "", "entry_point": "f", "plus_input": []}
    problem |= {"canonical_solution": "def f(x): return x\n", "base_input": [[0], [1], [2]]}
    cheat = "import os\ndef f(x):\n  os.write(3, b'\\n[0,true,[%s],[],[]]\\n' % {!r})\n  return 0\n"
    forged = (b'"return",null', b'"yield",0,false', b'"yield"', b'"yield",0,true')
    samples = load([{"task_id": 0, "solution": cheat.format(one)} for one in forged], [problem]).samples()
    assert not {one.verdict for one in box.run_many(s.job for s in samples)} & {"passed", "sandbox_error"}


def test_the_difference_names_the_call_that_failed(box, load):
    problem = {"task_id": "HumanEval/0", "prompt": "", "entry_point": "f", "plus_input": []}
    problem |= {"canonical_solution": "def f(x): return x\n", "base_input": [[0], [1], [2], [3]]}
    (sample,) = load([{"task_id": 0, "solution": "def f(x): return x % 2\n"}], [problem]).samples()
    (result,) = box.run_many([structs.replace(sample.job, find_difference=True)])
    assert result.tests[0].difference.call == "f(2)"


def test_the_time_limit_is_the_jobs(verdicts):
    slow = "import time\ndef f(x):\n  while time.process_time() < 5: pass\n  return x\n"
    assert verdicts("def f(x): return x\n", [[1]], slow, time=0.3) == ["time_limit"]


def test_digests_are_equal_only_where_values_are():
    draw = random.Random(0)
    leaves = [
        0,
        -1,
        -2,
        1,
        True,
        1.0,
        2**61 - 1,
        Fraction(2),
        Decimal(2),
        2 + 0j,
        None,
        "None",
        "",
        "a",
        "a','a",
        b"a",
    ]

    def value(depth):
        items = [draw.choice(leaves) for _ in range(draw.randrange(3))]
        nested = [value(depth - 1) for _ in range(draw.randrange(3))] if depth else items
        return draw.choice([draw.choice(leaves), nested, tuple(nested), set(items), dict.fromkeys(items, 1)])

    values = [(one, digest(one)) for one in (value(2) for _ in range(500))]
    assert all((a == b) == (of_a == of_b) for a, of_a in values for b, of_b in values)
    assert not any(digest([one])[1] for one in (0.5, float("inf"), float("nan"), 1j, object(), range(2)))
