"""The model and the session behind each of ExecuTorch's objects."""

import os
import shutil
import time
from pathlib import Path as FilePath
from typing import Any

import torch

from wick import _core
from wick._core import Error, Session, cpu_count, declarations
from wick._model import Model, Path, Source, read_source, thread_count
from wick._turns import Turn
from wick._values import allocate, to_torch
from wick.executorch._metadata import MethodMeta, find_method
from wick.executorch._shared import SharedMemory

_threads = 0  # one for each CPU


def _unsafe_reset_threadpool(num_threads: int) -> None:
    """Sets the threads of the programs that are loaded from now on."""
    global _threads
    _threads = thread_count(num_threads)


def _threadpool_get_thread_count() -> int:
    return _threads or cpu_count()


class Engine:
    """A missing operator or weight is refused at the first use, as in ExecuTorch."""

    def __init__(
        self,
        source: Source,
        data: Source | None,
        etdump: bool = False,
        debug_bytes: int = 0,
        keeps_attributes: bool = False,
    ) -> None:
        if debug_bytes < 0:
            raise Error(f"debug_buffer_size is {debug_bytes}, but must not be negative")
        sources = (read_source(source), *([] if data is None else [read_source(data)]))
        self.has_etdump = etdump
        self._turn = Turn()
        self._shared = SharedMemory()
        self._parameters: dict[str, dict[str, torch.Tensor]] = {}  # by method
        self._loaded: tuple[Model, Session] | str
        start = time.perf_counter_ns()
        try:
            model = Model(sources, _threads, True, (), keeps_attributes=keeps_attributes)
            session = Session(model._program, _threads, allocate)
            self._loaded = model, session
        except Error as refusal:
            self._loaded = str(refusal)
        if etdump and not isinstance(self._loaded, str):
            session.record(time.perf_counter_ns() - start, debug_bytes)
        declared = declarations(sources[0] if isinstance(self._loaded, str) else model._program)
        metas = (MethodMeta(name.decode(errors="replace"), *lists) for name, *lists in declared)
        self.methods = {meta.name(): meta for meta in metas}

    def meta(self, method: str) -> MethodMeta:
        return find_method(self.methods, method)

    def load(self) -> tuple[Model, Session]:
        if isinstance(self._loaded, str):
            raise Error(self._loaded)
        return self._loaded

    def convert(self, method: str, inputs: object) -> tuple[object, ...]:
        values = tuple(inputs) if isinstance(inputs, list | tuple) else (inputs,)
        return self.load()[0]._convert(tuple(map(self._shared.set_apart, values)), method)

    def run(self, method: str, inputs: object, buffers: tuple[object, ...] = ()) -> list[Any]:
        converted = self.convert(method, inputs)
        session = self.load()[1]
        with self._turn:
            outputs = list(map(to_torch, session.run(method, converted, None, None, buffers)))
            self._shared.renew_gradients(method, outputs)
        return outputs

    def hand_out(self, method: str, outputs: list[Any], clone: bool) -> list[Any]:
        """A run's outputs as `clone_outputs` asks for them."""
        if clone:
            return list(outputs)
        model, session = self.load()
        count, first = _core.parameter_count(model._program, method)
        if count:
            self.parameters(method)  # refuses weights that no write reaches
        with self._turn:
            if not self._shared.knows(method):
                self._shared.add(method, session, range(first, first + count), outputs)
            return self._shared.substitute(method, outputs)

    def verify(self, method: str, case: int, rtol: float, atol: float) -> list[Any]:
        session = self.load()[1]
        with self._turn:
            return list(map(to_torch, session.verify(method, case, rtol, atol)))

    def attribute(self, method: str, name: str) -> torch.Tensor:
        """A mutable buffer itself, or a copy of a constant."""
        (tensor,) = self.attributes(method, name).values()
        return tensor

    def attributes(self, method: str, name: str | None = None) -> dict[str, torch.Tensor]:
        session = self.load()[1]
        with self._turn:
            return self._shared.views(session, _core.attributes(session, method, name))

    def runnable_methods(self) -> list[str]:
        return [name for name, method in self.load()[0].methods.items() if not method.refusal]

    def parameters(self, method: str) -> dict[str, torch.Tensor]:
        model, session = self.load()
        with self._turn:
            if method not in self._parameters:
                count, _ = _core.parameter_count(model._program, method)
                found = _core.parameters(session, method, count)
                self._parameters[method] = self._shared.views(session, found)
            return self._parameters[method]

    def forward_backward(
        self, method: str, inputs: object
    ) -> tuple[list[Any], dict[str, torch.Tensor]]:
        """A training method's results and gradients. Its weights are not copied."""
        names, model = self.parameters(method), self.load()[0]
        count, first = _core.parameter_count(model._program, method)
        rest = len(model.methods[method].outputs) - first - count
        outputs = self.run(method, inputs, (None,) * (first + count) + (False,) * rest)
        return outputs[:first], dict(zip(names, outputs[first:], strict=False))

    def write_etdump(self, path: Path, debug_buffer_path: Path | None) -> None:
        session = self.load()[1]
        with self._turn:
            profile, debug_buffer = session.etdump()
        _write_whole(FilePath(path), profile)
        if debug_buffer_path is not None:
            _write_whole(FilePath(debug_buffer_path), debug_buffer)


def _write_whole(path: FilePath, contents: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            if path.exists():
                shutil.copymode(path, partial)  # a private file stays private
            file.write(contents)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
