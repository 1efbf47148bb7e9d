"""What the child of an embedder that forks must put right."""

import sys
import threading


def forget_unfinished_imports() -> None:
    """The engine imports lazily, and a child would wait for ever on a module that a lost thread had begun.

    Python has no public way to free a module's lock.
    """
    locks = getattr(sys.modules.get("importlib._bootstrap"), "_module_locks", {})
    for name, reference in list(locks.items()):
        if getattr(reference(), "owner", None) not in (None, threading.get_ident()):
            del locks[name]
            if getattr(getattr(sys.modules.get(name), "__spec__", None), "_initializing", False):
                del sys.modules[name]
