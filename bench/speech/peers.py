"""Installs whisper.cpp and CTranslate2 into their own folder, and converts Whisper for them."""

import os
import struct
import subprocess
import sys
from pathlib import Path
from typing import IO, Any

import numpy as np
import transformers

from bench.export import CACHE, cached, recipe_hash
from bench.report import cpu_name
from bench.speech.export import MODEL

PINS = Path(__file__).with_name("requirements-peers.txt")

# From the names that transformers gives the weights to OpenAI's, replaced in this order.
GGML_NAMES = {
    "model.": "",
    "layers": "blocks",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


def install() -> Path:
    """whisper.cpp is compiled for this CPU, since its wheel stops at AVX2. That takes minutes."""
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-cache-dir"]
    command += ["--no-binary", "pywhispercpp", "-r", str(PINS), "--target"]
    settings = "-DGGML_NATIVE=ON -DCMAKE_INSTALL_RPATH=$ORIGIN -DCMAKE_BUILD_WITH_INSTALL_RPATH=ON"
    environment = os.environ | {"CMAKE_ARGS": settings}
    return cached(
        CACHE / "speech" / f"peers-{recipe_hash(PINS.read_text(), cpu_name())}",
        lambda path: subprocess.run([*command, path], env=environment, check=True),
    )


def converted(name: str) -> Path:
    key = recipe_hash(MODEL, PINS.read_text(), Path(__file__).read_text())
    return CACHE / "speech" / f"converted-{key}" / name


def ctranslate2_model() -> Path:
    import ctranslate2

    def write(folder: Path) -> None:
        files = ["tokenizer.json", "preprocessor_config.json"]
        converter = ctranslate2.converters.TransformersConverter(MODEL, copy_files=files)
        converter.convert(str(folder), quantization="float32")

    return cached(converted("ctranslate2"), write)


def write_integers(file: IO[bytes], *numbers: int) -> None:
    file.write(struct.pack(f"<{len(numbers)}i", *numbers))


def write_vocabulary(file: IO[bytes], tokenizer: Any) -> None:
    """A token's name spells each byte that is not printable with a character from 256 on."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(b): b for b in printable} | {chr(256 + i): b for i, b in enumerate(others)}
    write_integers(file, tokenizer.eos_token_id)
    for name in tokenizer.convert_ids_to_tokens(range(tokenizer.eos_token_id)):
        write_integers(file, len(name))
        file.write(bytes(byte_of[letter] for letter in name))


def write_ggml(path: Path) -> None:
    """In float16, since whisper.cpp aborts on the convolutions of a float32 file."""
    model = transformers.WhisperForConditionalGeneration.from_pretrained(MODEL, dtype="float32")
    processor = transformers.WhisperProcessor.from_pretrained(MODEL)
    c, filters = model.config, processor.feature_extractor.mel_filters.T
    with path.open("wb") as file:
        write_integers(file, int.from_bytes(b"ggml"), c.vocab_size)
        write_integers(file, c.max_source_positions, c.d_model, c.encoder_attention_heads)
        write_integers(file, c.encoder_layers, c.max_target_positions, c.d_model)
        write_integers(file, c.decoder_attention_heads, c.decoder_layers, c.num_mel_bins, True)
        write_integers(file, *filters.shape)
        file.write(filters.astype(np.float32).tobytes())
        write_vocabulary(file, processor.tokenizer)
        for name, tensor in model.state_dict().items():
            if name == "proj_out.weight":  # which is the embedding
                continue
            for theirs, ours in GGML_NAMES.items():
                name = name.replace(theirs, ours)
            is_narrow = tensor.dim() > 1 and "positional" not in name
            values = tensor[:, None] if "conv" in name and tensor.dim() == 1 else tensor
            write_integers(file, values.dim(), len(name), is_narrow, *reversed(values.shape))
            file.write(name.encode() + (values.half() if is_narrow else values).numpy().tobytes())


def ggml_model() -> Path:
    return cached(converted("ggml-f16.bin"), write_ggml)
