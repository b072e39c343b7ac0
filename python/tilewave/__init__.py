"""Array primitives and image operations at the speed of memory, on the CPU and on GPUs, with the same bits on each.

Functions take NumPy, CuPy, PyTorch and JAX arrays without a copy, and return the kind that they were given. A call has
finished when it returns. Besides its own options, each takes these:

    device: "auto", "cpu", "gpu" or a list such as "gpu:0,1". By default TILEWAVE_DEVICE, or else "auto".
    memory: The working memory on the host and on each GPU, in bytes or as text such as "256M".
    threads: How many CPU threads to use.
    out: An array to write the result into, which is then returned.

Reductions also take `skip_nan` and `nodata`. Image steps also take `axes`, `alpha`, `white` and `nodata`: see `Image`.
"""

from . import _core, _described
from ._arrays import (
    add,
    deinterleave,
    divide,
    fill,
    gather,
    interleave,
    invert_permutation,
    iota,
    multiply,
    negate,
    offsets,
    scan,
    scatter,
    select,
    subtract,
)
from ._files import Device, devices, read, write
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
from ._image import Image
from ._pipeline import Pipeline
from ._reduce import argmax, argmin, histogram, max, mean, min, minmax, percentile, stddev, sum
from ._search import SearchTree
from ._steps import cast, crop, flip, gray, invert, light, pick, project, resize, stretch, threshold, transpose, warp

__version__: str = _core.version

__all__ = [
    "Device",
    "Image",
    "Pipeline",
    "SearchTree",
    "add",
    "argmax",
    "argmin",
    "cast",
    "closing",
    "convolve",
    "crop",
    "deinterleave",
    "devices",
    "divide",
    "fill",
    "flip",
    "gather",
    "gaussian",
    "gray",
    "histogram",
    "interleave",
    "invert",
    "invert_permutation",
    "iota",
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
    "offsets",
    "opening",
    "percentile",
    "pick",
    "project",
    "read",
    "resize",
    "scan",
    "scatter",
    "select",
    "stddev",
    "stretch",
    "subtract",
    "sum",
    "threshold",
    "tophat",
    "transpose",
    "warp",
    "write",
]

_described.add_missing_steps(globals())
