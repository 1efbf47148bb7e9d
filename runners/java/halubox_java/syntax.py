"""Java as text."""

from tree_sitter import Node

from halubox_common.tree import Kind, TreeSyntax

_KINDS: dict[str, Kind] = {
    "import_declaration": "import",
    "package_declaration": "import",
    "class_declaration": "class",
    "interface_declaration": "class",
    "enum_declaration": "class",
    "record_declaration": "class",
    "method_declaration": "function",
    "constructor_declaration": "function",
    "field_declaration": "variable",
    "local_variable_declaration": "variable",
}


class JavaSyntax(TreeSyntax):
    grammar = "tree_sitter_java"
    strings = frozenset({"string_literal", "character_literal"})
    comments = frozenset({"line_comment", "block_comment"})

    def identify(self, node: Node) -> tuple[Kind, Node | None, Node | None]:
        kind = _KINDS.get(node.type, "statement")
        if kind == "statement":
            return kind, None, None
        named = node.child_by_field_name("declarator") or node
        return kind, named.child_by_field_name("name"), node.child_by_field_name("body")
