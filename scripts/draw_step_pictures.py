#!/usr/bin/env python3
"""Draws a scene, and the pictures in docs/pictures that show what each step makes of it.

Run it from the project's root after `make`. It needs nothing but Python.
"""

import math
import random
import subprocess
import tempfile
from pathlib import Path

WIDTH, HEIGHT = 300, 200
COMMAND = Path("build/bin/tilewave")
PICTURES = Path("docs/pictures")

Colour = tuple[float, float, float]

FOUR_SPOTS = "--spot 0.2,0.1,0.1,4 --spot 0.25,0.2,0.075,2 --spot 0.5,0.5,0.3,0.3 --spot 0.7,0.65,0.15,0.8"

# Each picture's name, the picture that it starts from, and its steps.
RECIPES = [
    ("dim", "scene", "multiply 0.25 add 60"),
    ("stretch", "dim", "stretch"),
    ("gray", "scene", "gray"),
    ("light", "scene", f"light --ambient 0.3 {FOUR_SPOTS}"),
    ("invert", "scene", "invert"),
    ("gamma", "scene", "gamma 0.5"),
    ("clahe", "gray", "clahe --limit 4 --tiles 4,3"),
    ("threshold", "scene", "gray threshold otsu"),
    ("warp", "scene", "warp --scale 0.65 --rotate 17 --shift 20,-10"),
    ("crop", "scene", "crop 150,20,75,50 resize --scale 4"),
    ("flip", "scene", "flip x"),
    ("gaussian", "scene", "gaussian --sigma 3"),
    ("high-pass", "scene", "high-pass --sigma 5 stretch --range -40,40 --dtype u8"),
    ("tophat", "scene", "tophat --size 15"),
    ("labels", "cells", "threshold otsu label colorize"),
    ("outlines", "cells", "threshold otsu split-objects as cells use @input overlay @cells --outline"),
]


def mix(first: Colour, second: Colour, share: float) -> Colour:
    share = min(max(share, 0.0), 1.0)
    red, green, blue = (a + (b - a) * share for a, b in zip(first, second, strict=True))
    return red, green, blue


def colour_at(x: int, y: int) -> Colour:
    """A sun over three ranges of hills, with a striped field in front."""
    colour = mix((70, 130, 220), (250, 215, 170), y / 120)
    colour = mix(colour, (255, 245, 190), 22.5 - math.hypot(x - 215, y - 52))
    hills = [(92, 16, 37, (105, 110, 160)), (118, 13, 23, (55, 105, 95)), (146, 8, 51, (95, 150, 55))]
    for level, height, period, paint in hills:
        ridge = level + height * math.sin(x / period + level) + 3 * math.sin(x / 9 + period)
        colour = mix(colour, paint, y - ridge + 0.5)
    if y > 160:
        colour = mix(colour, (215, 170, 60), 0.5 + 4 * math.sin((x - 150) * 14 / (y - 120)))
    return colour


def draw_cells() -> bytes:
    """Bright disks, some of which touch."""
    draws = random.Random(4)
    cells: list[tuple[float, float, float, float]] = []
    while len(cells) < 42:
        x, y, radius = draws.uniform(0, WIDTH), draws.uniform(0, HEIGHT), draws.uniform(10, 15)
        if all(math.hypot(x - other[0], y - other[1]) > 0.8 * (radius + other[2]) for other in cells):
            cells.append((x, y, radius, draws.uniform(130, 200)))

    def level_at(x: int, y: int) -> float:
        return max(
            level * min(max((radius - math.hypot(x - a, y - b)) / 3 + 0.5, 0), 1) for a, b, radius, level in cells
        )

    return bytes(round(20 + level_at(x, y)) for y in range(HEIGHT) for x in range(WIDTH))


def draw_beads() -> bytes:
    """Round beads, in a .npy of planes that cut through them at 30 degrees, with a step of 2 pixels."""
    beads = [(75, 16), (140, 20), (125, 45), (185, 40), (150, 66), (215, 62)]

    def level_at(x: int, plane: int) -> float:
        return max(255 * math.exp(-((x + 3**0.5 * plane - a) ** 2 + (plane - b) ** 2) / 40) for a, b in beads)

    header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (80, 1, 160)}"
    samples = bytes(round(level_at(x, plane)) for plane in range(80) for x in range(160))
    return b"\x93NUMPY\x01\0\x76\0" + header.ljust(117) + b"\n" + samples


def run(source: Path, name: str, steps: str) -> None:
    subprocess.run([COMMAND, "run", source, PICTURES / f"{name}.png", "--overwrite", *steps.split()], check=True)


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    samples = bytes(round(value) for y in range(HEIGHT) for x in range(WIDTH) for value in colour_at(x, y))
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder) / "scene.ppm"
        scene.write_bytes(f"P6 {WIDTH} {HEIGHT} 255\n".encode() + samples)
        run(scene, "scene", "")
        scene.write_bytes(f"P5 {WIDTH} {HEIGHT} 255\n".encode() + draw_cells())
        run(scene, "cells", "")
        beads = Path(folder) / "beads.npy"
        beads.write_bytes(draw_beads())
        run(beads, "skewed", "reslice xz project")
        run(beads, "deskewed", "deskew --angle 30 --spacing 2,1,1 reslice xz project")
    for name, source, steps in RECIPES:
        run(PICTURES / f"{source}.png", name, steps)


if __name__ == "__main__":
    main()
