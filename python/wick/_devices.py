"""Choosing where a model runs."""

import sys
import weakref
from dataclasses import dataclass
from typing import Any

from wick import _core
from wick._core import Error, Gpu


@dataclass(frozen=True)
class DeviceInfo:
    """A GPU, as `wick devices` describes it."""

    device: str  # what to give as `device`
    name: str
    type: str
    memory_bytes: int
    lacks: str | None  # what keeps Wick from using it


def devices() -> list[DeviceInfo]:
    """The GPUs that Vulkan has. There are none without a loader or a driver."""
    return [DeviceInfo(f"vulkan:{index}", *rest) for index, *rest in _core.gpus()]


def _names_gpu(name: object) -> bool:
    return isinstance(name, str) and name.partition(":")[0] == "vulkan" and "\0" not in name


class Device:
    """An open GPU, which any number of models may share.

    `pipeline_cache` is what an earlier `Device` gave, and is ignored if it does not fit.
    `memory_limit` is the most bytes to take from the driver.
    """

    def __init__(
        self,
        name: str = "vulkan",
        pipeline_cache: bytes | None = None,
        memory_limit: int | None = None,
    ) -> None:
        if not _names_gpu(name):
            raise Error(f"name is {name!r}, but a GPU's must be 'vulkan' or 'vulkan:NAME'")
        if not isinstance(pipeline_cache, bytes | bytearray | memoryview | None):
            raise Error(
                f"pipeline_cache is of type {type(pipeline_cache).__name__}, but must be the bytes"
                " that Device.pipeline_cache() gave"
            )
        if memory_limit is not None and not 1 <= memory_limit <= sys.maxsize:
            raise Error(f"memory_limit is {memory_limit}, but must be a number of bytes, or None")
        self._name, self._memory_limit = name, memory_limit
        self._gpu = Gpu(name.partition(":")[2], bytes(pipeline_cache or b""), memory_limit or 0)

    @property
    def info(self) -> DeviceInfo:
        index, *rest = self._gpu.about()
        return DeviceInfo(f"vulkan:{index}", *rest)

    def pipeline_cache(self) -> bytes:
        """The pipelines that runs have compiled so far."""
        return self._gpu.pipeline_cache()

    def __reduce__(self) -> tuple[Any, ...]:
        return Device, (self._name, None, self._memory_limit)


Device.__module__ = "wick"  # what a pickle names
_open: weakref.WeakValueDictionary[str, Device] = weakref.WeakValueDictionary()


def open_device(device: str | Device) -> Device | None:
    """Models that give the same name share a device, until it is lost or they are all gone."""
    if isinstance(device, Device):
        return device
    if device == "cpu":
        return None
    if not _names_gpu(device):
        raise Error(f"device is {device!r}, but must be 'cpu', 'vulkan' or 'vulkan:NAME'")
    found = _open.get(device)
    if found is None or not found._gpu.is_usable():
        found = _open[device] = Device(device)
    return found
