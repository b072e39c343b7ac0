"""Axes in any order, against the same call on an array that NumPy has turned to the usual order."""

import numpy as np
import pytest
import tilewave as tw
from samples import assert_same, noise
from tilewave._functions import FUNCTIONS
from tilewave._signatures import STEP_FORMS

USUAL = "zcyxs"
VALUES = noise((4, 2, 9, 11, 3), "uint16")
ORDERS = ["czyxs", "szcyx", "xsczy"]
METADATA = {"spacing_x": 0.5, "spacing_y": 0.5, "spacing_z": 2.0, "unit": "um"}

#: Each example that names no file, and what the examples leave out.
RECIPES = [
    *(
        form.example
        for form in STEP_FORMS
        if form.input in ("image", "values")
        and form.name in FUNCTIONS
        and form.name not in ("convolve", "crop", "mask", "slope", "hillshade", "stack", "composite")
        and not (form.gives_table or form.finds_objects)
    ),
    *(
        f"pick s 0 threshold 30000 label {steps}"
        for steps in (
            "relabel",
            "fill-holes",
            "distance --spacing 2,1,1",
            "maxima --size 3",
            "split-objects --spacing 1",
        )
    ),
    "crop 1,2,7,5",
    "stack y @input",
    "pick c 0 composite",
    "flip z",
    "pick s 0 hillshade --spacing 900,700",
    "pick c 1",
    "project --op mean --axis y",
    "gaussian --sigma 1,2,0.5",
    "stretch --per-channel",
    "as raw gaussian --sigma 1 subtract @raw --dtype i32",
]


def turned(values, axes, order):
    """The samples in a new array whose axes follow `order`, and those axes."""
    kept = "".join(axis for axis in order if axis in axes)
    return np.einsum(f"{axes}->{kept}", np.asarray(values)).copy(), kept


def image_in(order, **meaning):
    return tw.Image(turned(VALUES, USUAL, order)[0], axes=order, **meaning)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("recipe", RECIPES)
def test_a_result_keeps_the_order_of_its_input(recipe, order, device):
    pipeline, image = tw.Pipeline.parse(recipe), image_in(order, metadata=METADATA)
    usual = pipeline(image_in(USUAL, metadata=METADATA))
    expected, axes = turned(usual, usual.axes, order)
    for found in (pipeline(image, device=device), pipeline(image, out=tw.Image(np.zeros_like(expected)))):
        assert (found.axes, found.metadata) == (axes, usual.metadata)
        assert_same(found, expected)
    assert_same(pipeline(np.asarray(image), axes=order, device=device), expected)


@pytest.mark.parametrize("order", ORDERS)
def test_an_image_is_matched_by_name_and_a_bare_array_by_position(order):
    image, dark = image_in(order), noise((11, 4), "uint16") // 9
    expected = turned(tw.subtract(VALUES, dark.T.reshape(4, 1, 1, 11, 1)), USUAL, order)[0]
    assert_same(tw.subtract(image, tw.Image(dark, axes="xz")), expected)
    assert_same(tw.subtract(image, turned(dark.reshape(11, 4, 1, 1, 1), "xzcys", order)[0]), expected)
    assert not tw.subtract(image, image_in(USUAL)).any()


@pytest.mark.parametrize("order", ORDERS)
def test_flat_indices_count_through_the_array_as_it_is(order):
    image = image_in(order)
    bare = np.asarray(image)
    assert tw.Pipeline().stats(image)["argmax"] == tw.argmax(image) == bare.argmax()
    assert_same(tw.Pipeline().select(gt=60000, indices=True)(image), np.flatnonzero(bare > 60000))
    assert_same(tw.Pipeline().select(mask=bare > 60000)(image), bare[bare > 60000])
    assert_same(tw.Pipeline().select(mask=tw.threshold(image_in(USUAL), 60000))(image), bare[bare > 60000])
    assert_same(tw.Pipeline().scan()(image).ravel(), bare.cumsum(dtype=np.uint64))


@pytest.mark.parametrize("order", ORDERS)
def test_a_file_gets_the_same_picture(order, tmp_path):
    image = image_in(order)
    tw.write(tmp_path / "stack.tif", image)
    stack = tw.read(tmp_path / "stack.tif")
    assert_same(turned(stack, stack.axes, USUAL)[0], VALUES)
    tw.Pipeline().pick("z", 1).pick("c", 0).save(tmp_path / "plane.png")(image)
    assert_same(tw.read(tmp_path / "plane.png"), VALUES[1, 0])
    with pytest.warns(UserWarning, match=f"no room for the axes {order}"):
        tw.write(tmp_path / "bare.npy", image)
    assert_same(np.load(tmp_path / "bare.npy"), image)
    assert_same(tw.gaussian(tw.read(tmp_path / "bare.npy", axes=order), 1), tw.gaussian(image, 1))


def test_a_kernel_that_is_an_image_is_matched_by_name():
    kernel = noise((3, 5), "int8") / 256
    expected = tw.convolve(VALUES, kernel)
    sideways = tw.Image(kernel.T.copy(), axes="xy")
    assert_same(tw.convolve(VALUES, sideways), expected)
    assert_same(tw.Pipeline().with_(kernel=sideways).convolve("@kernel")(VALUES), expected)


def test_out_takes_the_axes_that_a_call_names():
    out = tw.Image(np.zeros((5, 5, 5), np.uint8), axes="zyx")
    assert tw.invert(noise((5, 5, 5)), out=out).axes == "zyx"
    assert tw.invert(noise((5, 5, 5)), axes="xyz", out=out).axes == "xyz"
