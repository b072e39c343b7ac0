"""The option `progress`, which here counts the tasks that a call runs at once."""

from __future__ import annotations

import contextlib
from typing import Any

from dask.callbacks import Callback

from .._progress import reporter_for


def counting_tasks(name: str, progress: Any) -> contextlib.AbstractContextManager[Any]:
    if progress is None or progress is False:
        return contextlib.nullcontext()
    report = reporter_for(progress)

    def after_task(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
        done = len(state["finished"])
        report(name, done, done + sum(len(state[part]) for part in ("ready", "waiting", "running")))

    return Callback(posttask=after_task)
