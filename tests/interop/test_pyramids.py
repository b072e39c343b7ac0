"""COGs, pyramids and stores from the command, as GDAL and tifffile read them."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

VALIDATOR = Path("/usr/lib/python3/dist-packages/osgeo_utils/samples/validate_cloud_optimized_geotiff.py")
PLACE = ["-a_srs", "EPSG:32633", "-a_ullr", 431000, 5012000, 441240, 5001760]


def by_gdal(program, source, *options):
    program("gdal_translate", "-q", *options, source, "by_gdal.tif")
    return tifffile.imread("by_gdal.tif")


@pytest.mark.parametrize(
    ("shape", "dtype", "compression"),
    [
        ((1100, 1301, 3), "uint8", "deflate"),
        ((1025, 513), "int16", "zstd"),
        ((600, 700, 4), "uint16", "lzw"),
        ((1, 3000), "float32", "none"),
        ((20, 30), "float64", "deflate"),
    ],
)
def test_a_cog_passes_the_validator_and_keeps_its_meaning(shape, dtype, compression, tilewave, program, noise):
    values = noise(shape, dtype)
    program(
        "gdal_translate", "-q", *PLACE, "-a_nodata", 7, tilewave.write(values, "plain.tif", "--no-alpha"), "map.tif"
    )
    tilewave.run("map.tif", "cog.tif", "--format", "cog", "--compression", compression)
    found, given = (json.loads(program("gdalinfo", "-json", name)) for name in ("cog.tif", "map.tif"))
    assert found["metadata"]["IMAGE_STRUCTURE"]["LAYOUT"] == "COG"
    assert (found["geoTransform"], found["coordinateSystem"]) == (given["geoTransform"], given["coordinateSystem"])
    assert found["bands"][0]["noDataValue"] == 7
    assert_array_equal(by_gdal(program, "cog.tif"), values)
    overviews = found["bands"][0].get("overviews", [])
    assert len(overviews) == max(int(np.ceil(np.log2(max(shape) / 512))), 0)
    for level in range(len(overviews)):
        ours = np.load(tilewave.run("cog.tif", "level.npy", "--level", level + 1))
        assert_array_equal(by_gdal(program, "cog.tif", "-oo", f"OVERVIEW_LEVEL={level}"), ours)

    before = Path("cog.tif").read_bytes()
    tilewave.run(
        "map.tif", "cog.tif", "--format", "cog", "--compression", compression, "--memory", "1M", "--threads", 5
    )
    assert Path("cog.tif").read_bytes() == before
    if not VALIDATOR.exists():
        pytest.skip("GDAL's validator is not installed")
    assert "is a valid cloud optimized" in program("/usr/bin/python3", VALIDATOR, "--full-check=yes", "cog.tif")


def test_the_overviews_of_a_map_with_a_palette_have_its_classes(tilewave, program):
    colours = np.tile(np.arange(256, dtype=np.uint16) * 200, (3, 1))
    tifffile.imwrite("plain.tif", np.tile(np.uint8([[9, 1], [1, 1]]), (512, 512)), colormap=colours)
    program("gdal_translate", "-q", *PLACE, "plain.tif", "map.tif")
    tilewave.run("map.tif", "cog.tif", "--format", "cog")
    with tifffile.TiffFile("cog.tif") as file:
        assert (file.pages[1].asarray() == 1).all() and file.pages[1].shape == (512, 512)
        assert_array_equal(file.pages[1].colormap, file.pages[0].colormap)


def test_a_masked_map_stays_missing_in_every_level(tilewave, program):
    values = np.full((600, 600, 2), 200, np.uint8)
    values[:, :301] = 0
    tilewave.write(values, "plain.tif", "--axes", "yxs")
    program(
        "gdal_translate",
        "-q",
        *PLACE,
        "-b",
        1,
        "-mask",
        2,
        "--config",
        "GDAL_TIFF_INTERNAL_MASK",
        "YES",
        "plain.tif",
        "map.tif",
    )
    for name, options in [("cog.tif", ["--format", "cog"]), ("a.ome.zarr", [])]:
        figures = tilewave.stats(tilewave.run(tilewave.run("map.tif", name, *options), "level.tif", "--level", 1))
        assert (figures["skipped"], figures["min"]) == (150 * 300, 200)


@pytest.mark.parametrize(("shape", "axes"), [((2, 3, 700, 1100), "zcyx"), ((1030, 600, 3), "yxs")])
@pytest.mark.parametrize("name", ["a.ome.tif", "a.ome.btf"])
def test_an_ome_tiff_has_its_levels_in_subdirectories(shape, axes, name, tilewave, noise):
    values = noise(shape)
    tilewave.write(values, name, "--axes", axes, "--pyramid")
    with tifffile.TiffFile(name) as file:
        levels = file.series[0].levels
        assert file.is_ome and file.is_bigtiff == name.endswith("btf") and file.pages[0].is_tiled
        assert (len(levels), len(file.pages[0].subifds), levels[0].axes) == (3, 2, axes.upper())
        assert_array_equal(levels[0].asarray(), values)
        for number, level in enumerate(levels):
            assert_array_equal(level.asarray(), np.load(tilewave.run(name, "level.npy", "--level", number)))


def test_gdal_reads_a_zarr(tilewave, program, noise):
    values = noise((700, 600), "int16")
    assert_array_equal(by_gdal(program, tilewave.write(values, "a.zarr", "--zarr-version", 2)), values)


def test_a_store_is_one_image_and_a_folder_of_them_is_many(tilewave, noise):
    values = noise((3, 20, 30))
    os.mkdir("stores")
    tilewave.write(values, "stores/well{z}.ome.zarr")
    assert tilewave.info("stores/well1.ome.zarr")["format"] == "ome.zarr"
    tilewave.run("stores", "cogs", "--format", "cog")
    tilewave.run("cogs", "again", "--format", "ome.zarr")
    assert sorted(os.listdir("cogs")) == [f"well{number}.ome.tif" for number in range(3)]
    assert sorted(os.listdir("again")) == sorted(os.listdir("stores"))
    for _ in range(2):
        tilewave.run("again", "whole.zarr/", "--sequence", "z", "--chunks", "2,8,8")
    assert_array_equal(tilewave.read("whole.zarr/"), values)
    assert "is a folder" in tilewave.refusal("whole.zarr", "cogs")
