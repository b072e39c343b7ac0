"""Steps on Dask arrays, against the same call on the whole array, bit for bit."""

import numpy as np
import pytest
import tilewave as tw
from blocks import STEPS, assert_agree, da, dask, twd
from samples import assert_same, noise
from tilewave._functions import FUNCTIONS
from tilewave._signatures import STEP_FORMS

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.mark.parametrize("options", [{"dtype": "float64"}, {"percentiles": (3, 85), "dtype": "uint8"}])
def test_a_stretch_tells_apart_integers_that_a_float_cannot(options):
    times = 1_700_000_000_000_000_000 + np.arange(0, 100, 10)
    assert_agree("stretch", times, da.from_array(times, 3), **options)


@pytest.mark.parametrize(("name", "options"), STEPS)
@pytest.mark.parametrize(("dtype", "samples"), [("uint8", 4), ("int64", 3), ("float32", 3)])
def test_point_steps(name, options, dtype, samples, device):
    values = noise((2, 2, 11, 13, samples), dtype)
    values[0, 0, ::2, :3], values[..., 5, :, -1] = 7, 0
    assert_agree(name, values, da.from_array(values, (2, 1, 8, 9, 2)), device, axes="zcyxs", **options)


@pytest.mark.parametrize(
    "values", [np.full((6, 8), 77, np.uint8), np.full((6, 8), np.nan), noise((6, 8), "float32") * 1e-30]
)
@pytest.mark.parametrize("options", [{}, {"percentiles": (20, 70)}])
def test_stretch_of_constant_missing_and_tiny_values(values, options):
    assert_agree("stretch", values, da.from_array(values, 4), **options)


@pytest.mark.parametrize("border", ["reflect", "edge", "constant"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("gaussian", {"sigma": 1.5}),
        ("gaussian", {"sigma": (0.4, 30, 2)}),
        ("high_pass", {"sigma": (0.4, 3, 2)}),
        ("laplacian", {"sigma": (0.4, 3, 2)}),
        ("gradient", {"sigma": 1}),
        ("mean_filter", {"size": (2, 18, 19)}),
        ("mean_filter", {"size": 4, "nodata": 7}),
        ("median_filter", {"size": (3, 3, 3)}),
        ("minimum_filter", {"size": (4, 20)}),
        ("maximum_filter", {"size": (20, 1, 6)}),
        ("opening", {"size": (2, 6, 5)}),
        ("closing", {"size": 4}),
        ("tophat", {"size": 17}),
        ("convolve", {"kernel": noise((2, 5, 4), "float32")}),
        ("convolve", {"kernel": tw.Image(noise((7, 2), "float32"), axes="xy")}),
    ],
)
def test_filters_show_no_seams(name, options, border, device):
    values = noise((6, 90, 101, 3), "float32")
    values[2, 40, 50] = 7
    blocks = da.from_array(values, (3, (1, 30, 31, 28), 33, 2))
    assert_agree(name, values, blocks, device, border=border, **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *STEPS[:13],
        ("gaussian", {"sigma": (0.5, 1, 2)}),
        ("mean_filter", {"size": (1, 3, 2)}),
        ("add", {"second": noise((13, 1, 11))}),
    ],
)
def test_axes_may_come_in_any_order(name, options):
    values = noise((2, 4, 13, 3, 11))
    assert_agree(name, values, da.from_array(values, (1, 2, 9, 2, 8)), axes="csxzy", alpha=True, **options)


