"""The plan of a sealed test, and the stand-ins on which it runs."""

import json
from collections.abc import Iterator

import msgspec
from msgspec import Struct, structs
from tree_sitter import Node

from halubox.runner import Plan
from halubox.runner.grammar import field, parent, without
from halubox_go.harness import borrowed_packages, split_closing
from halubox_go.packages import SHIM, Packages
from halubox_go.signatures import (
    LIBRARY_TYPES,
    CannotCross,
    Field,
    Function,
    Interface,
    Reader,
    alias_of,
    spelled_struct,
)
from halubox_go.source import BASIC_TYPES, PREDECLARED, USUAL_PACKAGES, File, children, read
from halubox_go.syntax import GoSyntax

_CONCURRENT = frozenset({"go_statement", "channel_type", "select_statement", "send_statement", "<-"})
_SHARING = frozenset("bufio container context embed net runtime sync syscall unsafe".split())
_SHARING_PATHS = frozenset({"io/fs", "io/ioutil", "os/exec", "os/signal"})
_LIBRARY_OBJECTS = ("regexp.MustCompile(", "regexp.Compile(", "rand.New(", "url.Parse(", "url.Values{")
"""What makes the commonest of the library's values that cannot cross."""
_HARMLESS_OS = ("Exit", "Stderr", "Args", "Getenv", "Err", "Is")
_DEEP_COMPARERS = frozenset({"DeepEqual", "Equal", "Diff", "EqualValues", "Exactly", "Marshal", "Sprint"})
_JUDGES = frozenset({"Is", "As", "Equal", "Format"})
"""Libraries let these methods decide a comparison, so a stand-in has one only if the test names it."""
_COMPARING = frozenset({"Equal", "Cmp", "CmpAbs", "Compare", "Before", "After", "Sub"})
"""The methods by which a time or a big number is told the expected one."""


class Given(Struct):
    """What a server is told of the problem."""

    packages: dict[str, str] = {}
    """Those that the test uses. The solution may import them for it."""
    needed: list[str] = []
    """The prompt's packages, which the host must have."""
    types: str = ""
    """The declarations of the problem's types, which the solution may use."""
    sentinels: list[str] = []
    """The prompt's error variables, which are the same errors on both sides."""


class _Notes(Struct):
    helpers: str
    packages: dict[str, str]
    types: list[str]
    words: set[str]
    called: set[str]
    sentinels: list[str]


def _is_type(node: Node) -> bool:
    return node.type in ("type_spec", "type_alias")


def _declaration(file: File, node: Node) -> str:
    """A constant comes with its group, which gives iota its value."""
    if node.type == "const_spec":
        return file.text_of(parent(node))
    start = file.span(node)[0]
    spans = (file.span(one) for one in file.walk(top=node) if one.type == "comment")
    text = without(file.text_of(node), [(left - start, right - start) for left, right in spans])
    return {"type_spec": "type ", "type_alias": "type ", "var_spec": "var "}.get(node.type, "") + text


def _finished(prompt: str) -> tuple[File, dict[str, list[Node]]]:
    """What the prompt defines in full, each type with its methods. An empty struct is yet to be written."""
    syntax = GoSyntax()
    task = read(syntax.closed(prompt))
    unwritten = {part.start for part in syntax.parts(task.text) if part.unwritten or part.end > len(prompt)}
    found = {name: [node] for name, node in task.declared.items() if not task.runner_of(name)}
    for (owner, _), method in task.methods.items():
        found.get(owner, []).append(method)
    return task, {
        name: nodes
        for name, nodes in found.items()
        if not any(task.span(node)[0] in unwritten for node in nodes)
        and not (
            field(nodes[0], "type").type == "struct_type"
            and not children(children(field(nodes[0], "type"))[0])
        )
    }


