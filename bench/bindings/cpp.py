"""What the C++ Module adds to a call: `python -m bench.bindings cpp`."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import torch

from bench import export

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WICK_BUILD", ROOT / "build/release")).resolve()
SIZES = [1, 1 << 10, 1 << 16, 1 << 20]


def build(
    sources: Sequence[Path], app: Path, flags: Sequence[str], libraries: Sequence[str]
) -> Path:
    launcher = os.environ.get("CMAKE_CXX_COMPILER_LAUNCHER", "").split()
    objects = [app.with_name(f"{app.name}-{source.stem}.o") for source in sources]
    for source, output in zip(sources, objects, strict=True):
        command = [*launcher, "c++", "-std=c++17", *flags, "-c", str(source), "-o", str(output)]
        subprocess.run(command, check=True)
    subprocess.run(["c++", *flags, *objects, *libraries, "-o", app], check=True)
    return app


def against_wick(sources: Sequence[Path], app: Path, *flags: str) -> Path:
    """Compiles an app, and links the libraries of the build folder, with its sanitizers."""
    found = re.findall(r"^WICK_SANITIZE:\w+=(.+)", (BUILD / "CMakeCache.txt").read_text(), re.M)
    own = [f"-I{ROOT}/include", f"-I{ROOT}/ports/executorch/include"]
    own += ["-Wall", "-Wextra", "-Werror", *(f"-fsanitize={names}" for names in found)]
    libraries = [f"{BUILD}/ports/executorch/libwick_executorch.a", f"{BUILD}/src/llm/libwick_llm.a"]
    libraries += ["-ljansson", "-lpcre2-8", "-lutf8proc", "-pthread"]
    return build(sources, app, [*own, *flags], libraries)


def main() -> None:
    subprocess.run(["cmake", "--build", BUILD, "--target", "wick_executorch"], check=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        app = against_wick([Path(__file__).with_name("cpp_calls.cpp")], folder / "app", "-O2")
        print("| Elements | C call, µs | Module::forward adds, µs |\n|--:|--:|--:|", flush=True)
        for size in SIZES:
            # It reads few elements, so that the run's own time does not hide the binding's.
            program = torch.export.export(Head(), (torch.zeros(size),))
            (folder / "model.pte").write_bytes(export.to_pte(program, xnnpack=False).buffer)
            subprocess.run([app, folder / "model.pte"], check=True)


class Head(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x[:1].relu()
