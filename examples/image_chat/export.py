"""Exports a multimodal model with optimum-executorch, and puts its tokenizer and configs beside it.

It takes SmolVLM and Idefics3, LLaVA, Gemma 3 and Voxtral.
Example: python export.py smolvlm --model HuggingFaceTB/SmolVLM-256M-Instruct
"""

import argparse
import shutil
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download
from optimum.exporters.executorch import integrations, main_export


def example_image(self: Any) -> tuple[torch.Tensor, None]:
    """The exporter would download a picture, and fix the number of its tiles."""
    side = self.model.config.vision_config.image_size
    return torch.zeros(1, 3, side, side), None


def example_audio(self: Any) -> tuple[torch.Tensor, None]:
    config = self.model.config.audio_config
    return torch.zeros(1, config.num_mel_bins, 2 * config.max_source_positions), None


def encode_tile(self: Any, input_features: torch.Tensor) -> Any:
    """Idefics3 for one whole tile, without its masks, whose sizes depend on data."""
    vision = self.model.model.vision_model
    patches = vision.embeddings.patch_embedding(input_features).flatten(2).transpose(1, 2)
    hidden = vision.encoder(patches + vision.embeddings.position_embedding.weight)[0]
    return self.model.model.connector(vision.post_layernorm(hidden))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument(
    "--model", default="HuggingFaceTB/SmolVLM-256M-Instruct", help="a name on the Hub, or a folder"
)
parser.add_argument("--context", type=int, default=2048)
args = parser.parse_args()

CONFIGS = ["*.json", "*.jinja"]
source = Path(args.model)
if not source.is_dir():
    source = Path(snapshot_download(args.model, allow_patterns=[*CONFIGS, "*.safetensors"]))
config = transformers.AutoConfig.from_pretrained(source)
integrations.VisionExportableModule.prepare_export_inputs = example_image
integrations.AudioExportableModule.prepare_export_inputs = example_audio
if config.model_type == "idefics3":
    integrations.VisionExportableModule.forward = encode_tile
args.folder.mkdir(parents=True, exist_ok=True)
main_export(
    str(source),
    "multimodal-text-to-text",
    "xnnpack",
    args.folder,
    max_length=args.context,
    use_custom_sdpa=True,
    use_custom_kv_cache=True,
)
for pattern in CONFIGS:
    for file in source.glob(pattern):
        shutil.copyfile(file, args.folder / file.name)
