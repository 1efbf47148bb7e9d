"""Turns what a caller gave into the model's structs, or says what is wrong with it."""
