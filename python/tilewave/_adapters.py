"""Calls whose arrays say more than the compiled module reads from them. It hands such calls here."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _coordinates, _core, _masked
from ._coordinates import Steps
from ._described import has_mask, hidden_in, is_described, masked, without
from ._guests import EXTREMES, REDUCTIONS, Guest, Masked, in_own_type, positions_of, refuse_out
from ._image import Image, described
from ._labelled import Labelled
from ._lazy import LATER
from ._lazy_calls import has_lazy, lazy_call, lazy_step
from ._missing import marked, marker_in, missing_in, narrowed
from ._operands import any_guest, as_operand, each_of, guest_of, in_order_of, labels_of, moved_like, was_masked
from ._ordered_guests import ORDERING, on_ordered
from ._signatures import STEP_FORMS, TABLE_STEPS
from ._table import Table

#: The functions of bare arrays that only move elements, and the argument that has those.
_MOVED = {"gather": "values", "scatter": "values", "interleave": "planes", "deinterleave": "packed"}
#: The arguments in which no element can be missing.
_WHOLE = ("indices", "permutation", "keys", "queries", "lows", "highs")
STATED = ("axes", "alpha", "white", "nodata", "classes")

INPUTS = {form.name: form.input for form in STEP_FORMS if not form.is_method}
OPERANDS = {
    keyword
    for form in STEP_FORMS
    for argument in form.parameters
    if argument.kind in ("image", "operand")
    for keyword in argument.keywords
}
#: The operands whose samples are paired with the image's.
_PAIRED = {"second", "operand", "valid", "mask", "values", "weights", "seeds", "labels"}


def with_operands(given: dict[str, Any]) -> dict[str, Any]:
    """A step's arguments, with an `Image` for each guest among its operands."""
    if isinstance(given.get("kernel"), np.ma.MaskedArray):
        raise TypeError("convolve: kernel is a masked array, and no weight can be missing. Give its filled() values.")
    return {keyword: as_operand(value) if keyword in OPERANDS else value for keyword, value in given.items()}


def for_masked_operand(array: Any, out: Any) -> Any:
    """An array of NumPy's that meets a masked one becomes one, so that the result can have the mask."""
    return masked(array) if type(array) is np.ndarray or (isinstance(array, Image) and out is None) else array


def _zeroed(guest: Guest) -> Any:
    samples = guest.samples
    if marker_in(samples.dtype, guest.nodata) is None:
        return samples
    return np.where(missing_in(samples, guest.nodata), samples.dtype.type(0), samples)


def bare_mask(values: Any, guest: Guest | None, mask: Any, its_guest: Guest | None) -> Any:
    """The mask of `select`, with 0 where it is missing, and in the order of the values' axes."""
    if its_guest is None:
        return mask
    return in_order_of("select", values, guest, _zeroed(its_guest), its_guest)


def on_values(name: str, given: dict[str, Any], find_guest: Callable[..., Any], run: Callable[..., Any]) -> Any:
    """For a function that skips what is missing. `run` is that function for bare samples."""
    values = given["values"]
    guest = find_guest(name, values, given)
    if (mask := given.get("mask")) is not None:
        given["mask"] = bare_mask(values, guest, mask, find_guest(name, mask, {}))
    if guest is None:
        return run(**given)
    axis, is_segmented = given.get("axis"), given.get("segments") is not None
    if isinstance(guest, Masked) and (axis is not None or is_segmented or name == "scan"):
        refuse_out(name, given)
    result = run(**{**given, "values": guest.samples, "nodata": guest.nodata})
    if given.get("out") is not None or (name == "percentile" and np.ndim(given["q"]) > 0):
        return result
    if name == "scan" and axis is not None:
        return guest.with_own_shape(result if given.get("dtype") is not None else guest.unwidened(result))
    if name != "scan" and (is_segmented or given.get("keepdims")):
        return _apart_from_axes(name, guest, result, given)
    # A percentile keeps what a mean keeps.
    return of_values("mean" if name == "percentile" and axis is not None else name, guest, result, given)


def _apart_from_axes(name: str, guest: Guest, result: Any, given: Mapping[str, Any]) -> Any:
    """For a reduction by segments, or with `keepdims`."""
    if name == "minmax":
        return tuple(_apart_from_axes("min", guest, part, given) for part in result)
    if given.get("segments") is not None:
        found = moved_like(name, guest, result) if name in EXTREMES else result
        if isinstance(found, np.ma.MaskedArray):
            found.mask &= np.diff(given["segments"]) > 0
        return found
    along = positions_of(given.get("axis"), result.ndim)
    return guest.with_axes_back(
        guest.after_reduction("mean" if name == "percentile" else name, result.squeeze(along), along), along
    )


