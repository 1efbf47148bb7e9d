"""Whether test code runs nothing that could check a program. In any doubt, it does run something."""

from functools import lru_cache

from tree_sitter import Node

from halubox_perl.syntax import PerlSyntax

_SUBS = ("subroutine_declaration_statement", "anonymous_subroutine_expression")
_CALLS = ("function_call_expression", "ambiguous_function_call_expression")
_BUILTINS = ("func0op_call_expression", "func1op_call_expression")
_ACTIONS = (
    *("method_call_expression", "coderef_call_expression", "require_expression", "eval_expression"),
    *("do_expression", "phaser_statement", "substitution_regexp", "goto_expression", "yadayada"),
)
_BUILDS_DATA = frozenset(("print", "say", "printf", "sprintf", "join", "split", "push", "srand", "scalar"))


@lru_cache(maxsize=1024)
def is_idle(test_code: str) -> bool:
    tree = PerlSyntax().parse(test_code)
    if tree is None or tree.root.has_error:  # text that does not parse alone may complete the solution's
        return False
    subs = {
        tree.text_of(node.child_by_field_name("name")): node.child_by_field_name("body")
        for node in tree.root.named_children
        if node.type == _SUBS[0]
    }
    entered: set[str] = set()
    waiting = [tree.root, *filter(None, (subs.get(name) for name in ("BEGIN", "END")))]
    while waiting:
        node = waiting.pop()
        called = _called(node)
        name = tree.text_of(called).removeprefix("&")
        if name in subs and name not in entered:
            entered.add(name)
            waiting += filter(None, [subs[name]])
        elif (called and name not in subs and name not in _BUILDS_DATA) or node.type in _ACTIONS:
            return False
        if node.type == "assignment_expression" and tree.text_of(node.child_by_field_name("left")) == "$?":
            return False
        if node.type not in _SUBS and node.type != "data_section":
            waiting += node.named_children
    return True


def _called(node: Node) -> Node | None:
    if node.type in _CALLS and not (node.parent and node.parent.type == "refgen_expression"):
        return node.child_by_field_name("function")
    if node.type in _BUILTINS:
        return node.children[0]
    return node if node.type == "bareword" else None
