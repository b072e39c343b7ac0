#!/usr/bin/env python3
"""Times each step of the command on a stack and on one ten times as large, and measures its peak memory.

Usage: bench/growth.py [COMMAND [TEXT...]], for the steps that have any of the texts. It needs nothing but Python, and
8 GiB in the temporary folder.
"""

import os
import random
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUDGET_MIB = 64
PLANES, HEIGHT, WIDTH = 3, 1024, 4096

STEPS = [
    "stretch", "stretch --percentiles 1,99", "gray", "light --spot 0.5,0.5,0.3,1", "invert", "threshold otsu",
    "cast f32", "subtract 3", "project", "transpose", "warp --rotate 17", "resize --scale 0.7", "crop 9,9,4000,1000",
    "flip y", "pick s 1", "gaussian --sigma 1,2,2", "mean-filter --size 31", "median-filter --size 3,3,3",
    "minimum-filter --size 5", "tophat --size 31", "convolve kernel.npy", "scan --dtype u32", "offsets",
    "select --gt 200", "calc (p[0]-p[1])/(p[0]+p[1])", "gamma 0.5", "high-pass --sigma 2", "laplacian --sigma 2",
    "gradient --sigma 2", "variance-filter --size 5", "wiener --size 5", "minimum-filter --size 15 --shape disk",
    "pad 9,9,9,9 --border reflect", "reslice xz", "stack t @input", "resize --scale 0.7 --interpolation cubic",
    "threshold li", "threshold local --size 15", "summarize --percentiles 1,99",
]  # fmt: skip
STEPS += [f"pick s 0 {step}" for step in [
    "clahe", "entropy-filter --size 5", "nl-means --strength 9 --patch 3 --search 3", "hillshade --spacing 30",
    "slope --spacing 30", "deskew --angle 30 --spacing 4,1,1", "resize --scale 2,1,1", "colorize", "composite",
    "project --op median", "sort", "argsort", "top-k 99", "unique", "bincount",
]]  # fmt: skip
STEPS += [f"pick s 0 gaussian --sigma 6 threshold 134 {step}" for step in [
    "label", "label measure --intensity @input", "label filter-objects --min-pixels 30", "label expand-labels 3",
    "fill-holes", "distance", "distance maxima --size 9", "split-objects",
]]  # fmt: skip


def write_npy(path: Path, descr: str, shape: tuple[int, ...], block: bytes, repeats: int) -> None:
    header = repr({"descr": descr, "fortran_order": False, "shape": shape}).ljust(117) + "\n"
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode())
        for _ in range(repeats):
            file.write(block)


def measure(command: Path, source: str, step: str) -> tuple[float, float]:
    """The least seconds of up to three runs, and the most MiB resident."""
    seconds: list[float] = []
    peaks: list[float] = []
    output = "out.csv" if {"summarize", "top-k", "unique", "measure"} & set(step.split()) else "out.npy"
    while len(seconds) < 3 and sum(seconds) < 3:
        options = ["--device", "cpu", "--memory", f"{BUDGET_MIB}M", "--quiet"]
        start = time.perf_counter()
        with subprocess.Popen([command, "run", source, output, *options, *step.split()]) as child:
            _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit(f"{step} failed")
        seconds.append(time.perf_counter() - start)
        peaks.append(usage.ru_maxrss / 1024)
        os.remove(output)
    return min(seconds), max(peaks)


def main() -> None:
    command = Path(sys.argv[1] if len(sys.argv) > 1 else "build/bin/tilewave").resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        rows = random.Random(1).randbytes(64 * WIDTH * 3)
        for name, height in (("small.npy", HEIGHT), ("large.npy", 10 * HEIGHT)):
            write_npy(Path(name), "|u1", (PLANES, height, WIDTH, 3), rows, PLANES * height // 64)
        write_npy(Path("kernel.npy"), "<f8", (3, 3), struct.pack("<d", 1 / 9), 9)
        print(f"{'step':<30}{'ms':>8}{'ms at 10x':>11}{'ratio':>7}{'MiB':>6}  at most 12 and {BUDGET_MIB + 64}")
        for step in (each for each in STEPS if any(text in each for text in sys.argv[2:] or [""])):
            (small, _), (large, peak) = measure(command, "small.npy", step), measure(command, "large.npy", step)
            verdict = "met" if large <= 12 * small and peak <= BUDGET_MIB + 64 else "missed"
            print(
                f"{step[-29:]:<30}{small * 1e3:>8.0f}{large * 1e3:>11.0f}{large / small:>7.1f}{peak:>6.0f}  {verdict}"
            )


if __name__ == "__main__":
    main()
