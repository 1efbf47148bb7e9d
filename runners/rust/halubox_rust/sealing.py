"""Decides from a test and its prompt alone whether it can be sealed, and what it takes from the solution."""

from collections.abc import Collection, Iterator
from itertools import pairwise

from tree_sitter import Node

from halubox.runner import Plan
from halubox.runner.grammar import without
from halubox_rust.harness import closing_of, code_tokens
from halubox_rust.signatures import PRIMITIVES, Items, Signatures
from halubox_rust.syntax import SYNTAX, imports, name_of

STANDARD_CRATES = {"std", "core", "alloc"}
OWN_ROOTS = {"crate", "super", "self"}
_PRELUDE = {
    *PRIMITIVES,
    *STANDARD_CRATES,
    *"Option Some None Result Ok Err Vec String Box Default Clone Copy Send Sync Sized Drop Fn FnMut FnOnce"
    " From Into TryFrom TryInto AsRef AsMut Iterator IntoIterator FromIterator Extend ToString"
    " ToOwned PartialEq"
    " Eq PartialOrd Ord Debug Self drop size_of main fmt clippy rustfmt".split(),
}
_MACROS = set(
    "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne panic unreachable todo"
    " unimplemented vec format format_args print println eprint eprintln write writeln dbg matches concat"
    " stringify line column file module_path cfg env option_env include_str include_bytes thread_local"
    " macro_rules".split()
)
_COLLECTIONS = {"HashMap", "HashSet", "BTreeMap", "BTreeSet", "VecDeque", "BinaryHeap"}
_JUDGES = set(
    "contains contains_key starts_with ends_with eq_ignore_ascii_case abs_diff total_cmp binary_search"
    " is_subset is_superset".split()
)
"""Standard methods that are told the expected value, so a type that poses as a text or a list could agree."""
_SHARED = set("Mutex RwLock Cell Weak Cursor mpsc channel strong_count ptr_eq".split())
_ENDLESS = {("..", ")"), ("..", ","), (".", "cycle"), ("::", "repeat"), ("successors", "("), ("from_fn", "(")}
_CLOSURES = ("|", "||", "move")
_DECLARING = ("_item", "macro_definition", "type_parameter", "const_parameter", "enum_variant")


def _declares(node: Node) -> bool:
    return node.type.endswith(_DECLARING) and node.child_by_field_name("name") is not None


def _root(path: str) -> str:
    return path.lstrip(":").partition(":")[0]


def imported(text: str) -> list[tuple[str, str]]:
    """Each path's first name, with the name that the import gives."""
    tree = SYNTAX.parse(text)
    nodes = (
        node
        for node in (tree.walk() if tree else ())
        if node.type in ("use_declaration", "extern_crate_declaration")
    )
    return [(_root(path), name) for node in nodes if tree for path, name in imports(tree, node)]


def helpers_of(prompt: str) -> str:
    """A type is the solution's to define if the prompt leaves its fields or any of its methods unwritten."""
    parts = SYNTAX.parts(SYNTAX.closed(prompt))
    unfinished = {
        part.name
        for part in parts
        if part.end > len(prompt) or any(one.unwritten for one in (part, *part.members))
    }
    items = Items([prompt]).named["type"]
    unfinished |= {
        name
        for name, (_, node) in items.items()
        if not any(body.named_children for body in node.children_by_field_name("body"))
    }
    kept = (
        part for part in parts if part.kind != "statement" and part.name not in {"main", *unfinished} - {""}
    )
    return "\n".join(prompt[part.start : part.end] for part in kept)


