"""Writes both ends of the link for a solution: the server that follows it, and the stand-ins for its test."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from halubox.runner import Program
from halubox_rust.signatures import (
    ITERATOR,
    PRIMITIVES,
    SHOWN,
    SHOWN_ERROR,
    CannotCross,
    Function,
    Impl,
    Items,
    Signatures,
    Type,
)

_IMPORTS = "use ::halubox::usual::*; use ::halubox::{Get as _, Put as _};"
_DERIVED = {"Debug", "Clone", "Copy", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"}
_ALWAYS_DERIVED = {"Clone", "Copy", "PartialEq", "Eq", "Hash"}
"""For a type that crosses by value, so that the solution has no say in what is equal."""
_FORWARDED = {
    "clone::Clone": [Function("clone", ("&Self",), "Self", has_self=True)],
    "default::Default": [Function("default", (), "Self")],
    "cmp::PartialEq": [Function("eq", ("&Self", "&Self"), "bool", has_self=True)],
    "cmp::PartialOrd": [Function("partial_cmp", ("&Self", "&Self"), "Option<Ordering>", has_self=True)],
    "cmp::Ord": [Function("cmp", ("&Self", "&Self"), "Ordering", has_self=True)],
    "fmt::Debug": [Function("fmt", ("&Self",), "String", has_self=True)],
    "fmt::Display": [Function("fmt", ("&Self",), "String", has_self=True)],
    "cmp::Eq": [],
    "error::Error": [],
}
_NODES = {("next", "val"): "list_node", ("left", "right", "val"): "tree_node"}
_WIRE = (
    "impl<{bounds}> ::halubox::Put for {type} {{ fn put(&self) -> ::halubox::Value {{ {put} }} }}"
    " impl<{bounds}> ::halubox::Get for {type} {{ fn get(value: &::halubox::Value) -> Option<Self>"
    " {{ {get} }} }}"
)


def _bounds(generics: tuple[str, ...]) -> str:
    return "".join(f"{name}: ::halubox::Wire," for name in generics)


def _lasting(spelled: str, lifetime: str = "'static") -> str:
    return spelled.replace("&", f"&{lifetime} ").replace("Cow<", f"Cow<{lifetime}, ")


def _referent(parameter: str) -> str:
    return parameter.removeprefix("&mut ") if parameter.startswith("&mut ") else parameter.removeprefix("&")


def _is_slice(spelled: str) -> bool:
    return spelled.startswith("[") and not re.search(r"; [0-9_]+\]$", spelled)


def _owned(spelled: str) -> str:
    if _is_slice(spelled):
        return f"Vec<{spelled[1:-1]}>"
    return {"str": "String", "Path": "PathBuf"}.get(spelled, spelled)


def _poses_as_number(impl: Impl) -> bool:
    """With such an operator, `(area() - 3.14).abs() < 0.01` would be the solution's to decide."""
    return impl.trait.startswith("::std::ops::") and any(
        _referent(function.parameters[-1]) in PRIMITIVES
        and (function.name in ("add", "sub") or function.returns in PRIMITIVES)
        for function in impl.functions
        if function.parameters
    )


def _by_value(kind: Type, variants: dict[str, dict[str, str]]) -> dict[str, str]:
    puts, gets = "", ""
    for name, fields in variants.items():
        path = f"Self::{name}" if kind.is_enum else "Self"
        bound = "".join(f"{key}: f{index}," for index, key in enumerate(fields))
        members = "".join(f'("{key}", ::halubox::Put::put(f{index})),' for index, key in enumerate(fields))
        record = f"::halubox::Value::record(vec![{members}])"
        if kind.is_enum:
            record = f'::halubox::Value::record(vec![("{name}", {record})])' if fields else f'"{name}".put()'
        puts += f"{path} {{ {bound} }} => {record},"
        read = "".join(f'{key}: ::halubox::Get::get(value.member("{key}")?)?,' for key in fields)
        found = f'value.variant("{name}")' if kind.is_enum else "Some(value)"
        gets += f"if let Some(value) = {found} {{ return Some({path} {{ {read} }}); }}"
    return {"put": f"match self {{ {puts} _ => unreachable!() }}", "get": f"{gets} None"}


