"""Rewrites test code so that shim/watch.cjs sees its calls and comparisons. No line moves."""

from collections.abc import Iterator

from msgspec import structs
from tree_sitter import Node

from halubox.runner import Program
from halubox_common.difference import Edit, edited
from halubox_common.tree import Tree
from halubox_js.syntax import JavaScriptSyntax

_WATCH = "__haluboxWatch"
_EQUALITIES = ("===", "==", "!==", "!=")
# These mean something else once they are passed around.
_LEFT_ALONE = ("eval", "require")


def watched(program: Program) -> Program | None:
    """None if the test code does not parse on its own."""
    tree = JavaScriptSyntax().parse(program.test_code or "")
    if tree is None or tree.root.has_error:
        return None
    edits = [edit for node in tree.walk() for edit in _edits(tree, node)]
    return structs.replace(program, test_code=edited(tree.text, edits))


def _edits(tree: Tree, node: Node) -> Iterator[Edit]:
    field = node.child_by_field_name
    if node.type == "call_expression" and (callee := field("function")) and not _is_optional(node):
        start, end = tree.span(callee)
        owner, member = callee.child_by_field_name("object"), callee.child_by_field_name("property")
        if callee.type == "identifier" and tree.text_of(callee) not in _LEFT_ALONE:
            yield Edit(start, end, f'{_WATCH}.callee({tree.text_of(callee)}, "{tree.text_of(callee)}")')
        elif owner and owner.type != "super" and member and member.type == "property_identifier":
            name = tree.text_of(owner) if owner.type == "identifier" else ""
            yield Edit(start, start, f"{_WATCH}.owner(")
            yield Edit(tree.span(owner)[1], tree.span(owner)[1], f', "{name}")')
    elif node.type == "binary_expression" and (left := field("left")) and (right := field("right")):
        operator = tree.text_of(field("operator"))
        if operator in _EQUALITIES or (operator == "-" and _is_distance(tree, node)):
            for side, operand in (("left", left), ("right", right)):
                start, end = tree.span(operand)
                yield Edit(start, start, f" {_WATCH}.{side}(")
                yield Edit(end, end, ")")


def _is_optional(call: Node) -> bool:
    """`a?.b()` must be able to stop short."""
    link: Node | None = call
    while link and link.type in ("call_expression", "member_expression", "subscript_expression"):
        if any(child.type in ("optional_chain", "?.") for child in link.children):
            return True
        link = link.children[0]
    return False


def _is_distance(tree: Tree, subtraction: Node) -> bool:
    """As in `Math.abs(found - expected) < 1e-6`."""
    call = subtraction.parent and subtraction.parent.parent
    return call is not None and tree.text_of(call.child_by_field_name("function")) == "Math.abs"
