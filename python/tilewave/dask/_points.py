"""Steps that change each pixel by itself."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Sequence
from typing import Any

import dask.array as da
import numpy as np

import tilewave as tw

from .. import _core
from .._described import hollow, masked
from .._elementwise import check_same_grid
from .._image import Image, described
from .._labelled import Labelled
from .._options import Bounds, Finding
from ._blocks import Block, Filter, known, with_default_mode
from ._counts import finite_range, found_level, interpolated_bound, percentiles_of
from ._filters import by_footprint
from ._guests import operand_guest
from ._picture import Picture, Stepped, first_pixel, in_any_block


def _each(count: int) -> list[slice]:
    return [slice(at, at + 1) for at in range(count)]


def _measured(picture: Picture, values: da.Array, percentiles: Bounds | None) -> Sequence[int | float]:
    if percentiles is None:
        return finite_range(values, picture.nodata, picture.where) or (0, 0)
    counted = Filter(picture.where, nodata=picture.nodata, finite=True)
    found = percentiles_of(values, [*percentiles, 0, 100], counted, interpolated_bound)
    return found[:2] if found[0] < found[1] else found[2:]


def _stretch_measured(image: Any, **arguments: Any) -> Any:
    if isinstance(image, np.ma.MaskedArray):
        return masked(_core.stretch_measured(image=image.data, **arguments), image.mask)
    return _core.stretch_measured(image=image, **arguments)


@with_default_mode
def stretch(step: Callable[..., Any], picture: Picture, given: dict[str, Any]) -> Stepped:
    """Without a range it measures the image at once, and returns the rest as a Dask array."""
    percentiles, per_channel = given["percentiles"], given["per_channel"]
    given = dict(given)
    if given.pop("per") not in (None, "none"):
        raise ValueError("stretch: in blocks it takes per_channel, and not per.")
    if given["range"] is not None or picture.samples.size == 0:
        return picture.apply(step, **given)
    sample = picture.rehearse(step, **given)
    parts = [[picture.visible({})]]
    if per_channel:
        parts = [
            [picture.visible({"c": c, "s": s}) for s in _each(picture.length("s"))] for c in _each(picture.length("c"))
        ]
    measured = [[_measured(picture, values, percentiles) for values in plane] for plane in parts]
    ranges = [(low, high) for plane in measured for low, high in plane[: picture.colours()]]
    picture.report(Finding("stretch", [], ranges))
    axes, run = picture.axes, picture.runner(_stretch_measured)

    def stretched(block: Block, area: dict[str, slice]) -> Block:
        own = measured[area["c"]] if per_channel and "c" in axes else measured
        return run(block, measured=own, **given)

    return picture.map(stretched, sample)


def light(step: Callable[..., Any], picture: Picture, given: dict[str, Any]) -> Stepped:
    if isinstance(given["spots"], str | os.PathLike):
        given = {**given, "spots": _core.read_spots(caller="light", spots=given["spots"])}
    if not {"y", "x"} <= set(picture.axes) or picture.samples.size == 0:
        return picture.with_whole("yx").apply(step, **given)
    size = (picture.length("x"), picture.length("y"))

    def in_place(image: Any, x: slice, y: slice, **options: Any) -> Any:
        width, height = x.stop - x.start, y.stop - y.start
        if (width, height) == size:
            return step(image, **given, **options)
        # The block moves to its place in the whole plane, of which the pipeline computes only what the crop keeps.
        placed: Any = tw.Pipeline()
        placed.warp((1, 0, x.start, 0, 1, y.start), size=size, interpolation="nearest")
        placed.light(**given).crop(x.start, y.start, width, height)
        if isinstance(image, np.ma.MaskedArray):
            return masked(placed(image.data, **options), image.mask)
        return placed(image, **options)

    run = picture.runner(in_place)

    def lit(block: Block, area: dict[str, slice]) -> Block:
        return run(block, x=area["x"], y=area["y"])

    return picture.map(lit, picture.rehearse(step, **given))


def _band_sets(picture: Picture, is_each_apart: bool) -> list[list[int]]:
    """The positions along `s` that share a level: by default red, green and blue."""
    count = picture.colours()
    roles = picture.whole.metadata.get("band_roles") or ["red", "green", "blue"] * (count in (3, 4))
    is_colour = not is_each_apart and {"red", "green", "blue"} <= set(roles[:count])
    pooled = sorted(roles.index(role) for role in ("red", "green", "blue")) if is_colour else []
    return [pooled] * is_colour + [[band] for band in range(count) if band not in pooled]


@with_default_mode
def threshold(step: Callable[..., Any], picture: Picture, given: dict[str, Any]) -> Stepped:
    """To find a value it measures the image at once."""
    if given["value"] is not None and not isinstance(given["value"], str):
        return picture.apply(step, **given)
    if (method := (given["value"] or "otsu").strip().lower()) == "local":
        return by_footprint(step, picture, given)
    sample, axes, run = picture.rehearse(step, **given), picture.axes, picture.runner(step)
    per = (given["per"] or "cs").lower()
    apart = {axis: _each(picture.length(axis)) for axis in "tzc" if axis in axes and axis in per}
    sets = _band_sets(picture, bool(given["per"])) if "s" in per else [list(range(picture.colours()))]
    areas = [dict(zip(apart, each, strict=True)) for each in itertools.product(*apart.values())]
    levels = [
        [found_level(method, picture.visible(area, bands), picture.nodata, picture.where) for bands in sets]
        for area in areas
    ]
    owners = [number for _, number in sorted((band, number) for number, each in enumerate(sets) for band in each)]
    picture.report(Finding("threshold", [own[at] for own in levels for at in (owners if len(sets) > 1 else [0])], []))
    is_masked = picture.is_masked

    def thresholded(block: Block, own: dict[str, slice]) -> Block:
        result = np.empty_like(block, sample.dtype)
        result = masked(result) if is_masked else result
        for area, found in zip(areas, levels, strict=True):
            first = {axis: each.start - own[axis].start for axis, each in area.items()}
            if all(0 <= at < block.shape[axes.index(axis)] for axis, at in first.items()):
                planes = tuple(slice(first[axis], first[axis] + 1) if axis in first else slice(None) for axis in axes)
                # The first level writes every band, and so alpha.
                for number, (bands, level) in enumerate(zip(sets, found, strict=True)):
                    taken = tuple(bands if axis == "s" and number > 0 else slice(None) for axis in axes)
                    result[planes][taken] = run(block[planes], value=level)[taken]
        return result

    return picture.map(thresholded, sample)


def gray(step: Callable[..., Any], picture: Picture, given: dict[str, Any]) -> Stepped:
    return (picture if picture.colours() >= 3 else picture.with_whole("c")).apply(step, **given)


def of_one(step: Callable[..., Any], picture: Picture, given: dict[str, Any]) -> Stepped:
    return picture.apply(step, **given)


def _by_name(name: str, operand: Any, own: str, axes: str) -> Any:
    """The operand's samples with these axes, in this order."""
    lengths = dict(zip(own, operand.shape, strict=True))
    if any(length != 1 and axis not in axes for axis, length in lengths.items()):
        raise ValueError(f"{name}: the operand has the axes {own}, and the image only {axes}.")
    order = np.argsort([axes.find(axis) for axis in own])
    return operand.transpose(order.tolist()).reshape([lengths.get(axis, 1) for axis in axes])


