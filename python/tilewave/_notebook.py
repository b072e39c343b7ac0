"""How an image shows itself in a notebook."""

from __future__ import annotations

import base64
import html
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

from . import _core

_LONGEST_SIDE = 320

#: Seconds, after which an image shows itself without a thumbnail.
_PATIENCE = 2


def _steps_to_thumbnail(image: Any) -> list[tuple[str, dict[str, Any]]]:
    """The middle plane, with its first three channels in colours and its contrast stretched."""
    lengths = dict(zip(image.axes, image.shape, strict=True))
    steps: list[tuple[str, dict[str, Any]]] = [
        ("pick", {"axis": axis, "indices": lengths[axis] // 2}) for axis in "tz" if axis in lengths
    ]
    is_classes, colours = bool(image.metadata.get("classes")), lengths.get("s", 1) - image.alpha
    if colours != 3 and "s" in lengths:
        steps.append(("pick", {"axis": "s", "indices": [0, 1, 2] if colours > 3 else 0}))
    has_channels = lengths.get("c", 1) > 1 and colours < 3 and not is_classes
    if "c" in lengths:
        steps.append(("pick", {"axis": "c", "indices": list(range(min(lengths["c"], 3))) if has_channels else 0}))
    if (scale := _LONGEST_SIDE / max(lengths["x"], lengths["y"])) < 1:
        steps.append(("resize", {"size": [max(round(lengths[axis] * scale), 1) for axis in "xy"]}))
    if is_classes and not image.metadata.get("is_mask"):
        return [*steps, ("colorize", {})]
    if colours != 3 or image.dtype != "uint8":
        steps.append(("stretch", {"percentiles": (0.1, 99.9), "per_channel": has_channels, "dtype": "uint8"}))
    return [*steps, ("composite", {})] if has_channels else steps


def _thumbnail(image: Any) -> bytes:
    deadline = time.monotonic() + _PATIENCE

    def keep_time(progress: Any) -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder) / "thumbnail.png"
        _core.write(
            path=path, image=_core.apply(image=image, steps=tuple(_steps_to_thumbnail(image)), progress=keep_time)
        )
        return path.read_bytes()


def as_html(kind: str, image: Any) -> str:
    lengths = ", ".join(f"{axis} {length}" for axis, length in zip(image.axes, image.shape, strict=True))
    facts = [kind, str(image.dtype), lengths, *([] if image.nodata is None else [f"nodata {image.nodata}"])]
    caption = f"<code>{html.escape(' | '.join(facts))}</code>"
    if not {"x", "y"} <= set(image.axes) or image.size == 0:
        return caption
    try:
        picture = base64.b64encode(_thumbnail(image)).decode()
    except TimeoutError:
        return caption
    return f'<img alt="thumbnail" src="data:image/png;base64,{picture}"><br>{caption}'
