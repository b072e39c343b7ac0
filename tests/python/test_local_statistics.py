"""Variance, entropy, Wiener's filter, non-local means and CLAHE beside their references."""

import numpy as np
import pytest
import tilewave as tw
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from samples import assert_rounded, assert_same, noise, shared

MODES = {"reflect": "symmetric", "edge": "edge", "constant": "constant"}


def windows_of(values, size, border="reflect"):
    """The samples of each window, along a new last axis."""
    padded = np.pad(values, [(side // 2, (side - 1) // 2) for side in size], MODES[border])
    return sliding_window_view(padded, size).reshape(*values.shape, -1)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize(
    ("shape", "size", "dtype"),
    [
        ((40, 300), (5, 5), "uint8"),
        ((30, 270), (4, 120), "uint16"),
        ((9, 7), (23, 1), "int32"),
        ((7, 20, 30), (3, 2, 7), "float32"),
        ((20, 30), (1, 1), "float64"),
        ((20, 30), (3, 3), "float16"),
    ],
)
def test_variance_and_deviation_are_numpys(shape, size, dtype, border, device):
    values = noise(shape, dtype)
    wanted = windows_of(values.astype("float64"), size, border).var(-1)
    assert_allclose(
        tw.variance_filter(values, size, border=border, device=device), wanted.astype("float32"), rtol=1e-6, strict=True
    )
    assert_allclose(tw.stddev_filter(values, size, border=border, device=device), np.sqrt(wanted), rtol=1e-6)


@pytest.mark.parametrize(
    ("dtype", "offset"), [("uint16", 65000), ("float32", 2**23), ("int32", 2**30), ("float64", 2**50)]
)
def test_variance_is_right_on_a_large_offset(dtype, offset, device):
    small = noise((30, 40)) % 3
    small[:12] = 1
    found = tw.variance_filter(small.astype(dtype) + np.array(offset, dtype), 7, device=device)
    assert_allclose(found, windows_of(small, (7, 7)).var(-1), rtol=1e-6)
    assert (found[:9] == 0).all()


def entropy_of(levels, size, border="reflect"):
    windows = windows_of(levels, size, border)
    shares = (windows[..., None] == windows[..., None, :]).mean(-1)
    return -np.log2(shares).mean(-1)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize(
    ("shape", "size"), [((40, 150), (9, 9)), ((12, 20), (17, 16)), ((5, 9, 30), (3, 2, 5)), ((30, 20), (4, 1))]
)
def test_entropy_is_over_the_levels_of_bytes(shape, size, border, device):
    values = noise(shape) % 20 * 13
    values[..., :10] = 13
    found = tw.entropy_filter(values, size, border=border, device=device)
    assert found.dtype == np.float32
    assert_allclose(found, entropy_of(values, size, border), atol=3e-6)
    assert border == "constant" or size[-1] > 9 or (found[..., :5] == 0).all()


@pytest.mark.parametrize("dtype", ["uint16", "int8", "float32"])
def test_other_types_have_256_levels_between_their_extremes(dtype, device):
    values = noise((20, 30), dtype)
    reals = values.astype("float64")
    levels = np.minimum((reals - reals.min()) / np.ptp(reals) * 256, 255).astype(int)
    assert_allclose(tw.entropy_filter(values, 5, device=device), entropy_of(levels, (5, 5)), atol=3e-6)


def test_entropy_is_scikit_images_away_from_the_border():
    rank = pytest.importorskip("skimage.filters.rank")
    cell = np.array(tw.read(shared("samples/cell.png")))
    assert_allclose(
        tw.entropy_filter(cell, 9)[4:-4, 4:-4], rank.entropy(cell, np.ones((9, 9), bool))[4:-4, 4:-4], atol=1e-5
    )


@pytest.mark.parametrize("step", [tw.variance_filter, tw.stddev_filter, tw.entropy_filter, tw.wiener])
def test_a_window_that_touches_nodata_is_missing(step, device):
    values = noise((12, 14), "uint16") % 1000 + 1
    values[5, 6] = 0
    found = step(tw.Image(values, nodata=0), 3, device=device)
    missing = np.isnan(np.asarray(found)) if found.dtype.kind == "f" else np.asarray(found) == found.nodata
    assert_array_equal(missing, (windows_of(values, (3, 3)) == 0).any(-1))


@pytest.mark.parametrize("power", [None, 900])
@pytest.mark.parametrize(("shape", "size", "dtype"), [((40, 60), (5, 5), "uint8"), ((6, 20, 30), (3, 3, 7), "float64")])
def test_wiener_is_scipys(shape, size, dtype, power, device):
    signal = pytest.importorskip("scipy.signal")
    values = (noise(shape) // 2 + 100 * (np.arange(shape[-1]) > 20)).astype(dtype)
    wanted = signal.wiener(values.astype("float64"), size, power)
    assert_rounded(tw.wiener(values, size, noise=power, border="constant", device=device), wanted, dtype)
    assert_same(tw.wiener(np.full(shape, 9, dtype), size, noise=power, device=device), np.full(shape, 9, dtype))


def psnr(found, clean):
    return -10 * np.log10(np.mean((np.asarray(found, float) - clean) ** 2))


def drawn(shape):
    """Shapes with sharp edges on a slope."""
    places = np.indices(shape)
    blobs = (
        tw.gaussian(np.random.default_rng(2).standard_normal(shape), (3,) * len(shape), axes="zyx"[-len(shape) :]) > 0
    )
    return 0.2 + 0.4 * blobs + 0.2 * places[-1] / shape[-1]


@pytest.mark.parametrize("strength", [0.06, 0.08, 0.12])
@pytest.mark.parametrize("name", ["image", "stack", "samples/chelsea.png", "samples/cell.png"])
def test_non_local_means_are_as_good_as_scikit_images(name, strength, device):
    restoration = pytest.importorskip("skimage.restoration")
    clean = (
        np.asarray(tw.read(shared(name)))[100:220, 100:260] / 255
        if "/" in name
        else drawn((16, 40, 40) if name == "stack" else (100, 120))
    )
    noisy = (clean + np.random.default_rng(1).normal(0, 0.1, clean.shape)).astype("float32")
    patch, distance = (5, 3) if name == "stack" else (7, 6)
    theirs = restoration.denoise_nl_means(
        noisy, patch, distance, strength, channel_axis=-1 if "chelsea" in name else None
    )
    rank = 3 if name == "stack" else 2
    ours = tw.nl_means(noisy, strength, patch=(patch,) * rank, search=(2 * distance + 1,) * rank, device=device)
    assert psnr(ours, clean) > psnr(theirs, clean) - 0.05


def test_non_local_means_keep_gaps_and_what_is_flat(device):
    values = np.full((20, 30), 1000, np.int16)
    values[8, 9] = -1
    assert_same(tw.nl_means(tw.Image(values, nodata=-1), 50, device=device), values)
    with pytest.raises(ValueError, match="strength"):
        tw.nl_means(values, 0)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize(
    ("shape", "tiles", "limit"),
    [
        ((64, 96), (8, 8), 40),
        ((300, 411), (5, 3), 2),
        ((120, 101), (4, 4), 0),
        ((3, 5), (8, 8), 3),
        ((1100, 1300), (2, 2), 1.5),
    ],
)
def test_clahe_is_opencvs(shape, tiles, limit, dtype, device):
    cv2 = pytest.importorskip("cv2")
    values = (noise(shape, dtype) // 3 + np.arange(shape[1]) // 8).astype(dtype)
    found = tw.clahe(values, tiles=tiles, limit=limit, device=device)
    # Some builds of OpenCV fuse the last multiplication and addition.
    wanted = cv2.createCLAHE(limit, tiles).apply(values)
    assert_allclose(found.astype(int), wanted, rtol=0, atol=1)
    assert (found == wanted).mean() > 0.99
    assert_same(tw.clahe(values, tiles=tiles, limit=limit, device=device, memory="8M"), found)


def test_clahe_takes_each_plane_and_sample_of_real_files_apart():
    cv2 = pytest.importorskip("cv2")
    for name, axis in [("samples/IXMtest_A02_s9.tif", 0), ("samples/coffee.png", 2)]:
        image = tw.read(shared(name))
        wanted = np.stack(
            [cv2.createCLAHE(3).apply(plane.copy()) for plane in np.moveaxis(np.asarray(image), axis, 0)], axis
        )
        assert_allclose(np.asarray(tw.clahe(image, limit=3), int), wanted, rtol=0, atol=1)


def test_clahe_does_not_count_nodata(device):
    values = noise((40, 50)) % 100 + 20
    wide = np.hstack([values, np.full_like(values, 255)])
    found = tw.clahe(tw.Image(wide, nodata=255), tiles=(1, 1), limit=0, device=device)
    assert found.nodata == 0
    assert_array_equal(
        np.asarray(found), np.pad(np.maximum(tw.clahe(values, tiles=(1, 1), limit=0), 1), [(0, 0), (0, 50)])
    )
    with pytest.raises(ValueError, match="u8 and u16"):
        tw.clahe(values.astype("float32"))
