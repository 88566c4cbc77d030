"""One session through shapes that shrink and grow, with the passes' rewrites in place."""

import pytest
import torch
from torch import nn
from torch.export import Dim
from torch.nn import functional as F

import wick
from harness import check, export, sample, steps

both_kinds = pytest.mark.parametrize("xnnpack", [False, True], ids=["plain", "xnnpack"])
BATCH, LENGTH = Dim("batch", min=1, max=4), Dim("length", min=1, max=40)


@both_kinds
def test_a_convolutional_network(xnnpack):
    model = nn.Sequential(
        *(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU()),
        *(nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.Hardswish(), nn.Conv2d(8, 5, 1)),
    ).eval()
    shapes = [{0: BATCH, 2: Dim("height", min=2, max=20), 3: Dim("width", min=2, max=20)}]
    also = [(sample(n, 3, h, w),) for n, h, w in [(1, 2, 2), (4, 20, 20), (3, 5, 17)]]
    check(model, sample(2, 3, 9, 8), xnnpack=xnnpack, dynamic_shapes=shapes, also=also)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.project, self.out = nn.LayerNorm(16), nn.Linear(16, 48), nn.Linear(16, 16)

    def forward(self, x, mask):
        batch, length, _ = x.shape
        heads = self.project(self.norm(x)).view(batch, length, 3, 2, 8).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(heads[0], heads[1], heads[2], mask[:, None, None])
        return F.gelu(x + self.out(mixed.transpose(1, 2).reshape(batch, length, 16)))


@both_kinds
def test_a_transformer_block(xnnpack):
    sizes = [(2, 7), (1, 1), (4, 40), (3, 2), (1, 33)]
    first, *also = [(sample(n, length, 16), torch.rand(n, length) > 0.3) for n, length in sizes]
    shapes = [{0: BATCH, 1: LENGTH}] * 2
    path = check(Block(), *first, xnnpack=xnnpack, dynamic_shapes=shapes, also=also)
    assert "wick::attention" in steps(path, *first)


def test_views_that_do_nothing_at_the_bound_alone():
    def function(x):
        return (
            x[:, 1:],
            x.reshape(-1, 2),
            torch.cat([x, x], 1),
            torch.full_like(x, 2) * x.mean(1, True),
        )

    shapes, also = [{1: Dim("length", min=3, max=9)}], [(sample(4, 3),), (sample(4, 9),)]
    check(function, sample(4, 5), dynamic_shapes=shapes, also=also)


def test_an_input_may_be_empty_but_not_above_its_bound():
    layer, shapes = nn.Linear(3, 2), [{0: Dim("rows", min=0, max=8)}]
    path = check(
        layer, sample(4, 3), dynamic_shapes=shapes, also=[(sample(0, 3),), (sample(8, 3),)]
    )
    with pytest.raises(wick.Error, match=r"shape \[9, 3\], but forward needs at most \[8, 3\]"):
        wick.load(path).run(sample(9, 3))


def test_sizes_that_do_not_fit_each_other_are_an_error():
    x = sample(3, 2)
    model = wick.load(export(torch.add, x, x + 1, dynamic_shapes=[{0: BATCH}] * 2))
    with pytest.raises(wick.Error, match="do not broadcast"):
        model.run(x, x[:2])
    assert (model.run(x, x)[0] == 2 * x.numpy()).all()
