"""Pooling, resizing, sampling and convolution, beyond the sizes and layouts of OpInfo."""

import itertools
import random

import pytest
import torch
from torch.utils._pytree import tree_leaves

import wick
from harness import FLOATS, assert_close, channels_last, check_cases, name_of, sample
from one_call import check_both_refuse, check_call, check_refused, check_result

aten = torch.ops.aten
WIDE = [torch.float32, torch.float64]
HALVES = [torch.float16, torch.bfloat16]
EXACT = {"rtol": 0, "atol": 0}


@pytest.fixture(autouse=True)
def _seed_sizes():
    random.seed(0)


def pick(rank, low, high):
    return [random.randint(low, high) for _ in range(rank)]


def whole(*shape, dtype=torch.float32):
    """Small integers, whose sums are exact in any order."""
    real, imaginary = torch.randint(-3, 4, (2, *shape))
    return (real + 1j * imaginary if dtype.is_complex else real).to(dtype)


def layouts(x):
    gapped = x.new_zeros(*x.shape, 2)[..., 0].copy_(x)
    return x, channels_last(x), x.mT.contiguous().mT, gapped


def check(op, x, *args, expected=None, **tolerances):
    """Compares a call with eager, in several layouts of its first argument."""
    expected = op.overloadpacket(x, *args) if expected is None else expected
    for each in layouts(x):
        one, two = (wick.call(op.name(), each, *args, threads=n) for n in (1, 2))
        assert_close(one, expected, f"{op} {x.dtype} {x.shape} {each.stride()}", **tolerances)
        assert [y.tobytes() for y in one] == [y.tobytes() for y in two]


def rounded_once(op, *args):
    """Eager's answer for half types, without its rounding of intermediate values."""
    wide = [x.float() if torch.is_tensor(x) and x.dtype in HALVES else x for x in args]
    outputs = tree_leaves(op.overloadpacket(*wide))
    return [y.to(args[0].dtype) if y.is_floating_point() else y for y in outputs]


RESIZERS = {
    "upsample_nearest1d": 1,
    "upsample_nearest2d": 2,
    "upsample_nearest3d": 3,
    "_upsample_nearest_exact1d": 1,
    "_upsample_nearest_exact2d": 2,
    "_upsample_nearest_exact3d": 3,
    "upsample_linear1d": 1,
    "upsample_bilinear2d": 2,
    "upsample_trilinear3d": 3,
    "upsample_bicubic2d": 2,
    "_upsample_bilinear2d_aa": 2,
    "_upsample_bicubic2d_aa": 2,
    "_upsample_lanczos2d_aa": 2,
}


@pytest.mark.parametrize("dtype", [*FLOATS, torch.uint8], ids=name_of)
@pytest.mark.parametrize("name", RESIZERS)
def test_resizing(name, dtype):
    op, rank = getattr(aten, name).out, RESIZERS[name]
    for trial in range(12):
        shape = (2, 3, *pick(rank, 1, [0, 200, 60, 12][rank]))
        x = torch.randint(256, shape, dtype=dtype) if dtype == torch.uint8 else sample(*shape)
        factors = [random.choice([0.3, 0.5, 0.77, 1, 1.02, 1.7, 2, 2.04, 3.1]) for _ in range(rank)]
        sizes = [max(int(n * factor), 1) for n, factor in zip(shape[2:], factors, strict=True)]
        if trial % 3 == 0:
            sizes, factors = pick(rank, 1, 30), [None] * rank
        args = (x.to(dtype), sizes, *([] if "nearest" in name else [trial % 4 == 1]), *factors)
        if dtype == torch.uint8 and rank != 2 and "nearest" not in name:
            return check_both_refuse(op, *args, match="does not take uint8")
        check(op, *args, expected=rounded_once(op, *args))
    check(op, args[0][:0], *args[1:], expected=rounded_once(op, args[0][:0], *args[1:]))


def test_resizing_by_an_absurd_factor_stays_inside_the_image():
    for (name, rank), factor in itertools.product(RESIZERS.items(), (1e-300, 1e300, torch.nan)):
        x, corners = torch.ones(1, 2, *[3] * rank), [] if "nearest" in name else [False]
        (y,) = wick.call(f"aten::{name}.out", x, [5] * rank, *corners, *[factor] * rank)
        assert ((abs(y - 1) < 1e-5) | (y == 0)).all(), (name, factor)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
