"""Times the core models on a GPU against ncnn's Vulkan and ONNX Runtime's WebGPU.

A runtime that fails on a model, or whose answer is not eager's, does not count for it. Eager on
CUDA is shown if this PyTorch has it. Example: python -m bench.gpu resnet50 --peak 33000 3300
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import torch

import wick
from bench import models
from bench.export import CACHE, cached, export, recipe_hash
from bench.gpu.worker import RUNTIMES
from bench.runtimes import wick_program

PINS = Path(__file__).with_name("requirements-peers.txt")
PEERS = ("ncnn", "ONNX Runtime")
LARGEST_ERROR = 1e-3  # of the largest output
LARGE_STEP = 0.03  # of a run


def install_peers() -> Path:
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-r", str(PINS)]
    return cached(
        CACHE / "gpu" / f"peers-{recipe_hash(PINS.read_text())}",
        lambda path: subprocess.run([*command, "--target", path], check=True),
    )


def for_ncnn(name: str, peers: Path) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        model, inputs = models.build(name)
        torch.jit.trace(model, inputs).save(folder / "model.pt")
        shapes = ",".join(
            f"{list(x.shape)}{'f32' if x.is_floating_point() else 'i64'}" for x in inputs
        )
        command = [str(peers / "pnnx/pnnx"), "model.pt", f"inputshape={shapes}".replace(" ", "")]
        subprocess.run([*command, "fp16=0"], cwd=folder, capture_output=True, check=False)

    folder = export(name, "eager.npz").parent / f"ncnn-{recipe_hash(PINS.read_text())}"
    return cached(folder, write) / "model.ncnn"


def measure(runtime: str, name: str, index: int, peers: Path) -> dict[str, float] | None:
    file: Path | str = name
    if runtime == "ncnn":
        file = for_ncnn(name, peers)
    elif runtime != "eager on CUDA":
        file = export(name, "plain.pte" if runtime == "Wick" else "model.onnx")
    words = [runtime, str(file), str(export(name, "eager.npz")), str(index)]
    path = os.pathsep.join([str(peers), *sys.path])
    result = subprocess.run(
        [sys.executable, "-m", "bench.gpu.worker", *words],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    found: dict[str, float] | None = json.loads(result.stdout) if result.stdout else None
    if found and found["error"] <= LARGEST_ERROR:
        return found
    cause = f"is off by {found['error']:.2g}" if found else f"failed: {result.stderr[-300:]}"
    print(f"{runtime} on {name} {cause}", file=sys.stderr)
    return None


def large_steps(name: str, device: str, peak: list[float] | None) -> list[str]:
    command = [str(wick_program()), "profile", str(export(name, "plain.pte")), "--json"]
    found: Any = json.loads(subprocess.check_output([*command, "--device", device]))
    lines = []
    for step in found["steps"]:
        if step["median_ms"] < LARGE_STEP * found["total_ms"]:
            continue
        rates = [step[work] / step["median_ms"] / 1e6 for work in ("multiply_adds", "bytes")]
        share = f"{max(rates[0] / peak[0], rates[1] / peak[1]):.0%}" if peak else ""
        lines.append(
            f"| {name} | {step['kernel']} {step['output_shape']} on the {step['device'].upper()} | "
            f"{step['median_ms']:.3f} | {rates[0]:.0f} | {rates[1]:.0f} | {share} |"
        )
    return lines


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.gpu", description=__doc__)
    parser.add_argument("models", nargs="*", help="core models (default: all)")
    parser.add_argument("--device", default="vulkan", help="as for wick.load")
    parser.add_argument(
        "--peak", type=float, nargs=2, metavar="X", help="the GPU's G multiply-adds/s and GB/s"
    )
    options = parser.parse_args()
    if unknown := set(options.models) - set(models.MODELS):
        parser.error(f"there is no core model {unknown.pop()}")
    gpu, peers = wick.Device(options.device).info, install_peers()
    index = int(gpu.device.partition(":")[2])
    runtimes = [each for each in RUNTIMES if each != "eager on CUDA" or torch.cuda.is_available()]
    print(f"On {gpu.name}, in ms.\n")
    print(f"| Model | {' | '.join(runtimes)} | Against the faster peer | Wick's first result |")
    print("|---" + "|--:" * (len(runtimes) + 2) + "|")
    ratios, steps, has_failed = [], [], False
    for name in options.models or models.MODELS:
        found = {runtime: measure(runtime, name, index, peers) for runtime in runtimes}
        cells = [f"{each['ms']:.3g}" if each else "failed" for each in found.values()]
        own, rivals = found["Wick"], [each["ms"] for peer in PEERS if (each := found[peer])]
        if own and rivals:
            ratios.append(min(rivals) / own["ms"])
        cells += [
            f"{ratios[-1]:.2f}x" if own and rivals else "",
            f"{own['first_ms']:.0f}" if own else "",
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        steps += large_steps(name, gpu.device, options.peak) if own else []
        has_failed |= not own
    if ratios:
        print(
            f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x."
        )
    print("\n| Model | Step | ms | G multiply-adds/s | GB/s | Share of the limit |")
    print("|---|---|--:|--:|--:|--:|", *steps, sep="\n")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
