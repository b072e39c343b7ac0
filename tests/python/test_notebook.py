"""What a notebook shows."""

import base64
import io
import re

import numpy as np
import pytest
import tilewave as tw
from samples import heights, noise

Picture = pytest.importorskip("PIL.Image")


def thumbnail_of(image):
    found = re.search(r"base64,([^\"]+)", image._repr_html_())
    return found and np.asarray(Picture.open(io.BytesIO(base64.b64decode(found[1]))))


@pytest.mark.parametrize("wrap", [lambda image: image, tw.lazy])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "bool"])
@pytest.mark.parametrize(
    ("axes", "others", "samples"),
    [("yx", (), ()), ("tzyx", (2, 3), ()), ("zcyx", (3, 2), (3,)), ("cyx", (5,), (3,)), ("cyx", (1,), ())],
)
def test_a_stack_shows_one_plane(axes, others, samples, dtype, wrap):
    image = wrap(tw.Image(noise((*others, 64, 640), dtype), axes=axes))
    assert thumbnail_of(image).shape == (32, 320, *samples)
    assert f"{dtype} | " in image._repr_html_()


def test_a_photograph_keeps_its_colours_and_a_dim_image_is_stretched():
    photo = tw.Image(noise((20, 30, 3)) // 2)
    assert np.array_equal(thumbnail_of(photo), photo)
    assert thumbnail_of(tw.Image(noise((20, 30), "uint16") % 90)).max() == 255
    assert thumbnail_of(tw.Image(noise((20, 30, 7), "uint16"), axes="yxs")).shape == (20, 30, 3)


def test_labels_get_colours_and_nodata_is_named():
    labels = tw.label(tw.Image(np.eye(9, dtype="uint8")), connectivity="face")
    assert len(np.unique(thumbnail_of(labels).reshape(81, -1), axis=0)) == 10
    assert "nodata" in heights()._repr_html_()


def test_what_takes_long_or_is_no_picture_has_no_thumbnail(monkeypatch):
    monkeypatch.setattr("tilewave._notebook._PATIENCE", 0)
    assert thumbnail_of(tw.lazy(np.broadcast_to(np.uint8(1), (10**6, 10**6)))) is None
    assert thumbnail_of(tw.select(tw.lazy(noise((4, 5))), gt=3)) is None
    assert tw.Image(noise(5))._repr_html_() is None
