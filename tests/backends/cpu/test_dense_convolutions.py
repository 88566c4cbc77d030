"""Dense and grouped convolutions over each number of axes, with what is fused before and after."""

import random

import pytest
import torch
from torch import nn
from torch.export import Dim
from torch.nn import functional as F

import structured
from contract import assert_kept, check_contract, expectation
from harness import Cases, channels_last, check, export, float_isas, load, sample, steps
from pass_harness import After, batch_norm, both_kinds, computed, weighted

CONVS = {1: nn.Conv1d, 2: nn.Conv2d, 3: nn.Conv3d}
CONVOLUTIONS = {"conv", "clipped_conv", "paired_conv", "winograd", "winograd_1d"}


def random_case(draw):
    axes = draw.choice([1, 2, 2, 3])
    groups = draw.choice([1, 1, 1, 2, 9])
    inputs = draw.choice([1, 3, 17] if groups == 1 else [2, 5])
    outputs = draw.choice([1, 3, 7, 20, 64] if groups < 9 else [1, 3])
    kernel, stride, dilation = (
        [draw.choice(each) for _ in range(axes)] for each in ([1, 2, 3, 5], [1, 1, 2, 3], [1, 1, 2])
    )
    lengths = {1: [9, 700, 5000], 2: [9, 20, 41], 3: [9, 11]}[axes]
    sizes = [draw.choice(lengths) for _ in range(axes)]
    padding = [draw.choice([0, 1, 4]) for _ in range(axes)]
    mode = draw.choice(["zeros", "zeros", "reflect", "replicate", "circular"])
    layer = CONVS[axes](
        inputs * groups, outputs * groups, kernel, stride, padding, dilation, groups, True, mode
    )
    x = sample(draw.choice([1, 2]), inputs * groups, *sizes)
    slopes = nn.PReLU(outputs * groups)
    nn.init.normal_(slopes.weight)
    before = draw.choice([nn.Identity(), nn.LeakyReLU(0.2), nn.ReLU6(), nn.SiLU()])
    if draw.random() < 0.5:  # so that the input arrives channels-last
        before = nn.Sequential(CONVS[axes](x.shape[1], x.shape[1], 1))
    layer = nn.Sequential(before, layer)
    if draw.random() < 0.5:
        return nn.Sequential(layer, slopes), x
    return After(layer, lambda y, other: F.leaky_relu(y + other)), x, sample(*layer(x).shape)


@pytest.mark.parametrize("seed", range(3))
def test_windows_of_every_kind(seed):
    draw = random.Random(seed)
    assert "convolution" not in computed([random_case(draw) for _ in range(14)])


@both_kinds
def test_pads_and_activations_join_the_layer(xnnpack):
    def padded(mode, axes, *amounts, outputs=32):
        layer = CONVS[axes](4, outputs, 2)
        x = sample(1, 4, *[7, 9, 12][-axes:])
        return After(nn.Identity(), Padded(layer, amounts, mode)), x

    cases = [
        *(padded(mode, 1, 3, 0) for mode in ("constant", "reflect", "replicate", "circular")),
        *(padded(mode, 2, 0, 2, 3, 1) for mode in ("constant", "reflect", "circular")),
        *(padded(mode, 3, 1, 2, 0, 1, 2, 2, outputs=3) for mode in ("replicate", "circular")),
        (nn.Sequential(nn.ELU(), nn.Conv1d(8, 32, 3, padding=2, dilation=2)), sample(2, 8, 50)),
        (nn.Sequential(nn.Conv2d(3, 32, 1), nn.PReLU(32)), sample(1, 3, 5, 6)),
    ]
    assert set(computed(cases, xnnpack=xnnpack)) <= CONVOLUTIONS


class Padded(nn.Module):
    def __init__(self, layer, amounts, mode="constant", value=None):
        super().__init__()
        self.layer, self.options = layer, (amounts, mode, value)

    def forward(self, x):
        return self.layer(F.pad(x, *self.options))


