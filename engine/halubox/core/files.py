"""Files that travel with a job: in to its build and its working folder, and out again."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from msgspec import structs

from halubox.model.limits import MIB, Limits

_BLOCK = 4096
_BYTES_AN_ENTRY = 16384


def beneath(own: dict[str, bytes], given: Mapping[str, bytes], made: Iterable[str] = ()) -> dict[str, bytes]:
    """`own` with the given files, less those whose names would clash with it or with what is `made`."""
    if not given:
        return own
    taken = {*own, *made}
    folders = {name[:at] for name in taken for at, character in enumerate(name) if character == "/"}
    kept = {name: data for name, data in given.items() if name not in taken and name not in folders}
    return {name: data for name, data in kept.items() if name.partition("/")[0] not in taken} | own


def with_room_for(files: Mapping[str, bytes], limits: Limits) -> Limits:
    """The job's own files do not count against the program's disk limit."""
    if not files:
        return limits
    size = sum(len(data) + _BLOCK + _BYTES_AN_ENTRY * name.count("/") for name, data in files.items())
    return structs.replace(limits, disk=limits.disk + math.ceil(size / MIB))


def places_to_collect(patterns: Sequence[str]) -> list[str]:
    """The folders and files under which all matches lie."""
    plain = ("/".join(takewhile(_is_plain, pattern.split("/"))) or "." for pattern in patterns)
    return list(dict.fromkeys(plain))


def _is_plain(name: str) -> bool:
    return not any(sign in name for sign in "*?[")


def matching(files: Mapping[str, bytes], patterns: Sequence[str]) -> dict[str, bytes]:
    """A pattern that matches a folder brings all that is in it."""
    split = [pattern.split("/") for pattern in patterns]
    return {
        path: files[path] for path in sorted(files) if any(_matches(path.split("/"), one) for one in split)
    }


def _matches(names: list[str], pattern: list[str]) -> bool:
    from fnmatch import fnmatchcase

    places = {0}
    for part in pattern:
        if part == "**":
            places = set(range(min(places, default=len(names) + 1), len(names) + 1))
        else:
            fits = (
                at for at in places if at < len(names) and (names[at] == part or fnmatchcase(names[at], part))
            )
            places = {at + 1 for at in fits}
    return bool(places)
