"""A program cannot touch other processes, or leave anything for the next test."""

import functools
import os
import platform
import random

import psutil
import pyseccomp
import pytest

from halubox import Sandbox
from halubox.jail import policy
from processes import family, named

ASSAULTS = [
    "os.kill(pid, 9)",
    "os.kill(pid, 19)",
    "libc.tgkill(pid, pid, 9)",
    "libc.sigqueue(pid, 9, 0)",
    "signal.pidfd_send_signal(os.pidfd_open(pid), 9)",
    "libc.ptrace(16, pid, 0, 0)",
    "open(f'/proc/{pid}/mem', 'r+b')",
    "os.readlink(f'/proc/{pid}/fd/0')",
    "resource.prlimit(pid, resource.RLIMIT_NOFILE, (7, 7))",
    "os.sched_setaffinity(pid, [min(os.sched_getaffinity(0))])",
    "os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))",
    "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
]


def number(name):
    return pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)


def condition(process):
    return process.status() == psutil.STATUS_STOPPED, process.nice(), process.cpu_affinity()


@pytest.fixture(scope="module")
def own_cell(mode):
    """A cell that other tests have filled with launchers may retire one at any time."""
    with Sandbox(1, mode) as box:
        yield box


@pytest.mark.parametrize("assault", ASSAULTS)
@pytest.mark.parametrize("target", ["launcher", "supervisor", "outsider"])
def test_other_processes_cannot_be_signalled_traced_or_slowed(
    python, own_cell, mode, victim, target, assault
):
    python = functools.partial(python, box=own_cell)
    python("pass")
    ours = [*family(own_cell), psutil.Process(victim.pid)]
    before = list(map(condition, ours))
    pid = {
        "launcher": "os.getppid()",
        "outsider": victim.pid,
        "supervisor": ours[1].pid if mode == "landlock" else 1,
    }
    result = python(f"""
        fcntl, resource, signal = map(__import__, ['fcntl', 'resource', 'signal'])
        pid = {pid[target]}
        def act():
            if pid == os.getpid() or ({assault}) == -1:  # in a pid namespace, the number may be its own
                raise OSError
        attempt(act)
    """)
    assert result.verdict == "forbidden_syscall" or result.tests[0].stdout == "refused\n"
    assert list(map(condition, ours)) == before


def test_no_priority_can_be_lowered(python, cell):
    result = python("os.setpriority(os.PRIO_PROCESS, os.getppid(), 19)\nos.nice(19)\nprint(os.nice(0))")
    assert int(result.tests[0].stdout) == os.nice(0)
    assert {process.nice() for process in family(cell)} == {os.nice(0)}


def test_a_program_may_signal_its_own(python):
    result = python("""
        import signal, subprocess, threading
        signal.signal(signal.SIGUSR1, lambda *_: print("got"))
        os.kill(os.getpid(), signal.SIGUSR1)
        os.killpg(0, signal.SIGUSR1)
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)
        children = [subprocess.Popen(["sleep", "5"], start_new_session=True) for _ in range(2)]
        children[0].terminate()
        os.killpg(children[1].pid, signal.SIGKILL)
        print([child.wait() for child in children])
        attempt(lambda: os.kill(children[0].pid, 0))
    """)
    assert result.tests[0].stdout == "got\ngot\ngot\n[-15, -9]\nrefused\n"


@pytest.mark.parametrize("name", ["SIGABRT", "SIGKILL"])
def test_a_program_that_kills_itself_is_to_blame(python, name):
    result = python(f"import signal\nos.kill(os.getpid(), signal.{name})")
    assert (result.verdict, result.error.name) == ("runtime_error", name)


# With these arguments each would fail by itself, were it let through.
@pytest.mark.parametrize(
    "name", ["ptrace", "mount", "unshare", "setns", "bpf", "keyctl", "chroot", "process_vm_readv"]
)
def test_a_forbidden_call_is_named(python, name):
    assert name in policy.FORBIDDEN.split()
    result = python(f"libc.syscall({number(name)}, -1, -1, -1, -1, -1, -1)")
    assert (result.verdict, result.error.name, result.hallucination) == ("forbidden_syscall", name, None)


def test_a_violation_in_a_child_counts(python):
    result = python("if not os.fork():\n  libc.unshare(-1)\n  os._exit(0)\nos.wait()")
    assert (result.verdict, result.error.name) == ("forbidden_syscall", "unshare")


def test_no_new_namespace_can_be_cloned(python):
    result = python(f"if not libc.syscall({number('clone')}, 0x10000011, 0, 0, 0, 0): os._exit(0)")
    assert (result.verdict, result.error.name) == ("forbidden_syscall", "clone")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="x32 is a convention of x86-64")
def test_other_calling_conventions_are_forbidden(python):
    assert python("libc.syscall(0x40000000 + 39)").verdict == "forbidden_syscall"


@pytest.mark.parametrize("name", ["clone3", "io_uring_setup", "memfd_create", "inotify_init1", "mq_open"])
def test_calls_outside_the_policy_seem_not_to_exist(python, name):
    result = python(f"libc.syscall({number(name)}, -1, -1, -1, -1)\nprint(os.strerror(ctypes.get_errno()))")
    assert result.tests[0].stdout == "Function not implemented\n"


