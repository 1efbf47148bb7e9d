"""What the child of an embedder that forks must put right."""

import sys
import threading


def forget_unfinished_imports() -> None:
    """The engine imports lazily, and a child would wait for ever on a module that a lost thread had begun.

    Python has no public way to free a module's lock. Where its private one differs from that of
    3.11 to 3.15, nothing is freed, and the child is as it would be without this.
    """
    locks = getattr(sys.modules.get("importlib._bootstrap"), "_module_locks", None)
    if not isinstance(locks, dict):
        return
    for name, reference in list(locks.items()):
        owner = getattr(reference() if callable(reference) else None, "owner", None)
        if isinstance(owner, int) and owner != threading.get_ident():
            locks.pop(name, None)
            if getattr(getattr(sys.modules.get(name), "__spec__", None), "_initializing", False):
                del sys.modules[name]
