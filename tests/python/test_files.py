import copy
import pickle

import numpy as np
import pytest
import tilewave as tw
from samples import assert_same, noise

SPACINGS = {"spacing_x": 0.5, "spacing_y": 0.25, "spacing_z": 2.0, "unit": "um"}


@pytest.mark.parametrize("name", ["a.png", "a.ppm", "a.tif", "a.npy", "\udcff é.png"])
def test_files_round_trip(name, tmp_path):
    image = noise((9, 11, 3), "uint16")
    tw.write(tmp_path / name, image)
    assert_same(tw.read(str(tmp_path / name)), image)


def test_a_codec_of_libtiff_is_read(tmp_path):
    pillow = pytest.importorskip("PIL.Image")
    mask = noise((20, 30), "bool")
    pillow.fromarray(mask).save(tmp_path / "fax.tif", compression="group4")
    assert_same(tw.read(tmp_path / "fax.tif"), mask * np.uint8(255))


def test_an_image_keeps_its_meaning_through_files_and_steps(tmp_path):
    samples = noise((5, 2, 8, 6), "uint16")
    tw.write(tmp_path / "stack.tif", tw.Image(samples, axes="zcyx", metadata=SPACINGS), compression="deflate")
    stack = tw.read(tmp_path / "stack.tif")
    assert (stack.axes, stack.white, stack.alpha, stack.nodata, stack.metadata) == (
        "zcyx",
        65535,
        False,
        None,
        SPACINGS,
    )
    flat = tw.Pipeline().project().transpose()(stack)
    assert (flat.axes, flat.metadata) == ("cyx", {"spacing_x": 0.25, "spacing_y": 0.5, "unit": "um"})
    assert_same(flat, samples.max(0).swapaxes(1, 2))
    assert tw.read(tmp_path / "stack.tif", axes="tzyx").axes == "tzyx"


def test_georeferencing_profiles_and_nodata_round_trip(tmp_path):
    place = {"pixel_scale": [2, 2, 0], "tie_points": [0, 0, 0, 500, 900, 0], "keys": [1, 1, 0, 0], "key_text": "a|"}
    gray_profile = bytes(16) + b"GRAY" + bytes(range(200))
    metadata = {"geotiff": {**place, "transformation": [], "key_numbers": []}, "icc_profile": gray_profile}
    tw.write(tmp_path / "map.tif", tw.Image(noise((4, 5), "int16"), nodata=-1, metadata=metadata))
    found = tw.read(tmp_path / "map.tif")
    assert (found.nodata, found.metadata) == (-1, metadata)
    with pytest.warns(UserWarning, match="(?i)geo") as notes:
        tw.write(tmp_path / "map.png", tw.cast(found, "uint8"))
    assert notes[0].filename == __file__


def test_copies_of_an_image_keep_its_meaning_and_other_arrays_do_not_claim_it():
    image = tw.Image(noise((6, 6, 6)), axes="cyx", white=200, metadata=SPACINGS)
    for same in (image.copy(), copy.deepcopy(image), pickle.loads(pickle.dumps(image))):
        assert (same.axes, same.white, same.metadata) == ("cyx", 200, SPACINGS)
        assert_same(same, image)
    assert {type(other) for other in (image[1:], image + 1, image.max(0), tw.scan(image))} == {np.ndarray}
    assert type(image.max()) is np.uint8
    assert [(other.axes, other.metadata) for other in (image.T, image.reshape(36, 6))] == [("zyx", {}), ("yx", {})]


def test_a_pipeline_runs_from_file_to_file_and_replaces_only_on_request(tmp_path):
    source, target = tmp_path / "in.npy", tmp_path / "out"
    np.save(source, stack := noise((5, 20, 30), "uint16"))
    preview = tw.Pipeline().project(op="max").stretch(dtype="uint8")
    preview.run(source, target, format="jpg", quality=5)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        preview.run(source, target, format="png")
    preview.run(source, target, format="png", overwrite=True, memory="1M")
    assert_same(tw.read(target), preview(stack))


def test_file_errors_are_os_errors(tmp_path):
    (tmp_path / "cut.pgm").write_bytes(b"P5 9 9 255 abc")
    for name, exception in [("missing.png", FileNotFoundError), ("", IsADirectoryError), ("cut.pgm", OSError)]:
        with pytest.raises(OSError, match=f"cannot read {tmp_path / name}") as raised:
            tw.read(tmp_path / name)
        assert raised.type is exception
