"""A resident tool that reads sources. Its arguments are the folders of tree-sitter and its grammar."""

import importlib
import importlib.util
import json
import os
import sys


def load(name: str, folder: str) -> None:
    """By its own folder, since the cell may not be able to list the one around it."""
    spec = importlib.util.spec_from_file_location(name, f"{folder}/__init__.py")
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def main() -> None:
    for folder in sys.argv[1:]:
        load(os.path.basename(folder), folder)
    load("halubox_reader", os.path.dirname(__file__))
    answer = importlib.import_module("halubox_reader.reading").answer
    while header := sys.stdin.buffer.read(4):
        request = json.loads(sys.stdin.buffer.read(int.from_bytes(header, "big")))
        try:
            reply = json.dumps(answer(request)).encode()
        except RecursionError:  # As for any source that the grammar does not cover.
            reply = b"{}"
        sys.stdout.buffer.write(len(reply).to_bytes(4, "big") + reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
