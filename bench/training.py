"""Times a training step in Wick, ExecuTorch and PyTorch eager: python -m bench.training"""

import argparse
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from executorch.extension import training as theirs
from executorch.extension.pybindings import portable_lib
from torch import Tensor, nn
from torch.export.experimental import _export_forward_backward

import wick.executorch as ours
from bench.export import CACHE, cached, recipe_hash, to_pte

RATE, MOMENTUM = 1e-4, 0.9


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


def trainer_step(api: Any, path: Path, batch: tuple[Tensor, Tensor]) -> Callable[[], None]:
    trainer = api._load_for_executorch_for_training(str(path))
    trainer.forward_backward("forward", batch)
    descent = api.get_sgd_optimizer(trainer.named_parameters(), RATE, MOMENTUM)

    def step() -> None:
        trainer.forward_backward("forward", batch)
        descent.step(trainer.named_gradients())

    return step


def eager_step(net: nn.Module, batch: tuple[Tensor, Tensor]) -> Callable[[], None]:
    descent = torch.optim.SGD(net.parameters(), RATE, MOMENTUM)

    def step() -> None:
        descent.zero_grad()
        net(*batch).backward()
        descent.step()

    return step


def best_milliseconds(step: Callable[[], None], seconds: float) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        times.append(timeit.timeit(step, number=1))
    return 1000 * min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=2, help="for each runtime and model")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    for runtime in (ours, portable_lib):
        runtime._unsafe_reset_threadpool(options.threads)
    print("| Model | Step, ms | vs ExecuTorch | vs PyTorch eager |\n|---|---|---|---|")
    for name, xnnpack in (("mlp", False), ("mlp", True), ("cnn", False)):
        path, (net, batch) = export(name, xnnpack), build(name)
        steps = *(trainer_step(api, path, batch) for api in (ours, theirs)), eager_step(net, batch)
        own, *peers = (best_milliseconds(step, options.seconds) for step in steps)
        ratios = " | ".join(f"{peer / own:.1f}x" for peer in peers)
        print(f"| {name.upper()}{', XNNPACK' * xnnpack} | {own:.1f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
