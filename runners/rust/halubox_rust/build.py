"""Builds a program: as it is, with its test code, or as a server."""

from msgspec.structs import replace

from halubox.runner import Build, Diagnostic, Program, SandboxError, Tools
from halubox_rust.compiler import BINARY, SOURCE, Compiler
from halubox_rust.diagnostics import read_errors
from halubox_rust.glue import Glue
from halubox_rust.harness import AT, USED, as_solution, code_tokens, with_test
from halubox_rust.sealing import OWN_ROOTS, STANDARD_CRATES, imported
from halubox_rust.syntax import SYNTAX

_KNOWN_CRATES = set(
    "rand regex md5 itertools num num_bigint num_traits serde serde_json chrono lazy_static once_cell anyhow"
    " thiserror tokio rayon proptest quickcheck approx pretty_assertions rstest tempfile".split()
)
"""Any other that a test imports may be a module that the solution should have defined."""
_MOST_TRIES = 3


async def build(program: Program, tools: Tools, compiler: Compiler) -> Build:
    _require_crates(program, compiler)
    if program.serves is not None:
        return await _server(program, tools, compiler)
    text = program.source if program.test_code is None else with_test(program)
    built, errors = await _compile(text, program, tools, compiler)
    if built.fault and _is_the_tests_own(errors[0], program):
        return replace(built, fault=replace(built.fault, subcategory=None))
    return built


def _require_crates(program: Program, compiler: Compiler) -> None:
    """Only the problem's own text is read, so no solution can make its failure ours."""
    words = [token.text for token in code_tokens(program.test_code or "")]
    paths = (
        word
        for at, word in enumerate(words[:-1])
        if words[at + 1] == "::" and words[at - 1] not in ("::", ".")
    )
    from_test = imported(program.test_code or "")
    needed = {*paths, *(root for root, _ in from_test)} & _KNOWN_CRATES
    needed -= {name for root, name in from_test if root != name}  # such as std::num
    brought = imported(program.prompt)
    local = {part.name for part in SYNTAX.parts(program.prompt)}
    local |= {name for root, name in brought if root != name}
    needed |= {root for root, _ in brought if root.islower()} - local - STANDARD_CRATES - OWN_ROOTS
    files = {name.partition("/")[0].removesuffix(".rs") for name in program.files}
    if absent := sorted(needed - compiler.crates.keys() - files):
        raise SandboxError(
            f"the problem needs crates that are not installed ({', '.join(absent)}): build them with cargo,"
            " and add the folder target/debug/deps to runners.rust.libraries"
        )


def _is_the_tests_own(error: Diagnostic, program: Program) -> bool:
    """A variable that the test never declared, as `add` in `let f = add;` is not."""
    if error.file or not program.in_test(error.line) or not error.message.startswith("cannot find value"):
        return False
    words = " ".join(token.text for token in code_tokens(program.test_code or ""))
    return f"= {error.name} ;" not in words and not (error.name or "").isupper()


async def _compile(
    text: str, program: Program, tools: Tools, compiler: Compiler
) -> tuple[Build, list[Diagnostic]]:
    is_code_test = program.test_code is not None or (program.serves is not None and not program.call)
    outcome = await compiler.build(text, tools, optimised=not is_code_test)
    errors, output = read_errors(outcome, SOURCE, program.files)
    if outcome.exit_code == 0 and BINARY in outcome.files:
        return Build({BINARY: outcome.files[BINARY]}), []
    errors = errors or [Diagnostic(message="the source asks for a library, and not a program")]
    return Build(output=output.replace(AT, "").replace(USED, ""), fault=errors[0].fault(program)), errors


async def _server(program: Program, tools: Tools, compiler: Compiler) -> Build:
    solution = "".join(as_solution(program.source))
    glue, first = Glue(program, solution), solution.count("\n") + 2
    for _ in range(_MOST_TRIES):
        built, errors = await _compile(f"{solution}\n{glue.server()}", program, tools, compiler)
        if not errors:
            return replace(built, interface="" if program.call else glue.interface())
        lines = {error.line - first for error in errors if error.line and not error.file}
        if errors[0].file or (errors[0].line or 0) < first:
            return built
        if errors[0].is_syntax:
            break
        # A function that the glue cannot call fails only the tests that call it.
        glue.definitions = ["" if at in lines else line for at, line in enumerate(glue.definitions)]
        glue.arms = [
            "" if at in lines else line for at, line in enumerate(glue.arms, len(glue.definitions) + 1)
        ]
    # An open brace or the like spills into the glue, so the solution alone decides.
    alone = await compiler.analyse(SOURCE, {SOURCE: solution.encode()}, tools)
    own, output = read_errors(alone, SOURCE, program.files)
    return Build(
        output=output or built.output, fault=[*own, replace(errors[0], label=None)][0].fault(program)
    )
