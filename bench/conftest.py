"""Times halubox and its rivals in turn, round after round, and reports ratios within each round."""

import json
import statistics
import time
from pathlib import Path

import psutil
import pytest

from halubox import Sandbox
from halubox.core.health import check_host

ROWS = []


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=3)
    parser.addoption("--ratios", type=Path, help="save the table here, for chart.py")


@pytest.fixture(scope="session", autouse=True)
def warm_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HALUBOX_CACHE", str(tmp_path_factory.mktemp("cache")))
        check_host(None, warm=True)
        yield


@pytest.fixture(scope="session")
def sandboxes(warm_cache):
    with Sandbox(2) as strongest, Sandbox(2, "landlock") as landlock:
        yield {"halubox": strongest, "halubox, landlock": landlock}


def _judge_with(box):
    def judge(jobs):
        keys = ("language", "source", "tests")
        return [r.verdict == "passed" for r in box.run_many({key: job[key] for key in keys} for job in jobs)]

    return judge


def _busy_seconds():
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


@pytest.fixture
def race(benchmark, sandboxes, request):
    """pytest-benchmark times halubox; the rivals take their turn before each of its rounds."""

    def race(work, make_jobs, rivals, target=None, product=None):
        product = (
            {"halubox": product} if product else {name: _judge_with(box) for name, box in sandboxes.items()}
        )
        contenders = rivals | product
        seconds, shares = {name: [] for name in contenders}, []

        def turn(name, jobs):
            started, own, busy = time.perf_counter(), time.process_time(), _busy_seconds()
            verdicts = contenders[name](jobs)
            seconds[name].append(time.perf_counter() - started)
            if name == "halubox":
                shares.append((time.process_time() - own) / max(_busy_seconds() - busy, 1e-9))
            assert verdicts == [True] * len(jobs), name

        def rivals_first():
            for name in contenders.keys() - {"halubox"}:
                turn(name, make_jobs())
            return ("halubox", make_jobs()), {}

        benchmark.pedantic(
            turn, setup=rivals_first, rounds=request.config.getoption("--rounds"), warmup_rounds=1
        )
        ratios = {}
        for name in contenders:
            each = [plain / own for plain, own in zip(seconds["plain"][1:], seconds[name][1:], strict=True)]
            ratios[name] = [round(figure(each), 3) for figure in (statistics.median, min, max)]
        row = {
            "work": work,
            "target": target,
            "ratios": ratios,
            "engine_share": statistics.median(shares[1:]),
        }
        benchmark.extra_info.update(row)
        ROWS.append(row | {"plain_seconds": statistics.median(seconds["plain"][1:])})

    return race


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section("throughput over plain: median (lowest-highest round)")
    for row in ROWS:
        median = row["ratios"]["halubox"][0]
        goal = (
            f", target {row['target']:.2f}: {'met' if median >= row['target'] else 'MISSED'}"
            if row["target"]
            else ""
        )
        terminalreporter.line(
            f"{row['work']} (plain {row['plain_seconds']:.2f} s,"
            f" engine {row['engine_share']:.0%} of CPU{goal})"
        )
        for name, (median, lowest, highest) in row["ratios"].items():
            if name != "plain":
                terminalreporter.line(f"    {name:20} {median:5.2f} ({lowest:.2f}-{highest:.2f})")
    if path := config.getoption("--ratios"):
        path.write_text(json.dumps(ROWS, indent=1))
