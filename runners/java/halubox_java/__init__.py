"""Java, on any JDK from 11 on."""

from halubox.runner import Runner, hookimpl
from halubox_java.runner import JavaRunner

__all__ = ["JavaRunner", "halubox_runners"]


@hookimpl
def halubox_runners() -> list[type[Runner]]:
    return [JavaRunner]
