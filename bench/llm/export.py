"""Exports SmolLM2-135M-Instruct with ExecuTorch's export_llm, cached by a hash of the recipe.

Example: python -m bench.llm.export 8da4w fp32
"""

import json
import logging
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

from bench.export import CACHE, cached, recipe_hash

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 2048

COMMON: dict[str, Any] = {
    "model": {"use_kv_cache": True, "use_sdpa_with_kv_cache": True, "dtype_override": "fp32"},
    "export": {"max_seq_length": CONTEXT, "max_context_length": CONTEXT},
}
RECIPES: dict[str, dict[str, Any]] = {
    "fp32": {},
    "8da4w": {
        "quantization": {"qmode": "8da4w", "group_size": 32, "embedding_quantize": "8,0"},
        "backend": {"xnnpack": {"enabled": True, "extended_ops": True}},
    },
    "bf16": {"model": {"dtype_override": "bf16"}},
}

# From the names that transformers gives a layer's weights to Meta's.
LAYER_NAMES = {
    "input_layernorm": "attention_norm",
    "self_attn.q_proj": "attention.wq",
    "self_attn.k_proj": "attention.wk",
    "self_attn.v_proj": "attention.wv",
    "self_attn.o_proj": "attention.wo",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "feed_forward.w1",
    "mlp.down_proj": "feed_forward.w2",
    "mlp.up_proj": "feed_forward.w3",
}


def source_folder() -> Path:
    """Where the model's weights, configuration and tokenizer lie."""
    return Path(
        snapshot_download(
            MODEL, allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"]
        )
    )


def read_config() -> dict[str, Any]:
    return dict(json.loads((source_folder() / "config.json").read_text()))


def meta_weights(config: dict[str, Any]) -> dict[str, torch.Tensor]:
    """In float32, and with the two halves of each query and key head interleaved."""
    stored = load_file(source_folder() / "model.safetensors")
    head_size = config["hidden_size"] // config["num_attention_heads"]
    weights = {
        "tok_embeddings.weight": stored["model.embed_tokens.weight"],
        "output.weight": stored["model.embed_tokens.weight"],
        "norm.weight": stored["model.norm.weight"],
    }
    for layer in range(config["num_hidden_layers"]):
        for theirs, metas in LAYER_NAMES.items():
            weight = stored[f"model.layers.{layer}.{theirs}.weight"]
            if metas in ("attention.wq", "attention.wk"):
                weight = weight.unflatten(0, (-1, 2, head_size // 2)).transpose(1, 2).flatten(0, 2)
            weights[f"layers.{layer}.{metas}.weight"] = weight
    return {name: weight.float() for name, weight in weights.items()}


def write_pte(config: dict[str, Any], recipe: dict[str, Any], path: Path) -> None:
    from executorch.examples.models.llama.export_llama_lib import export_llama
    from executorch.extension.llm.export.config.llm_config import LlmConfig
    from omegaconf import OmegaConf

    logging.getLogger().setLevel(logging.WARNING)
    params = {
        "dim": config["hidden_size"],
        "hidden_dim": config["intermediate_size"],
        "n_heads": config["num_attention_heads"],
        "n_kv_heads": config["num_key_value_heads"],
        "n_layers": config["num_hidden_layers"],
        "norm_eps": config["rms_norm_eps"],
        "rope_theta": config["rope_theta"],
        "vocab_size": config["vocab_size"],
    }
    metadata = {"get_bos_id": config["bos_token_id"], "get_eos_ids": [config["eos_token_id"]]}
    with tempfile.TemporaryDirectory() as folder:
        torch.save(meta_weights(config), f"{folder}/weights.pth")
        Path(f"{folder}/params.json").write_text(json.dumps(params))
        places = {
            "base": {
                "model_class": "llama3_2",
                "checkpoint": f"{folder}/weights.pth",
                "params": f"{folder}/params.json",
                "metadata": json.dumps(metadata),
            },
            "export": {"output_name": str(path)},
        }
        merged = OmegaConf.merge(OmegaConf.structured(LlmConfig), COMMON, recipe, places)
        export_llama(OmegaConf.to_object(merged))


def export(name: str) -> Path:
    key = recipe_hash(MODEL, json.dumps([COMMON, RECIPES[name]]))
    path = CACHE / "llm" / key / f"smollm2-{name}.pte"
    return cached(path, lambda partial: write_pte(read_config(), RECIPES[name], partial))


if __name__ == "__main__":
    for name in sys.argv[1:] or RECIPES:
        print(export(name), flush=True)
