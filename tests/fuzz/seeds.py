"""The first inputs of each fuzzer, made from the project's files and from what its tests load."""

import hashlib
import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import fast_paths
import media_seeds
import numpy as np
import request_seeds
import schema_seeds
import speech_seeds

TESTS = Path(__file__).parents[1]
FIXTURES = TESTS / "c" / "fixtures"
MARKER = b"\n-----\n"
LARGEST_MODEL = 32_000
WAYS_TO_READ = 6  # as in fuzz_model.c
MERGES_KEPT = 12


def save(folder, contents):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha256(contents).hexdigest()[:16]).write_bytes(contents)


def _stored_models():
    return [*FIXTURES.rglob("*.pte"), *(TESTS / "releases").rglob("*.*pte")]


def model(recorded, build):
    for path in _stored_models():
        contents, data = path.read_bytes(), path.with_suffix(".ptd")
        contents += MARKER + data.read_bytes() if data.exists() else b""
        yield from (contents + bytes([way]) for way in range(WAYS_TO_READ))
    # The program fuzzer has the operators, so few files without a blob are needed here.
    for index, contents in enumerate(map(Path.read_bytes, sorted((recorded / "files").iterdir()))):
        if len(contents) <= LARGEST_MODEL and (b"Backend" in contents or index % 7 == 0):
            yield from (contents + bytes([way]) for way in {0, index % WAYS_TO_READ})


def program(recorded, build):
    with tempfile.TemporaryDirectory() as listed:
        files = [*_stored_models(), *(recorded / "files").iterdir()]
        subprocess.run([build / "tests" / "fuzz" / "list_programs", listed, *files], check=True)
        for folder in (Path(listed), recorded / "calls"):
            yield from map(Path.read_bytes, folder.iterdir())
    yield from map(
        bytes.lstrip, (Path(__file__).parent / "rare_calls.txt").read_bytes().split(b"\n\n")
    )
    yield from map(str.encode, fast_paths.listings())


def state(recorded, build):
    return map(Path.read_bytes, FIXTURES.rglob("*.state"))


def _written(function, *args, **kwargs):
    stream = io.BytesIO()
    function(stream, *args, **kwargs)
    return stream.getvalue()


def tensors(recorded, build):
    import safetensors.numpy
    from PIL import Image

    x = np.arange(6).reshape(2, 3)
    arrays = [x.astype(dtype) for dtype in ("?", "u1", ">i2", "<f4", ">c8", "V2")] + [
        x.T,
        x[0, 0],
        x[:0],
    ]
    for array, version in zip(arrays, [(1, 0), (2, 0), (3, 0)] * 3, strict=True):
        yield _written(np.lib.format.write_array, np.asanyarray(array), version)
    yield from (_written(write, x=x, y=arrays[3]) for write in (np.savez, np.savez_compressed))
    yield safetensors.numpy.save({"x": x, "y": arrays[0]}, {"format": "np"})
    yield "\ufeffcat\r\n\r\n dog\tcafé \n".encode()
    exif = Image.Exif()
    exif[0x112] = 6
    yield exif.tobytes().removeprefix(b"Exif\0\0")
    yield b"RIFF\x1c\0\0\0WAVEdata\3\0\0\0abc\0LIST\4\0\0\0INFO"
    yield b"RF64\xff\xff\xff\xffWAVEds64\x10\0\0\0" + bytes(16) + b"data\xff\xff\xff\xffab"


