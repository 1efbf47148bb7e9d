"""Test code that runs no check is refused, and no other is."""

import pytest

from halubox import InputError
from halubox_js.idle import is_idle

CHECK = "function check(f) { require('assert').equal(f(1, 2), 3); }\n"
PADDING = "// padding\n" * 1000


@pytest.mark.parametrize(
    "code",
    [
        CHECK,
        "// check(add);",
        "const assert = require('assert');",
        "const test = () => console.assert(add(1, 2) === 3)",
        f"'use strict';\nconst {{ equal }} = require('node:assert').strict, EPS = 1e-6;\n{CHECK}",
        f"import assert from 'assert';\nexport async {CHECK}",
        f"const BIG = Math.pow(10, 9) + 7, seen = new Set([1]), text = 'a'.repeat(9);\n{CHECK}",
        f"{CHECK}module.exports = {{ check }};",
        f"{CHECK}const candidate = add;\nconsole.log('check(add)');\ncheck;",
        f"{CHECK}function cases() {{ return [[1, 2]]; }}\nconst CASES = cases();",
        f"{CHECK}function main() {{ check(add); }}",
        "class Tests { testAdd() { console.assert(add(1, 2) === 3); } }",
    ],
)
def test_code_that_runs_no_check_is_idle(code):
    assert is_idle(code)


@pytest.mark.parametrize(
    "ending",
    [
        "check(add)",
        "const done = check(add);",
        "if (require.main === module) check(add);",
        "[add].forEach(check);",
        "setTimeout(check, 0, add);",
        "(() => check(add))();",
        "function main(f = check(add)) {}\nmain();",
        "function run(check) { check(); }\nrun(add);",
        "let go = () => {};\ngo = check;\ngo(add);",
        "console.log(`${check(add)}`);",
        "class T { static { check(add); } }",
        "class T { constructor() { check(add); } }\nnew T();",
        "const t = { get ok() { check(add); } };\nt.ok;",
        "process.exitCode = total === 3 ? 0 : 1;",
        "if (total !== 3) throw 1;",
        "require('./checks.js');",
        "import './checks.mjs';",
        "}",
    ],
)
def test_code_that_may_check_is_not_idle(ending):
    assert not is_idle(CHECK + ending)


@pytest.mark.parametrize("padding", ["", PADDING], ids=["short", "long"])
def test_the_refusal_depends_on_the_test_alone(box, padding):
    with pytest.raises(InputError, match="runs no check"):
        box.run("const add = () => 0; check(add);", language="js", tests=[{"code": padding + CHECK}])
    tests = [{"code": f"{padding}{CHECK}check(add);"}]
    assert box.run("const add = () => 3;", language="js", tests=tests).verdict == "passed"
    assert box.run("const add = () => 3; /*", language="js", tests=tests).verdict == "compile_error"
