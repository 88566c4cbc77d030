"""What PyTorch's samples leave out: special values, sizes that use threads, and bad arguments."""

import itertools
import math

import pytest
import torch

from harness import FLOATS, channels_last, name_of, sample
from one_call import check_both_refuse, check_call, check_exact, check_refused, check_result

aten = torch.ops.aten
SPECIAL = torch.tensor([math.nan, -math.inf, -2.5, -1, -0.0, 0, 0.5, 1, 1.5, 2.5, math.inf])
UNARY = "abs ceil erf floor isinf isnan log neg reciprocal round rsqrt sign sqrt trunc"


def both_layouts(x):
    return x, channels_last(x)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
def test_special_values(dtype):
    x = SPECIAL.to(dtype)
    for name in [*UNARY.split(), "leaky_relu", "elu"]:
        check_call(getattr(aten, name).out, x)
    for op in (aten.maximum.out, aten.minimum.out, aten.pow.Tensor_Tensor_out):
        check_call(op, x[:, None], x)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=name_of)
def test_special_powers_and_quotients(dtype):
    x = SPECIAL.to(dtype)
    for exponent in (0, 1, 2, 3, -1, -2, 0.5, -0.5, 1.5):
        check_call(aten.pow.Tensor_Scalar_out, x, exponent)
    check_exact(aten.floor_divide.out, x[:, None], x)
    check_exact(aten.floor_divide.out, torch.ones(1, dtype=dtype), torch.tensor([0.1], dtype=dtype))
    check_exact(aten.fmod.Tensor_out, x[:, None], x)


def test_integers_are_exact_and_wrap_around():
    large = torch.tensor([-(2**63), 2**63 - 1, 2**53 + 1, 2**53, -7])
    for op in (aten.abs.out, aten.neg.out, aten.round.out, aten.argmax.out, aten.max.unary_out):
        check_exact(op, large)
    check_exact(aten.argmax.out, large[2:].flip(0))
    check_exact(aten.cumsum.out, large, 0)
    check_exact(aten.floor_divide.out, large[:, None], torch.tensor([3, -3]))
    check_exact(
        aten.pow.Tensor_Tensor_out, torch.arange(-3, 4)[:, None], torch.tensor([-3, -2, 45])
    )


def test_cumsum_casts_before_it_adds():
    x = torch.tensor([1.0004, -1, 2.7])
    for dtype in (torch.float16, torch.int32):
        check_exact(aten.cumsum.out, x, 0, dtype=dtype)


@pytest.mark.parametrize("dim", range(-3, 0))
def test_searches_take_the_first_tie_or_nan(dim):
    x = sample(2, 70, 9, 300, dtype=torch.int8).float()
    x[torch.rand(x.shape) < 0.002] = math.nan
    for each in both_layouts(x):
        for op in (aten.argmax.out, aten.argmin.out, aten.max.dim_max, aten.min.dim_min):
            check_exact(op, each, dim)
        check_exact(aten.amax.out, each, [dim])
        check_exact(aten.argmax.out, each)


@pytest.mark.parametrize("largest", [False, True])
@pytest.mark.parametrize("dtype", [torch.int8, torch.int64, *FLOATS], ids=name_of)
def test_topk_is_the_start_of_a_stable_sort(dtype, largest):
    x = sample(3, 50, 4, 60, dtype=torch.int8).to(dtype)
    if dtype.is_floating_point:
        x[torch.rand(x.shape) < 0.02] = math.nan
    elif dtype == torch.int64:
        x += 2**60
    for each, (k, dim) in itertools.product(both_layouts(x), [(1, 0), (7, -1), (50, 1), (0, 2)]):
        expected = [y.narrow(dim, 0, k) for y in x.sort(dim=dim, descending=largest, stable=True)]
        check_result(aten.topk.values, (each, k, dim, largest), {}, expected, rtol=0, atol=0)
    check_exact(aten.topk.values, sample(dtype=dtype), 1, 0, largest)


@pytest.mark.parametrize("dims", [[1], [3], [2, 3], [0, 2], None])
def test_variance_keeps_its_precision_far_from_zero(dims):
    for x in both_layouts(sample(2, 70, 9, 300) / 10 + 10000):
        expected = [each.float() for each in torch.var_mean(x.double(), dims)]
        check_result(aten.var_mean.correction_out, (x, dims), {}, expected, rtol=1e-6, atol=0)


