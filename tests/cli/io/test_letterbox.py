import json

import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_array_equal
from PIL import Image

GREY = (114, 114, 114)


def save_photo(size):
    photo = Image.fromarray(skimage.data.chelsea()).resize(size)
    photo.save("x.png")
    return photo


def letterbox(photo, width, height):
    scale = min(width / photo.width, height / photo.height)
    size = [max(1, round(side * scale)) for side in photo.size]
    left, top = (width - size[0]) // 2, (height - size[1]) // 2
    canvas = Image.new("RGB", (width, height), GREY)
    canvas.paste(photo.resize(size, Image.Resampling.BILINEAR), (left, top))
    told = {"input": 0, "scale": scale, "left": left, "top": top}
    return np.asarray(canvas), {**told, "width": photo.width, "height": photo.height}


@pytest.mark.parametrize("size", [(153, 101), (40, 99), (64, 48), (5, 3), (64, 21), (900, 2)])
@pytest.mark.parametrize(
    ("method", "flags", "box"),
    [
        ("rgb", [], (32, 24)),
        ("any_size", [], (300, 300)),
        ("any_size", ["--resize=50"], (50, 50)),
        ("any_size", ["--resize=41x30"], (41, 30)),
    ],
)
def test_pixels_scale_and_offsets(cli, model, size, method, flags, box):
    pixels, told = letterbox(save_photo(size), *box)
    words = [model, "x.png", "--method", method, "--letterbox", *flags, "--output=out", "--json"]
    assert json.loads(cli.prints("run", *words))["runs"][0]["letterbox"] == [told]
    expected = pixels.transpose(2, 0, 1)[None] / np.float32(255)
    assert_array_equal(np.load("out/output_0.npy"), expected, strict=True)


def test_bars_in_other_kinds_of_input(cli, model):
    pixels, _ = letterbox(save_photo((100, 50)), 32, 24)
    words = [model, "x.png", "--letterbox", "--method"]
    assert_array_equal(cli.outputs(*words, "nhwc_bytes")[0][0], pixels)
    assert_array_equal(cli.outputs(*words, "rgba")[0][:, 0, 0] * 255, [*GREY, 255])
    normalised = cli.outputs(*words, "grey", "--mean=0.5", "--std=2")[0]
    assert normalised[0, 0, -1, -1] == (np.float32(114) / 255 - 0.5) / 2


def test_the_text_tells_the_scale_and_offsets(cli, model):
    save_photo((128, 64))
    printed = cli.prints("run", model, "x.png", "--method=rgb", "--letterbox")
    assert printed.startswith("input 0: letterbox with scale 0.25, left 0, top 4\noutput 0: ")


@pytest.mark.parametrize("flag", ["--crop=8", "--resize=none"])
def test_flags_that_contradict_it(cli, model, flag):
    save_photo((32, 24))
    assert "leave out --crop" in cli.refuses(
        "run", model, "x.png", "--method=rgb", "--letterbox", flag
    )
