"""The half of the static layer that walks a syntax tree. It runs in a cell."""
