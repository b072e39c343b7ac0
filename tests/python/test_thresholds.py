"""The methods of `threshold`, and the groups of `per`."""

import numpy as np
import pytest
import tilewave as tw
from numpy.testing import assert_array_equal
from samples import noise

filters = pytest.importorskip("skimage.filters")
METHODS = ["triangle", "li", "yen", "isodata", "mean"]


def two_kinds(dtype, seed):
    random = np.random.default_rng(seed)
    values = random.gamma(4, 5, (90, 120)) + (random.random((90, 120)) < random.uniform(0.1, 0.8)) * random.normal(
        90, 12
    )
    scale, offset = {"uint8": (1, 0), "uint16": (37, 200), "int16": (5, -400), "int32": (900, -7)}.get(
        dtype, (0.01, -0.3)
    )
    return (values.clip(0, 255) * scale + offset).astype(dtype)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "int32", "float32", "float64"])
@pytest.mark.parametrize("method", METHODS)
def test_a_method_finds_the_value_of_scikit_image(method, dtype, device):
    for seed in range(5):
        image, found = two_kinds(dtype, seed), []
        mask = tw.threshold(image, method, on_found=found.append, device=device)
        expected = getattr(filters, f"threshold_{method}")(image)
        assert found[0].levels[0] == pytest.approx(expected, rel=2e-6, abs=1e-7)
        assert_array_equal(mask > 0, image > expected)


@pytest.mark.parametrize("method", [*METHODS, "huang", "imagej"])
@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32"])
def test_a_method_parts_two_values_and_skips_nodata(method, dtype):
    image = tw.Image(np.array([[10, 10, 100, 10, 50, 50]], dtype), nodata=100)
    assert np.asarray(tw.threshold(image, method)).tolist() == [[0, 0, 127, 0, 255, 255]]
    assert not tw.threshold(np.full((3, 5), 7, dtype), method).any()


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_local_compares_with_the_mean_of_a_window(dtype, device):
    image = two_kinds(dtype, 1)
    image[:40, :40] = image[0, 0]
    expected = image > filters.threshold_local(np.float64(image), 15, "mean", 0.003)
    assert_array_equal(tw.threshold(image, "local", size=15, offset=0.003, device=device), 255 * expected)
    assert not tw.threshold(image, "local", size=15, device=device)[:30, :30].any()


@pytest.mark.parametrize("options", [{}, {"percentiles": (5, 90), "dtype": "uint8"}])
def test_stretch_measures_each_group_apart(options, device):
    film = tw.Image(
        noise((2, 3, 2, 9, 11), "uint16") // np.uint16([1, 9, 50, 200]).reshape(2, 1, 2, 1, 1), axes="tzcyx"
    )
    found = tw.stretch(film, per="tc", device=device, **options)
    for t, c in np.ndindex(2, 2):
        assert_array_equal(found[t, :, c], tw.stretch(film[t, :, c], **options))
    pictures = tw.Image(noise((2, 9, 11, 4)) // np.uint8([2, 9, 4, 1]), axes="tyxs")
    assert_array_equal(
        tw.stretch(pictures, per="ts", **options)[1], tw.stretch(pictures[1], per_channel=True, **options)
    )
    hidden = np.ma.array(film, mask=np.asarray(film) % 7 == 0)
    assert_array_equal(tw.stretch(hidden, per="t", **options)[1], tw.stretch(hidden[1], **options))


def test_dask_finds_the_same_values():
    da = pytest.importorskip("dask.array")
    import tilewave.dask as twd

    image = two_kinds("uint16", 2)
    for method in [*METHODS, "huang", "imagej"]:
        assert_array_equal(twd.threshold(da.from_array(image, 50), method).compute(), tw.threshold(image, method))
    assert_array_equal(twd.threshold(da.from_array(image, 50), "local", size=9), tw.threshold(image, "local", size=9))
