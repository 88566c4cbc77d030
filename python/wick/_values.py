"""Converts between the caller's values and those of the extension."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

from wick._core import DTYPE_NAMES, Error


@dataclass(frozen=True)
class TensorInfo:
    """A tensor as exported. A dynamic size stands at its upper bound."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]


# A scalar input or output is described by the value that it was exported with.
Info: TypeAlias = TensorInfo | int | float | str | None


@dataclass(frozen=True)
class Method:
    """A TensorInfo for each tensor, and the exported value of each scalar."""

    inputs: tuple[Info, ...]
    outputs: tuple[Info, ...]
    state: tuple[str, ...] = ()  # the mutable buffers that the file names
    refusal: str | None = None  # why Wick cannot run it


_DTYPES: dict[int, np.dtype[Any]] = {
    code: np.dtype(getattr(ml_dtypes, name, name))
    for code, name in enumerate(DTYPE_NAMES)
    if name and (hasattr(ml_dtypes, name) or name in np.sctypeDict)
}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}
_NUMBER_KINDS = {bool: "biufcV", int: "iufcV", float: "fcV", complex: "c"}  # V is ml_dtypes'


def describe(description: Any) -> Info:
    if not isinstance(description, tuple):
        scalar: Info = description
        return scalar
    code, shape, _ = description
    return TensorInfo(_numpy_dtype(code), shape)


def _numpy_dtype(code: int) -> np.dtype[Any]:
    if code not in _DTYPES:
        raise Error(f"{DTYPE_NAMES[code]} needs a later ml_dtypes")
    return _DTYPES[code]


def allocate(code: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> object:
    return np.ndarray(shape, _numpy_dtype(code), None, 0, strides)


def to_torch(value: Any) -> Any:
    """An array as a PyTorch tensor over the same memory, and anything else as it is."""
    if not isinstance(value, np.ndarray):
        return value
    import torch

    if not hasattr(ml_dtypes, value.dtype.name):
        return torch.from_numpy(value)
    return torch.from_numpy(value.view(f"i{value.itemsize}")).view(getattr(torch, value.dtype.name))


def dtype_code(dtype: Any) -> int:
    """PyTorch's number for a NumPy or PyTorch dtype."""
    name = str(dtype)
    try:
        name = name.removeprefix("torch.") if name.startswith("torch.") else np.dtype(dtype).name
        return DTYPE_NAMES.index(name)
    except (TypeError, ValueError):
        raise Error(f"{name} is not a dtype that Wick has") from None


def to_input(value: Any, index: int, wanted: Info) -> object:
    if isinstance(value, np.ndarray):
        return _from_array(value, index)
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        return _from_torch(torch, value, index)
    if isinstance(value, np.generic):
        if isinstance(wanted, TensorInfo):
            return _from_array(np.asarray(value), index)
        value = value.item()
    if isinstance(wanted, TensorInfo) and wanted.shape == () and type(value) in _NUMBER_KINDS:
        return _from_array(_number_as_array(value, index, wanted.dtype), index)
    if type(value) is int and isinstance(wanted, float) and value == wanted:
        return wanted
    if value is None or isinstance(value, int | float | str):
        return value
    if hasattr(value, "__dlpack__"):
        return _from_dlpack(value, index)
    raise Error(
        f"input {index} is a {type(value).__name__}, but must be an array, a tensor or a scalar"
    )


def to_inputs(inputs: tuple[object, ...], method: Method | None) -> tuple[object, ...]:
    if method is None or len(method.inputs) != len(inputs):
        return (None,) * len(inputs)  # the runtime words these refusals
    return tuple(map(to_input, inputs, range(len(inputs)), method.inputs))


def to_buffers(out: Sequence[object]) -> tuple[object, ...]:
    if not isinstance(out, list | tuple):
        raise Error(f"out is a {type(out).__name__}, but must be a list, even for one output")
    return tuple(map(_to_buffer, out, range(len(out)))) if out else ()


def with_buffers(outputs: list[Any], out: Sequence[object]) -> list[Any]:
    """Puts the caller's buffers in the places of the outputs that went to them."""
    for index, buffer in enumerate(out):
        if buffer is not None:
            outputs[index] = buffer
    return outputs


def _to_buffer(value: Any, index: int) -> object:
    """Unlike an input, it is never copied, since the copy would get the output."""
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        if value.numel() == 0:  # whose null address would mean that there is no buffer
            return _to_buffer(np.empty(value.shape, _numpy_dtype(dtype_code(value.dtype))), index)
        is_plain = not (value.requires_grad or value.is_conj() or value.is_neg())
        if (
            is_plain
            and value.layout == torch.strided
            and value.is_cpu
            and value.data_ptr() % value.itemsize == 0
        ):
            return torch.to_dlpack(value)
    elif isinstance(value, np.ndarray):
        places = (value.__array_interface__["data"][0], *value.strides)
        is_aligned = all(place % max(value.itemsize, 1) == 0 for place in places)
        if value.flags.writeable and is_aligned and value.dtype in _CODES:
            return value, _CODES[value.dtype]
    if value is None:
        return None
    raise Error(
        f"output buffer {index} must be a NumPy array that is writable, aligned and in native "
        "byte order, or a plain PyTorch tensor on the CPU that needs no gradient"
    )


def _from_array(array: np.ndarray[Any, Any], index: int) -> object:
    code = _CODES.get(array.dtype)
    if code is not None:
        return array, code
    if not array.dtype.isnative:
        return _from_array(array.astype(array.dtype.newbyteorder("=")), index)
    raise Error(f"input {index} has dtype {array.dtype}, which no model takes")


def _number_as_array(number: Any, index: int, dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    """Takes the wanted dtype unless that would drop a fraction or an imaginary part."""
    if dtype.kind not in _NUMBER_KINDS[type(number)]:
        return np.asarray(number)
    try:
        return np.asarray(number, dtype)
    except (OverflowError, TypeError):
        raise Error(f"input {index} is {number}, which does not fit in {dtype}") from None


def _from_torch(torch: Any, tensor: Any, index: int) -> object:
    """Tensor.__dlpack__ is slower, refuses tensors with gradients, and drops a lazy negation."""
    if not tensor.is_cpu:
        raise Error(f"input {index} is on device {tensor.device}, but must be on the CPU")
    try:
        tensor = tensor.resolve_conj().resolve_neg()
        if tensor.data_ptr() % tensor.itemsize:
            tensor = tensor.clone()
        return torch.to_dlpack(tensor)
    except (BufferError, RuntimeError) as cause:
        raise Error(f"input {index} must be a dense tensor on the CPU") from cause


def _from_dlpack(value: Any, index: int) -> object:
    try:
        try:
            return value.__dlpack__(max_version=(1, 0))
        except TypeError:  # a producer from before DLPack 1
            return value.__dlpack__()
    except BufferError as cause:
        raise Error(f"input {index} cannot be read through DLPack: {cause}") from cause
