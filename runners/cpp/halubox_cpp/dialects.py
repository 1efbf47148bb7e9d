"""What differs between building C++ and building C."""

from msgspec import Struct

from halubox_cpp.names import SOURCE


class Dialect(Struct, frozen=True, kw_only=True):
    language: str
    """The runner's name."""
    source: str
    option: str
    """The language, as `-x` takes it."""
    standard: str
    shim_flags: tuple[str, ...]
    link_flags: tuple[str, ...] = ()


CPP = Dialect(
    language="cpp",
    source=SOURCE,
    option="c++",
    standard="-std=gnu++20",
    shim_flags=("-fexceptions", "-frtti"),
)
C = Dialect(
    language="c",
    source="main.c",
    option="c",
    standard="-std=gnu17",
    shim_flags=("-DHALUBOX_C", "-fno-exceptions", "-fno-rtti"),
    link_flags=("-lm",),
)
