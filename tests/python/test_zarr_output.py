"""The stores that Tilewave writes, as other programs read them."""

import json
import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import tilewave as tw
from numpy.testing import assert_allclose, assert_array_equal
from samples import assert_same, noise, place_at, shared
from stores import contents_of, halved

zarr = pytest.importorskip("zarr")
tensorstore = pytest.importorskip("tensorstore")

pytestmark = pytest.mark.filterwarnings("ignore:its overviews are left out")

TYPES = [
    "bool",
    "uint8",
    "int8",
    "uint16",
    "int16",
    "uint32",
    "int32",
    "uint64",
    "int64",
    "float16",
    "float32",
    "float64",
]
CELLS = {
    "spacing_x": 0.25,
    "spacing_y": 0.5,
    "spacing_z": 2.0,
    "spacing_t": 0.125,
    "unit": "um",
    "time_unit": "ms",
    "channels": [{"name": 'DAPI "\x1b', "colour": (0, 0, 255)}, {"name": "GFP é", "colour": (0, 255, 0)}],
    "displays": [{"range": (10, 200)}, {"range": (20, 220)}],
}


def assert_all_read(path, expected, version=3):
    assert_same(zarr.open_array(path, mode="r")[...], expected)
    other = tensorstore.open({"driver": "zarr3" if version == 3 else "zarr", "kvstore": f"file://{path}"}).result()
    assert_same(other.read().result(), expected)
    assert_same(tw.read(path), expected)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("dtype", TYPES)
def test_each_type_and_codec_is_read_back(dtype, version, tmp_path, device):
    values = noise((5, 33, 41), dtype)
    values[1] = 0
    compression = ["zstd", "blosc", "gzip", "none"][(TYPES.index(dtype) + version) % 4]
    tw.write(tmp_path / "a.zarr", values, chunks=(16, 10), zarr_version=version, compression=compression, device=device)
    assert_all_read(tmp_path / "a.zarr", values, version)
    assert zarr.open_array(tmp_path / "a.zarr").chunks == (1, 16, 10)


@pytest.mark.parametrize("shape", [(), (0, 4), (3,), (700_000,), (2, 2, 2, 3, 2, 2), (600, 3, 3), (1, 600, 700)])
def test_any_shape_is_read_back(shape, tmp_path):
    values = np.asarray(noise(shape, "uint16"))
    tw.write(tmp_path / "a.zarr", values)
    assert_all_read(tmp_path / "a.zarr", values)


def test_only_a_chunk_with_the_bits_of_the_fill_value_is_left_out(tmp_path):
    values = np.float32([-0.0, -0.0, 0, 0])
    tw.write(tmp_path / "a.zarr", values, chunks=[2])
    assert zarr.open_array(tmp_path / "a.zarr")[...].tobytes() == values.tobytes()
    assert os.listdir(tmp_path / "a.zarr/c") == ["0"]


def test_a_large_array_has_shards_whose_bytes_depend_on_nothing_else(tmp_path, device):
    values = np.zeros((70, 1030, 1100), np.uint16)
    values[:30, 500:, ::7] = noise((30, 530, 158), "uint16")
    tw.write(tmp_path / "a.zarr", values, threads=1, device="cpu")
    stored = zarr.open_array(tmp_path / "a.zarr")
    assert stored.shards is not None and len(contents_of(tmp_path / "a.zarr")) < 6
    assert_all_read(tmp_path / "a.zarr", values)
    turned = tw.transpose(tw.lazy(values.transpose(0, 2, 1).copy()))
    tw.write(tmp_path / "b.zarr", turned, memory="4M", threads=3, device=device)
    assert contents_of(tmp_path / "a.zarr") == contents_of(tmp_path / "b.zarr")


def test_chunks_that_are_not_yet_whole_may_pass_the_budget(tmp_path):
    values = noise((96, 300, 400), "uint16")
    tw.write(tmp_path / "{z}.png", values)
    tw.write(tmp_path / "a.ome.zarr", tw.open(tmp_path / "*.png", sequence="z"), chunks=(96, 32, 32), memory="2M")
    assert_all_read(tmp_path / "a.ome.zarr/0", values)
    assert_all_read(tmp_path / "a.ome.zarr/2", halved(halved(values, "zyx"), "zyx"))
    tw.write(tmp_path / "a.zarr", tw.open(tmp_path / "a.ome.zarr"), chunks=(7, 300, 400), memory="2M")
    assert_all_read(tmp_path / "a.zarr", values)


