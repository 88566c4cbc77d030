"""The classes and functions of ExecuTorch's `portable_lib`.

Files are always checked whole, so `program_verification` changes nothing. Neither do options for
back ends, which Wick does not use.
"""

import enum
import functools
from collections.abc import Mapping
from typing import Any

import torch

from wick._core import Error, declarations, operators
from wick._model import Path, Source, read_source
from wick.executorch._engine import Engine
from wick.executorch._metadata import MethodMeta


class Verification(enum.Enum):
    Minimal = 0
    InternalConsistency = 1


class _Loaded:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def method_meta(self, method_name: str) -> MethodMeta:
        return self._engine.meta(method_name)

    def has_etdump(self) -> bool:
        return self._engine.has_etdump

    def write_etdump_result_to_file(
        self, path: Path, debug_buffer_path: Path | None = None
    ) -> None:
        self._engine.write_etdump(path, debug_buffer_path)


class ExecuTorchModule(_Loaded):
    def method_names(self) -> list[str]:
        return list(self._engine.methods)

    def run_method(
        self, method_name: str, inputs: Any = (), clone_outputs: bool = True
    ) -> list[Any]:
        outputs = self._engine.run(method_name, inputs)
        return self._engine.hand_out(method_name, outputs, clone_outputs)

    def forward(self, inputs: Any = (), clone_outputs: bool = True) -> list[Any]:
        return self.run_method("forward", inputs, clone_outputs)

    __call__ = forward


class ExecuTorchMethod:
    def __init__(self, engine: Engine, name: str) -> None:
        self._meta = engine.meta(name)
        self._engine, self._name = engine, name
        self._inputs: list[Any] = []
        self._outputs: list[Any] | None = None
        engine.load()

    def set_inputs(self, inputs: Any) -> None:
        values = inputs if isinstance(inputs, list | tuple) else [inputs]
        self._engine.convert(self._name, values)  # refuses now what no method takes
        # ExecuTorch copies them too, so that later changes to them do not count.
        self._inputs = [each.detach().clone() if torch.is_tensor(each) else each for each in values]

    def execute(self) -> None:
        self._outputs = self._engine.run(self._name, self._inputs)

    def get_outputs(self, clone_outputs: bool = True) -> list[Any]:
        if self._outputs is None:
            raise Error(f"{self._name} has no outputs before it has run")
        return self._engine.hand_out(self._name, self._outputs, clone_outputs)

    def call(self, inputs: Any = (), clone_outputs: bool = True) -> list[Any]:
        outputs = self._outputs = self._engine.run(self._name, inputs)
        return self._engine.hand_out(self._name, outputs, clone_outputs)

    __call__ = call

    def method_meta(self) -> MethodMeta:
        return self._meta

    def get_attribute(self, name: str) -> torch.Tensor:
        return self._engine.attribute(self._name, name)


class ExecuTorchProgram(_Loaded):
    def num_methods(self) -> int:
        return len(self._engine.methods)

    def get_method_name(self, method_index: int) -> str:
        if not 0 <= method_index < self.num_methods():
            raise Error(f"there is no method {method_index}; the file has {self.num_methods()}")
        return list(self._engine.methods)[method_index]

    def load_method(self, method_name: str) -> ExecuTorchMethod:
        return ExecuTorchMethod(self._engine, method_name)


class BundledModule:
    def __init__(self, buffer: bytes) -> None:
        self._buffer = bytes(buffer)
        declarations(read_source(buffer))  # refuses a damaged file now

    @functools.cached_property
    def _engine(self) -> Engine:
        """A bundle that is only handed on to a module is not compiled twice."""
        return Engine(self._buffer, None)

    def verify_result_with_bundled_expected_output(
        self, method_name: str, testset_idx: int, rtol: float = 1e-5, atol: float = 1e-8
    ) -> list[Any]:
        return self._engine.verify(method_name, testset_idx, rtol, atol)


def _load_for_executorch(
    program_path: Path,
    data_path: Path | None = None,
    enable_etdump: bool = False,
    debug_buffer_size: int = 0,
    program_verification: Verification = Verification.InternalConsistency,
) -> ExecuTorchModule:
    return ExecuTorchModule(Engine(program_path, data_path, enable_etdump, debug_buffer_size))


def _load_for_executorch_from_buffer(
    buffer: bytes,
    data_map_buffer: bytes | None = None,
    enable_etdump: bool = False,
    debug_buffer_size: int = 0,
    program_verification: Verification = Verification.InternalConsistency,
) -> ExecuTorchModule:
    return ExecuTorchModule(Engine(buffer, data_map_buffer, enable_etdump, debug_buffer_size))


def _load_bundled_program_from_buffer(buffer: bytes, non_const_pool_size: int = 0) -> BundledModule:
    return BundledModule(buffer)


def _load_for_executorch_from_bundled_program(
    module: BundledModule,
    data_map_buffer: Source | None = None,
    enable_etdump: bool = False,
    debug_buffer_size: int = 0,
) -> ExecuTorchModule:
    engine = Engine(module._buffer, data_map_buffer, enable_etdump, debug_buffer_size)
    return ExecuTorchModule(engine)


def _load_program(
    path: Path,
    enable_etdump: bool = False,
    debug_buffer_size: int = 0,
    program_verification: Verification = Verification.Minimal,
    data_path: Path | None = None,
    backend_options: Mapping[str, object] | None = None,
) -> ExecuTorchProgram:
    return ExecuTorchProgram(
        Engine(path, data_path, enable_etdump, debug_buffer_size, keeps_attributes=True)
    )


def _load_program_from_buffer(
    buffer: bytes,
    enable_etdump: bool = False,
    debug_buffer_size: int = 0,
    program_verification: Verification = Verification.Minimal,
    data_path: Path | None = None,
    backend_options: Mapping[str, object] | None = None,
) -> ExecuTorchProgram:
    return ExecuTorchProgram(
        Engine(buffer, data_path, enable_etdump, debug_buffer_size, keeps_attributes=True)
    )


def _get_operator_names() -> list[str]:
    return [name for name, _, _ in operators()]


def _get_registered_backend_names() -> list[str]:
    return ["XnnpackBackend", "VulkanBackend"]


def _is_available(backend_name: str) -> bool:
    return backend_name in _get_registered_backend_names()
