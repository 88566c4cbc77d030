"""Products of two inputs. Whole numbers make the sums exact in any order."""

import torch
from torch.nn import functional as F

import wick
from contract import ALLOWED
from gpu_harness import check_cases, device
from harness import export, sample

EXACT = {"rtol": 0, "atol": 0}


def whole(*shape, dtype=torch.float32):
    return sample(*shape, dtype=torch.int8).to(dtype)


def test_strides_and_batches():
    cases = [
        (torch.mm, whole(20, 8), whole(8, 36)),
        (torch.mm, whole(20, 300), whole(300, 19)),
        (lambda a, b: a @ b.t(), whole(70, 21), whole(66, 21)),
        (lambda a, b: a @ b.t(), whole(70, 8), whole(5, 8)),
        (lambda a, b: a[:, 1:] @ b[::2, 3:], whole(3, 9), whole(16, 23)),
        (lambda a, b: a.t() @ b, whole(7, 9), whole(7, 1)),
        (torch.bmm, whole(3, 1, 12), whole(3, 12, 20)),
        (lambda a, b: a.transpose(1, 2) @ b.permute(0, 2, 3, 1), *whole(2, 2, 9, 3, 4).unbind()),
        (torch.matmul, whole(2, 1, 9, 4), whole(3, 4, 5)),
        (lambda a, b: torch.bmm(a, b.expand(3, 8, 4)), whole(3, 5, 8), whole(8, 4)),
        (lambda a, b: torch.bmm(a[:, :1], b.expand(3, 8, 4)), whole(3, 5, 8), whole(8, 4)),
        (lambda a, b: torch.bmm(a[:, :2], b.expand(3, 8, 4)), whole(3, 5, 8), whole(8, 4)),
        (torch.mm, whole(3, 0), whole(0, 4)),
        (torch.mm, whole(9, 8, dtype=torch.float16), whole(8, 12, dtype=torch.float16)),
        (torch.bmm, whole(2, 3, 2, dtype=torch.bfloat16), whole(2, 2, 5, dtype=torch.bfloat16)),
    ]
    check_cases(
        [(function, a.clone(), b.clone()) for function, a, b in cases], core_too=False, **EXACT
    )


def test_addends():
    nans = torch.full((9, 8), torch.nan)
    cases = [
        (torch.addmm, whole(8), whole(9, 4), whole(4, 8)),
        (lambda *x: torch.addmm(*x, beta=0.5, alpha=-3), whole(9, 1), whole(9, 4), whole(4, 8)),
        (lambda *x: torch.addmm(*x, beta=0), nans, whole(9, 4), whole(4, 8)),
        (lambda c, a, b: torch.addmm(c.t(), a, b), whole(8, 9), whole(9, 300), whole(300, 8)),
        (F.linear, whole(2, 3, 4), whole(5, 4), whole(5)),
    ]
    check_cases(cases, **EXACT)


def test_a_long_sum_of_equal_terms_does_not_drift():
    a, b = torch.full((32, 9, 4096), 0.1), torch.ones(32, 4096, 4)
    (y,) = wick.load(export(torch.bmm, a, b), device=device()).run(a, b)
    assert abs(y / (4096 * a[0, 0, 0].item()) - 1).max() < ALLOWED
