"""wick transcribe, the speech example and the manual's page."""

import contextlib
import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import speech_models
from bench.speech.export import export
from bench.speech.recordings import RATE, SENTENCES, pause, speak, talk, word_error
from manual import BUILD, ROOT, blocks, run_python, run_shell
from speech_models import expected, write_audio


@pytest.fixture
def whisper(tmp_path):
    return speech_models.copy_model(tmp_path / "whisper")


@pytest.fixture(scope="module")
def clip():
    return speak(SENTENCES[16])


def test_it_prints_the_text(cli, whisper, clip):
    line = expected(clip)["text"] + "\n"
    write_audio("a é.caf", clip)
    assert cli.prints("transcribe", whisper, "a é.caf") == line
    mel = speech_models.mel_model()
    with subprocess.Popen(["cat", "a é.caf"], stdout=subprocess.PIPE) as pipe:
        assert cli.prints("transcribe", whisper, "-", "--mel", mel, stdin=pipe.stdout) == line


def test_it_translates_a_language_that_is_named(cli, whisper):
    samples = speak("Guten Morgen, ich möchte bitte eine Tasse Kaffee.", "de")
    flags = "--language", "German", "--translate"
    found = cli.prints("transcribe", whisper, write_audio("a.caf", samples), *flags)
    assert found == expected(samples, language="de", task="translate")["text"] + "\n"


def test_each_format_has_the_same_segments(cli, whisper):
    samples = np.concatenate([pause(3725), talk(8)])
    audio = write_audio("a.flac", samples)
    found = json.loads(cli.prints("transcribe", whisper, audio, "--format=json"))
    assert (found["language"], found["language_code"]) == ("english", "en")
    assert found["duration"] == pytest.approx(len(samples) / RATE)
    assert len(found["segments"]) > 1 and 3724 < found["segments"][0]["start"] < 3726
    srt, vtt = "", "WEBVTT\n\n"
    for each in found["segments"]:
        times = " --> ".join(f"01:02:{each[end] - 3720:06.3f}" for end in ("start", "end"))
        srt += f"{each['id'] + 1}\n{times.replace('.', ',')}\n{each['text'].strip()}\n\n"
        vtt += f"{times}\n{each['text'].strip()}\n\n"
    for name, contents in ("a.SRT", srt), ("a.vtt", vtt):
        assert cli.prints("transcribe", whisper, audio, "--output", name) == ""
        assert Path(name).read_text() == contents


@pytest.mark.parametrize(("name", "printed"), [("text", ""), ("srt", ""), ("vtt", "WEBVTT\n\n")])
def test_silence(cli, whisper, name, printed):
    audio = write_audio("a.wav", pause(3))
    assert cli.prints("transcribe", whisper, audio, "--format", name) == printed


def test_memory_does_not_grow_with_the_recording(cli, whisper):
    def peak_kilobytes(minutes):
        audio = write_audio("a.wav", pause(60 * minutes))
        time = ["import os, sys; os.spawnv(0, sys.argv[1], sys.argv[1:]); import resource as r"]
        script = "; ".join([*time, "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"])
        words = [cli.path, "transcribe", speech_models.random_model("english")[1], audio]
        return int(subprocess.check_output([sys.executable, "-S", "-c", script, *words]))

    assert peak_kilobytes(45) < peak_kilobytes(15) + 5000


@pytest.mark.parametrize(("seconds", "is_shown"), [(20, False), (100, True)])
def test_long_audio_shows_progress_on_a_terminal(cli, whisper, seconds, is_shown):
    ours, theirs = pty.openpty()
    result = cli.call("transcribe", whisper, write_audio("a.wav", pause(seconds)), stderr=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while part := terminal.read(4096):
            shown += part
    assert (result.returncode, result.stdout, bool(shown)) == (0, "", is_shown)
    assert not shown or re.search(rb"\[#+ +\] 0:00:\d\d of 0:01:40.*\r\033\[K$", shown)


def test_nothing_is_overwritten_or_half_written(cli, whisper, clip):
    audio = write_audio("a.wav", clip)
    os.link(audio, "link.txt")
    for output in [audio, "link.txt", *whisper.parent.glob("*.json")]:
        before = Path(output).read_bytes()
        flags = "--format=json", "--output", output
        assert "is an input" in cli.refuses("transcribe", whisper, audio, *flags)
        assert Path(output).read_bytes() == before
    Path("cut.flac").write_bytes(write_audio("cut.flac", clip).read_bytes()[:-9000])
    Path("old.srt").write_text("old")
    before = set(os.listdir())
    assert "cut off" in cli.refuses("transcribe", whisper, "cut.flac", "--output=old.srt")
    assert (Path("old.srt").read_text(), set(os.listdir())) == ("old", before)


def test_refusals(cli, whisper, digits):
    audio = write_audio("a.wav", pause(1))
    Path("alone.pte").symlink_to(export())
    for words, message in [
        ([whisper, audio, "--format=ass"], "must be text, srt, vtt or json"),
        ([whisper, audio, "--output=a.doc"], "ends in none of .txt, .srt, .vtt and .json"),
        ([whisper, audio, "--output=absent/a.srt"], "cannot write absent/a.srt: No such file"),
        ([whisper, audio, "--language=elvish"], 'no language "elvish"'),
        ([whisper, digits[1]], "seven.png is not audio"),
        ([digits[0], audio], "this is not a speech model"),
        (["alone.pte", audio], "name a tokenizer with --tokenizer"),
    ]:
        assert message in cli.refuses("transcribe", *words)
    assert cli.prints("transcribe", "alone.pte", audio, "--tokenizer", whisper.parent) == ""


def test_the_example_prints_what_its_readme_shows(whisper, tmp_path):
    (tmp_path / "build").mkdir()
    whisper.parent.rename(tmp_path / "build/whisper")
    (tmp_path / "build/release").symlink_to(BUILD)
    for name in "examples", "include":
        (tmp_path / name).symlink_to(ROOT / name)
    page = "examples/speech/README.md"
    _, record, *others = blocks(page, "sh")
    text, phrases = blocks(page, "text")
    assert word_error(run_shell(record, tmp_path), text) < 0.1
    places = {"PYTHONPATH": BUILD / "python", "PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    in_python, in_c = (
        run_shell(x.replace("pip install .", ""), tmp_path, **places) for x in others
    )
    assert in_python == in_c and word_error(in_c, phrases) < 0.2


def test_the_manual(whisper, tmp_path, clip):
    for name in "talk.mp3", "rede.flac":
        write_audio(tmp_path / name, clip)
    _, commands = blocks("docs/speech.md", "sh")
    assert word_error(run_shell(commands, tmp_path).splitlines()[0], SENTENCES[16]) < 0.2
    assert "-->" in (tmp_path / "talk.srt").read_text()
    found = run_python("docs/speech.md", tmp_path)
    assert (tmp_path / "talk.vtt").read_text().startswith("WEBVTT\n\n00:00:00.000 --> ")
    assert found["transcript"].language == "en" and found["same"].text == found["transcript"].text
