"""Files as ImageJ's own reader sees them."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

JAR = Path("/usr/share/java/ij.jar")
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "int64", "float16", "float32", "float64"]
SAMPLES = np.array([[0, 10, 20], [30, 40, 255]], np.uint8)


@pytest.fixture
def imagej(program):
    """Gives what it sees in each file, or None if it refuses."""
    if not JAR.exists():
        pytest.skip("ImageJ is not installed")
    opener = ["-Djava.awt.headless=true", "-cp", JAR, Path(__file__).with_name("OpenInImageJ.java")]
    return lambda *files: [json.loads(line) for line in program("java", *opener, *files).splitlines()]


def test_a_stack_has_the_right_values_unless_a_note_says_so(tilewave, imagej):
    random, written = np.random.default_rng(5), {}
    for dtype, samples, compression in itertools.product(TYPES, [1, 2, 3, 4], ["none", "lzw", "deflate", "zstd"]):
        stack = random.integers(0 if dtype[0] == "u" else -100, 127 if dtype[-1] == "8" else 2000, (2, 6, 7, samples))
        np.save("in.npy", stack.astype(dtype))
        name = f"{dtype}-{samples}-{compression}.tif"
        notes = tilewave.notes("run", "in.npy", name, "--axes", "zyxs", "--compression", compression)
        # ImageJ's 8-bit RGB has no alpha.
        planes = stack[..., : 3 if dtype == "uint8" else 4].transpose(0, 3, 1, 2).reshape(-1, 42)
        written[name] = (planes, "ImageJ cannot open" in notes or "ImageJ shows wrong" in notes)
    for (name, (planes, has_note)), seen in zip(written.items(), imagej(*written), strict=True):
        assert (seen is not None and np.array_equal(seen["planes"], planes)) != has_note, name


def test_each_calibration_gives_the_values_that_imagej_does(tilewave, imagej):
    terms = "c0=1.5\nc1=0.02\nc2=3\nc3=300\nc4=0.001"
    copies = []
    for function in [*range(14), 21]:
        description = f"ImageJ=1.54f\ncf={function}\n{terms}\nvunit=OD"
        tifffile.imwrite(f"in{function}.tif", SAMPLES, description=description, metadata=None)
        copies += [f"in{function}.tif", tilewave.run(f"in{function}.tif", f"out{function}.tif")]
    tifffile.imwrite("inverted.tif", SAMPLES, description=description, metadata=None, photometric="miniswhite")
    copies += ["inverted.tif", tilewave.run("inverted.tif", "copy.tif")]
    for path, seen in zip(copies, imagej(*copies), strict=True):
        ours = np.load(tilewave.run(path, "out.npy", "calibrate"))
        assert_allclose(ours.ravel(), seen["planes"][0], rtol=1e-5, atol=1e-30, err_msg=path)


def test_a_copy_is_shown_as_its_original(tilewave, imagej):
    levels = np.arange(256, dtype=np.uint8)
    table, wide = np.array([levels, levels // 2, ~levels]), SAMPLES.astype("uint16")
    ranges = {"mode": "composite", "Ranges": (1, 20, 30, 400, 5, 60)}
    described = {"metadata": None, "description": "ImageJ=1.54f\nmin=5\nmax=50"}
    signed = {
        "metadata": None,
        "description": "ImageJ=1.54f\nmin=32000\nmax=33000\ncf=0\nc0=-32768\nc1=1\nvunit=Gray Value",
    }
    map_tag = [(320, "H", 768, (table.ravel().astype(int) * 256).tolist())]
    tifffile.imwrite("lut.tif", SAMPLES, colormap=table.astype("uint16") * 256, **described)
    tifffile.imwrite("inverted.tif", SAMPLES, photometric="miniswhite", **described)
    tifffile.imwrite("inverted-wide.tif", wide, photometric="miniswhite", **described)
    tifffile.imwrite("wide.tif", wide, extratags=map_tag, **described)
    tifffile.imwrite("real.tif", SAMPLES.astype("float32"), extratags=map_tag, **described)
    tifffile.imwrite("signed.tif", wide + 32700, **signed)
    known = {**ranges, "axes": "CYX", "LUTs": [table, ~table, np.array([levels, levels * 0, levels])]}
    tifffile.imwrite("composite.tif", np.stack([wide] * 3), imagej=True, metadata=known)
    originals = sorted(str(path) for path in Path().glob("*.tif"))
    seen = imagej(*originals, *[tilewave.run(path, f"copy-{path}") for path in originals])
    for path, original, copy in zip(originals, seen[: len(originals)], seen[len(originals) :], strict=True):
        assert_array_equal(copy["planes"], original["planes"], err_msg=path)
        assert_array_equal(copy["displays"], original["displays"], err_msg=path)


def test_huang_and_imagej_threshold_as_imagej_does(tilewave, imagej, program):
    random, found, files = np.random.default_rng(2), [], []
    for number, (dtype, scale) in enumerate([("uint8", 1), ("uint16", 0.7), ("uint16", 40), ("float32", 0.01)] * 4):
        values = random.gamma(4, 5, (60, 80)) + (random.random((60, 80)) < random.random()) * random.uniform(40, 150)
        files.append(f"{number}.tif")
        tifffile.imwrite(files[-1], (values.clip(random.uniform(0, 20), 255) * scale).astype(dtype))
        for method in ("huang", "imagej"):
            found.append(np.count_nonzero(np.load(tilewave.run(files[-1], "mask.npy", "threshold", method))))
    source = Path(__file__).with_name("ThresholdInImageJ.java")
    assert found == [
        int(line) for line in program("java", "-Djava.awt.headless=true", "-cp", JAR, source, *files).split()
    ]
