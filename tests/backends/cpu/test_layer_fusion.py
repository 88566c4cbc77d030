"""The convolution layers that run several operators at once, or another algorithm."""

import random

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from harness import channels_last, check, check_cases, sample, steps
from pass_harness import After, SqueezeExcite, batch_norm, both_kinds, computed

# Winograd's transforms round a few more times than a direct sum does.
WINOGRAD = {"rtol": 1.3e-6, "atol": 2e-5}


def conv3x3(inputs=72, outputs=80, **options):
    return nn.Conv2d(inputs, outputs, 3, **{"padding": 1, **options})


@both_kinds
def test_winograd(xnnpack):
    cases = [
        (conv3x3(), sample(1, 72, 23, 21)),  # large tiles, cut off on both sides
        (conv3x3(130, 131, padding=(0, 2)), sample(3, 130, 9, 10)),
        (conv3x3(256, 256), sample(1, 256, 7, 7)),  # small tiles
        (nn.Sequential(conv3x3(bias=False), batch_norm(80), nn.SiLU()), sample(1, 72, 16, 16)),
        (
            After(conv3x3(), lambda y, z: (y + z).relu()),
            sample(2, 72, 16, 15),
            sample(2, 80, 16, 15),
        ),
    ]
    assert computed(cases, xnnpack=xnnpack, **WINOGRAD) == ["winograd"] * 5


def test_winograd_reads_any_padding_dilation_group_and_volume():
    def after(activation, layer):
        return nn.Sequential(activation, layer), sample(1, layer.in_channels, 19, 22)

    cases = [
        (conv3x3(35, 20, padding=(1, 2), padding_mode=mode), sample(2, 35, 17, 18))
        for mode in ("reflect", "replicate", "circular")
    ]
    cases += [after(each, conv3x3(37, 40)) for each in (nn.ReLU6(), nn.LeakyReLU(0.2))]
    slopes = nn.PReLU(140)
    nn.init.normal_(slopes.weight)
    cases += [
        (nn.Sequential(conv3x3(70, 140, groups=2), slopes), sample(2, 70, 15, 21)),
        (nn.Sequential(conv3x3(32, 32, dilation=(2, 3)), nn.SiLU()), sample(1, 32, 29, 39)),
        (conv3x3(32, 48, dilation=2, padding=2, padding_mode="reflect"), sample(1, 32, 23, 24)),
        (After(conv3x3(24, 24), lambda y, z: y + z), sample(2, 24, 50, 61), sample(2, 24, 50, 61)),
        (nn.Conv3d(21, 32, 3, padding=1), sample(2, 21, 4, 11, 12)),
        (nn.Conv3d(40, 64, (2, 3, 3), (2, 1, 1), 1, groups=2), sample(1, 40, 5, 15, 12)),
        (nn.Conv3d(32, 32, (1, 3, 3), padding=(0, 1, 1)), sample(1, 32, 3, 12, 12)),
        (nn.Conv3d(43, 70, 3, padding=1), sample(1, 43, 3, 11, 12)),
    ]
    for _, x, *_ in cases:
        x[0, ..., 4:10, :7] = 0  # beside which tiles are summed directly
    assert computed(cases, **WINOGRAD) == ["winograd"] * len(cases)


def test_winograd_is_left_where_it_does_not_apply_or_win():
    x = sample(1, 72, 16, 16)
    layers = [conv3x3(stride=2), conv3x3(dilation=7, padding=0), conv3x3(groups=2, stride=(1, 2))]
    cases = [(layer, x.clone()) for layer in layers]
    cases += [(conv3x3(3), sample(1, 3, 16, 16)), (conv3x3(), sample(1, 72, 2, 2))]
    assert set(computed(cases, **WINOGRAD)) == {"conv", "winograd_1d"}


