"""DataArrays, against xarray's own indexing and the same call on an `Image`."""

import pickle

import numpy as np
import pytest
import tilewave as tw
from samples import assert_same, heights, noise, with_mask

xr = pytest.importorskip("xarray")

COORDINATES = {
    "time": np.array(["2024-01", "2024-02", "2024-05"], "datetime64[ns]"),
    "band": ["red", "nir"],
    "y": 900 - 30.0 * np.arange(6),
    "x": 100 + 30.0 * np.arange(8),
}
ORDERS = [("time", "band", "y", "x"), ("x", "time", "y", "band")]


def scene(order=ORDERS[0]):
    array = xr.DataArray(noise((3, 2, 6, 8), "uint16"), COORDINATES, name="scene", attrs={"source": "a test"})
    return array.assign_coords(height=(("y", "x"), noise((6, 8))), orbit=7).transpose(*order)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    ("recipe", "by_xarray"),
    [
        ("crop 2,1,4,3", lambda a: a.isel(x=slice(2, 6), y=slice(1, 4))),
        ("flip y crop 0,0,8,2", lambda a: a.isel(y=[5, 4])),
        ("pick t 2,0", lambda a: a.isel(time=[2, 0])),
        ("pick s -1", lambda a: a.isel(band=1)),
        ("pick s nir", lambda a: a.sel(band="nir")),
        ("project --axis t", lambda a: a.max("time", keep_attrs=True)),
        ("invert", lambda a: a.copy(data=65535 - a.values)),
        ("flip x as turned use @input pick t 1 use @turned", lambda a: a.isel(x=slice(None, None, -1))),
    ],
)
def test_a_result_has_the_coordinates_that_xarray_gives_it(recipe, by_xarray, order):
    xr.testing.assert_identical(tw.Pipeline.parse(recipe)(scene(order)), by_xarray(scene(order)))


@pytest.mark.parametrize("order", ORDERS)
def test_functions_find_the_axes_by_name(order):
    array = scene(order)
    expected = tw.gaussian(tw.Image(scene().values, axes="tsyx"), (1, 2))
    xr.testing.assert_identical(tw.gaussian(array, (1, 2)), scene().copy(data=np.asarray(expected)).transpose(*order))
    xr.testing.assert_identical(tw.crop(array, 2, 1, 4, 3), array.isel(x=slice(2, 6), y=slice(1, 4)))
    xr.testing.assert_equal(tw.pick(array, "t", 1), array.isel(time=1))
    xr.testing.assert_equal(tw.project(array, "min", "t"), array.min("time"))
    xr.testing.assert_equal(tw.sum(array, order.index("y")), array.sum("y"))


def test_the_samples_are_not_copied():
    array = scene(ORDERS[1])
    image = tw.Image(array)
    assert image.axes == "xtys" and np.shares_memory(image, array.values)


@pytest.mark.parametrize(
    ("dimensions", "axes"),
    [
        (("channel", "z", "y", "x"), "czyx"),
        (("lon", "lat"), "xy"),
        (("time", "northing", "easting"), "tyx"),
        (("Y", "X", "wavelength"), "yxz"),
        (None, "zyx"),
    ],
)
def test_dimensions_name_the_axes(dimensions, axes):
    array = xr.DataArray(noise((5,) * len(axes)), dims=dimensions)
    assert tw.Image(array).axes == axes and tw.invert(array).dims == array.dims


def test_axes_overrides_the_names_and_settles_a_clash():
    array = xr.DataArray(noise((2, 3, 5)), dims=("t", "time", "x"))
    with pytest.raises(ValueError, match="name the same axis"):
        tw.invert(array)
    assert tw.project(array, axes="zyx").dims == ("time", "x")


