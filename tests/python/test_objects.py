"""Objects beside SciPy and scikit-image."""

from pathlib import Path

import numpy as np
import pytest
import tilewave as tw
from numpy.testing import assert_allclose, assert_array_equal
from samples import place_at

ndimage = pytest.importorskip("scipy.ndimage")
skimage = pytest.importorskip("skimage")

SAMPLES = Path(__file__).parents[3] / "shared/samples"
SHAPES = [(150, 333), (1, 700), (23, 40, 70), (9, 12, 4)]


def sample(name):
    if not SAMPLES.exists():
        pytest.skip("the shared samples are absent")
    return tw.read(SAMPLES / name)


def waves(shape, sigma=3, seed=1):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma)
    return np.float32(smooth / smooth.std())


def masks(shape):
    return [waves(shape) > 0.8, waves(shape, 0) > 0, waves(shape, 2) > -0.7, np.indices(shape).sum(0) % 2 == 0]


@pytest.mark.parametrize("memory", [None, "64K"])
@pytest.mark.parametrize("shape", SHAPES)
def test_masks_give_what_the_references_do(shape, memory, device):
    where = {"device": device, "memory": memory}
    spacing = (0.7, 0.31, 0.2)[-len(shape) :]
    for mask in masks(shape):
        assert_array_equal(tw.label(mask, **where), skimage.measure.label(mask))
        assert_array_equal(tw.label(mask, connectivity="face", **where), ndimage.label(mask)[0])
        assert_array_equal(tw.fill_holes(mask, **where), 255 * ndimage.binary_fill_holes(mask))
        assert_array_equal(tw.distance(mask, **where), np.float32(ndimage.distance_transform_edt(mask)))
        assert_allclose(
            tw.distance(mask, spacing=spacing, **where), ndimage.distance_transform_edt(mask, spacing), 7e-8
        )


@pytest.mark.parametrize("spacing", [1, 0.5])
@pytest.mark.parametrize("shape", [(150, 333), (23, 40, 70)])
def test_measure_gives_the_columns_of_regionprops(shape, spacing, device):
    labels = skimage.measure.label(waves(shape, 1.5) > 1)
    values = np.uint16(1000 + 100 * waves(shape, 0))
    table = tw.measure(labels, intensity=values, columns="all", spacing=spacing, device=device)
    regions = skimage.measure.regionprops(labels, values, spacing=(spacing,) * len(shape))
    same = {"label": "label", "pixels": "num_pixels", "size": "area", "mean": "intensity_mean", "min": "intensity_min"}
    same |= {"stddev": "intensity_std", "major_axis": "axis_major_length", "minor_axis": "axis_minor_length"}
    same |= {"perimeter": "perimeter", "eccentricity": "eccentricity"} if len(shape) == 2 else {}
    for column, name in same.items():
        slack = 1e-6 if column in ("minor_axis", "eccentricity") else 0
        assert_allclose(table[column], [region[name] for region in regions], 1e-12, slack, err_msg=column)
    for place, axis in enumerate("zyx"[-len(shape) :]):
        assert_allclose(table[f"position_{axis}"], [region.centroid[place] for region in regions], 1e-12)
        assert_array_equal(table[f"stop_{axis}"], [region.slice[place].stop for region in regions])
    assert_array_equal(table["median"], ndimage.median(values, labels, table["label"]))


def test_an_intensity_may_have_channels_and_times_that_the_labels_lack():
    labels = np.uint8([[1, 1, 0], [0, 2, 2]])
    values = tw.Image(np.arange(24).reshape(2, 2, 2, 3), axes="tcyx")
    table = tw.measure(labels, intensity=values, columns=["sum"])
    expected = {"t": [0, 0, 1, 1], "label": [1, 2, 1, 2], "sum_0": [1, 9, 25, 33], "sum_1": [13, 21, 37, 45]}
    assert {name: column.tolist() for name, column in table.items()} == expected
    colours = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    assert tw.measure(labels, intensity=colours)["max_2"].tolist() == [5, 17]


def test_no_object_gives_the_columns_and_no_row():
    table = tw.measure(np.zeros((4, 5), np.uint8))
    assert table.rows == 0 and list(table)[:4] == ["label", "pixels", "size", "centroid_y"]


def test_zones_on_a_map_have_its_units_and_skip_nodata():
    known = {"geotiff": place_at(431250, 5012340)}
    zones = tw.Image(np.int16([[7, 7, -1], [-5, -5, 7]]), nodata=-1, metadata=known)
    heights = tw.Image(np.int16([[10, -9999, 3], [-9999, -9999, 30]]), nodata=-9999, metadata=known)
    table = tw.measure(zones, intensity=heights, columns="size,unit,position,mean,min,valid")
    assert (table["size"].tolist(), list(table["unit"]), table["valid"].tolist()) == ([1800, 2700], ["m"] * 2, [0, 2])
    assert (table["position_x"][0], table["position_y"][0]) == (431280, 5012295)
    assert_array_equal([table["mean"], table["min"]], [[np.nan, 20], [np.nan, 10]])


