"""A weight is packed once for each model, and layers that only look alike keep their own."""

import copy

import pytest
import torch
from torch import nn

import wick
from bench import export as exporter
from harness import check, check_cases, compare, sample, trace
from pass_harness import both_kinds

WIDTH = 512
WEIGHT_BYTES = 4 * WIDTH * WIDTH


def loads_in(source, weights):
    """Whether a load needs no more memory than this many packed weights."""
    try:
        wick.load(source, threads=1, memory_limit=int(weights * WEIGHT_BYTES))
    except wick.Error as error:
        assert "memory limit" in str(error)
        return False
    return True


@both_kinds
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=["stored", "folded"])
def test_unrolled_steps_share_their_weight(xnnpack, dtype):
    weight, bias = sample(WIDTH, WIDTH, dtype=dtype) / 32, sample(WIDTH)

    def recur(h):
        for _ in range(8):
            h = nn.functional.linear(h, weight.float(), bias).cumsum(0)
        return h

    path = check(recur, sample(1, WIDTH), xnnpack=xnnpack, atol=1e-4, rtol=1e-4)
    assert loads_in(path, 3) and not loads_in(path, 1)


@both_kinds
def test_methods_share_layers_however_they_group_them(xnnpack):
    q, k, v = (nn.Linear(WIDTH, WIDTH) for _ in range(3))
    down, up = nn.Linear(WIDTH, 4, bias=False), nn.Linear(4, WIDTH, bias=False)
    shifted = copy.deepcopy(k)
    shifted.bias.data[-1] += 1
    layers = nn.ModuleList([q, k, v, down, up, shifted]).requires_grad_(False)
    methods = {
        "base": (lambda x: (q(x), k(x), v(x)), sample(1, WIDTH)),
        "adapted": (lambda x: (q(x) + up(down(x)), k(x), v(x)), sample(5, WIDTH)),
        "other_bias": (lambda x: (v(x), layers[-1](x)), sample(2, WIDTH)),
    }
    programs = {name: trace(function, [x]) for name, (function, x) in methods.items()}
    source = exporter.to_pte(programs, xnnpack=xnnpack).buffer
    for name, (function, x) in methods.items():
        compare(source, [((x,), function(x))], method=name)
    assert loads_in(source, 5) and not loads_in(source, 4)


def test_layers_that_differ_in_one_thing_keep_their_own_weights():
    weight, filters = sample(40, 40), sample(8, 8, 3, 3)
    changed = weight.clone()
    changed[20, 20] += 1
    linear, conv = nn.functional.linear, nn.functional.conv2d
    products = [
        lambda x: linear(x, weight),
        lambda x: linear(x, changed),
        lambda x: linear(x, weight.T),
        lambda x: linear(x, weight) * 3,
        lambda x: linear(x, weight, weight[0]),
        lambda x: linear(x, weight, weight[1]),
    ]
    convolutions = [
        lambda x: conv(x, filters),
        lambda x: conv(x, filters, dilation=2),
        lambda x: conv(x, filters.mT),
        lambda x: nn.functional.conv_transpose2d(x, filters),
    ]
    cases = [(each, sample(3, 40)) for each in products]
    check_cases(cases + [(each, sample(1, 8, 9, 9)) for each in convolutions], atol=1e-4, rtol=1e-4)
