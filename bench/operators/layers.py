"""Cases of a network's layers."""

from typing import Any

import torch
from torch.nn import functional

from bench.operators.case import (
    C64,
    F32,
    FLOATS,
    I8,
    I32,
    I64,
    U8,
    Call,
    Calls,
    Data,
    Shape,
    Size,
    data,
    distinct,
)

# The input, the filter, and what differs from stride 1, one group and padding of half a filter.
Convolution = tuple[Shape, Shape, dict[str, int]]
CONVOLUTIONS: dict[str, list[Convolution]] = {
    "small": [
        ((1, 16, 64), (16, 16, 3), {}),
        ((1, 1, 1024), (1, 1, 31), {}),
        ((1, 16, 8, 8), (16, 16, 1, 1), {}),
        ((1, 16, 8, 8), (16, 16, 3, 3), {}),
        ((1, 16, 8, 8), (16, 1, 3, 3), {"groups": 16}),
        ((1, 16, 8, 8), (16, 8, 2, 2), {"stride": 2, "transposed": True}),
        ((1, 4, 4, 8, 8), (4, 4, 3, 3, 3), {}),
    ],
    "large": [
        ((1, 64, 8192), (64, 64, 3), {}),
        ((1, 64, 4096), (64, 64, 7), {"dilation": 3}),
        ((1, 256, 4096), (256, 1, 31), {"groups": 256}),
        ((1, 1, 262144), (1, 1, 63), {}),  # a FIR filter
        ((1, 1, 65536), (514, 1, 512), {"stride": 128}),  # an STFT
        ((1, 514, 256), (514, 1, 512), {"stride": 128, "transposed": True}),  # and its inverse
        ((1, 64, 2048), (64, 32, 16), {"stride": 8, "transposed": True}),
        ((1, 64, 8192), (64, 1, 12), {"stride": 2, "groups": 64, "transposed": True}),
        ((1, 64, 128, 128), (64, 64, 1, 1), {}),
        ((1, 64, 56, 56), (64, 64, 3, 3), {}),
        ((1, 16, 128, 128), (16, 16, 3, 3), {}),
        ((1, 128, 56, 56), (128, 4, 3, 3), {"groups": 32}),
        ((1, 256, 16, 16), (256, 256, 3, 3), {"dilation": 12}),
        ((1, 3, 224, 224), (32, 3, 7, 7), {"stride": 2}),
        ((1, 32, 128, 128), (3, 32, 3, 3), {}),
        ((1, 1, 512, 512), (1, 1, 5, 5), {}),
        ((1, 3, 384, 384), (3, 1, 1, 11), {"groups": 3}),
        ((1, 64, 128, 128), (64, 1, 3, 3), {"groups": 64}),
        ((1, 96, 56, 56), (96, 1, 7, 7), {"groups": 96}),
        ((1, 32, 64, 64), (64, 1, 3, 3), {"groups": 32}),
        ((1, 64, 48, 48), (64, 32, 4, 4), {"stride": 2, "transposed": True}),
        ((1, 64, 64, 64), (64, 1, 4, 4), {"stride": 2, "groups": 64, "transposed": True}),
        ((1, 16, 8, 32, 32), (16, 16, 3, 3, 3), {}),
        ((1, 3, 8, 64, 64), (32, 3, 3, 7, 7), {"stride": 2}),
        ((1, 48, 8, 28, 28), (48, 1, 3, 3, 3), {"groups": 48}),
        ((1, 32, 8, 16, 16), (32, 16, 2, 2, 2), {"stride": 2, "transposed": True}),
    ],
}


