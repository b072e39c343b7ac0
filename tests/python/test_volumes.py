"""Warps and resizing in three dimensions, deskewing, and the further interpolations."""

import numpy as np
import pytest
import tilewave as tw
from numpy.testing import assert_allclose, assert_array_equal
from samples import assert_rounded, assert_same, noise, place_at, shared

ndimage = pytest.importorskip("scipy.ndimage")
SPACING = {"spacing_x": 0.25, "spacing_y": 0.25, "spacing_z": 1.0, "unit": "um"}


def spacing_of(image):
    return [image.metadata.get(f"spacing_{axis}") for axis in "zyx"]


def turn(angles, scale=1.0, shift=(3.3, -2.1, 1.7)):
    from scipy.spatial.transform import Rotation

    return np.column_stack([scale * Rotation.from_rotvec(angles).as_matrix(), shift])


def warped(values, matrix, shape, order=1, **options):
    inverse = np.linalg.inv(np.vstack([matrix, [0, 0, 0, 1]]))
    places = np.tensordot(inverse[:3, :3], np.indices(shape)[::-1] + 0.5, 1) + inverse[:3, 3, None, None, None]
    return ndimage.map_coordinates(
        values.astype("float64"), places[::-1] - 0.5, order=order, **{"mode": "grid-constant", **options}
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "float32", "int32", "float64"])
@pytest.mark.parametrize(
    ("angles", "scale"), [((0, 0, 0.3), 1), ((0.2, -0.4, 0.9), 1.3), ((0, 0.5, 0), 0.21), ((0, 0, 0), 1)]
)
def test_a_warp_is_scipys(dtype, angles, scale, device):
    values, matrix = noise((21, 50, 96), dtype), turn(angles, scale)
    if dtype == "int32":
        values >>= 16
    found = tw.warp(values, matrix, size=(101, 45, 19), fill=5, device=device)
    assert_rounded(found, warped(values, matrix, (19, 45, 101), cval=5), dtype, 0.55)
    assert_rounded(
        tw.warp(values, matrix, border="edge", device=device),
        warped(values, matrix, values.shape, mode="nearest"),
        dtype,
        0.55,
    )
    nearest = tw.warp(values, matrix, interpolation="nearest", device=device)
    assert (nearest == warped(values, matrix, values.shape, order=0)).mean() > 0.9999


def test_a_quarter_turn_that_fits_is_exact_and_turns_the_spacing(device):
    image = tw.Image(noise((5, 7, 9), "int64"), metadata=SPACING | {"classes": True})
    found = tw.warp(
        image, [[0, 0, 1, 99], [0, 1, 0, 0], [-1, 0, 0, 0]], size="fit", interpolation="linear", device=device
    )
    assert_same(found, np.asarray(image).transpose(2, 1, 0)[::-1])
    assert spacing_of(found) == [0.25, 0.25, 1] and found.metadata["classes"]
    with pytest.warns(UserWarning, match="spacing is dropped"):
        assert spacing_of(tw.warp(image, turn((0, 0.3, 0)))) == [None] * 3


def test_a_warp_mixes_only_valid_samples_and_weighs_by_alpha(device):
    values, matrix = noise((8, 20, 30), "int16") % 999, turn((0.1, 0.2, 0.3))
    valid = noise(values.shape) > 40
    found = np.asarray(tw.warp(tw.Image(np.where(valid, values, -1), nodata=-1), matrix, device=device))
    shown = warped(valid, matrix, values.shape, order=0) > 0
    wanted = warped(values * valid, matrix, values.shape) / np.maximum(warped(valid, matrix, values.shape), 1e-30)
    assert_rounded(found, np.where(shown, wanted, -1), "int16")

    pixels = noise((8, 20, 30, 4))
    alpha = warped(pixels[..., 3], matrix, values.shape)
    red = warped(pixels[..., 0] * pixels[..., 3].astype(float), matrix, values.shape) / np.maximum(alpha, 1e-30)
    found = tw.warp(pixels, matrix, device=device)
    assert_rounded(found[..., 3], alpha, "uint8")
    assert_rounded(found[..., 0][alpha > 1], red[alpha > 1], "uint8", 0.52)


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ((4, 5, 6), {"matrix": [1, 2, 3, 0, 0.1, 0.2, 0.3, 0, 0, 0, 1, 0]}, "singular"),
        ((4, 5, 6), {"matrix": [1] * 9}, "6 or 12"),
        ((5, 6), {"matrix": np.eye(3, 4)}, "no axis z"),
        ((4, 5, 6), {"matrix": 1e-9 * np.eye(3, 4)}, "is the most"),
        ((4, 5, 6), {"rotate": 3, "size": (4, 4, 4)}, "twelve"),
    ],
)
def test_a_bad_warp_is_refused_before_any_work(shape, options, cause):
    with pytest.raises(ValueError, match=cause):
        tw.warp(tw.lazy(noise(shape)), **options)


