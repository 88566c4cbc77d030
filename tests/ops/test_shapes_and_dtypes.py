"""What PyTorch's samples leave out: large and empty shapes, mixed dtypes, bad arguments."""

import itertools

import pytest
import torch

from harness import DTYPES, FLOATS, INTEGERS, channels_last, check_cases, name_of, sample
from one_call import (
    check_both_refuse,
    check_call,
    check_exact,
    check_refused,
    check_result,
    eager_allows,
)

aten = torch.ops.aten
REALS = [torch.bool, *INTEGERS, *FLOATS]
SPECIAL = [-torch.inf, -1e30, -100, -20, -3, -1e-3, 0, 1e-30, 3, 20, 88, 100, 1e30, torch.nan]


@pytest.mark.parametrize(
    "op", [aten.add.out, aten.mul.out, aten.div.out, aten.lt.Tensor_out], ids=str
)
def test_promotion_of_tensors(op):
    for left, right in itertools.product(REALS, repeat=2):
        check_call(op, sample(2, 3, dtype=left), sample(3, dtype=right))
        check_call(op, sample(2, 3, dtype=left), sample(dtype=right))


@pytest.mark.parametrize("name", ["add", "sub", "mul", "div", "eq", "ge", "bitwise_and"])
def test_promotion_of_numbers(name):
    op = getattr(aten, name).Scalar_out
    for dtype, number in itertools.product(REALS, (True, -3, 0.3)):
        x = sample(2, 9, dtype=dtype)
        if eager_allows(op, x, number):
            check_call(op, x, number)
        else:
            check_refused(op, x, number, match="does not take|cannot be subtracted")


@pytest.mark.parametrize("source", DTYPES, ids=name_of)
def test_casts(source):
    x = sample(70, dtype=source)
    for target in DTYPES:
        # C leaves a negative float's cast to an unsigned type undefined.
        given = x if target.is_signed else x.to(torch.complex128).abs().to(source)
        check_result(aten._to_copy.out, (given,), {}, given.to(target), rtol=0, atol=0)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
@pytest.mark.parametrize(
    "name", ["exp", "gelu", "hardsigmoid", "hardswish", "sigmoid", "silu", "tanh"]
)
def test_activations_over_the_whole_range(name, dtype):
    x = torch.cat([torch.tensor(SPECIAL), torch.linspace(-12, 12, 1001)]).to(dtype)
    op = getattr(aten, name)
    for kwargs in [{}, {"approximate": "tanh"}] if name == "gelu" else [{}]:
        check_result(op.out, (x,), kwargs, op(x.double(), **kwargs).to(dtype))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=name_of)
def test_alpha_is_rounded_to_the_dtype(dtype):
    for op in (aten.add.out, aten.sub.out):
        check_call(op, sample(4096, dtype=dtype) * 3, sample(4096, dtype=dtype), alpha=3.3)


@pytest.mark.parametrize("dtype", INTEGERS, ids=name_of)
@pytest.mark.parametrize("op", [aten.clamp.out, aten.hardtanh.out], ids=str)
def test_bounds_beyond_the_range_of_the_dtype(op, dtype):
    x = torch.tensor([torch.iinfo(dtype).min, 0, 5, torch.iinfo(dtype).max], dtype=dtype)
    for low, high in [(-1, 1), (-300, 300), (-(2**40), 2**40), (-3, -1), (300, 400), (-1.5, 2.5)]:
        if eager_allows(op, x, low, high):
            check_exact(op, x, low, high)
        else:
            check_refused(op, x, low, high, match="does not fit in")


def test_nan_passes_through_clamps_pooling_and_softmax():
    x = sample(1, 20, 6, 6)
    x[0, ::3, 1::4, 2] = torch.nan
    for each in (x, channels_last(x)):
        check_exact(aten.clamp.out, each, -1, 1)
        check_exact(aten.clamp.out, each, torch.nan, 1)
        check_exact(aten.hardtanh.out, each)
        check_exact(aten.max_pool2d_with_indices.out, each, [2, 2])
        check_call(aten._softmax.out, each, 1, False)
    check_cases([(torch.nn.MaxPool2d(2), channels_last(x))])


def test_softmax_with_infinities():
    rows = torch.tensor([[-torch.inf] * 3, [0, -torch.inf, 1], [torch.inf, 0, 1], [1e30, -1e30, 0]])
    for dtype in FLOATS:
        check_call(aten._softmax.out, rows.to(dtype), -1, False)


