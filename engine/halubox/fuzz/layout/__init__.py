"""Infers the layout of contest-style stdin from seeds, to draw and shrink inputs that keep it."""

from halubox.fuzz.layout.spaces import stdin_spaces

__all__ = ["stdin_spaces"]
