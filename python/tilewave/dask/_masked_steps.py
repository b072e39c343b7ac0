"""Steps on masked blocks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import dask.array as da
import numpy as np

from .. import _core, _masked
from .._adapters import INPUTS, by_position, needs_nodata, with_named_images
from .._coordinates import Steps
from .._described import as_array, samples_of
from .._image import Image, described
from ._blocks import known
from ._guests import look_at, samples_and_mask, with_meaning
from ._stand_ins import apply_step, for_workers


def as_masked(result: Image, hidden: Any, is_of_image: bool) -> da.Array:
    blocks = samples_of(result)
    blocks = da.ma.masked_array(blocks, da.asarray(hidden).rechunk(blocks.chunks))
    if not is_of_image and not result.metadata.get("is_mask"):
        return blocks
    return with_meaning(blocks, result._describe(), _masked.fill_for(result, None))


class MaskedInput:
    """A masked input, whose mask stays beside its samples from one step to the next."""

    def __init__(self, name: str, array: Any, stated: Mapping[str, Any]) -> None:
        seen = look_at(name, known(da.asarray(array) if isinstance(array, da.Array) else da.from_array(array)))
        samples, hidden = samples_and_mask(seen.array)
        own = as_array(samples) if seen.whole is None else described(as_array(samples), seen.whole._describe())
        self.is_of_image = seen.whole is not None
        self.image, missing = _masked.apart(Image(own, **stated))
        self.hidden = hidden | missing

    def step(self, name: str, operands: Mapping[str, Any]) -> None:
        settings = for_workers(name, operands)
        settings = by_position(self.image.axes, operands, settings)
        self.image, self.hidden = _masked.stepped_apart(
            apply_step, name, INPUTS[name], self.image, self.hidden, settings
        )

    def result(self) -> da.Array:
        return as_masked(self.image, self.hidden, self.is_of_image)


def has_masked_blocks(value: Any) -> bool:
    return isinstance(getattr(value, "_meta", value), np.ma.MaskedArray)


def step_by_step(held: MaskedInput, steps: Steps, where: Mapping[str, Any]) -> tuple[Steps, dict[str, Any]]:
    """Returns the steps from the first that `needs_nodata`, and the arrays that have names by then."""
    named: dict[str, Any] = {"@input": held.result()}
    for number, (name, given) in enumerate(steps):
        own = with_named_images(name, given, named)
        if name == "with_":
            named |= {f"@{key}": value for key, value in own.items()}
        elif name == "as_":
            named[f"@{given['name']}"] = held.result()
        elif name == "use":
            image = _core.read(path=own["image"]) if isinstance(own["image"], str) else own["image"]
            other = MaskedInput(name, getattr(image, "_blocks", image), {})
            held.image, held.hidden = other.image, other.hidden
        elif needs_nodata(name, given):
            return steps[number:], named
        else:
            held.step(name, {"second" if key == "operand" else key: value for key, value in own.items()} | dict(where))
    return (), named
