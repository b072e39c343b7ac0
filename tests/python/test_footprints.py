"""Disks, balls and footprints beside SciPy, and lengths with a unit."""

import numpy as np
import pytest
import tilewave as tw
from numpy.testing import assert_array_equal
from samples import assert_rounded, assert_same, noise, place_at, shared

ndimage = pytest.importorskip("scipy.ndimage")
morphology = pytest.importorskip("skimage.morphology")

TWINS = {
    "minimum_filter": ndimage.minimum_filter,
    "maximum_filter": ndimage.maximum_filter,
    "median_filter": ndimage.median_filter,
    "opening": ndimage.grey_opening,
    "closing": ndimage.grey_closing,
}
BORDERS = [("reflect", "reflect"), ("edge", "nearest"), ("constant", "constant")]


def check_all(values, window, border, mode, **options):
    for name, twin in TWINS.items():
        wanted = twin(values, footprint=window, mode=mode)
        assert_array_equal(getattr(tw, name)(values, border=border, **options), wanted, name, strict=True)
    exact = ndimage.correlate(values.astype("float64"), window / window.sum(), mode=mode)
    assert_rounded(tw.mean_filter(values, border=border, **options), exact, values.dtype, 0.6)


@pytest.mark.parametrize(("border", "mode"), BORDERS)
@pytest.mark.parametrize(
    ("dtype", "radius"), [("uint8", 1), ("uint8", 10), ("uint16", 15), ("int32", 2), ("float32", 4), ("float64", 3)]
)
def test_a_disk_is_scikit_images(dtype, radius, border, mode, device):
    check_all(
        noise((70, 150), dtype), morphology.disk(radius), border, mode, size=2 * radius + 1, shape="disk", device=device
    )


def test_three_sizes_make_a_ball_or_an_ellipsoid(device):
    values = noise((12, 30, 70), "uint16")
    check_all(values, morphology.ball(3), "reflect", "reflect", size=(7, 7, 7), shape="disk", device=device)
    z, y, x = np.ogrid[-1:2, -5:6, -10:11]
    check_all(
        values, 100 * z**2 + 4 * y**2 + x**2 <= 100, "edge", "nearest", size=(3, 11, 21), shape="disk", device=device
    )


@pytest.mark.parametrize(("border", "mode"), BORDERS)
@pytest.mark.parametrize(
    ("shape", "density"),
    [((4, 6), 0.5), ((1, 9), 0.7), ((5, 1), 0.9), ((36, 140), 0.01), ((2, 140), 0.99), ((2, 3, 3), 0.5)],
)
def test_a_footprint_is_scipys(shape, density, border, mode, device):
    window = np.random.default_rng(8).random(shape) < density
    values = noise((5, 40, 150)[-len(shape) :], "int16")
    check_all(values, window, border, mode, footprint=window, device=device)


def test_a_tophat_of_real_spots(tmp_path):
    spots = tw.read(shared("meaning/neubias_xyz_16bit__spots.tif"))
    np.save(tmp_path / "disk.npy", morphology.disk(5))
    wanted = ndimage.white_tophat(np.asarray(spots), footprint=morphology.disk(5)[None])
    assert_same(tw.tophat(spots, 11, shape="disk"), wanted)
    assert_same(tw.Pipeline.parse(f"tophat --footprint {tmp_path}/disk.npy")(spots), wanted)


def test_only_what_the_footprint_touches_is_missing(device):
    values = np.full((9, 9), 7, np.int16)
    values[4, 4] = -1
    image = tw.Image(values, nodata=-1)
    for step in (tw.mean_filter, tw.median_filter, tw.erode, tw.dilate):
        assert_array_equal(
            np.asarray(step(image, 5, shape="disk", device=device)), np.where(np.pad(morphology.disk(2), 2), -1, 7)
        )
        assert_array_equal(np.asarray(step(image, 5, shape="disk", skip_nodata=True, device=device)), values)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "--size is missing"),
        ({"size": 4, "shape": "disk"}, "odd"),
        ({"size": 2001, "shape": "disk"}, "too large"),
        ({"size": 3, "footprint": np.ones((3, 3))}, "Leave those out"),
        ({"footprint": np.zeros((3, 3))}, "zero throughout"),
        ({"footprint": np.ones(3)}, "yx or zyx"),
        ({"footprint": np.ones((3, 3, 3))}, "no z"),
    ],
)
def test_a_bad_window_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        tw.erode(noise((9, 9)), **options)


