"""Files and devices."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, overload

import numpy as np

from . import _core
from ._foreign import is_foreign, write_into
from ._guests import in_own_type
from ._image import Image
from ._lazy import LATER, MEANING, Lazy, lazy, options_of
from ._notes import warn
from ._operands import is_in_blocks
from ._options import Path, Reading, Unpack, Writing
from ._table import columns_of, is_table


def read(path: Path, **options: Unpack[Reading]) -> Image:
    """Reads a whole Netpbm, PNG, JPEG, TIFF or .npy file, or a Zarr, whose content decides the format.

    `axes`, `alpha`, `white`, `nodata` and `classes` override what the file says.

    Args:
        palette: "keep" for the samples as stored, with the colour map among the metadata, or "expand" for its colours.
        series: Which of the file's images to read, from 0.
        level: Which of that image's resolutions to read. 0 is the full one.
        sequence: The path is a folder or a pattern of numbered files, which lie along this axis.
    """
    return _core.read(path=path, **options)


def open(path: Path, **options: Unpack[Reading]) -> Lazy:
    """A file as a lazy image. Only its header is read now, and the file must stay as it is.

    The options are those of `read`. `device`, `memory` and the like are kept for the call that computes.
    """
    reading = {key: value for key, value in options.items() if key not in LATER}
    return Lazy(_core.open(path=path, **reading), options_of([], options))


def info(path: Path, **options: Unpack[Reading]) -> dict[str, Any]:
    """What the command's `info --json` prints, from the file's header. The options are those of `read`."""
    return json.loads(_core.info(path=path, **{"device": "cpu", **options}))


def _contents(value: Any, meaning: Mapping[str, Any]) -> Any:
    if isinstance(value, np.ma.MaskedArray):
        value, meaning = in_own_type("write", value, meaning), {**meaning, "nodata": None}
    return columns_of(value) if is_table(value) else lazy(value, **meaning)


def _write_to_array(array: Any, image: Any, options: Mapping[str, Any]) -> None:
    result = _contents(image, {key: value for key, value in options.items() if key in MEANING})
    if not isinstance(result, Lazy):
        raise TypeError("write: an array cannot hold a table. Give a path.")
    if result.metadata.get("mask") or (result.nodata is not None and result.nodata == result.nodata):
        warn("write: the array gets only the samples, and nothing says which are missing. Add fill_nodata to choose.")
    rest = {key: value for key, value in options.items() if key not in MEANING}
    write_into(array, result, {**rest, **options_of([result], options)})


@overload
def write(path: Path | Any, image: Any, **options: Unpack[Writing]) -> None: ...
@overload
def write(path: Mapping[Any, Any], **options: Unpack[Writing]) -> None: ...
def write(path: Any, image: Any = None, **options: Unpack[Writing]) -> None:
    """Writes an array, a lazy image or a table to a temporary file and renames it when whole.

    So a failure leaves `path` as it was. A table is a mapping of columns or a data frame, and goes to a .csv, .tsv or
    .json. `write({path: image, ...})` writes several files, which share their passes and take their names together.
    With `{z}`, `{t}` or `{c}` in its name, a path is a file for each position.

    In place of a path it takes an array of Zarr, h5py or TensorStore that has the image's shape and type. That gets
    only the samples, and a failure leaves it partly written.

    Args:
        format: An extension such as "png". By default the path's own.
        quality: For JPEG, 1 to 100.
        compression: For TIFF: "none", "lzw", "deflate" or "zstd". For Zarr: "zstd", "blosc", "gzip" or "none".
        pyramid: For TIFF: tiles, and levels of half the size each. COG and OME-Zarr always have them.
        chunks: For Zarr, a chunk's lengths along the last axes.
        zarr_version: 3 by default, or 2.
        overwrite: Without it, a file that already exists is a `FileExistsError`.
        keep_location: Without it, a GPS position in the metadata is left out.
    """
    if is_foreign(path):
        return _write_to_array(path, image, options)
    if isinstance(path, Mapping) and image is not None:
        raise TypeError("write: give either a path and an image, or a mapping from paths to images.")
    is_read_in_pieces = isinstance(image, Lazy) or is_foreign(image) or is_in_blocks(image)
    if not isinstance(path, Mapping) and not is_table(image) and not is_read_in_pieces:
        return _core.write(path=path, image=image, **options)
    meaning = {key: value for key, value in options.items() if key in MEANING}
    pairs = path.items() if isinstance(path, Mapping) else [(path, image)]
    files = [{"path": name, "contents": _contents(value, meaning)} for name, value in pairs]
    later = options_of([file["contents"] for file in files], options)
    writing = {key: value for key, value in options.items() if key not in MEANING}
    return _core.write_files(caller="write", files=files, **{**writing, **later})


class Device(NamedTuple):
    """The CPU or a GPU."""

    id: str  #: What to give as `device`: "cpu", "gpu:0" and so on.
    name: str
    features: str  #: The SIMD instruction set in use, or the compute capability.
    units: int  #: Threads, or multiprocessors.
    memory: int  #: Bytes in all.
    free_memory: int


def devices() -> list[Device]:
    """The CPU, then every usable GPU."""
    return [Device(*fields) for fields in _core.devices(device="cpu")]
