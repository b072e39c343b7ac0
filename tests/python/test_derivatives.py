"""`laplacian` and `gradient` beside SciPy."""

import numpy as np
import pytest
import tilewave as tw
from numpy.testing import assert_allclose, assert_array_equal
from samples import noise

ndimage = pytest.importorskip("scipy.ndimage")
TWINS = [(tw.laplacian, ndimage.gaussian_laplace), (tw.gradient, ndimage.gaussian_gradient_magnitude)]


@pytest.mark.parametrize(("ours", "twin"), TWINS)
@pytest.mark.parametrize(("border", "mode"), [("reflect",) * 2, ("edge", "nearest"), ("constant",) * 2])
@pytest.mark.parametrize(
    ("shape", "sigma", "dtype"),
    [
        ((90, 333), (2, 2), "uint8"),
        ((70, 300), (0.3, 25), "float64"),
        ((5, 7), (3, 4), "int32"),
        ((1, 40), (1, 1), "float32"),
        ((12, 50, 70), (1, 2, 0.7), "uint16"),
    ],
)
def test_derivatives_are_scipys(ours, twin, border, mode, shape, sigma, dtype, device):
    values = noise(shape, dtype)
    found = ours(values, sigma, border=border, device=device)
    wanted = twin(values.astype("float64"), sigma, mode=mode)
    assert found.dtype == np.float32
    assert_allclose(found, wanted, rtol=0, atol=1e-5 * np.abs(wanted).max())
    assert_array_equal(found, ours(values, sigma, border=border, device="cpu", memory="1M"))


def test_a_sigma_of_zero_leaves_an_axis_out():
    values = noise((9, 40), "float32")
    assert_allclose(
        tw.laplacian(values, (0, 2)), ndimage.gaussian_filter1d(values, 2, order=2), atol=1e-5 * values.max()
    )
    for sigma in (0, 0.1):
        with pytest.raises(ValueError, match=r"0\.125 or more"):
            tw.gradient(values, sigma)


def test_a_window_that_touches_nodata_is_missing():
    values = np.full((1, 12), 7, np.int16)
    values[0, 0] = -9999
    found = tw.gradient(tw.Image(values, nodata=-9999), 1)
    assert np.isnan(found.nodata)
    assert_allclose(np.asarray(found)[0], [np.nan] * 5 + [0] * 7, atol=1e-6)


def test_erode_and_dilate_name_the_extremes():
    values = noise((9, 40))
    assert_array_equal(tw.Pipeline.parse("erode --size 3 dilate --size 3")(values), tw.opening(values, 3))
