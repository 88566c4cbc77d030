"""Reductions, scans, orderings, gathers and scatters along long, short, inner and outer axes."""

import itertools

import pytest
import torch

import structured
from harness import channels_last, check_cases, name_of, sample
from one_call import check_both_refuse, check_call, check_exact, check_result

aten = torch.ops.aten
EXACT = {"rtol": 0, "atol": 0}

# They reach whole vectors and tails, several folds for each result, and several blocks.
SHAPES = [(3, 5, 37), (70, 19, 3), (2, 130, 2), (33, 1, 600), (2, 4500, 9), (1, 2, 4200)]


def each_axis(make, shapes=SHAPES):
    for shape in shapes:
        x = make(shape)
        yield from itertools.product((x, channels_last(x)), range(3))


def with_specials(shape):
    """Ties, zeros of both signs, infinities and a few NaNs."""
    x = torch.randint(-3, 4, shape) * torch.randn(shape).sign()
    for special in (torch.nan, torch.inf, -torch.inf):
        x.view(-1)[torch.randint(x.numel(), (3,))] = special
    return x


def test_sums_of_whole_numbers_are_exact():
    for x, dim in each_axis(with_specials):
        check_exact(aten.sum.IntList_out, x, [dim])
    for x, dim in each_axis(lambda shape: sample(*shape, dtype=torch.int32), SHAPES[:4]):
        check_exact(aten.sum.IntList_out, x, [dim, (dim + 1) % 3], True)
        check_exact(aten.sum.IntList_out, x.double(), [dim])
        check_exact(aten.prod.int_out, (x % 2 * 2 - 1).float(), dim)


@pytest.mark.parametrize("shape", [(1 << 20, 1), (1 << 18, 3), (1 << 13, 600)])
def test_a_long_mean_stays_accurate(shape):
    x = torch.full(shape, 0.1)
    check_result(aten.mean.out, (x, [0]), {}, x[0], rtol=2e-6, atol=0)


@pytest.mark.parametrize("make", [structured.large_mean, structured.constant, structured.outlier])
def test_variance(make):
    for x, dim in each_axis(make, SHAPES[:3]):
        wanted = [part.float() for part in torch.var_mean(x.double(), dim)]
        check_result(aten.var_mean.correction_out, (x, [dim]), {}, wanted, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize(
    "dtype", [torch.bool, torch.uint8, torch.int16, torch.int32, torch.int64], ids=name_of
)
def test_extremes_of_integers(dtype):
    for x, dim in each_axis(lambda shape: sample(*shape, dtype=dtype), SHAPES[:4:3]):
        check_exact(aten.amax.out, x, [dim])
        check_exact(aten.amin.out, x, [dim])


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64], ids=name_of)
def test_the_first_extreme_or_nan_wins(dtype):
    for x, dim in each_axis(lambda shape: with_specials(shape).to(dtype)):
        check_exact(aten.amin.out, x, [dim])
        check_exact(aten.max.dim_max, x, dim)
        check_exact(aten.argmin.out, x, dim)
        if dim == 0:
            check_exact(aten.argmax.out, x)


@pytest.mark.parametrize("op", [aten._softmax.out, aten._log_softmax.out], ids=str)
def test_softmax(op):
    def masked_logits(shape):
        return torch.where(torch.rand(shape) < 0.2, -torch.inf, 5 * torch.randn(shape) + 1000)

    for make in (masked_logits, with_specials):
        for x, dim in each_axis(make):
            wanted = op.overloadpacket(x.double(), dim, False).float()
            check_result(
                op,
                (x, dim, False),
                {},
                wanted,
                rtol=4e-6,
                atol=1e-37 if op is aten._softmax.out else 2e-6,
            )


def test_running_totals_and_extremes():
    for x, dim in each_axis(with_specials):
        check_exact(aten.cumsum.out, x, dim)
        check_exact(aten.cumprod.out, x.sign(), dim)
        check_exact(aten.cumsum.out, x > 0, dim)
        check_exact(aten.cummin.out, x, dim)


