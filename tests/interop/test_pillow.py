import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, ImageOps

KINDS = [
    *[(name, (21, 35), "uint8") for name in ["png", "tif", "pgm"]],
    *[(name, (21, 35), "uint16") for name in ["png", "tif", "pgm"]],
    *[(name, (21, 35, 3), "uint8") for name in ["png", "tif", "ppm"]],
    *[(name, (21, 35, 4), "uint8") for name in ["png", "tif"]],
    *[(name, (21, 35), "float32") for name in ["tif", "pfm"]],
]


@pytest.mark.parametrize(("extension", "shape", "dtype"), KINDS)
def test_samples_pass_both_ways(tilewave, noise, extension, shape, dtype):
    samples = noise(shape, dtype)
    assert_array_equal(np.array(Image.open(tilewave.write(samples, f"out.{extension}"))), samples)
    Image.fromarray(samples).save(f"in.{extension}")
    assert_array_equal(tilewave.read(f"in.{extension}"), samples, strict=True)


@pytest.mark.parametrize("extension", ["png", "tif", "pbm"])
def test_bilevel_images_pass_both_ways(tilewave, noise, extension):
    mask = noise((21, 35)) > 99
    assert_array_equal(np.array(Image.open(tilewave.write(mask, f"out.{extension}")).convert("L")), mask * 255)
    Image.fromarray(mask).save(f"in.{extension}")
    assert_array_equal(tilewave.read(f"in.{extension}"), mask * 255)


@pytest.mark.parametrize(("extension", "mode"), [("png", "P"), ("tif", "P"), ("tif", "CMYK"), ("jpg", "CMYK")])
def test_palettes_and_inks_become_rgb(tilewave, noise, extension, mode):
    Image.fromarray(noise((21, 35, 3))).convert(mode).save(f"in.{extension}")
    assert_array_equal(tilewave.read(f"in.{extension}"), np.array(Image.open(f"in.{extension}").convert("RGB")))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photographs_are_turned_upright(tilewave, noise, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(noise((8, 16, 3))).save("in.jpg", exif=exif, subsampling="4:2:2", progressive=orientation > 4)
    assert_array_equal(tilewave.read("in.jpg"), np.array(ImageOps.exif_transpose(Image.open("in.jpg"))), strict=True)
    assert 0x0112 not in Image.open(tilewave.run("in.jpg", "out.jpg")).getexif()


@pytest.mark.parametrize("quality", [70, 95])
def test_pillow_decodes_a_jpeg_of_many_blocks_as_we_do(tilewave, noise, quality):
    path = tilewave.write(noise((1500, 700, 3)), "out.jpg", "--quality", quality)
    assert_array_equal(np.array(Image.open(path)), tilewave.read(path), strict=True)


@pytest.mark.parametrize("source", ["png", "jpg", "tif"])
@pytest.mark.parametrize("target", ["png", "jpg", "tif"])
def test_resolution_and_profile_carry_over(tilewave, noise, source, target):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(noise((8, 8, 3))).save(f"in.{source}", dpi=(300, 150), icc_profile=profile)
    info = Image.open(tilewave.run(f"in.{source}", f"out.{target}")).info
    assert info["icc_profile"] == profile
    assert_allclose([float(dots) for dots in info["dpi"]], (300, 150), rtol=1e-3)
