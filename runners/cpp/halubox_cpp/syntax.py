"""C++ as text."""

from tree_sitter import Node

from halubox_common.tree import Kind, TreeSyntax

_IMPORTS = ("preproc_include", "using_declaration", "preproc_call")
_CLASSES = ("class_specifier", "struct_specifier", "union_specifier", "namespace_definition")
_VARIABLES = ("declaration", "field_declaration", "type_definition", "preproc_def", "alias_declaration")


def _declared(node: Node) -> Node:
    """The name inside pointers, references, parameters and scopes."""
    while inner := node.child_by_field_name("declarator") or node.child_by_field_name("name"):
        node = inner
        if node.type == "reference_declarator" and node.named_children:
            node = node.named_children[-1]
    return node


class CppSyntax(TreeSyntax):
    fence_tags = ("c", "hpp", "c++11", "c++14", "c++17", "c++20", "cpp17")
    grammar = "tree_sitter_cpp"
    strings = frozenset({"string_literal", "raw_string_literal", "char_literal", "system_lib_string"})

    def identify(self, node: Node) -> tuple[Kind, Node | None, Node | None]:
        while node.type == "template_declaration":
            node = node.named_children[-1]
        if node.type in _IMPORTS:
            return "import", None, None
        if node.type in _CLASSES:
            return "class", node.child_by_field_name("name"), node.child_by_field_name("body")
        if node.type == "function_definition":
            return "function", _declared(node), node.child_by_field_name("body")
        return ("variable", _declared(node), None) if node.type in _VARIABLES else ("statement", None, None)

    def only_defines(self, text: str) -> bool:
        """A test framework's macro reads as a function without a type, or as a statement."""
        tree = self.parse(text)
        if tree is None or tree.root.has_error:
            return False
        kinds = ((self.identify(node)[0], node) for node in self.code_in(tree.root))
        return not any(
            kind == "statement"
            or (node.type == "function_definition" and not node.child_by_field_name("type"))
            for kind, node in kinds
        )
