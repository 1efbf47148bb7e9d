"""EvalPlus's way of calling and comparing. This text runs inside cells, after a program, and never here.

Its names start with an underscore, so that they hide none of the program's.
"""

import binascii as _binascii
import pickle as _pickle
import resource as _resource
import time as _time
import zlib as _zlib
from collections.abc import Callable as _Callable
from typing import Any as _Any

_LARGEST_ANSWER, _BY_DIGEST = 50_000, "an answer that is known by its digest"
_Function = _Callable[..., _Any]


def _evalplus_digest(value: _Any) -> int:
    """Equal values have the same. A few answers run to tens of megabytes, which no test could hold."""
    if isinstance(value, (str, bytes)):
        data = value.encode(errors="surrogatepass") if isinstance(value, str) else value
        return hash((len(data), _zlib.crc32(data), _zlib.adler32(data)))
    if isinstance(value, (dict, set, frozenset)):
        return hash(frozenset(map(_evalplus_digest, value.items() if isinstance(value, dict) else value)))
    if isinstance(value, (list, tuple)):
        is_flat = set(map(type, value)) <= {int, float, bool}
        return hash((isinstance(value, list), tuple(value if is_flat else map(_evalplus_digest, value))))
    return hash(value) if isinstance(value, (int, float, complex)) else -(value is None)


def _evalplus_close(actual: _Any, expected: _Any, tolerance: float) -> bool:
    if isinstance(expected, (list, tuple)):
        pairs = zip(actual, expected)  # noqa: B905
        return len(actual) == len(expected) and all(_evalplus_close(a, b, tolerance) for a, b in pairs)
    is_number = isinstance(actual, (int, float)) and isinstance(expected, (int, float))
    return actual == expected or (is_number and abs(actual - expected) <= tolerance + 1e-7 * abs(expected))


def _evalplus_alternative(rule: str, arguments: list[_Any]) -> _Any:
    """A second reading of an ambiguous task."""
    if rule == "or pyramid":
        edge, height = arguments
        return round(edge**2 + 2 * edge * ((edge / 2) ** 2 + height**2) ** 0.5)
    width = max(len(str(number)) for number in arguments)
    digits = (str(number).zfill(width) for number in arguments)
    return sum(abs(int(a) - int(b)) for a, b in zip(*digits))  # noqa: B905


def _evalplus_accepts(
    actual: _Any, expected: _Any, arguments: list[_Any], rule: str, tolerance: float
) -> bool:
    if isinstance(expected, tuple) and expected[:1] == (_BY_DIGEST,):
        return bool(_evalplus_digest(actual) == expected[1])
    if rule == "root":
        return bool(
            abs(sum(factor * actual**power for power, factor in enumerate(arguments[0]))) <= tolerance
        )
    if rule == "not none":
        return bool(expected == (actual if isinstance(actual, bool) else actual is not None))
    if actual == expected or rule == "any" or (rule == "or zero" and actual == 0):
        return True
    if rule == "set":
        return set(actual) == set(expected)
    if rule in ("or pyramid", "or padded") and actual == _evalplus_alternative(rule, arguments):
        return True
    items = expected if isinstance(expected, (list, tuple)) and expected else [expected]
    tolerance = tolerance or 1e-6 * all(isinstance(item, float) for item in items)
    return bool(tolerance) and type(actual) is type(expected) and _evalplus_close(actual, expected, tolerance)


def _evalplus_check(function: _Function, packed: str, rule: str, tolerance: float, seconds: int) -> bool:
    """Each call has `seconds` of its own, within the limit of the whole test."""
    whole, hard = _resource.getrlimit(_resource.RLIMIT_CPU)
    inputs, answers = _pickle.loads(_zlib.decompress(_binascii.a2b_base64(packed)))
    for arguments, expected in zip(inputs, answers):  # noqa: B905
        _resource.setrlimit(_resource.RLIMIT_CPU, (min(round(_time.process_time()) + seconds, whole), hard))
        actual = function(*arguments)
        if rule or not actual == expected:  # noqa: SIM201 (an object may answer `!=` as it likes)
            assert _evalplus_accepts(actual, expected, arguments, rule, tolerance), (
                "not the reference's answer"
            )
    return True


# Only the reference needs what follows.


def _evalplus_deep(value: _Any) -> _Any:
    return tuple(map(_evalplus_deep, value)) if isinstance(value, list) else value


def _evalplus_shaped(value: _Any, shape: str) -> _Any:
    """JSON has lists only, so MBPP+ says for some tasks what its arguments were."""
    shapes: dict[str, _Function] = {
        "same": lambda same: same,
        "tuple": tuple,
        "float": float,
        "complex": complex,
        "deep": _evalplus_deep,
        "rows": lambda rows: [tuple(row) for row in rows],
        "table": lambda rows: tuple(tuple(row) for row in rows),
        "mixed": lambda items: tuple(tuple(item) if isinstance(item, list) else item for item in items),
        "sets": lambda items: [set(item) if isinstance(item, list) and item else {} for item in items],
        "values": lambda pairs: {key: tuple(item) for key, item in pairs.items()},
    }
    return shapes[shape](value)


def _evalplus_record(function: _Function, inputs: list[_Any], shapes: list[str], rule: str) -> bytes:
    """The reference's answers beside their inputs, packed."""
    inputs = [
        [_evalplus_shaped(one, shapes[min(n, len(shapes) - 1)]) for n, one in enumerate(row)]
        for row in inputs
    ]
    answers = [function(*arguments) for arguments in _pickle.loads(_pickle.dumps(inputs))]
    answers = [answer is not None for answer in answers] if rule == "not none" else answers
    for index, answer in enumerate(answers if not rule else ()):
        if len(_pickle.dumps(answer)) > _LARGEST_ANSWER:
            answers[index] = (_BY_DIGEST, _evalplus_digest(answer))
    return _binascii.b2a_base64(_zlib.compress(_pickle.dumps((inputs, answers), 4)), newline=False)
