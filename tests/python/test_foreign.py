"""Arrays of Zarr, h5py and TensorStore as lazy images and as targets."""

import numpy as np
import pytest
import tilewave as tw
from samples import assert_same, noise

zarr, h5py, tensorstore = map(pytest.importorskip, ("zarr", "h5py", "tensorstore"))

VALUES = noise((21, 300, 410), "uint16")


@pytest.fixture(params=["zarr", "shards", "h5py", "h5py unchunked", "tensorstore"])
def opener(request, tmp_path):
    """Opens an array like `VALUES` by its name, and makes it if it is new."""
    with h5py.File(tmp_path / "all.h5", "w") as file:

        def open_array(name):
            like = {"shape": VALUES.shape, "dtype": "uint16"}
            if "h5py" in request.param:
                chunks = (5, 64, 100) if request.param == "h5py" else None
                return file[name] if name in file else file.create_dataset(name, VALUES.shape, ">u2", chunks=chunks)
            if request.param == "tensorstore":
                place = {"driver": "zarr3", "kvstore": f"file://{tmp_path}/{name}"}
                return tensorstore.open(place, open=True, create=True, **like).result().translate_by[3]
            if (tmp_path / name).exists():
                return zarr.open_array(tmp_path / name)
            shards = (10, 128, 300) if request.param == "shards" else None
            return zarr.create_array(tmp_path / name, chunks=(5, 64, 100), shards=shards, **like)

        yield open_array


def test_a_job_streams_from_one_to_another(opener, device, tmp_path):
    source, target = opener("a"), opener("b")
    tw.write(source, VALUES)
    assert tw.sum(tw.lazy(source), device=device) == VALUES.sum(dtype=np.uint64)
    tw.write(target, tw.gaussian(tw.lazy(source), (1, 1, 2)), memory="16M", threads=4, device=device)
    assert_same(np.asarray(target[...]).astype(np.uint16), tw.gaussian(VALUES, (1, 1, 2)))
    tw.write(tmp_path / "a.tif", source)
    assert_same(tw.read(tmp_path / "a.tif"), VALUES)

    with pytest.raises(ValueError, match="made from the array that it would overwrite"):
        tw.write(opener("a"), tw.gaussian(tw.lazy(source), 1))
    with pytest.raises(ValueError, match="the array is 21 x 300 x 410 u16, and the result 21 x 300 x 410 f32"):
        tw.write(target, tw.cast(tw.lazy(source), "f32"))


class Counted:
    shape, dtype, chunks = (2**15, 2**15), np.dtype("float32"), (512, 512)

    def __init__(self, make):
        self.make, self.taken = make, 0

    def __getitem__(self, slices):
        lengths = [each.stop - each.start for each in slices]
        self.taken += np.prod(lengths)
        return self.make(lengths)


def test_only_what_is_needed_is_read():
    source = Counted(np.ones)
    assert tw.sum(tw.lazy(source)[100:200, 9000:9100]) == source.taken == 10_000


def test_what_goes_wrong_in_the_array_is_raised():
    with pytest.raises(ZeroDivisionError):
        tw.sum(tw.lazy(Counted(lambda _: 1 // 0)), threads=4)
    with pytest.raises(ValueError, match="wrong size"):
        tw.sum(tw.lazy(Counted(lambda _: np.ones(3))))


def test_missing_samples_never_pass_for_values(tmp_path):
    hidden = Counted(lambda lengths: np.ma.masked_all(lengths, "float32"))
    with pytest.raises(ValueError, match="masks some"):
        tw.sum(tw.lazy(hidden)[:9, :9])
    assert tw.sum(tw.lazy(hidden, nodata=-1)[:9, :9]) == 0

    tw.write(tmp_path / "a.zarr", tw.Image(np.int16([[1, -9, 3]]), axes="ty", nodata=-9))
    found = tw.lazy(zarr.open_array(tmp_path / "a.zarr"))
    assert (found.axes, tw.sum(found)) == ("ty", 4)
    with pytest.warns(match="nothing says which are missing"):
        tw.write(zarr.zeros((1, 3), dtype="int16"), found)


def test_a_store_is_known_by_any_name_and_through_any_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tw.write("a.ome.zarr", VALUES[0])
    other = tensorstore.open({"driver": "zarr3", "kvstore": f"file://{tmp_path}/a.ome.zarr/0"}).result()
    for source in (
        tw.open("a.ome.zarr"),
        tw.open("a.ome.zarr/0"),
        tw.lazy(zarr.open_array("a.ome.zarr/0")),
        tw.lazy(other),
    ):
        with pytest.raises(ValueError, match="would overwrite"):
            tw.write(zarr.open_array(tmp_path / "a.ome.zarr/0"), tw.flip(source, "y"))
    labels = zarr.create_array(tmp_path / "a.ome.zarr/labels/a", shape=VALUES[0].shape, dtype="uint16")
    with pytest.warns(match="also holds"):
        tw.write(labels, tw.open("a.ome.zarr"))
    assert_same(labels[...], VALUES[0])
