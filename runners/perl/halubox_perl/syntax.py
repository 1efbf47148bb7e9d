"""Perl as text."""

from tree_sitter import Node

from halubox_common.tree import Kind, Tree, TreeSyntax

_IMPORTS = ("use_statement", "use_version_statement", "package_statement")


class PerlSyntax(TreeSyntax):
    grammar = "tree_sitter_perl"
    strings = frozenset(
        {
            *("string_literal", "interpolated_string_literal", "command_string", "heredoc_content"),
            *("quoted_word_list", "quoted_regexp", "match_regexp", "substitution_regexp"),
            *("transliteration_expression", "data_section"),
        }
    )
    comments = frozenset({"comment", "pod"})

    def identify(self, node: Node) -> tuple[Kind, Node | None, Node | None]:
        if node.type in _IMPORTS:
            return "import", None, None
        if node.type == "subroutine_declaration_statement":
            return "function", node.child_by_field_name("name"), node.child_by_field_name("body")
        inner = node.named_children[0] if node.type == "expression_statement" else node
        declaration = inner.child_by_field_name("left") or inner
        if declaration.type == "variable_declaration":
            variable = declaration.child_by_field_name("variable")
            return "variable", variable.named_child(0) if variable and variable.named_children else None, None
        return "statement", None, None

    def is_unwritten(self, tree: Tree, body: Node) -> bool:
        return all(tree.text_of(statement) == "..." for statement in self.code_in(body))
