"""Steps, pipelines and expressions. Zeros stand in for each Dask array, and carry its meaning as an `Image` does."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import Any

import dask.array as da
import numpy as np

from .. import _core, _masked
from .._adapters import INPUTS, OPERANDS, STATED, by_position, paired_by_dimensions
from .._coordinates import Steps, flatten
from .._described import as_array, has_mask, hidden_in, is_described, samples_of
from .._guests import Guest, Masked
from .._image import Image, described
from .._labelled import Labelled
from .._lazy import LATER, Lazy
from .._lazy_calls import lazy_call, lazy_step
from .._operands import each_of, is_in_blocks, labels_of, was_masked
from .._signatures import TABLE_STEPS
from ._blocks import known, on_host
from ._guests import guest_for, guest_in_blocks, look_at, samples_and_mask, with_meaning
from ._passes import on_workers

#: A larger operand goes to the workers in blocks, and not whole to each.
_MOST_SENT = 2**20


def _in_blocks(samples: Any, is_input: bool) -> Any:
    if isinstance(samples, np.ndarray) and samples.ndim > 0 and (is_input or samples.nbytes > _MOST_SENT):
        samples = da.from_array(samples)
    return as_array(known(samples)) if isinstance(samples, da.Array) else samples


def _stand_in(array: Any, guest: Guest | None, is_input: bool = False) -> Any:
    if guest is None:
        return _in_blocks(array, is_input)
    image = Image(_in_blocks(guest.samples, is_input), **guest.meaning())
    if isinstance(guest, Labelled | Masked):
        image._describe().update({"labels": guest.labels} if isinstance(guest, Labelled) else {"was_masked": True})
    return image


def _operand(name: str, value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_operand(name, each) for each in value)
    value = getattr(value, "_blocks", value)
    if isinstance(value, Lazy):
        raise TypeError(f"{name}: a lazy image cannot go to the workers. Give a Dask array, an array or a path.")
    if isinstance(value, str | os.PathLike):
        return value if isinstance(value, str) and value.startswith("@") else os.path.abspath(value)
    if is_described(value) and not has_mask(value):
        return described(
            _in_blocks(samples_of(value), False) if type(samples_of(value)) is np.ndarray else value, value._describe()
        )
    return _stand_in(value, guest_in_blocks(name, value, {}))


def _for_workers(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """A step's arguments. The small tables among them are read at once."""
    settings = dict(given)
    for keyword, value in given.items():
        is_file = isinstance(value, os.PathLike) or (isinstance(value, str) and not value.startswith("@"))
        if keyword == "spots" and is_file:
            settings[keyword] = _core.read_spots(caller=name, spots=value)
        elif keyword in ("kernel", "footprint") and is_file:
            settings[keyword] = _core.read(path=value)
        elif keyword in ("kernel", "footprint") and hasattr(value, "shape") and not isinstance(value, np.ndarray):
            settings[keyword] = on_host(value)
        elif keyword in OPERANDS - {"kernel", "footprint"} or name == "with_" or keyword == "second":
            settings[keyword] = _operand(name, value)
    return settings


def _measured(given: dict[str, Any]) -> Lazy:
    return Lazy(_core.stretch_measured(**{key: value for key, value in given.items() if key not in LATER}), {})


def _apply(name: str, given: dict[str, Any], is_bare: bool = False) -> Any:
    function = _measured if name == "stretch_measured" else functools.partial(lazy_step, name, INPUTS[name])
    return on_workers(function, given, is_bare)


def _as_masked(result: Image, hidden: Any, is_of_image: bool) -> da.Array:
    blocks = samples_of(result)
    blocks = da.ma.masked_array(blocks, da.asarray(hidden).rechunk(blocks.chunks))
    if not is_of_image and not result.metadata.get("is_mask"):
        return blocks
    return with_meaning(blocks, result._describe(), _masked.fill_for(result, None))