BEADS = np.array([[9.0, 3.0, 3.2], [12.5, 5.5, 4.6], [11.8, 2.0, 2.1]])


def slanted_beads(angle, step, pixel):
    """Round beads as a light sheet sees them. Their places are along the sheet, beside it and across it."""
    plane, y, x = np.indices((50, 80, 110))
    radians = np.radians(angle)
    places = np.stack([x * pixel + plane * step * np.cos(radians), y * pixel, plane * step * np.sin(radians)], -1)
    return sum(np.exp(-((places - bead) ** 2).sum(-1) / (2 * 0.4**2)) for bead in BEADS).astype("float32")


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("coverslip", [False, True])
def test_slanted_beads_become_round_at_their_true_places(coverslip, axis, device):
    angle, step, pixel = 31.8, 0.3, 0.1
    values = slanted_beads(angle, step, pixel)
    known = {"spacing_x": pixel, "spacing_y": pixel, "spacing_z": step, "unit": "um"}
    found = tw.deskew(
        tw.Image(values if axis == "x" else values.swapaxes(1, 2), metadata=known),
        angle,
        coverslip=coverslip,
        axis=axis,
        device=device,
    )
    sine, cosine = np.sin(np.radians(angle)), np.cos(np.radians(angle))
    assert spacing_of(found) == pytest.approx([pixel if coverslip else step * sine, pixel, pixel])
    samples = np.asarray(found) if axis == "x" else np.asarray(found).swapaxes(1, 2)
    places = (np.indices(samples.shape) * np.reshape(spacing_of(found), (3, 1, 1, 1)))[::-1].reshape(3, -1).T
    level = np.array([[cosine, 0, sine], [0, 1, 0], [-sine, 0, cosine]])
    for bead in BEADS @ level.T + [0, 0, 109 * pixel * sine] if coverslip else BEADS:
        near = np.linalg.norm(places - bead, axis=1) < 1.6
        weights = samples.ravel()[near]
        assert_allclose(np.average(places[near], 0, weights), bead, atol=0.01)
        widths = np.sqrt(np.linalg.eigvalsh(np.cov(places[near].T, aweights=weights, bias=True)))
        assert_allclose(widths, 0.4, rtol=0.02)


def test_a_negative_angle_shears_the_other_way():
    values = noise((6, 9, 20), "uint16")
    shear = {"spacing": (4, 1, 1)}
    found = tw.deskew(values, 60, **shear)
    assert_same(found, np.stack([np.pad(plane, [(0, 0), (2 * z, 10 - 2 * z)]) for z, plane in enumerate(values)]))
    assert_same(tw.deskew(values[..., ::-1], -60, **shear), found[..., ::-1])
    with pytest.raises(ValueError, match="no spacing along z"):
        tw.deskew(values, 30)


def along(values, axis, length):
    """The area average if it shrinks, and linear if it grows."""
    old = values.shape[axis]
    if length <= old:
        fine = np.repeat(np.moveaxis(values, axis, 0), length, 0)
        return np.moveaxis(fine.reshape(length, old, *fine.shape[1:]).mean(1), 0, axis)
    return np.apply_along_axis(
        lambda line: np.interp((np.arange(length) + 0.5) * old / length - 0.5, np.arange(old), line), axis, values
    )


