"""Each step that works in blocks as a function, with the signature that it has for other arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import dask.array as da
import numpy as np

from .. import _core, _functions
from .._image import Image

# `typing.get_type_hints` looks here for the names in the annotations.
from .._options import *  # noqa: F403
from .._signatures import STEP_FORMS, Form, declare
from . import _filters, _points
from ._blocks import known
from ._guests import Images, guest_in_blocks
from ._picture import Picture, Stepped

#: Takes the step's function, its input, and each of the step's own arguments by name.
Work: TypeAlias = Callable[[Callable[..., Any], Picture, dict[str, Any]], Stepped]

#: What a footprint does not tell: how to measure the whole image, what depends on a block's place, and what is a file.
SPECIAL: dict[str, Work] = {
    "gray": _points.gray,
    "light": _points.light,
    "mask": _points.mask,
    "mean_filter": _filters.mean_filter,
    "stretch": _points.stretch,
    "threshold": _points.threshold,
}
#: For the other steps, by the name of their first argument.
USUAL: dict[str, Work] = {"image": _filters.by_footprint, "values": _points.of_one, "first": _points.of_two}


def _fit_for(second: Any, first: da.Array, is_stated: bool) -> da.Array:
    """A bare first operand grows to the shape of the second. Any takes a mask if the second has one."""
    if np.ndim(second) > 0 and not is_stated and not isinstance(first._meta, Image | np.ma.MaskedArray):
        shape = known(second).shape if isinstance(second, da.Array) else np.shape(second)
        first = da.broadcast_to(known(first), np.broadcast_shapes(known(first).shape, shape))
    return da.ma.masked_array(first) if isinstance(getattr(second, "_meta", second), np.ma.MaskedArray) else first


def _run(form: Form, work: Work, image: Any, arguments: dict[str, Any], options: dict[str, Any]) -> Any:
    name, second = form.name, arguments.get("second")
    is_stated = any(options.get(option) is not None for option in ("axes", "alpha", "white", "nodata"))
    image = _fit_for(second, image, is_stated) if isinstance(image, da.Array) else image
    guest = guest_in_blocks(name, image, options)
    is_bare = form.input != "image" and not is_stated and (guest is None or "axes" not in guest.meaning())
    picture = Picture(name, image if guest is None else guest.samples, options, guest, is_bare)
    if name in ("stretch", "threshold") and picture.whole.metadata.get("premultiplied"):
        # They measure the colours as they are once divided by alpha.
        straight = FUNCTIONS["cast"](image, image.dtype, **options)
        return _run(form, work, straight, arguments, options)
    lengths = [
        key
        for each in form.parameters
        if each.takes_unit
        for key in each.keywords
        if np.asarray(arguments[key]).dtype.kind == "U"
    ]
    if lengths:
        counted = _core.in_samples(caller=name, image=picture.whole, **arguments)
        arguments = arguments | {key: counted[key] for key in lengths}
    blocks, like = work(_functions.FUNCTIONS[name], picture, arguments)
    if guest is None and options.get("nodata") is None and second is not None and like.nodata is not None:
        guest = Images(blocks, like.nodata)
    return blocks if guest is None else guest.after_steps(blocks, like, [(name, arguments)])


def _define(form: Form) -> Callable[..., da.Array]:
    work = SPECIAL.get(form.name, USUAL[form.input])
    signature = form.signature(da.Array, array=da.Array, options="Measuring")

    def function(*given: Any, **named: Any) -> da.Array:
        try:
            bound = signature.bind(*given, **named)
        except TypeError as problem:
            raise TypeError(f"{form.name}: {problem}.") from None
        bound.apply_defaults()
        arguments = dict(bound.arguments)
        image, options = arguments.pop(form.input), arguments.pop("options")
        for keyword, value in arguments.items():
            if isinstance(value, str) and value.startswith("@"):
                raise ValueError(f"{form.name}: {keyword} cannot be a name here, since a block has none.")
        return _run(form, work, image, arguments, options)

    function.__name__ = function.__qualname__ = form.name
    function.__module__, function.__doc__ = "tilewave.dask", f"{form.help_for_dask()}\n\n{work.__doc__ or ''}".strip()
    declare(function, signature)
    return function


FUNCTIONS = {
    name: function
    for form in STEP_FORMS
    if form.works_in_blocks and not form.is_method
    for function in [_define(form)]
    for name in (form.name, *form.aliases)
}
