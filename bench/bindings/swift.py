"""What the Swift package adds to a call."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import torch

from bench import export

ROOT = Path(__file__).resolve().parents[2]
WITH_SWIFT = ROOT / "scripts/with_swift.sh"
SOURCES = ROOT / "ports/swift/Sources"
SIZES = [1, 1 << 10, 1 << 20]


def build(app: Sequence[Path], folder: Path, c_build: Path, *flags: str) -> Path:
    """Compiles an app and the package's Swift, and links the C library that CMake has built."""
    swiftc: list[str | Path] = [WITH_SWIFT, "swiftc", "-O", "-wmo", "-warnings-as-errors", *flags]
    swiftc += [f"-I{SOURCES / name / 'include'}" for name in ("CWick", "CWickLLM")]
    swiftc += [f"-I{folder}", "-module-cache-path", folder / "cache"]
    modules = ["ExecuTorch", "ExecuTorchLLM"]
    for name in modules:
        command = [*swiftc, "-package-name", "wick", "-module-name", name, "-emit-module", "-c"]
        command += ["-parse-as-library", *sorted((SOURCES / name).glob("*.swift"))]
        subprocess.run([*command, "-o", folder / f"{name}.o"], check=True)
    inputs = [*app, *(folder / f"{name}.o" for name in modules), c_build / "src/llm/libwick_llm.a"]
    libraries = ["-ljansson", "-lpcre2-8", "-lutf8proc", "-lm"]
    subprocess.run([*swiftc, *inputs, *libraries, "-o", folder / "app"], check=True)
    return folder / "app"


def main() -> None:
    c_build = Path(os.environ.get("WICK_BUILD", ROOT / "build/release")).resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        app = build([Path(__file__).with_name("swift_calls.swift")], folder, c_build)
        for size in SIZES:
            program = torch.export.export(torch.nn.ReLU(), (torch.zeros(size),))
            (folder / "model.pte").write_bytes(export.to_pte(program, xnnpack=False).buffer)
            # On one CPU both sessions have one thread, and no pool competes with the other's.
            pinned = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
            subprocess.run([*pinned, WITH_SWIFT, app, folder / "model.pte"], check=True)
