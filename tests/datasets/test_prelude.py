import pytest

from halubox import Job, Test
from halubox.plugins.languages import syntax_of


def with_prelude(source, language):
    return syntax_of(language).with_prelude(source)


def run(box, language, source):
    [result] = box.run_many([Job(language=language, source=source, tests=[Test(output="2")])])
    return result


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "x: List[int] = [pow(2, 1, 5)]\nprint(math.floor(*x))"),
        ("python", "# note\nprint(gcd(2, 4))"),
        ("python", '"""Doc."""\nfrom __future__ import annotations\nprint(gcd(2, 4))'),
        ("cpp", "#include <cstdio>\nint main() { cout << vector<int>(2).size(); }"),
        (
            "java",
            "class A { public static void main(String[] a) { System.out.print(List.of(1, 1).size()); }}",
        ),
        ("perl", "print max(1, 2);"),
    ],
)
def test_the_prelude_supplies_imports_and_moves_no_line(box, language, source):
    assert run(box, language, source).verdict != "passed"
    assert run(box, language, with_prelude(source, language)).verdict == "passed"
    assert with_prelude(source, language).count("\n") == source.count("\n")


def test_a_first_line_that_cannot_be_shared_moves_down(box):
    assert (
        run(box, "python", with_prelude("def f(): return gcd(2, 4)\nprint(f())", "python")).verdict
        == "passed"
    )


def test_an_invented_header_still_fails(box):
    result = run(box, "cpp", with_prelude("#include <bigint>\nint main() {}", "cpp"))
    assert result.hallucination.subcategory == "external_source"
