"""When two different tokens count as the same number."""

import re
from itertools import compress, repeat
from operator import le, mul, ne, sub

_NUMBER = rb"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?"
_SIGNS_AND_DIGITS = b"+-0123456789"
_FINEST_FOR_FLOATS = 1e-12
_FLOAT_MARGIN = 0.999
"""Rounding cannot move a gap by this share of the tolerance; closer calls are made in decimal."""


def first_apart(wants: list[bytes], gots: list[bytes], tolerance: float) -> int | None:
    """The index of the first pair that is neither identical nor close."""
    differs = list(map(ne, wants, gots))
    if _plainly_close(list(compress(wants, differs)), list(compress(gots, differs)), tolerance):
        return None
    for index in compress(range(len(wants)), differs):
        if not _close(wants[index], gots[index], tolerance):
            return index
    return None


def _plainly_close(wants: list[bytes], gots: list[bytes], tolerance: float) -> bool:
    """Accepts a whole batch with no loop in Python. False only means that it cannot tell."""
    if tolerance < _FINEST_FOR_FLOATS:
        return False
    marks = b" ".join(wants).translate(None, _SIGNS_AND_DIGITS)
    has_integer = b"  " in b" " + marks + b" "
    # float() would also take "1_0", "nan" and "inf".
    if has_integer or (marks + b"".join(gots)).translate(None, _SIGNS_AND_DIGITS + b".eE "):
        return False
    try:
        want_values, got_values = list(map(float, wants)), list(map(float, gots))
    except ValueError:
        return False
    gaps = list(map(abs, map(sub, want_values, got_values)))
    if not sum(gaps) < float("inf"):  # a value beyond the range of floats
        return False
    allowed = tolerance * _FLOAT_MARGIN
    if max(gaps, default=0.0) <= allowed:
        return True
    scales = map(max, map(abs, want_values), repeat(1.0))
    return all(map(le, gaps, map(mul, scales, repeat(allowed))))


def _close(want: bytes, got: bytes, tolerance: float) -> bool:
    if not want.strip(_SIGNS_AND_DIGITS) or not (re.fullmatch(_NUMBER, want) and re.fullmatch(_NUMBER, got)):
        return False
    import decimal

    with decimal.localcontext(decimal.Context(prec=60, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)):
        try:
            want_value, got_value = decimal.Decimal(want.decode()), decimal.Decimal(got.decode())
            return abs(want_value - got_value) <= decimal.Decimal(repr(tolerance)) * abs(want_value).max(1)
        except decimal.DecimalException:  # an exponent of 19 digits or more
            return False
