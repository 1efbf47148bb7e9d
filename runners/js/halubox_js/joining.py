"""How the test code is joined to the solution. No line moves."""

import re

from halubox.runner import Program

# A declaration, since it can neither continue the test's last line nor complete a dangling `if`.
_END_OF_TEST = "\nconst {} = [typeof __haluboxEnd === 'function' && __haluboxEnd()];\n"
_NEW_STATEMENT = re.compile(r"(?:\s|//.*|/\*[\s\S]*?\*/)*+(?!(?:else|catch|finally|while)\b)[\w$(\[]")


def separated(program: Program) -> Program:
    """A solution cut off after `=>` or `if (x)` would take the test's first statement as its own."""
    if program.test_code and _NEW_STATEMENT.match(program.test_code):
        return Program(program.source, f";{program.test_code}")
    return program


def file_text(program: Program) -> str:
    return program.text if program.test_code is None else separated(program).text + _END_OF_TEST
