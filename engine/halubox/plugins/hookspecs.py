"""The hooks of plugins in the entry-point group `halubox`. They only register objects."""

import pluggy

from halubox.runner import Runner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.datasets import Dataset

hookspec = pluggy.HookspecMarker("halubox")


@hookspec
def halubox_runners() -> list[type[Runner]]:
    """The languages that this plugin adds."""
    raise NotImplementedError


@hookspec
def halubox_datasets() -> "list[type[Dataset]]":
    """The benchmark formats that this plugin adds."""
    raise NotImplementedError
