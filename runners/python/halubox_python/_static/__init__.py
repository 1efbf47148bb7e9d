"""The static layer. It parses and imports nothing itself: ruff and `_reader` do, in cells."""
