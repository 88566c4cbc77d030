"""A position that is read from an input changes in every run, while a plan stays if it can."""

import torch
from torch import nn

from harness import check, sample, steps


def position_of(positions, index=0):
    position = positions[index].item()
    torch._check(position >= 0)
    torch._check(position <= 9)
    return position


def test_what_follows_a_position_is_right_in_every_run():
    table = sample(12, 6)

    def moving_views(x, positions):
        start = position_of(positions)
        return x * table.narrow(0, start, 3)[1] + x.narrow(0, start, 1), x.narrow(0, start, 2)

    def view_of_a_result(x, positions):
        return (x * 2).narrow(0, position_of(positions[1:], -1), 3).exp()

    def changing_size(x, positions):
        return x[: position_of(positions)].sum(0) + position_of(positions, 1)

    x = sample(12, 6)
    pairs = [(4, 4), (4, 4), (0, 4), (9, 4), (9, 0), (9, 7), (2, 7), (4, 4)]
    first, *rest = [(x, torch.tensor(pair)) for pair in pairs]
    for function in (moving_views, view_of_a_result, changing_size):
        check(function, *first, also=rest)


def test_layers_fuse_across_the_reading_of_a_position():
    layers, table = [nn.Linear(6, 6) for _ in range(2)], sample(12, 6)

    def function(x, positions):
        y = layers[0](x)
        return y, layers[1](x), table.narrow(0, position_of(positions), 2) * y

    inputs = sample(2, 6), torch.tensor([3])
    path = check(function, *inputs, also=[(inputs[0], torch.tensor([8]))])
    assert steps(path, *inputs) == ["wick::linears", "aten::mul.out"]
