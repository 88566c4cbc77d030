"""The vector forms of libm's functions, narrow integers and broadcasts, on each instruction set."""

import itertools
import math

import pytest
import torch
import torch.nn.functional as F

from by_name import EXACT, agree, agree_wide, call, refuse
from harness import isas, name_of, sample

aten = torch.ops.aten
EDGES = [math.nan, math.inf, 3e38, 1e20, 1e9, 1000, 89, 8, 3, 2, 1.5, 1, 1 - 2**-24, 0.5, 1e-40, 0]
EDGES = torch.tensor(EDGES + [-x for x in map(float, EDGES)])
TWO_ULP = {"rtol": 2**-22, "atol": 2**-149}
NARROW = [torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32]


@pytest.fixture(autouse=True, params=[x for x in isas() if "vnni" not in x])
def isa(request, monkeypatch):
    monkeypatch.setenv("WICK_CPU", request.param)


def floats():
    """Of every magnitude, then of common ones. The count leaves a tail."""
    bits = torch.randint(-(2**31), 2**31, (4000,), dtype=torch.int32)
    noise = torch.randn(3001)
    return torch.cat(
        [EDGES, bits.view(torch.float32).nan_to_num(), noise, noise * 20, noise.tanh()]
    )


def assert_same_zeros(op, *args):
    expected = op.overloadpacket(*args)
    zeros = expected == 0
    assert torch.equal(call(op, *args)[zeros].signbit(), expected[zeros].signbit()), op


def test_float32_functions():
    names = """acos acosh asin asinh atan atanh cosh erfc erfinv exp2 expm1 log10 log1p log2 sinh
        tan ceil floor round trunc"""
    for op in (getattr(aten, name).out for name in names.split()):
        agree_wide(op, floats(), **TWO_ULP)
        assert_same_zeros(op, EDGES[EDGES.abs() <= 1])
    agree_wide(aten.lgamma.out, floats(), rtol=2**-22, atol=1e-12)
    agree_wide(aten.digamma.out, floats().abs(), rtol=2**-22, atol=1e-12)
    agree_wide(aten.polygamma.out, 1, floats().abs(), **TWO_ULP)


def test_float32_functions_of_two():
    pairs = torch.cartesian_prod(EDGES, EDGES).T
    a, b = (torch.cat([edges, floats()]) for edges in pairs)
    for x, y in [(a, b), (a, b.round()), (a.round(), b.flip(0))]:
        for op in [aten.atan2.out, aten.hypot.out, aten.pow.Tensor_Tensor_out]:
            agree_wide(op, x, y, **TWO_ULP)
        for op in [aten.fmod.Tensor_out, aten.remainder.Tensor_out, aten.floor_divide.out]:
            agree_wide(op, x, y, **EXACT)
        agree(aten.nextafter.out, x, y, **EXACT)
    for op in [aten.atan2.out, aten.fmod.Tensor_out, aten.pow.Tensor_Tensor_out]:
        assert_same_zeros(op, *pairs.contiguous())


def test_results_that_a_float_holds_are_exact():
    whole = torch.arange(-149.0, 128)
    assert torch.equal(call(aten.exp2.out, whole), whole.double().exp2().float())
    assert torch.equal(call(aten.log2.out, whole.double().exp2().float()), whole)
    assert call(aten.log10.out, torch.tensor([10.0**i for i in range(11)])).tolist() == [*range(11)]
    agree_wide(
        aten.pow.Tensor_Tensor_out, torch.arange(-20.0, 21), torch.arange(6.0)[:, None], **EXACT
    )


def test_float64_functions():
    x = floats().double() * (1 + 1e-9 * torch.randn(1, dtype=torch.float64))
    x = torch.cat([x, torch.tensor([709.7, -709, -744, 1e-310, 1e300, math.pi], dtype=x.dtype)])
    for name in ["cos", "erf", "exp", "log", "sigmoid", "silu", "sin", "tanh"]:
        agree(getattr(aten, name).out, x, rtol=2e-15, atol=1e-307)
    x = x[x.isfinite()]
    torch.testing.assert_close(call(aten.gelu.out, x), F.gelu(x), rtol=2e-15, atol=2e-15)


def integers(dtype):
    if dtype == torch.bool:
        return torch.rand(67) > 0.5
    low, high = torch.iinfo(dtype).min, torch.iinfo(dtype).max
    edges = torch.tensor([low, low + 1, -1, 0, 1, 2, 7, 8, 15, 16, 31, 32, high - 1, high])
    return torch.cat([edges, torch.randint(low, high, (53,))]).to(dtype)


@pytest.mark.parametrize("dtype", NARROW, ids=name_of)
def test_narrow_integers(dtype):
    x = integers(dtype)
    a, b = torch.cartesian_prod(x, x).T.contiguous()
    unary = "bitwise_not logical_not sign"
    binary = "add mul maximum minimum logical_and logical_or logical_xor"
    of_tensors = "eq ne lt le gt ge bitwise_and bitwise_or bitwise_xor"
    if dtype != torch.bool:
        unary += " abs neg relu floor"
        binary += " sub"
        of_tensors += " bitwise_left_shift bitwise_right_shift"
    for name in unary.split():
        agree(getattr(aten, name).out, a)
    ops = [getattr(aten, name).out for name in binary.split()]
    for op in ops + [getattr(aten, name).Tensor_out for name in of_tensors.split()]:
        agree(op, a, b)
        agree(op, x[:, None], x)
    agree(aten.where.self_out, a > b, a, b.flip(0))
    for other in [*NARROW, torch.int64, torch.float32]:
        agree(aten.add.out, a, integers(torch.int8).to(other)[:, None])
    if dtype == torch.bool:
        return
    agree(aten.clamp.Tensor_out, a, b, b.flip(0))
    agree(aten.clamp.out, a, 3, None)
    agree(aten.mul.Scalar_out, a, 77)
    for op in [aten.floor_divide.out, aten.fmod.Tensor_out, aten.remainder.Tensor_out]:
        expected = op.overloadpacket(a[b != 0].long(), b[b != 0].long()).to(dtype)
        assert torch.equal(call(op, a[b != 0], b[b != 0]), expected), op
        refuse(op, a, b, match="division by zero")


def test_broadcasts_of_every_row_length():
    for columns, dtype in itertools.product(
        [1, 2, 3, 8, 15, 16, 17, 33, 256, 257, 1025, 4100], [torch.float32, torch.uint8]
    ):
        x = sample(3, max(2, 1500 // columns), columns, dtype=dtype)
        for other in [x[..., :1], x[:, :1], x[0, 0], x[:, :1, :1], x[0, 0, 0]]:
            agree(aten.mul.out, x, other, **EXACT)
            agree(aten.where.self_out, other > 1, other, x, **EXACT)
