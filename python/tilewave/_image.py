"""A NumPy array that knows what its samples mean."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from . import _array_functions, _core, _indexing, _ufuncs, _writing
from ._described import (
    Described,
    Description,
    can_describe,
    has_mask,
    hidden_in,
    is_described,
    masked,
    rearranged,
    retyped,
    with_bare_arrays,
    without,
)
from ._missing import can_miss, hidden_by, mark, marker_in, missing_in
from ._notebook import as_html
from ._options import Number


def _on_bare_samples(name: str) -> Any:
    """A method whose result may have the image's shape, but not its meaning."""

    @functools.wraps(getattr(np.ndarray, name))
    def method(self: Image, /, *given: Any, **named: Any) -> Any:
        return getattr(np.asarray(self), name)(*given, **named)

    return method


def _moving(name: str) -> Any:
    """A method that gives some of the samples in another arrangement."""

    @functools.wraps(getattr(np.ndarray, name))
    def method(self: Image, /, *given: Any, **named: Any) -> Any:
        def move(samples: Any) -> Any:
            return with_bare_arrays(getattr(np.ndarray, name), (samples, *given), named)

        is_new = is_described(self) and named.get("out") is None
        return _array_functions.moved(name, self, move) if is_new else move(self)

    return method


class Image(Described):
    """A NumPy array with named axes, a white level, alpha, nodata and metadata. It shares the memory of `samples`.

    `read` returns one, steps honour its description and return another, and `write` saves it. Copies, `astype`,
    slices, transpositions, joins and NumPy's elementwise arithmetic keep as much of the description as still holds,
    and missing samples stay missing. NumPy's reductions and transforms give bare arrays.

    Args:
        axes: A letter of "tzcyxs" for each axis, in any order. By default x; yx; yxs if the last of three is 3 or 4,
            else zyx; zyxs likewise, else tzyx; tzcyx; tzcyxs.
        alpha: Whether the last sample along `s` is opacity. By default the fourth of four is.
        white: The value of full brightness. By default the integer type's maximum, or 1.0.
        nodata: The value that marks a missing sample.
        classes: Whether the values are classes or labels, which resampling does not mix.
        metadata: Any of "spacing_x", "spacing_y", "spacing_z", "unit", "spacing_t", "icc_profile", "geotiff",
            "time_unit", "exif", "xmp", "colour_chunks",
            "band_names" (a string for each sample along `s`) and "channels" (for each position along `c`, a
            dictionary with a "name" and a "colour" of three integers from 0 to 255). What values stand for is in
            "displays", "band_displays", "calibrations", "band_roles", "classes", "items", "alpha_position",
            "premultiplied", "mask", "is_mask" and "calibration_lost", which the manual's page on file formats
            describes.
    """

    def __new__(
        cls,
        samples: Any,
        *,
        axes: str | None = None,
        alpha: bool | None = None,
        white: Number | None = None,
        nodata: Number | None = None,
        classes: bool | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> Image:
        stated = {"axes": axes, "alpha": alpha, "white": white, "nodata": nodata, "classes": classes}
        description = _core.describe(caller="Image", image=samples, **stated, metadata=metadata)
        if classes:
            description["metadata"]["classes"] = True
        # For a masked array there are also new samples, which have nodata in place of the mask.
        return described(description.pop("samples", samples), description)

    def __array_finalize__(self, source: Any) -> None:
        self._description, self._is_part = None, self.base is not None
        if isinstance(source, np.ma.MaskedArray):
            source = _beneath(source)
        if is_described(source) and self.shape == source.shape:
            if self.dtype.name == source.dtype.name and (self.base is None or self.strides == source.strides):
                self._description = copy.deepcopy(source._description)
            elif self.base is None and can_describe(np.asarray(self)):
                self._description = retyped(source, self.dtype)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __getitem__(self, key: Any) -> Any:
        key = _indexing.computed(key)
        part = np.asarray(self)[key]
        if self._description is None or not can_describe(part):
            return part
        if self.metadata.get("premultiplied") and part.size > 0:
            _check_keeps_alpha(self, key)
        return self._hiding(self._laid_out(part, _indexing.indexed(self.axes, self.shape, key)), lambda each: each[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        """What is missing in `value` is missing here."""
        key, value = _indexing.computed(key), value._on_host() if hasattr(type(value), "_on_host") else value
        np.asarray(self)[key] = _writing.prepared("assignment", self, key, value)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _ufuncs.applied(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Any:
        if function in _array_functions.MADE_OF_METHODS and all(issubclass(each, np.ndarray) for each in types):
            return super().__array_function__(function, types, given, named)
        if all(issubclass(each, np.ndarray) for each in types):
            return _array_functions.applied(function, given, named)
        return with_bare_arrays(function, given, named)

    def astype(self, dtype: Any, *given: Any, **named: Any) -> Any:
        """As in NumPy. If the type cannot hold nodata, missing samples get the value that `cast` would give them."""
        has_marker = is_described(self) and marker_in(self.dtype, self.nodata) is not None
        with np.errstate(invalid="ignore" if has_marker else None, over="ignore" if has_marker else None):
            result: Any = super().astype(dtype, *given, **named)
        if not is_described(result) or result is self:
            return result
        if result.dtype.kind == "b" and can_miss(hidden := hidden_in(self)):
            np.copyto(np.asarray(result), False, where=hidden)
            result._description = without(result._description, "mask")
        elif has_marker:
            missing = missing_in(np.asarray(self), self.nodata)
            if result.nodata is None and missing.any():
                result._describe()["nodata"] = _core.retyped(image=self, dtype=result.dtype)["nodata"]
            mark("astype", np.asarray(result), missing, result.nodata)
        return result

    def round(self, decimals: Any = 0, out: Any = None) -> Any:
        if out is not None or self._description is None or self.dtype.kind == "b":
            return with_bare_arrays(np.round, (self, decimals), {"out": out})
        result: Any = +self
        samples, missing = np.asarray(result), missing_in(np.asarray(result), result.nodata)
        samples[...] = samples.round(decimals)
        mark("round", samples, missing, result.nodata)
        return result

    def view(self, *given: Any, **named: Any) -> Any:
        result = super().view(*given, **named)
        return np.asarray(result) if isinstance(result, Image) and result.dtype != self.dtype else result

    def transpose(self, *order: Any) -> Any:
        # NumPy itself reads the arguments: each axis of this stand-in has its own number as its stride.
        numbered = np.lib.stride_tricks.as_strided(np.zeros(1, np.uint8), (1,) * self.ndim, range(self.ndim))
        turned = np.asarray(self).transpose(*order)
        if self._description is None or not can_describe(turned):
            return turned
        return self._laid_out(turned, _indexing.transposed(self.axes, numbered.transpose(*order).strides))

    def swapaxes(self, first: Any, second: Any, /) -> Any:
        np.asarray(self).swapaxes(first, second)
        order = list(range(self.ndim))
        order[first], order[second] = order[second], order[first]
        return self.transpose(order)

    @property
    def T(self) -> Any:
        return self.transpose()

    @property
    def mT(self) -> Any:
        return self.swapaxes(-1, -2)

    def reshape(self, *given: Any, **named: Any) -> Any:
        return self._reshaped(lambda each: each.reshape(*given, **named))

    def ravel(self, order: Any = "C") -> Any:
        # Dask and others take this for the array's memory, and view it as bytes, which a masked array would refuse.
        if order == "K" and has_mask(self):
            return np.asarray(self).ravel(order)
        return self._reshaped(lambda each: each.ravel(order))

    def flatten(self, order: Any = "C") -> Any:
        return self._reshaped(lambda each: each.flatten(order))

    def squeeze(self, axis: Any = None) -> Any:
        np.asarray(self).squeeze(axis)
        places = np.flatnonzero(np.equal(self.shape, 1)) if axis is None else np.ravel(axis) % max(self.ndim, 1)
        return self[(*(0 if place in places else slice(None) for place in range(self.ndim)), ...)]

    def take(self, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Any:
        if axis is None or out is not None or not -self.ndim <= axis < self.ndim:
            if is_described(self) and axis is None and out is None:
                return _array_functions.moved("take", self, lambda each: each.take(indices, mode=mode))
            return np.asarray(self).take(indices, axis, out, mode)
        key = (slice(None),) * (axis % self.ndim) + (np.arange(self.shape[axis]).take(indices, mode=mode),)
        return self[key].copy()

    def sort(self, *given: Any, **named: Any) -> None:
        np.asarray(self).sort(*given, **named)
        self._shuffle()

    def partition(self, *given: Any, **named: Any) -> None:
        np.asarray(self).partition(*given, **named)
        self._shuffle()

    argpartition = _on_bare_samples("argpartition")
    argsort = _on_bare_samples("argsort")
    argmax = _on_bare_samples("argmax")
    argmin = _on_bare_samples("argmin")
    choose = _on_bare_samples("choose")
    compress = _moving("compress")
    diagonal = _moving("diagonal")
    dot = _on_bare_samples("dot")
    repeat = _moving("repeat")
    std = _on_bare_samples("std")
    var = _on_bare_samples("var")

    def _shuffle(self) -> None:
        if self._description is not None:
            self._description = {**self._description, "metadata": {}}

    def _reshaped(self, reshape: Callable[[Any], Any]) -> Any:
        samples = reshape(np.asarray(self))
        if self._description is None or not can_describe(samples):
            return samples
        return self._hiding(self._laid_out(samples, _indexing.reshaped(self.axes, self.shape, samples.shape)), reshape)

    def _laid_out(self, samples: np.ndarray[Any, Any], layout: _indexing.Layout | None) -> Any:
        """Some of this image's samples. Without a layout they have a bare array's axes."""
        if layout is not None and samples.size > 0:
            description = {**_core.moved(image=self, moves=layout.moves), "axes": layout.axes}
            if not {"y", "x"} <= set(layout.axes):
                description = without(description, "mask")
        else:
            description = rearranged(self, samples, layout.axes if layout else None)
            if samples.size == 0:
                # Dask learns what its blocks are like from an empty slice.
                description["had_mask"] = has_mask(self) or self._describe().get("had_mask")
            elif not _array_functions.says_more_than_bare(description):
                return samples
        result = described(samples, description)
        result._is_part = np.may_share_memory(samples, np.asarray(self))
        return result

    def _hiding(self, result: Any, move: Callable[[Any], Any]) -> Any:
        """A file's mask needs rows and columns, so hidden samples that `move` takes out of those are masked."""
        if not has_mask(self) or has_mask(result):
            return result
        # It is laid out as the samples are, for the orders "A" and "K".
        hidden = np.empty_like(np.asarray(self), bool)
        hidden[...] = hidden_by(self.metadata["mask"], self.axes, self.shape)
        return masked(result, moved) if (moved := move(hidden)).any() else result

    def _repr_html_(self) -> str | None:
        """What is no picture prints as an array."""
        if not is_described(self) or not {"x", "y"} <= set(self.axes):
            return None
        return as_html("Image", self)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return described, (np.asarray(self), self._describe())

    def _redescribe(self, result: Description, is_of_bare_array: bool, has_named_axes: bool) -> None:
        """After a step has written here. A bare array tells nothing of axes or metadata, unless it names other axes."""
        if self._is_part and self._description is not None:
            result = _writing.fitted(self, result)
        keeps = is_of_bare_array and not (has_named_axes and result["axes"] != self.axes)
        kept = {name: own for name, own in self._describe().items() if name not in ("white", "nodata")} if keeps else {}
        self._description = {**result, **kept}


def described(samples: np.ndarray[Any, Any], description: Description) -> Image:
    """`samples` under a description that has been checked."""
    image = np.asarray(samples).view(Image)
    image._description, image._is_part = description, False
    return image


def _beneath(array: Any) -> Image | None:
    """The image that a masked array has been made of. NumPy hands its `data` on from that, so the meaning follows."""
    base, samples = array, np.asarray(array)
    while isinstance(base, np.ma.MaskedArray):
        base = base.base
    if is_described(base) and base.__array_interface__ == samples.__array_interface__:
        return base
    # A copy has only the attributes of some ancestor, whose pixels may have been in other places.
    old = getattr(array, "_description", None)
    if old is None or not can_describe(samples) or samples.dtype.kind == "b":
        return None
    description = _core.describe(caller="Image", image=samples, nodata=old["nodata"])
    description["has_lost_mask"] = "mask" in old["metadata"]
    return described(samples, description) if old["nodata"] is not None or description["has_lost_mask"] else None


def _check_keeps_alpha(image: Image, key: Any) -> None:
    count = image.shape[image.axes.index("s")]
    bands = np.arange(count)[tuple(slice(None) if axis == "s" else None for axis in image.axes)]
    taken = np.broadcast_to(bands, image.shape)[key]
    # An axis along which all are alike needs no more than one look.
    taken = taken[tuple(slice(None if stride else 1) for stride in taken.strides)]
    if taken.flat[-1] != count - 1:
        raise _array_functions.without_their_alpha("indexing")
