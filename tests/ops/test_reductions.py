"""Running totals, distances, bags and segments, and where ExecuTorch's reductions go wrong."""

import itertools

import pytest
import torch
from torch import nn

from harness import check_cases, name_of, sample
from one_call import check_both_refuse, check_call, check_exact, check_result

aten = torch.ops.aten


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=name_of)
def test_half_types_accumulate_in_a_wider_one(dtype):
    ones = torch.ones(4096, dtype=dtype)
    check_exact(aten.cumsum.out, ones, 0)
    check_call(aten.var.correction_out, sample(4096, dtype=dtype) + 8)
    first = torch.zeros(4096, dtype=torch.int64)
    check_result(aten.scatter_add.out, (ones[:1] * 0, 0, first, ones), {}, ones[:1] * 4096)


@pytest.mark.filterwarnings("ignore:.*degrees of freedom")
def test_variance_without_degrees_of_freedom_is_infinite_unless_all_are_equal():
    x = torch.tensor([[1.0, 2.0], [3.0, 3.0]])
    for correction in (2, 5):
        check_exact(aten.var.correction_out, x, [1], correction=correction)
    for unbiased in (False, True):
        check_exact(aten.var.out, x, [1], unbiased)


def test_complex_reductions():
    x = sample(5, 300, dtype=torch.complex128)
    for dim in (0, 1):
        for op in (aten.sum.IntList_out, aten.mean.out, aten.var_mean.correction_out):
            check_call(op, x, [dim])
        for op in (aten.prod.int_out, aten.cumsum.out, aten.cumprod.out, aten.logcumsumexp.out):
            check_call(op, x, dim)
    check_call(aten.dist.out, x, x[0].real, 3)


def test_logcumsumexp_of_extremes():
    inf = torch.inf
    x = torch.tensor([[-inf, -inf, 1e4, 1e4], [inf, inf, -inf, 0], [0, torch.nan, inf, 1]])
    check_call(aten.logcumsumexp.out, x, 1)


@pytest.mark.parametrize("p", [0.0, 0.5, 1.0, 2.0, torch.inf])
def test_distances_of_long_rows(p):
    a, b = sample(2, 1, 300, 5, dtype=torch.float64).mT, sample(3, 7, 300, dtype=torch.float64)
    if p != torch.inf:  # where eager's cdist drops a NaN, and Wick passes it on
        b[0, 0, 0] = torch.nan
    check_call(aten._cdist_forward.out, a, b, p, None)
    check_call(aten._pdist_forward.out, b.flatten(0, 1), p)
    check_call(aten.dist.out, a[0, 0], b[:, :5], -p)


class Bags(nn.Module):
    def __init__(self, weighted=False, **options):
        super().__init__()
        self.bags = nn.EmbeddingBag(10, 150, **options)
        self.weights = sample(7) if weighted else None

    def forward(self, indices, offsets):
        return self.bags(indices, offsets, self.weights)


def test_embedding_bags_as_exported():
    indices, offsets = torch.tensor([1, 2, 2, 9, 0, 2, 4]), torch.tensor([0, 1, 1, 3, 7])
    modules = [Bags(weighted=True, mode="sum"), Bags(mode="mean").requires_grad_(False)]
    for mode, padding in itertools.product(("sum", "mean", "max"), (None, 2)):
        modules.append(Bags(mode=mode, padding_idx=padding, include_last_offset=bool(padding)))
    check_cases([(module, indices.clone(), offsets.clone()) for module in modules])


@pytest.mark.parametrize("p", [1.0, 2.0, torch.inf])
def test_embedding_renorm(p):
    table = sample(150, 5).T * torch.tensor([[1], [1], [1e-3], [1], [1]])
    check_call(aten.embedding_renorm.out, table, torch.tensor([[1, 2], [-1, 1]]), 1.5, p)


def test_bad_bags_and_segments():
    table, indices, bag = sample(4, 2), torch.tensor([1, 3, 0]), aten._embedding_bag.out
    starts = torch.tensor([0, 2])
    like = [table[:2], indices[:0], starts, starts]
    check_both_refuse(bag, table, indices + 1, starts, like=like, match="index 4 .* size 4")
    check_both_refuse(bag, table, indices, starts * 2, like=like, match="offset 1 is 4")
    segments = aten.segment_reduce.out
    check_both_refuse(segments, table, "sum", lengths=starts, like=like[0], match="add up to 2")
    check_both_refuse(segments, table, "sum", lengths=starts + 3, like=like[0], match="segment 1")
