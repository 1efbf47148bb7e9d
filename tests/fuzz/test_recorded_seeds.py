"""Test code gives seeds in every language, and a generator finds its seed as an argument."""

import pytest

from halubox import InputError, Job, Test
from halubox.fuzz.generator import Generator
from halubox.fuzz.seeds import seeds_of

# Each function has a helper before it, calls itself, and is tested with a computed argument.
PROGRAMS = {
    "python": (
        "def one(): return 1\ndef total(xs, s): return one() + total(xs[1:], s) if xs else 0",
        "assert total([1.5, 2.5], s='a\"\\n') == 2\nfor n in [2]: assert total([], 'é' * n) == 0",
    ),
    "js": (
        "const one = () => 1;\nconst total = (xs, s) => (xs.length ? one() + total(xs.slice(1), s) : 0);",
        "console.assert(total([1.5, 2.5], 'a\"\\n') === 2);\nconsole.assert(total([], 'é'.repeat(2)) === 0);",
    ),
    "perl": (
        "sub one { 1 }\nsub total { my ($xs, $s) = @_; @$xs ? one() + total([@$xs[1..$#$xs]], $s) : 0 }",
        'die unless total([1.5, 2.5], "a\\"\\n") == 2;\ndie unless total([], "\\x{e9}" x 2) == 0;',
    ),
    "cpp": (
        "#include <bits/stdc++.h>\nusing namespace std;\nint one() { return 1; }\n"
        "int total(vector<float> xs, const string &s) {\n"
        "  if (xs.empty()) return 0;\n  xs.pop_back();\n  return one() + total(xs, s);\n}",
        'int main() { assert(total({1.5, 2.5}, "a\\"\\n") == 2); assert(!total({}, string("é") + "é")); }',
    ),
    "java": (
        "import java.util.*;\nclass Solution {\n  int one() { return 1; }\n"
        "  int total(List<Double> xs, String s) {\n"
        "    return xs.isEmpty() ? 0 : one() + total(xs.subList(1, xs.size()), s);\n  }\n}",
        "public class Main { public static void main(String[] a) {\n  Solution s = new Solution();\n"
        '  assert s.total(List.of(1.5, 2.5), "a\\"\\n") == 2 && s.total(List.of(), "é".repeat(2)) == 0;\n} }',
    ),
}


def recorded(box, language, source, code):
    return seeds_of(box, Job(language=language, source=source, tests=[Test(code=code)]))


@pytest.mark.parametrize("language", PROGRAMS)
def test_the_calls_of_the_tests_are_the_seeds(box, language):
    seeds = recorded(box, language, *PROGRAMS[language])
    assert seeds.harness.call == "total"
    assert seeds.inputs == [[[1.5, 2.5], 'a"\n'], [[], "éé"]]


def test_a_call_that_raises_or_passes_an_object_is_no_seed(box):
    code = "try:\n    f(0)\nexcept ZeroDivisionError:\n    pass\nassert f(1, len) and f(2, {(3, b'x')})"
    assert recorded(box, "python", "def f(n, other=None): return 1 / n", code).inputs == [[2, {(3, b"x")}]]


def test_a_method_of_solution_is_recorded_and_called(box):
    source = "class Solution:\n    def twice(self, n): return 2 * n"
    seeds = recorded(box, "python", source, "assert Solution().twice(n=4) == 8")
    job = Job(language="python", source=source, tests=list(map(seeds.harness.test, seeds.inputs)))
    assert next(box.run_many([seeds.harness.adapted(job)])).tests[0].returned == "8"


def test_random_tests_give_the_same_seeds_each_time(box):
    program = "python", "def f(x): return x", "import random\nassert f(random.random()) < 1"
    assert recorded(box, *program).inputs == recorded(box, *program).inputs


def test_code_without_calls_is_refused(box):
    with pytest.raises(InputError, match="makes no call"):
        recorded(box, "python", "def f(x): return x", "assert 1 < 2")


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "import sys\nprint(sys.argv[1], input())"),
        (
            "python",
            '"""Text."""\nfrom __future__ import annotations\nimport sys\nprint(sys.argv[1], input())',
        ),
        ("python", "def main():\n    print(__import__('sys').argv[1], input())\nmain()"),
        ("js", "'use strict';\nconsole.log(process.argv[2], require('fs').readFileSync(0, 'utf8'))"),
        ("js", "import fs from 'fs';\nconsole.log(process.argv[2], fs.readFileSync(0, 'utf8'))"),
        ("perl", "#!/usr/bin/perl\nuse strict;\nprint shift, ' ', scalar <STDIN>"),
        (
            "cpp",
            '#include <cstdio>\nint main(int n, char *v[]) { scanf("%d", &n); printf("%s %d", v[1], n); }',
        ),
        (
            "java",
            "public class Gen { public static void main(final String[] v) throws Exception {"
            ' System.out.print(v[0] + " " + new String(System.in.readAllBytes())); } }',
        ),
    ],
)
def test_a_generator_gets_its_seed_as_an_argument_and_on_stdin(box, language, source):
    (text,) = Generator(box, Job(language=language, source=source, tests=[]), None, "0").draw(1)
    argument, given = text.split()
    assert argument == given and int(given) > 0