#: The steps whose example names no file.
EXAMPLES = {
    form.name: form.example
    for form in STEP_FORMS
    if form.name in FUNCTIONS and not form.is_method and not form.finds_objects and not form.gives_table
    if not any(each.kind in ("image", "operand") and each.is_required for each in form.parameters)
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("axes", ["zyxs", "sxzy", "czyx"])
def test_every_step_agrees_on_its_example(name, axes):
    ((_, options),) = tw.Pipeline.parse(EXAMPLES[name])._steps
    values = noise([{"c": 2, "z": 3, "y": 70, "x": 75, "s": 4}[axis] for axis in axes], "uint16")
    blocks = da.from_array(values, [{"c": 1, "z": 2, "y": 33, "x": 37, "s": 3}[axis] for axis in axes])
    with dask.config.set({"array.chunk-size": "32KiB"}):
        assert_agree(name, values, blocks, **options, axes=axes, alpha="s" in axes)


@pytest.mark.parametrize(
    ("name", "options", "wanted"),
    [
        ("gamma", {"exponent": 2}, {(2, 2)}),
        ("gaussian", {"sigma": (0, 1)}, {(2, 1), (2, 2), (2, 3)}),
        ("flip", {"axis": "x"}, {(2, 3)}),
        ("opening", {"size": 3}, {(y, x) for y in (1, 2, 3) for x in (1, 2, 3)}),
    ],
)
def test_a_block_waits_only_for_the_blocks_that_it_reads(name, options, wanted):
    seen = set()

    def made(block_id):
        seen.add(block_id)
        return np.ones((20, 20), np.uint8)

    blocks = da.map_blocks(made, chunks=((20,) * 6,) * 2, meta=np.empty((0, 0), np.uint8))
    result = getattr(tw, name)(blocks, **options)
    assert (result.chunks, seen) == (blocks.chunks, set())
    result.blocks[2, 2].compute()
    assert seen == wanted


@pytest.mark.parametrize("name", ["sum", "mean", "max"])
def test_a_projection_of_many_planes_has_no_task_that_needs_them_all(name):
    values = noise((200, 6, 7), "float32")
    result = getattr(tw, name)(da.from_array(values, (1, 6, 7)), 0)
    assert max(map(len, result.dask.get_all_dependencies().values())) <= 65
    assert_same(result.compute(), getattr(tw, name)(values, 0))


def test_an_expression_takes_dask_arrays_beside_others():
    red, near = noise((30, 40), "uint16"), noise((30, 40), "uint16", seed=2)
    formula = "(near - red) / (near + red) + x * level - row"
    given = {"level": 3, "row": noise(40)}
    found = tw.calc(formula, red=da.from_array(red, 13), near=da.from_array(near, (7, 25)), **given)
    assert_same(found.compute(), tw.calc(formula, red=red, near=near, **given))


def test_a_pipeline_takes_dask_arrays_as_its_input_and_its_operands():
    values, dark = noise((3, 40, 50), "uint16"), noise((40, 50), "uint16", seed=2) // 9
    recipe = "subtract @dark as raw gaussian --sigma 2 subtract @raw --dtype f32 project --op max stretch --dtype u8"
    whole, apart = (tw.Pipeline.parse(recipe, dark=each) for each in (dark, da.from_array(dark, 23)))
    blocks = da.from_array(values, (2, 15, 22))
    assert_same(apart(blocks).compute(), whole(values))
    assert apart.stats(blocks, percentiles=[30], bins=5) == whole.stats(values, percentiles=[30], bins=5)


def test_an_image_as_the_operand_is_matched_by_name():
    values, second = noise((6, 6, 6)), tw.Image(noise((6, 1, 6), seed=3), axes="xcz")
    assert_agree("subtract", values, da.from_array(values, 4), axes="zyx", second=second)
    with pytest.raises(ValueError, match="axes"):
        twd.subtract(da.from_array(values), second, axes="tyx")


def test_spots_may_be_a_file(tmp_path):
    (tmp_path / "spots.csv").write_text("0.5,0.5,0.4,1\n")
    values = noise((8, 9))
    lit, expected = (
        api.light(given, spots=tmp_path / "spots.csv") for api, given in [(twd, da.from_array(values, 5)), (tw, values)]
    )
    (tmp_path / "spots.csv").unlink()
    assert_same(lit.compute(), expected)


def test_a_block_does_not_pass_for_a_colour_image():
    values = noise((5, 6, 12))
    for name in ("invert", "gray", "negate"):
        assert_agree(name, values, da.from_array(values, (5, 6, 4)))


@pytest.mark.parametrize(
    ("name", "axes", "arguments"),
    [
        ("stretch", "yxs", {}),
        ("stretch", "cyxs", {"per_channel": True, "percentiles": (5, 95)}),
        ("threshold", "cyxs", {}),
        ("threshold", "zcyx", {}),
        ("threshold", "zcyx", {"per": "z"}),
        ("threshold", "zcyx", {"per": "none"}),
        ("threshold", "sycx", {"per": "cs"}),
        ("gray", "zcyx", {}),
        ("gray", "ycx", {"keep_channels": True}),
        ("gaussian", "yx", {"sigma": 1, "skip_nodata": True, "nodata": 0}),
        ("mean_filter", "yx", {"size": 3, "skip_nodata": True, "nodata": 0}),
        ("mask", "zyx", {"valid": noise((7, 9), "bool"), "set_nodata": 255}),
        ("fill_nodata", "yx", {"value": 5, "nodata": 0}),
    ],
)
def test_what_a_step_measures_and_mixes_does_not_depend_on_the_blocks(name, axes, arguments):
    shape = [{"z": 2, "c": 3, "y": 7, "x": 9, "s": 4}[axis] for axis in axes]
    values = noise(shape) // (1 + np.indices(shape)[:2].sum(0) % 3).astype(np.uint8) % 250
    values[noise(shape, seed=4) < 60] = 0
    found = getattr(twd, name)(da.from_array(values, 2), **arguments, axes=axes)
    expected = getattr(tw, name)(values, **arguments, axes=axes)
    assert found.shape == expected.shape
    assert_same(found.compute(scheduler="synchronous"), expected)
