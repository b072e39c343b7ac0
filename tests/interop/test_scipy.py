from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.filters import threshold_otsu

NUCLEI = Path(__file__).resolve().parents[3] / "shared/samples/IXMtest_A02_s9.tif"
MODES = {"reflect": "reflect", "edge": "nearest", "constant": "constant"}
EXACT = {
    "median-filter": ndimage.median_filter,
    "minimum-filter": ndimage.minimum_filter,
    "maximum-filter": ndimage.maximum_filter,
    "opening": ndimage.grey_opening,
    "closing": ndimage.grey_closing,
    "tophat": ndimage.white_tophat,
}

every_type = pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "float32", "float64"])
every_border = pytest.mark.parametrize("border", MODES)


def rounded(values, dtype):
    if np.dtype(dtype).kind == "f":
        return values.astype(dtype)
    return np.rint(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def filtered(tilewave, samples, *step):
    return np.load(tilewave.write(samples, "out.npy", "--device", "cpu", *step))


def text(values):
    return ",".join(map(str, values))


def assert_within_a_level(found, expected, samples):
    assert found.dtype == samples.dtype
    level = 1e-5 * np.abs(samples).max() if samples.dtype.kind == "f" else 1
    assert_allclose(found.astype(float), rounded(expected, samples.dtype).astype(float), rtol=0, atol=level)


@every_type
@every_border
@pytest.mark.parametrize("step", EXACT)
def test_ranks_are_exact(tilewave, noise, step, border, dtype):
    samples = noise((5, 19, 27), dtype)
    for size in [(3, 3, 3), (1, 5, 5), (2, 4, 6), (1, 18, 31)]:
        expected = EXACT[step](samples.astype(float), size=size, mode=MODES[border])
        found = filtered(tilewave, samples, step, "--size", text(size), "--border", border)
        assert_array_equal(found, rounded(expected, dtype), strict=True)


@every_type
@every_border
def test_mean(tilewave, noise, border, dtype):
    samples = noise((5, 19, 27), dtype)
    for size in [(3, 3, 3), (2, 4, 6), (1, 18, 31), (40, 400, 90)]:
        expected = ndimage.uniform_filter(samples.astype(float), size, mode=MODES[border])
        found = filtered(tilewave, samples, "mean-filter", "--size", text(size), "--border", border)
        assert_within_a_level(found, expected, samples)


@every_type
@every_border
def test_gaussian(tilewave, noise, border, dtype):
    samples = noise((5, 19, 67), dtype)
    for sigma in [(2, 2, 2), (0, 1.5, 1.5), (0.4, 0, 0.126), (3, 9, 40)]:
        expected = ndimage.gaussian_filter(samples.astype(float), sigma, mode=MODES[border])
        found = filtered(tilewave, samples, "gaussian", "--sigma", text(sigma), "--border", border)
        assert_within_a_level(found, expected, samples)


@every_type
@every_border
def test_convolve(tilewave, noise, border, dtype):
    samples = noise((5, 19, 27), dtype)
    for shape in [(3, 3), (4, 7), (3, 3, 3), (2, 21, 4)]:
        kernel = noise(shape, "float64") / 100 / np.sqrt(np.prod(shape))
        np.save("kernel.npy", kernel)
        expected = ndimage.convolve(samples.astype(float), np.array(kernel, ndmin=3), mode=MODES[border])
        assert_within_a_level(
            filtered(tilewave, samples, "convolve", "kernel.npy", "--border", border), expected, samples
        )


def test_time_points_channels_and_samples_never_mix(tilewave, noise):
    samples = noise((2, 4, 3, 9, 11, 3))
    found = filtered(tilewave, samples, "median-filter", "--size", "3,3,3")
    assert_array_equal(found, ndimage.median_filter(samples, (1, 3, 1, 3, 3, 1)))


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_compressed_files_stream_in_a_small_budget(tilewave, noise, suffix):
    samples = noise((700, 900), "uint16")
    source = tilewave.write(samples, f"in.{suffix}")
    result = tilewave.run(source, f"out.{suffix}", "--memory", "1M", "tophat", "--size", "21")
    assert_array_equal(tilewave.read(result), ndimage.white_tophat(samples, 21))


@pytest.mark.skipif(not NUCLEI.exists(), reason="the sample is not beside the project")
def test_the_recipe_finds_the_nuclei(tilewave):
    recipe = "pick c 0 median-filter --size 3 tophat --size 31 gaussian --sigma 1.5 threshold otsu"
    mask = tilewave.read(tilewave.run(NUCLEI, "mask.png", *recipe.split()))
    with tifffile.TiffFile(NUCLEI) as file:
        plane = file.series[0].asarray().take(0, file.series[0].axes.index("C"))
    smooth = ndimage.gaussian_filter(ndimage.white_tophat(ndimage.median_filter(plane.astype(float), 3), 31), 1.5)
    level = threshold_otsu(rounded(smooth, plane.dtype))
    is_clear = np.abs(smooth - level) > 1
    assert 0.02 < np.mean(smooth > level) < 0.5
    assert_array_equal(mask[is_clear], np.where(smooth > level, 255, 0)[is_clear])
