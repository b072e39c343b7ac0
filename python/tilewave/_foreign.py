"""Arrays that another library keeps outside memory, such as Zarr's, h5py's and TensorStore's."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np

from . import _core
from ._notes import warn

#: Smaller chunks go together, since each call into Python holds the GIL.
_LEAST_BYTES = 2**20


def is_foreign(array: Any) -> bool:
    """Whether it has a shape, a type and slices, and no memory to lend."""
    lends = ("__dlpack__", "__array_interface__", "__cuda_array_interface__", "__array_struct__")
    return all(hasattr(array, name) for name in ("shape", "dtype", "__getitem__")) and not any(
        hasattr(type(array), name) for name in lends
    )


def _from_zero(array: Any) -> Any:
    """A TensorStore keeps the indices that it had before it was sliced."""
    return array.translate_to[0] if hasattr(array, "translate_to") and array.ndim > 0 else array


def _own_chunk(array: Any, for_writing: bool) -> Any:
    if hasattr(array, "chunk_layout"):
        return (array.chunk_layout.write_chunk if for_writing else array.chunk_layout.read_chunk).shape
    names = ("shards",) * for_writing + ("chunksize", "chunks")
    return next(filter(None, (getattr(array, name, None) for name in names)), None)


def _place(array: Any) -> dict[str, Any]:
    """The same for two handles of one array, where its library tells."""
    name, folder = None, None
    if hasattr(array, "store_path"):
        name, root = str(array.store_path), getattr(array.store, "root", None)
        folder = root / array.path if isinstance(root, Path) else None
    elif getattr(array, "kvstore", None) is not None:
        spec = array.kvstore.spec().to_json()
        name = str(spec) if spec["driver"] != "memory" else None
        folder = spec["path"] if spec["driver"] == "file" else None
    name = name or getattr(array, "id", None)
    return {"identity": id(array) if name is None else hash(name), "folder": folder}


def _described(array: Any, for_writing: bool) -> dict[str, Any]:
    dtype = np.dtype(getattr(array.dtype, "numpy_dtype", array.dtype)).newbyteorder("=")
    shape = [int(length) for length in array.shape]
    chunk = [max(int(length or 1), 1) for length in _own_chunk(array, for_writing) or [1] * len(shape)]
    for axis in reversed(range(len(shape))):
        times = max(_LEAST_BYTES // (math.prod(chunk) * dtype.itemsize), 1)
        chunk[axis] = max(min(chunk[axis] * times, shape[axis]), 1)
    return {"dtype": dtype, "shape": shape, "chunk": chunk, **_place(array)}


def _nodata_of(array: Any, attributes: Mapping[str, Any]) -> Any:
    own = attributes.get("tilewave")
    if isinstance(own, Mapping) and "nodata" in own:
        return (int if own["nodata"].lstrip("-").isdigit() else float)(own["nodata"])
    value = attributes.get("_FillValue", attributes.get("missing_value"))
    if value is None and "_ARRAY_DIMENSIONS" in attributes:
        value = getattr(array, "fill_value", None)
    if isinstance(value, str):
        value = np.frombuffer(base64.b64decode(value), "<f8")
    return None if value is None else np.ravel(value)[0].item()


def stated_meaning(array: Any) -> dict[str, Any]:
    """The axes that it names with our letters, and the nodata that Tilewave's or xarray's attributes give it."""
    attributes = getattr(array, "attrs", {})
    names = getattr(getattr(array, "metadata", None), "dimension_names", None) or attributes.get("_ARRAY_DIMENSIONS")
    names = names or getattr(getattr(array, "domain", None), "labels", None) or ()
    has_letters = names and set(names) <= set("tzcyxs") and len(set(names)) == len(names)
    if "scale_factor" in attributes or "add_offset" in attributes:
        warn("lazy: the samples are read as they are stored, without the array's scale_factor and add_offset.")
    meaning = {"axes": "".join(names) if has_letters else None, "nodata": _nodata_of(array, attributes)}
    return {key: value for key, value in meaning.items() if value is not None}


def reading(array: Any, nodata: Any, like: Any = None) -> Any:
    """What a lazy image of it holds. `like` is an image with its meaning."""
    source, described = _from_zero(array), _described(array, False)

    def read(slices: tuple[slice, ...]) -> Any:
        part = source[slices]
        if isinstance(part, np.ma.MaskedArray) and np.any(part.mask):
            if nodata is None:
                raise ValueError("lazy: the array masks some of its samples. Give nodata, which they then become.")
            part = cast(Any, part).filled(nodata)
        return np.ascontiguousarray(np.asarray(part), described["dtype"]).reshape(-1).view(np.uint8)

    return _core.lazy_foreign(caller="lazy", read=read, like=like, **described)


def write_into(array: Any, image: Any, options: Mapping[str, Any]) -> None:
    """Each of its chunks, or of its shards, is written once."""
    target, described = _from_zero(array), _described(array, True)

    def write(slices: tuple[slice, ...], samples: bytes) -> None:
        lengths = [part.stop - part.start for part in slices]
        target[slices] = np.frombuffer(samples, described["dtype"]).reshape(lengths)

    _core.write_foreign(caller="write", image=image, write=write, **described, **options)
