"""Steps, pipelines and expressions on Dask arrays."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import dask.array as da
import numpy as np

from .. import _core, _masked
from .._adapters import INPUTS, OPERANDS, STATED, by_position, paired_by_dimensions
from .._coordinates import Steps
from .._described import as_array, has_mask, hidden_in, is_described, samples_of
from .._guests import Guest
from .._image import Image, described
from .._labelled import Labelled
from .._lazy import LATER, Lazy
from .._lazy_calls import lazy_call
from .._missing import narrowed
from .._operands import each_of, labels_of, was_masked
from .._signatures import TABLE_STEPS
from ._file_mask import with_files_mask
from ._guests import guest_for, guest_in_blocks, look_at, samples_and_mask, with_meaning
from ._masked_steps import MaskedInput, as_masked, has_masked_blocks, step_by_step
from ._passes import on_workers
from ._stand_ins import apply_step, for_operand, for_workers, stand_in


def _dressed(result: Any, guest: Guest | None, source: Any, steps: Steps, nodata: Any) -> Any:
    """A result in the form of the call's input."""
    if not isinstance(result, Image):
        return result
    if has_mask(result):
        return as_masked(*_masked.apart(result), is_of_image=True)
    if isinstance(guest, Labelled):
        return guest.after_steps(samples_of(result), result, steps)
    # What an operand has made missing would pass for a value in a bare array.
    has_gaps = result.nodata is not None and not np.isnan(result.nodata) and not result.metadata.get("is_mask")
    if is_described(source) or (has_gaps and nodata is None):
        return with_meaning(samples_of(result), result._describe())
    return samples_of(result)


def _input_of(name: str, array: Any, given: Mapping[str, Any]) -> tuple[Guest | None, bool]:
    """Its guest, or else whether its blocks have masks."""
    if not isinstance(array, da.Array):
        return (None, True) if has_masked_blocks(array) else (guest_in_blocks(name, array, given), False)
    seen = look_at(name, array)
    if (image := with_files_mask(seen)) is not None:
        return Guest(
            samples_and_mask(seen.array)[0], image.nodata if given.get("nodata") is None else given["nodata"], image
        ), False
    return (None, True) if seen.is_masked else (guest_for(name, seen, given.get("nodata")), False)


def _as_numpy_pairs(first: Any, second: Any) -> tuple[Any, Any]:
    """For arithmetic on a bare array, which has no alpha and grows to the shape of its operand."""
    shape = np.broadcast_shapes(first.shape, second.shape) if hasattr(second, "shape") else first.shape
    samples = first if shape == first.shape else as_array(da.broadcast_to(samples_of(first), shape))
    first = Image(
        samples, alpha=False, axes=second.axes if is_described(second) and second.ndim == len(shape) else None
    )
    return first, Image(second, axes=first.axes[-second.ndim :]) if is_described(second) else second


def step(name: str, given: dict[str, Any]) -> Any:
    keyword = INPUTS[name]
    array = given.pop(keyword)
    for key in given.keys() & {*OPERANDS, "second"}:
        if isinstance(given[key], str) and given[key].startswith("@"):
            raise ValueError(f"{name}: {key} is the name {given[key]}, which only a Pipeline knows.")
    array = np.reshape(array, [1] * np.ndim(given.get("second", 0))) if isinstance(array, np.generic) else array
    stated = {key: given[key] for key in STATED if given.get(key) is not None}
    guest, is_masked = _input_of(name, array, given)
    meets_masked = has_masked_blocks(given.get("second")) or any(map(has_masked_blocks, each_of(given.get("images"))))
    if name not in TABLE_STEPS and (is_masked or (meets_masked and not isinstance(guest, Labelled))):
        is_bare = (
            keyword != "image"
            and not stated.keys() & {"axes", "alpha"}
            and not isinstance(getattr(array, "_meta", array), Image)
        )
        held = MaskedInput(name, array, stated)
        if is_bare and not held.is_of_image:
            held.image = Image(held.image, alpha=False)
        held.step(name, {key: value for key, value in given.items() if key not in STATED})
        return held.result()
    guest = guest_in_blocks(name, array, given) if is_masked else guest
    source = first = stand_in(array, guest, is_input=True)
    settings = for_workers(name, given)
    if isinstance(guest, Labelled):
        first = Image(first, **{key: settings.pop(key) for key in ("axes", "alpha") if key in stated})
        settings = dict(paired_by_dimensions(guest, [(name, settings)])[0][1])
    if guest is not None:
        settings.pop("nodata", None)
        settings = by_position(first.axes, given, settings)
    elif keyword != "image" and not stated:
        first, second = _as_numpy_pairs(first, settings.get("second"))
        settings |= {"second": second} if "second" in settings else {}
    elif name not in TABLE_STEPS:
        meaning = {key: settings.pop(key) for key in stated}
        first = described(first, _core.direct.meaning_of_input(caller=name, **{keyword: first}, **meaning))
    result = apply_step(name, {**settings, keyword: first}, is_bare=guest is None)
    return _dressed(result, guest, source, [(name, given)], given.get("nodata"))


