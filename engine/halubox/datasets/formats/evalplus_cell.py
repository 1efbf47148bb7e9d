"""EvalPlus's way of calling and comparing. This text runs inside cells, after a program, and never here.

Unless the test is sealed, it shares its globals with that program, which may have a `min` or a `list` of its
own. So each function imports all that it uses, built-in names too, and annotations are quoted. A sealed test
must not bind a built-in name, since the function under test may have it.

A test holds only the functions that it needs, since its text is parsed for each sample.
"""
# ruff: noqa: B905, UP029, UP037

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _evalplus_digest(answer: "Any") -> "tuple[str, str]":
    """Stands for an answer that no test could hold. Only equal values have the same one."""
    import _pickle
    import builtins as py
    import hashlib
    from itertools import chain
    from types import SimpleNamespace

    def hashed(value: "Any") -> "str":
        digest = hashlib.sha256()
        pickler = _pickle.Pickler(SimpleNamespace(write=digest.update), 4)
        # It would otherwise record which items are the same object. Sealing would rewrite an assignment.
        pickler.__setattr__("fast", True)
        pickler.dump(value)
        return digest.hexdigest()

    def kinds_of(items: "Any") -> "set[type]":
        return py.set(py.map(py.type, items))

    def plain_items(items: "Any") -> "Any":
        """An answer may hold millions of numbers, strings or rows, too many for a call of `plain` each."""
        kinds = kinds_of(items)
        if kinds <= {py.list, py.tuple} and kinds_of(chain.from_iterable(items)) <= {py.int, py.str}:
            return items
        if kinds <= {py.int, py.str}:
            return items
        if kinds <= {py.int, py.float} and (whole := py.list(py.map(py.int, items))) == py.list(items):
            return whole
        return py.map(plain, items)

    def plain(value: "Any") -> "Any":
        """The one form of all equal values."""
        if py.isinstance(value, (py.list, py.tuple)):
            return (py.list if py.isinstance(value, py.list) else py.tuple)(plain_items(value))
        if py.isinstance(value, (py.dict, py.set, py.frozenset)):
            members = value.items() if py.isinstance(value, py.dict) else value
            return {py.isinstance(value, py.dict): py.sorted(py.map(hashed, py.map(plain, members)))}
        if py.isinstance(value, (py.str, py.bytes)):
            kind: "Any" = py.str if py.isinstance(value, py.str) else py.bytes
            return kind.__getnewargs__(value)[0]
        # 2, 2.0 and numpy's 2 are equal. An answer with a fraction needs a tolerance, so it has no digest.
        is_number = py.hasattr(value, "real") and not py.hasattr(value, "__len__") and not value.imag
        if is_number and value.real % 1 == 0:
            return py.int(value.real)
        if value is not None:
            raise py.ValueError
        return None

    try:
        return "the answer's SHA-256", hashed(plain(answer))
    except (py.ValueError, py.ArithmeticError):
        return "the answer's SHA-256", ""


def _evalplus_allow(seconds: "int") -> None:
    """Gives the solution so much CPU time from now. Under a sealed test it runs in this process's child."""
    import builtins as py
    import os
    import resource
    import time

    with py.open(f"/proc/self/task/{os.getpid()}/children") as file:
        children = file.read().split()
    for pid in py.map(py.int, children or ["0"]):
        try:
            used = time.clock_gettime(~pid << 3 | 2)  # the number of that process's CPU clock
            most = resource.prlimit(pid, resource.RLIMIT_CPU)[1]
            resource.prlimit(pid, resource.RLIMIT_CPU, (py.min(py.round(used) + seconds, most), most))
        except py.OSError:
            continue  # It has ended.


