"""The built-in workload: a small program in each language, with a few tiny tests."""

import os

from halubox.model.jobs import Job, Test

TESTS_IN_A_JOB = 5
SUMS = {
    "python": "a, b = map(int, input().split())\nprint(a + b)\n",
    "cpp": "#include <iostream>\nint main() { long a, b; std::cin >> a >> b;"
    ' std::cout << a + b << "\\n"; }\n',
    "java": "public class Main { public static void main(String[] args) {\n"
    "  java.util.Scanner in = new java.util.Scanner(System.in);\n"
    "  System.out.println(in.nextLong() + in.nextLong()); } }\n",
    "js": "const [a, b] = require('fs').readFileSync(0, 'utf8').split(' ').map(Number);\n"
    "console.log(a + b);\n",
    "perl": "my ($x, $y) = split ' ', <STDIN>;\nprint $x + $y, \"\\n\";\n",
}
_COMMENTS = {"python": "#", "perl": "#", "cpp": "//", "java": "//", "js": "//"}


def salted(source: str, language: str) -> str:
    """The same program, as a text that no cache has seen."""
    return f"{source}\n{_COMMENTS[language]} {os.urandom(8).hex()}\n"


def new_job(language: str) -> Job:
    tests = [Test(input=f"{n} 7\n", output=f"{n + 7}\n") for n in range(TESTS_IN_A_JOB)]
    return Job(language=language, source=salted(SUMS[language], language), tests=tests)
