"""The passes that put decomposed operators back together, and that join element-wise ones."""

import math

import torch
from torch import nn
from torch.nn import functional as F

from harness import check, sample, steps
from pass_harness import batch_norm, both_kinds, computed


def rows():
    return sample(2, 5, 36) * 2 + 1


def mean(x, dim=-1):
    return x.mean(dim, keepdim=True)


def layer_norm(x):
    centered = x - mean(x)
    return centered / torch.sqrt(mean(centered.pow(2)) + 1e-3)


def rms_norm(x):
    return x * torch.rsqrt(mean(x.pow(2)) + 1e-3)


@both_kinds
def test_norms(xnnpack):
    weight, bias = sample(36), sample(36)
    parts = [
        lambda x: weight * layer_norm(x) + bias,
        lambda x: (x - mean(x)) * (x.var(-1, unbiased=False, keepdim=True) + 1e-3).rsqrt() + bias,
        lambda x: weight * rms_norm(x),
        lambda x: x / (mean(x * x) + 1e-3).sqrt(),
        lambda x: F.rms_norm(x, (36,), weight, 1e-3),
    ]
    found = computed([(part, rows()) for part in parts], xnnpack=xnnpack)
    assert found == ["native_layer_norm"] * 2 + ["rms_norm"] * 3


def test_near_misses_of_norms():
    parts = [
        lambda x, y: x * torch.rsqrt(mean(x.pow(2), (1, 2)) + 1e-3),
        lambda x, y: x * torch.rsqrt(mean(y.pow(2)) + 1e-3),
        lambda x, y: x * torch.rsqrt(mean(x.pow(4)) + 1e-3),
        lambda x, y: x * torch.sqrt(mean(x.pow(2)) + 1e-3),
        lambda x, y: (x - mean(x)) * (x.var(-1, keepdim=True) + 1e-3).rsqrt(),
    ]
    found = computed([(part, rows(), rows()) for part in parts])
    assert not {"native_layer_norm", "rms_norm"} & set(found)


def test_parameters_that_a_norm_cannot_take():
    bias, weight, by_row = sample(36), sample(36), sample(5, 1)
    parts = [lambda x: (layer_norm(x) + bias) * weight, lambda x: rms_norm(x) * by_row]
    found = computed([(part, rows()) for part in parts])
    assert found == ["mul", "mul", "native_layer_norm", "rms_norm"]


def tanh_gelu(x, cubic=0.044715):
    return 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + cubic * x.pow(3))))


@both_kinds
def test_gelu(xnnpack):
    parts = [
        lambda x: x * 0.5 * (1 + torch.erf(x / math.sqrt(2))),
        lambda x: x * ((torch.erf(x * math.sqrt(0.5)) + 1) / 2),
        tanh_gelu,
        lambda x: x * (1 + torch.tanh((0.044715 * x * x * x + x) * 0.7978845608)) * 0.5,
    ]
    assert computed([(part, rows()) for part in parts], xnnpack=xnnpack) == ["gelu"] * 4


def test_near_misses_of_gelu():
    parts = [
        lambda x, y: x * 0.5 * (1 + torch.erf(x / 1.41)),
        lambda x, y: y * 0.5 * (1 + torch.erf(x / math.sqrt(2))),
        lambda x, y: x * 0.5 * (2 + torch.erf(x / math.sqrt(2))),
        lambda x, y: tanh_gelu(x, cubic=0.045),
    ]
    assert "gelu" not in computed([(part, rows(), rows()) for part in parts])


def rotate(x):
    half = x.shape[-1] // 2
    return torch.cat([-x[..., half:], x[..., :half]], -1)


def rotary(x, cos, sin):
    return x * cos + rotate(x) * sin


@both_kinds
def test_rotary_embeddings(xnnpack):
    parts = [rotary, lambda x, cos, sin: sin * rotate(x) + cos * x]
    parts += [lambda x, cos, sin: rotary(x.transpose(1, 2), cos, sin)]
    cases = [(part, sample(2, 5, 5, 38), sample(5, 38), sample(2, 1, 5, 38)) for part in parts]
    assert computed(cases, xnnpack=xnnpack) == ["rotary"] * 3


def test_near_misses_of_rotary_embeddings():
    parts = [
        lambda x, y: x * y + torch.cat([-x[..., :4], x[..., 4:]], -1) * y,
        lambda x, y: x * y + torch.cat([-x[..., 5:], x[..., :5]], -1) * y,
        lambda x, y: x * x + rotate(y) * y,
        lambda x, y: x * y + rotate(x) * y[:, :1],
    ]
    assert "rotary" not in computed([(part, sample(8, 8), sample(8, 8)) for part in parts])


def rotary_pairs(x, cos, sin):
    a, b = x.unflatten(-1, (-1, 2)).unbind(-1)
    return torch.stack([a * cos - b * sin, a * sin + b * cos], -1).flatten(-2)


