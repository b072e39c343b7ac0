"""Functions and `Pipeline` methods made from the library's own descriptions, so that a new point step needs no Python.

A hand-written signature, which type checkers can read, takes the place of one made here.
"""

from collections.abc import Callable
from typing import Any

from . import _core
from ._options import Array, Step, Unpack
from ._pipeline import Pipeline
from ._steps import apply_step

Forms = tuple[Callable[..., Any], Callable[..., Pipeline]]


def plain_forms(name: str) -> Forms:
    def function(image: Array, **options: Unpack[Step]) -> Array:
        return apply_step(name, image, options)

    def method(self: Pipeline) -> Pipeline:
        return self._append(name)

    return function, method


def operand_forms(name: str) -> Forms:
    def function(image: Array, operand: Any, **options: Unpack[Step]) -> Array:
        return apply_step(name, image, options, operand=operand)

    def method(self: Pipeline, operand: Any) -> Pipeline:
        return self._append(name, operand=operand)

    return function, method


def add_missing_steps(package: dict[str, Any]) -> None:
    """Gives the package's namespace and its `Pipeline` each step that they lack, if it takes an operand or nothing."""
    for step, summary, options in _core.steps():
        name = step.replace("-", "_")
        if name in package or options not in ([], ["operand"]):
            continue
        function, method = operand_forms(step) if options else plain_forms(step)
        for form, prefix in ((function, ""), (method, "Pipeline.")):
            form.__name__, form.__qualname__ = name, prefix + name
            form.__module__, form.__doc__ = __package__, summary + "."
        package[name] = function
        package["__all__"].append(name)
        setattr(package["Pipeline"], name, method)
