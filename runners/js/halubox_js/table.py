"""Node's errors in CodeHalu's subcategories."""

import re

from halubox.runner import Subcategory

_BY_CODE: dict[str, Subcategory] = {
    "ENOENT": "external_source",
    "MODULE_NOT_FOUND": "external_source",
    "ERR_MODULE_NOT_FOUND": "external_source",
    "ERR_UNKNOWN_BUILTIN_MODULE": "external_source",
    "ERR_PACKAGE_PATH_NOT_EXPORTED": "external_source",
    "ERR_PACKAGE_IMPORT_NOT_DEFINED": "external_source",
    "ERR_INVALID_MODULE_SPECIFIER": "external_source",
    "ERR_UNSUPPORTED_DIR_IMPORT": "external_source",
    "ERR_UNSUPPORTED_ESM_URL_SCHEME": "external_source",
    "ERR_REQUIRE_ESM": "external_source",
    "ERR_BUFFER_OUT_OF_BOUNDS": "structure_access",
    "ERR_STRING_TOO_LONG": "physical_constraint",
    "ERR_BUFFER_TOO_LARGE": "physical_constraint",
    "ERR_MEMORY_ALLOCATION_FAILED": "physical_constraint",
    "ERR_WORKER_OUT_OF_MEMORY": "physical_constraint",
}

# The first rule whose built-in class and message fit decides.
_BY_MESSAGE: tuple[tuple[str, str, Subcategory], ...] = (
    ("ReferenceError", "", "identity"),
    ("TypeError", r"of undefined \((?:reading|setting) '(?:-?[\d.]+|NaN|-?Infinity)'\)", "structure_access"),
    ("TypeError", r"^Reduce of empty array", "structure_access"),
    ("TypeError", r"is not a (?:function|constructor)(?: or null)?$", "identity"),
    ("TypeError", "", "data_compliance"),
    ("RangeError", r"^Maximum call stack|^Invalid string length|allocation failed", "physical_constraint"),
    ("RangeError", r"maximum size exceeded|^Too many (?:properties|elements)", "physical_constraint"),
    ("RangeError", r"^Invalid (?:typed array|array buffer) length: \d{10}", "physical_constraint"),
    ("RangeError", r"BigInt (?:size exceeded|too big)", "computational_boundary"),
    ("RangeError", r"out of bounds|outside the bounds|^Invalid index", "structure_access"),
    ("RangeError", r'^The value of "(?:offset|index)" is out of range', "structure_access"),
    ("RangeError", "", "data_compliance"),
    ("SyntaxError", r"does not provide an export named|^Named export .* not found", "external_source"),
    ("SyntaxError", r"must be declared in an enclosing|^Undefined label|^Export .* not defined", "identity"),
    ("URIError", "", "data_compliance"),
    ("InvalidCharacterError", "", "data_compliance"),
    ("DataCloneError", "", "data_compliance"),
)
_BAD_DATA = re.compile(r"JSON|to a BigInt|^Invalid regular expression|^Invalid flags")
_CALL_OR_RESULT = re.compile(
    r"(?<![\w$])([\w$]+) is not a function or its return value is not (?:async )?iterable"
)
_NO_MEMORY = re.compile(r"^Array buffer allocation failed|^Failed to allocate memory|JS heap out of memory")


def classify(family: str, code: str, message: str) -> Subcategory | None:
    """`family` is the built-in class that the error extends, or else its name."""
    if code in _BY_CODE:
        return _BY_CODE[code]
    for rule_family, pattern, subcategory in _BY_MESSAGE:
        if family == rule_family and re.search(pattern, message):
            return subcategory
    return None


def classify_at_run_time(family: str, code: str, message: str, text: str) -> Subcategory | None:
    """Adds the errors that mean something else from the parser, or that depend on the program's text."""
    if family == "SyntaxError" and _BAD_DATA.search(message):
        return "data_compliance"
    if family == "TypeError" and (call := _CALL_OR_RESULT.search(message)):
        return "data_compliance" if _is_known_function(call[1], text) else "identity"
    return classify(family, code, message)


def is_out_of_memory(subcategory: Subcategory | None, message: str) -> bool:
    return subcategory == "physical_constraint" and bool(_NO_MEMORY.search(message))


def _is_known_function(name: str, text: str) -> bool:
    """Whether the program defines it, or it is a built-in that may return nothing to iterate over."""
    if name in {"match", "exec", "pop", "shift", "get", "find", "at", "forEach", "reduce", "push", "parse"}:
        return True
    word = re.escape(name)
    definition = rf"function[ *]+{word}\b|(?<![\w$]){word} *[=:]|(?<![\w$.]){word} *\([^()]*\) *\{{"
    return bool(re.search(definition, text))
