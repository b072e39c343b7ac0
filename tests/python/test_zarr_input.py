"""Stores that other programs wrote, sound or not."""

import csv
import json
import struct
import zipfile
import zlib

import numpy as np
import pytest
import tilewave as tw
from numpy.testing import assert_array_equal
from samples import assert_same, noise, shared

zarr = pytest.importorskip("zarr")
numcodecs = pytest.importorskip("numcodecs")


def put(folder, **files):
    """The keyword `a__b` is the file a/b, and a dictionary is JSON."""
    for name, contents in files.items():
        path = folder / name.replace("__", "/").replace("zarr_json", "zarr.json")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(json.dumps(contents).encode() if isinstance(contents, dict) else contents)
    return folder


def array_of(shape, chunk=None, codecs=("bytes",), **rest):
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": shape,
        "data_type": "uint8",
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk or shape}},
        "chunk_key_encoding": {"name": "default"},
        "fill_value": 0,
        "codecs": list(codecs),
        **rest,
    }


def image_of(axes, *scales, **rest):
    levels = [
        {"path": str(number), "coordinateTransformations": [{"type": "scale", "scale": scale}]}
        for number, scale in enumerate(scales)
    ]
    multiscale = {"axes": axes, "datasets": levels, **rest.pop("multiscale", {})}
    ome = {"version": "0.5", "multiscales": [multiscale], **rest}
    return {"zarr_format": 3, "node_type": "group", "attributes": {"ome": ome}}


def sharded(inner, *index_codecs):
    settings = {"chunk_shape": inner, "codecs": ["bytes"], "index_codecs": ["bytes", *index_codecs]}
    return [{"name": "sharding_indexed", "configuration": settings}]


PLANE = [{"name": name, "type": "space", "unit": "micrometer"} for name in "yx"]


