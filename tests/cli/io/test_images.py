"""The `wick` command must give a model exactly the pixels that Pillow and torchvision give it."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_array_equal
from PIL import ExifTags, Image, ImageOps
from torchvision.transforms import functional

MODEL_SIZE = [24, 32]
IMAGENET = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


@pytest.fixture(scope="module")
def photo():
    return Image.fromarray(skimage.data.chelsea()[40:141, 100:253])


@pytest.fixture
def read(cli, model):
    return lambda path, *flags, method="rgb": cli.outputs(model, path, "--method", method, *flags)[
        0
    ]


def expected(picture, resize=MODEL_SIZE, crop=MODEL_SIZE, normalise=([0], [1])):
    picture = functional.center_crop(functional.resize(picture, resize), crop)
    return functional.normalize(functional.to_tensor(picture), *normalise).numpy()[np.newaxis]


def png_file(width, height, rows, interlace=0, depth=8, colour=2):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlace)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


@pytest.mark.parametrize(
    ("flags", "resize", "crop", "normalise"),
    [
        ("", [101, 153], [101, 153], ([0], [1])),
        ("--resize 40", 40, [40, 60], ([0], [1])),
        ("--resize 9 --resize none", [101, 153], [101, 153], ([0], [1])),
        ("--resize 40 --crop 33", 40, 33, ([0], [1])),
        ("--resize 41 --crop 30x20", 41, [20, 30], ([0], [1])),
        ("--resize 50x7 --crop 50x7", [7, 50], [7, 50], ([0], [1])),
        ("--resize 400", 400, 300, ([0], [1])),
        ("--crop 64", [101, 153], 64, ([0], [1])),
        ("--mean 0.5 --std 0.5,2,4", [101, 153], [101, 153], ([0.5], [0.5, 2, 4])),
        ("--preset imagenet --crop 224", 256, 224, IMAGENET),
        ("--preset imagenet", 256, 224, IMAGENET),
        ("--resize 64 --mean -1 --crop 64 --preset imagenet", 64, 64, ([-1], IMAGENET[1])),
    ],
)
def test_flags_match_torchvision(read, photo, flags, resize, crop, normalise):
    photo.save("x.png")
    output = read("x.png", *flags.split(), method="any_size")
    assert_array_equal(output, expected(photo, resize, crop, normalise), strict=True)


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (901, 2), (20, 31)])
def test_odd_picture_sizes(read, photo, size):
    picture = photo.resize(size)
    picture.save("x.png")
    assert_array_equal(read("x.png"), expected(picture))
    assert_array_equal(read("x.png", "--resize", 33), expected(picture, 33))


def test_the_model_chooses_channels_layout_and_dtype(read, photo):
    photo.save("x.png")
    assert_array_equal(read("x.png", method="grey"), expected(photo.convert("L")))
    assert_array_equal(read("x.png", method="rgba"), expected(photo.convert("RGBA"))[0])
    assert_array_equal(read("x.png", method="channels_last"), expected(photo))
    pixels = np.asarray(functional.resize(photo, MODEL_SIZE))[np.newaxis]
    assert_array_equal(read("x.png", method="nhwc_bytes"), pixels, strict=True)


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *[("PNG", mode, {}) for mode in ["1", "L", "LA", "P", "RGBA"]],
        *[("JPEG", mode, {}) for mode in ["L", "RGB", "CMYK"]],
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "RGB", {"subsampling": 0}),
    ],
)
def test_encodings(read, photo, kind, mode, options):
    picture = photo.convert(mode)
    if mode == "CMYK":
        picture = Image.merge(mode, [*picture.split()[:3], photo.convert("L")])
    picture.save("unnamed", kind, **options)
    assert_array_equal(read("unnamed"), expected(Image.open("unnamed").convert("RGB")))


def write_deep_png(samples):
    height, width, channels = samples.shape
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples)
    colour = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    Path("x.png").write_bytes(png_file(width, height, rows, depth=16, colour=colour))


@pytest.mark.parametrize(
    ("channels", "method", "picked"),
    [
        (1, "grey", [0]),
        (1, "rgb", [0] * 3),
        (2, "rgba", [0, 0, 0, 1]),
        (3, "rgb", [0, 1, 2]),
        (4, "rgba", [0, 1, 2, 3]),
    ],
)
def test_sixteen_bit_samples_keep_their_bits(read, channels, method, picked):
    samples = np.random.default_rng(0).integers(2**16, size=(*MODEL_SIZE, channels))
    write_deep_png(samples)
    wanted = samples[..., picked].transpose(2, 0, 1).astype("f4") / 65535
    assert_array_equal(read("x.png", method=method).reshape(wanted.shape), wanted)


@pytest.mark.parametrize("size", [(7, 9), (48, 64), (200, 35), (31, 170)])
def test_sixteen_bits_are_resized_as_by_pillow(read, size):
    samples = np.random.default_rng(0).integers(2**16, size=(*size, 3), dtype=np.uint16)
    write_deep_png(samples)
    planes = [Image.fromarray(samples[..., c].copy()) for c in range(3)]
    wanted = np.stack([functional.resize(plane, MODEL_SIZE) for plane in planes]).astype("f4")
    assert_array_equal(read("x.png")[0], wanted / 65535)
    bytes_read = read("x.png", method="nhwc_bytes")[0].transpose(2, 0, 1)
    assert_array_equal(bytes_read, np.round(wanted / 257))


@pytest.mark.parametrize("kind", ["RGBA", "LA", "P", "RGB"])
@pytest.mark.parametrize("size", [(32, 24), (32, 50), (11, 9), (90, 70)])
def test_transparency_is_resized_as_by_pillow(read, kind, size):
    noise = np.random.default_rng(0).integers(256, size=(*size[::-1], 4), dtype=np.uint8)
    noise[:4, :4], noise[-4:, :, 3] = 7, 0
    picture = Image.fromarray(noise)
    picture = picture.quantize() if kind == "P" else picture.convert(kind)
    picture.save("x.png", **({"transparency": (7, 7, 7)} if kind == "RGB" else {}))
    wanted = expected(Image.open("x.png").convert("RGBA"))[0]
    assert wanted[3].min() < 1
    assert_array_equal(read("x.png", method="rgba"), wanted)


def test_a_drawing_that_lies_in_the_alpha_is_not_read_as_blank(cli, model, photo):
    drawing = Image.new("RGBA", photo.size)
    drawing.putalpha(photo.convert("L"))
    drawing.save("x.png")
    assert "blank but for its transparency" in cli.refuses("run", model, "x.png", "--method=grey")


def test_interlacing(read, photo):
    pixels = np.asarray(photo)
    starts = [(0, 0), (0, 4), (4, 0), (0, 2), (2, 0), (0, 1), (1, 0)]
    steps = [(8, 8), (8, 8), (8, 4), (4, 4), (4, 2), (2, 2), (2, 1)]
    passes = [pixels[y::dy, x::dx] for (y, x), (dy, dx) in zip(starts, steps, strict=True)]
    rows = b"".join(b"\0" + row.tobytes() for part in passes for row in part)
    Path("x.png").write_bytes(png_file(*photo.size, rows, interlace=1))
    assert_array_equal(read("x.png"), expected(photo))


def test_transparency_is_dropped_with_a_warning(cli, model, photo):
    clear = photo.copy()
    clear.putalpha(100)
    clear.save("x.png")
    result = cli.call("run", model, "x.png", "--method=rgb", "--output=.")
    assert result.stderr == "wick: warning: x.png has transparency, which is ignored\n"
    assert_array_equal(np.load("output_0.npy"), expected(photo))


@pytest.mark.parametrize(("name", "endian"), [("x.jpg", "<"), ("x.jpg", ">"), ("x.png", ">")])
@pytest.mark.parametrize("orientation", range(10))
def test_exif_orientation(read, photo, name, endian, orientation):
    exif = Image.Exif()
    exif.endian = endian
    exif.update({ExifTags.Base.Make: "camera", ExifTags.Base.Orientation: orientation})
    photo.save(name, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(name))
    assert_array_equal(read(name, "--resize", 35), expected(upright, 35))


@pytest.mark.parametrize("block", [b"", b"II*\0\xff\xff\xff\xff", b"MM\0*\0\0\0\x08\xff\xff\1\x12"])
def test_damaged_exif_is_ignored(read, photo, block):
    photo.save("clean.jpg")
    photo.save("x.jpg", exif=b"Exif\0\0" + block)
    assert_array_equal(read("x.jpg"), read("clean.jpg"))


@pytest.mark.parametrize(
    ("name", "options"), [("x.png", {}), ("x.jpg", {}), ("x.jpg", {"progressive": True})]
)
def test_cut_off_pictures(cli, model, photo, name, options):
    photo.save(name, **options)
    whole = Path(name).read_bytes()
    for length in [5, 30, len(whole) // 2, len(whole) - 20]:
        Path(name).write_bytes(whole[:length])
        assert cli.refuses("run", model, name, "--method=rgb").endswith("it is cut off")


def test_a_damaged_png(cli, model):
    Path("x.png").write_bytes(png_file(2, 2, bytes(5)))
    assert "x.png is a damaged PNG file: " in cli.refuses("run", model, "x.png", "--method=rgb")


@pytest.mark.parametrize("name", ["x.png", "x.jpg"])
def test_a_huge_picture_is_refused_from_its_header(cli, model, photo, name):
    Path("x.png").write_bytes(png_file(20000, 10000, b""))
    photo.save("x.jpg")
    sizes = struct.pack(">HH", photo.height, photo.width), struct.pack(">HH", 10000, 20000)
    Path("x.jpg").write_bytes(Path("x.jpg").read_bytes().replace(*sizes, 1))
    message = cli.refuses("run", model, name, "--method=rgb")
    assert message.startswith(f"{name} is 20000x10000, above the limit of 128 megapixels")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--method=rgb --resize 20", "x.png is 30x20 before its crop to 32x24, which is too small"),
        (
            "--method=rgb --crop 20",
            "input 0 has shape [1, 3, 20, 20], but rgb needs [1, 3, 24, 32]",
        ),
        ("--method=rgb --resize 60000 --crop 60000", "the cropped image is 60000x60000, above"),
        ("--method=grey --preset imagenet --resize 40", "the mean has 3 values, but the model's"),
        ("--method=rgb --std 1,2", "the standard deviation has 2 values"),
        ("--method=nhwc_bytes --mean 0.5", "the model takes raw uint8 pixels"),
        ("--method=noise", "x.png is an image, but the model needs float32 [64]"),
        ("--method=int64", "x.png is an image, but the model needs int64 [2, 3, 4]"),
    ],
)
def test_steps_that_do_not_fit(cli, model, photo, flags, message):
    photo.save("x.png")
    assert cli.refuses("run", model, "x.png", *flags.split()).startswith(message)


def test_image_flags_without_an_image_warn(cli, model):
    np.save("x.npy", np.float32(1))
    result = cli.call("run", model, "x.npy", "--method=rank0", "--preset=imagenet")
    assert result.returncode == 0 and "no input is an image" in result.stderr
