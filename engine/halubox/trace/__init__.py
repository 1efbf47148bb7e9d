"""From facts to verdicts and labels. Pure functions."""
