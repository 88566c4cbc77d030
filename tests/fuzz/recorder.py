"""Keeps what the Python tests load and call, as seeds for the fuzzers."""

import collections
import os
from pathlib import Path

import torch
from seeds import save

import wick
from wick._values import dtype_code

LARGEST_FILE = 1 << 20
MOST_ELEMENTS = 2000
MOST_WRITTEN_ELEMENTS = 12
CALLS_OF_A_KIND = 1


def _tensor(x):
    if x.numel() > MOST_ELEMENTS:
        raise ValueError("too large for a seed")
    parts = torch.view_as_real(x.resolve_conj()) if x.is_complex() else x
    numbers = parts.detach().to(torch.float64 if parts.is_floating_point() else torch.int64)
    numbers = numbers.flatten().tolist()
    is_range = len(numbers) > MOST_WRITTEN_ELEMENTS
    elements = ["~", min(numbers), max(numbers)] if is_range else ["=", *numbers]
    words = [f"{each:#.4g}" if isinstance(each, float) else each for each in elements]
    return " ".join(map(str, ["{ input", _dtype(x.dtype), *x.shape, *words, "}"]))


def _dtype(dtype):
    return wick._core.DTYPE_NAMES[dtype_code(dtype)]


def _argument(value):
    if torch.is_tensor(value):
        return _tensor(value)
    if isinstance(value, list | tuple):
        return " ".join(["[", *map(_argument, value), "]"])
    if isinstance(value, torch.dtype):
        return str(dtype_code(value))
    if isinstance(value, str):
        return f"'{value}"
    return str(value) if isinstance(value, int | float) else "None"


def install(folder):
    program, call, seen = wick._model.Program, wick.call, collections.Counter()

    def recording_program(sources, *options):
        loaded = program(sources, *options)
        source, is_path = sources[0]
        if (os.path.getsize(source) if is_path else len(source)) <= LARGEST_FILE:
            save(folder / "files", Path(os.fsdecode(source)).read_bytes() if is_path else source)
        return loaded

    def recording_call(name, *args, **options):
        outputs = call(name, *args, **options)
        is_tensor = torch.is_tensor
        kind = (
            name,
            *((x.dtype.is_floating_point, x.dim()) if is_tensor(x) else type(x) for x in args),
        )
        if seen[kind] < CALLS_OF_A_KIND:
            dtypes = [_dtype(x.dtype) for x in outputs if hasattr(x, "dtype")]
            try:
                line = " ".join([name, *map(_argument, args), "->", *dtypes])
            except (ValueError, RuntimeError):
                return outputs
            seen[kind] += 1
            save(folder / "calls", f"{line}\n".encode())
        return outputs

    wick._model.Program, wick.call = recording_program, recording_call
