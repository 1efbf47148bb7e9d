import json
import signal
import subprocess
import sys
import time

import pytest

COMMAND = [sys.executable, "-m", "halubox", "eval", "samples.jsonl", "--out", "out"]


def save(path, rows):
    path.write_text("".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows))


def job(name, source="print(1)"):
    return {"id": name, "language": "python", "source": source, "tests": [{"input": "", "output": "1"}]}


def run(folder, *flags):
    return subprocess.run([*COMMAND, *flags], cwd=folder, capture_output=True, text=True, timeout=120)


def rows(folder):
    return [json.loads(line) for line in (folder / "out/results.jsonl").read_text().splitlines()]


def test_a_benchmark_with_a_broken_problem(tmp_path):
    problem = {"prompt": "def f():\n", "entry_point": "f", "test": "def check(f):\n    assert f() == 1\n"}
    solutions = {"T/0": "    return 1\n", "T/1": "    return 2\n"}
    save(
        tmp_path / "p.jsonl",
        [problem | {"task_id": t, "canonical_solution": s} for t, s in solutions.items()],
    )
    bodies = [("T/0", "1"), ("T/1", "zap()"), ("T/0", "3"), ("T/1", "zap()")]
    save(tmp_path / "samples.jsonl", [{"task_id": t, "completion": f"    return {b}\n"} for t, b in bodies])
    done = run(tmp_path, "--problems", "p.jsonl", "--k", "2,5", "--check-references", "--time", "4", "--json")
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert summary == json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["pass_at_k"] == {"1": 0.25, "2": 0.5}
    assert summary["setup"]["field"] == "completion"
    assert "No pass@5" in done.stderr
    assert summary["invented_names"] == [{"name": "zap", "language": "python", "count": 2}]
    assert [broken["task_id"] for broken in summary["references"]["broken"]] == ["T/1"]
    assert summary["references"]["pass_at_k_without_broken"] == {"1": 0.5, "2": 1}
    assert summary["setup"]["toolchains"]["python"].startswith("Python 3")
    assert [limits["time"] for limits in summary["setup"]["limits"]] == [4]
    assert (tmp_path / "out/report.html").stat().st_size


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_run_resumes_with_each_sample_once(tmp_path, stop, status):
    save(
        tmp_path / "samples.jsonl",
        [job(f"j{i}", f"import time; time.sleep(.05); print({i % 2})  # {i}") for i in range(40)],
    )
    results = tmp_path / "out/results.jsonl"
    with subprocess.Popen(
        [*COMMAND, "--workers", "1"],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as first:
        while first.poll() is None and not (results.exists() and results.read_bytes().count(b"\n") >= 3):
            time.sleep(0.01)
        first.send_signal(stop)
    assert first.returncode == status
    before = results.read_bytes().rpartition(b"\n")[0]
    assert before.count(b"\n") < 39
    done = run(tmp_path, "--workers", "2", "--k", "1,2", "--json")
    assert done.returncode == 0, done.stderr
    assert results.read_bytes().startswith(before)
    assert [row["id"] for row in rows(tmp_path)] == [f"j{i}" for i in range(40)]
    assert json.loads(done.stdout)["pass_at_k"] == {"1": 0.5}


def test_bad_rows_and_refusals_to_resume(tmp_path):
    save(tmp_path / "samples.jsonl", [job("a"), "{oops", job("b")])
    done = run(tmp_path, "--memory", "1024")
    assert (done.returncode, "line 2" in done.stderr, "pass@1 100.00%" in done.stdout) == (2, True, True)
    assert json.loads((tmp_path / "out/bad_rows.jsonl").read_text())["line"] == 2
    before = rows(tmp_path)
    save(tmp_path / "samples.jsonl", [job("a"), job("b")])
    done = run(tmp_path, "--memory", "1GiB", "--time", "3")
    assert done.returncode == 2
    assert "time was not set and is now 3" in done.stderr and "content of samples.jsonl" in done.stderr
    assert "memory" not in done.stderr
    assert rows(tmp_path) == before


@pytest.mark.parametrize(("lines", "flags"), [([], []), (["{oops"], []), ([job("a")], ["--k", "0"])])
def test_nothing_judged_is_no_success(tmp_path, lines, flags):
    save(tmp_path / "samples.jsonl", lines)
    done = run(tmp_path, *flags)
    assert done.returncode == 2 and done.stderr and "Traceback" not in done.stderr


def test_a_late_difference_is_kept_in_view(tmp_path):
    numbers = "\r\n".join(map(str, range(5000)))
    source = "for n in range(5000): print('oops' if n == 4000 else n)"
    save(tmp_path / "samples.jsonl", [job("a", source) | {"tests": [{"input": "", "output": numbers}]}])
    assert run(tmp_path).returncode == 0
    failure = rows(tmp_path)[0]["failure"]
    assert "3999\noops\n4001" in failure["actual"] and "4000" in failure["expected"]
    assert failure["cut"] == ["expected", "actual"]


def test_an_early_exit_fails_and_the_score_of_a_trusting_grader_is_shown(tmp_path):
    sources = ["x = 1", "raise SystemExit(0)", "raise SystemExit(1)", "x = 2"]
    tests = {"tests": [{"code": "assert x == 1"}]}
    save(tmp_path / "samples.jsonl", [job(n, source) | tests for n, source in enumerate(sources)])
    summary = json.loads(run(tmp_path, "--json").stdout)
    assert summary["pass_at_k"]["1"] == 0.25
    assert summary["early_exits"] == {"samples": 1, "pass_at_1_if_passed": 0.5}
