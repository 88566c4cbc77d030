"""Element-wise operators beyond PyTorch's samples: dtypes, ranges and special values."""

import itertools
import math

import pytest
import torch

from by_name import EXACT, agree, agree_wide, call, expect, refuse
from harness import (
    DTYPES,
    FLOATS,
    INTEGERS,
    WIDE_UNSIGNED,
    assert_close,
    check_cases,
    name_of,
    sample,
    steps,
)

aten = torch.ops.aten
SPECIAL = torch.tensor([math.nan, -math.inf, -2.5, -1, -0.0, 0, 0.5, 1, 1.5, 2.5, math.inf])
ANALYTIC = """acos acosh asin asinh atan atanh cos cosh exp exp2 expm1 log log10 log1p log2
    reciprocal rsqrt sigmoid silu sin sinh sqrt tan tanh"""
UNARY = f"""{ANALYTIC} _conj_physical _neg_view_copy abs angle bitwise_not ceil digamma erf erfc
    erfinv floor hardtanh i0 isinf isnan lgamma logical_not logit neg relu round sign signbit trunc
    view_as_real_copy"""
BINARY = """add atan2 complex copysign div floor_divide fmax fmin gcd hypot igamma igammac lcm
    ldexp logical_and logical_or logical_xor maximum minimum mul nextafter polar sub"""
BINARY_TENSOR = """__lshift__ __rshift__ bitwise_and bitwise_left_shift bitwise_or
    bitwise_right_shift bitwise_xor eq fmod ge lt ne remainder"""


def overloads(names, overload="out"):
    return [getattr(getattr(aten, name), overload) for name in names.split()]


def eager_allows(op, *args):
    try:
        op.overloadpacket(*args)
    except (RuntimeError, TypeError):
        return False
    return True


def grid(reals, imaginaries):
    parts = torch.cartesian_prod(
        *(torch.tensor(x, dtype=torch.float64) for x in (reals, imaginaries))
    )
    return torch.view_as_complex(parts)


def extremes(dtype):
    limits = torch.iinfo(dtype)
    return torch.tensor(
        [limits.min, limits.min + 1, 0, 1, 6, limits.max - 1, limits.max], dtype=dtype
    )


@pytest.mark.parametrize("dtype", DTYPES, ids=name_of)
def test_every_dtype_that_eager_takes(dtype):
    x = (
        torch.tensor([0.25 + 2j, 1.5 - 1j, 3, 7 + 0.5j])
        if dtype.is_complex
        else torch.tensor([1.25, 1.5, 3, 7])
    )
    x = x.to(dtype)
    y = x[[2, 0, 2], None] if dtype.itemsize > 1 and dtype not in WIDE_UNSIGNED else x[:3, None]
    calls = [(op, x) for op in [*overloads(UNARY), aten.frexp.Tensor_out]]
    calls += [(op, x, y) for op in overloads(BINARY) + overloads(BINARY_TENSOR, "Tensor_out")]
    calls += [
        (aten.where.self_out, torch.tensor([True, False, False, True]), x, y),
        (aten.masked_fill.Scalar_out, x, torch.tensor([True, False, False, True]), 2),
        (aten.clamp.Tensor_out, x, y, None),
        (aten.pow.Tensor_Tensor_out, x, y),
        (aten.pow.Tensor_Scalar_out, x, 4),
        (aten.pow.Scalar_out, 2, x),
        (aten.polygamma.out, 2, x),
    ]
    allowed = [each for each in calls if eager_allows(*each)]
    assert allowed
    for op, *args in allowed:
        loose = op == aten.pow.Tensor_Tensor_out and dtype == torch.complex64  # eager loses digits
        (agree_wide if loose else agree)(op, *args)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
def test_special_values(dtype):
    x = SPECIAL.to(dtype)
    for op in overloads("angle digamma erfc erfinv exp2 i0 lgamma logit signbit"):
        agree(op, x)
    agree_wide(aten.logit.out, x, 0.25)
    for op in overloads("fmax fmin hypot igamma igammac"):
        agree(op, x[:, None], x)
    for op in overloads("copysign nextafter"):
        agree(op, x[:, None], x[1:], **EXACT)
    agree(aten.frexp.Tensor_out, x, **EXACT)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
def test_the_ends_of_a_float_type(dtype):
    limits = torch.finfo(dtype)
    x = torch.tensor([limits.max, limits.tiny, limits.tiny * limits.eps, 1, 0], dtype=dtype)
    x = torch.cat([x, -x])
    agree(aten.nextafter.out, x[:, None], torch.cat([x, SPECIAL.to(dtype)]), **EXACT)
    agree(aten.frexp.Tensor_out, x, **EXACT)
    expect(aten.ldexp.out, torch.frexp(x), x, **EXACT)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
