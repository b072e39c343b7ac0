"""The whole jobs of docs/volumes.md, as that page writes them, on drawn data whose answers are known."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import tilewave as tw
from numpy.testing import assert_allclose, assert_array_equal
from samples import noise, place_at

PAGE = (Path(__file__).parents[2] / "docs/volumes.md").read_text().replace("\\\n", "")
VOXEL = {"spacing_x": 0.2, "spacing_y": 0.2, "spacing_z": 0.4, "unit": "um"}


@pytest.fixture
def run(tmp_path, monkeypatch, device):
    """Runs the command that writes `output`, with the images as its files."""
    monkeypatch.chdir(tmp_path)

    def job(output, **images):
        for name, image in images.items():
            tw.write(f"{name}.tif", image)
        source, _, *steps = shlex.split(re.search(rf"tilewave run (\S+ {output} .*)", PAGE)[1])
        tw.Pipeline.parse(shlex.join(steps)).run(source, output, device=device)
        return np.genfromtxt(output, delimiter=",", names=True) if output.endswith("csv") else tw.read(output)

    return job


def test_spots_are_counted_for_each_nucleus(run):
    z, y, x = np.indices((16, 60, 120))
    nuclei = sum(np.hypot(np.hypot(2 * z - 16, y - 30), x - centre) < 15 for centre in (20, 60, 100))
    places = [(8, 24, 20), (8, 36, 20), (6, 30, 94), (8, 23, 103), (10, 35, 102), (8, 5, 40)]
    spots = sum(np.exp(-(4 * (z - a) ** 2 + (y - b) ** 2 + (x - c) ** 2) / 5) for a, b, c in places)
    channels = np.stack([900 * nuclei, 2000 * spots], 1) + noise((16, 2, 60, 120)) / 8
    cells = tw.Image(channels.astype("uint16"), axes="zcyx", metadata=VOXEL)
    assert run("counts.csv", cells=cells)["sum"].tolist() == [2, 0, 3]


@pytest.mark.filterwarnings("ignore:PNG has no room")
def test_a_slanted_bead_is_round_from_three_sides(run):
    z, c, y, x = np.indices((40, 2, 40, 60))
    bead = np.exp(-((x + 3**0.5 * z - 64) ** 2 + (y - 20) ** 2 + (z - 20) ** 2 + c) / 30)
    top = run("top.png", cells=tw.Image(bead.astype("float32"), axes="zcyx", metadata=VOXEL))
    for view in (top, tw.read("front.png"), tw.read("side.png")):
        places = np.argwhere(np.asarray(view) > 100)
        assert_allclose(np.cov(places.T), 7 * np.eye(2), atol=1)


def test_a_burn_index_is_on_the_finer_grid(run):
    y, x = np.indices((40, 60))
    nir = tw.Image(noise((40, 60)).astype("float32") + 3000, metadata={"geotiff": place_at(431250, 5012340)})
    swir = tw.Image((1000 + 20 * x + 8 * y).astype("float32"), metadata=nir.metadata)
    found = run("burn.tif", nir=nir, swir=tw.resize(swir, scale=0.5))
    assert found.metadata["geotiff"] == nir.metadata["geotiff"]
    assert_allclose(np.asarray(found)[1:-1, 1:-1], np.asarray((nir - swir) / (nir + swir))[1:-1, 1:-1], atol=1e-6)


def test_a_median_of_scenes_has_neither_clouds_nor_gaps(run):
    ground = noise((30, 40, 4)).astype("uint16") + 500
    scenes = [ground.copy() for _ in range(3)]
    for number, scene in enumerate(scenes):
        scene[10 * number : 10 * number + 10, :20] = 9000
        scene[:, 20 + 5 * number : 30 + 5 * number] = 0
    meaning = {"nodata": 0, "alpha": False, "metadata": {"geotiff": place_at(431250, 5012340)}}
    june, july, august = (tw.Image(scene, **meaning) for scene in scenes)
    assert_array_equal(np.asarray(run("clear.tif", june=june, july=july, august=august)), ground)
