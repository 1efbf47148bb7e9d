"""Where tree-sitter is installed, found without importing it: every start asks."""

import os
import sys
from functools import cache


@cache
def grammar_folders() -> tuple[str, ...]:
    """The parser's package and the grammar's, or nothing if either is absent."""
    folders = []
    for package in ("tree_sitter", "tree_sitter_javascript"):
        paths = (f"{folder}/{package}" for folder in sys.path if os.path.isabs(folder))
        folder = next((path for path in paths if os.path.isfile(f"{path}/__init__.py")), None)
        if folder is None:
            return ()
        folders.append(folder)
    return tuple(folders)
