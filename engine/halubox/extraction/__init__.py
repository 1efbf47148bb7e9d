"""Finds the code in a model's reply. Nothing here runs it, and all of it takes linear time."""

from halubox.extraction.choice import extract_code
from halubox.extraction.completion import complete

__all__ = ["complete", "extract_code"]
