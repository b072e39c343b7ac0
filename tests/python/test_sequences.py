"""Numbered files as one image, in and out."""

import os
import resource

import numpy as np
import pytest
import tilewave as tw
from samples import assert_same, noise


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("extension", ["png", "tif", "pgm", "npy", "zarr"])
@pytest.mark.parametrize("memory", ["128K", "1G"])
def test_files_are_taken_in_the_order_of_their_numbers(extension, memory, device):
    values = noise((12, 150, 310), "uint16")
    tw.write(f"cell7_z{{z}}.{extension}", values, device=device, memory=memory)
    assert_same(tw.read(f"cell7_z10.{extension}"), values[10])
    for name in ("notes.txt", f"._cell7_z3.{extension}", f"cell7_z3.{extension}.aux.xml"):
        with open(name, "w") as file:
            file.write("<PAMDataset/>")
    found = tw.read(".", sequence="t", device=device, memory=memory)
    assert found.axes == "tyx"
    assert_same(found, values)
    smooth = tw.gaussian(tw.open(f"cell7_*.{extension}", sequence="z"), (1, 1, 1))
    assert_same(smooth.compute(device=device, memory="1M"), tw.gaussian(values, (1, 1, 1)))


def test_each_field_takes_an_axis_and_the_files_keep_their_meaning():
    channels = [{"name": "DAPI", "colour": (0, 0, 255)}, {"name": "GFP", "colour": (0, 255, 0)}]
    metadata = {"channels": channels, "spacing_x": 0.5, "spacing_y": 0.5, "spacing_z": 2.0, "unit": "um"}
    cells = tw.Image(noise((3, 4, 2, 9, 8)), axes="tzcyx", metadata=metadata)
    tw.write("c{c}_t{t:03}.tif", cells)
    assert sorted(os.listdir()) == [f"c{c}_t00{t}.tif" for c in range(2) for t in range(3)]
    found = tw.read("c?_t001.tif", sequence="c")
    assert (found.axes, found.metadata) == ("czyx", cells.metadata)
    assert_same(found, np.asarray(cells)[1].transpose(1, 0, 2, 3))
    with pytest.raises(OSError, match="differ in one number alone"):
        tw.read(".", sequence="t")
    with pytest.raises(OSError, match="4 positions along z already"):
        tw.read("c0*", sequence="z")


def test_files_that_are_stored_in_other_orders_are_upright():
    values = noise((2, 30, 20, 3))
    np.save("0.npy", values[0])
    np.save("1.npy", np.asfortranarray(values[1]))
    assert_same(tw.read(".", sequence="z"), values)
    assert_same(tw.open(".", sequence="z")[:, 3:9, 4:, 1].compute(), values[:, 3:9, 4:, 1])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a1", "a2", "a4"], "number 3 is missing between a2.tif and a4.tif"),
        (["a09", "a13"], "the numbers 10 to 12 are missing"),
        (["a1", "a01", "a2"], "have the same number"),
        (["a1", "b2"], "differ in one number alone"),
        ([], "holds no image"),
    ],
)
def test_names_that_are_no_sequence_are_refused(names, message):
    for name in names:
        tw.write(f"{name}.tif", noise((2, 2)))
    with pytest.raises(OSError, match=message):
        tw.read(".", sequence="z")


@pytest.mark.parametrize(
    ("other", "what"),
    [
        (noise((2, 3)), "shape"),
        (noise((2, 2), "int8"), "type"),
        (tw.Image(noise((2, 2)), nodata=3), "nodata"),
        (tw.Image(noise((2, 2)), white=100), "white level"),
        (tw.Image(noise((2, 2)), metadata={"calibrations": [{"scale": 2}]}), "calibration"),
    ],
)
def test_a_file_that_does_not_fit_is_named(other, what):
    tw.write({"1.tif": noise((2, 2)), "2.tif": other})
    with pytest.raises(OSError, match=f"2.tif has another {what} than 1.tif"):
        tw.read(".", sequence="z")


def test_there_may_be_more_files_than_descriptors():
    values, limits = noise((40, 15, 5, 5)), resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/proc/self/fd")) + 100, limits[1]))
    try:
        tw.write("{z}.png", values.reshape(-1, 5, 5), device="cpu")
        assert_same(tw.read(".", sequence="z", device="cpu"), values.reshape(-1, 5, 5))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_no_file_takes_its_name_unless_all_can():
    values = noise((4, 5, 5))
    tw.write("2.tif", values[0])
    with pytest.raises(FileExistsError, match=r"2\.tif"):
        tw.write("{z}.tif", values)
    for path, message in [("{t}.tif", "no axis t"), ("{z}/a.tif", "own name")]:
        with pytest.raises(ValueError, match=message):
            tw.write(path, values)
    with pytest.raises(ValueError, match=r"are both 110\.tif"):
        tw.write("{t}{z}.tif", noise((12, 12, 2, 2)))
    assert os.listdir() == ["2.tif"]
    with pytest.warns(match=r"2\.tif is not one of the new files"):
        tw.write("{z}.tif", values[:2])
    with pytest.raises(OSError, match="one of a sequence"):
        tw.write("0.tif", tw.open(".", sequence="z"), overwrite=True)
