"""Exports models of the core set and the survey in float16 and bfloat16."""

import functools
import sys
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import torch

from bench import export as float_export
from bench import models
from bench.half import FILES, MODELS
from bench.survey import export as survey_export
from bench.worker import read_eager


@functools.lru_cache(maxsize=1)  # a model's files are written one after another
def converted(name: str, dtype: torch.dtype) -> tuple[Any, tuple[torch.Tensor, ...]]:
    build = models.build if name in models.MODELS else survey_export.build.__wrapped__
    model, inputs = build(name)
    return model.to(dtype), tuple(x.to(dtype) if x.is_floating_point() else x for x in inputs)


def float_file(name: str, file: str) -> Path:
    return (float_export.export if name in models.MODELS else survey_export.export)(name, file)


def save(path: Path, inputs: list[Any], outputs: list[Any]) -> None:
    named: Any = {f"output_{i}": x for i, x in enumerate(outputs)}
    np.savez(path, *inputs, **named)


def export(name: str, dtype: str, file: str) -> Path:
    """Returns a model's plain.pte, xnnpack.pte, eager.npz or rounded.npz in that dtype.

    eager.npz has its inputs and the float32 model's outputs, and rounded.npz its own outputs.
    """
    original = float_file(name, "eager.npz")

    def write(path: Path) -> None:
        if file == "eager.npz":
            inputs, outputs = read_eager(original)
            half = ml_dtypes.bfloat16 if dtype == "bfloat16" else np.float16
            return save(path, [x.astype(half) if x.dtype == "f" else x for x in inputs], outputs)
        model, example = converted(name, getattr(torch, dtype))
        if file != "rounded.npz":
            return survey_export.write_file(file, path, model, example)
        with torch.no_grad():
            result = model(*example)
        results = [result] if isinstance(result, torch.Tensor) else result
        save(path, [], [x.float().numpy() for x in results])

    return float_export.cached(original.parent / dtype / file, write)


if __name__ == "__main__":
    for name in sys.argv[1:] or MODELS:
        for dtype, files in FILES.items():
            for file in (*files, "eager.npz", "rounded.npz"):
                print(export(name, dtype, file), flush=True)
