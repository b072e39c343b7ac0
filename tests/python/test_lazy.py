"""Lazy images give what the same calls give at once, and do no work until they are asked."""

import copy
import gc
import operator
import pickle
import random
import re
import warnings

import numpy as np
import pytest
import tilewave as tw
from hypothesis import given
from hypothesis.extra import numpy as arrays
from samples import assert_same, centres_of, elsewhere, heights, noise, place_at, with_mask
from tilewave._signatures import STEP_FORMS


def meaning(image):
    return image.shape, image.dtype, image.axes, image.alpha, image.white, repr(image.nodata), image.metadata


def passes_of(call):
    """The names of the passes that `call(progress)` runs."""
    seen = []
    call(lambda state: state.done == state.total and seen.append(state.name))
    return seen


@pytest.fixture
def scene(tmp_path):
    metadata = {"geotiff": place_at(431250, 5012340), "band_names": ["blue", "green", "red", "nir"]}
    image = tw.Image(noise((90, 130, 4), "uint16") // 8 + 1, alpha=False, nodata=0, metadata=metadata)
    image[20:30, 40:70] = 0
    tw.write(tmp_path / "scene.tif", image)
    return tmp_path / "scene.tif"


def test_ndvi_is_one_pass_from_file_to_file(scene, device):
    bands = tw.open(scene)
    red, near = tw.pick(bands, "s", 2), tw.pick(bands, "s", "nir")
    ndvi = (near - red) / (near + red)
    assert (ndvi.shape, ndvi.dtype, ndvi.axes) == ((90, 130), np.float32, "yx")
    path = scene.with_name("ndvi.tif")
    (only,) = passes_of(lambda seen: tw.write(path, ndvi, device=device, memory="1M", progress=seen))
    assert only.count("calc") == 1

    stored = np.asarray(tw.read(scene), np.float32)
    with np.errstate(invalid="ignore"):
        wanted = (stored[..., 3] - stored[..., 2]) / (stored[..., 3] + stored[..., 2])
    found = tw.read(path)
    np.testing.assert_array_equal(np.asarray(found), wanted, strict=True)
    assert np.isnan(found.nodata) and found.metadata["geotiff"] == bands.metadata["geotiff"]
    assert "band_names" not in found.metadata and (red * 2).metadata["band_names"] == ["red"]


@pytest.mark.parametrize("form", [form for form in STEP_FORMS if not form.is_method], ids=lambda form: form.name)
def test_each_step_gives_what_it_gives_at_once(form, device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    image = tw.Image(noise((2, 530, 740, 3)) // 2, axes="zyxs", metadata={"spacing_x": 0.5})
    if form.name == "invert_permutation":
        image = tw.Image(np.random.default_rng(1).permutation(1000))
    if form.name.endswith("by_key") or form.finds_objects or form.name in ("slope", "hillshade", "stack"):
        image = image[0, ..., 0]
    for name in re.findall(r"\w+\.(?:npy|png|tif)\b", form.example):
        tw.write(name, np.full((3, 3), 1 / 9) if form.name == "convolve" else np.ones((530, 740), np.uint8))
    steps = tw.Pipeline.parse(form.example)
    ((_, settings),) = steps._steps
    settings = {"second" if key == "operand" else key: value for key, value in settings.items()}
    # These functions take no files, and give tuples in place of tables: see test_ordering.py.
    has_own_form = form.name in ("gather", "bincount", "top_k", "unique", "runs", "sort_by_key", "reduce_by_key")
    calls = [steps] if has_own_form else [steps, lambda given: getattr(tw, form.name)(given, **settings)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        wanted = steps(image)
        for result in (call(tw.lazy(image)) for call in calls):
            if form.gives_table:
                assert repr(result) == repr(wanted)
                continue
            assert isinstance(result, tw.Lazy)
            assert result.shape == ((None,) if form.name in ("select", "bincount") else wanted.shape)
            found = result.compute(device=device, memory="4M")
            assert_same(found, wanted)
            assert meaning(found) == meaning(wanted)


SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv}
SIGNS |= {"%": operator.mod, "<": operator.lt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}


@pytest.mark.parametrize("seed", range(4))
def test_a_run_of_operators_is_one_expression(seed, device):
    draw = random.Random(seed)
    a = tw.Image(noise((5, 40), "uint16"), nodata=7)
    a[1, 3] = 7
    b, c = noise((5, 40), "int8"), noise((40,), draw.choice(["float32", "uint8"]))
    for _ in range(15):
        known = [("a", tw.lazy(a)), ("b", tw.lazy(b))]
        for _ in range(draw.randrange(1, 5)):
            pair = [known[-1], draw.choice([*known, ("c", c), ("3", 3), ("2.5", np.float32(2.5))])]
            draw.shuffle(pair)
            sign = draw.choice(list(SIGNS))
            known.append((f"({pair[0][0]} {sign} {pair[1][0]})", SIGNS[sign](pair[0][1], pair[1][1])))
        text, result = known[-1]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                wanted = tw.calc(text, b=b, a=a, c=c)
            except OverflowError:
                continue
            assert_same(result.compute(device=device), wanted)


def test_the_other_operators_and_numpys_functions_stay_lazy():
    a, b = np.uint8([0, 5, 200]), np.uint8([3, 5, 100])
    x, y = tw.lazy(a), tw.lazy(b)
    results = {
        "-a + abs(b - a) + a ** 2 + 2 ** (b & 3)": -x + abs(y - x) + x**2 + 2 ** (y & 3),
        "(a << 9 | b) ^ 1 >> 0": (x << 9 | y) ^ 1,
        "(a > 1) & ~(b == 5)": (x > 1) & ~(y == 5),
        "(a > 1) * b": (x > 1) * b,
        "where(a > 3, sqrt(a), b)": np.where(x > 3, np.sqrt(x), b),
        "clip(max(a, b), 4, 150)": np.clip(np.maximum(a, y), 4, 150),
        "b - a": b - x,
    }
    for text, result in results.items():
        assert isinstance(result, tw.Lazy), text
        assert_same(result, tw.calc(text, a=a, b=b))
    assert_same(tw.calc("a - b", a=x, b=b).compute(), np.int16([-3, 0, 100]))
    assert np.median(x) == 5 and np.shape(x) == (3,)
    assert_same(np.tan(x), np.tan(a))
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(x > 1)
    with pytest.raises(TypeError, match="cannot be changed"):
        np.add(a, b, out=x)
    with pytest.raises(ValueError, match=r"^calc: & works on the bits of integers"):
        x / 2 & y
    with pytest.raises(TypeError):
        x + "1"
    assert (x == "a word") is False


def test_masks_stay_masks():
    samples = np.uint8([[0, 100, 200], [7, 7, 60]])
    a = tw.lazy(samples, nodata=7)
    assert (
        ((a > 50)[:, 1:] * a[:, 1:])[0].compute().tolist() == ((a > 50)[0] * a[0])[1:].compute().tolist() == [100, 200]
    )
    stored = tw.threshold(tw.lazy(samples), 50)
    assert_same(~(stored | stored), ~stored.compute())
    assert np.count_nonzero(a > 50) == np.count_nonzero(np.asarray(a > 50)) == 3
    image = tw.Image(samples.copy())
    assert image[a > 150].tolist() == [200]
    image[a > 250] = 1
    assert_same(image, samples)
    assert np.add(a[0], a[0], out=np.zeros(3, np.uint16)).tolist() == [0, 200, 400]
    assert np.clip(a[0], 50, None).compute().tolist() == [50, 100, 200]


def test_a_comparison_picks_from_a_bare_array_and_is_not_taken_for_positions():
    values = np.arange(600, dtype=np.uint16).reshape(300, 2)
    high = tw.lazy(values.copy()) > 597
    assert values[high].tolist() == [598, 599]
    assert values[high[:, 0], 1].tolist() == [599]
    values[high] = 7
    assert (values[0].tolist(), values[255].tolist(), values[299].tolist()) == ([0, 1], [510, 511], [7, 7])
    assert values[tw.lazy(np.uint8([1, 255])), 0].tolist() == [2, 510]
    with pytest.raises(TypeError, match="not an integer"):
        range(high)
    assert np.asarray(high).max() == 255


def test_the_operators_of_a_masked_array_see_what_a_lazy_image_lacks():
    left = np.ma.masked_equal(np.uint8([20, 9, 10, 5]), 9)
    samples = np.uint8([100, 1, 7, 2])
    for right in (tw.lazy(samples, nodata=7), tw.lazy(np.ma.masked_equal(samples, 7))):
        assert (left + right).tolist() == [120, None, None, 7]
        assert (left > right).tolist() == [False, None, None, True]
        assert (left * (right > 50)).tolist() == [20, None, None, 0]
    hidden = tw.lazy(with_mask(samples[None], [[False, False, True, False]]))
    assert (left[None] + hidden).tolist() == [[120, None, None, 7]]
    assert (left + tw.lazy(samples)).tolist() == [120, None, 17, 7]


def test_data_arrays_are_paired_by_their_dimensions():
    xr = pytest.importorskip("xarray")
    a = xr.DataArray(np.uint8([[0, 1], [2, 3]]), {"u": [0, 1], "v": [0, 1]})
    for subtract in (operator.sub, tw.subtract, lambda first, second: tw.calc("a - b", a=first, b=second)):
        assert not subtract(tw.lazy(a) * 1, a.T).compute().any()
        with pytest.raises(ValueError, match="other coordinates"):
            subtract(tw.lazy(a), tw.lazy(a.isel(u=[1, 0])))


def test_a_formula_past_the_limits_of_calc_is_cut():
    frames = noise((150, 6, 7), "uint16")
    assert (sum(map(tw.lazy, frames)).compute() == frames.sum(0)).all()
    x = tw.lazy(frames[0])
    count = x > 0
    for level in range(1, 300):
        count = (x > 200 * level) + count if level % 2 else count + (x > 200 * level)
    assert (count.compute() == sum((frames[0] > 200 * level).astype(int) for level in range(300))).all()

    # However it is cut, a condition counts as 1.
    inside = x > 0
    for level in range(1, 130):
        inside = inside & (x != level)
        assert ((inside * 3).compute() == 3 * (frames[0] > level)).all()

    doubled = tw.lazy(np.float32([1]))
    for _ in range(100):
        doubled = doubled + doubled
    assert doubled.compute() == 2.0**100


STACK = tw.Image(
    noise((4, 3, 9, 11), "int16"),
    axes="zcyx",
    metadata={"spacing_x": 0.5, "spacing_z": 2.0, "channels": [{"name": name} for name in "abc"]},
)


@given(arrays.basic_indices(STACK.shape))
def test_slices_are_those_of_an_image(key):
    wanted = STACK[key]
    for image in (tw.lazy(STACK), tw.flip(tw.lazy(STACK[..., ::-1]) + 0, "x")):
        if wanted.size == 0:
            with pytest.raises(IndexError, match="is empty"):
                image[key]
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            assert_same(image[key], wanted)
    if wanted.ndim > 0 and wanted.size > 0:
        assert meaning(tw.lazy(STACK)[key]) == meaning(wanted)


@pytest.mark.parametrize("extension", ["tif", "npy", "png"])
def test_a_slice_of_a_file_streams(extension, device, tmp_path):
    samples = noise((900, 700, 3))
    tw.write(tmp_path / f"a.{extension}", samples)
    image = tw.open(tmp_path / f"a.{extension}", device=device, memory="1M")
    for key in [np.s_[::7, ::-3], np.s_[850:20:-400, 5], np.s_[..., ::-1], np.s_[3:, :, [2, 0]], np.s_[..., [1]]]:
        assert_same(image[key], samples[key])
    assert image[5, -1, 2] == samples[5, -1, 2]


def test_slices_keep_their_place_and_what_is_missing():
    dem = tw.lazy(heights())
    assert np.array_equal(centres_of(dem[1:, ::2].compute()), np.array(centres_of(heights()))[:, 1:, ::2])
    slope = (dem[:, 1:] - dem[:, :-1]).compute()
    assert slope.tolist() == [[slope.nodata, 19], [10, 10]] and "geotiff" not in slope.metadata
    with pytest.raises(ValueError, match="different grids"):
        dem - tw.lazy(elsewhere(heights()))[:, ::-1]
    hidden = tw.lazy(with_mask(np.uint8([[1, 2, 4], [8, 16, 32]]), [[False, True, False], [False] * 3]))
    assert [tw.sum(part) for part in (hidden, hidden[:, 1:], hidden[0], hidden[:, 1])] == [61, 52, 5, 16]


@pytest.mark.parametrize("key", [None, np.s_[0, 0, 0], np.s_[2], np.s_[[0, 1]], np.ones((2, 3), bool), 0.5, "a"])
def test_an_index_that_is_not_taken_is_an_error(key):
    with pytest.raises(IndexError):
        tw.lazy(heights())[key]


@pytest.mark.parametrize("name", ["sum", "mean", "stddev", "min", "max", "argmin", "argmax", "minmax"])
def test_reductions_are_those_of_the_image(name, scene, device):
    reduce, turned = getattr(tw, name), tw.Image(tw.read(scene), axes="xys")
    for image, later in [(tw.read(scene), tw.open(scene)), (turned, tw.lazy(turned) * 1)]:
        assert reduce(later, device=device, memory="1M") == reduce(image)
        assert reduce(later, nodata=5) == reduce(image, nodata=5)
        for axis in (0, 1) if name.startswith("arg") else (0, -1):
            results, wanted = reduce(later, axis), reduce(image, axis)
            for result, each in zip(results, wanted, strict=True) if name == "minmax" else [(results, wanted)]:
                assert isinstance(result, tw.Lazy) and (result.axes, repr(result.nodata)) == (
                    each.axes,
                    repr(each.nodata),
                )
                assert_same(result.compute(device=device), each)


def test_other_figures_are_computed_at_once(scene, device):
    later = tw.gaussian(tw.cast(tw.open(scene), "f32"), 1, device=device)
    image = later.compute()
    assert tw.percentile(later, [5, 50]) == tw.percentile(image, [5, 50])
    for found, wanted in zip(tw.histogram(later, 7), tw.histogram(image, 7), strict=True):
        assert_same(found, wanted)
    assert tw.Pipeline().invert().stats(later) == tw.Pipeline().invert().stats(image)
    assert tw.sum(tw.lazy([1, 2, 3]), 0) == 6
    assert tw.gather(tw.lazy([5, 6, 7]), [2, 0]).compute().tolist() == [7, 5]
    assert meaning(tw.Image(later)) == meaning(image)


def test_results_share_their_passes(scene, tmp_path):
    smooth = tw.gaussian(tw.open(scene), 2)
    low, high = smooth < 3000, smooth * 2
    made = []
    (only,) = passes_of(lambda seen: made.extend(tw.compute(low, high, 5, low, progress=seen)))
    assert only.count("gaussian") == 1 and made[2] == 5
    for found, result in zip((made[0], made[1], made[3]), (low, high, low), strict=True):
        assert_same(found, result.compute())

    files = {tmp_path / "low.tif": low, tmp_path / "high.tif": high}
    assert len(passes_of(lambda seen: tw.write(files, progress=seen))) == 1
    assert_same(tw.read(tmp_path / "high.tif"), made[1])

    # None is written unless all are.
    with pytest.raises(OverflowError):
        tw.write({tmp_path / "a.npy": np.ones(3), tmp_path / "b.csv": {"a": [1]}, tmp_path / "c.npy": high**9})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["high.tif", "low.tif", "scene.tif"]


def test_a_file_is_read_when_it_is_computed_and_must_not_have_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tw.write("a.tif", np.uint8([[1, 2]]))
    before = tw.open("a.tif")
    monkeypatch.chdir("/")
    tw.write(tmp_path / "a.tif", tw.add(before, 1), overwrite=True)
    assert tw.read(tmp_path / "a.tif").tolist() == [[2, 3]]
    with pytest.raises(OSError, match="has changed since it was opened"):
        before.compute()
    with pytest.raises(FileNotFoundError):
        tw.open(tmp_path / "b.tif")
    with pytest.raises(ValueError, match="only once"):
        tw.open("-")


def test_it_keeps_its_arrays_and_sees_their_changes():
    a = np.zeros(100_000, np.uint8)
    result = tw.subtract(np.full(100_000, 9, np.uint8), tw.lazy(a) + np.ones(100_000, np.uint8), dtype="int16")
    gc.collect()
    litter = [np.full(100_000, 77, np.uint8) for _ in range(8)]
    a += 2
    assert (result.compute() == 6).all() and litter
    assert copy.deepcopy(result) is result
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(result)


def test_options_state_a_meaning_or_wait_for_the_work():
    samples, found = noise((3, 20, 30)), []
    later = tw.lazy(samples)
    for axes in ("syx", "xyc"):
        assert_same(tw.gaussian(later + 0, 1, axes=axes), tw.gaussian(samples, 1, axes=axes))
    assert tw.lazy(later, nodata=3).nodata == 3 and later.nodata is None
    mask = tw.threshold(later, "otsu", on_found=found.append)
    assert found == [] and np.asarray(~(mask > 0)).any() and found[0].step == "threshold"
    with pytest.raises(ValueError, match="nowhere"):
        (tw.invert(later, device="nowhere") + 1).compute()
    with pytest.raises(TypeError, match="sigmas"):
        tw.gaussian(later, 1, sigmas=2)

    out = tw.Image(np.zeros((2, 3), np.float32))
    assert tw.add(tw.lazy(heights()), 0.5, out=out) is out and np.isnan(out.nodata) and out[1, 1] == 40.5


def test_a_pipeline_takes_lazy_images():
    dark = tw.lazy(np.uint8([[1, 2]])) * 2
    steps = tw.Pipeline().subtract(dark).invert()
    assert steps._steps[0][1]["operand"] is dark and str(steps).split() == ["subtract", "@array1", "invert"]
    assert steps(np.uint8([[9, 9]])).tolist() == steps(tw.lazy(np.uint8([[9, 9]]))).compute().tolist() == [[248, 250]]
    with pytest.raises(ValueError, match="saves no file"):
        tw.Pipeline().save("a.tif")(dark)


def test_a_result_is_of_its_inputs_library(gpu):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        values = cupy.zeros(1 << 24, cupy.uint16)
        result = tw.lazy(values) + 1
        values += 5
        assert isinstance(result.compute(), cupy.ndarray) and tw.sum(result) == 6 << 24
        assert (np.asarray(result) == 6).all()
