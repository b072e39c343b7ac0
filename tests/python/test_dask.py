"""Functions of values on Dask arrays, against the same call on the whole array, bit for bit."""

import os
import signal

import numpy as np
import pytest
import tilewave as tw
from blocks import STEPS, assert_agree, da, dask, twd
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import FLOATS, INTEGERS, any_array, assert_same, noise

pytestmark = pytest.mark.usefixtures("one_thread")

REDUCTIONS = ["sum", "mean", "stddev", "min", "max", "minmax", "argmin", "argmax"]
SKIPPING = st.sampled_from([{}, {}, {"skip_nan": True}, {"nodata": 0}, {"skip_nan": True, "nodata": 1}])


@st.composite
def chunked(draw, types=(*INTEGERS, *FLOATS, *FLOATS, "bool")):
    """An array, and the same in uneven blocks of which some may be empty."""
    values = draw(any_array(types, min_side=draw(st.sampled_from([1, 1, 1, 0]))))
    cuts = [sorted(draw(st.lists(st.integers(0, length), max_size=2))) for length in values.shape]
    chunks = tuple(tuple(np.diff([0, *own, length]).tolist()) for own, length in zip(cuts, values.shape, strict=True))
    return values, da.from_array(values, chunks)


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


@pytest.mark.parametrize("name", ["sort", "argsort", "runs", "offsets"])
def test_what_needs_one_order_names_the_way_out(name):
    values = noise(100)
    with pytest.raises(ValueError, match=r"tilewave\.lazy\(array\)"):
        getattr(tw, name)(da.from_array(values, 30))
    found = tw.compute(getattr(tw, name)(tw.lazy(da.from_array(values, 30))))[0]
    assert_same(np.asarray(found), np.asarray(getattr(tw, name)(values)))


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
