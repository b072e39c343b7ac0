"""Neighbourhood filters, as their twins in `scipy.ndimage` run on float64 and rounded once to the input's type.

A size or a sigma is one value for y and x, (y, x) or (z, y, x). Beyond the input lies its mirror image ("reflect"), its
edge ("edge") or zero ("constant"). Time points, channels and samples never mix.
"""

from __future__ import annotations

from typing import Any

from ._options import Array, Border, Sigma, Size, Step, Unpack
from ._steps import apply_step


def gaussian(image: Array, sigma: Sigma, *, border: Border = "reflect", **options: Unpack[Step]) -> Array:
    """Blurs with a Gaussian that is cut at four sigma. `sigma` is one value for y and x, (y, x) or (z, y, x)."""
    return apply_step("gaussian", image, options, sigma=sigma, border=border)


def convolve(image: Array, kernel: Any, *, border: Border = "reflect", **options: Unpack[Step]) -> Array:
    """Convolves with a kernel of two or three dimensions, given as an array or a file."""
    return apply_step("convolve", image, options, kernel=kernel, border=border)


def mean_filter(image: Array, size: Size, *, border: Border = "reflect", **options: Unpack[Step]) -> Array:
    """The mean of a window, at a cost that does not grow with its size."""
    return apply_step("mean_filter", image, options, size=size, border=border)


def median_filter(image: Array, size: Size, *, border: Border = "reflect", **options: Unpack[Step]) -> Array:
    """The median of a window. Of an even number of samples it is the greater of the middle two."""
    return apply_step("median_filter", image, options, size=size, border=border)


def minimum_filter(image: Array, size: Size, *, border: Border = "reflect", **options: Unpack[Step]) -> Array:
    """The minimum of a window, at a cost that does not grow with its size."""
    return apply_step("minimum_filter", image, options, size=size, border=border)


def maximum_filter(image: Array, size: Size, *, border: Border = "reflect", **options: Unpack[Step]) -> Array:
    """The maximum of a window, at a cost that does not grow with its size."""
    return apply_step("maximum_filter", image, options, size=size, border=border)


def opening(image: Array, size: Size, *, border: Border = "reflect", **options: Unpack[Step]) -> Array:
    """A minimum and then a maximum, which removes bright things that are smaller than the window."""
    return apply_step("opening", image, options, size=size, border=border)


def closing(image: Array, size: Size, *, border: Border = "reflect", **options: Unpack[Step]) -> Array:
    """A maximum and then a minimum, which removes dark things that are smaller than the window."""
    return apply_step("closing", image, options, size=size, border=border)


def tophat(image: Array, size: Size, *, border: Border = "reflect", **options: Unpack[Step]) -> Array:
    """The image less its opening: the small bright things without their background."""
    return apply_step("tophat", image, options, size=size, border=border)
