#!/usr/bin/env python3
"""Times the steps of objects beside their peers, and checks each result.

Usage: bench/objects.py gpu|cpu [SIDE] [WORD...]. An image is SIDE x SIDE, by default 16384, and a stack has as many
voxels. Only rows that contain a WORD run. The gpu rows need CuPy and cuCIM, and the cpu rows OpenCV, cc3d and edt. Both
need scikit-image.
"""

import functools
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tilewave as tw
from python_peers import Row, Table


def blobs(library: Any, shape: tuple[int, ...]) -> Any:
    noise = library.random.default_rng(1).standard_normal(shape, library.float32)
    smooth = tw.gaussian(noise, 6 if len(shape) == 2 else (4, 4, 4))
    return tw.threshold(smooth, 1.5 * tw.stddev(smooth))


def half_foreground(library: Any, shape: tuple[int, ...]) -> Any:
    return library.random.default_rng(2).integers(0, 2, shape, library.uint8)


def spiral(library: Any, side: int) -> Any:
    ring = "min(x, y, last - x, last - y)"
    return tw.calc(
        f"({ring} % 2 == 0) != (x == {ring} and y == x + 1)", p=library.empty((side, side), "uint8"), last=side - 1
    )


def watershed_row(library: Any, to_numpy: Callable[[Any], Any], target: float, **where: Any) -> Row:
    mask = blobs(library, (4096, 4096))
    relief = -tw.distance(mask)
    seeds = tw.label(tw.maxima(-relief, size=7))
    given = [to_numpy(relief), to_numpy(seeds).astype("int32")]
    flood = functools.partial(importlib.import_module("skimage.segmentation").watershed, *given, mask=to_numpy(mask))
    ours = functools.partial(tw.watershed, relief, seeds, mask=mask, **where)
    print(f"watershed agrees on {(to_numpy(ours()) == flood())[to_numpy(mask) > 0].mean():.2%} of the mask")
    return "watershed, 4096 x 4096", ours, "skimage", flood, target, np.inf


def gpu_rows(shapes: dict[str, tuple[int, ...]]) -> Iterator[Row]:
    cp, ndimage = importlib.import_module("cupy"), importlib.import_module("cupyx.scipy.ndimage")
    measure = importlib.import_module("cucim.skimage.measure")
    distance = importlib.import_module("cucim.core.operations.morphology").distance_transform_edt
    part = functools.partial
    for kind, shape in shapes.items():
        mask, full = blobs(cp, shape), np.ones((3,) * len(shape))
        inputs = {"blobs": (mask, 3), "noise": (half_foreground(cp, shape), 2.5), "solid": (cp.ones(shape, "uint8"), 0)}
        for name, (each, target) in (
            inputs | ({"spiral": (spiral(cp, shape[0]), 0)} if kind == "image" else {})
        ).items():
            yield (
                f"label, {name} {kind}",
                part(tw.label, each),
                "CuPy",
                part(first_of, ndimage.label, each, full),
                target,
                0,
            )
        labels, values = tw.label(mask), cp.random.default_rng(3).integers(0, 2**16, shape, cp.uint16)
        columns = [
            "label",
            "num_pixels",
            "centroid",
            "bbox",
            "intensity_mean",
            "intensity_std",
            "intensity_min",
            "intensity_max",
        ]
        # Both sides bring their table to the host.
        theirs = part(column_of, "intensity_mean", on_host, measure.regionprops_table, labels, values, columns)
        yield (
            f"measure, {kind}",
            part(column_of, "mean", tw.measure, labels, intensity=values),
            "cuCIM",
            theirs,
            10,
            0.1,
        )
        for name, each, target in [("blobs", mask, 3), ("background", tw.invert(mask), 0)]:
            yield f"distance, {name} {kind}", part(tw.distance, each), "cuCIM", part(distance, each), target, 1e-4
    yield watershed_row(cp, cp.asnumpy, 100)


def cpu_rows(shapes: dict[str, tuple[int, ...]]) -> Iterator[Row]:
    cv2, cc3d, edt, measure = map(importlib.import_module, ("cv2", "cc3d", "edt", "skimage.measure"))
    cores = len(os.sched_getaffinity(0))
    part, ours = functools.partial, functools.partial(functools.partial, device="cpu")
    for kind, shape in shapes.items():
        mask, is_flat = blobs(np, shape), kind == "image"
        for name, each in {"blobs": mask, "noise": half_foreground(np, shape)}.items():
            # OpenCV numbers its objects in another order.
            theirs = part(last_of, cv2.connectedComponents, each) if is_flat else part(cc3d.connected_components, each)
            target = 1.5 if cores <= 2 else 0 if name == "noise" else 3 if is_flat else 6
            yield (
                f"label, {name} {kind}",
                ours(tw.label, each),
                "OpenCV" if is_flat else "cc3d",
                theirs,
                target,
                np.inf if is_flat else 0,
            )
        for name, each in {"blobs": mask, "background": tw.invert(mask)}.items():
            theirs = (
                part(cv2.distanceTransform, each, cv2.DIST_L2, 0) if is_flat else part(edt.edt, each, parallel=cores)
            )
            target = 0 if name == "background" else 1.5 if cores <= 2 else 8
            yield (
                f"distance, {name} {kind}",
                ours(tw.distance, each),
                "OpenCV" if is_flat else "edt",
                theirs,
                target,
                1e-2,
            )
        labels, values = tw.label(mask), np.random.default_rng(3).integers(0, 2**16, shape, np.uint16)
        theirs = part(
            column_of,
            "intensity_mean",
            measure.regionprops_table,
            labels,
            values,
            ["centroid", "bbox", "intensity_mean"],
        )
        yield (
            f"measure, {kind}",
            ours(column_of, "mean", tw.measure, labels, intensity=values),
            "skimage",
            theirs,
            1.5,
            1e-9,
        )
    yield watershed_row(np, np.asarray, 1.5, device="cpu")


def on_host(function: Callable[..., Any], *given: Any) -> dict[str, Any]:
    return {name: column.get() for name, column in function(*given).items()}


def first_of(function: Callable[..., Any], *given: Any) -> Any:
    return function(*given)[0]


def last_of(function: Callable[..., Any], *given: Any) -> Any:
    return function(*given)[-1]


def column_of(name: str, function: Callable[..., Any], *given: Any, **named: Any) -> Any:
    return function(*given, **named)[name]


def main() -> int:
    if sys.argv[1:2] not in (["gpu"], ["cpu"]):
        sys.exit(__doc__)
    side = next((int(word) for word in sys.argv[2:] if word.isdigit()), 16384)
    words = [word for word in sys.argv[2:] if not word.isdigit()]
    shapes = {"image": (side, side), "stack": (side * side // 2**20, 1024, 1024)}
    is_gpu = sys.argv[1] == "gpu"
    return Table.of_device(is_gpu).show((gpu_rows if is_gpu else cpu_rows)(shapes), words)


if __name__ == "__main__":
    sys.exit(main())
