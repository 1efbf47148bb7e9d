"""A Judge0 submission as a job, and the settings that its clients ask about."""

import io
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec import structs

from halubox.model.errors import InputError
from halubox.model.jobs import MAX_JOB_TEXT, MAX_SOURCE, Compare, Job, RawTest
from halubox.model.limits import Limits
from halubox.server.caps import Caps
from halubox.server.scripts import LEAST, job_for
from halubox.validation.fields import as_text, show, wrong
from halubox.validation.files import MOST_BYTES, as_bytes, parse_files

MOST_IN_BATCH, MOST_RUNS = 100, 20
_IDS = {
    ("bash", "Bash"): (46,),
    ("c", "C"): (48, 49, 50, 75, 103, 104, 110),
    ("cpp", "C++"): (52, 53, 54, 76, 105),
    ("go", "Go"): (60, 95, 106, 107),
    ("java", "Java"): (62, 91),
    ("js", "JavaScript"): (63, 93, 97, 102),
    ("perl", "Perl"): (85,),
    ("python", "Python"): (71, 92, 100, 109, 113),
    ("rust", "Rust"): (73, 108),
    ("typescript", "TypeScript"): (74, 101),
}
LANGUAGES = {number: names for names, numbers in _IDS.items() for number in numbers}
"""Judge0 has an id for each version of a toolchain. All of them get the server's."""
_DEFAULTS = Limits(time=5)
_LIMITS = {
    "cpu_time_limit": ("time", 1),
    "wall_time_limit": ("wall", 1),
    "memory_limit": ("memory", 1024),
    "stack_limit": ("stack", 1024),
    "max_processes_and_or_threads": ("processes", 1),
    "max_file_size": ("output", 1024),
}
"""Our limit for each of Judge0's, and how many of its units make one of ours."""
_REFUSED = {
    "callback_url": "setting callback is not allowed: poll for the result, or use wait=true",
    "enable_network": "enabling network is not allowed: programs here never have one",
    "compiler_options": "setting compiler options is not allowed: the server's --config sets them",
    "command_line_arguments": "setting command line arguments is not allowed: give the program stdin",
    "redirect_stderr_to_stdout": "this option cannot be enabled: the streams come back apart",
    "enable_per_process_and_thread_time_limit": "this option cannot be enabled: limits hold for the whole",
    "enable_per_process_and_thread_memory_limit": "this option cannot be enabled: limits hold for the whole",
}
_SWITCHES = [name for name in _REFUSED if name.startswith(("enable", "redirect"))]
TEXTS = ("source_code", "stdin", "expected_output")
SETTINGS = ("language_id", "number_of_runs", "cpu_extra_time", *_LIMITS, *_REFUSED)


class FieldError(Exception):
    """Its arguments are the field, and what is wrong with it."""


@contextmanager
def _field(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise FieldError(name, str(error).encode(errors="backslashreplace").decode()) from None


def _number(given: Mapping[str, Any], name: str) -> float | None:
    """Judge0 also takes a number as text."""
    try:
        number = msgspec.convert(given.get(name), float | None, strict=False)
    except (msgspec.ValidationError, UnicodeError, OverflowError):
        number = math.nan
    if number is not None and not 0 <= number < math.inf:
        raise wrong(name, given[name], "a number that is 0 or more")
    return number


def _text(given: Mapping[str, Any], name: str, is_base64: bool) -> str | None:
    if (value := given.get(name)) is None:
        return None
    text = as_text(str(value) if type(value) in (int, float) else value, name, MAX_JOB_TEXT)
    return as_bytes({"base64": text}, name).decode(errors="surrogateescape") if is_base64 else text


def _limits(given: Mapping[str, Any], caps: Caps) -> Limits:
    amounts: dict[str, Any] = {}
    for name, (key, units) in _LIMITS.items():
        with _field(name):
            if (number := _number(given, name)) is not None:
                caps.check(key, number / units, name if units == 1 else f"{name} in MiB")
                amount = max(number / units, getattr(LEAST, key))
                amounts[key] = int(amount) if key == "processes" else amount
    amounts["disk"] = max(_DEFAULTS.disk, amounts.get("output", 0))
    return caps.lower(structs.replace(_DEFAULTS, **amounts))


def _unzipped(text: object, count: Callable[[int], None]) -> dict[str, bytes]:
    data = as_bytes({"base64": as_text(text, "additional_files", 2 * MOST_BYTES)}, "additional_files")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [one for one in archive.infolist() if not one.is_dir()]
            # Other methods unpack without regard to the size that is declared.
            if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members):
                raise InputError("the zip file must be compressed by deflate, or not at all")
            if (size := sum(one.file_size for one in members)) > MOST_BYTES:
                raise InputError(f"the zip file unpacks to more than {MOST_BYTES >> 20} MiB")
            count(max(0, size - len(data)))
            return parse_files({one.filename: archive.open(one).read(one.file_size) for one in members})
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        UnicodeError,
        OverflowError,
        ValueError,
    ) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"additional_files is no zip file that can be read: {error}") from None


