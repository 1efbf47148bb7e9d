"""Perl for halubox."""

from halubox.runner import Runner, hookimpl
from halubox_perl.runner import PerlRunner

__all__ = ["PerlRunner"]


@hookimpl
def halubox_runners() -> list[type[Runner]]:
    return [PerlRunner]
