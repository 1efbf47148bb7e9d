"""The user's choice of toolchains: the `runners` table, checked."""

import os
from collections.abc import Mapping

from halubox.model.errors import InputError
from halubox.runner import Toolchain
from halubox.validation.fields import (
    as_argument,
    as_flag,
    as_mapping,
    as_strings,
    check_keys,
    file_name,
    wrong,
)

_MAX_ENTRIES = 1024
_SYNONYMS = {"path": "executable", "compiler": "executable", "interpreter": "executable"} | {
    "args": "flags",
    "options": "flags",
    "libs": "libraries",
    "classpath": "libraries",
}


def parse_runners(table: object, folder: str = "") -> dict[str, Toolchain]:
    """Toolchains by language name. Relative paths count from `folder`."""
    return {} if table is None else _toolchains(table, folder)


def _toolchains(table: object, folder: str) -> dict[str, Toolchain]:
    if not isinstance(table, Mapping):
        raise wrong("runners", table, 'a table such as {"cpp": {"flags": ["-O2"]}}')
    toolchains = {}
    for key, entry in table.items():
        name = as_argument(key, "a language in runners")
        toolchains[name] = (
            Toolchain() if entry is None else _toolchain(entry, f"runners.{file_name(name)}", folder)
        )
    return toolchains


def _toolchain(entry: object, place: str, folder: str) -> Toolchain:
    given = as_mapping(
        entry, Toolchain, place, "a table with 'executable', 'flags', 'libraries' or 'packages'"
    )
    check_keys(given, Toolchain.__struct_fields__, place, _SYNONYMS)
    executable, flags, libraries = given.get("executable"), given.get("flags"), given.get("libraries")
    return Toolchain(
        executable=None if executable is None else _executable(executable, f"{place}.executable", folder),
        flags=None if flags is None else _strings(flags, f"{place}.flags"),
        libraries=() if libraries is None else _libraries(libraries, f"{place}.libraries", folder),
        packages=_strings(given.get("packages") or (), f"{place}.packages"),
        warm=given.get("warm") is None or as_flag(given["warm"], f"{place}.warm"),
    )


def _executable(value: object, place: str, folder: str) -> str:
    """A bare name is left for the runner to find on PATH."""
    name = as_argument(_unwrap_path(value), place)
    return _absolute(name, folder) if os.sep in name else name


def _libraries(value: object, place: str, folder: str) -> tuple[str, ...]:
    entries = [value] if isinstance(value, str | os.PathLike) else value
    paths = tuple(_absolute(entry, folder) for entry in _strings(entries, place))
    for path in paths:
        if not os.path.exists(path):
            raise InputError(f"{place}: {file_name(path)} does not exist; correct the path or remove it")
    return paths


def _strings(value: object, place: str) -> tuple[str, ...]:
    items = list(map(_unwrap_path, value)) if isinstance(value, list | tuple) else value
    return as_strings(items, place, _MAX_ENTRIES)


def _unwrap_path(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _absolute(path: str, folder: str) -> str:
    # Links are not followed: a venv's python is one, and its target has none of the venv's packages.
    return os.path.abspath(os.path.join(folder, os.path.expanduser(path)))
