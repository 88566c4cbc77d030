"""Times one training step in Wick and in ExecuTorch: python -m bench.training [--threads N]"""

import argparse
import time
from pathlib import Path
from typing import Any

import torch
from executorch.extension import training as theirs
from executorch.extension.pybindings import portable_lib
from torch import Tensor, nn
from torch.export.experimental import _export_forward_backward

import wick.executorch as ours
from bench.export import CACHE, cached, recipe_hash, to_pte


class WithLoss(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, x: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self.layers(x), labels)


def build(name: str) -> tuple[nn.Module, tuple[Tensor, Tensor]]:
    torch.manual_seed(0)
    layers: list[nn.Module] = []
    if name == "mlp":
        layers += nn.Linear(784, 1024), nn.ReLU(), nn.Linear(1024, 512)
        x = torch.randn(32, 784)
    else:
        for before, after in ((3, 32), (32, 64), (64, 128)):
            layers += nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)
        layers += nn.Flatten(), nn.Linear(2048, 512)
        x = torch.randn(8, 3, 32, 32)
    return WithLoss(*layers, nn.ReLU(), nn.Linear(512, 10)), (x, torch.randint(10, x.shape[:1]))


def export(name: str, xnnpack: bool) -> Path:
    def write(path: Path) -> None:
        joint = _export_forward_backward(torch.export.export(*build(name)))
        path.write_bytes(to_pte(joint, xnnpack=xnnpack).buffer)

    recipe = recipe_hash(Path(__file__).read_text())
    return cached(CACHE / "training" / f"bench-{name}-{xnnpack}-{recipe}.pte", write)


def best_times(api: Any, path: Path, batch: tuple[Tensor, Tensor], seconds: float) -> list[float]:
    """Of the two passes, and of SGD, in milliseconds."""
    trainer = api._load_for_executorch_for_training(str(path))
    trainer.forward_backward("forward", batch)
    descent = api.get_sgd_optimizer(trainer.named_parameters(), 1e-4, 0.9)
    passes: list[float] = []
    steps: list[float] = []
    while len(passes) < 3 or sum(passes) + sum(steps) < seconds:
        start = time.perf_counter()
        trainer.forward_backward("forward", batch)
        middle = time.perf_counter()
        descent.step(trainer.named_gradients())
        steps.append(time.perf_counter() - middle)
        passes.append(middle - start)
    return [1000 * min(passes), 1000 * min(steps)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=2, help="for each runtime and model")
    options = parser.parse_args()
    for runtime in (ours, portable_lib):
        runtime._unsafe_reset_threadpool(options.threads)
    print("| Model | Wick: passes + SGD, ms | ExecuTorch, ms | Ratio |\n|---|---|---|---|")
    for name, xnnpack in (("mlp", False), ("mlp", True), ("cnn", False)):
        path, batch = export(name, xnnpack), build(name)[1]
        times = [best_times(api, path, batch, options.seconds) for api in (ours, theirs)]
        cells = " | ".join(f"{passes:.2f} + {step:.2f}" for passes, step in times)
        label = name.upper() + ", XNNPACK" * xnnpack
        print(f"| {label} | {cells} | {sum(times[1]) / sum(times[0]):.1f}x |", flush=True)


if __name__ == "__main__":
    main()
