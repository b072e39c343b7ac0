"""What an array says of its samples, and which of them are missing. `Image` adds NumPy's rules to this."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._missing import can_miss, hidden_by, kind_of, mark, marker_in, mask_for, missing_in
from ._options import Number

#: What `describe` in src/interchange.cpp gives. The compiled module ignores any further keys.
Description: TypeAlias = dict[str, Any]

MOST_AXES = 6
#: The entries of metadata that have an item for each position along an axis.
LISTS = {"channels": "c", "displays": "c"} | dict.fromkeys(
    ("band_names", "band_displays", "band_roles", "calibrations"), "s"
)
#: Those that hold wherever a sample goes.
FLAGS = ("classes", "is_mask", "calibration_lost")


class Described(np.ndarray[Any, Any]):
    """An array that may have a description."""

    _description: Description | None
    #: Whether it is a view of another image, with whose nodata its samples must agree.
    _is_part: bool

    def _describe(self) -> Description:
        if self._description is None:
            self._description = _core.describe(caller="Image", image=np.asarray(self))
        return self._description

    def _over(self, samples: np.ndarray[Any, Any], description: Description) -> Any:
        """Other samples as an array of this kind."""
        image = np.asarray(samples).view(type(self))
        image._description, image._is_part = description, False
        return image

    @property
    def axes(self) -> str:
        """A letter an axis: t time, z depth, c channel plane, y, x, and s for interleaved samples."""
        return self._describe()["axes"]

    @property
    def alpha(self) -> bool:
        """Whether the last sample along `s` is opacity."""
        return self._describe()["alpha"]

    @property
    def white(self) -> int | float:
        """The value of full brightness."""
        return self._describe()["white"]

    @property
    def nodata(self) -> int | float | None:
        """The value that marks a missing sample."""
        return self._describe()["nodata"]

    @property
    def metadata(self) -> dict[str, Any]:
        """Spacings, the colour profile and the georeferencing, as far as they are known. It may be changed."""
        return self._describe()["metadata"]


def is_described(value: Any) -> bool:
    return isinstance(value, Described) and value._description is not None


def can_describe(samples: Any) -> bool:
    """Whether it is a bare array of a type and a rank that the library has."""
    if type(samples) is not np.ndarray:
        return False
    return 0 < samples.ndim <= MOST_AXES and kind_of(samples.dtype) in "biuf" and samples.itemsize <= 8


def hollow(shape: Sequence[int], dtype: Any) -> np.ndarray[Any, Any]:
    """Zeros that take no memory, to carry a description."""
    return np.broadcast_to(np.zeros((), dtype), shape)


class _Carrier(bytearray):
    """The one element of a stand-in."""

    samples: Any


def as_array(samples: Any) -> np.ndarray[Any, Any]:
    """NumPy's samples themselves. For Dask's, zeros that stand in for them in every view, and that carry a meaning."""
    if isinstance(samples, np.ndarray):
        return samples
    carrier = _Carrier(samples.dtype.itemsize)
    carrier.samples = samples
    return np.ndarray(samples.shape, samples.dtype, carrier, strides=(0,) * samples.ndim)


def samples_of(array: Any) -> Any:
    """The bare samples of an array, or those that it stands in for."""
    base = array
    while isinstance(base, np.ndarray):
        base = base.base
    return base.samples if isinstance(base, _Carrier) else np.asarray(array)


def without(description: Description, *entries: str) -> Description:
    """The same, less these entries of its metadata."""
    metadata = {key: value for key, value in description["metadata"].items() if key not in entries}
    return {**description, "metadata": metadata}


def without_alpha(description: Description) -> Description:
    return {**without(description, "premultiplied", "alpha_position"), "alpha": False}


def retyped(image: Described, dtype: np.dtype[Any]) -> Description:
    """NumPy's casts neither saturate nor scale alpha, so nodata and opacity stay only if the type holds them."""
    description = _core.retyped(image=image, dtype=dtype)
    description["nodata"] = image.nodata if dtype.kind != "b" and marker_in(dtype, image.nodata) is not None else None
    if image.alpha and (white := marker_in(dtype, image.white)):
        return {**description, "white": white.item()}
    return without_alpha(description) if image.alpha else description


