"""Writes the stubs that show type checkers and editors the functions and methods that the package makes on import.

Usage: python -m write_stubs, in the folder that holds the built package.
"""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from pathlib import Path

import tilewave
from tilewave._functions import FUNCTIONS
from tilewave._signatures import STEP_FORMS, Form

PACKAGE = Path(tilewave.__file__).parent


def definitions(form: Form, signature: inspect.Signature, help_text: str) -> dict[str, str]:
    text = help_text.replace("\\", "\\\\").replace('"', '\\"')
    body = textwrap.indent(f'"""{text}\n"""', "    ")
    return {name: f"def {name}{signature}:\n{body}" for name in (form.name, *form.aliases)}


def exports(folder: Path, made: dict[str, str]) -> Iterator[str]:
    """What is `made`, and each public name that the folder's __init__.py imports from its own modules."""
    names = list(made)
    for node in ast.parse((folder / "__init__.py").read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and node.level == 1:
            for name in (alias.asname or alias.name for alias in node.names):
                if not name.startswith("_") and name not in made:
                    names.append(name)
                    yield f"from .{node.module} import {name} as {name}"
    yield f"__all__ = {sorted(names)}"
    yield from made.values()


def package_stub() -> Iterator[str]:
    functions: dict[str, str] = {}
    methods: dict[str, str] = {}
    for form in STEP_FORMS:
        if form.is_method:
            methods |= definitions(form, form.signature("Self"), form.help())
        elif form.name in FUNCTIONS:
            functions |= definitions(form, form.signature("Array"), form.help())
    members = textwrap.indent("\n".join(methods.values()), "    ")
    yield from ("from . import _pipeline", "from ._options import *", "__version__: str")
    yield from exports(PACKAGE, {**functions, "Pipeline": f"class Pipeline(_pipeline.Pipeline):\n{members}"})


if __name__ == "__main__":
    (PACKAGE / "__init__.pyi").write_text("\n".join(package_stub()) + "\n", encoding="utf-8")
