"""Loads `--tests`: our own file, or whichever other format its shape shows."""

import os

from halubox.cases import Compare
from halubox.errors import InputError
from halubox.inputs.fields import check_keys, show, wrong
from halubox.inputs.jsontext import parse_json
from halubox.inputs.suite import Suite
from halubox.inputs.textfiles import file_name, read_text
from halubox.inputs.validation import parse_checker, parse_compare, parse_limits, parse_tests

__all__ = ["Suite", "file_name", "load_tests", "read_text"]

_SCHEMA = 1
_KEYS = ("tests", "limits", "compare", "checker", "schema")
_SYNONYMS = {"cases": "tests", "test_cases": "tests"}
_APPS_KEYS = {"inputs", "outputs", "input_output", "assert_case"}
_EXAMPLE = '[{"input": "1 2", "output": "3"}]'


def load_tests(path: str | os.PathLike[str]) -> Suite:
    text = read_text(path, "test file")
    try:
        if not text or text.isspace():
            raise InputError(
                f"line 1, column 1: the test file is empty; write a list of tests such as {_EXAMPLE}"
            )
        return _suite(parse_json(text))
    except InputError as error:
        raise InputError(f"{file_name(path)}: {error}") from None


def _suite(document: object) -> Suite:
    if isinstance(document, list):
        return Suite(parse_tests(document))
    if not isinstance(document, dict):
        raise wrong("the test file", document, f"a list of tests such as {_EXAMPLE}")
    if "tests" not in document and document.keys() & _APPS_KEYS:
        from halubox.inputs.apps import apps_rule, apps_tests

        return Suite(parse_tests(apps_tests(document)), compare=Compare(apps_rule(document)))
    schema = document.get("schema")
    if schema is not None and (schema is True or schema not in (_SCHEMA, str(_SCHEMA))):
        raise InputError(
            f"'schema' is {show(schema)}, but this halubox reads {_SCHEMA}; change it or upgrade"
        )
    if "tests" not in document and document.keys() & {"input", "output", "code", "call"}:
        raise InputError("this is a single test; put it in a list, as [{...}]")
    check_keys(document, _KEYS, "", _SYNONYMS)
    tests = parse_tests(document.get("tests", []))
    return Suite(
        tests,
        parse_limits(document.get("limits")),
        parse_compare(document.get("compare")),
        parse_checker(document.get("checker")),
    )
