"""Python as text. Unlike `ast`, this grammar reads text that is cut off, and that of any version."""

from tree_sitter import Node

from halubox_common.tree import Kind, Tree, TreeSyntax

_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
_DEFINITIONS: dict[str, Kind] = {"function_definition": "function", "class_definition": "class"}


class PythonSyntax(TreeSyntax):
    fence_tags = ("py3", "python2", "pypy", "pypy3")
    grammar = "tree_sitter_python"
    strings = frozenset({"string"})

    def identify(self, node: Node) -> tuple[Kind, Node | None, Node | None]:
        node = node.child_by_field_name("definition") or node  # behind its decorators
        if node.type in _IMPORTS:
            return "import", None, None
        if node.type in _DEFINITIONS:
            return _DEFINITIONS[node.type], node.child_by_field_name("name"), node.child_by_field_name("body")
        inner = _expression(node)
        target = inner.child_by_field_name("left") if inner.type == "assignment" else None
        if target is None or target.type != "identifier":
            return "statement", None, None
        value = inner.child_by_field_name("right")
        return "function" if value is not None and value.type == "lambda" else "variable", target, None

    def is_unwritten(self, tree: Tree, body: Node) -> bool:
        kinds = {_expression(statement).type for statement in self.code_in(body)}
        return kinds <= {"pass_statement", "ellipsis", "string"}


def _expression(statement: Node) -> Node:
    return statement.children[0] if statement.type == "expression_statement" else statement
