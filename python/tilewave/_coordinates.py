"""Which of a DataArray's coordinates hold after some steps. They travel as an xarray Dataset without variables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._signatures import STEP_FORMS

#: Each step's name in Python, and its keywords.
Steps: TypeAlias = Sequence[tuple[str, Mapping[str, Any]]]

_FORMS = {form.name: form for form in STEP_FORMS}
_KEEP_THE_PLANE = {"as_", "save", "with_"} | {form.name for form in STEP_FORMS if form.keeps_plane}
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


def _place_of(piece: Any, known: list[str]) -> Any:
    """An index, or those of a slice. Raises for a name that only the image's metadata knows."""
    if isinstance(piece, str):
        if piece.strip() in known:
            return known.index(piece.strip())
        bounds = [int(each) if each.strip() else None for each in piece.split(":")]
        piece = slice(*bounds) if len(bounds) > 1 else bounds[0]
    return np.arange(len(known))[piece if isinstance(piece, slice) else int(piece)]


def _picked(coordinates: Any, dimension: Any, indices: Any) -> Any:
    if dimension not in coordinates.dims:
        return coordinates
    # Numbers along the dimension are no names.
    known = [name if isinstance(name, str) else "" for name in coordinates[dimension].values.tolist()]
    pieces = [indices] if isinstance(indices, str | slice) or np.ndim(indices) == 0 else indices
    pieces = [
        part for each in pieces for part in (each.split(",") if isinstance(each, str) and each not in known else [each])
    ]
    try:
        places = [_place_of(piece, known) for piece in pieces]
    except (ValueError, IndexError):
        return without(coordinates, dimension)
    return coordinates.isel({dimension: places[0] if len(places) == 1 else np.hstack(places)})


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
        elif name == "composite" or (name == "calc" and "[" in given["expression"]):
            # Bands that were picked one by one are no longer those that had coordinates.
            coordinates = without(coordinates, dimensions.get("c"), dimensions.get("s"))
        elif name == "scan" and given.get("axis"):
            continue
        elif name in ("project", "stack") or (name in _ALONG_LINES and given.get("axis")):
            coordinates = without(coordinates, dimension)
        elif name == "flip":
            coordinates = coordinates.isel({dimension: slice(None, None, -1)}, missing_dims="ignore")
        elif name == "crop" and given.get("bounds") is None:
            area = {
                x: slice(given["x"], given["x"] + given["width"]),
                y: slice(given["y"], given["y"] + given["height"]),
            }
            coordinates = coordinates.isel(area, missing_dims="ignore")
        elif name == "resize" and {"y", "x"} <= lengths.keys() and not moves_pixels(steps[number + 1 :]):
            for axis in lengths.keys() & dimensions.keys() & set("zyx"):
                coordinates = _resized(coordinates, dimensions[axis], lengths[axis])
        elif name in ("deskew", "reslice") or np.size(given.get("matrix", ())) == 12:
            coordinates = without(coordinates, dimensions.get("z"), y, x)
        elif name not in _KEEP_THE_PLANE:
            coordinates = without(coordinates, y, x)
    return coordinates


def moves_pixels(steps: Steps) -> bool:
    return not all(_keeps_the_plane(name, given) for name, given in steps)
