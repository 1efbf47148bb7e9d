"""The TOML file of `--config`."""

import os

from halubox.datasets.testfiles.reader import read_text
from halubox.model.errors import InputError
from halubox.model.limits import MIB
from halubox.runner import Toolchain
from halubox.validation.fields import file_name, wrong
from halubox.validation.toolchains import parse_runners


def load_config(path: str | os.PathLike[str]) -> dict[str, Toolchain]:
    """The table in a TOML file, for `Sandbox(runners=...)`. Relative paths count from the file."""
    import tomllib

    text = read_text(path, "configuration file", MIB)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file_name(path)}: not valid TOML: {error}; correct it there") from None
    try:
        return parse_runners(_runner_sections(document), os.path.dirname(os.path.abspath(path)))
    except InputError as error:
        raise InputError(f"{file_name(path)}: {error}") from None


def _runner_sections(document: dict[str, object]) -> dict[str, object]:
    """`[runners.cpp]` and a bare `[cpp]` mean the same."""
    nested = document.pop("runners", {})
    if not isinstance(nested, dict):
        raise wrong("runners", nested, "sections such as [runners.cpp]")
    for name, section in (document | nested).items():
        if not isinstance(section, dict):
            raise InputError(
                f"{name!r} stands outside a language's section; put it under one, as [runners.cpp]"
            )
        if name in document and name in nested:
            raise InputError(f"{name!r} has a section both bare and under [runners]; keep one")
        if name in document and section and all(isinstance(value, dict) for value in section.values()):
            raise InputError(f"unknown section {name!r}; did you mean 'runners'?")
    return document | nested
