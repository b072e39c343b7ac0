"""The tests import the package that `make test` leaves in build/python, or an installed one."""

import os
import sysconfig

import hypothesis
import pytest
import tilewave as tw
from libraries import LIBRARIES

hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.register_profile("long", hypothesis.settings.get_profile("quick"), max_examples=500)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session")
def gpu():
    """Skips the test if there is no GPU, or fails it under TILEWAVE_REQUIRE_GPU."""
    if len(tw.devices()) < 2:
        (pytest.fail if os.environ.get("TILEWAVE_REQUIRE_GPU") else pytest.skip)("there is no GPU")
    return "gpu"


@pytest.fixture(scope="session", params=["cpu", "real_gpu"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture(scope="session")
def command():
    """TILEWAVE_COMMAND, or the command that pip installed beside this Python."""
    return os.environ.get("TILEWAVE_COMMAND", os.path.join(sysconfig.get_path("scripts"), "tilewave"))


@pytest.fixture(params=LIBRARIES)
def library(request):
    load, place = LIBRARIES[request.param]
    if place != "cpu":
        request.getfixturevalue("gpu")
    return load(place)


@pytest.fixture(scope="module")
def one_thread():
    """So small a chunk size has a part cut wherever it reads more than two blocks."""
    with pytest.importorskip("dask").config.set({"scheduler": "synchronous", "array.chunk-size": "256B"}):
        yield
