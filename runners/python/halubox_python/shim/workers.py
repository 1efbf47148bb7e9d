"""Keeps multiprocessing working without sockets, and where /dev/shm is closed.

It stands alone, because a spawned worker has no shim and runs this file by its path.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SEMAPHORE_BYTES = 64
_PATH = __file__


def adjust_locks(module: Any) -> None:
    """For `_multiprocessing`."""
    try:
        module.SemLock(1, 1, 1, f"/halubox-{os.urandom(8).hex()}", True)
    except (PermissionError, FileNotFoundError):
        module.SemLock = _private_semaphores(module.SemLock)
    except (AttributeError, TypeError, OSError):
        pass  # The program will meet the same error if it needs them.


def adjust_heap(heap: Any) -> None:
    """With no candidates, shared values go to TMPDIR."""
    heap.Arena._dir_candidates = []


def adjust_start_methods(context: Any) -> None:
    """A fork server, the default from 3.14 on, listens on a socket, which no program may."""
    known = getattr(context, "_concrete_contexts", {})
    if "fork" in known and "spawn" in known and hasattr(context, "_default_context"):
        known["forkserver"] = known["spawn"]
        context._default_context._default_context = known["fork"]


def attach(path: str | None) -> int:
    """The address of a semaphore's memory: a file's, or else a page that only forks share."""
    import ctypes
    import mmap

    if path is None:
        memory = mmap.mmap(-1, _SEMAPHORE_BYTES)
    else:
        with open(path, "a+b") as file:
            file.truncate(_SEMAPHORE_BYTES)
            memory = mmap.mmap(file.fileno(), _SEMAPHORE_BYTES)
    # It must stay mapped for as long as any lock, even one in a finaliser, may use the address.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(memory))
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


class _Handle:
    """Unpickles, in a spawned worker, as the semaphore's address there."""

    def __init__(self, path: str | None) -> None:
        self.path = path

    def __reduce__(self) -> tuple[Any, ...]:
        return eval, (f"__import__('runpy').run_path({_PATH!r})['attach']({self.path!r})",)


def _private_semaphores(base: Any) -> type:
    import ctypes

    sem_init = ctypes.CDLL(None).sem_init

    class SemLock:
        """A wrapper, because a subclass of the real one crashes older interpreters."""

        SEM_VALUE_MAX, _rebuild = base.SEM_VALUE_MAX, base._rebuild

        def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
            if value < 0:
                raise ValueError("a semaphore's initial value must not be negative")
            path = None if unlink else f"{os.environ['TMPDIR']}/.{name.lstrip('/')}"
            address = attach(path)
            sem_init(ctypes.c_void_p(address), 1, value)
            self._real = base._rebuild(address, kind, maxvalue, None)
            self.handle = _Handle(path)

        def __getattr__(self, name: str) -> Any:
            return getattr(self._real, name)

    return SemLock
