"""The names that a module offers, where its text alone tells."""

from .meanings import key_of
from .scopes import Scopes, pattern_of
from .tree import Item


def of_module(scopes: Scopes) -> list[str] | None:
    names = []
    for statement in scopes.items[0].children:
        if statement.type != "export_statement":
            continue
        words = [child.type for child in statement.node.children]
        if "*" in words:
            return None
        names += ["default"] if "default" in words else []
        for part in statement.children:
            if part.type == "namespace_export":
                names += [child.text.strip("'\"") for child in part.children] or ["default"]
            elif part.type == "export_clause":
                names += [(each.word("alias") or each.word("name")).strip("'\"") for each in part.children]
    for name, places in scopes.top.bindings.items():
        declaration = pattern_of(places[0]).above
        declaration = declaration.above if declaration.type == "variable_declarator" else declaration
        exporter = declaration.above
        if exporter.type == "export_statement" and all(c.type != "default" for c in exporter.node.children):
            names.append(name)
    return names


def of_commonjs(scopes: Scopes) -> list[str] | None:
    names: list[str] = []
    for item in scopes.references:
        if item.text not in ("module", "exports") or item.above.type == "binary_expression":
            continue
        exports = item.above if item.text == "module" else item
        found = _set_through(exports) if exports.text in ("exports", "module.exports") else None
        if found is None:
            return None
        names += found
    return None if not names or "__esModule" in names or "exports" in scopes.implicit else names


def _set_through(exports: Item) -> list[str] | None:
    above = exports.above
    if exports.role == ("member_expression", "object"):
        return [above.word("property")]
    value = above.get("right") if exports.role == ("assignment_expression", "left") else None
    if not value or value.type != "object" or above.above.type != "expression_statement":
        return None
    keys = [key for entry in value.children if (key := key_of(entry))]
    return keys if len(keys) == len(value.children) and "__proto__" not in keys else None
