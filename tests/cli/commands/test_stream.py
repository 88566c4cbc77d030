"""`wick run --stream` must give what PyTorch gives in a loop over the frames."""

import json
import os
import signal
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import answer_models
from answer_models import FRAME, HIDDEN

SAMPLES = np.random.default_rng(0).integers(-(2**15), 2**15, 5 * FRAME + 40, np.int16)
FRAMES = np.pad(SAMPLES / np.float32(2**15), (0, FRAME - 40)).reshape(6, 1, FRAME)


def save_wav(samples, rate=16000):
    with wave.open("x.wav", "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())


@pytest.fixture
def words(cli):
    save_wav(SAMPLES)
    return lambda method, *rest: [answer_models.get(), "--stream", "--method", method, *rest]


def objects(cli, words):
    return [json.loads(line) for line in cli.prints("run", *words, "--json").splitlines()]


def eager_voice(first_hidden=0.0, keeps_cell=True):
    voice, scores = answer_models.Voice(), []
    hidden, cell = torch.full((1, HIDDEN), first_hidden), torch.zeros(1, HIDDEN)
    with torch.no_grad():
        for frame in torch.from_numpy(FRAMES):
            score, hidden, new_cell = voice(frame, hidden, cell, torch.tensor(16000))
            cell = new_cell if keeps_cell else cell
            scores.append(score)
    return torch.stack(scores).numpy(), hidden.numpy(), new_cell.numpy()


@pytest.mark.parametrize(
    ("operands", "options"),
    [
        ("x.wav 16000", {}),
        ("x.wav output:1 output:2 16000", {}),
        ("x.wav ones.npy zeros.npy rate.npy", {"first_hidden": 1.0}),
        ("x.wav output:1:ones.npy output:2 16000", {"first_hidden": 1.0}),
        ("x.wav output:1 fixed:zeros.npy 16000", {"keeps_cell": False}),
    ],
)
def test_state_that_is_passed_in_and_returned(cli, words, operands, options):
    np.save("ones.npy", np.ones((1, HIDDEN), np.float32))
    np.save("zeros.npy", np.zeros((1, HIDDEN), np.float32))
    np.save("rate.npy", np.int64(16000))
    found = cli.outputs(*words("voice", *operands.split()))
    if options.get("keeps_cell") is False:
        found[2] = found[2][-1]  # no longer state, and so stacked
    for output, expected in zip(found, eager_voice(**options), strict=True):
        assert_allclose(output, expected, atol=1e-5, strict=True)


def test_state_in_a_buffer(cli, words):
    (totals,) = cli.outputs(*words("total", "x.wav"))
    assert_array_equal(totals, FRAMES.sum(2).cumsum(0), strict=True)


def test_a_line_for_each_frame(cli, words):
    lines = cli.prints("run", *words("voice", "x.wav", 16000)).splitlines()
    assert lines[:2] == [f"# output {i} is state, and feeds input {i}" for i in (1, 2)]
    rows = [line.split(maxsplit=2) for line in lines[2:]]
    assert [row[:2] for row in rows[:2]] == [["0.000", "0.010"], ["0.010", "0.020"]]
    assert_allclose([[json.loads(row[2])] for row in rows], eager_voice()[0], atol=1e-5)


def test_an_object_for_each_frame(cli, words):
    found = objects(cli, words("voice", "x.wav", 16000))
    assert [(x["frame"], x["start"], x["end"]) for x in found] == [
        (i, i * FRAME / 16000, min((i + 1) * FRAME, len(SAMPLES)) / 16000) for i in range(6)
    ]
    assert_allclose([x["outputs"][0]["values"] for x in found], eager_voice()[0], atol=1e-5)
    assert found[0]["outputs"][2] == {"type": "float32", "shape": [1, HIDDEN], "feeds": 2}


def test_labels_name_the_best_class_or_the_id(cli, words):
    Path("labels").write_text("quiet\nspeech\nmusic\n")
    printed = cli.prints("run", *words("voice", "x.wav", 16000, "--labels=labels"))
    best = [int(line.split("[")[1].split()[0]) for line in printed.splitlines()[2:]]
    assert best == eager_voice()[0].argmax(2)[:, 0].tolist()
    save_wav(np.int16([0] * FRAME + [30000] * FRAME))
    printed = cli.prints("run", *words("loud", "x.wav", "--labels=labels"))
    assert [line.split("  ")[-1] for line in printed.splitlines()] == [
        '[0 "quiet"]',
        '[1 "speech"]',
    ]


def test_frames_are_the_samples_and_then_zeros(cli, words):
    assert_array_equal(cli.outputs(*words("frames", "x.wav"))[0], FRAMES, strict=True)
    whole = cli.outputs(*words("whole_frames", "x.wav"))[0]
    assert_array_equal(whole, np.int16(FRAMES * 2**15)[:, None], strict=True)


def test_another_rate_is_resampled_without_seams(cli, words):
    def tone(rate):
        return np.sin(np.arange(rate) * 2 * np.pi * 440 / rate) / 2

    save_wav(np.int16(tone(44100) * 2**15), 44100)
    found = cli.outputs(*words("frames", "x.wav"))[0].ravel()
    assert_allclose(found[100:15900], tone(16000)[100:15900], atol=1e-3)
    assert objects(cli, words("frames", "x.wav", "--sample-rate=8000"))[1]["start"] == 0.02


def test_a_given_value_is_not_fed_by_the_answer(cli, words):
    assert_array_equal(cli.outputs(*words("gain", "x.wav", 3, 2))[0], FRAMES.sum(2) * 6)


def test_a_file_that_may_be_state_gets_a_warning(cli, words):
    np.save("gain.npy", np.float32([3]))
    result = cli.call("run", *words("gain", "x.wav", "gain.npy", 2))
    assert result.returncode == 0 and "write output:0:gain.npy if it is state" in result.stderr
    assert cli.prints("run", *words("gain", "x.wav", "fixed:gain.npy", 2)) == result.stdout


def test_a_dynamic_batch_is_one_in_the_state_too(cli, words):
    state = cli.outputs(*words("any_batch", "x.wav"))[1]
    assert_array_equal(state, np.full((4, 1, 3), FRAMES.sum()), strict=True)


def test_state_may_come_first(cli, words):
    last, doubled = cli.outputs(*words("state_first", "output:0", "x.wav"))
    assert_array_equal(last, FRAMES.sum().reshape(1))
    assert_array_equal(doubled[1:], FRAMES.sum(2).cumsum(0)[:-1] * 2)


@pytest.mark.parametrize(
    ("method", "shape", "frames", "start"),
    [
        ("frames", (2, 1, FRAME), 2, None),
        ("frames", (2, FRAME), 2, None),
        ("frames", (1, 2 * FRAME + 1), 3, 0),
        ("frames", (5,), 1, 0),
        ("rows", (2, 3, 4), 2, None),
        ("rows", (7, 4), 3, None),
    ],
)
def test_frames_from_an_array(cli, words, method, shape, frames, start):
    values = np.random.default_rng(0).random(shape, np.float32)
    np.save("x.npy", values.astype(">f4"))
    (found,) = cli.outputs(*words(method, "x.npy"))
    assert len(found) == frames
    assert_array_equal(found.ravel(), np.pad(values.ravel(), (0, found.size - values.size)))
    assert objects(cli, words(method, "x.npy"))[0]["start"] == start


@pytest.mark.parametrize(
    ("operands", "message"),
    [
        ("voice", "--stream needs a recording"),
        ("nope x.wav", 'the model has no method "nope"'),
        ("id x.wav", "a tensor input that takes it"),
        ("voice x.wav", "input 3 is int64 [], like no output, so it is not state"),
        ("voice x.wav 1 2", "voice needs the recording and 1 more value, or one for each of its 4"),
        ("voice x.wav 0.5", "input 3 is 0.5, which int64 cannot hold"),
        ("voice x.wav output:3 output:2 1", "input 1 is output:3, but voice has 3 outputs"),
        ("voice x.wav output:1 output:2 output:0", "output 0 is float32 [1, 3], so it cannot feed"),
        ("frames no.wav", "cannot open no.wav"),
        ("frames .", "is a folder"),
        ("frames x.wav --dump=steps", "does not go with --dump"),
        ("rows x.wav", "holds no waveform"),
        ("rows wide.npy", "wide.npy has shape [2, 5], which cannot be cut"),
        ("rows turned.npy", "Fortran order"),
        ("rows empty.npy", "empty.npy holds no samples"),
        ("rows doubles.npy", "frame 0: input 0 has dtype float64"),
    ],
)
def test_refusals(cli, words, operands, message):
    np.save("wide.npy", np.zeros((2, 5), np.float32))
    np.save("turned.npy", np.zeros((4, 6), np.float32).T)
    np.save("empty.npy", np.zeros((0, 4), np.float32))
    np.save("doubles.npy", np.zeros((6, 4)))
    assert message in cli.refuses("run", *words(*operands.split()), "--output=out")
    assert not Path("out").exists()


def test_a_failed_frame_leaves_the_older_outputs(cli, words):
    before = cli.outputs(*words("total", "x.wav"))
    np.save("x.npy", np.float32([0] * FRAME + [np.nan]))
    result = cli.call("run", *words("total", "x.npy", "--stop-at-nan", "--output=out"))
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 1)
    assert result.stderr.startswith("wick: frame 1: input 0 has a NaN")
    assert os.listdir("out") == ["output_0.npy"]
    assert_array_equal([np.load("out/output_0.npy")], before)


