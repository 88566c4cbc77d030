"""Operators between a dequantize and a quantize run on integers, and near misses stay right."""

import torch
from torch import nn
from torch.nn import functional as F

import harness
from bench import int8_models
from harness import sample
from quantized_harness import (
    INT8,
    Int8Weights,
    Static,
    check_static,
    decomposed,
    static,
    through_int8,
)

AT_THE_ENDS = {
    "wick::q8_quantize",
    "wick::q8_dequantize",
    "wick::layout",
    "wick::pad_channels_last",
}
CORNERS = [(0.5, -128), (0.01, 127)]


def check(cases):
    """Each case is (the steps that it needs besides those at the ends, a `static` case)."""
    module = harness.Cases([case for _, case in cases.values()])
    path = check_static(module, *module.inputs, names=list(cases))
    steps = harness.steps(path, *module.inputs)
    between = [step.split("::")[1].split(".")[0] for step in steps if step not in AT_THE_ENDS]
    assert sorted(between) == sorted(s for wanted, _ in cases.values() for s in wanted.split())
    return steps.count("wick::q8_dequantize") - len(cases)


def ramp(*shape):
    """Covers all 256 quantized values."""
    return torch.linspace(-5, 7, torch.Size(shape).numel()).view(shape)


def signs(*shape):
    return torch.where(sample(*shape) > 0, 99.0, -99.0)


def longest_product(depth):
    """Each term is 255 times -255, less the zero points."""
    left, right = torch.full((1, 2, depth), 999.0), torch.full((1, depth, 3), -99.0)
    return static(torch.bmm, left, right, given=CORNERS)


def batch_norm(channels):
    norm = nn.BatchNorm2d(channels).eval()
    for values in (norm.weight, norm.bias, norm.running_mean):
        values.data.normal_()
    return nn.Sequential(norm, nn.ReLU())


class WithConstant(nn.Module):
    def __init__(self, function, *shape):
        super().__init__()
        self.function = function
        self.register_buffer("integers", torch.randint(-128, 128, shape, dtype=torch.int8))

    def forward(self, x):
        return self.function(x, decomposed.dequantize_per_tensor(self.integers, 0.02, -31, *INT8))


def test_pools_and_means():
    def image(channels):
        return sample(2, channels, 9, 8) + 1

    mean, full = "q8_adaptive_avg_pool", torch.full((1, 2, 300, 300), 99.0)
    cases = {
        "max": ("q8_max_pool", static(nn.MaxPool2d(3, 2, 1), image(83) - 9, shared=True)),
        "of a shared tensor": (
            "lookup q8_max_pool cat",
            static(lambda x: torch.cat([y := F.silu(x), F.max_pool2d(y, 3, 1, 1)]), image(5)),
        ),
        "max, rescaled": ("q8_max_pool rescale", static(nn.MaxPool2d(2, 1, 0, 2), image(3))),
        "average": ("q8_avg_pool", static(nn.AvgPool2d(3, 2, 1), image(300))),
        "average of the inside": (
            "q8_avg_pool",
            static(nn.AvgPool2d((3, 2), 2, 1, count_include_pad=False), image(17)),
        ),
        "global": (mean, static(nn.AdaptiveAvgPool2d(1), image(40))),
        "long sum": (mean, static(nn.AdaptiveAvgPool2d(1), full, given=[(0.1, -128)])),
        "over time": (mean, static(lambda x: x.mean(1).relu(), sample(3, 11, 20))),
        "over rows": (mean, static(lambda x: x.mean(0, keepdim=True), sample(7, 33))),
    }
    assert check(cases) == 0


def test_tables():
    functions = {
        "hardswish": F.hardswish,
        "silu": F.silu,
        "gelu": F.gelu,
        "elu": F.elu,
        "leaky relu": F.leaky_relu,
        "mish": lambda x: x * F.softplus(x).tanh(),
        "quantized inside": lambda x: x * through_int8(x.sigmoid(), 1 / 256, -128),
        "then relu": lambda x: through_int8(x.tanh(), 1 / 128).relu(),
        "strided": lambda x: x[..., ::2].sigmoid().transpose(1, 2),
    }
    cases = {name: ("lookup", static(f, ramp(1, 3, 7, 59))) for name, f in functions.items()}
    assert check(cases) == 0


