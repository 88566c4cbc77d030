"""The classes of `executorch.runtime`."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

from wick._model import Path, Source
from wick.executorch import _bindings
from wick.executorch._bindings import ExecuTorchMethod, Verification
from wick.executorch._engine import Engine
from wick.executorch._metadata import MethodMeta


class Method:
    def __init__(self, method: ExecuTorchMethod) -> None:
        self._method = method

    @property
    def metadata(self) -> MethodMeta:
        return self._method.method_meta()

    def execute(self, inputs: Sequence[Any], clone_outputs: bool = True) -> Sequence[Any]:
        return self._method.call(inputs, clone_outputs)


class Program:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._methods: dict[str, Method] = {}

    @property
    def method_names(self) -> set[str]:
        return set(self._engine.methods)

    def metadata(self, method_name: str) -> MethodMeta:
        return self._engine.meta(method_name)

    def load_method(self, name: str) -> Method:
        if name not in self._engine.methods:
            raise KeyError(name)
        if name not in self._methods:
            self._methods[name] = Method(ExecuTorchMethod(self._engine, name))
        return self._methods[name]

    def write_etdump_result_to_file(self, etdump_path: Path, debug_buffer_path: Path) -> None:
        self._engine.write_etdump(etdump_path, debug_buffer_path)


class BackendRegistry:
    @property
    def registered_backend_names(self) -> list[str]:
        return _bindings._get_registered_backend_names()

    def is_available(self, backend_name: str) -> bool:
        return _bindings._is_available(backend_name)


class OperatorRegistry:
    @property
    def operator_names(self) -> set[str]:
        return set(_bindings._get_operator_names())


class Runtime:
    backend_registry = BackendRegistry()
    operator_registry = OperatorRegistry()

    @staticmethod
    @functools.cache
    def get() -> "Runtime":
        return Runtime()

    def load_program(
        self,
        data: Source | BinaryIO,
        *,
        verification: Verification = Verification.InternalConsistency,
        enable_etdump: bool = False,
        debug_buffer_size: int = 0,
        data_path: Path | None = None,
        backend_options: Mapping[str, object] | None = None,
    ) -> Program:
        source = data.read() if hasattr(data, "read") else data
        return Program(
            Engine(source, data_path, enable_etdump, debug_buffer_size, keeps_attributes=True)
        )
