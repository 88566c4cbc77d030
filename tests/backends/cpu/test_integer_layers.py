"""What integer layers fuse. Scales are powers of two, so eager's floats are exact."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F

import harness
from harness import sample
from quantized_harness import Int8Weights, every_path, through_int8


def conv(inputs, outputs, size, stride=1, groups=1, integers=None):
    return quantized(nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups), integers)


def quantized(layer, integers=None):
    if integers is None:
        integers = (sample(*layer.weight.shape) * 30).round().clamp(-127, 127)
    layer.weight.data.fill_(127 / 256)
    layer.bias.data = (sample(layer.out_channels) * 16).round() / 16
    return Int8Weights(layer, integers=integers)


class Chain(nn.Module):
    """Quantizes the input, and each step's result that is followed by a scale and zero point."""

    def __init__(self, *steps, residual=None, given=(1 / 32, 5)):
        super().__init__()
        self.steps, self.residual, self.given = steps, residual, given
        self.layers = nn.ModuleList(each for each in steps if isinstance(each, nn.Module))

    def forward(self, x):
        y = x = through_int8(x, *self.given)
        for step in self.steps:
            y = through_int8(y, *step) if isinstance(step, tuple) else step(y)
        return self.residual(x, y) if self.residual else y


def add_and_relu(x, y):
    return through_int8((x + y).relu(), 1 / 16, -128)


def subtract(x, y):
    return through_int8(x - y, 1 / 8, 3)


def check(cases, xnnpack=False, atol=0):
    """Each case is a module and its input."""
    module = harness.Cases(cases)
    path = harness.export(module, *module.inputs, xnnpack=xnnpack)
    with torch.no_grad():
        expected = module(*module.inputs)
    assert all(each.unique().numel() > 2 for each in expected)
    for where, outputs in every_path(path, module.inputs):
        harness.assert_close(outputs, expected, where, rtol=0, atol=atol)
    return path, module.inputs


def kernels(path, inputs):
    ends = {"wick::q8_quantize", "wick::q8_dequantize", "wick::layout", "wick::pad_channels_last"}
    return [name for name in harness.steps(path, *inputs) if name not in ends]


@pytest.mark.parametrize("xnnpack", [False, True])
def test_depthwise_blocks(xnnpack):
    wide, narrow = (1 / 32, -128), (1 / 16, 7)

    def expand(channels):
        return conv(channels, 40, 1), F.relu6, wide

    def filter_(size=3, stride=1):
        return conv(40, 40, size, stride, 40), F.relu6, wide

    cases = [
        (Chain(*expand(13), *filter_(), conv(40, 13, 1), narrow, residual=add_and_relu), 13, 30),
        (Chain(*expand(8), *filter_(5, 2), conv(40, 21, 1), narrow), 8, 29),
        (Chain(*filter_(), conv(40, 8, 1), narrow), 40, 14),
        (Chain(*expand(8), *filter_()), 8, 5),
        (Chain(*filter_(3, 2)), 40, 9),
    ]
    cases = cases[xnnpack:]  # the partitioner fails on an input that is dequantized for two readers
    cases = [(module, sample(2, channels, size, 11)) for module, channels, size in cases]
    assert kernels(*check(cases, xnnpack)) == ["wick::inverted_residual"] * len(cases)


def test_windows_and_pads_of_every_kind():
    def case(layer, *sizes, pad=None):
        before = [lambda x: F.pad(x, *pad), (1 / 32, 5)] if pad else []
        return Chain(*before, quantized(layer), (1 / 4, 7)), sample(2, layer.in_channels, *sizes)

    cases = [
        case(nn.Conv3d(3, 20, 3, (1, 2, 1), 1), 4, 7, 6),
        case(nn.Conv3d(10, 6, (2, 3, 2), 1, (1, 2, 3), (1, 2, 3), groups=2), 3, 5, 8),
        case(nn.Conv2d(42, 70, 3, 1, 7, 7, groups=2), 9, 5),
        case(nn.Conv1d(5, 9, 3, 1, 600, 600), 1500),
        case(nn.Conv2d(7, 16, 3, 2), 9, 8, pad=[(0, 1, 0, 1)]),
        case(nn.Conv2d(7, 16, 5), 9, 8, pad=[(2, 1, 0, 3), "reflect"]),
        case(nn.Conv1d(6, 16, 2), 30, pad=[(4, 0), "replicate"]),
    ]
    assert kernels(*check(cases)) == ["wick::conv"] * len(cases)


def window_case(layer, *sizes, ends=((1 / 4, 7),), residual=None):
    module = Chain(quantized(layer), *ends, residual=residual)
    return module, sample(2, layer.in_channels, *sizes)


def test_few_outputs():
    cases = [
        window_case(nn.Conv2d(64, 3, 3, padding=1), 29, 23),
        window_case(nn.Conv2d(23, 1, 3, 2), 9, 12),
        window_case(nn.Conv2d(70, 2, 1), 25, 25, ends=[F.relu]),
        window_case(nn.Conv2d(67, 4, 3, 1, 2, 2), 5, 7),
        window_case(nn.Conv2d(130, 6, 3, groups=2), 6, 5),
        window_case(nn.Conv1d(4, 4, 17, padding=8), 700, residual=add_and_relu),
        window_case(nn.Conv3d(33, 3, 2), 3, 4, 5),
        window_case(nn.Conv2d(5, 3, 3), 6, 7),  # too shallow
        window_case(nn.Conv2d(64, 5, 3), 6, 7),  # too wide
    ]
    assert kernels(*check(cases)) == ["wick::conv"] * len(cases)


