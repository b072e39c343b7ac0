"""The names that the calls of peer_cases.py use: each device's libraries, an input, and what goes with it."""

import contextlib
import functools
import importlib
import types
from typing import Any

import numpy as np
import tilewave as tw
from volumes import disk

Names = dict[str, Any]
SHAPES = {
    "": (1080, 1920),
    "small": (512, 512),
    "large": (4096, 4096),
    "odd": (2047, 1023),
    "narrow": (86400, 24),
    "planes": (3, 1080, 1920),
    "stack": (32, 256, 256),
}
TYPES = {"u8": "uint8", "u16": "uint16", "i32": "int32", "f16": "float16", "f32": "float32", "f64": "float64"}
COLOURS = {"rgb8": "uint8", "rgb16": "uint16", "rgbf": "float32"}
#: For each name, the peer and its module. A call's peer is the first of these whose name it uses.
LIBRARIES = {
    "cpu": {
        "cv2": ("OpenCV", "cv2"),
        "skimage": ("skimage", "skimage"),
        "ndimage": ("SciPy", "scipy.ndimage"),
        "signal": ("SciPy", "scipy.signal"),
        "edt": ("SciPy", "scipy.ndimage"),
        "xp": ("NumPy", "numpy"),
    },
    "gpu": {
        "t": ("PyTorch", "torch"),
        "u": ("PyTorch", "torch"),
        "skimage": ("cuCIM", "cucim.skimage"),
        "ndimage": ("CuPy", "cupyx.scipy.ndimage"),
        "signal": ("CuPy", "cupyx.scipy.signal"),
        "edt": ("cuCIM", "cucim.core.operations.morphology"),
        "xp": ("CuPy", "cupy"),
    },
}


def libraries(device: str, /, **options: Any) -> Names:
    """Those that are installed, and `tw`, whose functions get the options."""
    functions = {name: functools.partial(getattr(tw, name), **options) for name in tw.__all__}
    names: Names = {"tw": types.SimpleNamespace(**functions)}
    for name, (_, module) in LIBRARIES[device].items():
        with contextlib.suppress(ImportError):
            names[name] = importlib.import_module(module)
    if "edt" in names:
        names["edt"] = names["edt"].distance_transform_edt
    return names


def samples(xp: Any, kind: str, shape: tuple[int, ...], seed: int) -> Any:
    """Noise from 0 up to white. A mask is blobs, and labels are its objects."""
    noise = xp.random.default_rng(seed).random((*shape, 3) if kind in COLOURS else shape, dtype=xp.float32)
    if kind in ("mask", "labels"):
        smooth = tw.gaussian(noise, (4,) * len(shape))
        mask = tw.threshold(smooth, 0.5 + 1.5 * tw.stddev(smooth))
        return mask if kind == "mask" else tw.label(mask, dtype="int32")
    dtype = np.dtype((TYPES | COLOURS)[kind])
    # As f16, the greatest would round up to white.
    return (noise * (0.999 if dtype.kind == "f" else top_of(dtype))).astype(dtype)


def top_of(dtype: Any) -> int:
    """What all samples lie below."""
    return 1 if dtype.kind == "f" else min(int(np.iinfo(dtype).max) + 1, 2**20)


def input_names(known: Names, words: str) -> Names:
    """Adds an input, such as `u8:large`, to the libraries."""
    xp, (kind, _, size) = known["xp"], words.partition(":")
    a = samples(xp, kind, SHAPES[size], 1)
    top, is_real = top_of(a.dtype), a.dtype.kind == "f"
    white = 1 if is_real else top - 1
    weights = samples(xp, "f32", a.shape, 2)
    # Integers leave room for a + b, which a peer would wrap.
    b = (weights + 0.5 if is_real else xp.ceil(weights * (white - a))).astype(a.dtype)
    turn = np.array([[np.cos(0.3), np.sin(0.3), -100], [-np.sin(0.3), np.cos(0.3), 300]])
    # The peers have their pixels' centres at whole numbers, and SciPy maps the result's y and x to the input's.
    centred = np.column_stack([turn[:, :2], turn @ [0.5, 0.5, 1] - 0.5])
    backwards = np.eye(a.ndim, a.ndim + 1)
    backwards[:2, [1, 0, -1]] = np.linalg.inv(np.vstack([centred, [0, 0, 1]]))[1::-1]

    def scattered(values: Any, places: Any) -> Any:
        result = xp.empty_like(values)
        result[places] = values
        return result

    names: Names = known | {
        "a": a,
        "b": b,
        "weights": weights,
        "spare": xp.empty_like(a),
        "top": top,
        "white": white,
        "real": np.float64 if a.dtype == np.float64 else np.float32,
        "total": "float32" if a.dtype == np.float16 else None,
        "turn": turn,
        "centred": centred,
        "backwards": xp.asarray(backwards),
        "cut": lambda share: top / share if is_real else top // share,
        "yx": lambda along, across: (along, along, across)[: a.ndim],
        "like": lambda values: values.astype(a.dtype, copy=False),
        "mask_of": lambda truths: truths.view("uint8") * np.uint8(255),
        "disk": functools.cache(lambda size: disk(xp, size).astype("uint8")),
        "kernel": functools.cache(ridge),
        "scattered": scattered,
        "run_starts": lambda values: xp.concatenate([values[:1], values[1:][values[1:] != values[:-1]]]),
    }
    if not size:
        names |= {"order": xp.argsort(weights.ravel()), "rising": xp.sort(a.ravel())}
    if torch := names.pop("t", None):
        del names["u"]
        # PyTorch lacks some types, and is then no peer.
        with contextlib.suppress(RuntimeError, BufferError, TypeError):
            names |= {"t": torch.from_dlpack(a), "u": torch.from_dlpack(b)}
        names["wide"] = torch.float32 if a.dtype == np.float16 else None
    return names


def ridge(size: int) -> Any:
    """A kernel that is not separable, is the same when turned by half, and sums to 1."""
    y, x = np.indices((size, size))
    weights = 1 / (1 + np.abs(y - x))
    return (weights / weights.sum()).astype("float32")
