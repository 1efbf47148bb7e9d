"""Rewrites test code so that shim/Halubox/Watch.pm sees its calls and comparisons. No line moves."""

from collections.abc import Iterator

from msgspec import structs

from halubox.runner import Program
from halubox_common.difference import Edit, edited
from halubox_common.tree import Tree
from halubox_perl.syntax import PerlSyntax

# Calls that are compiled from here on go through DB::sub. The solution's own do not, and keep their speed.
_FOLLOW_CALLS = ";BEGIN { $^P |= 1 }"
_EQUALITIES = ("==", "!=", "eq", "ne")


def watched(program: Program) -> Program:
    code = program.test_code or ""
    tree = PerlSyntax().parse(code)
    if tree and not tree.root.has_error:
        code = edited(code, list(_edits(tree)))
    # On the solution's last line it could be a part of a comment, and before POD it would undo that.
    start = code.find("\n", code.find("\n=cut") + 1) + 1 if code.startswith("=") else 0
    return structs.replace(program, test_code=code[:start] + _FOLLOW_CALLS + code[start:])


def _edits(tree: Tree) -> Iterator[Edit]:
    for node in tree.walk(PerlSyntax.strings):
        if node.type != "equality_expression":
            continue
        operator = node.child_by_field_name("operator")
        if operator and tree.text_of(operator) in _EQUALITIES:
            (start, end), (before, after) = tree.span(node), tree.span(operator)
            yield Edit(start, start, " Halubox::Watch::left(scalar(")
            yield Edit(before, after, f")) {tree.text_of(operator)} Halubox::Watch::right(scalar(")
            yield Edit(end, end, "))")
