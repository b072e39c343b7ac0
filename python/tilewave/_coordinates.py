"""Which of a DataArray's coordinates hold after some steps. They travel as an xarray Dataset without variables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._signatures import STEP_FORMS

#: Each step's name in Python, and its keywords.
Steps: TypeAlias = Sequence[tuple[str, Mapping[str, Any]]]

_FORMS = {form.name: form for form in STEP_FORMS}
_KEEP_THE_PLANE = {"calc", "slope", "hillshade", "pick", "project", "as_", "save", "with_"} | {
    form.name for form in STEP_FORMS if form.works_in_blocks or form.finds_objects
}
_ALONG_LINES = ("sort", "argsort", "gather", "scan")


def flatten(steps: Steps) -> bool:
    """Whether the steps end in a list, and not in an image."""
    ends = [
        name
        for name, given in steps
        if name == "use" or (name in _FORMS and _FORMS[name].flattens and not given.get("axis"))
    ]
    return bool(ends) and ends[-1] != "use"


def _keeps_the_plane(name: str, given: Mapping[str, Any]) -> bool:
    return name in _KEEP_THE_PLANE or (name in _ALONG_LINES and given.get("axis") in tuple("tzcs"))


def without(coordinates: Any, *dimensions: Any) -> Any:
    gone = [name for name, each in coordinates.coords.items() if set(each.dims) & set(dimensions)]
    return coordinates.drop_vars(gone)


def _picked(coordinates: Any, dimension: Any, indices: Any) -> Any:
    if dimension not in coordinates.dims:
        return coordinates
    if np.asarray(indices).dtype.kind == "U":
        known = [str(name) for name in coordinates[dimension].values]
        wanted = [indices] if indices in known else ",".join(np.ravel(indices)).split(",")
        if not set(wanted) <= set(known):
            return without(coordinates, dimension)
        indices = [known.index(name) for name in wanted]
    return coordinates.isel({dimension: np.squeeze(np.asarray(indices, np.int64))})


def _resized(coordinates: Any, dimension: Any, length: int) -> Any:
    """The outer edges stay where they are. Only evenly spaced numbers tell where the new centres lie."""
    if coordinates.sizes.get(dimension, length) == length:
        return coordinates
    result, old = without(coordinates, dimension), coordinates.coords.get(dimension)
    if old is None or old.dtype.kind not in "iuf" or old.size < 2:
        return result
    centres = old.values.astype(np.float64)
    step = (centres[-1] - centres[0]) / (old.size - 1)
    if not np.allclose(np.diff(centres), step, rtol=1e-3, atol=0):
        return result
    new = centres[0] + step * ((np.arange(length) + 0.5) * old.size / length - 0.5)
    return result.assign_coords({dimension: (dimension, new, old.attrs)})


def after(coordinates: Any, dimensions: Mapping[str, Any], steps: Steps, lengths: Mapping[str, int]) -> Any:
    """`dimensions` has the name of each axis's dimension, and `lengths` the result's length along each axis."""
    y, x = dimensions.get("y"), dimensions.get("x")
    nothing = coordinates.drop_vars(list(coordinates.coords))
    named = {"@input": coordinates}
    for number, (name, given) in enumerate(steps):
        dimension = dimensions.get(given.get("axis") or "z")
        if name == "as_":
            named["@" + given["name"]] = coordinates
        elif name == "use":
            coordinates = named.get(given["image"], nothing) if isinstance(given["image"], str) else nothing
        elif name == "pick":
            coordinates = _picked(coordinates, dimension, given["indices"])
        elif name == "calc" and "[" in given["expression"]:
            # Bands that were picked one by one are no longer those that had coordinates.
            coordinates = without(coordinates, dimensions.get("c"), dimensions.get("s"))
        elif name == "scan" and given.get("axis"):
            continue
        elif name == "project" or (name in _ALONG_LINES and given.get("axis")):
            coordinates = without(coordinates, dimension)
        elif name == "flip":
            coordinates = coordinates.isel({dimension: slice(None, None, -1)}, missing_dims="ignore")
        elif name == "crop":
            area = {
                x: slice(given["x"], given["x"] + given["width"]),
                y: slice(given["y"], given["y"] + given["height"]),
            }
            coordinates = coordinates.isel(area, missing_dims="ignore")
        elif name == "resize" and {"y", "x"} <= lengths.keys() and not moves_pixels(steps[number + 1 :]):
            coordinates = _resized(_resized(coordinates, y, lengths["y"]), x, lengths["x"])
        elif name not in _KEEP_THE_PLANE:
            coordinates = without(coordinates, y, x)
    return coordinates


def moves_pixels(steps: Steps) -> bool:
    return not all(_keeps_the_plane(name, given) for name, given in steps)
