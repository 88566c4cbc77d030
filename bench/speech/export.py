"""Exports Whisper as examples/speech does, cached by a hash of the recipe.

Example: python -m bench.speech.export openai/whisper-tiny
"""

import os
import subprocess
import sys
from pathlib import Path

from bench.export import CACHE, cached, recipe_hash

ROOT = Path(__file__).parents[2]
MODEL = "openai/whisper-tiny"
SCRIPT = ROOT / "examples/speech/export.py"
OPTIMUM_PINS = ROOT / "tests/llm/requirements-optimum.txt"


def install(name: str, pins: Path) -> Path:
    """A folder of packages, for the path of another process."""
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile", "-r"]
    return cached(
        CACHE / f"{name}-{recipe_hash(pins.read_text())}",
        lambda path: subprocess.run([*command, pins, "--target", path], check=True),
    )


def export(model: str | Path = MODEL, dtype: str = "float32") -> Path:
    """Returns model.pte, in a folder with its tokenizer and configs."""
    packages = install("optimum", OPTIMUM_PINS)
    key = recipe_hash(str(model), SCRIPT.read_text(), packages.name)

    def write(folder: Path) -> None:
        command = [sys.executable, str(SCRIPT), str(folder), f"--model={model}", f"--dtype={dtype}"]
        environment = os.environ | {"PYTHONPATH": str(packages)}
        subprocess.run(command, env=environment, check=True, stdout=sys.stderr)

    return cached(CACHE / "speech" / f"{Path(model).name}-{dtype}-{key}", write) / "model.pte"


if __name__ == "__main__":
    for name in sys.argv[1:] or [MODEL]:
        print(export(name), flush=True)
