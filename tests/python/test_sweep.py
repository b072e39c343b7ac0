"""An image with every kind of meaning goes through each registered step and each format.

A step is run by its example, and must keep everything that the tables here do not list for it. So a new step, a new
format and a new field of the metadata each fail here until they keep the meaning, or are listed.
"""

import re
import warnings
from pathlib import Path

import numpy as np
import pytest
import tilewave as tw
from samples import assert_same, centres_of, noise, place_at
from tilewave._signatures import STEP_FORMS

LENGTHS = {"t": 2, "z": 2, "c": 2, "y": 530, "x": 740, "s": 3}
VOID = {"y": slice(230, 270), "x": slice(400, 460)}

#: A little-endian header, and a directory with one entry: the camera's maker.
EXIF = b"II*\0\x08\0\0\0\x01\0\x0f\x01\x02\0\x04\0\0\0Any\0\0\0\0\0"
RAMP = [(257 * level, 0, 257 * (255 - level)) for level in range(256)]
METADATA = {
    "spacing_x": 0.5,
    "spacing_y": 0.5,
    "spacing_z": 2.0,
    "spacing_t": 0.25,
    "unit": "um",
    "time_unit": "ms",
    "channels": [{"name": "DAPI", "colour": (0, 0, 255)}, {"name": "GFP", "colour": (0, 255, 0)}],
    "displays": [{"range": (10, 200)}, {"range": (20, 220)}],
    "band_names": ["near", "middle", "far"],
    "calibrations": [{"scale": scale, "offset": -10, "unit": "K"} for scale in (0.5, 0.25, 2)],
    "classes": True,
    "items": [{"name": "SENSOR", "value": "a <b> & c"}],
    "icc_profile": bytes(16) + b"RGB " + bytes(range(200)),
    "geotiff": place_at(431250, 5012340),
    "exif": EXIF,
    "xmp": '<x:xmpmeta xmlns:x="adobe:ns:meta/"></x:xmpmeta>',
}
#: The fields of the library's metadata that exclude some of those above, and so have an image of their own.
RARER = {
    "band_displays": (
        "yxs",
        {"band_displays": [{"range": (10, high)} for high in (99, 150, 200)], "band_roles": ["gray"] * 3},
    ),
    "displays": ("yx", {"displays": [{"colours": RAMP, "is_palette": True}], "classes": True}),
    "band_roles": ("yxs", {"band_roles": ["gray"] * 3}),
    "stored_alpha": ("yxs", {"premultiplied": True}),
    "mask": ("yx", {"mask": {"width": 740, "height": 530, "edges": np.int64([5, 9]).tobytes()}}),
    "is_mask": ("yx", {"is_mask": True}),
    "plane_labels": ("zyx", {"plane_labels": ["first", "second"]}),
    "colour_chunks": ("yxs", {"colour_chunks": b"\0\0\0\x01sRGB\0\xae\xce\x1c\xe9"}),
}


def image_with(axes, metadata, dtype="uint8", samples=3, **meaning):
    values = (noise([{**LENGTHS, "s": samples}[axis] for axis in axes]) % 180 + 30).astype(dtype)
    if "nodata" in meaning:
        values[tuple(VOID.get(axis, slice(None)) for axis in axes)] = meaning["nodata"]
    return tw.Image(values, axes=axes, metadata=metadata, **meaning)


@pytest.fixture(scope="module")
def everything():
    return image_with("tzcyxs", METADATA, "uint16", white=4095, nodata=9999)


def test_the_sweep_has_every_field_of_the_metadata():
    header = (Path(__file__).parents[2] / "include/tilewave/metadata.hpp").read_text()
    fields = set(re.findall(r"^  [\w:<> ]+ (\w+)(?:\{\}| = \w+);", header.partition("struct metadata {")[2], re.M))
    assert len(fields) > 10 and fields - {"spacing", "calibration_lost"} <= METADATA.keys() | RARER.keys()


# Steps.