def test_coordinates_that_no_longer_hold_are_dropped():
    array = scene().assign_coords(crs=((), 0, {"GeoTransform": "85 30 0 915 0 -30", "name": "UTM"}))
    half = tw.resize(array, scale=0.5)
    assert half.x.values.tolist() == array.x.coarsen(x=2).mean().values.tolist()
    assert "height" not in half.coords and half.crs.attrs == {"name": "UTM"} != array.crs.attrs
    assert "x" not in tw.resize(array.assign_coords(x=np.arange(8) ** 2), scale=0.5).coords
    for moved in (tw.warp(array, rotate=10), tw.transpose(array)):
        assert set(moved.coords) == {"time", "band", "orbit", "crs"}
    assert set(tw.Pipeline().scan()(array).coords) == set(tw.select(array, gt=9).coords) == {"orbit", "crs"}


@pytest.mark.parametrize("attribute", ["_FillValue", "nodata", "missing_value"])
def test_nodata_is_honoured_and_kept_true(attribute):
    array = xr.DataArray(np.int16([[-9999, 1, 20]]), dims=("y", "x"), attrs={attribute: -9999, "valid_max": 20})
    assert tw.sum(array) == 21
    assert tw.add(array, 1).values.tolist() == [[-9999, 2, 21]] and tw.add(array, 1).attrs == {attribute: -9999}
    stretched = tw.stretch(array, dtype="uint8")
    assert stretched.values.tolist() == [[0, 1, 255]] and stretched.attrs == {attribute: 0}


def test_an_image_inside_keeps_its_meaning():
    array = xr.DataArray(heights(), dims=("y", "x"))
    assert tw.sum(array) == 141
    assert tw.Image(array[:, 1:]).metadata == heights()[:, 1:].metadata


def test_a_decoded_array_has_nan_for_nodata():
    stored = xr.Dataset({"h": (("y", "x"), np.int16([[-9999, 1, 20]]), {"_FillValue": -9999})})
    assert tw.sum(xr.decode_cf(stored).h) == 21


def test_scale_and_offset_stay_only_while_they_hold():
    array = xr.DataArray(np.int16([[2, 4]]), dims=("y", "x"), attrs={"scale_factor": 0.5, "add_offset": -10})
    assert tw.flip(array, "x").attrs == array.attrs
    assert tw.calibrate(array).values.tolist() == [[-9, -8]]
    assert tw.calibrate(array).attrs == tw.stretch(array).attrs == {}


def test_operands_are_matched_by_name_and_must_be_aligned():
    array = scene()
    dark = array.isel(time=0, band=0, drop=True).T // 2
    expected = tw.subtract(array.values, dark.values.T)
    assert_same(tw.subtract(array, dark), expected)
    assert_same(pickle.loads(pickle.dumps(tw.Pipeline().subtract(dark)))(array), expected)
    assert_same(tw.select(array, mask=scene(ORDERS[1]) > 9000), array.values[array.values > 9000])
    with pytest.raises(ValueError, match=r"other coordinates along x: 100\.0 to 310\.0, and 130\.0"):
        tw.subtract(array, dark.assign_coords(x=dark.x + 30))


@pytest.mark.parametrize("bands", [2, 3, 4, 7])
def test_bands_given_first_are_written_as_bands(bands, tmp_path):
    tifffile = pytest.importorskip("tifffile")
    names = [f"B{number}" for number in range(bands)]
    array = xr.DataArray(noise((bands, 6, 8), "uint16"), {"band": names}, ("band", "y", "x"), attrs={"nodata": 9})
    tw.write(tmp_path / "scene.tif", array)
    with tifffile.TiffFile(tmp_path / "scene.tif") as file:
        assert [page.samplesperpixel for page in file.pages] == [bands]
    found = tw.read(tmp_path / "scene.tif")
    assert (found.alpha, found.nodata, found.metadata["band_names"]) == (False, 9, names)
    assert_same(found, array.transpose("y", "x", "band"))


