"""The model and the session behind each of ExecuTorch's objects."""

import os
import time
from pathlib import Path as FilePath
from typing import Any

import numpy as np
import torch

from wick._core import Error, Session, declarations
from wick._model import Model, Path, Source, read_source, thread_count
from wick._turns import Turn
from wick._values import allocate, describe, to_torch
from wick.executorch._metadata import MethodMeta, find_method

_threads = 0  # one for each CPU


def _unsafe_reset_threadpool(num_threads: int) -> None:
    """Sets the threads of the programs that are loaded from now on."""
    global _threads
    _threads = thread_count(num_threads)


def _threadpool_get_thread_count() -> int:
    return _threads or os.cpu_count() or 1


class _StateView(np.ndarray[Any, Any]):
    owner: Session  # whose memory this is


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
        return self.load()[0]._convert(values, method)

    def run(self, method: str, inputs: object) -> list[Any]:
        converted = self.convert(method, inputs)
        session = self.load()[1]
        with self._turn:
            return list(map(to_torch, session.run(method, converted)))

    def verify(self, method: str, case: int, rtol: float, atol: float) -> list[Any]:
        session = self.load()[1]
        with self._turn:
            return list(map(to_torch, session.verify(method, case, rtol, atol)))

    def attribute(self, method: str, name: str) -> torch.Tensor:
        """A mutable buffer itself, or a copy of a constant."""
        session = self.load()[1]
        with self._turn:
            description, memory = session.attribute(list(self.methods).index(method), name)
        info: Any = describe(description)
        buffer = bytearray(memory) if memory.readonly else memory
        view = _StateView(info.shape, info.dtype, buffer, 0, description[2])
        view.owner = session
        tensor: torch.Tensor = to_torch(view)
        return tensor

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
        partial.write_bytes(contents)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
