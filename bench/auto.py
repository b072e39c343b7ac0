#!/usr/bin/env python3
"""Times file jobs of the command under `auto`, beside the CPU and the GPU. A time includes any start of CUDA.

Usage: bench/auto.py. It needs a GPU, `tilewave` on the path, and 8 GiB in the temporary folder.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import tilewave as tw
from jobs import SEGMENT, well

FILTERS = "median-filter --size 3 tophat --size 31 gaussian --sigma 2 threshold otsu"
JOBS = {
    "4 GiB through three filters and Otsu": f"stack.npy mask.npy {FILTERS}",
    "stretch of 4 GiB": "stack.npy bytes.npy stretch --dtype u8",
    "one well through the same filters": f"well.tif mask.tif {FILTERS}",
    "nuclei of 256 fields of 512 x 512": f"fields nuclei.csv {SEGMENT} measure --intensity @input",
}


def seconds_for(job: str, device: str) -> float:
    start = time.perf_counter()
    subprocess.run(["tilewave", "run", *job.split(), "--quiet", "--device", device], check=True)
    taken = time.perf_counter() - start
    Path(job.split()[1]).unlink()
    return taken


def main() -> None:
    plane = well(1)
    tw.write("well.tif", plane)
    tw.write("stack.npy", np.broadcast_to(plane, (512, *plane.shape)), device="cpu")
    Path("fields").mkdir()
    for number in range(256):
        tw.write(f"fields/{number}.tif", plane[6 * number :, 5 * number :][:512, :512])
    print(f"{'job':<40}{'cpu s':>8}{'gpu s':>8}{'auto s':>8}  at most 1.2 times the faster")
    for name, job in JOBS.items():
        cpu, gpu, auto = np.min([[seconds_for(job, each) for each in ("cpu", "gpu", "auto")] for _ in range(2)], 0)
        verdict = "met" if auto <= 1.2 * min(cpu, gpu) else "missed"
        print(f"{name:<40}{cpu:>8.2f}{gpu:>8.2f}{auto:>8.2f}  {verdict}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        main()
