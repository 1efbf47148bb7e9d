"""Java's part in fuzzing: it records the calls that tests make."""

from tree_sitter import Node

from halubox.syntax import CALL_MARK
from halubox_common.recording import TreeRewriter
from halubox_common.tree import Tree

_RECORDED = "haluboxRecorded"
# Any other object is written as `?`, which is no JSON, so that call gives no seed.
_RECORDER = """
class HaluboxRecorder {
    static void print(String text) {
        java.lang.System.out.println("\\n%s" + text);
    }

    static String json(Object value) {
        java.util.StringJoiner list = new java.util.StringJoiner(",", "[", "]");
        if (value == null || value instanceof Number || value instanceof Boolean) {
            return String.valueOf(value);
        } else if (value instanceof CharSequence || value instanceof Character) {
            StringBuilder text = new StringBuilder("\\"");
            value.toString().chars().forEach(unit -> text.append(String.format("\\\\u%%04x", unit)));
            return text + "\\"";
        } else if (value instanceof java.util.Map) {
            java.util.StringJoiner map = new java.util.StringJoiner(",", "{", "}");
            ((java.util.Map<?, ?>) value).forEach((key, item) -> map.add(json("" + key) + ":" + json(item)));
            return map.toString();
        } else if (value instanceof Iterable) {
            ((Iterable<?>) value).forEach(item -> list.add(json(item)));
        } else if (value.getClass().isArray()) {
            for (int at = 0; at < java.lang.reflect.Array.getLength(value); at++) {
                list.add(json(java.lang.reflect.Array.get(value, at)));
            }
        } else {
            return "?";
        }
        return list.toString();
    }
}
"""
_BODY = """{{
    String haluboxText = HaluboxRecorder.json(new Object[] {{{arguments}}});
    {keep}{name}({arguments});
    HaluboxRecorder.print(haluboxText);
    {give}
}} """
# The old body moves to a method of its own, since its parameter may have to stay final.
_MAIN = (
    " throws Throwable {{ haluboxMain(new String[] {{"
    'java.nio.file.Files.readString(java.nio.file.Path.of("/dev/stdin")).trim()}}); }}'
    " {static} void haluboxMain{parameters} throws Throwable "
)


def _parameters(tree: Tree, method: Node) -> list[str]:
    listed = method.child_by_field_name("parameters")
    declared = [one for one in (listed.named_children if listed else ()) if one.type.endswith("parameter")]
    return [tree.text_of(one.child_by_field_name("name") or one.named_children[-1]) for one in declared]


def _twin(tree: Tree, method: Node, name: str) -> str:
    """A method with the same signature, which records its arguments and calls this one."""
    title, body = method.child_by_field_name("name"), method.child_by_field_name("body")
    if title is None or body is None:
        return ""
    before = tree.text[tree.span(method)[0] : tree.span(title)[0]].replace("@Override", "")
    after = tree.text[tree.span(title)[1] : tree.span(body)[0]]
    kind = tree.text_of(method.child_by_field_name("type"))
    keep, give = ("", "") if kind == "void" else (f"{kind} haluboxValue = ", "return haluboxValue;")
    arguments = ", ".join(_parameters(tree, method))
    return before + _RECORDED + after + _BODY.format(name=name, arguments=arguments, keep=keep, give=give)


class JavaRewriter(TreeRewriter):
    def recording(self, source: str, tests: str, name: str) -> tuple[str, str]:
        found = list(self.definitions(self.syntax.closed(source), "method_declaration", name))
        for tree, method in reversed(found):
            start = tree.span(method)[0]
            source = source[:start] + _twin(tree, method, name) + source[start:]
        return source, self.renamed(tests, name, _RECORDED) + _RECORDER % CALL_MARK

    def with_argument(self, source: str) -> str:
        for tree, main in self.definitions(source, "method_declaration", "main"):
            body, listed = main.child_by_field_name("body"), main.child_by_field_name("parameters")
            if body and listed and len(_parameters(tree, main)) == 1:
                end = tree.span(listed)[1]
                static = "static" * ("static" in source[tree.span(main)[0] : end].split())
                entry = _MAIN.format(static=static, parameters=tree.text_of(listed))
                return source[:end] + entry + source[tree.span(body)[0] :]
        return source
