"""Selective generation: learn a threshold on a score, then answer with a program or abstain."""

from halubox.selective.calibration import calibrate
from halubox.selective.records import Calibration, Choice
from halubox.selective.selection import select

__all__ = ["Calibration", "Choice", "calibrate", "select"]
