"""Reads the program's text for what a stack trace does not say."""

import re

from halubox.runner import Program

# Only this much text around an error is read, however long the test code is.
WINDOW = 4000

_NOT_CODE = re.compile(
    r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|`(?:\\[\s\S]|[^`\\])*`?"""
)
_REPORT = re.compile(r"\bthrow\b|\bfail\s*\(|\breject\s*\(|\bexit\s*\(\s*[1-9]|\bexitCode\s*=\s*[1-9]")
_NEW_ERROR = re.compile(r"new\s+\w*Error\b")
_RAISE = re.compile(r"\bthrow\b|\breject\s*\(")
_FIRST_LITERAL = re.compile(r"""\s*\(?["'`]([^"'`\\$\n]+)""")
_CONDITIONAL = re.compile(r"(?:\belse|\bif\s*\(\))\s*$")
_MAIN_GUARD = re.compile(r"require\.main|import\.meta|module\.parent")
_REPORTING_STATEMENT = re.compile(r"(?:^|[;\n])[ \t]*(?:throw|[\w.]*\b(?:fail|exit|exitCode))\b")
_CONTINUES = tuple("+-*/%,?:.&|=")


def reports_failure(text: str, line: int, column: int) -> bool:
    """Whether that place is in a `throw` or the like, or in a branch that leads straight to one."""
    lines = text.split("\n")
    offset = min(sum(len(each) + 1 for each in lines[: line - 1]) + max(column - 1, 0), len(text))
    code = _blank(text[: offset + WINDOW])
    start = max(offset - WINDOW, 0)
    code, offset = code[start:], offset - start
    if _NEW_ERROR.match(code, offset):
        return True
    reports = [match for match in _REPORT.finditer(code) if match.start() <= offset]
    if reports and not _statement_ends(code, reports[-1].start(), offset):
        return True
    opening = _enclosing_brace(code, offset)
    if opening is None or not _CONDITIONAL.search(_flatten(code[:opening])):
        return False
    block = _flatten(code[opening + 1 :], stop_at_close=True)
    if _MAIN_GUARD.search(code[:opening].rsplit("if", 1)[-1]):
        return False
    return bool(_REPORTING_STATEMENT.search(block)) and not re.search(r"\bif\b", block)


def thrower(program: Program, message: str) -> int | None:
    """The likely line of a thrown value that has no stack, if the text leaves no doubt about its side."""
    text = program.text
    sites = [match.end() for match in _RAISE.finditer(_blank(text))][:WINDOW]
    quoting = [s for s in sites if (found := _FIRST_LITERAL.match(text, s)) and message.startswith(found[1])]
    computed = [s for s in sites if not _FIRST_LITERAL.match(text, s)]
    candidates = quoting or computed or sites
    if not candidates:
        return None
    first, last = (text.count("\n", 0, site) + 1 for site in (candidates[0], candidates[-1]))
    return first if program.in_test(first) or len(candidates) == 1 or first == last else None


def import_line(text: str, wanted: str) -> int | None:
    """The line that imports a package, or the file of which Node gives the whole path."""
    from halubox_js.syntax import JavaScriptSyntax

    tree = JavaScriptSyntax().parse(text)
    for statement in tree.root.children if tree else ():
        if tree and (source := statement.child_by_field_name("source")):
            name = tree.text_of(source)[1:-1]
            is_file = name.startswith(".") and wanted.endswith("/" + name.rpartition("./")[2])
            if is_file or f"{name}/".startswith(f"{wanted}/"):
                return source.start_point.row + 1
    return None


def _blank(text: str) -> str:
    """The text with comments as spaces and strings as zeros, each as long as it was."""
    return _NOT_CODE.sub(lambda match: (" " if match[0][0] == "/" else "0") * len(match[0]), text)


def _statement_ends(code: str, start: int, stop: int) -> bool:
    depth = 0
    for index in range(start, stop):
        character = code[index]
        depth += (character in "([{") - (character in ")]}")
        if depth < 0 or (depth == 0 and character == ";"):
            return True
        if depth == 0 and character == "\n":
            before, after = code[:index].rstrip(), code[index:].lstrip()
            if not before.endswith(_CONTINUES) and not after.startswith(_CONTINUES):
                return True
    return False


def _enclosing_brace(code: str, offset: int) -> int | None:
    depth = 0
    for index in reversed(range(offset)):
        depth += (code[index] == "}") - (code[index] == "{")
        if depth < 0:
            return index
    return None


def _flatten(code: str, *, stop_at_close: bool = False) -> str:
    """The code without what stands between matched brackets."""
    kept: list[str] = []
    opened: list[int] = []
    for character in code:
        if character in ")]}":
            if opened:
                del kept[opened.pop() :]
            elif stop_at_close:
                break
        kept.append(character)
        if character in "([{":
            opened.append(len(kept))
    return "".join(kept)
