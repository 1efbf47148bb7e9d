"""The files of a build."""

BINARY = "__program"
UNIT = "__halubox_unit.cpp"
"""The text with what a code test or a call test adds to it."""
SOURCE = "main.cpp"
"""The name of the user's text in compiler messages and debug information."""
