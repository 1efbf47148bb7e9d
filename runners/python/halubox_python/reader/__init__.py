"""The half of the static layer that runs in a cell, on the programs' own interpreter (3.9 or later)."""
