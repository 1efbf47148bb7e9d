"""A workspace, a job's files and a sealed test are as contained as a plain job."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from halubox import InputError, Sandbox
from processes import wait_until

PYTHON = ("python", "-c")


@pytest.fixture
def space(cell):
    with cell.workspace(limits={"memory": 128, "disk": 8, "processes": 16, "time": 5}) as opened:
        yield opened


@pytest.fixture(params=["exec", "python", "file", "sealed"])
def run(request, cell, space):
    """Each way in which code gets into a cell beside a plain job."""
    return {
        "exec": lambda code: space.exec([*PYTHON, code]),
        "python": space.python,
        "file": lambda code: cell.run("import m", "python", [{"input": ""}], files={"m.py": code}).tests[0],
        "sealed": lambda code: cell.run(f"{code}\nran = True", "python", [{"code": "assert ran"}]).tests[0],
    }[request.param]


def test_the_walls_stand(run, tmp_path, victim):
    (tmp_path / "secret").write_text("x")
    assert run(f"open({str(tmp_path / 'secret')!r})").verdict == "runtime_error"
    run(f"open({str(tmp_path / 'new')!r}, 'w')")
    assert not (tmp_path / "new").exists()
    assert run("import ctypes; ctypes.CDLL(None).unshare(0)").verdict == "forbidden_syscall"
    assert run(f"import os; os.kill({victim.pid}, 15)").verdict != "passed"
    assert victim.poll() is None
    assert run("import ctypes; print(ctypes.CDLL(None).prctl(4, 0, 0, 0, 0))").stdout == "-1\n"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert (
            run(f"import socket; socket.create_connection({listener.getsockname()}, 1)").verdict != "passed"
        )
    assert run("x = b'x' * (400 << 20)").verdict == "memory_limit"


def test_limits_hold_for_the_whole(space):
    assert space.python("x = b'x' * (80 << 20)").verdict == "passed"
    assert space.exec([*PYTHON, "x = b'x' * (80 << 20)"]).verdict == "memory_limit"
    space.write("a", bytes(5 << 20))
    with pytest.raises(OSError, match="space"):
        space.write("b", bytes(5 << 20))
    assert space.exec(["sh", "-c", "head -c 5000000 /dev/zero > b"]).verdict == "output_limit"
    assert space.exec(["sh", "-c", "sleep 0.2; rm a b"]).verdict == "passed"
    threads = "import threading as t, time\nfor _ in range(10): t.Thread(target=time.sleep, args=[9], daemon=True).start()"
    assert space.python(threads).verdict == "passed"
    assert space.exec([*PYTHON, threads]).verdict == "runtime_error"


def test_read_and_write_follow_no_link_out(space, tmp_path):
    (tmp_path / "secret").write_text("x")
    space.exec(
        ["sh", "-c", f"ln -s {tmp_path} folder; ln -s /etc/passwd file; mkfifo pipe; echo 1 > a; ln -s a b"]
    )
    for path in ("folder/secret", "file", "../../../../etc/passwd", str(tmp_path / "secret"), "pipe"):
        with pytest.raises(OSError):
            space.read(path)
    for path in ("file", "pipe", "/etc/new"):
        with pytest.raises(OSError):
            space.write(path, "y")
    with contextlib.suppress(OSError):  # Where the cell has a /tmp of its own, the file lands there.
        space.write("folder/secret", "y")
    assert ((tmp_path / "secret").read_text(), space.read("b")) == ("x", b"1\n")


def test_workspaces_and_jobs_see_nothing_of_each_other(cell, space):
    space.write("mine", "x")
    path = space.python("import os; print(os.path.abspath('mine'))").stdout.strip()
    with cell.workspace() as other:
        assert other.exec(["cat", path]).verdict == "runtime_error"
    assert cell.run(f"open({path!r})", "python", [{"input": ""}]).verdict == "runtime_error"


def test_an_idle_interpreter_does_not_run(space):
    space.python(
        "import threading, time\nticks = []\ndef tick():\n  for _ in range(500): ticks.append(time.sleep(.01))"
    )
    space.python("threading.Thread(target=tick, daemon=True).start()")
    time.sleep(1)
    assert int(space.python("len(ticks)").stdout) < 50


def test_one_that_wakes_itself_is_stopped_again(space):
    waking = """
import ctypes, signal, struct, threading, time
signal.signal(signal.SIGCONT, lambda *_: None)
libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
libc.timer_create(1, struct.pack("qii48x", 0, 18, 0), ctypes.byref(timer))
libc.timer_settime(timer, 0, struct.pack("4q", 0, 0, 1, 0), None)
def spin(end=time.time() + 8):
    while time.time() < end: pass
