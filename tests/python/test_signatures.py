"""What is made from the steps' descriptions: signatures, help and the type stub."""

import inspect
import os
import pickle
import pydoc
import re
import subprocess
import sys
import typing
from pathlib import Path

import numpy as np
import pytest
import tilewave as tw
from samples import assert_same, noise

FILTERS = ["mean_filter", "median_filter", "minimum_filter", "maximum_filter", "opening", "closing", "tophat"]
#: What the methods of 0.1 take by position, and then by name. The functions take the same after their input.
RELEASED = {
    "stretch": ("", "percentiles range dtype per_channel"),
    "gray": ("weights", "keep_channels"),
    "light": ("", "ambient spots units"),
    "invert": ("", ""),
    "threshold": ("value", ""),
    "cast": ("dtype", "rescale"),
    "negate": ("", "dtype"),
    "project": ("op axis", ""),
    "transpose": ("", ""),
    "warp": ("matrix", "scale rotate shift size interpolation border fill"),
    "resize": ("size", "scale"),
    "crop": ("x y width height", ""),
    "flip": ("axis", ""),
    "pick": ("axis indices", ""),
    "gaussian": ("sigma", "border"),
    "convolve": ("kernel", "border"),
    **dict.fromkeys(FILTERS, ("size", "border")),
    **dict.fromkeys(["add", "subtract", "multiply", "divide"], ("operand", "dtype")),
}
STEP_NAMES = sorted(name for name in dir(tw.Pipeline) if name in tw.__all__)


def names_of(function, kind):
    return [name for name, each in inspect.signature(function).parameters.items() if each.kind is kind]


@pytest.mark.parametrize("name", RELEASED)
def test_released_signatures_stay(name):
    leading, named = (names.split() for names in RELEASED[name])
    inputs = ["first", "second"] if leading == ["operand"] else ["values" if name == "negate" else "image", *leading]
    for function, expected in [(getattr(tw, name), inputs), (getattr(tw.Pipeline(), name), leading)]:
        assert names_of(function, inspect.Parameter.POSITIONAL_OR_KEYWORD) == expected
        assert set(names_of(function, inspect.Parameter.KEYWORD_ONLY)) >= set(named)


@pytest.mark.parametrize(
    ("name", "given"),
    [(name, ()) for name in ("stretch", "gray", "light", "threshold", "project", "warp", "negate")]
    + [("gaussian", (1,)), ("cast", ("int8",)), ("add", (2,))],
)
def test_the_defaults_that_a_signature_shows_are_those_in_use(name, given):
    function, image = getattr(tw, name), noise((5, 6, 7, 3))
    bound = inspect.signature(function).bind(image, *given)
    bound.apply_defaults()
    assert_same(function(*bound.args, **bound.kwargs), function(image, *given))


@pytest.mark.parametrize("name", STEP_NAMES)
def test_a_step_has_types_and_pickles_by_name(name):
    function, method = getattr(tw, name), getattr(tw.Pipeline, name)
    assert typing.get_type_hints(method)["return"] is tw.Pipeline
    assert typing.get_type_hints(function).keys() == {*inspect.signature(function).parameters, "return"}
    assert pickle.loads(pickle.dumps(function)) is function
    assert pickle.loads(pickle.dumps(method)) is method


def test_help_shows_the_signature_and_each_argument():
    text = pydoc.plain(pydoc.render_doc(tw.gaussian))
    for pattern in [
        r"gaussian\(\s*image",
        r"= 'reflect'",
        r"Blur with a Gaussian",
        r"sigma \(.*Y,X.*\): [A-Z]",
        r"--sigma \d",
    ]:
        assert re.search(pattern, text), text


def test_an_alias_is_the_same_step():
    assert tw.grey is tw.gray
    assert str(tw.Pipeline().grey()) == str(tw.Pipeline().gray())


