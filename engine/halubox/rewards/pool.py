"""The sandboxes of this process: one for each set of arguments, however many rewards use it."""

from collections.abc import Mapping
from typing import Any

from halubox.sandbox import Sandbox
from halubox.validation.fields import check_keys

_DEFAULTS: dict[str, Any] = {"workers": None, "isolation": "auto", "runners": None, "allow_syscalls": []}
_sandboxes: dict[str, Sandbox] = {}


def shared_sandbox(arguments: Mapping[str, Any]) -> Sandbox:
    """There is no lock for a fork to inherit. A sandbox starts on first use, so a race costs nothing."""
    key = repr(_DEFAULTS | dict(arguments))
    if key not in _sandboxes:
        check_keys(arguments, _DEFAULTS, "sandbox")
        _sandboxes.setdefault(key, Sandbox(**arguments))
    return _sandboxes[key]
