"""Reductions, softmax and norms: each way to share rows among invocations, and the contract."""

import math

import torch
from torch.nn import functional as F

import gpu_calls
import gpu_harness
import structured
import wick
from contract import assert_kept, expectation
from harness import Cases, assert_close, channels_last, export, sample

aten = torch.ops.aten


def whole(*shape):
    return sample(*shape, dtype=torch.int64).float()


def test_sums_of_whole_numbers_are_exact():
    image = whole(2, 20, 9, 7)
    gpu_calls.check_exact(
        [
            (aten.sum.IntList_out, whole(70_001), [0]),
            (aten.sum.IntList_out, whole(3000, 5), [0]),
            (aten.sum.IntList_out, image, [0, 2], True),
            (aten.sum.IntList_out, image > 0, [1]),
            (aten.sum.IntList_out, image.long() << 35, [3, 1]),
            (aten.mean.out, channels_last(image), [2, 3], True),
            (aten.mean.out, torch.full((3, 49), 3.0), [1]),
            (aten.any.dims_out, image > 8, [1]),
            (aten.cumsum.out, whole(3, 1000), 1),
            (aten.cumsum.out, image > 0, 1),
        ]
    )


def test_a_search_finds_the_first_extreme_or_nan():
    long, holes = whole(2, 30_000), whole(6, 5, 40)
    holes[1, 2, 7] = holes[1, 2, 30] = math.nan
    holes[2], holes[3], holes[4, :, ::2] = -math.inf, 0.0, math.inf
    holes[3, :, 0] = -0.0
    gpu_calls.check_exact(
        [
            (aten.argmax.out, long, 1),
            (aten.argmin.out, channels_last(whole(2, 3, 4, 5))),
            (aten.max.dim_max, holes, 2),
            (aten.min.dim_min, holes.half(), 1, True),
            (aten.amax.out, holes, [0, 2]),
            (aten.min.dim_min, whole(9, 11).long() << 33, 0),
            (aten.amax.out, whole(9, 11).to(torch.int8), [1]),
        ],
        gpu_harness.devices(),
    )


def test_softmax_along_any_dimension_with_masks():
    masked = sample(4, 300) * 30
    masked[0, 1:], masked[1], masked[2, 5] = -math.inf, -math.inf, math.nan
    gpu_calls.check(
        [
            (aten._softmax.out, masked, 1, False),
            (aten._softmax.out, sample(37, 3), 1, False),
            (aten._softmax.out, sample(2, 21, 5, 7).half(), 1, False),
            (aten._log_softmax.out, masked, 1, False),
            (aten._log_softmax.out, sample(2, 5001), 1, False),
        ],
        gpu_harness.devices(),
    )


def test_norms_and_variances():
    def layer_norm(x, w, b):
        return F.layer_norm(x, w.shape, w, b)

    def rms_norm(x, w):
        return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * w

    def group_norm(x, w, b):
        return F.group_norm(x, 2, w, b)

    image, w, b = sample(2, 6, 5, 7), sample(6), sample(6)
    gpu_harness.check_cases(
        [
            (layer_norm, sample(3, 768), sample(768), sample(768)),
            (layer_norm, sample(50, 3, 3), sample(3, 3), sample(3, 3)),
            (lambda x: F.layer_norm(x, x.shape[1:]), sample(1, 200, 200)),
            (torch.nn.LayerNorm(16).half(), sample(5, 16).half()),
            (lambda x: torch.native_layer_norm(x, [7], None, None, 1e-5), image),
            (rms_norm, sample(5, 64), sample(64)),
            (group_norm, image, w, b),
            (group_norm, channels_last(sample(1, 6, 50, 50)), w, b),
            (lambda x, w, b: F.instance_norm(x, weight=w, bias=b), image, w, b),
            (F.batch_norm, image, b, w.abs() + 0.1, w, b),
            (lambda x: (x.var((0, 2)), x.std(1, correction=0)), image),
        ]
    )


def test_a_norm_of_equal_values_is_its_bias_and_a_large_mean_costs_nothing():
    def norms(x, w, b):
        return F.layer_norm(x, [100], w, b), F.group_norm(x, 4, w, b)

    x, w, b = torch.full((3, 100), 1234.567), sample(100), sample(100)
    path = export(norms, x, w, b)
    model = wick.load(path, device=gpu_harness.device())
    assert_close(model.run(x, w, b), [b.expand(3, 100)] * 2, rtol=0, atol=0)
    x = sample(3, 100) + 1000
    exact = [y.float() for y in norms(x.double(), w.double(), b.double())]
    assert_close(model.run(x, w, b), exact, rtol=0, atol=1000 * 2.0**-23 * w.abs().max())
    assert gpu_harness.cpu_steps(path, x, w, b) == []


def test_an_outlier_at_the_start_costs_a_norm_no_precision():
    x = sample(4, 1, 3000)
    x[..., 0] *= 1e6
    args = [x, None, None, 4, 1, 3000, 1, 1e-5]
    batch = gpu_calls.Batch([(aten.native_group_norm.out, args, aten.native_group_norm(*args))])
    y = batch.run(gpu_harness.device())[0][0]
    assert_kept([y.numpy()], list(expectation(lambda x: F.group_norm(x, 1), [x])))


def test_structured_values_keep_the_contract():
    parts, shapes = zip(
        (lambda x: F.layer_norm(x, [3000], eps=1e-12), (3, 3000)),
        (lambda x: x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6), (11, 100)),
        (lambda x: (F.group_norm(x, 3), F.instance_norm(x)), (2, 12, 9, 31)),
        (lambda x: (x.sum(-1), x.mean(0), x.cumsum(-1), x.softmax(-1)), (20, 768)),
        (lambda x: (F.avg_pool2d(x, 3, 2, 1), F.adaptive_avg_pool2d(x, 1)), (1, 4, 30, 31)),
        (lambda x: (F.gelu(x), F.hardswish(x), x.tanh() * x + 1), (40, 50)),
        strict=True,
    )
    module = Cases([(part, sample(*shape)) for part, shape in zip(parts, shapes, strict=True)])
    path = export(module, *module.inputs)
    model = wick.load(path, device=gpu_harness.device())
    torch.manual_seed(0)  # whether or not the export was cached
    for kind in structured.INPUTS:
        inputs = [kind(shape) for shape in shapes]
        assert_kept(model.run(*inputs), list(expectation(module, inputs)), f"on {kind.__name__}")
    assert gpu_harness.cpu_steps(path, *module.inputs) == []