class Glue:
    """Each of `definitions` and `arms` is one line of the server, which still builds if one is left out."""

    def __init__(self, program: Program, source: str) -> None:
        files = (
            data.decode(errors="replace") for name, data in program.files.items() if name.endswith(".rs")
        )
        self._own, self._given = Items([source, *files]), Items([program.prompt])
        self._call, self._names = program.call, set(program.serves or ())
        if program.call:  # LeetCode's names are in snake case for Rust alone.
            self._names.add(
                re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", program.call).lower()
            )
        self._signatures = Signatures(self._own, self._given, self._names, by_value=bool(program.call))
        self.definitions = [f"use crate::{name} as _;" for name in self._own.named["trait_item"]]
        self.arms: list[str] = []
        self._stand_ins: list[str] = []
        self._exported: list[str] = []
        if program.call:
            self._for_call(program.call)
        else:
            self._for_test()

    def server(self) -> str:
        """Its first line is the first of `definitions`, and one line parts those from `arms`."""
        is_defined = not self._call or not self._names.isdisjoint(
            [*self._own.named["function_item"], *self._own.methods("Solution")]
        )
        refusal = (
            '"uncallable", format!("{} has a type that cannot cross the link", call.0)'
            if is_defined
            else '"no_function", format!("there is no function `{}`, and no such method of Solution", call.0)'
        )
        opening = "pub fn dispatch(call: &::halubox::Call) -> Result<::halubox::Answer, ::halubox::Refusal> {"
        lines = [*self.definitions, f"{_IMPORTS} {opening} match &*call.0 {{", *self.arms]
        return (
            "mod halubox_server { " + "\n".join(lines) + f"\n_ => Err(::halubox::Refusal({refusal})) }} }} }}"
            " fn main() { ::halubox::serve(halubox_server::dispatch) }"
        )

    def interface(self) -> str:
        """The test sees only the names that it asked for, and the prompt's own hide even those."""
        stand_ins = "\n".join(self._stand_ins)
        return (
            f"mod halubox_solution {{ {_IMPORTS}\n{stand_ins}\n}}\nuse halubox_names::*; mod halubox_names {{"
            f" pub use ::halubox::usual::*; pub(crate) use"
            f" crate::halubox_solution::{{{', '.join(self._exported)}}}; }}"
        )

    def _for_call(self, call: str) -> None:
        signatures = self._signatures
        found: list[tuple[Function, str]] = []
        if "Solution" in self._own.named["type"]:
            impls = signatures.impls(signatures.type("Solution"))
            found += [(function, "Solution::") for impl in impls for function in impl.functions]
        for name in sorted(self._names & self._own.named["function_item"].keys()):
            with suppress(CannotCross):
                found.append((signatures.function(*self._own.named["function_item"][name], {}), "crate::"))
        for function, path in found[:1]:
            if function.has_self:
                path = "Solution::new()." if "new" in self._own.methods("Solution") else "(Solution {})."
                function = replace(function, parameters=function.parameters[1:])
            self._serve(call, path + function.name, function, ())
        for kind in signatures.types.values():
            self._define(kind)

    def _for_test(self) -> None:
        signatures, done = self._signatures, set[str]()
        for name in sorted(self._names & self._own.named["function_item"].keys()):
            self._exported.append(name)
            try:
                function = signatures.function(*self._own.named["function_item"][name], {})
                self._serve(name, f"crate::{name}", function, ())
                self._stand_ins.append(f"pub(crate) {self._stand_in(name, function)}")
            except CannotCross:
                self._stand_ins.append(f"pub(crate) fn {name}(_: ::halubox::TypeThatCannotCross) {{}}")
        for name in sorted(self._names & self._own.named["type"].keys()):
            # A unit struct in lower case would turn the test's variable of that name into a pattern.
            if name[0].isupper() and name not in self._exported:
                with suppress(CannotCross):
                    self._exported += [signatures.type(name).name] * (name not in self._given.named["type"])
        while kind := next((kind for name, kind in signatures.types.items() if name not in done), None):
            done.add(kind.name)
            self._define(kind)
            for impl in self._allowed_impls(kind):
                self._forward(impl)

    def _allowed_impls(self, kind: Type) -> Iterator[Impl]:
        is_given = kind.name in self._given.named["type"]
        settled = self._derives(kind) | (self._given.traits(kind.name) | kind.derived if is_given else set())
        taken = self._given.methods(kind.name) | {"eq", "ne"}
        for path, functions in _FORWARDED.items():
            if path.partition("::")[2] in kind.traits - settled:
                forwarded = (
                    replace(one, parameters=tuple(f"&{kind.spelled}" for _ in one.parameters))
                    for one in functions
                )
                yield Impl(kind.spelled, kind.generics, tuple(forwarded), f"::std::{path}")
        for impl in self._signatures.impls(kind):
            is_named = kind.name in self._names and kind.name[0].isupper()
            is_named &= not (impl.trait and kind.name == "Solution")  # LeetCode's is only a namespace.
            allowed = tuple(
                function
                for function in impl.functions
                if (function.name not in taken or (impl.trait and not is_given))
                and (is_named or self._cannot_judge(function, impl))
            )
            if not impl.trait or (allowed == impl.functions and not _poses_as_number(impl)):
                yield replace(impl, functions=allowed)

    def _cannot_judge(self, function: Function, impl: Impl) -> bool:
        """A type that the test does not name may pose as a number or a list, so it answers no argument."""
        is_setter = function.returns == "()" or (
            _referent(function.returns) == impl.owner and "build" in self._names
        )
        others = [one for one in function.parameters if _referent(one) != impl.owner]
        return not others or (is_setter and not impl.trait and not any("&mut " in one for one in others))

    def _derives(self, kind: Type) -> set[str]:
        return set() if kind.variants is None else kind.derived & _DERIVED | kind.traits & _ALWAYS_DERIVED

    def _define(self, kind: Type) -> None:
        arguments = ["'_"] * kind.lifetimes + ["::halubox::Any"] * len(kind.generics)
        served = f"{kind.name}<{', '.join(arguments)}>"
        self.definitions.append(f"use crate::{kind.name};")
        if kind.variants is None:
            put = "::halubox::Handle(self as *const Self as usize).put()"
            get = "Some(unsafe { (::halubox::Handle::get(value)?.0 as *const Self).read() })"
            self.definitions.append(_WIRE.format(bounds="", type=served, put=put, get=get))
            unused = f"::std::marker::PhantomData<({''.join(f'{name},' for name in kind.generics)})>"
            definition = f"pub(crate) struct {kind.spelled} {{ halubox: (::halubox::Handle, {unused}) }}"
            code = {
                "put": "self.halubox.0.put()",
                "get": "Some(Self { halubox: (::halubox::Handle::get(value)?, Default::default()) })",
            }
        else:
            code, definition = _by_value(kind, kind.variants), self._definition(kind, kind.variants)
            node = self._call and _NODES.get(tuple(sorted(kind.variants.get(kind.name, ()))))
            wire = f"::halubox::{node}!({served});" if node else _WIRE.format(bounds="", type=served, **code)
            self.definitions.append(wire)
        definition = f"use crate::{kind.name};" if kind.name in self._given.named["type"] else definition
        self._stand_ins += [
            definition,
            _WIRE.format(bounds=_bounds(kind.generics), type=kind.spelled, **code),
        ]

    def _definition(self, kind: Type, variants: dict[str, dict[str, str]]) -> str:
        bodies, public = {}, "" if kind.is_enum else "pub(crate) "
        for name, fields in variants.items():
            is_tuple = "0" in fields
            listed = "".join(
                f"{public}{f'{key}: ' * (not is_tuple)}{_lasting(one)}," for key, one in fields.items()
            )
            bodies[name] = f"({listed})" if is_tuple else f"{{ {listed} }}" * bool(fields)
        opening = f"#[derive({', '.join(sorted(self._derives(kind)))})] pub(crate)"
        if kind.is_enum:
            listed = ", ".join(name + body for name, body in bodies.items())
            return f"{opening} enum {kind.spelled} {{ {listed} }}"
        return f"{opening} struct {kind.spelled}{bodies[kind.name]}" + ";" * (
            not bodies[kind.name].endswith("}")
        )

    def _forward(self, impl: Impl) -> None:
        methods = ""
        for function in impl.functions:
            key = f"{impl.owner.partition('<')[0]}::{function.name}"
            key += f" {len(self.arms)}" * any(arm.startswith(f'"{key}"') for arm in self.arms)
            if function.name == "fmt" and impl.trait:
                shape = "{:?}" if impl.trait.endswith("Debug") else "{}"
                self._serve(key, f'(|shown| format!("{shape}", shown))', function, impl.generics)
                shown = f'&::halubox::call("{key}", vec![::halubox::Put::put(self)]).value::<String>()'
                methods += (
                    f"fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {{ out.write_str({shown}) }}"
                )
                continue
            owner = f"{impl.owner} as {impl.trait}" if impl.trait else impl.owner
            self._serve(key, f"<{owner}>::{function.name}", function, impl.generics, impl.owner)
            methods += "pub(crate) " * (not impl.trait) + self._stand_in(
                key, function, in_trait=bool(impl.trait)
            )
        trait = f"{impl.trait} for " * bool(impl.trait)
        self._stand_ins.append(
            f"impl<{_bounds(impl.generics)}> {trait}{impl.owner} {{ {_lasting(impl.associated)} {methods} }}"
        )

    def _is_handle(self, spelled: str) -> bool:
        kind = self._signatures.types.get(spelled.partition("<")[0])
        return kind is not None and kind.variants is None

    def _holds_handle(self, spelled: str, seen: tuple[str, ...] = ()) -> bool:
        kinds = (self._signatures.types.get(word) for word in re.findall(r"\w+", spelled) if word not in seen)
        return any(
            kind.variants is None or self._holds_handle(repr(kind.variants), (*seen, kind.name))
            for kind in kinds
            if kind
        )

    def _serve(
        self, key: str, callee: str, function: Function, generics: tuple[str, ...], owner: str = ""
    ) -> None:
        """What an object may own or borrow is never dropped."""
        lasts = self._holds_handle(" ".join([function.returns, *function.parameters, owner]))
        lasts |= function.returns.startswith(ITERATOR)
        steps = [f"type {name} = ::halubox::Any;" for name in (*generics, *function.generics)]
        steps.append(f"call.takes({len(function.parameters)})?;")
        changed, endings = [], {index: one.after for index, one in function.conversions}
        for index, parameter in enumerate(function.parameters):
            referent = _referent(parameter)
            owned = referent if referent in self._signatures.types else _owned(referent)
            value = f"call.get::<{owned}>({index})?"
            if referent != parameter and self._is_handle(referent):
                value = f"call.borrow::<{owned}>({index})?"
            elif referent != parameter:
                value = f"::halubox::kept({value})" if lasts else f"&mut {value}"
            steps.append(f"let a{index} = {value}{endings.get(index, '')};")
            changed.append(f"::halubox::Put::put(a{index})" if parameter.startswith("&mut ") else "().put()")
        passed = (
            "&mut *" if one.startswith("&mut ") else "&*" * one.startswith("&") for one in function.parameters
        )
        result = f"{callee}({', '.join(f'{mark}a{index}' for index, mark in enumerate(passed))})"
        if function.returns.startswith("Result<") and function.returns.endswith(f"{SHOWN_ERROR}>"):
            result += f'.map_err(|error| {SHOWN_ERROR}(format!("{{:?}}", error), error.to_string()))'
        if function.returns.startswith(ITERATOR):
            result = f"{ITERATOR}::of({result})"
        result += ".to_string()" * (function.returns == SHOWN)
        steps.append(
            f"let result: {'_' if function.returns in ('Self', SHOWN) else function.returns} = {result};"
        )
        returned = "::halubox::kept(result)" if lasts else "&result"
        returned = "None" if function.returns == "()" else f"Some(::halubox::Put::put({returned}))"
        arguments = ", ".join(changed) * any(one.startswith("&mut ") for one in function.parameters)
        self.arms.append(
            f'"{key}" => {{ {" ".join(steps)} Ok(::halubox::Answer({returned}, vec![{arguments}])) }}'
        )

    def _stand_in(self, key: str, function: Function, *, in_trait: bool = False) -> str:
        names = [
            "self" if function.has_self and not index else f"a{index}"
            for index in range(len(function.parameters))
        ]
        pairs = list(zip(names, function.parameters, strict=True))
        restoring = "".join(
            f"answer.restore{'_slice' * _is_slice(_referent(one))}({index}, {name});"
            for index, (name, one) in enumerate(pairs)
            if one.startswith("&mut ") and not self._is_handle(_referent(one))
        )
        returns = _lasting(function.returns, "'static" if in_trait else "'r")
        for index, one in function.conversions:
            pairs[index] = names[index], _lasting(one.declared, "'r")
            names[index] += one.before
        signature = f"({', '.join(f'{name}: {one}' for name, one in pairs)}) -> {returns}"
        generics = "'r, " * ("'r " in signature or "'r," in signature) + _bounds(function.generics)
        arguments = "".join(f"::halubox::Put::put(&{name})," for name in names)
        value = "value::<String>" if returns == SHOWN else "value"
        return (
            f"fn {function.name}<{generics}>{signature} {{"
            f' let answer = ::halubox::call("{key}", vec![{arguments}]); {restoring} answer.{value}() }}'
        )
