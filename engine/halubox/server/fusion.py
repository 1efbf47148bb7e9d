"""SandboxFusion's /run_code: its request as a job, and a result as its response."""

import math
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, structs

from halubox.model.errors import InputError
from halubox.model.jobs import Job, RawTest
from halubox.model.limits import Limits
from halubox.model.results import Error, Hallucination, Result, TestResult
from halubox.model.taxonomy import Verdict
from halubox.plugins.languages import runner_classes
from halubox.server.caps import Caps
from halubox.server.files import Fetch, decode_files
from halubox.server.scripts import LEAST, job_for, on_the_clock, readable, why_killed
from halubox.validation.fields import as_text, wrong
from halubox.validation.jobs import MAX_JOB_TEXT, MAX_SOURCE

DEFAULT_SECONDS, DEFAULT_MEMORY = 10.0, 1024.0
KILLED = 128 + 9
COMPILE_TIMEOUTS = ("compile_time_limit", "compile_wall_limit")

Seconds = Annotated[float, Meta(gt=0, description="By default 10, or the cap if that is less.")]


class RunCodeRequest(Struct):
    """One run of a program. Other fields are ignored."""

    code: str
    language: str = "python"
    stdin: str | None = None
    compile_timeout: Seconds | UnsetType = UNSET
    run_timeout: Seconds | UnsetType = UNSET
    memory_limit_MB: Annotated[float | None, Meta(description="Only a value above 0 applies.")] = -1
    files: Annotated[dict[str, str | None], Meta(description="Base64, by relative path.")] = {}
    fetch_files: list[str] = []


class CommandResult(Struct, kw_only=True):
    """The build or the run. Times are in seconds."""

    status: Literal["Finished", "Error", "TimeLimitExceeded"]
    execution_time: float
    cpu_time: float | None = None
    return_code: int | None
    stdout: str = ""
    stderr: str


class Detail(Struct):
    """What a protocol's statuses cannot say. Its clients refuse a new status, but ignore a new field."""

    verdict: Verdict
    error: Error | None
    hallucination: Hallucination | None
    truncated: bool


class RunCodeResponse(Struct, kw_only=True):
    status: Literal["Success", "Failed", "SandboxError"]
    message: str = ""
    compile_result: CommandResult | None = None
    run_result: CommandResult | None = None
    executor_pod_name: str | None = None
    files: dict[str, str] = {}
    halubox: Detail


def _seconds(given: float | UnsetType, field: str, caps: Caps, *keys: str) -> float:
    if given is UNSET:
        return min(DEFAULT_SECONDS, *(getattr(caps.limits, key) for key in keys))
    for key in keys:
        caps.check(key, given, field)
    return max(given, getattr(LEAST, keys[0]))


def _limits(request: RunCodeRequest, caps: Caps) -> Limits:
    memory = request.memory_limit_MB or 0
    if math.isnan(memory):
        raise wrong("memory_limit_MB", memory, "a number")
    caps.check("memory", memory, "memory_limit_MB")
    seconds = _seconds(request.run_timeout, "run_timeout", caps, "time", "wall")
    memory = max(memory, LEAST.memory) if memory > 0 else DEFAULT_MEMORY
    limits = Limits(
        compile_time=_seconds(request.compile_timeout, "compile_timeout", caps, "compile_time"),
        memory=memory,
        stack=memory,
    )
    return on_the_clock(seconds, limits, caps)


def read_request(given: object, caps: Caps) -> tuple[Job, Fetch]:
    try:
        # Not strict, since SandboxFusion takes "10" for 10, and settings read from the environment are text.
        request = msgspec.convert(given, RunCodeRequest, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(str(error)) from None
    if request.language == "go_test":  # Elsewhere this is a name for Go, but here it asks for `go test`.
        raise InputError("language 'go_test' is not served: send its tests to /v1/run, as a code test")
    files = decode_files(request.files)
    fetch = Fetch(request.fetch_files)
    source = as_text(request.code, "code", MAX_SOURCE)
    test = RawTest(input=as_text(request.stdin or "", "stdin", MAX_JOB_TEXT))
    job = job_for(request.language, source, [test], _limits(request, caps), files)
    caps.check_files(files)
    return structs.replace(job, fetch=fetch.paths), fetch


def _build_result(result: Result) -> CommandResult:
    output, seconds = (result.compile.output, result.compile.wall_time) if result.compile else ("", 0.0)
    output = readable(output)
    if result.verdict != "compile_error" or not result.error:
        return CommandResult(status="Finished", execution_time=seconds, return_code=0, stderr=output)
    output = output or f"{result.error.name}: {result.error.message}\n"
    if result.error.name in COMPILE_TIMEOUTS:
        return CommandResult(
            status="TimeLimitExceeded", execution_time=seconds, return_code=None, stderr=output
        )
    return CommandResult(status="Finished", execution_time=seconds, return_code=1, stderr=output)


def _run_result(test: TestResult) -> CommandResult:
    run = CommandResult(
        status="Finished",
        execution_time=test.wall_time,
        cpu_time=test.cpu_time,
        return_code=0,
        stdout=readable(test.stdout),
        stderr=readable(test.stderr),
    )
    if test.verdict == "time_limit":
        run.status, run.return_code = "TimeLimitExceeded", None
    elif test.verdict != "passed":
        run.return_code = test.exit_code or (128 + test.signal if test.signal else KILLED)
        run.stderr += why_killed(test)
    return run


def write_response(result: Result, fetch: Fetch) -> RunCodeResponse:
    (test,) = result.tests
    detail = Detail(result.verdict, result.error, result.hallucination, test.truncated)
    if result.verdict == "sandbox_error":
        message = result.error.message if result.error else ""
        return RunCodeResponse(status="SandboxError", message=message, halubox=detail)
    compiled = runner_classes()[result.language or ""].compiled
    response = RunCodeResponse(
        status="Success" if result.verdict == "passed" else "Failed",
        compile_result=_build_result(result) if compiled else None,
        files=fetch.answer(test.files or {}),
        halubox=detail,
    )
    if result.verdict != "compile_error":
        response.run_result = _run_result(test)
    elif not compiled:  # SandboxFusion has no build step for scripts, so a syntax error is a failed run
        response.run_result = _build_result(result)
    return response
