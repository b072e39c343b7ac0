"""Who may include and import whom in python/. tests/library/layers_test.cpp has the rest of the project."""

import ast
import re
from pathlib import Path

SOURCES = Path(__file__).parents[2] / "python"

#: The library's internal headers that the compiled module uses, and the files that use each.
INTERNAL_HEADERS = {
    "core/device.hpp": {"no_wait.cpp"},
    "core/float_mode.hpp": {"module.cpp", "session.cpp"},
    "core/image.hpp": {"call.cpp"},
    "core/meaning.hpp": {"meaning.cpp", "pipelines.cpp"},
    "core/missing.hpp": {"call.cpp", "lazy.cpp"},
    "core/pixel_mask.hpp": {"value_metadata.cpp"},
    "engine/cluster.hpp": {"session.cpp"},
    "engine/executor.hpp": {"interchange.cpp", "no_wait.cpp", "session.cpp"},
    "graph/foreign.hpp": {"foreign.cpp"},
    "graph/on_workers.hpp": {"cluster.cpp"},
    "operations/calc/formula.hpp": {"lazy.cpp"},
    "operations/partial.hpp": {"partial.cpp"},
}

#: From the bottom up. A module imports only from the rows before its own.
LAYERS = [
    "_core _indexing _notes _numbers _options",
    "_arrays _cuda_interface _foreign _missing _no_wait _notebook _ordering _progress _reduce",
    "_described",
    "_table",
    "_signatures",
    "_coordinates",
    "_attributes _elementwise _writing",
    "_array_functions _ufuncs",
    "_image",
    "_masked",
    "_guests",
    "_labelled",
    "_operands",
    "_lazy _ordered_guests",
    "_lazy_calls",
    "_adapters",
    "_calc _files _functions _kinds _pipeline",
    "_search",
    "__init__",
    "dask._blocks dask._grid dask._progress",
    "dask._along dask._guests dask._passes dask._scan",
    "dask._file_mask dask._stand_ins dask._values",
    "dask._masked_steps",
    "dask._steps",
    "dask._calls",
    "dask.__init__",
]
HEIGHTS = {module: height for height, row in enumerate(LAYERS) for module in row.split()}


def test_the_compiled_module_keeps_to_the_public_headers():
    found = {}
    for source in (SOURCES / "src").iterdir():
        for header in re.findall(r'^#include [<"](.+/.+)[>"]', source.read_text(), re.MULTILINE):
            if not re.fullmatch(r"(tilewave|nanobind)/[\w/]+\.h(pp)?", header):
                found.setdefault(header, set()).add(source.name)
    assert found == INTERNAL_HEADERS


def imported_paths(source, package):
    for node in ast.walk(ast.parse(source.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else []
            yield from ([*start, *(node.module or "").replace(".", " ").split(), alias.name] for alias in node.names)


def module_at(path):
    """The innermost module along a dotted path that starts at the package."""
    names = (".".join(path[1:end] + last) for end in range(len(path), 0, -1) for last in ([], ["__init__"]))
    return next(name for name in names if name in HEIGHTS)


def test_a_module_imports_only_what_lies_below_it():
    checked = 0
    for source in (SOURCES / "tilewave").rglob("*.py"):
        *package, stem = source.relative_to(SOURCES).with_suffix("").parts
        module = ".".join([*package[1:], stem])
        for path in imported_paths(source, package):
            assert path[0] != "dask" or "dask" in package, f"{module} needs Dask"
            if path[0] == "tilewave":
                assert HEIGHTS[module_at(path)] < HEIGHTS[module], f"{module} imports {'.'.join(path)}"
                checked += 1
    assert checked > 100
