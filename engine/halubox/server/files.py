"""The `files` and `fetch_files` of /run_code, whose names must stay inside the scratch folder."""

import base64
from collections.abc import Mapping

from halubox.model.errors import InputError
from halubox.model.limits import MIB
from halubox.validation.fields import as_text, show

MOST_ENTRIES = 1000
"""Files and folders. Even the smallest scratch folder holds this many."""
LONGEST_PATH, LONGEST_NAME, DEEPEST = 1024, 255, 32
BLOCK = 4096
SKIPPED = "IGNORE_THIS_FILE"


def plain_path(name: str, field: str) -> str:
    """The same path with no `.` or empty parts."""
    as_text(name, f"{field}: a name", LONGEST_PATH)
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if name.startswith("/") or ".." in parts or "\0" in name or not parts:
        raise InputError(f"{field}: {show(name)} must be a relative path in the scratch folder, with no '..'")
    path = "/".join(parts)
    longest = max(len(part.encode()) for part in parts)
    if len(parts) > DEEPEST or longest > LONGEST_NAME or len(path.encode()) > LONGEST_PATH:
        raise InputError(
            f"{field}: {show(name)} is too long; a path may have {LONGEST_PATH} bytes,"
            f" in {DEEPEST} parts of up to {LONGEST_NAME}"
        )
    return path


def _folders(path: str) -> list[str]:
    return [path[:at] for at, character in enumerate(path) if character == "/"]


def decode_files(given: Mapping[str, str | None]) -> tuple[dict[str, bytes], float]:
    """The files by their plain paths, and the MiB that they take on a disk."""
    files: dict[str, bytes] = {}
    folders: set[str] = set()
    for name, text in given.items():
        if text is None or SKIPPED in name:
            continue
        path = plain_path(name, "files")
        if path in files or name.endswith("/"):
            raise InputError(f"files: {show(name)} names a folder, or a file that is given already")
        try:
            files[path] = base64.b64decode("".join(text.split()), validate=True)
        except ValueError:
            raise InputError(f"files: the content of {show(name)} is not base64") from None
        folders.update(_folders(path))
        if len(files) + len(folders) > MOST_ENTRIES:
            raise InputError(f"files: there are over {MOST_ENTRIES:,} files and folders; send an archive")
    if clashes := folders & files.keys():
        raise InputError(f"files: {show(min(clashes))} is both a file and a folder; rename one")
    blocks = len(folders) + sum(-(-len(data) // BLOCK) for data in files.values())
    return files, blocks * BLOCK / MIB


class Fetch:
    """The files that a request wants back."""

    def __init__(self, names: list[str]) -> None:
        if len(names) > MOST_ENTRIES:
            raise InputError(f"fetch_files has over {MOST_ENTRIES:,} entries; name their folder instead")
        self._spellings: dict[str, str] = {}
        for name in names:
            # Answering to each spelling would let a small request multiply a large file.
            if self._spellings.setdefault(plain_path(name, "fetch_files"), name) != name:
                raise InputError(f"fetch_files: {show(name)} is given already, in another spelling")
        self.paths = tuple(self._spellings)
        self.found: dict[str, str] = {}
        """In base64, by the name that was asked for."""

    def keep(self, files: dict[str, bytes]) -> None:
        for path, data in files.items():
            self.found[self._spellings.get(path, path)] = base64.b64encode(data).decode()
