"""Many searches at once in sorted keys."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _core
from ._options import Output, Unpack, Where


class SearchTree:
    """A copy of sorted keys in a layout made for the cache. It is safe from many threads.

    Queries are arrays of the keys' type and any shape, and results have their shape and library. Python numbers, alone
    or in a list, are converted to that type. `device`, `memory` and `threads` become the defaults of the methods.

    Raises:
        ValueError: A key is NaN, or less than the one before it.
    """

    def __init__(self, keys: Any, **options: Unpack[Where]) -> None:
        self._tree: _core.Tree = _core.search_tree(caller="SearchTree", keys=keys, **options)
        self._defaults = options
        name = self._tree.type
        self._dtype = np.dtype(name if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")

    def __len__(self) -> int:
        return self._tree.size

    def __contains__(self, key: Any) -> bool:
        if self._dtype.kind != "f" and isinstance(key, int | float | np.number) and not self._holds(key):
            return False
        return bool(self.contains(key))

    def __repr__(self) -> str:
        return f"<SearchTree of {len(self)} {self._dtype} keys>"

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the keys."""
        return self._dtype

    def lower_bound(self, queries: Any, **options: Unpack[Output]) -> Any:
        """For each query, how many keys are less than it, as `numpy.searchsorted` gives."""
        return self._ask(_core.lower_bound, options, queries=queries)

    def contains(self, queries: Any, **options: Unpack[Output]) -> Any:
        """For each query, whether it is a key."""
        return self._ask(_core.contains, options, queries=queries)

    def range_sum(self, lows: Any, highs: Any, **options: Unpack[Output]) -> Any:
        """For each pair, the exact sum of the keys in [low, high), as uint64, int64 or float64.

        A single `highs` may lie past the largest value of an integer type, so that the range can take that in too.
        """
        if self._dtype.kind in "iu" and isinstance(highs, int) and isinstance(lows, int) and "out" not in options:
            top = int(np.iinfo(self._dtype).max)
            if lows <= top < highs:
                at_top = len(self) - self.lower_bound(top, **options)
                return self.range_sum(lows, top, **options) + top * at_top
        return self._ask(_core.range_sum, options, lows=lows, highs=highs)

    def keys(self, **options: Unpack[Output]) -> Any:
        """The keys in order, in the library and the place from which they came."""
        return _core.keys(tree=self._tree, **{**self._defaults, **options})

    def sum(self, **options: Unpack[Where]) -> int | float:
        """The exact sum of the keys."""
        return _core.sum_of_keys(caller="sum", tree=self._tree, **{**self._defaults, **options})

    def _ask(self, function: Any, options: Output, **queries: Any) -> Any:
        typed = {name: self._typed(name, given) for name, given in queries.items()}
        result = function(tree=self._tree, **typed, **{**self._defaults, **options})
        is_single = all(isinstance(given, int | float | np.generic) for given in queries.values())
        return result.item() if is_single and options.get("out") is None else result

    def _typed(self, name: str, queries: Any) -> Any:
        if not isinstance(queries, int | float | np.generic | list | tuple | range):
            return queries
        if self._dtype.kind == "f":
            return np.array(queries, self._dtype)
        given = np.array(queries, object)
        if given.size > 0 and not (self._holds(given.min()) and self._holds(given.max()) and np.all(given % 1 == 0)):
            raise ValueError(f"SearchTree: {name} must be values of {self._dtype}, as the keys are.")
        return np.array(given.tolist(), self._dtype)

    def _holds(self, value: Any) -> bool:
        lowest, highest = (0, 1) if self._dtype.kind == "b" else (np.iinfo(self._dtype).min, np.iinfo(self._dtype).max)
        return bool(lowest <= value <= highest and value == int(value))