@pytest.mark.parametrize("version", [2, 3])
def test_an_image_is_valid_ome_zarr_with_its_scales_and_its_levels(version, tmp_path, device):
    cells = tw.Image(noise((2, 3, 2, 131, 301), "uint16"), axes="tzcyx", white=4095, metadata=CELLS)
    path = tmp_path / "a.ome.zarr"
    tw.write(path, cells, chunks=(64, 64), zarr_version=version, device=device)
    expected = np.asarray(cells).transpose(0, 2, 1, 3, 4)
    found = tw.read(path)
    assert (found.axes, found.white, found.metadata) == ("tczyx", 4095, cells.metadata)

    reader = pytest.importorskip("ome_zarr.reader")
    (node,) = reader.Reader(pytest.importorskip("ome_zarr.io").parse_url(path))()
    assert node.metadata["channel_names"] == [each["name"] for each in CELLS["channels"]]
    assert [axis.get("unit") for axis in node.metadata["axes"]] == ["millisecond", None, *["micrometer"] * 3]
    assert len(node.data) == 4
    for level, (scale, shift) in enumerate(node.metadata["coordinateTransformations"]):
        assert scale["scale"] == [125, 1, 2, 0.5 * 2**level, 0.25 * 2**level]
        assert shift["translation"] == [0, 0, 0, 0.25 * (2**level - 1), 0.125 * (2**level - 1)]
        assert_same(node.data[level].compute(), expected)
        assert_all_read(path / str(level), expected, version)
        expected = halved(expected, "tczyx")


@pytest.mark.parametrize(("version", "name"), [(2, "0.4"), (3, "0.5")])
def test_the_schemas_take_what_is_written(version, name, tmp_path):
    jsonschema, referencing = pytest.importorskip("jsonschema"), pytest.importorskip("referencing")
    schemas = {path.stem: json.loads(path.read_text()) for path in shared(f"zarr/schemas/{name}").iterdir()}
    known = referencing.Registry().with_contents((each["$id"], each) for each in schemas.values())
    images = [
        tw.Image(noise((2, 3, 2, 9, 9), "uint16"), axes="tzcyx", metadata=CELLS),
        noise((9, 9), "float32"),
        noise((9, 9, 4)),
        tw.label(tw.Image(noise((9, 9)) > 99)),
    ]
    for image in images:
        tw.write(tmp_path / "a.ome.zarr", image, zarr_version=version, overwrite=True)
        attributes = dict(zarr.open_group(tmp_path / "a.ome.zarr").attrs)
        for kind in ["image", "label"] if image is images[-1] else ["image"]:
            jsonschema.Draft202012Validator(schemas[kind], registry=known).validate(attributes)