def test_pads_and_activations_that_stay():
    x = sample(1, 4, 8, 9)
    cases = [
        (Padded(nn.Conv2d(4, 32, 2), (1, 1), value=1.5), x),
        (Padded(nn.Conv2d(4, 32, 2), (1, -1)), x),
        (Padded(nn.Conv2d(5, 32, 2), (0, 0, 0, 0, 1, 0)), x),
        (Padded(nn.Conv2d(4, 32, 2, padding=1), (1, 1, 0, 0), "reflect"), x),
        (nn.Sequential(nn.Hardtanh(0.5, 1), nn.Conv2d(4, 32, 2, padding=1)), x),
        (nn.Sequential(nn.Sigmoid(), nn.Conv2d(4, 32, 2, padding=1)), x),
    ]
    others = [name for name in computed(cases) if name not in CONVOLUTIONS]
    assert others == [*["constant_pad_nd"] * 3, "edge_pad", "hardtanh", "sigmoid"]


def test_other_layers_take_pads_activations_and_slopes():
    def wrapped(layer, channels, mode="reflect"):
        slopes = nn.PReLU(channels)
        nn.init.normal_(slopes.weight)
        return nn.Sequential(nn.LeakyReLU(0.3), Padded(layer, (1, 2, 2, 0), mode), slopes)

    x = sample(1, 80, 20, 21)
    block = nn.Sequential(nn.Conv2d(80, 96, 2), nn.Conv2d(96, 96, 3, groups=96))
    cases = [
        (wrapped(nn.Conv2d(80, 80, 3), 80), x),
        (wrapped(nn.Conv2d(80, 80, 3), 80, "constant"), x),
        (wrapped(nn.Conv2d(80, 80, 3, groups=80), 80), x),
        (wrapped(nn.Conv2d(80, 80, 5, 2, groups=80), 80, "constant"), x),
        (wrapped(nn.Conv2d(80, 160, 2, groups=2), 160), x),
        (wrapped(nn.ConvTranspose2d(80, 70, 2, 2), 70), x),
        (wrapped(block, 96), x[:, :, :3]),
        (wrapped(block, 96, "constant"), x),
        (nn.Sequential(nn.Linear(21, 80), nn.LeakyReLU()), x),
    ]
    assert "prelu" not in computed(cases)


def test_constant_indices():
    def taking(*index):
        index = torch.tensor(index)
        return lambda x: x[:, index] + 1, sample(2, 4, 3)

    simpler = [(1, 3), (2,), (-1, -2, -3), (2, 1, 0, 1, 2, 3, 2), (0, 0, 1, 2, 3), (3, 0, 1, 2, 3)]
    cases = [taking(*index) for index in simpler]
    cases.append((lambda x: torch.cat([x[:, -1:], x, x[:, :2]], 1) + 1, sample(2, 4, 3)))
    assert set(computed(cases)) == {"add", "edge_pad", "flip"}
    others = [(1, 1), (0, 1, 3), (1, 0, 1, 2, 3, 3), (0, 0, 1, 2, 2)]
    assert computed([taking(*index) for index in others]).count("index") == len(others)


def test_moves_that_are_no_circular_pad():
    def moved(*moves):
        def function(x):
            y = x.clone()
            for to, source in moves:
                y[:, slice(*to)] = y[:, slice(*source)].clone()
            return y

        return function, sample(2, 9)

    head, tail = ((0, 2), (6, 8)), ((8, 9), (2, 3))
    cases = [moved(head), moved(tail), moved(tail, head), moved(((0, 2), (5, 7)), tail)]
    cases.append((lambda x: torch.cat([x[:, -2:-1], x, x[:, :2]], 1), sample(2, 9)))
    assert "edge_pad" not in computed(cases)


def test_volumes_take_their_norms_and_residuals():
    def block(outputs, *window):
        layer = nn.Sequential(nn.Conv3d(6, outputs, *window), batch_norm(outputs, nn.BatchNorm3d))
        x = sample(2, 6, 5, 9, 10)
        return After(layer, lambda y, other: (y + other).relu()), x, sample(*layer(x).shape)

    cases = [
        block(32, 3, 1, 1),
        block(4, 3, 2, 1),
        block(32, 1),
        block(32, (3, 1, 1), 1, (1, 0, 0)),
    ]
    assert set(computed(cases)) <= CONVOLUTIONS


