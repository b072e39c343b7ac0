"""Compares a call on a Dask array with the same on the whole array."""

import pytest
import tilewave as tw
from samples import assert_same, noise

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
twd = pytest.importorskip("tilewave.dask")

SPOTS = [(0.3, 0.4, 0.35, 1.5), (0.9, 0.8, 0.2, 0.7)]
STEPS = [
    ("stretch", {}),
    ("stretch", {"percentiles": (10, 85), "dtype": "uint8"}),
    ("stretch", {"percentiles": (0, 100), "per_channel": True}),
    ("stretch", {"per_channel": True, "nodata": 7}),
    ("stretch", {"range": (3, 90), "dtype": "float32"}),
    ("gray", {}),
    ("light", {"ambient": 0.3, "spots": SPOTS}),
    ("light", {"spots": [(6, 5, 4, 1)], "units": "pixels", "nodata": 7}),
    ("invert", {"white": 100}),
    ("threshold", {}),
    ("threshold", {"value": 50}),
    ("cast", {"dtype": "int16", "rescale": True}),
    ("negate", {}),
    ("negate", {"dtype": "float32"}),
    ("add", {"second": 3}),
    ("add", {"second": 300, "dtype": "int64"}),
    ("subtract", {"second": noise((13, 1)), "dtype": "int16"}),
    ("divide", {"second": noise((13, 1), "int64")}),
    ("subtract", {"second": 3, "nodata": 7}),
    ("multiply", {"second": noise((13, 1))}),
    ("divide", {"second": noise((2, 1, 1, 1, 1), "float32"), "alpha": False}),
]


def assert_agree(name, values, blocks, device=None, **options):
    """Both give the same bits, or raise the same exception."""
    try:
        expected = getattr(tw, name)(values, **options, device="cpu")
    except (ValueError, OverflowError) as problem:
        with pytest.raises(type(problem)):
            dask.compute(getattr(twd, name)(blocks, **options, device=device))
        return
    lazy = getattr(twd, name)(blocks, **options, device=device)
    (found,) = dask.compute(lazy)
    if isinstance(lazy, da.Array):
        assert lazy.dtype == expected.dtype
        assert lazy.shape == expected.shape or name == "select"
    else:
        assert type(found) is type(expected)
    for ours, theirs in zip(found, expected, strict=True) if isinstance(found, tuple) else [(found, expected)]:
        assert_same(ours.get() if hasattr(ours, "get") else ours, theirs)
