"""What the tests of stores and pyramids share."""

import numpy as np


def halved(values, axes, nodata=None):
    """The next level of a pyramid, by its definition: the mean of the valid samples of each 2 x 2."""
    y = axes.index("y")
    reals = np.where(values == nodata, np.nan, values.astype(np.float64))
    margins = [(0, length % 2 * (axis in (y, y + 1))) for axis, length in enumerate(values.shape)]
    reals = np.pad(reals, margins, constant_values=np.nan)
    cells = reals.reshape(*reals.shape[:y], reals.shape[y] // 2, 2, reals.shape[y + 1] // 2, 2, *reals.shape[y + 2 :])
    counts = (~np.isnan(cells)).sum((y + 1, y + 3))
    means = np.nansum(cells, (y + 1, y + 3)) / np.maximum(counts, 1)
    means = np.where(counts == 0, np.nan if nodata is None else nodata, means)
    return (means if values.dtype.kind == "f" else np.rint(means)).astype(values.dtype)


def contents_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
