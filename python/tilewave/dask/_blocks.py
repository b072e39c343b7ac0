"""What every operation does with the blocks of a Dask array."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeAlias, TypeVar

import dask
import dask.array as da
import numpy as np

from .. import _core
from .._options import Where

#: One block: a NumPy or a CuPy array.
Block: TypeAlias = Any
Part = TypeVar("Part")
Given = ParamSpec("Given")


def in_default_mode(function: Callable[Given, Part], /, *given: Given.args, **named: Given.kwargs) -> Part:
    """Calls a function whose own arithmetic must not see another library's flush-to-zero or rounding direction."""
    return _core.in_default_mode(function=functools.partial(function, *given, **named))


def known(array: da.Array) -> da.Array:
    """The same values in blocks that are not empty and whose shapes are known, as those of a selection are not."""
    if math.isnan(array.size):
        array = array.copy().compute_chunk_sizes()
    if array.size == 0:
        return da.empty_like(array, chunks=-1)
    return array.rechunk(tuple(tuple(filter(None, lengths)) for lengths in array.chunks))


def with_whole_axes(array: da.Array, *axes: int) -> da.Array:
    """Rechunks so that no block ends part-way along `axes`."""
    if all(array.numblocks[axis] == 1 for axis in axes):
        return array
    joined = array.rechunk(dict.fromkeys(axes, -1))
    if math.prod(joined.chunksize) * array.itemsize <= dask.utils.parse_bytes(dask.config.get("array.chunk-size")):
        return joined
    return array.rechunk(tuple(-1 if axis in axes else "auto" for axis in range(array.ndim)))


def meta_of(array: da.Array, dtype: Any, rank: int) -> Block:
    """An empty block of the array's library, which saves Dask from calling a function to find what it returns."""
    return da.utils.meta_from_array(array, rank, np.dtype(dtype))


def on_host(block: Block) -> np.ndarray[Any, Any]:
    return block.get() if hasattr(block, "get") else np.asarray(block)


def where_in(given: Mapping[str, Any]) -> Where:
    """The options that apply to each block, on its worker."""
    return {"device": given.get("device"), "memory": given.get("memory"), "threads": given.get("threads")}
