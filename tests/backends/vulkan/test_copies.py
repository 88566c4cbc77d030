import itertools

import pytest
import torch

from gpu_harness import check, check_cases
from harness import sample

FLOATS = [torch.float32, torch.float16, torch.bfloat16]
WHOLE = [torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
EXACT = {"rtol": 0, "atol": 0}


@pytest.mark.parametrize("dtype", [*FLOATS, *WHOLE, torch.float64])
def test_layouts_and_concatenations(dtype):
    def function(x, y):
        turned = x.permute(2, 0, 1).reshape(-1, 3)
        return turned, torch.cat([x[:, 1::2], y.expand(3, 2, 7), x], 1), x[1:, :, 3]

    x, y = ((sample(*shape) * 50).to(dtype) for shape in ((3, 5, 7), (1, 2, 1)))
    check(function, x, y, **EXACT)


def test_floats_round_as_in_eager():
    ties = torch.arange(2040, 2060) + torch.tensor([[0], [0.5]])
    edges = [
        0,
        -0.0,
        65504,
        65519.9,
        65520,
        1e-8,
        2.98e-8,
        3e-8,
        6.1e-5,
        1e38,
        torch.nan,
        torch.inf,
    ]
    x = torch.cat([ties.flatten(), torch.tensor(edges), -torch.tensor(edges), sample(99) * 1e-5])
    pairs = [(a, b) for a, b in itertools.product(FLOATS, [*FLOATS, torch.bool]) if a != b]
    check_cases([(lambda x, to=b: x.to(to), x.to(a, copy=True)) for a, b in pairs], **EXACT)


def test_integers_wrap_as_in_eager():
    x = torch.tensor([0, 1, -1, 127, 128, 255, 256, -32769, 2**31, 2**32, -(2**40) + 3])
    pairs = [(a, b) for a, b in itertools.permutations(WHOLE, 2)]
    pairs += [(a, torch.float32) for a in WHOLE[:-1]]
    check_cases([(lambda x, to=b: x.to(to), x.to(a, copy=True)) for a, b in pairs], **EXACT)


def test_more_workgroups_than_one_dimension_takes():
    check(lambda x: x.t().contiguous(), sample(3001, 2803), **EXACT)