@pytest.mark.parametrize("groups", [1, 10, 70])
def test_group_norm(groups):
    for x in both_layouts(sample(2, 70, 20, 30) + sample(70, 1, 1)):
        tensors, rest = (x, sample(70), sample(70)), (2, 70, 600, groups, 1e-5)
        # In float32, eager's channels-last kernel is further from the truth than the tolerance.
        exact = aten.native_group_norm(*(each.double() for each in tensors), *rest)
        check_result(aten.native_group_norm.out, (*tensors, *rest), {}, [y.float() for y in exact])


def test_log_softmax_of_long_and_masked_rows():
    x = sample(40, 1300) * 30
    x[0], x[1, 5:], x[2, 700] = -math.inf, -math.inf, math.nan
    check_call(aten._log_softmax.out, x, 1, False)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
@pytest.mark.parametrize("size", [[1, 1], [13, 17], [5, 40], [39, 34], [100, 111]], ids=str)
def test_resizing(size, dtype):
    for x in (*both_layouts(sample(2, 21, 13, 17, dtype=dtype)), sample(0, 3, 1, 4, dtype=dtype)):
        check_exact(aten.upsample_nearest2d.vec_out, x, size, None)
        wide = x.to(torch.promote_types(dtype, torch.float32))  # eager rounds its weights to half
        for aligns in (False, True):
            expected = aten.upsample_bilinear2d(wide, size, aligns, None).to(dtype)
            check_result(aten.upsample_bilinear2d.vec_out, (x, size, aligns, None), {}, expected)


def test_adaptive_pooling_of_many_channels():
    for x, size in itertools.product(both_layouts(sample(2, 70, 13, 17)), ([3, 6], [20, 7])):
        check_call(aten._adaptive_avg_pool2d.out, x, size)


