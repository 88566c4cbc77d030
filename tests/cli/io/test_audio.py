"""WAV files as people save them."""

import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import wavfile


def tone(rate, seconds=0.1):
    """It fades in and out, so that resampling has no edge to ring at."""
    time = np.arange(round(rate * seconds)) / rate
    return 0.5 * np.sin(2 * np.pi * 440 * time) * np.sin(np.pi * time / seconds) ** 2


def heard(cli, model, rate, samples, *flags, method="wave"):
    wavfile.write("a é.wav", rate, samples)
    return cli.outputs(model, "a é.wav", "--method", method, *flags)[0]


@pytest.mark.parametrize(
    ("dtype", "scale", "zero"),
    [("f4", 1, 0), ("f8", 1, 0), ("i2", 2**15, 0), ("i4", 2**31, 0), ("u1", 2**7, 128)],
)
def test_each_kind_of_sample(cli, model, dtype, scale, zero):
    stored = (tone(16000) * scale + zero).astype(dtype)
    expected = (stored.astype(float) - zero) / scale
    assert_allclose(heard(cli, model, 16000, stored), [expected], atol=1e-7)


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_stereo_at_another_rate(cli, model, rate):
    stereo = np.stack([tone(rate) * 1.5, tone(rate) * 0.5], 1).astype("f4")
    assert_allclose(heard(cli, model, rate, stereo), [tone(16000)], atol=1e-4)


def test_the_models_rate_is_a_flag(cli, model):
    samples = tone(8000).astype("f4")
    assert_array_equal(heard(cli, model, 8000, samples, "--sample-rate", 8000), [samples])


def test_a_fixed_length_is_padded_and_channels_are_kept(cli, model):
    stereo = np.array([[1, -32768], [32767, 4]], "i2")
    expected = np.pad(stereo.T, [(0, 0), (0, 6)])
    assert_array_equal(heard(cli, model, 16000, stereo, method="stereo"), [expected])
    assert_array_equal(heard(cli, model, 16000, stereo[:, 0], method="stereo")[0, 1], expected[0])


def test_refusals(cli, model):
    wavfile.write("long.wav", 16000, tone(16000, 0.5).astype("f4"))
    wavfile.write("none.wav", 16000, np.zeros(0, "i2"))
    Path("cut.wav").write_bytes(Path("long.wav").read_bytes()[:20])
    for name, method, message in [
        ("long.wav", "wave", "lasts 0.5 s, but the model takes at most 0.25 s at 16000 Hz"),
        ("none.wav", "wave", "holds no samples"),
        ("cut.wav", "wave", "cannot read cut.wav"),
        ("long.wav", "rgb", "holds no waveform"),
    ]:
        assert message in cli.refuses("run", model, name, "--method", method)


SAMPLES = np.random.default_rng(0).integers(-(2**15), 2**15, 500).astype("i2")
TAGS = b"LIST\4\0\0\0INFO"


def wav(data=None, length=None, whole=None, after=b"", kind=b"RIFF", bits=16):
    """A mono file, whose header may state other lengths than it has."""
    order = ">" if kind == b"RIFX" else "<"
    data = SAMPLES.astype(f"{order}i2").tobytes() if data is None else data
    length = len(data) if length is None else length
    head = struct.pack(f"{order}4sIHHIIHH", b"fmt ", 16, 1, 1, 16000, 2000 * bits, bits // 8, bits)
    if kind == b"RF64":
        head = struct.pack("<4sIQQQI", b"ds64", 28, length and length + 72, length, 0, 0) + head
        length = whole = 2**32 - 1
    body = b"WAVE" + head + b"data" + struct.pack(f"{order}I", length) + data + after
    return kind + struct.pack(f"{order}I", len(body) if whole is None else whole) + body


@pytest.mark.parametrize(
    "contents",
    [
        *[wav(length=n, whole=min(n + 36, 2**32 - 1)) for n in (0, 2**32 - 1, 2**31, 2**31 - 1)],
        *[wav(length=n, whole=n + 36) for n in (0x7FFFF000, 0x7FFFEFFC, 0x7FFF0000)],
        *[wav(length=0, whole=n) for n in (0, 8, 2**32 - 1, None)],
        *[wav(kind=kind, length=n) for kind in (b"RIFX", b"RF64") for n in (None, 0)],
        wav(after=TAGS),
        wav(length=0x7FFF0000, after=TAGS),
        wav(after=TAGS)[:-3],
        wav(whole=0),
        wav() + b"ID3\3" + bytes(40),
        wav() + bytes(100),
    ],
    ids=lambda _: "",
)
def test_whole_recordings_whatever_their_header_knew(cli, model, contents):
    Path("x.wav").write_bytes(contents)
    with open("x.wav", "rb") as file:
        (output,) = cli.outputs(model, "/dev/stdin", "--method=whole_wave", stdin=file)
    assert_array_equal(output, [SAMPLES])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        *[(wav(kind=kind)[:-2], "is cut off") for kind in (b"RIFF", b"RIFX", b"RF64")],
        (wav()[:44], "is cut off"),
        (wav(length=10**8), "is cut off"),
        (wav(length=200, whole=236), "is unfinished"),
        (wav(b"", after=TAGS), "holds no samples"),
    ],
    ids=lambda _: "",
)
def test_a_recording_of_another_length_than_stated_is_refused(cli, model, contents, message):
    Path("x.wav").write_bytes(contents)
    assert message in cli.refuses("run", model, "x.wav", "--method=wave")


@pytest.mark.parametrize("bits", [24, 32])
def test_wide_samples_keep_their_bits(cli, model, bits):
    samples = np.random.default_rng(0).integers(-(2 ** (bits - 1)), 2 ** (bits - 1), 63)
    data = b"".join(int(x).to_bytes(bits // 8, "little", signed=True) for x in samples)
    Path("x.wav").write_bytes(wav(data, bits=bits, after=bytes(len(data) % 2) + TAGS))
    (output,) = cli.outputs(model, "x.wav", "--method=precise_wave")
    assert_array_equal(output[:63], samples / 2 ** (bits - 1))


def test_int16_neither_wraps_nor_hides_a_clipped_file(cli, model):
    square = np.where(np.arange(800) // 40 % 2, 32767, -32768).astype("i2")
    floats = heard(cli, model, 8000, square)
    assert floats.max() > 1  # resampling overshoots at each edge
    wanted = np.clip(np.round(floats * 32768), -32768, 32767)
    assert_array_equal(heard(cli, model, 8000, square, method="whole_wave"), wanted)
    wavfile.write("x.wav", 16000, square.astype("f4"))
    assert "would clip" in cli.refuses("run", model, "x.wav", "--method=whole_wave")
