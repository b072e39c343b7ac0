"""The mask of a file, put together again from its parts in the blocks of an `Image`."""

from __future__ import annotations

from typing import Any

import dask
import numpy as np

from .._described import has_mask, is_described, without
from .._image import Image, described
from .._missing import hidden_by
from ._blocks import Block
from ._grid import boxes_of
from ._guests import Seen


def _edges_in(block: Block, top: int, left: int, width: int) -> bytes | None:
    """Where each of its rows turns missing and back, as flat indices of the whole plane."""
    if not is_described(block):
        return None
    if not has_mask(block):
        return b""
    mask = block.metadata["mask"]
    plane = hidden_by(mask, "yx", (mask["height"], mask["width"]))
    rows, columns = np.nonzero(np.diff(plane, prepend=False, append=False))
    return ((rows + top) * width + columns + left).astype(np.int64).tobytes()


def with_files_mask(seen: Seen) -> Image | None:
    """The whole image with that mask. None unless the blocks have one, which is the same in every plane."""
    array, whole = seen.array, seen.whole
    if not seen.is_masked or whole is None or not isinstance(array._meta, Image) or not {"y", "x"} <= set(whole.axes):
        return None
    y, x = whole.axes.index("y"), whole.axes.index("x")
    height, width, blocks = array.shape[y], array.shape[x], array.to_delayed()
    places = {index: (origin[y], origin[x]) for index, (origin, _) in boxes_of(array.chunks)}
    found = dask.compute(*(dask.delayed(_edges_in)(blocks[index], *place, width) for index, place in places.items()))
    parts: dict[tuple[int, int], Any] = {}
    for place, edges in zip(places.values(), found, strict=True):
        if edges is None or parts.setdefault(place, edges) != edges:
            return None
    # A run that ends where the next one starts goes on.
    edges, counts = np.unique(np.frombuffer(b"".join(parts.values()), np.int64), return_counts=True)
    mask = {"width": width, "height": height, "edges": edges[(counts == 1) & (edges < width * height)].tobytes()}
    description = without(whole._describe(), "mask")
    description["metadata"]["mask"] = mask
    return described(whole, description)
