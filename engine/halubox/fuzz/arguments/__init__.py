"""Infers a function's argument lists from a few examples. Pure functions: nothing here runs a program."""

from .calls import call_spaces

__all__ = ["call_spaces"]
