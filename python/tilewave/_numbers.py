"""Python's numbers and NumPy's types beside the library's."""

from __future__ import annotations

import functools
import importlib
import math
import operator
import sys
from typing import Any

import numpy as np

LOWEST_INTEGER = -(2**63)
HIGHEST_INTEGER = 2**64 - 1


@functools.cache
def numpy_type(name: str) -> np.dtype[Any]:
    """The type that the library calls `name`."""
    if name == "bf16":
        try:
            return np.dtype(importlib.import_module("ml_dtypes").bfloat16)
        except ImportError:
            raise TypeError("NumPy has no bfloat16 of its own. Install ml_dtypes, or use float32.") from None
    return np.dtype(name if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")


def elements_around(number: Any) -> tuple[int | float, int | float]:
    """Among 64-bit integers and floats, the greatest that is not above `number` and the least that is not below it.

    Any element compares with one of the two as it does with `number`, which may be a huge integer or a fraction.
    """
    try:
        top, bottom = number.as_integer_ratio() if hasattr(number, "as_integer_ratio") else (operator.index(number), 1)
    except (OverflowError, ValueError):
        return float(number), float(number)
    largest = int(sys.float_info.max) * bottom
    nearest = max(-largest, min(top, largest)) / bottom
    nearest_top, nearest_bottom = nearest.as_integer_ratio()
    excess = nearest_top * bottom - top * nearest_bottom
    below: int | float = math.nextafter(nearest, -math.inf) if excess > 0 else nearest
    above: int | float = math.nextafter(nearest, math.inf) if excess < 0 else nearest
    floor, ceiling = top // bottom, -(-top // bottom)
    if floor >= LOWEST_INTEGER:
        below = max(min(floor, HIGHEST_INTEGER), below)
    if ceiling <= HIGHEST_INTEGER:
        above = min(max(ceiling, LOWEST_INTEGER), above)
    return below, above
