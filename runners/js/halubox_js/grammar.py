"""Where tree-sitter is installed, found without importing it, and the way to it in a cell."""

import os
import sys
from functools import cache

from halubox.runner import Command, Tools

READER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "reader", "serve.py")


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


async def ask_reader(tools: Tools, **request: object) -> bytes:
    import json

    reader = Command((os.path.realpath(sys.executable), "-I", "-S", READER, *grammar_folders()))
    return await tools.ask(reader, json.dumps(request).encode())
