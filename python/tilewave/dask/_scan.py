"""Scan and select, which keep the order of the flattened array."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from .. import _arrays, _core, _reduce
from .._missing import kind_of, marker_in, missing_in
from .._options import DType, Number, ScanOp, Where
from ._blocks import Block, in_default_mode, known, meta_of, where_in

#: A multiple of the tiles that fix the order of a float sum: see docs/numerics.md.
TILE = 32 * 16 * 24


class _Chain(NamedTuple):
    """Blocks are summarised side by side. Only the carry, which is None before the first block, goes in order."""

    summarise: Callable[[Block], Any]
    advance: Callable[[Any, Any], Any]
    finish: Callable[[Block, Any], Block]


def _float_sum(options: dict[str, Any]) -> _Chain:
    def advance(carry: float | None, totals: np.ndarray[Any, Any]) -> float:
        return functools.reduce(float.__add__, totals.tolist(), carry or 0.0)

    return _Chain(
        lambda block: _core.scan_tile_totals(values=block, **options),
        advance,
        lambda block, carry: _core.scan_after(values=block, carry=carry, **options),
    )


def _after(carry: int | float, block: Block, dtype: np.dtype[Any], options: dict[str, Any]) -> Block:
    """Scans the block with the carry as one more element in front."""
    joined = np.empty_like(block, dtype, shape=len(block) + 1)
    joined[:1] = dtype.type(carry)
    joined[1:] = block
    scanned = joined[:-1] if options["exclusive"] else joined
    _arrays.scan(scanned, out=scanned, **{**options, "exclusive": False})
    return scanned[-len(block) :]


def _integer_sum(dtype: np.dtype[Any], options: dict[str, Any], where: Where) -> _Chain:
    lowest, wrap = int(np.iinfo(dtype).min), 1 << 8 * dtype.itemsize

    def finish(block: Block, carry: int | None) -> Block:
        if carry is None:
            return _arrays.scan(block, **options)
        try:
            return _after(
                carry if options["dtype"] is None else (carry - lowest) % wrap + lowest, block, dtype, options
            )
        except OverflowError:
            raise OverflowError(f"scan: a sum does not fit {dtype}. Name a dtype to let it wrap.") from None

    return _Chain(lambda block: _reduce.sum(block, **where), lambda carry, total: (carry or 0) + total, finish)


def _extreme(dtype: np.dtype[Any], options: dict[str, Any], where: Where) -> _Chain:
    extreme = _reduce.min if options["op"] == "min" else _reduce.max
    return _Chain(
        lambda block: extreme(block, **where),
        lambda carry, own: own if carry is None else extreme(np.array([carry, own], dtype), device="cpu"),
        lambda block, carry: _arrays.scan(block, **options) if carry is None else _after(carry, block, dtype, options),
    )


def _flattened(array: da.Array) -> da.Array:
    return da.empty_like(array, shape=0, chunks=-1) if array.size == 0 else array.reshape(-1)


def _neutral(op: ScanOp, dtype: np.dtype[Any]) -> Any:
    """The element that leaves a running result as it is."""
    if op == "sum":
        return dtype.type(0)
    return _arrays.scan(np.zeros(1, dtype), op=op, exclusive=True, device="cpu")[0]


def scan(
    values: da.Array, op: ScanOp, exclusive: bool, dtype: DType, nodata: Number | None, **options: Any
) -> da.Array:
    """A float sum is rechunked to whole tiles."""
    where = where_in(options)
    result = _arrays.scan(np.empty(0, values.dtype), op=op, dtype=dtype, device="cpu").dtype
    given = {"op": op, "exclusive": exclusive, "dtype": None if dtype is None else result, **where}
    flat = _flattened(known(values))
    if marker_in(flat.dtype, nodata) is not None:
        flat = da.where(missing_in(flat, nodata), _neutral(op, flat.dtype), flat)
    if op != "sum":
        chain = _extreme(result, given, where)
    elif kind_of(result) != "f":
        chain = _integer_sum(result, given, where)
    else:
        chain = _float_sum(given)
        flat = flat.rechunk(max(math.ceil(flat.chunksize[0] / TILE), 1) * TILE)

    stages: list[Callable[..., Any]] = list(chain)
    chain = _Chain(*(functools.partial(in_default_mode, stage) for stage in stages))
    name = "scan-" + tokenize(flat, given)
    tasks: dict[Any, Any] = {}
    carry = None
    for number, block in enumerate(flat.__dask_keys__()):
        tasks[name, number] = (chain.finish, block, carry)
        tasks[f"total-{name}", number] = (chain.summarise, block)
        tasks[f"carry-{name}", number] = (chain.advance, carry, (f"total-{name}", number))
        carry = (f"carry-{name}", number)
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[flat])
    return da.Array(graph, name, flat.chunks, meta=meta_of(flat, result, 1))


def select(values: da.Array, **options: Any) -> da.Array:
    """The lengths of the result's blocks are unknown until they are computed."""
    given: dict[str, Any] = {**options, "mask": None}
    dtype = _arrays.select(np.empty(0, values.dtype), **{**given, "device": "cpu"}).dtype
    values = known(values)
    inputs = [_flattened(values)]
    if options.get("mask") is not None:
        mask = known(da.asarray(options["mask"]))
        if mask.shape != values.shape:
            raise ValueError(f"select: the mask has the shape {mask.shape}, and the values {values.shape}.")
        inputs.append(_flattened(mask.rechunk(values.chunks)).rechunk(inputs[0].chunks))

    def chosen(block: Block, mask: Block = None, block_info: Any = None) -> Block:
        found = _arrays.select(block, **{**given, "mask": mask})
        return found + block_info[0]["array-location"][0][0] if given.get("indices") else found

    unknown = ((math.nan,) * inputs[0].numblocks[0],)
    return da.map_blocks(chosen, *inputs, chunks=unknown, meta=meta_of(values, dtype, 1))
