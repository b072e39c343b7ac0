#!/usr/bin/env python3
"""Times whole jobs, from files in the page cache to files, beside what a user would write with a peer.

Usage: bench/jobs.py [WORD]... runs the rows whose names have a word. It needs scikit-image, tifffile, libvips's
programs, and `tilewave` on the path. A peer gets every core: a process for each image, or its own threads.
"""

import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tilewave as tw
from python_peers import Row, Table

SEGMENT = "gaussian --sigma 2 threshold otsu fill-holes split-objects filter-objects --min-pixels 30 --not-on-border"


def run(words: str) -> None:
    subprocess.run(["tilewave", "run", *words.split(), "--overwrite", "--quiet"], check=True)


def well(seed: int) -> Any:
    """2048 x 2048 pixels with about 1,400 nuclei of radius 12, of which some touch."""
    random = np.random.default_rng(seed)
    centres = np.zeros((2048, 2048), np.uint16)
    places = 24 + 50 * np.indices((40, 40)).reshape(2, -1) + random.integers(0, 30, (2, 1600))
    centres[tuple(places[:, random.random(1600) < 0.88])] = 1500
    return tw.gaussian(tw.dilate(centres, 25, shape="disk"), 1) + random.integers(100, 400, centres.shape, np.uint16)


def nuclei_by_skimage(path: Path) -> list[str]:
    skimage, ndimage = importlib.import_module("skimage"), importlib.import_module("scipy.ndimage")
    image = importlib.import_module("tifffile").imread(path)
    smooth = ndimage.gaussian_filter(image, 2)
    mask = ndimage.binary_fill_holes(smooth > skimage.filters.threshold_otsu(smooth))
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1.5)
    seeds, _ = ndimage.label((depth == ndimage.maximum_filter(depth, 13)) & mask)
    labels = skimage.segmentation.clear_border(skimage.segmentation.watershed(-depth, seeds, mask=mask))
    columns = ("label", "area", "centroid", "bbox", "intensity_mean", "intensity_std", "intensity_min", "intensity_max")
    table = skimage.measure.regionprops_table(labels, image, properties=columns)
    return [",".join(map(str, row)) for row in zip(*table.values(), strict=True) if row[1] >= 30]


def rows() -> Iterator[Row]:
    Path("plate").mkdir()
    for number in range(8):
        tw.write(f"plate/{number}.tif", well(number))

    def ours() -> int:
        run(f"plate ours.csv {SEGMENT} measure --intensity @input")
        return len(Path("ours.csv").read_text().splitlines()) - 1

    def theirs() -> int:
        with ProcessPoolExecutor() as pool:
            lines = [line for each in pool.map(nuclei_by_skimage, sorted(Path("plate").iterdir())) for line in each]
        Path("theirs.csv").write_text("\n".join(lines))
        return len(lines)

    # The two may count 2% apart.
    yield "nuclei of 8 wells", ours, "skimage", theirs, 0, 0.02 * ours()

    Path("photos").mkdir()
    for number in range(100):
        coarse = np.random.default_rng(number).integers(0, 256, (60, 80, 3), np.uint8)
        tw.write(f"photos/{number}.jpg", tw.resize(coarse, (1600, 1200), interpolation="cubic"))

    def previews(folder: str) -> int:
        count = len(list(Path(folder).iterdir()))
        shutil.rmtree(folder)
        return count

    def our_previews() -> int:
        run("photos small resize --size 400x300")
        return previews("small")

    def their_previews() -> int:
        Path("small").mkdir()
        names, cores = sorted(map(str, Path("photos").iterdir())), len(os.sched_getaffinity(0))
        commands = [
            ["vipsthumbnail", "-s", "400x300", "-o", f"{Path.cwd()}/small/%s.jpg", *names[at::cores]]
            for at in range(cores)
        ]
        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(subprocess.check_call, commands))
        return previews("small")

    yield "previews of 100 photographs", our_previews, "vips", their_previews, 0, 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        sys.exit(Table().show(rows(), sys.argv[1:]))
