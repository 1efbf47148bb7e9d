"""JavaScript as text."""

from tree_sitter import Node

from halubox_common.tree import Kind, TreeSyntax

_KINDS: dict[str, Kind] = {
    "function_declaration": "function",
    "generator_function_declaration": "function",
    "method_definition": "function",
    "function_expression": "function",
    "generator_function": "function",
    "arrow_function": "function",
    "class_declaration": "class",
    "class": "class",
}


class JavaScriptSyntax(TreeSyntax):
    fence_tags = ("mjs", "cjs")
    grammar = "tree_sitter_javascript"
    strings = frozenset({"string", "template_string", "regex"})
    comments = frozenset({"comment", "html_comment", "hash_bang_line"})

    def identify(self, node: Node) -> tuple[Kind, Node | None, Node | None]:
        if node.type == "import_statement":
            return "import", None, None
        if node.type == "export_statement":
            node = node.child_by_field_name("declaration") or node
        if node.type in _KINDS:
            return _KINDS[node.type], node.child_by_field_name("name"), node.child_by_field_name("body")
        if node.type not in ("lexical_declaration", "variable_declaration") or not self.code_in(node):
            return "statement", None, None
        declarator = self.code_in(node)[0]
        name, value = declarator.child_by_field_name("name"), declarator.child_by_field_name("value")
        if value is not None and value.type in _KINDS:
            return _KINDS[value.type], name, value.child_by_field_name("body")
        return "variable", name, None
