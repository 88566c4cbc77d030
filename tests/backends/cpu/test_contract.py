"""Structured values through each fast path, judged element by element (contract.py).

`--rounds FIRST:END` tries other seeds, each with other shapes, weights and inputs.
"""

import random

import pytest
import torch
from torch import nn
from torch.nn import functional as F

import structured
from contract import assert_kept, check_contract, expectation
from harness import Cases, export, steps
from pass_harness import After, SqueezeExcite, batch_norm, weighted


def winograd_layers(pick):
    for kind in structured.WEIGHTS:
        channels, side = pick.choice([(32, 24), (48, 18), (67, 16), (192, 7)])
        layer = nn.Conv2d(
            channels, channels + 2, 3, padding=pick.choice([1, 1, 2]), bias=pick.random() < 0.3
        )
        yield weighted(layer, kind), (1, channels, side, side + pick.randrange(2))


def winograd_forms(pick):
    for kind in (structured.trained, structured.trained, *pick.sample(structured.WEIGHTS, 4)):
        yield pick.choice(
            [
                (
                    weighted(nn.Conv2d(16, 16, 3, padding=1, padding_mode="reflect"), kind),
                    (1, 16, 28, 31),
                ),
                (weighted(nn.Conv2d(32, 32, 3, padding=2, dilation=2), kind), (1, 32, 23, 24)),
                (weighted(nn.Conv2d(64, 64, 3, padding=1, groups=2), kind), (1, 64, 16, 15)),
                (weighted(nn.Conv3d(20, 32, 3, padding=1), kind), (1, 20, 3, 12, 12)),
            ]
        )


def winograd_along_one_axis(pick):
    for kind in (structured.trained, structured.trained, *structured.WEIGHTS):
        bias = {"bias": pick.random() < 0.3}
        layer, shape = pick.choice(
            [
                (nn.Conv2d(64, 64, (3, 1), padding=(1, 0), **bias), (1, 64, 16, 9)),
                (nn.Conv2d(50, 64, (1, 7), padding=(0, 6), dilation=2, **bias), (1, 50, 6, 24)),
                (nn.Conv2d(16, 64, 5, 2, 2, **bias), (1, 16, 23, 24)),
                (nn.Conv1d(32, 64, 5, padding=2, **bias), (2, 32, 99)),
            ]
        )
        yield weighted(layer, kind), shape


def paired_layers(pick):
    for kind in structured.WEIGHTS:
        bias = {"bias": pick.random() < 0.5}
        layer, shape = pick.choice(
            [
                (nn.Linear(161, 330, **bias), (33, 161)),
                (nn.Linear(1030, 200, **bias), (2, 17, 1030)),
                (nn.Conv2d(256, 256, 1, **bias), (1, 256, 6, 7)),
                (nn.Conv1d(50, 270, 5, padding=2, **bias), (1, 50, 35)),
            ]
        )
        yield weighted(layer, kind), shape


def other_layers(pick):
    for kind in structured.WEIGHTS:
        bias = {"bias": pick.random() < 0.5}
        layer, shape = pick.choice(
            [
                (nn.Linear(64, 70, **bias), (9, 64)),
                (nn.Linear(1700, 20, **bias), (2, 3, 1700)),
                (nn.Conv2d(20, 24, 3, stride=2, padding=1, **bias), (2, 20, 13, 12)),
                (nn.Conv2d(40, 40, 5, padding=2, groups=40, **bias), (1, 40, 12, 19)),
                (nn.Conv2d(32, 32, 3, padding=1, groups=8, **bias), (1, 32, 9, 16)),
                (nn.ConvTranspose2d(18, 20, 4, stride=2, padding=1, **bias), (1, 18, 7, 9)),
                (nn.Conv1d(12, 33, 5, dilation=2, **bias), (2, 12, 40)),
                (nn.Conv3d(4, 8, 3, padding=1, **bias), (1, 4, 5, 6, 7)),
            ]
        )
        after = pick.choice(
            [
                lambda y: y,
                lambda y: y * 0.1,
                lambda y: (y - 9) * 0.1,
                lambda y: (y * 0.3 + 2).relu(),
                lambda y: y + 5 + -5,
                lambda y: F.silu(y * 1e-3),
            ]
        )
        yield After(weighted(layer, kind), after), shape


