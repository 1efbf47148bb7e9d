"""EvalPlus's way of calling and comparing. This text runs inside cells, after a program, and never here.

Unless the test is sealed, it shares its globals with that program, which may have a `min` or a `list` of its
own. So each function imports all that it uses, built-in names too, and annotations are quoted.

A test holds only the functions that it needs, since its text is parsed for each sample.
"""
# ruff: noqa: B905, UP029, UP037

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _evalplus_digest(answer: "Any") -> "tuple[str, str]":
    """Stands for an answer that no test could hold. Only equal values have the same one."""
    import _pickle
    import hashlib
    import io
    from builtins import (
        ArithmeticError,
        ValueError,
        bytes,
        dict,
        float,
        frozenset,
        hasattr,
        int,
        isinstance,
        list,
        map,
        set,
        sorted,
        str,
        tuple,
        type,
    )

    def hashed(value: "Any") -> "bytes":
        pickler = _pickle.Pickler(spelling := io.BytesIO(), 3)
        pickler.fast = True  # It would otherwise record which items are the same object.
        pickler.dump(value)
        return hashlib.sha256(spelling.getbuffer()).digest()

    def plain(value: "Any") -> "Any":
        """The one form of all equal values."""
        if isinstance(value, (list, tuple)):
            # An answer may hold millions of whole numbers or strings, too many for a call of `plain` each.
            items, kinds = list(value), set(map(type, value))
            if (
                kinds <= {int, float}
                and (whole := list(map(int, items)) if float in kinds else items) == items
            ):
                items = whole
            elif kinds != {str}:
                items = list(map(plain, items))
            return isinstance(value, list), items
        if isinstance(value, (dict, set, frozenset)):
            members = value.items() if isinstance(value, dict) else value
            return [isinstance(value, dict), sorted(map(hashed, map(plain, members)))]
        if isinstance(value, (str, bytes)):
            return (str if isinstance(value, str) else bytes).__getnewargs__(value)[0]
        # 2, 2.0 and numpy's 2 are equal. An answer with a fraction needs a tolerance, so it has no digest.
        if (
            hasattr(value, "real")
            and not hasattr(value, "__len__")
            and not value.imag
            and value.real % 1 == 0
        ):
            return int(value.real)
        if value is not None:
            raise ValueError
        return None

    try:
        return "the answer's SHA-256", hashed(plain(answer)).hex()
    except (ValueError, ArithmeticError):
        return "the answer's SHA-256", ""


def _evalplus_allow(seconds: "int") -> None:
    """Gives the solution so much CPU time from now. Under a sealed test it runs in this process's child."""
    import os
    import resource
    import time
    from builtins import OSError, int, map, min, open, round

    with open(f"/proc/self/task/{os.getpid()}/children") as file:
        children = file.read().split()
    for pid in map(int, children or ["0"]):
        try:
            used = time.clock_gettime(~pid << 3 | 2)  # the number of that process's CPU clock
            most = resource.prlimit(pid, resource.RLIMIT_CPU)[1]
            resource.prlimit(pid, resource.RLIMIT_CPU, (min(round(used) + seconds, most), most))
        except OSError:
            continue  # It has ended.


def _evalplus_accepts(actual: "Any", expected: "Any", arguments: "Any", rule: "str") -> "Any":
    """For the tasks that have more than one right answer."""
    from builtins import abs, bool, int, isinstance, len, max, round, set, str, sum, zip

    if rule == "not none":
        return expected == (actual if isinstance(actual, bool) else actual is not None)
    if rule == "set":
        return set(actual) == set(expected)
    if rule == "or pyramid":
        edge, height = arguments
        return actual == round(edge**2 + 2 * edge * ((edge / 2) ** 2 + height**2) ** 0.5)
    if rule == "or padded":
        width = max(len(str(number)) for number in arguments)
        digits = (str(number).zfill(width) for number in arguments)
        return actual == sum(abs(int(a) - int(b)) for a, b in zip(*digits))
    return rule == "any" or (rule == "or zero" and actual == 0)


