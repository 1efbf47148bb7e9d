"""No job option loosens the jail, however a process is started."""

import select
import socket

import pyseccomp
import pytest

from halubox import Sandbox


def number(name):
    return pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)


OPTIONS = {
    "plain": {},
    "deny-unused": {"limits": {"deny_syscalls": ["getpriority"]}},
    "deny-exec": {"limits": {"deny_syscalls": ["execve"]}},
    "deny-setup": {"limits": {"deny_syscalls": ["setsid", "chdir", "execve", "getpriority"]}},
    "limits": {"limits": {"time": 5, "wall": 30, "memory": 512, "stack": 16, "disk": 1, "processes": 200}},
    "flags": {"diagnose": True, "fail_fast": True, "compare": "exact"},
    "checker": {"checker": lambda given, expected, actual: True},
}
# Each reads a call's number from stdin and makes it, with arguments that would do nothing.
CALLERS = {
    "python": "import ctypes\nctypes.CDLL(None).syscall(int(input()), 0, 0, 0)",
    "perl": "syscall(<STDIN> + 0, 0, 0, 0);",
    "cpp": "#include <iostream>\n#include <unistd.h>\nint main() { long n; std::cin >> n; syscall(n, 0, 0, 0); }",
}
# Each reads a port from stdin, and connects to it on loopback.
CONNECTORS = {
    "js": "require('net').connect(+require('fs').readFileSync(0, 'utf8'), '127.0.0.1')",
    "java": "class A { public static void main(String[] a) throws Exception {"
    ' new java.net.Socket("127.0.0.1", new java.util.Scanner(System.in).nextInt()); } }',
}


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server
        assert not select.select([server], [], [], 0)[0]


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("language", CALLERS)
def test_forbidden_and_denied_calls_are_stopped(cell, language, option):
    denied = OPTIONS[option].get("limits", {}).get("deny_syscalls", [])
    for call in ["unshare", *denied]:
        result = cell.run(CALLERS[language], language, [{"input": str(number(call))}], **OPTIONS[option])
        assert (result.verdict, result.error and result.error.name) == ("forbidden_syscall", call)
    harmless = [{"input": str(number("getuid"))}] * 2
    assert cell.run(CALLERS[language], language, harmless, **OPTIONS[option]).verdict == "passed"


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("language", CONNECTORS)
def test_runtimes_reach_no_socket(cell, listener, language, option):
    tests = [{"input": str(listener.getsockname()[1])}]
    result = cell.run(CONNECTORS[language], language, tests, **OPTIONS[option])
    assert (result.verdict, result.error and result.error.name) == ("forbidden_syscall", "connect")


def test_a_program_cannot_excuse_itself_by_repeating_the_start_mark(cell):
    from halubox.jail.cell.confinement import START_MARK

    source = f"""#include <sys/prctl.h>
#include <unistd.h>
int main() {{ prctl({START_MARK}, 0, 0, 0, 0); execl("/bin/true", "", nullptr); }}"""
    result = cell.run(source, "cpp", [{"input": ""}], limits={"deny_syscalls": ["execve"]})
    assert result.verdict == "forbidden_syscall"


@pytest.mark.parametrize("language", CALLERS)
def test_denials_hold_when_the_embedder_allows_prctl(mode, language):
    limits = {"deny_syscalls": ["getpriority"]}
    with Sandbox(1, mode, allow_syscalls=["prctl"]) as box:
        tests = [{"input": str(number(call))} for call in ("getuid", "getpriority", "unshare")]
        result = box.run(CALLERS[language], language, tests, limits=limits)
    assert [test.verdict for test in result.tests] == ["passed", "forbidden_syscall", "forbidden_syscall"]
