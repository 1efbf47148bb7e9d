"""Recognises a program whose text has broken down."""
