"""Results that eager gets exactly, and that a rewrite of the arithmetic could spoil."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F

import structured
import wick
from harness import Cases, assert_close, check_cases, compare, export, isas, load, sample, steps
from pass_harness import After, batch_norm, both_kinds, computed, weighted

EXACT = {"rtol": 0, "atol": 0}
MAGIC = 12582912.0  # adding it rounds a float32 to a whole number


def conv3x3(kind=structured.trained, **options):
    return weighted(nn.Conv2d(64, 64, 3, **{"padding": 1, "bias": False, **options}), kind)


def holed(x):
    x[..., 5:19, 7:20] = 0
    return x


def one_masked_channel(shape):
    weight = structured.trained(shape)
    weight[:, 7, 2] = 0
    return weight


def test_winograd_declines_structured_weights():
    kinds = [torch.ones, structured.small_integers, structured.one_counting_filter]
    kinds += [structured.pruned, structured.masked_taps, structured.faint_taps]
    kinds += [lambda shape: 2.0 ** -torch.randint(24, shape)]
    kinds += [lambda shape: torch.randint(1, 30000, shape).float()]
    kinds += [lambda shape: torch.randint(1, 30000, shape) / 32768, one_masked_channel]
    cases = [(conv3x3(kind), structured.mask((1, 64, 24, 24))) for kind in kinds]
    assert computed(cases, rtol=1e-5, atol=2e-5) == ["conv"] * len(kinds)


def test_winograd_takes_trained_weights_of_16_bits_and_dead_filters():
    def with_dead_parts(shape):
        weight = structured.trained(shape)
        weight[3], weight[:, 5] = 0, 0
        return weight

    kinds = [lambda shape: structured.trained(shape).bfloat16().float(), with_dead_parts]
    kinds += [lambda shape: structured.trained(shape).half().float()]
    cases = [(conv3x3(kind), sample(1, 64, 24, 24)) for kind in kinds]
    assert computed(cases, rtol=1e-5, atol=2e-5) == ["winograd"] * 3


@both_kinds
def test_counts_and_zeros(xnnpack):
    count, wide = conv3x3(torch.ones), weighted(nn.Linear(2000, 8, bias=False), torch.ones)
    filter = conv3x3(torch.ones, groups=64)
    cases = [
        (count, holed(torch.ones(1, 64, 24, 24))),
        (conv3x3(structured.small_integers), structured.pixel_levels((1, 64, 24, 24))),
        (After(count, lambda y: y * (1 / 576) - 1), holed(torch.ones(1, 64, 24, 24))),
        (After(filter, lambda y: (y + -9) * 0.1), holed(torch.ones(1, 64, 24, 24))),
        (After(filter, lambda y: y.mean((2, 3))), structured.speckled_mask((1, 64, 21, 23))),
        (After(wide, torch.add), structured.speckled_mask((3, 2000)), sample(3, 8)),
        (After(conv3x3(), lambda y: y == 0), holed(sample(1, 64, 24, 24))),
    ]
    check_cases(cases, xnnpack=xnnpack, **EXACT)


def test_a_batch_norm_leaves_whole_weights_alone():
    edges = weighted(nn.Conv2d(64, 8, 3, bias=False), structured.small_integers)
    edges.weight.data[:, 32:] = -edges.weight.data[:, :32]
    norm = nn.BatchNorm2d(8).eval()
    nn.init.uniform_(norm.running_var, 0.5, 2)
    check_cases([(nn.Sequential(edges, norm), torch.full((1, 64, 9, 9), 201.0))], **EXACT)


@both_kinds
def test_a_large_constant_still_rounds(xnnpack):
    layers = [
        (nn.Linear(50, 20), (9, 50)),
        (nn.Linear(2000, 20, bias=False), (9, 2000)),
        (nn.Conv2d(8, 20, 3, bias=False), (1, 8, 6, 6)),
        (nn.Conv2d(20, 20, 5, groups=20, bias=False), (1, 20, 8, 8)),
        (nn.Sequential(nn.Conv2d(8, 20, 1), batch_norm(20)), (1, 8, 6, 6)),
        (conv3x3(), (1, 64, 12, 12)),
    ]
    forms = [
        lambda y: y + MAGIC + -MAGIC,
        lambda y: (y + MAGIC) * 0.75 - MAGIC * 0.75,
        lambda y: y + torch.full_like(y, MAGIC) - MAGIC,
    ]
    cases = [(After(layer, form), sample(*shape) * 5) for layer, shape in layers for form in forms]
    check_cases(cases, xnnpack=xnnpack, **EXACT)


def test_a_residual_comes_after_all_of_a_deep_product():
    layers = [
        (nn.Linear(4096, 20), (9, 4096)),
        (nn.Conv2d(256, 20, 3, stride=2), (1, 256, 7, 7)),
        (nn.Conv2d(8, 20, 3, dilation=2), (1, 8, 7, 7)),
        (nn.ConvTranspose2d(500, 20, 4, stride=2), (1, 500, 3, 3)),
        (nn.Sequential(nn.Conv2d(800, 800, 3, groups=800), nn.Conv2d(800, 20, 1)), (1, 800, 14, 4)),
    ]
    cases = []
    for layer, shape in layers:
        x = sample(*shape) * 5
        half = torch.full_like(layer(x).detach(), MAGIC / 2)
        # The doubled one dies in the layer, whose result could take its memory.
        cases.append((After(layer, lambda y, half: y + half * 2 - half - half), x, half))
    assert "add" not in computed(cases, **EXACT)


def test_extreme_factors_stay_out_of_the_weights():
    layer = nn.Linear(30, 20, bias=False)
    cases = [
        (After(layer, lambda y: y * 1e-42 * 1e30), sample(4, 30).abs() * 1e20),
        (After(layer, lambda y: y * 1e30 * 1e15), sample(4, 30).abs() * 1e-20),
    ]
    layer.weight.data.abs_()
    check_cases(cases, rtol=1e-5, atol=0)


def test_tied_scores_share_their_attention():
    q = torch.randint(200, 256, (2, 20, 48)).float()
    q[..., 24:] = q[..., :24].flip(-1)
    key = torch.randint(200, 256, (2, 1, 48)).float()
    k, v = torch.cat([key, key.flip(-1)], 1), torch.eye(2).repeat(2, 1, 1)

    def attend(q, k, v):
        return (q @ k.mT * 0.3).softmax(-1) @ v

    cases = [(attend, q, k, v), (attend, q[:, :1].clone(), k.clone(), v.clone())]
    assert computed(cases, **EXACT) == ["attention"] * 2


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16], ids=str)
def test_the_norm_of_equal_values_is_its_bias(dtype):
    bias, gain = sample(6, dtype=dtype), sample(6, dtype=dtype)
    norms = [
        lambda x: F.layer_norm(x, x.shape[2:], eps=1e-12) + bias[:, None, None],
        lambda x: F.group_norm(x, 2, gain, bias, eps=1e-12),
        lambda x: F.instance_norm(x, weight=gain, bias=bias, eps=1e-12),
    ]
    levels = torch.tensor([0.1, 97.3, -1e7 / 3, 1e-20, 3e37], dtype=dtype)
    x = levels[:, None, None, None].expand(5, 6, 21, 37).contiguous()
    module = Cases([(norm, x.clone()) for norm in norms])
    wanted = [bias[:, None, None].expand_as(x)] * 3
    compare(export(module, *module.inputs), [(module.inputs, wanted)], **EXACT)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(
    "name",
    [
        "upsample_linear1d",
        "upsample_bilinear2d",
        "upsample_trilinear3d",
        "upsample_bicubic2d",
        "_upsample_bilinear2d_aa",
        "_upsample_bicubic2d_aa",
        "_upsample_lanczos2d_aa",
    ],
)
def test_resizing_spreads_a_nan_no_further_than_eager(name, dtype):
    axes = int(name.removesuffix("_aa")[-2])
    x = sample(1, 3, *[7] * axes, dtype=dtype)
    x[(0, 1, *[3] * axes)] = torch.nan
    for sizes in ([7] * axes, [7] * (axes - 1) + [12], [5] + [7] * (axes - 1)):
        for aligns in (False, True):
            (got,) = wick.call(f"aten::{name}.out", x, sizes, aligns, *[None] * axes)
            wanted = getattr(torch.ops.aten, name)(x, sizes, aligns)
            torch.testing.assert_close(torch.from_numpy(got), wanted, equal_nan=True)


def test_a_direct_tile_takes_the_whole_epilogue():
    """Zeros send some tiles to the direct kernel, at the borders too, and into a wider tensor."""
    for side, channels in [(23, 72), (7, 256)]:
        layer = nn.Conv2d(channels, 83, 3, padding=1)
        x, z = sample(2, channels, side, side), sample(2, 83, side, side)
        x[0, :, side // 2 :, side // 2 :] = x[1, :, :3, :2] = 0
        forms = [
            lambda y, z: (y + z.tanh()).clamp(-1, 1).sigmoid(),
            lambda y, z: torch.cat([z, y.relu()], 1),
        ]
        cases = [(After(layer, form), x.clone(), z.clone()) for form in forms]
        path = check_cases(cases, rtol=1e-5, atol=2e-5)
        assert steps(path, x, z, x, z).count("wick::winograd") == 2


def test_an_infinite_depthwise_weight_gives_the_nans_of_float64():
    layers = [
        nn.Conv2d(24, 24, 3, 1, 1, groups=24),
        nn.ConvTranspose2d(24, 24, 4, 2, 1, groups=24),
    ]
    for layer in layers:
        layer.weight.data[3, 0, 0, 0] = torch.inf
    module = Cases([(layer, torch.rand(1, 24, 10, 10) + 1) for layer in layers])
    path = export(module, *module.inputs)
    expected = [y.detach().float() for y in module.double()(*(x.double() for x in module.inputs))]
    for isa in isas():
        assert_close(load(path, isa).run(*module.inputs), expected, isa)
