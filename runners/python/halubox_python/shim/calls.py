"""A call test: its arguments, the function that takes them, and the value that it returns."""

from __future__ import annotations

import os
import sys
from types import CoroutineType

from . import ending, values
from .script import Script, read_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


class Call:
    __slots__ = ("arguments", "name", "value")

    def __init__(self, name: str, integer_keys: bool) -> None:
        self.name = name
        self.arguments = values.decode(read_all(0).decode(), integer_keys)
        self.value: object = None

    def make(self, names: dict[str, Any]) -> None:
        # The method comes first: a function of its name may be its helper, or come from `import *`.
        owner = names.get("Solution")
        if isinstance(owner, type) and hasattr(owner, self.name):
            function = getattr(owner(), self.name)
        else:
            function = names.get(self.name)
        if not callable(function):
            raise NameError(f"the solution defines no function or Solution method named '{self.name}'")
        self.value = function(*self.arguments)
        if type(self.value) is CoroutineType:
            import asyncio

            self.value = asyncio.run(self.value)

    def answer(self, script: Script, token: bytes) -> NoReturn:
        """Leaves at once: threads and exit handlers have no say in a value that has been returned."""
        sys.setrecursionlimit(10_000)
        if hasattr(sys, "set_int_max_str_digits"):
            sys.set_int_max_str_digits(0)
        script.send(token + b" " + values.encode(self.value).encode())
        ending.flush_streams()
        os._exit(0)
