"""Run with `make bench`, while nothing else runs. Targets are reported, never asserted."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

import rivals
import workloads
from mbxp import DATA
from workloads import SUMS, salted

NAMES = {"python": "Python", "cpp": "C++", "java": "Java", "js": "JavaScript", "perl": "Perl"}
PLAIN = {"plain": rivals.plain}
needs_data = pytest.mark.skipif(not DATA.exists(), reason="needs ../shared/data")


@needs_data
def test_humaneval(race):
    with ExitStack() as stack:
        others = PLAIN | {"bare fork": stack.enter_context(closing(rivals.ForkFloor()))}
        if shutil.which("bwrap"):
            others["bubblewrap"] = rivals.bubblewrap
        if rivals.nsjail_program():
            others["nsjail"] = rivals.nsjail
        if importlib.util.find_spec("human_eval"):
            others["human-eval"] = stack.enter_context(closing(rivals.HumanEvalPackage()))
        race("HumanEval solutions", workloads.humaneval, others, target=2.3)


@needs_data
@pytest.mark.parametrize(("language", "target"), [("cpp", 3), ("java", 5), ("js", 1), ("perl", 1)])
def test_mbxp(race, language, target):
    race(f"MBXP, {NAMES[language]}", lambda: workloads.mbxp(language), PLAIN, target)


@pytest.mark.parametrize(
    ("language", "target"), [("python", 3), ("cpp", 0.8), ("java", 1), ("js", 0.9), ("perl", 0.8)]
)
def test_tiny_tests(race, language, target):
    race(f"tiny tests, {NAMES[language]}", lambda: workloads.tiny_tests(language), PLAIN, target)


@pytest.mark.parametrize("language", workloads.COPIES)
def test_large_input_and_output(race, language):
    race(f"10 MB in and out, {NAMES[language]}", lambda: workloads.ten_megabytes(language), PLAIN, 1 / 1.5)


def sandbox_run(folder, job, **env):
    path = folder / rivals.TOOLCHAINS[job["language"]][0]
    path.write_text(job["source"])
    (folder / "t.json").write_text(json.dumps(job["tests"]))
    command = [Path(sys.executable).with_name("sandbox"), "run", path, "--tests", folder / "t.json"]
    env = rivals.ENV | {"HALUBOX_CACHE": os.environ["HALUBOX_CACHE"]} | env
    return subprocess.run(command, env=env, capture_output=True).returncode == 0


def one_test(language, source):
    return {
        "language": language,
        "source": salted(source),
        "tests": [{"input": "1 2", "output": "3\n"}],
    }


def test_start_of_sandbox_run(race, tmp_path):
    def bare_starts(jobs):
        return [subprocess.run([sys.executable, "-c", "pass"], env=rivals.ENV).returncode == 0 for _ in jobs]

    race(
        "sandbox run, over a bare interpreter start",
        lambda: [one_test("python", SUMS["python"]) for _ in range(10)],
        {"plain": bare_starts},
        target=1 / 8,
        product=lambda jobs: [sandbox_run(tmp_path, job) for job in jobs],
    )


def test_first_cpp_run(race, tmp_path):
    source = "#include <bits/stdc++.h>\n" + SUMS["cpp"]

    def same_flags(jobs):
        with pytest.MonkeyPatch.context() as patch:
            name, build, run = rivals.TOOLCHAINS["cpp"]
            patch.setitem(rivals.TOOLCHAINS, "cpp", (name, [*build, "-std=gnu++20"], run))
            return rivals.plain(jobs)

    race(
        "first C++ sandbox run, empty cache",
        lambda: [one_test("cpp", source)],
        {"plain": same_flags, "g++ -O2 alone": rivals.plain},
        target=1,
        product=lambda jobs: [sandbox_run(tmp_path, jobs[0], HALUBOX_CACHE=tempfile.mkdtemp(dir=tmp_path))],
    )