def _dressed(result: Any, guest: Guest | None, source: Any, steps: Steps, nodata: Any) -> Any:
    """A result in the form of the call's input."""
    if not isinstance(result, Image):
        return result
    if has_mask(result):
        return _as_masked(*_masked.apart(result), is_of_image=True)
    if isinstance(guest, Labelled):
        return guest.after_steps(samples_of(result), result, steps)
    # What an operand has made missing would pass for a value in a bare array.
    has_gaps = result.nodata is not None and not np.isnan(result.nodata) and not result.metadata.get("is_mask")
    if is_described(source) or (has_gaps and nodata is None):
        return with_meaning(samples_of(result), result._describe())
    return samples_of(result)


class _Masked:
    """A masked input, whose mask stays beside its samples from one step to the next."""

    def __init__(self, name: str, array: Any, stated: Mapping[str, Any]) -> None:
        seen = look_at(name, known(da.asarray(array) if isinstance(array, da.Array) else da.from_array(array)))
        samples, hidden = samples_and_mask(seen.array)
        own = as_array(samples) if seen.whole is None else described(as_array(samples), seen.whole._describe())
        self.is_of_image = seen.whole is not None
        self.image, missing = _masked.apart(Image(own, **stated))
        self.hidden = hidden | missing

    def step(self, name: str, operands: Mapping[str, Any]) -> None:
        settings = _for_workers(name, operands)
        bare = {key: np.ma.zeros(1) if _is_bare_masked(each) else None for key, each in operands.items()}
        settings = by_position(self.image.axes, bare, settings)
        self.image, self.hidden = _masked.stepped_apart(_apply, name, INPUTS[name], self.image, self.hidden, settings)

    def result(self) -> da.Array:
        return _as_masked(self.image, self.hidden, self.is_of_image)


def _is_bare_masked(value: Any) -> bool:
    block = getattr(value, "_meta", value)
    return isinstance(block, np.ma.MaskedArray) and not is_described(block.data)


def _is_masked(value: Any) -> bool:
    return isinstance(getattr(value, "_meta", value), np.ma.MaskedArray)


def _input_of(name: str, array: Any, given: Mapping[str, Any]) -> tuple[Guest | None, bool]:
    """Its guest, or else whether its blocks have masks."""
    if not isinstance(array, da.Array):
        return (None, True) if _is_masked(array) else (guest_in_blocks(name, array, given), False)
    seen = look_at(name, array)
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
    array = np.asarray([array]) if np.ndim(array) == 0 and not is_in_blocks(array) else array
    stated = {key: given[key] for key in STATED if given.get(key) is not None}
    guest, is_masked = _input_of(name, array, given)
    meets_masked = _is_masked(given.get("second")) or any(map(_is_masked, each_of(given.get("images"))))
    if name not in TABLE_STEPS and (is_masked or (meets_masked and not isinstance(guest, Labelled))):
        is_bare = (
            keyword != "image"
            and not stated.keys() & {"axes", "alpha"}
            and not isinstance(getattr(array, "_meta", array), Image)
        )
        held = _Masked(name, array, stated)
        if is_bare and not held.is_of_image:
            held.image = Image(held.image, alpha=False)
        held.step(name, {key: value for key, value in given.items() if key not in STATED})
        return held.result()
    guest = guest_in_blocks(name, array, given) if is_masked else guest
    source = first = _stand_in(array, guest, is_input=True)
    settings = _for_workers(name, given)
    if isinstance(guest, Labelled):
        first = Image(first, **{key: settings.pop(key) for key in ("axes", "alpha") if key in stated})
        settings = dict(paired_by_dimensions(guest, [(name, settings)])[0][1])
    if guest is not None:
        settings.pop("nodata", None)
        settings = by_position(
            first.axes,
            {key: np.ma.zeros(1) if _is_bare_masked(each) else None for key, each in given.items()},
            settings,
        )
    elif keyword != "image" and not stated:
        first, second = _as_numpy_pairs(first, settings.get("second"))
        settings |= {"second": second} if "second" in settings else {}
    elif name not in TABLE_STEPS:
        meaning = {key: settings.pop(key) for key in stated}
        first = described(first, _core.direct.meaning_of_input(caller=name, **{keyword: first}, **meaning))
    result = _apply(name, {**settings, keyword: first}, is_bare=guest is None)
    return _dressed(result, guest, source, [(name, given)], given.get("nodata"))