def _obstacle(test: File, task: File, paths: dict[str, str], names: list[str], packages: Packages) -> str:
    if not test.is_sound:
        return "it does not parse"
    if any(node.type in _CONCURRENT for file in (test, task) for node in file.walk()):
        return "it uses goroutines or channels"
    if test.methods:
        return "it defines methods, which the solution might call"
    if "Example" in map(test.runner_of, test.declared) or any(
        m.startswith("Scan") for m in test.members_of("fmt")
    ):
        return "it uses the solution's standard input or output"
    if any(one.alias == "." for one in test.imports):
        return "it imports a package with a dot"
    for name, path in paths.items():
        uses_files = path == "os" and not all(one.startswith(_HARMLESS_OS) for one in test.members_of(name))
        if uses_files or path.partition("/")[0] in _SHARING or path in _SHARING_PATHS:
            return f"it uses {path}, whose values or effects do not cross"
        if not packages.folder_of(path):
            return f"it imports {path}, which the host lacks"
    for name in names:
        if name[0].islower() and any(member[:1].isupper() for member in test.members_of(name)):
            return f"it does not show whether {name} is a package or the solution's variable"
        for user in map(parent, test.reads.get(name, ())):
            index = test.text_of(user.child_by_field_name("index"))
            takes_types = user.type == "generic_type" or user.child_by_field_name("type_arguments")
            if takes_types or user.type == "type_instantiation_expression" or index in BASIC_TYPES:
                return f"it gives type arguments to {name}"
    return next(_values_that_stay(test, task, names), "")


def _values_that_stay(test: File, task: File, names: list[str]) -> Iterator[str]:
    for name in (name for name in names if name in task.declared):
        try:
            Reader([task]).add(name)
        except CannotCross as error:  # A plain name is a type that the solution has yet to define.
            if not str(error).isidentifier():
                yield f"the prompt's {name} has the type {error}, which cannot cross"
    declarations = (node for node in test.walk() if node.type == "short_var_declaration")
    made = {
        test.text_of(children(field(node, "left"))[0])
        for node in declarations
        if test.text_of(field(node, "right")).startswith(_LIBRARY_OBJECTS)
    }
    for name in names:
        for user in map(parent, test.reads.get(name, ())):
            for argument in map(test.text_of, children(user.child_by_field_name("arguments"))):
                if argument in made or argument.startswith(_LIBRARY_OBJECTS):
                    yield f"it passes {name} a value of the library's that cannot cross"


def plan_of(test_code: str, prompt: str, packages: Packages) -> Plan:
    (closing, test), (task, finished) = split_closing(test_code), _finished(prompt)
    borrowed = borrowed_packages(test, [task])
    wanted = [name for name in test.free if name not in borrowed]
    asked = [
        name for name in wanted if name not in finished and (name not in PREDECLARED or name in task.declared)
    ]
    if not asked:  # The prompt shows a function to mend, or the solution's has the name of a newer built-in.
        finished = {name: nodes for name, nodes in finished.items() if name not in wanted}
        asked = [name for name in wanted if name in ("min", "max", "clear")]
    imported = task.wanted(USUAL_PACKAGES) | task.packages
    names, helpers = [], dict[str, list[Node]]()
    for name in wanted:
        if name in finished and name not in helpers:
            helpers[name] = finished[name]
            wanted += [
                read for node in finished[name] for read, _ in task.reads_in(node) if read not in wanted
            ]
        elif name in asked or name in task.declared or not (name in PREDECLARED or name in imported):
            names.append(name)
    names = [name for name in names if name not in helpers and name not in test.declared]
    used = borrowed | {name: path for name, path in test.packages.items() if name in test.reads}
    if obstacle := _obstacle(test, task, used, names, packages):
        return Plan(obstacle)
    own = {name: _declaration(test, node) for name, node in test.declared.items() if _is_type(node)}
    shown = {name: _declaration(task, nodes[0]) for name, nodes in finished.items() if _is_type(nodes[0])}
    sentinels = [
        name
        for name, nodes in helpers.items()
        if "= errors.New(" in task.text_of(nodes[0]) and nodes[0].type == "var_spec"
    ]
    words = {test.text_of(node) for node in test.walk() if node.type.endswith("identifier")}
    for literal in (node for node in test.walk() if node.type == "literal_value"):
        if any(one.type != "keyed_element" for one in children(literal)):
            words.add(test.text_of(field(parent(literal), "type")).lstrip("[]*") + "{}")
    kept = (
        _declaration(task, node) for name in helpers if name not in test.declared for node in helpers[name]
    )
    known = own | {name: text for name, text in shown.items() if name in helpers}
    notes = _Notes(
        "\n".join(dict.fromkeys(kept)),
        {name: path for name, path in imported.items() if name in wanted},
        [name for name, text in known.items() if not text.startswith(f"type {name}[")],
        words,
        {
            name
            for name in names
            if any(parent(one).type == "call_expression" for one in test.reads.get(name, ()))
        },
        sentinels,
    )
    given = Given(used, sorted(task.packages.values()), "\n".join((shown | own).values()), sentinels)
    encode = msgspec.json.Encoder(order="sorted").encode
    return Plan("", tuple(sorted(names)), closing, {"": encode(notes).decode()}, encode(given).decode())


