"""Into which parts a pass is cut."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import dask
import dask.array as da

Lengths: TypeAlias = tuple[int, ...]
#: An origin and an extent.
Box: TypeAlias = tuple[Lengths, Lengths]
#: As the chunks of a Dask array.
Grid: TypeAlias = tuple[Lengths, ...]


def boxes_of(grid: Grid) -> Iterator[tuple[Lengths, Box]]:
    """Each part's index and its box, in C order."""
    starts = [tuple(itertools.accumulate(lengths, initial=0)) for lengths in grid]
    for index in itertools.product(*(range(len(lengths)) for lengths in grid)):
        origin, extent = (tuple(own[at] for own, at in zip(each, index, strict=True)) for each in (starts, grid))
        yield index, (origin, extent)


def _evenly(length: int, count: int) -> Lengths:
    return tuple((length * (at + 1)) // count - (length * at) // count for at in range(count))


def grid_like(domain: Lengths, inputs: Sequence[da.Array]) -> list[Lengths]:
    """An axis is cut as the largest input's last one of that length, or else about as the one in its place."""
    model = max(inputs, key=lambda array: array.size)
    unused = list(model.chunks)
    grid: list[Lengths] = []
    for place, length in enumerate(reversed(domain), 1):
        if same := [at for at, lengths in enumerate(unused) if sum(lengths) == length]:
            grid.insert(0, unused.pop(same[-1]))
        else:
            usual = model.chunks[-place] if place <= model.ndim else (length,)
            grid.insert(0, _evenly(length, max(min(len(usual), math.ceil(length / max(*usual, 1))), 1)))
    return grid


def _halved(grid: list[Lengths], axis: int) -> list[Lengths]:
    half = (max(grid[axis]) + 1) // 2
    lengths = tuple(part for length in grid[axis] for part in _evenly(length, 1 + (length > half)))
    return [*grid[:axis], lengths, *grid[axis + 1 :]]


def grid_for(domain: Lengths, whole_axes: int, inputs: Sequence[da.Array], bytes_for: Callable[[Box], int]) -> Grid:
    """Parts that lie as the blocks of the largest input do, and are halved while one takes too many bytes."""
    free = [axis for axis in range(len(domain)) if not whole_axes >> axis & 1]
    grid = [lengths if axis in free else (domain[axis],) for axis, lengths in enumerate(grid_like(domain, inputs))]
    usual = dask.utils.parse_bytes(dask.config.get("array.chunk-size"))
    limit = max(usual, 2 * sum(math.prod(array.chunksize) * array.itemsize for array in inputs))

    def cost(grid: list[Lengths]) -> int:
        extent = tuple(map(max, grid))
        return bytes_for((tuple((length - own) // 2 for length, own in zip(domain, extent, strict=True)), extent))

    while (now := cost(grid)) > limit:
        # Equal costs cut the first axis, which leaves rows whole.
        finer = min((_halved(grid, axis) for axis in free), key=cost, default=grid)
        if cost(finer) > 0.9 * now:
            break
        grid = finer
    return tuple(grid)
