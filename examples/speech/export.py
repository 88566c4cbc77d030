"""Exports Whisper with optimum-executorch, and puts its tokenizer and configs beside it.

Example: python export.py whisper --model openai/whisper-base
"""

import argparse
import shutil
from pathlib import Path

from huggingface_hub import hf_hub_download
from optimum.exporters.executorch import main_export

FILES = ["config.json", "generation_config.json", "preprocessor_config.json", "tokenizer.json"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--model", default="openai/whisper-tiny", help="a name on the Hub, or a folder")
parser.add_argument("--dtype", default="float32", choices=["float32", "float16", "bfloat16"])
args = parser.parse_args()

args.folder.mkdir(parents=True, exist_ok=True)
task = "automatic-speech-recognition"
main_export(args.model, task, "xnnpack", args.folder, max_seq_len=448, dtype=args.dtype)
for name in FILES:
    is_local = Path(args.model).is_dir()
    source = Path(args.model, name) if is_local else hf_hub_download(args.model, name)
    shutil.copyfile(source, args.folder / name)
