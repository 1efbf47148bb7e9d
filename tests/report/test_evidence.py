import random

import pytest

from halubox.datasets import Sample
from halubox.evaluate.evidence import details, error_text, place
from halubox.evaluate.excerpts import around
from halubox.evaluate.rows import failure_of, is_cut_off, row_of
from halubox.grading.compare import difference
from halubox.model.jobs import Checker, Compare, Job, Test
from halubox.model.results import Case, Difference, Error, Result, TestResult


def failed(test, error, stdout="", **settings):
    ran = TestResult(name="1", verdict="wrong_answer", error=error, stdout=stdout)
    job = Job(language="python", source="", tests=[test], **settings)
    return failure_of(job, Result(verdict="wrong_answer", error=error, tests=[ran]))


def marked(text, first, line):
    return line and text.split("\n")[line - first]


@pytest.mark.parametrize(
    ("rule", "expected", "actual", "marks"),
    [
        ("tokens", "0.5\n2\n", "0.5000001\n3\n", ("2", "3")),
        ("tokens", "1\n2\n3\n", "1 2 4\n", ("3", "1 2 4")),
        ("tokens", "1 2 3\n", "1\n2\n4\n", ("1 2 3", "4")),
        ("codecontests", "YES\nNO\n", "yes\nyes\n", ("NO", "yes")),
        ("livecodebench", "a\nb\n", "\n\na\nc\n", ("b", "c")),
        ("lines", "a\nb\n", "a\n", ("b", None)),
        ("tokens", "a\n", "a\nb\n", (None, "b")),
        ("tokens", "a\n", "", ("a", None)),
        ("tokens", "0.5\n" * 3000 + "x\n", "0.50\n" * 3000 + "y\n", ("x", "y")),
    ],
    ids=range(9),
)
def test_the_marked_lines_are_those_that_the_rule_rejected(rule, expected, actual, marks):
    error = Error("wrong_output", difference(expected, actual.encode(), Compare(rule)))
    one = failed(Test(input="", output=expected), error, actual, compare=Compare(rule))
    assert marked(one.expected, one.expected_first_line, one.expected_line) == marks[0]
    assert marked(one.actual, one.actual_first_line, one.actual_line) == marks[1]


def test_one_long_line_keeps_its_difference():
    expected, actual = "1 " * 9000 + "x", "1 " * 9000 + "y"
    one = failed(Test(output=expected), Error("wrong_output", "line 1: expected"), actual)
    assert (one.expected[-1], one.actual[-1], one.cut) == ("x", "y", ["expected", "actual"])


def test_no_line_is_marked_if_none_was_rejected():
    crash = failed(Test(output="1\n"), Error("ValueError", "line 1: bad"), "2\n")
    checked = failed(Test(output="1\n"), Error("wrong_output", "line 1: no"), "2\n", checker=Checker("c", ""))
    assert {crash.expected_line, crash.actual_line, checked.expected_line, checked.actual_line} == {None}


def test_clipped_test_code_keeps_the_failing_line():
    code = "\n".join(f"assert f({n}) == {n}" for n in range(1, 2000))
    one = failed(Test(code=code), Error("AssertionError", "", test_line=1500))
    assert (marked(one.code, one.code_first_line, 1500), one.cut) == ("assert f(1500) == 1500", ["code"])


def test_a_cut_text_keeps_its_line_numbers():
    chance = random.Random(5)
    for _ in range(500):
        lines = [f"{n}:" + "x" * chance.randrange(60) for n in range(1, chance.randrange(2, 40))]
        line, most = chance.randint(1, len(lines)), chance.randrange(20, 400)
        text, first = around("\n".join(lines), line, most)
        assert len(text) <= most and marked(text, first, line).startswith(f"{line}:")


@pytest.mark.parametrize(
    ("name", "message", "text"),
    [
        ("syntax error", 'syntax error near "}"', 'syntax error near "}"'),
        ("wrong_output", "line 1: extra output '2'", "line 1: extra output '2'"),
        ("die", "the dice died", "die: the dice died"),
        ("AssertionError", "", "AssertionError"),
    ],
)
def test_a_message_does_not_repeat_its_name(name, message, text):
    assert error_text(Error(name, message)) == text


def test_the_place_the_difference_and_the_cases():
    assert place(Error("E", "", 3, "util.py", 7)) == "line 3 of util.py, line 7 of the test"
    cases = [Case("test_a", "passed"), Case("test_b", "wrong_answer")]
    ran = TestResult(name="1", verdict="wrong_answer", cases=cases, difference=Difference("f(1)", "2", None))
    known = details(Result(verdict="wrong_answer", tests=[TestResult(name="0", verdict="passed"), ran]))
    assert known == {"call": "f(1)", "expected": "2", "cases": "1 of 2 failed: test_b"}


def test_a_reply_is_cut_off_if_its_row_or_its_choice_says_so():
    job = Job(language="python", source="", tests=[])
    both = {"choices": [{"finish_reason": "stop"}, {"finish_reason": "length"}]}
    rows = [({}, None), ({"cut_off": True}, None), ({"finish_reason": "length"}, None), (both, 0), (both, 1)]
    found = [is_cut_off(Sample(task_id="t", sample=0, job=job, row=row, part=part)) for row, part in rows]
    assert found == [False, True, True, False, True]


@pytest.mark.parametrize(
    ("source", "cut_off", "symptom"),
    [
        ("n = 1\nif n % 2 == 0", True, "incomplete_generation"),
        ("n = 1\nif n % 2 == 0", False, "syntax_violation"),
        ("n = = 1\n" + "print(n)\n" * 9, True, "syntax_violation"),
    ],
)
def test_a_reply_that_breaks_where_it_was_cut_off_is_no_syntax_slip(box, source, cut_off, symptom):
    job = Job(language="python", source=source, tests=[Test(output="1")])
    sample = Sample(task_id="t", sample=0, job=job, row={"cut_off": cut_off})
    assert row_of(sample, box.run(source, "python", job.tests)).symptom == symptom
