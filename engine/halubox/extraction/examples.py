"""Removes the examples and tests that a model puts around its function. The benchmark brings its own."""

from collections.abc import Collection, Sequence

from halubox.runner import Part, Syntax

MOST_PARTS = 200


def without_examples(source: str, syntax: Syntax, tested: Collection[str]) -> str:
    """An example is a top-level statement that prints, asserts, reads input or exits, itself or through
    a function. Whatever the `tested` names need stays, and no line moves."""
    outline = syntax.outline(source)
    if not (outline and outline.parses and len(outline.parts) <= MOST_PARTS):
        return source
    parts = outline.parts
    wanted = {name for part in parts for name in part.defines if name in tested}
    wanted |= {part.name for part in parts if any(member.name in tested for member in part.members)}
    statements = [part for part in parts if part.kind in ("statement", "variable")]
    if not (wanted and statements):
        return source
    reach = {part: _reach(part, parts, wanted) for part in statements}
    kept = _needed(parts, reach, wanted)
    loose = [part for part in statements if part not in kept]
    examples = _with_their_variables(
        {part for part in loose if any(one.shows for one in reach[part])}, loose, parts
    )
    for part in sorted(examples, key=lambda part: -part.start):
        rest = source[part.end :]
        rest = rest.lstrip(" ").removeprefix(";").lstrip(" ")
        source = source[: part.start] + "\n" * source.count("\n", part.start, part.end) + rest
    return source


def _reach(statement: Part, parts: Sequence[Part], wanted: set[str]) -> list[Part]:
    """The statement, and the functions and classes that it may run, short of those under test."""
    unseen = {
        part.name: part for part in parts if part.kind in ("function", "class") and part.name not in wanted
    }
    found = [statement]
    for part in found:
        found += [unseen.pop(name) for name in part.uses if name in unseen]
    return found


def _needed(parts: Sequence[Part], reach: dict[Part, list[Part]], wanted: set[str]) -> set[Part]:
    """What defines the wanted names and those that they use, and what may change a variable among them."""
    variables = {name for part in reach for name in part.defines}
    variables |= {name for part in parts if part.kind == "function" for name in part.defines - {part.name}}
    changes = {
        part: variables & {name for one in run for name in one.may_change} for part, run in reach.items()
    }
    names, kept = set(wanted), set[Part]()
    while fresh := [p for p in parts if p not in kept and names & (p.defines | changes.get(p, set()))]:
        kept.update(fresh)
        names.update(*(part.uses for part in fresh))
    return kept


def _with_their_variables(examples: set[Part], loose: list[Part], parts: Sequence[Part]) -> set[Part]:
    """Adds the statements that use an example's variables, and the variables that only examples use."""
    while True:
        gone = {name for part in examples for name in part.defines}
        shown = {name for part in examples for name in part.uses}
        used = {name for part in parts if part not in examples for name in part.uses}
        more = [
            part
            for part in loose
            if part not in examples
            and (part.uses & gone or (part.defines & shown and not part.defines & used))
        ]
        if not more:
            return examples
        examples.update(more)
