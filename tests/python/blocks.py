"""Compares a call on a Dask array with the same on the whole array."""

import pytest
import tilewave as tw
from samples import assert_same

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
twd = pytest.importorskip("tilewave.dask")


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
