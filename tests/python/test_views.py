"""Bounds, side views, slices, padding, stacks and composites."""

import numpy as np
import pytest
import tilewave as tw
from numpy.testing import assert_allclose, assert_array_equal
from samples import assert_same, centres_of, heights, noise, place_at, shared

SPACING = {"spacing_x": 0.25, "spacing_y": 0.5, "spacing_z": 2.0, "unit": "um"}


def test_bounds_keep_the_pixels_that_they_touch():
    land = tw.Image(noise((40, 50)), metadata={"geotiff": place_at(1000, 9000)})
    for bounds in [(1060, 8700, 1300, 8910), (1089, 8729, 1271, 8881)]:
        found = tw.crop(land, bounds=bounds)
        assert_same(found, land[3:10, 2:10])
        assert found.metadata == land[3:10, 2:10].metadata
    with pytest.warns(UserWarning, match="reach outside"):
        assert_same(tw.crop(land, bounds=(-5, 8700, 1300, 1e5)), land[:10, :10])
    steps = tw.Pipeline.parse("crop --bounds 1060,8700,1300,8910 flip y")
    assert_same(tw.Pipeline.parse(str(steps))(land), land[9:2:-1, 2:10])
    with pytest.raises(ValueError, match="whose own are 1000,7800,2500,9000"):
        tw.crop(land, bounds=(13, 45, 14, 46))
    with pytest.raises(ValueError, match="grid on the earth"):
        tw.crop(noise((4, 5)), bounds=(0, 0, 1, 1))
    with pytest.raises(ValueError, match="X,Y,W,H is missing"):
        tw.Pipeline.parse("crop")


def test_bounds_in_degrees_on_a_real_map():
    found = tw.crop(tw.read(shared("samples/rmnp-dem.tif")), bounds=(-105.7, 40.3, -105.6, 40.4))
    east, north = centres_of(found)
    half = np.array(found.metadata["geotiff"]["pixel_scale"][:2]) / 2
    assert_allclose([east.min(), east.max()], [-105.7, -105.6], rtol=0, atol=half[0])
    assert_allclose([north.min(), north.max()], [40.3, 40.4], rtol=0, atol=half[1])


@pytest.mark.parametrize(
    ("plane", "order", "spacing"), [("xz", (2, 1, 0, 3), [0.5, 2, 0.25]), ("yz", (3, 1, 0, 2), [0.25, 2, 0.5])]
)
def test_a_side_view_keeps_its_spacing(plane, order, spacing, device):
    image = tw.Image(noise((17, 2, 30, 45), "uint16"), axes="zcyx", metadata=SPACING)
    found = tw.reslice(image, plane, device=device)
    assert_same(found, np.asarray(image).transpose(order))
    assert (found.axes, [found.metadata[f"spacing_{axis}"] for axis in "zyx"]) == ("zcyx", spacing)


@pytest.mark.parametrize("text", ["2:7", "::2", "::-1", "-3:", ":-8:-3", "4:5", "7:2:-2,0,-1", "0,3:99", "-99:2"])
def test_slices_are_pythons(text):
    image = tw.Image(noise((10, 3, 5)), metadata=SPACING)
    pieces = [
        slice(*[int(each) if each else None for each in piece.split(":")]) if ":" in piece else int(piece)
        for piece in text.split(",")
    ]
    wanted = np.asarray(image)[np.hstack([np.arange(10)[piece] for piece in pieces])]
    assert_same(tw.Pipeline.parse(f"pick z {text}")(np.asarray(image)), wanted)
    assert_same(tw.pick(np.asarray(image), "z", pieces), wanted)
    if text == "::2":
        assert tw.pick(image, "z", np.s_[::2]).metadata["spacing_z"] == 4


@pytest.mark.parametrize(("text", "cause"), [("5:2", "takes nothing"), ("::0", "step of 0"), ("1:x", "slices such as")])
def test_a_bad_slice_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        tw.pick(noise((10, 3, 5)), "z", text)


@pytest.mark.parametrize(("border", "mode"), [("constant",) * 2, ("edge",) * 2, ("reflect", "symmetric")])
@pytest.mark.parametrize("margins", [(1, 2, 3, 4), (0, 0, 0, 5), (70, 41, 33, 0)])
def test_padding_is_numpys(margins, border, mode, device):
    values = noise((2, 9, 14, 3), "uint16")
    left, top, right, bottom = margins
    assert_same(
        tw.pad(values, margins, border=border, device=device),
        np.pad(values, [(0, 0), (top, bottom), (left, right), (0, 0)], mode),
    )


def test_padding_is_nodata_and_the_map_stays_where_it_is():
    found = tw.pad(heights(), (2, 1, 0, 0))
    assert_same(found, np.pad(np.asarray(heights()), [(1, 0), (2, 0)], constant_values=-9999))
    assert_array_equal(np.array(centres_of(found))[:, 1:, 2:], centres_of(heights()))
    assert np.asarray(tw.pad(heights(), (1, 0, 0, 0), fill=7))[:, 0].tolist() == [7, 7]


@pytest.mark.parametrize("axis", "tzcyxs")
def test_images_are_joined_along_an_axis_new_or_not(axis, device):
    parts = [noise((3, 20, 30), "uint16", seed) for seed in range(3)]
    found = tw.stack(tw.Image(parts[0]), axis, parts[1:], device=device)
    assert found.axes == "".join(each for each in "tzcyxs" if each in "zyx" + axis)
    assert_same(found, (np.concatenate if axis in "zyx" else np.stack)(parts, found.axes.index(axis)))