@pytest.mark.parametrize("rank", [2, 3])
def test_grid_sampling(rank, dtype):
    op = getattr(aten, f"grid_sampler_{rank}d").out
    for mode, padding, corners in itertools.product(range(3), range(3), (False, True)):
        for channels, largest in [(70, 9), (1, 2)]:
            x = sample(2, channels, *pick(rank, 1, largest), dtype=dtype)
            grid = sample(2, *pick(rank, 3, 6), rank, dtype=dtype) * 1.5
            grid[0, 0] = (grid[0, 0] * 4).round() / 4  # edges, and ties between pixels
            args = (x, channels_last(grid), mode, padding, corners)
            check(op, *args, expected=rounded_once(op, *args))
    check(op, x, grid[:, :0], 0, 0, False)


@pytest.mark.parametrize("rank", [2, 3])
def test_grid_sampling_at_points_that_are_not_finite(rank):
    op, x = getattr(aten, f"grid_sampler_{rank}d").out, sample(1, 2, *[3] * rank)
    points = [[value] + [0.0] * (rank - 1) for value in (torch.nan, torch.inf, -torch.inf)]
    grid = torch.tensor(points).view(*[1] * rank, 3, rank)
    for mode, padding in itertools.product(range(3), range(3)):
        check(op, x, grid, mode, padding, False)
        check(op, x, grid.nan_to_num(1e30, 1e30, -1e30), mode, 0, False)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
@pytest.mark.parametrize("rank", [2, 3])
def test_pooling_to_a_size(rank, dtype):
    for batch in [(), (2,), (0,)] * 2:
        x = sample(*batch, random.choice([1, 3, 70]), *pick(rank, 4, 11), dtype=dtype)
        sizes = pick(rank, 1, 13)
        average = getattr(aten, f"_adaptive_avg_pool{rank}d").out
        check(average, x, sizes, expected=rounded_once(average, x, sizes))
        x.view(-1)[::37] = torch.nan
        check(getattr(aten, f"adaptive_max_pool{rank}d").out, x, sizes, **EXACT)
        op, kernel = getattr(aten, f"fractional_max_pool{rank}d").output, pick(rank, 1, 3)
        sizes = [random.randint(1, n - k) for n, k in zip(x.shape[-rank:], kernel, strict=True)]
        args = (x, kernel, sizes, (torch.rand(2, x.shape[-rank - 1], rank) * 0.99).to(dtype))
        check(op, *args, expected=rounded_once(op, *args), **EXACT)


def test_pooling_of_volumes_on_every_instruction_set():
    x = channels_last(whole(2, 70, 5, 6, 7))
    check_call(aten.avg_pool3d.out, x, [3, 2, 3], [2, 1, 2], [1, 0, 1], True, False)
    check_call(aten._adaptive_avg_pool3d.out, x, [2, 4, 3])


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
@pytest.mark.parametrize("rank", [2, 3])
def test_gradients_of_average_pooling(rank, dtype):
    pool = getattr(aten, f"avg_pool{rank}d")
    sliding = getattr(aten, f"avg_pool{rank}d_backward").grad_input
    adaptive = getattr(aten, f"_adaptive_avg_pool{rank}d_backward").out
    for batch, rounds_up, counts_padding, divisor in itertools.product(
        [(), (2,), (0,)], [False, True], [False, True], [None, -3]
    ):
        x = sample(*batch, 3, *pick(rank, 5, 9), dtype=dtype)
        stride = random.choice([[], pick(rank, 1, 4)])
        window = (pick(rank, 2, 4), stride, pick(rank, 0, 1), rounds_up, counts_padding, divisor)
        for gradient in layouts(sample(*pool(x.double(), *window).shape, dtype=dtype)):
            args = (gradient, x, *window)
            check(sliding, *args, expected=rounded_once(sliding, *args))
        args = (sample(*batch, 3, *pick(rank, 1, 12), dtype=dtype), x)
        check(adaptive, *args, expected=rounded_once(adaptive, *args))


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
@pytest.mark.parametrize("rank", [2, 3])
def test_unpooling(rank, dtype):
    pool = getattr(aten, f"max_pool{rank}d_with_indices")
    backward = getattr(aten, f"max_pool{rank}d_with_indices_backward").grad_input
    for batch in [(), (2,), (0,)]:
        x = sample(*batch, 3, *pick(rank, 5, 9), dtype=dtype)
        window = (pick(rank, 2, 3), pick(rank, 1, 2), pick(rank, 0, 1), pick(rank, 1, 2), True)
        y, indices = pool(x, *window)
        check(backward, whole(*y.shape, dtype=dtype), x, *window, channels_last(indices))
        rest = window[1:3] if rank == 3 else ()
        check(getattr(aten, f"max_unpool{rank}d").out, y, indices, x.shape[-rank:], *rest)


