"""Joins a function-completion prompt and a reply into one source."""

import re
from textwrap import dedent, indent

from halubox.extraction.choice import extract_code, language_name
from halubox.extraction.demos import is_require, without_demos
from halubox.extraction.masking import ends_in_literal, mask
from halubox.extraction.outline import Item, joined, members, open_braces, outline, stray_brace

_INDENT = re.compile(r"^[ \t]*+(?=\S)", re.MULTILINE)
# Perl would not read the tests after this line.
_PERL_END = re.compile(r"^__END__$", re.MULTILINE)


def complete(
    prompt: str, reply: str, language: str, entry_point: str | None, *, test_closes_function: bool = False
) -> str:
    """The source to put before the tests. A raw completion gives exactly `prompt + reply`.

    Without an `entry_point`, it is the prompt's last function. `test_closes_function` says that the tests
    begin with the function's closing brace, as MultiPL-E's do in C++ and Java.
    """
    language = language_name(language)
    given = outline(prompt, language)
    name = entry_point or next((item.name for item in reversed(_functions(given, language))), "")
    code = extract_code(reply, language, entry_point=name or None)
    if not prompt.strip():
        return code
    if ends_in_literal(prompt, language) and "```" not in reply:
        return prompt + reply
    is_raw = code == reply
    code = code.replace("\r\n", "\n")
    masked = mask(code, language)
    if not _is_whole(code, masked, language, name, is_raw=is_raw):
        closes_function = language != "python" and stray_brace(masked) is not None
        if is_raw and not (test_closes_function and closes_function):
            return prompt + reply
        if language == "python":
            return _with_python_body(prompt, code, masked)
        if test_closes_function and not closes_function:
            return f"{prompt}{code}\n"
        code = prompt + code
        code += "\n}" * min(open_braces(mask(code, language)), open_braces(mask(prompt, language)))
    elif is_raw and language == "python" and _can_follow(given, code, name):
        return prompt + reply
    if language == "java":
        return _java_source(given, code, name, leave_open=test_closes_function)
    return _source(given, code, language, name, leave_open=test_closes_function)


def _functions(items: list[Item], language: str) -> list[Item]:
    nested = (members(item, language) if item.kind == "class" else [item] for item in items)
    return [item for group in nested for item in group if item.kind == "function"]


def _is_whole(code: str, masked: str, language: str, name: str, *, is_raw: bool) -> bool:
    """Whether the code brings its own function, rather than going on from the prompt's last line."""
    margin = _INDENT.search(masked)
    is_indented = margin is not None and margin[0] not in ("", " ")
    if is_raw and is_indented and language != "java":
        return False
    if language not in ("python", "perl") and stray_brace(masked) is not None:
        return False
    items = outline(dedent(code), language)
    if any(item.name == name for item in _functions(items, language)):
        return True
    # A function under another name is no body either.
    returns = any(not item.is_definition and "return" in item.words() for item in items)
    return not (is_raw or is_indented or returns) and any(item.is_definition for item in items)


def _can_follow(given: list[Item], code: str, name: str) -> bool:
    """Whether a whole Python function can simply replace the prompt's, whose docstring is body enough."""
    last = given[-1]
    if last.kind != "function" or not last.masked.endswith('"\n') or code.lstrip("\n")[:1].isspace():
        return False
    items = outline(code, "python")
    return "__future__" not in code and without_demos(items, name) == items


def _with_python_body(prompt: str, body: str, masked: str) -> str:
    last = mask(prompt, "python").rstrip().rpartition("\n")[2]
    wanted = last[: len(last) - len(last.lstrip())] + ("    " if last.endswith(":") else "")
    margin = _INDENT.search(masked)
    if margin and margin[0] != wanted:
        lines = body.split("\n")
        # Replies are often stripped, which takes the indentation from the first line alone.
        rest = [found[0] for found in _INDENT.finditer(masked)][1:]
        opens_block = masked.strip().partition("\n")[0].rstrip().endswith((":", "(", "[", "{", ",", "\\"))
        if not margin[0] and rest and all(rest) and (not opens_block or rest[0] > min(rest)):
            lines = [min(rest) + body.lstrip()]
        body = indent(dedent("\n".join(lines)), wanted)
    return f"{prompt.rstrip()}\n{body}\n"


