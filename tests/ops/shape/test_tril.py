import pytest
import torch

from harness import DTYPES, channels_last, check_cases, name_of, sample
from one_call import check_both_refuse, check_exact, eager_allows

TRIL = torch.ops.aten.tril.out


@pytest.mark.parametrize("dtype", DTYPES, ids=name_of)
def test_takes_the_dtypes_that_pytorch_takes(dtype):
    x = sample(2, 3, 4, 5, dtype=dtype)
    if not eager_allows(TRIL, x):
        check_both_refuse(TRIL, x, match=f"does not take {name_of(dtype)}")
        return
    for each in (x, channels_last(x), x.mT, x[:0], x[:, :, :0], x[..., :0]):
        check_exact(TRIL, each, 1)


@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (3, 5), (2, 1, 4), (3, 200, 70)])
def test_any_diagonal(shape):
    for diagonal in (-(2**40), -5, -3, -1, 0, 1, 2, 4, 5, 2**40):
        check_exact(TRIL, sample(*shape), diagonal)


def test_nan_above_the_diagonal_becomes_zero():
    check_exact(TRIL, torch.full((3, 3), torch.nan))


@pytest.mark.parametrize("shape", [(), (0,), (3,)])
def test_rank_under_two_is_an_error(shape):
    check_both_refuse(TRIL, sample(*shape), match=f"rank {len(shape)}, but needs at least 2")


def test_exported():
    check_cases([(torch.tril, sample(2, 4, 3)), (lambda x: x.T.tril(-1), sample(4, 5))])
