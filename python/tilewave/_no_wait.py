"""Calls that only enqueue their work on a GPU."""

from __future__ import annotations

from . import _core
from ._options import Self


class no_wait:
    """A block in which calls on PyTorch's and CuPy's GPU arrays return once their work is on the current stream.

    The end of the block waits for that work, and raises any error that depends on the data. A call that must bring
    something to the host, such as a number or a result's length, waits all the same. Calls that do not wait can be
    captured in a CUDA graph.
    """

    def __init__(self) -> None:
        self._work = _core.EnqueuedWork()

    def __enter__(self) -> Self:
        self._work.enter()
        return self

    def __exit__(self, *_: object) -> None:
        self._work.leave()

    def wait(self) -> None:
        """Waits for the streams that the block has used, and raises the first error that its calls have met.

        That includes their replays in a graph, once those have finished.
        """
        self._work.wait()
