"""The names of `executorch.extension.training`, and the saving of trained weights."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from wick import _core
from wick._core import Error
from wick._model import Path, Source
from wick._values import to_buffers, to_input
from wick.executorch._bindings import ExecuTorchModule
from wick.executorch._engine import Engine

Tensors = dict[str, torch.Tensor]


class TrainingModule:
    """Where no method is named, it is the one that ran last, or else "forward"."""

    def __init__(self, module: ExecuTorchModule) -> None:
        if not isinstance(module, ExecuTorchModule):
            raise Error("the module must come from one of wick.executorch's loaders")
        self.model = module
        self._method = "forward"
        self._gradients: dict[str, Tensors] = {}

    def forward_backward(self, method_name: str, inputs: Sequence[Any]) -> list[Any]:
        """Gives the method's own results, of which the first is usually the loss."""
        results, gradients = self.model._engine.forward_backward(method_name, inputs)
        self._method, self._gradients[method_name] = method_name, gradients
        return results

    def named_parameters(self, method_name: str | None = None) -> Tensors:
        """The weights themselves, so a write to them counts in the next run."""
        return dict(self.model._engine.parameters(method_name or self._method))

    def named_gradients(self, method_name: str | None = None) -> Tensors:
        """Those of the last run. Each run makes new ones."""
        method = method_name or self._method
        if method not in self._gradients:
            raise Error(f"{method} has no gradients before forward_backward has run it")
        return self._gradients[method]

    def save_ptd(self, path: Path, method_name: str | None = None) -> None:
        """Saves the parameters with all else that the file names, such as frozen weights."""
        engine, method = self.model._engine, method_name or self._method
        parameters = engine.parameters(method)
        tensors: Tensors = {}
        for each in (*(name for name in engine.runnable_methods() if name != method), method):
            tensors |= engine.attributes(each)
        save_ptd(path, tensors | parameters)


class ExecuTorchSGD:
    """torch.optim.SGD on named tensors. Its options are attributes, and may change."""

    def __init__(
        self,
        named_params: Mapping[str, torch.Tensor],
        lr: float = 0.1,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
    ) -> None:
        self.lr, self.momentum, self.dampening = lr, momentum, dampening
        self.weight_decay, self.nesterov = weight_decay, nesterov
        self._handle = _core.Sgd(tuple(named_params), tuple(map(_in_place, named_params.items())))
        self.step({})  # refuses bad options now

    def step(self, named_gradients: Mapping[str, torch.Tensor]) -> None:
        options = self.lr, self.momentum, self.dampening, self.weight_decay, self.nesterov
        self._handle.step(*_to_named(named_gradients), *options)


get_sgd_optimizer = ExecuTorchSGD


def save_ptd(path: Path, tensors: Mapping[str, Any]) -> None:
    """Writes tensors or arrays as a .ptd file, which replaces an old one only when it is whole."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise Error(f"cannot write {path}: it is not a regular file")
    _core.save_ptd(os.fsencode(path), *_to_named(tensors))


def _load_for_executorch_for_training(path: Path, data_path: Path | None = None) -> TrainingModule:
    return _load(path, data_path)


def _load_for_executorch_for_training_from_buffer(
    buffer: bytes, data_map_buffer: bytes | None = None
) -> TrainingModule:
    return _load(buffer, data_map_buffer)


def _load(source: Source, data: Source | None) -> TrainingModule:
    return TrainingModule(ExecuTorchModule(Engine(source, data, keeps_attributes=True)))


def _to_named(tensors: Mapping[str, Any]) -> tuple[tuple[str, ...], tuple[object, ...]]:
    values = (to_input(value, index, None) for index, value in enumerate(tensors.values()))
    return tuple(tensors), tuple(values)


def _in_place(item: tuple[str, Any]) -> object:
    name, value = item
    try:
        return to_buffers([value.detach() if isinstance(value, torch.Tensor) else value])[0]
    except Error:
        raise Error(f'"{name}" must be a tensor on the CPU that can be written in place') from None
