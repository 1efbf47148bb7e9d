import json
import math
import random
import re

import numpy
import pytest

from halubox.grading.intervals import is_entailed, lower_bound, upper_bound
from halubox.model.errors import InputError
from halubox.selective import Calibration, calibrate


def row(score, good=True, **more):
    return {"score": score, "passed": 150 if good else 0, "total": 150, **more}


CHECK_CASE = [row(item, item > 20 and item not in (30, 45)) for item in range(1, 65)]


@pytest.mark.parametrize(
    ("bound", "arguments", "value"),
    [
        (lower_bound, (7, 7, 0.05), 0.651836),
        (lower_bound, (45, 50, 0.05), 0.801167),
        (lower_bound, (120, 150, 0.05), 0.738653),
        (lower_bound, (0, 9, 0.05), 0),
        (upper_bound, (0, 20, 0.01), 0.205672),
        (upper_bound, (10, 100, 0.01), 0.191330),
        (upper_bound, (9, 9, 0.01), 1),
    ],
)
def test_the_bounds_have_their_check_values(bound, arguments, value):
    assert bound(*arguments) == pytest.approx(value, abs=1e-6)


def test_108_of_150_is_the_least_that_is_entailed():
    assert [passed for passed in range(151) if is_entailed(passed, 150, 0.35, 0.05)] == list(range(108, 151))
    for passed in (107, 108):
        rows = [{"score": score, "passed": passed, "total": 150} for score in range(64)]
        assert calibrate(rows).feasible == (passed == 108)


def test_the_bisection_check_case_in_any_order():
    found = calibrate(random.Random(1).sample(CHECK_CASE, 64))
    assert [probe.threshold for probe in found.probes] == [33, 17, 25, 21, 19, 18]
    bounds = [0.2247, 0.3137, 0.2304, 0.2151, 0.2689, 0.2922]
    assert [probe.bound for probe in found.probes] == pytest.approx(bounds, abs=5e-5)
    assert (found.feasible, found.threshold, round(found.bound, 4)) == (True, 18, 0.2922)
    assert (found.efficiency, found.observed_risk) == (47 / 64, 5 / 47)


def test_a_last_probe_that_failed_is_not_the_answer():
    found = calibrate(CHECK_CASE, epsilon_s=0.28)
    assert (found.probes[-1].threshold, found.threshold, round(found.bound, 4)) == (18, 19, 0.2689)


@pytest.mark.parametrize("method", ["bisection", "grid"])
def test_ties_are_counted_whole(method):
    # By rank, the good half could be parted from the bad one.
    found = calibrate([row(1, item >= 100) for item in range(200)], method=method)
    assert (found.feasible, found.threshold, found.bound, found.observed_risk) == (False, None, None, None)
    assert {probe.selected for probe in found.probes} == {200}
    assert "same score" in found.warnings[0]


def test_the_grid_ignores_the_labels_and_can_accept_everything():
    found = calibrate([row(item) for item in range(1, 65)], method="grid", grid_size=4)
    assert (found.threshold, found.efficiency) == (1, 1)
    assert found.bound == pytest.approx(0.05 + upper_bound(0, 64, 0.1 / 4))
    other = calibrate(CHECK_CASE, method="grid", grid_size=4)
    assert [p.threshold for p in found.probes] == [p.threshold for p in other.probes] == [1, 17, 33, 49]


@pytest.mark.parametrize("method", ["bisection", "grid"])
@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_few_rows_are_infeasible(size, method):
    found = calibrate([row(item) for item in range(size)], method=method)
    assert not found.feasible
    assert any("problems like these" in advice for advice in found.advice)


def figure(calibration, pattern):
    return float(re.search(pattern, " ".join(calibration.advice))[1])


@pytest.mark.parametrize("method", ["bisection", "grid"])
def test_following_the_advice_works(method):
    def rows(size):
        return [row(item, item % 10 != 3) for item in range(size)]

    found = calibrate(rows(20), method=method)
    reachable = figure(found, r"epsilon_s = ([\d.]+) or more")
    assert calibrate(rows(20), epsilon_s=reachable, method=method).feasible
    assert not calibrate(rows(20), epsilon_s=reachable - 0.001, method=method).feasible
    assert calibrate(rows(int(figure(found, r"to (\d+) problems"))), method=method).feasible


def test_the_advice_names_the_cause():
    def advice(passed, total, **settings):
        rows = [{"score": item, "passed": passed, "total": total} for item in range(100)]
        return " ".join(calibrate(rows, **settings).advice)

    assert "fewer than 7 tests" in advice(6, 6)
    assert advice(7, 7) == ""
    assert "100 programs pass more than 65%" in advice(16, 20)
    assert "better score or model" in advice(0, 150)
    assert "must be larger" in advice(150, 150, epsilon_s=0.04)
    assert "'grid' is feasible" in " ".join(calibrate([row(item) for item in range(20)]).advice)


def test_a_problem_counts_once():
    copies = [row(copy, task_id=task) for task in range(5) for copy in range(100)]
    found = calibrate(copies)
    assert (found.feasible, found.problems, found.samples, found.samples_per_problem) == (False, 5, 500, 100)
    pairs = [row(score, score == 1, task_id=f"t{task}") for score in (0, 1) for task in range(40)]
    assert calibrate(pairs).risk_without_selection == 0
    assert calibrate(pairs, keep="first").risk_without_selection == 1


def test_a_tie_within_a_problem_is_not_broken_by_the_labels():
    rows = [row(1, good, task_id=task) for task in range(40) for good in (False, True)]
    assert calibrate(rows).risk_without_selection == 1


