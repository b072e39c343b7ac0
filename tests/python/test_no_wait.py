"""Calls that only enqueue."""

import contextlib
import threading

import numpy as np
import pytest
import tilewave as tw
from libraries import WITH_STREAMS
from samples import assert_same

on_streams = pytest.mark.parametrize("library", WITH_STREAMS, indirect=True)


def frame(seed):
    return np.random.default_rng(seed).integers(0, 256, (300, 400), np.uint8)


def job(pixels):
    smooth = tw.gaussian(tw.add(pixels, 1), 2)
    edges = tw.convolve(smooth, np.ones((3, 3)) / 9)
    return (
        tw.threshold(edges, "otsu"),
        tw.stretch(smooth, percentiles=(1, 99), dtype="float32"),
        tw.resize(tw.tophat(smooth, 31), scale=0.5),
        tw.max(smooth, axis=0),
        tw.sort(smooth),
        tw.gather(smooth, edges),
        tw.calc("a - b", a=smooth, b=edges, dtype="int16"),
    )


def assert_job_of(library, results, pixels):
    for found, expected in zip(results, job(pixels), strict=True):
        assert_same(library.fetch(found), expected)


def test_arrays_on_the_host_are_finished_at_once():
    with tw.no_wait() as block:
        assert tw.offsets(np.int32([3, 1])).tolist() == [0, 3, 4]
        with pytest.raises(ValueError, match="negative"):
            tw.offsets(np.int32([3, -1]))
    block.wait()


def test_a_block_must_end_in_its_own_thread():
    block = tw.no_wait()
    starter = threading.Thread(target=block.__enter__)
    starter.start()
    starter.join()
    with pytest.raises(RuntimeError, match="thread in which it began"):
        block.__exit__(None, None, None)


@on_streams
@pytest.mark.parametrize("has_own_stream", [False, True])
def test_calls_return_before_their_work_and_the_block_waits_for_it(library, has_own_stream):
    pixels = library.make(frame(1))
    with library.stream() if has_own_stream else contextlib.nullcontext():
        # The first round loads kernels and fills the pools, which may wait.
        for is_warm in (False, True):
            with tw.no_wait():
                library.delay()
                results = job(pixels)
                assert not is_warm or not library.is_idle()
            assert library.is_idle()
            assert_job_of(library, results, frame(1))
            del results
        library.delay()
        tw.add(pixels, 1)
        assert library.is_idle()


@on_streams
def test_a_search_tree_waits(library):
    keys = library.make(np.arange(9, dtype=np.int32))
    with library.stream(), tw.no_wait():
        tree = tw.SearchTree(keys)
        library.delay()
        sums = tree.range_sum(keys[:1], keys[4:5])
        assert library.is_idle()
        assert_same(library.fetch(sums), tw.SearchTree(np.arange(9, dtype=np.int32)).range_sum([0], [4]))


@on_streams
def test_an_error_in_the_data_is_raised_by_the_end_of_the_block(library):
    counts, starts = library.make(np.int32([3, -1])), library.make(np.zeros(3, np.int64))
    with pytest.raises(ValueError, match="negative"), tw.no_wait():
        tw.offsets(counts, out=starts)
    with tw.no_wait():
        assert tw.sum(tw.add(counts, 1)) == 4
        assert library.fetch(tw.select(counts, gt=0)).tolist() == [3]


@on_streams
def test_a_graph_replays_the_calls_on_new_values(library):
    pixels = library.make(frame(1))
    job(pixels)

    def work():
        with tw.no_wait():
            return job(pixels)

    results, replay = library.capture(work)
    for seed in (2, 3):
        pixels[:] = library.make(frame(seed))
        replay()
        assert_job_of(library, results, frame(seed))


@on_streams
def test_an_error_in_a_replay_is_raised_by_wait(library):
    counts = library.make(np.int32([3, 1]))
    starts = tw.offsets(counts)
    with tw.no_wait() as block:
        _, replay = library.capture(lambda: tw.offsets(counts, out=starts))
    counts[1] = -1
    replay()
    library.fetch(starts)
    with pytest.raises(ValueError, match="negative"):
        block.wait()
