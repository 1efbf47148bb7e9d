"""Checkers. The problem: print any two numbers with the given sum."""

import json

import pytest

from command_line import sandbox
from halubox import InputError

TESTS = [{"input": "10\n", "output": "5 5\n"}]
RIGHT, WRONG = "print(1, int(input()) - 1)", "print(1, 1)"
KATTIS = {
    "python": """import sys
if sum(map(int, input().split())) == int(open(sys.argv[1]).read()) and open(sys.argv[2]).read() == "5 5\\n":
    sys.exit(42)
open(sys.argv[3] + "judgemessage.txt", "w").write("bad sum")
sys.exit(43)""",
    "cpp": """#include <fstream>
#include <iostream>
int main(int, char **v) { int n, a, b; std::ifstream(v[1]) >> n; std::cin >> a >> b; return a + b == n ? 42 : 43; }""",
    "perl": 'open F, $ARGV[0]; my ($x, $y) = split " ", <STDIN>; exit($x + $y == <F> ? 42 : 43);',
}
TESTLIB = {
    "python": "import sys\nn, got = (open(p).read() for p in sys.argv[1:3])\nsys.exit(sum(map(int, got.split())) != int(n))",
    "js": """const [n, got] = process.argv.slice(2).map((path) => require("fs").readFileSync(path, "utf8"));
process.exit(got.split(" ").reduce((s, x) => s + +x, 0) === +n ? 0 : 1);""",
    "java": """import java.io.File; import java.util.Scanner;
class C { public static void main(String[] a) throws Exception { Scanner got = new Scanner(new File(a[1]));
System.exit(got.nextInt() + got.nextInt() == new Scanner(new File(a[0])).nextInt() ? 0 : 1); } }""",
    "perl": 'open F, $ARGV[0]; open G, $ARGV[1]; my ($x, $y) = split " ", <G>; exit($x + $y == <F> ? 0 : 1);',
    "cpp": """#include <fstream>
int main(int, char **v) { int n, a, b; std::ifstream(v[1]) >> n; std::ifstream(v[2]) >> a >> b; return a + b != n; }""",
}


def sums_up(given, expected, actual):
    return expected == "5 5\n" and sum(map(int, actual.split())) == int(given)


@pytest.mark.parametrize(
    "checker",
    [
        sums_up,
        *(
            {"language": name, "source": source}
            for kind in (KATTIS, TESTLIB)
            for name, source in kind.items()
        ),
    ],
)
def test_a_checker_decides(box, checker):
    assert box.run(RIGHT, "python", TESTS, checker=checker).verdict == "passed"
    result = box.run(WRONG, "python", TESTS, checker=checker)
    assert (result.verdict, result.hallucination.subcategory) == ("wrong_answer", "logic_deviation")


@pytest.mark.parametrize(
    "checker",
    [
        lambda *_: 1 / 0,
        lambda *_: None,
        {"language": "python", "source": "1 / 0"},
        {"language": "python", "source": "print("},
        {"language": "python", "source": "exit(3)"},
        {"language": "python", "source": "exit(0)", "convention": "kattis"},
        {"language": "python", "source": "import os; os.chroot('absent')"},
        {"language": "js", "source": "throw new Error('x')"},
        {"language": "cpp", "source": "int main() { return missing; }"},
        {"language": "cpp", "source": "int *volatile p; int main() { return *p; }"},
    ],
)
def test_a_broken_checker_is_not_the_solutions_failure(box, checker):
    result = box.run(RIGHT, "python", TESTS, checker=checker)
    assert (result.verdict, result.hallucination) == ("sandbox_error", None)
    assert "checker" in result.error.message


def test_a_solution_that_crashes_is_not_checked(box):
    assert box.run("1 / 0", "python", TESTS, checker=lambda *_: True).verdict == "runtime_error"


def test_a_checker_sees_a_calls_values_as_json(box):
    def checker(arguments, expected, returned):
        return (json.loads(arguments), expected, sum(json.loads(returned))) == ([10], "[5, 5]", 10)

    tests = [{"call": "f", "args": [10], "returns": [5, 5]}]
    assert box.run("def f(n): return 1, n - 1", "python", tests, checker=checker).verdict == "passed"


@pytest.mark.parametrize("checker", ["c.py", {"language": "python"}, {"language": "cobol", "source": "x"}])
def test_a_bad_checker_is_refused(box, checker):
    with pytest.raises(InputError):
        box.run(RIGHT, "python", TESTS, checker=checker)


def test_from_the_command_line(tmp_path):
    for name, text in {"a.py": WRONG, "c.py": KATTIS["python"], "t.json": json.dumps(TESTS)}.items():
        (tmp_path / name).write_text(text)
    done = sandbox("run", "a.py", "--tests", "t.json", "--checker", "c.py", cwd=tmp_path)
    assert done.returncode == 1 and "bad sum" in done.stdout


@pytest.mark.parametrize(
    "source",
    [
        "import sys\nAC = 42\nsys.exit(AC if sys.argv[3] == 'feedback/' else AC + 1)",
        "# There are 42 or 43 items.\nimport sys\nsys.exit(0)",
    ],
)
def test_a_convention_that_the_source_hardly_shows(box, source):
    checker = {"language": "python", "source": source}
    assert box.run("print(1)", "python", [{"output": "2"}], checker=checker).verdict == "passed"


@pytest.mark.parametrize(
    "checker",
    [
        sums_up,
        lambda given, expected, actual: actual == expected or None,
        {"language": "python", "source": KATTIS["python"]},
        {"language": "python", "source": TESTLIB["python"]},
        {"language": "python", "source": "import os\nif 'x' in input(): os.abort()"},
    ],
)
def test_a_checker_that_dies_on_garbage_has_rejected_it(box, checker):
    result = box.run("print('x' * 100_000)", "python", TESTS, checker=checker)
    assert result.verdict == "wrong_answer"
    assert "accepts the expected answer" in result.error.message and len(result.error.message) < 2000


def test_a_checker_that_dies_and_rejects_the_expected_answer_is_broken(box):
    tests = [{"input": "11\n", "output": "5 5\n"}]
    assert box.run("print('x')", "python", tests, checker=sums_up).verdict == "sandbox_error"
