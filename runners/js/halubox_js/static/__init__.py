"""The static layer. It parses and loads nothing itself: Node and `reader` do, in cells."""