# Units.

SPACING = {"spacing_x": 0.25, "spacing_y": 0.5, "spacing_z": 1.0, "unit": "um"}


@pytest.mark.parametrize(
    ("with_unit", "in_samples"),
    [
        ("gaussian --sigma 0.5um", "gaussian --sigma 0.5,1,2"),
        ("gaussian --sigma 500nm,500nm", "gaussian --sigma 1,2"),
        ("high-pass --sigma 0,1,1\u00b5m", "high-pass --sigma 0,2,4"),
        ("laplacian --sigma 1micron", "laplacian --sigma 1,2,4"),
        ("median-filter --size 2um --shape disk", "median-filter --size 3,5,9 --shape disk"),
        ("variance-filter --size 1.4um", "variance-filter --size 1,3,5"),
        ("maxima --size 3um", "maxima --size 3,7,13"),
        ("maxima --size 3um --planes", "maxima --size 7,13"),
        ("threshold 254 label expand-labels 0.001mm", "threshold 254 label expand-labels 1"),
        ("threshold 99 split-objects --sigma 0.5um --size 2um", "threshold 99 split-objects --sigma 2 --size 9"),
    ],
)
def test_a_length_with_a_unit_covers_every_space_axis(with_unit, in_samples):
    image = tw.Image(noise((6, 30, 40)), metadata=SPACING)
    steps = tw.Pipeline.parse(with_unit)
    assert_same(steps(image), tw.Pipeline.parse(in_samples)(image))
    assert str(steps).replace("'", "") == with_unit


def test_units_in_python_on_maps_and_in_blocks():
    land = tw.Image(noise((60, 50), "float32"), metadata={"geotiff": place_at(0, 0)})
    assert_same(tw.gaussian(land, "0.06km"), tw.gaussian(land, 2))
    assert_same(
        tw.gaussian(tw.resize(tw.lazy(land), scale=2), ["60m", "30m"]).compute(),
        tw.gaussian(tw.resize(land, scale=2), (4, 2)),
    )
    da, in_blocks = pytest.importorskip("dask.array"), pytest.importorskip("tilewave.dask")
    stack = tw.Image(noise((6, 60, 50), "float32"), metadata=SPACING)
    blocks = da.from_array(stack, (2, 25, 25), asarray=False)
    assert_same(in_blocks.mean_filter(blocks, "5um").compute(), tw.mean_filter(stack, (5, 11, 21)))
    assert_same(in_blocks.mean_filter(blocks, 7, shape="disk").compute(), tw.mean_filter(stack, 7, shape="disk"))


@pytest.mark.parametrize(
    ("metadata", "sigma", "cause"),
    [
        ({}, "1um", "needs the image's spacing"),
        ({"spacing_x": 1, "spacing_y": 1, "spacing_z": 3}, "1um", "none with a unit"),
        ({"spacing_x": 1, "spacing_y": 1, "unit": "um"}, "1um", "none along z"),
        ({"spacing_x": 1 / 72, "spacing_y": 1 / 72, "unit": "inch"}, "1mm,1mm", "print's resolution"),
        (SPACING, "1furlong", "not a unit"),
        (SPACING, "1um,2nm", "takes"),
        (SPACING, "1km", "That is 1km in this image's samples"),
        (SPACING | {"unit": "arb"}, "1um", "cannot be turned"),
    ],
)
def test_a_unit_that_cannot_be_used_is_refused_before_any_work(metadata, sigma, cause):
    with pytest.raises(ValueError, match=cause):
        tw.gaussian(tw.lazy(tw.Image(noise((6, 9, 9)), metadata=metadata)), sigma)