def test_a_stack_in_a_recipe_takes_names_and_files(tmp_path):
    plane = noise((20, 30))
    tw.write(tmp_path / "a.png", plane // 2)
    steps = tw.Pipeline.parse(f"invert stack z @input {tmp_path}/a.png stack z @input flip z")
    assert_same(tw.Pipeline.parse(str(steps))(plane), [plane, plane // 2, plane, 255 - plane])
    assert_same(tw.stack(plane, "z", [tw.invert(tw.lazy(plane))]).compute(), [plane, 255 - plane])


def test_a_stack_keeps_names_and_what_is_missing():
    def band(name, nodata):
        return tw.Image(
            np.int16([[nodata, 5]]), nodata=nodata, metadata={"band_names": [name], "geotiff": place_at(0, 0)}
        )

    found = tw.stack(band("red", -1), "s", band("nir", -9999))
    assert (found.nodata, found.metadata["band_names"], np.asarray(found).tolist()) == (
        -1,
        ["red", "nir"],
        [[[-1, -1], [5, 5]]],
    )
    scaled = tw.Image(np.int16([[10, 20]]), metadata={"calibrations": [{"scale": 0.5}]})
    assert np.asarray(tw.stack(scaled, "t", [tw.Image(np.int16([[10, 20]]))])).tolist() == [[[5, 10]], [[10, 20]]]

    every = np.ma.masked_array(np.arange(258).astype("uint8").reshape(2, -1), np.arange(258) > 256)
    found = tw.stack(every.data[::-1], "z", [every])
    assert_same(found.filled(9), np.ma.stack([every.data[::-1], every]).filled(9))


def test_tiles_of_a_map_are_joined_side_by_side():
    land = tw.Image(noise((4, 9)), metadata={"geotiff": place_at(1000, 9000)})
    assert tw.stack(land[:, :4], "x", land[:, 4:]).metadata == land.metadata
    with pytest.raises(ValueError, match="different grids"):
        tw.stack(land[:, 4:], "x", land[:, :4])


def test_data_arrays_are_paired_by_their_dimensions():
    xr = pytest.importorskip("xarray")
    first = xr.DataArray(noise((3, 3)), {"y": [0, 1, 2], "x": [5, 6, 7]})
    found = tw.stack(first, "t", [first.T])
    assert found.dims == ("time", "y", "x") and found[1].equals(first)
    with pytest.raises(ValueError, match="other coordinates along x"):
        tw.stack(first, "t", [first.assign_coords(x=[6, 7, 8])])
    series = found.assign_coords(time=[10, 20])
    assert tw.pick(series, "t", "::-1").time.values.tolist() == [20, 10]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (noise((4, 6, 2)), "agree along"),
        (tw.Image(noise((4, 5, 2), "int8"), axes="yxs"), "one type"),
        (tw.Image(noise((4, 5, 2)), axes="yxs", alpha=True), "alpha"),
        (tw.Image(noise((4, 5, 2)), axes="yxs", metadata={"band_names": ["b", "a"]}), "another order"),
        (tw.Image(noise((4, 5, 2)), axes="yxs", metadata={"spacing_x": 300, "unit": "nm"}), "spacing of 0.3 um"),
    ],
)
def test_images_that_cannot_be_stacked_are_refused_before_any_work(other, cause):
    first = tw.Image(noise((4, 5, 2)), axes="yxs", metadata={"band_names": ["a", "b"], "spacing_x": 0.25, "unit": "um"})
    with pytest.raises(ValueError, match=cause):
        tw.stack(tw.lazy(first), "t", [other])


def composite_of(channels, colours, percentiles=(0, 100)):
    total = 0
    for channel, colour in zip(channels, colours, strict=True):
        low, high = np.percentile(channel, percentiles)
        total = total + np.clip((channel - low) / (high - low), 0, 1)[..., None] * colour
    return np.minimum(total, 255)


def test_a_composite_adds_stretched_channels_in_their_colours(device):
    values = noise((2, 3, 30, 40), "uint16") >> np.uint16([0, 4, 7])[:, None, None]
    found = tw.composite(
        tw.Image(values, axes="zcyx", metadata=SPACING),
        ["magenta", "black", "#00a0FF"],
        percentiles=(2, 99),
        device=device,
    )
    assert (found.axes, found.dtype, found.metadata) == ("zyxs", np.uint8, SPACING)
    assert_allclose(
        np.asarray(found),
        composite_of(values.swapaxes(0, 1), [(255, 0, 255), (0, 0, 0), (0, 160, 255)], (2, 99)),
        atol=0.51,
    )
    assert_allclose(
        tw.composite(values[0], axes="cyx", device=device), composite_of(values[0], 255 * np.eye(3)), atol=0.51
    )
    assert np.asarray(tw.composite(heights()))[..., 0].tolist() == [[0, 0, 99], [151, 203, 255]]
    with pytest.raises(ValueError, match="2 colours, and the input has 3"):
        tw.composite(values, "red,green", axes="zcyx")
    with pytest.raises(ValueError, match="not a colour"):
        tw.composite(values, "red,green,bleu", axes="zcyx")


def test_a_composite_takes_the_files_own_colours():
    cells = tw.read(shared("meaning/neubias_xyc_16bit__nuclei_tubulin_crop.tif"))
    colours = [channel["colour"] for channel in cells.metadata["channels"]]
    assert_allclose(np.asarray(tw.composite(cells)), composite_of(np.asarray(cells), colours), atol=0.51)