def _operand_for(picture: Picture, operand: Any, is_by_name: bool) -> tuple[da.Array, Image | None]:
    """Its bare samples with an axis for each of the picture's, and zeros with their meaning if they have one."""
    name, axes = picture.name, picture.axes
    guest = operand_guest(name, operand)
    samples = known(da.asarray(operand if guest is None else guest.samples))
    own = None if guest is None else Image(hollow(samples.shape, samples.dtype), **guest.meaning())
    if own is not None and isinstance(picture.guest, Labelled) and isinstance(guest, Labelled):
        own = Image(own, axes=picture.guest.axes_for(guest.labels))
    if own is not None and is_by_name and guest is not None and "axes" in guest.meaning():
        samples = _by_name(name, samples, own.axes, axes)
    else:
        samples = samples[(None,) * (len(axes) - samples.ndim)]
        own = None if own is None else Image(own, axes=axes[-own.ndim :])
    if samples.ndim > len(axes) or any(
        n not in (1, m) for n, m in zip(samples.shape, picture.samples.shape, strict=True)
    ):
        raise ValueError(
            f"{name}: the shape {samples.shape} does not fit {picture.samples.shape}. "
            "Each axis must have the same length, or 1."
        )
    if own is None:
        return samples, None
    check_same_grid(name, picture.whole, own)
    return samples, described(hollow(samples.shape, samples.dtype), {**own._describe(), "axes": axes})


def _with_operand(
    step: Callable[..., Any], picture: Picture, keyword: str, given: dict[str, Any], is_by_name: bool
) -> Stepped:
    """Each block meets the same block of the array `keyword`, with that array's own meaning."""
    if isinstance(given[keyword], str | os.PathLike):
        raise TypeError(f"{picture.name}: {keyword} must be a number or an array here, not a path. Use read().")
    second, own = _operand_for(picture, given[keyword], is_by_name)
    run, others = picture.runner(step), {key: given[key] for key in given.keys() - {keyword}}
    description = None if own is None else {**own._describe(), "metadata": in_any_block(own.metadata)}

    def combined(block: Block, other: Block) -> Block:
        return run(block, **{keyword: other if description is None else described(other, description)}, **others)

    pixel = np.ones((1,) * second.ndim, second.dtype) if own is None else first_pixel(own)
    sample = picture.rehearse(step, **{keyword: pixel}, **others)
    first = picture.samples
    second = second.rechunk(tuple(each if n > 1 else (n,) for each, n in zip(first.chunks, second.shape, strict=True)))
    meta = picture.meta(sample.dtype, first.ndim)
    return Stepped(da.map_blocks(combined, first, second, token=picture.name, chunks=first.chunks, meta=meta), sample)


def of_two(step: Callable[..., Any], picture: Picture, given: dict[str, Any]) -> Stepped:
    """The second operand is a number or an array."""
    if isinstance(given["second"], int | float | np.generic):
        return picture.apply(step, **given)
    return _with_operand(step, picture, "second", given, is_by_name=not picture.is_bare)


def mask(step: Callable[..., Any], picture: Picture, given: dict[str, Any]) -> Stepped:
    return _with_operand(step, picture, "valid", given, is_by_name=True)