def of_values(name: str, guest: Guest, result: Any, given: Mapping[str, Any]) -> Any:
    """The result of a function of values, in the guest's own form."""
    if name in ("histogram", "percentile"):
        return result
    if name not in REDUCTIONS:
        has_own_type = given.get("indices") or given.get("dtype") is not None
        return guest.as_list(result if has_own_type else guest.unwidened(result), is_running=name == "scan")
    if name == "minmax":
        return tuple(guest.after_reduction(name, part, given.get("axis")) for part in result)
    return guest.after_reduction(name, result, given.get("axis"))


def _refuse_missing(name: str, keyword: str, given: Mapping[str, Any]) -> None:
    if hidden_in(as_operand(given[keyword])).any():
        raise ValueError(f"{given.get('caller', name)}: some of the {keyword} are missing. Use fill_nodata first.")


def _on_elements(name: str, given: dict[str, Any]) -> Any:
    """For the other functions of bare arrays."""
    for keyword in given.keys() & set(_WHOLE):
        _refuse_missing(name, keyword, given)
    keyword = _MOVED.get(name, "counts")
    guest = any_guest(name, given.get(keyword), {})
    if guest is None or (isinstance(guest, Masked) and name in _MOVED):
        return getattr(_core.direct, name)(**given)
    if name == "offsets":
        return _core.direct.offsets(**{**given, "counts": _zeroed(guest)})
    result = getattr(_core.direct, name)(**{**given, keyword: guest.samples})
    return result if given.get("out") is not None else moved_like(name, guest, result)


def _as_image(name: str, guest: Guest, given: dict[str, Any]) -> Image:
    """The guest has already seen to `axes` and `nodata`, and `Image` gets them."""
    given.pop("nodata", None)
    stated = {key: value for key in ("axes", "alpha") if (value := given.pop(key, None)) is not None}
    return guest.image(name, **stated)


def _dressed(guest: Guest, result: Any, given: dict[str, Any], steps: Steps) -> Any:
    """A DataArray has no mask, so what an operand's has hidden gets a value that no other sample has."""
    if given.get("out") is not None or isinstance(result, Table):
        return result
    if has_mask(result) or isinstance(result, np.ma.MaskedArray):
        image = result.data if isinstance(result, np.ma.MaskedArray) else result
        samples, nodata = marked(steps[-1][0], np.asarray(image), hidden_in(result), guest.nodata, may_widen=False)
        result = described(samples, {**without(image._describe(), "mask"), "nodata": nodata})
    return guest.after_steps(np.asarray(result), result, steps)


def _for_stacking(guest: Labelled, operand: Any, axis: str, steps: Steps) -> Any:
    """Its coordinates must agree with the guest's, but along the axis that joins them."""
    labels = labels_of(operand)
    if labels is None or not guest.has_dimensions_of(labels):
        return operand
    axes = guest.axes_for(labels._replace(indexes={}))
    others = {
        name: labels.indexes[name]
        for name, own in zip(labels.sizes, axes, strict=True)
        if own != axis and name in labels.indexes
    }
    return Image(operand, axes=guest.axes_for(labels._replace(indexes=others), steps))


def paired_by_dimensions(guest: Labelled, steps: Steps) -> Steps:
    """The steps with each DataArray among their operands matched, by its dimensions, to the guest as it is by then."""
    named: dict[str, Any] = {}
    result = []
    for number, (name, given) in enumerate(steps):
        named |= {f"@{key}": value for key, value in given.items()} if name == "with_" else {}
        changes: dict[str, Any] = {}
        for keyword in given.keys() & (_PAIRED | {"image", "intensity"}):
            operand = named.get(given[keyword]) if isinstance(given[keyword], str) else given[keyword]
            labels = labels_of(operand) if name != "with_" else None
            if labels is not None and (keyword in _PAIRED or guest.has_dimensions_of(labels)):
                axes = guest.axes_for(labels if keyword != "image" else labels._replace(indexes={}), steps[:number])
                changes[keyword] = Image(operand, axes=axes)
        if name == "stack":
            changes["images"] = [
                _for_stacking(guest, each, given["axis"], steps[:number]) for each in each_of(given["images"])
            ]
        result.append((name, {**given, **changes}))
    return tuple(result)


