"""Runs a call of lazy images on Dask arrays. src/engine/cluster.hpp says how the library leads, and replays."""

from __future__ import annotations

import bisect
import contextlib
import functools
import itertools
import math
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from .. import _core
from .._described import Description, as_array, hollow, is_described, samples_of
from .._image import described
from .._lazy import Lazy, lazy
from .._notes import are_moves_undone, undoing_moves
from .._numbers import numpy_type
from ._blocks import Block, meta_of, where_in
from ._grid import Box, Grid, Lengths, boxes_of, grid_for, grid_like

#: How many messages one task merges.
FAN_IN = 16

#: For an origin and an extent: the number of each array that the part reads, and that box's origin and extent.
Reads = Callable[[Lengths, Lengths], list[tuple[int, Lengths, Lengths]]]


@dataclass(frozen=True)
class _Input:
    """Takes the place of a Dask array among a call's arguments."""

    number: int
    shape: Lengths
    dtype: np.dtype[Any]
    description: Description | None

    def as_lazy(self, workers: Any) -> Lazy:
        zeros = hollow(self.shape, self.dtype)
        like = lazy(zeros if self.description is None else described(zeros, self.description))
        return Lazy(_core.input_of_workers(workers=workers, number=self.number, image=like), {})


def _swapped(value: Any, swap: Callable[[Any], Any]) -> Any:
    if type(value) is dict:
        return {key: _swapped(each, swap) for key, each in value.items()}
    return type(value)(_swapped(each, swap) for each in value) if type(value) in (list, tuple) else swap(value)


@dataclass(frozen=True)
class _Call:
    """What every machine runs. It is no tuple, which Dask would look into."""

    pickled: bytes
    inputs: int
    is_bare: bool
    takes_findings: bool
    is_quiet: bool
    earlier: tuple[tuple[Lengths, bytes], ...] = ()

    def run(self, workers: Any, left: Callable[[Lazy], Any], **changes: Any) -> Any:
        """Each lazy image among the results is left on the workers, and then gives way to what `left` makes of it."""
        function, given = pickle.loads(self.pickled)
        given = _swapped(given, lambda each: each.as_lazy(workers) if isinstance(each, _Input) else each) | changes

        def leave(result: Any) -> Any:
            if not isinstance(result, Lazy):
                return result
            options = {**where_in(given), "on_found": given.get("on_found")}
            _core.leave_on_workers(workers=workers, image=result, is_bare=self.is_bare, **options)
            return left(result)

        result = function(given)
        return tuple(map(leave, result)) if type(result) is tuple else leave(result)

    def work(self, **order: Any) -> Any:
        def replay(workers: Any) -> None:
            listener = {"on_found": lambda _: None} if self.takes_findings else {}
            with undoing_moves() if self.is_quiet else contextlib.nullcontext(), contextlib.suppress(_core.TaskIsDone):
                self.run(workers, lambda _: None, **listener)
                raise RuntimeError("a worker has planned fewer passes than the client. Give both one version.")

        return _core.work(inputs=self.inputs, earlier=self.earlier, replay=replay, **order)


@dataclass(frozen=True)
class _Piece:
    array: int
    box: Box
    dtype: np.dtype[Any]

    def with_samples(self, block: Block) -> tuple[int, Lengths, Block]:
        """Dask takes a user's word for what the blocks are."""
        if tuple(block.shape) != self.box[1] or block.dtype.name != self.dtype.name:
            raise ValueError(
                f"the Dask array promises {self.dtype} of the shape {self.box[1]} at {self.box[0]}, and has "
                f"{block.dtype} of {block.shape}. Correct the dtype or the chunks where it was made."
            )
        return self.array, self.box[0], block


@dataclass(frozen=True)
class _Part:
    box: Box
    pieces: list[_Piece]
    #: A block of the library that the result must have, even if it reads nothing.
    like: Block

    def __call__(self, call: _Call, blocks: list[Block]) -> Any:
        pieces = [piece.with_samples(block) for piece, block in zip(self.pieces, blocks, strict=True)]
        result = call.work(part=self.box, messages=(), pieces=pieces)
        return result if blocks or self.like is None else np.asarray(result, like=self.like)


def _merged(call: _Call, messages: list[bytes]) -> bytes:
    return call.work(messages=messages, pieces=())


def _cut(slices: tuple[slice, ...], block: Block) -> Block:
    """A copy, so that the block need not be kept."""
    return block[slices].copy()


