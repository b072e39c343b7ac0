"""Array primitives and image operations at the speed of memory, on the CPU and on GPUs, with the same bits on each.

Functions take NumPy, CuPy, PyTorch and JAX arrays without a copy, and return the kind that they were given. A call has
finished when it returns, unless it is given a `Lazy` image or made under `no_wait`. Each also takes these options:

    device: "auto", "cpu", "gpu" or a list such as "gpu:0,1". By default TILEWAVE_DEVICE, or else "auto".
    memory: The working memory on the host and on each GPU, in bytes or as text such as "256M".
    threads: How many CPU threads to use.
    progress: True for a bar on standard error, or a function that is given a `Progress` now and then.
    out: An array to write the result into, which is then returned.

Reductions also take `skip_nan`, `nodata`, `keepdims`, `segments` and `empty`.
Image steps also take `axes`, `alpha`, `white` and `nodata`: see `Image`.
Steps and pipelines take `on_found`, a function that is given a `Finding` for each threshold or range that they measure.
"""

from typing import TYPE_CHECKING, Any

from . import _core
from ._arrays import deinterleave, fill, gather, interleave, invert_permutation, iota, offsets, scan, scatter, select
from ._calc import calc
from ._files import Device, devices, info, open, read, write
from ._functions import FUNCTIONS as _FUNCTIONS
from ._image import Image
from ._lazy import Lazy, compute, lazy
from ._no_wait import no_wait
from ._options import Finding, Progress
from ._ordering import (
    KeyedValues,
    RankedValues,
    ValueCounts,
    ValueCountsAndInverse,
    argsort,
    bincount,
    dot,
    norm,
    reduce_by_key,
    runs,
    sort,
    sort_by_key,
    top_k,
    unique,
)
from ._pipeline import Pipeline
from ._reduce import argmax, argmin, histogram, max, mean, median, min, minmax, percentile, stddev, sum
from ._search import SearchTree
from ._table import Table

__version__: str = _core.version

__all__ = [
    "Device",
    "Finding",
    "Image",
    "KeyedValues",
    "Lazy",
    "Pipeline",
    "Progress",
    "RankedValues",
    "SearchTree",
    "Table",
    "ValueCounts",
    "ValueCountsAndInverse",
    "argmax",
    "argmin",
    "argsort",
    "bincount",
    "calc",
    "compute",
    "deinterleave",
    "devices",
    "dot",
    "fill",
    "gather",
    "histogram",
    "info",
    "interleave",
    "invert_permutation",
    "iota",
    "lazy",
    "max",
    "mean",
    "median",
    "min",
    "minmax",
    "no_wait",
    "norm",
    "offsets",
    "open",
    "percentile",
    "read",
    "reduce_by_key",
    "runs",
    "scan",
    "scatter",
    "select",
    "sort",
    "sort_by_key",
    "stddev",
    "sum",
    "top_k",
    "unique",
    "write",
]

globals().update(_FUNCTIONS)
__all__ += _FUNCTIONS

if TYPE_CHECKING:
    # For checking these sources. A built package has a stub in this file's place, with each step's signature.
    def __getattr__(name: str) -> Any: ...
