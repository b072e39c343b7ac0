#!/usr/bin/env python3
"""Times the steps of volumes, round windows, local statistics and views beside their peers, and checks each result.

Usage: bench/volumes.py gpu|cpu [WORD...]. A word picks the rows that have it. The gpu rows need CuPy and cuCIM, and the
cpu rows SciPy, scikit-image and OpenCV.
"""

import functools
import importlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import tilewave as tw
from python_peers import Row, Table

part = functools.partial
#: For a peer that defines its result otherwise.
ANY = np.inf


def disk(xp: Any, size: int) -> Any:
    y, x = xp.indices((size, size)) - size // 2
    return y**2 + x**2 <= (size // 2) ** 2


def warp_row(name: str, stack: Any, axis: Any, xp: Any, ndimage: Any, peer: str, target: float, **options: Any) -> Row:
    """By 0.3 rad about the middle. The peer has its axes the other way round, and its centres at whole numbers."""
    cross = np.cross(np.eye(3), np.divide(axis, np.linalg.norm(axis)))
    turn = np.eye(3) + np.sin(0.3) * cross + (1 - np.cos(0.3)) * cross @ cross
    middle = np.array(stack.shape[::-1]) / 2
    back = np.column_stack([turn.T[::-1, ::-1], (middle - 0.5 - turn.T @ (middle - 0.5))[::-1]])
    ours = part(tw.warp, stack, np.column_stack([turn, middle - turn @ middle]), **options)
    theirs = part(ndimage.affine_transform, stack, xp.asarray(back), order=1, mode="grid-constant")
    return f"warp {name}", ours, peer, theirs, target, 30 if stack.dtype.kind == "u" else 1e-3


def common_rows(xp: Any, peer: str, package: str, words: Any, plane: Any, **options: Any) -> Iterator[Row]:
    """Those beside SciPy, or beside CuPy's copy of it. `words` is a u16 stack, and `plane` a u16 image."""
    ndimage, signal = (importlib.import_module(f"{package}.{name}") for name in ("ndimage", "signal"))
    is_gpu = peer == "CuPy"
    usual, reals = 3 if is_gpu else 1.5, words.astype("float32") / 65535
    for name, axis in [("about z", (0, 0, 1)), ("about y", (0, 1, 0)), ("slanted", (1, 1, 1))]:
        yield warp_row(f"u16 {name}", words, axis, xp, ndimage, peer, 2.5 if is_gpu else usual, **options)
        yield warp_row(f"f32 {name}", reals, axis, xp, ndimage, peer, 2 if is_gpu else usual, **options)

    for coverslip in (False, True):
        ours = part(tw.deskew, words, 30, spacing=(2, 1, 1), coverslip=coverslip, **options)
        back = [[0.866, 0, 0.5, -0.866 * words.shape[2] / 2], [0, 1, 0, 0], [-2, 0, 0, words.shape[2] - 1]]
        back = back if coverslip else [[1, 0, 0, 0], [0, 1, 0, 0], [-(3**0.5), 0, 1, 0]]
        theirs = part(
            ndimage.affine_transform, words, xp.asarray(back), output_shape=ours().shape, order=1, mode="grid-constant"
        )
        yield "deskew u16" + ", level" * coverslip, ours, peer, theirs, usual, ANY if coverslip else 30

    thin = words[::4].copy()
    zoom = part(ndimage.zoom, thin, (4, 1, 1), order=1, mode="nearest", grid_mode=True)
    yield "resize z by 4 u16", part(tw.resize, thin, scale=(4, 1, 1), **options), peer, zoom, usual, 1
    ball = np.sum((np.indices((7, 7, 7)) - 3) ** 2, 0) <= 9
    eroded = part(ndimage.minimum_filter, thin, footprint=xp.asarray(ball))
    yield "erode ball 7 u16", part(tw.erode, thin, (7, 7, 7), shape="disk", **options), peer, eroded, usual, 0
    median = part(ndimage.median_filter, plane, footprint=disk(xp, 7))
    yield "median disk 7 u16", part(tw.median_filter, plane, 7, shape="disk", **options), peer, median, usual, 0
    noisy = plane.astype("float32")
    ours = part(tw.wiener, noisy, 5, border="constant", **options)
    yield "wiener 5 f32", ours, peer, lambda: signal.wiener(noisy, 5), usual, 1

    library = peer if is_gpu else "NumPy"
    for side, order in [("xz", (1, 0, 2)), ("yz", (2, 0, 1))]:
        yield (
            f"reslice {side} u16",
            part(tw.reslice, words, side, **options),
            library,
            words.transpose(order).copy,
            usual,
            0,
        )
    padded = part(xp.pad, plane, 100, "symmetric")
    yield "pad reflect u16", part(tw.pad, plane, (100,) * 4, border="reflect", **options), library, padded, usual, 0
    yield "stack t u16", part(tw.stack, thin, "t", [thin] * 2, **options), library, part(xp.stack, [thin] * 3), usual, 0
    channels = xp.stack([plane, plane >> 1, plane >> 3])

    def composite() -> Any:
        low, high = (each((1, 2), keepdims=True).astype("float32") for each in (channels.min, channels.max))
        return xp.ascontiguousarray(((channels - low) * (255 / (high - low)) + 0.5).astype("uint8").transpose(1, 2, 0))

    yield "composite of 3 u16", part(tw.composite, channels, axes="cyx", **options), library, composite, usual, 1


def gpu_rows() -> Iterator[Row]:
    cp, ndimage = importlib.import_module("cupy"), importlib.import_module("cupyx.scipy.ndimage")
    exposure, transform = (importlib.import_module(f"cucim.skimage.{name}") for name in ("exposure", "transform"))
    random = cp.random.default_rng(1)
    words, plane = (random.integers(0, 2**16, shape, cp.uint16) for shape in [(256, 1024, 1024), (8192, 8192)])
    small, reals = (plane >> 8).astype("uint8"), plane.astype("float32") / 65535
    yield from common_rows(cp, "CuPy", "cupyx.scipy", words, plane)

    window = disk(cp, 31)
    yield (
        "erode disk 31 u16",
        part(tw.erode, plane, 31, shape="disk"),
        "CuPy",
        part(ndimage.minimum_filter, plane, footprint=window),
        25,
        0,
    )
    mean = part(ndimage.correlate, reals, (window / window.sum()).astype("float32"))
    yield "mean disk 31 f32", part(tw.mean_filter, reals, 31, shape="disk"), "CuPy", mean, 3, 1e-4
    for size in (5, 15):

        def variance(size: int = size) -> Any:
            return ndimage.uniform_filter(reals * reals, size) - ndimage.uniform_filter(reals, size) ** 2

        yield f"variance {size} f32", part(tw.variance_filter, reals, size), "CuPy", variance, 3, 1e-5
    for name, image, target in [("u16", plane, 20), ("u8", small, 3)]:
        yield f"clahe {name}", part(tw.clahe, image), "cuCIM", part(exposure.equalize_adapthist, image), target, ANY
    for scale in (2, 0.3):
        ours = part(tw.resize, reals, scale=scale, interpolation="cubic")
        yield (
            f"resize cubic by {scale} f32",
            ours,
            "cuCIM",
            part(transform.resize, reals, ours().shape, order=3),
            3,
            ANY,
        )

    # Neither peer has these, so they stand beside a copy.
    quarter, labels = reals[:4096, :4096].copy(), small >> 6
    yield "entropy 9 u8", part(tw.entropy_filter, small, 9), "copy", reals.copy, 0, ANY
    yield "nl-means 4096 x 4096 f32", part(tw.nl_means, quarter, 0.3), "copy", quarter.copy, 0, ANY
    yield (
        "resize mode by half u8",
        part(tw.resize, labels, scale=0.5, interpolation="mode"),
        "copy",
        labels[::2, ::2].copy,
        0,
        ANY,
    )
    for name in ("slope", "hillshade"):
        yield f"{name} f32", part(getattr(tw, name), reals, spacing=30), "copy", reals.copy, 0, ANY


def cpu_rows() -> Iterator[Row]:
    cv2, rank, restoration = map(importlib.import_module, ("cv2", "skimage.filters.rank", "skimage.restoration"))
    random = np.random.default_rng(1)
    words, plane = (random.integers(0, 2**16, shape, np.uint16) for shape in [(32, 512, 512), (4096, 4096)])
    small, reals = (plane >> 8).astype("uint8"), plane.astype("float32") / 65535
    ours = part(part, device="cpu")
    yield from common_rows(np, "SciPy", "scipy", words, plane[:2048, :1024].copy(), device="cpu")

    window, mirror = disk(np, 31), {"borderType": cv2.BORDER_REFLECT}
    eroded = part(cv2.erode, plane, window.astype("uint8"), **mirror)
    yield "erode disk 31 u16", ours(tw.erode, plane, 31, shape="disk"), "OpenCV", eroded, 1.5, 0
    mean = part(cv2.filter2D, reals, -1, window / window.sum(), **mirror)
    yield "mean disk 31 f32", ours(tw.mean_filter, reals, 31, shape="disk"), "OpenCV", mean, 1.5, 1e-4
    for size in (5, 15):

        def variance(size: int = size) -> Any:
            return (
                cv2.sqrBoxFilter(reals, cv2.CV_32F, (size, size), **mirror)
                - cv2.blur(reals, (size, size), **mirror) ** 2
            )

        yield f"variance {size} f32", ours(tw.variance_filter, reals, size), "OpenCV", variance, 1.5, 1e-5
    for name, image in [("u16", plane), ("u8", small)]:
        yield f"clahe {name}", ours(tw.clahe, image), "OpenCV", part(cv2.createCLAHE().apply, image), 1.5, 1
    for name, kind in [("cubic", cv2.INTER_CUBIC), ("lanczos", cv2.INTER_LANCZOS4)]:
        theirs = part(cv2.resize, small, (6000, 6000), interpolation=kind)
        yield (
            f"resize {name} by 1.5 u8",
            ours(tw.resize, small, (6000, 6000), interpolation=name),
            "OpenCV",
            theirs,
            1.5,
            ANY,
        )
    piece = small[:1024, :1024].copy()
    yield (
        "entropy 9 u8",
        ours(tw.entropy_filter, piece, 9),
        "skimage",
        part(rank.entropy, piece, np.ones((9, 9), bool)),
        1.5,
        ANY,
    )
    theirs = part(cv2.fastNlMeansDenoising, piece, h=60, searchWindowSize=23)
    yield "nl-means u8", ours(tw.nl_means, piece, 60), "OpenCV", theirs, 1.5, ANY
    cube = reals[:96, :4096].reshape(24, 128, 128)
    yield (
        "nl-means 3-D f32",
        ours(tw.nl_means, cube, 0.3, patch=(5, 5, 5), search=(7, 7, 7)),
        "skimage",
        part(restoration.denoise_nl_means, cube, 5, 3, 0.3),
        1.5,
        ANY,
    )


def main() -> int:
    if sys.argv[1:2] not in (["gpu"], ["cpu"]):
        sys.exit(__doc__)
    is_gpu = sys.argv[1] == "gpu"
    return Table.of_device(is_gpu).show(gpu_rows() if is_gpu else cpu_rows(), sys.argv[2:])


if __name__ == "__main__":
    sys.exit(main())
