"""Tests kept as files: NAME.in, with NAME.ans or NAME.out beside it."""

import os
from collections.abc import Callable, Iterator

from halubox.model.errors import InputError
from halubox.model.jobs import Test
from halubox.validation.fields import file_name
from halubox.validation.jobs import MAX_JOB_TEXT

Read = Callable[[str, str], str]
"""Takes a file's path and its role, for messages, and gives its text."""

_SUFFIXES = (".in", ".ans", ".out")


def listing(folder: str) -> list[str]:
    """Sorted names, without the hidden files and those that archivers leave."""
    try:
        names = os.listdir(folder)
    except OSError as error:
        raise InputError(f"cannot read {file_name(folder)} ({error.strerror})") from None
    return sorted(name for name in names if not name.startswith(".") and name != "__MACOSX")


def folder_tests(base: str, folders: list[str], read: Read) -> list[Test]:
    """The tests in `folders` and below, each named by its path from `base`."""
    tests, size = [], 0
    for folder in folders:
        for stem, files in _groups(folder, ()):
            name = os.path.relpath(stem, base)
            # Where there are both, NAME.out is a program's output or one for display.
            answer = files.get(".ans") or files.get(".out")
            if ".in" not in files:
                if ".ans" not in files and os.path.basename(stem) == "a":  # a compiler's a.out
                    continue
                raise InputError(f"{file_name(name)} has an answer but no .in file; add it, or remove both")
            if answer is None:
                raise InputError(
                    f"{file_name(name + '.in')} has no answer; add a .ans or .out file beside it"
                )
            given, wanted = read(files[".in"], "input file"), read(answer, "answer file")
            size += len(given) + len(wanted)
            if size > MAX_JOB_TEXT:
                raise InputError(f"the tests hold over {MAX_JOB_TEXT:,} characters; give one subfolder")
            tests.append(Test(name=name, input=given, output=wanted))
    if not tests:
        raise InputError("there are no tests in this folder; add NAME.in with NAME.ans or NAME.out")
    return tests


def _groups(folder: str, above: tuple[str, ...]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each test's path without a suffix, and its files by suffix."""
    real = os.path.realpath(folder)
    if real in above:
        raise InputError(f"{file_name(folder)} is a link to a folder that holds it; remove the link")
    found: dict[tuple[str, bool], dict[str, str]] = {}
    for name in listing(folder):
        path = os.path.join(folder, name)
        stem, suffix = os.path.splitext(path)
        if os.path.isdir(path):
            if suffix != ".files":  # Kattis keeps a test's attachments there
                found[path, True] = {}
        elif suffix.lower() in _SUFFIXES:
            found.setdefault((stem, False), {})[suffix.lower()] = path
    for (path, is_folder), files in sorted(found.items()):
        yield from _groups(path, (*above, real)) if is_folder else [(path, files)]
