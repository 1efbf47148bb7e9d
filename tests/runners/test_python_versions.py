"""What differs between Python's versions. `make matrix` runs these on each."""

import pytest

DEEP = """
import functools, sys, threading
sys.setrecursionlimit(10**6)
@functools.lru_cache(None)
def depth(n):
    return n and depth(n - 1) + 1
"""
POOL = """
import multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor
def square(x):
    return x * x
def total(method):
    with ProcessPoolExecutor(2, method and mp.get_context(method)) as pool:
        return sum(pool.map(square, range(4)))
"""


@pytest.mark.parametrize(
    "ending", ["print(depth(30000))", "threading.Thread(target=lambda: print(depth(30000))).start()"]
)
def test_cached_recursion_is_as_deep_as_its_limit(box, ending):
    result = box.run(DEEP + ending, language="python", tests=[{"input": "", "output": "30000"}])
    assert result.verdict == "passed", result.error


@pytest.mark.parametrize("method", [None, "fork", "spawn", "forkserver"])
def test_workers_start_by_every_method(box, method):
    tests = [{"call": "total", "args": [method], "returns": 14}]
    result = box.run(POOL, language="python", tests=tests, limits={"time": 10})
    assert result.verdict == "passed", result.tests[0].stderr


@pytest.mark.parametrize("name", ["python", "python3"])
def test_the_programs_own_interpreter_is_on_its_path(box, name):
    source = f"""
import subprocess, sys
said = subprocess.check_output([{name!r}, "-c", "import sys; print(sys.version, sys.prefix)"], text=True)
print(said.strip() == sys.version + " " + sys.prefix)
"""
    result = box.run(source, language="python", tests=[{"input": "", "output": "True"}])
    assert result.verdict == "passed", result.tests[0].stderr
