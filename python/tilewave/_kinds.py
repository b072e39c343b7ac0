"""How each array library lends its arrays and takes ours. The compiled module calls these by name.

None of the libraries is imported here: one that has made an array is already loaded.
"""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from . import _adapters, _cuda_interface, _operands
from ._image import Image, described
from ._lazy import Lazy
from ._notes import warn
from ._numbers import elements_around, numpy_type
from ._operands import each_of, in_dask, is_dask, is_in_blocks
from ._options import Finding
from ._progress import reporter_for
from ._table import table_of

__all__ = [
    "Finding",
    "Image",
    "Lazy",
    "NumPyArray",
    "NumPyNumber",
    "adapted",
    "adapted_step",
    "described",
    "elements_around",
    "is_adapted",
    "lend",
    "numpy_type",
    "reporter_for",
    "rows_of",
    "table_of",
    "type_name",
    "warn",
]

NumPyArray = np.ndarray
NumPyNumber = np.generic

#: Takes a shape, a type's name and a GPU's number. It gives an array on the current stream and its address, or
#: None if there is no room.
NewArray: TypeAlias = Callable[[tuple[int, ...], str, int], tuple[Any, int] | None]

#: What `borrow` in interchange.hpp takes; what turns a result into that library's array, or None for NumPy; the stream
#: on which the elements are ready; what keeps that stream alive; and how to make an array, if the library uses and
#: frees this one in the order of that stream. Or else the reason why the array is refused.
Loan: TypeAlias = tuple[Any, Callable[[Any], Any] | None, int, Any, NewArray | None] | str
Lender: TypeAlias = Callable[[Any, int | None, bool], Loan]

# DLPack's numbers.
LEGACY_STREAM = 1
NO_WAITING = -1
CUDA_DEVICES = (2, 13)


def is_adapted(kind: type) -> bool:
    return _operands.is_adapted(kind) or is_dask(kind)


def _has_blocks(given: dict[str, Any]) -> bool:
    return any(map(is_in_blocks, [*given.values(), *each_of(given.get("images"))]))


def adapted(name: str, given: dict[str, Any]) -> Any:
    return in_dask("function", name, given) if _has_blocks(given) else _adapters.adapted(name, given)


def adapted_step(name: str, given: dict[str, Any]) -> Any:
    return in_dask("step", name, given) if _has_blocks(given) else _adapters.adapted_step(name, given)


def lend(array: Any, stream: int | None, writable: bool) -> Loan:
    """`stream` is the one that an earlier array of the call has chosen, and that must wait for this one."""
    kind: type = type(array)
    return _lender_of(kind)(array, stream, writable)


@functools.lru_cache(maxsize=64)
def _lender_of(kind: type) -> Lender:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if any(base.__name__ == "MaskedArray" for base in kind.__mro__):
        return lambda *_: "is a masked array, whose mask would be lost here. Give its filled() values."
    if issubclass(kind, Lazy):
        return lambda *_: "is a lazy image, where an array is needed. Give its compute()."
    if "dask" in packages:
        return lambda *_: "is a Dask array, where one in memory is needed. Give its compute()."
    if "torch" in packages and hasattr(kind, "__dlpack__"):
        return _torch_lender(sys.modules["torch"])
    if "cupy" in packages:
        return _from_cupy
    if packages & {"jax", "jaxlib"}:
        return _from_jax
    return _from_dlpack if hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray) else _from_array_like


def _from_array_like(array: Any, stream: int | None, writable: bool) -> Loan:
    if isinstance(array, str | os.PathLike):
        return "must be an array, not a path. Use read(), or a Pipeline's run()."
    if (interface := getattr(array, "__cuda_array_interface__", None)) is not None:
        memory = _cuda_interface.described_memory(array, interface, writable)
        return memory if isinstance(memory, str) else (memory, _cuda_interface.wrap, LEGACY_STREAM, None, None)
    if isinstance(array, bytes):
        array = memoryview(array)
    if writable and not isinstance(array, np.ndarray):
        try:
            return (np.asarray(memoryview(array)), np.asarray(memoryview(array))), None, 0, None, None
        except TypeError:
            return f"must be an array that can be written to, not {type(array).__name__}."
    values = np.asarray(array)
    if isinstance(array, list | tuple) and values.dtype.kind == "f" and not _starts_with_float(array):
        # NumPy makes floats of an empty list, and of integers on both sides of 2^63.
        given = np.array(array, object)
        if all(isinstance(item, int) for item in given.flat):
            if (values < 0).any():
                return "has integers that no one type holds. Give them as floats, or an array."
            values = given.astype(np.uint64 if given.size > 0 else np.int64)
    return values, None, 0, None, None


def _starts_with_float(items: Any) -> bool:
    while isinstance(items, list | tuple) and items:
        items = items[0]
    return not isinstance(items, list | tuple) and np.asarray(items).dtype.kind == "f"


