"""Tells a name or package that only the test code needs from one that the solution owes it."""

import re

from tree_sitter import Node

from halubox.runner import Program
from halubox_common.blame import only_the_test_names
from halubox_common.tree import Tree
from halubox_js.syntax import JavaScriptSyntax

_MISSING_NAME = re.compile(r"([\w$]+) is not defined")
_MISSING_PACKAGE = re.compile(r"Cannot find (?:module|package) '([^./'][^']*)'")
# What test code calls after forgetting to load it.
_TEST_WORDS = (
    *("assert", "expect", "describe", "it", "test"),
    *("before", "after", "beforeEach", "afterEach", "require"),
)


def is_tests_own_mistake(message: str, program: Program) -> bool:
    """For an error that arose in the test code."""
    if package := _MISSING_PACKAGE.match(message):
        return package[1] not in program.source
    missing, syntax = _MISSING_NAME.fullmatch(message), JavaScriptSyntax()
    tree = syntax.parse(program.test_code or "") if missing else None
    if missing is None or tree is None or not only_the_test_names(missing[1], program, syntax):
        return False
    defined = {part.name for part in syntax.parts(program.source)}
    uses = (node for node in tree.walk() if node.type == "identifier" and tree.text_of(node) == missing[1])
    return missing[1] in _TEST_WORDS or not any(_may_be_tested(tree, use, defined) for use in uses)


def _may_be_tested(tree: Tree, use: Node, defined: set[str]) -> bool:
    """It is called, renamed or handed to a check, and does not merely make the solution's arguments."""
    outer = use.parent
    while outer:
        if outer.type == "arguments" and tree.text_of(outer.prev_named_sibling) in defined:
            return False
        outer = outer.parent
    kinds = ("call_expression", "new_expression", "arguments", "variable_declarator", "assignment_expression")
    parent = use.parent
    if parent and parent.type == "member_expression":  # A static method, as in `Stack.of(1)`.
        return tree.text_of(use)[0].isupper()
    return parent is not None and parent.type in kinds
