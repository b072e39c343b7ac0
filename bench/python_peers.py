#!/usr/bin/env python3
"""Times the Python package beside CuPy, PyTorch, NumPy, SciPy, OpenCV and numexpr, and checks each result.

The two sides of a row take turns, and either both allocate their result or neither does.

Usage: bench/python_peers.py [gpu] [cpu]. The gpu rows need CuPy and PyTorch, and the cpu rows SciPy, OpenCV
and numexpr.
"""

import functools
import importlib
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tilewave as tw

Work = Callable[[], Any]
#: Its name, our work, the peer and its work, the target, and how far the results may be apart.
Row = tuple[str, Work, str, Work, float, float]
HEADING = f"{'work':<36}{'ms':>10}  {'peer':<8}{'ms':>10}{'speedup':>9}  target"


@dataclass
class Table:
    """Each time is a median after a warm-up, and includes `finish`."""

    finish: Work = lambda: None
    is_right: bool = True
    clock: Callable[[], float] = time.perf_counter
    turn_seconds: float = 0.15

    @classmethod
    def of_device(cls, is_gpu: bool) -> "Table":
        return cls(importlib.import_module("cupy").cuda.runtime.deviceSynchronize) if is_gpu else cls()

    def show(self, rows: Iterable[Row], words: list[str]) -> int:
        """Runs the rows that have any of the words, or all. Returns the program's status."""
        print(HEADING)
        for row in rows:
            if any(word in row[0] for word in words or [""]):
                self.row(*row)
        return 0 if self.is_right else 1

    def timed(self, *sides: Work) -> list[float]:
        """Turns spread the machine's slow spells over all sides."""
        seconds: list[list[float]] = [[] for _ in sides]
        for _ in range(3):
            for work, taken in zip(sides, seconds, strict=True):
                turn: list[float] = []
                if taken and taken[-1] < 0.05:
                    self.once(work)  # Its threads have gone to sleep.
                while len(turn) < 5 and sum(turn) < self.turn_seconds:
                    turn.append(self.once(work))
                taken += turn
        return [statistics.median(taken) for taken in seconds]

    def once(self, work: Work) -> float:
        """Freeing the result counts, as allocating it does."""
        start = self.clock()
        work()
        self.finish()
        return self.clock() - start

    def row(self, name: str, ours: Work, peer: str, theirs: Work, target: float = 0, tolerance: float = 0) -> None:
        # Making the results is also the warm-up.
        found, expected = sampled(ours()), sampled(theirs())
        apart = np.abs(np.subtract(found, expected)).max() if len(found) == len(expected) else np.inf
        own, other = self.timed(ours, theirs)
        verdict = f"{target:g}x {'met' if other >= target * own else 'missed'}" if target else ""
        if not apart <= tolerance:
            self.is_right, verdict = False, "DIFFERENT"
        remark = f"apart by {apart:.2g} of {tolerance:g} allowed" if apart else ""
        times = f"{own * 1e3:>10.3f}  {peer:<8}{other * 1e3:>10.3f}{other / own:>9.2f}"
        print(f"{name:<36}{times}  {verdict:<12}{remark}", flush=True)

    def small_row(self, name: str, ours: Work, peer: str, theirs: Work, tolerance: float = 0) -> None:
        """It makes a thousand calls, so its milliseconds read as microseconds for each."""
        self.row(f"{name}, 1000 calls", thousand_times(ours), peer, thousand_times(theirs), 0, tolerance)


def thousand_times(work: Work) -> Work:
    def repeated() -> Any:
        for _ in range(999):
            work()
        return work()

    return repeated