def read_submission(
    given: object, is_base64: bool, caps: Caps, count: Callable[[int], None]
) -> tuple[Job, dict[str, Any]]:
    """The job, and the fields that come back with its result. `count` hears the size of unpacked files."""
    if not isinstance(given, Mapping):
        raise FieldError("error", "a submission must be an object with source_code and language_id")
    for name, reason in _REFUSED.items():
        if given.get(name) not in (None, False, "", "false"):
            raise FieldError(name, reason)
    fields: dict[str, Any] = {}
    for name in TEXTS:
        with _field(name):
            fields[name] = _text(given, name, is_base64)
    with _field("language_id"):
        if (number := _number(given, "language_id")) is None:
            raise InputError("can't be blank")
        if number not in LANGUAGES:
            raise InputError(f"language with id {number:g} doesn't exist")
    with _field("number_of_runs"):
        if (runs := _number(given, "number_of_runs") or 1) not in range(1, MOST_RUNS + 1):
            raise InputError(f"{show(runs)} is not a whole number from 1 to {MOST_RUNS}")
    with _field("additional_files"):
        files = _unzipped(given["additional_files"], count) if given.get("additional_files") else {}
        caps.check_files(files)
    limits = _limits(given, caps)
    with _field("source_code"):
        if not (source := fields["source_code"] or "").strip():
            raise InputError("can't be blank")
        tests = [RawTest(input=fields["stdin"] or "", output=fields["expected_output"])] * int(runs)
        source = as_text(source, "source_code, which must be UTF-8,", MAX_SOURCE)
        job = job_for(LANGUAGES[int(number)][0], source, tests, limits, files)
    fields |= {**_settings(limits), "language_id": int(number), "number_of_runs": int(runs)}
    return structs.replace(job, compare=Compare("lines"), fail_fast=True), fields


def _amounts(limits: Limits) -> dict[str, float]:
    amounts = structs.asdict(limits) | {"wall": limits.wall_seconds}
    return {
        name: amounts[key] if units == 1 else int(amounts[key] * units)
        for name, (key, units) in _LIMITS.items()
    }


def _settings(limits: Limits) -> dict[str, Any]:
    return {
        **dict.fromkeys(_REFUSED),
        **dict.fromkeys(_SWITCHES, False),
        "cpu_extra_time": 0,
        **_amounts(limits),
    }


def configuration(caps: Caps, queue_size: int) -> dict[str, object]:
    """What /config_info gives."""
    allowed = ("additional_files", "batched_submissions", "submission_delete", "wait_result")
    refused = ("callbacks", "command_line_arguments", "compiler_options")
    return {
        **dict.fromkeys(_SWITCHES, False),
        **{f"allow_{name}": False for name in _SWITCHES if name.startswith("enable")},
        **{f"enable_{name}": name in allowed for name in (*allowed, *refused)},
        **_amounts(caps.lower(_DEFAULTS)),
        **{f"max_{name}": amount for name, amount in _amounts(caps.limits).items()},
        **dict.fromkeys(("cpu_extra_time", "max_cpu_extra_time", "submission_cache_duration"), 0),
        **dict.fromkeys(("callbacks_max_tries", "callbacks_timeout"), 0),
        **dict.fromkeys(("maintenance_mode", "use_docs_as_homepage"), False),
        "allowed_languages_for_compile_options": [],
        "number_of_runs": 1,
        "max_number_of_runs": MOST_RUNS,
        "max_extract_size": MOST_BYTES >> 10,
        "max_queue_size": queue_size,
        "max_submission_batch_size": max(1, min(MOST_IN_BATCH, queue_size)),
    }