def _torch_lender(torch: Any) -> Lender:
    # Tensor.__dlpack__ and torch.cuda.current_stream each take longer than the rest of a call.
    to_capsule, from_capsule = torch.utils.dlpack.to_dlpack, torch.utils.dlpack.from_dlpack
    current_stream = getattr(
        torch._C, "_cuda_getCurrentRawStream", lambda gpu: torch.cuda.current_stream(gpu).cuda_stream
    )

    def wrap(result: Any) -> Any:
        return from_capsule(result.__dlpack__())

    @functools.cache
    def options_for(name: str, gpu: int) -> dict[str, Any]:
        return {
            "dtype": getattr(torch, "bfloat16" if name == "bf16" else numpy_type(name).name),
            "device": torch.device("cuda", gpu),
        }

    def new_array(shape: tuple[int, ...], name: str, gpu: int) -> tuple[Any, int] | None:
        try:
            made = torch.empty(shape, **options_for(name, gpu))
        except torch.cuda.OutOfMemoryError:
            return None
        return made, made.data_ptr()

    # Before 2.3, PyTorch cannot allocate the wide unsigned arrays that a call may need on its way.
    allocator = new_array if hasattr(torch, "uint64") else None

    def from_torch(tensor: Any, stream: int | None, writable: bool) -> Loan:
        if tensor.requires_grad:
            return "requires a gradient, which Tilewave does not compute. Give its detach()."
        if tensor.is_neg():
            return "is a lazy negation. Give its resolve_neg()."
        own = (current_stream(tensor.get_device()) or LEGACY_STREAM) if tensor.is_cuda else None
        if stream is None or own is None or own == stream:
            return to_capsule(tensor), wrap, own or 0, None, allocator
        return tensor.__dlpack__(stream=stream), wrap, stream, None, None

    return from_torch


def _from_cupy(array: Any, stream: int | None, writable: bool) -> Loan:
    cupy = sys.modules["cupy"]
    own = cupy.cuda.get_current_stream(array.device.id)
    is_ready = stream is None or stream == (own.ptr or LEGACY_STREAM)
    capsule = array.__dlpack__(stream=NO_WAITING if is_ready else stream)
    return capsule, cupy.from_dlpack, own.ptr, own, _new_cupy_array if is_ready else None


def _new_cupy_array(shape: tuple[int, ...], name: str, gpu: int) -> tuple[Any, int] | None:
    cupy = sys.modules["cupy"]
    try:
        # Entering a device takes nearly as long as making the array.
        if gpu == cupy.cuda.runtime.getDevice():
            made = cupy.ndarray(shape, numpy_type(name))
        else:
            with cupy.cuda.Device(gpu):
                made = cupy.ndarray(shape, numpy_type(name))
    except MemoryError:
        return None
    return made, made.data.ptr


def _from_jax(array: Any, stream: int | None, writable: bool) -> Loan:
    if writable:
        return "is a JAX array, which cannot be changed. Leave it out, and use the result."
    if isinstance(array, sys.modules["jax"].core.Tracer):
        return "is being traced by JAX, and has no values. Call Tilewave outside jit and grad."
    return _capsule_of(array, stream), _to_jax, LEGACY_STREAM, None, None


def _to_jax(result: Any) -> Any:
    jax = sys.modules["jax"]
    # Without this JAX would cut 64-bit sums and indices to 32 bits.
    with (jax.enable_x64 if hasattr(jax, "enable_x64") else jax.experimental.enable_x64)(True):
        return jax.dlpack.from_dlpack(result)


def _capsule_of(array: Any, stream: int | None, **wishes: Any) -> Any:
    waiting = {"stream": stream or LEGACY_STREAM} if array.__dlpack_device__()[0] in CUDA_DEVICES else {}
    try:
        return array.__dlpack__(max_version=(1, 0), **wishes, **waiting)
    except TypeError:
        return array.__dlpack__(**waiting)


def _from_dlpack(array: Any, stream: int | None, writable: bool) -> Loan:
    wrap: Callable[[Any], Any] | None = None
    if hasattr(array, "__array_namespace__"):
        wrap = array.__array_namespace__().from_dlpack
    elif array.__dlpack_device__()[0] in CUDA_DEVICES:
        wrap = _cuda_interface.wrap if hasattr(array, "__cuda_array_interface__") else _as_it_is
    if not writable:
        return _capsule_of(array, stream), wrap, LEGACY_STREAM, None, None
    # A producer may neither know the wish nor mark a copy, but two copies that live at once lie apart.
    try:
        exports = _capsule_of(array, stream, copy=False), _capsule_of(array, stream, copy=False)
    except BufferError as problem:
        return f"cannot be written where it lies ({problem}). Leave it out, and use the result."
    return exports, wrap, LEGACY_STREAM, None, None


def _as_it_is(result: Any) -> Any:
    return result


@functools.lru_cache(maxsize=64)
def type_name(dtype: Any) -> str:
    """NumPy's name for a type of any library."""
    return str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else np.dtype(dtype).name


def rows_of(table: Any) -> np.ndarray[Any, Any]:
    """Contiguous float64 with at least two axes."""
    return np.array(table, np.float64, order="C", ndmin=2)