@pytest.mark.parametrize("length", [3, 9, 64, 65, 256, 257, 1000, 9001])
def test_topk_is_the_start_of_a_stable_sort(length):
    rising = torch.arange(length).float()
    lines = [torch.randn(length), rising, -rising, rising % 16, torch.zeros(length)]
    lines += [torch.randn(length).relu(), with_specials((length,))]
    lines += [torch.where(rising % 50 == 7, rising, -torch.inf), (20 * torch.randn(length)).round()]
    x = torch.stack(lines)
    for k, largest in itertools.product({1, min(20, length), length // 3, length}, (False, True)):
        wanted = [part[:, :k].clone() for part in x.sort(stable=True, descending=largest)]
        check_result(aten.topk.values, (x, k, 1, largest), {}, wanted, **EXACT)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=name_of)
def test_searches_bisect_as_eager_does_even_in_unsorted_rows(dtype):
    for length, right in itertools.product((1, 2, 7, 8, 100), (False, True)):
        rows, values = with_specials((9, length)).to(dtype), with_specials((9, 70)).to(dtype)
        rows[:5] = rows[:5].sort().values
        check_exact(aten.searchsorted.Tensor_out, rows, values, right=right)
        check_exact(aten.isin.Tensor_Tensor_out, values, rows[0], invert=right)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float16, torch.float32], ids=name_of)
def test_slices_of_each_length_are_gathered_and_put(dtype):
    index = torch.randint(90, (300,))
    for width in (1, 2, 3, 4, 5, 9, 16, 17, 32, 33, 65, 129):
        table = sample(90, width, dtype=dtype)
        check_exact(aten.embedding.out, table, index.int())
        check_exact(aten.index.Tensor_out, table.T, [None, index - 45])
        values = sample(70, width, dtype=dtype)
        check_exact(aten.index_put.out, table, [torch.randperm(90)[:70]], values)


def test_gathers_and_scatters_along_each_axis():
    for x, dim in each_axis(with_specials, SHAPES[:4]):
        index = torch.randint(x.shape[dim], x.shape)
        check_exact(aten.index_select.out, x, dim, index.flatten()[:11])
        check_exact(aten.gather.out, x, dim, index)
        check_exact(aten.scatter_add.out, x, dim, index, x.flip(0))
        check_exact(aten.scatter_reduce.two_out, x, dim, index, x.flip(0), "amin")


@pytest.mark.parametrize("width", [7, 8, 100, 2049])
def test_rows_that_share_a_target_keep_their_order(width):
    index, rows = torch.randint(40, (600,)), structured.wide_range((600, width))
    sums, lasts = torch.zeros(40, width), torch.zeros(40, width)
    for at, row in zip(index, rows, strict=True):
        sums[at] += row
        lasts[at] = row
    for wanted, accumulates in ((sums, True), (lasts, False)):
        args = torch.zeros(40, width), [index], rows, accumulates
        check_result(aten.index_put.out, args, {}, wanted, **EXACT)


def test_the_last_of_equal_indices_wins_whatever_the_layout_of_the_values():
    index, values = torch.tensor([[1, 0], [0, 2]]), torch.tensor([[1.0, 2.0], [3.0, 4.0]]).T
    wanted = torch.tensor([2.0, 1.0, 4.0])
    check_result(aten.index_put.out, (torch.zeros(3), [index], values), {}, wanted, **EXACT)


@pytest.mark.parametrize("bad", [-1, 5, -(2**63), 2**63 - 1])
def test_one_bad_index_among_many_is_named(bad):
    index = torch.zeros(100, dtype=torch.int64).index_fill(0, torch.tensor(70), bad)
    message = f"index {bad} is out of range for dimension 0 of size 5"
    check_both_refuse(aten.embedding.out, sample(5, 3), index, match=message, like=sample(100, 3))


@pytest.mark.parametrize("p", [1.0, 2.0])
def test_distances_of_near_rows_far_from_the_origin(p):
    a, b = 1000 + sample(2, 1, 70, 67), (1000 + sample(3, 67, 130)).mT
    b[0, 0], b[1, 2, 3] = a[0, 0, 0], torch.nan
    close = {"rtol": 2e-6, "atol": 0}
    wanted = torch.linalg.vector_norm((a[..., None, :] - b[:, None]).double(), p, -1).float()
    check_result(aten._cdist_forward.out, (a, b, p, None), {}, wanted, **close)
    check_call(aten._pdist_forward.out, b[1].contiguous(), p, tolerances=close)


def test_views_with_gaps_and_repeats():
    def along_each_axis(x, index):
        views = x[1:, ::2, 3:40], x[:, :1].expand(-1, 9, -1)
        return [
            [v.sum(d), v.max(d), v.softmax(d), v.cumsum(d), v.index_select(d, index)]
            for v in views
            for d in range(3)
        ]

    def bags(table, index, offsets):
        return torch.nn.functional.embedding_bag(index, table[:, :37], offsets, padding_idx=2)

    index, offsets = torch.randint(9, (200,)), torch.tensor([0, 0, 1, 150])
    check_cases(
        [
            (along_each_axis, sample(12, 20, 45), index[:7].clone()),
            (bags, sample(9, 40), index, offsets),
        ],
        rtol=1e-5,
        atol=1e-5,
    )
