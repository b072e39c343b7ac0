"""Images that hold no samples, and their operators."""

from __future__ import annotations

import copy
import functools
import math
import operator
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._described import Description, hidden_in, is_described
from ._foreign import is_foreign, reading, stated_meaning
from ._labelled import Labelled
from ._notebook import as_html
from ._numbers import numpy_type
from ._operands import as_operand, guest_of, in_dask, is_adapted, is_in_blocks
from ._options import Computing, Measuring, Unpack

#: The options that wait for the call that computes.
LATER = ("device", "memory", "threads", "progress", "on_found")
MEANING = ("axes", "alpha", "white", "nodata", "classes", "palette")

_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "floor_divide": "//", "remainder": "%"}
_SIGNS |= {"power": "**", "left_shift": "<<", "right_shift": ">>", "logical_and": "and", "logical_or": "or"}
_SIGNS |= {"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^", "equal": "==", "not_equal": "!="}
_SIGNS |= {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}

#: NumPy's functions that `calc` has, by their names.
_PATTERNS = {name: f"a {sign} b" for name, sign in _SIGNS.items()}
_PATTERNS |= {name: f"{name}(a)" for name in ("floor", "ceil", "sqrt", "exp", "log", "log10", "sin", "cos", "isnan")}
_PATTERNS |= {"negative": "-a", "positive": "+a", "invert": "~a", "logical_not": "not a", "absolute": "abs(a)"}
_PATTERNS |= {"rint": "round(a)", "round": "round(a)", "square": "a ** 2", "hypot": "hypot(a, b)"}
_PATTERNS |= {"minimum": "min(a, b)", "maximum": "max(a, b)", "arctan2": "atan2(a, b)"}
_PATTERNS |= {"where": "where(a, b, c)", "clip": "clip(a, b, c)"}
_COUNTS = {"round": 1, "where": 3, "clip": 3}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number | np.bool_)


def _place_of_call() -> tuple[int, int]:
    """The frame and the instruction that led to the method which asks."""
    frame = sys._getframe(2)
    return id(frame), frame.f_lasti


def _operator(name: str, is_reflected: bool = False) -> Callable[..., Lazy]:
    def method(*operands: Any) -> Any:
        if not all(_is_number(each) or hasattr(each, "shape") or isinstance(each, list | tuple) for each in operands):
            return NotImplemented
        return _combined(name, operands[::-1] if is_reflected else operands)

    return method


def _combined(name: str, operands: Iterable[Any]) -> Lazy:
    values = [
        each.item() if isinstance(each, np.generic | np.ndarray) and each.ndim == 0 else each for each in operands
    ]
    values = [each if _is_number(each) else lazy(each) for each in values]
    leader, values = paired(values)
    held = _core.combined(pattern=_PATTERNS[name], operands=dict(zip("abc", values, strict=False)))
    return Lazy(held, options_of(values), leader)


def paired(values: list[Any]) -> tuple[Labelled | None, list[Any]]:
    """Those that came from DataArrays are matched by the dimensions of the one that has most, which is returned."""
    guests = [each._guest if isinstance(each, Lazy) else None for each in values]
    leader = max(filter(None, guests), key=lambda guest: len(guest.labels.sizes), default=None)
    if leader is None:
        return None, values
    orders = [leader.axes_for(guest.labels) if guest else None for guest in guests]
    return leader, [
        lazy(each, axes=axes) if axes and axes != each.axes else each for each, axes in zip(values, orders, strict=True)
    ]


def _with_images(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_with_images, value))
    return value._for_numpy() if isinstance(value, Lazy) else value


