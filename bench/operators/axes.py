"""Cases of the operators that work along an axis."""

import torch

from bench.operators.case import (
    ALL,
    BOOL,
    C64,
    F32,
    F64,
    FLOATS,
    I64,
    INTEGERS,
    NUMBERS,
    Call,
    Calls,
    Size,
    ascending,
    data,
    distinct,
)


def reduction(size: Size) -> Calls:
    matrix = size.matrix
    for x, axis in size.axes():
        yield from (Call(name, x, [axis]) for name in ("sum.IntList_out", "mean", "amax"))
        yield Call("var.correction_out", x, [axis])
        yield from (Call(name, x, axis) for name in ("argmax", "max.dim_max"))
    for x, axis in size.main_axes():
        yield from (Call(name, x, [axis]) for name in ("amin", "var", "var_mean.correction_out"))
        yield from (Call(name, x, axis) for name in ("argmin", "min.dim_min"))
        yield Call("prod.int_out", x.within(0.9, 1.1), axis)
        yield Call("any", x.to(BOOL).within(0, 1), axis)  # all false, so that none can stop early
    for x in (matrix.to(dtype) for dtype in ALL):
        for axis in (1, 0):
            yield from (Call(name, x, [axis]) for name in ("sum.IntList_out", "amax"))
        yield Call("sum.IntList_out", x, [0, 1])
        yield Call("max.unary_out", x)
    yield from (Call("argmax", matrix.to(dtype), 1) for dtype in NUMBERS)
    for x in size.image.both_layouts:
        for several in ([2, 3], [0, 2, 3]):
            yield from (Call(name, x, several) for name in ("mean", "amax", "var.correction_out"))
    yield from (Call(name, matrix) for name in ("mean.dtype_out", "min.unary_out", "argmax"))
    yield Call("prod", matrix.then(torch.sign))  # exact, where a million roundings would add up
    yield Call("any.all_out", matrix.to(BOOL).within(0, 1))
    yield Call("any.dims_out", size.cube.to(BOOL).within(0, 1), [0, 2])
    yield from (Call("dist", matrix, matrix, p) for p in (1, 2))


def scan(size: Size) -> Calls:
    yield from (Call("cumsum", x, axis) for x, axis in size.axes())
    yield from (Call("cumsum", size.matrix.to(dtype), 1) for dtype in ALL)
    for x, axis in size.main_axes():
        yield Call("cumprod", x.within(0.9, 1.1), axis)
        yield from (Call(name, x, axis) for name in ("cummax", "logcumsumexp"))
    yield from (Call(name, size.matrix, 1) for name in ("cummin", "_logcumsumexp"))


def softmax(size: Size) -> Calls:
    for name in ("_softmax", "_log_softmax"):
        yield from (Call(name, x, axis, False) for x, axis in size.axes())
        yield from (Call(name, size.matrix.to(dtype), 1, False) for dtype in FLOATS)
        yield Call(name, data(1, size.count), 1, False)


def order(size: Size) -> Calls:
    matrix, row, flat = size.matrix, size.row, data(size.count // 4)
    for x, axis in [*size.main_axes(), (flat, 0)]:
        x = x.then(distinct)
        yield Call("sort.values", x, axis)
        yield Call("topk.values", x, min(5, x.shape[axis] - 1), axis)
        yield Call("median.dim_values", x, axis)
    rows = data(size.side // 4, size.side)
    yield from (Call("sort.values_stable", rows.to(dtype), True) for dtype in (F32, *INTEGERS))
    yield Call("topk.values", flat.then(distinct), size.side)
    yield Call("kthvalue.values", rows.then(distinct), 7)
    yield Call("nanmedian.dim_values", rows.then(distinct), 1)
    yield Call("mode.values", rows.to(I64), outputs=1)
    yield from (Call(name, flat) for name in ("median", "nanmedian"))
    yield Call("_unique2", flat.to(I64), True, True, True)
    yield Call("unique_consecutive", flat.to(I64).within(0, 2), True, True)
    yield Call("unique_dim", data(size.side * 4, 3).indices(8), 0, True, True, True)
    yield Call("bucketize.Tensor_out", flat, data(16).then(ascending))
    yield Call("searchsorted.Tensor_out", row.then(ascending), flat)
    yield Call("searchsorted.Tensor_out", rows.then(ascending), rows)
    yield from (Call("isin.Tensor_Tensor_out", flat.to(I64), data(n).to(I64)) for n in (4, 200))
    yield Call("isin.Tensor_Scalar_out", matrix.to(I64), 3)
    yield Call("isin.Scalar_Tensor_out", 777, matrix.to(I64))
    yield Call("bincount", data(size.count).to(I64))
    yield Call("histc", matrix, 64, -2, 2)
    yield Call("histogram.bin_ct_out", matrix, 64)
    yield Call("histogram.bins_tensor_out", flat, data(17).then(ascending))


def fft(size: Size) -> Calls:
    for length in (size.side // 2, size.side * 25 // 64, size.side // 4 + 1):
        x = data(size.count // length, length)
        yield Call("_fft_r2c", x, [1], 0, True)
        yield Call("_fft_c2r", data(x.shape[0], length // 2 + 1).to(C64), [1], 2, length)
    for dims in ([1], [0], [0, 1]):
        yield Call("_fft_c2c", size.matrix.to(C64), dims, 0, True)
    yield from (Call("_fft_r2c", x, [2, 3], 0, True) for x in size.image.both_layouts)
    yield Call("_fft_r2c", size.matrix.to(F64), [1], 0, True)
    yield Call("_fft_r2c", data(size.count), [0], 0, True)
