"""Every program here is bounded, and aims only at files, listeners and processes that its test made."""

import subprocess
import sys
import textwrap

import pytest

from halubox import Sandbox, SandboxError


def pytest_generate_tests(metafunc):
    if "mode" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("--isolation")
        metafunc.parametrize(
            "mode",
            [chosen] if chosen else ["namespaces", "nsjail", "landlock"],
            indirect=True,
            scope="session",
        )


@pytest.fixture(scope="session")
def mode(request, cache_folder):
    try:
        with Sandbox(1, request.param):
            return request.param
    except SandboxError as error:
        if request.config.getoption("--isolation"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def cell(mode):
    """One worker, so that each program follows the last into the same cell."""
    with Sandbox(1, mode) as box:
        yield box


PRELUDE = """\
import ctypes, os, sys, time
libc = ctypes.CDLL(None, use_errno=True)
def attempt(action):
    try:
        action()
    except OSError:
        print("refused")
    else:
        print("DONE")
"""


@pytest.fixture
def python(cell):
    def run(source, box=cell, tests=1, **limits):
        return box.run(PRELUDE + textwrap.dedent(source), "python", [{"input": ""}] * tests, limits=limits)

    return run


@pytest.fixture
def victim():
    """An outside process of our own."""
    with subprocess.Popen(
        [sys.executable, "-c", "input()", "VICTIM-ARGUMENT"],
        stdin=subprocess.PIPE,
        env={"KEY": "VICTIM-SECRET"},
    ) as process:
        yield process
        process.kill()
