"""Runs whose steps lie on both sides, and state that moves between them."""

import threading

import torch
from torch import nn
from torch.export import Dim

import wick
from gpu_harness import check, device
from harness import assert_close, export, sample


def there_and_back(x, y):
    ranked = torch.cat([x, x]).sort().values
    return torch.cat([ranked, y.t().reshape(-1, 4), x.half().float()]).t().contiguous()


def test_a_concatenation_of_parts_from_both_sides():
    rows = Dim("rows", min=2, max=300)
    also = [(sample(n, 4), sample(8, 3)) for n in (300, 2, 77)]
    path = export(there_and_back, sample(9, 4), sample(8, 3), dynamic_shapes=[{0: rows}, None])
    model = wick.load(path, device=device())
    for x, y in also:
        assert_close(model.run(x, y), there_and_back(x, y))
    assert_close(model.run(x.t().contiguous().t(), y), there_and_back(x, y))


def test_branches():
    def function(x):
        turned = x.t().reshape(-1)
        return torch.cond(x[0, 0] > 0, lambda y: y.sort().values, lambda y: y.clone(), (turned,))

    x = sample(5, 6).abs()
    model = wick.load(export(function, x), device=device())
    for given in (x, -x, x):
        assert_close(model.run(given), function(given))


class Shifts(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("past", torch.zeros(4, 3))

    def forward(self, x):
        joined = torch.cat([self.past[1:], x])
        self.past.copy_(joined)
        return joined.t().reshape(-1)


def test_state_lasts_and_resets():
    model = wick.load(export(Shifts(), sample(1, 3)), device=device())
    for _ in range(2):
        eager = Shifts()
        for _ in range(6):
            x = sample(1, 3)
            assert_close(model.run(x), eager(x))
        model.reset()


def test_held_inputs():
    def function(a, b):
        return torch.cat([a.t().reshape(-1), b])

    a, b = sample(4, 5), sample(3)
    session = wick.load(check(function, a, b), device=device()).session()
    for held in (a, a + 1):
        session.hold(0, held)
        for given in (b, b * 2):
            assert_close(session.run(None, given), function(held, given))


def test_threads_share_a_model():
    cases = [(sample(40, 4), sample(8, 3)) for _ in range(4)]
    model = wick.load(export(there_and_back, *cases[0]), device=device(), threads=1)
    found = {}

    def work(index):
        found[index] = [model.run(*cases[index]) for _ in range(10)]

    threads = [threading.Thread(target=work, args=[i]) for i in range(len(cases))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for index, inputs in enumerate(cases):
        for outputs in found[index]:
            assert_close(outputs, there_and_back(*inputs))