def test_a_grid_in_degrees_is_measured_in_metres():
    keys = [1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326]
    known = {"geotiff": {"pixel_scale": [1, 1, 0], "tie_points": [0, 0, 0, -180, 90, 0], "keys": keys}}
    earth = np.ones((180, 360), np.uint16)
    assert tw.measure(tw.Image(earth, metadata=known))["size"][0] == pytest.approx(510_065_621.7e6, rel=1e-9)
    earth[29, 5] = earth[89, 5] = 0
    found = tw.distance(tw.Image(earth, metadata=known))
    # A degree of longitude at 60.5 and at 0.5 degrees north.
    assert [found[29, 6], found[89, 6]] == pytest.approx([54_954, 111_315], abs=2)


def test_a_geographic_grid_has_its_own_unit_and_ellipsoid():
    keys = [1, 1, 0, 4, 1024, 0, 1, 2, 2054, 0, 1, 9105, 2057, 34736, 1, 0, 2058, 34736, 1, 1]
    grads = {"pixel_scale": [1, 1, 0], "tie_points": [0, 0, 0, -200, 100, 0], "keys": keys, "key_numbers": [1e3, 1e3]}
    sphere = tw.Image(np.ones((200, 400), np.uint16), metadata={"geotiff": grads})
    assert tw.measure(sphere)["size"][0] == pytest.approx(4e6 * np.pi, rel=1e-9)


def test_a_sheared_grid_has_areas_and_refuses_lengths():
    matrix = [10, 5, 0, 100, 0, -10, 0, 500, 0, 0, 0, 0, 0, 0, 0, 1]
    place = {"transformation": matrix, "keys": place_at(0, 0)["keys"]}
    zones = tw.Image(np.ones((3, 5), np.uint16), metadata={"geotiff": place})
    assert tw.measure(zones)["size"].tolist() == [1500]
    for call in (tw.distance, lambda image: tw.measure(image, columns="major_axis")):
        with pytest.raises(ValueError, match="sheared"):
            call(zones)


@pytest.mark.parametrize(("step", "unit"), [(1 / 300, "inch"), (1 / 11811, "m"), (1 / 28, "cm")])
def test_a_print_resolution_is_no_calibration(step, unit):
    dot = tw.Image(np.uint16([[0, 0, 0, 4, 0, 0]]), metadata={"spacing_x": step, "spacing_y": step, "unit": unit})
    with pytest.warns(UserWarning, match="lengths count pixels"):
        assert np.asarray(tw.expand_labels(dot, 1)).tolist() == [[0, 0, 4, 4, 4, 0]]


def test_bare_labels_take_the_spacing_of_the_intensity():
    light = tw.Image(np.ones((1, 2), np.uint8), metadata={"spacing_x": 0.5, "spacing_y": 0.5, "unit": "um"})
    table = tw.measure(np.uint16([[3, 3]]), intensity=light, columns="size")
    assert (table["size"].tolist(), list(table["unit"])) == ([0.5], ["um"])


@pytest.mark.parametrize("prominence", [5, 1e9, np.inf])
def test_the_highest_peak_is_left_at_any_prominence(prominence):
    assert np.flatnonzero(tw.maxima(np.uint8([0, 1, 1, 0, 2, 2, 2, 0]), prominence=prominence)).tolist() == [5]


def test_what_would_merge_objects_is_noted():
    with pytest.warns(UserWarning, match="seeds has one label"):
        tw.watershed(np.zeros((1, 5)), seeds=np.uint8([[255, 0, 0, 0, 255]]))
    with pytest.warns(UserWarning, match="above 255 become one"):
        tw.cast(tw.label(tw.Image(np.eye(5))), "uint8")


def test_an_array_that_may_be_rgb_is_a_volume_with_a_warning():
    with pytest.warns(UserWarning, match="taken for a volume"):
        assert tw.measure(np.ones((2, 5, 3), np.uint8))["pixels"].tolist() == [30]


def test_colorize_shows_a_palette():
    shown = {"colours": [[0, 0, 65535], [0, 257, 0]], "is_palette": True}
    land = tw.Image(np.uint8([[1, 0]]), metadata={"displays": [shown], "classes": True})
    assert np.asarray(tw.colorize(land)).tolist() == [[[0, 1, 0], [0, 0, 255]]]


def test_a_distance_is_not_in_the_units_of_its_input():
    field = pytest.importorskip("xarray").DataArray(np.eye(5), dims=("y", "x"), attrs={"units": "K", "source": "model"})
    assert tw.distance(field).attrs == tw.fill_holes(field).attrs == {"source": "model"}


@pytest.mark.parametrize("connectivity", ["face", "full"])
@pytest.mark.parametrize("shape", [(300, 333), (30, 60, 70)])
def test_watershed_agrees_with_scikit_image(shape, connectivity, device):
    mask = waves(shape, 4) > 0.3
    depths = np.float32(ndimage.distance_transform_edt(mask))
    steps = 1 if connectivity == "face" else len(shape)
    for relief, inside in [(waves(shape, 4), None), (np.int16(40 * waves(shape, 4)), None), (-depths, mask)]:
        seeds = tw.label(tw.maxima(-relief, size=11))
        found = tw.watershed(relief, seeds, mask=inside, connectivity=connectivity, device=device)
        expected = skimage.segmentation.watershed(relief, np.int32(seeds), steps, mask=inside)
        assert (found == expected).mean() >= 0.98