def test_stacks_are_replaced_like_other_outputs(cli, words):
    cli.outputs(*words("state_first", "output:0", "x.wav"))
    assert len(cli.outputs(*words("frames", "x.wav"))) == 1
    assert "is an input" in cli.refuses("run", *words("frames", "out/output_0.npy", "--output=out"))


def test_an_interrupt_leaves_no_files(cli, words):
    save_wav(np.zeros(FRAME * 20000, np.int16))
    command = [cli.path, "run", *words("total", "x.wav", "--output=out")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=60)
    assert (process.returncode, os.listdir("out")) == (-signal.SIGTERM, [])


@pytest.mark.skipif(not os.path.exists("/proc/self/status"), reason="needs /proc")
def test_memory_does_not_grow_with_the_recording(cli, words):
    save_wav(np.zeros(FRAME * 40000, np.int16))
    command = [cli.path, "run", *words("frames", "x.wav", "--output=out")]
    environment = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}
    peaks = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        for index, _ in enumerate(process.stdout):
            if index in (2000, 35000):  # while the full pipe holds the command back
                status = Path(f"/proc/{process.pid}/status").read_text()
                peaks.append(int(status.split("VmHWM:")[1].split()[0]))
    assert np.load("out/output_0.npy", mmap_mode="r").shape == (40000, 1, FRAME)
    assert peaks[1] - peaks[0] < 1024
