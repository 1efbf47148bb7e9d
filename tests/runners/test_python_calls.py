"""Call tests in Python."""

import json
import math

import pytest

ECHO = "def f(x): return x"


def call(box, source, *args, compare=None, **expected):
    options = {"compare": compare} if compare else {}
    return box.run(source, "python", [{"call": "f", "args": list(args), **expected}], **options)


def test_values_survive_the_round_trip(box):
    values = [None, True, -(7**900), 0.1, 1e300, math.inf, math.nan, 'é😀\n"\\\0', [], {"1": [{}, [2.0]]}]
    result = box.run(ECHO, "python", [{"call": "f", "args": [v], "returns": v} for v in values])
    assert [test.returned for test in result.tests] == [json.dumps(value) for value in values]


def test_a_large_value(box):
    value = [list(range(300_000)), "x" * 8_000_000]
    assert call(box, ECHO, value, returns=value).verdict == "passed"


@pytest.mark.parametrize(
    "source",
    [
        "class Solution:\n def f(self, x): return x + 1",
        "class Solution:\n @staticmethod\n def f(x): return x + 1",
        "def f(): return 1\nclass Solution:\n def f(self, x): return x + f()",
        "class Solution: pass\nf = lambda x: x + 1",
        "async def f(x): return x + 1",
        "def f(x): return x + 1\nif __name__ == '__main__': exit(input())",
        "import sys\nrest = sys.stdin.read()\ndef f(x): return x + 1 + len(rest) + len(sys.argv[1:])",
        "import sys\ndef f(x):\n print(3, end='')\n sys.stdout.close()\n return 2",
        "import pickle\nclass A: n = 2\ndef f(x): return pickle.loads(pickle.dumps(A())).n",
        "import sys\ndef f(x): return 2 + ('json' in sys.modules) + ('_json' in sys.modules)",
        "import builtins\nbuiltins.issubclass = None\ndef f(x): return 2",
        "import threading, time\ndef f(x):\n threading.Timer(20, print).start()\n return 2",
    ],
)
def test_the_function_is_found_and_nothing_disturbs_it(box, source):
    assert call(box, source, 1, returns=2).verdict == "passed"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(1, range(2), deque([3]), array('i', [4]))", [1, [0, 1], [3], [4]]),
        ("{1: 2, None: 3, 0.5: 4, False: 5}", {"1": 2, "null": 3, "0.5": 4, "false": 5}),
        ("Counter('aa'), namedtuple('P', 'x')(1)", [{"a": 2}, [1]]),
        ("[[0]] * 2", [[0], [0]]),
        ("type('L', (list,), {'__iter__': lambda _: iter([9])})([1])", [1]),
        ("type('I', (int,), {'__repr__': lambda _: '9'})(1)", 1),
        ("type('D', (dict,), {'items': lambda _: []})(a=1)", {"a": 1}),
    ],
)
def test_values_count_by_their_content(box, expression, value):
    source = f"from collections import *\nfrom array import array\ndef f(): return {expression}"
    assert call(box, source).tests[0].returned == json.dumps(value)


def test_numpy_values(box):
    pytest.importorskip("numpy")
    source = """import numpy as n
def f(): return n.eye(1), n.float32(.5), n.longdouble(2), n.bool_(1), n.array(3), {n.int8(1): n.str_("a")}"""
    assert call(box, source).tests[0].returned == '[[[1.0]], 0.5, 2.0, true, 3, {"1": "a"}]'


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return [{1}]", "type set"),
        ("yield 1", "type generator"),
        ("return {(1, 2): 3}", "key of type tuple"),
        ("a = []; a.append(a); return a", "contains itself"),
        ("return type('Any', (), {'__eq__': lambda *_: True, '__class__': int})()", "type Any"),
    ],
)
def test_what_json_cannot_hold_is_a_wrong_answer(box, body, words):
    result = call(box, f"def f(): {body}", returns=1)
    assert result.verdict == "wrong_answer" and words in result.error.message


def test_integer_keys_come_back_for_apps_only(box):
    source, given = "def f(x): return [repr(key) for key in x[0]]", [{"-1": 0, "01": 0, "a": 0}]
    assert call(box, source, given, returns=["-1", "'01'", "'a'"], compare="apps").verdict == "passed"
    assert call(box, source, given, returns=["'-1'", "'01'", "'a'"]).verdict == "passed"


@pytest.mark.parametrize(
    ("source", "name", "label", "line"),
    [
        ("def g(x): pass", "NameError", "identity", None),
        ("class Solution: pass", "NameError", "identity", None),
        ("def f(): return 1", "TypeError", "data_compliance", None),
        ("def f(x):\n return [][x]", "IndexError", "structure_access", 2),
        ("def f(x: List[int]): return x", "NameError", "identity", 1),
        ("def f(x): return f(x)", "RecursionError", "physical_constraint", 1),
        ("class Own(Exception): pass\ndef f(x): raise Own", "Own", None, 2),
        ("def f(x): exit()", "early_exit", None, None),
    ],
)
def test_failures(box, source, name, label, line):
    result = call(box, source, 1, returns=None)
    assert (result.verdict, result.error.name, result.error.line) == ("runtime_error", name, line)
    assert (result.hallucination and result.hallucination.subcategory) == label
    assert "_shim" not in result.tests[0].stderr
