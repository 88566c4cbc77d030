"""Compiles and runs the JUnit tests of the Java classes, and prepares the files that they read."""

import codecs
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import torch
import transformers

import harness
import multimodal_models
import small_models
import speech_models
import toy_models
import trainees
from bench.export import CACHE, cached, recipe_hash, to_pte
from bench.speech import export as speech_export
from bench.speech import recordings

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests" / "ports" / "android" / "java"
JUNIT = [Path("/usr/share/java", name) for name in ("junit4.jar", "hamcrest.jar")]
NAMES = sorted(path.stem for path in TESTS.glob("*Test.java"))
PROMPTS = ["Hello there", "<|im_end|> and then"]
NEW_TOKENS = 12


def run(*command):
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    result = subprocess.run(
        list(map(str, command)), env=environment, capture_output=True, errors="replace", timeout=600
    )
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-8000:]
    return result.stdout + result.stderr


def class_path(*parts):
    return ":".join(map(str, parts))


def compile_tests(jar, folder):
    flags = ["-encoding", "UTF-8", "-Xlint:all,-path,-try", "-Werror", "-J-XX:TieredStopAtLevel=1"]
    run("javac", *flags, "-cp", class_path(jar, *JUNIT), "-d", folder, *TESTS.glob("*.java"))
    return folder


def java(library_folder, classes, files, *arguments):
    """Fails on any of the JVM's complaints about JNI."""
    printed = run(
        *("java", "-Xcheck:jni", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"),
        *(f"-Djava.library.path={library_folder}", f"-Dfiles={files}"),
        *(f"-XX:ErrorFile={files}/crash.log", "-cp", class_path(*classes, *JUNIT), *arguments),
    )
    assert "warning" not in printed.lower(), printed
    return printed


def junit(library_folder, classes, files, *names):
    assert "OK (" in java(library_folder, classes, files, "org.junit.runner.JUnitCore", *names)


def _text(tokens, names):
    """As far as the characters are whole."""
    pieces = [names[token].encode() if token > 255 else bytes([token]) for token in tokens]
    return codecs.getincrementaldecoder("utf-8")("replace").decode(b"".join(pieces))


def _toy_answers(folder):
    """Eager's answers to two prompts in a row, and to the first after two BOS tokens."""
    names = dict(enumerate(toy_models.CONTROL, 256))
    first, second = [*PROMPTS[0].encode()], [toy_models.TURN_END, *b" and then"]
    for kind in ("static", "recurrent"):
        decoder = toy_models.Decoder(kind)
        answer = decoder.greedy(first, NEW_TOKENS)
        answers = {"first": answer, "second": decoder.greedy(first + answer + second, NEW_TOKENS)}
        start, end = [toy_models.TURN_START] * 2, [toy_models.END_OF_TEXT]
        answers["marked"] = decoder.greedy(start + first + end, NEW_TOKENS)
        for name, tokens in answers.items():
            assert toy_models.END_OF_TEXT not in tokens
            (folder / f"{kind}-{name}.txt").write_bytes(_text(tokens, names).encode())


def _media_answer(folder, name, key, shape, placeholder, rows):
    """transformers' answer to a BOS token, "a", the encoder's rows for noise, and "b"."""
    source = multimodal_models.checkpoint(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    model = transformers.AutoModelForPreTraining.from_pretrained(source).eval()
    values = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    values.numpy().tofile(folder / f"{name}.floats")
    media = tokenizer.convert_tokens_to_ids(placeholder)
    ids = torch.tensor([[tokenizer.bos_token_id, ord("a"), *[media] * rows, ord("b")]])
    barred = [media, *range(len(tokenizer), model.config.text_config.vocab_size)]
    found = model.generate(
        ids, **{key: values}, max_new_tokens=NEW_TOKENS, do_sample=False, suppress_tokens=barred
    )
    names = {id: token for token, id in tokenizer.get_added_vocab().items()}
    (folder / f"{name}.txt").write_bytes(_text(found[0, ids.shape[1] :].tolist(), names).encode())


def _training(folder):
    net, losses = trainees.in_eager("cnn", **trainees.SETTINGS)
    pictures, labels = (torch.stack(each) for each in zip(*trainees.batches(), strict=True))
    named = {"pictures": pictures, "labels": labels, "losses": losses, **net.state_dict()}
    for name, values in named.items():
        values.float().numpy().tofile(folder / f"{name}.floats")


def _write_answers(folder):
    folder.mkdir()
    _toy_answers(folder)
    _training(folder)
    _media_answer(folder, "llava", "pixel_values", (1, 3, 32, 32), "<image>", 16)
    _media_answer(folder, "voxtral", "input_features", (2, 128, 3000), "[AUDIO]", 750)
    np.arange(1 << 16).astype(np.uint16).view(np.float16).astype(np.float32).tofile(
        folder / "halves.floats"
    )


def _write_unplanned(path):
    from executorch.exir.passes import MemoryPlanningPass

    program = harness.trace(
        lambda total, x: total.add_(x) * 2, [torch.ones(2, 3), torch.ones(2, 3)]
    )
    plan = MemoryPlanningPass(alloc_graph_input=False)
    path.write_bytes(to_pte(program, xnnpack=False, memory_planning_pass=plan).buffer)


def write_files(folder):
    """Links to the models, and what PyTorch and transformers give for them."""
    sources = [__file__, toy_models.__file__, multimodal_models.__file__, trainees.__file__]
    key = recipe_hash(*(Path(source).read_text() for source in sources))
    links = {
        "answers": cached(CACHE / "tests" / f"java-{key}", _write_answers),
        "methods.pte": small_models.get("methods.pte"),
        "xnnpack \N{LLAMA}.pte": small_models.get("xnnpack.pte"),
        "slow.pte": harness.export(_slow, torch.ones(512, 512)),
        "planes.pte": harness.export(
            lambda x: (-x, x.contiguous().flatten()),
            harness.channels_last(torch.ones(1, 2, 4, 5)),
            dynamic_shapes=[{2: torch.export.Dim("h", max=4), 3: torch.export.Dim("w", max=5)}],
        ),
        "unplanned.pte": cached(CACHE / "tests" / f"java-{key}.pte", _write_unplanned),
        "training": trainees.files("cnn"),
        "plain": ROOT / "tests/c/fixtures/media",
        "whisper": speech_export.export().parent,
        **{
            kind: toy_models.path(kind).parent
            for kind in ("parrot", "static", "recurrent", "start")
        },
        **{name: multimodal_models.model_path(name).parent for name in ("llava", "voxtral")},
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    (folder / "marked").mkdir()
    toy_models.write_tokenizer(folder / "marked")
    config = {"bos_token": toy_models.CONTROL[1], "eos_token": toy_models.CONTROL[0]}
    (folder / "marked" / "tokenizer_config.json").write_text(json.dumps(config))
    samples = recordings.speak(recordings.SENTENCES[0])
    speech_models.write_audio(folder / "speech.wav", samples)
    (folder / "speech.txt").write_text(speech_models.expected(samples)["text"])
    return folder


def _slow(x):
    for _ in range(16):
        x = x @ x / 512
    return x
