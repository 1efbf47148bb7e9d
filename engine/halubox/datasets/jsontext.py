"""The one JSON decoder for data that users bring."""

import json

from halubox.grading.values import parse_integer
from halubox.validation.fields import SpelledFloat

DECODER = json.JSONDecoder(parse_int=parse_integer, parse_float=SpelledFloat)
"""Integers may be of any length, and a number keeps its spelling: as an output, 0.50 is not 0.5."""
