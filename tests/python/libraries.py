"""How the tests make, fetch and delay the arrays of CuPy, PyTorch and JAX."""

import os
from types import SimpleNamespace

import numpy as np
import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

#: Clock cycles for which a stream is kept busy: about a twentieth of a second.
DELAY = 100_000_000


def torch_on(place):
    torch = pytest.importorskip("torch")

    def capture(work):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = work()
        return result, graph.replay

    return SimpleNamespace(
        make=lambda values: torch.tensor(values, device=place),
        fetch=lambda tensor: tensor.cpu().numpy(),
        stream=lambda: torch.cuda.stream(torch.cuda.Stream()),
        delay=lambda: torch.cuda._sleep(DELAY),
        is_idle=lambda: torch.cuda.current_stream().query(),
        capture=capture,
    )


def cupy_on(place):
    cupy = pytest.importorskip("cupy")
    source = f'extern "C" __global__ void spin() {{ for (long long end = clock64() + {DELAY}; clock64() < end;); }}'
    spin = cupy.RawKernel(source, "spin")

    def capture(work):
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            result = work()
            return result, stream.end_capture().launch

    return SimpleNamespace(
        make=cupy.asarray,
        fetch=cupy.asnumpy,
        stream=lambda: cupy.cuda.Stream(non_blocking=True),
        delay=lambda: spin((1,), (1,), ()),
        is_idle=lambda: cupy.cuda.get_current_stream().done,
        capture=capture,
    )


def jax_on(place):
    jax = pytest.importorskip("jax")
    return SimpleNamespace(make=lambda values: jax.device_put(values, jax.devices(place)[0]), fetch=np.asarray)


LIBRARIES = {
    "torch": (torch_on, "cpu"),
    "jax": (jax_on, "cpu"),
    "torch_real_gpu": (torch_on, "cuda"),
    "cupy_real_gpu": (cupy_on, "cuda"),
    "jax_real_gpu": (jax_on, "cuda"),
}
MUTABLE = [name for name in LIBRARIES if "jax" not in name]
WITH_STREAMS = ["torch_real_gpu", "cupy_real_gpu"]