BLENDS = {"classes"}
OTHER_VALUES = {"classes", "calibrations", "displays"}
#: What no longer holds after a step's example, and must be gone.
DROPS = {
    **dict.fromkeys(["gaussian", "mean_filter", "nl_means", "wiener"], BLENDS),
    **dict.fromkeys(["subtract", "divide", "cast", "calc"], OTHER_VALUES),
    **dict.fromkeys(["add", "multiply", "negate"], OTHER_VALUES - {"classes"}),
    **dict.fromkeys(["gamma", "invert", "light", "stretch", "threshold"], OTHER_VALUES),
    **dict.fromkeys(["convolve", "high_pass", "tophat", "laplacian", "gradient"], OTHER_VALUES),
    **dict.fromkeys(["clahe", "entropy_filter", "stddev_filter", "variance_filter"], OTHER_VALUES),
    "calibrate": {"classes", "displays"},
    "gray": {*OTHER_VALUES, "band_names"},
    "pick": {"icc_profile"},
    "project": {"spacing_z"},
}
#: What it makes of the rest.
LOSE_CALIBRATION = ["add", "multiply", "negate", "cast", "gamma", "gray", "invert", "light", "convolve", "tophat"]
CHANGES = {
    **{name: {"calibration_lost": True} for name in LOSE_CALIBRATION},
    "threshold": {"is_mask": True},
    "calibrate": {"calibrations": [{"scale": 1, "offset": 0, "unit": "K"}] * 3},
    "pick": {key: METADATA[key][::-1] for key in ("band_names", "calibrations")},
}
#: The result's white, if it is not the input's.
WHITES = {"add": 65535, "multiply": 65535, "subtract": 2**31 - 1, "negate": 2**31 - 1, "calibrate": 1, "clahe": 65535}
# These subtract or divide two images, which calibrates them first.
WHITES |= dict.fromkeys(["high_pass", "laplacian", "gradient", "divide", "calc"], 1)
WHITES |= dict.fromkeys(["entropy_filter", "stddev_filter", "variance_filter"], 1)
WHITES |= dict.fromkeys(["cast", "stretch", "threshold"], 255)
#: Those that `check_the_plane` follows.
OF_THE_PLANE = {"spacing_x", "spacing_y", "geotiff"}

FORMS = [form for form in STEP_FORMS if form.is_method and not form.flattens and not form.gives_table]
# Those of terrain take one band, and the last three leave the map or the bands. Each has tests of its own for this.
APART = ("slope", "hillshade", "deskew", "reslice", "composite")
STEPS = {form.name: form for form in FORMS if not form.finds_objects and form.name not in APART}
OBJECT_STEPS = {form.name: form for form in FORMS if form.finds_objects}


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    """Makes the files that an example reads: a kernel for a convolution, and else a plane of ones."""
    monkeypatch.chdir(tmp_path)

    def make(form, image):
        plane = [image.shape[image.axes.index(axis)] for axis in "yx"]
        for name in re.findall(r"\w+\.(?:npy|png|tif)\b", form.example) if form.name != "save" else []:
            tw.write(name, np.full((3, 3), 1 / 9) if form.name == "convolve" else np.ones(plane, np.uint8))
        return tw.Pipeline.parse("stack t @input" if form.name == "stack" else form.example)

    return make


def quietly(function, *given, **named):
    """The result, and the notes."""
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        return function(*given, **named), " ".join(str(note.message) for note in notes)


def missing_in(image):
    """For the first plane of the first band."""
    plane = np.asarray(image)[tuple(slice(None) if axis in "yx" else 0 for axis in image.axes)]
    plane = plane if image.axes.index("y") < image.axes.index("x") else plane.T
    return np.isnan(plane) if image.nodata != image.nodata else plane == image.nodata


def check_the_plane(source, result, name):
    """The void lies where it did on the earth, nothing far from it is missing, and the spacings fit the place."""
    east, north = centres_of(result)
    assert result.metadata["geotiff"]["keys"] == source.metadata["geotiff"]["keys"]
    steps = [np.hypot(east[at] - east[0, 0], north[at] - north[0, 0]) / 60 for at in [(0, 1), (1, 0)]]
    assert [result.metadata["spacing_x"], result.metadata["spacing_y"]] == pytest.approx(steps)
    if name == "fill_nodata":
        assert result.nodata is None
        return
    all_east, all_north = centres_of(source)
    inside = (all_east.min() < east) & (east < all_east.max()) & (all_north.min() < north) & (north < all_north.max())
    missing, void = missing_in(result) & inside, missing_in(source)
    assert missing.any()
    for found, given in [(east[missing], all_east[void]), (north[missing], all_north[void])]:
        assert found.mean() == pytest.approx(given.mean(), abs=20)
        assert -90 <= np.ptp(found) - np.ptp(given) <= 64 * 30


