"""Whole formulas on arrays."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._described import hidden_in, masked
from ._image import Image
from ._labelled import Labelled
from ._lazy import MEANING, lazy, options_of, paired
from ._lazy_calls import finished, has_lazy
from ._operands import as_operand, guest_of, in_dask, is_in_blocks, labels_of
from ._options import DType, Number, Progress

_OPTIONS = frozenset([*MEANING, "series", "level", "sequence"])


@functools.lru_cache(maxsize=64)
def _is_plain(kind: type) -> bool:
    """Whether such values go to the library as they are."""
    return kind in (int, float, np.ndarray) or kind.__module__ in ("cupy", "torch")


def calc(
    expression: str,
    /,
    *,
    dtype: DType | None = None,
    set_nodata: Number | None = None,
    out: Any = None,
    device: str | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    progress: bool | Callable[[Progress], object] | None = None,
    **values: Any,
) -> Any:
    """Evaluates a formula in one pass, on arrays, files and numbers by their names.

    The operators are Python's, `a[2]` or `a["nir"]` is a channel or a band, and integers never wrap. The result is of
    the first array's library. With NumPy it is an `Image` if a value has a meaning, or if samples may be missing.
    It is lazy, a Dask array, a DataArray or a masked array if a value is.

    >>> ndvi = calc("(near - red) / (near + red)", near=near, red=red)
    >>> chosen = calc("where(a > level, sqrt(a), b)", a=a, b=b, level=3)

    Args:
        dtype: The result's type, to which only the result is cast.
        set_nodata: The result's nodata.
    """
    where = {"device": device, "memory": memory, "threads": threads, "progress": progress}
    if values and _OPTIONS.isdisjoint(values) and all(map(_is_plain, map(type, values.values()))):
        return _core.calc(expression=expression, named=values, dtype=dtype, set_nodata=set_nodata, out=out, **where)
    for name, value in values.items():
        may_be_option = name in _OPTIONS or (
            isinstance(value, str) and name != "p" and value is not next(iter(values.values()))
        )
        if may_be_option and (name == "nodata" or not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", str(expression))):
            raise TypeError(
                f"calc: {name} is no option, and the expression does not use it. For a meaning, give an Image."
            )
    if any(map(is_in_blocks, values.values())):
        return in_dask(
            "calc", values, {"expression": expression, "dtype": dtype, "set_nodata": set_nodata, "out": out, **where}
        )
    named = {name: as_operand(value) for name, value in values.items()}
    # DataArrays are matched by the dimensions of the one that has most.
    labelled = {name: labels for name, each in named.items() if (labels := labels_of(each)) is not None}
    leader = guest_of("calc", values[max(labelled, key=lambda name: named[name].ndim)], {}) if labelled else None
    if isinstance(leader, Labelled):
        named |= {name: Image(named[name], axes=leader.axes_for(labels)) for name, labels in labelled.items()}
    if has_lazy(named):
        _, operands = paired([lazy(values[name]) if name in labelled else named[name] for name in values])
        named = dict(zip(values, operands, strict=True))
        dtype = out.dtype if dtype is None and out is not None else dtype
        held = _core.calc(expression=expression, named=named, dtype=dtype, set_nodata=set_nodata, is_lazy=True)
        return finished(held, options_of(named.values(), where), out)
    result = _core.calc(expression=expression, named=named, dtype=dtype, set_nodata=set_nodata, out=out, **where)
    if out is not None or not isinstance(result, Image):
        return result
    if isinstance(leader, Labelled):
        return leader.after_steps(np.asarray(result), result, [("calc", {"expression": expression})])
    return (
        masked(result, hidden_in(result))
        if any(isinstance(each, np.ma.MaskedArray) for each in values.values())
        else result
    )
