"""`slope` and `hillshade` of planes whose answers are known, and beside gdaldem."""

import shutil
import subprocess

import numpy as np
import pytest
import tilewave as tw
from numpy.testing import assert_allclose, assert_array_equal
from samples import place_at


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
@pytest.mark.parametrize(
    ("step", "options"),
    [("slope", {}), ("hillshade", {}), ("hillshade", {"azimuth": 80, "altitude": 20, "z_factor": 3})],
)
def test_terrain_is_gdaldems(step, options, dtype, tmp_path):
    if shutil.which("gdaldem") is None:
        pytest.skip("gdaldem is absent")
    random = np.random.default_rng(4)
    heights = (2000 + 300 * tw.gaussian(random.standard_normal((120, 170)), 3)).astype(dtype)
    heights[random.random(heights.shape) < 0.03] = -9999
    place = place_at(431250, 5012340) | {"pixel_scale": [30, 20, 0]}
    tw.write(tmp_path / "dem.tif", tw.Image(heights, nodata=-9999, metadata={"geotiff": place}))
    flags = {"azimuth": "-az", "altitude": "-alt", "z_factor": "-z"}
    words = [word for key, value in options.items() for word in (flags[key], str(value))]
    subprocess.run(["gdaldem", step, "-q", "-compute_edges", *words, "dem.tif", "o.tif"], cwd=tmp_path, check=True)
    wanted, found = tw.read(tmp_path / "o.tif"), getattr(tw, step)(tw.read(tmp_path / "dem.tif"), **options)
    assert found.dtype == wanted.dtype and found.metadata["geotiff"] == place | found.metadata["geotiff"]
    assert_array_equal(found.nodata, np.nan if step == "slope" else 0)
    wanted = np.where(heights == -9999, found.nodata, np.asarray(wanted))
    assert_allclose(np.asarray(found, float), wanted, rtol=0, atol=2e-3 if step == "slope" else 1)
    assert step == "slope" or (np.asarray(found) == wanted).mean() > 0.99


@pytest.mark.parametrize("grid", [(10, 0, 0, -10), (10, 0, 0, 10), (6, 8, 8, -6), (10, 5, 0, -10)])
def test_north_is_the_maps(grid, device):
    a, b, c, d = grid
    row, column = np.mgrid[:20, :30]
    east, north = a * column + b * row, c * column + d * row
    place = {"transformation": [a, b, 0, 0, c, d, 0, 0, *[0] * 7, 1], "keys": place_at(0, 0)["keys"]}
    land = tw.Image(0.6 * east + 0.8 * north, metadata={"geotiff": place})
    assert_allclose(np.asarray(tw.slope(land, device=device))[1:-1], 45, rtol=1e-6)
    downhill = np.degrees(np.arctan2(-0.6, -0.8))
    for azimuth, shade in [(downhill, 255), (downhill + 180, 1), (downhill + 90, 128)]:
        found = np.asarray(tw.hillshade(land, azimuth=azimuth, device=device))
        assert (found[1:-1] == shade).all()


def test_a_grid_in_degrees_is_in_metres_at_each_latitude(device):
    keys = [1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326]
    known = {"geotiff": {"pixel_scale": [1, 1, 0], "tie_points": [0, 0, 0, 0, 90, 0], "keys": keys}}
    land = tw.Image(np.tile(np.arange(5.0) * 54_954, (100, 1)), metadata=known)
    found = np.asarray(tw.slope(land, device=device))
    assert [found[29, 2], found[89, 2]] == pytest.approx([45, np.degrees(np.arctan(54_954 / 111_315))], abs=2e-3)


def test_chunks_leave_no_seams(device):
    land = np.random.default_rng(5).standard_normal((3, 700, 900), np.float32)
    for step in (tw.slope, tw.hillshade):
        wanted = [step(plane, spacing=2, device="cpu") for plane in land]
        assert_array_equal(step(land, spacing=2, device=device, memory="1M"), wanted)


def test_heights_are_calibrated_first():
    known = {"geotiff": place_at(0, 0), "calibrations": [{"scale": 0.1, "offset": 5}]}
    land = tw.Image(np.tile(np.arange(4, dtype="uint16") * 300, (3, 1)), metadata=known)
    assert_allclose(np.asarray(tw.slope(land))[1], 45, rtol=1e-6)


def test_what_is_unknown_or_wrong_is_said():
    with pytest.warns(UserWarning, match="no pixel size"):
        assert tw.slope(np.ones((1, 1))).tolist() == [[0]]
    with pytest.raises(ValueError, match="from 0 to 90"):
        tw.hillshade(np.ones((3, 3)), altitude=100)
    with pytest.raises(ValueError, match="axes y and x"):
        tw.slope(np.ones(3))
