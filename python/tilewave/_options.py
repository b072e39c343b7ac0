"""The types that the functions share."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, SupportsFloat, TypeAlias, TypedDict, TypeVar
from typing import Literal as Literal

import numpy as np

if sys.version_info >= (3, 11):
    from typing import Self as Self
    from typing import Unpack as Unpack
else:
    from typing_extensions import Self as Self
    from typing_extensions import Unpack as Unpack

#: A NumPy, CuPy, PyTorch or JAX array. Results are of the same library.
Array = TypeVar("Array")
Number: TypeAlias = int | float | np.number[Any]
Integer: TypeAlias = int | np.integer[Any]
#: A number that is compared exactly, which may also be a fraction or a decimal.
Exact: TypeAlias = SupportsFloat
Numbers: TypeAlias = Sequence[Number] | Sequence[Sequence[Number]] | np.ndarray[Any, Any]
Integers: TypeAlias = Sequence[Integer] | np.ndarray[Any, Any]
Axes: TypeAlias = Integer | Sequence[Integer]
Names: TypeAlias = str | Sequence[str]
Positions: TypeAlias = str | slice | Sequence[Integer | str | slice]
Bounds: TypeAlias = Sequence[Number]
Path: TypeAlias = str | os.PathLike[str]
#: A name such as "uint8" or "f32", but not "u8" or "i8"; or a type of NumPy, CuPy, PyTorch or JAX.
DType: TypeAlias = Any
#: An array of any library, a file, or a string "@name".
Source: TypeAlias = Any
Sources: TypeAlias = Sequence[Source]
#: One of those, or a number.
Operand: TypeAlias = Any
#: A table of numbers, or a file of one.
Rows: TypeAlias = Numbers | Path
ScanOp: TypeAlias = Literal["sum", "min", "max"]


class Finding(NamedTuple):
    """The values that a step has found in its input.

    There is one for each channel or plane that it measures apart, in the order of the axes "tzcs", and none for alpha.
    """

    step: str
    levels: list[int | float]  #: Of `threshold`.
    ranges: list[tuple[int | float, int | float]]  #: Of `stretch`: what becomes black, and what white.


class Progress(NamedTuple):
    """How far a pass over the data has come. Each ends with one in which `done` equals `total`."""

    name: str  #: What the pass does, such as "gaussian, write".
    done: int  #: Bytes read and written.
    total: int


class Where(TypedDict, total=False):
    """Where a call runs."""

    device: str | None
    memory: int | str | None
    threads: int | None
    progress: bool | Callable[[Progress], object] | None


class Computing(Where, total=False):
    """The same, with a function that is given what each step finds."""

    on_found: Callable[[Finding], object] | None


class Output(Where, total=False):
    """The same, for a call that can write into an array."""

    out: Any


class Reduction(Output, total=False):
    """The same, with the values that a reduction leaves out."""

    skip_nan: bool
    nodata: Number | None


class Grouping(Reduction, total=False):
    """The same, with the shape of the result."""

    keepdims: bool
    segments: Any
    empty: Number | None


class Meaning(Where, total=False):
    """What the samples of an image mean, and where the call runs."""

    axes: str | None
    alpha: bool | None
    white: Number | None
    nodata: Number | None
    classes: bool | None
    palette: Literal["keep", "expand"] | None


class Reading(Meaning, total=False):
    """The same, with which of a file's images and resolutions is read."""

    series: int | None
    level: int | None
    sequence: Literal["z", "t", "c"] | None


class Measuring(Meaning, Computing, total=False):
    """What the samples mean, with a function that is given what each step finds in them."""


class Step(Measuring, Output, total=False):
    """The options of every step."""


class Writing(Measuring, total=False):
    """The same, with how a file is written."""

    format: str | None
    quality: int | None
    compression: str | None
    overwrite: bool
    keep_location: bool
    pyramid: bool
    chunks: Integers | None
    zarr_version: Literal[2, 3] | None


class Converting(Reading, Writing, total=False):
    """The options of a pipeline that is given a file."""


class Running(Writing, Step, total=False):
    """The options of a pipeline that is given an array."""


class Conditions(TypedDict, total=False):
    """What `select` asks of a value."""

    gt: Exact | None
    ge: Exact | None
    lt: Exact | None
    le: Exact | None
    eq: Exact | None
    ne: Exact | None
    divisible_by: int | None
    finite: bool
    mask: Any
    indices: bool
    nodata: Number | None


class Selection(Conditions, Output, total=False):
    """The options of `select`."""