def sampled(result: Any) -> list[float]:
    """About a hundred thousand values from all over a result of any library."""
    if isinstance(result, int | float):
        return [result]
    if not hasattr(result, "reshape"):
        return [float(value) for value in result]
    flat = result.reshape(-1)
    return [len(flat), *flat[:: len(flat) // 100_000 | 1].tolist()]


def stretched(library: Any, image: Any) -> Any:
    low, high = float(image.min()), float(image.max())
    kernel = library.ElementwiseKernel("T p, float32 low, float32 gain", "T q", "q = (p - low) * gain + 0.5f")
    return kernel(image, np.float32(low), np.float32(255 / (high - low)))


def derivative_rows(table: Table, peer: str, ndimage: Any, stack: Any, **options: Any) -> None:
    for name, twin, target in [
        ("laplacian", ndimage.gaussian_laplace, 12),
        ("gradient", ndimage.gaussian_gradient_magnitude, 3),
    ]:
        ours = functools.partial(getattr(tw, name), stack, (2, 2, 2), **options)
        theirs = functools.partial(twin, stack, 2)
        table.row(f"{name} 2 3-D f32", ours, peer, theirs, target if peer == "CuPy" else 1.5, 1e-5)


def graph_rows(table: Table, peer: str, ndimage: Any, cells: Any, **options: Any) -> None:
    """A graph with a shared value, and two steps that are no kernels of their own. `cells` is a u16 plane."""
    spots = tw.Pipeline.parse("cast f32 as raw gaussian --sigma 3.2 as wide use @raw gaussian --sigma 2 subtract @wide")

    def difference() -> Any:
        raw = cells.astype("float32")
        return ndimage.gaussian_filter(raw, 2) - ndimage.gaussian_filter(raw, 3.2)

    reals = cells.astype("float32") / 65535
    table.row("difference of Gaussians u16", lambda: spots(cells, **options), peer, difference, 0, 0.1)
    table.row(
        "high-pass 2 f32",
        lambda: tw.high_pass(reals, 2, **options),
        peer,
        lambda: reals - ndimage.gaussian_filter(reals, 2),
        0,
        1e-5,
    )
    table.row("gamma 0.45 f32", lambda: tw.gamma(reals, 0.45, **options), peer, lambda: reals**0.45, 0, 1e-6)


def expression_rows(
    table: Table, peer: str, evaluate: Callable[..., Any], words: Any, target: float, **options: Any
) -> None:
    """`words` is a u16 stack. The peer gets integers as floats where their difference would wrap."""
    red, near = words[::2].copy(), words[1::2] | 1
    dark, flat = (words[plane].astype("float32") / 65535 + 1 for plane in (0, 1))
    a, b = (each.astype("float32") / 16384 - 2 for each in (red, near))
    twenty = "where(a > b, sqrt(a * a + b * b) * h - a, exp(-(a - b) * (a - b) / 2) + b) * (1 + a / 4) - abs(b) / 3"
    rows = [
        (
            "NDVI, two u16",
            "(near - red) / (near + red)",
            "(near * k - red) / (near * k + red)",
            {"near": near, "red": red},
        ),
        ("flat field u16", "(raw - dark) / flat", None, {"raw": words, "dark": dark, "flat": flat}),
        ("twenty operations f32", twenty, None, {"a": a, "b": b, "h": np.float32(0.5)}),
    ]
    for name, text, theirs, values in rows:
        ours = functools.partial(tw.calc, text, **values, **options)
        table.row(
            name, ours, peer, functools.partial(evaluate, theirs or text, {**values, "k": np.float32(1)}), target, 0.01
        )


def ordering_rows(table: Table, cp: Any, torch: Any) -> None:
    random = cp.random.default_rng(2)
    reals = torch.from_dlpack(random.standard_normal(2**28, dtype=cp.float32))
    rows, square = reals.reshape(-1, 1024), reals.reshape(16384, 16384)
    table.row("argsort f32", lambda: tw.argsort(reals), "PyTorch", lambda: reals.argsort(stable=True), 1.3)
    table.row("argsort rows of 1024", lambda: tw.argsort(rows, axis=1), "PyTorch", lambda: rows.argsort(stable=True), 3)
    table.row("sort rows of 1024", lambda: tw.sort(rows, axis=1), "PyTorch", lambda: rows.sort(stable=True).values, 3)
    table.row("top 1000 f32", lambda: tw.top_k(reals, 1000).value, "PyTorch", lambda: reals.topk(1000).values, 5)
    table.row("top 8 of rows of 1024", lambda: tw.top_k(rows, 8, axis=1).value, "PyTorch", lambda: rows.topk(8).values)
    for axis in (1, 0):
        ours, theirs = functools.partial(tw.scan, square, axis=axis), functools.partial(square.cumsum, axis)
        table.row(f"scan along axis {axis} f32", ours, "PyTorch", theirs, 0, 0.01)
    table.row("dot f32", lambda: tw.dot(reals, reals), "PyTorch", lambda: float(reals.dot(reals)), 0, 1e4)
    stack = reals.reshape(256, 1024, 1024)[:255]
    table.row("median along z f32", lambda: tw.median(stack, axis=0), "PyTorch", lambda: stack.median(0).values)

    keys, weights = random.integers(0, 2**20, 2**28, dtype=cp.int32), cp.from_dlpack(reals)
    tensor = torch.from_dlpack(keys)
    table.row(
        "unique 2^20 i32", lambda: tw.unique(tensor).count, "PyTorch", lambda: tensor.unique(return_counts=True)[1], 2
    )
    table.row(
        "bincount 2^20, weighted",
        lambda: tw.bincount(keys, weights),
        "CuPy",
        lambda: cp.bincount(keys, weights),
        1,
        1e-9,
    )


def gpu_rows() -> bool:
    import cupy as cp
    import torch
    from cupyx.scipy import ndimage

    table = Table.of_device(True)
    random = cp.random.default_rng(1)
    words = random.integers(0, 2**16, (256, 1024, 1024), dtype=cp.uint16)
    tensor = torch.from_dlpack(random.integers(0, 256, 2**30, dtype=cp.uint8))
    table.row("minmax u8", lambda: tw.minmax(tensor), "PyTorch", lambda: torch.stack(torch.aminmax(tensor)).tolist())
    table.row(
        "two percentiles u16",
        lambda: tw.percentile(words, [1, 99]),
        "CuPy",
        lambda: cp.percentile(words, [1, 99]).tolist(),
        0,
        1e-6,
    )
    table.row("max projection u16", lambda: tw.project(words), "CuPy", lambda: words.max(0))

    ordering_rows(table, cp, torch)

    keys = cp.sort(random.integers(0, 2**31, 2**26, dtype=cp.int32))
    queries = random.integers(0, 2**31, 2**26, dtype=cp.int32)
    tree = tw.SearchTree(keys)
    searched = functools.partial(cp.searchsorted, keys, queries)
    table.row("2^26 searches", lambda: tree.lower_bound(queries), "CuPy", searched, 3)
    table.row("2^26 searches, with build", lambda: tw.SearchTree(keys).lower_bound(queries), "CuPy", searched)

    reals = random.random(words.shape, dtype=cp.float32)
    table.row(
        "gaussian 2 3-D f32",
        lambda: tw.gaussian(reals, (2, 2, 2)),
        "CuPy",
        lambda: ndimage.gaussian_filter(reals, 2),
        8,
        1e-5,
    )
    derivative_rows(table, "CuPy", ndimage, reals)
    table.row(
        "median 3x3x3 u16",
        lambda: tw.median_filter(words, (3, 3, 3)),
        "CuPy",
        lambda: ndimage.median_filter(words, 3),
        5,
    )

    graph_rows(table, "CuPy", ndimage, words.reshape(16384, 16384))

    functions = {name: getattr(cp, name) for name in ("where", "sqrt", "exp", "abs")}
    expression_rows(table, "CuPy", lambda text, values: eval(text, functions, values), words, 0)

    frame = random.standard_normal((4096, 4096), dtype=cp.float32)

    def stretched_by_percentiles() -> Any:
        low, high = cp.percentile(frame, [1, 99]).tolist()
        return cp.clip((frame - low) / (high - low), 0, 1)

    table.row(
        "stretch 1,99% 17M f32",
        lambda: tw.stretch(frame, percentiles=(1, 99)),
        "CuPy",
        stretched_by_percentiles,
        0,
        1e-5,
    )

    dim = np.random.default_rng(1).integers(20, 170, (16384, 16384), np.uint8)
    for device in ("gpu", "auto"):
        table.row(
            f"stretch NumPy to NumPy, {device}",
            functools.partial(tw.stretch, dim, device=device),
            "CuPy",
            lambda: stretched(cp, cp.asarray(dim)).get(),
            4,
            1,
        )

    few, more = cp.ones(16, cp.int32), torch.ones(16, dtype=torch.int32, device="cuda")
    table.small_row("sum of 16", lambda: tw.sum(few), "CuPy", lambda: int(few.sum()))
    table.small_row("sum of 16", lambda: tw.sum(more), "PyTorch", lambda: int(more.sum()))
    return table.is_right


def cpu_rows() -> bool:
    import cv2
    import numexpr
    from scipy import ndimage

    table = Table()
    random = np.random.default_rng(1)
    values = random.integers(0, 3 * 2**20, 2**26, np.int32)
    table.row(
        "select a third of i32",
        lambda: tw.select(values, lt=2**20, device="cpu"),
        "NumPy",
        lambda: values[values < 2**20],
    )

    normal = random.standard_normal(2**26, np.float32)
    is_wide = len(os.sched_getaffinity(0)) >= 16
    table.row(
        "sort 2^26 f32", lambda: tw.sort(normal, device="cpu"), "NumPy", lambda: np.sort(normal), 5 if is_wide else 1.3
    )
    # NumPy's quickest argsort is not stable, so the keys are compared.
    table.row(
        "argsort 2^26 f32",
        lambda: normal[tw.argsort(normal, device="cpu")[::1001].astype(np.intp)],
        "NumPy",
        lambda: normal[np.argsort(normal)[::1001]],
        20 if is_wide else 4,
    )

    matrix = np.array([[np.cos(0.3), np.sin(0.3), -1027.0], [-np.sin(0.3), np.cos(0.3), 1393.0]])
    # Tilewave's pixel centres are at +0.5, and OpenCV's at whole numbers.
    shifted = np.column_stack([matrix[:, :2], matrix @ [0.5, 0.5, 1] - 0.5])

    def image_rows(name: str, image: Any) -> None:
        ours, theirs = np.empty_like(image), np.empty_like(image)
        table.row(
            f"warp {name}",
            lambda: tw.warp(image, matrix, out=ours, device="cpu"),
            "OpenCV",
            lambda: cv2.warpAffine(image, shifted, (8192, 8192), theirs),
            2,
            10,
        )
        table.row(
            f"gaussian 2 {name}",
            lambda: tw.gaussian(image, 2, out=ours, device="cpu"),
            "OpenCV",
            lambda: cv2.GaussianBlur(image, (17, 17), 2, theirs, borderType=cv2.BORDER_REFLECT),
            1,
            2,
        )
        table.row(
            f"median 5x5 {name}",
            lambda: tw.median_filter(image, 5, border="edge", out=ours, device="cpu"),
            "OpenCV",
            lambda: cv2.medianBlur(image, 5, theirs),
            1,
        )

    image_rows("u8", random.integers(0, 256, (8192, 8192), np.uint8))
    image_rows("RGB8", random.integers(0, 256, (8192, 8192, 3), np.uint8))

    reals, words = random.random((64, 512, 512), np.float32), random.integers(0, 2**16, (16, 512, 512), np.uint16)
    table.row(
        "gaussian 2 3-D f32",
        lambda: tw.gaussian(reals, (2, 2, 2), device="cpu"),
        "SciPy",
        lambda: ndimage.gaussian_filter(reals, 2),
        10,
        1e-5,
    )
    derivative_rows(table, "SciPy", ndimage, reals, device="cpu")
    table.row(
        "median 3x3x3 u16",
        lambda: tw.median_filter(words, (3, 3, 3), device="cpu"),
        "SciPy",
        lambda: ndimage.median_filter(words, 3),
        10,
    )

    graph_rows(table, "SciPy", ndimage, words.reshape(2048, 2048), device="cpu")

    stack = random.integers(0, 2**16, (32, 1024, 1024), np.uint16)
    expression_rows(table, "numexpr", numexpr.evaluate, stack, 2, device="cpu")

    few = np.arange(16, dtype=np.uint8).reshape(4, 4)
    table.small_row("sum of 16", lambda: tw.sum(few), "NumPy", lambda: int(few.sum()))
    table.small_row("scan of 16", lambda: tw.scan(few), "NumPy", few.cumsum)
    table.small_row("add of 16", lambda: tw.add(few, few), "NumPy", lambda: few + few)
    table.small_row(
        "stretch of 16", lambda: tw.stretch(few), "OpenCV", lambda: cv2.normalize(few, None, 0, 255, cv2.NORM_MINMAX)
    )
    return table.is_right


def main() -> int:
    sections = {"gpu": gpu_rows, "cpu": cpu_rows}
    wanted = sys.argv[1:] or list(sections)[len(tw.devices()) == 1 :]
    if not set(wanted) <= sections.keys():
        sys.exit(__doc__)
    print(HEADING)
    results = [sections[name]() for name in wanted]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
