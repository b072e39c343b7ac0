"""What NumPy does to an `Image` leaves it with a meaning that is true, or with none."""

import warnings

import numpy as np
import pytest
import tilewave as tw
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays
from samples import as_masked, assert_same, centres_of, elsewhere, heights, noise, place_at, with_mask

DYES = [{"name": "DAPI", "colour": (0, 0, 255)}, {"name": "GFP", "colour": (0, 255, 0)}]


def stack(axes="zcyx"):
    lengths = {"z": 5, "c": 2, "y": 6, "x": 7}
    known = {"spacing_x": 0.5, "spacing_y": 0.25, "spacing_z": 2.0, "channels": DYES, "geotiff": place_at(100, 900)}
    return tw.Image(noise([lengths[axis] for axis in axes], "uint16"), axes=axes, white=4095, metadata=known)


@pytest.mark.parametrize("axes", ["zcyx", "czyx", "yxzc"])
def test_a_slice_of_a_hyperstack_is_projected_along_z(axes):
    image = stack(axes)
    key = tuple(slice(1, 5) if axis == "y" else slice(None) for axis in axes)
    flat = tw.project(image[key])
    assert (flat.axes, flat.metadata["channels"]) == (axes.replace("z", ""), DYES)
    assert_same(flat, np.asarray(image)[key].max(axes.index("z")))


@pytest.mark.parametrize(
    ("by_numpy", "recipe"),
    [
        (lambda image: image[..., 1:5, 2:], "crop 2,1,5,4"),
        (lambda image: image[:, -1], "pick c 1"),
        (lambda image: image[::2], "pick z 0,2,4"),
        (lambda image: image[:, [1, 0]], "pick c 1,0"),
        (lambda image: image[np.arange(5) % 3 == 0], "pick z 0,3"),
        (lambda image: np.take(image, [1, 0], axis=1), "pick c 1,0"),
        (lambda image: np.flip(image, -1), "flip x"),
        (lambda image: image.swapaxes(2, 3), "transpose"),
        (lambda image: np.rot90(image, axes=(2, 3)), "flip x transpose"),
        (lambda image: np.squeeze(image[:, :1]), "pick c 0"),
        (lambda image: image[:, :1].reshape(5, 6, 7), "pick c 0"),
        (lambda image: next(iter(image)), "pick z 0"),
        (lambda image: np.split(image, 2, axis=2)[1], "crop 0,3,7,3"),
        (lambda image: image.view(), ""),
    ],
)
def test_a_view_means_what_the_steps_give(by_numpy, recipe):
    found, expected = by_numpy(stack()), tw.Pipeline.parse(recipe)(stack())
    assert (found.axes, found.white, found.metadata) == (expected.axes, 4095, expected.metadata)
    assert_same(found, expected)


@settings(max_examples=200)
@given(arrays.basic_indices((5, 2, 6, 7), allow_newaxis=True, min_dims=1, max_dims=6))
def test_each_sample_of_any_slice_keeps_its_axes_its_channel_and_its_place(key):
    image = stack()
    part = image[key]
    if part.size == 0:
        return
    sources = dict(zip("zcyx", (each[key] for each in np.indices(image.shape)), strict=True))
    for place, axis in enumerate(part.axes):
        assert [name for name, each in sources.items() if np.diff(each, axis=place).any()] in ([], [axis])
    assert part.metadata["channels"] == [DYES[c] for c in dict.fromkeys(sources["c"].flat)]
    east, north = centres_of(image)
    found = np.stack(centres_of(part), -1).reshape(-1, 2)
    assert set(map(tuple, found)) == set(
        zip(east[sources["y"], sources["x"]].flat, north[sources["y"], sources["x"]].flat, strict=True)
    )


def test_a_slice_shares_the_samples_and_not_the_description():
    image = stack()
    part = image[1:]
    part.metadata["channels"][0]["name"] = "other"
    assert np.shares_memory(part, image) and image.metadata["channels"][0]["name"] == "DAPI"
    assert type(image[0, 0, 0, 0]) is np.uint16


