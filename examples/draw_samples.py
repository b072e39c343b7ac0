"""Draws the files that the tutorials use, in the current folder."""

from pathlib import Path
from typing import Any

import numpy as np
import tilewave as tw

random = np.random.default_rng(7)


def well(count: int) -> tw.Image:
    """Nuclei, of which some touch, and a marker that about half of them have."""
    y, x = np.indices((260, 360))
    channels = np.full((2, *y.shape), 200.0)
    nuclei: list[tuple[float, float, float]] = []
    while len(nuclei) < count:
        row, column, radius = random.uniform((0, 0, 10), (260, 360, 14))
        if all(np.hypot(row - a, column - b) > 0.85 * (radius + r) for a, b, r in nuclei):
            nuclei.append((row, column, radius))
            disk = np.clip((radius - np.hypot(y - row, x - column)) / 3 + 0.5, 0, 1)
            levels = random.uniform(1400, 2000), random.choice([100, 1500])
            channels = np.maximum(channels, 200 + np.multiply.outer(levels, disk))
    known = {"spacing_x": 0.5, "spacing_y": 0.5, "unit": "um", "channels": [{"name": "DNA"}, {"name": "marker"}]}
    return tw.Image(
        np.rint(channels + random.uniform(-150, 150, channels.shape)).astype("u2"), axes="cyx", metadata=known
    )


def light_sheet() -> tw.Image:
    """Round beads, in planes that cut through them at 30 degrees."""
    z, y, x = np.indices((100, 60, 200))
    places = random.uniform((10, 10, 40), (90, 50, 160), (14, 3))
    beads = sum(np.exp(-((z - c) ** 2 + (y - b) ** 2 + (x - a + 3**0.5 * (z - c)) ** 2) / 30) for c, b, a in places)
    known = {"spacing_z": 0.4, "spacing_y": 0.2, "spacing_x": 0.2, "unit": "um"}
    return tw.Image(np.rint(100 + 3000 * beads).astype("u2"), axes="zyx", metadata=known)


def farmland() -> tuple[tw.Image, tw.Image]:
    """A scene of four bands with a corner missing, and the numbers of its six fields, on a grid of 10 m."""
    y, x = np.indices((240, 360))
    fields = 1 + (x + y // 4) // 141 + 3 * ((y + x // 6) // 151)
    growth = np.array([0, 0.9, 0.2, 0.6, 0.05, 0.75, 0.4])[fields] + random.uniform(-0.1, 0.1, y.shape)
    bands = np.rint(np.array([900, 1200, 1800, 2200]) + growth[..., None] * [-500, -300, -1400, 2500]).astype("u2")
    bands[x + y < 70] = 0
    keys = [1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633]
    place: dict[str, Any] = {
        "geotiff": {"pixel_scale": [10, 10, 0], "tie_points": [0, 0, 0, 431250, 5012340, 0], "keys": keys}
    }
    names = {"band_names": ["blue", "green", "red", "nir"]}
    return tw.Image(bands, alpha=False, nodata=0, metadata=place | names), tw.Image(fields.astype("u1"), metadata=place)


if __name__ == "__main__":
    Path("plate").mkdir(exist_ok=True)
    for name, count in {"A01": 40, "A02": 55, "B01": 25, "B02": 48}.items():
        tw.write(f"plate/{name}.tif", well(count), overwrite=True)
    tw.write("beads.tif", light_sheet(), overwrite=True)
    tw.write(dict(zip(["scene.tif", "fields.tif"], farmland(), strict=True)), overwrite=True)
