"""Finds the folders that an interpreter needs, and no others: every program can read them."""

import os
import site
import sys

from halubox.runner import Toolchain


def interpreter_paths(executable: str) -> list[str]:
    paths = _children("/etc", "python3")  # Debian keeps sitecustomize there.
    binaries = [os.path.dirname(executable), os.path.dirname(os.path.realpath(executable))]
    for folder in (binaries[0], os.path.dirname(binaries[0])):
        config = os.path.join(folder, "pyvenv.cfg")
        if os.path.isfile(config):
            paths += [config, *_version_folders(folder)]
            binaries += _venv_home(config)
    for folder in binaries:
        prefix = os.path.dirname(folder)
        # Only a standard library makes a prefix: ~/bin/python must not lay ~/lib open.
        if any(os.path.isfile(f"{version}/os.py") for version in _version_folders(prefix)):
            paths += [f"{prefix}/{part}" for part in ("bin", "lib", "lib64", "share/zoneinfo")]
    return list(dict.fromkeys(paths))


def library_folders(toolchain: Toolchain) -> list[str]:
    """The folders to import from, beyond the interpreter's own."""
    folders = []
    for library in toolchain.libraries:
        packages = [f"{version}/site-packages" for version in _version_folders(library)]
        folders += [folder for folder in packages if os.path.isdir(folder)] or [library]
    # Programs have another HOME, so they would not find what `pip install --user` put here.
    user_site = site.USER_SITE if toolchain.executable is None and site.ENABLE_USER_SITE else None
    if user_site and os.path.isdir(user_site):
        folders.append(user_site)
    return folders


def ruff_binary() -> str | None:
    """Where pip puts it for halubox's own interpreter. Asking ruff's package would slow every start."""
    prefixes = (sys.prefix, site.USER_BASE, sys.base_prefix, f"{sys.base_prefix}/local")
    paths = (f"{prefix}/bin/ruff" for prefix in prefixes if prefix)
    return next((os.path.realpath(path) for path in paths if os.access(path, os.X_OK)), None)


def _venv_home(config: str) -> list[str]:
    try:
        with open(config, encoding="utf-8", errors="surrogateescape") as file:
            pairs = [line.partition("=") for line in file]
    except OSError:
        return []
    return [os.path.normpath(value.strip()) for key, _, value in pairs if key.strip() == "home"]


def _version_folders(prefix: str) -> list[str]:
    return _children(f"{prefix}/lib", "python3") + _children(f"{prefix}/lib64", "python3")


def _children(folder: str, start: str) -> list[str]:
    try:
        return [f"{folder}/{name}" for name in sorted(os.listdir(folder)) if name.startswith(start)]
    except OSError:
        return []
