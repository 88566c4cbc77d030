"""Convolutions and linear layers. Whole numbers make the sums exact in any order."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.export import Dim
from torch.nn import functional as F

import structured
import wick
from contract import assert_kept, expectation
from gpu_calls import Batch
from gpu_harness import NAME, ON_GPU, check, check_cases, cpu_steps, device
from harness import Cases, assert_close, channels_last, export, sample, steps
from pass_harness import weighted

EXACT = {"rtol": 0, "atol": 0}
needs_small_buffers = pytest.mark.skipif(NAME != "vulkan:llvmpipe", reason="a GPU takes gigabytes")


def whole(*shape):
    return torch.randint(-4, 5, shape).float()


def with_whole_weights(layer):
    for weight in layer.parameters():
        weight.data = whole(*weight.shape)
    return layer


def check_exactly(cases):
    cases = [(with_whole_weights(layer), x) for layer, x in cases]
    return check_cases(cases, core_too=False, **EXACT)


def test_each_tile_of_a_linear_layer():
    sizes = [(1, 300, 37), (7, 35, 20), (20, 19, 70), (140, 40, 68), (500, 20, 512)]
    sizes += [(130, 8, 5), (130, 8, 16), (130, 8, 28)]
    sizes += [(1, 4200, 20), (33, 530, 7), (9, 17000, 4)]  # whose depth is split
    check_exactly([(nn.Linear(depth, n), whole(rows, depth)) for rows, depth, n in sizes])


def test_windows():
    check_exactly(
        [
            (nn.Conv2d(3, 10, 7, 2, 3), whole(2, 3, 17, 15)),
            (nn.Conv2d(32, 20, 3, padding=1), whole(1, 32, 5, 6)),
            (nn.Conv2d(8, 20, (2, 3), (1, 2), (4, 0), (3, 2)), channels_last(whole(2, 8, 5, 9))),
            (nn.Conv2d(12, 24, 3, groups=3), whole(1, 12, 6, 7)),
            (nn.Conv2d(6, 38, 1, groups=2), channels_last(whole(2, 6, 3, 4))),
            (nn.Conv2d(3, 8, 1), whole(2, 3, 3, 4)),
            (nn.Conv2d(4, 8, 1, 2, 1), channels_last(whole(1, 4, 3, 3))),
            (nn.Conv2d(8, 8, 3), whole(1, 8, 4, 4)),
            (nn.Conv1d(1, 9, 20, 5), whole(2, 1, 90)),
            (nn.Conv3d(4, 6, (2, 3, 2), (2, 1, 1), 1), channels_last(whole(2, 4, 3, 4, 5))),
        ]
    )


def test_depthwise():
    check_exactly(
        [
            (nn.Conv2d(8, 8, 3, 2, 1, groups=8), whole(2, 8, 9, 8)),
            (nn.Conv2d(64, 64, 3, 1, 1, groups=64), whole(1, 64, 65, 65)),
            (nn.Conv2d(5, 15, (2, 5), 1, 2, 2, groups=5), whole(1, 5, 6, 9)),
            (nn.Conv2d(4, 4, 1, groups=4), channels_last(whole(1, 4, 2, 3))),
            (nn.Conv1d(6, 6, 31, padding=15, groups=6), whole(2, 6, 20)),
            (nn.Conv3d(8, 8, 3, padding=1, groups=8), whole(1, 8, 3, 4, 5)),
        ]
    )


@pytest.mark.parametrize("kernel", [(2**13, 1, 1), (257, 257)])
def test_a_depthwise_layer_of_a_long_window_reads_all_of_it(kernel):
    x, ones, zeros = whole(1, 2, *(n + 1 for n in kernel)), [1] * len(kernel), [0] * len(kernel)
    args = [x, whole(2, 1, *kernel), None, ones, zeros, ones, False, zeros, 2]
    expected = torch.convolution(*args)
    batch = Batch([(torch.ops.aten.convolution.out, args, expected)], input_limit=1)
    assert_close(batch.run(device())[0], expected, **EXACT)
    assert batch.cpu_steps() == []


def test_transposed():
    check_exactly(
        [
            (nn.ConvTranspose2d(8, 12, 4, 2, 1), whole(2, 8, 4, 5)),
            (nn.ConvTranspose2d(3, 5, (3, 2), (2, 3), (1, 0), (1, 2)), whole(1, 3, 4, 3)),
            (nn.ConvTranspose2d(6, 4, (3, 5), (4, 3), 2, 1, 2, dilation=2), whole(1, 6, 3, 4)),
            (nn.ConvTranspose2d(96, 4, 3, 2), whole(1, 96, 3, 3)),
            (nn.ConvTranspose2d(8, 8, 3, 2, 1, groups=8), whole(1, 8, 4, 3)),
            (nn.ConvTranspose1d(4, 1, 16, 8, 7), whole(2, 4, 1)),
            (nn.ConvTranspose3d(2, 3, 3, (1, 2, 2), 1), whole(1, 2, 3, 2, 4)),
        ]
    )


def test_padding_modes():
    cases = [
        (nn.Conv2d(4, 4, 3, 1, (2, 3), groups=groups, padding_mode=mode), whole(1, 4, 3, 5))
        for mode, groups in (("reflect", 1), ("replicate", 1), ("circular", 1), ("reflect", 4))
    ]
    check_exactly(cases)


def test_what_is_fused():
    conv, grouped, depthwise = (nn.Conv2d(36, 36, 3, padding=1, groups=n) for n in (1, 2, 36))
    linear, deep, leak = nn.Linear(9, 7), nn.Linear(400, 8), nn.PReLU(36)
    nn.init.normal_(leak.weight)
    image = channels_last(sample(1, 36, 4, 5))
    cases = [
        (lambda x: (conv(x) * 0.5 + x).clamp(-1, 0.5), image),
        (lambda x: leak(grouped(x) + x), image),
        (lambda x: leak(depthwise(x.relu())), image),
        (lambda x: F.hardswish(conv(F.leaky_relu(x, 0.3))), image),
        (lambda x, y: F.gelu(linear(x) + y), sample(2, 3, 9), sample(2, 3, 7)),
        (lambda x, y: (deep(x) + y).tanh(), sample(20, 400), sample(20, 8)),
    ]
    module = Cases([(function, *(x.clone() for x in inputs)) for function, *inputs in cases])
    path = check(module, *module.inputs)
    assert set(steps(path, *module.inputs, device=device())) == {
        f"vulkan::{name}{ON_GPU}" for name in ("conv", "linear")
    }


def test_parts_of_wider_tensors():
    first, second, third = (with_whole_weights(nn.Conv2d(4, n, 1)) for n in (4, 3, 5))

    def function(x):
        return torch.cat([first(x[:, 4:8]), second(x[:, 1:5]), third(x[:, ::3])], 1)

    check(function, channels_last(whole(2, 12, 3, 4)), **EXACT)


def test_nans_stay_within_their_windows():
    x = whole(1, 5, 8, 8)
    x[0, 4, 0, 7], x[0, 0, 5, 2] = torch.nan, torch.inf
    layers = nn.Conv2d(5, 6, 3, 1, 1), nn.Conv2d(5, 5, 3, groups=5), nn.ConvTranspose2d(5, 3, 3, 2)
    layers = [*layers, nn.Conv2d(5, 3, 1)]
    check_exactly([(nn.Sequential(layer, nn.ReLU6()), x.clone()) for layer in layers])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_types(dtype):
    conv = with_whole_weights(nn.Conv2d(8, 8, 3, padding=1)).to(dtype)
    layers = nn.Linear(5, 7), nn.Conv2d(3, 3, 3, groups=3), nn.Linear(300, 4)
    odd, depthwise, deep = (with_whole_weights(layer).to(dtype) for layer in layers)
    wide = with_whole_weights(nn.Linear(8, 4))
    cases = [
        (lambda x: (conv(x) + x).relu(), channels_last(whole(1, 8, 4, 5).sign())),
        (odd, whole(3, 5)),
        (depthwise, whole(1, 3, 4, 6)),
        (deep, whole(10, 300).sign()),
        (lambda x: wide(x.float()), whole(3, 8)),
    ]
    check_cases([(function, x.to(dtype)) for function, x in cases], **EXACT)


def test_half_precision_rounds_large_weights_to_a_type_that_holds_them():
    usual, tiny, small, counts = (nn.Linear(n, 64, bias=False) for n in (64, 64, 8, 64))
    tiny.weight.data *= 1e-20
    counts.weight.data = whole(64, 64) * 1025
    module = Cases(
        [(layer, torch.eye(layer.in_features)) for layer in (usual, tiny, small, counts)]
    )
    model = wick.load(export(module, *module.inputs), device=device(), precision="half")
    wanted = usual.weight.half(), tiny.weight.bfloat16(), small.weight, counts.weight
    assert_close(model.run(*module.inputs), [w.detach().t().float() for w in wanted], **EXACT)


def test_half_precision_keeps_the_range_of_float32():
    """By cooperative matrices where the build and the driver have them."""
    layers = nn.Linear(70, 130, bias=False), nn.Linear(600, 36, bias=False)
    layers += nn.Conv2d(12, 40, 3, 2, 1, bias=False), nn.ConvTranspose2d(16, 40, 3, 2, bias=False)
    scales = torch.tensor([1, 1e30, 0, 1e-30, 7e4, 1e-5, torch.nan]).repeat(10)[:, None]
    images = torch.tensor([1e-9, 1, 1e9]).reshape(3, 1, 1, 1)
    inputs = sample(70, 70) * scales, sample(20, 600)
    inputs += sample(3, 12, 9, 8) * images, sample(3, 16, 2, 3) * images
    module = Cases(list(zip(layers, inputs, strict=True)))
    model = wick.load(export(module, *inputs), device=device(), precision="half")
    with torch.no_grad():
        wanted = module(*inputs)
        for weight in module.parameters():
            weight.abs_()
        terms = module(*(x.abs() for x in inputs))
    assert_kept(model.run(*inputs), [(y, t * 2**-10) for y, t in zip(wanted, terms, strict=True)])


def test_structured_values_keep_the_contract():
    layers = [
        (weighted(nn.Linear(6000, 4), structured.positive), (9, 6000)),
        (weighted(nn.Linear(3000, 20), structured.positive), (1, 3000)),
        (weighted(nn.Conv2d(40, 8, 3, 1, 1), structured.masked_taps), (1, 40, 9, 8)),
        (weighted(nn.Conv2d(8, 8, 5, groups=8), structured.small_integers), (1, 8, 12, 19)),
    ]
    module = Cases([(layer, torch.zeros(shape)) for layer, shape in layers])
    model = wick.load(export(module, *module.inputs), device=device())
    for kind in structured.INPUTS:
        inputs = [kind(shape) for _, shape in layers]
        assert_kept(model.run(*inputs), expectation(module, inputs), kind.__name__)


def test_dynamic_sizes():
    conv, linear = with_whole_weights(nn.Conv2d(3, 8, 3, 2, 1)), with_whole_weights(nn.Linear(8, 4))
    shapes = [{0: Dim("n", max=3), 2: Dim("h", min=3, max=20), 3: Dim("w", min=3, max=20)}]
    check(
        lambda x: linear(conv(x).permute(0, 2, 3, 1).reshape(-1, 8)),
        whole(2, 3, 9, 12),
        also=[(whole(1, 3, 3, 4),), (whole(3, 3, 20, 19),), (whole(0, 3, 5, 5),)],
        dynamic_shapes=shapes,
        **EXACT,
    )


def test_a_transposed_convolution_with_an_infinite_weight_is_left_to_the_cpu():
    layer = with_whole_weights(nn.ConvTranspose2d(2, 2, 3))
    layer.weight.data[0, 0, 1, 1] = torch.inf
    x = channels_last(torch.ones(1, 2, 3, 3))
    check(layer, x, on_cpu=["wick::transposed_conv"], **EXACT)


def test_a_result_may_decide_a_shape():
    layer = with_whole_weights(nn.Linear(5, 6))
    path = export(lambda x: (layer(x) > 0).nonzero(), whole(3, 5))
    x = whole(3, 5)
    assert_close(wick.load(path, device=device()).run(x), (layer(x) > 0).nonzero())


@needs_small_buffers
def test_a_weight_past_the_drivers_limit_is_left_to_the_cpu():
    weight, x = torch.ones(1, 1), torch.ones(1, 2**23 + 1)  # packed four columns wide
    path = export(lambda x: F.linear(x, weight.expand_as(x)), x)
    assert "wick::linear" in cpu_steps(path, x)
    assert wick.load(path, device=device()).run(x)[0] == 2**23 + 1


@needs_small_buffers
def test_a_result_past_the_drivers_limit_is_an_error():
    x = torch.ones(2**15, 1)
    path = export(nn.Linear(1, 1025), x)
    with pytest.raises(wick.Error, match="past the driver's limit"):
        wick.load(path, device=device()).run(x)
    assert np.isfinite(wick.load(path).run(x)[0]).all()