def test_an_array_of_blocks_stays_one():
    twd = pytest.importorskip("tilewave.dask")
    array = scene(ORDERS[1])
    smooth = twd.gaussian(array.chunk(x=3, band=1), 1)
    assert smooth.chunks is not None
    xr.testing.assert_identical(smooth.compute(), tw.gaussian(array, 1))


@pytest.fixture(params=["function", "pipeline", "name", "blocks"])
def subtract(request):
    return {
        "function": tw.subtract,
        "pipeline": lambda first, second: tw.Pipeline().subtract(second)(first),
        "name": lambda first, second: tw.Pipeline().with_(other=second).subtract("@other")(first),
        "blocks": lambda first, second: pytest.importorskip("tilewave.dask").subtract(first.chunk(2), second).compute(),
    }[request.param]


def test_dimensions_of_any_name_are_paired_as_xarray_pairs_them(subtract):
    cube = xr.DataArray(noise((3, 3, 3)) / 1, dims=("level", "row", "col"))
    for first, second in [(cube[0], cube[0].T), (cube, cube.mean("col")), (cube, cube[:, 0, 0]), (cube, cube.T)]:
        xr.testing.assert_identical(subtract(first, second), first - second)


def test_other_dimensions_and_other_coordinates_are_refused(subtract):
    array = scene()
    with pytest.raises(ValueError, match="has the dimension member"):
        subtract(array.rename(time="depth"), array.rename(time="member"))
    with pytest.raises(ValueError, match="other coordinates along y"):
        subtract(array, array.isel(y=slice(None, None, -1)))
    assert not subtract(array, array.rename(y="lat", x="lon")).any()


def test_a_pipeline_aligns_an_operand_with_the_image_that_it_meets():
    array = scene()
    assert not tw.Pipeline().flip("y").subtract(array.isel(y=slice(None, None, -1)))(array).any()
    with pytest.raises(ValueError, match="other coordinates along y"):
        tw.Pipeline().flip("y").subtract(array)(array)


def test_units_stay_only_with_the_calibration_that_gives_them():
    attributes = {"scale_factor": 0.5, "add_offset": -10, "units": "K"}
    array = xr.DataArray(np.int16([[2, 4], [4, 8]]), dims=("y", "x"), attrs=attributes)
    assert tw.mean(array, 0).attrs == attributes and tw.calibrate(tw.mean(array, 0)).values.tolist() == [-8.5, -7]
    assert tw.calibrate(array).attrs == {"units": "K"}
    for changed in (tw.sum(array, 0), tw.stddev(array, 0), tw.add(array, 1)):
        assert "units" not in changed.attrs
        with pytest.raises(ValueError, match="calibrat"):
            tw.calibrate(changed)


@pytest.mark.parametrize(
    "attributes",
    [
        {"_FillValue": -1, "missing_value": -2},
        {"missing_value": np.int16([-1, -2])},
        {"nodata": -2, "nodatavals": (-1,)},
    ],
)
def test_every_stated_marker_is_missing(attributes):
    array = xr.DataArray(np.int16([5, -1, -2]), attrs=attributes)
    assert tw.sum(array) == 5 and tw.sum(tw.add(array, 1)) == 6


@pytest.mark.parametrize("hide", [with_mask, np.ma.masked_array])
def test_an_operands_mask_becomes_a_marker_that_no_valid_result_has(hide):
    found = tw.add(xr.DataArray(np.uint8([[1, 1, 1]])), hide(np.uint8([[254, 7, 0]]), [[False, True, False]]))
    assert tw.select(found).values.tolist() == [255, 1]


def test_bands_with_different_markers_are_refused():
    with pytest.raises(ValueError, match="different nodatavals"):
        tw.sum(scene().assign_attrs(nodatavals=(0, 9)))


def test_an_images_arithmetic_with_a_dataarray_keeps_its_missing_samples():
    assert tw.sum(heights() * xr.DataArray(np.full((2, 3), 2), dims=("y", "x"))) == 282
