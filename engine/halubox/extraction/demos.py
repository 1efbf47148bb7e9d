"""Removes the examples and tests that a model puts around its function. The benchmark brings its own."""

import re

from halubox.extraction.outline import Item

_SHOWS_OR_ASKS = frozenset(
    {"print", "console", "say", "input", "stdin", "STDIN", "assert", "__name__", "doctest", "unittest"}
    | {"main", "done_testing", "exit", "exports"}
)


def without_demos(items: list[Item], entry_point: str) -> list[Item]:
    """All that the function uses stays, and so does any statement that has nothing to do with it."""
    used = _used_by(entry_point, items)
    callers = {entry_point}
    kept = []
    is_defined = False
    for item in items:
        words = item.words()
        if item.kind == "import":
            is_demo = "Test" in words
        elif is_defined and item.kind == "variable" and item.name != entry_point and callers & _called(item):
            # Even if the function seems to use it: that is a local of the same name.
            is_demo = True
        elif item.name in used:
            is_demo = False
        elif item.is_definition:
            holds_it = item.kind == "class" and not is_defined
            is_demo = item.name == "main" or not (holds_it or callers.isdisjoint(words))
        else:
            is_noisy = is_defined and not _SHOWS_OR_ASKS.isdisjoint(words)
            is_demo = is_noisy or is_require(item) or not callers.isdisjoint(words)
        is_defined |= item.name == entry_point
        if not is_demo:
            kept.append(item)
        elif item.name:
            callers.add(item.name)
    return kept


def is_require(item: Item) -> bool:
    return item.kind == "variable" and "require(" in item.masked


def _called(item: Item) -> set[str]:
    return set(re.findall(r"\b(\w++)\(", item.masked))


def _used_by(entry_point: str, items: list[Item]) -> set[str]:
    uses: dict[str, set[str]] = {}
    for item in items:
        if item.name and item.name != "main":
            uses.setdefault(item.name, set()).update(item.words())
    used = {entry_point}
    waiting = [entry_point]
    while waiting:
        fresh = {name for name in uses.get(waiting.pop(), ()) if name in uses} - used
        used |= fresh
        waiting.extend(fresh)
    return used
