"""Asks a model for samples and for repairs. `feedback` is the text that tells it of a failure."""

from halubox.sampling.messages import feedback

__all__ = ["feedback"]
