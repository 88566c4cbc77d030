"""Holding a file to the module that it was exported from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from wick._core import Error
from wick._model import Model, Precision, Source, as_model
from wick._values import to_torch


@dataclass(frozen=True)
class Difference:
    """One output against eager. A NaN or infinity on one side alone is an infinite error."""

    max_error: float
    mean_error: float
    relative_error: float  # `max_error` over eager's largest finite magnitude
    worst_index: tuple[int, ...]


def compare(
    module: Callable[..., Any],
    pte: Source | Model,
    inputs: Sequence[Any],
    method: str = "forward",
    precision: Precision | None = None,
) -> list[Difference]:
    """Runs `module` in PyTorch eager and `pte` in Wick, and gives each output's error.

    `inputs` are the module's arguments, nested as for its export. `precision` is as for `load`;
    a `Model` has its own.
    """
    import torch
    from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

    model = as_model(pte, precision)
    arguments = tree_map(to_torch, inputs if isinstance(inputs, list | tuple) else [inputs])
    actual = model.run(*tree_leaves(arguments), method=method)
    with torch.no_grad():
        function = module if method == "forward" else getattr(module, method, module)
        copies = tree_map_only(torch.Tensor, torch.clone, arguments)  # which it may write to
        expected = tree_leaves(function(*copies))
    if len(actual) != len(expected):
        raise Error(f"the file gives {len(actual)} outputs, but the module gives {len(expected)}")
    return list(map(_difference, map(to_torch, actual), expected, range(len(actual))))


def _difference(actual: Any, expected: Any, index: int) -> Difference:
    import torch

    if any(each is None or isinstance(each, str) for each in (actual, expected)):
        if type(actual) is not type(expected) or actual != expected:
            raise Error(f"output {index} is {actual!r} in the file, but {expected!r} in the module")
        return Difference(0.0, 0.0, 0.0, ())
    ours, theirs = (
        each if torch.is_tensor(each) else torch.tensor(each, dtype=torch.float64)
        for each in (actual, expected)
    )
    if ours.shape != theirs.shape:
        raise Error(
            f"output {index} has shape {list(ours.shape)} in the file, "
            f"but {list(theirs.shape)} in the module"
        )
    if ours.numel() == 0:
        return Difference(0.0, 0.0, 0.0, ())
    differs = ours != theirs if ours.dtype == theirs.dtype == torch.int64 else None
    wide = torch.complex128 if ours.is_complex() or theirs.is_complex() else torch.float64
    ours, theirs = ours.to(wide), theirs.to(wide)
    errors = (ours - theirs).abs().nan_to_num(torch.inf, torch.inf)
    errors[(ours == theirs) | (ours.isnan() & theirs.isnan())] = 0
    if differs is not None:  # float64 cannot tell large neighbours apart
        errors = torch.maximum(errors, differs)
    largest, scale = errors.max(), theirs.abs().nan_to_num(0, 0).max()
    worst = torch.unravel_index(errors.argmax(), errors.shape) if errors.dim() else ()
    relative = float(largest / scale) if largest else 0.0
    return Difference(float(largest), float(errors.mean()), relative, tuple(map(int, worst)))
