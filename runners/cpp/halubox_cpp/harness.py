"""Joins a solution and its test code so that the shim can tell who ended the program.

After inlining, a return address no longer says whose code called `exit`. So the test code marks
its own `main`, its exits and the returns of its `main`, in place and without moving a line.
"""

import re

from halubox.runner import Program
from halubox_common.idle import idle_test_error
from halubox_cpp.names import SOURCE

_BEGAN = "__halubox_began"
_STATUS = "__halubox_status"
_LINE = "__halubox_line"
_EXITS = frozenset(("exit", "_exit", "_Exit", "quick_exit"))

_WITH_OWN_RETURNS = frozenset(("lambda_expression", "function_definition"))

_PRELUDE = f"""\
extern "C" int {_BEGAN}, {_STATUS}, {_LINE};
extern "C" void __halubox_assert(const char *, const char *, unsigned, const char *)
    __attribute__((__noreturn__));
#line 1 "{SOURCE}"
"""

# A solution's macros stay in force, since `#define int long long` shapes the functions under test,
# except for those that could silence the test.
_RESTORED = (
    *("main", "abort", *sorted(_EXITS), "NDEBUG", "static_assert", "true", "false"),
    *("if", "else", "for", "while", "do", "switch", "return", "throw", "try", "catch"),
    *(_BEGAN, _STATUS, _LINE, "__halubox_assert", "__assert_fail"),
)
_BOUNDARY = (
    "\n\n"  # the empty line absorbs a backslash at the solution's end
    + "".join(f"#undef {name}\n" for name in _RESTORED)
    + """\
#ifdef assert
#undef assert
#define assert(claim) \\
    ((claim) ? void() : __halubox_assert(#claim, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
"""
)

# Comments and literals that never close run to the end, which keeps the scan linear.
_TOKEN = re.compile(
    r"""
    (?P<comment> //(?:\\\n|[^\n])*+ | /\*.*?(?:\*/|\Z) )
    | (?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?(?:\)(?P=fence)"|\Z)
    | "(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'?
    | \#[ \t]*define[ \t]+\w+
    | \d[\w.']* | \w+ | :: | -> | \S
    """,
    re.VERBOSE | re.DOTALL,
)


def translation_unit(program: Program) -> str:
    """The text to compile. Messages and debug information count lines as `program.text` does."""
    if program.test_code is None:
        return program.source
    test = _mark(program.test_code, program.source)
    return f'{_PRELUDE}{program.source}{_BOUNDARY}#line {program.source_lines + 1} "{SOURCE}"\n{test}\n'


def refuse_idle(program: Program) -> None:
    """Test code needs a main: its own, a framework's, or one that the solution began."""
    code = program.test_code
    if code is None or "main" in scan(code)[0]:
        return
    from halubox_cpp.syntax import CppSyntax

    if CppSyntax().only_defines(code):
        raise idle_test_error("give it a main that calls its checks")


def scan(code: str) -> tuple[list[str], list[int]]:
    """The tokens of `code`, and where each one ends."""
    found = [token for token in _TOKEN.finditer(code) if not token["comment"]]
    return [token[0] for token in found], [token.end() for token in found]


def _mark(test: str, source: str) -> str:
    words, ends = scan(test)
    marks = {ends[at]: f"{_BEGAN} = 1; " for at in _main_bodies(words)}
    if not marks:
        if "main" not in scan(source)[0]:
            # A test framework brings the main.
            test += f"\n\nstatic int __halubox_framework __attribute__((__unused__)) = {_BEGAN} = 1;"
        elif words.count("}") > words.count("{"):
            # The test code finishes a main that the solution began.
            marks[0] = f"{_BEGAN} = 1; "
    for at, word in enumerate(words):
        if word in _EXITS and _is_library_call(words, at):
            marks[ends[at + 1]] = f"({_LINE} = __LINE__, {_STATUS}) = "
    marks |= dict.fromkeys(_failing_returns(test, words), f" {_LINE} = __LINE__,")
    cuts = sorted(marks)
    pieces = [test[start:end] for start, end in zip([0, *cuts], [*cuts, len(test)], strict=True)]
    return pieces[0] + "".join(marks[cut] + piece for cut, piece in zip(cuts, pieces[1:], strict=True))


def _failing_returns(test: str, words: list[str]) -> list[int]:
    """Where the keyword ends in each of main's own returns, unless all of them return 0."""
    rest = words[min(_main_bodies(words), default=len(words)) :]
    if all(rest[at + 1 : at + 3] == ["0", ";"] for at, word in enumerate(rest) if word == "return"):
        return []  # Most tests are spared the parser.
    from halubox_cpp.syntax import CppSyntax

    syntax = CppSyntax()
    if not (tree := syntax.parse(test)):
        return []
    functions = (syntax.identify(node) for node in tree.root.children if not node.has_error)
    bodies = [body for kind, name, body in functions if kind == "function" and tree.text_of(name) == "main"]
    nodes = (node for body in bodies if body for node in tree.walk(_WITH_OWN_RETURNS, body))
    return [
        tree.span(node.children[0])[1]
        for node in nodes
        if node.type == "return_statement" and node.children[1].type not in (";", "initializer_list")
    ]


def _main_bodies(words: list[str]) -> list[int]:
    """The opening brace of each definition of main: `#if` may offer several."""
    bodies = []
    in_heading = False
    for at, word in enumerate(words):
        if word == "main" and words[at + 1 : at + 2] == ["("]:
            in_heading = at == 0 or words[at - 1] not in (".", "->", "::")
        elif word in ("{", ";"):
            if in_heading and word == "{":
                bodies.append(at)
            in_heading = False
    return bodies


def _is_library_call(words: list[str], at: int) -> bool:
    """Whether the name at `at` is called with an argument, and is neither a member nor being declared."""
    if words[at + 1 : at + 2] != ["("] or words[at + 2 : at + 3] == [")"]:
        return False
    for qualifier in ("::", "std", "::"):
        if at == 0 or words[at - 1] != qualifier:
            break
        at -= 1
    before = words[at - 1] if at else ";"
    if before.isidentifier():
        return before in ("return", "else", "do", "endif") or words[at] == "std"
    return before not in (".", "->", ">", "*")