threading.Thread(target=spin).start()
"""
    assert space.python(waking).verdict == "passed"
    time.sleep(4)
    assert float(space.python("time.process_time()").stdout) < 1.5


@pytest.mark.parametrize("path", ["../a", "/tmp/a", "a/../../b", ""])
def test_a_jobs_paths_stay_inside(cell, path):
    for options in ({"files": {path: "x"}}, {"fetch": [path]}):
        with pytest.raises(InputError, match="relative path"):
            cell.run("", "python", [{"input": ""}], **options)


def test_fetch_follows_no_link(cell):
    source = "import os\nos.symlink('/etc/passwd', 'a.txt'); os.symlink('/etc', 'd'); open('b.txt', 'w').write('1')"
    result = cell.run(source, "python", [{"input": ""}], fetch=["*.txt", "d/passwd", "**/passwd"])
    assert result.tests[0].files == {"b.txt": b"1"}
    assert result.to_dict()["tests"][0]["files"] == {"b.txt": {"base64": "MQ=="}}


def test_killing_the_embedder_leaves_nothing(mode, tmp_path):
    code = (
        f"from halubox import Sandbox\nspace = (box := Sandbox(1, {mode!r})).workspace()\nspace.write('a', 'x')\n"
        'space.python(\'import subprocess; subprocess.Popen(["sleep", "30"])\')\nprint(flush=True); input()'
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes
    ) as embedder:
        embedder.stdout.readline()
        children = psutil.Process(embedder.pid).children(recursive=True)
        assert "sleep" in [child.name() for child in children]
        embedder.kill()

    def is_alive(child):
        with contextlib.suppress(psutil.NoSuchProcess):
            return child.status() != psutil.STATUS_ZOMBIE

    wait_until(lambda: not any(map(is_alive, children)) and not list(tmp_path.iterdir()), 20)


def bash(space, script, **limits):
    return space.exec(["bash", "-c", script], limits=limits)


@pytest.mark.parametrize(
    "script",
    [
        "chmod -R 644 .",
        "chmod 0 .",
        "chmod 555 .",
        "chmod 0 ..",
        'mv "$PWD" "$PWD.moved"',
        'mkdir ../inner && mv "$PWD" ../inner/ && chmod 0 ../inner',
        'mv a .. && rmdir "$PWD"; mv ../a .',
        "mkdir -p $(printf 'd/%.0s' {1..150})",
        "perl -e 'for (1..250) { mkdir for qw(a.d z.d), q(d) x 30; chdir q(d) x 30 }'",
        "seq 3000 | xargs touch",
        "head -c 5000000 /dev/zero > b; head -c 5000000 /dev/zero > c",
    ],
)
def test_no_step_loses_the_files_or_fails_the_next(space, script):
    space.write("a", "kept\n")
    space.python("x = 1")
    bash(space, script)
    assert (bash(space, "sleep 0.1; cat a").verdict, space.read("a")) == ("passed", b"kept\n")
    missed = space.exec(["grep", "absent", "a"])
    assert (missed.verdict, missed.exit_code, missed.hallucination) == ("runtime_error", 1, None)
    assert space.python("x, open('a').read()").stdout == "(1, 'kept\\n')\n"
    assert bash(space, "find . -mindepth 1 -delete && : > new").verdict == "passed"


def test_a_file_can_be_renamed_between_tmp_and_the_folder(space, mode):
    if mode == "landlock":
        pytest.skip("there is no private /tmp")
    assert (
        space.python("import os; open('/tmp/a', 'w').close(); os.rename('/tmp/a', 'a')").verdict == "passed"
    )


def test_deep_files_count_against_the_disk(space):
    assert bash(space, "deep=$(printf 'd/%.0s' {1..300}); mkdir -p $deep; ln -s $deep in").verdict == "passed"
    space.write("in/a", bytes(5 << 20))
    with pytest.raises(OSError, match="space"):
        space.write("b", bytes(5 << 20))
    assert bash(space, "head -c 5000000 /dev/zero > in/b").verdict == "output_limit"


def test_a_disk_that_is_just_full_is_blamed_on_no_later_step(space):
    space.write("a", bytes(8 << 20))
    assert space.exec(["grep", "absent", "a"]).verdict == "runtime_error"
    assert bash(space, "echo more > b").verdict != "passed"


def test_overshooting_again_and_again_is_bounded(space):
    for number in range(12):
        space.python(f"with open('p{number}', 'wb') as file: file.write(bytes(3 << 20))")
        bash(space, f"head -c 3000000 /dev/zero > c{number}")
    assert int(space.exec(["du", "-sm", "."]).stdout.split()[0]) <= 20


def test_a_long_chain_of_links_is_an_error_of_that_read(space):
    space.python("import os\nfor i in range(1200): os.symlink(f'l{i + 1}', f'l{i}')")
    with pytest.raises(OSError):
        space.read("l0")
    assert space.exec(["test", "-L", "l0"]).verdict == "passed"


def test_a_library_under_tmp_outlasts_the_clearing_of_tmp(mode):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "mine.py").write_text("x = 7")
        with Sandbox(1, mode, runners={"python": {"libraries": [folder]}}) as box, box.workspace() as space:
            bash(space, f"rm -rf {folder}; mkdir {folder}")
            assert space.python("import mine; mine.x").stdout == "7\n"


def test_a_steps_files_do_not_run_as_the_interpreter_starts(mode):
    plain = {"python": {"executable": os.path.realpath(sys.executable)}}  # A venv has no user site.
    with Sandbox(1, mode, runners=plain) as box, box.workspace() as space:
        site = space.exec(["python", "-m", "site", "--user-site"]).stdout.strip()
        space.write(f"{site}/early.pth", "import sys; sys.ran_early = True\n")
        assert space.exec([*PYTHON, "import sys; sys.ran_early"]).verdict == "passed"
        assert space.python("import sys; hasattr(sys, 'ran_early')").stdout == "False\n"


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("for _ in range(10**9): pass", "time_limit"),
        ("time.sleep(20)", "time_limit"),
        ("x = b'x' * (400 << 20)", "memory_limit"),
        ("os._exit(3)", "runtime_error"),
        ("os.abort()", "runtime_error"),
    ],
)
def test_a_python_step_that_is_ended_keeps_its_output(space, ending, verdict):
    code = (
        f"import ctypes, os, time\nprint('a', end='')\nctypes.CDLL(None).printf(b'b')\nprint('c')\n{ending}"
    )
    limits = {"time": 0.4, "wall": 1}
    for step in (space.python(code, limits=limits), space.exec([*PYTHON, code], limits=limits)):
        assert (step.verdict, step.stdout) == (verdict, "abc\n")


def test_output_from_c_comes_with_its_own_step(space):
    space.python("import ctypes; c = ctypes.CDLL(None); c.fdopen.restype = ctypes.c_void_p")
    assert space.python("_ = c.puts(b'one')").stdout == "one\n"
    assert space.python("_ = c.fputs(b'two', ctypes.c_void_p(c.fdopen(1, b'w')))").stdout == "two"
    assert space.python("pass").stdout == ""


def test_closing_ends_a_step_that_runs_and_one_that_waits(cell):
    with cell.workspace() as running, cell.workspace() as waiting, ThreadPoolExecutor() as threads:
        first = threads.submit(running.exec, ["sleep", "25.25"])
        wait_until(lambda: is_running("25.25"), 20)
        second = threads.submit(waiting.python, "1")
        time.sleep(0.2)
        for space, step in ((waiting, second), (running, first)):
            space.close()
            with pytest.raises(InputError, match="closed"):
                step.result(10)
        assert not is_running("25.25")
        assert threads.submit(cell.run, "", "python", [{"input": ""}]).result(20).verdict == "passed"


def is_running(argument):
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if argument in child.cmdline():
                return True
    return False


def test_a_full_disk_on_the_host_loses_no_file(mode, tmp_path):
    if mode != "landlock" or os.geteuid() != 0:
        pytest.skip("only landlock mode writes on the host, and only root can mount a small disk")
    code = """
from halubox import Sandbox
with Sandbox(1, "landlock") as box, box.workspace() as space:
    space.write("a", "kept")
    print(space.exec(["sh", "-c", "head -c 9000000 /dev/zero > b"]).verdict, space.read("a"))
    print(space.exec(["grep", "absent", "a"]).verdict, space.exec(["rm", "b"]).verdict)
"""
    small_disk = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs -o size=4m small "$TMPDIR" && exec "$@"',
        "sh",
    ]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    if subprocess.run([*small_disk, "true"], env=env, capture_output=True).returncode:
        pytest.skip("nothing can be mounted here")
    done = subprocess.run([*small_disk, sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert done.stdout == "runtime_error b'kept'\nruntime_error passed\n", done.stderr