def resized(values, shape):
    for axis, length in enumerate(shape):
        values = along(values.astype("float64"), axis, length)
    return values


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "int32"])
@pytest.mark.parametrize("shape", [(25, 20, 40), (3, 47, 13), (1, 7, 90)])
def test_a_volume_is_resized_and_rounded_once(shape, dtype, device):
    values = noise((10, 20, 40), dtype)
    assert_rounded(tw.resize(values, shape[::-1], device=device), resized(values, shape), dtype)
    places = [(2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(values.shape, shape, strict=True)]
    assert_same(tw.resize(values, shape[::-1], interpolation="nearest", device=device), values[np.ix_(*places)])


def test_isotropic_scales_and_fit():
    image = tw.Image(noise((5, 2, 30, 40)), axes="zcyx", metadata=SPACING | {"spacing_y": 0.5})
    found = tw.resize(image, isotropic=True)
    assert (found.shape, spacing_of(found)) == ((20, 2, 60, 40), [0.25] * 3)
    assert_same(tw.Pipeline.parse("resize --scale 4,2,1")(image), found)
    assert tw.resize(image, fit=10).shape == (5, 2, 8, 10)
    with pytest.raises(ValueError, match="needs the image's spacing"):
        tw.resize(np.asarray(image), isotropic=True)
    spots = tw.read(shared("meaning/neubias_xyz_16bit__spots.tif"))
    found = tw.resize(spots, isotropic=True)
    assert spacing_of(found) == pytest.approx([min(spacing_of(spots))] * 3, rel=0.01)


def test_a_volume_with_nodata_is_made_from_its_valid_samples(device):
    values = noise((6, 8, 10), "int16") % 999
    valid = noise(values.shape) > 120
    found = tw.resize(tw.Image(np.where(valid, values, -1), nodata=-1), (5, 4, 12), device=device)
    wanted = resized(values * valid, (12, 4, 5)) / np.maximum(resized(valid, (12, 4, 5)), 1e-30)
    assert_rounded(found, np.where(np.repeat(resized(valid, (6, 4, 5)), 2, 0) > 0, wanted, -1), "int16")


def by_pillow(plane, size, name):
    pillow = pytest.importorskip("PIL.Image")
    kind = pillow.Resampling.BICUBIC if name == "cubic" else pillow.Resampling.LANCZOS
    return np.asarray(pillow.fromarray(plane.astype("float32")).resize(size, kind), float)


@pytest.mark.parametrize("name", ["cubic", "lanczos"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("size", [(900, 210), (131, 33), (300, 101), (2, 1), (450, 70)])
def test_cubic_and_lanczos_are_pillows(size, dtype, name, device):
    values = noise((70, 300), dtype)
    assert_rounded(tw.resize(values, size, interpolation=name, device=device), by_pillow(values, size, name), dtype)


def test_lanczos_of_a_photograph_with_alpha_and_of_a_map_with_a_gap(device):
    photo = np.asarray(tw.read(shared("samples/chelsea.png")))
    alpha = np.broadcast_to(np.linspace(60, 200, photo.shape[1]).astype("uint8"), photo.shape[:2])
    weights = by_pillow(alpha, (200, 150), "lanczos")
    wanted = [by_pillow(photo[..., i] * alpha.astype(float), (200, 150), "lanczos") / weights for i in range(3)]
    found = tw.resize(np.dstack([photo, alpha]), (200, 150), interpolation="lanczos", device=device)
    assert_rounded(found, np.dstack([*wanted, weights]), "uint8")

    heights = photo[..., 0].astype("float32")
    gapped = tw.Image(heights.copy(), nodata=-1, metadata={"geotiff": place_at(0, 0)})
    gapped[100:120, 100:120] = -1
    found, linear = (
        np.asarray(tw.resize(gapped, scale=2, interpolation=how, device=device)) for how in ("cubic", "linear")
    )
    assert_array_equal(np.isnan(found), np.isnan(linear))
    assert_allclose(found[:190], by_pillow(heights, found.shape[::-1], "cubic")[:190], atol=1e-3)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "uint64"])
@pytest.mark.parametrize("shape", [(3, 5, 10), (4, 7, 9), (12, 20, 11)])
def test_the_mode_is_the_commonest_valid_value_and_the_least_of_several(shape, dtype, device):
    values = (noise((6, 20, 30)) % 5).astype(dtype)
    values[:2, :4, :4] = 3
    found = np.asarray(tw.resize(tw.Image(values, nodata=3), shape[::-1], interpolation="mode", device=device))
    owners = [(2 * np.arange(old) + 1) * new // (2 * old) for old, new in zip(values.shape, shape, strict=True)]
    for place in np.ndindex(shape):
        cell = [
            np.flatnonzero(owner == at) if new < len(owner) else [(2 * at + 1) * len(owner) // (2 * new)]
            for owner, at, new in zip(owners, place, shape, strict=True)
        ]
        counts = np.bincount(values[np.ix_(*cell)].astype(int).ravel(), minlength=5) * [1, 1, 1, 0, 1]
        assert found[place] == (counts.argmax() if counts.any() else 3)
