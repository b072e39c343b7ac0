"""Tilewave on Dask arrays, with the bits of one machine however the array is chunked.

Blocks are NumPy or CuPy arrays. `device`, `memory` and `threads` apply to each block, on the worker that holds it. What
gives numbers computes at once, and what gives an array returns a Dask array.
"""

from importlib.util import find_spec as _find_spec

if _find_spec("dask") is None:
    raise ModuleNotFoundError("tilewave.dask needs Dask. Install tilewave[dask].", name="dask")

from ._filters import (
    closing,
    convolve,
    gaussian,
    maximum_filter,
    mean_filter,
    median_filter,
    minimum_filter,
    opening,
    tophat,
)
from ._points import add, cast, divide, gray, invert, light, multiply, negate, stretch, subtract, threshold
from ._reductions import argmax, argmin, histogram, max, mean, min, minmax, percentile, stddev, sum
from ._scan import scan, select

__all__ = [
    "add",
    "argmax",
    "argmin",
    "cast",
    "closing",
    "convolve",
    "divide",
    "gaussian",
    "gray",
    "histogram",
    "invert",
    "light",
    "max",
    "maximum_filter",
    "mean",
    "mean_filter",
    "median_filter",
    "min",
    "minimum_filter",
    "minmax",
    "multiply",
    "negate",
    "opening",
    "percentile",
    "scan",
    "select",
    "stddev",
    "stretch",
    "subtract",
    "sum",
    "threshold",
    "tophat",
]
