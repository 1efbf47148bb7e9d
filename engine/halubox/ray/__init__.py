"""Judging on a Ray cluster. It needs the extra `ray`."""

from halubox.ray.sandbox import RaySandbox

__all__ = ["RaySandbox"]
