"""Sums and means along one axis, whose partial results merge exactly, so that no worker needs whole lines."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np

from .. import _core, _reduce
from .._missing import kind_of
from .._options import Where
from ._blocks import Block, in_default_mode, meta_of

#: Nearly all real data needs no more terms than this.
ROOM = 4


def _exact_terms(values: Block, where: Where) -> Block:
    """A few rows of float64 whose exact sums down the first axis are those of `values`.

    Each row is the rounded sum of the values less the rows before it, until nothing is left.
    """
    if len(values) <= ROOM:
        return values.astype(np.float64)
    room = np.zeros_like(values, np.float64, shape=(ROOM, *values.shape[1:]))
    pile = np.concatenate([values, room])
    terms = [_reduce.sum(pile, 0, **where)]
    if (settled := ~np.isfinite(terms[0])).any():
        lows, highs = _reduce.minmax(pile, 0, **where)
        if (settled & np.isfinite(lows) & np.isfinite(highs)).any():
            # The sum is past the range of a float64, and another block may bring it back.
            return pile
        pile[:, settled] = 0
    for row in itertools.count(len(values)):
        if row == len(pile):
            pile = np.concatenate([pile, room])
        pile[row] = np.where(np.isfinite(terms[-1]), -terms[-1], 0)
        if not (rest := _reduce.sum(pile, 0, **where)).any():
            break
        terms.append(rest)
    return np.stack(terms)


def _mean_of(terms: Block, count: int, where: Where) -> Block:
    return _core.mean_of_terms(terms=terms, count=count, **where)


def _along_first(stage: Callable[[Block], Block], block: Block, axis: tuple[int], keepdims: bool, **rest: Any) -> Block:
    if rest.get("computing_meta"):
        return block
    result = in_default_mode(stage, np.moveaxis(block, axis[0], 0))
    return np.moveaxis(result, 0, axis[0]) if keepdims else result


def _total(block: Block, where: Where) -> Block:
    return _reduce.sum(block, 0, keepdims=True, **where)


def merged_along(name: str, array: da.Array, axis: int, dtype: Any, where: Where) -> da.Array | None:
    """None if the partial sums of integers might not fit their type."""
    length, is_real = array.shape[axis], kind_of(array.dtype) == "f"
    if not is_real and length << 8 * array.itemsize >= 2**63:
        return None
    last: Callable[[Block], Block] = functools.partial(_reduce.sum, axis=0, **where)
    last = last if name == "sum" else functools.partial(_mean_of, count=length, where=where)
    shrink = functools.partial(_along_first, functools.partial(_exact_terms if is_real else _total, where=where))
    meta = meta_of(array, dtype, array.ndim - 1)
    return da.reduction(
        array, shrink, functools.partial(_along_first, last), axis, combine=shrink, dtype=dtype, meta=meta
    )
