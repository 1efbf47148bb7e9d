"""Joins a solution to the templates that call it (shim/call.h)."""

import os
import re
from typing import Literal

from halubox.runner import Fault, Program
from halubox_cpp.harness import scan
from halubox_cpp.names import SOURCE

_HEADER = os.path.join(os.path.dirname(__file__), "shim", "call.h")
_GLUE_FILE = "__halubox_glue"
_INTERNAL = re.compile(rf"__halubox|{re.escape(os.path.dirname(_HEADER))}")
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n/]|/(?!\*))*+", re.MULTILINE)
INSTANCES = ("-D__HALUBOX_INSTANCES=3", "-D__HALUBOX_INSTANCES=2", "-D__HALUBOX_INSTANCES=1")
"""For how many of integers, doubles and strings a template is instantiated. The first that compiles wins."""

_CALL = """\
template <class... A> static auto call({rank}, A &&...a) -> decltype({callee}(static_cast<A &&>(a)...)) {{
  return {callee}(static_cast<A &&>(a)...);
}}
"""
_SIGNATURE = "template <class P> static auto signature({rank}, P) -> decltype(P::pick(&{address}));\n"
_GLUE = """\
namespace __halubox {{
struct Target {{
{members}
#if __HALUBOX_INSTANCES > 2
typedef ::std::string Text;
#endif
template <class P> static Unknown signature(Rank<0>, P);
}};
}}
extern "C" void __halubox_call() {{ __halubox::Caller<__halubox::Target>::run(); }}
"""


class _Declarations:
    """Where the source declares a name. The compiler has the last word: this only chooses what to ask it."""

    def __init__(self, source: str, name: str) -> None:
        words = scan(_DIRECTIVE.sub("", source))[0]
        self.owner: Literal["", "Solution"] | None = None
        """None if the name is nowhere to be called."""
        found: dict[str, list[bool]] = {"": [], "Solution": [], "other": []}
        scopes, start, parentheses, has_solution = [""], 0, 0, False
        is_public = has_public_method = False
        for at, word in enumerate(words):
            if word == "{":
                scopes.append(_scope(words[start:at], scopes[-1]))
                if scopes[-1] == "Solution":
                    has_solution, is_public = True, "struct" in words[start:at]
            elif word in ("public", "protected", "private") and words[at + 1 : at + 2] == [":"]:
                is_public = word == "public" if scopes[-1] == "Solution" else is_public
            elif word == "}" and len(scopes) > 1:
                scopes.pop()
            elif word == name and not parentheses and _may_declare(words, at):
                found[scopes[-1]].append(_is_generic(words, start, at))
                has_public_method |= scopes[-1] == "Solution" and is_public and words[at + 1] == "("
            parentheses += (word == "(") - (word == ")")
            if word in ("{", "}", ";"):
                start = at + 1
        # The method comes first: a function of its name may be its helper.
        if found[""] and not has_public_method:
            self.owner = ""
        elif has_solution and name in words:  # it may be inherited
            self.owner = "Solution"
        self.generic = any(found[self.owner or ""])
        self.count = len(found[self.owner or ""])


def _scope(heading: list[str], outer: str) -> str:
    if outer == "" and "(" not in heading:
        if "namespace" in heading or "extern" in heading:
            return ""
        if re.search(r"\b(?:class|struct) Solution\b", " ".join(heading)):
            return "Solution"
    return "other"


def _may_declare(words: list[str], at: int) -> bool:
    return words[at - 1] not in ("::", ".", "->") and words[at + 1 : at + 2] in (["("], ["="])


def _is_generic(words: list[str], start: int, at: int) -> bool:
    if words[at + 1] != "(":
        return False
    parameters = words[at : at + 200]
    return (
        "template" in words[max(start, at - 200) : at]
        or "auto" in parameters[: [*parameters, ")"].index(")")]
    )


def translation_unit(source: str, name: str) -> str:
    declared = _Declarations(source, name)
    if declared.owner is None:
        return f'#line 1 "{SOURCE}"\n{source}'
    address = f"::Solution::{name}" if declared.owner else f"::{name}"
    if declared.owner:
        members = _CALL.format(rank="Best", callee=f"fresh<::Solution>(Later<A...>()).{name}")
        members += _CALL.format(rank="Rank<0>", callee=f"Deferred<::Solution, A...>::Type::{name}")
    else:
        members = _CALL.format(rank="Best", callee=address)
    members += _SIGNATURE.format(rank="Best", address=address)
    if declared.generic:
        for count in (1, 2, 3):
            arguments = ", ".join(["typename P::Type"] * count)
            members += _SIGNATURE.format(rank=f"Rank<{4 - count}>", address=f"{address}<{arguments}>")
    glue = _GLUE.format(members=members)
    words = sorted(set(re.findall(r"\b[A-Za-z]\w*", glue)) - {"defined"})
    undefined = "".join(f"#undef {word}\n" for word in words)
    # The empty line absorbs a backslash at the solution's end.
    return f'#include "{_HEADER}"\n#line 1 "{SOURCE}"\n{source}\n\n#line 1 "{_GLUE_FILE}"\n{undefined}{glue}'


def is_generic(program: Program) -> bool:
    return program.call is not None and _Declarations(program.source, program.call).generic


def may_elude_deduction(program: Program) -> bool:
    """Among three overloads, two of one shape can go unseen while the third is found."""
    declared = _Declarations(program.source, program.call or "")
    return declared.generic or declared.count > 2


def shows_harness(messages: str) -> bool:
    return _INTERNAL.search(messages) is not None


def without_harness(messages: str) -> str:
    """Drops the compiler's lines about the harness, with the source that each one quotes."""
    entries = re.split(r"(?m)^(?=\S)", messages)
    return "".join(entry for entry in entries if not shows_harness(entry))


def missing(program: Program) -> Fault:
    message = f"there is no function {program.call}, and no public method of that name in a class Solution"
    return Fault("missing function", message, None, "identity")


def uncallable(program: Program) -> Fault:
    message = (
        f"{program.call} cannot be called: it must be a function, and its arguments must settle its types"
    )
    return Fault("compile error", message, None, "data_compliance", "compiler")
