"""Finds the code in a model's reply. Nothing here runs it. See docs/replies.md."""

from halubox.extraction.sources import complete, extract_code

__all__ = ["complete", "extract_code"]
