"""Checks the files that travel with a job, and the paths that it asks to have back."""

from collections.abc import Mapping

from halubox.model.errors import InputError
from halubox.model.limits import MIB
from halubox.validation.fields import as_text, show, wrong

MOST_FILES = 1000
MOST_BYTES = 64 * MIB
MOST_PATTERNS = 100
_PATH_BYTES, _NAME_BYTES, _DEEPEST = 1024, 255, 32


def parse_path(value: object, place: str) -> str:
    """A path within the job, in its plain spelling."""
    path = as_text(value, place, _PATH_BYTES)
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or ".." in parts or not parts or "\0" in path:
        raise InputError(f"{place}: {show(path)} must be a relative path inside the job, with no '..'")
    if len(parts) > _DEEPEST or any(len(part.encode()) > _NAME_BYTES for part in parts):
        raise InputError(
            f"{place}: {show(path)} is too long; a path has {_DEEPEST} parts of {_NAME_BYTES} bytes at most"
        )
    return "/".join(parts)


def parse_files(value: object) -> dict[str, bytes]:
    if not isinstance(value, Mapping):
        raise wrong("files", value, 'an object such as {"util.h": "int f();"}')
    if len(value) > MOST_FILES:
        raise InputError(f"files: there are {len(value):,}; a job takes {MOST_FILES:,} at most")
    files: dict[str, bytes] = {}
    size = 0
    for name, content in value.items():
        path = parse_path(name, "files")
        if path in files or name.endswith("/"):
            raise InputError(f"files: {show(name)} names a folder, or a file that is given already")
        files[path] = as_bytes(content, f"files: the content of {show(path)}")
        if (size := size + len(files[path])) > MOST_BYTES:
            raise InputError(f"the files hold more than {MOST_BYTES // MIB} MiB; leave some out")
    for path in files:
        folder = path
        while folder := folder.rpartition("/")[0]:
            if folder in files:
                raise InputError(f"files: {show(folder)} is both a file and a folder; rename one")
    return files


def as_bytes(content: object, place: str) -> bytes:
    if isinstance(content, bytes | bytearray):
        return bytes(content)
    if isinstance(content, str):
        return as_text(content, place, MOST_BYTES).encode()
    if isinstance(content, Mapping) and content.keys() == {"base64"} and isinstance(content["base64"], str):
        import binascii

        try:
            return binascii.a2b_base64("".join(content["base64"].split()), strict_mode=True)
        except ValueError as error:
            raise InputError(f"{place} is not base64 ({error})") from None
    raise wrong(place, content, 'text, bytes or {"base64": "..."}')


def parse_fetch(value: object) -> tuple[str, ...]:
    patterns = [value] if isinstance(value, str) else value
    if not isinstance(patterns, list | tuple):
        raise wrong("fetch", value, 'a list of paths or globs, such as ["*.png"]')
    if len(patterns) > MOST_PATTERNS:
        raise InputError(f"fetch has {len(patterns):,} entries; keep it to {MOST_PATTERNS} or fewer")
    return tuple(parse_path(pattern, "fetch") for pattern in patterns)