@pytest.mark.parametrize("kind", ["reflection", "replication"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.uint8, torch.complex128], ids=name_of)
def test_edge_padding(kind, dtype):
    for pads in (
        [0, 0],
        [4, 2],
        [-2, 3],
        [3, -2],
        [1, 2, 3, 0],
        [2, -1, -1, 2],
        [1, 2, 0, 1, 2, 2],
    ):
        op = getattr(aten, f"{kind}_pad{len(pads) // 2}d").out
        x = sample(2, 3, *[3, 4, 5][-len(pads) // 2 :], dtype=dtype)
        for each in (*both_layouts(x), x[0], x[:0]):
            check_exact(op, each, pads)


def test_replication_may_be_wider_than_the_input():
    check_exact(aten.replication_pad2d.out, sample(2, 1, 3), [7, 5, 4, 2])


def test_copy_broadcasts_and_casts():
    for source in (sample(3, 1, 5) * 9, sample(dtype=torch.int8), sample(2, 3, 4, 5)):
        for target in both_layouts(sample(2, 3, 4, 5, dtype=torch.int32)):
            check_exact(aten.copy.out, target, source)


@pytest.mark.parametrize("dtype", [torch.bool, torch.bfloat16, torch.complex64], ids=name_of)
@pytest.mark.parametrize("size", [[], [0, 2], [3, 4]], ids=str)
def test_new_tensors(size, dtype):
    check_result(aten.ones.out, (size,), {}, torch.ones(size, dtype=dtype))
    for op in (aten.zeros.out, aten.empty.out):
        check_result(op, (size,), {}, torch.zeros(size, dtype=dtype))


def test_as_strided_reads_the_layout_that_the_file_gives():
    views = [([2, 3], [1, 7], 4), ([5, 5], [1, 1], 0), ([], [], 119), ([0, 3], [999, 1], 0)]
    for x, view in itertools.product(both_layouts(sample(2, 3, 4, 5)), views):
        check_exact(aten.as_strided_copy.out, x, *view)


X, WHOLE, IMAGE = torch.ones(2, 3), torch.ones(2, 3, dtype=torch.int64), torch.ones(1, 6, 3, 3)
REFUSALS = [
    (aten.neg.out, [X.bool()], "does not take bool"),
    (aten.bitwise_not.out, [X], "does not take float32"),
    (aten.leaky_relu.out, [WHOLE, 0.1], "does not take int64"),
    (aten.pow.Tensor_Scalar_out, [WHOLE, -1], "negative power"),
    (aten.floor_divide.out, [WHOLE, WHOLE * 0], "division by zero"),
    (aten.fmod.Scalar_out, [WHOLE, 0], "division by zero"),
    (aten.masked_fill.Scalar_out, [X, WHOLE, 1], "must be bool"),
    (aten.masked_fill.Scalar_out, [X.char(), X.bool(), 300], "does not fit in int8"),
    (aten.amax.out, [X[:, :0], [1]], "no elements"),
    (aten.argmax.out, [X.bool()], "does not take bool"),
    (aten.max.dim_max, [X, 2], "out of range"),
    (aten.var.correction_out, [WHOLE], "does not take int64"),
    (aten.topk.values, [X, 4], "from 0 to 3"),
    (aten.unfold_copy.out, [X, 1, 4, 1], "does not fit"),
    (aten.unfold_copy.out, [X, 1, 2, 0], "must be positive"),
    (aten.cumsum.out, [X, -3], "out of range"),
    (aten.native_group_norm.out, [IMAGE, None, None, 1, 6, 9, 4, 0.1], "do not make 4 groups"),
    (aten.native_group_norm.out, [IMAGE, None, None, 1, 6, 99, 2, 0.1], "do not describe"),
    (aten.native_group_norm.out, [IMAGE, X[0], None, 1, 6, 9, 2, 0.1], r"needs \[6\]"),
    (aten.upsample_nearest2d.vec_out, [IMAGE, None, None], "sizes or scale factors"),
    (aten.upsample_bilinear2d.vec_out, [IMAGE, [0, 2], False, None], "cannot be resized"),
    (aten._adaptive_avg_pool2d.out, [IMAGE[:, :, :0], [2, 2]], "nothing to pool"),
    (aten.reflection_pad1d.out, [X, [3, 0]], "does not fit"),
    (aten.pixel_shuffle.out, [IMAGE, 2], "does not fit"),
    (aten.pixel_unshuffle.out, [IMAGE, 0], "does not fit"),
    (aten.repeat.out, [X, [2]], "has rank 2"),
    (aten.repeat.out, [X, [2, -1]], "cannot be repeated"),
    (aten.stack.out, [[X, X.T]], "cannot be stacked"),
    (aten.t_copy.out, [IMAGE], "has rank 4"),
    (aten.flip.out, [X, [0, -2]], "named twice"),
    (aten.copy.out, [X, X.T], "does not broadcast"),
    (aten.slice_scatter.out, [X, X, 1, 1], "the slice has"),
    (aten.select_scatter.out, [X, X[0], 0, 2], "out of range"),
    (aten.index_select.out, [X, 0, torch.tensor([0, 2])], "out of range"),
    (aten.index_select.out, [X, 0, torch.tensor([0, -1])], "out of range"),
    (aten.index_select.out, [X, 0, WHOLE], "has rank 2"),
    (aten.as_strided_copy.out, [X, [2, 3], [3, 1], 1], "reaches past"),
    (aten.as_strided_copy.out, [X, [2], [-1], 1], "negative"),
]


@pytest.mark.parametrize(("op", "args", "cause"), REFUSALS, ids=[str(r[0]) for r in REFUSALS])
def test_refusals(op, args, cause):
    check_both_refuse(op, *args, match=cause)


def test_an_unknown_rounding_mode_is_refused():
    check_both_refuse(aten.div.out_mode, X, X, rounding_mode="up", match="rounding mode")


def test_huge_arguments_do_not_overflow():
    huge = 2**63 - 1
    check_refused(aten.as_strided_copy.out, X, [3, 3], [huge, huge], huge, match="reaches past")
    check_refused(aten.repeat.out, X, [2**31 - 1] * 4, match="sizes lie from")
    check_refused(aten.replication_pad1d.out, X, [huge, huge], match="does not fit")
    check_refused(aten.upsample_nearest2d.vec_out, IMAGE, [2**31 - 1] * 2, None, match="sizes lie")
