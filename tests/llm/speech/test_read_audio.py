"""Recordings in each format, as the library reads them."""

import os
import threading

import numpy as np
import pytest

import wick
from speech_models import FORMATS, write_audio


def tones(rate, seconds=3):
    """They fade in and out, so that resampling has no edge to ring at."""
    time = np.arange(rate * seconds) / rate
    waves = np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 3000 * time) / 2
    return waves / 4 * np.sin(np.pi * time / seconds) ** 2


@pytest.mark.parametrize("ending", FORMATS)
def test_each_format_from_a_path_and_from_bytes(tmp_path, ending):
    stereo = np.stack([tones(48000) * 1.5, tones(48000) / 2], 1)
    path = write_audio(tmp_path / f"a é.{ending}", stereo, 48000)
    found = wick.read_audio(path)
    is_lossy = ending in ("ogg", "opus", "mp3")
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, tones(16000), atol=0.03 if is_lossy else 1e-4)
    np.testing.assert_array_equal(wick.read_audio(path.read_bytes()), found)


@pytest.mark.parametrize(("theirs", "ours"), [(8000, 16000), (44100, 16000), (16000, 24000)])
def test_rates(tmp_path, theirs, ours):
    path = write_audio(tmp_path / "a.caf", tones(theirs, 20), theirs)
    np.testing.assert_allclose(wick.read_audio(path, ours), tones(ours, 20), atol=1e-4)


def test_a_pipe_whose_writer_knew_no_length(tmp_path):
    path = write_audio(tmp_path / "a.wav", tones(16000))
    contents = path.read_bytes()
    os.mkfifo(pipe := tmp_path / "pipe")
    unknown = contents[:4] + b"\xff" * 4 + contents[8:40] + b"\xff" * 4 + contents[44:]
    threading.Thread(target=pipe.write_bytes, args=[unknown]).start()
    np.testing.assert_array_equal(wick.read_audio(pipe), wick.read_audio(path))


@pytest.mark.parametrize("ending", ["wav", "flac"])
def test_a_file_that_is_cut_off(tmp_path, ending):
    contents = write_audio(tmp_path / f"a.{ending}", tones(16000)).read_bytes()
    with pytest.raises(wick.Error, match="the audio is cut off"):
        wick.read_audio(contents[: len(contents) // 2])


@pytest.mark.parametrize(
    ("ending", "between"),
    [("ogg", b""), ("opus", b""), ("mp3", b""), ("mp3", b"TAG" + bytes(125) + b"ID3\4" + bytes(6))],
)
def test_files_that_were_joined(tmp_path, ending, between):
    contents = write_audio(tmp_path / f"a.{ending}", tones(16000, 10), 16000).read_bytes()
    with pytest.raises(wick.Error, match="joined end to end"):
        wick.read_audio(contents + between + contents)
    tagged = contents + b"APETAGEX" + bytes(9000) if ending == "mp3" else contents
    assert len(wick.read_audio(tagged)) == 160000


def test_a_tag_after_the_samples(tmp_path):
    path = write_audio(tmp_path / "a.flac", tones(16000))
    found = wick.read_audio(path.read_bytes() + b"TAG" + bytes(125))
    np.testing.assert_array_equal(found, wick.read_audio(path))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"Dear reader, this is a letter.", "is not audio that libsndfile reads"),
        (b"\0\0\0\x20ftypM4A " + bytes(100), "is an MP4 or M4A file.*convert it"),
        (b"\x1a\x45\xdf\xa3" + bytes(100), "is a WebM"),
        (os.curdir, "is a folder"),
        (os.devnull, "is a device"),
    ],
)
def test_what_is_no_recording(source, message):
    with pytest.raises(wick.Error, match=message):
        wick.read_audio(source)
