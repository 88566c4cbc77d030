"""Cases of the operators that compute each element by itself."""

from typing import Any

import torch

from bench.operators.case import (
    ALL,
    BOOL,
    C64,
    F32,
    F64,
    FLOATS,
    I32,
    I64,
    INTEGERS,
    NUMBERS,
    U8,
    WIDTHS,
    Call,
    Calls,
    Data,
    Size,
    data,
)

# The dtypes, the range of the inputs, and the operators.
UNARY: list[tuple[list[torch.dtype], tuple[float, float] | None, str]] = [
    (NUMBERS, None, "abs neg relu sign"),
    (FLOATS, None, "exp sigmoid tanh gelu silu"),
    ([F32, F64], None, "sin cos erf floor round isnan"),
    (FLOATS, (0.1, 4), "log sqrt rsqrt"),
    ([F32], None, "tan sinh cosh asinh atan erfc exp2 expm1 i0 elu hardsigmoid hardswish"),
    ([F32], None, "leaky_relu ceil trunc isinf signbit frexp.Tensor_out _neg_view_copy"),
    ([F32], (0.01, 0.99), "acos asin atanh erfinv logit"),
    ([F32], (1, 9), "acosh log2 log10 log1p reciprocal lgamma digamma"),
    ([*INTEGERS, BOOL], None, "bitwise_not"),
    ([F32, BOOL], None, "logical_not"),
    ([C64], None, "abs angle exp _conj_copy _conj_physical conj_physical"),
]
BINARY: list[tuple[list[torch.dtype], tuple[float, float] | None, str]] = [
    ([*ALL, C64], None, "add mul"),
    (ALL, None, "maximum eq.Tensor_out lt.Tensor_out"),
    ([F32, I64, U8], None, "sub minimum"),
    ([*FLOATS, I64, C64], (1, 9), "div"),
    ([F32, I64, I32], (1, 9), "floor_divide remainder.Tensor_out fmod.Tensor_out"),
    ([F32], None, "ne.Tensor_out le.Tensor_out gt.Tensor_out ge.Tensor_out rsub.Tensor_out"),
    ([F32], None, "atan2 hypot copysign fmax fmin nextafter complex polar"),
    ([F32], (0.5, 4), "pow.Tensor_Tensor_out igamma igammac ldexp"),
    ([F32, BOOL], None, "logical_and logical_or logical_xor"),
    ([*INTEGERS, BOOL], None, "bitwise_and.Tensor_out"),
    ([I32, BOOL], None, "bitwise_or.Tensor_out bitwise_xor.Tensor_out"),
    ([I32, U8], (0, 7), "bitwise_left_shift.Tensor_out bitwise_right_shift.Tensor_out"),
    ([I64], (1, 30), "gcd lcm __lshift__.Tensor_out __rshift__.Tensor_out"),
]
WITH_SCALAR = [
    ([F32, I64, U8], "add mul eq gt remainder"),
    ([F32], "sub rsub div floor_divide fmod copysign ne le lt ge"),
    ([I32], "bitwise_and bitwise_or bitwise_xor __lshift__ __rshift__"),
]


def unary(size: Size) -> Calls:
    x = size.matrix
    for dtypes, bounds, names in UNARY:
        for dtype in dtypes:
            yield from (Call(name, Data(x.shape, dtype, bounds)) for name in names.split())
    for other in (x.transposed, size.image.channels_last):
        yield from (Call(name, other) for name in ("relu", "exp", "erfc"))
    for dtype in NUMBERS:
        yield Call("clamp", x.to(dtype), 1, 50)
    yield Call("hardtanh", x, 0.0, 6.0)
    yield Call("gelu", x, "tanh")
    yield Call("round.decimals_out", x, 2)
    yield Call("polygamma", 1, x.within(1, 9))
    for exponent in (2, 3, 0.5, -1, 2.2):
        yield Call("pow.Tensor_Scalar_out", x.within(0.1, 4), exponent)
    yield Call("pow.Tensor_Scalar_out", x.to(I64), 2)
    yield Call("pow.Scalar_out", 10000.0, x)
    yield from (Call("glu", size.cube, axis) for axis in (2, 1, 0))


