"""Reads a solution's functions and types, and spells their signatures anew from a closed set of words."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from tree_sitter import Node

from halubox.runner.grammar import Tree, field
from halubox_rust.syntax import SYNTAX, TYPES, name_of

PRIMITIVES = "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize".split()
_STANDARD = {
    0: [*PRIMITIVES, "String", "Ordering", "ParseIntError", "ParseFloatError", "Duration", "Path", "PathBuf"],
    1: "Vec VecDeque LinkedList BinaryHeap BTreeSet HashSet Option Box Rc Arc RefCell Reverse Cow"
    " Range RangeInclusive".split(),
    2: ["HashMap", "BTreeMap", "Result"],
}
"""By their number of type arguments."""
_OPERATORS = [name + end for name in "Add Sub Mul Div Rem Neg Not".split() for end in ("", "Assign")]
_TRAITS = {name: f"::std::ops::{name}" for name in _OPERATORS} | {
    "Iterator": "::std::iter::Iterator",
    "FromStr": "::std::str::FromStr",
    "From": "::std::convert::From",
    "TryFrom": "::std::convert::TryFrom",
}
"""Those whose methods are read from the solution's `impl`."""
SHOWN_ERROR, ITERATOR, SHOWN = "::halubox::ShownError", "::halubox::Remote", "impl fmt::Display"
_DEEPEST = 12
Item = tuple[Tree, Node]
Scope = dict[str, str]
"""What `Self`, type parameters and associated types stand for."""


class CannotCross(Exception):
    pass


@dataclass(frozen=True)
class Conversion:
    """How a parameter that takes many types crosses as one. In `crosses_as`, {} is the bound's argument."""

    declared: str
    crosses_as: str
    before: str
    """The call that the test's side makes on the argument."""
    after: str = ""


_ITERABLE = Conversion(
    "impl IntoIterator<Item = {}>", "Vec<{}>", ".into_iter().collect::<Vec<_>>()", ".into_iter()"
)
_CONVERSIONS = {
    "IntoIterator": _ITERABLE,
    "Iterator": _ITERABLE,
    "Into": Conversion("impl Into<{}>", "{}", ".into()"),
    "AsRef": Conversion("impl AsRef<{}>", "&{}", ".as_ref()"),
}
_MET_BY_ANY = {"AsRef<str>", "Into<String>", "Into<f64>"}
"""The shim's stand-in for a type parameter has these, so the test can still give the type argument."""
_DISPLAYED = Conversion("&dyn fmt::Display", "&String", ".to_string()")


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[str, ...]
    returns: str = "()"
    generics: tuple[str, ...] = ()
    has_self: bool = False
    conversions: tuple[tuple[int, Conversion], ...] = ()
    """By the parameter's index."""


@dataclass(frozen=True)
class Impl:
    owner: str
    """As it is spelled, with its arguments."""
    generics: tuple[str, ...]
    functions: tuple[Function, ...]
    trait: str = ""
    associated: str = ""


@dataclass
class Type:
    name: str
    generics: tuple[str, ...]
    lifetimes: int
    is_enum: bool
    traits: set[str]
    derived: set[str]
    variants: dict[str, dict[str, str]] | None = None
    """The types of each one's fields, or None if its objects stay with the solution. A struct has one."""

    @property
    def spelled(self) -> str:
        return self.name + f"<{', '.join(self.generics)}>" * bool(self.generics)


def _word(name: str) -> str:
    if not re.fullmatch(r"(?:r#)?[^\W\d]\w*", name):
        raise CannotCross
    return name


def _children(node: Node, name: str, *kinds: str) -> list[Node]:
    inner = node.child_by_field_name(name)
    return [child for child in (SYNTAX.code_in(inner) if inner else ()) if not kinds or child.type in kinds]


def _generics(tree: Tree, node: Node) -> tuple[str, ...]:
    return tuple(_word(name_of(tree, one)) for one in _children(node, "type_parameters", "type_parameter"))


def _is_displayed(tree: Tree, node: Node, kind: str) -> bool:
    return node.type == kind and name_of(tree, field(node, "trait")) == "Display"


def _bounds_on(tree: Tree, function: Node, kind: Node) -> list[Node]:
    """Of an `impl` type, or of a type parameter that the signature uses only here."""
    if kind.type == "abstract_type":
        return [field(kind, "trait")]
    name = tree.text_of(kind)
    signature = (
        *function.children_by_field_name("parameters"),
        *function.children_by_field_name("return_type"),
    )
    if (
        kind.type != "type_identifier"
        or sum(
            one.type == kind.type and tree.text_of(one) == name
            for top in signature
            for one in tree.walk(top=top)
        )
        != 1
    ):
        return []
    clauses = (one for where in function.children if where.type == "where_clause" for one in where.children)
    return [
        bound
        for one in (*_children(function, "type_parameters"), *clauses)
        if name == tree.text_of(one.child_by_field_name("name") or one.child_by_field_name("left"))
        for bound in _children(one, "bounds")
    ]


