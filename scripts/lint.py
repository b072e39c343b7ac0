#!/usr/bin/env python3
"""Checks the project's C++, CUDA, Python and shell code, or formats it."""

import argparse
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LLVM_VERSION = 22
SOURCES = {".cpp", ".cu"}
HEADERS = {".hpp", ".h", ".cuh"}
# For files that the build does not compile, whose other flags clang-tidy guesses from a neighbour's.
INCLUDE_FLAGS = [f"-I{ROOT / folder}" for folder in ("include", "src", "tests")]


def from_environment(name: str, requirements: str) -> str:
    """The path of a program in a virtual environment under build/, which is made on first use."""
    folder = ROOT / "build" / "venv" / requirements
    listed = ROOT / "scripts" / f"{requirements}-requirements.txt"
    subprocess.run([ROOT / "scripts" / "python-environment", folder, listed], check=True)
    return str(folder / "bin" / name)


def llvm_tool(name: str) -> str:
    return shutil.which(f"{name}-{LLVM_VERSION}") or from_environment(name, "lint-llvm")


def project_files(paths: Sequence[Path]) -> list[Path]:
    """The files at or under `paths` that git does not ignore."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *map(str, paths)]
    names = os.fsdecode(subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout).split("\0")
    return sorted({ROOT / name for name in names if (ROOT / name).is_file()})


def is_shell_script(file: Path) -> bool:
    with file.open("rb") as stream:
        return re.match(rb"#!.*\b(ba)?sh\b", stream.readline(100)) is not None


def passes(command: Sequence[str], files: Sequence[Path]) -> bool:
    print(Path(command[0]).name, *command[1:], f"({len(files)} files)", flush=True)
    return subprocess.run([*command, *files], cwd=ROOT, check=False).returncode == 0


def cuda_flags(source: Path, commands: dict[Path, str]) -> list[str] | None:
    """What clang needs to parse a file that nvcc compiles, or None without a CUDA toolkit."""
    words = shlex.split(commands.get(source, ""))
    nvcc = next((word for word in words if Path(word).name == "nvcc"), shutil.which("nvcc"))
    if nvcc is None:
        return None
    toolkit = Path(nvcc).resolve().parent.parent
    flags = ["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-nocudalib", "-std=c++20"]
    flags += ["-isystem", str(toolkit / "include" / "cccl")]
    for before, word in zip(["", *words], words, strict=False):
        if word.startswith(("-I", "-D")):
            flags.append(word)
        elif word.startswith("-isystem=") or before == "-isystem":
            flags += ["-isystem", word.removeprefix("-isystem=")]
        elif before == "-include":
            flags += [before, word]
    return flags


def tidy(sources: Sequence[Path], build: Path, jobs: int) -> bool:
    """Runs clang-tidy on each source, and so on the headers that it includes."""
    database = build / "compile_commands.json"
    if not database.exists():
        sys.exit(f"lint: {database} is missing. Run `make lint`, or name a configured folder with --build.")
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in json.loads(database.read_text())}
    # The build compiles a group's first source with the others included, and so they are checked.
    leaders = {
        Path(joined).resolve(): first
        for first, command in commands.items()
        for flag, joined in itertools.pairwise(shlex.split(command))
        if flag == "-include"
    }
    sources = sorted({leaders.get(source, source) for source in sources})
    # The compiler's own warnings are the build's business.
    start = [llvm_tool("clang-tidy"), "--quiet", *(f"--extra-arg={flag}" for flag in ["-w", *INCLUDE_FLAGS])]

    def check(source: Path) -> bool:
        name = source.relative_to(ROOT)
        if source.suffix == ".cpp" and " -x cu " not in commands.get(source, ""):
            rest = ["-p", str(build)]
        elif flags := cuda_flags(source, commands):
            rest = ["--", *flags]
        else:
            print(f"{name}: skipped, as there is no CUDA toolkit", flush=True)
            return True
        result = subprocess.run([*start, str(source), *rest], capture_output=True, text=True, check=False)
        if result.returncode == 0:
            return True
        missing = re.search(r"'(.+)' file not found", result.stdout)
        if missing and source not in commands:
            print(f"{name}: skipped, as it is not part of this build and needs {missing[1]}", flush=True)
            return True
        print(result.stdout or result.stderr, end="", flush=True)
        return False

    print(f"clang-tidy ({len(sources)} files)", flush=True)
    with ThreadPoolExecutor(jobs) as pool:
        return all(list(pool.map(check, sources)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders (default: the whole project)")
    parser.add_argument("--format", action="store_true", help="format the files instead of checking them")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a folder that CMake has configured")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="clang-tidy processes at once")
    arguments = parser.parse_args()
    for path in arguments.paths:
        if not path.exists():
            parser.error(f"{path} does not exist")

    files = project_files([path.resolve() for path in arguments.paths])
    results = []
    if native := [file for file in files if file.suffix in SOURCES | HEADERS]:
        mode = ["-i"] if arguments.format else ["--dry-run", "--Werror"]
        results.append(passes([llvm_tool("clang-format"), *mode], native))
    if python := [file for file in files if file.suffix in {".py", ".pyi"}]:
        ruff = from_environment("ruff", "lint")
        results.append(passes([ruff, "check", "--quiet", *(["--fix-only"] if arguments.format else [])], python))
        results.append(passes([ruff, "format", "--quiet", *([] if arguments.format else ["--diff"])], python))
    if not arguments.format:
        # mypy refuses a module that it is given twice, so a stub stands for the source beside it.
        stubbed = {file.with_suffix(".py") for file in python if file.suffix == ".pyi"}
        if typed := [file for file in python if "tests" not in file.relative_to(ROOT).parts and file not in stubbed]:
            results.append(passes([from_environment("mypy", "lint")], typed))
        if scripts := [file for file in files if is_shell_script(file)]:
            results.append(passes(["shellcheck"], scripts))
        if sources := [file for file in files if file.suffix in SOURCES]:
            results.append(tidy(sources, arguments.build.resolve(), arguments.jobs))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