@pytest.mark.parametrize("dtype", [*FLOATS, torch.bool, torch.complex64], ids=name_of)
def test_images_to_columns_and_back(dtype):
    for batch in [(), (2,), (0,)] * 3:
        x = whole(*batch, 3, *pick(2, 5, 12), dtype=dtype)
        window = (pick(2, 1, 3), pick(2, 1, 2), pick(2, 0, 4), pick(2, 1, 4))
        check(aten.im2col.out, x, *window)
        check(aten.col2im.out, aten.im2col(x, *window), x.shape[-2:], *window)


CHANNELS = [(1, 1, 1), (1, 3, 70), (2, 5, 9), (67, 1, 1), (3, 1, 2), (3, 2, 1), (1, 260, 2)]


def random_convolution(rank, channels, transposed, dtype):
    groups, inputs, outputs = channels
    kernel, stride, dilation = pick(rank, 1, 3), pick(rank, 1, 3), pick(rank, 1, 2)
    weight = (groups * inputs, outputs) if transposed else (groups * outputs, inputs)
    x = whole(2, groups * inputs, *pick(rank, 5, [0, 700, 25, 8][rank]), dtype=dtype)
    extra = [s - 1 if transposed else 0 for s in stride]
    window = (stride, pick(rank, 0, 2), dilation, transposed, extra, groups)
    return x, whole(*weight, *kernel, dtype=dtype), window


@pytest.mark.parametrize("dtype", WIDE, ids=name_of)
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_convolutions_and_their_gradients(rank, transposed, dtype):
    for channels in CHANNELS:
        x, weight, window = random_convolution(rank, channels, transposed, dtype)
        bias = whole(channels[0] * channels[2], dtype=dtype)
        y = aten.convolution(x, weight, bias, *window)
        check(aten.convolution.out, x, channels_last(weight), bias, *window, expected=y, **EXACT)
        args = (x, weight, list(bias.shape), *window, [True] * 3)
        check(aten.convolution_backward.out, whole(*y.shape, dtype=dtype), *args, **EXACT)


def test_exported_gradients_with_some_left_out():
    def gradients(mask):
        args = ([3], [2], [1], [1], True, [1], 1, mask)
        return lambda *xs: list(itertools.compress(aten.convolution_backward(*xs, *args), mask))

    masks = {torch.float32: [False, True, False], torch.float16: [True, False, True]}
    shapes = [(2, 3, 10), (2, 4, 5), (4, 3, 3)]
    check_cases(
        [
            (gradients(mask), *(whole(*shape, dtype=dtype) for shape in shapes))
            for dtype, mask in masks.items()
        ]
    )


def test_gradients_of_an_empty_batch_are_zero():
    window = ([1], [0], [1], False, [0], 1)
    args = (sample(0, 2, 5), sample(4, 2, 3), [4], *window, [True] * 3)
    check(aten.convolution_backward.out, sample(0, 4, 3), *args, **EXACT)


@pytest.mark.parametrize("dtype", HALVES, ids=name_of)
def test_half_types_are_summed_in_a_wider_one(dtype):
    row, total = torch.ones(1, 4096, dtype=dtype), torch.tensor([[4096]], dtype=dtype)
    for op, args, expected in [
        (aten.mm.out, (row, row.T), total),
        (aten.bmm.out, (row[None], row.T[None]), total[None]),
        (aten.addmm.out, (total * 0, row, row.T), total),
        (aten.addmv.out, (total[0] * 0, row, row[0]), total[0]),
        (aten.addbmm.out, (total * 0, row.T[..., None], row.T[..., None]), total),
        (aten.convolution.out, (row[None], row[None], None, *PLAIN_WINDOW), total[None]),
        (aten.avg_pool2d.out, (row[None], [1, 4096]), total[None] / 4096),
    ]:
        check_result(op, args, {}, expected, **EXACT)


