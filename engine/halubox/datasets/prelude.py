"""The imports that graders put before a program. They share a line with it, so that no line moves."""

import re

_PYTHON_STARS = "string re collections heapq bisect copy math random itertools functools operator typing"
_PYTHON = "; ".join(
    [
        *(f"from {module} import *" for module in _PYTHON_STARS.split()),
        "from builtins import *",  # math, operator and re hide pow, abs and compile
        "import bisect, collections, copy, datetime, functools, hashlib, heapq, io, itertools, json, math",
        "import operator, random, re, statistics, string, sys",
        "sys.setrecursionlimit(50000)",
    ]
)
_JAVA = "".join(
    f"import java.{name}.*; " for name in ("io", "math", "util", "util.function", "util.regex", "util.stream")
)
_PERL = "use List::Util qw(first max min reduce sum sum0); use POSIX qw(ceil floor); "
_CPP_HEADER = "#include <bits/stdc++.h>"

_FUTURE = re.compile(r"^from __future__ import (?:\([\w,\s]*\)|[\w, ]*\w)", re.MULTILINE)
_NEEDS_OWN_LINE = re.compile(r"[\s@]|(?:def|class|if|for|while|with|try|async|match)\b")
_PACKAGE = re.compile(r"^[ \t]*package [\w. ]+;", re.MULTILINE)
# Only a header that the catch-all includes may give up its line: an invented one must still fail.
_COVERED_HEADER = re.compile(
    r"^#include ?<(?:bits/stdc\+\+\.h|(?:stdio|stdlib|math)\.h|c(?:stdio|stdlib|math|string)"
    r"|iostream|vector|string|algorithm|map|set)>",
    re.MULTILINE,
)
_DIRECTIVES = re.compile(r"(?:[ \t]*#(?:.*\\\n)*.*\n)*")


def _python(source: str) -> str:
    if futures := list(_FUTURE.finditer(source)):
        end = futures[-1].end()
        return f"{source[:end]}; {_PYTHON}{source[end:]}"
    first = source.partition("\n")[0]
    if not first.strip() or first.lstrip().startswith("#"):
        return f"{_PYTHON}  {source}"
    return _PYTHON + ("\n" if _NEEDS_OWN_LINE.match(first) else "; ") + source


def _cpp(source: str) -> str:
    source, replaced = _COVERED_HEADER.subn(_CPP_HEADER, source, count=1)
    if not replaced:
        source = f"{_CPP_HEADER}\n{source}"
    end = directives.end() if (directives := _DIRECTIVES.match(source)) else 0
    return f"{source[:end]}namespace std {{}} using namespace std; {source[end:]}"


def _java(source: str) -> str:
    end = package.end() if (package := _PACKAGE.search(source)) else 0
    return source[:end] + _JAVA + source[end:]


def with_prelude(source: str, language: str) -> str:
    if not source.strip():  # an empty reply must still be seen as one
        return source
    if language == "perl":
        return _PERL + source
    add = {"python": _python, "cpp": _cpp, "java": _java}.get(language)
    return add(source) if add else source
