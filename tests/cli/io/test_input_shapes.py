"""Pictures and recordings for inputs that are flat, thin or dynamic."""

from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.io import wavfile

import small_models
from bench import export
from small_models import echo, trace

FLAT = [(784,), (1, 784), (1, 1, 784), (1, 784, 1), (1, 1, 1, 784), (784, 1)]
PLANES, INTERLEAVED = [(1, 2352), (1, 3, 784)], [(1, 784, 3)]
NO_PICTURES = [(1, 10), (1, 16000), (1, 1, 16000), (1, 2, 16000), (1, 1, 2, 900), (1, 80, 3000)]


def fixing(shape, axes, inputs=1):
    """Only `axes` are dynamic, and a reshape shows it."""
    dims = {d: torch.export.Dim(f"size{d}", min=1, max=shape[d]) for d in axes}
    examples = [torch.zeros(shape) for _ in range(inputs)]
    function = lambda *xs: sum(xs[1:], xs[0]).flatten().reshape(xs[0].shape) + 0  # noqa: E731
    return trace(function, *examples, dynamic=(dims,) * inputs)


def write_methods(path):
    methods = {str(shape): echo(*shape) for shape in FLAT + PLANES + INTERLEAVED + NO_PICTURES}
    methods |= {
        "rows": echo(256, 784, bounded=[0]),
        "fixed_rows": fixing((256, 784), [0]),
        "wave": echo(1, 16000, bounded=[1]),
        "waves": fixing((4, 100), [0]),
        "both": echo(1, 3, 100, 200, bounded=[2, 3]),
        "width": fixing((1, 3, 32, 400), [3]),
        "pair": fixing((1, 3, 32, 400), [3], inputs=2),
        "height": fixing((1, 3, 400, 32), [2]),
        "batch": fixing((4, 3, 32, 32), [0]),
        "unclear": echo(4, 3, 32, 32, bounded=[0]),
    }
    path.write_bytes(export.to_pte(methods, xnnpack=False).buffer)


@pytest.fixture(scope="module")
def model():
    recipe = export.recipe_hash(Path(__file__).read_text(), Path(small_models.__file__).read_text())
    return export.cached(export.CACHE / "program" / recipe / "shapes.pte", write_methods)


@pytest.fixture
def read(cli, model):
    return lambda method, *words: cli.outputs(model, *words, f"--method={method}")[0]


def picture(width, height, mode="RGB"):
    noise = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    made = Image.fromarray(noise).convert(mode)
    made.save("x.png")
    return made


def levels(made, size=None):
    return np.atleast_3d(made.resize(size or made.size, Image.BILINEAR)).astype("f4") / 255


def planes(made, size=None):
    return levels(made, size).transpose(2, 0, 1)[np.newaxis]


@pytest.mark.parametrize("shape", FLAT + PLANES + INTERLEAVED)
def test_a_picture_whose_pixels_fit_is_flattened(read, shape):
    made = picture(28, 28)
    made = made.convert("L") if shape in FLAT else made
    wanted = levels(made) if shape in INTERLEAVED else planes(made)
    assert_array_equal(read(shape, "x.png"), wanted.reshape(shape), strict=True)


@pytest.mark.parametrize("method", [(1, 784), "rows", "fixed_rows"])
def test_flags_come_before_flattening(read, method):
    wanted = levels(picture(90, 60, "L"), (28, 28)).reshape(1, 784)
    assert_array_equal(read(method, "x.png", "--resize=28x28"), wanted, strict=True)


@pytest.mark.parametrize("method", [*FLAT, *NO_PICTURES, "wave", "fixed_rows"])
@pytest.mark.parametrize(
    ("size", "flags"), [((64, 48), []), ((14, 14), []), ((9, 9), ["--resize=40"])]
)
def test_no_picture_is_squashed_to_a_line(cli, model, method, size, flags):
    picture(*size)
    assert "pixels do not fit" in cli.refuses("run", model, "x.png", f"--method={method}", *flags)


@pytest.mark.parametrize(
    ("method", "size", "given"),
    [
        ("both", (64, 48), (64, 48)),
        ("both", (200, 100), (200, 100)),
        ("both", (150, 300), (50, 100)),
        ("both", (500, 50), (200, 20)),
        ("width", (64, 32), (64, 32)),
        ("width", (60, 16), (120, 32)),
        ("width", (60, 48), (40, 32)),
        ("width", (900, 32), (400, 32)),
        ("height", (16, 20), (32, 40)),
        ("batch", (20, 10), (32, 32)),
        ("batch", (64, 20), (32, 32)),
        ("unclear", (64, 48), (32, 32)),
        ("unclear", (32, 32), (32, 32)),
    ],
)
def test_a_bound_is_not_taken_for_a_size(read, method, size, given):
    wanted = planes(picture(*size), given)
    assert_array_equal(read(method, "x.png"), wanted, strict=True)


def test_two_pictures_share_a_dynamic_size(read):
    wanted = 2 * planes(picture(60, 16), (120, 32))
    assert_array_equal(read("pair", "x.png", "x.png"), wanted, strict=True)


def test_where_the_file_cannot_tell_the_user_does(cli, model, read):
    made = picture(20, 10)
    message = cli.refuses("run", model, "x.png", "--method=unclear")
    assert message.endswith("give --resize 32x32 or --resize none")
    assert_array_equal(read("unclear", "x.png", "--resize=32x32"), planes(made, (32, 32)))
    assert_array_equal(read("unclear", "x.png", "--resize=none"), planes(made), strict=True)


def test_a_dynamic_batch_leaves_a_recordings_length_fixed(read):
    samples = np.linspace(-1, 1, 60, dtype="f4")
    wavfile.write("x.wav", 16000, samples)
    assert_array_equal(read("waves", "x.wav"), [np.pad(samples, (0, 40))])
    assert_array_equal(read("wave", "x.wav"), [samples])


@pytest.mark.parametrize("command", ["bench", "profile", "diff"])
def test_the_other_commands_refuse_alike(cli, model, command):
    picture(64, 48)
    assert "pixels do not fit" in cli.refuses(command, model, "x.png", "--method=wave")
