"""Loading and running."""

import operator
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from threading import Event
from types import MappingProxyType
from typing import Any, Literal, Self, TypeAlias

from wick import _core
from wick._core import Error, Program
from wick._devices import Device, open_device
from wick._session import Session
from wick._turns import Turn
from wick._values import Method, allocate, describe, to_buffers, to_inputs, with_buffers

Path: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Path | bytes | bytearray | memoryview
Precision: TypeAlias = Literal["exact", "half"]


class Model:
    """What `load` returns. Any number of threads may run it; if it has state, they take turns."""

    def __init__(
        self,
        sources: tuple[tuple[bytes, bool], ...],
        threads: int,
        optimize: bool,
        libraries: tuple[bytes, ...],
        memory_limit: int = 0,
        mmap: bool = False,
        keeps_attributes: bool = False,
        precision: Precision = "exact",
        device: str | Device = "cpu",
    ) -> None:
        self._precision = check_precision(precision)
        self._device, self._open_device = device, open_device(device)
        program = Program(
            sources,
            threads,
            optimize,
            libraries,
            allocate,
            memory_limit,
            mmap,
            keeps_attributes,
            precision == "half",
            None if self._open_device is None else self._open_device._gpu,
        )
        self._handle: Program | None = program
        self._source, *self._data = (
            os.path.abspath(os.fsdecode(each)) if is_path else each for each, is_path in sources
        )
        ops = tuple(map(os.fsdecode, libraries))
        self._options = threads or None, optimize, ops, memory_limit or None, mmap
        # Runs that never overlap all get the same session, and so the same state.
        self._turn = Turn() if program.has_state() else None
        self._methods = {
            name.decode(errors="replace"): Method(
                tuple(map(describe, inputs)),
                tuple(map(describe, outputs)),
                tuple(each.decode(errors="replace") for each in state),
                refusal,
            )
            for name, inputs, outputs, state, refusal in program.methods()
        }

    @property
    def _program(self) -> Program:
        program = self._handle
        if program is None:
            raise Error("the model is closed")
        return program

    def close(self) -> None:
        """Frees the model's memory and threads, as soon as no run, session or LLM uses it."""
        self._handle = self._open_device = None
        self._source, self._data = b"", []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle is a call of `load`, so it opens in every later release. It has no state."""
        # Without the defaults, it opens in the releases before those arguments too.
        needed = 2 if self._device != "cpu" else int(self._precision != "exact")
        later = (self._precision, self._device)[:needed]
        return load, (self._source, self._data, *self._options, *later), self._digests()

    def __setstate__(self, digests: Mapping[str, int]) -> None:
        """Refuses files that are not those of the model that was pickled."""
        for path, digest in self._digests().items():
            if digest != digests[path]:
                raise Error(
                    f"{path} has changed since the pickled model was loaded from it; "
                    "load it again, or load from bytes, which a pickle holds"
                )

    def _digests(self) -> dict[str, int]:
        program, sources = self._program, enumerate([self._source, *self._data])
        return {each: program.digest(i) for i, each in sources if isinstance(each, str)}

    @property
    def methods(self) -> Mapping[str, Method]:
        """The methods by name, in file order."""
        return MappingProxyType(self._methods)

    @property
    def precision(self) -> Precision:
        """As it was given to `load`."""
        return self._precision

    @property
    def device(self) -> str | Device:
        """As it was given to `load`."""
        return self._device

    def run(
        self,
        *inputs: object,
        method: str = "forward",
        seed: int | None = None,
        cancel: Event | None = None,
        out: Sequence[object] = (),
    ) -> list[Any]:
        """Runs a method on NumPy arrays, DLPack tensors and scalars.

        Returns new NumPy arrays and scalars. `seed` restarts the random numbers. Setting
        `cancel` ends the run with an Error. `out` has an array to write each output to, or None.
        """
        converted, buffers = self._convert(inputs, method), to_buffers(out)
        if self._turn is None:
            return with_buffers(self._program.run(method, converted, seed, cancel, buffers), out)
        with self._turn:
            return with_buffers(self._program.run(method, converted, seed, cancel, buffers), out)

    def reset(self) -> None:
        """Returns the mutable buffers, such as a key-value cache, to their first values."""
        if self._turn is not None:
            with self._turn:
                self._program.reset()

    def session(self) -> Session:
        """Opens a stream of runs with state of its own, which shares this model's weights."""
        threads, _, _, memory_limit, _ = self._options
        handle = _core.Session(self._program, threads or 0, allocate, memory_limit or 0)
        return Session(handle, self._methods)

    def _convert(self, inputs: tuple[object, ...], method: str) -> tuple[object, ...]:
        return to_inputs(inputs, self._methods.get(method))


