"""Element-wise operators, casts and fused chains, at the edges of their domains."""

import math

import pytest
import torch
from torch.nn import functional as F

import gpu_calls
import gpu_harness
import wick
from harness import assert_close, channels_last, export, sample

aten = torch.ops.aten
SIZES = [0, 1e-30, 1e-8, 0.3, 0.5, 1 - 2**-24, 1, 1.5, 2, 2.5, 3, 21, 80, 1e4, 1e30, math.inf]
EDGES = torch.tensor([math.nan, *SIZES, *(-x for x in SIZES)])
LONGS = torch.tensor([1, 2, 7, 31, 32, 63, 64, 2**24 + 1, 2**31, 2**32 - 1, 2**40 + 3, 2**63 - 1])
LONGS = torch.cat([LONGS, -LONGS])


def spread(count):
    """Both signs, from 2^-12 to 2^6."""
    return (torch.rand(count) * 18 - 12).exp2() * (torch.randint(2, (count,)) * 2 - 1)


def check_accuracy(calls, atol=1e-37):
    """Within four units in the last place of float64's result."""
    calls = [
        (op, args, op.overloadpacket(*(x.double() for x in args)).float()) for op, *args in calls
    ]
    batch = gpu_calls.Batch(calls)
    for (op, _, expected), actual in zip(calls, batch.run(gpu_harness.device()), strict=True):
        assert_close(actual, expected, f"of {op}", rtol=4 * 2.0**-23, atol=atol)
    assert batch.cpu_steps() == []


def test_functions_are_accurate_and_right_at_the_edges():
    names = """acos acosh asin asinh atan atanh ceil cos cosh erf exp exp2 expm1 floor log log10
        log1p log2 reciprocal round rsqrt sigmoid sign silu sin sinh sqrt tan tanh trunc"""
    x = torch.cat([EDGES, spread(2000)])
    check_accuracy([(getattr(aten, name).out, x) for name in names.split()])


def test_functions_of_two_floats():
    a, b = torch.cat([torch.cartesian_prod(EDGES, EDGES), spread(2000).view(-1, 2)]).T.contiguous()
    ops = [aten.atan2.out, aten.hypot.out, aten.pow.Tensor_Tensor_out, aten.copysign.out]
    check_accuracy([(op, a, b) for op in ops])
    ops = [aten.div.out, aten.maximum.out, aten.minimum.out, aten.fmax.out, aten.logical_and.out]
    ops += [getattr(aten, name).Tensor_out for name in ("eq", "ne", "lt", "ge")]
    gpu_calls.check_exact([(op, a, b) for op in ops])


def test_whole_results_are_exact():
    whole = torch.arange(1.0, 65)
    a, b = torch.cartesian_prod(whole - 30, whole).T.contiguous()
    gpu_calls.check_exact(
        [
            (aten.div.out, a * b, b),
            (aten.sqrt.out, whole**2),
            (aten.log2.out, whole.exp2()),
            (aten.log10.out, 10 ** whole[:10]),
            (aten.pow.Scalar_out, 2, whole - 30),
            (aten.pow.Scalar_out, 10, whole[:7]),
            (aten.floor_divide.out, a, b / 10),
            (aten.fmod.Tensor_out, a * 1e20, b / 10),
            (aten.remainder.Tensor_out, a, b / 8),
        ]
    )


def test_integers_keep_all_their_bits():
    a, b = torch.cartesian_prod(torch.cat([LONGS, torch.tensor([0])]), LONGS).T.contiguous()
    names = "lt eq fmod remainder bitwise_xor bitwise_left_shift bitwise_right_shift"
    ops = [getattr(aten, name).Tensor_out for name in names.split()]
    ops += [aten.add.out, aten.sub.out, aten.mul.out, aten.floor_divide.out, aten.minimum.out]
    calls = [(op, a, b) for op in ops]
    calls += [
        (aten.where.self_out, a > b, a, b.int()),
        (aten.clamp.out, a.to(torch.int8), -1000, 5),
        (aten.lt.Tensor_out, a.to(torch.uint8), torch.tensor(263)),
        (aten.bitwise_and.Tensor_out, (a > 0)[:, None], b[:5] > 7),
        (aten.bitwise_not.out, a > 0),
        (aten.mul.Scalar_out, a, 1.0),
    ]
    gpu_calls.check_exact(calls)


def test_casts_between_floats_and_int64():
    cases = [(lambda x: x.float(), LONGS), (lambda x: x.long(), spread(50) * 1e12)]
    gpu_harness.check_cases(cases, rtol=0, atol=0)


def test_an_integer_division_by_zero_is_an_error():
    a, b = torch.tensor([7, 8]), torch.tensor([2, 3])
    model = wick.load(export(torch.remainder, a, b), device=gpu_harness.device())
    with pytest.raises(wick.Error, match="integer division by zero"):
        model.run(a, b - 3)
    assert_close(model.run(a, b), a % b)


def test_chains_broadcasts_and_layouts():
    x, y = sample(2, 8, 3, 5), channels_last(sample(2, 8, 3, 5))
    gpu_harness.check_cases(
        [
            (lambda a, b, c: F.gelu(a * b + c).clamp(-0.1, 2) - b, y, sample(8, 1, 1), x),
            (lambda a, b: torch.where((a > b) & ~(a > 1), a.exp(), b / 3), x, sample(5)),
            (lambda a: a[..., 1:5].tanh() * a[..., 4:8] + a[..., :1], sample(3, 12)),
            (lambda a, b: a - (b - (a * (b + (a - b.sin())))), sample(7), sample(7)),
            (lambda a: (a * 100 + 12582912) - 12582912, sample(16)),
            (lambda a, m: a.masked_fill(m, -math.inf), x, sample(3, 5) > 0),
            (lambda a: F.elu(a, 0.3) + F.selu(a) + F.leaky_relu(a, 0.2), sample(9)),
            (lambda a: F.glu(a, 1), sample(2, 16)),
        ]
    )


def test_halves_round_after_each_operator():
    def chain(a, b):
        return (a * b + 0.1) * 0.3 - b, a > 0.1, a + b.sum().float()

    cases = [
        (chain, sample(size, dtype=dtype), sample(size, dtype=dtype))
        for size, dtype in [(64, torch.float16), (33, torch.float16), (33, torch.bfloat16)]
    ]
    gpu_harness.check_cases(cases, rtol=0, atol=0)
