"""Loops that take several elements at a time, on inputs longer than PyTorch's own samples."""

import itertools

import pytest
import torch

import structured
from harness import channels_last, name_of, sample
from one_call import check_call, check_exact, check_result

aten = torch.ops.aten


def test_complex64_arithmetic():
    a, b = (torch.randn(3, 701, dtype=torch.complex64) for _ in range(2))
    a[0, :3] = torch.tensor([0, -1, complex(-1, -0.0)])
    for op in (aten.add.out, aten.sub.out, aten.mul.out, aten.div.out):
        check_call(op, a, b)
        check_call(op, a.T, b[:, 0])
    check_call(aten.div.out, a * 1e30, b * 1e30)
    check_call(aten.div.out, a * 1e-30, b * 1e-30)
    b[1, 5], b[2, 9] = 0, torch.inf
    check_call(aten.div.out, a, b)
    check_call(aten.angle.out, a)
    check_exact(aten._conj_physical.out, a)
    check_call(aten.polar.out, a.real, a.imag * torch.tensor([[1], [100], [1e12]]))


def test_frexp_of_every_kind_of_number():
    edges = [0, -0.0, 1, -0.75, 5e-324, 1e-310, 1e-40, 1e300, torch.inf, torch.nan]
    for dtype in (torch.float32, torch.float64):
        check_exact(aten.frexp.Tensor_out, torch.tensor(edges, dtype=torch.float64).to(dtype))


def test_incomplete_gamma_in_float32():
    a, x = torch.logspace(-3, 2, 31)[:, None], torch.logspace(-3, 1.7, 40)
    for op in (aten.igamma.out, aten.igammac.out):
        wanted = op.overloadpacket(a.double(), x.double()).float()
        check_result(op, (a, x), {}, wanted, rtol=3e-7, atol=1e-37)


@pytest.mark.parametrize("make", [structured.noise, structured.large_mean, structured.constant])
def test_float64_rows(make):
    for length in (5, 67, 600):
        x, weight = make((3, length)).double(), sample(length, dtype=torch.float64)
        x[1, 2] = -torch.inf
        close = {"rtol": 1e-9, "atol": 1e-9}
        for op in (aten._softmax.out, aten._log_softmax.out):
            check_call(op, x, 1, False, tolerances=close)
        check_call(
            aten.native_layer_norm.out, x[::2], [length], weight, weight, 1e-5, tolerances=close
        )


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int16, torch.int32], ids=name_of)
def test_narrow_integers_wrap_and_are_searched(dtype):
    limits = torch.iinfo(dtype)
    x = torch.randint(limits.min, limits.max, (70, 300)).to(dtype)
    check_exact(aten.scatter_add.out, x, 1, torch.randint(9, x.shape), x)
    check_exact(aten.scatter_add.out, x, 0, torch.randint(9, (70, 1)).expand(x.shape), x)
    for left, right in ((x[:1], x.T.contiguous()), (x, x.T), (x.T, x)):
        check_exact(aten.mm.out, left, right)
    for op, dim in itertools.product((aten.max.dim_max, aten.min.dim_min), range(2)):
        check_exact(op, x // (limits.max // 4), dim)


def test_runs_and_members_across_batches():
    x = torch.randint(2, (200, 2)).float()
    x[62:65, 0] = x[126, 1] = torch.nan
    for values in (x, x.T, x[:, 0].nan_to_num().long()):
        check_exact(aten.unique_consecutive.out, values, True, True)
    check_exact(aten.unique_consecutive.out, x.nan_to_num(), True, True, 0)
    for member, inverts in itertools.product((1.0, torch.nan), (False, True)):
        check_exact(aten.isin.Tensor_Tensor_out, x.T, torch.tensor([member]), invert=inverts)


def test_wide_windows_go_to_columns_and_back():
    x = structured.pixel_levels((2, 3, 4, 90))
    for kernel, dilation, padding, stride in ((16, 1, 0, 4), (21, 1, 9, 8), (11, 2, 5, 9)):
        window = [2, kernel], [1, dilation], [0, padding], [1, stride]
        check_exact(aten.im2col.out, x, *window)
        check_exact(aten.col2im.out, aten.im2col(x, *window), [4, 90], *window)


def test_pools_of_long_lines():
    x = torch.randint(5, (1, 3, 5, 700)).float()
    x[0, 1, 2, 650] = torch.nan
    for image in (x, channels_last(x), x.double()):
        samples = torch.rand(1, 3, 2, dtype=image.dtype)
        check_exact(aten.fractional_max_pool2d.output, image, [2, 3], [3, 300], samples)
        check_exact(aten.max_pool2d_with_indices.out, image, [3, 3], [1, 2], [1, 1], [1, 2])
        check_call(aten.avg_pool2d.out, image, [3, 3], [1, 2], [1, 1], True, False)
        check_call(aten._adaptive_avg_pool2d.out, image, [2, 300])
        check_call(aten._adaptive_avg_pool2d_backward.out, image[..., :2, :300], image)


def test_edge_pads_that_crop_one_side():
    x = sample(1, 2, 4, 5, 6)
    for op in (aten.reflection_pad3d.out, aten.replication_pad3d.out):
        for amounts in ([1, 2, 3, 0, 2, 3], [2, 1, -2, 4, 3, -1], [-1, 3, 1, 1, -2, 0]):
            check_exact(op, x, amounts)


@pytest.mark.parametrize("outputs", [1, 2, 3])
def test_linear_layers_of_few_outputs(outputs):
    for rows, depth in ((300, 131), (2, 2100), (5, 40)):
        x, weight = structured.pixel_levels((rows, depth)), torch.randint(-3, 4, (outputs, depth))
        x[1, -1] = torch.nan
        args = x, weight.float(), torch.ones(outputs)
        check_exact(aten.linear.out, *args, input_limit=1)


def test_transforms_of_whole_batches():
    x = sample(37, 50)
    check_call(aten._fft_r2c.out, x, [1], 1, True)
    for is_forward in (False, True):
        check_call(aten._fft_c2c.out, torch.complex(x, x.flip(0))[:, :37], [1], 1, is_forward)
    check_call(aten._fft_c2r.out, torch.fft.rfft(x), [1], 2, 50)
