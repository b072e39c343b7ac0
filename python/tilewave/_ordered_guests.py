"""Sorts, keys and products of arrays that may have missing elements."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._guests import Guest, Masked, refuse_out
from ._missing import missing_in
from ._operands import any_guest, in_order_of, moved_like

#: Each function's arrays, and the keyword that has the nodata of each. Its first results are made of their elements.
_ARRAYS: dict[str, dict[str, str | None]] = {
    "sort": {"values": "nodata"},
    "argsort": {"values": "nodata"},
    "top_k": {"values": "nodata"},
    "unique": {"values": "nodata"},
    "runs": {"values": "nodata"},
    "sort_by_key": {"keys": "nodata", "values": None},
    "reduce_by_key": {"keys": "key_nodata", "values": "nodata"},
}
#: In these, a position counts only if no array misses it.
_PAIRED = {"bincount": ("keys", "weights"), "dot": ("first", "second"), "norm": ("values",)}
ORDERING = {*_ARRAYS, *_PAIRED}


def paired_samples(
    name: str, given: dict[str, Any], find_guest: Callable[..., Guest | None]
) -> tuple[dict[str, Any], list[Any]]:
    """The bare arrays with their axes in one order, and for each guest where its samples are missing."""
    guests = {key: find_guest(name, given[key], {}) for key in _PAIRED[name] if given.get(key) is not None}
    arrays = {key: given[key] if guest is None else guest.samples for key, guest in guests.items()}
    first, *others = guests
    for key in others:
        if (guest := guests[key]) is not None:
            arrays[key] = in_order_of(name, given[first], guests[first], guest.samples, guest)
    return arrays, [missing_in(arrays[key], guest.nodata) for key, guest in guests.items() if guest is not None]


def _without_missing(name: str, given: dict[str, Any]) -> Any:
    arrays, missing = paired_samples(name, given, any_guest)
    missing = [each for each in missing if each.any()]
    if missing and len({np.shape(array) for array in arrays.values()}) == 1:
        kept = ~np.logical_or.reduce(missing)
        arrays = {key: np.asarray(array)[kept] for key, array in arrays.items()}
    return getattr(_core.direct, name)(**{**given, **arrays})


def on_ordered(name: str, given: dict[str, Any]) -> Any:
    if name in _PAIRED:
        return _without_missing(name, given)
    bare = dict(given)
    guests: list[Guest | None] = []
    for keyword, marker in _ARRAYS[name].items():
        guest = any_guest(name, given[keyword], {"nodata": given.get(marker or "")})
        guests.append(guest)
        if guest is not None:
            is_second = len(guests) > 1
            samples = in_order_of(name, given["keys"], guests[0], guest.samples, guest) if is_second else guest.samples
            bare |= {keyword: samples, **({marker: guest.nodata} if marker else {})}
        if isinstance(guest, Masked) and name != "argsort":
            refuse_out(name, given)
    result = getattr(_core.direct, name)(**bare)
    if name == "argsort" or given.get("out") is not None:
        return result
    if name == "sort":
        return moved_like(name, guests[0], result)
    if given.get("op") in ("sum", "mean", "stddev"):
        del guests[1:]
    return (*(moved_like(name, each, part) for each, part in zip(guests, result, strict=False)), *result[len(guests) :])
