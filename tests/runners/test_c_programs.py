"""C is compiled as C, and gets the labels of C++."""

import pytest

from halubox.extraction import extract_code

OPENING = "#include <assert.h>\n#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n"


def run(box, body, **options):
    source = f'{OPENING}int main(void) {{ int n; scanf("%d", &n);\n{body}\n}}'
    return box.run(source, "c", [{"input": "9", "output": "3"}], **options)


def test_c_that_is_no_cpp_passes_with_a_further_source(box):
    body = 'int same(int); int *class = malloc(sizeof n); *class = sqrt(n); printf("%d", same(*class));'
    assert run(box, body, files={"same.c": "int same(int new) { return new; }"}).verdict == "passed"


@pytest.mark.parametrize(
    ("body", "verdict", "label"),
    [
        ("return m;", "compile_error", "identity"),
        ("return invented(n) + 1;", "compile_error", "identity"),
        ("#include <invented.h>", "compile_error", "external_source"),
        ("assert(n < 0);", "runtime_error", None),
        ('int *volatile a = calloc(9, 4); printf("%d", a[n] == 7);', "wrong_answer", "structure_access"),
    ],
)
def test_errors_have_their_label_and_line(box, body, verdict, label):
    result = run(box, body, diagnose=True)
    found = result.hallucination and result.hallucination.subcategory
    assert (result.verdict, found, result.error.line) == (verdict, label, 6)


def test_the_static_check_reads_c(box):
    alarms = box.check("int f(int new) {\n  return old + new;\n}\n", "c").alarms
    assert [(alarm.rule, alarm.name, alarm.line) for alarm in alarms] == [("undefined-name", "old", 2)]


def test_a_block_tagged_c_still_answers_a_cpp_problem():
    assert extract_code("```c\nint main() { return 0; }\n```\n```\nx = 1;\n```", "cpp").startswith("int main")