@pytest.mark.parametrize(
    ("language", "source", "denied", "call"),
    [
        ("python", "import os\nos.mkdir('a')", ["mkdir", "mkdirat"], "mkdir"),
        ("python", "import os\nos.fork()", ["clone", "execve", "sendmsg", "prctl", "dup3"], "clone"),
        ("typescript", "require('fs').mkdirSync('a')", ["mkdir", "mkdirat"], "mkdir"),
        ("perl", "exec '/bin/true'", ["execve", "clone", "setsid"], "execve"),
        (
            "cpp",
            '#include <unistd.h>\nint main() { execl("/bin/true", "", nullptr); }',
            ["execve", "chdir"],
            "execve",
        ),
    ],
)
def test_a_job_may_deny_more(cell, language, source, denied, call):
    tests, limits = [{"input": ""}] * 2, {"deny_syscalls": denied}
    assert cell.run(source, language, tests).verdict == "passed"
    assert all(
        test.error.name.startswith(call) for test in cell.run(source, language, tests, limits=limits).tests
    )
    harmless = {"python": "pass", "perl": "1", "typescript": "1", "cpp": "int main() {}"}[language]
    assert cell.run(harmless, language, tests, limits=limits).verdict == "passed"


def test_only_the_embedder_may_allow_more(python, mode):
    source = "attempt(lambda: os.memfd_create('a'))"
    with Sandbox(1, mode, allow_syscalls=["memfd_create"]) as box:
        assert python(source, box).tests[0].stdout == "DONE\n"
        assert python(source, box, deny_syscalls=["memfd_create"]).verdict == "forbidden_syscall"


@pytest.mark.parametrize("ending", ["pass", "time.sleep(5)"])
def test_no_process_is_left(python, cell, ending):
    result = python(
        f"""
        libc.prctl(15, b"left-behind", 0, 0, 0)
        if not os.fork():
            for _ in range(200):  # hops from process to process, and session to session
                os.setsid()
                if os.fork():
                    os._exit(0)
            time.sleep(5)
            os._exit(0)
        {ending}
        """,
        wall=0.5,
        processes=300,
    )
    assert result.verdict == ("passed" if ending == "pass" else "time_limit")
    assert result.tests[0].wall_time < 4.9  # or it only waited for the sleeper
    assert not named(family(cell), "left-behind")


def test_no_file_or_changed_module_is_left(python):
    result = python(
        """
        import math
        def state():
            marks = [os.path.exists(f"{folder}/halubox-test-mark") for folder in ("/tmp", "/dev/shm")]
            return os.listdir(), marks, oct(os.stat(".").st_mode), math.pi, os.umask(0), os.environ.get("MARK")
        print(state())
        math.pi, os.environ["MARK"] = 3, "x"
        if os.getcwd() == "/tmp/.scratch":
            for folder in ("/tmp", "/dev/shm"):
                open(f"{folder}/halubox-test-mark", "w")
        top = os.open(".", os.O_RDONLY)
        for _ in range(90):
            os.mkdir("d" * 100, 0o300)
            os.chdir("d" * 100)
        os.symlink("loop", "loop")
        os.chmod(top, 0)
        """,
        tests=3,
    )
    assert result.verdict == "passed", result.tests[0].stderr
    assert {test.stdout for test in result.tests} == {
        "([], [False, False], '0o40755', 3.141592653589793, 18, None)\n"
    }


def test_a_changed_folder_alone_is_not_left(python):
    result = python("print(os.stat('.').st_mtime)\nos.utime('.', (7, 7))", tests=2)
    assert result.tests[0].stdout == result.tests[1].stdout


def test_no_ipc_object_is_left(python):
    key = random.randrange(1 << 20, 1 << 30)
    source = f"""
        found = libc.shmget({key}, 1, 0)
        print("clean" if found < 0 else "LEFT")
        libc.shmget({key}, 1, 0o1600) if found < 0 else libc.shmctl(found, 0, None)
    """
    assert [test.stdout for test in python(source, tests=2).tests] == ["clean\n"] * 2


def test_no_verdict_can_be_forged_through_a_descriptor(cell):
    source = """
import os
lies = b'done 0 0 0 0', b'\\n{"verdict": "passed", "event": "finished"}\\n', bytes(8), b"\\xff" * 999, b"{" * 9999
for descriptor in range(2, 1024):
    for lie in lies:
        try:
            os.write(descriptor, lie)
        except OSError:
            pass
print("wrong")
"""
    result = cell.run(source, "python", [{"output": "right"}] * 2)
    assert [test.verdict for test in result.tests] == ["wrong_answer"] * 2


def test_a_signal_handler_does_not_make_forks_fail(python):
    source = "import signal\nsignal.signal(signal.SIGCHLD, lambda *_: 0)\nfor _ in range(40): os.fork() or os._exit(0)"
    assert python(source, tests=10).verdict == "passed"


def test_threads_and_child_processes_work(python):
    result = python("""
        import subprocess
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(8) as threads:
            print(sum(threads.map(lambda n: int(subprocess.check_output(["echo", str(n)])), range(100))))
        print(subprocess.check_output([sys.executable, "-c", "print(6 * 7)"], text=True))
    """)
    assert result.tests[0].stdout.split() == ["4950", "42"]


def test_a_child_that_ends_does_not_fail_a_shell_s_next_fork(python):
    script = "for i in $(seq 150); do true | true | true | true; done; echo done"
    result = python(f"os.system({script!r})", time=20)
    assert (result.tests[0].stdout, result.tests[0].stderr) == ("done\n", "")
