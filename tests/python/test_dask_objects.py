"""Objects that lie across the blocks of a Dask array, against those of the whole array."""

import os
import signal

import numpy as np
import pytest
import tilewave as tw
from samples import assert_same, noise

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

NUCLEI = """
pick c 0 as dna gaussian --sigma 2 threshold otsu fill-holes split-objects
filter-objects --min-pixels 30 --not-on-border
"""


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set({"scheduler": "synchronous", "array.chunk-size": "2KiB"}):
        yield


def assert_same_table(found, expected):
    assert list(found) == list(expected)
    for column in expected:
        assert_same(np.asarray(found[column]), np.asarray(expected[column])) if column != "unit" else None


def drawn(seed):
    """Specks of up to three values at some density, and the same in uneven blocks."""
    random = np.random.default_rng(seed)
    axes = random.choice(["yx", "zyx", "tyx", "czyx", "xzy", "x"])
    shape = [random.integers(1, 4 if axis in "tc" else 18) for axis in axes]
    values = (random.random(shape) < random.choice([0.1, 0.4, 0.6, 0.9])) * random.integers(1, 2 + seed % 3, shape)
    chunks = [np.diff(np.unique([0, *random.integers(0, length, 2), length])).tolist() for length in shape]
    return values.astype("uint8"), da.from_array(values.astype("uint8"), chunks), str(axes)


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("label", {}),
        ("label", {"connectivity": "face", "dtype": "uint16"}),
        ("label", {"planes": True}),
        ("fill_holes", {}),
        ("distance", {"spacing": 1}),
    ],
)
def test_steps_on_masks(name, options, seed):
    values, blocks, axes = drawn(seed)
    assert_same(
        getattr(tw, name)(blocks, **options, axes=axes).compute(), getattr(tw, name)(values, **options, axes=axes)
    )


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("scale", [1, -(2**40)])
def test_steps_on_labels(seed, scale, device):
    values, blocks, axes = drawn(seed)
    labels = tw.label(values, axes=axes, connectivity="face").astype("int64") * scale
    blocks = da.from_array(labels, blocks.chunks)
    for name, options in [
        ("relabel", {}),
        ("expand_labels", {"distance": 2, "spacing": 1}),
        ("filter_objects", {"min_pixels": 3}),
    ]:
        found = getattr(tw, name)(blocks, **options, axes=axes, device=device)
        assert_same(found.compute(), getattr(tw, name)(labels, **options, axes=axes))


@pytest.mark.filterwarnings("ignore:.*sizes count pixels")
@pytest.mark.parametrize("seed", range(9))
def test_every_column_of_a_table(seed, device):
    values, blocks, axes = drawn(seed)
    labels = tw.label(values, axes=axes, connectivity="face")
    # Two doubles cannot hold the sums of the last.
    wide = noise(values.shape, "float64") * 2.0 ** noise(values.shape).astype(int)
    intensity = tw.Image([noise(values.shape, "uint16"), noise(values.shape, "float32"), wide][seed % 3], axes=axes)
    options = {"columns": "all", "axes": axes}
    found = tw.measure(
        da.from_array(labels, blocks.chunks), intensity=da.from_array(intensity, 5), **options, device=device
    )
    assert_same_table(found, tw.measure(labels, intensity=intensity, **options))


def test_voxels_that_touch_only_at_the_corner_of_eight_blocks():
    values = np.zeros((4, 4, 4), bool)
    values[1, 1, 1] = values[2, 2, 2] = True
    assert tw.max(tw.label(da.from_array(values, 2))) == 1
    assert tw.max(tw.label(da.from_array(values, 2), connectivity="face")) == 2


def test_a_snake_through_every_block_is_one_object():
    values = np.zeros((41, 40), np.uint8)
    values[::2], values[1::4, -1], values[3::4, 0] = 1, 1, 1
    assert_same(tw.label(da.from_array(values, 7), connectivity="face").compute(), values.astype("uint32"))


def nuclei(shape=(200, 230), count=45):
    """Round spots, of which some touch, and a second channel."""
    random, (y, x) = np.random.default_rng(5), np.indices(shape)
    spots = np.max([np.hypot(y - a, x - b) < 9 for a, b in random.random((count, 2)) * shape], axis=0)
    return (random.integers(0, 900, (2, *shape)) + spots * 2000).astype("uint16")


def test_floods_and_peaks():
    relief = tw.gaussian(nuclei()[0], 3)
    mask, seeds = tw.threshold(relief), tw.label(tw.maxima(relief, size=9))
    blocks = da.from_array(relief, 70)
    assert_same(tw.maxima(blocks, size=9).compute(), tw.maxima(relief, size=9))
    assert_same(tw.watershed(blocks, seeds=seeds, mask=mask).compute(), tw.watershed(relief, seeds=seeds, mask=mask))
    planes = np.stack([mask, mask[::-1]])
    assert_same(tw.split_objects(da.from_array(planes, 90), axes="tyx").compute(), tw.split_objects(planes, axes="tyx"))
    for refused in (lambda: tw.watershed(blocks, seeds=seeds), lambda: tw.maxima(blocks, prominence=9)):
        with pytest.raises(ValueError, match=r"tilewave\.lazy"):
            refused()


@pytest.fixture(params=["cpu", "real_gpu", "real_gpu_blocks"])
def on_workers(request):
    """The device of the workers, and what moves a block to where it lives."""
    if request.param == "cpu":
        return "cpu", np.asarray
    gpu = request.getfixturevalue("gpu")
    return gpu, pytest.importorskip("cupy").asarray if request.param.endswith("blocks") else np.asarray


def test_the_nuclei_job_on_a_cluster_that_loses_a_worker(tmp_path, on_workers):
    distributed, _ = pytest.importorskip("distributed"), pytest.importorskip("zarr")
    image, (device, moved) = nuclei(), on_workers
    tw.write(tmp_path / "plate.ome.zarr", image, axes="cyx", chunks=(1, 80, 90))
    tester, victim, segment = os.getpid(), tmp_path / "victim", tw.Pipeline.parse(NUCLEI)

    def read(block):
        assert os.getpid() != tester
        return moved(block)

    def kill_a_worker(finding):
        """By now the workers hold the smoothed image."""
        victim.write_text(str(pid := min(client.run(os.getpid).values())))
        os.kill(pid, signal.SIGKILL)

    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=3, threads_per_worker=1, processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
        dask.config.set({"scheduler": client.get, "array.chunk-size": "128MiB"}),
    ):
        stored = da.from_zarr(tmp_path / "plate.ome.zarr", component="0")
        stored = stored.map_blocks(read, meta=moved(stored._meta))
        labels = segment(stored, axes="cyx", device=device, on_found=kill_a_worker)
        table = tw.measure(labels, intensity=stored[1], columns="all", device=device)
        labels.map_blocks(
            lambda block: block.get() if hasattr(block, "get") else block, meta=np.empty((0, 0), "u4")
        ).to_zarr(tmp_path / "labels.zarr")
        assert int(victim.read_text()) not in client.run(os.getpid).values()

    expected = segment(image, axes="cyx", device="cpu")
    assert_same(np.asarray(tw.read(tmp_path / "labels.zarr")), expected)
    assert_same_table(table, tw.measure(expected, intensity=image[1], columns="all", device="cpu"))
    assert len(table["label"]) > 25
