"""What a workspace's step leaves running lives on, within the workspace's limits and walls."""

import contextlib
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from halubox import Sandbox
from processes import wait_until

ENDED = "sandbox: a background process was ended by"


@pytest.fixture
def space(cell):
    with cell.workspace(limits={"memory": 128, "disk": 8, "processes": 16, "time": 3}) as opened:
        yield opened


def bash(space, script, **limits):
    return space.exec(["bash", "-c", script], limits=limits)


def behind(space, code):
    """Starts Python code in the background, where it waits for the file `go`."""
    space.write("behind.py", f"import os, time\nwhile not os.path.exists('go'): time.sleep(0.01)\n{code}")
    assert bash(space, "nohup python behind.py & echo $! > pid").verdict == "passed"


def next_word(space):
    return wait_until(lambda: space.exec(["true"]).stderr, 30)


def named(argument):
    found = []
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [child] * (argument in child.cmdline())
    return found


def test_it_lives_until_the_workspace_closes(space):
    step = bash(
        space,
        "echo first; (for i in {1..600}; do echo $i | tee -a log; sleep 0.05; done) & sleep 31.5 &",
        wall=5,
    )
    assert (step.verdict, step.stdout[:6]) == ("passed", "first\n")
    wait_until(lambda: bash(space, "cat log").stdout.count("\n") > 10)
    assert named("31.5")
    space.close()
    assert not named("31.5")


def test_a_later_step_can_end_it(space):
    behind(space, "time.sleep(30)")
    assert bash(space, "kill $(cat pid); while kill -0 $(cat pid); do sleep 0.02; done").verdict == "passed"
    assert not named("behind.py")


def test_the_cells_own_processes_cannot_be_signalled(space):
    space.write("a", "kept")
    assert bash(space, "kill -9 $PPID").verdict == "forbidden_syscall"
    assert bash(space, "kill -STOP $PPID; kill -9 -1; echo on").stdout == "on\n"
    assert space.read("a") == b"kept"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("x = b'x' * (400 << 20); time.sleep(20)", "the workspace's memory limit"),
        ("while time.process_time() < 20: pass", "the workspace's time limit"),
        ("import ctypes; ctypes.CDLL(None).unshare(0)", "a forbidden system call"),
    ],
)
def test_it_is_ended_at_a_limit_with_no_step_under_way(space, code, cause):
    behind(space, code)
    space.write("go", "")
    wait_until(lambda: not named("behind.py"), 18)
    assert next_word(space) == f"{ENDED} {cause}\n"


def test_a_short_steps_limit_does_not_bind_it(space):
    space.write("spin.py", "import time\nwhile time.process_time() < 2.5: pass\nopen('done', 'w')")
    assert bash(space, "python spin.py &", time=0.3).verdict == "passed"
    wait_until(lambda: space.exec(["test", "-e", "done"]).exit_code == 0, 60)


def test_memory_is_shared_and_the_one_that_grows_is_stopped(space):
    behind(space, "x = b'x' * (70 << 20); open('held', 'w'); time.sleep(30)")
    assert bash(space, "touch go; until [ -e held ]; do sleep 0.02; done; sleep 0.2").verdict == "passed"
    assert space.python("import time; x = b'x' * (70 << 20); time.sleep(0.3)").verdict == "memory_limit"
    assert named("behind.py")


def test_processes_are_shared(space):
    for _ in range(5):
        space.exec(["perl", "-e", "for (1..6) { exec 'sleep', '30.5' if (fork // 1) == 0 }"])
    assert 10 <= len(named("30.5")) <= 16


def test_the_disk_is_shared(space):
    behind(space, "for n in range(40): open(f'f{n}', 'wb').write(bytes(1 << 20)); time.sleep(0.05)")
    space.write("go", "")
    wait_until(lambda: not named("behind.py"), 18)
    assert int(space.exec(["du", "-sm", "."]).stdout.split()[0]) <= 16


def test_endless_output_holds_no_step_back(space):
    assert bash(space, "(sleep 0.2; timeout 10 yes) &").verdict == "passed"
    time.sleep(0.4)
    assert bash(space, "echo next").stdout == "next\n"


