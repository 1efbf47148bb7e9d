"""Whether test code runs nothing that could check a program. In any doubt, it does run something."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from halubox_js.syntax import JavaScriptSyntax

_DECLARATIONS = ("function_declaration", "generator_function_declaration")
_FUNCTIONS = (
    *_DECLARATIONS,
    "function_expression",
    "generator_function",
    "arrow_function",
    "method_definition",
)
_ACTIONS = ("throw_statement", "decorator", "using_declaration")
_CHANGES = ("assignment_expression", "augmented_assignment_expression", "update_expression")
_LITERALS = ("string", "template_string", "number", "array", "new_expression", "call_expression")
# These are matched against the text of one node.
_BUILDS_DATA = re.compile(
    rb"Math\.\w+|Object\.(?:freeze|keys|values|entries)|JSON\.stringify|console\.(?:log|info)|Date\.now"
    rb"|BigInt|Number|String|Symbol|Map|Set|Date|RegExp|(?:(?:Int|Uint|Float)\d\d?)?Array|createRequire"
)
_DATA_METHODS = (b"repeat", b"fill", b"split", b"join", b"concat", b"slice", b"reverse", b"trim")
_EXPORT = re.compile(rb"module\.exports(?:\.\w+)?|(?:exports|globalThis|global)\.\w+")
_CALLED_UNSEEN = re.compile(rb"(?:static\s+)?[gs]et\s|\*?\s*\[|(?:toString|valueOf|toJSON|then)\b")


@lru_cache(maxsize=1024)
def is_idle(test_code: str) -> bool:
    tree = JavaScriptSyntax().parse(test_code)
    # Text that does not parse alone may complete the solution's.
    return tree is not None and not tree.root.has_error and _Walk(tree.root).is_idle()


def _text(node: Node | None) -> bytes:
    return (node and node.text) or b""


def _is_package(source: Node | None) -> bool:
    """A file that came with the test may run checks as it loads."""
    return source is not None and source.type == "string" and _text(source)[1:2] not in (b".", b"/")


class _Walk:
    """Visits what the top level evaluates, and the bodies of the functions that it calls by name."""

    def __init__(self, root: Node) -> None:
        self._waiting = [root]
        self._functions: dict[bytes, Node] = {}
        self._defined: set[Node] = set()
        self._entered: set[Node] = set()
        self._declared = {b"require"}
        self._mentioned: set[bytes] = set()

    def is_idle(self) -> bool:
        while self._waiting:
            node = self._waiting.pop()
            if self._acts(node):
                return False
            if node.type not in _FUNCTIONS and node.type != "import_statement":
                self._waiting += reversed(node.named_children)
        # With no function left uncalled, merely reading a name of the solution's may be the check.
        return bool(self._defined - self._entered) or self._mentioned <= self._declared

    def _acts(self, node: Node) -> bool:
        kind, field = node.type, node.child_by_field_name
        if kind == "identifier":
            self._mentioned.add(_text(node))
        elif kind in _FUNCTIONS:
            self._defined.add(node)
            return self._bind(field("name"), node) if kind in _DECLARATIONS else False
        elif kind == "variable_declarator":
            return self._bind(field("name"), field("value"))
        elif kind in ("call_expression", "new_expression"):
            return self._call_acts(field("function") or field("constructor"), field("arguments"))
        elif kind in _CHANGES:
            target = field("left") or field("argument")
            if target and target.type == "identifier":
                return _text(target) in self._functions
            return not _EXPORT.fullmatch(_text(target))
        elif kind in ("import_statement", "export_statement"):
            return field("source") is not None and not _is_package(field("source"))
        elif kind == "object":
            members = (
                member for member in node.named_children if member.type in ("method_definition", "pair")
            )
            return any(_CALLED_UNSEEN.match(self._head(member)) for member in members)
        return kind in _ACTIONS

    def _head(self, member: Node) -> bytes:
        """Such as `get name`: the member's words before its value."""
        return b" ".join(_text(child)[:20] for child in member.children[:-1][:2])

    def _bind(self, target: Node | None, value: Node | None) -> bool:
        """True if that leaves in doubt which function a name stands for."""
        names = list(_names(target))
        if any(
            name in self._functions or _BUILDS_DATA.fullmatch(name)
            for name in names
            if name != b"createRequire"
        ):
            return True
        if target and target.type == "identifier" and value and value.type in _FUNCTIONS:
            if names[0] in self._declared:
                return True
            self._functions[names[0]] = value
        self._declared.update(names)
        return False

    def _call_acts(self, callee: Node | None, arguments: Node | None) -> bool:
        if callee is None:
            return True
        name = _text(callee) if callee.end_byte - callee.start_byte < 200 else b""
        if name == b"require" or callee.type == "import":
            return not (arguments and arguments.named_children and _is_package(arguments.named_children[0]))
        if function := self._functions.get(name):
            if function in self._entered:
                return False
            self._entered.add(function)
            parameters = function.child_by_field_name("parameters") or function.child_by_field_name(
                "parameter"
            )
            self._waiting += filter(None, (function.child_by_field_name("body"), parameters))
            return self._bind(parameters, None)
        owner = callee.child_by_field_name("object")
        if owner and owner.type in _LITERALS:
            return _text(callee.child_by_field_name("property")) not in _DATA_METHODS
        return not _BUILDS_DATA.fullmatch(name)


def _names(pattern: Node | None) -> Iterator[bytes]:
    waiting = [pattern] if pattern else []
    while waiting:
        node = waiting.pop()
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            yield _text(node)
        waiting += node.named_children
