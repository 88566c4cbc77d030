"""The Python class: its inputs, the files beside the model, callbacks and interruptions."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.signal

import speech_models
import wick
from bench.speech.export import export
from bench.speech.recordings import RATE, SENTENCES, pause, speak, talk, word_error
from speech_models import write_audio


@pytest.fixture(scope="module")
def model():
    return wick.load(export())


@pytest.fixture(scope="module")
def tiny(model):
    return wick.Transcriber(model)


@pytest.fixture(scope="module")
def clip():
    return speak(SENTENCES[16])


@pytest.fixture(scope="module")
def text(clip):
    return speech_models.expected(clip)["text"]


@pytest.fixture
def folder(tmp_path):
    return speech_models.copy_model(tmp_path / "whisper é").parent


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_each_form_of_audio(tiny, clip, text, tmp_path):
    path = write_audio(tmp_path / "a.flac", clip)
    stereo = np.stack([clip * 1.5, clip / 2]).astype(np.float64)
    for audio in path, path.read_bytes(), (clip * 2**15).astype(np.int16), stereo, stereo.T:
        assert str(tiny.transcribe(audio)) == text
    found = tiny.transcribe(scipy.signal.resample_poly(clip, 3, 1), sample_rate=3 * RATE)
    assert (found.text, found.duration) == (text, pytest.approx(len(clip) / RATE, abs=1e-3))


@pytest.mark.parametrize(
    ("audio", "options", "message"),
    [
        ("absent.wav", {}, "cannot open absent.wav: No such file"),
        (b"", {}, "the audio is empty"),
        (b"RIFF", {"sample_rate": 8000}, "a file has its own"),
        (np.array([0, np.nan]), {}, "has a sample of nan"),
        (np.array([0, 32767.0]), {}, "has a sample of 32767, but samples lie from -1 to 1"),
        (np.zeros((80, 3000)), {}, "shape"),
        (pause(1), {"sample_rate": 16}, "16 samples a second, too far"),
        (pause(1), {"temperature": -1}, "temperature is -1"),
        (pause(1), {"prompt": "<|1.00|>"}, "the prompt holds"),
        (pause(1), {"language": ""}, "no language"),
    ],
)
def test_refusals_leave_it_usable(tiny, audio, options, message):
    with pytest.raises(wick.Error, match=message):
        tiny.transcribe(audio, **options)
    assert tiny.transcribe(pause(1)).duration == 1


def test_only_the_end_of_a_long_prompt_counts(tiny, clip):
    found, wanted = (tiny.transcribe(clip, prompt=x + " a" * 223) for x in ("Far back,", ""))
    assert found.segments == wanted.segments


def test_the_tokenizer_is_enough(folder, model):
    """Its usual tokens are suppressed, so even the chances stay the same."""
    samples = talk(8)
    wanted = wick.Transcriber(model).transcribe(samples, timestamps=True)
    only = wick.Transcriber(model, (folder / "tokenizer.json").read_bytes(), folder=folder.parent)
    found = only.transcribe(samples, timestamps=True)
    assert [each.tokens for each in found.segments] == [each.tokens for each in wanted.segments]
    assert found.segments[0].avg_logprob == pytest.approx(wanted.segments[0].avg_logprob, abs=1e-4)


@pytest.mark.parametrize("positions", [38, 39, 40, 41])
def test_a_full_context_loses_no_speech(folder, model, positions):
    """One of these ends just after a phrase, as a window does in which no more is said."""
    samples = talk(20)
    wanted = speech_models.expected(samples, return_timestamps=True)["text"]
    edit(folder / "config.json", max_target_positions=positions)
    found = wick.Transcriber(model, folder=folder).transcribe(samples, timestamps=True)
    assert word_error(found.text, wanted) < 0.15


def test_a_tuned_models_defaults(folder, model, clip):
    config = folder / "generation_config.json"
    edit(config, forced_decoder_ids=[[1, 50261], [2, 50359]])
    assert wick.Transcriber(model, folder=folder).transcribe(clip).language == "de"
    edit(config, language="spanish", task="translate")
    config.write_bytes(b"\xef\xbb\xbf" + config.read_bytes().replace(b",", b",\r\n"))
    tuned = wick.Transcriber(model, folder=folder)
    found = json.loads(tuned.transcribe(clip).format("json"))
    assert (found["language"], found["task"]) == ("spanish", "translate")
    assert tuned.transcribe(clip, language="auto").language == "en"


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("preprocessor_config", {"feature_size": 128}, "128, but the model takes 80 mel bins"),
        ("preprocessor_config", {"hop_length": 0}, "hop_length is not a whole number"),
        ("generation_config", {"suppress_tokens": "none"}, "suppress_tokens is not a list"),
        ("generation_config", {"no_timestamps_token_id": 50364}, "one is another model's"),
        ("generation_config", {"language": "elvish"}, 'no language "elvish"'),
    ],
)
def test_a_faulty_config_is_named(folder, model, name, changes, message):
    edit(folder / f"{name}.json", **changes)
    with pytest.raises(wick.Error, match=f"{name}.json: .*{message}"):
        wick.Transcriber(model, folder=folder)


def test_parts_that_do_not_fit(model, examples):
    other = speech_models.random_model("v3")[1]
    with pytest.raises(wick.Error, match="vocabulary of 51866 tokens, and the model one of 51865"):
        wick.Transcriber(model, other.parent)
    with pytest.raises(wick.Error, match="this is not a speech model"):
        wick.Transcriber(examples / "digits/digits.pte")
    with pytest.raises(wick.Error, match="the mel model has no method forward from"):
        wick.Transcriber(model, mel=examples / "digits/digits.pte")
    with pytest.raises(wick.Error, match="80 bins of 3000 frames, but the encoder takes 128"):
        wick.Transcriber(other, mel=speech_models.mel_model()).transcribe(pause(1))


@pytest.mark.parametrize("name", ["<i>", "-->", "{\\an8}", "&amp;", '"\\', "\n\n7\n", "\x1b[2J\0"])
def test_the_models_text_stays_text(folder, model, clip, text, name):
    """The tokenizer is changed so that a word of the answer is spelled otherwise."""
    path = folder / "tokenizer.json"
    tokenizer = json.loads(path.read_text())
    words = tokenizer["model"]["vocab"]
    spelled = "".join(x if x > " " else chr(256 + ord(x)) for x in f" a{name}b")
    words[spelled] = words.pop("Ġclose")
    edit(path, model=tokenizer["model"] | {"merges": []})
    found = wick.Transcriber(model, folder).transcribe(clip)
    printable = "".join(letter if letter >= " " else " " for letter in name)
    assert found.text == text.replace("close", f"a{printable}b") != text
    assert json.loads(found.format("json"))["text"] == found.text
    _, _, srt, _ = found.format("srt").splitlines()
    assert srt.replace("\u2060", "") == found.text
    assert not any(markup in srt for markup in ("<i", "-->", "{\\"))
    _, _, _, vtt, _ = found.format("vtt").splitlines()
    assert vtt == found.text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def test_callbacks(tiny):
    samples, segments, progress = talk(35), [], []
    found = tiny.transcribe(
        samples, on_segment=segments.append, on_progress=lambda *x: progress.append(x)
    )
    assert tuple(segments) == found.segments
    assert "".join(each.text for each in segments).strip() == found.text
    assert len(progress) > 2 and progress == sorted(progress)
    assert (progress[0], progress[-1]) == ((0, found.duration), (found.duration,) * 2)
    with pytest.raises(wick.Error, match="a callback cannot use"):
        tiny.transcribe(pause(1), on_progress=lambda *_: tiny.transcribe(pause(1)))


def test_an_event_and_ctrl_c_end_it(tiny, clip, text):
    long, stop, segments = np.tile(clip, 200), threading.Event(), []
    with pytest.raises(wick.Error, match="cancelled"):
        tiny.transcribe(long, cancel=stop, on_segment=lambda _: stop.set())
    signal.signal(signal.SIGINT, signal.default_int_handler)  # which a background job lacks
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        tiny.transcribe(long, on_segment=segments.append)
    assert len(segments) < 50
    assert tiny.transcribe(clip).text == text


def test_threads_take_turns(tiny, clip, text):
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(tiny.transcribe, [clip, pause(40), clip])
    assert [each.text for each in found] == [text, "", text]