def load(
    path_or_bytes: Source,
    data: Source | Iterable[Source] | None = None,
    threads: int | None = None,
    optimize: bool = True,
    ops: Path | Iterable[Path] | None = None,
    memory_limit: int | None = None,
    mmap: bool = False,
    precision: Precision = "exact",
    device: str | Device = "cpu",
) -> Model:
    """Loads a .pte file and compiles it for this CPU.

    Files are read now, and may then be changed or removed. With `mmap` they are mapped instead,
    and must not be written while the model lives. `data` is one or several .ptd files with
    external weights. `threads` defaults to one for each CPU. `ops` is one or several shared
    libraries of operators, which come before the built-in ones.
    `memory_limit` is the most bytes that the model may take, and as many each run.
    `precision="half"` allows 16-bit weights, KV caches and products, for speed and memory.
    `device="vulkan"` runs it on a GPU.
    """
    if memory_limit is not None and not 1 <= memory_limit <= sys.maxsize:
        raise Error(f"memory_limit is {memory_limit}, but must be a number of bytes, or None")
    if isinstance(data, str | os.PathLike | bytes | bytearray | memoryview):
        data = [data]
    sources = tuple(map(read_source, [path_or_bytes, *(data or [])]))
    return Model(
        sources,
        thread_count(threads),
        optimize,
        library_paths(ops),
        memory_limit or 0,
        mmap,
        precision=precision,
        device=device,
    )


load.__module__ = "wick"  # what a pickle names


def as_model(
    model: Source | Model,
    precision: Precision | None,
    threads: int | None = None,
    mmap: bool = False,
    device: str | Device | None = None,
) -> Model:
    """Loads a file. A `Model` keeps its precision and device, and is refused for others."""
    if not isinstance(model, Model):
        return load(
            model,
            threads=threads,
            mmap=mmap,
            precision="exact" if precision is None else precision,
            device="cpu" if device is None else device,
        )
    if device is not None and device != model.device:
        raise Error(
            f"device is {device!r}, but the model was loaded for {model.device!r}; "
            "give the device to wick.load"
        )
    if precision is not None and check_precision(precision) != model.precision:
        raise Error(
            f"precision is {precision!r}, but the model was loaded with {model.precision!r}; "
            "give the precision to wick.load"
        )
    return model


def check_precision(precision: Precision) -> Precision:
    if precision not in ("exact", "half"):
        raise Error(f"precision is {precision!r}, but must be 'exact' or 'half'")
    return precision


def library_paths(ops: Path | Iterable[Path] | None) -> tuple[bytes, ...]:
    paths = [ops] if isinstance(ops, str | os.PathLike) else ops or []
    return tuple(os.path.abspath(encode_path(path)) for path in paths)


def thread_count(threads: int | None) -> int:
    if threads is not None and not 1 <= threads <= 256:
        raise Error(
            f"threads is {threads}, but must be from 1 to 256, or None for one for each CPU"
        )
    return threads or 0


def whole(name: str, value: int, least: int, most: int) -> int:
    if not least <= operator.index(value) <= most:
        raise Error(f"{name} is {value}, but must be from {least} to {most}")
    return operator.index(value)


def encode_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise Error(f"the path {os.fspath(path)!r} has a null character")
    return encoded


def read_source(source: Source) -> tuple[bytes, bool]:
    if isinstance(source, str | os.PathLike):
        return encode_path(source), True
    # Contents are checked once, so any that could change later are copied.
    return (source if isinstance(source, bytes) else memoryview(source).tobytes()), False
