import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["|b1", "|i1", ">u2", "<f2", ">i4", ">f8", "<u8"])
def test_arrays_come_back_native_and_in_c_order(tilewave, noise, dtype, order, version):
    samples = np.array(noise((2, 5, 7)) % 3, dtype=dtype, order=order)
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, samples, version)
    result = tilewave.read("in.npy")
    assert result.flags.c_contiguous
    assert_array_equal(result, samples.astype(samples.dtype.newbyteorder("=")), strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (1,), (3, 0), (1, 4, 1)])
def test_unusual_shapes_stay(tilewave, shape):
    samples = np.ones(shape, "int32")
    assert_array_equal(np.load(tilewave.write(samples, "out.npy")), samples, strict=True)
