"""CuPy, PyTorch and JAX arrays. Each test skips where its library is not installed."""

import numpy as np
import pytest
import tilewave as tw
from libraries import MUTABLE, WITH_STREAMS, jax_on, torch_on
from samples import FLOATS, INTEGERS, assert_same, noise


@pytest.mark.parametrize("dtype", [*INTEGERS[:6], *FLOATS[:2], "bool"])
def test_results_are_of_the_same_kind_and_place_with_the_same_bits(library, dtype):
    values = noise((5, 30, 70), dtype)
    given = library.make(values)
    assert tw.sum(given) == tw.sum(values, device="cpu")
    for call in [
        tw.scan,
        tw.transpose,
        lambda image: tw.max(image, 0),
        lambda image: tw.select(image, gt=0),
        lambda image: tw.select(image, gt=1e30),
        lambda image: tw.histogram(image)[0],
        lambda image: tw.stretch(image, dtype="uint8"),
        lambda image: tw.cast(image, given.dtype, device="cpu"),
        lambda image: tw.add(image, values[0]),
        lambda image: tw.scan(image[:0]),
    ]:
        result = call(given)
        assert (type(result), result.device) == (type(given), given.device)
        assert_same(library.fetch(result), call(values))


def test_the_first_array_decides_the_kind(library):
    keys = np.arange(0, 3000, 3, dtype=np.int32)
    tree = tw.SearchTree(library.make(keys))
    assert_same(library.fetch(tree.keys()), keys)
    assert_same(library.fetch(tree.lower_bound(library.make(keys))), np.arange(1000))
    for result in (tree.lower_bound(keys), tw.gather(np.arange(3000), library.make(keys)) // 3):
        assert type(result) is np.ndarray
        assert_same(result, np.arange(1000))


@pytest.mark.parametrize("library", MUTABLE, indirect=True)
def test_strided_views_are_read_and_written_where_they_lie(library):
    values = noise((40, 60), "int16")
    given = library.make(values)
    part = given.T[1::3]
    assert tw.negate(part, out=part) is part
    tw.negate(values.T[1::3], out=values.T[1::3])
    assert_same(library.fetch(given), values)


@pytest.mark.parametrize("library", ["cupy_real_gpu"], indirect=True)
def test_a_reversed_view_on_the_gpu_is_read_backwards(library):
    assert tw.scan(library.make(np.array([1, 2, 3]))[::-1]).tolist() == [3, 5, 6]


@pytest.mark.parametrize("library", WITH_STREAMS, indirect=True)
@pytest.mark.parametrize("where", ["gpu", "cpu"])
def test_work_waits_for_the_producers_stream(library, where):
    values, out = library.make(np.zeros(2**20, np.int32)), library.make(np.zeros(2**20, np.int64))
    library.fetch(out)
    with library.stream():
        # The first round loads kernels, which waits for every stream.
        for level in (1, 2, 3):
            library.delay()
            values += 1
            assert tw.sum(values, device=where) == level * 2**20
            library.delay()
            values -= 1
            tw.scan(values, out=out, device=where)
            values += 1
            assert int(out[-1]) == (level - 1) * 2**20
        with pytest.raises(ValueError, match="invert_permutation"):
            tw.invert_permutation(out, out=out + 1)


@pytest.mark.parametrize("library", WITH_STREAMS, indirect=True)
def test_a_result_outlives_the_work_that_its_stream_has_queued(library):
    ones = library.make(np.ones(2**20, np.int32))
    library.fetch(ones)
    for _ in range(3):
        with library.stream():
            result = tw.add(ones, 1)
            library.delay()
            doubled = result + result
            del result
            other = tw.add(np.ones(1), ones), tw.Pipeline().add(7)(ones)
            assert library.fetch(doubled).tolist() == [4] * 2**20
            del other


@pytest.mark.parametrize("library", ["cupy_real_gpu"], indirect=True)
@pytest.mark.parametrize("other", [torch_on, jax_on])
def test_two_libraries_on_two_streams_meet_in_one_call(library, other):
    second = other("cuda")
    theirs, ours = second.make(np.ones(2**20, np.float32)), library.make(np.zeros(2**20, np.float32))
    library.fetch(ours)
    with library.stream():
        for level in (1, 2, 3):
            library.delay()
            ours += 1
            assert second.fetch(tw.add(theirs, ours)).min() == level + 1
            assert library.fetch(tw.add(ours, theirs)).min() == level + 1


def test_bfloat16_goes_in_and_comes_out(device):
    torch = pytest.importorskip("torch")
    values = torch.tensor(noise(5000, "float32"), device="cpu" if device == "cpu" else "cuda").bfloat16()
    assert torch.equal(tw.sort(values), values.sort().values)
    assert torch.equal(tw.top_k(values, 9).value, values.topk(9).values)
    assert torch.equal(tw.multiply(values, values), values * values)
    assert tw.cast(values.float(), torch.bfloat16).dtype == torch.bfloat16


def test_a_pytorch_without_wide_unsigned_types_gets_its_histogram(gpu, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.delattr(torch, "uint64")

    class Unseen(torch.Tensor):
        """What PyTorch offers is looked up once for each class."""

    counts, _ = tw.histogram(torch.tensor([1.0, 1, 3], device="cuda").as_subclass(Unseen), 2, (0, 4))
    assert counts.tolist() == [2, 1]


def test_what_a_library_cannot_lend_is_refused():
    torch, jax = pytest.importorskip("torch"), pytest.importorskip("jax")
    for call, message in [
        (lambda: tw.sum(torch.ones(3, requires_grad=True)), "detach"),
        (lambda: tw.sum(torch.ones(3, dtype=torch.complex64)), "element type"),
        (lambda: tw.sum(torch.ones(3, dtype=torch.complex64).conj().imag), "resolve_neg"),
        (lambda: tw.fill(jax.numpy.ones(3), 2), "cannot be changed"),
        (lambda: jax.jit(tw.sum)(jax.numpy.ones(3)), "outside jit"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()
