"""Turns the shim's events and Node's fatal reports into a fault."""

import re
import signal
from typing import Annotated, Literal

import msgspec

from halubox.runner import Attempt, Fault, Outcome, Program
from halubox_js import places, table
from halubox_js.build import separated
from halubox_js.traits import OTHER_LINE_ENDS

STARTED = b"\nstarted\n"
_FATAL_SIGNALS = (signal.SIGABRT, signal.SIGTRAP, signal.SIGILL)
_NO_HEAP = re.compile(
    r"^(?:FATAL ERROR: |# )(.*(?:out of memory|invalid (?:size|array length|table size)|process OOM).*)", re.M
)
# Node heads a fatal error with its file and line, the source text, and mostly a row of carets.
_HEADING = re.compile(r"^(\S.*):(\d{1,9})\n.*\n[ \t]*\^*\n", re.M)

_Position = Annotated[int, msgspec.Meta(ge=1, le=1 << 31)]


class _Event(msgspec.Struct, frozen=True):
    kind: Literal["error", "value", "mismatch", "unfinished", "arity"]
    name: str = "Error"
    family: str = ""
    code: str = ""
    message: Annotated[str, msgspec.Meta(max_length=2000)] = ""
    line: _Position | None = None
    column: _Position = 1
    in_node: bool = False
    """It was raised by Node's own code."""


def find_fault(attempt: Attempt) -> Fault | None:
    program = separated(attempt.program)
    newlines = str.maketrans(dict.fromkeys(OTHER_LINE_ENDS, "\n"))
    test_code = program.test_code and program.test_code.translate(newlines)
    as_numbered = Program(program.source.translate(newlines), test_code)
    fault = _find_fault(attempt, as_numbered)
    if fault and fault.line and as_numbered != program:
        ends = re.findall(f"[\n{OTHER_LINE_ENDS}]", program.text)
        return msgspec.structs.replace(fault, line=ends[: fault.line - 1].count("\n") + 1)
    return fault


def _find_fault(attempt: Attempt, program: Program) -> Fault | None:
    outcome = attempt.outcome
    stderr = outcome.stderr.decode(errors="replace")
    if outcome.signal in _FATAL_SIGNALS and (report := _NO_HEAP.search(stderr)):
        return Fault("OutOfMemory", report[1], subcategory="physical_constraint", out_of_memory=True)
    event = _last_event(attempt)
    if event is None:
        return None
    if event.kind == "mismatch":
        return Fault(event.name, event.message, event.line, mismatch=True)
    if event.kind == "arity":
        ended_well = outcome.exit_code == 0
        return Fault("TypeError", event.message, subcategory="data_compliance") if ended_well else None
    if event.kind == "unfinished":
        return Fault("UnsettledPromise", "the test code waits for a promise that never settles", event.line)
    heading = _heading_line(stderr) if outcome.exit_code else None
    if event.kind == "value":
        line = heading or places.thrower(program, event.message)
        return Fault("ThrownValue", event.message, line, mismatch=program.in_test(line))
    if event.family == "SyntaxError" and event.line is None and event.in_node and heading:
        past_the_end = attempt.program.call and heading > program.source_lines
        if past_the_end or (program.in_test(heading) and _blames_separator(event, stderr)):
            return Fault(event.name, "Unexpected end of input", program.source_lines, basis="compiler")
        line = min(heading, program.text.count("\n") + 1)
        subcategory = table.classify(event.family, event.code, event.message)
        return Fault(event.name, event.message, line, subcategory, basis="compiler")
    return _raised(event, program)


def _raised(error: _Event, program: Program) -> Fault:
    subcategory = table.classify_at_run_time(error.family, error.code, error.message, program.text)
    out_of_memory = table.is_out_of_memory(subcategory, error.message)
    line = error.line
    # assert.rejects fails with no frame of its caller.
    late_assertion = error.code == "ERR_ASSERTION" and line is None and "assert" in (program.test_code or "")
    if late_assertion or (error.code == "ERR_TEST_FAILURE" and program.test_code is not None):
        return Fault(error.name, error.message, line, mismatch=True)
    if line is not None and program.in_test(line) and not out_of_memory:
        deliberate = subcategory is None and (not error.in_node or error.code == "ERR_ASSERTION")
        if deliberate or places.reports_failure(program.text, line, error.column):
            return Fault(error.name, error.message, line, mismatch=True)
    if line is None and subcategory == "external_source":
        line = _import_line(program, error.message)
    return Fault(error.name, error.message, line, subcategory, out_of_memory=out_of_memory)


def _last_event(attempt: Attempt) -> _Event | None:
    for raw in reversed(attempt.events):
        try:
            return msgspec.convert(raw, _Event)
        except msgspec.ValidationError:
            continue
    return None


def _heading_line(stderr: str) -> int | None:
    """The program's line that Node blames. Its report comes after all that the program printed."""
    headings = _HEADING.findall(stderr)
    if headings and headings[-1][0].endswith(("/main.cjs", "/main.mjs")):
        return int(headings[-1][1])
    return None


def _blames_separator(error: _Event, stderr: str) -> bool:
    """Whether the parser stopped at the `;` put before the test code, so that the solution is cut off."""
    return error.message == "Unexpected token ';'" and bool(re.search(r"\n;.*\n\^\n", stderr))


def _import_line(program: Program, message: str) -> int | None:
    """A static import fails before any frame of the program exists."""
    if name := re.search(r"'([^']+)'|(node:\S+)", message):
        wanted = re.escape(name[1] or name[2])
        if found := re.search(rf"""(?:from|import)\s*["']{wanted}["'/]""", program.text):
            return program.text.count("\n", 0, found.end()) + 1
    return None


def start_failure(outcome: Outcome) -> str | None:
    """What Node said instead, if the shim's first word is missing."""
    if outcome.report.startswith(STARTED):
        return None
    ending = f"signal {outcome.signal}" if outcome.signal else f"exit status {outcome.exit_code}"
    return outcome.stderr.decode(errors="replace").strip()[-300:] or ending
