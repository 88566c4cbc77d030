"""Sessions, and the inputs that they hold."""

import copy
import itertools

import numpy as np
import pytest
import torch
from torch import nn

import wick
from harness import assert_close, export, sample


class CrossAttention(nn.Module):
    """As an exported decoder, it writes the encoder's keys to a cache in every run."""

    def __init__(self):
        super().__init__()
        self.keys, self.values = nn.Linear(16, 16), nn.Linear(16, 16)
        self.register_buffer("cache", torch.zeros(1, 40, 16))
        self.register_buffer("total", torch.zeros(1, 40, 16))

    def forward(self, query, memory, bias):
        rows = torch.arange(32)
        self.cache[:, rows] = self.keys(memory)
        values = self.values(memory + bias).relu()
        self.total.index_put_((torch.tensor([0]), rows), values[0], accumulate=True)
        attended = nn.functional.scaled_dot_product_attention(query, self.cache[:, :32], values)
        return attended, self.total * 1, values.transpose(1, 2)


class Joins(nn.Module):
    """Steps that write over their arguments or into a concatenation, at sizes that change."""

    def forward(self, a, b, c):
        x = a.sin() * 2
        joined = torch.cat([x.exp(), b.cos(), (x + c).tanh()])
        return (joined + 1).relu(), x.sum(0) * b, x[1:] - c


class Branches(nn.Module):
    def forward(self, a, b, c):
        x = a @ c
        y = torch.cond(b.sum() > 0, lambda a, x: a.exp() + x, lambda a, x: a.sin() * x, (a, x))
        return y + (a * c).tanh(), b[b > 0] + c.sum()


CASES = {
    "cache": (CrossAttention, lambda n: [sample(1, 1, 16), sample(1, 32, 16), sample(16)], None),
    "joins": (
        Joins,
        lambda n: [sample(4, 8), sample(n, 8), sample(8)],
        [None, {0: torch.export.Dim("rows", max=64)}, None],
    ),
    "branches": (Branches, lambda n: [sample(4, 4), sample(5), sample(4, 4)], None),
}


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_any_held_inputs_give_eagers_answers_and_the_same_bytes(name, optimize):
    make, draw, shapes = CASES[name]
    module = make()
    model = wick.load(export(module, *draw(3), dynamic_shapes=shapes), optimize=optimize)
    for mask in itertools.product([False, True], repeat=3):
        eager, plain, session = copy.deepcopy(module), model.session(), model.session()
        inputs = [None] * 3
        for run, rows in enumerate([3, 3, 9, 2, 40, 40, 5, 5]):
            for i, fresh in enumerate(draw(rows)):
                if not mask[i] or run % 5 == 0:
                    inputs[i] = fresh
                if mask[i] and run % 5 == 0:
                    given = fresh.clone()
                    session.hold(i, given)
                    given.fill_(torch.nan)  # the session has its own copy
            if run == 3:
                eager = copy.deepcopy(module)
                plain.reset()
                session.reset()
            got = session.run(*(None if held else x for held, x in zip(mask, inputs, strict=True)))
            with torch.no_grad():
                assert_close(got, eager(*inputs), f"{mask}, run {run}", rtol=1e-4, atol=1e-5)
            assert [x.tobytes() for x in got] == [x.tobytes() for x in plain.run(*inputs)]


@pytest.fixture
def adder():
    return wick.load(export(lambda a, b: a.exp() + b, sample(4), sample(4)))


def test_a_released_input_is_given_again(adder):
    session, zeros = adder.session(), np.zeros(4, np.float32)
    session.hold(0, zeros)
    with pytest.raises(wick.Error, match="input 0 of forward is held; give None in its place"):
        session.run(zeros, zeros)
    assert session.run(None, zeros)[0].tolist() == [1] * 4
    session.hold(0, None)
    with pytest.raises(wick.Error, match="input 0 is None, but forward needs a tensor"):
        session.run(None, zeros)
    assert session.run(zeros - np.inf, zeros)[0].tolist() == [0] * 4


@pytest.mark.parametrize(
    ("index", "size", "method", "words"),
    [
        (0, 5, "forward", r"input 0 has shape \[5\], but forward needs \[4\]"),
        (2, 4, "forward", "forward has no input 2 that is a tensor"),
        (-1, 4, "forward", "forward has no input -1 that is a tensor"),
        (0, 4, "other", 'no method "other"'),
    ],
)
def test_a_refused_value_leaves_the_held_one(adder, index, size, method, words):
    session, zeros = adder.session(), np.zeros(4, np.float32)
    session.hold(0, zeros)
    with pytest.raises(wick.Error, match=words):
        session.hold(index, np.ones(size, np.float32), method)
    assert session.run(None, zeros)[0].tolist() == [1] * 4


def test_random_steps_draw_anew_and_follow_the_seed():
    model = wick.load(export(lambda a, b: torch.rand_like(a) + b, sample(64), sample(64)))
    zeros = np.zeros(64, np.float32)
    with model.session() as session:
        session.hold(0, zeros)
        first, second, again = (session.run(None, zeros, seed=seed)[0] for seed in (1, None, 1))
    assert (first != second).any()
    assert (first == again).all()
    with pytest.raises(wick.Error, match="the session is closed"):
        session.run(None, zeros)
