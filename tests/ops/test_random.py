"""Random tensors: their distributions, and what a seed fixes."""

import math

import pytest
import torch
from torch import distributions

import wick
from by_name import call, refuse
from harness import COMPLEX, FLOATS, channels_last, export, name_of

aten = torch.ops.aten
N = 1 << 15
LIKE = torch.zeros(N, dtype=torch.float64)


def assert_uniform(x):
    """Kolmogorov and Smirnov's test, which a true sample fails once in 30,000 seeds."""
    steps = torch.arange(len(x)) / len(x)
    assert (x.sort().values - steps).abs().max() < 2.35 / math.sqrt(len(x))


def assert_frequencies(x, probabilities):
    counts = x.long().flatten().bincount(minlength=len(probabilities))
    expected = torch.tensor(probabilities) * x.numel()
    assert ((counts[: len(expected)] - expected).abs() <= 5 * expected.sqrt()).all()


MEANS = torch.linspace(-9, 9, N, dtype=torch.float64)
CONTINUOUS = [
    (aten.rand.out, [[N]], distributions.Uniform(0, 1)),
    (aten.rand_like.out, [LIKE], distributions.Uniform(0, 1)),
    (aten.uniform.out, [LIKE, -2.0, 5.0], distributions.Uniform(-2, 5)),
    (aten.randn.out, [[N]], distributions.Normal(0, 1)),
    (aten.randn_like.out, [LIKE], distributions.Normal(0, 1)),
    (aten.normal.float_float_out, [3.0, 0.5, [N]], distributions.Normal(3, 0.5)),
    (aten.normal.Tensor_float_out, [MEANS, 2.0], distributions.Normal(MEANS, 2)),
    (aten.normal.float_Tensor_out, [1.0, MEANS.exp()], distributions.Normal(1, MEANS.exp())),
    (aten.normal.Tensor_Tensor_out, [MEANS, LIKE[:1] + 3], distributions.Normal(MEANS, 3)),
    (aten.log_normal.out, [LIKE, 1.0, 0.5], distributions.LogNormal(1, 0.5)),
    (aten.cauchy.out, [LIKE, 1.0, 0.5], distributions.Cauchy(1, 0.5)),
    (aten.exponential.out, [LIKE, 3.0], distributions.Exponential(3)),
]
DISCRETE = [
    (aten.randint.out, [3, [N]], [1 / 3] * 3),
    (aten.randint.low_out, [2, 4, [N]], [0, 0, 0.5, 0.5]),
    (aten.randint_like.out, [LIKE, 5], [0.2] * 5),
    (aten.randint_like.low_dtype_out, [LIKE, 1, 5], [0] + [0.25] * 4),
    (aten.bernoulli.float_out, [LIKE, 0.3], [0.7, 0.3]),
    (aten.bernoulli.Tensor_out, [LIKE.view(-1, 2), torch.tensor([0.0, 0.5])], [0.75, 0.25]),
    (aten.geometric.out, [LIKE, 0.25], [0, 0.25, 0.1875, 0.140625]),
    (aten.multinomial.out, [torch.tensor([1.0, 0, 4, 2, 3]), N, True], [0.1, 0, 0.4, 0.2, 0.3]),
]


@pytest.mark.parametrize(("op", "args", "law"), CONTINUOUS, ids=[str(c[0]) for c in CONTINUOUS])
def test_continuous_distributions(op, args, law):
    fractions = law.cdf(call(op, *args, dtype=torch.float64, seed=1))
    assert_uniform(fractions)
    for lag in (1, 256):
        assert abs(torch.stack([fractions, fractions.roll(lag)]).corrcoef()[0, 1]) < 5 / math.sqrt(
            N
        )


@pytest.mark.parametrize(("op", "args", "law"), DISCRETE, ids=[str(c[0]) for c in DISCRETE])
def test_discrete_distributions(op, args, law):
    assert_frequencies(call(op, *args, dtype=torch.int64, seed=1), law)


@pytest.mark.parametrize("rate", [0.0, 0.3, 9.9, 10.0, 75.0])
def test_poisson_counts(rate):
    law = distributions.Poisson(rate).log_prob(torch.arange(int(rate + 3 * rate**0.5) + 1)).exp()
    assert_frequencies(call(aten.poisson.out, LIKE + rate, seed=1), law.tolist())


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX, ids=name_of)
def test_rounding_never_reaches_the_end_of_the_range(dtype):
    x = call(aten.rand.out, [N], dtype=dtype, seed=1)
    parts = torch.view_as_real(x) if dtype.is_complex else x
    assert x.dtype == dtype
    assert 0 <= parts.min() < 0.01
    assert 0.99 < parts.max() < 1


