"""Test code that could check no program is refused, whatever the solution."""

import pytest

from halubox import InputError
from halubox_python.testcode import is_idle

CHECK = "def check(candidate):\n    assert candidate(1, 2) == 3\n"


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "# check(add)",
        "EPS = 1e-6\nCASES = list(range(5))",
        "import random\nrandom.seed(0)\nprint('ready')",
        "import numpy as np\nDATA = np.array([1, 2])",
        "def main():\n    check(add)\nif __name__ == '__main__':\n    pass",
        "candidate = add",
        "go = lambda: check(add)",
    ],
)
def test_python_that_only_defines_is_idle(rest):
    assert is_idle(CHECK + rest)


@pytest.mark.parametrize(
    "rest",
    [
        "check(add)",
        "def main():\n    check(add)\nif __name__ == '__main__':\n    main()",
        "for f in [check]: f(add)",
        "globals()['check'](add)",
        "print(add(1, 2))",
        "import numpy.testing as t\nt.assert_equal(sum([1]), 1)",
        "import doctest\ndoctest.testmod()",
        "import sys\nsys.exit(total != 3)",
        "from solution import add\nadd(1, 2)",
        "    )",
    ],
)
def test_python_that_may_check_is_not(rest):
    assert not is_idle(CHECK + rest)


@pytest.mark.parametrize(
    ("language", "source", "code"),
    [
        ("python", "def add(a, b): return 0", CHECK),
        (
            "cpp",
            "int add(int, int) { return 0; }",
            "#include <cassert>\nvoid check() { assert(add(1, 2) == 3); }",
        ),
        (
            "java",
            "class A { static int add() { return 0; } }",
            "class T { void check() { assert A.add() == 3; } }",
        ),
    ],
)
def test_every_way_in_refuses_it(box, language, source, code):
    with pytest.raises(InputError, match="runs no check"):
        box.run(source, language=language, tests=[{"code": code}])
    (result,) = box.run_many([{"language": language, "source": source, "tests": [{"code": code}]}])
    assert (result.verdict, result.hallucination) == ("sandbox_error", None)
