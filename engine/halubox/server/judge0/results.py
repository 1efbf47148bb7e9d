"""A job's result as Judge0's statuses and fields."""

import base64
import signal
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import Any

from halubox.model.jobs import raw_bytes
from halubox.model.results import Result, TestResult
from halubox.plugins.languages import runner_classes
from halubox.server.fusion import Detail
from halubox.server.judge0.requests import LANGUAGES, SETTINGS, TEXTS
from halubox.server.replies import RefusedError

QUEUED, RUNNING, ACCEPTED, WRONG, TOO_SLOW, NOT_COMPILED = range(1, 7)
TOO_LARGE, NONZERO_EXIT, OTHER, INTERNAL_ERROR = 8, 11, 12, 13
STATUSES = (
    *("In Queue", "Processing", "Accepted", "Wrong Answer", "Time Limit Exceeded", "Compilation Error"),
    *(f"Runtime Error ({cause})" for cause in ("SIGSEGV", "SIGXFSZ", "SIGFPE", "SIGABRT", "NZEC", "Other")),
    *("Internal Error", "Exec Format Error"),
)
_BY_VERDICT = {"passed": ACCEPTED, "wrong_answer": WRONG, "time_limit": TOO_SLOW, "output_limit": TOO_LARGE}
_BY_SIGNAL: dict[int | None, int] = {
    signal.SIGSEGV: 7,
    signal.SIGXFSZ: TOO_LARGE,
    signal.SIGFPE: 9,
    signal.SIGABRT: 10,
}
_ENCODED = frozenset((*TEXTS, "stdout", "stderr", "compile_output", "message"))
OURS = "halubox"
DEFAULT_FIELDS = ("stdout", "time", "memory", "stderr", "token", "compile_output", "message", "status", OURS)
ALL_FIELDS = (
    *DEFAULT_FIELDS,
    *TEXTS,
    *SETTINGS,
    *("status_id", "language", "created_at", "finished_at", "wall_time", "exit_code", "exit_signal"),
)


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"


def status(number: int) -> dict[str, object]:
    return {"id": number, "description": STATUSES[number - 1]}


def language(number: int) -> dict[str, object]:
    return {"id": number, "name": f"{LANGUAGES[number][1]} (halubox)"}


def _status_of(test: TestResult) -> int:
    if test.verdict in _BY_VERDICT:
        return _BY_VERDICT[test.verdict]
    is_own_exit = test.exit_code and test.verdict != "forbidden_syscall"
    return NONZERO_EXIT if is_own_exit else _BY_SIGNAL.get(test.signal, OTHER)


def fields_of(result: Result) -> dict[str, Any]:
    ran = [test for test in result.tests if test.verdict != "skipped"]
    error, output = result.error, result.compile.output if result.compile else ""
    message = error and (error.message if error.name == "exit_status" else f"{error.name}: {error.message}")
    detail = Detail(result.verdict, error, result.hallucination, bool(ran) and ran[-1].truncated)
    fields: dict[str, Any] = {OURS: detail, "message": message, "finished_at": now()}
    if result.verdict == "sandbox_error":
        return fields | {"status_id": INTERNAL_ERROR}
    is_compiled = runner_classes()[result.language or ""].compiled
    if result.verdict == "compile_error" and is_compiled:
        return fields | {"status_id": NOT_COMPILED, "compile_output": output or message}
    if result.verdict == "compile_error":  # Judge0 builds no scripts, so their syntax errors are failed runs.
        return fields | {
            "status_id": NONZERO_EXIT,
            "stderr": output or message,
            "exit_code": 1,
            "time": "0.000",
        }
    last = ran[-1]
    return fields | {
        "status_id": _status_of(last),
        "stdout": last.stdout or None,
        "stderr": last.stderr or None,
        "compile_output": output or None,
        "exit_code": last.exit_code,
        "exit_signal": last.signal,
        "time": f"{fmean(test.cpu_time for test in ran):.3f}",
        "wall_time": f"{fmean(test.wall_time for test in ran):.3f}",
        "memory": round(1024 * fmean(test.memory for test in ran)),
    }


def shown(fields: Mapping[str, Any], names: Sequence[str], is_base64: bool) -> dict[str, object]:
    """Raises RefusedError if output that is not UTF-8 is asked for as text."""
    found: dict[str, object] = {}
    for name in names:
        value = fields.get(OURS if name == f"_{OURS}" else name)
        if name == "status":
            value = status(fields["status_id"])
        elif name == "language":
            value = language(fields["language_id"])
        elif name in _ENCODED and value and is_base64:
            value = base64.b64encode(raw_bytes(value)).decode()
        elif name in _ENCODED and value and not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                reason = f"{name} cannot be converted to UTF-8, use base64_encoded=true query parameter"
                raise RefusedError(400, reason) from None
        found[name] = value
    return found