@pytest.mark.parametrize("weights", [structured.trained, structured.small_integers])
def test_contract(weights):
    layers = [
        nn.Conv2d(6, 2, 5, padding=2),
        nn.Conv2d(6, 12, 3, 2, 3, 3, groups=3, padding_mode="reflect"),
        nn.Conv2d(6, 64, 3, padding=9, dilation=9),
        nn.Conv2d(6, 64, 3, padding=30, dilation=30),
        nn.Sequential(nn.Unflatten(1, (2, 3)), nn.Conv3d(2, 32, 3, padding=1)),
    ]
    module = Each(weighted(layer, weights) for layer in layers)
    shape = (1, 6, 14, 23)
    kinds = [structured.mask, structured.one_hot, structured.pixel_levels, structured.outlier]
    runs = [(kind.__name__, [kind(shape)]) for kind in kinds]
    spoilt = structured.noise(shape)
    spoilt[0, 1, 3, 0], spoilt[0, 4, 9, 22] = float("nan"), float("inf")
    check_contract(export(module, spoilt), module, [*runs, ("NaN", [spoilt])])


class Each(nn.ModuleList):
    def forward(self, x):
        return [layer(x) for layer in self]


def test_windows_that_lie_mostly_in_the_padding():
    def case(layer, *sizes):
        x = sample(2, layer.in_channels, *sizes)
        slopes = sample(layer.out_channels)
        module = After(nn.Sequential(nn.ReLU(), layer), lambda y, z: F.prelu(y + z, slopes))
        return module, x, sample(*layer(x).shape)

    cases = [
        case(nn.Conv2d(800, 70, 3, padding=6, dilation=6), 9, 11),
        case(nn.Conv2d(64, 6, (3, 5), (1, 2), (20, 24), (20, 12), groups=2), 30, 41),
        case(nn.Conv1d(32, 20, 7, padding=90, dilation=30), 100),
        case(nn.Conv3d(33, 16, 3, padding=(1, 4, 4), dilation=(1, 4, 4)), 2, 6, 7),
    ]
    assert computed(cases).count("clipped_conv") == len(cases)


def test_winograd_along_one_axis():
    def case(layer, *sizes, before=nn.Identity):
        x = sample(2, layer.in_channels, *sizes)
        x.flatten(2)[1, :, 5:30] = 0  # so that some tiles are summed directly
        x.flatten(2)[0, 1, -7] = float("nan")
        slopes = sample(layer.out_channels)
        module = After(nn.Sequential(before(), layer), lambda y, z: F.prelu(y + z, slopes))
        return module, x, sample(*layer(x).shape)

    cases = [
        case(nn.Conv1d(70, 75, 3, padding=1), 203, before=nn.LeakyReLU),
        case(nn.Conv1d(64, 64, 11, padding=15, dilation=3), 190, before=nn.ReLU6),
        case(nn.Conv1d(128, 128, 15, 2, 3, 2, groups=2, padding_mode="reflect"), 301),
        case(nn.Conv1d(900, 64, 4, padding=5), 150, before=nn.SiLU),
        case(nn.Conv2d(64, 128, 3, 2, 1), 31, 15),
        case(nn.Conv2d(30, 64, (2, 7), (2, 1), 3, padding_mode="circular"), 9, 27),
        case(nn.Conv2d(64, 64, (9, 1), padding=(4, 0), padding_mode="replicate"), 23, 7),
        case(nn.Conv3d(17, 64, 3, (1, 2, 2), 1), 11, 9, 10),
        case(nn.Conv3d(16, 64, (2, 5, 2), dilation=(2, 1, 3)), 5, 19, 9),
        case(nn.Conv3d(16, 64, (2, 3, 5), padding=2), 3, 5, 16),
    ]
    names = [name for name in computed(cases, atol=2e-5, rtol=1e-5) if name in CONVOLUTIONS]
    assert names == ["winograd_1d"] * len(cases)


def test_filters_that_are_not_transformed_along_an_axis():
    causal, x = nn.Conv1d(64, 64, 5), sample(1, 64, 200)
    causal.weight.data[..., 3:] = 0
    whole = weighted(nn.Conv1d(64, 64, 5), structured.small_integers)
    cases = [(causal, x), (whole, x.round()), (nn.Conv1d(64, 64, 4, 4), x)]
    assert "winograd_1d" not in computed([*cases, (nn.Conv1d(64, 64, 5), x[..., :9])])


def test_winograd_along_a_dynamic_axis():
    layer, x = nn.Conv1d(64, 80, 7, padding=6, dilation=2), sample(3, 64, 400)
    dims = {0: Dim("n", max=3), 2: Dim("w", min=2, max=400)}
    smaller = [(sample(n, 64, w),) for n, w in ((1, 2), (2, 61), (0, 9), (1, 399))]
    path = check(layer, x, dynamic_shapes=[dims], also=smaller, atol=2e-5, rtol=1e-5)
    assert "wick::winograd_1d" in steps(path, x)


