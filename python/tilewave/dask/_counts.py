"""Histograms of a Dask array, and the exact percentiles and thresholds that follow from them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import dask.array as da
import numpy as np

from .. import _core, _reduce
from .._missing import kind_of
from .._options import Bounds, Number, Where
from ._blocks import Block, Filter, fold, on_host
from ._whole import extremes


def finite_range(array: da.Array, nodata: Number | None, where: Where) -> list[int | float]:
    """The finite minimum and maximum, or an empty list."""
    return extremes(array, Filter(where, nodata=nodata, finite=True)).tolist()


def count_bins(
    array: da.Array, bins: int, bounds: Bounds | None, nodata: Number | None, where: Where
) -> np.ndarray[Any, Any]:
    return fold(array, lambda block: on_host(_reduce.histogram(block, bins, bounds, nodata=nodata, **where)[0]), _added)


def _added(parts: list[np.ndarray[Any, Any]]) -> np.ndarray[Any, Any]:
    return np.sum(parts, axis=0)


def _count_digits(
    array: da.Array, counted: Filter, prefixes: list[int], digit_bits: int, shift: int
) -> np.ndarray[Any, Any]:
    """For each prefix, the counts of the next digit among the bit patterns that start with it."""
    digits = 1 << digit_bits

    def measure(block: Block) -> np.ndarray[Any, Any]:
        values = counted.kept(block)
        patterns = values.view(f"{values.dtype.byteorder}u{values.itemsize}")
        # The last bin of a histogram is closed, so one more is counted and dropped.
        ranges = [(prefix * digits << shift, (prefix * digits + digits + 1) << shift) for prefix in prefixes]
        return np.stack([on_host(_reduce.histogram(patterns, digits + 1, each, **counted.where)[0]) for each in ranges])

    return fold(array, measure, _added)[:, :digits]


class _Search:
    """Finds values by their rank, with one pass for each 16 bits of the type."""

    def __init__(self, array: da.Array, counted: Filter) -> None:
        self._array, self._counted = array, counted
        self._bits = 8 * array.itemsize
        self._digit_bits = min(self._bits, 16)
        self._first = _count_digits(array, counted, [0], self._digit_bits, self._bits - self._digit_bits)
        self.count = int(self._first.sum())

    def values_at(self, ranks: set[int]) -> dict[int, Any]:
        """Each rank's value, among the values in order."""
        found = {rank: self._narrowed(0, rank, 0, self._first[0]) for rank in ranks}
        for done in range(self._digit_bits, self._bits, self._digit_bits):
            prefixes = sorted({prefix for prefix, _ in found.values()})
            shift = self._bits - done - self._digit_bits
            tables = _count_digits(self._array, self._counted, prefixes, self._digit_bits, shift)
            found = {
                rank: self._narrowed(prefix, rest, done, tables[prefixes.index(prefix)])
                for rank, (prefix, rest) in found.items()
            }
        dtype = self._array.dtype.newbyteorder("=")
        return {rank: np.array(bits, f"u{dtype.itemsize}").view(dtype).item() for rank, (bits, _) in found.items()}

    def _narrowed(self, prefix: int, rank: int, done: int, counts: np.ndarray[Any, Any]) -> tuple[int, int]:
        """Adds a digit to the `done` bits of a prefix, and gives the rank among the values that start so."""
        kind = kind_of(self._array.dtype)
        order: np.ndarray[Any, Any] = np.arange(len(counts))
        if done == 0 and kind in "if":
            positive, negative = np.split(order, 2)
            order = np.concatenate([negative[::-1] if kind == "f" else negative, positive])
        elif kind == "f" and prefix >> (done - 1):
            order = order[::-1]
        totals = np.cumsum(counts[order])
        at = int(np.searchsorted(totals, rank, side="right"))
        return prefix << self._digit_bits | int(order[at]), rank - (int(totals[at - 1]) if at else 0)


def _interpolated(below: int | float, above: int | float, fraction: float) -> float:
    if fraction == 0 or below == above:
        return float(below)
    gap = float(above - below)
    if not math.isfinite(gap):
        value = below * (1 - fraction) + above * fraction
        return math.nan if math.isnan(value) else value
    return below + gap * fraction if fraction < 0.5 else above - gap * (1 - fraction)


def interpolated_bound(below: int | float, above: int | float, fraction: float) -> int | float:
    """The nearest integer instead, where a float64 may be far from it."""
    if isinstance(below, int) and abs(float(below)) > 2**53:
        return below + round((above - below) * fraction)
    return _interpolated(below, above, fraction)


def percentiles_of(
    array: da.Array, percents: Sequence[Number], counted: Filter, between: Callable[..., float] = _interpolated
) -> list[float]:
    search = _Search(array, counted)
    last = search.count - 1
    if last < 0 or not percents:
        return [math.nan] * len(percents)
    positions = [last * (float(percent) / 100) for percent in percents]
    pairs = [(int(position), min(int(position) + 1, last)) for position in positions]
    # NaN is at one end or the other.
    ends = [0, last] if kind_of(array.dtype) == "f" and not (counted.skips_nan or counted.finite) else []
    values = search.values_at({*ends, *itertools.chain(*pairs)})
    if any(math.isnan(values[end]) for end in ends):
        return [math.nan] * len(percents)
    return [
        between(values[below], values[above], position % 1)
        for position, (below, above) in zip(positions, pairs, strict=True)
    ]


def found_level(method: str, array: da.Array, nodata: Number | None, where: Where) -> int | float:
    low, high = finite_range(array, nodata, where) or (0, 0)
    if low == high:
        return low
    bins = 256
    if kind_of(array.dtype) != "f":
        span = int(high - low)
        width = span // 2**20 + 1
        bins = span // width + 1
        high = low + bins * width
    counts = np.ascontiguousarray(count_bins(array, bins, (low, high), nodata, where), np.uint64)
    return _core.found_level(method=method, counts=counts, dtype=array.dtype, range=(low, high))
