"""Times files that were lowered for Vulkan beside the same models' XNNPACK files, on one CPU core.

Example: python -m bench.vulkan_files mobilenet_v2 minilm_int8 smollm2-8da4w
"""

import collections
import importlib
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

import wick
from bench import export, int8_export, int8_models, models
from bench.llm import export as llm_export

MODELS = ["mobilenet_v2", "minilm", "mobilenet_v2_int8", "minilm_int8", "smollm2-8da4w"]
ROUNDS, PROMPT = 30, 64


def lower(program: Any, options: dict[str, Any], **backend_config: Any) -> Any:
    """`options` are the partitioner's."""
    from executorch import exir
    from executorch.backends.vulkan.partitioner.vulkan_partitioner import VulkanPartitioner

    edge = exir.to_edge_transform_and_lower(
        program,
        partitioner=[VulkanPartitioner(options)],
        compile_config=exir.EdgeCompileConfig(_check_ir_validity=False),
    )
    return edge.to_executorch(exir.ExecutorchBackendConfig(**backend_config))


def write_model(name: str, path: Path) -> None:
    importlib.import_module("executorch.kernels.quantized")  # for the out variants
    with torch.no_grad():
        is_int8 = name in int8_models.MODELS
        model, inputs = int8_export.converted(name) if is_int8 else models.build(name)
        path.write_bytes(lower(torch.export.export(model, inputs), {}).buffer)


def write_llm(recipe: str, path: Path) -> None:
    settings = llm_export.RECIPES[recipe] | {"backend": {"vulkan": {"enabled": True}}}
    llm_export.write_pte(llm_export.read_config(), settings, path)


def compare(label: str, theirs: Path, ours: Path, inputs: list[Any]) -> None:
    pair = [wick.load(path, threads=1) for path in (theirs, ours)]
    best = [float("inf")] * 2
    for _ in range(ROUNDS):
        for side, model in enumerate(pair):
            start = time.process_time()
            model.run(*inputs)
            best[side] = min(best[side], time.process_time() - start)
    expected, actual = (model.run(*inputs)[0] for model in pair)
    print(
        f"{label}: XNNPACK's {best[0] * 1e3:.2f} ms, Vulkan's {best[1] * 1e3:.2f} ms,",
        f"ratio {best[1] / best[0]:.2f};",
        f"results differ by {np.abs(actual - expected).max() / np.abs(expected).max():.1e}",
    )
    steps = [
        collections.Counter(x._program.steps("forward", x._convert(tuple(inputs), "forward")))
        for x in pair
    ]
    for sign, more in (("-", steps[0] - steps[1]), ("+", steps[1] - steps[0])):
        print(*(f"  {sign}{count} {name}\n" for name, count in more.items()), sep="", end="")


def main(name: str) -> None:
    if name.startswith("smollm2-"):
        recipe = name.removeprefix("smollm2-")
        theirs = llm_export.export(recipe)
        ours = export.cached(theirs.with_name("vulkan.pte"), lambda path: write_llm(recipe, path))
        for label, count, position in (("prompt", PROMPT, 0), ("token", 1, PROMPT)):
            inputs = [np.arange(100, 100 + count)[None], np.array([position])]
            compare(f"{name}, {label}", theirs, ours, inputs)
        return
    exporter = int8_export if name in int8_models.MODELS else export
    theirs, eager = (
        exporter.export(name, "xnnpack.pte"),
        np.load(exporter.export(name, "eager.npz")),
    )
    ours = export.cached(theirs.with_name("vulkan.pte"), lambda path: write_model(name, path))
    compare(name, theirs, ours, [eager[key] for key in eager if key != "output"])


if __name__ == "__main__":
    for each in sys.argv[1:] or MODELS:
        main(each)