def binary(size: Size) -> Calls:
    x, mask, image = size.matrix, size.matrix.to(BOOL), size.image
    for dtypes, bounds, names in BINARY:
        for each in (Data(x.shape, dtype, bounds) for dtype in dtypes):
            yield from (Call(name, each, each) for name in names.split())
    for dtypes, names in WITH_SCALAR:
        for dtype in dtypes:
            yield from (Call(f"{name}.Scalar_out", x.to(dtype), 3) for name in names.split())
    shifts = x.to(I32).within(1, 8)
    for name in ("and", "or", "xor", "left_shift", "right_shift"):
        yield Call(f"bitwise_{name}.Scalar_Tensor_out", 77, shifts)
    for side in ("left", "right"):
        yield Call(f"bitwise_{side}_shift.Tensor_Scalar_out", x.to(I32), 3)
    yield Call("remainder.Scalar_Tensor_out", 77, shifts)
    for dtype, mode in ((F32, "floor"), (I64, "floor"), (I64, "trunc")):
        yield Call("div.out_mode", x.to(dtype), shifts.to(dtype), mode)
        yield Call("div.Scalar_mode_out", x.to(dtype), 3, mode)

    column, channels, points = data(size.side, 1), data(image.shape[1], 1, 1), size.count // 3
    pairs = [
        *((x, other) for other in (size.row, column, data(), x.transposed)),
        (column, size.row),
        (data(points, 3), data(3)),
        (data(points, 3), data(points, 1)),
        (image, channels),
        *((image.channels_last, other) for other in (channels, image, image.channels_last)),
        (size.photo.channels_last, data(3, 1, 1)),
    ]
    for a, b in pairs:
        yield from (Call(name, a, b) for name in ("add", "gt.Tensor_out"))
        yield Call("mul", a.to(I32), b.to(I32))
    yield from (Call("mul", x, x.to(dtype)) for dtype in (BOOL, U8, I64, F64))

    for each in (x.to(dtype) for dtype in ALL):
        yield Call("where.self_out", mask, each, each)
        yield Call("masked_fill.Scalar_out", each, mask, 0)
    yield Call("where.self_out", size.row.to(BOOL), x, data())
    yield Call("where.self_out", column.to(BOOL), x, x)
    yield Call("clamp.Tensor_out", x, size.row.within(-1, 0), size.row.within(0, 1))


def cast(size: Size) -> Calls:
    x = size.matrix.within(0, 2)
    pairs = [pair for dtype in ALL[1:] for pair in ((F32, dtype), (dtype, F32))]
    for source, target in [*pairs, (I64, I32), (I32, I64), (BOOL, I64), (I64, BOOL), (U8, I32)]:
        yield Call("_to_copy", x.to(source), dtype=target)
    yield Call("_to_copy", size.photo.to(U8).channels_last, dtype=F32)
    yield Call(
        "dim_order_ops::_to_dim_order_copy",
        *(size.photo.to(U8).channels_last, False, [0, 1, 2, 3]),
        eager=lambda x, *_: x.to(F32, memory_format=torch.contiguous_format),
    )


def fill(size: Size) -> Calls:
    x, shape, count = size.matrix, list(size.matrix.shape), size.count
    yield from (Call(name, shape) for name in ("zeros", "ones"))
    for dtype in WIDTHS:
        yield Call("full", shape, 3, dtype=dtype)
    yield from (Call(name, x, 3) for name in ("full_like", "fill.Scalar_out"))
    yield Call("fill.Tensor_out", x, data())
    yield Call("arange", count)
    yield Call("arange.start_out", 0.0, count / 2, 0.5)
    yield from (Call(name, size.side, size.side) for name in ("tril_indices", "triu_indices"))
    yield from (Call(name, count) for name in ("fft_fftfreq", "fft_rfftfreq"))
    for name in ("bartlett", "blackman", "hamming", "kaiser"):
        yield Call(f"{name}_window", count)
        yield Call(f"{name}_window.periodic_out", count, False)
    yield Call("hamming_window.periodic_alpha_out", count, True, 0.5)
    yield Call("hamming_window.periodic_alpha_beta_out", count, True, 0.5, 0.5)
    yield Call("kaiser_window.beta_out", count, True, 8.0)


def random(size: Size) -> Calls:
    x, shape, chances = size.matrix, list(size.matrix.shape), size.matrix.within(0.1, 0.9)
    calls: list[tuple[Any, ...]] = [
        *((name, shape) for name in ("rand", "randn")),
        *((name, x) for name in ("rand_like", "randn_like", "uniform", "bernoulli.float_out")),
        *((name, x) for name in ("cauchy", "exponential", "log_normal", "normal.Tensor_float_out")),
        ("bernoulli.Tensor_out", x, chances),
        ("geometric", x, 0.3),
        ("poisson", x.within(1, 20)),
        ("normal.Tensor_Tensor_out", x, chances),
        ("normal.float_Tensor_out", 0.0, chances),
        ("normal.float_float_out", 0.0, 1.0, shape),
        ("randint", 100, shape),
        ("randint.low_out", 5, 100, shape),
        ("randint_like", x, 100),
        ("randint_like.low_dtype_out", x, 5, 100),
        ("randperm", size.count),
        ("multinomial", chances, 1),
        ("multinomial", chances, 16, True),
        ("native_dropout", x, 0.3, True),
    ]
    yield from (Call(*call, is_random=True) for call in calls)
