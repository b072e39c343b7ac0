"""The package's functions, when one of their arguments is a Dask array or a DataArray over one."""

from __future__ import annotations

import functools
from typing import Any

import dask
import dask.array as da
import numpy as np

from .. import _core
from .._adapters import INPUTS, on_values
from .._described import as_array, hollow
from .._guests import REDUCTIONS
from .._image import Image
from .._missing import can_miss
from .._options import Where
from .._ordered_guests import paired_samples
from .._ordering import reduce_by_key
from . import _steps
from ._blocks import known, meta_of, on_host, where_in
from ._guests import guest_in_blocks
from ._passes import on_workers
from ._progress import counting_tasks
from ._values import as_lazy_call, of_bare_values


def _started(name: str, given: dict[str, Any]) -> Any:
    if given.pop("out", None) is not None:
        raise TypeError(f"{name}: a Dask array takes no out. Use the result, or dask.array.store.")
    return counting_tasks(name, given.pop("progress", None))


def step(name: str, given: dict[str, Any]) -> Any:
    with _started(name, given):
        return _steps.step(name, given)


def calc(values: dict[str, Any], given: dict[str, Any]) -> Any:
    with _started("calc", given):
        return _steps.calc(values, given)


def to_be_read(array: Any, options: dict[str, Any]) -> tuple[da.Array, Image | None]:
    """For `lazy`: bare blocks on the host, and zeros with their meaning if they have one."""
    guest = guest_in_blocks("lazy", array, options)
    samples = known(array if guest is None else guest.samples)
    if not isinstance(samples._meta, np.ndarray):
        samples = samples.map_blocks(on_host, meta=on_host(samples._meta))
    return samples, None if guest is None else Image(hollow(samples.shape, samples.dtype), **guest.meaning())


def _dot(given: dict[str, Any]) -> Any:
    return _core.dot_of_lazy(**given)


def _of_pairs(name: str, given: dict[str, Any]) -> Any:
    """For `dot`, `norm` and `bincount`. A position counts only if no array misses it."""
    arrays, missing = paired_samples(name, given, guest_in_blocks)
    arrays = {key: known(da.asarray(each)) for key, each in arrays.items()}
    if (missing := list(filter(can_miss, missing))) and name == "bincount":
        raise TypeError("bincount: it takes missing values only in memory. Use fill_nodata.")
    if missing and len({each.shape for each in arrays.values()}) == 1:
        hidden = functools.reduce(np.logical_or, missing)
        arrays = {key: da.where(hidden, each.dtype.type(0), each) for key, each in arrays.items()}
    if name == "bincount":
        return as_lazy_call(name, {**given, **arrays})
    images = {"first" if key == "values" else key: Image(as_array(each), alpha=False) for key, each in arrays.items()}
    return on_workers(_dot, {key: each for key, each in given.items() if key not in arrays} | images | {"caller": name})


def _looked_up(indices: Any, **given: Any) -> Any:
    return _core.gather(indices=indices, **given)


def _counted(block: Any, **where: Any) -> list[Any]:
    return [on_host(each) for each in _core.unique(values=block, **where)]


def _counts_added(parts: list[list[Any]], **where: Any) -> Any:
    values, counts = (np.concatenate(each) for each in zip(*parts, strict=True))
    return tuple(reduce_by_key(values, counts, **where))


def _unique(values: da.Array, where: Where) -> Any:
    """Equal integers have equal bits, so it does not matter which block's stands for them."""
    parts = [dask.delayed(_counted)(block, **where) for block in known(values).to_delayed().flat]
    return dask.delayed(_counts_added)(parts, **where).compute()


def _of_arrays(name: str, given: dict[str, Any]) -> Any:
    values, axis = given.get("values"), given.get("axis")
    guests = {key: guest_in_blocks(name, each, {}) for key, each in given.items()}
    if name == "sort" and (guest := guests["values"]) is not None and "axes" in guest.meaning() and axis is not None:
        given[INPUTS[name]] = given.pop("values")
        return _steps.step(name, {**given, "axis": guest.meaning()["axes"][axis]})
    for keyword, guest in guests.items():
        if guest is not None and guest.nodata is not None:
            raise TypeError(f"{name}: {keyword} has missing values, which it takes only in memory. Use fill_nodata.")
        given[keyword] = given[keyword] if guest is None else guest.samples
    if name in ("interleave", "deinterleave"):
        array = given["planes" if name == "interleave" else "packed"]
        getattr(_core.direct, name)(
            **{key: np.zeros([1] * array.ndim, array.dtype) if each is array else each for key, each in given.items()}
            | {"device": "cpu"}
        )
        planes = max(array.ndim - 3, 0)
        array = array.astype(array.dtype.newbyteorder("="))
        return da.moveaxis(array, *((planes, -1) if name == "interleave" else (-1, planes)))
    is_plain = not given.get("inverse") and given.get("nodata") is None
    if name == "unique" and is_plain and given["values"].dtype.kind in "biu":
        return _unique(given["values"], where_in(given))
    if name == "gather" and axis is None and isinstance(values, np.ndarray):
        indices = given["indices"]
        look_up = functools.partial(_looked_up, values=given["values"], **where_in(given))
        return indices.map_blocks(look_up, meta=meta_of(indices, values.dtype, indices.ndim))
    return as_lazy_call(name, given)


def function(name: str, given: dict[str, Any]) -> Any:
    """For a function of the compiled module."""
    with _started(given.get("caller", name), given):
        if name in ("apply", "stats"):
            return _steps.pipeline(name, given)
        if name in ("dot", "norm", "bincount"):
            return _of_pairs(name, given)
        if name not in (*REDUCTIONS, "histogram", "percentile", "scan", "select"):
            return _of_arrays(name, given)
        find_guest = functools.partial(guest_in_blocks, needs_meaning=given.get("axis") is not None)
        return on_values(name, given, find_guest, functools.partial(of_bare_values, name))
