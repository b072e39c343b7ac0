import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.fixture
def vips_read(program):
    def read(path, dtype):
        program("vips", "rawsave", path, "samples.raw")
        return np.fromfile("samples.raw", dtype)

    return read


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("shape", [(700, 900), (700, 900, 3)])
@pytest.mark.parametrize(
    "output", ["out.png", "out.pnm", "out.tif", "out.tif --compression lzw", "out.tif --compression deflate"]
)
def test_vips_reads_our_samples(tilewave, noise, vips_read, output, shape, dtype):
    samples = noise(shape, dtype)
    samples[300:] = 7
    assert_array_equal(vips_read(tilewave.write(samples, *output.split()), dtype), samples.ravel())


def test_vips_reads_the_pages_of_a_stack(tilewave, noise, vips_read):
    samples = noise((5, 20, 30), "float32")
    assert_array_equal(vips_read(tilewave.write(samples, "out.tif") + "[n=-1]", "float32"), samples.ravel())


@pytest.mark.parametrize(
    "target",
    [
        "in.png[interlace,filter=all]",
        "in.png[palette]",
        "in.ppm[ascii]",
        "in.jpg[interlace]",
        "in.tif[tile,compression=deflate,pyramid]",
        "in.tif[tile,compression=jpeg]",
        "in.tif[bigtiff,compression=zstd]",
    ],
)
def test_files_from_vips_decode_as_in_vips(tilewave, noise, program, vips_read, target):
    program("vips", "copy", tilewave.write(noise((300, 280, 3)), "source.ppm"), target)
    path = target.partition("[")[0]
    assert_array_equal(tilewave.read(path).ravel(), vips_read(path, "uint8"))