def test_small_groups():
    cases = [
        window_case(nn.Conv2d(112, 112, 3, padding=1, groups=7), 11, 10),
        window_case(nn.Conv2d(96, 96, 3, 2, 1, groups=12), 9, 13),
        window_case(nn.Conv2d(80, 80, 3, 1, 2, 2, groups=20), 7, 5),
        window_case(nn.Conv2d(72, 32, 1, groups=2), 1, 5),
        window_case(nn.Conv2d(24, 48, (1, 3), groups=6), 4, 9, ends=[F.relu]),
        window_case(nn.Conv3d(32, 32, 2, groups=16), 3, 4, 5),
        window_case(nn.Conv2d(18, 30, 3, groups=6), 6, 7),  # vectors stay partly empty
        window_case(nn.Conv2d(15, 48, 3, groups=3), 6, 7),  # a group's inputs are not whole words
    ]
    check(cases)


def test_taps_in_the_padding_are_skipped():
    cases = [
        window_case(nn.Conv2d(64, 64, 3, 1, 6, 6), 9, 8, residual=add_and_relu),
        window_case(nn.Conv2d(134, 70, 3, (1, 2), 7, 7, groups=2), 10, 15, ends=[F.relu]),
        window_case(nn.Conv3d(65, 5, 3, 1, (1, 5, 5), (1, 5, 5)), 2, 6, 7),
        window_case(nn.Conv2d(65, 16, 3, 1, 2, 2), 12, 12),
    ]
    assert kernels(*check(cases)) == ["wick::clipped_conv"] * 3 + ["wick::conv"]


def test_results_that_stay_floats_or_have_two_readers():
    rounding = (1 / 16, -9)
    x = sample(1, 8, 13, 6)
    cases = [
        (Chain(conv(8, 8, 1), residual=lambda x, y: (x + y).relu()), x),
        (Chain(conv(8, 8, 3, groups=8), F.relu), x + 1),
        (Chain(conv(8, 8, 1), rounding, residual=subtract), x + 2),
        (
            Chain(conv(8, 8, 1), rounding, residual=lambda x, y: subtract(add_and_relu(x, y), y)),
            x + 3,
        ),
    ]
    layers = ["wick::conv", "wick::inverted_residual", "wick::conv", "wick::conv"]
    assert kernels(*check(cases)) == [*layers, "wick::q8_add", "wick::q8_add"]


def uses_winograd(checked, monkeypatch):
    if "avx2" not in harness.isas():
        pytest.skip("only x86 has integer Winograd")
    monkeypatch.setenv("WICK_CPU", "avx2")
    return [name == "wick::winograd" for name in kernels(*checked)]


def test_winograd_takes_whole_vectors_of_channels(monkeypatch):
    cases = [
        (Chain(conv(32, 32, 3), (1 / 4, 1), residual=add_and_relu), sample(2, 32, 17, 22)),
        (Chain(conv(64, 41, 3), F.relu), sample(1, 64, 15, 13)),
        (Chain(conv(64, 64, 3), (1 / 4, 1), residual=add_and_relu), sample(1, 64, 27, 32)),
        window_case(nn.Conv2d(64, 64, 3, 1, (3, 2), (3, 2)), 25, 23, residual=add_and_relu),
        (Chain(conv(24, 32, 3), (1 / 4, 1)), sample(1, 24, 20, 20)),
    ]
    assert uses_winograd(check(cases), monkeypatch) == [True] * 4 + [False]


def test_winograd_enlarges_only_so_many_weights(monkeypatch):
    def layer(index):
        integers = (sample(128, 128, 3, 3) * 20).round() * (sample(128, 128, 3, 3) > 1)
        return conv(128, 128, 3, integers=integers.roll(index, 0)), (1 / 4, index)

    module = Chain(*[step for index in range(12) for step in layer(index)])
    x = sample(1, 128, 28, 28)
    chosen = uses_winograd((harness.export(module, x), [x]), monkeypatch)
    assert chosen[0]
    assert not chosen[-1]


def test_winograd_gives_the_direct_sums_at_the_extremes(monkeypatch):
    """112 channels are the most that always suit tiles of 4. Only eager's sums are rounded here."""

    def extreme(channels):
        signs = torch.where(sample(52, channels, 3, 3) > 0, 127, -128)
        signs[0], signs[1] = -128, 127
        x = torch.where(sample(1, channels, 30, 31) > 0, 99.0, -99.0)
        x[..., :9, :] = 99
        return Chain(conv(channels, 52, 3, integers=signs), given=(1 / 32, -128)), x

    checked = check([extreme(96), extreme(112), extreme(128)], atol=0.1)  # of up to 4,600
    assert uses_winograd(checked, monkeypatch) == [True] * 3


def test_the_largest_layers_whose_weights_are_not_widened():
    def sparse(*shape):
        integers = (sample(*shape) * 50).round().clamp(-128, 127) * (sample(*shape) > 2)
        return Chain(conv(shape[1], shape[0], shape[2], stride=2, integers=integers))

    cases = [
        (sparse(1031, 1021, 1, 1), sample(1, 1021, 5, 5)),
        (sparse(355, 333, 3, 3), sample(1, 333, 5, 7)),
    ]
    assert kernels(*check(cases)) == ["wick::conv"] * 2
