"""One run of a program, as other servers' protocols ask for it. Bash and pytest run under a Python job."""

import os
import shutil

from msgspec import structs

from halubox.model.errors import InputError
from halubox.model.jobs import Job, RawTest, Test, raw_bytes
from halubox.model.limits import Limits
from halubox.model.results import Error, Result, TestResult
from halubox.server.caps import Caps
from halubox.validation.jobs import as_code, parse_job

CORES = len(os.sched_getaffinity(0))
LEAST = Limits(time=0.01, wall=0.01, compile_time=0.1, memory=4, stack=0.25, output=2**-20, processes=1)
_ANY_TEST = [Test(input="")]
_BASH = """\
import _signal, os
for number in (_signal.SIGPIPE, _signal.SIGXFSZ): _signal.signal(number, _signal.SIG_DFL)
os.execvp("bash", ["bash", {name!r}])
"""
# The tests arrive under another name, since a job that brings Python files gets no preloaded pytest.
_PYTEST = """\
import pytest
import os, sys
os.rename({name!r}, {name!r} + ".py")
sys.exit(pytest.main(["-p", "no:cacheprovider", {name!r} + ".py"]))
"""
_STARTERS = {"bash": (_BASH, "script.sh"), "pytest": (_PYTEST, "test_main")}
PYTEST_PROBE = Job(language="python", source="import pytest", tests=_ANY_TEST, limits=Limits(time=30))


def job_for(language: str, source: str, tests: list[RawTest], limits: Limits, files: dict[str, bytes]) -> Job:
    if language == "bash" and not shutil.which("bash", path="/usr/local/bin:/usr/bin:/bin"):
        raise InputError("bash is not installed on this server")
    if language in _STARTERS:
        starter, name = _STARTERS[language]
        while any(path.partition("/")[0] in (name, f"{name}.py") for path in files):
            name = f"_{name}"
        files = {**files, name: as_code(source, "the source").encode()}
        language, source = "python", starter.format(name=name)
    job = parse_job({"language": language, "source": source, "tests": _ANY_TEST})
    return structs.replace(job, tests=[*tests], limits=limits, files=files)


def on_the_clock(seconds: float, limits: Limits, caps: Caps) -> Limits:
    """The limits for a time-out that is wall time, however many threads are busy."""
    seconds = max(seconds, LEAST.time)
    return caps.lower(structs.replace(limits, wall=seconds, time=seconds * CORES))


def readable(text: str) -> str:
    """A raw test's output, with U+FFFD for what is not UTF-8."""
    return text if text.isascii() else raw_bytes(text).decode(errors="replace")


def why_killed(test: TestResult) -> str:
    """A line for stderr, if the program has had no chance to say why it ended."""
    if (
        not test.error
        or test.verdict == "compile_error"
        or (test.verdict == "runtime_error" and test.exit_code)
    ):
        return ""
    gap = "\n" if test.stderr and not test.stderr.endswith("\n") else ""
    return f"{gap}sandbox: {test.verdict}: {test.error.message or test.error.name}\n"


def may_lack_pytest(job: Job, result: Result) -> bool:
    """A program can forge this failure, so only a probe can make it ours."""
    is_missing = result.error is not None and result.error.name == "ModuleNotFoundError"
    return is_missing and job.source.startswith(_PYTEST.partition("{")[0])


def as_lack_of_pytest(result: Result) -> Result:
    error = Error("SandboxError", "programs cannot import pytest: start the server with --packages pytest")
    return structs.replace(result, verdict="sandbox_error", error=error, hallucination=None)
