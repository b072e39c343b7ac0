"""Each tutorial runs from top to bottom on the drawn files, and prints what it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted((ROOT / "docs/tutorials").glob("*.md"))
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def printed(command, folder):
    path = os.pathsep.join([str(Path(os.environ["TILEWAVE_COMMAND"]).parent), os.environ["PATH"]])
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif("TILEWAVE_COMMAND" not in os.environ, reason="the command is not built")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_tutorial(page, tmp_path):
    text, output = page.read_text(), None
    for package in {"torch", "dask"} & set(re.findall(r"^import (\w+)", text, re.MULTILINE)):
        pytest.importorskip(package)
    printed([sys.executable, ROOT / "examples/draw_samples.py"], tmp_path)
    blocks = BLOCK.findall(text)
    assert blocks
    for language, name, code in blocks:
        if language == "cpp":
            assert code in (ROOT / "examples" / re.search(r"examples/(\w+\.cpp)", text)[1]).read_text()
        elif language == "sh":
            output = printed(["sh", "-ec", code], tmp_path)
        elif language == "python":
            (tmp_path / "job.py").write_text(code)
            output = printed([sys.executable, "job.py"], tmp_path)
        elif name:
            (tmp_path / name).write_text(code)
        else:
            assert output == code