@pytest.mark.parametrize("dtype", [*WIDE, torch.int8, torch.complex64], ids=name_of)
def test_products_with_an_addend(dtype):
    for batch, rows, depth, columns in [(3, 258, 260, 18), (0, 2, 3, 4), (2, 2, 0, 4)]:
        a, b = whole(batch, rows, depth, dtype=dtype), whole(batch, depth, columns, dtype=dtype)
        addend, matrix = whole(columns, dtype=dtype), b.sum(0, dtype=dtype).T
        check_call(aten.addbmm.out, addend, a, b, beta=2, alpha=3)
        check_call(aten.baddbmm.out, addend, a, b, beta=2, alpha=3)
        check_call(aten.addmv.out, addend, matrix, whole(depth, dtype=dtype), beta=2, alpha=3)


@pytest.mark.parametrize("dtype", [*WIDE, torch.int16], ids=name_of)
def test_trilinear(dtype):
    a, b, c = (whole(*shape, dtype=dtype) for shape in [(30, 4), (5, 4, 60), (30, 60)])
    for summed in ([2, 3], [-1], [0, 1, 2, 3], []):
        check(aten._trilinear.out, a, b, c, [1, 3], [0], [1, 2], summed, 1)


@pytest.mark.parametrize("op", [aten._softmax.out, aten._log_softmax.out], ids=str)
def test_softmax_from_half_to_float(op):
    x = sample(3, 40, 5, dtype=torch.float16)
    for dim in range(3):  # eager has it only on a GPU
        check_result(op, (x, dim, True), {}, op.overloadpacket(x.float(), dim, False))


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
def test_batch_norm_gives_new_running_statistics(dtype, training):
    op, parameters = "_native_batch_norm_legit_functional", sample(4, 3, dtype=dtype).abs() + 0.5
    for x in layouts(sample(2, 3, 4, 5, dtype=dtype)):
        args = (x, *parameters, training, 0.3, 1e-3)
        assert_close(
            wick.call(f"aten::{op}.out", *args), rounded_once(getattr(aten, op).default, *args)
        )


def test_an_empty_batch_leaves_the_running_statistics():
    statistics = sample(2, 3).abs()
    args = (sample(0, 3), None, None, *statistics, True, 0.1, 1e-5)
    outputs = wick.call("aten::_native_batch_norm_legit_functional.out", *args)
    assert_close(outputs[3:], list(statistics), **EXACT)


def test_absurd_integers_are_refused_or_harmless():
    x, pair, extremes = sample(1, 2, 4, 4), [2, 2], [-(2**63), -1, 0, 2**31 - 1, 2**31, 2**63 - 1]
    convolution = (x[0, :, None, :1, :1], [2], pair, [0, 0], pair, False, [0, 0], 2)
    pool = (ONE, ONE, [0, 0], ONE, False)
    for name, args in {
        "convolution.out": (x, convolution[0], None, *convolution[2:]),
        "convolution_backward.out": (x[..., :2, :2], x, *convolution, [True] * 3),
        "max_pool2d_with_indices.out": (x, *pool),
        "max_pool2d_with_indices_backward.grad_input": (x, x, *pool, INDICES - 1),
        "avg_pool2d_backward.grad_input": (x, x, ONE, ONE, [0, 0], False, True, 2),
        "adaptive_max_pool2d.out": (x, pair),
        "fractional_max_pool2d.output": (x, pair, pair, GRID[:, 0, :2] * 1e30),
        "max_unpool2d.out": (x, INDICES - 1, [4, 4]),
        "im2col.out": (x, pair, ONE, ONE, pair),
        "col2im.out": (x[0], [3, 3], pair, ONE, [0, 0], ONE),
        "_upsample_bicubic2d_aa.out": (x, pair, False, None, None),
        "_trilinear.out": (x, x, x, [0], [0], [0], [4], 1),
    }.items():
        wick.call(f"aten::{name}", *args)
        for (index, arg), value in itertools.product(enumerate(args), extremes):
            if type(arg) in (int, list):
                absurd = [value] * len(arg) if type(arg) is list else value
                try:
                    outputs = wick.call(f"aten::{name}", *args[:index], absurd, *args[index + 1 :])
                    assert all(y.size < 1000 for y in outputs)
                except wick.Error as error:
                    assert str(error).startswith(f"aten::{name}: ")


