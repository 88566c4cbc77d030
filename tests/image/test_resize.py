"""src/image must give Pillow's pixels with each filter. tests/cli/io has the kinds of file."""

import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import ExifTags, Image, ImageOps

FILTERS = [Image.Resampling[name] for name in ("NEAREST", "LANCZOS", "BILINEAR", "BICUBIC")]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture"


@pytest.fixture
def probe(build_folder, path):
    def call(resample, size, mode="rgb"):
        words = [build_folder / "tests/image_probe", path, int(resample), *size, mode]
        return subprocess.run(list(map(str, words)), capture_output=True, timeout=60)

    return call


def assert_is_pillows(probe, path, resample, size, mode="rgb"):
    result = probe(resample, size, mode)
    assert (result.returncode, result.stderr) == (0, b"")
    picture = ImageOps.exif_transpose(Image.open(path)).convert(mode.upper())
    expected = np.asarray(picture.resize(size, resample).convert("RGBA"))
    assert_array_equal(np.frombuffer(result.stdout, np.uint8).reshape(expected.shape), expected)


@pytest.mark.parametrize("resample", FILTERS)
@pytest.mark.parametrize("mode", ["rgb", "rgba"])
def test_any_sizes(probe, path, resample, mode):
    random = np.random.default_rng(0)
    for case in range(60):
        before, after = np.rint(200 ** random.random((2, 2))).astype(int).tolist()
        if case % 5 == 0:
            after[case % 2] = before[case % 2]
        pixels = random.integers(0, 256, (*before[::-1], 4), np.uint8)
        # Hard edges make the filters overshoot.
        Image.fromarray(pixels // 128 * 255 if case % 3 == 0 else pixels).save(path, "PNG")
        assert_is_pillows(probe, path, resample, after, mode)


@pytest.mark.parametrize("resample", FILTERS)
@pytest.mark.parametrize("orientation", [1, 6])
def test_a_photo_from_a_phone(probe, path, resample, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    pixels = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    Image.fromarray(pixels).save(path, "JPEG", exif=exif)
    assert_is_pillows(probe, path, resample, (224, 224))


def test_16_bits_are_narrowed(probe, path):
    Image.fromarray(np.uint16([[0x12FF, 0xFE00]])).save(path, "PNG")
    assert list(probe(2, (2, 1)).stdout) == [0x12, 0x12, 0x12, 255, 0xFE, 0xFE, 0xFE, 255]


@pytest.mark.parametrize(
    ("kind", "kept", "resample", "size", "message"),
    [
        ("GIF", None, 2, (1, 1), b"2: the file is not a PNG or JPEG file"),
        ("PNG", 0, 2, (1, 1), b"2: the file is not a PNG or JPEG file"),
        ("PNG", -20, 2, (1, 1), b"2: the file is a damaged PNG file: it is cut off"),
        ("JPEG", -20, 2, (1, 1), b"2: the file is a damaged or unsupported JPEG file"),
        ("PNG", None, 4, (1, 1), b"3: an image's filter is 4"),
        ("PNG", None, 2, (0, 1), b"1: an image cannot be resized to 0x1"),
        ("PNG", None, 2, (60000, 60000), b"1: the resized image is 60000x60000, above the limit"),
    ],
)
def test_failures_are_returned(probe, path, kind, kept, resample, size, message):
    Image.new("RGB", (8, 8)).save(path, kind)
    path.write_bytes(path.read_bytes()[:kept])
    assert probe(resample, size).stderr.startswith(message)
