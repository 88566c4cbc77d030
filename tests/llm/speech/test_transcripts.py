"""Transcripts against those of transformers, and what becomes of silence."""

import numpy as np
import pytest

import speech_models
import wick
from bench.speech.export import export
from bench.speech.recordings import RATE, SENTENCES, pause, speak, talk, word_error
from speech_models import expected

GERMAN = "Guten Morgen, ich möchte bitte eine Tasse Kaffee und ein Stück Kuchen."
CLIPS = {
    "en-us": SENTENCES[1],
    "de": GERMAN,
    "fr": "Bonjour, je voudrais un café s'il vous plaît.",
    "ru": "Сегодня хорошая погода, и мы идём гулять.",
}


@pytest.fixture(scope="module")
def tiny():
    return wick.Transcriber(export())


def noise(seconds, level, slope=0.0):
    """Its power falls with the frequency to this power: 1 is pink."""
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(round(seconds * RATE)))
    samples = np.fft.irfft(spectrum / np.maximum(np.arange(len(spectrum)), 20) ** (slope / 2))
    return (level / samples.std() * samples).astype(np.float32)


def assert_same_segments(found, wanted):
    """transformers also gives the last of a window the timestamp that would begin the next."""
    assert len(found.segments) == len(wanted["segments"])
    for segment, (start, end, tokens) in zip(found.segments, wanted["segments"], strict=True):
        assert list(segment.tokens) in (tokens, tokens[:-1])
        assert (segment.start, segment.end) == pytest.approx((start, min(end, found.duration)))


@pytest.mark.parametrize("voice", CLIPS)
def test_a_short_clip_in_a_language_that_is_detected(tiny, voice):
    samples = speak(CLIPS[voice], voice)
    found, wanted = tiny.transcribe(samples), expected(samples)
    assert (found.text, found.language) == (wanted["text"], voice[:2])
    assert [list(found.segments[0].tokens)] == [tokens for *_, tokens in wanted["segments"]]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"translate": True}, {"task": "translate"}),
        ({"language": "Dutch"}, {"language": "nl"}),
        ({"language": "de_AT", "prompt": " Im Café.\n"}, {"language": "de", "prompt": "Im Café."}),
        ({"prompt": "Im Café."}, {"prompt": "Im Café."}),
    ],
    ids=str,
)
def test_options(tiny, ours, theirs):
    samples = speak(GERMAN, "de")
    assert tiny.transcribe(samples, **ours).text == expected(samples, **theirs)["text"]


def test_timestamps(tiny):
    samples = talk(20)
    found = tiny.transcribe(samples, timestamps=True)
    assert len(found.segments) > 2
    assert_same_segments(found, expected(samples, return_timestamps=True))


def test_five_minutes(tiny):
    samples = talk(300) * np.float32(0.1)
    samples[-RATE * 3 :] *= 10  # which raises the floor of all the features before it
    found, wanted = tiny.transcribe(samples), expected(samples, return_timestamps=True)
    assert len(wanted["text"].split()) > 600
    assert word_error(found.text, wanted["text"]) <= 0.02
    times = [time for each in found.segments for time in (each.start, each.end)]
    assert times == sorted(times) and 295 < times[-1] <= found.duration == len(samples) / RATE


def test_the_chances_of_a_window(tiny):
    samples = speak(SENTENCES[0])
    (segment,) = tiny.transcribe(samples, language="en").segments
    oracle = speech_models._oracle(speech_models.TINY)
    found = oracle.generate(samples, language="en", return_dict_in_generate=True, output_scores=1)
    tokens = found.sequences[0, -len(found.scores) :]
    logprobs = [row[0].log_softmax(0)[id] for row, id in zip(found.scores, tokens, strict=True)]
    assert segment.avg_logprob == pytest.approx(np.mean(logprobs), abs=1e-3)
    features = oracle.processor(samples, sampling_rate=RATE, return_tensors="pt").input_features
    first = oracle.model(features, decoder_input_ids=found.sequences[:, :1]).logits[0, 0].detach()
    no_speech = oracle.processor.tokenizer.convert_tokens_to_ids("<|nocaptions|>")
    assert segment.no_speech_prob == pytest.approx(first.softmax(0)[no_speech].item(), abs=1e-3)


@pytest.mark.parametrize("kind", ["v3", "english"])
@pytest.mark.parametrize("is_timed", [False, True])
def test_other_vocabularies_and_128_bins(kind, is_timed):
    """The weights are random, and most tokens are suppressed, so every rule shows."""
    folder, model = speech_models.random_model(kind)
    samples = talk(40)[: 30 * RATE]
    wanted = expected(samples, folder, return_timestamps=is_timed)["segments"][0][2]
    found = wick.Transcriber(model).transcribe(samples, timestamps=is_timed).segments[0].tokens
    if not is_timed:  # transformers would still cut them at a pair of timestamps
        found = found[: len(wanted)]
    assert len(found) > 2 and list(found) in (wanted, wanted[:-1])


