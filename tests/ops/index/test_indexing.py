"""Masks, scatters and the other operators that take indices."""

import itertools

import pytest
import torch

import wick
from harness import channels_last, export, name_of, sample
from one_call import check_both_refuse, check_call, check_exact

aten = torch.ops.aten
SOME_DTYPES = [torch.float32, torch.float16, torch.int8, torch.bool, torch.complex64]
each_dtype = pytest.mark.parametrize("dtype", SOME_DTYPES, ids=name_of)


def mask(*shape):
    return sample(*shape) > 0


def index_lists():
    """For a tensor of shape [3, 4, 5]."""
    two, one = torch.tensor([True, False, True]), torch.arange(5) == 3
    return [
        [mask(3, 4, 5)],
        [mask(4, 3).T],
        [None, mask(4, 5)],
        [two, None, torch.tensor([[0], [-1], [2]])],
        [two, torch.tensor([3, 1], dtype=torch.int32)],
        [two, None, one],
        [torch.tensor([2, 0]), None, one],
        [torch.zeros(3, 4, dtype=torch.bool)],
        [None, None, torch.tensor([4, 0, 2])],
    ]


@each_dtype
def test_reading_by_masks(dtype):
    x = channels_last(sample(3, 4, 5, dtype=dtype))
    for indices in index_lists():
        check_exact(aten.index.Tensor_out, x, indices)
    for shape in [(3, 4, 5), (4, 1), (), (2, 1, 1, 5), (0, 1, 1, 1)]:
        check_exact(aten.masked_select.out, x, mask(*shape))
    for y in (x * mask(3, 4, 5), x[0, 0, 0], x[:0], torch.zeros_like(x)):
        check_exact(aten.nonzero.out, y)
    for size in (0, 7, 70):
        check_exact(aten.nonzero_static.out, x, size=size, fill_value=-3)


@each_dtype
def test_writing_by_masks(dtype):
    x = channels_last(sample(3, 4, 5, dtype=dtype))
    for indices, accumulate in itertools.product(index_lists(), (False, True)):
        for shape in (aten.index(x, indices).shape, ()):
            check_call(aten.index_put.out, x, indices, sample(*shape, dtype=dtype), accumulate)
    for shape in [(3, 4, 5), (4, 1), (), (2, 1, 1, 5)]:
        check_exact(aten.masked_scatter.out, x, mask(*shape), sample(20, 6, dtype=dtype).T)


@each_dtype
def test_put(dtype):
    x, index = sample(4, 3, dtype=dtype).T, torch.tensor([[11, -12], [5, -1]])
    for accumulate in (False, True):
        check_call(aten.put.out, x, index, sample(4, dtype=dtype), accumulate)


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64], ids=name_of)
def test_repeat_interleave(dtype):
    for counts, size in [([2, 0, 3], None), ([2, 0, 3], 5), ([], None), ([0], 0)]:
        repeats = torch.tensor(counts, dtype=dtype)
        check_exact(aten.repeat_interleave.Tensor_out, repeats, output_size=size)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.int16], ids=name_of)
@pytest.mark.parametrize("reduction", ["sum", "prod", "mean", "amax", "amin"])
def test_scatter_reductions(dtype, reduction):
    x, source = sample(3, 4, 5, dtype=dtype), channels_last(sample(4, 4, 6, dtype=dtype))
    if dtype.is_floating_point:
        x[0, 0, 0] = source[1, 1, 1] = torch.nan
    for dim, include_self in itertools.product((0, -1), (False, True)):
        index = torch.randint(3, (3, 2, 4))
        arguments = {"reduce": reduction, "include_self": include_self}
        check_call(aten.scatter_reduce.two_out, x, dim, index, source, **arguments)
        if reduction != "sum":
            index = torch.tensor([2, 0, 2, 2])
            slices = sample(*x.index_select(dim, index).shape, dtype=dtype)
            check_call(aten.index_reduce.out, x, dim, index, slices, **arguments)


@pytest.mark.parametrize("dim", [0, 1, 2])
def test_workers_keep_the_order_of_equal_indices(dim):
    x, source, index = sample(9, 9, 200), sample(9, 9, 200), torch.randint(9, (9, 9, 200))
    check_exact(aten.gather.out, x, dim, index)
    check_exact(aten.scatter.src_out, x, dim, index, source)
    check_exact(aten.scatter_add.out, x, dim, index, source)
    indices = [None] * dim + [torch.randint(9, (x.shape[dim],))]
    check_exact(aten.index_put.out, x, indices, source, True)


class Caches(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("rows", torch.zeros(4, 2))
        self.register_buffer("elements", torch.zeros(4, 2))

    def forward(self, rows, elements, values):
        self.elements.scatter_(0, elements[:, None].expand(2, 2), values)
        self.rows[rows] = values
        return self.rows + self.elements


def test_a_bad_index_leaves_a_cache_as_it_was():
    first, last, bad = torch.tensor([[0, 1], [3, 2], [1, 4]])
    zeros, ones = torch.zeros(2, 2), torch.ones(2, 2)
    model = wick.load(export(Caches(), first.clone(), last.clone(), ones))
    for rows, elements in [(bad, last), (last, bad)]:
        with pytest.raises(wick.Error, match="index 4 is out of range for dimension 0 of size 4"):
            model.run(rows, elements, ones)
    assert model.run(last, last, zeros)[0].tolist() == [[0, 0]] * 4


def test_an_empty_dimension_takes_no_index():
    x, index = sample(0, 2), torch.tensor([[0]])
    check_both_refuse(aten.scatter.value_out, x, 0, index, 1, match="dimension 0 of size 0")
    check_both_refuse(aten.index_put.out, x, [index], sample(), match="dimension 0 of size 0")


def test_bad_arguments():
    x, index = sample(3, 4), torch.tensor([[0, 4]])
    check_both_refuse(aten.index.Tensor_out, x, [mask(3, 4), index], match="3 indices are too many")
    check_both_refuse(aten.masked_select.out, x, index, match="the mask is int64")
    everywhere = torch.ones(4, dtype=torch.bool)
    check_both_refuse(aten.masked_scatter.out, x, everywhere, x[0], match="12 elements.* has 4")
    check_both_refuse(aten.put.out, x, index * 3, sample(2), match="index 12 .* size 12")
    check_both_refuse(aten.scatter_reduce.two_out, x, 1, index, x, "median", match='is "median"')
    check_both_refuse(aten.index_reduce.out, x, 0, index[0], x[:2], "mean", match="index 4 .* 3")
    check_both_refuse(aten.index_reduce.out, x, 0, index[0], x, "mean", match=r"needs \[2, 4\]")
