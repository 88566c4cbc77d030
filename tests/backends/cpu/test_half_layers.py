"""Layers of float16 and bfloat16 read and write halves, sum in float32 and round once."""

import pytest
import torch
from torch import nn

import wick
from cpu_model import has_spare_adders
from half_contract import check_half_layers, each_half
from harness import check_cases, export, float_isas, load, resident_bytes, sample, steps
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


def with_dead_parts(shape):
    """As training leaves some filters and channels, which float16 turns into subnormals."""
    weight = torch.randn(shape) / 16
    weight[:3] *= 1e-7
    weight[:, 5:9] *= 1e-6
    return weight


@each_half
def test_winograds_method(dtype):
    """Steps are named on AVX2, which has no product of halves that would be faster."""
    cases = [
        (nn.Sequential(nn.Conv2d(24, 40, 3, 1, 1), batch_norm(40), nn.ReLU()), (2, 24, 21, 30)),
        (with_residual(nn.Conv2d(35, 70, 3, 1, 2, 2)), (1, 35, 24, 25), (1, 70, 24, 25)),
        (nn.Conv3d(36, 64, 3, 1, 1, groups=2, padding_mode="reflect"), (1, 36, 3, 12, 16)),
        (weighted(nn.Conv2d(48, 48, 3), with_dead_parts), (1, 48, 22, 22)),
        (with_residual(nn.Conv2d(43, 64, (1, 5), 1, (0, 2))), (1, 43, 9, 70), (1, 64, 9, 70)),
    ]
    assert check_half_layers(cases, dtype, named_on="avx2") == ["winograd"] * 4 + ["winograd_1d"]


@each_half
def test_a_function_after_winograds_method_rounds_as_often_as_eager(dtype):
    cases = [
        (with_slopes(nn.Conv2d(32, 37, 3, 1, 1), 37), (1, 32, 22, 23)),
        (nn.Sequential(nn.Conv1d(64, 64, 5), nn.LeakyReLU(0.3)), (1, 64, 402)),
    ]
    assert check_half_layers(cases, dtype, 3, named_on="avx2") == ["winograd", "winograd_1d"]


@each_half
def test_large_filters_stay_16_bits_wide_in_winograds_method(dtype):
    cases = [
        (
            nn.Sequential(
                weighted(nn.Conv2d(300, 270, 3, 1, 1), lambda shape: torch.randn(shape) / 64),
                batch_norm(270),
            ),
            (1, 300, 19, 20),
        ),
        (nn.Conv3d(150, 200, 3, 1, (0, 1, 1)), (1, 150, 4, 12, 12)),
    ]
    assert check_half_layers(cases, dtype, named_on="avx2") == ["winograd"] * 2
    layer, x = nn.Conv2d(1024, 1024, 3, 1, 1).to(dtype), torch.randn(1, 1024, 8, 8, dtype=dtype)
    path = export(layer, x)
    before = resident_bytes()
    model = load(path, float_isas()[:2][-1], threads=1)
    model.run(x)
    assert resident_bytes() - before < 1.5 * path.stat().st_size


@each_half
def test_depthwise_convolutions(dtype):
    cases = [
        (nn.Sequential(nn.Conv2d(37, 37, 3, 1, 1, groups=37), nn.ReLU6()), (2, 37, 9, 20)),
        (with_slopes(nn.Conv2d(64, 64, 5, 2, 2, groups=64), 64), (1, 64, 13, 12)),
        (nn.Conv2d(8, 24, 7, 1, 3, groups=8), (1, 8, 9, 9)),
        (nn.Conv1d(20, 20, 31, 1, 15, groups=20), (1, 20, 50)),
    ]
    names = check_half_layers(cases, dtype)
    assert [name for name in names if "_to_" not in name] == ["inverted_residual"] * len(cases)


class Block(nn.Sequential):
    def __init__(self, inputs, wide, outputs, kernel=1, stride=1):
        super().__init__(
            *(nn.Conv2d(inputs, wide, kernel, stride, kernel // 2), batch_norm(wide), nn.ReLU6()),
            *(nn.Conv2d(wide, wide, 3, 1, 1, groups=wide), nn.Hardswish()),
            nn.Conv2d(wide, outputs, 1),
        )


@each_half
def test_inverted_residuals(dtype):
    cases = [
        (Block(16, 96, 24), (2, 16, 15, 17)),
        (Block(3, 32, 16, 3, 2), (1, 3, 33, 300)),
        (Block(40, 150, 70), (1, 40, 19, 14)),
    ]
    cases = [(block.eval().to(dtype), sample(*shape, dtype=dtype)) for block, shape in cases]
    step = 4 * torch.finfo(dtype).eps
    path = check_cases(cases, atol=step, rtol=step)
    names = [name for name in steps(path, *(x for _, x in cases)) if name != "wick::layout"]
    assert names == ["wick::inverted_residual"] * len(cases)


@each_half
def test_pools_and_norms_need_no_casts(dtype):
    tails = [nn.MaxPool2d(3, 2, 1), nn.AvgPool2d(2), nn.AdaptiveAvgPool2d(3)]
    cases = [(nn.Sequential(nn.Conv2d(4, 37, 1), tail), (2, 4, 11, 12)) for tail in tails]
    cases += [(nn.LayerNorm(48), (300, 48)), (nn.LayerNorm(5000), (3, 5000))]
    cases += [(nn.RMSNorm(300, eps=1e-5), (2, 33, 300))]
    cases = [(module.to(dtype), sample(*shape, dtype=dtype)) for module, shape in cases]
    step = 2 * torch.finfo(dtype).eps
    path = check_cases(cases, atol=step, rtol=step)
    assert not [name for name in steps(path, *(x for _, x in cases)) if "_to_" in name]


@pytest.mark.skipif(not has_spare_adders(), reason="no other CPU pairs products")
def test_float16_products_are_paired():
    cases = [
        (nn.Linear(201, 250), (37, 201)),
        (nn.Linear(576, 144), (50, 576)),
        (weighted(nn.Linear(256, 256), lambda shape: torch.randn(shape) * 3), (40, 256)),
        (with_residual(nn.Linear(901, 256)), (45, 901), (45, 256)),
        (Projections(200, 64, 128, 121), (41, 200)),
        (with_slopes(nn.Conv2d(30, 320, 3, 2, (1, 3)), 320), (2, 30, 13, 12)),
    ]
    assert check_half_layers(cases, torch.float16) == ["paired_linear"] * 5 + ["paired_conv"]


@each_half
def test_weights_stay_16_bits_wide(dtype):
    layers = nn.Sequential(*(nn.Linear(2048, 2048) for _ in range(4))).to(dtype)
    x = torch.randn(1, 2048, dtype=dtype)
    path = export(layers, x)
    before = resident_bytes()
    model = wick.load(path, threads=1)
    model.run(x)
    assert resident_bytes() - before < 1.5 * path.stat().st_size
