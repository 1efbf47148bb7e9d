"""Lets a package export names without importing their modules, which would slow every start."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def load_on_first_use(package: str, modules: dict[str, tuple[str, ...]]) -> "Callable[[str], object]":
    """The package's `__getattr__`, given the names that each of its modules holds.

    A module that is listed with no names is exported itself.
    """

    def load(name: str) -> object:
        for module, names in modules.items():
            if name in names:
                return getattr(__import__(f"{package}.{module}", fromlist=[name]), name)
            if name == module and not names:
                return __import__(f"{package}.{module}", fromlist=["*"])
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load
