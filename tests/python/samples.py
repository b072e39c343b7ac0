"""Inputs for the tests, and how results are compared."""

from pathlib import Path

import numpy as np
import pytest
import tilewave as tw
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("u", "")]
FLOATS = ["float16", "float32", "float64"]


def noise(shape, dtype="uint8", seed=3):
    """Seeded values that cover an integer type, or floats of many sizes."""
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return (random.normal(size=shape) * 2.0 ** random.integers(-12, 8, shape)).astype(dtype)
    if dtype == "bool":
        return random.random(shape) < 0.5
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def in_records(values):
    """Unaligned, and with strides that are no multiple of the element's size."""
    records = np.zeros(values.shape, [("padding", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


LAYOUTS = [
    np.ascontiguousarray,
    np.asfortranarray,
    read_only,
    in_records,
    lambda values: values.astype(values.dtype.newbyteorder(">")),
    lambda values: values[::-1].copy()[::-1],
    lambda values: np.repeat(values, 2, axis=-1)[..., ::2],
]


@st.composite
def any_array(draw, types=INTEGERS + FLOATS, *, finite=False, min_side=1, max_dims=3):
    dtype = np.dtype(draw(st.sampled_from(types)))
    shape = draw(arrays.array_shapes(min_side=min_side, max_side=9, max_dims=max_dims))
    limits = {"allow_nan": False, "allow_infinity": False} if finite and dtype.kind == "f" else {}
    values = draw(arrays.arrays(dtype, shape, elements=arrays.from_dtype(dtype, **limits)))
    return draw(st.sampled_from(LAYOUTS))(values)


def assert_same(found, expected):
    """The same type, shape and bits."""
    found, expected = np.asarray(found), np.asarray(expected)
    expected = expected.astype(expected.dtype.newbyteorder("="))
    np.testing.assert_array_equal(found, expected, strict=True)
    assert found.tobytes() == expected.tobytes() or found.dtype == object


def place_at(east, north):
    """Pixels of 30 m in UTM zone 33N, from that corner."""
    keys = [1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633]
    return {"pixel_scale": [30, 30, 0], "tie_points": [0, 0, 0, east, north, 0], "keys": keys}


def heights(dtype="int16"):
    """A map with one missing pixel. The others add up to 141."""
    samples = np.array([[-9999, 1, 20], [30, 40, 50]], dtype)
    return tw.Image(samples, nodata=-9999, metadata={"geotiff": place_at(431250, 5012340)})


def with_mask(samples, hidden):
    """An image as a file with a mask gives it. `hidden` is a plane."""
    edges = np.flatnonzero(np.diff(np.ravel(hidden), prepend=False)).astype(np.int64)
    height, width = np.shape(hidden)
    return tw.Image(samples, metadata={"mask": {"width": width, "height": height, "edges": edges.tobytes()}})


def elsewhere(image):
    """The same samples, one pixel further east than `heights`."""
    return tw.Image(image.copy(), metadata={"geotiff": place_at(431280, 5012340)})


def as_masked(image):
    """An image's samples, masked where the library itself finds them missing."""
    filled = [np.asarray(tw.fill_nodata(tw.Image(image, alpha=False), value)) for value in (0, 1)]
    return np.ma.masked_array(np.asarray(image), filled[0] != filled[1])


def centres_of(image):
    """How far east and north the centre of each pixel of a plane lies, by GeoTIFF's own formulas."""
    place, lengths = image.metadata["geotiff"], dict(zip(image.axes, image.shape, strict=True))
    y, x = np.indices((lengths.get("y", 1), lengths.get("x", 1))) + 0.5
    if matrix := place["transformation"]:
        return matrix[0] * x + matrix[1] * y + matrix[3], matrix[4] * x + matrix[5] * y + matrix[7]
    tie, scale = place["tie_points"], place["pixel_scale"]
    return tie[3] + (x - tie[0]) * scale[0], tie[4] - (y - tie[1]) * scale[1]


def shared(name):
    """A real file that lies beside the project, or the test is skipped."""
    path = Path(__file__).parents[3] / "shared" / name
    if not path.exists():
        pytest.skip("the shared samples are absent")
    return path


def assert_rounded(found, exact, dtype, levels=0.51):
    """`found` is `exact` in that type, within so many levels, or 1e-5 of the largest float."""
    found = np.asarray(found)
    assert (found.dtype, found.shape) == (np.dtype(dtype), exact.shape)
    if found.dtype.kind == "f":
        tolerance = (1e-3 if found.itemsize == 2 else 1e-5) * np.nanmax(np.abs(exact), initial=0)
    else:
        exact = np.clip(exact, np.iinfo(dtype).min, np.iinfo(dtype).max)
        tolerance = levels + np.abs(exact).max(initial=0) * (1e-6 if found.itemsize == 2 else 1e-12)
    np.testing.assert_allclose(found.astype("float64"), exact, rtol=0, atol=tolerance)
