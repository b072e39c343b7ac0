"""Dask arrays that have a meaning: those of masked blocks or of `Image` blocks, and those in a DataArray."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np

from .._described import Description, converted, has_mask, hidden_in, hollow, is_described, masked, without
from .._elementwise import grid_mismatch
from .._guests import Guest, Masked, nodata_after, reduced
from .._image import Image, described
from .._labelled import Labelled
from .._missing import marker_in
from .._operands import any_guest, is_in_blocks
from .._options import Axes, Number
from ._blocks import Block, known

# Dask names an array after its samples, and would take two images that differ only in their meaning for one.
dask.base.normalize_token.register(
    Image, lambda image: dask.base.normalize_token((np.asarray(image), image._description))
)


def _image_in(block: Block) -> Image | None:
    image = block.data if isinstance(block, np.ma.MaskedArray) else block
    return image if is_described(image) else None


def _meaning_of(block: Block) -> tuple[Description | None, bool]:
    """Its description, and whether a mask hides samples in it."""
    image = _image_in(block)
    return None if image is None else image._description, has_mask(block) or isinstance(block, np.ma.MaskedArray)


def _first_block(array: da.Array) -> tuple[Description | None, bool]:
    return dask.delayed(_meaning_of)(array.to_delayed().flat[0]).compute()


def _as_part(whole: Description, block: Block, block_info: Any) -> Image:
    """The block as its part of an image. Tasks hold only the description, since Dask would pickle zeros in full."""
    zeros = described(hollow(block_info[0]["shape"], block.dtype), whole)
    return described(block, zeros[tuple(slice(*place) for place in block_info[0]["array-location"])]._describe())


def _checked(name: str, whole: Description, block: Block, block_info: Any = None) -> Block:
    """One description must hold for all blocks."""
    image, expected = _image_in(block), _as_part(whole, block, block_info)
    if image is None or image.size == 0:
        return block
    differences = {
        "axes": image.axes != expected.axes,
        "white": image.white != expected.white,
        "alpha": image.alpha != expected.alpha,
        "calibration": image.metadata.get("calibrations") != expected.metadata.get("calibrations"),
        "grid": grid_mismatch(expected, image),
    }
    for what in filter(differences.get, differences):
        raise ValueError(
            f"{name}: the blocks are not parts of one image, since they differ in their {what}. "
            "Give each image by itself, or make the blocks bare with map_blocks(numpy.asarray)."
        )
    return block


def _whole_of(name: str, array: da.Array, first: Description) -> tuple[da.Array, Image]:
    """The blocks, which check that they agree, and an image of zeros with the meaning of them all."""
    array, axes = known(array), first["axes"]
    counts = dict(zip(axes, array.numblocks, strict=True))
    if counts.get("s", 1) > 1:
        raise ValueError(
            f"{name}: a block with some of an image's bands cannot say which are colours or alpha. "
            "Give from_array chunks that hold all the bands."
        )
    if counts.get("c", 1) > 1:
        corner = array[tuple(slice(None if axis in "cs" else 1) for axis in axes)]
        first = _first_block(corner.rechunk(-1))[0] or first
    whole = described(hollow(array.shape, array.dtype), without(first, "mask"))
    return array.map_blocks(
        functools.partial(_checked, name, whole._describe()), token="checked", meta=array._meta
    ), whole


def _bare(name: str, nodata: Number | None, block: Block) -> Block:
    if marker_in(block.dtype, nodata) is None and hidden_in(block).any():
        raise ValueError(f"{name}: some blocks have missing samples, and the first has no nodata. Give all one nodata.")
    return converted(name, block, block.dtype, nodata)


def _hidden(block: Block) -> Block:
    return np.zeros(block.shape, bool) | hidden_in(block)


def samples_and_mask(array: da.Array) -> tuple[da.Array, da.Array]:
    meta = np.asarray(array._meta)
    return array.map_blocks(np.asarray, meta=meta), array.map_blocks(_hidden, meta=meta.astype(bool))


def with_meaning(result: da.Array, like: Description, fill: Number | None = None) -> da.Array:
    """Each block becomes its part of an image of that description. A masked block gets that as its data."""
    whole = without(like, "mask")
    result = result.rechunk({like["axes"].index("s"): -1}) if "s" in like["axes"] else result

    def dressed(block: Block, block_info: Any = None) -> Block:
        image = _as_part(whole, block, block_info)
        return masked(image, block.mask, fill) if isinstance(block, np.ma.MaskedArray) else image

    meta = Image(np.empty((0,) * result.ndim, result.dtype), nodata=like["nodata"])
    is_masked = isinstance(result._meta, np.ma.MaskedArray)
    return result.map_blocks(dressed, token="image", meta=meta.view(np.ma.MaskedArray) if is_masked else meta)


class Images(Guest):
    """Blocks that are parts of an `Image`."""

    def after_reduction(self, name: str, result: Any, axis: Axes | None) -> Any:
        if axis is None or result.ndim == 0 or self.source is None:
            return result
        description = reduced(name, self.source, axis, result.dtype)
        return with_meaning(result, {**description, "nodata": nodata_after(name, self.nodata)})


class MaskedBlocks(Masked):
    """Blocks that are masked arrays, or images with a file's mask."""

    _library = da.ma

    def _apart(self, array: Any) -> tuple[Any, Any]:
        return samples_and_mask(array)

    def _with_source(self, result: Any, description: Description) -> Any:
        return with_meaning(result, description)


class Seen(NamedTuple):
    """What a Dask array's blocks say of themselves."""

    array: da.Array
    first: Description | None
    #: Zeros with the meaning of them all.
    whole: Image | None
    is_masked: bool


def look_at(name: str, array: da.Array, needs_meaning: bool = True) -> Seen:
    """It computes the first block of an array of images. Dask's own idea of a block has no meaning that is sure."""
    meta = array._meta
    if not isinstance(meta, Image | np.ma.MaskedArray):
        return Seen(array, None, None, False)
    first, is_masked = _first_block(array)
    is_masked |= not isinstance(meta, Image) or bool(meta._describe().get("had_mask"))
    whole = None
    if first is not None and needs_meaning:
        array, whole = _whole_of(name, array, first)
    elif first is not None and not math.isnan(array.size):
        # Values need no more than their axes and their place, to be paired with a mask.
        place = {"geotiff": first["metadata"]["geotiff"]} if "geotiff" in first["metadata"] else {}
        whole = described(hollow(array.shape, array.dtype), {**first, "alpha": False, "metadata": place})
    return Seen(array, first, whole, is_masked)


def guest_for(name: str, seen: Seen, nodata: Number | None) -> Guest | None:
    array, first, whole, is_masked = seen
    if is_masked:
        return MaskedBlocks(name, array, nodata, True, whole)
    if not isinstance(array._meta, Image):
        return None
    own = None if first is None else first["nodata"]
    samples = array.map_blocks(functools.partial(_bare, name, own), token="samples", meta=np.asarray(array._meta))
    return Images(samples, own if nodata is None else nodata, whole)


def guest_in_blocks(name: str, array: Any, options: Mapping[str, Any], needs_meaning: bool = True) -> Guest | None:
    """As `any_guest`, which it is for other arrays."""
    if not is_in_blocks(array):
        return any_guest(name, array, options)
    if not isinstance(array, da.Array):
        return Labelled(name, array, options, guest_in_blocks(name, array.data, options, needs_meaning))
    return guest_for(name, look_at(name, array, needs_meaning), options.get("nodata"))
