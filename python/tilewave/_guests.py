"""Arrays that have a meaning in their own form: images and NumPy's masked arrays, and in `_labelled` DataArrays.

A guest gives its samples and their meaning, and makes a result into an array of its own kind.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core, _indexing
from ._coordinates import Steps
from ._described import (
    Description,
    can_describe,
    has_mask,
    hidden_in,
    hollow,
    is_calibrated,
    masked,
    with_missing,
    without,
)
from ._image import Image, described
from ._masked import chosen_fill, image_in
from ._missing import marked, marker_in, mask_for, missing_in, narrowed
from ._options import Axes, Number

EXTREMES = {"min", "max", "minmax"}
REDUCTIONS = {"sum", "mean", "stddev", "argmin", "argmax", *EXTREMES}


def nodata_after(name: str, nodata: Number | None) -> Number | None:
    """What a reduction gives along a line of nothing but `nodata`, if that is no valid result."""
    return nodata if name in EXTREMES or nodata is None else math.nan if name in ("mean", "stddev") else None


def positions_of(axis: Axes | None, rank: int) -> tuple[int, ...]:
    """The axes that a reduction has accepted, counted from the first."""
    return tuple(range(rank)) if axis is None else tuple(sorted(int(each) % rank for each in np.array(axis).ravel()))


def reduced(name: str, image: Image, axis: Axes, dtype: np.dtype[Any]) -> Description:
    """The description of a reduction along an axis. A mean, like an extreme, keeps a calibration that is a line."""
    description = without(image._describe(), "mask")
    if name not in EXTREMES:
        lines = image.metadata.get("calibrations")
        description = without(_core.computed(image=described(image, description), dtype=dtype), "classes")
        if name == "mean" and lines and not any(line.get("curve") for line in lines):
            description = without(description, "calibration_lost")
            description["metadata"]["calibrations"] = lines
    source = described(hollow(image.shape, image.dtype if name in EXTREMES else dtype), description)
    result = _core.moved(
        image=source, moves=[_indexing.merge(image.axes[each]) for each in positions_of(axis, image.ndim)]
    )
    if name.startswith("arg"):
        return without(result, "calibration_lost", "is_mask")
    if is_calibrated(image.metadata) and not is_calibrated(result["metadata"]):
        result["metadata"]["calibration_lost"] = True
    return result


class Guest:
    """An array whose results need nothing more. The samples are NumPy's, or Dask's.

    They have `nodata` wherever they are missing, for which they may have had to take a wider type than `dtype`.
    `source` is an image that has their shape and the rest of their meaning, if they came from one.
    """

    def __init__(self, samples: Any, nodata: Number | None, source: Image | None = None, dtype: Any = None) -> None:
        self.samples, self.nodata, self.source = samples, nodata, source
        self.dtype: np.dtype[Any] = samples.dtype if dtype is None else dtype

    def meaning(self) -> dict[str, Any]:
        """The keywords of `Image`."""
        if self.source is None:
            is_widened = self.samples.dtype != self.dtype
            return {"nodata": self.nodata, "white": Image(hollow([1], self.dtype)).white if is_widened else None}
        own = copy.deepcopy(without(self.source._describe(), "mask"))
        alpha = None if own["alpha_is_assumed"] else own["alpha"]
        return {key: own[key] for key in ("axes", "white", "metadata")} | {"alpha": alpha, "nodata": self.nodata}

    def image(self, name: str, **overrides: Any) -> Image:
        if not isinstance(self.samples, np.ndarray):
            raise TypeError(
                f"{name}: the DataArray holds no NumPy array. Use compute() on it, or give its data with axes=."
            )
        return Image(Image(self.samples, **self.meaning()), **overrides)

    def unwidened(self, result: Any) -> Any:
        """Some of the samples, in the array's own type."""
        return narrowed(result, self.dtype) if result.dtype.name == self.samples.dtype.name else result

    def after_steps(self, result: Any, like: Image, steps: Steps) -> Any:
        """`like` has the meaning of the samples `result`."""
        return result

    def after_reduction(self, name: str, result: Any, axis: Axes | None) -> Any:
        """For the result of a reduction of the samples."""
        return result

    def with_axes_back(self, result: Any, along: tuple[int, ...]) -> Any:
        """What `after_reduction` gave, for `keepdims`."""
        return result[tuple(None if axis in along else slice(None) for axis in range(self.samples.ndim))]

    def with_own_shape(self, result: Any) -> Any:
        """For the result of `scan` along an axis."""
        return result

    def as_list(self, result: Any, is_running: bool) -> Any:
        """For the flat result of `select`, or of `scan` if `is_running`."""
        return result