def test_maxima_of_size_3_are_the_regional_ones():
    relief = np.int8(4 * waves((200, 300)))
    regions = skimage.measure.label(skimage.morphology.local_maxima(relief))
    assert sorted(regions[tw.maxima(relief, size=3) > 0]) == list(range(1, regions.max() + 1))


def test_expand_labels_is_that_of_scikit_image_but_for_ties():
    labels = skimage.measure.label(waves((200, 300)) > 1.5)
    found, expected = tw.expand_labels(labels, 6), skimage.segmentation.expand_labels(labels, 6)
    assert_array_equal(found > 0, expected > 0)
    assert (found <= expected).all() and (found == expected).mean() > 0.99


@pytest.mark.parametrize(
    ("name", "sigma", "foreground", "counts"),
    [
        ("blobs.tif", 1, 21968, (62, 62, 44)),
        ("IXMtest_A02_s9.tif", 2, 14980, (23, 23, 19)),
        ("nuclei.tif", 1, 47142, (90, 89, 69)),
    ],
)
def test_the_samples_have_their_known_objects(name, sigma, foreground, counts, device):
    image = sample(name)
    mask = tw.threshold(tw.gaussian(image[0] if image.ndim == 3 else image, sigma), "otsu")
    face, full = (tw.label(mask, connectivity=kind, device=device) for kind in ("face", "full"))
    inner = tw.measure(tw.filter_objects(full, not_on_border=True, device=device))
    assert (np.count_nonzero(mask), (face.max(), full.max(), inner.rows)) == (foreground, counts)


def test_split_objects_finds_the_nuclei_that_the_annotators_drew(device):
    truth = np.asarray(tw.relabel(sample("nuclei_mask.tif")))
    found = np.asarray(tw.split_objects(tw.threshold(tw.gaussian(sample("nuclei.tif"), 1), "otsu"), device=device))
    shared = np.zeros((truth.max() + 1, found.max() + 1))
    np.add.at(shared, (truth, found), 1)
    overlaps = shared / (shared.sum(0) + shared.sum(1)[:, None] - shared)
    assert 2 * (overlaps[1:, 1:] > 0.5).sum() / (truth.max() + found.max()) >= 0.72


def test_prominence_finds_about_one_peak_for_each_nucleus():
    peaks = tw.maxima(tw.gaussian(sample("nuclei.tif"), 2), prominence=2)
    assert 115 <= np.count_nonzero(peaks) <= 135


def test_overlay_colours_only_the_objects_or_their_outlines():
    labels = skimage.measure.label(waves((60, 80)) > 1)
    gray = np.full(labels.shape, 30 * 257, np.uint16)
    colours = tw.colorize(labels, "labels")
    assert len(np.unique(colours.reshape(-1, 3), axis=0)) == labels.max() + 1
    assert_array_equal(tw.overlay(gray, np.uint8(labels), opacity=1), np.where(labels[..., None], colours, 30))
    edges = skimage.segmentation.find_boundaries(labels, mode="inner")
    assert_array_equal(tw.overlay(gray, labels, outline=True), np.where(edges[..., None], colours, 30))


def test_colorize_spreads_its_map_over_the_range_and_hides_nodata():
    heights = tw.Image(np.int16([[10, 20], [-9, 15]]), nodata=-9)
    found = tw.colorize(heights)
    assert found.alpha and np.asarray(found).reshape(4, 4).tolist()[:3] == [
        [68, 1, 84, 255],
        [253, 231, 36, 255],
        [0] * 4,
    ]
    assert tw.colorize(np.float32([[-1, 0.5, 7]]), "gray", range=(0, 1))[0, :, 0].tolist() == [0, 128, 255]


@pytest.mark.parametrize("bounds", [None, (0, 255), (200, 17.5), (-1e300, 1e300)])
def test_bytes_get_the_colours_of_wider_integers(bounds, device):
    values = np.arange(3, 253, dtype=np.uint8).reshape(10, 25)
    found = tw.colorize(values, range=bounds, device=device)
    assert_array_equal(found, tw.colorize(np.int16(values), range=bounds))


def test_masked_arrays_and_data_arrays_keep_their_meaning():
    xr = pytest.importorskip("xarray")
    row = np.ma.array(np.uint8([[9, 9, 9, 0, 5]]), mask=[[0, 1, 0, 0, 0]])
    assert tw.label(row).tolist() == [[1, 0, 2, 0, 3]]
    assert tw.maxima(row, size=3).tolist() == [[255, 0, 255, 0, 255]]
    assert tw.measure(np.ones((1, 5), np.int32), intensity=row)["sum"].tolist() == [23]
    zones = xr.DataArray(np.int32([[1, 1], [0, 2]]), {"y": [5, 6], "x": [7, 8]}, ("y", "x"))
    assert tw.relabel(zones).equals(zones)
    assert tw.measure(zones, intensity=(10 * zones).T)["sum"].tolist() == [20, 20]
