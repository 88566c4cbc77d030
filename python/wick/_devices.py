"""Choosing where a model runs."""

import functools

from wick._core import Error, Gpu


class Device:
    """An open GPU, which any number of models may share."""

    def __init__(self, name: str = "vulkan") -> None:
        kind, _, wanted = name.partition(":")
        if kind != "vulkan":
            raise Error(f"device is {name!r}, but must be 'cpu', 'vulkan' or 'vulkan:NAME'")
        self._gpu = Gpu(wanted, b"", 0)


_open = functools.cache(Device)


def gpu_of(device: str | Device) -> Gpu | None:
    if isinstance(device, Device):
        return device._gpu
    return None if device == "cpu" else _open(device)._gpu
