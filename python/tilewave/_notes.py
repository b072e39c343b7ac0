"""Notes, which in Python are warnings."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from contextvars import ContextVar

_MOVES_ARE_UNDONE = ContextVar("moves_are_undone", default=False)


@contextlib.contextmanager
def undoing_moves() -> Iterator[None]:
    """For a caller that restores the valid samples which a step moves off nodata, so that there is nothing to tell."""
    token = _MOVES_ARE_UNDONE.set(True)
    try:
        yield
    finally:
        _MOVES_ARE_UNDONE.reset(token)


def are_moves_undone() -> bool:
    return _MOVES_ARE_UNDONE.get()


def warn(note: str) -> None:
    """Shows a note at the first caller outside this package."""
    if are_moves_undone() and "valid samples that would" in note:
        return
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and str(frame.f_globals.get("__package__")).partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(note, stacklevel=level)
