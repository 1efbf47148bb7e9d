"""Reads text files as people save them."""

import os

from halubox.errors import InputError
from halubox.inputs.validation import MAX_JOB_TEXT
from halubox.limits import MIB


def file_name(path: str | os.PathLike[str]) -> str:
    """A path as it may stand in a one-line message."""
    name = os.fspath(path)
    return name if name and name.isprintable() else repr(name)


def read_text(path: str | os.PathLike[str], what: str, most: int = MAX_JOB_TEXT) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file of at most `most` bytes, without its BOM.

    `what` names the file's role in messages, as in "test file".
    """
    from json import detect_encoding

    data = _read_bytes(path, what, most)
    encoding = detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{file_name(path)}: line {line}: the {what} is not valid {error.encoding.upper()} text;"
            " save it as UTF-8"
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{file_name(path)}: line {line}: the {what} has a NUL byte, so it is not text;"
            " check the path, or save it as UTF-8"
        )
    return text


def _read_bytes(path: str | os.PathLike[str], what: str, most: int) -> bytes:
    name = file_name(path)
    try:
        with open(path, "rb") as file:
            # A pipe or a device has no size to ask for, so the reading is bounded too.
            size, pieces = os.fstat(file.fileno()).st_size, []
            read = 0
            while max(size, read) <= most and (piece := file.read(max(size, MIB))):
                pieces.append(piece)
                read += len(piece)
    except (OSError, ValueError) as error:
        raise unreadable(path, what, error) from None
    if max(size, read) > most:
        raise InputError(f"{name}: the {what} is larger than {most / MIB:g} MiB; make it smaller")
    return b"".join(pieces)


def unreadable(path: str | os.PathLike[str], what: str, error: OSError | ValueError) -> InputError:
    name = file_name(path)
    if isinstance(error, FileNotFoundError | NotADirectoryError | ValueError):
        return InputError(f"{name}: the {what} does not exist; check the path")
    if isinstance(error, IsADirectoryError):
        return InputError(f"{name}: this is a folder; give the path of the {what} itself")
    return InputError(f"{name}: cannot read the {what} ({error.strerror}); check its path and permissions")
