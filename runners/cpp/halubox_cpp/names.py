"""The files of a build."""

BINARY = "main"
SOURCE = "main.cpp"
"""The name of the user's text in compiler messages and debug information."""