@pytest.mark.parametrize("name", ["a.ome.zarr", "a.ome.tif", "a.tif"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "uint32", "float32", "float64"])
def test_a_level_is_the_mean_of_the_valid_samples(dtype, name, tmp_path):
    values = (noise((515, 1031, 3)) // 2 + 2).astype(dtype) * (-1 if dtype[0] == "i" else 1)
    for nodata in (None, 1):
        values[noise(values.shape, seed=4) < 100] = 1
        tw.write(tmp_path / name, values, nodata=nodata, pyramid=True, overwrite=True)
        expected = values
        for level in range(3):
            found = tw.read(tmp_path / name, level=level)
            assert_allclose(np.einsum(f"{found.axes}->yxs", np.asarray(found)), expected, rtol=1e-7)
            assert found.nodata == nodata
            expected = halved(expected, "yxs", nodata)


@pytest.mark.parametrize("name", ["a.ome.zarr", "a.tif"])
def test_a_level_mixes_no_classes_shows_no_hidden_colour_and_makes_nothing_missing(name, tmp_path):
    def level_of(cell, **meaning):
        values = np.tile(np.uint8(cell), (300, 300, 1)[: np.ndim(cell)])
        tw.write(tmp_path / name, values, pyramid=True, overwrite=True, **meaning)
        found = tw.read(tmp_path / name, level=1)
        return np.unique(
            np.einsum(f"{found.axes}->{'yxs'[: values.ndim]}", np.asarray(found)).reshape(300**2, -1), axis=0
        ).tolist()

    assert level_of([[9, 1], [1, 1]], classes=True) == [[1]]
    assert level_of([[9, 3], [3, 9]], classes=True) == [[3]]
    assert level_of([[0, 0], [0, 7]], classes=True, nodata=0) == [[7]]
    assert level_of([[4, 6], [6, 4]], nodata=5) == [[4]]
    red, unseen = [200, 0, 0, 255], [0, 250, 0, 0]
    assert level_of([[red, unseen], [unseen, red]]) == [[200, 0, 0, 128]]


def test_a_level_of_a_map_lies_where_the_map_does(tmp_path):
    scene = tw.Image(
        noise((600, 700, 5), "int16"), axes="yxs", nodata=-9, metadata={"geotiff": place_at(431250, 5012340)}
    )
    tw.write(tmp_path / "a.ome.zarr", scene)
    east, wide, _, north, _, tall = tw.info(tmp_path / "a.ome.zarr")["transform"]
    assert tw.info(tmp_path / "a.ome.zarr", level=1)["transform"] == [east, 2 * wide, 0, north, 0, 2 * tall]


@pytest.mark.filterwarnings("ignore:it also holds")
def test_only_a_store_is_replaced_and_never_with_what_was_not_read(tmp_path):
    path, values = tmp_path / "a.ome.zarr", noise((600, 600))
    tw.write(path, values)
    with pytest.raises(FileExistsError):
        tw.write(path, values)
    tw.write(f"{path}/", tw.invert(tw.open(path)), overwrite=True)
    assert_array_equal(tw.read(path), 255 - values)

    tw.write(path / "labels.zarr", values)
    before = contents_of(path)
    for source, message in [
        (path, "it also holds labels"),
        (path / "0", "only a part"),
        (path / "labels.zarr", "only a part"),
    ]:
        with pytest.raises(OSError, match=message):
            tw.write(path, tw.open(source), overwrite=True)
    assert contents_of(path) == before

    (tmp_path / "mine.zarr").mkdir()
    (tmp_path / "mine.zarr/thesis.txt").write_text("years of work")
    with pytest.raises(FileExistsError, match="is not a Zarr"):
        tw.write(tmp_path / "mine.zarr", values, overwrite=True)
    assert sorted(os.listdir(tmp_path)) == ["a.ome.zarr", "mine.zarr"]


def test_a_full_disk_leaves_the_old_store_and_nothing_else(tmp_path):
    tw.write(tmp_path / "a.zarr", np.arange(9))
    before, limits = contents_of(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(OSError, match="larger than"):
            tw.write(tmp_path / "a.zarr", noise((600, 600)), overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents_of(tmp_path) == before and os.listdir(tmp_path) == ["a.zarr"]


def test_a_kill_leaves_the_old_store_and_the_next_run_tidies_up(tmp_path):
    path = tmp_path / "a.zarr"
    tw.write(path, np.arange(9))
    script = f"""import numpy as np, tilewave as tw
tw.write({str(path)!r}, np.broadcast_to(np.uint8(3), (2**20, 2**10, 2**10)), overwrite=True, device="cpu")"""
    with subprocess.Popen([sys.executable, "-c", script]) as writer:
        while writer.poll() is None and not list(tmp_path.glob(".tilewave-*/new/c")):
            time.sleep(0.01)
        tw.write(path, np.arange(7), overwrite=True)
        assert len(os.listdir(tmp_path)) == 2
        writer.kill()
    assert writer.returncode == -signal.SIGKILL
    assert_all_read(path, np.arange(7))
    tw.write(path, np.arange(5), overwrite=True)
    assert os.listdir(tmp_path) == ["a.zarr"]


def test_a_store_goes_back_if_another_output_cannot_have_its_name(tmp_path):
    tw.write(tmp_path / "a.zarr", np.arange(9))
    files = {tmp_path / name: np.arange(3) for name in ("a.zarr", "b.zarr", "c.npy")}
    with pytest.raises(OSError, match=r"c\.npy"):
        tw.write(files, overwrite=True, progress=lambda _: (tmp_path / "c.npy").mkdir(exist_ok=True))
    assert_all_read(tmp_path / "a.zarr", np.arange(9))
    assert sorted(os.listdir(tmp_path)) == ["a.zarr", "c.npy"]


@pytest.mark.parametrize(
    ("name", "image", "options", "message"),
    [
        ("a.zarr", (4, 4), {"chunks": (1, 1, 1)}, "up to 2 lengths"),
        ("a.zarr", (4, 4), {"chunks": (0, 1)}, "1 or more"),
        ("a.zarr", (4, 4), {"pyramid": True}, "--pyramid applies only to"),
        ("a.zarr", (4, 4), {"compression": "lzw"}, "no compression"),
        ("a.tif", (4, 4), {"chunks": (2, 2)}, "--chunks applies only to"),
        ("a.tif", (2, 5, 5), {"format": "cog"}, "holds one plane"),
        ("a.ome.zarr", (9, 9), {"chunks": (3, 3)}, "must be even"),
        ("a.ome.zarr", (9,), {}, "rows and columns"),
        ("a.ome.zarr", (2, 2, 2, 2, 2, 2), {}, "has c and s"),
        ("-", (4, 4), {"format": "zarr"}, "is a folder"),
    ],
)
def test_what_cannot_be_written_is_refused_before_anything_is_made(
    name, image, options, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((ValueError, OSError), match=message):
        tw.write(name, np.zeros(image, np.uint8), **options)
    assert not os.listdir()


def test_a_store_is_not_replaced_around_an_input_or_an_output_nor_in_one_level(tmp_path):
    path, values = tmp_path / "a.ome.zarr", noise((600, 600))
    tw.write(path, values)
    (path / "labels").mkdir()
    tw.write({path / "labels/a.zarr": values, path / "raw.tif": values})
    before = contents_of(path)
    for source in (tw.open(path / "labels/a.zarr"), tw.open(path / "raw.tif"), tw.lazy(zarr.open_array(path / "1"))):
        with pytest.raises(OSError, match="only a part"):
            tw.write(path, source, overwrite=True)
    with pytest.raises(ValueError, match="lies within the output"):
        tw.write({path / "small.png": values, path: values}, overwrite=True)
    with pytest.raises(OSError, match="one level of an OME-Zarr"):
        tw.write(path / "0", values, format="zarr", overwrite=True)
    assert contents_of(path) == before
