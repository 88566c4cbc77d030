"""Static int8: every node that can carry it is within one step of the converted model."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from harness import sample
from quantized_harness import (
    Int8Weights,
    check_static,
    check_static_cases,
    convert,
    is_left_to_kernels,
    static,
)

each_file = pytest.mark.parametrize("xnnpack", [False, True], ids=["plain", "xnnpack"])


def layer(module, *shape, then=None, **options):
    weighted = Int8Weights(module, **options)
    return static(nn.Sequential(weighted, then) if then else weighted, sample(*shape) + 0.7)


def extreme(module, *shape, weights, inputs):
    """Inputs as far from their zero point as can be, so that every product is the largest."""
    x = torch.full(shape, inputs * 9.0)
    function = Int8Weights(module, integers=weights)
    return static(function, x, given=[(0.03125, -128 if inputs > 0 else 127)])


def ends(*shape):
    """Rows of all -128, all 127 and both."""
    integers = torch.where(sample(*shape) > 0, 127, -128)
    integers[0], integers[1] = -128, 127
    return integers


@each_file
def test_layers_with_weights(xnnpack):
    cases = {
        "3x3": layer(nn.Conv2d(3, 19, 3, 2, 1), 2, 3, 11, 9, then=nn.ReLU()),
        "pointwise": layer(nn.Conv2d(13, 35, 1, bias=False), 1, 13, 5, 7, per_channel=False),
        "grouped": layer(nn.Conv2d(6, 10, (3, 2), (1, 2), (2, 0), 2, groups=2), 1, 6, 8, 9),
        "depthwise": layer(nn.Conv2d(21, 21, 3, 1, 1, groups=21), 1, 21, 7, 6, then=nn.ReLU6()),
        "multiplier": layer(nn.Conv2d(3, 6, 5, 2, 2, groups=3), 1, 3, 9, 8, per_channel=False),
        "1-D": layer(nn.Conv1d(5, 7, 3, padding=1), 2, 5, 13),
        "transposed": layer(nn.ConvTranspose2d(5, 7, 3, 2, 1, 1), 1, 5, 4, 5),
        "grouped transposed": layer(
            nn.ConvTranspose2d(4, 6, 2, 2, groups=2), 1, 4, 3, 5, per_channel=False
        ),
        "linear": layer(nn.Linear(37, 19), 7, 37, then=nn.ReLU()),
        "linear on 3-D": layer(nn.Linear(16, 33), 2, 3, 16, per_channel=False),
        "sum beyond int32": extreme(
            nn.Linear(66000, 3), 1, 66000, weights=ends(3, 66000), inputs=1
        ),
        "long sum": extreme(nn.Linear(4099, 4), 3, 4099, weights=ends(4, 4099), inputs=-1),
        "extreme 3x3": extreme(
            nn.Conv2d(256, 4, 3, 1, 1), 1, 256, 4, 4, weights=ends(4, 256, 3, 3), inputs=1
        ),
        "extreme depthwise": extreme(
            nn.Conv2d(9, 9, 7, 1, 3, groups=9), 1, 9, 8, 8, weights=ends(9, 1, 7, 7), inputs=-1
        ),
    }
    path = check_static_cases(cases, xnnpack=xnnpack)
    assert is_left_to_kernels(path, "convolution", "addmm") != xnnpack


@each_file
def test_nodes_without_weights(xnnpack):
    x, y = sample(2, 1, 5, 7, 6)
    x, y, row = x * 2 + 1, y * 0.3 - 0.2, sample(1, 5, 1, 1) * 9
    signs = torch.where(sample(2, 8, 16) > 0, 99.0, -99.0)
    corners = [(0.5, -128), (0.01, 127)]
    cases = {
        "add": static(lambda a, b: (a + b).relu(), x, y),
        "add that clips": static(torch.add, *signs, given=corners, result=(0.4, -100)),
        "sub": static(torch.sub, x, row),
        "mul": static(torch.mul, x, row),
        "mul at the ends": static(torch.mul, *signs, given=corners),
        "bmm": static(torch.bmm, sample(2, 5, 33) + 1, sample(2, 33, 7) / 4),
        "max pool": static(nn.MaxPool2d(3, 2, 1), x - 4, shared=True),
        "average pool": static(nn.AvgPool2d(3, 2, 1), x),
        "mean": static(lambda a: a.mean((2, 3), keepdim=True), x),
        "cat": static(lambda *parts: torch.cat(parts, 1), x, y, shared=True),
        "cat of two scales": static(lambda *parts: torch.cat(parts, 3), x, y),
        "slice": static(lambda a: a[:, 1:4], x, shared=True),
        "permute": static(lambda a: a.permute(0, 3, 1, 2), x, shared=True),
        "pad": static(lambda a: F.pad(a, (1, 2, 0, 1), value=1.5), x, shared=True),
        "resize": static(lambda a: F.interpolate(a, (10, 13), mode="bilinear"), x),
        "clamp": static(lambda a: a.clamp(-1, 2.5), x, shared=True),
        "relu": static(F.relu, x),
        "elu": static(F.elu, x),
        "hardswish": static(F.hardswish, x),
        "leaky relu": static(F.leaky_relu, x),
        "sigmoid": static(torch.sigmoid, x),
        "tanh": static(torch.tanh, x),
    }
    path = check_static_cases(cases, xnnpack=xnnpack)
    assert is_left_to_kernels(path, "add", "sub", "mul", "mean", "bmm") != xnnpack


class Blocks(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU())
        self.block = nn.Sequential(
            *(nn.Conv2d(8, 24, 1), nn.ReLU6(), nn.Conv2d(24, 24, 3, 1, 1, groups=24), nn.ReLU6()),
            nn.Conv2d(24, 8, 1),
        )
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 10))

    def forward(self, x):
        x = F.max_pool2d(self.stem(x), 2)
        x = x + self.block(x)
        return x, self.head(x)


@each_file
def test_what_the_quantizer_writes(xnnpack):
    x = sample(2, 3, 32, 28)
    converted = convert(Blocks().eval(), x, is_per_channel=True)
    check_static(converted, x, xnnpack=xnnpack, also=[(x * 3,)])


@each_file
def test_any_image_height(xnnpack):
    module, x = layer(nn.Conv2d(3, 8, 3, padding=1), 1, 3, 9, 8)
    shapes, also = [{2: torch.export.Dim("height", min=2, max=16)}], [(sample(1, 3, 5, 8),)]
    check_static(module, x, xnnpack=xnnpack, dynamic_shapes=shapes, also=also)