def test_a_step_that_breaks_a_limit_leaves_nothing(space):
    assert bash(space, "sleep 29.5 & sleep 20", wall=0.3).verdict == "time_limit"
    assert not named("29.5")


def test_the_interpreters_children_run_between_steps(space):
    space.python("import subprocess; p = subprocess.Popen(['sh', '-c', 'sleep 0.3; echo 1 > made'])")
    assert bash(space, "until [ -e made ]; do sleep 0.02; done").verdict == "passed"
    hog = "import time; time.sleep(0.5); x = b'x' * (400 << 20); time.sleep(20)"
    assert space.python(f"p = subprocess.Popen(['python', '-c', {hog!r}])").verdict == "passed"
    assert next_word(space) == f"{ENDED} the workspace's memory limit\n"
    assert space.python("p.wait()").stdout == "-9\n"


def test_a_chatty_child_does_not_cost_the_interpreter_its_variables(space):
    space.python(
        "import subprocess; p = subprocess.Popen('sleep 0.5; head -c 40000000 /dev/zero', shell=True)"
    )
    assert next_word(space) == f"{ENDED} the workspace's output limit\n"
    assert space.python("p.wait()").stdout.endswith("-9\n")


def test_a_child_that_fills_the_disk_does_not_cost_the_interpreter_its_variables(space):
    fill = "sleep 0.5; for n in `seq 40`; do head -c 1000000 /dev/zero > f$n || exit; sleep 0.02; done"
    space.python(f"import subprocess; p = subprocess.Popen({fill!r}, shell=True); kept = 7")
    wait_until(lambda: not named(fill))
    time.sleep(0.3)
    assert space.python("kept").stdout == "7\n"
    assert int(space.exec(["du", "-sm", "."]).stdout.split()[0]) <= 16


def test_pages_that_forks_share_count_once(cell):
    with cell.workspace(limits={"memory": 256}) as space:
        forks = "import multiprocessing as m; x = b'x' * (45 << 20); pool = m.get_context('fork').Pool(3)"
        assert space.python(forks).verdict == "passed"
        assert (
            space.exec(["python", "-c", "import time; x = b'x' * (120 << 20); time.sleep(0.3)"]).verdict
            == "passed"
        )
        assert not space.python("pass").interpreter_lost


def test_deleted_files_count_whoever_holds_them(space):
    hold = "import tempfile, time; f = tempfile.TemporaryFile(dir='.'); f.write(bytes(5 << 20)); f.flush(); time.sleep(30)"
    for _ in range(3):
        bash(space, f'python -c "{hold}" 30.25 & sleep 0.5')
    wait_until(lambda: len(named("30.25")) == 1)


def test_a_step_that_sleeps_is_not_blamed_for_the_disk(space):
    bash(
        space,
        "(until [ -e go ]; do sleep 0.05; done; sleep 0.3; for f in a b c; do head -c 5000000 /dev/zero > $f; done) &",
    )
    assert space.python("import time; open('go', 'w').close(); time.sleep(3)").verdict == "passed"


def test_children_that_nobody_waits_for_are_charged(space):
    code = """import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(400):
    if not os.fork():
        while time.process_time() < 0.03: pass
        os.write(os.open('ran', os.O_CREAT | os.O_WRONLY | os.O_APPEND), b'.'); os._exit(0)
    try: os.wait()
    except ChildProcessError: time.sleep(0.02)"""
    behind(space, code)
    space.write("go", "")
    assert next_word(space) == f"{ENDED} the workspace's time limit\n"
    assert len(space.read("ran")) < 300


def test_steps_that_have_ended_leave_the_processes_free(mode):
    with (
        Sandbox(8, mode) as box,
        box.workspace(limits={"processes": 4}) as space,
        ThreadPoolExecutor(8) as threads,
    ):
        space.python("import subprocess")
        list(threads.map(space.exec, [["sleep", "1"]] * 8))
        assert space.python("subprocess.call('true')").stdout == "0\n"