def test_layer_norm_keeps_its_precision_under_a_large_mean():
    spread = torch.randint(-2, 3, (3, 128)) / 8
    x = torch.cat([spread, -spread], 1) + 10_000  # a mean that float32 holds exactly
    args = ([256], None, None, 1e-5)
    expected = [y.float() for y in aten.native_layer_norm(x.double(), *args)]
    check_result(aten.native_layer_norm.out, (x, *args), {}, expected)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
def test_batch_norm(dtype):
    op = aten._native_batch_norm_legit_no_training.out
    weight, bias, mean, variance = (sample(3, dtype=dtype).abs() + 0.5 for _ in range(4))
    for shape in [(2, 3), (2, 3, 5), (2, 3, 40, 50), (1, 3, 2, 3, 4)]:
        x = sample(*shape, dtype=dtype)
        check_call(op, x, weight, bias, mean, variance, 0.1, 1e-5)
        check_call(op, channels_last(x), None, None, mean, variance, 0.1, 1e-3)


def whole(*shape, dtype=torch.float32):
    """Small integers, whose sums are exact in any order."""
    return torch.randint(-3, 4, shape).to(dtype)


@pytest.mark.parametrize("dims", [[0], [1], [2], [0, 2], [1, 2], None])
def test_large_reductions(dims):
    x = whole(37, 130, 50)
    for each in (x, channels_last(x), x.to(torch.int8), x.bfloat16()):
        check_exact(aten.sum.IntList_out, each, dims)
    check_call(aten.mean.out, x, dims, True)
    check_exact(aten.any.dims_out, torch.rand(x.shape) < 0.005, dims)


@pytest.mark.parametrize("input_limit", [99, 1], ids=["inputs", "weights"])
def test_products_of_every_tail_size(input_limit):
    sizes = [(1, 1, 1), (1, 300, 70), (7, 5, 17), (13, 513, 33), (260, 40, 65), (30, 1100, 129)]
    for rows, depth, columns in [*sizes, (0, 3, 2), (3, 0, 2), (3, 2, 0)]:
        a, b, bias = whole(rows, depth), whole(depth, columns), whole(columns)
        check_exact(aten.mm.out, a, b, input_limit=input_limit)
        check_exact(aten.mm.out, a.T.contiguous().T, b.T.contiguous().T, input_limit=input_limit)
        check_exact(aten.linear.out, a.expand(2, -1, -1), b.T, bias, input_limit=input_limit)


def test_addmm_ignores_the_addend_when_beta_is_zero():
    check_call(aten.addmm.out, torch.full((2, 2), torch.nan), sample(2, 3), sample(3, 2), beta=0)


