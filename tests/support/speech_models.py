"""Whisper files for tests, audio files in any format, and transformers' answers, all cached."""

import ctypes
import ctypes.util
import functools
import hashlib
import importlib.metadata
import inspect
import json
import shutil
from pathlib import Path

import numpy as np
import torch

from bench.export import CACHE, cached, recipe_hash
from bench.speech import export, recordings

TINY = export.MODEL
# libsndfile's numbers for a container and its encoding.
FORMATS = {
    "wav": 0x010002,
    "aiff": 0x020003,
    "caf": 0x180006,
    "flac": 0x170002,
    "ogg": 0x200060,
    "opus": 0x200064,
    "mp3": 0x230082,
}


def write_audio(path, samples, rate=recordings.RATE):
    """`samples` is [frames] or [frames, channels], and the path's ending names the format."""

    class Info(ctypes.Structure):
        _fields_ = [("frames", ctypes.c_int64), ("numbers", ctypes.c_int * 5)]

    library = ctypes.CDLL(ctypes.util.find_library("sndfile"))
    library.sf_open.restype = ctypes.c_void_p
    frames = np.ascontiguousarray(samples, np.float32).reshape(len(samples), -1)
    info = Info(0, (rate, frames.shape[1], FORMATS[Path(path).suffix[1:]]))
    file = ctypes.c_void_p(library.sf_open(bytes(Path(path)), 0x20, ctypes.byref(info)))
    assert file.value
    for part in np.array_split(frames, len(frames) // 4096 + 1):
        library.sf_writef_float(file, ctypes.c_void_p(part.ctypes.data), ctypes.c_int64(len(part)))
    assert library.sf_close(file) == 0
    return Path(path)


@functools.cache
def _oracle(model):
    return recordings.Oracle(model)


def expected(samples, model=TINY, **options):
    """transformers' text, and the start, end and tokens of each of its segments."""

    def write(path):
        oracle = _oracle(model)
        found = oracle.generate(samples, return_segments=True, **options)
        text = oracle.processor.decode(found["sequences"][0], skip_special_tokens=True).strip()
        segments = [
            [float(each["start"]), float(each["end"]), each["tokens"].tolist()]
            for each in found["segments"][0]
        ]
        path.write_text(json.dumps({"text": text, "segments": segments}))

    sources = map(inspect.getsource, (expected, recordings.Oracle))
    given = hashlib.sha256(samples).hexdigest(), str(model), repr(options)
    key = recipe_hash(*sources, *given, importlib.metadata.version("transformers"))
    return json.loads(cached(CACHE / "speech" / "expected" / f"{key}.json", write).read_text())


def _write_random(folder, kind):
    """The tokens of large-v3 have one more language, and the English-only ones a word fewer."""
    import transformers

    folder.mkdir()
    tokenizer = json.loads(export.export().with_name("tokenizer.json").read_text())
    added, words = tokenizer["added_tokens"], tokenizer["model"]["vocab"]
    first = added[0]["id"] - (kind == "english")
    tokenizer["model"]["vocab"] = {name: id for name, id in words.items() if id < first}
    if kind == "v3":
        at = [token["content"] for token in added].index("<|translate|>")
        added.insert(at, added[at] | {"content": "<|yue|>"})
    ids = {token["content"]: id for id, token in enumerate(added, first)}
    tokenizer["added_tokens"] = [token | {"id": ids[token["content"]]} for token in added]
    tokenizer["model"]["vocab"]["<|endoftext|>"] = first
    tokenizer["post_processor"] = None
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "WhisperTokenizer"}')

    bins = 128 if kind == "v3" else 80
    transformers.WhisperFeatureExtractor(feature_size=bins).save_pretrained(folder)
    special = dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"], first)
    special["decoder_start_token_id"] = first + 1
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    config = transformers.WhisperConfig(
        vocab_size=first + len(added),
        num_mel_bins=bins,
        d_model=32,
        max_target_positions=40,
        init_std=0.3,
        **{f"{part}_{name}": n for part in ("encoder", "decoder") for name, n in sizes.items()},
        **special,
    )
    torch.manual_seed(0)
    transformers.WhisperForConditionalGeneration(config).save_pretrained(folder)
    generation = special | {
        "is_multilingual": kind == "v3",
        "max_length": 40,
        "max_initial_timestamp_index": 50,
        "no_timestamps_token_id": ids["<|notimestamps|>"],
        "begin_suppress_tokens": list(range(0, first, 2)),
        "suppress_tokens": list(range(0, first, 3)),
    }
    if kind == "v3":
        generation["lang_to_id"] = dict(list(ids.items())[2 : at + 1])
        generation["forced_decoder_ids"] = [[1, None], [2, ids["<|transcribe|>"]]]
        generation["task_to_id"] = {x: ids[f"<|{x}|>"] for x in ("transcribe", "translate")}
    (folder / "generation_config.json").write_text(json.dumps(generation))


def random_model(kind):
    """The folder for transformers and the .pte file of a small model: "v3" or "english"."""
    key = recipe_hash(inspect.getsource(_write_random))
    folder = cached(CACHE / "speech" / f"random-{kind}-{key}", lambda x: _write_random(x, kind))
    return folder, export.export(folder)


def mel_model(**settings):
    """ExecuTorch's front end."""

    def write(path):
        from executorch.extension.audio.mel_spectrogram import export_processor

        export_processor(str(path), **settings)

    return cached(CACHE / "speech" / f"mel-{recipe_hash(repr(settings))}.pte", write)


def copy_model(folder):
    """whisper-tiny in a folder whose other files a test may change."""
    model = export.export()
    shutil.copytree(model.parent, folder, ignore=shutil.ignore_patterns("*.pte"))
    (folder / model.name).symlink_to(model)
    return folder / model.name
