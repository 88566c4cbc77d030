"""Tiny language models with random weights, exported as users export real ones, and cached.

`python tests/llm/tiny_models.py [NAME...]` prints their paths.
"""

import inspect
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from bench import export as exporter

VOCABULARY, CONTEXT, CHUNK, WINDOW = 320, 128, 15, 16
WIDTH, HIDDEN, HEADS, KEY_HEADS = 64, 128, 4, 2
PROMPT, ANSWER = 90, 24  # random tokens, and then eager's greedy ones

CUSTOM = {"model.use_sdpa_with_kv_cache": True}
STATIC = {"model.enable_dynamic_shape": False}
BF16 = {"model.dtype_override": "bf16"}
INT8_CACHE = {"model.quantize_kv_cache": True}
XNNPACK = {"backend.xnnpack.enabled": True, "backend.xnnpack.extended_ops": True}
FOUR_BITS = {
    **XNNPACK,
    "quantization.qmode": "8da4w",
    "quantization.group_size": 32,
    "quantization.embedding_quantize": "8,0",
}
ALL_FOUR_BITS = {
    "quantization.qmode": "8da4w",
    "quantization.group_size": 32,
    "quantization.embedding_quantize": "4,32",
}
VULKAN = CUSTOM | {"backend.vulkan.enabled": True}
QWEN3 = {"use_qk_norm": True, "qk_norm_before_rope": True, "use_hf_rope": True, "head_dim": 32}

# The settings of export_llm, and what params.json has beside the sizes.
EXPORT_LLM = {
    "llama-custom": (CUSTOM, {}),
    "llama-xnnpack": (XNNPACK, {}),
    "llama-custom-bf16": (CUSTOM | BF16, {}),
    "llama-static-bf16-int8": (STATIC | BF16 | {"quantization.qmode": "int8"}, {}),
    "llama-static-custom-int8cache": (STATIC | CUSTOM | INT8_CACHE, {}),
    "qwen3-static-8da4w": (STATIC | FOUR_BITS, QWEN3),
    "qwen3-custom-8da4w-int8cache-ring": (
        CUSTOM | FOUR_BITS | INT8_CACHE | {"model.local_global_attention": [WINDOW]},
        QWEN3,
    ),
    "llama-vulkan": (VULKAN, {}),
    "llama-vulkan-8da4w": (VULKAN | ALL_FOUR_BITS, {}),
    "qwen3-vulkan-fp16": (VULKAN | {"backend.vulkan.force_fp16": True}, QWEN3),
}

ONE_LAYER = {"num_hidden_layers": 1}
GEMMA = {
    "num_hidden_layers": 2,
    "layer_types": ["sliding_attention", "full_attention"],
    "sliding_window": WINDOW,
}
BOTH_CUSTOM = {"use_custom_sdpa": True, "use_custom_kv_cache": True}

# The settings of optimum-executorch, the model's type, and its configuration beside the sizes.
OPTIMUM = {
    "optimum-llama": ({}, "llama", ONE_LAYER),
    "optimum-llama-custom-bf16": (BOTH_CUSTOM | {"dtype": "bfloat16"}, "llama", ONE_LAYER),
    "optimum-qwen3-custom-8da4w": (
        BOTH_CUSTOM | {"qlinear": "8da4w", "qembedding": "8w"},
        "qwen3",
        ONE_LAYER,
    ),
    "optimum-qwen3-static-8da8w": (
        {"disable_dynamic_shapes": True, "qlinear": "8da8w"},
        "qwen3",
        ONE_LAYER,
    ),
    "optimum-gemma3-custom": (BOTH_CUSTOM, "gemma3_text", GEMMA),
}

NAMES = [*EXPORT_LLM, *OPTIMUM]


@dataclass(frozen=True)
class TinyModel:
    path: Path
    tokens: np.ndarray
    logits: np.ndarray  # eager's, after each token
    chunk: int  # the most tokens that one run takes
    takes_all_positions: bool  # and not only the first

    def inputs(self, start, count):
        positions = np.arange(start, start + (count if self.takes_all_positions else 1))
        return self.tokens[None, start : start + count], positions


def _randomize(model):
    """Weights large enough that attention is sharp and every part counts."""
    generator = torch.Generator().manual_seed(0)
    for x in model.parameters():
        noise = torch.randn(x.shape, generator=generator)
        x.data = noise / x.shape[-1] ** 0.5 if x.dim() > 1 else 1 + noise / 4
    return model.eval()


def _save_eager(folder, logits_from):
    """`logits_from(tokens, start)` gives the logits after each token from `start` on."""
    tokens = np.random.default_rng(0).integers(VOCABULARY, size=PROMPT).tolist()
    logits = list(logits_from(tokens, 0))
    for position in range(PROMPT, PROMPT + ANSWER):
        tokens.append(int(logits[-1].argmax()))
        logits.extend(logits_from(tokens, position))
    np.savez(folder / "eager.npz", tokens=tokens, logits=torch.stack(logits).float())


