"""Calling one operator, with no model."""

import functools
import os
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from wick._core import Caller
from wick._model import Path, library_paths, thread_count
from wick._values import allocate, dtype_code, to_input

# c10's numbers, which PyTorch does not show to Python.
_TORCH_ENUMS = {
    "torch.strided": 0,
    "torch.contiguous_format": 0,
    "torch.preserve_format": 1,
    "torch.channels_last": 2,
    "torch.channels_last_3d": 3,
}


def call(
    name: str,
    *args: object,
    dtype: object = None,
    threads: int | None = None,
    seed: int | None = None,
    ops: Path | Iterable[Path] | None = None,
) -> list[Any]:
    """Runs the operator that a file would call `name`, such as "aten::add.out".

    `args` are all those of its schema but the outputs. `dtype` is for outputs whose dtype the
    arguments leave open: that of the first, or a list. Returns new NumPy arrays and scalars.
    """
    values = [_to_argument(arg, index) for index, arg in enumerate(args)]
    dtypes = dtype if isinstance(dtype, list | tuple) else [] if dtype is None else [dtype]
    codes = [None if each is None else dtype_code(each) for each in dtypes]
    libraries = library_paths(ops)
    builds = tuple(os.stat(path).st_ino for path in libraries if os.path.exists(path))
    idle = _idle_callers(threads, libraries, builds, os.environ.get("WICK_CPU"))
    try:
        caller = idle.pop()
    except IndexError:
        caller = Caller(thread_count(threads), libraries, allocate)
    try:
        outputs = caller.call(name, values, codes, seed)
    finally:
        idle.append(caller)
    return [output[0] if isinstance(output, tuple) else output for output in outputs]


@functools.lru_cache(maxsize=8)
def _idle_callers(*settings: object) -> list[Caller]:
    """Callers are kept for their threads. Calls that overlap each take their own."""
    return []


def _to_argument(value: object, index: int) -> object:
    if isinstance(value, list | tuple):
        return [to_input(item, index, None) for item in value]
    torch = sys.modules.get("torch")
    if isinstance(value, np.dtype | type) or (torch and isinstance(value, torch.dtype)):
        return dtype_code(value)
    if torch and isinstance(value, torch.memory_format | torch.layout):
        value = _TORCH_ENUMS.get(str(value), value)
    return to_input(value, index, None)
