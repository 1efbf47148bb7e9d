"""Brings a sandbox to the point where it forks a warm Node, and tells which start a program had."""

import shutil

import pytest

from halubox_js import forks

IS_FORK = "process.execArgv.includes('--single-threaded')"


def warm_up(box, head="", **limits):
    """`head` holds the `require` calls of the programs to come."""
    if not any(shutil.which(name, path=forks.COMPILER_FOLDERS) for name in forks.COMPILERS):
        pytest.skip("a warm Node needs a C compiler")
    in_a_row = 0
    for _ in range(40):
        result = box.run(f"{head}\nconsole.log({IS_FORK})", "js", [{"input": ""}], limits=limits)
        in_a_row = in_a_row + 1 if result.tests[0].stdout == "true\n" else 0
        if in_a_row == 12:  # by now a library has its cache too
            return
    pytest.fail(f"no test got a fork: {result.error}")
