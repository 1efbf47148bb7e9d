"""What runs inside the cell, on the user's interpreter: CPython 3.9 or later, standard library only."""