def _source(given: list[Item], code: str, language: str, name: str, *, leave_open: bool) -> str:
    code = dedent(code) if code[:2].isspace() or code[:1] == "\t" else code.removeprefix(" ")
    if language == "perl":
        code = _PERL_END.split(code, maxsplit=1)[0]
    items = without_demos(outline(code, language), name)
    if language == "js" and any(map(is_require, items)):
        # The tests may declare the same constant for the same module.
        scope = f"var {name} = (() => {{\n{joined(items)}\nreturn {name};\n}})();\n"
        return joined(_kept(given, [], name)) + scope
    futures = [item for item in items if item.kind == "import" and "__future__" in item.words()]
    items = [item for item in items if item.kind != "import" or "__future__" not in item.words()]
    # Python lets the reply's definitions replace the prompt's, which may need each other as they load.
    preamble = _kept(given, [] if language == "python" else items, name)
    if language == "python" and given[-1].kind == "class" and any(item.name == name for item in items):
        items = [given[-1]._replace(text=f"class {given[-1].name}:\n{indent(joined(items), '    ')}")]
    start = joined(futures + preamble)
    return start + (_left_open(items, "namespace {") if leave_open else joined(items).rstrip() + "\n")


def _kept(given: list[Item], items: list[Item], name: str) -> list[Item]:
    """The prompt's imports and helpers, but for those that the reply has again."""
    end = max((index for index, item in enumerate(given) if item.is_definition), default=len(given))
    if end < len(given) and name not in given[end].words():
        end = len(given)
    again = {item.name for item in items if item.name} | {name}
    kept = [item for item in given[:end] if item.name not in again]
    return [item if item.text.endswith("\n") else item._replace(text=item.text + "\n") for item in kept]


def _left_open(items: list[Item], empty_block: str) -> str:
    """Source that lacks one closing brace. That of the last function if it can be, else a spare block's."""
    items = items[: max((index + 1 for index, item in enumerate(items) if item.masked.strip()), default=0)]
    if items and items[-1].kind == "function" and items[-1].masked.rstrip().endswith("}"):
        return joined(items[:-1]) + items[-1].text[: items[-1].masked.rindex("}")].rstrip() + "\n"
    return f"{joined(items)}\n{empty_block}\n"


def _java_source(given: list[Item], code: str, name: str, *, leave_open: bool) -> str:
    """The reply's methods go into the prompt's class, which is the one that the tests call."""
    frame = next((item for item in reversed(given) if item.kind == "class"), None)
    if frame is None:
        return code
    items = outline(code, "java")
    classes = [item for item in items if item.kind == "class"]
    host = next((item for item in classes if any(one.name == name for one in members(item, "java"))), None)
    host = host or next((item for item in classes if item.name == frame.name), None)
    if host and host.name != frame.name and all(item.name != frame.name for item in classes):
        return _java_source(given, _renamed(code, host.name, frame.name), name, leave_open=leave_open)
    inside = members(host, "java") if host else []
    inside += [item for item in items if item.kind not in ("import", "class")]
    inside = without_demos(inside, name)
    beside = [item for item in classes if item is not host and "main" not in item.words()]
    imports = [item for item in items if item.kind == "import" and "package" not in item.words()]
    before = [item for item in given if item is not frame]
    return "".join(
        [
            *(item.text for item in before if item.kind == "import"),
            *(item.text.rstrip() + "\n" for item in imports),
            joined(_kept([item for item in before if item.kind != "import"], beside, name)),
            *(_not_public(item) + "\n" for item in beside),
            frame.text[: frame.masked.find("{") + 1],
            joined(_kept(members(frame, "java"), inside, name)),
            _left_open(inside, "static {") if leave_open else joined(inside).rstrip() + "\n}\n",
        ]
    )


def _renamed(code: str, old: str, new: str) -> str:
    masked = mask(code, "java")
    return re.sub(rf"\b{old}\b", lambda found: new if masked[found.start()] == old[0] else old, code)


def _not_public(item: Item) -> str:
    """A file has room for one public class, and the tests may bring it."""
    found = re.match(r"\s*+((?:(?:public|private|static)\s++)++)", item.masked)
    return item.text[: found.start(1)] + item.text[found.end() :] if found else item.text