@pytest.mark.parametrize("decimals", [-2, 0, 1, 3, 50, -50])
def test_rounding_to_decimals(dtype, decimals):
    x = torch.cat([sample(200) * 300, torch.arange(-20, 20) / 4, SPECIAL]).to(dtype)
    expect(aten.round.decimals_out, (x, decimals), x.round(decimals=decimals), **EXACT)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
@pytest.mark.parametrize("eps", [1e-6, 1e-3, 0.1])
def test_logit_rounds_its_bounds_to_the_dtype(dtype, eps):
    agree(aten.logit.out, torch.tensor([-1, 0, 1, 2], dtype=dtype), eps)


def test_a_condition_of_bytes():
    expect(
        aten.where.self_out,
        (torch.tensor([0, 200], dtype=torch.uint8), X[0, :2], 5),
        torch.tensor([5.0, 1]),
    )


def test_special_functions_over_their_range():
    sizes = torch.logspace(-300, 300, 1201, dtype=torch.float64)
    near = torch.linspace(-60, 60, 2400, dtype=torch.float64)
    close = {"rtol": 1e-12, "atol": 1e-13}
    for op in overloads("lgamma digamma"):
        agree(op, torch.cat([sizes, -sizes, near]), **close)
    for order in (2, 3, 7, 40):
        agree(aten.polygamma.out, order, torch.cat([near, sizes[595:612]]), rtol=1e-11, atol=0)
    expect(aten.polygamma.out, (1, near.abs()), torch.special.zeta(2, near.abs()), **close)
    agree(aten.polygamma.out, 1, torch.cat([near, near.round()]).float())
    agree(aten.i0.out, torch.cat([near, near * 11]), rtol=1e-13, atol=0)
    small = sizes[sizes < 1]
    agree(aten.erfinv.out, torch.cat([small, 1 - small, near / 60]), rtol=1e-13, atol=0)


def test_polygamma_far_below_zero_takes_no_longer():
    far, near = torch.tensor([[-1e12 - 0.25], [-1e5 - 0.25]], dtype=torch.float64)
    expect(aten.polygamma.out, (3, far), near.polygamma(3))


def test_incomplete_gamma_in_every_regime():
    a = torch.logspace(-3, 9, 61, dtype=torch.float64)[:, None]
    # Further from a large `a`, eager cuts a series short.
    around = (a + a.sqrt() * torch.linspace(-4.4, 7, 57)).clamp(min=0)
    for op, x in itertools.product(overloads("igamma igammac"), (around, a.T)):
        agree(op, a, x, rtol=0, atol=2e-9)


@pytest.mark.parametrize("dtype", INTEGERS, ids=name_of)
def test_shifts_by_any_count(dtype):
    x, counts = extremes(dtype), torch.arange(-3, 70).to(dtype)[:, None]
    for side in ("left", "right"):
        packet = getattr(aten, f"bitwise_{side}_shift")
        agree(packet.Tensor_out, x, counts)
        agree(packet.Tensor_Scalar_out, x, 3)
        agree(packet.Scalar_Tensor_out, 5, counts)
        agree(getattr(aten, f"__{side[0]}shift__").Scalar_out, x, 2)


@pytest.mark.parametrize("dtype", INTEGERS, ids=name_of)
def test_divisors(dtype):
    x = torch.cat([extremes(dtype)[1:], sample(20, dtype=dtype) * 12])
    for op in overloads("gcd lcm"):
        agree(op, x[:, None], x)


@pytest.mark.parametrize("dtype", WIDE_UNSIGNED, ids=name_of)
def test_large_unsigned_values_keep_their_order(dtype):
    x = extremes(dtype)
    for op in overloads("maximum minimum fmax fmin"):
        agree(op, x[:, None], x)
    agree(aten.clamp.out, x, 2, None)
    agree(aten.clamp.Tensor_out, x[:, None], None, x)
    agree(aten.signbit.out, x)


def test_where_executorch_differs_from_eager():
    whole = torch.tensor([-1, 7, -7, 2**60 + 1])
    expect(aten.remainder.Scalar_out, (whole, 3), torch.tensor([2, 1, 2, 2]))
    expect(aten.fmod.Scalar_out, (whole, 2), torch.tensor([-1, 1, -1, 1]))
    refuse(aten.fmod.Tensor_out, whole, torch.tensor([1, 0, 1, 1]), match="division by zero")
    fine = torch.tensor([1 + 2**-40], dtype=torch.float64)
    expect(aten.remainder.Scalar_out, (fine, 2.0), fine, **EXACT)
    quotients = torch.tensor([math.nan, -math.inf, math.inf])
    expect(aten.floor_divide.out, (torch.tensor([0.0, 1, -1]), torch.tensor(-0.0)), quotients)
    expect(aten.sign.out, (torch.tensor([math.nan]),), torch.zeros(1))


