"""The cluster as a command uses it."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from halubox.ray.sandbox import RaySandbox


@contextmanager
def _stdout_muted() -> Iterator[None]:
    """Ray prints each retry to stdout, some with a page of traceback. What matters reaches us as an error."""
    sys.stdout.flush()
    saved = os.dup(1)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


@contextmanager
def on_cluster(
    address: str, arguments: Mapping[str, Any]
) -> Iterator[tuple[RaySandbox, Callable[[str], str]]]:
    """A sandbox, and a function that gives the version of a language's toolchain on its nodes."""
    with _stdout_muted(), RaySandbox(address, **arguments) as box:
        yield box, box._version
