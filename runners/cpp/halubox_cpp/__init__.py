"""C++ and C for halubox."""

from halubox.runner import Runner, hookimpl
from halubox_cpp.runner import CppRunner, CRunner

__all__ = ["halubox_runners"]


@hookimpl
def halubox_runners() -> list[type[Runner]]:
    return [CppRunner, CRunner]