def _evalplus_check(
    function: "Any", packed: "str", rule: "str", tolerance: "float", seconds: "int"
) -> "bool":
    """Each call has about `seconds` of its own, within the limit of the whole test."""
    import _pickle as pickle  # `pickle` takes longer to import than most tests to run.
    import time
    import zlib
    from builtins import (
        abs,
        all,
        bytes,
        enumerate,
        float,
        getattr,
        isinstance,
        len,
        list,
        next,
        sum,
        tuple,
        type,
        zip,
    )
    from numbers import Real

    def is_close(actual: "Any", expected: "Any", margin: "float") -> "Any":
        if isinstance(expected, (list, tuple)):
            is_alike = isinstance(actual, (list, tuple)) and len(actual) == len(expected)
            return is_alike and all(is_close(a, b, margin) for a, b in zip(actual, expected))
        is_number = isinstance(actual, Real) and isinstance(expected, Real)
        return actual == expected or (is_number and abs(actual - expected) <= margin + 1e-7 * abs(expected))

    def accepts(actual: "Any", expected: "Any", arguments: "Any") -> "Any":
        if isinstance(expected, tuple) and expected[:1] == ("the answer's SHA-256",):
            return _evalplus_digest(actual) == expected
        if rule == "root":
            return abs(sum(factor * actual**power for power, factor in enumerate(arguments[0]))) <= tolerance
        if rule and rule != "not none" and actual == expected:
            return True
        if rule and _evalplus_accepts(actual, expected, arguments, rule):
            return True
        items = expected if isinstance(expected, (list, tuple)) and expected else [expected]
        margin = rule not in ("set", "not none") and (
            tolerance or 1e-6 * all(isinstance(x, float) for x in items)
        )
        return margin and isinstance(actual, type(expected)) and is_close(actual, expected, margin)

    inputs, answers = pickle.loads(zlib.decompress(bytes.fromhex(packed)))
    # A rule may read the arguments, which the call is free to change.
    given = pickle.loads(pickle.dumps(inputs)) if rule else inputs
    # A sealed solution is asked once for all its values, which saves a wait for each.
    call_each = getattr(type(function), "_halubox_call_each", None)
    values, renewal = call_each(function, given) if call_each else None, 0.0
    for arguments, copy, expected in zip(inputs, given, answers):
        if time.monotonic() > renewal:
            _evalplus_allow(seconds)
            renewal = time.monotonic() + 0.1
        actual = next(values) if values else function(*copy)
        if rule or not actual == expected:  # noqa: SIM201 (an object may answer `!=` as it likes)
            assert accepts(actual, expected, arguments), "not the reference's answer"
    return True


def _evalplus_record(function: "Any", shapes: "list[str]", rule: "str") -> None:
    """Writes the reference's answers beside their inputs, packed, for each group of inputs."""
    import _pickle as pickle
    import json
    import time
    import zlib
    from builtins import (
        complex,
        enumerate,
        float,
        isinstance,
        len,
        list,
        map,
        max,
        min,
        open,
        set,
        str,
        tuple,
    )

    def deep(value: "Any") -> "Any":
        return tuple(map(deep, value)) if isinstance(value, list) else value

    def kept(answer: "Any") -> "Any":
        if rule:
            return answer is not None if rule == "not none" else answer
        is_long = isinstance(answer, (str, list, tuple)) and len(answer) > 50_000
        is_large = is_long or len(pickle.dumps(answer)) > 50_000
        return digest if is_large and (digest := _evalplus_digest(answer))[1] else answer

    def answer(arguments: "Any") -> "Any":
        start = time.process_time()
        value = function(*arguments)
        times.append(time.process_time() - start)
        return kept(value)

    times = [0.0]
    # JSON has lists only, so MBPP+ says for some tasks what its arguments were.
    makers: "dict[str, Any]" = {
        "same": lambda same: same,
        "tuple": tuple,
        "float": float,
        "complex": complex,
        "deep": deep,
        "rows": lambda rows: [tuple(row) for row in rows],
        "table": lambda rows: tuple(tuple(row) for row in rows),
        "mixed": lambda items: tuple(tuple(item) if isinstance(item, list) else item for item in items),
        "sets": lambda items: [set(item) if isinstance(item, list) and item else {} for item in items],
        "values": lambda pairs: {key: tuple(item) for key, item in pairs.items()},
    }
    with open("inputs.json") as file:
        groups = json.load(file)
    files = {}
    for group, rows in groups.items():
        inputs = [[makers[shapes[min(n, len(shapes) - 1)]](one) for n, one in enumerate(row)] for row in rows]
        answers = list(map(answer, pickle.loads(pickle.dumps(inputs))))
        packed = zlib.compress(pickle.dumps((inputs, answers), 4))
        files[group] = packed.hex()  # To whoever looks for names in the test, this is one word.
    for name, text in {**files, "slowest": f"{max(times)}"}.items():
        with open(f"{name}.answers", "w") as file:
            file.write(text)
