"""The Python examples in the README and in docs/ run, and their assertions hold."""

import re
from pathlib import Path

import pytest
import tilewave as tw
from samples import noise

ROOT = Path(__file__).parents[2]
EXAMPLES = {
    f"{page.name}-{number}": code
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}


def test_the_manual_has_examples():
    assert {"README.md-0", "python.md-3"} <= EXAMPLES.keys()


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(name, request, tmp_path, monkeypatch):
    if "import cupy" in EXAMPLES[name]:
        request.getfixturevalue("gpu")
        pytest.importorskip("cupy")
    if "import dask" in EXAMPLES[name]:
        pytest.importorskip("dask")
    if "import xarray" in EXAMPLES[name]:
        pytest.importorskip("xarray")
    if "import zarr" in EXAMPLES[name]:
        pytest.importorskip("zarr")
    if "from scipy" in EXAMPLES[name]:
        pytest.importorskip("scipy")
    monkeypatch.chdir(tmp_path)
    tw.write("cells.tif", noise((5, 2, 64, 80), "uint16"), axes="zcyx")
    exec(compile(EXAMPLES[name], name, "exec"), {})
