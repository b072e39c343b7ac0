"""Steps on masked arrays. Those have no nodata, so no valid sample of a result may move to make room for one.

The images here may stand in for Dask arrays, and what is hidden is then one too.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._described import Description, as_array, hidden_in, is_described, masked, samples_of, without
from ._image import Image, described
from ._missing import kind_of, marked, marker_in, missing_in, narrowed, neighbour_of, widened
from ._notes import undoing_moves
from ._options import Finding, Number
from ._signatures import OBJECT_STEPS

Hidden: TypeAlias = Any
#: Calls a step, or "stretch_measured", by its name and with these keywords.
Apply: TypeAlias = Callable[[str, dict[str, Any]], Image]
#: Runs a step on an image, with some of its keywords changed.
Run: TypeAlias = Callable[..., Image]

#: Each sample of their result comes from that sample of their operands.
_SAMPLE_WISE = {"add", "calibrate", "cast", "divide", "gamma", "invert", "light", "multiply", "negate", "subtract"}
_MOVING = {"crop", "flip", "pick", "reslice", "transpose"}


def image_in(name: str, array: Any) -> Image | None:
    """The image that a masked array has been made of, if any."""
    image = array.data
    if is_described(image) and image._description.get("has_lost_mask"):
        raise ValueError(
            f"{name}: NumPy has copied this masked array without the mask of its image's file. "
            "Mask the image in one call, or use fill_nodata first."
        )
    return image if is_described(image) else None


def chosen_fill(array: Any) -> Number | None:
    """The fill value, unless it is NumPy's default, which small types wrap."""
    default = np.array(1e20 if kind_of(array.dtype) == "f" else 999999)
    with np.errstate(over="ignore"):
        fill = getattr(array, "fill_value", None)
        is_default = fill is None or array.dtype.kind not in "iuf" or fill in (default, default.astype(array.dtype))
    return None if fill is None or is_default else fill.item()


def _image(samples: Any, description: Description) -> Image:
    return described(as_array(samples), description)


def _flags(hidden: Hidden, axes: str) -> Image:
    return Image(as_array(hidden), axes=axes, alpha=False)


def _nowhere(image: Any) -> Hidden:
    return np.zeros_like(samples_of(image), bool)


def _alpha_in(image: Image) -> Any:
    return np.array([False] * (image.shape[image.axes.index("s")] - 1) + [True]).reshape(
        [-1 if axis == "s" else 1 for axis in image.axes]
    )


def apart(image: Image) -> tuple[Image, Hidden]:
    """The image with nothing missing, and where it was."""
    whole = described(image, {**without(image._describe(), "mask"), "nodata": None})
    return whole, _nowhere(image) | hidden_in(image)


def with_meaning(name: str, array: Any, meaning: Mapping[str, Any]) -> Any:
    """A masked array whose data is an `Image` with those keywords, and whose mask alone says what is missing."""
    own = image_in(name, array)
    image, hidden = apart(Image(np.asarray(array) if own is None else own, **meaning))
    return masked(image, hidden | np.asarray(array.mask), chosen_fill(array))


def _at_once(name: str, given: dict[str, Any]) -> Image:
    return _core.stretch_measured(**given) if name == "stretch_measured" else _core.direct.apply_step(name, (), given)


def stepped(name: str, keyword: str, array: Any, settings: Mapping[str, Any]) -> Any:
    """Takes and gives an array as `with_meaning` makes it. `keyword` names the step's input."""
    result, hidden = stepped_apart(_at_once, name, keyword, array.data, array.mask, settings)
    return masked(result, hidden, fill_for(result, chosen_fill(array)))


def fill_for(result: Image, chosen: Number | None) -> Any:
    """What a mask lacks is never foreground."""
    return 0 if result.metadata.get("is_mask") else marker_in(result.dtype, chosen)


def stepped_apart(
    apply: Apply, name: str, keyword: str, image: Image, hidden: Hidden, settings: Mapping[str, Any]
) -> tuple[Image, Hidden]:
    def run(image: Image, **changes: Any) -> Image:
        return apply(name, {**settings, **changes, keyword: image})

    if name in _MOVING:
        return run(image), samples_of(run(_image(hidden, {**without(image._describe(), "premultiplied"), "white": 1})))
    if name == "stack":
        return _stacked(run, image, hidden, settings["images"])
    if name in _SAMPLE_WISE:
        return _beside(apply, run, image, hidden, settings.get("second"))
    if name in OBJECT_STEPS:
        result = _of_objects(name, run, image, hidden)
        return result, _nowhere(result)
    if name == "stretch":
        return _stretched(apply, run, image, hidden, settings), hidden
    # As in any floats that have no nodata, these take NaN for missing.
    takes_nan = kind_of(image.dtype) == "f" and (name == "fill_nodata" or settings.get("skip_nodata"))
    return _around(name, run, image, hidden | np.isnan(samples_of(image)) if takes_nan else hidden)