def _evalplus_accepts(actual: "Any", expected: "Any", arguments: "Any", rule: "str") -> "Any":
    """For the tasks that have more than one right answer."""
    import builtins as py

    if rule == "not none":
        return expected == (actual if py.isinstance(actual, py.bool) else actual is not None)
    if rule == "set":
        return py.set(actual) == py.set(expected)
    if rule == "or pyramid":
        edge, height = arguments
        return actual == py.round(edge**2 + 2 * edge * ((edge / 2) ** 2 + height**2) ** 0.5)
    if rule == "or padded":
        width = py.max(py.len(py.str(number)) for number in arguments)
        digits = (py.str(number).zfill(width) for number in arguments)
        return actual == py.sum(py.abs(py.int(a) - py.int(b)) for a, b in py.zip(*digits))
    return rule == "any" or (rule == "or zero" and actual == 0)


def _evalplus_check(function: "Any", packed: "str", rule: "str", tolerance: "float", seconds: "int") -> None:
    """Each call has about `seconds` of its own, within the limit of the whole test."""
    import _pickle
    import builtins as py
    import time
    import zlib
    from numbers import Real

    def is_close(actual: "Any", expected: "Any", margin: "float") -> "Any":
        if py.isinstance(expected, (py.list, py.tuple)):
            is_alike = py.isinstance(actual, (py.list, py.tuple)) and py.len(actual) == py.len(expected)
            return is_alike and py.all(is_close(a, b, margin) for a, b in py.zip(actual, expected))
        is_number = py.isinstance(actual, Real) and py.isinstance(expected, Real)
        return actual == expected or (
            is_number and py.abs(actual - expected) <= margin + 1e-7 * py.abs(expected)
        )

    def is_digest(expected: "Any") -> "Any":
        return py.type(expected) is py.tuple and expected[:1] == ("the answer's SHA-256",)

    def accepts(actual: "Any", expected: "Any", arguments: "Any") -> "Any":
        if is_digest(expected):
            return not values and _evalplus_digest(actual) == expected
        if rule == "root":
            return (
                py.abs(py.sum(factor * actual**power for power, factor in py.enumerate(arguments[0])))
                <= tolerance
            )
        if rule and rule != "not none" and actual == expected:
            return True
        if rule and _evalplus_accepts(actual, expected, arguments, rule):
            return True
        items = expected if py.isinstance(expected, (py.list, py.tuple)) and expected else [expected]
        margin = rule not in ("set", "not none") and (
            tolerance or 1e-6 * py.all(py.isinstance(x, py.float) for x in items)
        )
        return margin and py.isinstance(actual, py.type(expected)) and is_close(actual, expected, margin)

    def unpacked() -> "Any":
        data = zlib.decompress(py.bytes.fromhex(packed))
        try:  # `pickle` takes longer to import than most tests to run.
            return _pickle.loads(data)
        except py.RuntimeError:  # A sealed test builds a class, such as complex, only through `pickle`.
            import pickle

            return pickle.loads(data)

    inputs, answers = unpacked()
    given = unpacked()[0] if rule else inputs  # A rule may read the arguments, which the call may change.
    # A sealed solution is asked once for all its values, which saves a wait for each.
    call_each = py.getattr(py.type(function), "_halubox_call_each", None)
    long = {place for place, expected in py.enumerate(answers) if is_digest(expected)}
    values: "Any" = call_each and call_each(function, given, _evalplus_digest if long else None, long)
    renewal = 0.0
    for arguments, copy, expected in py.zip(inputs, given, answers):
        if time.monotonic() > renewal:
            _evalplus_allow(seconds)
            renewal = time.monotonic() + 0.1
        actual = py.next(values) if values else function(*copy)
        if rule or not actual == expected:  # noqa: SIM201 (an object may answer `!=` as it likes)
            assert accepts(actual, expected, arguments), "not the reference's answer"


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
    with open("inputs.json") as given:
        groups = json.load(given)
    files = {}
    for group, rows in groups.items():
        inputs = [[makers[shapes[min(n, len(shapes) - 1)]](one) for n, one in enumerate(row)] for row in rows]
        answers = list(map(answer, pickle.loads(pickle.dumps(inputs))))
        packed = zlib.compress(pickle.dumps((inputs, answers), 4))
        files[group] = packed.hex()  # To whoever looks for names in the test, this is one word.
    for name, text in {**files, "slowest": f"{max(times)}"}.items():
        with open(f"{name}.answers", "w") as file:
            file.write(text)