def test_an_infinite_weight_meets_the_padding():
    layers = [nn.Conv2d(64, 64, 3, padding=rate, dilation=rate) for rate in (4, 8)]
    for layer in layers:
        layer.weight.data[5, 1, 0, 0] = float("inf")
    module, x = Each(layers), sample(1, 64, 6, 6)
    path, expected = export(module, x), list(expectation(module, [x]))
    for isa in float_isas():
        assert_kept(load(path, isa).run(x), expected, isa)


def test_dynamic_sizes():
    module = Each(
        [
            nn.Sequential(nn.ReLU(), nn.Conv3d(4, 32, 3, padding=1)),
            Padded(nn.Conv3d(4, 3, 3, (1, 2, 1)), (2, 0, 1, 1, 1, 1)),
        ]
    )
    dims = {0: Dim("n", max=3), 2: Dim("d", min=2, max=6), 4: Dim("w", min=2, max=900)}
    smaller = [(sample(1, 4, 2, 5, 2),), (sample(2, 4, 3, 5, 517),), (sample(0, 4, 2, 5, 9),)]
    check(module, sample(3, 4, 6, 5, 900), dynamic_shapes=[dims], also=smaller)


@both_kinds
@pytest.mark.parametrize("changing", [(0,), (2, 3)])
def test_pads_and_shuffles_of_dynamic_sizes(xnnpack, changing):
    module = nn.Sequential(
        *(nn.ReflectionPad2d((2, 1, 0, 3)), nn.Conv2d(3, 8, 4), nn.ReLU()),
        *(nn.ReplicationPad2d(1), nn.Conv2d(8, 20, 3), nn.PixelShuffle(2)),
        *(nn.ReflectionPad2d(1), nn.Conv2d(5, 3, 3)),
    )
    x = sample(4, 3, 12, 12)
    dims = {d: Dim(f"size{d}", min=5 if d else 1, max=x.shape[d]) for d in changing}
    sizes = [(5, 11), (12, 6)] if 2 in changing else [(12, 12)]
    smaller = [(sample(4 if 2 in changing else 1, 3, *each),) for each in sizes]
    path = check(module, x, xnnpack=xnnpack, dynamic_shapes=[dims], also=smaller)
    found = " ".join(steps(path, x))
    assert "pixel_shuffle" in found
    assert not any(name in found for name in ("index", "view_copy", "narrow"))


def test_indices_and_reshapes_that_fit_only_at_their_bounds():
    def function(x, y):
        n, m = y.shape[2:]
        at = torch.arange(-1, n + 1)
        swapped = x.reshape(1, 1, 2, 2, x.shape[3], x.shape[2]).permute(0, 1, 4, 2, 5, 3)
        return (
            x[:, :, at.clamp(0, n - 1)],
            x[:, :, at.clamp(0, m - 1)],
            x[:, :, at.clamp(1, n - 1)],
            x[:, torch.tensor([0, 0, 1, 2, 3])],
            x[:, :, torch.tensor([0, 1, 2, -3, -2, -1])],
            swapped.reshape(1, 1, 2 * x.shape[3], 2 * x.shape[2]),
        )

    dims = [{d: Dim(f"{name}{d}", min=3, max=6) for d in (2, 3)} for name in "xy"]
    inputs = sample(1, 4, 6, 5), sample(1, 1, 5, 4)
    check(function, *inputs, dynamic_shapes=dims, also=[(sample(1, 4, 5, 3), sample(1, 1, 3, 4))])


def test_inputs_of_any_layout_are_read_without_a_step():
    x = sample(2, 12, 9, 40)
    views = [lambda x: x[:, 2:8], lambda x: x[:, ::2, :, ::3], lambda x: x[:, :6].transpose(2, 3)]
    cases = [
        (nn.Sequential(After(nn.Identity(), view), nn.Conv2d(6, outputs, 2), nn.Flatten(2)), each)
        for view in views
        for outputs in (2, 32)
        for each in (x, channels_last(x))
    ]
    module = Cases(cases)
    assert "wick::pad_channels_last" not in steps(check(module, *module.inputs), *module.inputs)