def _export_llm(folder, settings, params):
    from executorch.examples.models.llama import export_llama_lib
    from executorch.examples.models.llama.llama_transformer import construct_transformer
    from executorch.examples.models.llama.model_args import ModelArgs
    from executorch.extension.llm.export.config.llm_config import LlmConfig
    from omegaconf import OmegaConf

    sizes = {"dim": WIDTH, "hidden_dim": HIDDEN, "n_heads": HEADS, "n_kv_heads": KEY_HEADS}
    params = {**sizes, "n_layers": 1, "vocab_size": VOCABULARY, **params}
    with tempfile.TemporaryDirectory() as inputs:
        Path(inputs, "params.json").write_text(json.dumps(params))
        weights = _randomize(construct_transformer(ModelArgs(**params))).state_dict()
        torch.save(weights, Path(inputs, "weights.pth"))
        config = OmegaConf.structured(LlmConfig)
        for key, value in {
            "base.params": f"{inputs}/params.json",
            "base.checkpoint": f"{inputs}/weights.pth",
            "base.metadata": json.dumps({"get_bos_id": 1, "get_eos_ids": [2]}),
            "model.use_kv_cache": True,
            "export.max_seq_length": CHUNK + 1,
            "export.max_context_length": CONTEXT,
            "export.output_name": str(folder / "model.pte"),
            **settings,
        }.items():
            OmegaConf.update(config, key, value)
        export_llama_lib.export_llama(OmegaConf.to_object(config))
        model = export_llama_lib.get_llama_model(OmegaConf.to_object(config))[0]

    def logits_from(tokens, start):
        for position in range(start, len(tokens)):
            yield model(
                torch.tensor([[tokens[position]]]), {"input_pos": torch.tensor([position])}
            )[0]

    _save_eager(folder, logits_from)


def _export_optimum(folder, settings, model_type, more):
    import transformers
    from optimum.exporters.executorch import main_export
    from optimum.exporters.executorch.tasks.causal_lm import load_causal_lm_model

    config = transformers.AutoConfig.for_model(
        model_type,
        vocab_size=VOCABULARY,
        hidden_size=WIDTH,
        intermediate_size=HIDDEN,
        head_dim=16,
        num_attention_heads=HEADS,
        num_key_value_heads=KEY_HEADS,
        **more,
    )
    with tempfile.TemporaryDirectory() as inputs:
        _randomize(transformers.AutoModelForCausalLM.from_config(config)).save_pretrained(inputs)
        model = load_causal_lm_model(inputs, **settings, attn_implementation="sdpa").model
        _save_eager(
            folder, lambda x, start: model(torch.tensor([x]), use_cache=False).logits[0, start:]
        )
        main_export(inputs, "text-generation", "xnnpack", folder, max_seq_len=CONTEXT, **settings)


def optimum_folder():
    """optimum-executorch pins its own transformers, so it is put on the path of another process."""
    pins = Path(__file__).with_name("requirements-optimum.txt")
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-compile",
        "-r",
        pins,
    ]
    return exporter.cached(
        exporter.CACHE / f"optimum-{exporter.recipe_hash(pins.read_text())}",
        lambda path: subprocess.run([*install, "--target", path], check=True),
    )


def tiny_model(name):
    is_optimum = name in OPTIMUM
    write, recipe = (
        (_export_optimum, OPTIMUM[name]) if is_optimum else (_export_llm, EXPORT_LLM[name])
    )
    packages = str(optimum_folder()) if is_optimum else ""
    sizes = (VOCABULARY, CONTEXT, CHUNK, WIDTH, HIDDEN, HEADS, KEY_HEADS, PROMPT, ANSWER)
    texts = [*map(inspect.getsource, (write, _randomize, _save_eager)), repr((recipe, sizes))]
    folder = exporter.CACHE / "tiny" / f"{name}-{exporter.recipe_hash(*texts, packages)}"
    if is_optimum and packages not in sys.path and not folder.exists():
        path = os.pathsep.join([packages, str(Path(__file__).parents[2])])
        subprocess.run(
            [sys.executable, __file__, name], env=os.environ | {"PYTHONPATH": path}, check=True
        )

    def fill(partial):
        partial.mkdir()
        with torch.no_grad():
            write(partial, *recipe)

    eager = np.load(exporter.cached(folder, fill) / "eager.npz")
    chunk = 1 if "static" in name else CHUNK
    return TinyModel(folder / "model.pte", eager["tokens"], eager["logits"], chunk, is_optimum)


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        print(tiny_model(name).path, flush=True)