def test_letters_follow_their_axes():
    image = stack()
    assert np.moveaxis(image, 1, -1).axes == "zyxc"
    assert image[0, :, [1, 3]].axes == "ycx"
    assert (image[None].axes, image[0, 0][None].axes, image[0, 0][..., None].axes) == ("tzcyx", "zyx", "yxs")
    assert tw.Image(noise((4, 5)), axes="xy").T.axes == "yx"
    assert image[:0].axes == np.concatenate([image, image]).axes == "zcyx"


def test_uneven_positions_lose_what_no_longer_holds():
    image = stack()
    assert "spacing_z" not in image[[0, 1, 4]].metadata
    assert image[..., [0, 1, 4]].metadata.keys() == {"spacing_y", "spacing_z", "channels"}


def test_alpha_stays_only_while_it_is_the_last_sample():
    picture = tw.Image(noise((4, 5, 4)))
    assert [each.alpha for each in (picture[1:], picture[..., :3], picture[..., ::-1], picture[..., 3])] == [True] + [
        False
    ] * 3


@pytest.mark.parametrize(
    "function",
    [
        lambda image: np.roll(image, 1, -1),
        lambda image: np.sort(image),
        lambda image: image.argsort(),
        lambda image: image.cumsum(0),
        lambda image: image.mean(0),
        lambda image: image.std(0),
        lambda image: image.repeat(2, 1),
        lambda image: image.view(np.int16),
        lambda image: np.fft.fft2(image),
        lambda image: np.pad(image, 1),
        lambda image: image @ np.eye(7),
        lambda image: image * 1j,
    ],
)
def test_what_would_not_keep_the_meaning_is_bare(function):
    found = function(stack())
    assert type(found) is np.ndarray
    assert_same(found, function(np.asarray(stack())))


@pytest.mark.parametrize("dtype", ["int16", "int64", "float32", ">f8"])
@pytest.mark.parametrize(
    "function",
    [
        lambda a: a + 1,
        lambda a: 100 - a,
        lambda a: a * 0.5,
        lambda a: -a,
        lambda a: a * a,
        lambda a: a + np.ones((2, 3), a.dtype),
        lambda a: divmod(a, 7)[1],
        lambda a: np.clip(a, 5, 35),
        lambda a: np.round(a / 3, 1),
        lambda a: np.where(a > 25, a, a + 1),
        np.abs,
        np.log,
    ],
)
def test_arithmetic_keeps_the_axes_the_place_and_what_is_missing(function, dtype):
    image = heights(dtype)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        found = function(image)
    assert (found.axes, found.metadata) == ("yx", image.metadata)
    with np.errstate(all="ignore"):
        assert_same(tw.select(found), function(np.asarray(image)).ravel()[1:])


def test_a_valid_integer_does_not_turn_into_nodata():
    with pytest.warns(UserWarning, match="nodata value -9999 are -9998") as notes:
        lower = heights() - 10000
    assert lower[0].tolist() == [-9999, -9998, -9980] and notes[0].filename == __file__


def test_what_is_missing_in_either_operand_is_missing():
    other = tw.Image(np.uint8([[1, 1, 255], [1, 1, 1]]), nodata=255)
    for found in (heights() + other, other + heights(), tw.Image(np.ones((2, 3), np.int16)) * other + heights()):
        assert tw.select(found).tolist() == [2, 31, 41, 51]
    planes = heights() * np.int16([1, 2])[:, None, None]
    assert (planes.axes, tw.sum(planes)) == ("zyx", 3 * 141)


def test_equality_with_nodata_finds_the_missing_samples():
    image = heights()
    missing = image == image.nodata
    assert (missing.sum(), missing.nodata, missing.metadata) == (1, None, image.metadata)
    assert np.where(missing, 0, image).sum() == 141
    assert tw.sum(np.where(image > 35, image.nodata, image)) == 51


def test_changes_in_place_agree_with_the_whole_image():
    image = heights("float32")
    image[0] += 1
    image[:, 0] = image[:, 0] * 2
    image *= 2
    assert (image.nodata, image.tolist()) == (-9999, [[-9999, 4, 42], [120, 80, 100]])
    assert np.add(heights(), 1, out=image, where=[True, True, False]) is image
    assert image.tolist() == [[-9999, 2, 42], [31, 41, 100]]