def needs_nodata(name: str, given: Mapping[str, Any]) -> bool:
    """Whether a pipeline's step is one beside whose samples no mask can stay."""
    return name not in INPUTS or name in TABLE_STEPS or _coordinates.flatten([(name, given)])


def with_named_images(name: str, given: Mapping[str, Any], named: Mapping[str, Any]) -> dict[str, Any]:
    own = {key: named.get(value, value) if isinstance(value, str) else value for key, value in given.items()}
    if name == "stack":
        own["images"] = [named.get(each, each) if isinstance(each, str) else each for each in given["images"]]
    return own


def _step_by_step(array: Any, steps: Steps, options: dict[str, Any]) -> tuple[Any, Steps, Steps]:
    """Runs steps on a masked array, which keeps its mask beside its samples from one to the next.

    It gives the last image, steps that make the saves, and the steps from the first that `needs_nodata`.
    """
    meaning = {key: options.pop(key, None) for key in STATED}
    where = {key: options[key] for key in options.keys() & set(LATER)}
    named = {"@input": _masked.with_meaning("Pipeline", array, meaning)}
    current = named["@input"]
    saves: list[tuple[str, Mapping[str, Any]]] = []
    for number, (name, given) in enumerate(steps):
        own = with_named_images(name, given, named)
        if name == "with_":
            named |= {f"@{key}": value for key, value in own.items()}
        elif name == "as_":
            named[f"@{given['name']}"] = current
        elif name == "use":
            image = _core.read(path=own["image"]) if isinstance(own["image"], str) else own["image"]
            image = image if isinstance(image, np.ma.MaskedArray) else masked(np.asanyarray(image))
            current = _masked.with_meaning(name, image, {})
        elif name == "save":
            saves += [("use", {"image": in_own_type(name, current, {})}), (name, given)]
        elif needs_nodata(name, given):
            others = {key[1:]: as_operand(value) for key, value in named.items() if key != "@input"}
            return current, saves, [("with_", others), *steps[number:]]
        else:
            settings = {"second" if key == "operand" else key: value for key, value in with_operands(own).items()}
            current = _masked.stepped(name, INPUTS[name], current, {**settings, **where})
    return (current.copy() if np.may_share_memory(current, array) else current), saves, []


def _pipeline_on_masked(name: str, keyword: str, given: dict[str, Any]) -> Any:
    """For a pipeline's call and its `stats`."""
    array = given[keyword]
    refuse_out("Pipeline", given)
    source = Image(as_operand(array), axes=given.get("axes"))
    current, saves, rest = _step_by_step(array, given["steps"], given)
    if name == "apply" and not rest:
        # With no saves, this only checks the options.
        _core.direct.apply(**{**given, "image": np.zeros(1), "steps": (*saves, ("use", {"image": "@input"}))})
        return _masked.plain(current, _masked.image_in("Pipeline", array) is not None)
    last = as_operand(current)
    result = getattr(_core.direct, name)(
        **{**given, keyword: source, "steps": (*saves, ("use", {"image": last}), *rest)}
    )
    if name == "stats" or isinstance(result, Table):
        return result
    samples = np.asarray(result)
    return masked(narrowed(samples, current.dtype) if samples.dtype == last.dtype else samples, hidden_in(result))


def _along_a_named_axis(name: str, given: dict[str, Any]) -> Any:
    """An image or a DataArray keeps its meaning, as in the step. None for any other call."""
    values, axis = given["values"], given.get("axis")
    if not isinstance(axis, int | np.integer) or given.get("out") is not None or given.get("segments") is not None:
        return None
    if not -np.ndim(values) <= axis < np.ndim(values) or (name == "gather" and np.ndim(given["indices"]) != 1):
        return None
    if isinstance(values, np.ma.MaskedArray):
        return None
    guest = guest_of(name, values, given)
    if guest is None and not is_described(values):
        return None
    own = {key: value for key, value in given.items() if key != "values"}
    if name == "gather":
        _refuse_missing(name, "indices", given)
        own["indices"] = np.asarray(given["indices"])
    axes = values.axes if guest is None else guest.meaning()["axes"]
    return adapted_step(name, {**own, INPUTS[name]: values, "axis": axes[axis]})


