"""Graphs of steps, over arrays and files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import _core
from ._adapters import for_masked_operand, with_operands
from ._lazy import lazy
from ._operands import as_operand, is_in_blocks, was_masked
from ._options import Array, Bounds, Converting, Number, Path, Running, Self, Source, Unpack
from ._signatures import STEP_FORMS


class Pipeline:
    """A graph of up to 256 steps, run in as few passes as they allow, with the bits of the steps run one by one.

    Each step's method checks its options, adds the step to this pipeline and returns it. Arrays are kept, and not
    copied. `str` gives the pipeline as a recipe. It can be copied and pickled, and run from many threads.

    >>> preview = Pipeline().project(op="max").stretch(dtype="uint8")
    >>> detail = Pipeline().gaussian(8).as_("blurred").use("@input").subtract("@blurred", dtype="float32")
    """

    def __init__(self) -> None:
        self._steps: tuple[tuple[str, dict[str, Any]], ...] = ()
        self._has_masked_operand = False

    @classmethod
    def parse(cls, recipe: str, /, **arrays: Any) -> Self:
        """Reads a recipe: the command's steps and `--with`, on any number of lines, with `#` comments.

        `arrays` stand where the recipe has their names, such as the `@array1` that `str` writes for an array.
        """
        return cls()._take(
            _core.parse(recipe=recipe, arrays={name: as_operand(_held(each)) for name, each in arrays.items()})
        )

    def __str__(self) -> str:
        return _core.recipe(steps=self._steps)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(){''.join(_as_call(*step) for step in self._steps)}"

    def __call__(self, image: Array, **options: Unpack[Running]) -> Array:
        """Runs the steps on an array, or adds them to a lazy image. The options of `write` are for what they save."""
        if self._has_masked_operand:
            image = for_masked_operand(image, options.get("out"))
        return _core.apply(caller="Pipeline", image=image, steps=self._steps, **options)

    def run(self, input: Path, output: Path, **options: Unpack[Converting]) -> None:
        """Runs the steps from file to file in pieces, so that neither has to fit in memory.

        The options are those of `read` and `write`.
        """
        _core.run(input=input, output=output, steps=self._steps, **options)

    def stats(
        self,
        source: Any,
        *,
        percentiles: Sequence[Number] = (),
        bins: int | None = None,
        bin_range: Bounds | None = None,
        **options: Unpack[Converting],
    ) -> dict[str, Any]:
        """Summarises the result of the steps on an array or a file without storing it. NaN and nodata are skipped.

        The keys are "count", "skipped", "min", "max", "argmin", "argmax", "sum", "mean" and "stddev", and on request
        "percentiles" and "histogram". What is undefined is None.
        """
        if self._has_masked_operand:
            source = for_masked_operand(source, None)
        return _core.stats(
            source=source, steps=self._steps, percentiles=percentiles, bins=bins, bin_range=bin_range, **options
        )

    def with_(self, /, **images: Source) -> Self:
        """Names files or arrays, so that "@name" can stand for each. In a path, "{name}" is the input file's name."""
        return self._then("with_", {name: as_operand(_held(each)) for name, each in images.items()})

    def _then(self, method: str, arguments: dict[str, Any]) -> Self:
        return self._take(_core.check(steps=(*self._steps, (method, arguments))))

    def _take(self, steps: tuple[tuple[str, dict[str, Any]], ...]) -> Self:
        self._steps = steps
        self._has_masked_operand = any(was_masked(value) for _, given in steps for value in given.values())
        return self


def _held(operand: Any) -> Any:
    """A Dask array waits as a lazy image, which remembers it for a call on another."""
    if type(operand) in (list, tuple):
        return type(operand)(map(_held, operand))
    if not is_in_blocks(operand):
        return operand
    result = lazy(operand)
    vars(result)["_blocks"] = operand
    return result


def _add_step(method: str, given: tuple[Any, ...], named: dict[str, Any]) -> Pipeline:
    arguments = _core.method_arguments(method, given, named)
    pipeline = arguments.pop("self", None)
    if not isinstance(pipeline, Pipeline):
        raise TypeError(f"{method}: it is a method of a pipeline. Write Pipeline().{method}(...).")
    return pipeline._then(method, with_operands({key: _held(each) for key, each in arguments.items()}))


METHODS = {
    name: method
    for form in STEP_FORMS
    if form.is_method
    for method in [form.define(_add_step, Pipeline)]
    for name in (form.name, *form.aliases)
}
for name, method in METHODS.items():
    setattr(Pipeline, name, method)

_UNNAMED = {
    (form.name, keyword)
    for form in STEP_FORMS
    for argument in form.parameters
    if argument.is_leading and (argument.is_required or len(argument.keywords) > 1)
    for keyword in argument.keywords
}


def _as_call(method: str, arguments: dict[str, Any]) -> str:
    def shown(keyword: str, value: Any) -> str:
        text = f"<{value.dtype} array {tuple(value.shape)}>" if hasattr(value, "dtype") else repr(value)
        return text if (method, keyword) in _UNNAMED else f"{keyword}={text}"

    return f".{method}({', '.join(shown(*argument) for argument in arguments.items())})"
