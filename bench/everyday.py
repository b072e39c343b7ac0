#!/usr/bin/env python3
"""Times everyday work on a GPU, from Python, against the speed of memory, of arithmetic, or of a neighbouring job.

Each result must have the bits of the CPU's. It needs CuPy and PyTorch.

Usage: bench/everyday.py [TEXT...], for the rows whose names have any of the texts.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import cupy as cp
import numpy as np
import tilewave as tw
import torch
from python_peers import Table, Work, sampled, thousand_times

table = Table.of_device(True)
random = cp.random.default_rng(1)


class Yardstick(NamedTuple):
    """A row's figure is the time that this gives over the row's own, and should reach the target."""

    name: str
    seconds: Callable[[Any, Any], float]  #: Takes the input and the result.


class Row(NamedTuple):
    name: str
    input: Work
    call: Callable[..., Any]  #: Takes the input, and keywords for Tilewave.
    yardstick: Yardstick
    target: float


def time_of(work: Work) -> float:
    work()
    return table.timed(work)[0]


@functools.cache
def copy_rate() -> float:
    source, target = cp.ones(2**30, cp.uint8), cp.ones(2**30, cp.uint8)
    return 2**31 / time_of(lambda: target.data.copy_from_device_async(source.data, 2**30))


@functools.cache
def term_rate(real: str) -> float:
    """Fused multiply-adds a second."""
    source = f"""extern "C" __global__ void terms({real}* out, {real} a) {{
      {real} sums[16];
      for (int k = 0; k < 16; ++k) sums[k] = k + threadIdx.x;
      for (int i = 0; i < 4096; ++i) for (int k = 0; k < 16; ++k) sums[k] = fma(sums[k], a, a);
      for (int k = 0; k < 16; ++k) if (sums[k] < 0) *out = sums[k];
    }}"""
    kernel, out = cp.RawKernel(source, "terms"), cp.zeros(1)
    half = np.float32(0.5) if real == "float" else np.float64(0.5)
    return 2**14 * 256 * 16 * 4096 / time_of(lambda: kernel((2**14,), (256,), (out, half)))


MEMORY = Yardstick("memory", lambda values, result: (values.nbytes + getattr(result, "nbytes", 0)) / copy_rate())


def arithmetic(terms: int, real: str) -> Yardstick:
    return Yardstick(f"FMA of {real}", lambda values, _: terms * values.size / term_rate(real))


def pytorch(call: Callable[[Any], Any]) -> Yardstick:
    return Yardstick("PyTorch", lambda values, _: time_of(functools.partial(call, torch.from_dlpack(values))))


def medians(side: int, times: int) -> Yardstick:
    """So many times a smaller median's time for each sample."""

    def seconds(values: Any, _: Any) -> float:
        plane = noise("uint16", 8192, 8192)()
        return float(times * time_of(lambda: tw.median_filter(plane, side)) * values.size / plane.size)

    return Yardstick(f"{times} medians of {side}", seconds)


def microseconds(count: int) -> Yardstick:
    return Yardstick(f"{count} us", lambda *_: count * 1e-6)


def noise(kind: str, *shape: int) -> Work:
    if kind == "float32":
        return lambda: random.standard_normal(shape, dtype=kind)
    return lambda: random.integers(0, np.iinfo(kind).max + 1, shape, dtype=kind)


def counting() -> Iterator[Row]:
    reals, square = noise("float32", 2**28), noise("float32", 16384, 16384)

    def spread() -> Any:
        return random.integers(0, 0x7F000000, 2**28, dtype=cp.uint32).view(cp.float32)

    def histogram(bins: int, low: int, high: int) -> Callable[..., Any]:
        return lambda values, **options: tw.histogram(values, bins, (low, high), **options)[0]

    yield Row("histogram of 65,536 bins u16", noise("uint16", 2**29), histogram(65536, 0, 65536), MEMORY, 0.65)
    yield Row("histogram f32", reals, histogram(256, -6, 6), MEMORY, 0.7)
    yield Row("percentiles f32", reals, functools.partial(tw.percentile, q=[1, 99]), MEMORY, 0.35)
    yield Row("sum of spread f32", spread, tw.sum, MEMORY, 0.5)
    yield Row("sum along an axis of 2", noise("float32", 2**27, 2), functools.partial(tw.sum, axis=1), MEMORY, 0.7)
    yield Row("sum of 2 planes", noise("float32", 2, 2**27), functools.partial(tw.sum, axis=0), MEMORY, 0.7)
    yield Row("stddev f32", reals, tw.stddev, pytorch(lambda values: float(values.std())), 1)
    for ours, theirs in ((tw.stddev, torch.std), (tw.sum, torch.sum), (tw.mean, torch.mean)):
        for axis in (0, 1):
            peer = pytorch(functools.partial(theirs, dim=axis))
            yield Row(f"{ours.__name__} along {axis} f32", square, functools.partial(ours, axis=axis), peer, 1)


