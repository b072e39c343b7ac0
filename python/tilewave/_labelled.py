"""xarray's DataArrays as guests. xarray is not imported here: if it has made an array, it is already loaded."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _attributes, _coordinates, _indexing
from ._coordinates import Steps
from ._described import hollow
from ._guests import Guest, bare_axes, nodata_after, positions_of, reduced
from ._image import Image
from ._missing import marker_in, missing_in
from ._options import Axes
from ._signatures import STEP_FORMS

#: The dimensions whose names tell their axes. The first for each axis is what a new one is called.
LETTERS = {"time": "t", "z": "z", "channel": "c", "y": "y", "x": "x", "band": "s", "t": "t", "c": "c", "s": "s"}
LETTERS |= {"lat": "y", "latitude": "y", "lon": "x", "longitude": "x"}


def _axes_of(name: str, array: Any) -> str:
    """A dimension whose name tells nothing takes the letter that it has in a bare array, or else an unused one."""
    letters = [LETTERS.get(str(dimension).lower(), "") for dimension in array.dims]
    if len(set(filter(None, letters))) != len(list(filter(None, letters))):
        raise ValueError(f"{name}: two of the dimensions {array.dims} name the same axis. Rename one, or give axes=.")
    bare = bare_axes(array.shape)
    for place in reversed(range(array.ndim)):
        letters[place] = letters[place] or next(each for each in bare[place] + "xyztcs" if each not in letters)
    return "".join(letters)


#: The attributes that name what the values are, and the steps after which they are something else.
_QUANTITY = ("units", "long_name", "standard_name")
_OTHER_QUANTITY = {form.name for form in STEP_FORMS if form.changes_quantity}


class Labels(NamedTuple):
    """What pairs a DataArray's positions with another's."""

    sizes: dict[Any, int]
    indexes: dict[Any, Any]


class Labelled(Guest):
    """A DataArray. `inner` is the guest for its data, if that is one."""

    def __init__(self, name: str, array: Any, options: Mapping[str, Any], inner: Guest | None) -> None:
        self._array, self._name, self._given_axes = array, name, options.get("axes")
        self.labels = Labels(dict(array.sizes), dict(array.indexes))
        inner = inner or Guest(array.data, options.get("nodata"))
        samples = inner.samples
        stated = _attributes.markers_of(name, array) if options.get("nodata") is None else []
        nodata = None
        for other in filter(lambda each: each is not None, (*stated, inner.nodata)):
            if marker_in(samples.dtype, nodata) is None:
                nodata = other
            elif repr(marker_in(samples.dtype, other)) not in ("None", repr(marker_in(samples.dtype, nodata))):
                samples = np.where(missing_in(samples, other), marker_in(samples.dtype, nodata), samples)
        super().__init__(samples, nodata, inner.source)

    @functools.cached_property
    def _dimensions(self) -> dict[str, Any]:
        given = self._given_axes
        axes = Image(hollow(self._array.shape, np.uint8), axes=given).axes if given else None
        return dict(zip(axes or _axes_of(self._name, self._array), self._array.dims, strict=True))

    def _names_along(self, axis: str) -> list[str]:
        if axis not in self._dimensions:
            return []
        labels = self._array[self._dimensions[axis]].values.tolist()
        if not all(isinstance(label, str) for label in labels) and axis == "s":
            labels = self._array.attrs.get("long_name")
        is_list = isinstance(labels, list | tuple) and len(labels) == self._array.sizes[self._dimensions[axis]]
        return list(labels) if is_list and all(isinstance(label, str) for label in labels) else []

    def meaning(self) -> dict[str, Any]:
        bands, axes = self._dimensions.get("s"), "".join(self._dimensions)
        alpha = False if bands == "band" and self._array.dtype != np.uint8 else None
        meaning: dict[str, Any] = {"axes": axes, "alpha": alpha, "nodata": self.nodata, "metadata": {}}
        if self.source is not None:
            own = Guest(self.samples, self.nodata, Image(self.source, axes=axes)).meaning()
            meaning |= own if self.source.axes.find("s") == axes.find("s") else {**own, "alpha": alpha}
        metadata = meaning["metadata"]
        if names := self._names_along("s"):
            metadata["band_names"] = names
        if names := self._names_along("c"):
            metadata["channels"] = [{"name": name} for name in names]
        metadata |= _attributes.metadata_of(self._array.attrs, self._array.sizes.get(bands, 1))
        return meaning

    def _made(self, result: Any, dimensions: list[Any], coordinates: Any, attributes: dict[str, Any]) -> Any:
        lengths = dict(zip(dimensions, result.shape, strict=True))
        changed = [name for name, length in coordinates.sizes.items() if lengths.get(name) != length]
        coordinates = _coordinates.without(coordinates, *changed)
        coordinates = coordinates.drop_vars(
            [name for name in dimensions if name in coordinates and name not in coordinates.dims]
        )
        made = sys.modules["xarray"].DataArray(result, coordinates.coords, dimensions, attrs=attributes)
        made.name = self._array.name
        return made

    def after_steps(self, result: Any, like: Image, steps: Steps) -> Any:
        if _coordinates.flatten(steps):
            return self.as_list(result, is_running=False)
        own = self._dimensions
        usual = {letter: name for name, letter in reversed(LETTERS.items())}
        lengths = dict(zip(like.axes, result.shape, strict=True))
        coordinates = _coordinates.after(self._array.coords.to_dataset(), own, steps, lengths)
        attributes = _attributes.after(self._array.attrs, result.dtype, like.nodata, like.metadata)
        if any(name in _OTHER_QUANTITY for name, _ in steps):
            attributes = {key: value for key, value in attributes.items() if key not in _QUANTITY}
        if isinstance(attributes.get("long_name"), list | tuple):
            del attributes["long_name"]
            if names := like.metadata.get("band_names"):
                attributes["long_name"] = tuple(names) if "s" in like.axes else names[0]
        if _coordinates.moves_pixels(steps):
            attributes, coordinates = _attributes.off_the_grid(attributes), coordinates.copy()
            for each in coordinates.coords.values():
                each.attrs = _attributes.off_the_grid(each.attrs)
        return self._made(result, [own.get(axis, usual[axis]) for axis in like.axes], coordinates, attributes)

    def after_reduction(self, name: str, result: Any, axis: Axes | None) -> Any:
        if axis is None:
            return result
        along = positions_of(axis, self._array.ndim)
        dimensions = [each for place, each in enumerate(self._array.dims) if place not in along]
        own = Image(hollow([1, 1], self.dtype), metadata=_attributes.metadata_of(self._array.attrs, 1))
        metadata = reduced(name, own, 0, result.dtype)["metadata"]
        attributes = _attributes.after(self._array.attrs, result.dtype, nodata_after(name, self.nodata), metadata)
        if isinstance(attributes.get("long_name"), list | tuple):
            del attributes["long_name"]
        return self._made(result, dimensions, self._array.coords.to_dataset(), attributes)

    def with_axes_back(self, result: Any, along: tuple[int, ...]) -> Any:
        return result.expand_dims([self._array.dims[axis] for axis in along], along)

    def with_own_shape(self, result: Any) -> Any:
        return self._made(result, list(self._array.dims), self._array.coords.to_dataset(), {})

    def as_list(self, result: Any, is_running: bool) -> Any:
        # xarray needs lengths, which a selection of Dask's does not have yet.
        if math.isnan(result.size):
            return result
        coordinates = self._array.coords.to_dataset()
        if is_running and self._array.ndim == 1:
            return self._made(result, list(self._array.dims), coordinates, {})
        return self._made(result, ["index"], _coordinates.without(coordinates, *self._array.dims), {})

    def has_dimensions_of(self, other: Labels) -> bool:
        return other.sizes.keys() <= set(self._array.dims)

    def axes_for(self, other: Labels, steps: Steps = ()) -> str:
        """The axes of an operand, which meets this array after `steps`. Its dimensions are matched by their names.

        Positions are then paired in order, so their coordinates must agree.
        """
        own = self._dimensions
        by_name = {dimension: axis for axis, dimension in own.items()}
        indexes = _coordinates.after(self._array.coords.to_dataset(), own, steps, {}).indexes
        axes = ""
        for dimension, length in other.sizes.items():
            axis = by_name.get(dimension)
            if axis is None:
                usual = LETTERS.get(str(dimension).lower())
                is_alias = usual in own and LETTERS.get(str(own[usual]).lower()) == usual
                axis = usual if is_alias and own[str(usual)] not in other.sizes else None
            if axis is None and length != 1:
                raise ValueError(
                    f"{self._name}: the operand has the dimension {dimension}, and the DataArray only "
                    f"{self._array.dims}. Rename it, or select one position along it."
                )
            mine, its = indexes.get(own.get(axis or "")), other.indexes.get(dimension)
            if (
                mine is not None
                and its is not None
                and len(mine) == len(its) > 1
                and not _agree(mine.values, its.values)
            ):
                raise ValueError(
                    f"{self._name}: the DataArrays have other coordinates along {dimension}: {mine[0]} to {mine[-1]}, "
                    f"and {its[0]} to {its[-1]}. Align them first."
                )
            axes += axis or _indexing.NEW
        return _indexing.with_letters(axes)


def _agree(own: Any, its: Any) -> bool:
    if np.asarray(own).dtype.kind != "f" or np.asarray(its).dtype.kind != "f":
        return bool(np.array_equal(own, its))
    return bool(np.allclose(own, its, rtol=0, atol=1e-3 * np.abs(np.diff(own)).min()))
