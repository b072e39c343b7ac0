"""Inputs for the tests, and how results are compared."""

import numpy as np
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