def rearranged(image: Described, samples: np.ndarray[Any, Any], axes: str | None = None) -> Description:
    """For samples that come from anywhere in the image. They keep what all of its values stand for."""
    stated = {"axes": axes, "alpha": False, "white": image.white, "nodata": image.nodata}
    description = _core.describe(caller="Image", image=samples, **stated)
    own, lengths = image.metadata, dict(zip(description["axes"], samples.shape, strict=True))
    metadata: dict[str, Any] = {key: True for key in FLAGS if own.get(key)}
    for key in own.keys() & {"calibrations", "displays", "band_displays"}:
        if own[key] and own[key].count(own[key][0]) == len(own[key]):
            metadata[key] = [dict(own[key][0]) for _ in range(lengths.get(LISTS[key], 1))]
    if is_calibrated(own) and "calibrations" not in metadata:
        metadata["calibration_lost"] = True
    return {**description, "metadata": metadata}


def is_calibrated(metadata: dict[str, Any]) -> bool:
    lines = metadata.get("calibrations", ())
    return any(line.get("scale", 1) != 1 or line.get("offset", 0) != 0 or line.get("curve") for line in lines)


def has_mask(value: Any) -> bool:
    return is_described(value) and "mask" in value.metadata


def hidden_in(value: Any) -> Any:
    """Where nodata, a file's mask or a masked array's makes a sample missing. It is NumPy's False if none can be."""
    if isinstance(value, np.ma.MaskedArray):
        return np.broadcast_to(np.asarray(value.mask), value.shape) | hidden_in(value.data)
    if not is_described(value):
        return np.False_
    missing = missing_in(samples_of(value), value.nodata)
    return missing | hidden_by(value.metadata["mask"], value.axes, value.shape) if has_mask(value) else missing


def masked(samples: np.ndarray[Any, Any], hidden: Any = False, fill: Number | None = None) -> Any:
    result = samples.view(np.ma.MaskedArray)
    result.mask = hidden
    if fill is not None:
        result.fill_value = fill
    return result


def with_missing(name: str, image: Described, missing: Any) -> Any:
    """Records in a new image which samples are missing, in the first way that its type and its nodata allow."""
    samples = np.asarray(image)
    description = image._description = without(image._describe(), "mask")
    if samples.dtype.kind == "b":
        np.copyto(samples, False, where=missing)
        return image
    if can_miss(missing) and marker_in(samples.dtype, image.nodata) is None:
        if kind_of(samples.dtype) != "f":
            mask = mask_for(np.broadcast_to(missing, samples.shape), image.axes)
            description["metadata"] |= {"mask": mask} if mask else {}
            return image if mask else masked(image, missing)
        description["nodata"] = math.nan
    mark(name, samples, missing, image.nodata)
    return image


def converted(name: str, value: Any, dtype: np.dtype[Any], nodata: Number | None) -> np.ndarray[Any, Any]:
    """An image's or a masked array's samples in `dtype`, with `nodata` where they are missing, or else 0."""
    samples, wanted = np.asarray(value), marker_in(dtype, nodata)
    own = marker_in(samples.dtype, value.nodata) if is_described(value) and not has_mask(value) else None
    if own is not None and wanted is not None and samples.dtype == dtype and own.tobytes() == wanted.tobytes():
        return samples
    if not can_miss(missing := hidden_in(value)):
        return samples
    result = np.where(missing, samples.dtype.type(0), samples).astype(dtype, copy=False)
    mark(name, result, missing, nodata)
    return result


def bare(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(bare, value))
    return np.asarray(value) if isinstance(value, Described) else value


def with_bare_arrays(function: Callable[..., Any], given: Sequence[Any], named: dict[str, Any]) -> Any:
    # Another kind of sequence would bring its images back here.
    given = [list(each) if isinstance(each, deque) else each for each in given]
    result = function(*map(bare, given), **{name: bare(value) for name, value in named.items()})
    out = named.get("out")
    out = out[0] if isinstance(out, tuple) and len(out) == 1 else out
    return out if isinstance(out, Described) else result