def fused_layers(pick):
    def some(layer):
        return weighted(layer, pick.choice([structured.trained, pick.choice(structured.WEIGHTS)]))

    def block():
        layers = nn.Conv2d(8, 48, 1), nn.ReLU(), nn.Conv2d(48, 48, 3, padding=1, groups=48)
        return some(nn.Sequential(*layers))

    # No whole weights here: XNNPACK's exporter multiplies a batch norm into them.
    kind = pick.choice([structured.trained, structured.scaled_lines, structured.masked_taps])
    dense = weighted(nn.Sequential(nn.Conv2d(48, 48, 3, 1, 1, bias=False), batch_norm(48)), kind)
    deep, project = some(nn.Linear(900, 900)), some(nn.Conv2d(48, 8, 1))
    first, second, third = block(), block(), block()
    gated = nn.Sequential(third, SqueezeExcite(48), nn.Conv2d(48, 8, 1))
    yield lambda x: (dense(x) + x).relu(), (2, 48, 17, 15)
    yield lambda x: deep(x) + x, (7, 900)
    yield lambda x: project(first(x)) + x, (1, 8, 20, 15)
    yield lambda x: second(x).mean((2, 3)), (2, 8, 11, 13)
    yield gated, (2, 8, 9, 9)


def rows(pick):
    width = pick.choice([5, 64, 100, 768, 3000])
    norms = nn.LayerNorm(width), nn.GroupNorm(3, 12), nn.InstanceNorm2d(12, affine=True)
    for norm in norms:
        nn.init.normal_(norm.weight)
    yield norms[0], (11, width)
    yield lambda x: F.layer_norm(x, (width,), eps=1e-12), (11, width)
    yield lambda x: x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6), (11, width)
    yield norms[1], (2, 12, 9, 31)
    yield norms[2], (2, 12, 9, 31)
    yield lambda x: (x.sum(-1), x.mean(0), x.cumsum(-1)), (70, width)
    yield lambda x: (F.avg_pool2d(x, 3, 2, 1), F.adaptive_avg_pool2d(x, 1)), (1, 20, 30, 31)
    yield lambda x: (F.gelu(x), F.hardswish(x), x.tanh() * x + 1), (40, 50)


def attention(pick):
    for queries in (1, 5, 70):
        keys, depth = pick.choice([9, 130, 450]), pick.choice([12, 48])
        hidden = torch.zeros(queries, keys).masked_fill(torch.rand(queries, keys) < 0.5, -torch.inf)
        hidden[:, 0] = 0
        q, k = torch.randn(2, queries, depth), torch.randn(2, keys, depth)

        def attend(v, q=q, k=k, hidden=hidden):
            return ((q + v[:, :1, :1] * 0) @ k.mT * 0.2 + hidden).softmax(-1) @ v

        yield attend, (2, keys, depth)


FAMILIES = {
    winograd_layers: {"wick::winograd", "wick::conv"},
    winograd_forms: {"wick::winograd"},
    winograd_along_one_axis: {"wick::winograd_1d"},
    paired_layers: set(),  # test_paired.py names their steps
    other_layers: set(),
    fused_layers: {"wick::inverted_residual", "wick::excited_conv", "wick::linear"},
    rows: {"wick::rms_norm", "wick::elementwise"},
    attention: {"wick::attention"},
}


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_structured_values_keep_the_contract(family, round_seed):
    torch.manual_seed(round_seed)
    parts, shapes = zip(*family(random.Random(round_seed)), strict=True)
    module = Cases([(part, torch.randn(shape)) for part, shape in zip(parts, shapes, strict=True)])
    path = export(module.eval(), *module.inputs, xnnpack=round_seed % 2 == 1)
    assert FAMILIES[family] <= set(steps(path, *module.inputs))
    torch.manual_seed(round_seed)  # whether or not the export was cached
    runs = ((kind.__name__, [kind(shape) for shape in shapes]) for kind in structured.INPUTS)
    check_contract(path, module, runs)


@pytest.mark.parametrize(
    ("rows", "error"),
    [([[0, 0], [1.5, 1e10]], 1e-20), ([[0.3, 0.4], [1.5, 1e10]], 2e-5), ([[3, 4], [0, 1]], 5e-7)],
    ids=["zero", "small", "whole"],
)
def test_the_judge_sees_what_the_largest_output_hides(rows, error):
    x = torch.tensor(rows, dtype=torch.float32)
    expected = list(expectation(lambda x: x.sum(-1), [x]))
    assert_kept([x.sum(-1).numpy()], expected)
    with pytest.raises(AssertionError, match="1 elements are wrong"):
        assert_kept([(x.sum(-1) + torch.tensor([error, 0])).numpy()], expected)