def test_other_arrangements_keep_nodata():
    image = heights()
    for other in (
        image.ravel(),
        image.reshape(3, 2),
        image[np.ones((2, 3), bool)],
        image.T.flatten(),
        image.astype(np.uint16),
    ):
        assert tw.Pipeline().stats(other)["skipped"] == 1 and tw.sum(other) == 141
    assert "geotiff" not in image.reshape(3, 2).metadata
    assert tw.sum(np.stack([image, image])) == tw.sum(np.concatenate([image, image])) == 282


def test_scaled_values_have_a_bare_arrays_white():
    assert (tw.Image(noise((4, 5))) / 255).white == 1


def test_images_on_other_grids_do_not_combine_but_parts_of_one_do():
    image = heights()
    moved = elsewhere(image)
    for combine in (np.subtract, lambda a, b: np.where(b > 0, a, 0), lambda a, b: tw.select(a, mask=b)):
        with pytest.raises(ValueError, match=r"431250.*431280"):
            combine(image, moved)
    slope = image[:, 1:] - image[:, :-1]
    assert (slope.metadata, tw.select(slope).tolist()) == ({}, [19, 10, 10])


def test_axes_that_numpy_pairs_wrongly_get_a_warning():
    with pytest.warns(UserWarning, match="by position"):
        tw.Image(noise((2, 2, 3, 3)), axes="zcyx") + tw.Image(noise((2, 2, 3, 3)), axes="czyx")


def masked_file():
    return with_mask(np.uint8([[9, 1, 20], [30, 0, 255]]), [[True, False, False], [False] * 3])


@pytest.mark.parametrize("make", [heights, lambda: heights("float32"), masked_file])
@pytest.mark.parametrize(
    "arrange",
    [
        lambda a: np.vstack([a, a[::-1]]),
        lambda a: np.hstack([a, a]),
        lambda a: np.dstack([a, a[::-1]]),
        lambda a: np.stack([a, a], 1),
        lambda a: np.concatenate([a, a], None),
        lambda a: np.concatenate([a, np.zeros((1, 3), a.dtype)]),
        lambda a: np.append(a, a, 1),
        lambda a: np.column_stack([a, a]),
        lambda a: np.block([[a, a], [a, a]]),
        lambda a: np.pad(a, 1),
        lambda a: np.pad(a, 2, "edge"),
        lambda a: np.roll(a, 1),
        lambda a: np.tile(a, (2, 1, 2)),
        lambda a: np.delete(a, 1, 1),
        lambda a: np.broadcast_to(a, (2, 2, 3)),
        lambda a: a.repeat(2, 1),
        lambda a: a.take([0, 5]),
        lambda a: a.diagonal(),
        lambda a: a.reshape(3, 2),
        lambda a: a.T.flatten("A"),
    ],
)
def test_samples_that_are_joined_or_moved_stay_missing_or_valid(arrange, make):
    expected = as_masked(make())
    hidden = arrange(np.ascontiguousarray(expected.mask))
    found = arrange(make())
    assert_same(tw.select(found, indices=True), np.flatnonzero(~hidden))
    assert_same(tw.select(found), arrange(expected.data)[~hidden])


def test_parts_with_different_markers_are_joined_under_one():
    image, other = heights(), tw.Image(np.int16([[-9999, -1, 5]]), nodata=-1)
    assert tw.sum(np.stack([image, image / 1])) == 282
    assert tw.select(np.concatenate([image, other])).tolist() == [1, 20, 30, 40, 50, -9999, 5]
    assert as_masked(np.diff(image)).tolist() == [[None, 19], [10, 10]]
    assert (image * np.ma.masked_equal([[1, 1, 1], [1, 0, 2]], 0)).tolist() == [[None, 1, 20], [30, None, 100]]
    with pytest.raises(ValueError, match="would compute with missing samples"):
        np.pad(image, 1, "mean")


@pytest.mark.parametrize("axis", range(4))
def test_the_parts_of_an_image_join_into_that_image(axis):
    image = stack()
    found = np.concatenate(np.array_split(image, 2, axis), axis)
    assert (found.axes, found.white, found.metadata) == (image.axes, image.white, image.metadata)