def _step_by_step(held: _Masked, steps: Steps, where: Mapping[str, Any]) -> tuple[Steps, dict[str, Any]]:
    """Returns the steps from the first that would make a list, and the arrays that have names by then."""
    named: dict[str, Any] = {"@input": held.result()}
    for number, (name, given) in enumerate(steps):
        own = {key: named.get(value, value) if isinstance(value, str) else value for key, value in given.items()}
        if name == "stack":
            own["images"] = [named.get(each, each) if isinstance(each, str) else each for each in given["images"]]
        if name == "with_":
            named |= {f"@{key}": value for key, value in own.items()}
        elif name == "as_":
            named[f"@{given['name']}"] = held.result()
        elif name == "use":
            image = _core.read(path=own["image"]) if isinstance(own["image"], str) else own["image"]
            other = _Masked(name, getattr(image, "_blocks", image), {})
            held.image, held.hidden = other.image, other.hidden
        elif flatten([(name, given)]) or name in TABLE_STEPS:
            return steps[number:], named
        else:
            held.step(name, {"second" if key == "operand" else key: value for key, value in own.items()} | dict(where))
    return (), named


def pipeline(name: str, given: dict[str, Any]) -> Any:
    """For a pipeline's call, and for its `stats`."""
    keyword, steps = "source" if name == "stats" else "image", given["steps"]
    if any(each == "save" for each, _ in steps):
        raise TypeError("Pipeline: a file has one writer, so save takes no Dask array. Use dask.array.to_zarr.")
    array = given[keyword]
    guest, is_masked = _input_of("Pipeline", array, given)
    if is_masked or (
        any(was_masked(each) for _, own in steps for each in own.values()) and not isinstance(guest, Labelled)
    ):
        held = _Masked("Pipeline", array, {key: given.pop(key, None) for key in STATED})
        was_of_image, held.is_of_image = held.is_of_image, True
        rest, named = _step_by_step(held, steps, {key: given[key] for key in given.keys() & set(LATER)})
        if name == "apply" and not rest:
            held.is_of_image = was_of_image
            return held.result()
        others = {key[1:]: value for key, value in named.items() if key != "@input"}
        steps, array = (("with_", others), ("use", {"image": held.result()}), *rest), named["@input"]
        guest = guest_in_blocks("Pipeline", array, {})
    source = first = _stand_in(array, guest)
    sent: Steps = tuple((each, _for_workers(each, own)) for each, own in steps)
    if guest is not None:
        given.pop("nodata", None)
    if isinstance(guest, Labelled):
        first = Image(first, **{key: value for key in ("axes", "alpha") if (value := given.pop(key, None)) is not None})
        sent = paired_by_dimensions(guest, sent)
    result = on_workers(functools.partial(lazy_call, name), {**given, keyword: first, "steps": sent}, guest is None)
    return _dressed(result, guest, source, steps, given.get("nodata"))


def _calculated(given: dict[str, Any]) -> Lazy:
    return Lazy(_core.calc(**{key: value for key, value in given.items() if key not in LATER}, is_lazy=True), {})


def calc(values: dict[str, Any], given: dict[str, Any]) -> Any:
    named = {name: _operand("calc", value) for name, value in values.items()}
    labelled = {name: labels for name, each in named.items() if (labels := labels_of(each)) is not None}
    leader = guest_in_blocks("calc", values[max(labelled, key=lambda name: named[name].ndim)], {}) if labelled else None
    if isinstance(leader, Labelled):
        named |= {name: Image(named[name], axes=leader.axes_for(labels)) for name, labels in labelled.items()}
    result = on_workers(_calculated, {**given, "named": named})
    if isinstance(leader, Labelled):
        return leader.after_steps(samples_of(result), result, [("calc", {"expression": given["expression"]})])
    if has_mask(result) or any(map(_is_masked, values.values())):
        return _as_masked(result, np.zeros_like(samples_of(result), bool) | hidden_in(result), is_of_image=True)
    has_meaning = result.nodata is not None or any(
        is_described(each) or isinstance(each, str) for each in named.values()
    )
    is_numpy = isinstance(samples_of(result)._meta, np.ndarray)
    return with_meaning(samples_of(result), result._describe()) if has_meaning and is_numpy else samples_of(result)
