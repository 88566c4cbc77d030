"""Small modules for the tests of passes, and the steps that they compile to."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F

import structured
from harness import Cases, check, steps

both_kinds = pytest.mark.parametrize("xnnpack", [False, True], ids=["plain", "xnnpack"])


class After(nn.Module):
    """`function` of a layer's result and of any further inputs."""

    def __init__(self, layer, function):
        super().__init__()
        self.layer, self.function = layer, function

    def forward(self, x, *others):
        return self.function(self.layer(x), *others)


def computed(cases, **options):
    """Checks the cases, and names the steps that do more than lay out or pad.

    A convolution on planes counts as any other, since the CPU's vectors decide between the two.
    """
    module = Cases(cases)
    path = check(module, *module.inputs, **options)
    names = [step.split("::")[1].split(".")[0] for step in steps(path, *module.inputs)]
    names = [name.removeprefix("planar_") for name in names]
    return sorted(
        name for name in names if name not in ("layout", "pad_channels_last", "view_copy")
    )


def batch_norm(channels, kind=nn.BatchNorm2d):
    layer = kind(channels).eval()
    for x in (layer.weight, layer.bias, layer.running_mean):
        nn.init.normal_(x)
    nn.init.uniform_(layer.running_var, 0.5, 2)
    return layer


class SqueezeExcite(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.gate = nn.Sequential(nn.Conv2d(channels, 6, 1), nn.ReLU(), nn.Conv2d(6, channels, 1))

    def forward(self, x):
        return x * self.gate(F.adaptive_avg_pool2d(x, 1)).sigmoid()


def weighted(layer, kind=structured.trained):
    """Gives each product of a module such weights, and whole biases beside whole weights."""
    for each in layer.modules():
        if isinstance(each, nn.Linear | nn.modules.conv._ConvNd):
            each.weight.data = kind(each.weight.shape)
            if each.bias is not None and (each.weight % 1 == 0).all():
                each.bias.data = torch.randint(-9, 10, each.bias.shape).float()
    return layer