def test_which_languages_a_model_has(tiny):
    english, v3 = (wick.Transcriber(speech_models.random_model(x)[1]) for x in ("english", "v3"))
    samples = speak("Hello")
    assert v3.transcribe(samples, language="Cantonese").language == "yue"
    assert english.transcribe(samples, language="en-GB").language == "en"
    for model, options, message in [
        (tiny, {"language": "yue"}, 'no language "yue"; give an English name, or one of en zh'),
        (english, {"language": "de"}, "knows only English"),
        (english, {"translate": True}, "cannot translate"),
    ]:
        with pytest.raises(wick.Error, match=message):
            model.transcribe(samples, **options)


@pytest.mark.parametrize(("dtype", "precision"), [("bfloat16", "exact"), ("float32", "half")])
def test_sixteen_bits(dtype, precision):
    samples = speak(SENTENCES[16])
    found = wick.Transcriber(export(dtype=dtype), precision=precision).transcribe(samples)
    assert found.text == expected(samples)["text"]


def test_a_mel_model_gives_the_same_segments(tiny):
    with_mel = wick.Transcriber(export(), mel=speech_models.mel_model())
    for samples in speak(SENTENCES[2]), talk(40):
        found, wanted = (each.transcribe(samples).segments for each in (with_mel, tiny))
        assert [each.tokens for each in found] == [each.tokens for each in wanted]
        assert found[-1].avg_logprob == pytest.approx(wanted[-1].avg_logprob, abs=1e-3)


def test_a_temperature_draws_by_its_seed(tiny):
    samples = speak(SENTENCES[4])
    texts = [tiny.transcribe(samples, temperature=1, seed=seed).text for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


TIME = np.arange(10 * RATE) / RATE
SILENCES = {
    "nothing": pause(0),
    "one sample": pause(1 / RATE) + 0.5,
    "zeros": pause(10),
    "long zeros": pause(700),
    "an offset": pause(10) + 0.1,
    "faint hiss": noise(100, 1e-3),
    "loud hiss": noise(20, 0.1),
    "rumble": noise(100, 0.01, 2),
    "hum": np.sin(np.arange(10 * RATE) * (100 * np.pi / RATE)) / 10 + noise(10, 1e-4),
    "hiss that starts": np.concatenate([pause(5), noise(20, 0.01, 1)]),
    "clicks": np.where(np.arange(10 * RATE) % 50000 == 20000, 0.5, noise(10, 1e-4)),
    "loud hum": 0.3 * np.sin(377 * TIME),
    "a beep": 0.3 * np.sin(6283 * TIME) * (abs(TIME - 3) < 0.3),
    "ringing": 0.3 * np.sin(2765 * TIME) * np.sin(125 * TIME) * (TIME % 3 < 1),
}


@pytest.mark.parametrize("name", SILENCES)
def test_silence_gives_no_text(tiny, name):
    found = tiny.transcribe(SILENCES[name])
    assert (found.text, found.segments, found.language) == ("", (), None)
    assert found.duration == len(SILENCES[name]) / RATE


@pytest.mark.parametrize(
    "samples",
    [
        speak("Yes")[: RATE * 4 // 10],
        speak(SENTENCES[1]) / 500,
        talk(1)[: 4 * RATE] + noise(4, 0.1),
    ],
    ids=["a word cut tightly", "faint", "in noise as loud"],
)
def test_speech_is_not_taken_for_silence(tiny, samples):
    assert tiny.transcribe(samples).text == expected(samples)["text"] != ""


@pytest.mark.parametrize("level", [0, 1e-3])
def test_pauses_between_speech(tiny, level):
    """The longest is more than the features that are kept, and the language waits for speech."""
    spoken, pauses = speak(SENTENCES[16]), [41, 24, 650, 45]
    samples = np.concatenate([part for each in pauses for part in (spoken, pause(each))][1:])
    samples += np.resize(noise(30, level), len(samples))
    found = tiny.transcribe(samples)
    assert found.language == "en" and len(found.segments) == 3
    starts = np.cumsum(pauses[:3]) + np.arange(3) * len(spoken) / RATE
    for segment, start in zip(found.segments, starts, strict=True):
        assert word_error(segment.text, SENTENCES[16]) < 0.2
        assert (segment.start, segment.end) == pytest.approx((start, start + 4), abs=1.5)
