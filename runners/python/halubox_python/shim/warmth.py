"""Warms the interpreter before any fork, and keeps that from showing."""

from __future__ import annotations

import io
import os
import sys

# Packages come before the modules that import their submodules, so that `leaked` sees those.
_LIGHT = ("collections", "itertools", "functools", "operator", "math", "heapq", "bisect")
_PRELOADED = {"light": _LIGHT, "full": (*_LIGHT, "re", "string", "typing", "copy", "random")}


class Preloads:
    """Modules that are imported already, though a plain run would start without them."""

    def __init__(self, choice: str, at_start: set[str]) -> None:
        # Before 3.10 a second import of atexit would start a second list of callbacks.
        self.at_start = at_start | {"atexit"} if sys.hexversion < 0x030A0000 else at_start
        self.leaked: list[str] = []
        """Submodules that a plain `import package` would not bring, such as collections.abc."""
        for name in _PRELOADED[choice]:
            before = set(sys.modules)
            __import__(name)
            added = sys.modules.keys() - before
            self.leaked += [module for module in added if module.rpartition(".")[0] in before]
        self.kept = self.at_start | set(sys.modules)
        self.signs = [b".modules", *(b"." + name.rpartition(".")[2].encode() for name in self.leaked)]

    def forget_the_rest(self) -> None:
        """Hide the shim, and whatever it and the launcher have imported since."""
        _forget([name for name in sys.modules if name not in self.kept or name.startswith("_halubox_shim")])

    def hide_from(self, text: bytes) -> None:
        """A program that could tell the difference imports everything afresh."""
        for sign in self.signs:
            if sign in text and text.count(sign) > text.count(sign + b" import "):
                _forget([name for name in sys.modules if name not in self.at_start])
                return


_kept: list[object] = []
keep = _kept.append
"""Keeps an object for good: to free it after a fork would copy the pages that it lies on."""


def _forget(names: list[str]) -> None:
    for name in names:
        keep(sys.modules.pop(name))
    for name in names:
        package, _, attribute = name.rpartition(".")
        if package in sys.modules:
            vars(sys.modules[package]).pop(attribute, None)


def prepare_stdout_for_a_pipe() -> None:
    """A stream remembers whether it can seek, and this one was opened on /dev/null, which can."""
    old = sys.stdout
    assert isinstance(old, io.TextIOWrapper)
    saved = os.dup(1)
    reader, writer = os.pipe()
    os.dup2(writer, 1)
    raw = io.FileIO(1, "w", closefd=False)
    raw.name = "<stdout>"
    buffer = raw if old.write_through else io.BufferedWriter(raw)
    new = io.TextIOWrapper(buffer, old.encoding, old.errors, "\n", write_through=old.write_through)
    vars(new)["mode"] = "w"
    vars(sys).update(stdout=new, __stdout__=new)
    os.dup2(saved, 1)
    for descriptor in (saved, reader, writer):
        os.close(descriptor)
