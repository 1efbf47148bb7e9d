"""Files that travel with a job: in to its build and its scratch folder, and out again."""

from collections.abc import Callable, Iterable

from msgspec import Struct


class Attachments(Struct, frozen=True):
    """The caller has checked that each name is a plain relative path, and that all fit the disk limit."""

    files: dict[str, bytes] = {}
    fetch: tuple[str, ...] = ()
    on_fetched: Callable[[dict[str, bytes]], object] | None = None
    """Called after each test, with the regular files found at or under `fetch`."""
    arguments: tuple[str, ...] = ()
    """For the program's command line."""


NO_ATTACHMENTS = Attachments()


def beneath(own: dict[str, bytes], attached: dict[str, bytes], made: Iterable[str] = ()) -> dict[str, bytes]:
    """`own` with the attached files, less those whose names would clash with it or with what is `made`."""
    taken = {name.partition("/")[0] for name in (*own, *made)}
    return {name: data for name, data in attached.items() if name.partition("/")[0] not in taken} | own
