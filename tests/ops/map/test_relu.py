import pytest
import torch
from torch import nn

from harness import DTYPES, FLOATS, Cases, channels_last, check, name_of, sample, steps
from one_call import check_both_refuse, check_exact, eager_allows

RELU = torch.ops.aten.relu.out


@pytest.mark.parametrize("dtype", DTYPES, ids=name_of)
def test_takes_the_dtypes_that_pytorch_takes(dtype):
    x = sample(2, 3, 4, 5, dtype=dtype)
    if not eager_allows(RELU, x):
        check_both_refuse(RELU, x, match=f"does not take {name_of(dtype)}")
        return
    for each in (x, channels_last(x), x[:0], x[0, 0, 0, 0]):
        check_exact(RELU, each)
    if not dtype.is_floating_point:
        check_exact(
            RELU, torch.tensor([torch.iinfo(dtype).min, torch.iinfo(dtype).max], dtype=dtype)
        )


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
def test_nan_stays_nan_in_every_lane_and_tail(dtype):
    special = torch.tensor([torch.nan, -torch.inf, torch.inf, -1, -torch.nan], dtype=dtype)
    for length in (1, 7, 8, 9, 15, 16, 17, 83, 100_003):
        check_exact(RELU, special.repeat(length)[:length])


@pytest.mark.parametrize("xnnpack", [False, True])
def test_nan_stays_nan_when_fused(xnnpack):
    def with_nan(*shape):
        x = sample(*shape)
        x.view(-1)[[0, -1]] = torch.nan
        return x

    layers = [
        nn.Conv2d(20, 35, 3, padding=1),
        nn.Conv2d(20, 35, 1),
        nn.Conv2d(20, 20, 3, groups=20),
    ]
    cases = [(nn.Sequential(layer, nn.ReLU()), with_nan(1, 20, 9, 9)) for layer in layers]
    cases.append((nn.Sequential(nn.Linear(20, 35), nn.ReLU()), with_nan(15, 20)))
    cases.append((nn.Sequential(nn.Linear(20, 35), nn.ReLU6()), with_nan(1, 20)))
    module = Cases(cases)
    path = check(module, *module.inputs, xnnpack=xnnpack)
    assert not {"aten::relu.out", "aten::clamp.out"} & set(steps(path, *module.inputs))