class Items:
    """What some sources define. The first of a name counts, and the top level comes before modules."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.named = defaultdict[str, dict[str, Item]](dict)
        """By their kind of node."""
        self.impls = defaultdict[str, list[Item]](list)
        waiting = [(tree, tree.root) for text in texts if (tree := SYNTAX.parse(text))]
        for tree, block in waiting:
            for node in SYNTAX.code_in(block):
                if node.type == "impl_item":
                    self.impls[name_of(tree, node)].append((tree, node))
                elif node.type == "mod_item":
                    waiting += [(tree, body) for body in node.children_by_field_name("body")]
                elif node.child_by_field_name("name"):
                    kind = "type" if node.type in TYPES else node.type
                    self.named[kind].setdefault(name_of(tree, node), (tree, node))

    def methods(self, name: str) -> set[str]:
        return {name_of(tree, one) for tree, node in self.impls[name] for one in _children(node, "body")}

    def traits(self, name: str) -> set[str]:
        """Those that are implemented by hand."""
        return {
            name_of(tree, one)
            for tree, node in self.impls[name]
            for one in node.children_by_field_name("trait")
        }


class Signatures:
    """`names` are those in the test, where a field's begins with a dot. `given` is the prompt's."""

    def __init__(self, own: Items, given: Items, names: Collection[str], *, by_value: bool) -> None:
        self.own, self.given, self.names, self._by_value = own, given, names, by_value
        self.types: dict[str, Type] = {}
        """Those that the signatures so far have needed."""

    def type(self, name: str) -> Type:
        if name in self.types:
            return self.types[name]
        tree, node = self.given.named["type"].get(name) or self.own.named["type"][_word(name)]
        derived, before = set[str](), node.prev_named_sibling
        while before and before.type in ("attribute_item", *SYNTAX.comments):
            derived |= {tree.text_of(one) for one in tree.walk(top=before) if one.type == "identifier"}
            before = before.prev_named_sibling
        lifetimes = len(_children(node, "type_parameters", "lifetime_parameter"))
        traits, is_enum = derived | self.own.traits(name), node.type == "enum_item"
        found = self.types[name] = Type(name, _generics(tree, node), lifetimes, is_enum, traits, derived)
        fields = {f".{name_of(tree, one)}" for one in _children(node, "body", "field_declaration")}
        # Otherwise a method's every call would carry all of the object's contents.
        is_open = not fields or "Copy" in traits or not fields.isdisjoint(self.names)
        if is_open or self._by_value or name in self.given.named["type"]:
            scope = {"Self": found.spelled} | {generic: generic for generic in found.generics}
            variants = _children(node, "body", "enum_variant") if is_enum else [node]
            with suppress(CannotCross):
                found.variants = {
                    _word(name_of(tree, one)): self._fields(tree, one, scope) for one in variants
                }
        return found

    def _fields(self, tree: Tree, variant: Node, scope: Scope) -> dict[str, str]:
        named = {
            _word(name_of(tree, one)): field(one, "type")
            for one in _children(variant, "body", "field_declaration")
        }
        ordered = (
            one
            for body in variant.children_by_field_name("body")
            for one in body.children_by_field_name("type")
        )
        fields = named or {str(index): one for index, one in enumerate(ordered)}
        return {name: self._spell(tree, one, scope) for name, one in fields.items()}

    def _spell(self, tree: Tree, node: Node, scope: Scope, depth: int = 0) -> str:
        """Raises CannotCross for a type that neither the shim nor the solution's definitions explain."""

        def inner(child: Node) -> str:
            return self._spell(tree, child, scope, depth + 1)

        if depth > _DEEPEST:
            raise CannotCross
        if (text := tree.text_of(node)) in scope:
            return scope[text]
        match node.type:
            case "unit_type" | "tuple_type":
                return f"({''.join(f'{inner(child)},' for child in SYNTAX.code_in(node))})"
            case "reference_type":
                is_mutable = any(child.type == "mutable_specifier" for child in node.children)
                return "&" + "mut " * is_mutable + inner(field(node, "type"))
            case "array_type":
                length = tree.text_of(node.child_by_field_name("length"))
                if constant := self.own.named["const_item"].get(length):
                    length = constant[0].text_of(field(constant[1], "value"))
                if re.fullmatch(r"[0-9_]*", length):
                    return f"[{inner(field(node, 'element'))}{f'; {length}' * bool(length)}]"
            case "primitive_type" | "type_identifier" | "scoped_type_identifier" | "generic_type":
                given = [one for one in _children(node, "type_arguments") if one.type != "lifetime"]
                return self._named(name_of(tree, node), tree, given, scope, depth + 1)
        raise CannotCross

    def _named(self, name: str, tree: Tree, given: list[Node], scope: Scope, depth: int) -> str:
        arguments = []
        for index, node in enumerate(given):
            try:
                arguments.append(self._spell(tree, node, scope, depth))
            except CannotCross:
                if (name, index) != ("Result", 1):
                    raise
                arguments.append(SHOWN_ERROR)
        alias = self.own.named["type_item"].get(name)
        if alias and len(generics := _generics(*alias)) == len(arguments):
            return self._spell(
                alias[0], field(alias[1], "type"), dict(zip(generics, arguments, strict=True)), depth
            )
        arguments += [SHOWN_ERROR] * (name == "Result" and len(arguments) == 1)  # as in io::Result
        if name in self.own.named["type"] or name in self.given.named["type"]:
            self.type(name)
        elif name not in _STANDARD.get(len(arguments), ()):
            raise CannotCross
        return name + f"<{', '.join(arguments)}>" * bool(arguments)

    def function(self, tree: Tree, node: Node, scope: Scope) -> Function:
        generics, parameters, has_self = _generics(tree, node), [], False
        scope, conversions = scope | {generic: generic for generic in generics}, []
        for one in _children(node, "parameters", "parameter", "self_parameter"):
            marks = {child.type for child in one.children}
            has_self |= "self" in marks
            if one.type == "self_parameter":
                parameters.append(
                    ("&" + "mut " * ("mutable_specifier" in marks)) * ("&" in marks) + scope.get("Self", "")
                )
                continue
            if conversion := self._conversion(tree, node, field(one, "type"), scope):
                conversions.append((len(parameters), conversion))
                parameters.append(conversion.crosses_as)
                generics = tuple(name for name in generics if name != tree.text_of(field(one, "type")))
                continue
            for part in tree.walk(top=field(one, "type")):
                if part.type == "abstract_type":
                    generics += (scope.setdefault(tree.text_of(part), f"Impl{len(scope)}"),)
            parameters.append(self._spell(tree, field(one, "type"), scope))
        returns = node.child_by_field_name("return_type")
        spelled = self._returned(tree, returns, scope) if returns else "()"
        name, generics = _word(name_of(tree, node)), tuple(dict.fromkeys(generics))
        return Function(name, tuple(parameters), spelled, generics, has_self, tuple(conversions))

    def _conversion(self, tree: Tree, function: Node, kind: Node, scope: Scope) -> Conversion | None:
        if kind.type == "reference_type" and _is_displayed(tree, field(kind, "type"), "dynamic_type"):
            return _DISPLAYED
        bounds = [
            one for one in _bounds_on(tree, function, kind) if tree.text_of(one) not in ("Copy", "Clone")
        ]
        # A further bound, such as Debug, could tell the converted value from the test's.
        for bound in bounds if len(bounds) == 1 and tree.text_of(bounds[0]) not in _MET_BY_ANY else ():
            found, given = _CONVERSIONS.get(name_of(tree, bound)), _children(bound, "type_arguments")
            if found and len(given) == 1:
                argument = field(given[0], "type") if given[0].type == "type_binding" else given[0]
                spelled = self._spell(tree, argument, scope)
                return replace(
                    found,
                    declared=found.declared.format(spelled),
                    crosses_as=found.crosses_as.format(spelled),
                )
        return None

    def _returned(self, tree: Tree, node: Node, scope: Scope) -> str:
        if _is_displayed(tree, node, "abstract_type"):
            return SHOWN
        if tree.text_of(node).replace(" ", "").startswith(("implIterator<", "Box<dynIterator<")):
            for item in (one for one in tree.walk(top=node) if one.type == "type_binding"):
                return f"{ITERATOR}<{self._spell(tree, field(item, 'type'), scope)}>"
        return self._spell(tree, node, scope)

    def impls(self, kind: Type) -> Iterator[Impl]:
        """With the methods that the test may call. Those of the solution's own traits become inherent."""
        for tree, node in self.own.impls[kind.name]:
            with suppress(CannotCross):
                yield self._impl(tree, node)

    def _impl(self, tree: Tree, node: Node) -> Impl:
        generics, trait = _generics(tree, node), node.child_by_field_name("trait")
        scope = {generic: generic for generic in generics}
        scope["Self"] = self._spell(tree, field(node, "type"), scope)
        associated = {
            _word(name_of(tree, one)): field(one, "type") for one in _children(node, "body", "type_item")
        }
        scope |= {f"Self::{name}": self._spell(tree, one, scope) for name, one in associated.items()}
        methods = {name_of(tree, one): (tree, one) for one in _children(node, "body", "function_item")}
        impl = Impl(scope["Self"], generics, ())
        if trait and (own := self.own.named["trait_item"].get(name_of(tree, trait))):
            methods = {
                name_of(own[0], one): (own[0], one) for one in _children(own[1], "body", "function_item")
            } | methods
        elif trait and name_of(tree, trait) in _TRAITS:
            arguments = ", ".join(self._spell(tree, one, scope) for one in _children(trait, "type_arguments"))
            return replace(
                impl,
                functions=tuple(self.function(*method, scope) for method in methods.values()),
                trait=f"{_TRAITS[name_of(tree, trait)]}<{arguments}>",
                associated="".join(f"type {name} = {scope[f'Self::{name}']};" for name in associated),
            )
        elif trait:
            raise CannotCross
        functions = []
        for name in sorted(methods.keys() & self.names):
            with suppress(CannotCross):
                functions.append(self.function(*methods[name], scope))
        return replace(impl, functions=tuple(functions))