def plan_of(test: str, prompt: str, crates: Collection[str]) -> Plan:
    """Macros hide most of a test from the grammar, so its tokens are read. A name too many does no harm."""
    closing, helpers = closing_of(test), helpers_of(prompt)
    text, outside = f"{helpers}\n{test.removeprefix(closing)}", {*STANDARD_CRATES, *crates}
    if not (tree := SYNTAX.parse(text)):
        return Plan("it is too long to read")
    nodes, given = list(tree.walk()), Items([helpers])
    # LeetCode's tests declare Solution on the solution's behalf.
    declared = {name_of(tree, node) for node in nodes if _declares(node)} - {"Solution"}
    known = _PRELUDE | outside | {name for root, name in imported(text) if root in outside}
    uses = (node for node in nodes if node.type == "use_declaration")
    spans = [tree.span(use) for use in uses if any(_root(path) in outside for path, _ in imports(tree, use))]
    tokens = code_tokens(without(text, spans))
    words = ["", "", *(token.text for token in tokens), "", ""]
    names, free = set(), []
    for at in (at for at, token in enumerate(tokens, 2) if token.kind == "name"):
        before, word, after = words[at - 1 : at + 2]
        if before == "." or (before == "::" and words[at - 2] not in OWN_ROOTS):
            names.add(f".{word}" if before == "." and after not in ("(", "::") else word * word.islower())
        elif word not in known and before not in ("'", "$"):
            names.add(f".{word}" * (after == ":" or before == "{"))
            free += [at] * (word not in declared)
            # The test's own function hides the solution's by itself, but its type may be confused with one.
            names.add(word * (word not in declared or word.islower() or word in given.named["type"]))
    promised = {one.name for part in SYNTAX.parts(SYNTAX.closed(prompt)) for one in (part, *part.members)}
    # A test of functions may lean on the solution's imports, and does not ask it for a collection of its own.
    if any(words[at + 1] == "(" or words[at] == "Solution" for at in free):
        known |= _COLLECTIONS - promised
        names -= _COLLECTIONS - promised
    methods = _own_methods(words, known)
    names -= _JUDGES - promised - methods - {word for before, word in pairwise(words) if before != "."}
    signatures = Signatures(given, given, names, by_value=True)
    closed = [name for name in names & given.named["type"].keys() if signatures.type(name).variants is None]
    obstacles = [f"the prompt's type {name} holds what cannot cross" for name in sorted(closed)]
    obstacles += (f"the prompt declares the trait {name}" for name in Items([prompt]).named["trait_item"])
    obstacles += [*_sharing(words, known), *_obstacles(words, free), *_function_values(words, free, methods)]
    return Plan(next(iter(obstacles), ""), tuple(sorted(names - _PRELUDE - {""})), closing, prompt=helpers)


def _own_methods(words: list[str], known: Collection[str]) -> set[str]:
    """Those of what the test builds by naming a type."""
    built, found = set(), set()
    types = {word for word in words if word[:1].isupper() and word not in known}
    ends = {words[at + 1]: _after_group(words, at + 2) for at, word in enumerate(words) if word == "fn"}
    types |= {name for name, end in ends.items() if words[end] == "->" and words[end + 1] in types}
    for at, word in enumerate(words):
        if word not in types or (word == "Solution" and words[at + 2] != "new"):
            continue
        end = at + 1
        if words[end : end + 2] == ["::", "<"] and ">" in words[end : end + 20]:
            end = words.index(">", end) + 1
        end = _after_group(words, end + 2 * (words[end] == "::"))
        while words[end] == "." and words[end + 1] in ("unwrap", "expect"):
            end = _after_group(words, end + 2)
        lead = [one for one in words[max(at - 4, 0) : at] if one not in ("&", "mut")]
        if words[end] == ".":
            found.add(words[end + 1])
        elif lead[-1:] == [":"] or (lead[-1:] == ["="] and words[end] in (";", "?")):
            built.update(lead[-2:-1])
    return found | {
        words[at + 2] for at, word in enumerate(words[:-2]) if word in built and words[at + 1] == "."
    }


def _after_group(words: list[str], at: int) -> int:
    """Past the brackets that open here, if any do."""
    depth = 0
    while at < len(words) - 2 and (depth or words[at] in ("(", "{")):
        depth += (words[at] in ("(", "{")) - (words[at] in (")", "}"))
        at += 1
        if not depth:
            break
    return min(at, len(words) - 2)


