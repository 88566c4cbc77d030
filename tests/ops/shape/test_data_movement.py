"""Copies, views and fills that the samples miss, or that ExecuTorch's kernels refuse."""

import itertools

import pytest
import torch
from executorch.exir.passes import _device_copy_ops_registry  # noqa: F401

from harness import channels_last, check_cases, sample
from one_call import check_both_refuse, check_call, check_exact, check_result

aten = torch.ops.aten


def test_what_executorch_refuses():
    x = sample(2, 3, 4, 5)
    check_exact(aten.constant_pad_nd.out, x, [-1, 2, 1, -3], 7)
    check_exact(aten.expand_copy.out, x[:1], [3, -1, 4, 5], implicit=True)
    check_exact(aten.copy.out, x, x[0] + 1, True)
    check_exact(aten._to_copy.out, x, non_blocking=True, memory_format=torch.channels_last)


def test_negative_strides_are_refused_as_in_pytorch():
    check_both_refuse(aten.as_strided_copy.out, sample(4), [4], [-1], 3, match="is negative")


@pytest.mark.parametrize("name", ["_h2d_copy", "_d2h_copy"])
def test_device_copies(name):
    check_exact(getattr(torch.ops.et_copy, name).out, sample(2, 3))


def test_operators_that_count_in_memory():
    def scattered(x, source):
        return torch.as_strided_scatter(x, source, (2, 3), (17, 2), 5)

    x = sample(2, 3, 4, 2)
    for y in (x, channels_last(x)):
        check_exact(aten.as_strided_scatter.out, y, sample(2, 3), [2, 3], [17, 2], 5)
        check_exact(aten.resize.out, y, [5, 3])
    check_cases([(scattered, y, sample(2, 3)) for y in (x, channels_last(x))])
    check_result(aten.resize.out, (torch.ones(2), [3]), {}, torch.tensor([1.0, 1.0, 0.0]))
    check_both_refuse(aten.as_strided_scatter.out, x, sample(2), [2], [48], match="reaches past")


def test_view_as_another_dtype():
    x = sample(3, 4)
    for dtype in (torch.int32, torch.uint8, torch.int64):
        check_exact(aten.view_copy.dtype_out, x, dtype)
    check_exact(aten.view_copy.dtype_out, x.T, torch.int32)
    check_both_refuse(aten.view_copy.dtype_out, x[:, :3], torch.int64, match="cannot be viewed")


@pytest.mark.parametrize("op", [aten.tril_indices.out, aten.triu_indices.out], ids=str)
def test_triangle_indices(op):
    for shape, offset in itertools.product([(3, 5), (5, 2), (0, 3)], (-7, -2, 0, 1, 4, 2**40)):
        check_call(op, *shape, offset)