def test_linear_with_a_vector_as_its_weight():
    for shape, input_limit in itertools.product([(5,), (5, 5), (2, 5, 5)], (1, 2)):
        check_call(aten.linear.out, sample(*shape), sample(5), None, input_limit=input_limit)


PLAIN_WINDOW = ([1], [0], [1], False, [0], 1)
IMAGE, GRID, ONE = torch.ones(1, 2, 4, 4), torch.ones(1, 3, 3, 2), [1, 1]
INDICES = torch.full(IMAGE.shape, 16)
BAD_CALLS = {
    "cannot be resized to 0": (aten._upsample_bilinear2d_aa.out, IMAGE, [0, 2], False),
    "needs 2 sizes": (aten.upsample_bicubic2d.out, IMAGE, [2, 2, 2], False),
    "does not suit an input": (aten.grid_sampler_2d.out, IMAGE, GRID[..., :1], 0, 0, False),
    "nothing to sample": (aten.grid_sampler_2d.out, IMAGE[:, :, :0], GRID, 0, 0, False),
    "the size is -1": (aten._adaptive_avg_pool2d.out, IMAGE, [-1, 2]),
    "nothing to pool": (aten.adaptive_max_pool2d.out, IMAGE[:, :0], [2, 2]),
    "do not fit in 4": (aten.fractional_max_pool2d.output, IMAGE, [3, 3], [3, 3], GRID[:, 0, :2]),
    "do not suit an input": (aten.fractional_max_pool2d.output, IMAGE, ONE, ONE, GRID[:, 0]),
    "index 16 is out of range": (aten.max_unpool2d.out, IMAGE, INDICES, [4, 4]),
    "need to be int64": (aten.max_unpool2d.out, IMAGE, INDICES.int(), [4, 4]),
    "is not that of 3 by 3": (aten.col2im.out, IMAGE[0], [4, 4], [2, 2], ONE, [0, 0], ONE),
    "larger than the padded": (aten.im2col.out, IMAGE, [5, 5], ONE, [0, 0], ONE),
    "the vector has rank 2": (aten.addmv.out, IMAGE[0, 0, 0], IMAGE[0, 0], IMAGE[0, 0]),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_arguments(message):
    check_both_refuse(*BAD_CALLS[message], match=message)


def test_bad_arguments_that_eager_does_not_check():
    check_refused(aten.grid_sampler_2d.out, IMAGE, GRID, 3, 0, False, match="interpolation mode 3")
    check_refused(aten.grid_sampler_2d.out, IMAGE, GRID, 0, -1, False, match="padding mode -1")
    pool = aten.max_pool2d_with_indices_backward.grad_input
    check_refused(
        pool, IMAGE, IMAGE, ONE, ONE, [0, 0], ONE, False, INDICES, match="index 16 is out"
    )
    check_refused(pool, IMAGE, IMAGE, [2], ONE, [0, 0], ONE, False, INDICES, match="pooling gives")
    average = aten.avg_pool2d_backward.grad_input
    check_refused(average, IMAGE, IMAGE, [2], ONE, [0, 0], False, True, None, match="pooling gives")
    check_refused(aten._adaptive_avg_pool2d_backward.out, IMAGE[0], IMAGE, match="pooling gives")
    args = (IMAGE, IMAGE, torch.ones(2, 2, 3, 3), [2], *PLAIN_WINDOW, [True] * 3)
    with pytest.raises(wick.Error, match="the convolution gives"):
        wick.call("aten::convolution_backward.out", *args)


def test_large_windows_on_planes_and_tiny_batched_products():
    pools = [torch.nn.MaxPool2d(13, 1, 6, return_indices=True), torch.nn.AvgPool2d((7, 5), 2, 2)]
    cases = [(pool, sample(2, 19, 20, 17)) for pool in pools]
    cases.append((torch.nn.MaxPool3d(3, 2, 1), sample(1, 9, 6, 7, 8)))
    cases.append((lambda a, b: a.mT @ b, sample(5, 300, 3, 4), sample(300, 3, 2)))
    check_cases(cases)
