"""Python for halubox."""

from halubox.runner import Runner, hookimpl
from halubox_python.runner import PythonRunner

__all__ = ["halubox_runners"]


@hookimpl
def halubox_runners() -> list[type[Runner]]:
    return [PythonRunner]
