"""Dask arrays against the same call on the whole array, bit for bit."""

import os
import signal

import numpy as np
import pytest
import tilewave as tw
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import FLOATS, INTEGERS, any_array, assert_same, noise
from tilewave._functions import FUNCTIONS
from tilewave._signatures import STEP_FORMS

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
twd = pytest.importorskip("tilewave.dask")

REDUCTIONS = ["sum", "mean", "stddev", "min", "max", "minmax", "argmin", "argmax"]
SKIPPING = st.sampled_from([{}, {}, {"skip_nan": True}, {"nodata": 0}, {"skip_nan": True, "nodata": 1}])
SPOTS = [(0.3, 0.4, 0.35, 1.5), (0.9, 0.8, 0.2, 0.7)]
STEPS = [
    ("stretch", {}),
    ("stretch", {"percentiles": (10, 85), "dtype": "uint8"}),
    ("stretch", {"percentiles": (0, 100), "per_channel": True}),
    ("stretch", {"per_channel": True, "nodata": 7}),
    ("stretch", {"range": (3, 90), "dtype": "float32"}),
    ("gray", {}),
    ("light", {"ambient": 0.3, "spots": SPOTS}),
    ("light", {"spots": [(6, 5, 4, 1)], "units": "pixels", "nodata": 7}),
    ("invert", {"white": 100}),
    ("threshold", {}),
    ("threshold", {"value": 50}),
    ("cast", {"dtype": "int16", "rescale": True}),
    ("negate", {}),
    ("negate", {"dtype": "float32"}),
    ("add", {"second": 3}),
    ("add", {"second": 300, "dtype": "int64"}),
    ("subtract", {"second": noise((13, 1)), "dtype": "int16"}),
    ("divide", {"second": noise((13, 1), "int64")}),
    ("subtract", {"second": 3, "nodata": 7}),
    ("multiply", {"second": noise((13, 1))}),
    ("divide", {"second": noise((2, 1, 1, 1, 1), "float32"), "alpha": False}),
]


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """So small a chunk size has a part cut wherever it reads more than two blocks."""
    with dask.config.set({"scheduler": "synchronous", "array.chunk-size": "256B"}):
        yield


@st.composite
def chunked(draw, types=(*INTEGERS, *FLOATS, *FLOATS, "bool")):
    """An array, and the same in uneven blocks of which some may be empty."""
    values = draw(any_array(types, min_side=draw(st.sampled_from([1, 1, 1, 0]))))
    cuts = [sorted(draw(st.lists(st.integers(0, length), max_size=2))) for length in values.shape]
    chunks = tuple(tuple(np.diff([0, *own, length]).tolist()) for own, length in zip(cuts, values.shape, strict=True))
    return values, da.from_array(values, chunks)


def assert_agree(name, values, blocks, device=None, **options):
    """Both give the same bits, or raise the same exception."""
    try:
        expected = getattr(tw, name)(values, **options, device="cpu")
    except (ValueError, OverflowError) as problem:
        with pytest.raises(type(problem)):
            dask.compute(getattr(twd, name)(blocks, **options, device=device))
        return
    lazy = getattr(twd, name)(blocks, **options, device=device)
    (found,) = dask.compute(lazy)
    if isinstance(lazy, da.Array):
        assert lazy.dtype == expected.dtype
        assert lazy.shape == expected.shape or name == "select"
    else:
        assert type(found) is type(expected)
    for ours, theirs in zip(found, expected, strict=True) if isinstance(found, tuple) else [(found, expected)]:
        assert_same(ours.get() if hasattr(ours, "get") else ours, theirs)


@pytest.mark.parametrize("name", REDUCTIONS)
@given(arrays=chunked(), axis=st.sampled_from([None, None, 0, -1]), skipping=SKIPPING)
def test_reductions(name, arrays, axis, skipping):
    assert_agree(name, *arrays, axis=axis, **skipping)


