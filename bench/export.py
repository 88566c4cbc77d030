"""Exports models to .pte and ONNX files, cached by a hash of their recipe."""

import hashlib
import importlib.metadata
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bench import held_out, models

CACHE = Path(os.environ.get("WICK_CACHE", Path.home() / ".cache" / "wick"))


def to_pte(program: Any, *, xnnpack: bool, **backend_config: Any) -> Any:
    """Lowers what torch.export.export gave, or a dict of them by method name."""
    from executorch import exir
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner

    edge = exir.to_edge_transform_and_lower(
        program,
        partitioner=[XnnpackPartitioner()] if xnnpack else None,
        compile_config=exir.EdgeCompileConfig(_check_ir_validity=False),
    )
    return edge.to_executorch(exir.ExecutorchBackendConfig(**backend_config))


def recipe_hash(*texts: str) -> str:
    versions = [importlib.metadata.version(name) for name in ("torch", "executorch")]
    return hashlib.sha256("\0".join([*texts, *versions]).encode()).hexdigest()[:12]


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    """Writes under another name first, so that an interrupted export is never reused."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"partial-{os.getpid()}-{path.name}")
        write(partial)
        try:
            partial.rename(path)
        except OSError:
            if not path.is_dir():
                raise
            shutil.rmtree(partial)  # another process has made the same folder meanwhile
    return path


def export(name: str, file: str) -> Path:
    """Returns a benchmark model's plain.pte, xnnpack.pte, model.onnx or eager.npz."""
    is_held_out = name in held_out.MODELS

    def write(path: Path) -> None:
        model, inputs = held_out.build(name) if is_held_out else models.build(name)
        shapes = held_out.dynamic_shapes(name)
        with torch.no_grad():
            if file == "eager.npz":
                np.savez(path, *[x.numpy() for x in inputs], output=model(*inputs).numpy())
            elif file == "model.onnx":
                torch.onnx.export(
                    model, inputs, path, dynamic_shapes=shapes, external_data=False, verbose=False
                )
            else:
                program = torch.export.export(model, inputs, dynamic_shapes=shapes)
                path.write_bytes(to_pte(program, xnnpack=file == "xnnpack.pte").buffer)

    sources = [models.__file__, held_out.__file__] if is_held_out else [models.__file__]
    recipe = recipe_hash(*[Path(source).read_text() for source in sources])
    return cached(CACHE / "models" / recipe / name / file, write)


if __name__ == "__main__":
    for name in sys.argv[1:] or models.MODELS:
        for file in ("eager.npz", "plain.pte", "xnnpack.pte", "model.onnx"):
            print(export(name, file), flush=True)
