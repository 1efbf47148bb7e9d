"""The static check."""
