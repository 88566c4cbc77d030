"""Real tokenizers and chat templates, from the model hub and from their makers' packages."""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from huggingface_hub import hf_hub_download

CACHE = Path(os.environ.get("WICK_CACHE", Path.home() / ".cache" / "wick")) / "wheels"
VERSIONS = {"trl": "1.20.0", "llama_models": "0.3.0", "mistral_common": "1.13.1"}
LLAMA3_FILE = "llama_models/llama3/tokenizer.model"
LLAMA4_FILE = "llama_models/llama4/tokenizer.model"
MISTRAL_FILE = "mistral_common/data/mistral_instruct_tokenizer_240323.model.v3"
BERT = "google-bert/bert-base-uncased"
T5 = "google-t5/t5-small"
XLMR = "FacebookAI/xlm-roberta-base"
ENCODERS = {
    "BERT uncased": BERT,
    "BERT cased": "google-bert/bert-base-cased",
    "BERT multilingual": "google-bert/bert-base-multilingual-cased",
    "MiniLM": "sentence-transformers/all-MiniLM-L6-v2",
    "XLM-R": XLMR,
    "T5": T5,
    "Flan-T5": "google/flan-t5-small",
    "RoBERTa": "FacebookAI/roberta-base",
    "Whisper": "openai/whisper-tiny",
}


def hub_folder(model):
    hf_hub_download(model, "tokenizer_config.json")
    return Path(hf_hub_download(model, "tokenizer.json")).parent


def packaged(path):
    """A file in a wheel, which is not installed: its code and its dependencies are not needed."""
    package = path.split("/")[0]
    wheel = CACHE / f"{package}-{VERSIONS[package]}.whl"
    if not wheel.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            download = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
            subprocess.run([*download, "-d", folder, f"{package}=={VERSIONS[package]}"], check=True)
            next(Path(folder).iterdir()).replace(wheel)
    return zipfile.Path(wheel, path)