class Lazy:
    """An image that knows its shape, type and meaning, and holds no samples. `open` and `lazy` make one.

    Every function that is given one returns one, unless it gives numbers or a table. A run of operators is one
    expression of `calc`, and slices are lazy too. `compute`, `numpy.asarray` and `write` run it, in pieces.
    """

    #: Above that of other arrays, whose operators then leave the work to these.
    __array_priority__ = 1000

    def __init__(self, held: Any, options: Mapping[str, Any], guest: Labelled | None = None) -> None:
        self._held, self._options, self._guest = held, options, guest

    @functools.cached_property
    def _facts(self) -> tuple[tuple[Any, ...], str, Description, bool]:
        return _core.lazy_facts(image=self)

    @property
    def shape(self) -> tuple[Any, ...]:
        """After `select` it is (None,)."""
        return self._facts[0]

    @property
    def dtype(self) -> np.dtype[Any]:
        return numpy_type(self._facts[1])

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return len(self) * math.prod(self.shape[1:])

    @property
    def axes(self) -> str:
        return self._facts[2]["axes"]

    @property
    def alpha(self) -> bool:
        return self._facts[2]["alpha"]

    @property
    def white(self) -> int | float:
        return self._facts[2]["white"]

    @property
    def nodata(self) -> int | float | None:
        return self._facts[2]["nodata"]

    @property
    def metadata(self) -> dict[str, Any]:
        """A copy of what the computed `Image` has."""
        return copy.deepcopy(self._facts[2]["metadata"])

    def compute(self, *, out: Any = None, **options: Unpack[Computing]) -> Any:
        """An array of its first input's library, which for NumPy and for a file is an `Image`."""
        later = {**self._options, **options}
        if out is None:
            return _core.compute(images=[self], **later)[0]
        description = _core.compute_into(caller="compute", image=self, out=out, is_bare=not is_described(out), **later)
        if is_described(out):
            out._redescribe(description, False, True)
        return out

    def _on_host(self) -> Any:
        return _core.compute(images=[self], on_host=True, **self._options)[0]

    def _for_numpy(self) -> Any:
        """A condition is bool, as a comparison of an `Image` is."""
        return self._on_host().astype(bool) if self._facts[3] else self._on_host()

    # The operators of a masked array never leave the work to these, and read their operand by these two names.
    @property
    def _data(self) -> np.ndarray[Any, Any]:
        return np.asarray(self._for_numpy())

    @property
    def _mask(self) -> Any:
        may_hide = self.nodata is not None or "mask" in self._facts[2]["metadata"]
        return hidden_in(self._on_host()) if may_hide else np.ma.nomask

    def __index__(self) -> int:
        # NumPy tries an index as an integer before it asks for its array, and gives no other sign that it is one.
        self._tried_as_index = _place_of_call()
        raise TypeError("a lazy image is not an integer.")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError("a lazy image holds no samples, so it has no array without a copy.")
        if (tried := vars(self).pop("_tried_as_index", None)) and self._facts[3] and tried == _place_of_call():
            dtype = bool  # Otherwise 0 and 255 would be positions.
        image = _core.compute(images=[self], on_host=True, is_bare=True, **self._options)[0]
        return np.asarray(image if dtype is None else image.astype(dtype, copy=False))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(each, Lazy) for each in options.get("out", inputs[:1] if method == "at" else ())):
            raise TypeError(f"{ufunc.__name__}: a lazy image cannot be changed. Use the result.")
        if method == "__call__" and options.keys() <= {"out"} and ufunc.__name__ in _PATTERNS:
            result = _combined(ufunc.__name__, inputs)
            if options:
                np.copyto(options["out"][0], result._for_numpy())
            return options["out"][0] if options else result
        return getattr(ufunc, method)(
            *_with_images(inputs), **{key: _with_images(each) for key, each in options.items()}
        )

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Any:
        name = function.__name__
        if name in ("shape", "ndim", "size") and len(given) == 1 and not named:
            return getattr(self, name)
        if name == "clip" and len(given) == 3 and not named and (given[1] is None) != (given[2] is None):
            return _combined("maximum" if given[2] is None else "minimum", [each for each in given if each is not None])
        if _COUNTS.get(name) == len(given) and not named and all(each is not None for each in given):
            return _combined(name, given)
        if isinstance(named.get("out"), Lazy) or (name in _WRITING and given[0] is self):
            raise TypeError(f"{name}: a lazy image cannot be changed. Compute it first.")
        return function(*_with_images(given), **{key: _with_images(each) for key, each in named.items()})

    def __getitem__(self, key: Any) -> Any:
        """By integers, slices and an ellipsis, and along t, z, c or s by one list."""
        parts = list(key) if isinstance(key, tuple) else [key]
        gap = next((place for place, part in enumerate(parts) if part is Ellipsis), len(parts))
        parts[gap : gap + 1] = [slice(None)] * (self.ndim - len(parts) + (gap < len(parts)))
        if len(parts) > self.ndim:
            raise IndexError(f"there are {len(parts)} indices for a lazy image with the axes {self.axes}.")
        len(self)
        if sum(np.ndim(part) > 0 for part in parts) > 1:
            raise IndexError("a lazy image takes one list of indices at a time.")
        result = self
        for axis, length, part in zip(self.axes, self.shape, parts, strict=True):
            result = result._along(axis, length, part)
        return result if any(isinstance(part, slice) or np.ndim(part) > 0 for part in parts) else result._on_host()[0]

    def _along(self, axis: str, length: int, part: Any) -> Lazy:
        def cut(*numbers: int) -> Lazy:
            return Lazy(_core.sliced(image=self, axis=axis, range=numbers), self._options)

        if isinstance(part, slice):
            if not (taken := range(length)[part]) and length > 0:
                raise IndexError(f"the slice along {axis}, whose length is {length}, is empty.")
            return self if taken == range(length) else cut(taken.start, len(taken), taken.step)
        indices = np.empty(0) if isinstance(part, Lazy) else np.asarray(part)
        if indices.dtype.kind not in "iu" or indices.ndim > (axis not in "yx"):
            raise IndexError(
                "a lazy image takes integers, slices, and a list of integers along t, z, c or s. "
                "For a mask, use select or mask."
            )
        if ((indices < -length) | (indices >= length)).any():
            raise IndexError(f"there is no index {part} along {axis}, whose length is {length}.")
        if indices.size == 1 and (indices.ndim == 1 or self.ndim == 1):
            return cut(int(indices.item()) % length, 1, 1)
        if indices.ndim == 0:
            return cut(operator.index(part))
        steps = (("pick", {"axis": axis, "indices": indices.tolist()}),)
        picked = Lazy(_core.direct.apply(image=self, steps=steps), self._options)
        return picked != 0 if self._facts[3] else picked

    def __len__(self) -> int:
        if self.shape[0] is None:
            raise TypeError("the length after select depends on the data. Compute it first.")
        return self.shape[0]

    def __bool__(self) -> bool:
        raise TypeError("a lazy image is neither true nor false. For masks, use &, | and ~.")

    def __repr__(self) -> str:
        return f"<Lazy {self.dtype} {self.shape} {self.axes}>"

    def _repr_html_(self) -> str:
        return as_html("Lazy", self)

    def __deepcopy__(self, memo: Any) -> Lazy:
        return self

    def __reduce__(self) -> Any:
        raise TypeError("a lazy image cannot be pickled. Send a Pipeline and a path, or compute it.")

    def __copy__(self) -> Lazy:
        return self

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _operator("floor_divide", True)
    __mod__, __rmod__ = _operator("remainder"), _operator("remainder", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __and__, __rand__ = _operator("bitwise_and"), _operator("bitwise_and", True)
    __or__, __ror__ = _operator("bitwise_or"), _operator("bitwise_or", True)
    __xor__, __rxor__ = _operator("bitwise_xor"), _operator("bitwise_xor", True)
    __lshift__, __rlshift__ = _operator("left_shift"), _operator("left_shift", True)
    __rshift__, __rrshift__ = _operator("right_shift"), _operator("right_shift", True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")  # type: ignore[assignment]
    __neg__, __pos__ = _operator("negative"), _operator("positive")
    __invert__, __abs__ = _operator("invert"), _operator("absolute")


#: NumPy's functions that change their first argument.
_WRITING = ("copyto", "put", "putmask", "place", "put_along_axis", "fill_diagonal")


def options_of(values: Iterable[Any], given: Mapping[str, Any] = {}) -> dict[str, Any]:
    """The options for later among `given`, and then those of the lazy images, of which the first comes first."""
    sources = [*reversed([each._options for each in values if isinstance(each, Lazy)]), given]
    return {key: value for source in sources for key, value in source.items() if key in LATER and value is not None}


def lazy(array: Any, **options: Unpack[Measuring]) -> Lazy:
    """An array as a lazy image. It is not copied, so a change to it shows in what is computed later.

    It may be anything with a shape, a type and slices, such as an array of Zarr, h5py or TensorStore. Only the parts
    that are needed are then read. `device`, `memory` and the like are kept for the call that computes.
    """
    meaning = {key: value for key, value in options.items() if key not in LATER and value is not None}
    if is_in_blocks(array):
        samples, like = in_dask("to_be_read", array, meaning)
        meaning = meaning if like is None else {key: value for key, value in meaning.items() if key != "nodata"}
        array = Lazy(reading(samples, None, like), {})
    elif not is_adapted(type(array)) and is_foreign(array):
        meaning = stated_meaning(array) | meaning
        array = Lazy(reading(array, meaning.get("nodata")), {})
    if isinstance(array, Lazy) and not meaning:
        return Lazy(array._held, options_of([array], options), array._guest)
    guest = None if "axes" in meaning or isinstance(array, np.ndarray) else guest_of("lazy", array, {})
    held = _core.lazy(image=as_operand(array), **meaning)
    return Lazy(held, options_of([array], options), guest if isinstance(guest, Labelled) else None)


def compute(*results: Any, **options: Unpack[Computing]) -> tuple[Any, ...]:
    """Computes lazy images together, so that they share their passes. Anything else comes back as it is."""
    images = [each for each in results if isinstance(each, Lazy)]
    made = iter(_core.compute(images=images, **{**options_of(images), **options}))
    return tuple(next(made) if isinstance(each, Lazy) else each for each in results)
