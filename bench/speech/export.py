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
OPTIMUM_PINS = ROOT / "tests/llm/requirements-optimum.txt"


def install(name: str, pins: Path) -> Path:
    """A folder of packages, for the path of another process."""
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile", "-r"]
    return cached(
        CACHE / f"{name}-{recipe_hash(pins.read_text())}",
        lambda path: subprocess.run([*command, pins, "--target", path], check=True),
    )


def export_example(example: str, model: str | Path, *flags: str) -> Path:
    """Runs an example's export.py. Returns model.pte, beside its tokenizer and configs."""
    packages, script = install("optimum", OPTIMUM_PINS), ROOT / "examples" / example / "export.py"
    key = recipe_hash(str(model), script.read_text(), packages.name, *flags)

    def write(folder: Path) -> None:
        command = [sys.executable, str(script), str(folder), f"--model={model}", *flags]
        environment = os.environ | {"PYTHONPATH": str(packages)}
        subprocess.run(command, env=environment, check=True, stdout=sys.stderr)

    return cached(CACHE / example / f"{Path(model).name}-{key}", write) / "model.pte"


def export(model: str | Path = MODEL, dtype: str = "float32") -> Path:
    return export_example("speech", model, f"--dtype={dtype}")


if __name__ == "__main__":
    for name in sys.argv[1:] or [MODEL]:
        print(export(name), flush=True)