def _stub(name: str, function: Function) -> str:
    kinds = [function.receiver] * bool(function.receiver) + function.parameters
    taken = [f"halubox{at} {kind}" for at, kind in enumerate(kinds)]
    receiver = f"({taken.pop(0)}) " if function.receiver else ""
    generics = ", ".join(f"{one} {bound}" for one, bound in function.generics.items())
    results = ", ".join(f"haluboxR{at} {kind}" for at, kind in enumerate(function.results))
    pointers = ", ".join(f"&halubox{at}" for at in range(len(kinds)))
    places = "".join(f", &haluboxR{at}" for at in range(len(function.results)))
    return (
        f"func {receiver}{name.rpartition('.')[2]}{generics and f'[{generics}]'}({', '.join(taken)})"
        f' ({results}) {{ {SHIM}.Call("{name}", []interface{{}}{{{pointers}}}{places}); return }}'
    )


def _stays(owner: str, one: Field, interface: Interface, notes: _Notes) -> bool:
    """An object's inner structures stay with it, unless the test might look at them."""
    is_object = any(method.receiver[0] == "*" for method in interface.methods.get(owner, {}).values())
    is_seen = (
        one.is_embedded or one.name[0].isupper() or {one.name, f"{owner}{{}}", *_DEEP_COMPARERS} & notes.words
    )
    return one.type is None or (is_object and not is_seen and one.type not in BASIC_TYPES)


def _poses(name: str, method: Function, interface: Interface, notes: _Notes) -> bool:
    """With such a method, `Factorial(5).Cmp(want)` would be the solution's to decide."""
    harmless = {*interface.structs, *BASIC_TYPES, f"{alias_of('time')}.Duration"} - {"any"}
    return (
        name in _COMPARING
        and not {"time", "big"}.isdisjoint([*notes.words, *notes.packages])
        and any(one.lstrip("*") not in harmless for one in method.parameters)
    )


def stand_in(plan: Plan, described: str) -> str:
    notes = msgspec.json.decode(plan.notes[""], type=_Notes)
    interface = msgspec.json.decode(described, type=Interface)
    lines, kept = [], []
    types = {name: text for name, text in interface.types.items() if name not in notes.types}
    for owner, fields in interface.structs.items():
        if owner not in notes.types:
            fields = [
                structs.replace(one, type=None) if _stays(owner, one, interface, notes) else one
                for one in fields
            ]
            kept += [f"main.{owner}.{one.name}" for one in fields if one.type is None]
            types[owner] = spelled_struct(fields)
    lines += [f"type {name} {text}" for name, text in types.items()]
    lines += [f"const {name} = {number}" for name, number in interface.constants.items()]
    lines += [f"var {name} {kind}" for name, kind in interface.variables.items()]
    stubs = dict(interface.functions)
    for owner, methods in interface.methods.items():
        for name, method in methods.items():
            is_offered = name in notes.words or not (owner in notes.types or name in _JUDGES)
            is_offered &= owner in (*plan.names, *notes.types) or not _poses(name, method, interface, notes)
            if is_offered and (owner, name) not in read(notes.helpers).methods:
                stubs[f"{owner}.{name}"] = method
    # Whatever the solution makes of a name, it cannot have the test refused as idle.
    is_use = bool(plan.names) and (not stubs or not notes.called <= stubs.keys())
    names = names_literal(
        [*notes.types, *types], [f"&{name}" for name in interface.variables], notes.sentinels, kept
    )
    lines += [notes.helpers, f"var _ = {SHIM}.Connect({names}, {json.dumps(is_use)})"]
    file = read("\n".join([*lines, *(_stub(name, function) for name, function in stubs.items())]))
    libraries = file.wanted({alias_of(path): path for path in LIBRARY_TYPES})
    return file.edited(file.header({SHIM: SHIM} | notes.packages | libraries))


def names_literal(types: list[str], variables: list[str], sentinels: list[str], kept: list[str]) -> str:
    return (
        f"{SHIM}.Names{{Types: []interface{{}}{{{', '.join(f'(*{name})(nil)' for name in types)}}},"
        f" Variables: []interface{{}}{{{', '.join(variables)}}},"
        f" Sentinels: {SHIM}.Errors{{{', '.join(f'{json.dumps(name)}: {name}' for name in sentinels)}}},"
        f" Kept: {SHIM}.Words{{{json.dumps(kept, ensure_ascii=False)[1:-1]}}}}}"
    )
