"""Every step on Dask arrays that have a meaning, against the same call on the whole array."""

import numpy as np
import pytest
import tilewave as tw
from samples import assert_same, heights, noise, place_at, with_mask
from tilewave._described import hidden_in
from tilewave._functions import FUNCTIONS
from tilewave._signatures import STEP_FORMS

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
xr = pytest.importorskip("xarray")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

EXAMPLES = {
    form.name: form.example
    for form in STEP_FORMS
    if form.name in FUNCTIONS and not form.is_method and not form.gives_table
    if not any(each.kind in ("image", "operand") and each.is_required for each in form.parameters)
}
SHAPE = (2, 3, 40, 45)


def whole_of(kind):
    """The masked u8 uses every value of its type."""
    if kind == "masked":
        return np.ma.masked_array(noise(SHAPE[1:]), noise(SHAPE[1:], seed=2) < 30)
    if kind == "masked colours":
        return np.ma.masked_array(noise((40, 45, 4), "uint16"), noise((40, 45, 4), seed=2) < 30)
    if kind == "map":
        return tw.Image(noise(SHAPE[2:], "int16") % 9, nodata=0, metadata={"geotiff": place_at(100, 900)})
    if kind == "stack":
        known = {"channels": [{"name": name} for name in "ab"], "spacing_z": 2.0, "spacing_y": 1.0, "spacing_x": 1.0}
        return tw.Image(noise(SHAPE, "uint16") % 9, axes="czyx", white=4095, metadata=known)
    places = {"x": np.arange(45.0), "y": np.arange(40.0)[::-1]}
    return xr.DataArray(noise((45, 3, 40)) % 9, places, ("x", "z", "y"), attrs={"_FillValue": 3})


def in_blocks(whole):
    return (
        whole.chunk(23)
        if isinstance(whole, xr.DataArray)
        else da.from_array(whole, [23 if n > 3 else 2 for n in whole.shape])
    )


def assert_agree(call, whole):
    try:
        expected = call(whole)
    except (ValueError, OverflowError) as problem:
        with pytest.raises(type(problem)):
            call(in_blocks(whole)).compute()
        return
    with dask.config.set(scheduler="synchronous"):
        found = call(in_blocks(whole)).compute()
    if isinstance(expected, xr.DataArray):
        xr.testing.assert_identical(found, expected)
    elif isinstance(expected, np.ma.MaskedArray):
        assert_same(np.ma.getmaskarray(found), np.ma.getmaskarray(expected))
        assert_same(np.asarray(found.filled(0)), np.asarray(expected.filled(0)))
    else:
        assert_same(found, expected)
        assert (found.axes, found.white, repr(found.nodata)) == (expected.axes, expected.white, repr(expected.nodata))
        assert found.metadata == expected.metadata


KINDS = ["masked", "masked colours", "map", "stack", "DataArray"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_each_step(name, kind):
    ((_, options),) = tw.Pipeline.parse(EXAMPLES[name])._steps
    options = {key: value for key, value in options.items() if key != "prominence"}
    assert_agree(lambda image: getattr(tw, name)(image, **options), whole_of(kind))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "call",
    [
        tw.Pipeline.parse("as raw gaussian --sigma 1 subtract @raw crop 3,4,30,30 stretch"),
        tw.Pipeline.parse("threshold otsu as kept use @input mask @kept"),
        tw.Pipeline.parse("invert calc p*2+1 gaussian --sigma 1"),
        lambda image: tw.calc("a * 2 + b", a=image, b=image),
        lambda image: tw.stack(image, images=[image], axis="t"),
        lambda image: tw.multiply(image, image),
    ],
)
def test_pipelines_expressions_and_operands(call, kind):
    assert_agree(call, whole_of(kind))


def test_a_lazy_image_of_blocks_has_their_meaning(tmp_path):
    tw.write(tmp_path / "heights.tif", da.from_array(heights(), (1, 2)))
    found = tw.read(tmp_path / "heights.tif")
    assert (found.nodata, found.metadata["geotiff"]) == (heights().nodata, heights().metadata["geotiff"])
    tw.write(tmp_path / "stack.tif", in_blocks(whole_of("DataArray")))
    assert tw.read(tmp_path / "stack.tif").nodata == 3
    for kind in KINDS:
        assert tw.sum(tw.lazy(in_blocks(whole_of(kind)))) == tw.sum(whole_of(kind))


@pytest.mark.parametrize(
    "recipe", ["stretch --percentiles 1,99", "invert", "gaussian --sigma 1", "calc p*2+1", "flip x"]
)
def test_the_mask_of_a_file_counts_as_it_does_in_the_whole_image(recipe):
    hidden = noise((40, 45), seed=3) < 100
    hidden[10:13], hidden[-1, -9:] = True, True
    image, steps = with_mask(noise((40, 45, 3)), hidden), tw.Pipeline.parse(recipe)
    found, expected = steps(da.from_array(image, (23, 17, 3))).compute(), steps(image)
    assert_same(np.asarray(hidden_in(found)), np.asarray(hidden_in(expected)))
    assert_same(np.asarray(found)[~hidden_in(found)], np.asarray(expected)[~hidden_in(expected)])


def test_two_arrays_are_paired_by_their_dimensions_and_count_where_neither_is_missing():
    values = xr.DataArray(np.arange(9.0).reshape(3, 3), dims=("y", "x"))
    assert tw.dot(values.chunk(2), values.T.chunk(2)) == 204
    assert_same(tw.bincount(values.astype("uint8").chunk(2), values.T.chunk(2)).compute(), np.arange(9.0))
    hiding = da.from_array(np.ma.masked_array([1.0, 2.0], [True, False]), 1)
    assert tw.dot(hiding, np.array([np.inf, 3])) == 6
    assert tw.norm(hiding) == 2
