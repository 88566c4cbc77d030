"""Run by test_failures.py with failing_loader.c as the loader: MODE FILE DEVICE."""

import ctypes
import itertools
import sys

import numpy as np

import wick

mode, path, name = sys.argv[1:]
loader = ctypes.CDLL("libvulkan.so.1")
calls_left, failure, largest_binding = (
    ctypes.c_int.in_dll(loader, each) for each in ("calls_left", "failure", "largest_binding")
)
on_cpu = wick.load(path)
x = np.random.default_rng(0).random(on_cpu.methods["forward"].inputs[0].shape, np.float32)
(wanted,) = on_cpu.run(x)


def check(model):
    model.reset()
    np.testing.assert_allclose(model.run(x)[0], wanted, atol=1e-5)


def refusal(work):
    try:
        work()
    except wick.Error as error:
        return str(error)
    raise AssertionError("it did not fail")


def fail_each_call():
    """The validation layers name whatever is still alive when a device is closed."""
    failure.value = -2  # VK_ERROR_OUT_OF_DEVICE_MEMORY
    for index in itertools.count(1):
        calls_left.value, device, model = index, None, None
        try:
            device = wick.Device(name)
            model = wick.load(path, device=device, threads=1)
            check(model)
        except wick.Error as error:
            assert "the GPU has too little memory" in str(error), error
            if model and index % 4 == 0:
                check(model)
        else:
            assert calls_left.value > 0 and index > 40
            return


def lose_the_device():
    model = wick.load(path, device=name)
    check(model)
    failure.value, calls_left.value = -4, 2  # VK_ERROR_DEVICE_LOST, from the next submission
    assert "the GPU was lost" in refusal(lambda: model.run(x))
    assert "the GPU was lost" in refusal(lambda: model.run(x))
    check(wick.load(path, device=name))


def lower_the_limit():
    largest_binding.value = x.nbytes // 2
    assert "the driver's limit" in refusal(lambda: wick.load(path, device=name).run(x))


globals()[mode]()
check(on_cpu)