@both_kinds
def test_rotary_embeddings_of_neighbours(xnnpack):
    def reordered(x, cos, sin):
        pairs = x.unflatten(-1, (-1, 2))
        a, b = pairs[..., 0], pairs[..., 1]
        return torch.stack([cos * a - sin * b, cos * b + sin * a], -1)

    parts = [rotary_pairs, reordered]
    cases = [(part, sample(2, 5, 3, 38), sample(5, 1, 19), sample(2, 5, 3, 19)) for part in parts]
    assert computed(cases, xnnpack=xnnpack) == ["rotary_pairs"] * 2


def test_near_misses_of_rotary_embeddings_of_neighbours():
    def near(function, dim=-1):
        return lambda x, c, s: torch.stack(function(*x.unbind(-1), c, s), dim)

    parts = [
        near(lambda a, b, c, s: [a * c - b * s, a * c + b * s]),
        near(lambda a, b, c, s: [b * c - a * s, b * s + a * c]),
        near(lambda a, b, c, s: [a * c - b * s, a * s - b * c]),
        near(lambda a, b, c, s: [a * c - b * s, a * s + b * c], dim=-2),
    ]
    cases = [(part, sample(3, 2, 2), sample(3, 2), sample(3, 2)) for part in parts]
    assert "rotary_pairs" not in computed(cases)


def test_a_dynamic_length_through_norm_and_rotation():
    length = {1: torch.export.Dim("length", min=2, max=9)}
    inputs, other = (rows(), rows()), (sample(2, 9, 36), sample(2, 9, 36))
    path = check(
        lambda x, y: rotary(rms_norm(x), y, y), *inputs, dynamic_shapes=[length] * 2, also=[other]
    )
    assert steps(path, *inputs) == ["wick::rms_norm", "wick::rotary"]


@both_kinds
def test_layers_of_one_input_are_one_product(xnnpack):
    layers = [nn.Linear(36, size) for size in (70, 3, 36, 8)]
    cases = [
        (lambda x: [layer(x) for layer in layers], rows()),
        (lambda x: (F.silu(layers[0](x)), layers[1](x).relu()), rows()),
    ]
    assert computed(cases, xnnpack=xnnpack) == ["linear", "linears", "linears"]


@both_kinds
def test_chains(xnnpack):
    parts = [
        lambda x, y: ((x - y).abs().sqrt() * 3 + y.tanh()).clamp(0, 2),
        lambda x, y: torch.minimum(x.mT * y.mT, -x.mT) / (y.mT.exp() + 1),
        lambda x, y: F.elu(F.leaky_relu(x, 0.1) + y[0, :, :1]).sin(),
    ]
    cases = [(part, sample(2, 5, 40, 30), sample(2, 5, 40, 30)) for part in parts]
    assert computed(cases, xnnpack=xnnpack) == ["elementwise"] * 3


def test_masks_and_library_functions_join_a_chain():
    x, y, mask = sample(7, 40, 10) * 9, sample(7, 40, 1), sample(40, 10) > 0
    x[0, 0, :4] = torch.tensor([torch.nan, 100, 0, -100])
    cases = [
        (F.softplus, x),
        (F.mish, x),
        (lambda x, y: torch.where((x >= y) & ~(x == 0), x.floor() % 3, x.abs() ** 1.5), x, y),
        (lambda x, y, mask: torch.where(mask | (x < 1), torch.atan2(x, y), x**3), x, y, mask),
        (lambda x: (x > 1).float() * x, x),
    ]
    assert computed(cases) == ["elementwise"] * 5


def test_a_chain_does_not_compare_integers_as_floats():
    whole = torch.arange(36, dtype=torch.int32) + 2**24
    cases = [(lambda x, y: torch.where(y > 2**24, x.exp(), x), rows(), whole.repeat(5, 1))]
    assert computed(cases) == ["elementwise", "gt"]


def test_a_batch_norm_with_no_layer_before_it_joins_a_chain():
    assert computed([(nn.Sequential(batch_norm(5), nn.ReLU()), sample(2, 5, 40, 30))]) == [
        "elementwise"
    ]


def test_chains_that_are_too_long_deep_or_wide_are_split():
    def long(x):
        for i in range(30):
            x = (x + i / 7).tanh()
        return x

    def deep(x):
        levels = [x * (i + 2) for i in range(32)]
        while len(levels) > 1:
            levels = [torch.maximum(a, -b) for a, b in zip(levels[::2], levels[1::2], strict=True)]
        return levels[0]

    for function, count in [(long, 1), (deep, 1), (lambda *xs: sum(xs[1:], xs[0]), 12)]:
        found = computed([(function, *[rows() for _ in range(count)])])
        assert 1 < len(found) < 25 and "elementwise" in found


def test_what_a_chain_leaves_out():
    whole = sample(5, 36, dtype=torch.int32)
    cases = [
        (lambda x, y: y.exp() + x, rows(), sample(36)),  # would be computed for every row
        (lambda x, y: (x * y).tanh(), rows(), whole),
        (lambda x: (x.exp(), x.exp().tanh()), rows()),
    ]
    assert computed(cases) == ["_to_dim_order_copy", "add", "elementwise", "exp", "exp", "tanh"]
