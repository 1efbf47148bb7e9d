"""C++ jobs of several files, and the line of test code at which a test failed."""

import pytest

HALF = '#include "half.h"\n#include <cassert>\nint half(int n) {\n  %s\n}\n'
FILES = {
    "include/half.h": 'int half(int);\nextern "C" int two(void);\n',
    "old/main.c": "int two(void) { int new = 2; return new; }\n",
}
BY_STDIN = (
    '#include <cstdio>\n#include "half.h"\nint main() { int n; scanf("%d", &n); printf("%d", half(n)); }'
)
SOLUTION = '#include <cassert>\n#include "half.h"\nint solve(int n) { return half(n); }'
JOBS = [
    (BY_STDIN, [{"input": "8", "output": "4"}]),
    (SOLUTION, [{"code": "int main() {\n  assert(solve(8) == 4);\n}"}]),
    (SOLUTION, [{"call": "solve", "args": [8], "returns": 4}]),
]


def run(box, job, body, **options):
    return box.run(job[0], "cpp", job[1], files=FILES | {"src/main.cpp": HALF % body}, **options)


def where(result):
    return result.verdict, result.error.file, result.error.line


@pytest.mark.parametrize("job", JOBS)
def test_further_sources_are_linked_and_their_errors_name_their_file(box, job):
    assert run(box, job, "return n / two();").verdict == "passed"
    assert where(run(box, job, "throw 1;")) == ("runtime_error", "src/main.cpp", 4)
    assert where(run(box, job, "return m;")) == ("compile_error", "src/main.cpp", 4)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [("assert(n < 0); return 0;", "runtime_error"), ("int lost(); return lost() + n;", "compile_error")],
)
def test_assertions_and_the_linker_name_the_file(box, body, verdict):
    assert where(run(box, JOBS[0], body)) == (verdict, "src/main.cpp", 4)


def test_diagnosis_reaches_a_further_source(box):
    result = run(box, JOBS[0], "return n * 2147483647;", diagnose=True)
    assert where(result) == ("wrong_answer", "src/main.cpp", 4)
    assert result.hallucination.subcategory == "computational_boundary"


def test_an_error_in_a_header_names_it(box):
    result = box.run('#include "a/b.h"\nint main() {}', "cpp", [{"output": ""}], files={"a/b.h": "\nlost x;"})
    assert where(result) == ("compile_error", "a/b.h", 2)


def test_an_included_source_is_not_linked_again_and_data_hides_no_header(box):
    source = '#include <cstdio>\n#include "one.cpp"\nint main() { printf("%d", one()); }'
    files = {"one.cpp": "int one() { return 1; }", "cstdio": "data", "main": "data"}
    assert box.run(source, "cpp", [{"output": "1"}], files=files).verdict == "passed"


@pytest.mark.parametrize(
    ("answer", "check", "verdict"),
    [
        ("return 0;", 'if (f() != 1) throw "case 0";', "wrong_answer"),
        ("return 0;", "assert(f() == 1);", "wrong_answer"),
        ("return 0;", "if (f() != 1) exit(1);", "wrong_answer"),
        ("return 0;", "if (f() != [] { return 1; }()) return 1;", "wrong_answer"),
        ("assert(one == 0); return 0;", "assert(f() == 1);", "runtime_error"),
    ],
)
def test_a_failed_code_test_gives_its_line(box, answer, check, verdict):
    source = f"#include <cassert>\n#include <cstdlib>\nint one = 1;\nint f() {{ {answer}"
    result = box.run(source, "cpp", [{"code": f"}}\nint main() {{\n{check}\nreturn 0;\n}}"}])
    assert (result.verdict, result.error.test_line) == (verdict, 3)
