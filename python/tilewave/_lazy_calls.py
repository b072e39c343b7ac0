"""The package's functions, when one of their arguments is a lazy image."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._guests import REDUCTIONS, positions_of
from ._lazy import LATER, MEANING, Lazy, compute, lazy, options_of, paired
from ._operands import as_operand, each_of, is_guest
from ._signatures import STEP_FORMS, TABLE_STEPS

_TYPED_BY_OUT = {form.name for form in STEP_FORMS for each in form.parameters if each.keywords == ("dtype",)}
#: The functions of bare arrays that are steps too, and the argument that is their input.
_STEPS = {
    "scan": "values",
    "sort": "values",
    "argsort": "values",
    "select": "values",
    "offsets": "counts",
    "invert_permutation": "permutation",
}


def has_lazy(given: Mapping[str, Any]) -> bool:
    return any(isinstance(value, Lazy) for value in [*given.values(), *each_of(given.get("images"))])


def _split(given: Mapping[str, Any], keyword: str) -> tuple[Lazy, dict[str, Any], dict[str, Any]]:
    """The input with the meaning that the call states, the options for later, and the other arguments."""
    if isinstance(given.get("out"), Lazy):
        raise TypeError("out is a lazy image, which cannot be changed. Leave it out, and use the result.")
    image = lazy(given[keyword], **{key: given[key] for key in given.keys() & set(MEANING)})
    rest = {key: value for key, value in given.items() if key not in (keyword, "out", *LATER, *MEANING)}
    return image, options_of([image, *given.values(), *each_of(given.get("images"))], given), rest


def finished(held: Any, later: Mapping[str, Any], out: Any) -> Any:
    """A call that is given `out` computes at once."""
    result = Lazy(held, later)
    return result if out is None else result.compute(out=out)


def lazy_step(name: str, keyword: str, given: Mapping[str, Any]) -> Any:
    image, later, rest = _split(given, keyword)
    if image._guest is not None:
        for key in rest.keys() & {"second", "valid", "mask", "seeds", "labels", "intensity"}:
            kind: type = type(rest[key])
            if kind is Lazy or is_guest(kind):
                first, rest[key] = paired([image, lazy(rest[key])])[1]
                # An intensity may have more dimensions, and then it names the axes.
                image = first if key == "intensity" else image
    settings = {"operand" if key == "second" else key: as_operand(value) for key, value in rest.items()}
    if name in TABLE_STEPS:
        return _core.direct.apply(caller=name, image=image, steps=((name, settings),), **later)
    if (out := given.get("out")) is not None and name == "select":
        values = Lazy(_core.direct.apply(image=image, steps=((name, settings),)), later).compute()
        return _core.select(values=values, out=out)
    if out is not None and settings.get("dtype") is None and name in _TYPED_BY_OUT:
        settings["dtype"] = out.dtype
    return finished(_core.direct.apply(caller=name, image=image, steps=((name, settings),)), later, out)


def _are_axes(axis: Any, rank: int) -> bool:
    are_in_range = all(isinstance(each, np.integer) and -rank <= each < rank for each in np.ravel(axis))
    return are_in_range and len(set(positions_of(axis, rank))) == np.size(axis)


def _with_letter(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """A step names the axis that a function counts."""
    image, axis = given["values"], given.get("axis")
    if axis is None:
        return given
    if np.ndim(axis) > 0 or not _are_axes(axis, image.ndim):
        raise ValueError(f"{name}: axis must be one of the {image.ndim} axes of the image, not {axis!r}.")
    return {**given, "axis": image.axes[axis]}


def _is_a_step(name: str, given: Mapping[str, Any]) -> bool:
    """Whether a step gives what the call asks for, so that the image need not be in memory."""
    if not isinstance(given.get("values"), Lazy):
        return False
    if name == "percentile":
        is_plain = not given.get("skip_nan") and np.ndim(given["q"]) == 0
        return is_plain and isinstance(given.get("axis"), int) and given["values"].ndim > 1
    # A table would give a missing value in another type.
    return (
        name in ("top_k", "unique", "runs")
        and given["values"].nodata is given.get("nodata") is None
        and not given["values"].metadata.get("mask")
        and not given.get("inverse")
        and given.get("axis") is given.get("out") is None
    )


def _by_a_step(name: str, given: dict[str, Any]) -> Any:
    own = {
        key: value
        for key, value in _with_letter(name, given).items()
        if key not in ("caller", "inverse", "q", "skip_nan", "keepdims")
    }
    if name == "percentile":
        return lazy_step("project", "values", {**own, "percentile": given["q"]})
    table = lazy_step(name, "values", own)
    return tuple(table[column] for column in ("value", "index" if name == "top_k" else "count"))


def _reduced(name: str, given: dict[str, Any]) -> Any:
    values, axis, out = given["values"], given.get("axis"), given.get("out")
    later = options_of([values], given)
    rest = {key: value for key, value in given.items() if key not in ("out", *LATER)}
    if axis is None or (np.size(axis) == values.ndim and _are_axes(axis, values.ndim)):
        if out is not None:
            raise TypeError(f"{name}: of a whole lazy image it gives a number. Leave out out.")
        return getattr(_core.direct, name)(**{key: value for key, value in rest.items() if key != "axis"}, **later)
    if name != "minmax":
        return finished(getattr(_core.direct, name)(**rest), later, out)
    parts = zip((_core.direct.min, _core.direct.max), out or (None, None), strict=True)
    return tuple(finished(reduce(**rest), later, each) for reduce, each in parts)


def lazy_call(name: str, given: dict[str, Any]) -> Any:
    """For a function of the compiled module."""
    is_lazy_alone = given.get("segments") is None and not given.get("keepdims")
    if name in REDUCTIONS and is_lazy_alone:
        return _reduced(name, given)
    if is_lazy_alone and _is_a_step(name, given):
        return _by_a_step(name, given)
    if name == "histogram" or (name == "percentile" and is_lazy_alone and given.get("axis") is None):
        return getattr(_core.direct, name)(**{**given, **options_of(given.values(), given)})
    if name in _STEPS:
        keyword = _STEPS[name]
        return lazy_step(
            name,
            keyword,
            given if keyword != "values" else _with_letter(name, {**given, keyword: lazy(given[keyword])}),
        )
    if name in ("apply", "stats"):
        keyword = "source" if name == "stats" else "image"
        image, later, rest = _split(given, keyword)
        later = options_of([each for _, step in given["steps"] for each in step.values()], later)
        if name == "stats" or _core.gives_table(steps=given["steps"]):
            return getattr(_core.direct, name)(**{keyword: image}, **rest, **later)
        return finished(_core.direct.apply(image=image, **rest), later, given.get("out"))
    if name in ("read", "run", "info"):
        return getattr(_core.direct, name)(**given)
    if name == "describe":
        image = given["image"]._on_host()
        return {**_core.describe(**{**given, "image": image}), "samples": np.asarray(image)}
    # The others need their arrays whole.
    if isinstance(given.get("out"), Lazy):
        raise TypeError(f"{name}: out is a lazy image, which cannot be changed.")
    later = options_of(given.values(), given)
    result = getattr(_core, name)(**dict(zip(given, compute(*given.values(), **later), strict=True)))
    return lazy(result, **later) if hasattr(result, "shape") and given.get("out") is None else result
