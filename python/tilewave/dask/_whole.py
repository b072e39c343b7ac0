"""Reductions of a whole Dask array to Python numbers."""

from __future__ import annotations

import builtins
import math
from typing import Any, Literal

import dask.array as da
import numpy as np

from .. import _arrays, _reduce, _steps
from ._blocks import Block, Filter, fold, fold_placed, known
from ._sums import mean_of, whole_terms


def _integer_moments(array: da.Array, counted: Filter, with_squares: bool = False) -> list[int]:
    """The count, the sum, and on request the sum of the squares."""

    def measure(block: Block) -> list[Any]:
        values = counted.kept(block)
        moments = [len(values), _reduce.sum(values, **counted.where)]
        if with_squares:
            wide = _steps.cast(values, "int64", **counted.where)
            moments.append(_reduce.sum(_arrays.multiply(wide, wide, out=wide, **counted.where), **counted.where))
        return moments

    return fold(array, measure, lambda parts: [builtins.sum(column) for column in zip(*parts, strict=True)])


def sum(array: da.Array, counted: Filter) -> int | float:
    if array.dtype.kind == "f":
        return _reduce.sum(whole_terms(array, counted.kept, counted.where)[0], device="cpu")
    return fold(array, lambda block: int(_reduce.sum(block, **counted.options)), lambda parts: builtins.sum(parts))


def mean(array: da.Array, counted: Filter) -> float:
    if array.dtype.kind == "f":
        return float(mean_of(*whole_terms(array, counted.kept, counted.where), {"device": "cpu"})[0])
    count, total = _integer_moments(array, counted)
    return float(total) / count if count else math.nan


def stddev(array: da.Array, counted: Filter) -> float:
    if array.dtype.kind != "f" and array.itemsize <= 2:
        count, total, squares = _integer_moments(array, counted, with_squares=True)
        return math.sqrt(count * squares - total * total) / count if count else math.nan
    centre = mean(array, counted)

    def squared_distances(block: Block) -> Block:
        values = _steps.cast(counted.kept(block), "float64", **counted.where)
        _arrays.subtract(values, centre, out=values, **counted.where)
        return _arrays.multiply(values, values, out=values, **counted.where)

    return math.sqrt(mean_of(*whole_terms(array, squared_distances, counted.where), {"device": "cpu"})[0])


def extremes(array: da.Array, counted: Filter) -> np.ndarray[Any, Any]:
    """The smallest and the largest of the values that count, or an empty array if there are no values at all."""

    def measure(block: Block, options: dict[str, Any] = counted.options) -> np.ndarray[Any, Any]:
        values = counted.kept(block) if counted.finite else block
        return np.array(_reduce.minmax(values, **options) if values.size else [], array.dtype)

    # A block whose values are all skipped gives nodata or NaN, which the merge skips in its turn.
    return fold(array, measure, lambda parts: measure(np.concatenate(parts), {**counted.options, "device": "cpu"}))


def position(array: da.Array, counted: Filter, extreme: Literal["min", "max"]) -> int:
    array = known(array)
    find, locate = (_reduce.min, _reduce.argmin) if extreme == "min" else (_reduce.max, _reduce.argmax)
    on_host = Filter({"device": "cpu"}, counted.skip_nan, counted.nodata)
    shape, dtype = array.shape, array.dtype

    def measure(block: Block, origin: tuple[int, ...]) -> list[tuple[int, int | float]]:
        value = find(block, **counted.options)
        if on_host.kept(np.array([value], dtype)).size == 0:
            return []
        within = np.unravel_index(locate(block, **counted.options), block.shape)
        return [(int(np.ravel_multi_index(tuple(np.add(within, origin)), shape)) if shape else 0, value)]

    def merge(parts: list[list[tuple[int, int | float]]]) -> list[tuple[int, int | float]]:
        found = sorted(candidate for part in parts for candidate in part)
        return [found[locate(np.array([value for _, value in found], dtype), device="cpu")]] if found else []

    if best := fold_placed(array, measure, merge):
        return best[0][0]
    raise ValueError(f"arg{extreme}: every value is skipped, so there is no index. Skip less.")
