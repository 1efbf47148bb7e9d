"""Finds the model's text in a sample row."""

import re
from collections.abc import Collection, Mapping, Sequence

from halubox.core.registry import find_language
from halubox.datasets.model import Row
from halubox.model.errors import InputError
from halubox.validation.fields import wrong

# Code that the user has already extracted comes before the reply that it was taken from.
REPLY_KEYS = (
    *("completion", "solution", "deal_response", "code_list", "completions", "gpt_solution"),
    *("generation", "generations", "generated_code", "code", "output_list", "response", "responses"),
    *("full_response", "reply", "prediction", "predictions", "model_output", "generated_text"),
    *("output", "outputs", "samples", "messages", "choices", "source"),
)
VAGUE_KEYS = ("output", "outputs", "source")
"""As often a test's answer or a model's name, so they never stand in for a reply that is missing."""
_FENCE_TAG = re.compile(r"^ {0,3}```+ ?([\w+]{1,20})\s*$", re.MULTILINE)
_SIGNS = {
    "cpp": re.compile(r"^#include ?<[\w./+]+>", re.MULTILINE),
    "java": re.compile(r"^import java\.|^[ \t]*public static void main ?\(", re.MULTILINE),
    "js": re.compile(r"""\brequire\(['"](?:node:)?(?:fs|readline)['"]\)"""),
    "perl": re.compile(r"^use (?:strict|warnings);|^my [$@(].*<STDIN>", re.MULTILINE),
}


def reply_key(row: Row, reserved: Collection[str] = ()) -> str | None:
    keys = [key for key in REPLY_KEYS if key in row and key not in reserved]
    filled = (key for key in keys if row[key] is not None and key not in VAGUE_KEYS)
    return next(filled, keys[0] if keys else None)


def replies(value: object) -> Sequence[object]:
    """One item for each sample. A conversation is one sample: its last message by the model."""
    if not isinstance(value, list):
        return [value]
    if any(isinstance(item, Mapping) and item.get("role") not in (None, "assistant") for item in value):
        return [item for item in value if isinstance(item, Mapping) and item.get("role") == "assistant"][-1:]
    return value


def reply_text(reply: object, key: str) -> str:
    if isinstance(reply, list) and len(turns := replies(reply)) == 1:
        reply = turns[0]
    if isinstance(reply, Mapping):
        reply = reply.get("message", reply)
    if isinstance(reply, Mapping):
        reply = reply.get("content", reply.get("text", reply))
    if not isinstance(reply, str):
        raise wrong(repr(key), reply, "a string")
    return reply.removeprefix("\ufeff").replace("\r\n", "\n")


def evident_language(reply: str) -> str | None:
    """For problems that take any language: the one that the fences name, or that the text plainly is."""
    tagged = set()
    for tag in set(_FENCE_TAG.findall(reply)):
        try:
            tagged.add(find_language(tag))
        except InputError:
            continue
    found = tagged or {language for language, sign in _SIGNS.items() if sign.search(reply)}
    return found.pop() if len(found) == 1 else None