def box(side: int) -> Callable[..., Any]:
    return functools.partial(tw.convolve, kernel=np.full((side, side), side**-2.0))


def images() -> Iterator[Row]:
    plane, stack, colour = (16384, 16384), (256, 1024, 1024), (16384, 16384, 3)
    for side, times in ((9, 3), (15, 12), (31, 12)):
        work = tw.Pipeline.parse(f"median-filter --size {side}")
        yield Row(f"median {side} u16", noise("uint16", 8192, 8192), work, medians(7, times), 1)
    for size in ("3,5,5", "5,5,5"):
        work = tw.Pipeline.parse(f"median-filter --size {size}")
        yield Row(f"median {size} u16", noise("uint16", 64, 1024, 1024), work, medians(11, 2), 1)
    for kind, shape, recipe, target in [
        ("uint8", plane, "gaussian --sigma 2", 0.3),
        ("float32", stack, "gaussian --sigma 2,2,2", 0.45),
        ("uint16", stack, "gaussian --sigma 2,2,2", 0.27),
        ("uint16", plane, "mean-filter --size 31", 0.35),
        ("uint16", plane, "minimum-filter --size 31", 0.35),
        ("uint16", plane, "tophat --size 31", 0.17),
        ("uint8", colour, "resize --scale 0.5", 0.75),
        ("uint8", (2160, 3840, 3), "resize --size 224x224", 0.35),
        ("uint8", plane, "warp --rotate 17.2", 0.55),
        ("uint8", colour, "warp --rotate 17.2", 0.7),
    ]:
        yield Row(f"{recipe} {kind} {len(shape)} axes", noise(kind, *shape), tw.Pipeline.parse(recipe), MEMORY, target)
    yield Row("convolve 3 u8", noise("uint8", *plane), box(3), MEMORY, 0.5)
    yield Row("convolve 7 f32", noise("float32", *plane), box(7), MEMORY, 0.5)
    for kind, real in (("uint8", "float"), ("float32", "double")):
        pixels = noise(kind, 8192, 8192)
        for sigma in (20, 50):
            work = tw.Pipeline.parse(f"gaussian --sigma {sigma}")
            yield Row(f"gaussian {sigma} {kind}", pixels, work, arithmetic(2 * (8 * sigma + 1), real), 0.6)
        yield Row(f"convolve 31 {kind}", pixels, box(31), arithmetic(31**2, real), 0.6)


def small_calls() -> Iterator[Row]:
    frame, cells = noise("uint8", 1080, 1920), noise("uint16", 2048, 2048)
    steps: list[tuple[Any, dict[str, Any]]] = [
        (tw.invert, {}),
        (tw.stretch, {}),
        (tw.gaussian, {"sigma": 2}),
        (tw.median_filter, {"size": 3}),
        (tw.resize, {"scale": 0.5}),
        (tw.warp, {"rotate": 17}),
    ]
    for function, options in steps:
        yield Row(f"{function.__name__} 1080p", frame, functools.partial(function, **options), microseconds(30), 1)
    yield Row(
        "stretch by percentiles u16", cells, functools.partial(tw.stretch, percentiles=(1, 99)), microseconds(70), 1
    )
    yield Row("otsu u16", cells, functools.partial(tw.threshold, value="otsu"), microseconds(70), 1)

    def additions(values: Any, **options: Any) -> Any:
        tensor = torch.from_dlpack(values)
        with tw.no_wait():
            return thousand_times(lambda: tw.add(tensor, tensor, **options))()

    peer = pytorch(lambda values: thousand_times(lambda: values + values)())
    yield Row("1,000 adds without waiting", noise("float32", 1024), additions, peer, 1)


def main() -> int:
    print(f"{'work':<44}{'ms':>9}{'figure':>8}{'target':>8}  against")
    is_right = True
    for row in (*counting(), *images(), *small_calls()):
        if not any(word in row.name for word in sys.argv[1:] or [""]):
            continue
        values = row.input()
        result = row.call(values)
        is_same = sampled(result) == sampled(row.call(values, device="cpu"))
        is_right &= is_same
        seconds = time_of(functools.partial(row.call, values))
        figure = row.yardstick.seconds(values, result) / seconds
        verdict = "DIFFERENT" if not is_same else "" if figure >= row.target else "missed"
        times = f"{seconds * 1e3:>9.3f}{figure:>8.2f}{row.target:>8.2f}"
        print(f"{row.name:<44}{times}  {row.yardstick.name:<18}{verdict}", flush=True)
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
