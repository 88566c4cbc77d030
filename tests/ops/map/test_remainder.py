import pytest
import torch

from harness import DTYPES, FLOATS, INTEGERS, channels_last, check_cases, name_of, sample
from one_call import check_both_refuse, check_call, check_exact, eager_allows

TENSOR, SCALAR = torch.ops.aten.remainder.Tensor_out, torch.ops.aten.remainder.Scalar_out


def divisor(*shape, dtype):
    values = torch.randint(1, 6, shape) * (torch.randint(0, 2, shape) * 2 - 1)
    return (values * 0.75 if dtype.is_floating_point else values).to(dtype)


def check_as_eager(op, *args):
    if eager_allows(op, *args):
        check_exact(op, *args)
    else:
        check_both_refuse(op, *args, match="does not take|no common type")


@pytest.mark.parametrize("dtype", DTYPES, ids=name_of)
def test_promotion(dtype):
    x = sample(4, 5, dtype=dtype)
    for other in DTYPES:
        check_as_eager(TENSOR, x, divisor(5, dtype=other))
        check_as_eager(TENSOR, x, divisor(dtype=other))
    for number in (True, 3, -3, 0.3, -2.5):
        check_as_eager(SCALAR, x, number)
        check_as_eager(SCALAR, x[0, 0], number)


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS, ids=name_of)
def test_broadcasting_and_layouts(dtype):
    shapes = [((2, 1, 4), (3, 1)), ((), ()), ((), (3,)), ((0, 3), (3,)), ((1,), (0,))]
    for left, right in [*shapes, ((300, 200), (200,))]:
        check_exact(TENSOR, sample(*left, dtype=dtype), divisor(*right, dtype=dtype))
    x = channels_last(sample(2, 3, 4, 5, dtype=dtype))
    check_exact(TENSOR, x, divisor(2, 3, 4, 5, dtype=dtype))
    check_exact(SCALAR, x, 3)
    check_exact(SCALAR, x[:0], 0)


@pytest.mark.parametrize("dtype", INTEGERS[1:], ids=name_of)
def test_extreme_integers(dtype):
    values = torch.tensor(
        [torch.iinfo(dtype).min, -3, -1, 1, 3, torch.iinfo(dtype).max], dtype=dtype
    )
    check_exact(TENSOR, values[:, None], values)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
def test_special_floats(dtype):
    values = torch.tensor([-torch.inf, -1e4, -1e-3, 0, 0.1, 3, torch.inf, torch.nan], dtype=dtype)
    check_exact(TENSOR, values[:, None], values)
    check_exact(SCALAR, values, 0)


@pytest.mark.parametrize("dtype", INTEGERS, ids=name_of)
def test_integer_division_by_zero_is_an_error(dtype):
    x, ones = sample(100_000, dtype=dtype), torch.ones(100_000, dtype=dtype)
    ones[-1] = 0
    check_both_refuse(TENSOR, x, ones, match="integer division by zero")
    check_both_refuse(SCALAR, x, 0, match="integer division by zero")


def test_shapes_that_do_not_broadcast_are_an_error():
    check_both_refuse(TENSOR, sample(2, 3), sample(2), match=r"\[2, 3\] and \[2\] do not broadcast")


def test_a_number_by_a_tensor():
    check_call(torch.ops.aten.remainder.Scalar_Tensor_out, 7, divisor(9, dtype=torch.int16))


def test_exported():
    x = sample(3, 4, dtype=torch.int32)
    check_cases([(torch.remainder, x, divisor(4, dtype=torch.float32)), (lambda x: x % -3, x + 1)])