@pytest.mark.parametrize("value", [torch.nan, torch.inf, -torch.inf])
def test_winograd_keeps_a_special_value_within_its_window(value):
    layer = After(nn.Sequential(conv3x3(), batch_norm(80)), lambda y, z: (y + z.tanh()).relu())
    x, z = sample(1, 72, 18, 18), sample(1, 80, 18, 18)
    x[0, 5, 6, 7] = x[0, 70, 0, 17] = value
    direct = torch.backends.mkldnn.flags(enabled=False), torch.backends.nnpack.flags(enabled=False)
    with direct[0], direct[1]:
        assert "wick::winograd" in steps(check(layer, x, z, **WINOGRAD), x, z)


def inverted_residual(inputs, wide, outputs, kernel=3, **options):
    filter = nn.Conv2d(wide, wide, kernel, groups=wide, **{"padding": kernel // 2, **options})
    expand = [nn.Conv2d(inputs, wide, 1), nn.ReLU6()] if inputs != wide else []
    project = [nn.Conv2d(wide, outputs, 1), batch_norm(outputs)] if outputs else []
    return nn.Sequential(*expand, filter, nn.Hardswish(), *project)


@both_kinds
def test_expand_depthwise_and_project_run_as_one(xnnpack):
    block, stem = inverted_residual(8, 40, 8), nn.Conv2d(3, 16, 3, stride=2, padding=1)
    cases = [
        (lambda x: block(x) + x, sample(2, 8, 19, 30)),
        (inverted_residual(8, 70, 70, kernel=5, stride=2), sample(1, 8, 41, 37)),
        (inverted_residual(16, 16, 9, kernel=7), sample(1, 16, 14, 100)),
        (inverted_residual(5, 150, None, dilation=2), sample(1, 5, 9, 9)),
        (nn.Sequential(stem, inverted_residual(16, 16, 8)), sample(1, 3, 50, 40)),
    ]
    assert computed(cases, xnnpack=xnnpack) == ["inverted_residual"] * 5


def test_random_blocks():
    pick = random.Random(0)
    cases = []
    for _ in range(24):
        kernel, dilation = pick.choice([1, 2, 3, 4, 5, 7]), pick.choice([1, 1, 2])
        reach = (kernel - 1) * dilation + 1
        block = inverted_residual(
            *(3, pick.choice([3, 20, 67, 130]), pick.choice([None, 5, 66]), kernel),
            stride=(pick.randint(1, 3), pick.randint(1, 2)),
            padding=(pick.randint(0, reach + 1), pick.randint(0, reach)),
            dilation=dilation,
        )
        sizes = pick.randint(reach, 45), pick.randint(reach, 60)
        cases.append((block, sample(pick.randint(1, 2), 3, *sizes)))
    check_cases(cases)


def test_a_block_leaves_out_what_others_read():
    expand, rest = nn.Conv2d(4, 8, 1), inverted_residual(8, 8, None)
    project, strided = nn.Conv2d(8, 4, 1), nn.Conv2d(8, 4, 1, stride=2)
    parts = [
        After(expand, lambda y: (y, rest(y))),
        After(nn.Sequential(expand, rest), lambda y: (y, project(y))),
        nn.Sequential(expand, rest, strided),
    ]
    found = computed([(part, sample(1, 4, 16, 16)) for part in parts])
    assert found == ["conv"] * 3 + ["inverted_residual"] * 3


@pytest.mark.parametrize(
    ("groups", "expected"), [(64, ["add", "inverted_residual"]), (2, ["conv"])]
)
def test_only_wide_groups_take_a_residual(groups, expected):
    layer = After(conv3x3(64, 64, groups=groups), torch.add)
    assert computed([(layer, sample(1, 64, 6, 5), sample(1, 64, 6, 5))]) == expected


def excited_block():
    block = nn.Sequential(inverted_residual(8, 72, None), SqueezeExcite(72), nn.Conv2d(72, 8, 1))
    return lambda x: block(x) + x


@both_kinds
def test_squeeze_and_excite_folds_into_its_neighbours(xnnpack):
    cases = [(excited_block(), sample(3, 8, 30, 11)), (excited_block(), sample(1, 8, 5, 5))]
    expected = ["conv"] * 4 + ["excited_conv"] * 2 + ["inverted_residual"] * 2
    assert computed(cases, xnnpack=xnnpack) == expected


def test_other_means_and_gates():
    block, project = inverted_residual(4, 6, None), nn.Conv2d(6, 3, 1)
    cases = [
        (lambda x: block(x).mean((2, 3)), sample(2, 4, 6, 6)),
        (lambda x: block(x).permute(2, 0, 3, 1).mean((0, 2)), sample(2, 4, 6, 6)),
        (lambda x: block(x).mean((1, 3)), sample(2, 4, 6, 6)),
        (lambda x, y: project(x * y), sample(2, 6, 6, 6), sample(2, 1, 1, 6)),
        (lambda x, y: project(x * y), sample(2, 6, 6, 6), sample(1, 6, 1, 1)),
    ]
    assert computed(cases) == ["conv"] * 2 + ["inverted_residual"] * 3 + ["mean", "mul", "mul"]


def test_dynamic_sizes_through_the_fused_layers():
    block, wide = excited_block(), conv3x3(8, 72)
    dense, up = conv3x3(), nn.ConvTranspose2d(80, 4, 3, stride=2)
    sizes = {
        d: torch.export.Dim(f"size{d}", min=2, max=limit) for d, limit in [(0, 3), (2, 24), (3, 24)]
    }
    others = [(sample(*shape),) for shape in [(3, 8, 24, 24), (2, 8, 2, 3), (1, 8, 13, 7)]]
    check(
        lambda x: up(dense(wide(block(x)))),
        sample(2, 8, 9, 10),
        dynamic_shapes=[sizes],
        also=others,
        **WINOGRAD,
    )


def test_small_groups():
    shapes = [(size, stride) for size in (2, 4, 8, 16, 24) for stride in (1, 2)]
    layers = [conv3x3(5 * size, 5 * size, groups=5, stride=stride) for size, stride in shapes]
    check_cases([(layer, sample(2, layer.in_channels, 9, 17)) for layer in layers])


@both_kinds
def test_transposed_convolutions(xnnpack):
    up = nn.ConvTranspose2d
    layers = [
        up(6, 70, 2, stride=2),
        up(6, 5, 2, stride=2, output_padding=1),
        up(6, 5, 3, stride=2, padding=1, output_padding=1),
        up(6, 5, (5, 4), stride=(3, 1), padding=(4, 0), output_padding=(2, 0)),
        nn.Sequential(up(6, 5, 4, stride=2, padding=1, bias=False), batch_norm(5), nn.ReLU()),
    ]
    cases = [(layer, sample(2, 6, 5, 7)) for layer in layers]
    cases += [(After(layers[0], torch.add), sample(1, 6, 3, 3), sample(1, 70, 6, 6))]
    cases += [(nn.ConvTranspose1d(6, 5, 16, stride=8, padding=4), sample(1, 6, 200))]
    assert computed(cases, xnnpack=xnnpack) == ["transposed_conv"] * 7


@both_kinds
def test_concatenation_in_place(xnnpack):
    first, second, third = nn.Conv2d(72, 5, 1), conv3x3(), nn.Conv2d(72, 72, 1)

    def shared(x):
        y = first(x)
        return torch.cat([y, y, x], 1), y

    parts = [
        lambda x: torch.cat([first(x), second(x).relu(), F.max_pool2d(x, 3, 1, 1), x.tanh()], 1),
        lambda x: torch.cat([torch.cat([third(x), x * 2], 0), x + 1], 0),
        lambda x: torch.cat([third(x), third(x).mT.tanh()], 3) * 2,
        lambda x: torch.cat([third(x) + x, first(x), (x * 3)[:, :4], x.sigmoid().flip(1)], 1),
        lambda x: torch.cat([(x * 2).reshape(2, 16, 72, 16), (x * 3).permute(0, 2, 1, 3)], 2),
        shared,
    ]
    inputs = [sample(2, 72, 16, 16), channels_last(sample(2, 72, 16, 16))][: 1 if xnnpack else 2]
    check_cases([(part, x.clone()) for part in parts for x in inputs], xnnpack=xnnpack, **WINOGRAD)
