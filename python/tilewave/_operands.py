"""Which arguments are guests, and the images that stand for them as operands."""

from __future__ import annotations

import functools
import importlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._array_functions import says_more_than_bare
from ._described import can_describe, has_mask, is_described, masked, rearranged, with_missing
from ._elementwise import check_same_grid
from ._guests import Guest, Masked, Own, bare_axes
from ._image import described
from ._labelled import Labelled, Labels
from ._masked import image_in
from ._missing import missing_in


def _is_from(kind: type, package: str, name: str) -> bool:
    return any(base.__name__ == name and base.__module__.partition(".")[0] == package for base in kind.__mro__)


@functools.lru_cache(maxsize=64)
def is_guest(kind: type) -> bool:
    return _is_from(kind, "numpy", "MaskedArray") or _is_from(kind, "xarray", "DataArray")


@functools.lru_cache(maxsize=64)
def is_dask(kind: type) -> bool:
    return _is_from(kind, "dask", "Array")


def is_in_blocks(value: Any) -> bool:
    """Whether it is a Dask array, or a DataArray over one."""
    kind: type = type(value)
    if is_guest(kind) and not isinstance(value, np.ndarray):
        kind = type(value.data)
    return is_dask(kind)


def in_dask(name: str, *given: Any) -> Any:
    """Calls a function of `dask._calls`. Dask is loaded by then, and is imported nowhere else."""
    return getattr(importlib.import_module(".dask._calls", __package__), name)(*given)


def is_adapted(kind: type) -> bool:
    """Whether a call with such an argument goes through `_adapters`."""
    return is_guest(kind) or _is_from(kind, "tilewave", "Lazy")


def guest_of(name: str, array: Any, options: Mapping[str, Any], may_widen: bool = False) -> Guest | None:
    """For a masked array or a DataArray. The options `nodata` and `axes` go before what the array says."""
    kind: type = type(array)
    if not is_guest(kind):
        return None
    if isinstance(array, np.ma.MaskedArray):
        return Masked(name, array, options.get("nodata"), may_widen, image_in(name, array))
    inner = Own(name, array.data, options.get("nodata"), may_widen) if is_described(array.data) else None
    return Labelled(name, array, options, inner)


def any_guest(name: str, array: Any, options: Mapping[str, Any]) -> Guest | None:
    """For a function of values, to which an `Image` is a guest too."""
    if is_described(array):
        return Own(name, array, options.get("nodata"), may_widen=True)
    return guest_of(name, array, options, may_widen=True)


def in_order_of(name: str, first: Any, guest: Guest | None, samples: Any, its_guest: Guest) -> Any:
    """The samples of a second argument, with the axes of the first in front if it names them all."""
    if isinstance(guest, Labelled) and isinstance(its_guest, Labelled):
        own, its = list(guest.labels.sizes), its_guest.labels
        if set(own) < its.sizes.keys():
            guest.axes_for(its._replace(sizes={each: its.sizes[each] for each in own}))
            return samples.transpose(_shared_first(own, list(its.sizes)))
        its_axes: str | None = guest.axes_for(its)
    else:
        its_axes = its_guest.meaning().get("axes")
    check_same_grid(name, guest and guest.source, its_guest.source)
    if its_axes is None or math.isnan(math.prod(np.shape(first))):
        return samples
    axes = (guest and guest.meaning().get("axes")) or bare_axes(np.shape(first))
    turned = samples.transpose(_shared_first(axes, its_axes)) if set(axes) <= set(its_axes) else samples
    return turned if len(axes) == len(its_axes) or turned.shape[: len(axes)] == np.shape(first) else samples


def _shared_first(shared: Sequence[Any], own: Sequence[Any]) -> list[int]:
    return [*map(own.index, shared), *(place for place, each in enumerate(own) if each not in shared)]


def moved_like(name: str, guest: Guest | None, result: Any) -> Any:
    """Some of a guest's samples in other places. They keep what their values stand for, and which are missing."""
    if guest is None or not can_describe(result):
        return result
    samples = guest.unwidened(result)
    if isinstance(guest, Masked):
        return masked(samples, missing_in(result, guest.nodata))
    image = guest.source if isinstance(guest, Own) else guest.image(name)
    description = rearranged(image, samples)
    if has_mask(image):
        return with_missing(name, described(samples, description), missing_in(result, guest.nodata))
    return described(samples, description) if says_more_than_bare(description) else samples


def as_operand(value: Any) -> Any:
    """A guest as an `Image`, also in a list, and anything else as it is. Its description remembers what it was."""
    if type(value) in (list, tuple):
        return type(value)(map(as_operand, value))
    guest = guest_of("operand", value, {}, may_widen=True)
    if guest is None:
        return value
    image = guest.image("operand")
    image._describe().update({"labels": guest.labels} if isinstance(guest, Labelled) else {"was_masked": True})
    return image


def each_of(operands: Any) -> Sequence[Any]:
    """For an argument that is one operand or several."""
    return operands if type(operands) in (list, tuple) else [operands]


def was_masked(operand: Any) -> bool:
    if type(operand) in (list, tuple):
        return any(map(was_masked, operand))
    return is_described(operand) and "was_masked" in operand._description


def labels_of(operand: Any) -> Labels | None:
    return operand._description.get("labels") if is_described(operand) else None