def test_the_parts_of_a_complex_normal_share_its_variance():
    parts = torch.view_as_real(call(aten.randn.out, [N], dtype=torch.complex64, seed=1))
    torch.testing.assert_close(parts.T.cov(), torch.eye(2) / 2, rtol=0, atol=0.02)


def test_integers_from_the_whole_range():
    x = call(aten.randint.low_out, -(2**63), 2**63 - 1, [N], dtype=torch.int64, seed=1)
    assert_uniform(x.double() / 2.0**64 + 0.5)


def test_permutations():
    for n in (0, 1, 1000):
        assert call(aten.randperm.out, n, dtype=torch.int64).sort().values.tolist() == list(
            range(n)
        )
    drawn = torch.stack([call(aten.randperm.out, 3, dtype=torch.int8, seed=i) for i in range(900)])
    assert_frequencies(drawn[:, 0] * 2 + (drawn[:, 1] > drawn[:, 2]), [1 / 6] * 6)


def test_choices_without_replacement():
    weights = torch.tensor([1.0, 0, 2, 1]).expand(N, 4)
    drawn = call(aten.multinomial.out, weights, 4, False, seed=1)
    assert (drawn.sort().values == torch.arange(4)).all()
    assert_frequencies(drawn[:, 0], [0.25, 0, 0.5, 0.25])
    assert_frequencies(drawn[:, 1], [1 / 3, 0, 1 / 3, 1 / 3])
    assert (drawn[:, 3] == 1).all()


def test_a_seed_fixes_the_draws_whatever_the_threads_and_layout():
    means = torch.rand(4, 8, 30, 30)
    first, *same = (
        call(aten.normal.Tensor_float_out, each, 1.0, seed=7, threads=threads)
        for each, threads in [(means, 1), (means, 3), (channels_last(means), 2)]
    )
    assert all(torch.equal(first, each) for each in same)
    assert not torch.equal(first, call(aten.normal.Tensor_float_out, means, 1.0, seed=8))


def test_exported_draws_are_neither_merged_nor_folded():
    def draw(x):
        return (
            torch.rand(64),
            torch.rand(64),
            torch.randn(64),
            torch.randn_like(x),
            torch.randint(99, (64,)),
            torch.bernoulli(x),
            torch.multinomial(x, 64),
            torch.nn.functional.gumbel_softmax(x),
        )

    x = torch.full((64,), 0.5)
    model = wick.load(export(draw, x))
    first, second, again = (model.run(x, seed=seed) for seed in (3, None, 3))
    assert (first[0] != first[1]).any()
    assert all(
        (a != b).any() and (a == c).all() for a, b, c in zip(first, second, again, strict=True)
    )


X = torch.ones(2, 3)
REFUSALS = [
    (aten.rand.out, [[2]], torch.int32, "does not take int32"),
    (aten.randn.out, [[2, -1]], torch.float32, "sizes lie from"),
    (aten.uniform.out, [X, 2.0, 1.0], None, "may not end before it starts"),
    (aten.normal.Tensor_Tensor_out, [X, -X], None, "deviation may not be negative"),
    (aten.normal.Tensor_Tensor_out, [X, X.T], None, "do not broadcast"),
    (aten.exponential.out, [X, -2.0], None, "is -2: the scale or rate must be positive"),
    (aten.bernoulli.float_out, [X, 1.5], None, "is 1.5: p must lie between"),
    (aten.bernoulli.Tensor_out, [X[0], X], None, "does not broadcast to"),
    (aten.poisson.out, [X * math.inf], None, "rate must be finite"),
    (aten.randint.out, [0, [2]], torch.int64, "must end after it starts"),
    (aten.randint.out, [257, [2]], torch.uint8, "does not fit in uint8"),
    (aten.randperm.out, [3000], torch.float16, "3000 indices do not fit"),
    (aten.randperm.out, [-1], torch.int64, "sizes lie from"),
    (aten.multinomial.out, [X, 4, False], None, "4 samples cannot be drawn from 3"),
    (aten.multinomial.out, [X[:, :0], 1, True], None, "cannot be drawn from 0"),
    (aten.multinomial.out, [-X, 1, True], None, "a weight is -1"),
    (aten.multinomial.out, [X * 0, 1, False], None, "add up to 0"),
    (aten.multinomial.out, [X * math.inf, 1, False], None, "add up to inf"),
]


@pytest.mark.parametrize(("op", "args", "dtype", "cause"), REFUSALS, ids=[r[3] for r in REFUSALS])
def test_refusals(op, args, dtype, cause):
    refuse(op, *args, match=cause, dtype=dtype)
