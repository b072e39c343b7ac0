#!/usr/bin/env python3
"""Times whole jobs, from files in the page cache to files, beside what a user would write with a peer.

Usage: bench/jobs.py [gpu] [WORD]... runs the rows whose names have a word. It needs scikit-image and tifffile. The gpu
row needs CuPy and cuCIM too, and the others GDAL's and libvips's programs, and `tilewave` on the path. A peer gets
every core: a process or a thread for each image, or its own threads.
"""

import functools
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tilewave as tw
from python_peers import Row, Table
from stores import cells, command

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


def nuclei_by_peer(path: Path, is_gpu: bool = False) -> list[str]:
    """cuCIM has no watershed, so on a GPU that step still takes scikit-image's."""
    modules = ("cupy", "cucim.skimage", "cupyx.scipy.ndimage") if is_gpu else ("numpy", "skimage", "scipy.ndimage")
    xp, skimage, ndimage = map(importlib.import_module, modules)
    on_host = xp.asnumpy if is_gpu else np.asarray
    distances = importlib.import_module("cucim.core.operations.morphology") if is_gpu else ndimage
    watershed = importlib.import_module("skimage.segmentation").watershed

    image = xp.asarray(importlib.import_module("tifffile").imread(path))
    smooth = ndimage.gaussian_filter(image, 2)
    mask = ndimage.binary_fill_holes(smooth > skimage.filters.threshold_otsu(smooth))
    depth = ndimage.gaussian_filter(distances.distance_transform_edt(mask), 1.5)
    seeds, _ = ndimage.label((depth == ndimage.maximum_filter(depth, 13)) & mask)
    basins = xp.asarray(watershed(on_host(-depth), on_host(seeds), mask=on_host(mask)))
    columns = ("label", "area", "centroid", "bbox", "intensity_mean", "intensity_std", "intensity_min", "intensity_max")
    table = skimage.measure.regionprops_table(skimage.segmentation.clear_border(basins), image, properties=columns)
    sizes = on_host(table["area"])
    rows = zip(*(on_host(column)[sizes >= 30] for column in table.values()), strict=True)
    return [",".join(map(str, row)) for row in rows]


def write_plate() -> list[Path]:
    Path("plate").mkdir()
    paths = [Path(f"plate/{number}.tif") for number in range(8)]
    for number, path in enumerate(paths):
        tw.write(path, well(number))
    return paths


def peer_table(tables: Iterable[list[str]]) -> int:
    lines = [line for table in tables for line in table]
    Path("theirs.csv").write_text("\n".join(lines))
    return len(lines)


def gpu_rows() -> Iterator[Row]:
    """Both sides run in this process, so neither time includes starting CUDA."""
    wells, steps = write_plate(), tw.Pipeline.parse(f"{SEGMENT} measure --intensity @input")

    def ours() -> int:
        count = 0
        for path in wells:
            steps.run(path, "ours.csv", device="gpu", overwrite=True)
            count += len(Path("ours.csv").read_text().splitlines()) - 1
        return count

    def theirs() -> int:
        with ThreadPoolExecutor() as pool:
            return peer_table(pool.map(functools.partial(nuclei_by_peer, is_gpu=True), wells))

    nuclei_by_peer(wells[0], is_gpu=True)  # One thread imports the modules and compiles the kernels.
    yield "nuclei of 8 wells", ours, "cuCIM", theirs, 0, 0.02 * ours()


def vegetation_row() -> Row:
    """From a tiled Deflate GeoTIFF to a COG of its NDVI. Each side gives the mean of a piece of its file."""
    tw.write("bands.tif", np.moveaxis(cells((4, 4096, 4096), 4096) + 1, 0, 2), alpha=False)
    place = "-a_srs EPSG:32633 -a_ullr 400000 5040960 440960 5000000"
    command(f"gdal_translate -q {place} -co TILED=YES -co COMPRESS=DEFLATE bands.tif {{}}")("scene.tif")
    index = "gdal_calc.py --quiet --overwrite -A scene.tif --A_band 4 -B scene.tif --B_band 3 --type Float32"
    index += " --calc (A.astype(float32)-B)/(A.astype(float32)+B) --outfile {}"
    settings = ["COMPRESS=DEFLATE", "PREDICTOR=YES", "RESAMPLING=AVERAGE", "NUM_THREADS=ALL_CPUS"]

    def middle_mean(path: str) -> float:
        return float(tw.mean(tw.open(path, level=0)[2048:2112, 2048:2112].compute()))

    def ours() -> float:
        run("scene.tif ours.tif --format cog calc (p[3]-p[2])/(p[3]+p[2])")
        return middle_mean("ours.tif")

    def theirs() -> float:
        command(index)("index.tif")
        command(" -co ".join(["gdal_translate -q -of COG", *settings]) + " index.tif {}")("theirs.tif")
        return middle_mean("theirs.tif")

    return "NDVI of a scene, to a COG", ours, "GDAL", theirs, 0, 1e-6


def cpu_rows() -> Iterator[Row]:
    wells = write_plate()

    def ours() -> int:
        run(f"plate ours.csv {SEGMENT} measure --intensity @input")
        return len(Path("ours.csv").read_text().splitlines()) - 1

    def theirs() -> int:
        with ProcessPoolExecutor() as pool:
            return peer_table(pool.map(nuclei_by_peer, wells))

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
    yield vegetation_row()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        on_gpu = sys.argv[1:2] == ["gpu"]
        sys.exit(Table.of_device(on_gpu).show(gpu_rows() if on_gpu else cpu_rows(), sys.argv[1 + on_gpu :]))