def _into_image(name: str, given: dict[str, Any]) -> Any:
    """An image learns which of the samples that it gets are missing."""
    out, result = given["out"], getattr(_core, name)(**{**given, "out": None})
    if out.dtype != result.dtype or (out.shape != result.shape and (result.ndim != 1 or out.size != result.size)):
        raise ValueError(
            f"{name}: out must be {result.dtype} of the shape {result.shape}, not {out.dtype} of {out.shape}."
        )
    out[...] = result.reshape(out.shape)
    return out


def adapted(name: str, given: dict[str, Any]) -> Any:
    """For a function of the compiled module."""
    if has_lazy(given):
        return lazy_call(name, given)
    if given.get("segments") is not None:
        _refuse_missing(name, "segments", given)
    if name in ("sort", "gather") and (stepped := _along_a_named_axis(name, given)) is not None:
        return stepped
    if name in ("sort", "gather") and is_described(given.get("out")):
        return _into_image(name, given)
    if name in ORDERING:
        return on_ordered(name, given)
    if name in REDUCTIONS or name in ("histogram", "percentile", "scan", "select"):
        return on_values(name, given, any_guest, getattr(_core.direct, name))
    if name not in ("apply", "stats", "write", "describe"):
        return _on_elements(name, given)
    keyword, shown = "source" if name == "stats" else "image", given.get("caller", name)
    array, guest = given.get(keyword), None
    if isinstance(array, np.ma.MaskedArray):
        if "steps" in given:
            return _pipeline_on_masked(name, keyword, given)
        given[keyword] = in_own_type(shown, array, given)
        given.pop("nodata", None)
    elif isinstance(guest := guest_of(shown, array, given), Labelled):
        given[keyword] = _as_image(shown, guest, given)
        given |= {"steps": paired_by_dimensions(guest, given["steps"])} if "steps" in given else {}
    result = getattr(_core.direct, name)(**given)
    if name == "describe" and given[keyword] is not array:
        mask = {"mask": given[keyword].metadata["mask"]} if has_mask(given[keyword]) else {}
        return {**result, "metadata": result["metadata"] | mask, "samples": np.asarray(given[keyword])}
    return _dressed(guest, result, given, given["steps"]) if name == "apply" and guest is not None else result


def adapted_step(name: str, given: dict[str, Any]) -> Any:
    """For a step's function."""
    keyword = INPUTS[name]
    if has_lazy(given) or name in TABLE_STEPS:
        return lazy_step(name, keyword, given)
    first = given.get(keyword)
    operands = {key: value for key, value in given.items() if key != keyword}
    settings = with_operands(operands)
    guest = None if isinstance(first, np.ma.MaskedArray) else guest_of(name, first, given)
    if isinstance(guest, Labelled):
        first = _as_image(name, guest, settings)
        settings = dict(paired_by_dimensions(guest, [(name, settings)])[0][1])
    if isinstance(given.get("second"), np.ma.MaskedArray) or was_masked(settings.get("images")):
        first = for_masked_operand(first, given.get("out"))
    if isinstance(first, np.ma.MaskedArray):
        result = _step_on_masked(name, first, operands, settings)
    else:
        if isinstance(first, Image):
            settings = by_position(settings.get("axes") or first.axes, operands, settings)
        result = _core.direct.apply_step(name, (), {**settings, keyword: first})
    return result if guest is None else _dressed(guest, result, given, [(name, operands)])


def _step_on_masked(name: str, array: Any, operands: Mapping[str, Any], settings: dict[str, Any]) -> Any:
    refuse_out(name, settings)
    meaning = {key: settings.pop(key, None) for key in STATED}
    keyword, is_of_image = INPUTS[name], _masked.image_in(name, array) is not None
    # Arithmetic changes every element of an array that does not name its axes.
    if not is_of_image and keyword != "image" and meaning["axes"] is None and meaning["alpha"] is None:
        meaning["alpha"] = False
    array = _masked.with_meaning(name, array, meaning)
    result = _masked.stepped(name, keyword, array, by_position(array.data.axes, operands, settings))
    return _masked.plain(result, is_of_image)


def by_position(axes: str, operands: Mapping[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """A masked operand of bare data is paired with the image by NumPy's rule."""
    return settings | {
        key: Image(settings[key], axes=axes[-settings[key].ndim :], alpha=False)
        for key in settings.keys() & _PAIRED
        if isinstance(block := getattr(operands[key], "_meta", operands[key]), np.ma.MaskedArray)
        if not is_described(block.data)
        if 0 < settings[key].ndim <= len(axes)
    }
