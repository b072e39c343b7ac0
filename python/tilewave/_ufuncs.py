"""NumPy's ufuncs on images: arithmetic leaves missing samples missing, and tests find them false."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _elementwise
from ._described import (
    MOST_AXES,
    Described,
    bare,
    can_describe,
    has_mask,
    hidden_in,
    is_described,
    masked,
    with_bare_arrays,
    with_missing,
)
from ._missing import can_miss, kind_of, mark, marker_in
from ._writing import make_room, with_own_voids


def applied(ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    """For `__array_ufunc__`."""
    strangers = [each for each in (*inputs, *options.get("out", ())) if _has_own_rules(each)]
    if method == "__call__" and ufunc.signature is None and any(map(is_described, inputs)):
        if not strangers:
            scaled = _elementwise.on_one_scale(ufunc.__name__, inputs) if _takes_two_floats(ufunc) else inputs
            return _by_sample(ufunc, scaled, options)
        if not any(isinstance(each, np.ndarray) for each in strangers):
            # A DataArray or a Dask array calls again with the arrays that it holds.
            return NotImplemented
    return with_bare_arrays(getattr(ufunc, method), inputs, options)


def _has_own_rules(value: Any) -> bool:
    is_known = type(value) in (np.ndarray, np.memmap) or isinstance(value, Described | np.ma.MaskedArray)
    return hasattr(value, "__array_ufunc__") and not is_known


@functools.lru_cache(maxsize=256)
def _is_test(ufunc: np.ufunc) -> bool:
    """Whether it gives booleans for any numbers."""
    return all(types.endswith(("?", "O")) for types in ufunc.types)


@functools.lru_cache(maxsize=256)
def _takes_two_floats(ufunc: np.ufunc) -> bool:
    return any(types.startswith("dd") for types in ufunc.types)


def _missing_in_result(ufunc: np.ufunc, inputs: Sequence[Any]) -> Any:
    def counted(value: Any) -> Any:
        if not is_described(value):
            return hidden_in(value)
        # These exist to find nodata, or to pass over NaN.
        is_nan = value.nodata != value.nodata
        if ufunc in (np.equal, np.isnan, np.isinf) or (is_nan and ufunc in (np.fmin, np.fmax)):
            return hidden_in(value._over(value, {**value._describe(), "nodata": None}))
        if is_nan and ufunc is np.not_equal:
            first, second = bare(list(inputs))
            return hidden_in(value) & ~(np.not_equal(first, first) & np.not_equal(second, second))
        return hidden_in(value)

    return functools.reduce(np.logical_or, map(counted, inputs))


def _samples(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, np.ma.MaskedArray) else bare(value)


def _by_sample(ufunc: np.ufunc, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    name, outs, is_test = ufunc.__name__, options.get("out", (None,) * ufunc.nout), _is_test(ufunc)
    among, operands = np.asarray(options.get("where", True)), list(map(_samples, inputs))
    shape = np.broadcast_shapes(among.shape, *map(np.shape, [*operands, *bare(outs)]))
    if not 0 < len(shape) <= MOST_AXES:
        return with_bare_arrays(ufunc, inputs, options)
    images = list(filter(is_described, inputs))
    leader = _elementwise.result_of(name, images, shape, is_strict=not is_test)
    opacity = _elementwise.opacity_of(leader, leader.white) if leader.alpha else None

    missing = _missing_in_result(ufunc, inputs)
    if ufunc in (np.logical_or, np.logical_xor) and can_miss(missing):
        operands, missing = [np.logical_and(_samples(each), ~hidden_in(each)) for each in inputs], np.False_
    markers = [_marker_for(name, out, np.False_ if is_test else missing, among, images) for out in outs]
    settings = {**options, "out": tuple(map(_samples, outs))}
    if missing.any() and not is_test:
        settings["where"] = among & ~missing
    elif "where" in options:
        settings["where"] = among
    found = ufunc(*operands, **settings)

    results = []
    for samples, out, nodata in zip(found if ufunc.nout > 1 else [found], outs, markers, strict=True):
        if missing.any():
            filling = np.nan if kind_of(samples.dtype) in "fcO" and not is_test else 0
            np.copyto(samples, filling, casting="unsafe", where=missing & among)
        result = samples if out is None else out
        if out is None and can_describe(samples):
            result = leader._over(samples, _elementwise.computed(leader, images, samples, opacity))
            result = with_missing(name, result, missing)
        elif is_described(out):
            description = _elementwise.computed(leader, images, samples, opacity, out.white)
            out._description = with_own_voids(description, out)
            mark(name, samples, np.False_ if is_test else missing, nodata, among)
        elif isinstance(out, np.ma.MaskedArray):
            out.mask = np.where(among, missing, out.mask)
        if out is None and any(isinstance(each, np.ma.MaskedArray) for each in inputs):
            result = masked(result, np.broadcast_to(missing, shape))
        results.append(result)
    return tuple(results) if ufunc.nout > 1 else results[0]


def _marker_for(name: str, out: Any, missing: Any, among: Any, images: Sequence[Described]) -> Any:
    if out is None or isinstance(out, np.ma.MaskedArray):
        return None
    wish = next((image.nodata for image in images if marker_in(image.dtype, image.nodata) is not None), None)
    return make_room(name, out, ..., np.where(among, missing, hidden_in(out) if has_mask(out) else False), wish)
