"""Perl jobs of several files."""

import pytest

TWICE = "package My::Twice;\nuse Exporter 'import';\nour @EXPORT = 'twice';\nsub twice { 2 * shift }\n1;\n"
SCRIPT = "sub twice { 2 * shift }\n1;\n"


@pytest.mark.parametrize(
    ("head", "files"),
    [
        ("use My::Twice;", {"My/Twice.pm": TWICE}),
        ("use My::Twice;", {"lib/My/Twice.pm": TWICE}),
        ("use lib 'src'; use My::Twice;", {"src/My/Twice.pm": TWICE}),
        ('use FindBin; use lib "$FindBin::Bin/src"; use My::Twice;', {"src/My/Twice.pm": TWICE}),
        ("require './twice.pl';", {"twice.pl": SCRIPT}),
        ("require 'twice.pl';", {"twice.pl": SCRIPT}),
    ],
)
def test_modules_serve_every_kind_of_test(box, head, files):
    source = f"{head}\nsub run {{ return twice($_[0]) }}\nprint run(4);"
    tests = [
        {"input": "", "output": "8"},
        {"call": "run", "args": [3], "returns": 6},
        {"code": "run(1) == 2 or die;"},
    ]
    result = box.run(source, "perl", tests, files=files)
    assert (result.error, result.passed) == (None, 3)


@pytest.mark.parametrize(
    ("source", "name", "text", "verdict", "label"),
    [
        ("use A::B; f(0);", "A/B.pm", "\nsub f { 1 / shift } 1;", "runtime_error", "data_compliance"),
        ("use A; f();", "lib/A.pm", "\nsub f { die qq{mine\\n} } 1;", "runtime_error", None),
        ("require './a b.pl';", "a b.pl", "\nnope();", "runtime_error", "identity"),
        ("use A;", "A.pm", "\nmy $x = ;", "compile_error", None),
        ("use lib 'src'; use A;", "src/A.pm", "use strict;\n$x = 1;", "compile_error", "identity"),
        ("use A;", "A.pm", "\nuse Gone;", "compile_error", "external_source"),
    ],
)
def test_an_error_names_its_file_and_line(box, source, name, text, verdict, label):
    result = box.run(source, "perl", [{"input": "", "output": ""}], files={name: text})
    assert (result.verdict, result.error.file, result.error.line) == (verdict, name, 2)
    assert (result.hallucination and result.hallucination.subcategory) == label
    assert name not in result.error.message


def test_a_module_that_dies_under_a_test_is_no_mismatch(box):
    result = box.run(
        "use A;", "perl", [{"code": "\n\nf() or die;"}], files={"A.pm": "\nsub f { die 'mine' } 1;"}
    )
    error = result.error
    assert (result.verdict, error.file, error.line, error.test_line) == ("runtime_error", "A.pm", 2, 3)


def test_what_differed_follows_calls_into_modules(box):
    tests = [{"code": "twice(2) == 5 or die;"}]
    result = box.run("use My::Twice;", "perl", tests, files={"My/Twice.pm": TWICE}, diagnose=True)
    found = result.tests[0].difference
    assert (found.call, found.expected, found.actual) == ("twice(2)", "5", "4")


def test_a_job_without_files_loads_nothing_from_its_folder(box):
    result = box.run("print scalar grep { index($0, $_) == 0 } @INC;", "perl", [{"input": "", "output": "0"}])
    assert result.verdict == "passed"
