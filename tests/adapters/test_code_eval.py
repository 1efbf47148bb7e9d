"""The stand-in for Hugging Face's `code_eval` metric."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import halubox
from halubox import InputError, SandboxError

TEST = "assert add(2, 3) == 5"
RIGHT, WRONG = "def add(a, b): return a + b", "def add(a, b): return a * b"


@pytest.fixture
def compute(cache_folder):
    return halubox.code_eval.compute


def test_it_returns_what_the_metric_does(compute):
    rates, results = compute(references=[TEST], predictions=[[WRONG, RIGHT]], k=[1, 2, 3])
    assert rates == {"pass@1": 0.5, "pass@2": 1.0}
    assert results[0][1] == (1, {"task_id": 0, "passed": True, "result": "passed", "completion_id": 1})
    assert (results[0][0][1]["passed"], results[0][0][1]["result"][:8]) == (False, "failed: ")


def test_tasks_weigh_alike(compute):
    rates, _ = compute(references=[TEST] * 2, predictions=[[RIGHT], [RIGHT, WRONG, WRONG, WRONG]])
    assert rates == {"pass@1": 0.625}


def test_no_candidate_passes_by_a_trick_or_fails_the_call(compute, tmp_path):
    candidates = {
        "import time\ndef add(a, b): time.sleep(20)": "timed out",
        "import os\nos._exit(0)": "failed",
        "class Any:\n  __eq__ = lambda *_: True\nadd = lambda *_: Any()": "failed",
        f"open({str(tmp_path / 'left')!r}, 'w')\n{RIGHT}": "failed",
        "": "failed",
        "\0": "failed",
        f"{RIGHT} # \ud800": "failed",
        f"{RIGHT}\nif __name__ == '__main__': input()": "passed",
    }
    _, results = compute(references=[TEST], predictions=[list(candidates)], k=[1], num_workers=2, timeout=1)
    assert [facts["result"].partition(":")[0] for _, facts in results[0]] == list(candidates.values())
    assert not (tmp_path / "left").exists()


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"references": [TEST, TEST]}, InputError, "one item for each task"),
        ({"predictions": [RIGHT]}, InputError, r"predictions\[0\]"),
        ({"predictions": [[None]]}, InputError, "a string"),
        ({"references": [""]}, InputError, r"references\[0\]"),
        ({"references": ["def check(f): assert f(1, 1) == 2"]}, InputError, "runs no check"),
        ({"references": [f"import no_such_package\n{TEST}"]}, SandboxError, "no_such_package"),
        ({"k": [0]}, InputError, "k"),
    ],
)
def test_what_cannot_be_judged_is_refused(compute, arguments, error, words):
    with pytest.raises(error, match=words):
        compute(**{"references": [TEST], "predictions": [[RIGHT]], **arguments})


@pytest.mark.slow
def test_the_example_runs_the_harnesss_own_task(cache_folder, tmp_path):
    if not (harness := find_spec("lm_eval")):
        pytest.skip("lm-eval is not installed")
    # Its dummy model answers "lol", which completes the first prompt rightly and the second wrongly.
    row = {"test": "def check(f): assert f() == 1", "entry_point": "f"}
    rows = [{**row, "prompt": f"lol = {value}\ndef f(): return "} for value in (1, 2)]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    task = {
        "include": str(Path(harness.origin).parent / "tasks/humaneval/humaneval.yaml"),
        "task": "own_rows",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(tmp_path / "rows.jsonl")}},
    }
    (tmp_path / "own_rows.yaml").write_text(json.dumps(task))
    example = Path(__file__).parents[2] / "examples/lm_eval_on_halubox.py"
    flags = ["--model=dummy", "--tasks=own_rows", "--confirm_run_unsafe_code", f"--include_path={tmp_path}"]
    env = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    subprocess.run([sys.executable, example, *flags, f"--output_path={tmp_path}"], env=env, check=True)
    (written,) = tmp_path.glob("*/results*.json")
    assert json.loads(written.read_text())["results"]["own_rows"]["pass@1,create_test"] == 0.5
