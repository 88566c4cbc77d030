"""Exports the survey's models. PyTorch is imported only when a file is missing."""

import functools
import importlib
from pathlib import Path
from typing import Any

import numpy as np

from bench.survey import catalog


class ExportError(Exception):
    """An exporter does not take a model."""


def write_file(file: str, path: Path, model: Any, inputs: Any) -> None:
    """In eager.npz the outputs are named output, output_1 and so on."""
    import torch

    from bench.export import to_pte

    with torch.no_grad():
        if file == "eager.npz":
            result = model(*inputs)
            first, *others = [result] if isinstance(result, torch.Tensor) else result
            named: Any = {f"output_{i}": x.numpy() for i, x in enumerate(others, 1)}
            np.savez(path, *[x.numpy() for x in inputs], output=first.numpy(), **named)
        elif file == "model.onnx":
            torch.onnx.export(model, inputs, path, external_data=False, verbose=False)
        else:
            program = torch.export.export(model, inputs)
            path.write_bytes(to_pte(program, xnnpack=file == "xnnpack.pte").buffer)


@functools.lru_cache(maxsize=1)  # a model's files are written one after another
def build(name: str) -> Any:
    import torch

    from bench.survey.weights import randomize

    recipes = importlib.import_module(f"bench.survey.recipes.{catalog.FIELD_OF[name]}")
    torch.manual_seed(0)
    model, inputs = getattr(recipes, name)()
    randomize(model, inputs)
    return model, inputs


def export(name: str, file: str) -> Path:
    """Returns a model's plain.pte, xnnpack.pte, model.onnx or eager.npz.

    An exporter can take a minute to refuse a model, so its refusal is cached too.
    """
    path = catalog.folder(name) / file
    refusal = path.with_name(f"{file}.refused")
    if not path.exists() and not refusal.exists():
        from bench.export import cached

        model, inputs = build(name)
        try:
            cached(path, lambda partial: write_file(file, partial, model, inputs))
        except (OSError, MemoryError, ImportError):  # the machine's fault, which may pass
            raise
        except Exception as error:  # the exporters raise every kind
            refusal.write_text(f"{type(error).__name__}: {error}")
    if not path.exists():
        raise ExportError(refusal.read_text())
    return path
