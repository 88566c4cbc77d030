"""Layers of float16 and bfloat16 read and write halves, sum in float32 and round once."""

import pytest
import torch
from torch import nn

import wick
from cpu_model import has_spare_adders
from half_contract import check_half_layers, each_half
from harness import export, resident_bytes
from pass_harness import After, batch_norm, weighted


class Projections(nn.Module):
    def __init__(self, depth, *widths):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(depth, width) for width in widths)

    def forward(self, x):
        return [layer(x) for layer in self.layers]


def with_residual(layer):
    return After(layer, lambda y, z: (y + z).relu())


def with_slopes(layer, channels):
    slopes = nn.PReLU(channels)
    nn.init.normal_(slopes.weight)
    return nn.Sequential(layer, batch_norm(channels), slopes)


@each_half
def test_linear_layers(dtype):
    cases = [
        (nn.Linear(1, 3), (2, 1)),
        (nn.Linear(33, 75, bias=False), (1, 33)),
        (nn.Sequential(nn.Linear(3201, 20), nn.GELU()), (2, 3, 3201)),
        (with_residual(nn.Linear(47, 130)), (301, 47), (301, 130)),
        (Projections(21, 70, 16, 9), (13, 21)),
    ]
    assert check_half_layers(cases, dtype) == ["linear"] * 4 + ["linears"]


@each_half
def test_dense_convolutions(dtype):
    cases = [
        (nn.Sequential(nn.Conv2d(3, 32, 3, 2, 1), batch_norm(32), nn.ReLU6()), (2, 3, 21, 19)),
        (with_slopes(nn.Conv2d(70, 48, 1), 48), (2, 70, 5, 7)),
        (nn.Conv2d(9, 32, 1), (1, 9, 1, 1)),
        (with_residual(nn.Conv2d(5, 64, 2, dilation=2)), (1, 5, 9, 8), (1, 64, 7, 6)),
        (nn.Conv2d(34, 96, 3, 2, 1, groups=2, padding_mode="reflect"), (1, 34, 8, 9)),
        (nn.Conv1d(411, 32, 4, 3), (2, 411, 17)),
        (nn.Conv3d(7, 32, (2, 3, 3), 2, 1), (1, 7, 4, 6, 7)),
    ]
    assert check_half_layers(cases, dtype) == ["conv"] * len(cases)


@each_half
def test_convolutions_to_few_channels(dtype):
    cases = [
        (nn.Sequential(nn.Conv2d(70, 1, 5, 1, 2), nn.Tanh()), (1, 70, 9, 40)),
        (with_residual(nn.Conv2d(1, 2, 7)), (2, 1, 20, 46), (2, 2, 14, 40)),
        (with_slopes(nn.Conv2d(6, 3, 5, 2), 3), (1, 6, 31, 70)),
    ]
    assert check_half_layers(cases, dtype) == ["planar_conv"] * len(cases)


@each_half
def test_transposed_convolutions(dtype):
    cases = [
        (with_slopes(nn.ConvTranspose2d(9, 3, 4, 2, 1), 3), (2, 9, 6, 7)),
        (with_residual(nn.ConvTranspose2d(34, 128, 2, 2, groups=2)), (1, 34, 3, 4), (1, 128, 6, 8)),
        (nn.ConvTranspose1d(16, 24, 7, 3), (1, 16, 30)),
    ]
    names = check_half_layers(cases, dtype)
    assert [name for name in names if "_to_" not in name] == ["transposed_conv"] * len(cases)


@each_half
def test_convolutions_that_skip_their_padding(dtype):
    cases = [
        (with_slopes(nn.Conv2d(34, 70, 3, 1, 6, 6), 70), (2, 34, 8, 7)),
        (with_residual(nn.Conv2d(32, 20, 7, 1, 3)), (1, 32, 4, 8), (1, 20, 4, 8)),
    ]
    names = check_half_layers(cases, dtype)
    assert [name for name in names if "_to_" not in name] == ["clipped_conv"] * len(cases)


@pytest.mark.skipif(not has_spare_adders(), reason="no other CPU pairs products")
def test_float16_products_are_paired():
    cases = [
        (nn.Linear(201, 250), (37, 201)),
        (weighted(nn.Linear(256, 256), lambda shape: torch.randn(shape) * 3), (40, 256)),
        (with_residual(nn.Linear(901, 256)), (45, 901), (45, 256)),
        (Projections(200, 64, 128, 121), (41, 200)),
        (with_slopes(nn.Conv2d(30, 320, 3, 2, (1, 3)), 320), (2, 30, 13, 12)),
    ]
    assert check_half_layers(cases, torch.float16) == ["paired_linear"] * 4 + ["paired_conv"]


@each_half
def test_weights_stay_16_bits_wide(dtype):
    layers = nn.Sequential(*(nn.Linear(2048, 2048) for _ in range(4))).to(dtype)
    x = torch.randn(1, 2048, dtype=dtype)
    path = export(layers, x)
    before = resident_bytes()
    model = wick.load(path, threads=1)
    model.run(x)
    assert resident_bytes() - before < 1.5 * path.stat().st_size