@pytest.mark.filterwarnings("ignore:it also holds")
def test_real_stores_read_as_expected_from_archives_and_from_folders(tmp_path):
    rows = list(csv.DictReader(shared("zarr/expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) > 30
    for row in rows:
        archive = shared("zarr") / row["store"]
        zipfile.ZipFile(archive).extractall(tmp_path / row["store"])
        for store in (archive, tmp_path / row["store"]):
            assert tw.info(store / row["path"])["dtype"] == row["dtype"]
            found = np.asarray(tw.read(store / row["path"])).astype(np.float64)
            assert ",".join(map(str, found.shape)) == row["shape"]
            weighted = np.nansum(found.ravel() * (np.arange(found.size) % 251 + 1))
            figures = [np.nanmin(found), np.nanmax(found), np.nansum(found), weighted]
            assert figures == pytest.approx([float(row[name]) for name in ("min", "max", "sum", "weighted")]), row


@pytest.mark.filterwarnings("ignore:it also holds")
@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_a_real_image_has_its_axes_scales_channels_levels_and_labels(version):
    store = shared(f"zarr/java_ome_{version}.zip")
    with pytest.warns(match="it also holds labels/nuclei"):
        found = tw.info(store)
    assert (found["axes"], found["channels"], found["unit"]) == ("tczyx", ["DAPI", "GFP"], "um")
    assert found["spacing"] == {"t": 0.001, "z": 0.5, "y": 0.5, "x": 0.5}
    assert found["levels"] == [[1, 2, 8, 16, 16], [1, 2, 4, 8, 8]]
    assert tw.info(store, level=1) == tw.info(store / "1") and tw.info(store, level=1)["spacing"]["x"] == 1
    assert tw.read(store).metadata["channels"][0]["colour"] == (0, 0, 255)
    assert tw.info(store / "labels/nuclei")["classes"] and tw.info(store / "labels")["classes"]


@pytest.mark.filterwarnings("ignore:Numcodecs codecs are not in")
@pytest.mark.parametrize("seed", range(40))
def test_any_box_of_any_store_is_what_zarr_reads(seed, tmp_path, device):
    random = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    shape = tuple(random.integers(1, 40, random.integers(1, 5)).tolist())
    chunks = tuple(int(random.integers(1 + length // 4, length + 3)) for length in shape)
    dtype = np.dtype(one_of("bool", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"))
    options = {"fill_value": one_of(0, 1) if dtype.kind != "f" else one_of(-0.0, np.nan, -np.inf, 2.5)}
    if seed % 2:
        codecs = zarr.codecs
        options["compressors"] = one_of(
            [],
            [codecs.ZstdCodec()],
            [codecs.GzipCodec(), codecs.Crc32cCodec()],
            [codecs.Crc32cCodec(), codecs.BloscCodec()],
        )
        options["filters"] = [codecs.TransposeCodec(order=random.permutation(len(shape)).tolist())]
        options["serializer"] = codecs.BytesCodec(endian=one_of("little", "big"))
        options["shards"] = one_of(None, tuple(length * int(random.integers(1, 4)) for length in chunks))
        options["chunk_key_encoding"] = {"name": one_of("default", "v2"), "separator": one_of("/", ".")}
    else:
        options["compressors"] = one_of(None, numcodecs.Zlib(), numcodecs.GZip(), numcodecs.Zstd(), numcodecs.Blosc())
        options["chunk_key_encoding"] = {"name": "v2", "separator": one_of("/", ".")}
        options |= {"zarr_format": 2, "order": one_of("C", "F")}
        dtype = dtype.newbyteorder(one_of("<", ">"))
    stored = zarr.create_array(tmp_path / "a", shape=shape, chunks=chunks, dtype=dtype, **options)
    filled = tuple(slice(length // 3, None) for length in shape)
    stored[filled] = noise(shape, dtype.newbyteorder("="), seed=seed)[filled]
    expected = stored[...].astype(dtype.newbyteorder("="))

    assert_same(tw.read(tmp_path / "a", device=device, memory=one_of("256K", "1G")), expected)
    box = tuple(slice(int(random.integers(length // 2 + 1)), length - int(length > 9)) for length in shape)
    assert_same(tw.open(tmp_path / "a")[box].compute(device=device), expected[box])
    with zipfile.ZipFile(tmp_path / "a.zip", "w", one_of(zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)) as archive:
        for path in (tmp_path / "a").rglob("*"):
            archive.write(path, path.relative_to(tmp_path))
    assert_same(tw.read(tmp_path / "a.zip"), expected)


def test_a_transposition_is_undone_by_its_inverse(tmp_path):
    codecs = [{"name": "transpose", "configuration": {"order": [1, 2, 0]}}, "bytes"]
    found = tw.read(put(tmp_path, zarr_json=array_of([2, 3, 4], codecs=codecs), c__0__0__0=bytes(range(24))))
    assert np.asarray(found)[:, 0].tolist() == [[0, 2, 4, 6], [1, 3, 5, 7]]


def test_a_transposition_before_shards_turns_their_chunks_and_their_index(tmp_path):
    tensorstore = pytest.importorskip("tensorstore")
    codecs = [{"name": "transpose", "configuration": {"order": [1, 2, 0]}}, *sharded([3, 2, 1], "crc32c")]
    metadata = array_of(
        [5, 7, 9],
        [2, 6, 8],
        json.loads(
            json.dumps(codecs).replace('["bytes", ', '[{"name": "bytes", "configuration": {"endian": "little"}}, ')
        ),
    )
    values = noise((5, 7, 9))
    tensorstore.open({"driver": "zarr3", "kvstore": f"file://{tmp_path}", "metadata": metadata}, create=True).result()[
        ...
    ] = values
    assert_same(tw.read(tmp_path), values)


def test_an_archive_with_64_bit_fields_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 3)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("zarr.json", json.dumps(array_of([6])))
        archive.writestr("c/0", bytes(range(6)))
    assert np.asarray(tw.read(tmp_path / "a.zip")).tolist() == list(range(6))


def test_a_fill_value_may_be_bits_and_version_3_counts(tmp_path):
    put(tmp_path, zarr_json=array_of([2], data_type="float32", fill_value="0xffc00001"))
    (tmp_path / ".zarray").write_text("not even JSON")
    assert np.asarray(tw.read(tmp_path)).view(np.uint32).tolist() == [0xFFC00001] * 2


def test_the_scale_of_a_level_is_multiplied_by_that_of_its_image(tmp_path):
    own = {"coordinateTransformations": [{"type": "scale", "scale": [0.5, 0.25]}]}
    put(tmp_path, zarr_json=image_of(PLANE, [1, 1], [2, 2], multiscale=own))
    put(tmp_path, **{"0__zarr_json": array_of([4, 4]), "1__zarr_json": array_of([2, 2])})
    assert tw.info(tmp_path)["spacing"] == {"y": 0.5, "x": 0.25}
    assert tw.info(tmp_path, level=1)["spacing"] == {"y": 1, "x": 0.5}
    with pytest.raises(OSError, match="no level 2"):
        tw.info(tmp_path, level=2)


def test_a_plate_lists_its_images_and_a_well_is_read_by_its_path(tmp_path):
    group = {"zarr_format": 3, "node_type": "group"}
    put(tmp_path, zarr_json=group, A__zarr_json=group)
    for number in "12":
        put(tmp_path / "A" / number, zarr_json=group, **{"0__zarr_json": image_of(PLANE, [3, 3])})
        put(tmp_path / "A" / number / "0/0", zarr_json=array_of([2, 2], fill_value=int(number)))
    with pytest.raises(OSError, match="several arrays or images: A/1/0, A/2/0"):
        tw.read(tmp_path)
    well = tw.read(tmp_path / "A/2")
    assert (np.asarray(well) == 2).all() and well.metadata["spacing_x"] == 3


def test_a_slip_in_how_it_is_shown_is_only_a_note(tmp_path):
    omero = {"channels": [{"label": "GFP", "color": "green", "window": {"start": float("nan")}}]}
    put(tmp_path, zarr_json=image_of(PLANE, [1, 1], omero=omero), **{"0__zarr_json": array_of([2, 2])})
    with pytest.warns(match="names or colours do not fit"):
        assert tw.info(tmp_path)["channels"] == ["GFP"]


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_what_xarray_writes_has_its_axes_its_nodata_and_its_scale(version, dtype, tmp_path):
    xarray = pytest.importorskip("xarray")
    values = np.array([[[1, np.nan, 3]], [[4, 5, 6]]])
    encoding = {"v": {"_FillValue": -99, "dtype": dtype, "scale_factor": 0.5}}
    xarray.Dataset({"v": (("time", "lat", "lon"), values)}).to_zarr(
        tmp_path / "a", encoding=encoding, zarr_format=version
    )
    found = tw.read(tmp_path / "a")
    assert (found.axes, found.nodata) == ("tyx", -99)
    assert_array_equal(np.asarray(tw.calibrate(found)), values)


ENTRY = struct.Struct("<QQ")
ZSTD, BLOSC = ["bytes", "zstd"], ["bytes", "blosc"]
LIES = {
    "16 TiB": {"zarr_json": array_of([2**43, 2**43], [1, 1])},
    "shape is not a whole number": {"zarr_json": array_of([2**64 - 1])},
    "limit of 1 GiB": {"zarr_json": array_of([4, 4], [2**40, 2**40])},
    r"limit of 2\^32 chunks": {"zarr_json": array_of([2**40], [1])},
    r"limit of 2\^22 chunks": {"zarr_json": array_of([4], [2**40], sharded([1]))},
    "chunk shape is not": {"zarr_json": array_of([4], [0])},
    "7 axes": {"zarr_json": array_of([1] * 7)},
    "64 levels": {"zarr_json": b"[" * 100_000},
    r"2\^20 values": {"zarr_json": b"[" + b"0," * 2**21},
    "limit of 16 MiB": {"zarr_json": b" " * 2**25},
    "not a JSON object": {"zarr_json": b'{"shape": '},
    'codec "zfp"': {"zarr_json": array_of([4], codecs=["bytes", "zfp"])},
    'type "complex64"': {"zarr_json": array_of([4], data_type="complex64")},
    'extension "offset"': {"zarr_json": array_of([4], offset={"by": 1})},
    "fill value is not one of u8": {"zarr_json": array_of([4], fill_value=256)},
    "repeats an axis": {
        "zarr_json": array_of([2, 2], codecs=[{"name": "transpose", "configuration": {"order": [0, 0]}}, "bytes"])
    },
    "not made of whole chunks": {"zarr_json": array_of([4], codecs=sharded([3]))},
    "c/0: .*outside the shard": {
        "zarr_json": array_of([4], codecs=sharded([4])),
        "c__0": bytes(4) + ENTRY.pack(2**63, 2**63),
    },
    "c/0: .*checksum is wrong": {
        "zarr_json": array_of([4], codecs=sharded([4], "crc32c")),
        "c__0": bytes(4) + ENTRY.pack(0, 4) + bytes(4),
    },
    "c/0: it is truncated": {"zarr_json": array_of([4], codecs=sharded([1])), "c__0": bytes(9)},
    "c/1: .*another size": {"zarr_json": array_of([8], [4]), "c__0": bytes(4), "c__1": bytes(3)},
    "c/0: .*another size": {"zarr_json": array_of([4], [2**30], ZSTD), "c__0": b""},
    "c/0: .*larger than a chunk": {"zarr_json": array_of([4]), "c__0": bytes(5)},
    "c/0: .*does not decode to a chunk": {
        "zarr_json": array_of([4], codecs=ZSTD),
        "c__0": numcodecs.Zstd().encode(bytes(2**26)),
    },
    "c/0: .*the right size": {
        "zarr_json": array_of([4], codecs=["bytes", "zlib"]),
        "c__0": zlib.compress(bytes(2**24)),
    },
    "c/0: .*Blosc header": {
        "zarr_json": array_of([400], codecs=BLOSC),
        "c__0": numcodecs.Blosc().encode(bytes(400))[:-3],
    },
    "c/0: .*not a file": {"zarr_json": array_of([4]), "c__0__0": b""},
    "leads out": {"zarr_json": image_of(PLANE, multiscale={"datasets": [{"path": "a/../../b"}]})},
    "no such array": {"zarr_json": image_of(PLANE, [1, 1])},
    "scale is not a number for each": {"zarr_json": image_of(PLANE, [1]), "0__zarr_json": array_of([2, 2])},
    "axes are not those": {"zarr_json": image_of(PLANE, [1]), "0__zarr_json": array_of([2])},
    "32 within each other": {"zarr_json": {"zarr_format": 3, "node_type": "group"}, "a__" * 40 + "b": b""},
}


@pytest.mark.parametrize("message", LIES)
def test_what_lies_or_is_damaged_is_refused_by_name(message, tmp_path):
    with pytest.raises(OSError, match=message):
        tw.read(put(tmp_path, **LIES[message]), memory="16M")


def test_a_link_neither_leads_out_nor_stands_for_the_fill_value(tmp_path):
    store = put(tmp_path / "a.zarr", zarr_json=array_of([8], [4]), c__0=b"abcd")
    (store / "c/1").symlink_to("0")
    assert bytes(np.asarray(tw.read(store))) == b"abcdabcd"
    for target, message in [(put(tmp_path, other=b"mine") / "other", "leads out"), ("gone", "link is broken")]:
        (store / "c/1").unlink()
        (store / "c/1").symlink_to(target)
        with pytest.raises(OSError, match=f"c/1: .*{message}"):
            tw.read(store)


def test_a_crop_opens_only_the_chunks_that_it_touches(tmp_path):
    store = put(tmp_path, zarr_json=array_of([2**20, 2**20], [64, 64], fill_value=7), c__0__0=b"damaged")
    assert (np.asarray(tw.open(store)[64:600, :600].compute()) == 7).all()


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize(
    ("names", "axes"),
    [("time height lat lon", "tzyx"), ("time across along", "tyx"), ("lat lon energy", "yxc"), ("a b d", "yxs")],
)
def test_a_variable_is_found_beside_its_coordinates_with_its_axes_and_a_nodata_of_0(names, axes, tmp_path, recwarn):
    xarray, names = pytest.importorskip("xarray"), names.split()
    data = xarray.Dataset({"v": (names, np.ones([3] * len(names)))}, {"crs": 0, **dict.fromkeys(names, np.arange(3))})
    data.to_zarr(tmp_path / "a", encoding={"v": {"_FillValue": 0}}, zarr_format=2)
    found = tw.read(tmp_path / "a")
    assert (found.axes, found.nodata) == (axes, 0)
    assert any("place on the earth" in str(each.message) for each in recwarn) == ("lat" in names)
    assert tw.lazy(zarr.open_array(tmp_path / "a/v")).nodata == 0


@pytest.mark.parametrize("recipe", ["", "crop 4,2,20,20", "resize --scale 2,0.5,0.25", "pick z 1::2", "pad 3,1,0,0"])
def test_a_thing_keeps_its_position_through_geometry(recipe, tmp_path):
    place = [{"type": "scale", "scale": [2, 0.5, 0.5]}, {"type": "translation", "translation": [100, 200, 300]}]
    axes = [{**PLANE[0], "name": name} for name in "zyx"]
    put(
        tmp_path / "a",
        zarr_json=image_of(axes, multiscale={"datasets": [{"path": "0", "coordinateTransformations": place}]}),
    )
    values = np.zeros((12, 32, 32), np.float32)
    values[4:7, 8:16, 8:16] = 1
    zarr.create_array(tmp_path / "a/0", data=values)
    tw.Pipeline.parse(recipe).run(tmp_path / "a", tmp_path / "b.ome.zarr")
    found = zarr.open_group(tmp_path / "b.ome.zarr")
    scale, shift = found.attrs["ome"]["multiscales"][0]["datasets"][0]["coordinateTransformations"]
    weights = found["0"][...]
    centre = [np.average(index, weights=weights) for index in np.indices(weights.shape)]
    assert np.multiply(centre, scale["scale"]) + shift["translation"] == pytest.approx([110, 205.75, 305.75])


def test_a_near_miss_gets_a_hint(tmp_path):
    put(tmp_path, zarr_json=array_of([2]), other=b"text")
    for name, message in [("zarr.json", "Name its folder"), ("*.png", "add --sequence"), ("other", "not a PNG, JPEG")]:
        with pytest.raises(OSError, match=message):
            tw.read(tmp_path / name)
