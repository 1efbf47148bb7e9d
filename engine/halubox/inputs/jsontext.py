"""Parses JSON that people wrote: numbers lose nothing, and a mistake is named with its remedy."""

from typing import Any

from halubox.errors import InputError
from halubox.inputs.fields import SpelledFloat, show

_SHORT_DIGITS = 600


def parse_json(text: str) -> object:
    # Unlike msgspec, json gives lines and columns, and lets us see repeated keys.
    import json

    try:
        return json.loads(text, object_pairs_hook=_object, parse_int=_integer, parse_float=SpelledFloat)
    except json.JSONDecodeError as error:
        problem = json_problem(error.msg, text, error.pos)
        raise InputError(f"line {error.lineno}, column {error.colno}: {problem}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply; flatten it") from None


def _integer(digits: str) -> int:
    if len(digits) < _SHORT_DIGITS:
        return int(digits)
    from halubox.values import parse_integer

    try:
        return parse_integer(digits)
    except ValueError as error:
        raise InputError(f"{error}; if it is an input or output, put it in quotes") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if key in fields:
            raise InputError(f"the key {show(key)} is given twice in one object; remove one, or split it")
        fields[key] = value
    return fields


def json_problem(message: str, text: str, position: int) -> str:
    """Words for the json module's `message`."""
    previous, rest = text[:position].rstrip()[-1:], text[position:].rstrip()
    if not rest or message.startswith("Unterminated"):
        return "the JSON stops before its end; the file may be cut off, so complete it or save it again"
    if message.startswith("Extra data"):
        return "there is more after the end of the JSON; put everything in one list, as [{...}, {...}]"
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
