"""A fork of the warm interpreter does what a cold `python main.py` does."""

import re
import subprocess
import sys

import pytest

from halubox import Sandbox

STDIN = "3 4\nnaïve\nlast"
POOL = """import multiprocessing
def square(n): return n * n
if __name__ == "__main__":
    with multiprocessing.get_context("{}").Pool(1) as pool:
        print(pool.map(square, [1, 2]))
"""
PROGRAMS = {
    "globals": "print(list(globals()), __name__, __spec__, __package__, type(__loader__), __builtins__)",
    "argv": "import os, sys\nprint(sys.argv == [__file__], os.path.isfile(__file__), sys.flags, hash('a'))",
    "pickle": "import pickle\nclass A: pass\nprint(type(pickle.loads(pickle.dumps(A()))))",
    "import from cwd": "open('mine.py', 'w').write('x = 1')\nimport mine\nprint(mine.x)",
    "streams": "import sys\nfor s in sys.stdin, sys.stdout, sys.stderr:\n"
    "    print(s, s.buffer, s.seekable(), s.isatty(), s.errors, s.line_buffering, s.write_through)",
    "stdin": "import sys\nprint(input('? '), sys.stdin.readlines())",
    "stdin by number": "print(open(0, 'rb').read())",
    "rewrapped": "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer, 'utf-8')\nprint('é')",
    "detached": "import codecs, sys\nsys.stdout = codecs.getwriter('utf-8')(sys.stdout.detach())\nprint(1)",
    "unflushed file": "out = open(1, 'w')\nout.write('late')",
    "unflushed file in a cycle": "out = open(1, 'w')\ndef f(): out.write('late')\nf()",
    "unflushed file after an error": "out = open(1, 'w')\nout.write('late')\n1 / 0",
    "unflushed file after exit": "def f():\n    out = open(1, 'w')\n    out.write('late')\n    exit()\nf()",
    "C stdio": "import ctypes\nctypes.CDLL(None).puts(b'from C')",
    "finaliser": "class A:\n    def __del__(self): print('gone')\na = A()",
    "paused generator": "def g():\n    try: yield\n    finally: print('closed')\nit = g()\nnext(it)",
    "atexit": "import atexit\natexit.register(print, 1)\natexit.register(print, 2)\nexit(4)",
    "thread": "import atexit, threading, time\natexit.register(print, 'exit')\n"
    "threading.Thread(target=lambda: (time.sleep(0.02), print('thread'))).start()",
    "daemon": "import threading, time\nthreading.Thread(target=time.sleep, args=[5], daemon=True).start()",
    "thread error": "import threading\nthreading.Thread(target=lambda: 1 / 0).start()",
    "executor": "from concurrent.futures import ThreadPoolExecutor\nThreadPoolExecutor().submit(print, 1)",
    "closed stdout": "import sys\nprint(1)\nsys.stdout.close()",
    "failed flush": "import os\nprint(1)\nos.close(1)",
    "exit message": "raise SystemExit('why')",
    "exit wraps": "exit(257)",
    "interrupt": "print(1)\nraise KeyboardInterrupt",
    "traceback": "def f(): return {}[1]\ntry: f()\nexcept KeyError as e: raise ValueError('x') from e",
    "warning": "print(1 is 1)",
    "depth": "import sys\ndef f(n):\n    try: return f(n + 1)\n    except RecursionError: return n\n"
    "print(f(0), sys.getrecursionlimit())\nsys.setrecursionlimit(50)\nprint(f(0))",
    "big integer": "print(len(str(10 ** 5000)))",
    "annotations": "def f(x: int): pass\nprint(f.__annotations__)",
    "submodule": "import collections  # no typing\nprint(collections.abc)",
    "submodule by typing": "import collections, typing\nprint(collections.abc.Sized)",
    "submodule of importlib": "import importlib\nprint(importlib.util.__name__)",
    "modules": "import sys  # no typing\nprint(sorted(sys.modules))",
    "used by the shim": "import ctypes, socket, gc\nprint(ctypes.c_int(1), socket.AF_INET, gc.isenabled())",
    "seeded": "import random\nrandom.seed(1)\nprint(random.random())",
    "fork": "import os\nif os.fork(): os.wait()\nprint('both')",
    "fork pool": POOL.format("fork"),
    "spawn pool": POOL.format("spawn"),
    "child": "import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'print(len(str(10**5000)))'])",
    "asyncio": "import asyncio\nprint(asyncio.run(asyncio.sleep(0, 1)))",
    "numpy": "import numpy\nprint(numpy.eye(2) @ numpy.ones(2))",
}


def without_folders(text):
    return re.sub(r"/[^\s\"']*/main\.py", "main.py", text)


def run_cold(source, folder):
    (folder / "main.py").write_text(source)
    (folder / "stdin").write_bytes(STDIN.encode())
    env = {"LANG": "C.UTF-8", "HOME": str(folder), "PYTHONHASHSEED": "0", "PYTHONINTMAXSTRDIGITS": "0"}
    with open(folder / "stdin") as stdin:
        command = [sys.executable, folder / "main.py"]
        cold = subprocess.run(command, stdin=stdin, capture_output=True, cwd=folder, env=env, timeout=60)
    status = cold.returncode if cold.returncode >= 0 else None
    return cold.stdout.decode(), without_folders(cold.stderr.decode()), status


@pytest.mark.parametrize("name", PROGRAMS)
def test_warm_equals_cold(box, tmp_path, name):
    source = PROGRAMS[name] + "\n"
    warm = box.run(source, language="python", tests=[{"input": STDIN}], limits={"time": 10}).tests[0]
    assert (warm.stdout, without_folders(warm.stderr), warm.exit_code) == run_cold(source, tmp_path)


def test_syntax_error_reads_as_in_a_cold_run(box, tmp_path):
    source = "print(1)\nx = (1,\n"
    result = box.run(source, language="python", tests=[{"input": ""}])
    assert without_folders(result.compile.output) == run_cold(source, tmp_path)[1]


def test_each_test_starts_afresh(box):
    source = "import math, random\nprint(hasattr(math, 'mark'), random.getrandbits(64))\nmath.mark = 1\n"
    outputs = [test.stdout for test in box.run(source, language="python", tests=[{"input": ""}] * 4).tests]
    assert len(set(outputs)) == 4
    assert all(output.startswith("False") for output in outputs)


def test_multiprocessing_without_dev_shm():
    source = """import multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor
def count(total, queue):
    for _ in range(500):
        with total.get_lock():
            total.value += 1
    queue.put(1)
if __name__ == "__main__":
    context = mp.get_context(input())
    total, queue = context.Value("i"), context.Queue()
    workers = [context.Process(target=count, args=(total, queue)) for _ in range(2)]
    for worker in workers: worker.start()
    with ProcessPoolExecutor(1, context) as pool:
        print(queue.get() + queue.get(), total.value, pool.submit(abs, -3).result())
"""
    tests = [{"input": method, "output": "2 1000 3"} for method in ("fork", "spawn")]
    with Sandbox(workers=1, isolation="landlock") as box:
        result = box.run(source, language="python", tests=tests, limits={"time": 10})
    if result.verdict == "sandbox_error" and "landlock" in result.error.message.lower():
        pytest.skip(result.error.message)
    assert result.verdict == "passed", result