def _shrunk(text):
    """A fuzzer is quicker with few tokens."""
    whole = json.loads(text)
    model = whole["model"]
    vocab = model["vocab"]
    if model["type"] == "Unigram":
        model["vocab"] = vocab[:100]
    elif model["type"] == "WordPiece":
        model["vocab"] = {name: i for name, i in vocab.items() if i < 60 or len(name) == 3}
    else:
        model["merges"] = model["merges"][:MERGES_KEPT]
        kept = {name for pair in model["merges"] for name in (*pair, "".join(pair))}
        kept |= {x for x in vocab if x.startswith("<") or (len(x) == 1 and x < "\u0144")}
        model["vocab"] = {name: i for name, i in vocab.items() if name in kept}
    for step in (whole["normalizer"] or {}).get("normalizers", []):
        if step["type"] == "Precompiled":  # one rule, which turns the byte 1 into a space
            step["precompiled_charsmap"] = "DAAAAP8AAAABDQAAAAAAgCAA"
    return json.dumps(whole, separators=(",", ":"), ensure_ascii=False).encode()


def template(recorded, build):
    sys.path.append(str(TESTS / "support"))
    import template_cases as cases

    for source in (*cases.RENDERED, *(source for source, _ in cases.REFUSED)):
        yield source.encode()
        yield source.encode() + MARKER + json.dumps(cases.VARIABLES).encode()


def tokenizer(recorded, build):
    sys.path.append(str(TESTS / "support"))
    import tokenizer_shapes as shapes

    text = FIXTURES / "text"
    config = (text / "tokenizer_config.json").read_bytes()
    yield MARKER.join([(text / "tokenizer.json").read_bytes(), config, b"", b"Once upon a time"])
    call = {"function": {"name": "f", "arguments": {"a": 1}}}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
        {"role": "assistant", "content": None, "reasoning": "Hm", "tool_calls": [call]},
        {"role": "tool", "content": {"b": [2]}},
    ]
    settings = {"eos_token_id": [1, 2], "do_sample": True, "top_k": 5, "top_p": 0.5}
    parts = json.dumps(settings), json.loads(config)["chat_template"], json.dumps(messages)
    yield MARKER.join([(text / "tokenizer.json").read_bytes(), *map(str.encode, parts)])
    for name in shapes.SHAPES:
        small = _shrunk(shapes.shape(name))
        names = "".join(each["content"] for each in json.loads(small)["added_tokens"])
        yield small
        yield MARKER.join(
            [
                small,
                b'{"bos_token":"<s>","add_bos_token":true}',
                f"{{{{ '{names}system\\n' }}}}".encode(),
            ]
        )
    yield b"".join(shapes.tiktoken_file().splitlines(keepends=True)[:270])
    with tempfile.NamedTemporaryFile("w") as rules:
        rules.write("41\t61\n42 43\t62\nE9\t65 301\n")
        rules.flush()
        options = {"character_coverage": 0.98, "user_defined_symbols": ["<u>"]}
        yield shapes.sentencepiece_file(
            vocab_size=330, normalization_rule_tsv=rules.name, **options
        )
        yield shapes.sentencepiece_file(
            vocab_size=600, normalization_rule_name="identity", byte_fallback=True, **options
        )
        unigram = shapes.sentencepiece_file(
            model_type="unigram", vocab_size=330, normalization_rule_tsv=rules.name, **options
        )
    yield unigram
    listed = b'"added_tokens_decoder":{"9":{"content":"caf","lstrip":true}},"pad_token":"<p>"'
    for name in (b"T5", b"XLMRoberta"):
        config = b'{"tokenizer_class":"%sTokenizer","extra_ids":2,%s}' % (name, listed)
        yield MARKER.join([unigram, config])
    older = [b'{"do_lower_case":true}', b'{"at":9}', b'{"additional_special_tokens":["<s>"]}']
    yield MARKER.join([b"[UNK]\n[CLS]\n[SEP]\nhe\n'\ns\nca\n##fe\n", b"\n=====\n".join(older)])


MAKERS = {each.__name__: each for each in (model, program, state, template, tensors, tokenizer)}
MAKERS |= {
    each.__name__.removesuffix("_seeds"): each.make
    for each in (media_seeds, request_seeds, schema_seeds, speech_seeds)
}


def write(name, folder, recorded, build):
    for contents in MAKERS[name](recorded, build):
        save(folder, contents)
