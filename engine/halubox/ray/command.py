"""The cluster as a command uses it."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from halubox.ray.sandbox import RaySandbox


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Ray prints news, such as a node's death, to stdout, from Python and from C++."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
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
    with _stdout_to_stderr(), RaySandbox(address, **arguments) as box:
        yield box, box._version
