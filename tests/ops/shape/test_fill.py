import math

import pytest
import torch

from harness import DTYPES, channels_last, check_cases, name_of, sample
from one_call import check_both_refuse, check_exact, check_result, eager_allows

SCALAR, TENSOR = torch.ops.aten.fill.Scalar_out, torch.ops.aten.fill.Tensor_out
VALUES = [True, 0, -1, 200, -200, 70000, 2**40 + 1, 2**63 - 1, 2.7, -2.7, 460.0, 1e39]

each_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=name_of)


@each_dtype
def test_any_shape_and_layout(dtype):
    x = sample(2, 3, 4, 5, dtype=dtype)
    for each in (x, channels_last(x), x[:0], x[0, 0, 0, 0]):
        check_exact(SCALAR, each, 3)
        check_exact(TENSOR, each, torch.tensor(3))


@each_dtype
def test_a_scalar_is_cast_or_refused_as_in_pytorch(dtype):
    x = sample(3, dtype=dtype)
    for value in [*VALUES, math.inf, -math.inf, math.nan]:
        if eager_allows(SCALAR, x, value):
            check_exact(SCALAR, x, value)
        else:
            check_both_refuse(SCALAR, x, value, match="does not fit in")


@each_dtype
def test_a_value_tensor_of_any_dtype_is_cast(dtype):
    x = sample(3, dtype=dtype)
    for source in DTYPES:
        value = torch.tensor(2.75 + 1j if source.is_complex else 2.75).to(source)
        check_exact(TENSOR, x, value)


def test_a_constant_value_tensor():
    x, value = sample(300, 300), torch.tensor(-7, dtype=torch.int8)
    check_result(TENSOR, (x, value), {}, torch.fill(x, value), input_limit=1)


@pytest.mark.parametrize("shape", [(0,), (1,), (3,), (1, 1)])
def test_a_value_that_is_no_scalar_is_an_error(shape):
    check_both_refuse(TENSOR, sample(3), sample(*shape), match="must be a 0-dim tensor")


def test_exported():
    x = sample(2, 3, dtype=torch.int32)
    check_cases([(lambda x: torch.fill(x, 2.5), x), (torch.fill, sample(2, 3), torch.tensor(4))])
