import math
from fractions import Fraction

import numpy as np
import pytest
import tilewave as tw
from hypothesis import given
from hypothesis import strategies as st
from samples import FLOATS, INTEGERS, any_array, assert_same, noise


@given(values=any_array([*INTEGERS, "bool"], min_side=0))
def test_integer_sums_are_exact_python_integers(values, device):
    total = tw.sum(values, device=device)
    assert type(total) is int
    assert total == sum(values.ravel().tolist())


@given(values=any_array(FLOATS, finite=True, min_side=0))
def test_float_sums_are_fsum(values, device):
    addends = values.ravel().tolist()
    try:
        expected = math.fsum(addends)
    except OverflowError:
        exact = sum(map(Fraction, addends))
        expected = float(exact) if abs(exact) < 2**1024 - 2**970 else math.inf if exact > 0 else -math.inf
    assert tw.sum(values, device=device) == expected


def test_a_large_sum_is_fsum_in_any_budget(device):
    values = noise(400_000, "float64")
    assert {tw.sum(values, device=device, memory=memory) for memory in (None, "1M", 2**21)} == {math.fsum(values)}


@given(
    values=any_array(), name=st.sampled_from(["min", "max", "argmin", "argmax"]), axis=st.sampled_from([None, 0, -1])
)
def test_extremes_match_numpy(values, name, axis, device):
    found = getattr(tw, name)(values, axis, device=device)
    assert isinstance(found, int | float if axis is None else np.ndarray)
    np.testing.assert_array_equal(found, getattr(np, name)(values, axis))


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("dtype", ["uint16", "int32", "float32"])
def test_moments_match_numpy(axis, dtype, device):
    values = noise((40, 70), dtype)
    for ours, theirs in [(tw.sum, np.sum), (tw.mean, np.mean), (tw.stddev, np.std)]:
        np.testing.assert_allclose(ours(values, axis, device=device), theirs(values, axis, np.float64), rtol=1e-11)


def test_nan_and_nodata_are_skipped_on_request():
    values = np.array([np.nan, 2, 1, -9], np.float32)
    assert math.isnan(tw.min(values))
    assert tw.minmax(values, skip_nan=True) == (-9, 2)
    assert tw.argmin(values, skip_nan=True, nodata=-9) == 2
    assert tw.mean(values, skip_nan=True, nodata=np.float32(-9)) == 1.5
    assert tw.percentile(values, 50, skip_nan=True) == 1
    assert tw.max(values > 1) is True


def test_reductions_write_into_out():
    values = noise((5, 6), "int16")
    sums, single = np.zeros(6, np.int64), np.zeros((), np.int64)
    assert tw.sum(values, 0, out=sums) is sums
    assert_same(sums, values.sum(0))
    assert tw.argmax(values, out=single) == values.argmax()
    pair = (np.zeros(5, np.int16), np.zeros(5, np.int16))
    assert tw.minmax(values, 1, out=pair) is pair
    assert_same(pair, [values.min(1), values.max(1)])
    assert_same(tw.minmax(values, 1), pair)
    assert_same(tw.percentile(values, [0, 100], out=np.zeros(2)), [float(values.min()), float(values.max())])
    counts = np.zeros(4, np.int64)
    assert tw.histogram(values, 4, out=counts)[0] is counts
    assert_same(counts, np.histogram(values, 4)[0])


@given(values=any_array([*INTEGERS[:6], "float32"], finite=True), q=st.lists(st.floats(0, 100), max_size=3))
def test_percentiles_match_numpy(values, q, device):
    assert tw.percentile(values, q, device=device) == np.percentile(values.astype(np.float64), q).tolist()


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("bounds", [None, (-32, 96)])
def test_histograms_match_numpy(dtype, bounds, device):
    values = noise(5000, dtype)
    counts, edges = tw.histogram(values, 16, bounds, device=device)
    expected = np.histogram(values, 16, bounds or (float(values.min()), float(values.max())))
    assert_same(counts, expected[0])
    assert_same(edges, expected[1])
