"""Pure functions from facts to verdicts, labels and figures."""
