"""Zeros stand in for each Dask array among a step's arguments, and carry its meaning as an `Image` does."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import Any

import dask.array as da
import numpy as np

from .. import _core
from .._adapters import INPUTS, OPERANDS
from .._described import as_array, has_mask, is_described, samples_of
from .._guests import Guest, Masked
from .._image import Image, described
from .._labelled import Labelled
from .._lazy import LATER, Lazy
from .._lazy_calls import lazy_step
from ._blocks import known, on_host
from ._guests import guest_in_blocks
from ._passes import on_workers

#: A larger operand goes to the workers in blocks, and not whole to each.
_MOST_SENT = 2**20


def _in_blocks(samples: Any, is_input: bool) -> Any:
    if isinstance(samples, np.ndarray) and samples.ndim > 0 and (is_input or samples.nbytes > _MOST_SENT):
        samples = da.from_array(samples)
    return as_array(known(samples)) if isinstance(samples, da.Array) else samples


def stand_in(array: Any, guest: Guest | None, is_input: bool = False) -> Any:
    if guest is None:
        return _in_blocks(array, is_input)
    image = Image(_in_blocks(guest.samples, is_input), **guest.meaning())
    if type(guest) is Guest and guest.source is not None:
        image.metadata["mask"] = guest.source.metadata["mask"]
    if isinstance(guest, Labelled | Masked):
        image._describe().update({"labels": guest.labels} if isinstance(guest, Labelled) else {"was_masked": True})
    return image


def for_operand(name: str, value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(for_operand(name, each) for each in value)
    value = getattr(value, "_blocks", value)
    if isinstance(value, Lazy):
        raise TypeError(f"{name}: a lazy image cannot go to the workers. Give a Dask array, an array or a path.")
    if isinstance(value, str | os.PathLike):
        return value if isinstance(value, str) and value.startswith("@") else os.path.abspath(value)
    if is_described(value) and not has_mask(value):
        return described(
            _in_blocks(samples_of(value), False) if type(samples_of(value)) is np.ndarray else value, value._describe()
        )
    return stand_in(value, guest_in_blocks(name, value, {}))


def for_workers(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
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
            settings[keyword] = for_operand(name, value)
    return settings


def _measured(given: dict[str, Any]) -> Lazy:
    return Lazy(_core.stretch_measured(**{key: value for key, value in given.items() if key not in LATER}), {})


def apply_step(name: str, given: dict[str, Any], is_bare: bool = False) -> Any:
    function = _measured if name == "stretch_measured" else functools.partial(lazy_step, name, INPUTS[name])
    return on_workers(function, given, is_bare)