class Own(Guest):
    """An `Image`. What a file's mask hides gets a value that no other sample has."""

    source: Image

    def __init__(self, name: str, image: Image, nodata: Number | None, may_widen: bool) -> None:
        image = image if nodata is None else Image(image, nodata=nodata)
        samples, nodata = np.asarray(image), image.nodata
        if has_mask(image):
            samples, nodata = marked(name, samples, hidden_in(image), nodata, may_widen)
        super().__init__(samples, nodata, image, image.dtype)

    def after_reduction(self, name: str, result: Any, axis: Axes | None) -> Any:
        if axis is None or not can_describe(result):
            return result
        description = {**reduced(name, self.source, axis, result.dtype), "nodata": nodata_after(name, self.nodata)}
        if name not in EXTREMES or self.samples.dtype == self.dtype:
            return described(result, description)
        image = described(self.unwidened(result), {**description, "nodata": None})
        return with_missing(name, image, missing_in(result, self.nodata))


class Masked(Guest):
    """Its hidden samples get a value that no other has. If there is none it takes a wider type, if it `may_widen`."""

    _library: Any = np.ma

    def __init__(self, name: str, array: Any, nodata: Number | None, may_widen: bool, source: Image | None) -> None:
        samples, hidden = self._apart(array)
        self._mask = hidden | missing_in(samples, nodata)
        if self._mask.any():
            wishes = (nodata, None if source is None else source.nodata, chosen_fill(array))
            wish = next((each for each in wishes if marker_in(samples.dtype, each) is not None), None)
            samples, nodata = marked(name, samples, self._mask, wish, may_widen)
        super().__init__(samples, nodata, source, array.dtype)

    def _apart(self, array: Any) -> tuple[Any, Any]:
        return np.asarray(array), hidden_in(array)

    def after_reduction(self, name: str, result: Any, axis: Axes | None) -> Any:
        if axis is not None:
            result = self.unwidened(result) if name in EXTREMES else result
            result = self._library.masked_array(result, self._mask.all(positions_of(axis, self._mask.ndim)))
            if self.source is None or result.ndim == 0:
                return result
            return self._with_source(result, {**reduced(name, self.source, axis, result.dtype), "nodata": None})
        if name in EXTREMES and self._mask.all():
            return np.ma.masked
        return bool(result) if name in EXTREMES and self.dtype.kind == "b" else result

    def _with_source(self, result: Any, description: Description) -> Any:
        return masked(described(result, description), result.mask)

    def with_own_shape(self, result: Any) -> Any:
        return self._library.masked_array(result, self._mask.copy())

    def as_list(self, result: Any, is_running: bool) -> Any:
        return self._library.masked_array(result, self._mask.reshape(-1).copy()) if is_running else result


def refuse_out(name: str, given: Mapping[str, Any]) -> None:
    if given.get("out") is not None:
        raise TypeError(f"{name}: out has no room for the mask of a masked array. Leave it out, and use the result.")


def bare_axes(shape: tuple[int, ...]) -> str:
    return Image(hollow(shape, np.uint8)).axes


def in_own_type(name: str, array: Any, options: Mapping[str, Any]) -> Image:
    """A masked array as an `Image` of its type. If no value is free for nodata, a file's mask hides whole pixels."""
    stated = {key: options.get(key) for key in ("axes", "alpha")}
    guest = Masked(name, array, options.get("nodata"), True, image_in(name, array))
    image = guest.image(name, **stated)
    if image.dtype == array.dtype or array.dtype.kind == "b":
        return image
    if (mask := mask_for(hidden_in(image), image.axes)) is None:
        return Masked(name, array, None, False, guest.source).image(name, **stated)
    return described(array, {**image._describe(), "nodata": None, "metadata": {**image.metadata, "mask": mask}})
