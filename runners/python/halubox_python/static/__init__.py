"""The static layer. It parses and imports nothing itself: ruff and `reader` do, in cells."""