class _Leader:
    def __init__(self, call: _Call, inputs: list[da.Array]) -> None:
        self.call = call
        #: The inputs, and then for each pass its result if it is a stage.
        self.arrays: dict[int, da.Array] = dict(enumerate(inputs))
        self._inputs, self._grid = inputs, Grid()
        self._kept = set(self.arrays)

    def run_pass(
        self, domain: Lengths, dtype: str | None, reads: Reads, whole_axes: int, has_last_grid: bool, at_once: bool
    ) -> bytes:
        width = 0 if dtype is None else numpy_type(dtype).itemsize

        def bytes_for(box: Box) -> int:
            read = sum(math.prod(extent) * self.arrays[number].itemsize for number, _, extent in set(reads(*box)))
            return max(read, math.prod(box[1]) * width)

        if not has_last_grid:
            self._grid = grid_for(domain, whole_axes, self._inputs, bytes_for)
        needs = [(index, box, reads(*box)) for index, box in boxes_of(self._grid)]
        numbers = {number for _, _, boxes in needs for number, _, _ in boxes}
        if dtype is None:
            self._keep(numbers)
        number = self.call.inputs + len(self.call.earlier)
        token = tokenize(self.call.pickled, self.call.is_bare, number, self._grid, *self._inputs)
        name, meta = (
            f"tilewave-{token}",
            None if dtype is None else meta_of(self._inputs[0], numpy_type(dtype), len(domain)),
        )
        tasks: dict[Any, Any] = {f"call-{token}": self.call}
        edges = {
            each: [list(itertools.accumulate(own, initial=0)) for own in self.arrays[each].chunks] for each in numbers
        }
        for index, box, boxes in needs:
            places, keys = self._pieces(boxes, edges, f"piece-{token}", tasks)
            tasks[(name, *index)] = (_Part(box, places, meta), f"call-{token}", keys)
        dependencies = [self.arrays[each] for each in numbers]
        found = b""
        if dtype is None:
            last = _merge_tree([(name, *index) for index, _, _ in needs], token, at_once, tasks)
            graph = HighLevelGraph.from_collections(last, tasks, dependencies)
            found = da.Array(graph, last, (), meta=np.empty((), object)).compute()
        else:
            graph = HighLevelGraph.from_collections(name, tasks, dependencies)
            self.arrays[number] = da.Array(graph, name, self._grid, meta=meta)
            # Otherwise each strip of columns would take a piece of each strip of rows.
            if whole_axes:
                self.arrays[number] = self.arrays[number].rechunk(grid_like(domain, self._inputs), method="tasks")
        self.call = replace(self.call, earlier=(*self.call.earlier, (domain, found)))
        return found

    def _keep(self, numbers: set[int]) -> None:
        """A cluster keeps the stages that a pass reads, for the next ones. Unlike a local scheduler, it can spill."""
        if hasattr(getattr(dask.base.get_scheduler(), "__self__", None), "persist"):
            self.arrays |= {number: self.arrays[number].persist() for number in numbers - self._kept}
            self._kept |= numbers

    def _pieces(
        self,
        boxes: Sequence[tuple[int, Lengths, Lengths]],
        edges: dict[int, list[list[int]]],
        name: str,
        tasks: dict[Any, Any],
    ) -> tuple[list[_Piece], list[Any]]:
        """Of each block that the boxes touch, the least piece that has what they do. Adds the tasks that cut those."""
        spans: dict[tuple[int, Lengths], list[tuple[int, int]]] = {}
        for number, origin, extent in set(boxes):
            along = [_spans(*each) for each in zip(edges[number], origin, extent, strict=True)]
            for each in itertools.product(*along):
                key = number, tuple(at for at, _ in each)
                known = spans.get(key, [span for _, span in each])
                spans[key] = [(min(a, c), max(b, d)) for (a, b), (_, (c, d)) in zip(known, each, strict=True)]
        places, keys = [], []
        for (number, index), own in sorted(spans.items()):
            array = self.arrays[number]
            source: Any = (array.name, *index)
            if own != [(0, lengths[at]) for lengths, at in zip(array.chunks, index, strict=True)]:
                cut = (functools.partial(_cut, tuple(slice(*span) for span in own)), source)
                source = (name, number, *index, *itertools.chain(*own))
                tasks[source] = cut
            origin = tuple(each[at] + span[0] for each, at, span in zip(edges[number], index, own, strict=True))
            places.append(_Piece(number, (origin, tuple(stop - start for start, stop in own)), array.dtype))
            keys.append(source)
        return places, keys


def _spans(edges: list[int], first: int, count: int) -> list[tuple[int, tuple[int, int]]]:
    """The blocks of an axis that a range touches, each with the start and the stop within it."""
    blocks = range(bisect.bisect_right(edges, first) - 1, bisect.bisect_left(edges, first + count))
    return [(at, (max(first - edges[at], 0), min(first + count, edges[at + 1]) - edges[at])) for at in blocks]


def _merge_tree(keys: list[Any], token: str, at_once: bool, tasks: dict[Any, Any]) -> str:
    """Adds the tasks that merge the messages, and returns the name of the last."""
    while len(keys) > FAN_IN and not at_once:
        groups = {(f"merge-{token}", len(keys), at): keys[at : at + FAN_IN] for at in range(0, len(keys), FAN_IN)}
        tasks |= {key: (_merged, f"call-{token}", group) for key, group in groups.items()}
        keys = list(groups)
    tasks[f"found-{token}",] = (_merged, f"call-{token}", keys)
    return f"found-{token}"


def on_workers(function: Callable[[dict[str, Any]], Any], given: dict[str, Any], is_bare: bool = False) -> Any:
    """Calls `function`, which can be pickled, with a lazy image for each stand-in among the arguments.

    The lazy images that it returns come back as images that stand in for Dask arrays. If those are for an array that
    `is_bare`, what a mask lacks is background.
    """
    inputs: list[da.Array] = []

    def as_input(value: Any) -> Any:
        if not isinstance(value, np.ndarray) or not isinstance(samples := samples_of(value), da.Array):
            return value
        inputs.append(samples)
        return _Input(len(inputs) - 1, value.shape, value.dtype, value._describe() if is_described(value) else None)  # type: ignore[attr-defined]

    def left(result: Lazy) -> Any:
        return described(as_array(leader.arrays[max(leader.arrays)]), result._facts[2])

    listener = {"on_found": given["on_found"]} if given.get("on_found") is not None else {}
    sent = _swapped({key: value for key, value in given.items() if key not in ("on_found", "progress")}, as_input)
    call = _Call(pickle.dumps((function, sent)), len(inputs), is_bare, bool(listener), are_moves_undone())
    leader = _Leader(call, inputs)
    # The client only plans, and may have no GPU.
    return _core.lead(
        inputs=len(inputs),
        run_pass=leader.run_pass,
        replay=lambda workers: call.run(workers, left, device="cpu", **listener),
    )
