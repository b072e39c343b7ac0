"""Neighbourhood filters, for which each block borrows a halo from its neighbours."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Mapping
from typing import Any

import dask.array as da
import numpy as np

from .. import _files, _filters
from .._options import Border, Meaning, Sigma, Size, Unpack
from ._blocks import Block, meta_of, on_host
from ._picture import Picture


def _by_axis(values: Any) -> dict[str, Any]:
    given = np.ravel(values).tolist()
    return dict(zip("xyz", reversed(given * 2 if len(given) == 1 else given), strict=False))


def _with_halo(
    picture: Picture,
    step: Callable[..., Any],
    arguments: dict[str, Any],
    reach: Mapping[str, int],
    period: Mapping[str, int],
) -> da.Array:
    """Along each axis a result depends on samples up to `reach` away, and on its position modulo `period`."""
    samples, options = picture.samples, picture.options
    if samples.size == 0:
        return picture.with_whole("zyx").apply(step, **arguments)
    periods = [period.get(axis, 1) for axis in picture.axes]
    depths = [reach.get(axis, 0) + every - 1 for axis, every in zip(picture.axes, periods, strict=True)]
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
        return step(block[tuple(taken)], **arguments, **options)[tuple(kept)]

    wide = da.overlap.overlap(samples.rechunk(tuple(chunks)), dict(enumerate(depths)), "none", allow_rechunk=False)
    meta = meta_of(samples, samples.dtype.newbyteorder("="), samples.ndim)
    return wide.map_blocks(filtered, token=step.__name__, chunks=tuple(chunks), meta=meta)


def _windowed(step: Callable[..., Any], image: da.Array, size: Size, border: Border, options: Meaning) -> da.Array:
    picture = Picture(step.__name__, image, options)
    arguments = {"size": size, "border": border}
    picture.rehearse(step, **arguments)
    sides = {axis: int(side) for axis, side in _by_axis(size).items()}
    is_double = step in (_filters.opening, _filters.closing, _filters.tophat)
    reach = {axis: side - 1 if is_double else side // 2 for axis, side in sides.items()}
    # A mean's sums restart at multiples of its size: see docs/filters.md.
    return _with_halo(picture, step, arguments, reach, sides if step is _filters.mean_filter else {})


def gaussian(image: da.Array, sigma: Sigma, *, border: Border = "reflect", **options: Unpack[Meaning]) -> da.Array:
    """`tilewave.gaussian`."""
    picture = Picture("gaussian", image, options)
    arguments = {"sigma": sigma, "border": border}
    picture.rehearse(_filters.gaussian, **arguments)
    reach = {axis: int(4 * value + 0.5) for axis, value in _by_axis(sigma).items()}
    return _with_halo(picture, _filters.gaussian, arguments, reach, {})


def convolve(image: da.Array, kernel: Any, *, border: Border = "reflect", **options: Unpack[Meaning]) -> da.Array:
    """`tilewave.convolve`."""
    picture = Picture("convolve", image, options)
    weights = np.array(_files.read(kernel) if isinstance(kernel, str | os.PathLike) else on_host(kernel))
    arguments = {"kernel": weights, "border": border}
    picture.rehearse(_filters.convolve, **arguments)
    reach = {axis: side // 2 for axis, side in _by_axis(weights.shape).items()}
    return _with_halo(picture, _filters.convolve, arguments, reach, {})


def mean_filter(image: da.Array, size: Size, *, border: Border = "reflect", **options: Unpack[Meaning]) -> da.Array:
    """`tilewave.mean_filter`."""
    return _windowed(_filters.mean_filter, image, size, border, options)


def median_filter(image: da.Array, size: Size, *, border: Border = "reflect", **options: Unpack[Meaning]) -> da.Array:
    """`tilewave.median_filter`."""
    return _windowed(_filters.median_filter, image, size, border, options)


def minimum_filter(image: da.Array, size: Size, *, border: Border = "reflect", **options: Unpack[Meaning]) -> da.Array:
    """`tilewave.minimum_filter`."""
    return _windowed(_filters.minimum_filter, image, size, border, options)


def maximum_filter(image: da.Array, size: Size, *, border: Border = "reflect", **options: Unpack[Meaning]) -> da.Array:
    """`tilewave.maximum_filter`."""
    return _windowed(_filters.maximum_filter, image, size, border, options)


def opening(image: da.Array, size: Size, *, border: Border = "reflect", **options: Unpack[Meaning]) -> da.Array:
    """`tilewave.opening`."""
    return _windowed(_filters.opening, image, size, border, options)


def closing(image: da.Array, size: Size, *, border: Border = "reflect", **options: Unpack[Meaning]) -> da.Array:
    """`tilewave.closing`."""
    return _windowed(_filters.closing, image, size, border, options)


def tophat(image: da.Array, size: Size, *, border: Border = "reflect", **options: Unpack[Meaning]) -> da.Array:
    """`tilewave.tophat`."""
    return _windowed(_filters.tophat, image, size, border, options)