@pytest.mark.parametrize(
    ("kind", "named", "threshold"),
    [(None, "mean", -2), ("min", "min", -3), ("sum", "sum", -4), ("mixed", "mixed", -0.75)],
)
def test_scores_from_log_probabilities(kind, named, threshold):
    found = calibrate([row(None, logprobs=[-1, -3], pass_rate=0.5)] * 40, score=kind)
    assert (found.score, found.threshold) == (named, threshold)


def test_agreement_is_the_share_that_behaves_alike():
    digests = [None, None, "odd", "usual", "usual"]
    rows = [row(None, d == "usual", task_id=task, behaviour=d) for task in range(40) for d in digests]
    found = calibrate(rows)
    assert (found.score, found.threshold, found.risk_without_selection) == ("agreement", 0.4, 0)


def test_kinds_of_score_are_never_mixed():
    rows = [*[row(0.5)] * 39, row(None, logprobs=[-1])]
    with pytest.raises(InputError, match="row 40: it lacks a 'score', unlike row 1"):
        calibrate(rows)
    found = calibrate(rows, score="own")
    assert (found.efficiency, "1 of 40 samples" in found.warnings[-1]) == (39 / 40, True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"score": math.nan}, "'score' must be a finite number"),
        ({"score": math.inf}, "'score' must be a finite number"),
        ({"score": 10**400}, "'score' must be a finite number"),
        ({"score": "0.5"}, "'score' must be a finite number"),
        ({"score": True}, "'score' must be a finite number"),
        ({"score": None}, "it lacks a 'score'"),
        ({"passed": 151}, "'passed' is 151, more than"),
        ({"passed": -1}, "'passed' must be a whole number"),
        ({"passed": 0.9}, "'passed' must be a whole number"),
        ({"passed": True}, "'passed' must be a whole number"),
        ({"passed": "150"}, "'passed' must be a whole number"),
        ({"passed": 0, "total": 0}, "'total' must be a whole number from 1"),
        ({"total": None}, "'total' is missing"),
        ({"task_id": []}, "'task_id' must be"),
    ],
)
def test_a_bad_row_is_named(change, words):
    with pytest.raises(InputError, match=f"row 2: {words}"):
        calibrate([row(1), row(2) | change])


@pytest.mark.parametrize("rows", [[], None, 3, row(1), [3], [{"passed": 1, "total": 1}], "no/such/file.json"])
def test_what_is_not_rows_is_refused(rows):
    with pytest.raises(InputError):
        calibrate(rows)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("alpha", 35), ("alpha", 0), ("delta", 1), ("delta", math.nan), ("epsilon_e", "0.1")],
        *[("epsilon_s", True), ("method", "grd"), ("keep", "last"), ("score", []), ("grid_size", 0)],
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=f"^{name} "):
        calibrate(CHECK_CASE, **{name: value})


def test_numpy_scalars_and_generators_are_read():
    rows = (
        {"score": numpy.float32(r["score"]), "passed": numpy.int64(r["passed"]), "total": 150.0}
        for r in CHECK_CASE
    )
    assert calibrate(rows, delta=numpy.float64(0.1)) == calibrate(CHECK_CASE)


@pytest.mark.parametrize("epsilon_s", [0.3, 0.06])
def test_a_saved_calibration_loads_as_it_was(tmp_path, epsilon_s):
    found = calibrate([r | {"score": r["score"] / 7} for r in CHECK_CASE], epsilon_s=epsilon_s, keep="first")
    found.save(tmp_path / "c.json")
    assert Calibration.load(tmp_path / "c.json") == found


@pytest.mark.parametrize("change", [{"schema": 2}, {"schema": None}, {"threshold": None}, {"score": "luck"}])
def test_a_calibration_that_is_not_ours_is_refused(tmp_path, change):
    (tmp_path / "c.json").write_text(json.dumps(calibrate(CHECK_CASE).to_dict() | change))
    with pytest.raises(InputError, match="not a calibration"):
        Calibration.load(tmp_path / "c.json")


def table(header, line):
    return header + "".join(line.format(r["score"] / 4, r["passed"]) for r in CHECK_CASE)


QUARTERS = [r | {"score": r["score"] / 4} for r in CHECK_CASE]
SAVED = {
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, QUARTERS)).encode("utf-8-sig"),
    "array.json": json.dumps(QUARTERS, indent=2).encode("utf-16"),
    "wrapped.json": json.dumps({"rows": QUARTERS}, indent=2).encode(),
    "pandas.csv": table(",score,passed,total\n", "0,{},{}.0,150\n").encode(),
    "quoted.CSV": table('"Score", "Passed", "Total"\r', '"{}", "{}", "150"\r,,\r').encode("utf-8-sig"),
    "german.csv": table("Run 3;;\r\n\r\nscore;passed;total\r\n", "{};{};150\r\n").replace(".", ",").encode(),
    "excel.txt": table("score\tpassed\ttotal\r\n", "{}\t{}\t150\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert calibrate(tmp_path / name) == calibrate(QUARTERS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,2,3\n", "no header"),
        ("score,passed,total\n", "has no rows"),
        ("score,passed,total\n0,5,1,2\n", ":2: more cells"),
        ("score;passed;total\n1;1;1,000\n", ":2: 'total' must be"),
        ("score,passed,total\n\nNaN,1,2\n", ":3: 'score' must be"),
        ("id,score,passed,total\na,1,1,2\nTotal,1,1,2\n", ":3: a row of totals"),
        ("score,score,passed,total\n1,2,3,4\n", "two columns"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, words):
    (tmp_path / "rows.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        calibrate(tmp_path / "rows.csv")
