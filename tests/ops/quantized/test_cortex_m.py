"""The cortex_m operators against the reference implementations in ExecuTorch's wheel."""

import numpy as np
import pytest
import torch

import harness
import mlperf_tiny
import wick
from conformance.overloads import registry

mlperf_tiny.import_backend()

SCRATCH = torch.zeros(4, dtype=torch.uint8)
MULTIPLIER = 1_234_567_891


def integers(*shape, dtype=torch.int8):
    limits = torch.iinfo(dtype)
    return torch.randint(limits.min, limits.max + 1, shape).to(dtype)


def image(*shape):
    return harness.channels_last(integers(*shape))


def rounding(channels, shift):
    """The offsets of a convolution, each channel's factor, and the range."""
    multipliers = torch.randint(2**30, 2**31 - 1, (channels,), dtype=torch.int32)
    shifts = torch.randint(shift - 1, shift + 2, (channels,), dtype=torch.int32)
    return 128, -9, multipliers, shifts, -100, 120, SCRATCH


def windows():
    x, bias = image(2, 6, 9, 8), integers(12, dtype=torch.int16).int()
    for padding in [[1, 0], [1, 0, 1, 1]]:  # the references lack dilation, which tests/c has
        geometry = [2, 1], padding, [1, 1]
        yield "quantized_conv2d", x, integers(12, 3, 2, 6), bias, *geometry, *rounding(12, -9)
        depthwise = x, integers(1, 3, 2, 12), bias, *geometry, 2
        yield "quantized_depthwise_conv2d", *depthwise, *rounding(12, -8)
    yield (
        "quantized_conv2d",
        x,
        integers(12, 1, 1, 3),
        None,
        *([1, 1], [0, 0], [1, 1]),
        *rounding(12, -7),
    )
    transposed = x, integers(12, 3, 3, 6), bias, [2, 2], [1, 0], [0, 0], [1, 1]
    yield "quantized_transpose_conv2d", *transposed, *rounding(12, -9), SCRATCH
    yield "quantized_max_pool2d", x, [3, 2], [2, 1], [1, 1], [1, 1], False, 3, 3, -20, 110
    yield "quantized_avg_pool2d", x, [3, 2], [2, 1], [1, 1], False, 3, MULTIPLIER, -4, SCRATCH


def cases():
    torch.manual_seed(0)
    for name, x, *rest in windows():
        yield name, x, *rest
        yield name + "_nhwc", x.movedim(1, -1), *rest
    a, b, channels = image(2, 5, 4, 3), image(2, 5, 4, 3), image(1, 5, 1, 1)
    for other in (b, channels):
        factors = a, 7, 2**30, 0, other, -128, MULTIPLIER, -1
        yield "quantized_add", *factors, -3, MULTIPLIER, -19, -90, 127
        yield "quantized_mul", a, 7, other, -128, -3, MULTIPLIER, -6
    yield "quantized_div", a, 7, b, -2, 5, 17.3
    yield (
        "quantized_div",
        integers(99, dtype=torch.int16),
        0,
        integers(99, dtype=torch.int16),
        0,
        0,
        99.0,
    )
    yield "quantized_activation", a, integers(256)
    yield "minimum", a, channels
    yield "maximum", a, b
    yield "transpose", integers(2, 3, 4, 5), [0, 3, 1, 2]
    for x in (a, integers(2, 5, 4, 3), integers(4, 5)):
        yield "pad", x, [0, 0, 2, 1], [0, 0, 0, 3], -7
    yield "quantize_per_tensor", torch.randn(3, 50), 0.015, 4, -128, 127, torch.int8
    yield "dequantize_per_tensor", a, 0.015, 4, -128, 127, torch.int8
    product = integers(2, 5, 37), 128, integers(2, 7, 37), -20
    yield "quantized_batch_matmul", *product, 6, MULTIPLIER, -9, SCRATCH
    layer, sums = (integers(2, 3, 37), integers(11, 37)), integers(11, dtype=torch.int16).int()
    for bias in [(sums, None), (None, sums), (None, None)]:
        yield "quantized_linear", *layer, *bias, 17, -3, 5, [MULTIPLIER], [-8], 120, -110
    yield "softmax", integers(40, 6) // 4, 1, 0, -128, MULTIPLIER, 23, -248


CASES = list(cases())


def call(name, *args):
    return wick.call(f"cortex_m::{name}.out", *args)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_each_operator_gives_its_references_result(case):
    name, *args = case
    wanted = mlperf_tiny.reference(getattr(torch.ops.cortex_m, name).default, *args)
    assert wanted.unique().numel() > 8
    # That reference takes the softmax in floats, and CMSIS-NN in fixed point.
    harness.assert_close(call(name, *args), wanted, rtol=0, atol=int(name == "softmax"))


def test_every_operator_has_a_case():
    ours = {name for name in registry() if name.startswith("cortex_m::")}
    assert ours == {f"cortex_m::{case[0]}.out" for case in CASES}


@pytest.mark.parametrize(
    ("name", "index", "value", "message"),
    [
        ("quantized_conv2d", 1, integers(12, 3, 2, 4), "channels"),
        ("quantized_conv2d", 3, [0, 1], "stride"),
        ("quantized_conv2d", 8, torch.ones(5, dtype=torch.int32), "multipliers"),
        ("quantized_add", 3, 40, "shift"),
        ("quantized_mul", 1, 128, "zero_point is 128"),
        ("quantized_activation", 1, integers(255), "256"),
        ("quantized_linear", 0, torch.zeros(2, 37), "float32"),
    ],
)
def test_bad_arguments_are_named(name, index, value, message):
    args = list(next(case[1:] for case in CASES if case[0] == name))
    args[index] = value
    with pytest.raises(wick.Error, match=f"cortex_m::{name}.*{message}"):
        call(name, *args)


@pytest.mark.parametrize("name", mlperf_tiny.NAMES)
def test_mlperf_tiny(name):
    x, wanted = mlperf_tiny.cortex_m_sample(name)
    for optimize in (False, True):
        (got,) = wick.load(mlperf_tiny.cortex_m_file(name), optimize=optimize).run(x)
        np.testing.assert_array_equal(got, wanted, strict=True)