def pipeline(name: str, given: dict[str, Any]) -> Any:
    """For a pipeline's call, and for its `stats`."""
    keyword, steps = "source" if name == "stats" else "image", given["steps"]
    if any(each == "save" for each, _ in steps):
        raise TypeError("Pipeline: a file has one writer, so save takes no Dask array. Use dask.array.to_zarr.")
    array = given[keyword]
    guest, is_masked = _input_of("Pipeline", array, given)
    held = None
    if is_masked or (
        any(was_masked(each) for _, own in steps for each in own.values()) and not isinstance(guest, Labelled)
    ):
        held = MaskedInput("Pipeline", array, {key: given.pop(key, None) for key in STATED})
        was_of_image, held.is_of_image = held.is_of_image, True
        rest, named = step_by_step(held, steps, {key: given[key] for key in given.keys() & set(LATER)})
        if name == "apply" and not rest:
            held.is_of_image = was_of_image
            return held.result()
        others = {key[1:]: value for key, value in named.items() if key != "@input"}
        steps, array = (("with_", others), ("use", {"image": held.result()}), *rest), named["@input"]
        guest = guest_in_blocks("Pipeline", array, {})
    source = first = stand_in(array, guest)
    sent: Steps = tuple((each, for_workers(each, own)) for each, own in steps)
    if guest is not None:
        given.pop("nodata", None)
    if isinstance(guest, Labelled):
        first = Image(first, **{key: value for key in ("axes", "alpha") if (value := given.pop(key, None)) is not None})
        sent = paired_by_dimensions(guest, sent)
    result = on_workers(functools.partial(lazy_call, name), {**given, keyword: first, "steps": sent}, guest is None)
    if held is None or not isinstance(result, Image):
        return _dressed(result, guest, source, steps, given.get("nodata"))
    samples, hidden = samples_of(result), _masked.apart(result)[1]
    is_widened = samples.dtype == sent[1][1]["image"].dtype
    return da.ma.masked_array(narrowed(samples, held.image.dtype) if is_widened else samples, hidden)


def _calculated(given: dict[str, Any]) -> Lazy:
    return Lazy(_core.calc(**{key: value for key, value in given.items() if key not in LATER}, is_lazy=True), {})


def calc(values: dict[str, Any], given: dict[str, Any]) -> Any:
    named = {name: for_operand("calc", value) for name, value in values.items()}
    labelled = {name: labels for name, each in named.items() if (labels := labels_of(each)) is not None}
    leader = guest_in_blocks("calc", values[max(labelled, key=lambda name: named[name].ndim)], {}) if labelled else None
    if isinstance(leader, Labelled):
        named |= {name: Image(named[name], axes=leader.axes_for(labels)) for name, labels in labelled.items()}
    result = on_workers(_calculated, {**given, "named": named})
    if isinstance(leader, Labelled):
        return leader.after_steps(samples_of(result), result, [("calc", {"expression": given["expression"]})])
    if has_mask(result) or any(map(has_masked_blocks, values.values())):
        return as_masked(result, np.zeros_like(samples_of(result), bool) | hidden_in(result), is_of_image=True)
    has_meaning = result.nodata is not None or any(
        is_described(each) or isinstance(each, str) for each in named.values()
    )
    is_numpy = isinstance(samples_of(result)._meta, np.ndarray)
    return with_meaning(samples_of(result), result._describe()) if has_meaning and is_numpy else samples_of(result)