def test_a_connection_holds_little_and_names_are_refused(space, mode):
    if mode == "landlock":
        pytest.skip("there is no loopback")
    fill = """import socket
listener = socket.create_server(('127.0.0.1', 0)); sent = 0
client = socket.create_connection(listener.getsockname()); client.settimeout(0.3)
try:
    while sent < 9e6: sent += client.send(bytes(1 << 16))
except TimeoutError: print(sent)"""
    assert int(space.python(fill).stdout) < 600_000
    assert (
        bash(space, 'python -c "import socket; socket.getaddrinfo(None, 1, flags=1); exit(3)"').verdict
        == "runtime_error"
    )
    assert (
        bash(space, "python -c \"import socket; socket.gethostbyname('a.invalid')\"").verdict
        == "forbidden_syscall"
    )


def test_an_idle_workspace_wakes_nothing(cell):
    before = set(psutil.Process().children(recursive=True))
    with cell.workspace() as one, cell.workspace() as other:
        for space in (one, other):
            space.python(
                "import subprocess, threading; threading.Timer(30, int).start(); p = subprocess.Popen('true')"
            )

        def switches():
            started = set(psutil.Process().children(recursive=True)) - before
            return [p.num_ctx_switches() for p in started if p.name() != "nsjail"]  # It ticks each second.

        def is_still():
            earlier = switches()
            time.sleep(0.5)
            return sorted(earlier) == sorted(switches())

        wait_until(is_still)


def test_a_child_that_keeps_changing_its_id_stays_watched(space):
    hop = "my $end = time + 2; while (time < $end) { exit if fork } my $x = 'x' x shift; sleep 20"
    step = space.python(f"import subprocess; _ = subprocess.call(['perl', '-e', {hop!r}, '400000000'])")
    assert step.verdict == "passed"
    assert next_word(space).startswith(ENDED)


def test_signals_at_a_step_that_is_starting_cost_no_file(space):
    space.write("a", "kept")
    code = """import contextlib, signal
group, end = os.getpgid(os.getppid()), time.time() + 2
while time.time() < end:
    with contextlib.suppress(OSError): os.killpg(group, signal.SIGKILL) if group > 1 else time.sleep(0.1)"""
    behind(space, code)
    space.write("go", "")
    wait_until(lambda: space.exec(["true"]) and not named("behind.py"))
    assert space.read("a") == b"kept"


def test_closing_the_folder_again_and_again_costs_no_file(space):
    space.write("a", "kept")
    behind(space, "here, end = os.getcwd(), time.time() + 1\nwhile time.time() < end: os.chmod(here, 0)")
    space.write("go", "")
    for _ in range(30):
        space.exec(["true"])
    wait_until(lambda: not named("behind.py"))
    assert space.read("a") == b"kept"


def test_a_server_is_reached_from_its_own_workspace_alone(cell, space, mode):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        listener.setblocking(False)
        space.write("page", "served")
        fetch = (
            f"import urllib.request as u; print(u.urlopen('http://localhost:{port}/page', timeout=2).read())"
        )
        assert bash(space, f"nohup python -m http.server {port} > log 2>&1 &").verdict == "passed"
        if mode == "landlock":  # Its loopback would be the host's.
            assert bash(space, "python -m http.server -b 127.0.0.1 0").verdict == "forbidden_syscall"
        else:
            wait_until(lambda: space.python(fetch).stdout == "b'served'\n", 60)
        with cell.workspace() as other:
            assert other.python(fetch).verdict != "passed"
        assert cell.run(fetch, "python", [{"input": ""}]).verdict == "forbidden_syscall"
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_no_program_can_replace_what_a_launcher_starts_through(mode):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "mine.py").write_text("x = 7")
        with Sandbox(1, mode, runners={"python": {"libraries": [folder]}}) as box, box.workspace() as space:
            for script in (f"mv {folder} {folder}.old", f"rmdir {folder}", f"touch {folder}/new"):
                assert bash(space, script).verdict == "runtime_error"
