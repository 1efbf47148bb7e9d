"""Turns a program into the script that perl runs, and the shim's options for it."""

import re
from bisect import bisect

from halubox.runner import Program

_END_CALL = ";Halubox::Shim::reached_end();"
_MODULES = (".pm", ".pl")
_LINE_DIRECTIVE = re.compile(r"^#(?=[ \t]*line[ \t]+\d)", re.M)
_END_OF_CODE = re.compile(r"^[ \t]*__(?:END|DATA)__\b", re.M)
_POD_COMMAND = re.compile(r"^=([A-Za-z]\w*)", re.M)
_HEREDOC = re.compile(r"""<<~?(["']?)([A-Za-z_]\w*+)\1""")
_LONE_WORD = re.compile(r"^[ \t]*+(\w++)$", re.M)
_EXIT_THAT_MAY_SUCCEED = re.compile(r"\bexit\b(?![\s(]*-?[1-9])")
_BUILTIN_EXIT = re.compile(r"(?<![\w:&])(?:CORE|POSIX)::exit\b")
_OVERRIDE = re.compile(
    r"CORE::GLOBAL::\W{0,2}(?:die|exit)\b"
    r"|\buse\s+subs\b[^;]{0,200}\b(?:die|exit)\b"
    r"|\*\W{0,2}(?:main)?::(?:die|exit)\W{0,2}\s*="
)
# Switches that act alike on the #! line of a warm interpreter and of a new one.
_PLAIN_SHEBANG = re.compile(r"#!\S*(?:\s+|/)perl[\d.]*(?:\s+-[wWXlnpa]+)*\s*")

# The first set that a program is sure to load is loaded before the fork. None of these modules
# keeps anything about the process, such as its id or handles; Test::Builder, for one, does.
_PRELOADS = (("Data::Compare",), ("strict", "warnings"))
_USE = r"[ \t]*+use[ \t]++([\w:]++)[^;\n{#]*+;"
_LINE_OF_USES = re.compile(rf"^(?:{_USE})+", re.M)
_COULD_NOTICE_PRELOAD = re.compile(r"::|\b(?:BEGIN|package|INC|lib)\b|__END__|__DATA__|<<\S|^=", re.M)


def prepare(program: Program) -> tuple[str, list[str]]:
    """The script, and the shim's options as keys and values in turn."""
    texts = [
        program.text.encode(),
        *(data for name, data in program.files.items() if name.endswith(_MODULES)),
    ]
    options = ["hooks", "1"] if any(b"__DIE__" in text or b"diagnostics" in text for text in texts) else []
    if program.files:
        options += ["files", "1"]
    if program.call:
        from halubox_perl.calls import call_options, without_demo

        source = without_demo(program.source)
        cut = _end_of_code(source)
        script = f"{source[:cut]}\n;Halubox::Shim::answer();\n{source[cut:]}"
        return script, [*options, *call_options(source[:cut], program.call)]
    if program.test_code is None:
        return program.source, options

    # Line numbers tell the solution from the test, so no comment may renumber them.
    source = _LINE_DIRECTIVE.sub("##", program.source)
    test = _BUILTIN_EXIT.sub("exit", _LINE_DIRECTIVE.sub("##", program.test_code))
    if obstacle_to_proof(program):
        return f"{source}\n{test}", [*options, "end", "0"]

    cut = _end_of_code(test)
    head, tail = f"{source}\n{test[:cut]}", test[cut:]
    if not head.endswith("\n"):
        head += "\n"
    options += ["end", str(head.count("\n") + 1)]
    if _EXIT_THAT_MAY_SUCCEED.search(test):
        options += ["exits", "1"]
    return f"{head}{_END_CALL}\n{tail}", options


def obstacle_to_proof(program: Program) -> str | None:
    """Why reaching the end of the test code would prove nothing."""
    if _OVERRIDE.search(program.source):
        return "the solution redefines die or exit, by which test code reports a failure"
    if "\n=cut" in f"\n{program.test_code}" and _open_pod(_without_heredocs(program.source)) is not None:
        return "the solution's POD has no =cut, and swallows test code"
    return None


def can_start_warm(source: str) -> bool:
    """Perl answers some #! lines by running another program, or by reading its command line again."""
    first_line = source.partition("\n")[0]
    return "#!" not in first_line or bool(_PLAIN_SHEBANG.fullmatch(first_line))


def names_another_interpreter(source: str) -> bool:
    """Perl hands such a script over, together with all of its own switches."""
    return source.startswith("#!") and "perl" not in source.partition("\n")[0]


def for_checking(source: str) -> str:
    """With true line numbers, and no #! line that would start another program or demand taint mode."""
    if names_another_interpreter(source) or re.match(r"#!(?>.*?perl).* -\w*[Tt]", source):
        source = "# " + source[2:]
    return _LINE_DIRECTIVE.sub("##", source)


def preloads(script: str) -> tuple[str, ...]:
    """Modules that the script loads before anything that could tell if they had been there already."""
    loaded: set[str] = set()
    position = 0
    for line in _LINE_OF_USES.finditer(script):
        modules = re.findall(_USE, line[0])
        if "lib" in modules or _COULD_NOTICE_PRELOAD.search(script, position, line.start()):
            break
        loaded.update(modules)
        position = line.end()
    return next(filter(loaded.issuperset, _PRELOADS), ())


def _end_of_code(text: str) -> int:
    code = _without_heredocs(text)
    marker = _END_OF_CODE.search(code)
    end = marker.start() if marker else len(code)
    pod = _open_pod(code[:end])
    return end if pod is None else pod


def _without_heredocs(text: str) -> str:
    """The text with its here-documents blanked out, at the same length."""
    if "<<" not in text:
        return text
    ends: dict[str, list[int]] = {}
    for line in _LONE_WORD.finditer(text):
        ends.setdefault(line[1], []).append(line.end())
    kept, position = [], 0
    for opening in _HEREDOC.finditer(text):
        places = ends.get(opening[2], [])
        if opening.start() >= position and (index := bisect(places, opening.end())) < len(places):
            kept += [text[position : opening.start()], "_" * (places[index] - opening.start())]
            position = places[index]
    return "".join(kept) + text[position:]


def _open_pod(text: str) -> int | None:
    """Where the POD block starts that the text never closes."""
    start = None
    for command in _POD_COMMAND.finditer(text):
        if command[1] == "cut":
            start = None
        elif start is None:
            start = command.start()
    return start
