#!/usr/bin/env python3
"""Times stores and pyramids beside their peers, from and to files in the page cache.

Usage: bench/stores.py [zarr] [pyramid] [tiff]. It needs TensorStore, ome-zarr-py, GDAL's and
libvips's programs, and `tilewave` on the path. Its files, of about 6 GiB, go to TMPDIR.
"""

import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tilewave as tw
from python_peers import Row, Table, Work

#: For results that are files of different sizes.
ANY = np.inf


def cells(shape: tuple[int, ...], white: int) -> Any:
    """Smooth structure under noise, which compresses about as a camera's pictures do."""
    random = np.random.default_rng(1)
    coarse = random.integers(0, white, (*shape[:-2], shape[-2] // 64, shape[-1] // 64), np.uint16)
    smooth = tw.resize(tw.lazy(coarse, axes="zyx"[-len(shape) :]), scale=64)
    return np.asarray(tw.add(smooth, random.integers(0, white // 64, shape, np.uint8)).compute())


def making(path: str, work: Callable[[str], Any]) -> Work:
    """It gives the bytes of the new file or store."""

    def made() -> int:
        shutil.rmtree(path, ignore_errors=True)
        Path(path).unlink(missing_ok=True)
        work(path)
        return sum(each.stat().st_size for each in [Path(path), *Path(path).rglob("*")] if each.is_file())

    return made


def command(words: str) -> Callable[[str], Any]:
    return lambda path: subprocess.run(words.format(path).split(), check=True)


def zarr_rows() -> Iterator[Row]:
    tensorstore = importlib.import_module("tensorstore")
    stack = cells((256, 2048, 2048), 4096)
    tw.write("in.zarr", stack)
    source = tensorstore.open({"driver": "zarr3", "kvstore": f"file://{Path.cwd()}/in.zarr"}).result()
    metadata = source.spec().to_json()["metadata"]

    def write(path: str) -> None:
        # Tilewave syncs only what replaces a store.
        spec = {
            "driver": "zarr3",
            "kvstore": f"file://{Path.cwd()}/{path}",
            "metadata": metadata,
            "context": {"file_io_sync": False},
        }
        tensorstore.open(spec, create=True).result().write(stack, can_reference_source_data_indefinitely=True).result()

    yield "read 2 GiB of Zarr", lambda: np.asarray(tw.read("in.zarr")), "ts", lambda: source.read().result(), 1, 0
    yield "write it", making("a.zarr", lambda path: tw.write(path, stack)), "ts", making("b.zarr", write), 1, ANY

    def crop_of(path: str) -> Work:
        return lambda: np.asarray(tw.open(path)[3, 300:812, 300:812].compute())

    tw.write("small.zarr", stack[:4, :1024, :1024])
    yield "crop of it, and of 8 MiB", crop_of("in.zarr"), "small", crop_of("small.zarr"), 0, 0


def pyramid_rows() -> Iterator[Row]:
    writer = importlib.import_module("ome_zarr.writer")
    stack = cells((64, 2048, 2048), 4096)

    def write(path: str) -> None:
        writer.write_image(stack, path, axes="zyx", scale_factors=(2, 4), storage_options={"chunks": (1, 512, 512)})

    yield (
        "OME-Zarr pyramid",
        making("a.ome.zarr", lambda path: tw.write(path, stack)),
        "ome-zarr",
        making("b.ome.zarr", write),
        5,
        ANY,
    )


def tiff_rows() -> Iterator[Row]:
    tw.write("scene.tif", np.moveaxis(cells((3, 8192, 8192), 4096), 0, 2))
    settings = ["COMPRESS=DEFLATE", "PREDICTOR=YES", "RESAMPLING=AVERAGE", "NUM_THREADS=ALL_CPUS"]
    gdal = " -co ".join(["gdal_translate -q -of COG", *settings])
    ours = making("a.tif", command("tilewave run scene.tif {} --format cog"))
    yield "COG", ours, "GDAL", making("b.tif", command(gdal + " scene.tif {}")), 1.5, ANY
    tw.write("slide.tif", np.moveaxis(cells((3, 8192, 16384), 250).astype(np.uint8), 0, 2))
    vips = (
        "vips tiffsave slide.tif {} --tile --tile-width 512 --tile-height 512 --pyramid --subifd --compression deflate"
    )
    ours = making("a.ome.tif", command("tilewave run slide.tif {} --pyramid"))
    yield "pyramidal TIFF", ours, "vips", making("b.ome.tif", command(vips)), 1.5, ANY


def main() -> int:
    status = 0
    for name, rows in {"zarr": zarr_rows, "pyramid": pyramid_rows, "tiff": tiff_rows}.items():
        if name not in sys.argv[1:] and sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            status |= Table().show(rows(), [])
            subprocess.run("du -sb [ab].*", shell=True, check=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