@pytest.mark.parametrize("name", ["sum", "mean", "stddev"])
@pytest.mark.parametrize("axis", [None, 0])
def test_partial_sums_lose_nothing(name, axis):
    wide = noise((600, 3), "float64") * 2.0 ** np.random.default_rng(2).integers(-900, 400, (600, 3))
    cancelling = np.concatenate([wide, -wide[1:]])
    overflowing = np.repeat([[1e308, 1e308, 1], [-1e308, 1e308, np.inf], [1e-3, 1, 1]], 20, axis=0)
    for values in (cancelling, overflowing, overflowing[:, :1], overflowing[:, :2]):
        assert_agree(name, values, da.from_array(values, (len(values) // 3 - 1, 2)), axis=axis)


@pytest.mark.parametrize("options", [{"dtype": "float64"}, {"percentiles": (3, 85), "dtype": "uint8"}])
def test_a_stretch_tells_apart_integers_that_a_float_cannot(options):
    times = 1_700_000_000_000_000_000 + np.arange(0, 100, 10)
    assert_agree("stretch", times, da.from_array(times, 3), **options)


def test_no_percentiles_are_an_empty_list():
    assert twd.percentile(da.arange(5, chunks=2), []) == []


@pytest.mark.parametrize("name", ["mean", "stddev"])
@pytest.mark.parametrize("axis", [None, 0])
def test_moments_are_right_at_any_offset_and_magnitude(name, axis):
    steps = np.arange(0, 100, 10)
    for values in (
        np.full(3, 0.1),
        steps + 1_700_000_000_000_000_000,
        np.uint64(2**64 - 1) - steps.astype(np.uint64),
        np.array([2**63 - 1, 2**63 - 1, -(2**63), 7]),
        np.array([3e200, -3e200, 1]),
        np.array([3e-200, -3e-200, 5e-324]),
        1 + steps * 2.0**-52,
    ):
        columns = np.stack([values, values[::-1]], axis=1)
        assert_agree(name, columns, da.from_array(columns, 2), axis=axis)


@settings(max_examples=settings.default.max_examples // 2)
@given(arrays=chunked(), q=st.floats(0, 100) | st.lists(st.floats(0, 100), max_size=2), skipping=SKIPPING)
def test_percentiles(arrays, q, skipping):
    assert_agree("percentile", *arrays, q=q, **skipping)


@given(arrays=chunked(), bins=st.integers(1, 9), bounds=st.sampled_from([None, (-3, 100)]))
def test_histograms(arrays, bins, bounds):
    assert_agree("histogram", *arrays, bins=bins, range=bounds, nodata=1)


@pytest.mark.parametrize("op", ["sum", "min", "max"])
@given(arrays=chunked(), exclusive=st.booleans(), dtype=st.sampled_from([None, None, "int16", "uint64", "float32"]))
def test_scans(op, arrays, exclusive, dtype):
    assert_agree("scan", *arrays, op=op, exclusive=exclusive, dtype=dtype if op == "sum" else None)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("chunks", [(7, 100), (150, 1001), (40, 333)])
def test_a_float_scan_keeps_its_order_of_additions(dtype, chunks, device):
    values = noise((150, 1001), dtype)
    values[3, 5], values[-9, 0] = 2.0**40, -(2.0**40)
    assert_agree("scan", values, da.from_array(values, chunks), device, exclusive=chunks[0] == 7)


@given(arrays=chunked(), indices=st.booleans(), with_mask=st.booleans())
def test_select(arrays, indices, with_mask):
    mask = noise(arrays[0].shape, "bool") if with_mask else None
    assert_agree("select", *arrays, ne=0, indices=indices, mask=mask)


def test_a_selection_feeds_the_next_operation():
    values = noise(1000, "int16")
    chosen = twd.select(da.from_array(values, 50), gt=31000)
    for name in ("sum", "max", "argmax", "scan", "stretch"):
        assert_agree(name, values[values > 31000], chosen)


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


@pytest.mark.parametrize("nodata", [0.1, 1e39])
def test_nodata_names_the_nearest_float_and_a_bound_does_not(nodata):
    values = np.float32([0.1, 0.5, 0.1, np.inf, 2, 3])
    blocks = da.from_array(values, 2)
    for name in ("sum", "min", "max"):
        assert_agree(name, values, blocks, nodata=nodata)
    assert_agree("percentile", values, blocks, q=[0, 50], nodata=nodata)
    assert twd.select(blocks, ne=nodata).compute().size == values.size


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


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sum", {"axis": (0, 2)}),
        ("minmax", {"axis": (2, 1), "keepdims": True}),
        ("stddev", {"keepdims": True}),
        ("median", {"axis": 1, "skip_nan": True}),
        ("percentile", {"q": [5, 50], "axis": 0, "keepdims": True}),
        ("scan", {"axis": 1}),
        ("scan", {"axis": 2, "op": "max"}),
        ("sort", {"axis": 0}),
        ("argsort", {"axis": -1, "descending": True}),
        ("norm", {}),
        ("dot", {"second": noise((5, 9, 4), "int16", seed=2)}),
        ("project", {"op": "median", "axes": "zyx"}),
    ],
)
def test_work_along_axes(name, options):
    values = noise((5, 9, 4), "float32")
    assert_agree(name, values, da.from_array(values, (2, 4, 3)), **options)


def test_counts_and_tables_of_values():
    values = noise((30, 40))
    blocks = da.from_array(values, 13)
    assert_agree("bincount", values, blocks)
    assert_agree("bincount", values, blocks, weights=noise((30, 40), "float32"), length=300)
    for name in ("unique", "interleave", "deinterleave"):
        assert_agree(name, values, blocks)
        assert_agree(name, values.reshape(2, 3, 8, 25), da.from_array(values.reshape(2, 3, 8, 25), 5))
    assert_same(tw.gather(np.arange(256.0) / 3, blocks).compute(), values / 3)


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


@pytest.mark.parametrize("name", ["sort", "argsort", "runs", "offsets"])
def test_what_needs_one_order_names_the_way_out(name):
    values = noise(100)
    with pytest.raises(ValueError, match=r"tilewave\.lazy\(array\)"):
        getattr(tw, name)(da.from_array(values, 30))
    found = tw.compute(getattr(tw, name)(tw.lazy(da.from_array(values, 30))))[0]
    assert_same(np.asarray(found), np.asarray(getattr(tw, name)(values)))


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


def test_the_names_of_the_module_are_the_ordinary_functions():
    assert all(getattr(twd, name) is getattr(tw, name) for name in ("sum", "scan", "gaussian", "label"))


def test_blocks_that_are_not_what_the_array_promises_are_refused():
    blocks = da.ones((8, 9), chunks=5, dtype="uint8")
    for lying in (
        blocks.map_blocks(np.float64, dtype="uint8"),
        blocks.map_blocks(lambda block: block[1:], dtype="uint8"),
    ):
        for call in (tw.sum, lambda array: tw.gaussian(array, 1).compute()):
            with pytest.raises(ValueError, match="promises uint8"):
                call(lying)


def test_a_block_does_not_pass_for_a_colour_image():
    values = noise((5, 6, 12))
    for name in ("invert", "gray", "negate"):
        assert_agree(name, values, da.from_array(values, (5, 6, 4)))


def test_bad_input_is_refused_before_any_work():
    blocks = da.from_delayed(dask.delayed(pytest.fail)("a block was computed"), (4, 5), "uint8")
    for call, exception in [
        (lambda: twd.sum(blocks, out=blocks), TypeError),
        (lambda: twd.sum(blocks, 2), ValueError),
        (lambda: twd.percentile(blocks, 101), ValueError),
        (lambda: twd.histogram(blocks, 0), ValueError),
        (lambda: twd.stretch(blocks, percentiles=(9, 1)), ValueError),
        (lambda: twd.gaussian(blocks, -1), ValueError),
        (lambda: twd.median_filter(blocks, (3, 3, 3)), ValueError),
        (lambda: twd.select(blocks, mask=np.ones(3)), ValueError),
        (lambda: twd.gaussian(blocks), TypeError),
        (lambda: twd.gaussian(blocks, 1, out=blocks), TypeError),
        (lambda: twd.threshold(blocks, "best"), ValueError),
        (lambda: twd.subtract(blocks, "@input"), ValueError),
        (lambda: twd.convolve(blocks, "@input"), ValueError),
        (lambda: tw.Pipeline().as_("raw").save("block.npy").subtract("@raw")(blocks), TypeError),
    ]:
        with pytest.raises(exception):
            call()


def test_blocks_on_a_real_gpu_give_the_same_bits(gpu):
    cupy = pytest.importorskip("cupy")
    for dtype in ("uint16", "float32"):
        values = noise((30, 2, 40, 13, 3), dtype)
        blocks = da.from_array(cupy.asarray(values), (13, 2, 25, 13, 3), asarray=False)
        calls = [(name, {"axis": axis}) for name in REDUCTIONS for axis in (None, 0)]
        calls += [("percentile", {"q": 30}), ("histogram", {}), ("select", {"gt": 9, "indices": True})]
        calls += [("mean_filter", {"size": 5}), ("convolve", {"kernel": cupy.ones((3, 3))})]
        calls += [("scan", {"op": op}) for op in ("sum", "max")]
        for name, options in calls + [(name, {**options, "axes": "zcyxs"}) for name, options in STEPS[:-1]]:
            assert_agree(name, values, blocks, gpu, **options)


def test_a_cluster_that_loses_a_worker_gives_the_bits_of_one_machine(tmp_path):
    distributed, zarr = pytest.importorskip("distributed"), pytest.importorskip("zarr")
    values = noise((12, 100, 120), "float32")
    zarr.open_array(tmp_path / "stack.zarr", mode="w", shape=values.shape, dtype="f4", chunks=(2, 60, 120))[:] = values
    stored = da.from_zarr(tmp_path / "stack.zarr")
    tester, victim = os.getpid(), tmp_path / "victim"

    def die_once(block, block_id=None):
        """The worker that first gets a late block kills itself, with what it has computed so far."""
        if block_id == (4, 0, 0) and os.getpid() != tester and not victim.exists():
            victim.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=3, threads_per_worker=1, processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
        dask.config.set(scheduler=client.get),
    ):
        workers = set(client.run(os.getpid).values())
        assert_agree("scan", values, stored.map_blocks(die_once, meta=stored._meta))
        assert int(victim.read_text()) in workers
        assert_agree("sum", values, stored)
        assert_agree("mean", values, stored, axis=0)
        assert_agree("select", values, stored, gt=1)
        assert_agree("gaussian", values, stored, sigma=(0.5, 2, 2))
        assert_agree("stretch", values, stored, percentiles=(1, 99), dtype="uint8")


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


def test_bfloat16_has_the_results_of_one_machine():
    values = noise((40, 50), "float32").astype(pytest.importorskip("ml_dtypes").bfloat16)
    values[3, 4] = values[30, 2] = 7
    blocks = da.from_array(values, chunks=17)
    names = ("sum", "mean", "stddev", "min", "argmax")
    for name, options in [
        *((name, {"axis": axis, "nodata": nodata}) for name in names for axis in (None, 0) for nodata in (None, 7)),
        ("percentile", {"q": [0, 30, 100]}),
        ("scan", {}),
        ("scan", {"op": "max"}),
        ("select", {"gt": 0.1}),
        ("stretch", {"percentiles": (5, 95)}),
        ("threshold", {"value": "otsu"}),
    ]:
        found, expected = getattr(twd, name)(blocks, **options), getattr(tw, name)(values, **options)
        assert np.asarray(found).tobytes() == np.asarray(expected).tobytes(), (name, options)
