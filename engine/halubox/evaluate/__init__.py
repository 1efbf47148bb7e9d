"""Scoring a benchmark: a run folder that survives a crash, and its summary."""
