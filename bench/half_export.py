"""Exports models of the core set and the survey in float16 and bfloat16."""

import functools
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bench import export as float_export
from bench import models
from bench.survey import export as survey_export

FILES = ("float16/plain.pte", "bfloat16/plain.pte", "float16/xnnpack.pte")


@functools.lru_cache(maxsize=1)  # a model's files are written one after another
def converted(name: str, dtype: torch.dtype) -> tuple[Any, tuple[torch.Tensor, ...]]:
    build = models.build if name in models.MODELS else survey_export.build.__wrapped__
    model, inputs = build(name)
    return model.to(dtype), tuple(x.to(dtype) if x.is_floating_point() else x for x in inputs)


def float_file(name: str, file: str) -> Path:
    return (float_export if name in models.MODELS else survey_export).export(name, file)


def export(name: str, file: str) -> Path:
    """Returns DTYPE/plain.pte, DTYPE/xnnpack.pte, or DTYPE/eager.npz with the outputs as floats."""
    dtype, _, kind = file.partition("/")

    def write(path: Path) -> None:
        model, inputs = converted(name, getattr(torch, dtype))
        if kind != "eager.npz":
            return survey_export.write_file(kind, path, model, inputs)
        with torch.no_grad():
            result = model(*inputs)
        outputs = [result] if isinstance(result, torch.Tensor) else result
        np.savez(path, *[x.float().numpy() for x in outputs])

    return float_export.cached(float_file(name, "eager.npz").parent / file, write)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for file in sorted(FILES):
            print(export(name, file), flush=True)
