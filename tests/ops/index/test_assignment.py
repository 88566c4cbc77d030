"""Assignment at indices, and instance norm, as the exporter writes them."""

import pytest
import torch
from torch import nn

import harness
from harness import channels_last, check_cases, sample
from one_call import check_both_refuse

aten = torch.ops.aten


def assigned(*indices, accumulate=False):
    return lambda x, values: aten.index_put(x, list(indices), values, accumulate)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int32, torch.bool])
def test_index_put(dtype):
    rows, repeated = torch.tensor([2, -3]), torch.tensor([[1], [0], [1]])
    parts = [
        (assigned(rows), (2, 4, 5)),
        (assigned(None, rows), (2, 1)),
        (assigned(rows, None, rows), (4,)),
        (assigned(None, repeated, rows, accumulate=True), (3, 3, 2)),
        (assigned(rows[:0]), ()),
        (assigned(sample(3, 4) > 0), ()),
    ]
    x = sample(3, 4, 5, dtype=dtype)
    cases = [
        (part, y, sample(*shape, dtype=dtype))
        for part, shape in parts
        for y in (x.clone(), channels_last(x))
    ]
    check_cases(cases)


def test_bad_assignments():
    x, put = sample(3, 4), aten.index_put.out
    check_both_refuse(put, x, [torch.tensor([3])], sample(4), match="index 3 is out of range")
    check_both_refuse(put, x, [torch.tensor([0])], sample(3), match="does not broadcast")
    check_both_refuse(put, x, [torch.ones(3).bool()], sample(2, 4), match="does not broadcast")
    check_both_refuse(put, x, [torch.ones(4).bool()], sample(), match="a mask of shape .4. does")
    index = torch.tensor([[0, 4]])
    check_both_refuse(aten.scatter.src_out, x, 1, index, sample(1, 2), match="index 4 is out of")
    check_both_refuse(aten.scatter.src_out, x, 0, index, sample(1, 1), match="does not fit")


def test_instance_norm():
    affine = nn.InstanceNorm2d(3, affine=True)
    for parameter in affine.parameters():
        nn.init.normal_(parameter)
    x = sample(2, 3, 5, 7) + 2
    check_cases([(affine, x), (affine, channels_last(x)), (nn.InstanceNorm1d(3), sample(1, 3, 9))])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=harness.name_of)
def test_index_add_sums_halves_in_float32(dtype):
    ones, places = torch.ones(3000, 2, dtype=dtype), torch.zeros(3000, dtype=torch.long)
    inputs = torch.zeros(4, 2, dtype=dtype), places, ones
    path = harness.export(lambda x, index, values: x.index_add(0, index, values), *inputs)
    expected = torch.zeros(4, 2).index_add(0, places, ones.float()).to(dtype)
    harness.compare(path, [(inputs, expected)], rtol=0, atol=0)
