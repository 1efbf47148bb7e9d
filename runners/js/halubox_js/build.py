"""How the test code, or a call's way in, is joined to the solution. No line moves."""

import re

from msgspec import structs

from halubox.runner import Program

# A declaration, since it can neither continue the test's last line nor complete a dangling `if`.
_END_OF_TEST = "\nconst {} = [typeof __haluboxEnd === 'function' && __haluboxEnd()];\n"
_NEW_STATEMENT = re.compile(r"(?:\s|//.*|/\*[\s\S]*?\*/)*+(?!(?:else|catch|finally|while)\b)[\w$(\[]")
# A method may have such a name, but to mention it alone would be a syntax error.
_RESERVED = (
    "await|break|case|catch|class|const|continue|debugger|default|delete|do|else|enum|export|extends"
    "|finally|for|function|if|implements|import|in|instanceof|interface|let|new|package|private"
    "|protected|public|return|static|super|switch|throw|try|typeof|var|void|while|with|yield"
)


def separated(program: Program) -> Program:
    """A solution cut off after `=>` or `if (x)` would take the test's first statement as its own."""
    if program.test_code and _NEW_STATEMENT.match(program.test_code):
        return structs.replace(program, test_code=f";{program.test_code}")
    return program


def file_text(program: Program) -> str:
    if program.call:
        named = "null" if program.call in _RESERVED.split("|") else program.call
        readers = f"{{ named: () => {named}, Solution: () => Solution }}"
        return f"{program.source}\nconst {{}} = [globalThis.__haluboxScope?.({readers})];\n"
    return program.text if program.test_code is None else separated(program).text + _END_OF_TEST