@pytest.mark.parametrize("order", ["tzcyxs", "sxczty"])
@pytest.mark.parametrize("name", STEPS)
def test_a_step_keeps_what_still_holds_and_nothing_else(name, order, everything, example_files):
    turned = np.einsum(f"tzcyxs->{order}", np.asarray(everything))
    source = tw.Image(turned, axes=order, white=4095, nodata=9999, metadata=METADATA)
    result, _ = quietly(example_files(STEPS[name], source), source)

    expected = {**source.metadata, **CHANGES.get(name, {})}
    assert result.metadata.keys() == expected.keys() - DROPS.get(name, set())
    for key in result.metadata.keys() - OF_THE_PLANE:
        assert result.metadata[key] == expected[key], key
    assert (result.axes, result.alpha) == (order.replace("z", "") if name == "project" else order, False)
    assert result.white == WHITES.get(name, 4095)
    check_the_plane(source, result, name)


@pytest.mark.parametrize("name", sorted(STEPS.keys() - {"pick"}))
def test_a_step_keeps_an_opaque_picture_opaque(name, example_files):
    source = image_with("zyxs", {}, samples=4)
    source[..., 3] = 255
    result, _ = quietly(example_files(STEPS[name], source), source)
    middle = np.asarray(result)[..., result.shape[-3] // 2, result.shape[-2] // 2, -1]
    assert result.alpha and (middle == result.white).all()


@pytest.mark.parametrize("name", STEPS)
def test_a_step_keeps_a_masks_pixels_missing(name, example_files):
    edges = np.int64([[row * 740 + VOID["x"].start, row * 740 + VOID["x"].stop] for row in range(530)[VOID["y"]]])
    known = {key: METADATA[key] for key in OF_THE_PLANE}
    source = image_with("zyxs", {**known, "mask": {"width": 740, "height": 530, "edges": edges.tobytes()}})
    result, _ = quietly(example_files(STEPS[name], source), source)
    check_the_plane(tw.cast(source, "f32"), tw.cast(result, "f32"), name)


@pytest.mark.parametrize("recipe", ["deskew --angle 30", "deskew --angle 30 --coverslip", "reslice xz", "reslice yz"])
def test_another_view_of_a_volume_keeps_all_but_its_place_on_the_map(recipe, everything):
    source = everything[..., :9, :8, :]
    result, notes = quietly(tw.Pipeline.parse(recipe), source)
    assert result.metadata.keys() == source.metadata.keys() - {"geotiff"} and "place on the earth" in notes
    for key in result.metadata.keys() - OF_THE_PLANE - {"spacing_z"}:
        assert result.metadata[key] == source.metadata[key], key
    assert (result.axes, result.white, result.nodata) == (source.axes, source.white, source.nodata)


def test_a_composite_keeps_where_the_pixels_lie_and_what_is_transparent(everything):
    result, _ = quietly(tw.composite, everything[..., 0])
    assert result.axes == "tzyxs" and not np.asarray(result)[:, :, VOID["y"], VOID["x"]].any()
    for key in [*OF_THE_PLANE, "spacing_z", "spacing_t", "unit"]:
        assert result.metadata[key] == everything.metadata[key], key
    picture = image_with("yxs", {}, "uint16", samples=4, white=510, alpha=True)
    picture[..., 3] *= 2
    shown = tw.composite(picture)
    assert shown.alpha and np.array_equal(np.asarray(shown)[..., 3], np.asarray(picture)[..., 3] // 2)


@pytest.mark.parametrize("name", OBJECT_STEPS)
def test_a_step_of_objects_keeps_where_the_pixels_lie(name, everything, example_files):
    source = everything[..., :64, :80, 0].transpose(4, 2, 1, 0, 3)
    result, _ = quietly(example_files(OBJECT_STEPS[name], source), source)
    is_picture = name in ("overlay", "colorize")
    assert (result.axes, result.shape[:5], result.nodata) == (source.axes + "s" * is_picture, source.shape, None)
    for key in [*OF_THE_PLANE, "spacing_z", "spacing_t", "unit", "channels"]:
        assert result.metadata[key] == source.metadata[key], key
    keeps_values = name in ("filter_objects", "expand_labels")
    assert ("calibrations" in result.metadata) == keeps_values
    assert ("classes" in result.metadata) == (
        keeps_values or name in ("label", "relabel", "watershed", "split_objects")
    )


# Formats.

PICTURE = {"spacing_x", "spacing_y", "unit", "icc_profile", "exif", "xmp"}
#: What a format has no room for must be named in a note, by one of these words.
WORDS = {
    "spacing_x": "resolution",
    "spacing_y": "resolution",
    "unit": "resolution",
    "spacing_z": "voxel|spacing",
    "spacing_t": "interval|spacing",
    "time_unit": "interval|spacing",
    "channels": "channel",
    "displays": "display|colour map",
    "band_displays": "colour map|palette",
    "band_names": "band",
    "band_roles": "band",
    "calibrations": "calibration|scale",
    "icc_profile": "profile",
    "geotiff": "geo",
    "colour_chunks": "colour space",
}
#: The axes and the type of an image that fits, and what the format must keep of it. None is everything.
FORMATS = {
    **dict.fromkeys(["tif", "tiff", "btf"], ("tzcyxs", "uint16", None)),
    **dict.fromkeys(["png", "jpg", "jpeg"], ("yxs", "uint8", PICTURE)),
    **dict.fromkeys(["ppm", "pnm", "pam", "npy"], ("yxs", "uint8", set())),
    "pfm": ("yxs", "float32", set()),
    "pgm": ("yx", "uint8", set()),
    "pbm": ("yx", "bool", set()),
}
#: The axes of an image that fits, and all that the format leaves out of it.
TILED_FORMATS = {
    "zarr": ("tzcyxs", {"icc_profile", "exif", "xmp"}),
    "ome.zarr": ("tzcyx", {"exif", "xmp"}),
    "cog": ("yx", set()),
}


def corner(image, axes):
    return image[tuple(slice(9) if axis in "yx" else slice(None) if axis in axes else 0 for axis in "tzcyxs")]


def test_the_sweep_has_every_format():
    with pytest.raises(ValueError, match="unheard") as raised:
        tw.write("image.unheard", noise((2, 2)))
    assert set(re.findall(r"\w+(?:\.\w+)?", str(raised.value).partition("one of")[2])) == {*FORMATS, *TILED_FORMATS}


@pytest.mark.parametrize("name", TILED_FORMATS)
def test_a_tiled_format_names_the_little_that_it_leaves_out(name, everything, tmp_path):
    axes, lost = TILED_FORMATS[name]
    source = corner(everything, axes)
    _, notes = quietly(tw.write, tmp_path / f"a.{name}", source)
    found = tw.read(tmp_path / f"a.{name}")

    assert_same(np.asarray(found).transpose([found.axes.index(axis) for axis in axes]), source)
    assert (found.white, found.nodata) == (source.white, source.nodata)
    assert found.metadata == {key: value for key, value in source.metadata.items() if key not in lost}
    assert [key for key in sorted(lost) if not re.search(WORDS.get(key, key), notes, re.I)] == []


@pytest.mark.parametrize("extension", FORMATS)
def test_a_format_keeps_what_it_has_room_for_and_names_the_rest(extension, everything, tmp_path):
    axes, dtype, kept = FORMATS[extension]
    source = corner(everything, axes)
    if kept is not None:
        source = tw.Image(np.asarray(source).astype(dtype), axes=axes, nodata=0, metadata=source.metadata)
    _, notes = quietly(tw.write, tmp_path / f"a.{extension}", source)
    found = tw.read(tmp_path / f"a.{extension}")

    assert (found.axes, found.shape, found.alpha) == (axes, source.shape, False)
    if extension not in ("jpg", "jpeg", "pbm"):
        assert_same(found, source)
    if kept is None:
        assert (found.white, found.nodata, found.metadata) == (source.white, source.nodata, source.metadata)
        return
    assert found.metadata.keys() == kept and found.nodata is None
    for key in kept & {"icc_profile", "exif", "xmp"}:
        assert found.metadata[key] == source.metadata[key], key
    lost = source.metadata.keys() - kept - {"spacing_z", "spacing_t", "time_unit"} | {"nodata"}
    assert [key for key in sorted(lost) if not re.search(WORDS.get(key, key), notes, re.I)] == []


@pytest.mark.parametrize("field", RARER)
def test_a_copy_keeps_the_rarer_fields(field, tmp_path):
    axes, metadata = RARER[field]
    source = image_with(axes, metadata, samples=4 if field == "stored_alpha" else 3)
    path = tmp_path / ("a.png" if field == "colour_chunks" else "a.tif")
    quietly(tw.write, path, source)
    assert tw.read(path).metadata == source.metadata