@pytest.mark.parametrize(
    ("call", "exception", "message"),
    [
        (lambda image: tw.gaussian(image), TypeError, "gaussian: sigma must be given"),
        (lambda image: tw.gaussian(sigma=1), TypeError, "gaussian: image must be given"),
        (lambda image: tw.gaussian(image, 1, "edge"), TypeError, "gaussian: it takes only image, sigma by position"),
        (lambda image: tw.gaussian(image, 1, sigma=2), TypeError, "gaussian: sigma is given both"),
        (lambda image: tw.gaussian(image, object()), TypeError, "gaussian: sigma must be a number"),
        (lambda image: tw.gaussian(image, "wide"), ValueError, 'gaussian: --sigma takes .*, not "wide"'),
        (
            lambda image: tw.gaussian(image, 1, border="wrap"),
            ValueError,
            "gaussian: border must be 'reflect', 'edge' or",
        ),
        (lambda image: tw.gaussian(image, 1, overwrite=True), TypeError, "gaussian: overwrite is not one"),
        (lambda image: tw.median_filter(image, 2.5), ValueError, "median_filter: size must be a whole number"),
        (lambda image: tw.gaussian(image, (1, 2, 3, 4)), ValueError, "gaussian: sigma must be 1 to 3 numbers, not 4"),
        (lambda image: tw.crop(image, 0, 0, 1.5, 1), ValueError, "crop: width must be a whole number"),
        (lambda image: tw.crop(image, 0, 0, 1), TypeError, "crop: height must be given"),
        (lambda image: tw.warp(image, size=(0, 0)), ValueError, "warp: .*0x0"),
        (lambda image: tw.warp(image, size="large"), ValueError, "warp: .*fit"),
        (lambda image: tw.resize(image, (0, 0), scale=2), ValueError, "resize: .*0x0"),
        (lambda image: tw.pick(image, "s", []), ValueError, "pick: indices must be 1 or more numbers, not 0"),
        (lambda image: tw.subtract(image, None), TypeError, "subtract: second must be given"),
        (lambda image: tw.Pipeline().subtract(None), TypeError, "subtract: operand must be given"),
        (lambda image: tw.Pipeline.invert(), TypeError, "invert: it is a method"),
        (lambda image: tw.Pipeline().invert(device="cpu"), TypeError, "invert: device is not one"),
    ],
)
def test_a_wrong_argument_is_named(call, exception, message):
    with pytest.raises(exception, match=message):
        call(np.zeros((4, 4, 3), np.uint8))


PROGRAM = """
from fractions import Fraction

import numpy as np
import tilewave as tw
import tilewave.dask as twd

image = np.zeros((4, 4), np.uint8)
blurred = tw.gaussian(image, (1, 2.5), border="edge", device="cpu")
mask = tw.threshold(tw.warp(blurred, [[1, 0, 2], [0, 1, 3]], size="fit"), Fraction(1, 3))
graph: tw.Pipeline = tw.Pipeline.parse("invert").with_(dark=image).crop(0, 0, 2, 2).as_("part").save("part.png")
total: float = tw.sum(graph(mask, overwrite=True)) + blurred.ndim
tw.gaussian(image, 2, boarder="edge")  # call-arg
tw.gaussian(image, 2, border="wrap")  # arg-type
tw.median_filter(image, 2.5)  # arg-type
tw.flip(image)  # call-arg
graph.stretch(percentile=(1, 99))  # call-arg
graph.invert().blur(2)  # attr-defined
tw.blur(image)  # attr-defined
twd.high_pass(image, 2, border="wrap")  # arg-type
"""


def test_a_type_checker_reads_the_stub(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "user.py").write_text(PROGRAM)
    (tmp_path / "mypy.ini").write_text("[mypy]\n[mypy-dask.*]\nfollow_imports = skip\nignore_missing_imports = True\n")
    packages = [str(Path(tw.__file__).parents[1]), *filter(None, sys.path)]
    report = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--config-file=mypy.ini", "user.py"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(packages)},
        capture_output=True,
        text=True,
        check=False,
    ).stdout
    found = re.findall(r"^user.py:(\d+): error: .*\[([\w-]+)\]$", report, re.MULTILINE)
    lines = enumerate(PROGRAM.splitlines(), 1)
    assert found == [(str(number), line.partition("# ")[2]) for number, line in lines if "# " in line], report
