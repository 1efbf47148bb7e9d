"""The same rows, as different tools save them."""

import gzip
import json

import pytest

HUGE = "1" + "0" * 10_000
ROWS = [
    '{"id": 1, "language": "python", "source": "print(\'é\')", "tests": [{"input": "", "output": "é"}]}',
    '{"id": 2, "language": "python", "source": "print(4)", "tests": [{"input": 2, "output": 3}]}',
    '{"id": 3, "language": "python", "source": "def f(x): return x * 10",'
    f' "tests": [{{"call": "f", "args": [{HUGE}], "returns": {HUGE}0}}]}}',
]
LINES = "\n".join(ROWS)
FORMS = {
    "plain": LINES.encode(),
    "bom": LINES.encode("utf-8-sig"),
    "utf-16": LINES.encode("utf-16"),
    "crlf and blank lines": ("\r\n" + LINES.replace("\n", "\r\n \r\n") + "\r\n\r\n").encode(),
    "array": ("[\n" + ",\n".join(ROWS) + "\n]").encode(),
    "gzip": gzip.compress(LINES.encode("utf-8-sig")),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_verdicts(load, judge, tmp_path, form):
    (tmp_path / "rows.jsonl").write_bytes(FORMS[form])
    assert judge(load(tmp_path / "rows.jsonl")) == ["passed", "wrong_answer", "passed"]


def test_parquet_problems_and_samples(load, judge, tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    tests = json.dumps({"inputs": ["1\n"], "outputs": ["1\n"]})
    tables = {
        "problems": [{"problem_id": number, "input_output": tests} for number in (7, 8)],
        "samples": [{"task_id": 7, "completion": "print(input())"}, {"task_id": 8, "completion": "print(2)"}],
    }
    for name, rows in tables.items():
        parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / f"{name}.parquet")
    benchmark = load(tmp_path / "samples.parquet", tmp_path / "problems.parquet")
    assert judge(benchmark) == ["passed", "wrong_answer"]
