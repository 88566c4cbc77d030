"""A blob's integer nodes give the bytes of ExecuTorch with XNNPACK on x86."""

import platform

import numpy as np
import pytest
import torch
from executorch.extension.pybindings import portable_lib
from torch import nn

import harness
from harness import sample
from quantized_harness import Int8Weights, Static, is_left_to_kernels, static

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="XNNPACK rounds otherwise")


def layer(module, *shape, bias=1, **options):
    module.bias.data *= bias
    return static(Int8Weights(module, **options), sample(*shape) + 0.7)


def all_pairs(function, **options):
    ramp = torch.linspace(-1, 1, 256).expand(1, 1, 256, 256)
    return static(function, (ramp * 3.1 + 1).contiguous(), (ramp.mT * 1.7).contiguous(), **options)


class Residual(nn.Module):
    def __init__(self, x):
        super().__init__()
        self.conv = Static(Int8Weights(nn.Conv2d(16, 16, 1)), x)

    def forward(self, x, other):
        return (self.conv(x) + other).relu()


def mean(x):
    return x.mean((2, 3), keepdim=True)


def test_integer_nodes_give_executorchs_bytes():
    """Another rule changes about one value in 50,000, or only ties, so the tensors are large."""
    x, other = sample(2, 1, 16, 90, 90)
    cases = {
        "3x3": layer(nn.Conv2d(16, 48, 3, padding=1), 1, 16, 90, 90),
        "pointwise": layer(nn.Conv2d(5, 70, 1), 1, 5, 90, 90, per_channel=False),
        "depthwise": layer(nn.Conv2d(40, 40, 3, 1, 1, groups=40), 1, 40, 99, 99),
        "bias beyond 2^24": layer(nn.Conv2d(40, 40, 3, 1, 1, groups=40), 1, 40, 99, 99, bias=9000),
        "transposed": layer(nn.ConvTranspose2d(5, 24, 3, 2, 1, 1), 1, 5, 70, 70),
        "linear": layer(nn.Linear(9, 600), 700, 9),
        "residual": static(Residual(x), x.clone(), other.clone()),
        "add": all_pairs(torch.add),
        "add with ties": all_pairs(
            torch.add, given=[(1 / 32, -9), (1 / 64, 4)], result=(1 / 16, 3)
        ),
        "sub": all_pairs(torch.sub),
        "mul": all_pairs(torch.mul),
        "bmm": static(torch.bmm, sample(2, 400, 5) + 1, sample(2, 5, 400)),
        "mean": static(mean, sample(1, 30000, 3, 3) + 1),
        "mean with ties": static(mean, sample(1, 500, 2, 3), given=[(0.03, 7)], shared=True),
    }
    module = harness.Cases(list(cases.values()))
    path = harness.export(module, *module.inputs, xnnpack=True)
    assert not is_left_to_kernels(path, "convolution", "addmm", "add", "sub", "mul", "mean", "bmm")
    expected = portable_lib._load_for_executorch(str(path)).forward(module.inputs)
    for isa in harness.isas():
        outputs = harness.load(path, isa).run(*module.inputs)
        differing = {
            name: np.count_nonzero(got != wanted.numpy())
            for name, got, wanted in zip(cases, outputs, expected, strict=True)
        }
        assert not any(differing.values()), f"WICK_CPU={isa}: {differing}"