def product(size: Size) -> Calls:
    side, matrix, row = size.side, size.matrix, size.row
    n = min(side, 256)
    square, batch = data(n, n), data(8, n // 2, n // 2)
    for dtype in (*FLOATS, C64, I64, I32):
        yield Call("mm", square.to(dtype), square.to(dtype))
        yield Call("bmm", batch.to(dtype), batch.to(dtype))
        for inputs in (1, 2):
            yield Call("mm", data(1, side).to(dtype), matrix.to(dtype), inputs=inputs)
    for inputs in (1, 3):
        yield Call("linear", data(n // 2, side), matrix, row, inputs=inputs)
        yield Call("linear", data(4, side), matrix, row, inputs=inputs)
        yield Call("mm", data(size.count // 3, 3), data(3, 3), inputs=inputs)
        yield Call("mm", matrix, data(side, 1), inputs=inputs)
    yield Call("mm", square.transposed, square)
    yield Call("mm", square, square.transposed)
    yield Call("mm", data(side, 1), data(1, side))
    yield Call("mm", data(4, size.count // 4), data(size.count // 4, 4))
    yield Call("bmm", batch, batch.transposed)
    yield Call("bmm", data(size.count // 16, 4, 4), data(size.count // 16, 4, 4))
    yield Call("bmm", data(side // 4, 1, 64), data(side // 4, 64, 64))
    yield Call("addmm", data(n), square, square)
    yield from (Call("addmv", row, x, row) for x in matrix.both_layouts)
    yield Call("baddbmm", batch, batch, batch)
    yield Call("addbmm", data(n // 2, n // 2), batch, batch)
    yield Call("_int_mm", square.to(I8), square.to(I8))
    features, weight = data(n // 4, n // 4), data(n // 8, n // 4, n // 4)
    yield Call("_trilinear", features, weight, features, [1, 3], [0], [1, 2], [2, 3])
    for width, p in ((3, 2.0), (64, 2.0), (64, 1.0)):
        yield Call("_cdist_forward", data(side // 2, width), data(side // 2, width), p, None)
    yield Call("_pdist_forward", data(side // 2, 32))


def _convolution(x: Data, weight: Data, options: dict[str, int]) -> list[Any]:
    rank, groups = len(x.shape) - 2, options.get("groups", 1)
    stride, dilation = options.get("stride", 1), options.get("dilation", 1)
    is_transposed = "transposed" in options
    padding = [0 if is_transposed else taps // 2 * dilation for taps in weight.shape[2:]]
    bias = data(weight.shape[1] * groups if is_transposed else weight.shape[0]).to(x.dtype)
    geometry = [stride] * rank, padding, [dilation] * rank, is_transposed, [0] * rank, groups
    return [x, weight, bias, *geometry]


def convolution(size: Size) -> Calls:
    for shape, taps, options in CONVOLUTIONS[size.name]:
        x, weight = Data(shape), Data(taps)
        yield Call("convolution", *_convolution(x, weight, options))
        for each in x.both_layouts if len(shape) > 3 else [x]:
            yield Call("convolution", *_convolution(each, weight, options), inputs=1)
    side = min(size.side // 4, 32)
    x, weight = data(1, side, side, side), data(side, side, 3, 3)
    for dtype in FLOATS:
        yield Call("convolution", *_convolution(x.to(dtype), weight.to(dtype), {}), inputs=1)
    geometry = _convolution(x, weight, {})[3:]
    yield Call("convolution_backward", x, x, weight, [side], *geometry, [True] * 3)


def norm(size: Size) -> Calls:
    short = [data(size.count // width, width) for width in (4, 32)]
    for x in (*(size.matrix.to(dtype) for dtype in FLOATS), size.matrix.transposed, *short):
        weight = data(x.shape[1]).to(x.dtype)
        yield Call("native_layer_norm", x, [x.shape[1]], weight, weight, 1e-5, outputs=1)
    others = [size.image.to(dtype) for dtype in FLOATS]
    for x in (*size.image.both_layouts, *others, size.signal, size.matrix):
        batch, channels, *rest = x.shape
        weight = data(channels).to(x.dtype).within(0.5, 2)
        name = "_native_batch_norm_legit"
        yield Call(f"{name}_no_training", x, *[weight] * 4, 0.1, 1e-5, outputs=1)
        if x.dtype == F32:
            yield Call(f"{name}.no_stats_out", x, weight, weight, True, 0.1, 1e-5)
        for groups in (8, channels) if rest else ():
            sizes = batch, channels, torch.Size(rest).numel(), groups
            yield Call("native_group_norm", x, weight, weight, *sizes, 1e-5, outputs=1)
    args = size.image, *[data(size.image.shape[1]).within(0.5, 2)] * 4
    yield Call(name, *args, False, 0.1, 1e-5, outputs=1)
    functional_twin = torch.ops.aten._native_batch_norm_legit_functional
    yield Call(f"{name}_functional", *args, True, 0.1, 1e-5, eager=functional_twin)


def _pooled_places(x: torch.Tensor) -> torch.Tensor:
    """The indices that pooling by 2 gives, for a result of this shape."""
    source = torch.rand(*x.shape[:2], *(2 * length for length in x.shape[2:]))
    pool = functional.max_pool2d if x.dim() == 4 else functional.max_pool3d
    places: torch.Tensor = pool(source, 2, return_indices=True)[1]
    return places


def pool(size: Size) -> Calls:
    for rank, source in ((2, size.image), (3, size.volume)):
        two, one, zero = ([n] * rank for n in (2, 1, 0))
        for x in source.both_layouts:
            for window in ((two, two, zero), ([3] * rank, two, one), ([3] * rank, one, one)):
                yield Call(f"max_pool{rank}d_with_indices", x, *window)
                yield Call(f"max_pool{rank}d_with_indices", x, *window, outputs=1)
                yield Call(f"avg_pool{rank}d", x, *window)
            for target in (one, [3] * rank):
                yield Call(f"_adaptive_avg_pool{rank}d", x, target)
                yield Call(f"adaptive_max_pool{rank}d", x, target)
        yield Call(f"adaptive_avg_pool{rank}d", source, two)
        lengths = list(source.shape[2:])
        half = data(*source.shape[:2], *(length // 2 for length in lengths))
        places, samples = half.to(I64).then(_pooled_places), data(*source.shape[:2], rank)
        target, window = list(half.shape[2:]), (two, two, zero)
        yield Call(f"fractional_max_pool{rank}d.output", source, two, target, samples.within(0, 1))
        yield Call(f"max_unpool{rank}d", half, places, lengths, *([two, zero] if rank == 3 else []))
        yield Call(f"_adaptive_avg_pool{rank}d_backward", half, source)
        backward = f"pool{rank}d_backward.grad_input"
        yield Call(f"avg_{backward}", half, source, *window, False, True, None)
        backward = backward.replace("_backward", "_with_indices_backward")
        yield Call(f"max_{backward}", half, source, *window, one, False, places)
    for x in (size.image.to(dtype) for dtype in FLOATS[1:]):
        yield from (Call(name, x, [2, 2]) for name in ("avg_pool2d", "max_pool2d_with_indices"))
    yield Call("max_pool2d_with_indices", size.photo.to(U8), [2, 2], outputs=1)


def resize(size: Size) -> Calls:
    nearest = ["upsample_nearest{}d", "_upsample_nearest_exact{}d"]
    smoothed = [f"_upsample_{kind}2d_aa" for kind in ("bilinear", "bicubic", "lanczos")]
    planar = ["upsample_bilinear2d", "upsample_bicubic2d"]
    photos = [*size.photo.both_layouts, *size.photo.to(U8).within(0, 256).both_layouts]
    sources = [
        (size.signal, ["upsample_linear1d", *nearest]),
        *((x, [*planar, nearest[0]]) for x in size.image.both_layouts),
        *((size.image.to(dtype), planar[:1]) for dtype in FLOATS[1:]),
        *((x, [*planar, *nearest, *smoothed]) for x in photos),
        *((x, ["upsample_trilinear3d", *nearest]) for x in size.volume.both_layouts),
    ]
    for x, names in sources:
        lengths = x.shape[2:]
        half = Data((*x.shape[:2], *(n // 2 for n in lengths)), x.dtype, x.bounds, x.layout)
        for name in names:
            name, corners = name.format(len(lengths)), [] if name in nearest else [False]
            levels = int(bool(corners))
            yield Call(name, x, [n * 2 // 5 for n in lengths], *corners, levels=levels)
            if name not in smoothed:
                yield Call(name, half, list(lengths), *corners, levels=levels)
    target = list(size.photo.shape[2:])
    yield Call("upsample_bilinear2d.vec_out", data(1, 3, 7, 7), target, True, None)
    yield Call("upsample_nearest2d.vec_out", data(1, 3, 7, 7), target, None)
    for x in (*size.image.both_layouts, size.photo):
        grid = data(1, *x.shape[2:], 2).within(-1, 1)
        yield from (Call("grid_sampler_2d", x, grid, mode, 0, False) for mode in range(3))
    grid = data(1, *size.volume.shape[2:], 3).within(-1, 1)
    yield Call("grid_sampler_3d", size.volume, grid, 0, 0, False)


def _boxes(x: torch.Tensor) -> torch.Tensor:
    """Rows that end with two corners. Any column before those is 0, the image's index."""
    boxes = torch.zeros_like(x)
    boxes[:, -4:-2], boxes[:, -2:] = x[:, -4:-2], x[:, -4:-2] + x[:, -2:] / 3 + 1
    return boxes


def _torchvision(name: str) -> Any:
    def function(*args: Any) -> Any:
        import torchvision  # noqa: F401  # defines the operators, and takes a second

        return getattr(torch.ops.torchvision, name)(*args)

    return function


def detection(size: Size) -> Calls:
    boxes, regions = (Data(x).within(0, 96).then(_boxes) for x in ((2000, 4), (100, 5)))
    scores = data(2000).then(distinct)
    yield Call("torchvision::nms", boxes, scores, 0.5, eager=_torchvision("nms"))
    for x in size.image.both_layouts:
        args = x, regions, 1.0, 7, 7, 2, True
        yield Call("torchvision::roi_align", *args, eager=_torchvision("roi_align"))


def _attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, *rest: Any) -> torch.Tensor:
    is_causal = rest[3]
    q, k, v = (x.transpose(1, 2) for x in (q, k, v))
    return functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal).transpose(1, 2)


def _attend_quantized(*args: Any) -> torch.Tensor:
    points, scales = args[8:14:2], args[9:14:2]
    floats = [(x.float() - p) * s for x, p, s in zip(args[:3], points, scales, strict=True)]
    return _attend(*floats, *args[3:])


def _delta_rule(*args: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    q, k, v, decay, beta, state = args
    outputs = []
    for t in range(q.shape[2]):
        key = k[:, :, t, :, None]
        state = state * decay[:, :, t].reshape(*state.shape[:2], -1, 1)
        state = state + key * beta[:, :, t, None, None] * (v[:, :, t, None] - key.mT @ state)
        outputs.append(q[:, :, t, None] @ state)
    return torch.cat(outputs, 2), state


def _hadamard(x: torch.Tensor) -> torch.Tensor:
    """As two products with the 32 by 32 matrix, for rows of 1024."""
    matrix = torch.ones(1, 1, dtype=x.dtype)
    for _ in range(5):
        matrix = torch.kron(x.new_tensor([[1, 1], [1, -1]]), matrix)
    return (matrix / 32 @ x.view(-1, 32, 32) @ matrix).view(x.shape)


def attention(size: Size) -> Calls:
    for batch, queries, keys, is_causal in (
        (1, 256, 256, True),
        (1, 1, 2048, False),
        (32, 49, 49, False),
    ):
        q, k = data(batch, queries, 8, 64), data(batch, keys, 8, 64)
        args = keys - queries, None, 0.0, is_causal, None
        yield Call("llama::custom_sdpa", q, k, k, *args, eager=_attend)
    q, each = data(1, 256, 8, 64).to(I8).within(-100, 100), data(1, 256, 8, 1)
    scaling = [each.to(I8).within(-5, 5), each.within(0.01, 0.02)] * 3
    yield Call(
        "llama::custom_quantized_sdpa",
        *(q, q, q, 0, None, 0.0, True, None, *scaling, False),
        eager=_attend_quantized,
    )
    q, gate = data(1, 8, 32, 128).within(-0.1, 0.1), data(1, 8, 32).within(0, 1)
    for name, decay in (("gated", gate), ("channelwise_gated", q.within(0, 1))):
        state = data(1, 8, 128, 128)
        yield Call(f"llama::{name}_delta_rule", q, q, q, decay, gate, state, eager=_delta_rule)
    yield Call("llama::fast_hadamard_transform", size.matrix, eager=_hadamard)
