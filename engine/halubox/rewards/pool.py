"""The sandboxes of this process: one for each set of arguments, however many rewards use it."""

import os
import sys
import threading
from collections.abc import Mapping
from typing import Any

from halubox.inputs.fields import check_keys
from halubox.sandbox import Sandbox

_DEFAULTS: dict[str, Any] = {"workers": None, "isolation": "auto", "runners": None, "allow_syscalls": []}
_sandboxes: dict[str, Sandbox] = {}


def shared_sandbox(arguments: Mapping[str, Any]) -> Sandbox:
    """There is no lock for a fork to inherit. A sandbox starts on first use, so a race costs nothing."""
    key = repr(_DEFAULTS | dict(arguments))
    if key not in _sandboxes:
        check_keys(arguments, _DEFAULTS, "sandbox")
        _sandboxes.setdefault(key, Sandbox(**arguments))
    return _sandboxes[key]


def _forget_unfinished_imports() -> None:
    """The engine imports lazily, and a child would wait for ever on a module that a lost thread had begun.

    Python has no public way to free a module's lock.
    """
    locks = getattr(sys.modules.get("importlib._bootstrap"), "_module_locks", {})
    for name, reference in list(locks.items()):
        if getattr(reference(), "owner", None) not in (None, threading.get_ident()):
            del locks[name]
            if getattr(getattr(sys.modules.get(name), "__spec__", None), "_initializing", False):
                del sys.modules[name]


os.register_at_fork(after_in_child=_forget_unfinished_imports)
