import numpy as np
import pytest
import torch

import wick
from harness import COMPLEX, DTYPES, FLOATS, channels_last, export, name_of, sample, to_torch
from one_call import check_both_refuse, check_exact, check_refused, eager_allows, write

DROPOUT = torch.ops.aten.native_dropout.out


def load(x, p, train=True, **options):
    mask = torch.empty_like(x, dtype=torch.bool)
    return wick.load(write(DROPOUT, (x, p, train), (x, mask))[0], **options)


@pytest.mark.parametrize("dtype", DTYPES, ids=name_of)
def test_without_training_it_keeps_everything(dtype):
    x = sample(2, 3, 4, 5, dtype=dtype)
    for each in (x, channels_last(x), x[0, 0, 0, 0]):
        check_exact(DROPOUT, each, 0.5, False)


@pytest.mark.parametrize("train", [True, None])
@pytest.mark.parametrize("dtype", DTYPES, ids=name_of)
def test_training_scales_what_it_keeps(dtype, train):
    x = sample(2, 3, 4, 5, dtype=dtype)
    if dtype not in FLOATS + COMPLEX:
        check_both_refuse(DROPOUT, x, 0.3, train, match=f"does not take {name_of(dtype)}")
        return
    for each in (x, channels_last(x), x[0, 0, 0, 0]):
        out, mask = map(to_torch, load(each, 0.3, train).run(each))
        assert mask.dtype == torch.bool
        assert each.dim() == 0 or 60 < mask.sum() < 108
        expected = (each.to(torch.complex128) * mask * (1 / 0.7)).to(dtype)
        torch.testing.assert_close(out, expected)


@pytest.mark.parametrize("p", [0.0, 1.0])
def test_the_ends_of_the_range_match_pytorch(p):
    for dtype in FLOATS + COMPLEX:
        x = torch.tensor([1, -2, 0]).to(dtype)
        if eager_allows(DROPOUT, x, p, True):
            check_exact(DROPOUT, x, p, True)
    check_exact(DROPOUT, torch.tensor([torch.nan, torch.inf]), p, True)


@pytest.mark.parametrize("train", [True, False])
@pytest.mark.parametrize("dtype", DTYPES, ids=name_of)
def test_empty(dtype, train):
    x = sample(0, 3, dtype=dtype)
    out, mask = map(to_torch, load(x, 0.5, train).run(x))
    assert (out.shape, out.dtype, mask.shape, mask.dtype) == (x.shape, dtype, x.shape, torch.bool)


@pytest.mark.parametrize("p", [-0.1, 1.1, float("nan")])
@pytest.mark.parametrize("train", [True, False, None])
def test_p_outside_the_range_is_an_error(p, train):
    check_refused(DROPOUT, sample(3), p, train, match="must lie from 0 to 1")


@pytest.mark.parametrize("p", [0.01, 0.5, 0.9])
def test_draws_have_the_rate_and_are_independent(p):
    x = torch.ones(1 << 18)
    model = load(x, p)
    first, second, reseeded = (model.run(x, seed=seed)[1] for seed in (1, None, 2))
    five_sigma = 5 / np.sqrt(len(x))
    assert abs(first.mean() - (1 - p)) < five_sigma * np.sqrt(p * (1 - p))
    for other in (second, reseeded, np.roll(first, 1), np.roll(first, 64), np.roll(second, 1)):
        assert abs(np.corrcoef(first, other)[0, 1]) < five_sigma


def test_a_seed_fixes_the_sequence_whatever_the_threads_passes_and_layout():
    x = sample(4, 8, 50, 50)

    def masks(x, **options):
        model = load(x, 0.5, **options)
        model.run(x, seed=options["threads"])
        return np.stack([model.run(x, seed=7)[1], model.run(x)[1]])

    expected = masks(x, threads=1)
    assert (masks(x, threads=2, optimize=False) == expected).all()
    assert (masks(channels_last(x), threads=2) == expected).all()


def test_exported_dropouts_are_neither_merged_nor_folded():
    def twice(x):
        drop = torch.nn.functional.dropout
        return drop(x, 0.5), drop(x, 0.5), drop(torch.ones(256), 0.5)

    x = torch.ones(256)
    model = wick.load(export(twice, x))
    first, second, constant = model.run(x)
    assert set(first) == {0, 2}
    assert (first != second).any()
    assert (constant != model.run(x)[2]).any()
