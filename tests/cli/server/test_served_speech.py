"""/v1/audio, with whisper-tiny and the official client."""

import io
import itertools
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from openai.types.audio import TranscriptionVerbose
from scipy.io import wavfile

from bench.runtimes import wick_program
from bench.speech import export, recordings
from serving import Server, error_of, refusal

PATH = "/v1/audio/transcriptions"
FORM = {"Content-Type": 'multipart/form-data; boundary="x"'}


def wav(samples):
    file = io.BytesIO()
    wavfile.write(file, recordings.RATE, (samples * 32767).astype(np.int16))
    return file.getvalue()


def form(*fields):
    head = b'--x\r\nContent-Disposition: form-data; name="%s"\r\n\r\n'
    return b"".join(head % name + value + b"\r\n" for name, value in fields) + b"--x--\r\n"


@pytest.fixture(scope="module")
def whisper():
    with Server(export.export(), "--parallel", 2) as server:
        yield server


@pytest.fixture(scope="module")
def clip():
    return wav(recordings.speak(recordings.SENTENCES[4]))


def transcribe(server, audio, **options):
    return server.client.audio.transcriptions.create(
        model="model", file=("a.wav", audio), **options
    )


def printed(audio, folder, *flags):
    (folder / "a.wav").write_bytes(audio)
    command = [wick_program(), "transcribe", export.export(), folder / "a.wav", *flags]
    return subprocess.check_output(command, text=True)


def test_a_transcript(whisper, clip):
    reply = transcribe(whisper, clip, language="en", temperature=0)
    assert recordings.word_error(reply.text, recordings.SENTENCES[4]) < 0.25
    assert 2 <= reply.usage.seconds <= 5
    *deltas, done = transcribe(whisper, clip, stream=True)
    assert "".join(each.delta for each in deltas) == done.text == reply.text


@pytest.mark.parametrize("name", ["text", "srt", "vtt"])
def test_formats_are_those_of_the_command(whisper, clip, tmp_path, name):
    found = transcribe(whisper, clip, response_format=name)
    assert "hospital" in found and found == printed(clip, tmp_path, "--format", name)


def test_segments(whisper, clip):
    options = {"response_format": "verbose_json", "timestamp_granularities": ["segment"]}
    reply = transcribe(whisper, clip, **options)
    assert (reply.language, reply.segments[0].start) == ("english", 0)
    assert reply.duration == pytest.approx((len(clip) - 44) / 2 / recordings.RATE, abs=0.01)
    assert "".join(segment.text for segment in reply.segments).strip() == reply.text


def test_the_compression_ratio_is_that_of_each_window(whisper):
    audio = wav(np.concatenate([recordings.speak(each) for each in recordings.SENTENCES[:12]]))
    reply = transcribe(whisper, audio, response_format="verbose_json")
    segments = TranscriptionVerbose.model_validate(reply.to_dict()).segments
    windows = [list(group) for _, group in itertools.groupby(segments, lambda each: each.seek)]
    assert 1 < len(windows) < len(segments)
    for window in windows:
        text = "".join(each.text for each in window).strip().encode()
        for each in window:
            assert each.compression_ratio == pytest.approx(len(text) / len(zlib.compress(text)))
    silence = transcribe(whisper, wav(recordings.pause(1)), response_format="verbose_json")
    TranscriptionVerbose.model_validate(silence.to_dict())


def test_a_translation(whisper, tmp_path):
    audio = wav(recordings.speak("Guten Morgen, ich habe heute keine Zeit.", "de"))
    reply = whisper.client.audio.translations.create(model="model", file=("a.wav", audio))
    assert reply.text + "\n" == printed(audio, tmp_path, "--translate")
    assert reply.text != transcribe(whisper, audio).text


def test_clients_get_their_own_text(whisper, clip):
    clips = [clip, wav(recordings.pause(1)), wav(recordings.speak(recordings.SENTENCES[11]))]
    alone = [transcribe(whisper, each).text for each in clips]
    assert alone[1] == "" and "coffee" in alone[2]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda each: transcribe(whisper, each).text, clips)) == alone


def test_a_client_that_leaves_stops_its_run(whisper):
    long = np.tile(recordings.speak(recordings.SENTENCES[0]), 400)
    with whisper.send(PATH, form((b"file", wav(long))), FORM):
        assert whisper.reaches(1)
    assert whisper.reaches(0, seconds=5)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("response_format", "diarized_json"),
        ("temperature", 1.5),
        ("timestamp_granularities", ["word"]),
        ("timestamp_granularities", ["word", "segment"]),
        ("include", ["logprobs"]),
        ("chunking_strategy", "auto"),
    ],
)
def test_a_parameter_is_refused_by_name(whisper, clip, name, value):
    assert refusal(transcribe, whisper, clip, **{name: value})["param"].startswith(name)


def test_bad_audio_and_bad_forms(whisper, clip):
    assert "Elvish" in refusal(transcribe, whisper, clip, language="Elvish")["message"]
    assert refusal(transcribe, whisper, b"")["param"] == "file"
    assert refusal(transcribe, whisper, b"no audio at all")["message"]
    for body, message in (
        (form((b"prompt", b"a")), "file is missing"),
        (form((b"file", clip), (b"file", clip)), "more than one file"),
        (form((b"file", clip))[:-200], "not whole"),
        (form((b"file", clip), (b"prompt", b"\xff")), "prompt is not UTF-8"),
        (form(*[(b"prompt", b"a")] * 65), "at most 64 fields"),
        (b"--x\r\n\r\nnameless\r\n--x--\r\n", "multipart"),
    ):
        assert message in error_of(whisper.ask(PATH, body, FORM), 400)["message"]
    # A file's value is its bytes, even if they spell a path.
    error_of(whisper.ask(PATH, form((b"file", bytes(export.export()))), FORM), 400)
    error_of(whisper.ask(PATH, form(), {"Content-Type": "multipart/form-data"}), 400)
    error_of(whisper.ask(PATH, {"file": "a.wav"}), 415)
    error_of(whisper.ask(PATH, b"", FORM | {"Content-Length": (128 << 20) + 1}), 413)
    error_of(whisper.ask(PATH, form((b"model", b"whisper-1"), (b"file", clip)), FORM), 404)
    assert "is a speech model" in refusal(whisper.complete, "Hi", status=404)["message"]
