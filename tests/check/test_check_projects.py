"""`sandbox check` on a project that has a history and modules of its own."""

import json

import pytest

from command_line import sandbox

TESTS = '[{"input": "7", "output": "14"}]'
OLD = "import math\nmath.cube_root(1)\n"


@pytest.fixture
def check(tmp_path):
    def run(line, files=None):
        for name, text in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        done = sandbox("check", "--json", *line.split(), cwd=tmp_path)
        return done.returncode, json.loads(done.stdout or "{}")

    return run


def test_a_baseline_lets_only_new_findings_fail(check, tmp_path):
    secret = "password = 'hunter2'\n"
    status, report = check(". --baseline b.json --update-baseline", {"a.py": OLD + secret, "b.py": OLD})
    assert (status, len(report["silenced"])) == (0, 3)
    assert "hunter2" not in (tmp_path / "b.json").read_text()
    status, report = check(". --baseline b.json", {"a.py": f"\n\n{OLD}{secret}math.cube_root(1)\n"})
    assert (status, [(f["path"], f["line"]) for f in report["findings"]]) == (1, [("a.py", 6)])
    check("a.py --baseline b.json --update-baseline", {"a.py": "import math\n"})
    assert [entry["path"] for entry in json.loads((tmp_path / "b.json").read_text())["findings"]] == ["b.py"]


def test_a_baseline_holds_no_syntax_error_and_replaces_no_other_file(check, tmp_path):
    assert check("a.py --baseline b.json --update-baseline", {"a.py": "def (", "t.json": TESTS})[0] == 1
    for flags in ("--baseline t.json --update-baseline", "--baseline gone.json", "--update-baseline"):
        assert check(f"a.py {flags}")[0] == 2
    assert (tmp_path / "t.json").read_text() == TESTS


def test_another_checkers_comment_silences_the_same_fault(check):
    text = "import gone_a  # type: ignore[import-not-found]\nimport gone_b  # type: ignore[arg-type]\n"
    assert [f["line"] for f in check("a.py", {"a.py": text})[1]["findings"]] == [2]
    assert [f["line"] for f in check("a.py --no-ignore-comments")[1]["findings"]] == [1, 2]


PROJECTS = {
    "tools/run.py": {
        "tools/run.py": "from shop.prices import twice\nprint(twice(int(input())))",
        "src/shop/__init__.py": "",
        "src/shop/prices.py": "from .rates import TWO\ndef twice(n):\n    return TWO * n",
        "src/shop/rates.py": "TWO = 2",
    },
    "run.js": {
        "run.js": "console.log(require('./my-lib')(require('fs').readFileSync(0)));",
        "my-lib/index.js": "module.exports = (n) => 2 * n;",
    },
    "bin/run.pl": {
        "bin/run.pl": "use My::Twice;\nprint My::Twice::of(<STDIN>);",
        "lib/My/Twice.pm": "package My::Twice;\nsub of { 2 * shift }\n1;",
    },
    "run.cpp": {
        "run.cpp": '#include <cstdio>\n#include "twice.h"\nint main() { int n = 7; printf("%d", twice(n)); }',
        "twice.h": "int twice(int);",
        "twice.cpp": "int twice(int n) { return 2 * n; }",
        "n.cpp": "int main() { return 1; }",
    },
    "Run.java": {
        "Run.java": "public class Run { public static void main(String[] a) {"
        " System.out.println(Twice.of(7)); } }",
        "Twice.java": "class Twice { static int of(int n) { return 2 * n; } }",
    },
}


@pytest.mark.parametrize("path", PROJECTS)
def test_tests_see_the_projects_modules(check, path):
    status, report = check(f"{path} --tests t.json", PROJECTS[path] | {"t.json": TESTS})
    assert (status, report["findings"], report["files"][0]["layers"]["tests"]) == (0, [], "passed")


def test_an_error_in_a_module_is_placed_there(check):
    files = {"a.py": "import helper\n", "helper.py": "\n1 / 0\n", "t.json": TESTS}
    (finding,) = check("a.py --tests t.json", files)[1]["findings"]
    assert finding["line"] is None and "helper.py:2" in finding["message"]


def test_no_program_is_shown_the_reference(check):
    files = {"a.py": "import slow\n", "slow.py": "print(2 * int(input()))\n", "t.json": TESTS}
    assert check("a.py --tests t.json", files)[0] == 0
    (finding,) = check("a.py --tests t.json --reference slow.py")[1]["findings"]
    assert (finding["layer"], finding["subcategory"]) == ("tests", "external_source")
