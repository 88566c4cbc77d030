"""Sorting, searching and counting, on the long, tied and special inputs that OpInfo lacks."""

import itertools

import pytest
import torch

from harness import name_of, sample
from one_call import check_both_refuse, check_call, check_exact, check_result

aten = torch.ops.aten
each_dtype = pytest.mark.parametrize(
    "dtype", [torch.float32, torch.float64, torch.bfloat16, torch.int8, torch.int64], ids=name_of
)


def awkward(*shape, dtype):
    """Many ties, and the dtype's extremes."""
    x = sample(*shape, dtype=dtype).flatten()
    if dtype.is_floating_point:
        extremes = [torch.nan, -torch.nan, torch.inf, -torch.inf, 0.0, -0.0]
        x[::2] = x[::2].round()
    else:
        extremes = [torch.iinfo(dtype).min, torch.iinfo(dtype).max] * 2
    x[torch.randperm(len(x))[: len(extremes)]] = torch.tensor(extremes, dtype=dtype)
    return x.reshape(shape)


@each_dtype
def test_sorts_are_stable(dtype):
    x = awkward(7, 600, dtype=dtype)
    for dim, descending in itertools.product((0, -1), (False, True)):
        check_exact(aten.sort.values_stable, x, stable=True, dim=dim, descending=descending)
    # PyTorch leaves the order of ties open in these two.
    for largest, k in itertools.product((False, True), (1, 30, 400)):
        best = [each[:, :k].contiguous() for each in x.sort(stable=True, descending=largest)]
        check_result(aten.topk.values, (x, k, 1, largest), {}, best, rtol=0, atol=0)
        if not largest:
            last = [each[:, -1] for each in best]
            check_result(aten.kthvalue.values, (x, k), {}, last, rtol=0, atol=0)


def test_sort_of_the_widest_unsigned_type():
    check_exact(
        aten.sort.values_stable, awkward(99, dtype=torch.int64).view(torch.uint64), stable=True
    )


@each_dtype
def test_medians_and_running_extremes(dtype):
    x = awkward(60, 9, dtype=dtype).T
    for op in (aten.median.dim_values, aten.nanmedian.dim_values, aten.cummax.out, aten.cummin.out):
        check_exact(op, x, 0)
        check_exact(op, x, -1)
    for op, y in itertools.product((aten.median.out, aten.nanmedian.out), (x, x[0, 0], x[:0])):
        check_exact(op, y)


def test_mode_is_the_last_of_the_smallest_most_frequent_value():
    x = torch.tensor([[3, 1, 3, 1, 2], [5, 4, 6, 7, 8], [2, 2, 9, 9, 9]])
    check_exact(aten.mode.values, x)
    check_exact(aten.mode.values, x > 2, 0, True)


@each_dtype
def test_searches(dtype):
    among, values = awkward(3, 70, dtype=dtype), awkward(90, 3, dtype=dtype).T
    ordered, sorter = among.sort()
    for right in (False, True):
        check_exact(aten.searchsorted.Tensor_out, ordered, values, right=right)
        check_exact(aten.searchsorted.Tensor_out, among, values, right=right, sorter=sorter)
        check_exact(aten.bucketize.Tensor_out, values, ordered[1], right=right, out_int32=True)
        check_exact(aten.bucketize.Scalar_out, 0.5, ordered[1], right=right)
        check_exact(aten.isin.Tensor_Tensor_out, values, among[0, :15].float(), invert=right)
    check_exact(aten.isin.Tensor_Tensor_out, values, among)
    check_exact(aten.isin.Tensor_Tensor_out, values, among[:0])
    check_exact(aten.isin.Tensor_Scalar_out, values, 1)
    check_exact(aten.isin.Scalar_Tensor_out, 1.0, values)


@pytest.mark.parametrize("dtype", [torch.float32, torch.int16, torch.bool], ids=name_of)
def test_unique(dtype):
    x = torch.randint(2, (3, 70, 2)).to(dtype).transpose(0, 1)
    for inverse, counts in itertools.product((False, True), repeat=2):
        check_exact(aten._unique2.out, x, True, inverse, counts)
    for dim in (0, -1):
        check_exact(aten.unique_dim.out, x, dim, True, True, True)
    for dim in (None, 0):
        check_exact(aten.unique_consecutive.out, x[:, 0], True, True, dim)
    check_exact(aten._unique2.out, x[:0], True, True, True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=name_of)
def test_histograms_put_edges_in_pytorchs_bins(dtype):
    x = (torch.randint(-12, 13, (20, 9)) / 10).to(dtype).T
    weights = sample(9, 20, dtype=dtype).abs()
    for bins, ends in [(20, (-1, 1)), (24, (0, 0)), (7, (-0.3, 0.4))]:
        check_exact(aten.histc.out, x, bins, *ends)
    check_call(aten.histogram.bin_ct_out, x, 8, weight=weights, density=True)
    check_call(aten.histogram.bin_ct_out, x[0, :1], 3)
    check_exact(aten.histogram.bins_tensor_out, x, torch.tensor([-1, 0, 0, 0.7], dtype=dtype))
    check_call(aten.bincount.out, torch.randint(9, (20,)), weights[0], 5)
    check_exact(aten.bincount.out, torch.tensor([2, 2, 0], dtype=torch.uint8), None, 5)


def test_bad_arguments():
    x, search = sample(2, 3), aten.searchsorted.Tensor_out
    check_both_refuse(aten.kthvalue.values, x, 4, match="k is 4, but must lie from 1 to 3")
    check_both_refuse(aten.mode.values, x[:0], 0, match="no elements to choose from")
    check_both_refuse(search, x, x[:1], match="do not fit values")
    check_both_refuse(search, x, x, side="up", match='the side is "up"')
    sorter = torch.tensor([0, 3, 1])
    check_both_refuse(search, x[0], x, sorter=sorter, like=sorter.repeat(2, 1), match="index 3 is")
    check_both_refuse(aten.histc.out, x[0] / 0, 3, match="must be finite")
    check_both_refuse(aten.bincount.out, -sorter, match="no bin number -3")
