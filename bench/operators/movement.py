"""Cases of the operators that move elements."""

import torch

from bench.operators.case import (
    BOOL,
    F16,
    F32,
    I64,
    U8,
    WIDTHS,
    Call,
    Calls,
    Data,
    Size,
    data,
    distinct,
)


def _resized(x: Data, axis: int, length: int) -> Data:
    return Data((*x.shape[:axis], length, *x.shape[axis + 1 :]), x.dtype, layout=x.layout)


def _axes_and_widths(size: Size) -> list[tuple[Data, int]]:
    others = [(size.matrix.to(dtype), 1) for dtype in (*WIDTHS, F16)]
    return [*size.main_axes(), (size.image.channels_last, 1), *others]


def copy(size: Size) -> Calls:
    matrix, side, image = size.matrix, size.side, size.image
    for x, axis in _axes_and_widths(size):
        length = x.shape[axis]
        yield from (Call(name, [x, x], axis) for name in ("cat", "stack"))
        yield Call("flip", x, [axis])
        yield Call("roll", x, [1], [axis])
        yield Call("slice_copy.Tensor_out", x, axis, 0, length, 2)
        yield Call("split_copy.Tensor_out", x, (length + 1) // 2, axis)
    for x, axis in size.main_axes():
        length, dropped = x.shape[axis], data(*x.shape[:axis], *x.shape[axis + 1 :])
        yield Call("narrow_copy", x, axis, 1, length - 1)
        yield Call("split_with_sizes_copy", x, [1, length - 1], axis)
        yield Call("select_scatter", x, dropped, axis, 1)
        yield Call("slice_scatter", x, _resized(x, axis, length // 2), axis, 1, length, 2)
        yield Call("repeat", x, [1 + (d == axis) for d in range(len(x.shape))])
    for x, axis in ((data(3, size.count // 3), 0), (data(size.count // 3, 3), 1)):
        yield Call("select_copy.int_out", x, axis, 1)
        yield Call("unbind_copy.int_out", x, axis)
        yield Call("t_copy", x)
    yield Call("stack", [matrix, matrix], 2)
    for dtype in (*WIDTHS, F16):
        yield Call("transpose_copy.int_out", matrix.to(dtype), 0, 1)
        yield Call("permute_copy", size.photo.to(dtype), [0, 2, 3, 1])
        yield Call("expand_copy", data(side, 1).to(dtype), [side, side])
        yield Call("tril", matrix.to(dtype))
    for dims in ([0, 2, 1], [1, 0, 2], [2, 0, 1], [1, 2, 0], [2, 1, 0]):
        yield Call("permute_copy", size.cube, dims)
    yield Call("expand_copy", size.row, [side, side])
    yield Call("expand_copy", data(size.count // 2, 1), [size.count // 2, 2])
    yield Call("clone", matrix)
    yield Call(
        "dim_order_ops::_clone_dim_order",
        *(image, False, [0, 2, 3, 1]),
        eager=lambda x, *_: x.clone(memory_format=torch.channels_last),
    )
    for source in (size.row, matrix.transposed):
        yield from (Call(name, matrix, source) for name in ("copy", "copy_"))
    yield Call("unfold_copy", data(size.count // 4), 0, 16, 4)
    yield Call("as_strided_copy", matrix, [side // 2, side], [1, side])
    yield Call("as_strided_scatter", matrix, data(side, side // 2), [side, side // 2], [side, 2])
    yield Call("diagonal_copy", data(size.count // 16, 4, 4), 0, 1, 2)
    yield Call("diagonal_scatter", matrix, size.row)
    for x in image.both_layouts:
        yield from (Call(name, x, 2) for name in ("pixel_shuffle", "pixel_unshuffle"))
    _, channels, height, width = image.shape
    window = [3, 3], [1, 1], [1, 1], [1, 1]
    yield Call("im2col", data(1, channels // 8, height, width), *window)
    yield Call("col2im", data(1, channels // 8 * 9, height * width), [height, width], *window)
    frames = size.count // (side // 2)  # the overlap and add of an inverse STFT
    samples = [1, (frames + 3) * side // 8]
    yield Call(
        "col2im",
        data(1, side // 2, frames),
        samples,
        [1, side // 2],
        [1, 1],
        [0, 0],
        [1, side // 8],
    )


def pad(size: Size) -> Calls:
    images = [*size.image.both_layouts, *size.photo.to(U8).both_layouts]
    for rank, inputs in enumerate([[size.signal], images, size.volume.both_layouts], 1):
        for x in inputs:
            for name in ("constant_pad_nd", f"reflection_pad{rank}d", f"replication_pad{rank}d"):
                yield Call(name, x, [1, 2] * rank)
    yield Call("constant_pad_nd", data(size.count // 3, 3), [0, 1], 1.0)


def gather(size: Size) -> Calls:
    matrix, side, count = size.matrix, size.side, size.count
    for x, axis in _axes_and_widths(size):
        picks = data(x.shape[axis]).indices(x.shape[axis])
        yield Call("index_select", x, axis, picks)
        yield Call("index.Tensor_out", x, [*[None] * axis, picks])
        yield Call("gather", x, axis, x.indices(x.shape[axis]))
    for x in size.image.both_layouts:  # reflection padding, as it is exported
        width = x.shape[3]
        mirror = data(width + 2).to(I64).then(_reflection)
        yield Call("index.Tensor_out", x, [None, None, None, mirror], inputs=1)
        yield Call("index.Tensor_out", x, [None, None, mirror], inputs=1)
    yield Call("index.Tensor_out", matrix, [matrix.indices(side)] * 2)
    yield Call("index.Tensor_out", data(256), [matrix.indices(256)])
    for width in (3, 16, side):
        table, picks = data(side * 4, width), data(count // width).indices(side * 4)
        yield Call("embedding", table, picks)
        yield Call("index_select", table, 0, picks)
    table, picks = data(side * 4, 32), data(count // 32).indices(side * 4)
    offsets = data(count // 256).to(I64).then(lambda x: torch.arange(len(x)) * 8)
    for mode in range(3):
        yield Call("_embedding_bag_forward_only", table, picks, offsets, False, mode, outputs=1)
    yield Call("_embedding_bag", table, picks, offsets, outputs=1)
    yield Call("embedding_renorm", matrix, size.row.indices(side), 1.0, 2.0)
    yield from (Call("nonzero", matrix.to(dtype)) for dtype in (BOOL, F32))
    yield Call("nonzero_static", matrix.to(BOOL), count // 2)
    yield Call("masked_select", matrix, matrix.to(BOOL))
    yield Call("repeat_interleave.Tensor_out", data(count // 2).indices(5))


def _reflection(x: torch.Tensor) -> torch.Tensor:
    last = len(x) - 3
    return last - (last - torch.arange(-1, last + 2).abs()).abs()


def _ranks(x: torch.Tensor) -> torch.Tensor:
    return x.argsort(stable=True)


def scatter(size: Size) -> Calls:
    matrix, side, count = size.matrix, size.side, size.count
    for x, axis in _axes_and_widths(size):
        length = x.shape[axis]
        places = data(length).to(I64).then(distinct)
        yield Call("scatter_add", x, axis, x.indices(length), x)
        yield Call("scatter.value_out", x, axis, x.indices(length), 1)
        yield Call("index_put", x, [*[None] * axis, places], x)
    for x, axis in size.main_axes():
        length = x.shape[axis]
        yield Call("scatter_reduce.two_out", x, axis, x.indices(length), x, "amax")
        yield Call("index_put", x, [*[None] * axis, data(length).indices(length)], x, True)
    places, rows = matrix.indices(side), size.row.indices(side)
    yield Call("scatter.src_out", matrix, 1, places.then(_ranks), matrix)
    yield Call("scatter.reduce_out", matrix, 1, places, matrix, "add")
    yield Call("scatter.value_reduce_out", matrix, 1, places, 2.0, "add")
    yield Call("scatter_reduce.two_out", matrix, 0, places, matrix, "mean")
    yield from (Call("index_reduce", matrix, axis, rows, matrix, "amax") for axis in (1, 0))
    yield Call("index_put_", matrix, [rows.then(distinct)], matrix)
    yield Call("index_put", matrix, [matrix.to(BOOL)], data())
    yield Call("index_put", matrix, [places, places], matrix, True)
    edges = count // 16  # a graph network sums each node's messages
    yield Call("index_put", data(side, 16), [data(edges).indices(side)], data(edges, 16), True)
    yield Call("put", matrix, matrix.indices(count), matrix, True)
    yield Call("masked_scatter", matrix, matrix.to(BOOL), matrix)
    for reduce in ("sum", "max"):
        yield Call("segment_reduce", matrix, reduce, data(side // 8).to(I64).within(8, 9))
