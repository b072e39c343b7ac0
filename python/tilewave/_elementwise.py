"""The meaning of what NumPy computes, sample by sample, from images, and whether their pixels may be paired."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core, _indexing
from ._described import Description, hollow, is_calibrated, is_described, without, without_alpha
from ._missing import kind_of, marker_in
from ._notes import warn


def _owner(array: Any) -> Any:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def _place(image: Any) -> Any:
    return image.metadata.get("geotiff") if image.size > 0 and {"y", "x"} <= set(image.axes) else None


def grid_mismatch(image: Any, other: Any) -> str | None:
    """Why the pixels of two images do not lie in the same places. The library judges, as for its own arithmetic."""
    places = _place(image), _place(other)
    if not all(places) or places[0] == places[1]:
        return None
    plane = hollow([image.shape[image.axes.index(axis)] for axis in "yx"], np.uint8)
    first, second = (
        image._over(plane, _core.describe(caller="Image", image=plane, metadata={"geotiff": each})) for each in places
    )
    try:
        _core.check_operand(caller="subtract", image=first, second=second)
    except ValueError as problem:
        return str(problem).removeprefix("subtract: ")
    return None


def check_same_grid(name: str, image: Any, other: Any) -> None:
    """Either may be None."""
    if image is not None and other is not None and (reason := grid_mismatch(image, other)):
        raise ValueError(f"{name}: {reason}")


def lie_in_order(whole: Any, parts: Sequence[Any], axis: int) -> bool:
    """Whether the place of the parts' concatenation is that of each part that has one."""
    if _place(whole) is None:
        return len(parts) == 1
    start = 0
    for part in parts:
        own = whole[(slice(None),) * (axis % whole.ndim) + (slice(start, start := start + np.shape(part)[axis]),)]
        if is_described(part) and grid_mismatch(own, part):
            return False
    return True


def result_of(name: str, images: Sequence[Any], shape: tuple[int, ...], is_strict: bool) -> Any:
    """The image that lends a result its meaning, stretched to that shape without a copy.

    Parts of one image may be combined wherever they lie, as for a slope. If `is_strict`, other images may not.
    """
    leader = max(images, key=lambda image: (image.size, _place(image) is not None))
    gone = ["mask"]
    for other in images:
        pairs = zip(leader.axes[::-1], other.axes[::-1], leader.shape[::-1], other.shape[::-1], strict=False)
        if is_strict and any(own != its and min(lengths) > 1 for own, its, *lengths in pairs):
            warn(f"{name}: NumPy pairs the axes {other.axes} with {leader.axes} by position. Steps pair them by name.")
        if reason := grid_mismatch(leader, other):
            if is_strict and _owner(leader) is not _owner(other):
                raise ValueError(f"{name}: {reason}")
            gone.append("geotiff")
    leader = leader._over(leader, without(leader._describe(), *gone))
    if leader.shape == shape:
        return leader
    layout = _indexing.broadcast(leader.axes, leader.shape, shape)
    return leader._laid_out(np.broadcast_to(np.asarray(leader), shape), layout)


def on_one_scale(name: str, inputs: Sequence[Any]) -> Sequence[Any]:
    """Stored values of two images mean nothing beside each other, so they are calibrated first, as in the steps."""
    known = [each.metadata for each in inputs if is_described(each) and each.dtype.kind != "b"]
    if len(known) < 2 or not any(map(is_calibrated, known)):
        return inputs
    if any(each.get("calibration_lost") for each in known):
        raise ValueError(
            f"{name}: one image is calibrated, and another has stored values that were changed. "
            "Call tilewave.calibrate before that change."
        )
    return [
        _core.direct.apply_step("calibrate", (each,), {})
        if is_described(each) and is_calibrated(each.metadata)
        else each
        for each in inputs
    ]


def bare_white(dtype: np.dtype[Any]) -> int | float:
    return 1.0 if kind_of(dtype) == "f" else 1 if dtype.kind == "b" else int(np.iinfo(dtype).max)


def opacity_of(image: Any, white: float) -> np.ndarray[Any, Any]:
    """The last samples along `s`, as fractions of `white`."""
    with np.errstate(all="ignore"):
        return np.divide(np.moveaxis(np.asarray(image), image.axes.index("s"), 0)[-1:], white, dtype=np.float32)


def computed(leader: Any, images: Sequence[Any], samples: Any, opacity: Any, white: float | None = None) -> Description:
    """The leader's description for new values. NumPy may have put them on any scale, so white is a bare array's.

    They have alpha only if a white gives them the `opacity` that the leader had.
    """
    dtype = samples.dtype
    description = {**_core.computed(image=leader, dtype=dtype), "white": white or bare_white(dtype)}
    if dtype.kind == "b":
        description["nodata"] = None
    elif description["nodata"] is None:
        marked = [image for image in images if marker_in(image.dtype, image.nodata) is not None]
        description["nodata"] = _core.computed(image=marked[0], dtype=dtype)["nodata"] if marked else None
    known = [image.metadata for image in images if image.dtype.kind != "b" and dtype.kind != "b"]
    flags = {
        "classes": dtype.kind in "iu" and any(each.get("classes") for each in known),
        "is_mask": known and all(each.get("is_mask") for each in known),
        "calibration_lost": any(each.get("calibration_lost") or is_calibrated(each) for each in known),
    }
    description = without(description, *flags)
    description["metadata"] |= {key: True for key, is_set in flags.items() if is_set}
    if not leader.alpha:
        return description
    result = leader._over(samples, description)
    for each in [] if opacity is None else [white] if white else dict.fromkeys([description["white"], leader.white]):
        if marker_in(dtype, each) and not (np.abs(opacity_of(result, each) - opacity) > 1e-3).any():
            return {**description, "white": each}
    return without_alpha(description)