def test_a_join_keeps_what_its_parts_agree_on():
    image, place = stack(), heights().metadata
    assert np.stack([image[:, 1], image[:, 0]], 1).metadata["channels"] == DYES[::-1]
    assert [np.stack([heights()] * 2, axis).axes for axis in (0, -1)] == ["zyx", "yxs"]
    assert np.stack([heights()] * 2).metadata == place
    assert np.hstack([heights()[0]] * 2).metadata == {}
    assert np.vstack([heights()] * 2).metadata == np.stack([heights(), elsewhere(heights())]).metadata == {}
    halves, tenths = (tw.Image(noise((2, 3)), metadata={"calibrations": [{"scale": each}]}) for each in (0.5, 0.1))
    assert_same(tw.calibrate(np.dstack([halves, tenths]))[..., 1], tw.calibrate(tenths))
    with pytest.raises(ValueError, match="calibrat"):
        tw.calibrate(np.vstack([halves, tenths]))


@pytest.mark.parametrize(
    ("function", "keeps_palette"),
    [
        (lambda a: np.where(a == 5, 1, a), True),
        (lambda a: np.concatenate([a, a]), True),
        (lambda a: np.pad(a, 1, "edge"), True),
        (lambda a: a * (a > 1), False),
        (lambda a: (a > 1) * a, False),
    ],
)
def test_classes_stay_classes(function, keeps_palette):
    palette = [{"colours": [(level, 0, 0) for level in range(256)], "is_palette": True}]
    found = function(tw.Image(noise((6, 7)) % 3 * 4 + 1, classes=True, metadata={"displays": palette}))
    assert set(np.asarray(tw.resize(found, scale=1.7)).flat) == set(np.asarray(found).flat)
    assert found.metadata.get("displays") == (palette if keeps_palette else None)


def test_arithmetic_between_two_images_applies_their_calibrations_first():
    lines = [{"scale": 0.5, "offset": -10.0}, {"scale": 2.0}]
    scene = tw.Image(np.uint16([[[30, 20], [0, 7]]]), axes="yxs", nodata=0, metadata={"calibrations": lines})
    red, near = scene[..., 0], scene[..., 1]
    assert_same(np.asarray((near - red) / (near + red)), np.float32([[35 / 45, np.nan]]))
    assert_same(np.asarray(near + red), np.asarray(tw.add(near, red)))
    assert (near > red).tolist() == [[True, False]]
    assert (near * 2).tolist() == [[40, 14]]
    with pytest.raises(ValueError, match="calibrate before"):
        near * 2 - red


def test_changed_values_have_lost_their_calibration_and_a_test_has_none_to_lose():
    image = tw.Image(np.uint8([[2, 8]]), metadata={"calibrations": [{"scale": 0.5}]})
    assert tw.multiply(image, image > 4).tolist() == tw.calibrate(np.where(image > 4, image, 0)).tolist() == [[0, 4]]
    with pytest.raises(ValueError, match="calibrat"):
        tw.calibrate((image > 4) * image)


def test_where_takes_nan_for_missing_and_a_missing_condition_for_false():
    image = heights()
    assert tw.sum(np.where(image > 25, image, np.nan)) == 120
    assert np.where(tw.threshold(image, 25), 1, 0).tolist() == [[0, 0, 0], [1, 1, 1]]


@pytest.mark.parametrize("make", [heights, lambda: heights() / 1, masked_file, lambda: tw.threshold(heights(), 10)])
@pytest.mark.parametrize(
    "test",
    [
        lambda a: a > 0,
        lambda a: a < 25,
        lambda a: a >= -(10**6),
        lambda a: a != 0,
        lambda a: a == 9,
        lambda a: a.astype(bool),
        lambda a: np.logical_and(a, a),
        lambda a: np.logical_or(a, False),
        np.logical_not,
        np.isfinite,
    ],
)
def test_a_missing_sample_passes_no_test(test, make):
    samples = as_masked(make())
    assert_same(test(make()), test(samples.data) & ~samples.mask)


