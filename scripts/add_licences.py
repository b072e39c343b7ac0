#!/usr/bin/env python3
"""Copies the licences of the libraries that an unpacked wheel holds into it. `scripts/build-wheel` runs it.

Usage: scripts/add_licences.py WHEEL_FOLDER [CUDA_FOLDER]
"""

import importlib.metadata
import json
import re
import shutil
import sys
from pathlib import Path

#: The packages whose headers are compiled in. auditwheel lists those of the shared libraries.
HEADERS = ["libhwy-dev", "nlohmann-json3-dev"]


def licences(about: Path, cuda: Path | None) -> dict[str, list[Path]]:
    listed = json.loads((about / "sboms/auditwheel.cdx.json").read_text())["components"]
    packages = [*HEADERS, *(each["name"] for each in listed if each["name"] != "tilewave")]
    found = {name: list(Path("/usr/share").glob(f"doc/{name}/copyright")) for name in packages}
    # Debian's notices refer to one copy of each long licence.
    notices = " ".join(file.read_text() for files in found.values() for file in files)
    common = set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notices))
    found["common-licenses"] = [file for file in map(Path, sorted(common)) if file.exists()]
    found["nanobind"] = [
        Path(str(file.locate())) for file in importlib.metadata.files("nanobind") or [] if file.name == "LICENSE"
    ]
    if cuda:
        patterns = ["EULA.txt", "**/*cuda_runtime*/licenses/*", "**/*cccl*/licenses/*"]
        found["cuda"] = [file for pattern in patterns for file in cuda.glob(pattern)]
    return found


def main() -> None:
    (about,) = Path(sys.argv[1]).glob("*.dist-info")
    for name, files in licences(about, Path(sys.argv[2]) if sys.argv[2:] else None).items():
        if not files:
            print(f"No licence of {name} was found. Add it to the wheel before you pass that on.", file=sys.stderr)
        for file in files:
            (about / "licenses" / name).mkdir(exist_ok=True)
            shutil.copyfile(file, about / "licenses" / name / file.name)


if __name__ == "__main__":
    main()