def _sharing(words: list[str], known: Collection[str]) -> Iterator[str]:
    if "stdin" in words or "File" in words or ("fs", "::") in pairwise(words):
        yield "it uses files or standard input, which it may share with the solution"
    for before, word in pairwise(words):
        if (word in _SHARED or word.startswith("Atomic")) and (word in known or before == "::"):
            yield f"it may share state with the solution through {word}"
    # LeetCode's trees are built of RefCell, but their tests look only at what a call gives back.
    if ("RefCell", "::") in pairwise(words) and "borrow" in words and "TreeNode" not in words:
        yield "it may share state with the solution through RefCell"


def _obstacles(words: list[str], free: list[int]) -> Iterator[str]:
    variables = {
        words[at] for at in free if words[at - 1] in ("let", "mut", "for", "|") or words[at + 1] == ":"
    }
    for at in free:
        before, word, after = words[at - 1 : at + 2]
        if after == "!" and word not in _MACROS:
            yield f"it uses the solution's macro {word}"
        elif after == "::" and word.islower() and words[at + 2] != "<" and word not in OWN_ROOTS:
            yield f"it uses the module {word}"
        elif (
            word.isupper() and len(word) > 1 and after not in ("::", "(", "{", "<") and word not in variables
        ):
            yield f"it reads the solution's constant {word}"
        elif after == "::" and words[at + 2].isupper() and len(words[at + 2]) > 1:
            yield f"it reads a constant of the solution's type {word}"
        elif before in ("dyn", "impl") and word[0].isupper():
            yield f"it implements or names the solution's trait or type {word}"


def _function_values(words: list[str], free: list[int], methods: Collection[str]) -> Iterator[str]:
    """Functions cross in neither direction, and iterators only from the solution."""
    lets = [at for at in free if words[at - 1] in ("let", "mut") and words[at + 1] == "="]
    functions = {words[at] for at in lets if words[at + 2] in _CLOSURES}
    functions |= {after for word, after in pairwise(words) if word == "fn"}
    callees = [at + 2 * (words[at + 1] == "::") for at in free if words[at] not in functions]
    callees += (at for at, word in enumerate(words) if word in methods and words[at - 1] == ".")
    calls = {at: list(_arguments(words, at + 1)) for at in callees if words[at + 1] == "("}
    passed = {start for at, spans in calls.items() for start, _ in spans if words[at].islower()}
    # A name that is only called or passed is no variable, so it is one of the solution's functions.
    variables = {words[at] for at in free if at not in passed and at not in calls}
    functions |= {words[at] for at in free if words[at].islower()} - variables
    results = {words[at] for at in lets if at + 2 in calls or words[at + 3 : at + 6 : 2] == ["::", "("]}
    results -= {words[at] for at in lets if words[at + 2] == words[at]}  # as in `let sum = sum(&v)`
    advanced = {words[at] for at in free if words[at + 1 : at + 3] == [".", "next"]}
    for at, spans in calls.items():
        is_result = words[at] in results and words[at - 1] not in (".", "::")
        if is_result or words[_after_group(words, at + 1)] == "(":
            yield "it calls a function that the solution may have returned"
        for start, end in spans:
            if _is_lazy(words, start, end, advanced):
                yield f"it passes {words[at]} an iterator that cannot be collected first"
            is_path = words[end - 2] == "::" and words[end - 1].islower()
            if words[start] in _CLOSURES or is_path or (end == start + 1 and words[start] in functions):
                yield f"it passes a function to {words[at]}"


def _is_lazy(words: list[str], start: int, end: int, advanced: Collection[str]) -> bool:
    """Whether an argument is an iterator that has no end, or that the test goes on with."""
    pairs = set(pairwise(words[start - 1 : end + 1]))
    if not pairs.isdisjoint(_ENDLESS):
        return (".", "take") not in pairs
    return (".", "by_ref") in pairs or (words[start - 1] == "mut" and words[start] in advanced)


def _arguments(words: list[str], opening: int) -> Iterator[tuple[int, int]]:
    """Where each starts and ends, less any `&` or `&mut`."""
    depth, start = 0, opening + 1
    for at in range(opening, len(words) - 2):
        depth += (words[at] in ("(", "[", "{")) - (words[at] in (")", "]", "}"))
        start += at == start and words[at] in ("&", "mut")
        if depth == 0 or (depth == 1 and words[at] == ","):
            yield start, at
            start = at + 1
        if depth == 0:
            return
