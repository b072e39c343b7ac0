"""The functions of values, on bare Dask arrays."""

from __future__ import annotations

import functools
from typing import Any

import dask.array as da
import numpy as np

from .. import _core
from .._described import as_array, samples_of
from .._guests import REDUCTIONS, positions_of
from .._image import Image
from .._lazy_calls import lazy_call, lazy_step
from . import _scan
from ._along import merged_along
from ._blocks import Block, known, meta_of, where_in, with_whole_axes
from ._passes import on_workers


def _bare(result: Any) -> Any:
    if type(result) is tuple:
        return tuple(map(_bare, result))
    return samples_of(result) if isinstance(result, Image) else result


def as_lazy_call(name: str, given: dict[str, Any]) -> Any:
    """What the function gives for lazy images. Its arrays have no alpha."""
    given = {
        key: Image(as_array(known(da.atleast_1d(each))), alpha=False) if isinstance(each, da.Array) else each
        for key, each in given.items()
    }
    function = functools.partial(lazy_step, name, "keys") if name == "bincount" else functools.partial(lazy_call, name)
    return _bare(on_workers(function, given))


def _percentiles_of(block: Block, **given: Any) -> Block:
    return _core.percentile(values=block, **given)


def _along(name: str, values: da.Array, sample: Any, given: dict[str, Any]) -> Any:
    along = positions_of(given["axis"], values.ndim)
    if name == "percentile":
        lines, lead = with_whole_axes(values, *along), sample.shape[: np.ndim(given["q"])]
        return lines.map_blocks(
            functools.partial(_percentiles_of, **given),
            drop_axis=along,
            new_axis=range(len(lead)),
            chunks=[*((each,) for each in lead), *(own for axis, own in enumerate(lines.chunks) if axis not in along)],
            meta=meta_of(values, sample.dtype, sample.ndim),
        )
    skips = given.get("skip_nan") or given.get("nodata") is not None
    if name in ("sum", "mean") and len(along) == 1 and values.numblocks[along[0]] > 1 and not skips:
        merged = merged_along(name, values, along[0], sample.dtype, where_in(given))
        if merged is not None:
            return merged
    if len(along) < values.ndim:
        return as_lazy_call(name, {**given, "values": values})
    # A lazy image would give a number.
    result = as_lazy_call(name, {**given, "values": values[None], "axis": [axis + 1 for axis in along]})
    return tuple(part[0] for part in result) if name == "minmax" else result[0]


def of_bare_values(name: str, values: Any, **given: Any) -> Any:
    values = da.asarray(values)
    if given.pop("segments", None) is not None:
        raise TypeError(f"{name}: a Dask array takes no segments. Give its compute().")
    if name == "select":
        return _scan.select(values, **given)
    values, axis = known(values), given.get("axis")
    corner = np.zeros([min(length, 1) for length in values.shape], values.dtype)
    keepdims = given.pop("keepdims", False)
    # This shows what is wrong with the options, and the result's type.
    trial = {**given, "device": "cpu"} | ({"nodata": None} if name.startswith("arg") else {})
    sample = getattr(_core.direct, name)(values=corner, **trial)
    if name == "scan" and axis is None:
        return _scan.scan(values, **given)
    if (name not in REDUCTIONS and name != "percentile") or (axis is None and not keepdims):
        return as_lazy_call(name, {**given, "values": values})
    along = positions_of(axis, values.ndim)
    given["axis"] = along if axis is None else axis
    sample = getattr(_core.direct, name)(values=corner, **{**trial, "axis": given["axis"]})
    result = _along(name, values, sample, given)
    if not keepdims:
        return result
    places = (..., *(None if each in along else slice(None) for each in range(values.ndim)))
    return tuple(part[places] for part in result) if name == "minmax" else result[places]