def random_convolution(rank, groups, inputs, outputs, transposed):
    def pick(low, high):
        return torch.randint(low, high + 1, (rank,)).tolist()

    kernel, stride, dilation, padding = pick(1, 5), pick(1, 3), pick(1, 2), pick(0, 3)
    size = [k * d + n for k, d, n in zip(kernel, dilation, pick(6, 40 // rank**2 + 6), strict=True)]
    weight = (groups * inputs, outputs) if transposed else (groups * outputs, inputs)
    extra = [s - 1 if transposed else 0 for s in stride]
    tensors = whole(2, groups * inputs, *size), whole(*weight, *kernel), whole(groups * outputs)
    return *tensors, stride, padding, dilation, transposed, extra, groups


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_convolutions(rank, transposed):
    channels = [(1, 1, 1), (1, 3, 33), (2, 5, 9), (19, 1, 1), (3, 1, 2)]
    if rank < 3 and not transposed:
        channels = [*channels, (1, 40, 70), (67, 1, 1)] * 6
    for groups, inputs, outputs in channels:
        args = random_convolution(rank, groups, inputs, outputs, transposed)
        check_exact(aten.convolution.out, *args, input_limit=1)


def test_an_empty_batch():
    x = sample(0, 4, 5, 5)
    for groups in (1, 4):
        args = (sample(4, 4 // groups, 3, 3), None, [1], [1], [1], False, [0], groups)
        check_call(aten.convolution.out, x, *args, input_limit=1)
    check_call(aten.avg_pool2d.out, x, [2, 2])
    check_call(aten._softmax.out, x, 1, False)
    check_call(aten.mean.out, x, [0])
    check_call(aten.constant_pad_nd.out, x, [0, 0, 0, 0, 0, 0, 1, 1], 3)


def test_indexing():
    x, rows, columns = sample(4, 5, 6, 7), torch.tensor([[3], [-4]]), torch.tensor([0, -1, 2])
    for indices in (
        [rows],
        [None, columns.int()],
        [rows, columns],
        [None, rows, columns],
        [rows, None, columns],
        [None, rows, None, columns],
        [torch.tensor(1), None, None, columns],
        [None, columns[:0]],
    ):
        for each in (x, channels_last(x), x.to(torch.complex128), x > 0):
            check_exact(aten.index.Tensor_out, each, indices)


@pytest.mark.parametrize("index", [4, -5, 2**40, -(2**63)])
def test_an_index_out_of_range(index):
    x, indices = sample(4, 2), torch.tensor([0, 1, 2, index])
    message = f"index {index} is out of range for dimension 0 of size 4"
    check_both_refuse(aten.index.Tensor_out, x, [indices], match=message)
    check_both_refuse(aten.embedding.out, x, indices, match=message)
    check_both_refuse(aten.gather.out, x, 0, indices[:, None].repeat(1, 2), match=message)
    check_both_refuse(aten.select_copy.int_out, x, 0, index, match=message)


def test_embedding_and_gather_take_no_negative_index():
    x, indices = sample(1, 1), torch.tensor([-1])
    check_both_refuse(aten.embedding.out, x, indices, match="index -1 is out of range")
    check_both_refuse(aten.gather.out, x, 0, indices[None], match="index -1 is out of range")


MATRIX, IMAGE = torch.ones(2, 3), torch.ones(1, 2, 4, 4)
WINDOW = ([1], [0], [1], False, [0], 1)
BAD_CALLS = {
    "cannot be multiplied": (aten.mm.out, MATRIX, MATRIX),
    "second matrix is float64": (aten.mm.out, MATRIX, MATRIX.T.double()),
    "cannot be joined": (aten.cat.out, [MATRIX, MATRIX.T]),
    "cannot be viewed": (aten.view_copy.out, MATRIX, [4, -1]),
    "named twice": (aten.permute_copy.out, MATRIX, [0, -2]),
    "does not broadcast": (aten.expand_copy.out, MATRIX, [4, 3]),
    "must be positive": (aten.slice_copy.Tensor_out, MATRIX, 0, 0, 1, 0),
    "dimension 2 is out of range": (aten._softmax.out, MATRIX, 2, False),
    "alpha is a float": (aten.add.Scalar_out, MATRIX.int(), 1, 0.5),
    "needs a min or a max": (aten.clamp.out, MATRIX),
    "must be bool": (aten.where.self_out, MATRIX, MATRIX, MATRIX),
    "does not end in": (aten.native_layer_norm.out, MATRIX, [2], None, None, 1e-5),
    "needs 3 channels": (aten.convolution.out, IMAGE, torch.ones(1, 3, 1, 1), None, *WINDOW),
    "larger than the padded": (aten.convolution.out, IMAGE, torch.ones(1, 2, 5, 5), None, *WINDOW),
    "more than half the kernel": (aten.avg_pool2d.out, IMAGE, [2, 2], [1, 1], [2, 2]),
    "does not fit dimension": (aten.constant_pad_nd.out, MATRIX, [-4, 0]),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_arguments(message):
    check_both_refuse(*BAD_CALLS[message], match=message)


def test_operators_read_views_with_gaps_and_repeats():
    functions = [
        torch.tril,
        torch.relu,
        lambda x: x.softmax(1),
        lambda x: x.sum((0, 3)),
        lambda x: x @ x.mT,
        lambda x: torch.cat([x, x], 2),
        lambda x: x[:, torch.tensor([2, 0])],
        lambda x: torch.nn.functional.layer_norm(x, x.shape[-2:]),
        lambda x: torch.nn.functional.pad(x, (1, -1, 2, 0)),
        torch.nn.MaxPool2d(2),
        torch.nn.AvgPool2d(2),
        torch.nn.Conv2d(3, 2, 2),
        torch.nn.Conv2d(3, 3, 2, groups=3),
        torch.nn.Linear(4, 2),
    ]

    def function(x):
        views = (
            x[:, 1:4, ::2, 1::2],
            x[:1, :3, :1, :4].expand(2, 3, 4, 4),
            x[..., :3].transpose(1, 3),
        )
        return [each(view) for view in views for each in functions]

    check_cases([(function, sample(2, 4, 7, 8))])
