"""Layers with weights of 4 and 8 bits, and the quantization of their inputs."""

import functools
import math

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torchao import quantization as ao

import gpu_calls
import wick
from blockwise_models import affine, linear, per_image, per_row, per_tensor, per_token
from gpu_harness import ON_GPU, check, check_cases, cpu_steps, device, devices
from harness import Cases, assert_close, export, sample, steps, to_torch
from pass_harness import After
from quantized_harness import INT8, decomposed, with_torchao

CLOSE = {"rtol": 1e-5, "atol": 2e-5}
LAYER = "vulkan::blockwise_linear" + ON_GPU


def check_layers(cases, **options):
    path = check_cases(cases, **options)
    assert steps(path, *Cases(cases).inputs, device=device()).count(LAYER) == len(cases)


def test_quantized_inputs():
    unsigned = functools.partial(per_row, dtype=torch.uint8)
    cases = [
        linear((1, 70), 150, per_row),
        linear((1, 1, 2112), 7, per_row, 32, bits=4),
        linear((2, 35, 96), 67, per_row, 48, bits=4),
        linear((7, 600), 3, per_token, bits=4),
        linear((2, 5, 64), 17, per_tensor, 16),
        linear((3, 3, 60), 6, per_image, 30),
        linear((4, 33), 9, unsigned, bits=4, dtype=torch.uint8),
    ]
    check_layers(cases, **CLOSE)


def test_float_inputs():
    layer, x = linear((2, 64), 8, None, 32, bits=4)
    cases = [
        (After(layer, lambda y, z: F.silu(y + z)), x, sample(2, 8)),
        linear((3, 66), 5, None, 33, zeros=True),
        linear((70, 48), 66, None, 16, bits=4, zeros=True),
        linear((9, 35), 4),
    ]
    check_layers(cases, **CLOSE)


def test_rows_of_zeros_and_of_nan():
    layer, x = linear((4, 64), 8, per_row, 32, bits=4)
    path = export(layer, x)
    x[0], x[1, 9], x[2, 50] = 0, math.nan, math.inf
    expected = to_torch(wick.load(path).run(x)[0])
    for each in devices():
        (y,) = wick.load(path, device=each).run(x)
        assert_close([y], expected, **CLOSE)
        assert_close([y[0]], layer.biases[0].data, rtol=0, atol=0)


class Normed(nn.Module):
    def __init__(self, norm):
        super().__init__()
        self.norm = norm
        self.gate, self.up, self.down = (nn.Linear(64, 64, bias=False) for _ in range(3))
        for vector in norm.parameters():
            vector.data = sample(64)

    def forward(self, x):
        normal = self.norm(x)
        return x + self.down(F.silu(self.gate(normal)) * self.up(normal))


@pytest.mark.parametrize(
    ("norm", "dtype", "tolerance"),
    [(nn.LayerNorm, torch.float32, 1e-5), (nn.RMSNorm, torch.bfloat16, 0.04)],
)
def test_a_norm_and_a_gate_join_the_quantizing(norm, dtype, tolerance):
    config = ao.Int8DynamicActivationIntxWeightConfig(torch.int4, ao.PerGroup(32))
    module = with_torchao(Normed(norm(64, eps=1e-5)).to(dtype), config)
    x = sample(1, 5, 64, dtype=dtype)
    path = check(module, x, atol=tolerance, rtol=tolerance)
    quantize = "wick::dynamic_quantize" + ON_GPU
    assert steps(path, x, device=device()) == [quantize, LAYER, LAYER, quantize, LAYER]


def ties(rows):
    """Rows whose scales have few bits, so that elements lie exactly between two integers."""
    scales = torch.randint(2**11, 2**12, (rows, 1)) / 2**14
    lows = torch.randint(0, 256, (rows, 1))
    return (torch.cat([torch.tensor([0, 255]), torch.arange(255) + 0.5]) - lows) * scales


def every_quantization(x):
    scale, zero = decomposed.choose_qparams_per_token_asymmetric(x, torch.int8)
    integers = decomposed.quantize_per_token(x, scale, zero, *INT8)
    results = [scale, scale.float(), zero, integers]
    block = [1, x.shape[1]]
    for mapping in ("ASYMMETRIC", "SYMMETRIC", "SYMMETRIC_NO_CLIPPING_ERR"):
        both = affine.choose_qparams_affine(x, mapping, block, torch.int8, -128, 127)
        integers = affine.quantize_affine(x, block, both[0], both[1].int(), torch.int8)
        results += [*both, integers]
    return results


def test_scales_and_integers_are_the_cpus():
    x = torch.cat([ties(100), sample(100, 257) * sample(100, 1).mul(8).exp(), torch.zeros(1, 257)])
    path = export(every_quantization, x)
    expected = [to_torch(y) for y in wick.load(path).run(x)]
    for each in devices():
        assert_close(wick.load(path, device=each).run(x), expected, rtol=0, atol=0)
    assert cpu_steps(path, x) == []


def test_given_scales_are_checked():
    def function(q, scales, zeros):
        return decomposed.dequantize_per_token(q, scales, zeros, *INT8, torch.float32)

    q, scales, zeros = (
        sample(3, 4, dtype=torch.int8),
        torch.rand(3, 1),
        torch.tensor([[1], [2], [3]]),
    )
    model = wick.load(check(function, q, scales, zeros, rtol=0, atol=0), device=device())
    for bad in [(-scales, zeros), (scales, zeros + 125), (scales, zeros + 2**32)]:
        with pytest.raises(wick.Error, match="a scale or a zero point is out of range"):
            model.run(q, *bad)


def test_casts_of_float64():
    doubles = sample(2000, dtype=torch.float64) * torch.linspace(-110, 95, 2000).double().exp()
    edges = [0, -0.0, math.inf, -math.inf, math.nan, 1 + 2**-24, 1 + 3 * 2**-24, 2**-150, 1e-320]
    doubles = torch.cat([doubles, torch.tensor(edges, dtype=torch.float64)])
    op = torch.ops.aten._to_copy.out
    pairs = [(doubles, doubles.float()), (doubles.float(), doubles.float().double())]
    batch = gpu_calls.Batch([(op, (x, False, None), y) for x, y in pairs])
    for (_, y), actual in zip(pairs, batch.run(device()), strict=True):
        assert_close(actual, y, rtol=0, atol=0)
    assert batch.cpu_steps() == []
