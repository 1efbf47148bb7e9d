"""A workspace's interpreter: runs one piece of code after another, in one namespace."""

from __future__ import annotations

import _ast
import io
import linecache
import os
import sys

from . import ending, reports
from .imports import after_import
from .script import Script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

_MARK_BYTES = 26


def serve(script: Script, names: dict[str, Any], handle: Callable[[Script, BaseException], Any]) -> NoReturn:
    """A request is a length, a mark and the code. The answer, on descriptor 3, ends in the mark."""
    requests = open(os.dup(0), "rb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    after_import("matplotlib.pyplot", _send_what_is_shown)
    # Before 3.13 the default hook quotes only files, and so no line of a step.
    sys.excepthook = lambda *failure: __import__("traceback").print_exception(*failure)
    sys.modules["linecache"], number = linecache, 0
    while header := requests.read(4):
        request, number = requests.read(int.from_bytes(header, "big")), number + 1
        script.path, script.text = f"<step {number}>", request[_MARK_BYTES:]
        status = _run(script, names, handle)
        ending.flush_streams()
        ending.libc.fflush(None)  # A C library may have given its streams buffers of its own.
        if os.getpid() != script.pid:  # The code forked, and its child has come back here.
            break
        os.write(3, b"\n%3d%s" % (status & 0xFF, request[:_MARK_BYTES]))
    os._exit(0)


def _send_what_is_shown(pyplot: Any) -> None:
    """As in a notebook, a figure that has been shown is closed."""

    def show_one(figure: Any, *_: object, **__: object) -> None:
        image = io.BytesIO()
        figure.savefig(image, format="png", bbox_inches="tight")
        with open(3, "wb", closefd=False) as report:
            report.write(b"\nimage %s\n" % image.getvalue().hex().encode())

    def show(*_: object, **__: object) -> None:
        for number in pyplot.get_fignums():
            show_one(pyplot.figure(number))
        pyplot.close("all")

    pyplot.show, pyplot.Figure.show = show, show_one


def _parsed(text: str, path: str) -> Any:
    """A line at which Python's parser stops may be one of a notebook's commands."""
    lines = text.split("\n")
    while True:
        try:
            return compile("\n".join(lines), path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            if not (plain := _as_python(command := lines[at].lstrip())):
                raise
            lines[at] = lines[at].removesuffix(command) + plain


def _as_python(command: str) -> str:
    name, _, rest = command.partition(" ")
    if command.startswith("!") or name in ("%pip", "%ls", "%pwd"):
        return f"_ = __import__('subprocess').call(['bash', '-c', {command[1:]!r}])"
    if name in ("%time", "%timeit"):
        return rest.strip()
    return "pass" if name in ("%%time", "%%timeit", "%matplotlib") else ""


def _run(script: Script, names: dict[str, Any], handle: Callable[[Script, BaseException], Any]) -> int:
    text = script.text.decode()
    linecache.cache[script.path] = len(text), None, text.splitlines(True), script.path
    for finder in sys.meta_path:  # A step before may have written a module.
        getattr(finder, "invalidate_caches", int)()
    try:
        tree: Any = _parsed(text, script.path)
        shown = [tree.body.pop()] if tree.body and type(tree.body[-1]) is _ast.Expr else []
        codes = [compile(tree, script.path, "exec", dont_inherit=True)]
        codes += [compile(_ast.Interactive(shown), script.path, "single", dont_inherit=True)] if shown else []
    except Exception as error:
        reports.report_syntax(script, error)
        return ending.show(error.with_traceback(None))
    try:
        for code in codes:
            exec(code, names)
    except BaseException as error:
        return int(handle(script, error)[0])
    return 0