def test_nan_as_nodata_is_found_in_the_usual_ways():
    image = heights() / 1
    assert np.isnan(image).tolist() == (image != image).tolist() == [[True, False, False], [False] * 3]
    assert np.logical_or(image, True).all()


WRITES = [
    lambda target, image: target.__setitem__(slice(None), image),
    lambda target, image: target.__iadd__(image),
    lambda target, image: np.copyto(target, image),
    lambda target, image: np.concatenate([image[:1], image[1:]], out=target),
    lambda target, image: tw.add(image, 0, out=target),
]


@pytest.mark.parametrize("make", [heights, masked_file])
@pytest.mark.parametrize("dtype", ["int16", "float32"])
@pytest.mark.parametrize("write", WRITES)
def test_missing_samples_that_are_written_stay_missing_or_are_refused(write, dtype, make):
    expected = as_masked(make()).tolist()
    whole = tw.Image(np.zeros((2, 3), dtype))
    write(whole, make())
    assert as_masked(whole).tolist() == expected
    planes = tw.Image(np.zeros((2, 2, 3), dtype), axes="zyx", nodata=-7)
    write(planes[1], make())
    assert as_masked(planes).tolist() == [[[0] * 3] * 2, expected]
    with pytest.raises(ValueError, match="no nodata to mark them with"):
        write(tw.Image(np.zeros((2, 2, 3), dtype), axes="zyx")[1], make())


def test_a_bare_array_takes_missing_samples_only_as_nan():
    total = np.zeros((2, 3))
    total += heights()
    assert np.isnan(total[0, 0]) and np.nansum(total) == 141
    with pytest.raises(ValueError, match="no nodata to mark them with"):
        np.add(heights(), 1, out=np.zeros((2, 3), np.int16))


def test_a_files_mask_stays_under_arithmetic_and_yields_to_a_value():
    image = masked_file()
    assert as_masked(~image).tolist() == [[None, 254, 235], [225, 255, 0]]
    assert as_masked(np.round(image // 2, -1)).tolist() == [[None, 0, 10], [20, 0, 130]]
    image[:1] += 1
    assert as_masked(image).tolist() == [[None, 2, 21], [30, 0, 255]]
    image[0, 0] = 7
    assert tw.sum(image) == 315


@pytest.mark.parametrize(
    ("function", "has_alpha"),
    [
        (lambda a: a.astype("uint16"), True),
        (lambda a: a.astype("float32"), True),
        (lambda a: a / 255, True),
        (lambda a: a * 1.0, True),
        (lambda a: a * np.uint16(257), True),
        (lambda a: np.where(a > 9, a, np.int32(9)), True),
        (lambda a: np.vstack([a, a]), True),
        (lambda a: np.pad(a, [(1, 1), (1, 1), (0, 0)], "edge"), True),
        (lambda a: 255 - a, False),
        (lambda a: a // 2, False),
        (lambda a: a.astype("int8"), False),
        (lambda a: a.copy().__imul__(np.uint8(2)), False),
    ],
)
def test_what_was_opaque_is_opaque_or_has_no_alpha(function, has_alpha):
    samples = np.dstack([noise((4, 5, 3)), np.full((4, 5), 255, np.uint8)])
    found = function(tw.Image(samples))
    assert_same(found, function(samples))
    if isinstance(found, tw.Image):
        assert found.alpha == has_alpha
    assert not has_alpha or (np.asarray(found)[..., 3] == getattr(found, "white", 255)).all()


def test_premultiplied_colours_do_not_leave_their_alpha():
    image = tw.Image(np.uint8([[[50, 20, 10, 51]] * 2]), metadata={"premultiplied": True})
    for key in (np.s_[..., :3], np.s_[..., 0], np.s_[..., [2, 1]]):
        with pytest.raises(ValueError, match="premultiplied"):
            image[key]
    with pytest.raises(ValueError, match="premultiplied"):
        np.delete(image, 3, 2)
    assert np.roll(image, 1, 1).metadata["premultiplied"]
    assert image[:, 1:].metadata["premultiplied"] and image[..., 3].tolist() == [[51, 51]]
    assert tw.cast(image, image.dtype)[0, 0, :3].tolist() == [250, 100, 50]