def test_arithmetic_joins_and_resizing():
    def image(channels=19):
        return sample(2, channels, 5, 7) * 2 + 1

    def transposed(*geometry, **options):
        layer = Int8Weights(nn.ConvTranspose2d(7, 18, *geometry), **options)
        return "transposed_conv", static(nn.Sequential(layer, nn.ReLU()), image(7))

    cases = {
        "gate": ("q8_mul", static(torch.mul, sample(2, 19, 1, 1), image())),
        "ends": ("q8_mul", static(torch.mul, signs(9, 33), signs(9, 33), given=CORNERS)),
        "bmm": ("q8_matmul", static(torch.bmm, sample(2, 53, 9) + 1, sample(2, 9, 70) - 1)),
        "scores": (
            "q8_matmul",
            static(lambda q, k: q @ k.mT, image(3), image(3) - 4),
        ),
        "longest sum": ("q8_matmul", longest_product(33025)),
        "batch norm": ("rescale_channels", static(batch_norm(19), image())),
        "as XNNPACK has it": ("rescale_channels", static(nn.Conv2d(5, 5, 1, groups=5), image(5))),
        "constant": ("q8_add", static(WithConstant(torch.add, 7), image())),
        "from a constant": ("q8_add", static(WithConstant(lambda x, c: c - x, 5, 1), image())),
        "cat": (
            "rescale rescale cat",
            static(lambda *parts: torch.cat(parts, 1), image(3), image(), result=(0.05, 9)),
        ),
        "pad": (
            "constant_pad_nd",
            static(lambda x: F.pad(x, (1, 2, 0, 1), value=99.0), image(), shared=True),
        ),
        "nearest": (
            "q8_upsample_nearest",
            static(nn.Upsample(scale_factor=2.5), image(), shared=True),
        ),
        "bilinear": (
            "q8_upsample_bilinear",
            static(nn.Upsample((11, 16), mode="bilinear"), image()),
        ),
        "shrunk": (
            "q8_upsample_bilinear",
            static(nn.Upsample((3, 4), mode="bilinear", align_corners=True), image(1)),
        ),
        "transposed": transposed(3, 2, 1, 1),
        "transposed, 2x2": transposed(2, 2, per_channel=False),
    }
    assert check(cases) == 0


def test_constants_keep_their_meaning_where_tensors_are_centered():
    """On AVX2 a quantized tensor becomes int16, after the transforms have folded it as uint8."""

    def product_of_constants(x, c):
        return x + through_int8(
            through_int8(c.cumsum(0), 0.1, 7) @ through_int8(c.cumsum(1), 0.1), 2.0, 3
        )

    own = (0.02, -31)
    joined = WithConstant(lambda x, c: torch.cat([x, F.pad(c, (1, 1), value=0.5)]), 2, 3)
    cases = {
        "joined": ("cat", static(joined, sample(4, 5), given=[own], result=own)),
        "multiplied": ("q8_add", static(WithConstant(product_of_constants, 5, 5), sample(5, 5))),
    }
    assert check(cases) == 0

    cut = Static(
        WithConstant(lambda x, c: torch.cat([x, c[: x.shape[0] - 1]]), 9, 5),
        sample(4, 5),
        result=own,
    )
    rows = [{0: torch.export.Dim("rows", min=3, max=8)}]
    path = check_static(cut, sample(4, 5), dynamic_shapes=rows, also=[(sample(7, 5),)])
    assert harness.steps(path, sample(4, 5)).count("wick::q8_quantize") == 1


def test_near_misses_run_in_floats():
    row, dilated = sample(5), nn.MaxPool2d(2, 1, 1, 3)
    cases = {
        "two sources": ("maximum", static(torch.maximum, sample(4, 5), sample(4, 5))),
        "a factor for each column": ("mul", static(lambda x: x * row, sample(4, 5))),
        "three dimensions kept": ("mean", static(lambda x: x.mean(1), sample(2, 3, 4, 5))),
        "empty windows": (
            "max_pool2d_with_indices",
            static(dilated, sample(1, 2, 2, 2), result=(9.0, 0)),
        ),
        "a sum beyond int32": ("bmm", longest_product(33026)),
        "a strided filter": (
            "inverted_residual",
            static(nn.Conv2d(2, 2, 1, 2, 1, groups=2), sample(1, 2, 3, 3)),
        ),
        "a float part": (
            "rescale cat",
            static(lambda x: torch.cat([x, row]), sample(6), result=(0.02, 5)),
        ),
    }
    check(cases)


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, 1, 1), nn.Hardswish())
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 8, 1), nn.Hardsigmoid())
        self.up = nn.Sequential(nn.MaxPool2d(2), nn.ConvTranspose2d(8, 5, 2, 2))

    def forward(self, x):
        x = self.stem(x)
        x = x * self.gate(x)
        return torch.cat([x, self.up(x)], 1)


def test_a_blob_from_the_quantizer_has_floats_only_at_its_ends():
    x, shapes = sample(2, 3, 12, 10), [{0: torch.export.Dim("batch", max=3)}]
    program = harness.trace(Decoder().eval(), (x,), shapes)
    converted = int8_models.convert(program, [(x,)], is_per_channel=False)
    also = [(sample(3, 3, 12, 10),)]
    path = check_static(converted, x, xnnpack=True, dynamic_shapes=shapes, also=also, steps=2)
    steps = harness.steps(path, x)
    assert steps.count("wick::q8_quantize") == steps.count("wick::q8_dequantize") == 1, steps
    assert steps.count("wick::lookup") == 2