def _beside(apply: Apply, run: Run, image: Image, hidden: Hidden, second: Any) -> tuple[Image, Hidden]:
    if isinstance(second, os.PathLike) or (isinstance(second, str) and not second.startswith("@")):
        second = _core.read(path=second)
    if not is_described(second):
        return run(image), hidden
    second, its = apart(second)
    flags = {"first": _flags(hidden, image.axes), "second": _flags(its, second.axes), "device": "cpu"}
    return run(image, second=second), samples_of(apply("add", flags))


def _stacked(run: Run, image: Image, hidden: Hidden, others: Any) -> tuple[Image, Hidden]:
    wholes, flags = [], []
    for given in others if type(others) in (list, tuple) else [others]:
        other = _core.read(path=given) if isinstance(given, str | os.PathLike) else given
        whole, its = apart(other) if is_described(other) else (other, _nowhere(other))
        # A masked array that uses every value of its type has been widened, to make room for nodata.
        if is_described(other) and "was_masked" in other._description and whole.dtype != image.dtype:
            samples = narrowed(samples_of(whole), image.dtype)
            if whole.dtype == widened(samples).dtype and ((samples == samples_of(whole)) | its).all():
                whole = _image(samples, {**whole._describe(), "white": image.white})
        wholes.append(whole)
        flags.append(_flags(its, other.axes) if is_described(other) else as_array(its))
    return run(image, images=wholes), samples_of(run(_flags(hidden, image.axes), images=flags))


def _marked(name: str, image: Image, hidden: Hidden) -> Image:
    """With a nodata that no valid sample has. Steps leave alpha alone, so it keeps its values."""
    hidden = hidden & ~_alpha_in(image) if image.alpha else hidden
    samples, nodata = marked(name, samples_of(image), hidden, None, may_widen=True)
    return _image(samples, {**image._describe(), "nodata": nodata})


def _stretched(apply: Apply, run: Run, image: Image, hidden: Hidden, settings: Mapping[str, Any]) -> Image:
    if settings.get("range") is not None or not hidden.any():
        return run(image)
    if image.metadata.get("premultiplied"):
        image = apply("cast", {"values": image, "dtype": image.dtype})
    found: list[Finding] = []
    run(_marked("stretch", image, hidden), on_found=found.append)
    ranges = found[0].ranges
    if settings.get("per_channel") and image.alpha and settings.get("per") in (None, "none"):
        colours = image.shape[image.axes.index("s")] - 1
        ranges = [each for at in range(0, len(ranges), colours) for each in (*ranges[at : at + colours], (0, 0))]
    if settings.get("on_found") is not None:
        settings["on_found"](found[0])
    return apply("stretch_measured", {**settings, "image": image, "measured": ranges, "on_found": None})


def _of_objects(name: str, run: Run, image: Image, hidden: Hidden) -> Image:
    """What is hidden is background, and nothing of the result is missing."""
    if name in ("maxima", "watershed", "colorize"):
        return run(_marked(name, image, hidden))
    return run(_image(np.where(hidden, image.dtype.type(0), samples_of(image)), image._describe()))


def _around(name: str, run: Run, image: Image, hidden: Hidden) -> tuple[Image, Hidden]:
    """For a step that must know what is missing. If a result may have moved off nodata, one in a wider type tells."""
    source = _marked(name, image, hidden)
    with undoing_moves():
        result = run(source)
        samples, marker = samples_of(result), marker_in(result.dtype, result.nodata)
        missing = _nowhere(result) | missing_in(samples, result.nodata)
        is_invented = marker is not None and result.nodata == source.nodata and result.dtype.kind in "iu"
        if is_invented and (doubtful := samples == neighbour_of(marker)).any():
            exact = samples_of(run(_with_other_marker(name, source), on_found=None))
            samples = np.where(doubtful & (narrowed(exact, samples.dtype) == marker), marker, samples)
    if result.alpha and image.alpha:
        has_no_colour = (missing | _alpha_in(result)).all(result.axes.index("s"), keepdims=True)
        missing = np.where(_alpha_in(result), has_no_colour & bool((hidden & _alpha_in(image)).any()), missing)
    description = {**result._describe(), "nodata": None}
    if source.dtype != image.dtype and result.dtype == source.dtype and name != "threshold":
        samples = narrowed(samples, image.dtype)
        description["white"] = min(result.white, image.white)
    return _image(samples, description), missing


def _with_other_marker(name: str, image: Image) -> Image:
    samples = samples_of(image)
    hidden = missing_in(samples, image.nodata)
    samples = widened(samples) if samples.itemsize < 8 else samples
    limits = np.iinfo(samples.dtype)
    # Integers of 64 bits cannot widen, and their first marker is at an end of the range.
    wish = limits.max - 2 if limits.min == 0 else limits.min + 2
    samples, nodata = marked(name, samples, hidden, wish, may_widen=False)
    return _image(samples, {**image._describe(), "nodata": nodata})


def plain(result: Any, is_of_image: bool) -> Any:
    """What `stepped` gives, with bare data unless that came from an image or has become a mask."""
    if is_of_image or result.data.metadata.get("is_mask"):
        return result
    return masked(np.asarray(result), result.mask, chosen_fill(result))
