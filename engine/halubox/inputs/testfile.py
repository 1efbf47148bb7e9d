"""Reads sources and test files as people save them."""

import os
from typing import Any

from msgspec import Struct

from halubox.cases import Checker, CheckerFunction, Compare, Test
from halubox.errors import InputError
from halubox.inputs.fields import check_keys, show, wrong
from halubox.inputs.validation import MAX_JOB_TEXT, parse_checker, parse_compare, parse_limits, parse_tests
from halubox.limits import MIB, Limits

_SCHEMA = 1
_KEYS = ("tests", "limits", "compare", "checker", "schema")
_SYNONYMS = {"cases": "tests", "test_cases": "tests"}
_EXAMPLE = '[{"input": "1 2", "output": "3"}]'


class Suite(Struct, frozen=True):
    """What a test file holds."""

    tests: list[Test]
    limits: Limits = Limits()
    compare: Compare = Compare()
    checker: Checker | CheckerFunction | None = None


def file_name(path: str | os.PathLike[str]) -> str:
    """A path as it may stand in a one-line message."""
    name = os.fspath(path)
    return name if name and name.isprintable() else repr(name)


def read_text(path: str | os.PathLike[str], what: str, most: int = MAX_JOB_TEXT) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file of at most `most` bytes, without its BOM.

    `what` names the file's role in messages, as in "test file".
    """
    from json import detect_encoding

    data = _read_bytes(path, what, most)
    encoding = detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{file_name(path)}: line {line}: the {what} is not valid {error.encoding.upper()} text;"
            " save it as UTF-8"
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{file_name(path)}: line {line}: the {what} has a NUL byte, so it is not text;"
            " check the path, or save it as UTF-8"
        )
    return text


def _read_bytes(path: str | os.PathLike[str], what: str, most: int) -> bytes:
    name = file_name(path)
    try:
        with open(path, "rb") as file:
            # A pipe or a device has no size to ask for, so the reading is bounded too.
            size, pieces = os.fstat(file.fileno()).st_size, []
            read = 0
            while max(size, read) <= most and (piece := file.read(max(size, MIB))):
                pieces.append(piece)
                read += len(piece)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"{name}: the {what} does not exist; check the path") from None
    except IsADirectoryError:
        raise InputError(f"{name}: this is a folder; give the path of the {what} itself") from None
    except OSError as error:
        raise InputError(
            f"{name}: cannot read the {what} ({error.strerror}); check its path and permissions"
        ) from None
    if max(size, read) > most:
        raise InputError(f"{name}: the {what} is larger than {most / MIB:g} MiB; make it smaller")
    return b"".join(pieces)


def load_tests(path: str | os.PathLike[str]) -> Suite:
    text = read_text(path, "test file")
    try:
        return _suite(_parse_json(text))
    except InputError as error:
        raise InputError(f"{file_name(path)}: {error}") from None


def _suite(document: object) -> Suite:
    if isinstance(document, list):
        return Suite(parse_tests(document))
    if not isinstance(document, dict):
        raise wrong("the test file", document, f"a list of tests such as {_EXAMPLE}")
    schema = document.get("schema")
    if schema is not None and (schema is True or schema not in (_SCHEMA, str(_SCHEMA))):
        raise InputError(
            f"'schema' is {show(schema)}, but this halubox reads {_SCHEMA}; change it or upgrade"
        )
    if "tests" not in document and document.keys() & {"input", "output", "code", "call"}:
        raise InputError("this is a single test; put it in a list, as [{...}]")
    if document.keys() >= {"inputs", "outputs"}:
        raise InputError(f"'inputs' and 'outputs' lists are not supported; pair them, as {_EXAMPLE}")
    check_keys(document, _KEYS, "", _SYNONYMS)
    tests = parse_tests(document.get("tests", []))
    return Suite(
        tests,
        parse_limits(document.get("limits")),
        parse_compare(document.get("compare")),
        parse_checker(document.get("checker")),
    )


class _Numeral(str):
    """A JSON number as it was written."""


def _parse_json(text: str) -> object:
    # Unlike msgspec, json gives lines and columns, and lets us see repeated keys.
    import json

    if not text or text.isspace():
        raise InputError(
            f"line 1, column 1: the test file is empty; write a list of tests such as {_EXAMPLE}"
        )
    try:
        return json.loads(text, object_pairs_hook=_object, parse_int=_Numeral, parse_float=_Numeral)
    except json.JSONDecodeError as error:
        problem = _json_problem(error.msg, text[: error.pos].rstrip()[-1:], text[error.pos :].rstrip())
        raise InputError(f"line {error.lineno}, column {error.colno}: {problem}") from None
    except RecursionError:
        raise InputError(f"the JSON is nested too deeply; write a list of tests such as {_EXAMPLE}") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if key in fields:
            raise InputError(f"the key {show(key)} is given twice in one object; remove one, or split it")
        if type(value) is _Numeral:
            # Where text is wanted, 0.50 stays "0.50" and a long integer keeps every digit.
            value = str(value) if key in ("input", "output", "name") else float(value)
        fields[key] = value
    return fields


def _json_problem(message: str, previous: str, rest: str) -> str:
    if not rest or message.startswith("Unterminated"):
        return "the JSON stops before its end; the file may be cut off, so complete it or save it again"
    if message.startswith("Extra data"):
        return "there is more after the end of the JSON; put all tests in one list, as [{...}, {...}]"
    if message.startswith("Invalid control"):
        return "a string holds a raw line break or tab; close the string, or write \\n or \\t"
    if "escape" in message:
        return "a backslash starts no valid escape; write \\\\ for a backslash"
    if "trailing comma" in message or (previous == "," and rest[0] in "]}"):
        return "JSON allows no comma before a closing bracket; remove the comma"
    if rest.startswith(("//", "/*", "#")):
        return "JSON allows no comments; remove this one"
    if rest[0] in "'‘’“”":
        return 'JSON strings need straight double quotes; write "..."'
    return f"not valid JSON ({message[0].lower()}{message[1:]}); correct the text at {show(rest)}"
