"""Large float32 products by Winograd's inner product. test_contract.py has structured values."""

import numpy as np
import pytest
import torch
from torch import nn

import structured
from contract import check_contract
from cpu_model import has_spare_adders
from harness import Cases, check, export, float_isas, load, sample, steps
from pass_harness import After, batch_norm, both_kinds, computed, weighted

pytestmark = pytest.mark.skipif(not has_spare_adders(), reason="no other CPU pairs products")


class Projections(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(200, width) for width in (70, 128, 91))

    def forward(self, x):
        return [layer(x) for layer in self.layers]


def with_plain_rows(x):
    x[..., 3, :], x[..., 7, 1:] = 0, 0
    return x


@both_kinds
def test_linear_layers(xnnpack):
    cases = [
        (nn.Linear(201, 259), with_plain_rows(sample(37, 201))),
        (nn.Sequential(nn.Linear(1601, 200), nn.GELU()), with_plain_rows(sample(2, 150, 1601))),
        (After(nn.Linear(900, 210), lambda y, z: (y + z).relu()), sample(45, 900), sample(45, 210)),
        (Projections(), sample(41, 200)),
    ]
    assert computed(cases, xnnpack=xnnpack) == ["paired_linear"] * len(cases)


def test_convolutions():
    slopes = nn.PReLU(260)
    nn.init.normal_(slopes.weight)
    cases = [
        (nn.Sequential(nn.Conv2d(256, 260, 1), batch_norm(260), slopes), sample(2, 256, 9, 5)),
        (nn.Conv2d(256, 300, 1, stride=2), sample(1, 256, 13, 12)),
        (nn.Conv2d(30, 270, 3, 2, (1, 3)), sample(2, 30, 13, 12)),
        (nn.Conv1d(50, 290, 5, 5, 6, 3, padding_mode="reflect"), sample(2, 50, 99)),
        (nn.Conv3d(16, 280, (3, 2, 3), (3, 2, 3), 1), sample(2, 16, 7, 7, 8)),
    ]
    assert computed(cases) == ["paired_conv"] * len(cases)


def test_small_and_coarse_products_stay_plain():
    cases = [
        (nn.Linear(256, 256), sample(8, 256)),
        (nn.Linear(32, 512), sample(64, 32)),
        (nn.Linear(512, 32), sample(64, 512)),
        (weighted(nn.Linear(256, 256), structured.one_counting_filter), sample(64, 256)),
    ]
    assert computed(cases) == ["linear"] * len(cases)


def test_a_row_does_not_depend_on_the_others():
    x = sample(70, 256)
    rows = torch.export.Dim("rows", max=70)
    also = [(x[:count],) for count in (1, 2, 6, 11)]
    path = check(nn.Linear(256, 300), x, dynamic_shapes=[{0: rows}], also=also)
    assert steps(path, x) == ["wick::paired_linear"]
    for isa in float_isas():
        model = load(path, isa)
        whole = np.array(model.run(x)[0])
        assert np.array_equal(model.run(with_plain_rows(x[:9].clone()))[0][8], whole[8])


def test_an_input_under_a_zero_weight_moves_no_bit():
    layer, x = nn.Linear(256, 256), sample(40, 256)
    layer.weight.data.fill_diagonal_(0)
    path, moved = check(layer, x), x.clone()
    moved[:, 5] += 1
    for isa in float_isas():
        model = load(path, isa)
        column = np.array(model.run(x)[0][:, 5])
        assert np.array_equal(model.run(moved)[0][:, 5], column)


def test_extreme_rows_and_columns_keep_the_contract():
    def scaled(shape, exponents):
        weight = structured.trained(shape)
        weight[: len(exponents)] *= 10.0 ** torch.tensor(exponents)[:, None]
        return weight

    torch.manual_seed(0)
    kinds = [[-torch.inf, -15, -6, 2], [-30, 6]]  # the second is out of the method's range
    layers = [weighted(nn.Linear(256, 256, False), lambda s, e=e: scaled(s, e)) for e in kinds]
    x = sample(40, 256)
    x[:8] *= 10.0 ** torch.tensor([-20, -13, -11, -5, 5, 10, 13, 30])[:, None]
    x[10, 3], x[11, 4], x[12, 255], x[13] = torch.nan, torch.inf, -torch.inf, x[13].abs() + 100
    module = Cases([(layer, x.clone()) for layer in layers])
    check_contract(export(module, *module.inputs), module, [("extremes", module.inputs)])
