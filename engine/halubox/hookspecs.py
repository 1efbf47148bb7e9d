"""The hooks of plugins in the entry-point group `halubox`. They only register objects."""

import pluggy

from halubox.runner import Runner

hookspec = pluggy.HookspecMarker("halubox")


@hookspec
def halubox_runners() -> list[type[Runner]]:
    """The languages that this plugin adds."""
    raise NotImplementedError
