"""Runs files on a GPU: on Mesa's lavapipe, or on the device that WICK_TEST_GPU names."""

import functools
import os
from pathlib import Path

import pytest
import torch

import wick
from harness import Cases, assert_close, export, steps

NAME = os.environ.get("WICK_TEST_GPU", "vulkan:llvmpipe")
ENVIRONMENT = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
}
ON_GPU = " on the GPU"


@functools.cache
def device(avoided=0):
    """`avoided` is as in WICK_VULKAN_AVOID."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {**ENVIRONMENT, "WICK_VULKAN_AVOID": str(avoided)}.items():
            patch.setenv(name, value)
        opened = wick.Device(NAME)
    assert "khronos_validation" in Path("/proc/self/maps").read_text(), "no layer is checking"
    return opened


def devices():
    """With all of the driver's features, and with only the core of Vulkan 1.1."""
    return [device(), device(1)]


def cpu_steps(source, *inputs, **options):
    """The operators of a run that the GPU leaves to the CPU."""
    names = steps(source, *inputs, **{"device": device(), **options})
    return [name for name in names if not name.endswith(ON_GPU)]


def check(
    function,
    *inputs,
    on_cpu=(),
    also=(),
    xnnpack=False,
    dynamic_shapes=None,
    core_too=True,
    **tolerances,
):
    """As harness.check. Just the operators `on_cpu` may run there. Returns the file's path.

    `core_too=False` saves compiling shaders again that use no optional feature.
    """
    path = export(function, *inputs, xnnpack=xnnpack, dynamic_shapes=dynamic_shapes)
    for index, each in enumerate(devices() if core_too else [device()]):
        model = wick.load(path, device=each)
        for given in (inputs, *also, inputs):
            with torch.no_grad():
                assert_close(model.run(*given), function(*given), f"(device {index})", **tolerances)
    assert sorted(set(cpu_steps(path, *inputs))) == sorted(on_cpu)
    return path


def check_cases(cases, **options):
    """As `check`, for a list of (function or module, *inputs) in one export."""
    module = Cases(cases)
    return check(module, *module.inputs, **options)