@pytest.mark.parametrize("op", overloads(ANALYTIC), ids=str)
def test_complex_functions_on_and_off_their_cuts(op):
    parts = [-30, -2, -0.5, -1e-9, -0.0, 0, 1e-9, 0.5, 2, 30]
    z = torch.cat([grid(parts, parts), sample(500, dtype=torch.complex128) * 3])
    z = z[z != 0]
    expected = torch.stack(
        [op.overloadpacket(each) for each in z]
    )  # the C library's, not a vector's
    assert_close([call(op, z)], expected, rtol=1e-12, atol=1e-15)
    agree_wide(op, z[:99].to(torch.complex64))


def test_complex_numbers_neither_overflow_nor_vanish_early():
    z = grid([-1e300, 1e-300, 3e300], [1e-300, -2e300])
    for op in overloads("abs angle sqrt rsqrt log reciprocal"):
        agree(op, z, rtol=1e-14, atol=0)
    expect(aten.div.out, (z, z), torch.ones_like(z))
    agree(aten.tanh.out, grid([-1e3, 1e3], [0, 1]))
    agree(aten.exp.out, grid([-math.inf, 1e3], [0]))


def test_complex_powers():
    z = torch.cat([sample(50, dtype=torch.complex128), grid([-2, 3], [0])])
    for exponent in (0, 1, 2, 3, 4, -1, -2, 0.5, -0.5, 1.5):
        agree(aten.pow.Tensor_Scalar_out, z, exponent)
    zero = torch.zeros(1, dtype=torch.complex64)
    for exponent in (0, 2, 0.5, 4.5):
        expect(aten.pow.Tensor_Scalar_out, (zero, exponent), zero + (exponent == 0))


def test_complex_and_real_operands_promote():
    z = sample(40, 1, 50, dtype=torch.complex64)
    for other in (
        sample(30, 50),
        sample(50, dtype=torch.float64),
        sample(30, 1, dtype=torch.int8),
        2.5,
    ):
        agree(
            aten.mul.out,
            z.transpose(0, 1) if torch.is_tensor(other) and other.dim() == 1 else z,
            other,
        )
        expect(aten.sub.out, (z, other, 3), torch.sub(z, other, alpha=3))


def test_viewing_as_complex_in_any_layout():
    x = sample(4, 3, 5, 2)
    for each in (x, x.transpose(0, 2), x[0, 0, 0], x[:0], sample(2, 7).T, sample(7, 3)[:, 1:]):
        expect(
            aten.view_as_complex_copy.out,
            (each,),
            torch.complex(each[..., 0], each[..., 1]),
            **EXACT,
        )


def test_exported_complex_arithmetic():
    def rotate(x, angles):
        turns = torch.polar(torch.ones_like(angles), angles)
        return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (-1, 2))) * turns).flatten(
            -2
        )

    def one_part_between_others(x, z):
        return torch.cat([x + 1, (z * z).imag, x * 2])

    z = sample(3, 4, dtype=torch.complex64)
    cases = [
        (rotate, sample(2, 3, 8), sample(3, 4)),
        (one_part_between_others, sample(1), z[0, :1].clone()),
        (lambda z: (z.conj() * z.exp(), z.conj().imag + z.real, z.sgn(), z.angle()), z),
        (lambda x: torch.view_as_complex(x[1:7].view(3, 2).clone()).abs(), sample(8)),
    ]
    path = check_cases(cases)
    assert not any("view_as" in step for step in steps(path, *(x for _, *xs in cases for x in xs)))


X, Z = torch.ones(2, 3), torch.ones(2, 3, dtype=torch.complex64)
REFUSALS = [
    (aten.bitwise_left_shift.Tensor_out, [X, X], "does not take float32"),
    (aten.clamp.Tensor_out, [X.bool()] * 3, "does not take bool"),
    (aten.clamp.out, [X.bool(), True], "does not take bool"),
    (aten.gcd.out, [X.bool(), X.bool()], "does not take bool"),
    (aten.hypot.out, [X.int(), X.int()], "does not take int32"),
    (aten.lt.Tensor_out, [Z, Z], "does not take complex64"),
    (aten.fmax.out, [Z, X], "does not take complex64"),
    (aten.complex.out, [X, X.double()], "float64, but the input is float32"),
    (aten.polar.out, [X.bfloat16(), X.bfloat16()], "does not take bfloat16"),
    (aten.view_as_real_copy.out, [X], "does not take float32"),
    (aten.view_as_complex_copy.out, [X], "last size must be 2"),
    (aten.view_as_complex_copy.out, [X[0, 0]], "last size must be 2"),
    (aten.polygamma.out, [-1, X], "order is -1"),
]


@pytest.mark.parametrize(("op", "args", "cause"), REFUSALS, ids=[str(r[0]) for r in REFUSALS])
def test_refusals(op, args, cause):
    assert not eager_allows(op, *args)
    refuse(op, *args, match=cause)
