"""Steps for which each block borrows a halo from its neighbours, as wide as the library says."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Mapping
from typing import Any

import dask.array as da
import numpy as np

import tilewave as tw

from ._blocks import Block, on_host
from ._picture import Picture, Stepped


def _with_halo(picture: Picture, step: Callable[..., Any], given: dict[str, Any], period: Mapping[str, int]) -> Stepped:
    """Along each axis a result may also depend on its position modulo `period`."""
    samples, run = picture.samples, picture.runner(step)
    sample, margins = picture.rehearse(step, **given), picture.margins(step, **given)
    if not any(margins):
        return picture.apply(step, **given)
    periods = [period.get(axis, 1) for axis in picture.axes]
    depths = [margin + every - 1 for margin, every in zip(margins, periods, strict=True)]
    chunks = [
        (sum(lengths),) if depth > sum(lengths) else da.overlap.ensure_minimum_chunksize(depth, lengths)
        for depth, lengths in zip(depths, samples.chunks, strict=True)
    ]
    depths = [depth if len(lengths) > 1 else 0 for depth, lengths in zip(depths, chunks, strict=True)]
    starts = [list(itertools.accumulate(lengths, initial=0)) for lengths in chunks]

    def filtered(block: Block, block_id: Any = None) -> Block:
        taken, kept = [], []
        for number, edges, depth, every in zip(block_id, starts, depths, periods, strict=True):
            first = max(edges[number] - depth, 0)
            skipped = -first % every
            taken.append(slice(skipped, None))
            kept.append(slice(edges[number] - first - skipped, edges[number + 1] - first - skipped))
        return run(block[tuple(taken)], **given)[tuple(kept)]

    wide = da.overlap.overlap(samples.rechunk(tuple(chunks)), dict(enumerate(depths)), "none", allow_rechunk=False)
    meta = picture.meta(sample.dtype, samples.ndim)
    return Stepped(wide.map_blocks(filtered, token=step.__name__, chunks=tuple(chunks), meta=meta), sample)


def by_footprint(step: Callable[..., Any], picture: Picture, given: dict[str, Any]) -> Stepped:
    # A file of weights, or of a window, is read at once.
    for keyword in given.keys() & {"kernel", "footprint"}:
        if (window := given[keyword]) is not None:
            window = tw.read(window) if isinstance(window, str | os.PathLike) else window
            given = {**given, keyword: window.copy() if isinstance(window, tw.Image) else np.array(on_host(window))}
    return _with_halo(picture, step, given, {})


def mean_filter(step: Callable[..., Any], picture: Picture, given: dict[str, Any]) -> Stepped:
    if given["shape"] != "box" or given["footprint"] is not None:
        return by_footprint(step, picture, given)
    picture.rehearse(step, **given)
    # A mean's sums restart at multiples of its size: see docs/filters.md.
    sides = [int(side) for side in np.ravel(given["size"])]
    period = zip("xyz", reversed(sides * 2 if len(sides) == 1 else sides), strict=False)
    return _with_halo(picture, step, given, dict(period))
