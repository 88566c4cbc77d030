"""Dynamic sizes whose bounds are equal, or fit a pattern, while the sizes of a run do not."""

import random

import pytest
import torch
from torch import nn
from torch.nn import functional as F

import structured
from contract import check_contract
from harness import export, sample, steps
from pass_harness import batch_norm

BOUND = 16
LINEAR, CONV = nn.Linear(BOUND, BOUND), nn.Conv2d(4, BOUND, 1)
NORM, ROW = batch_norm(BOUND, nn.BatchNorm1d), sample(BOUND)


def attend(q, k, v):
    return (q @ k.mT).softmax(-1) @ v


def batched_products(q, k):
    return torch.bmm(torch.bmm(q, k).softmax(-1), k.mT)


def rotate(x, cut=BOUND // 2):
    return x * x.cos() + torch.cat([-x[..., cut:], x[..., :cut]], -1) * x.sin()


def rotate_pairs(x, angles):
    a, b = x.unbind(-1)
    cos, sin = angles.cos(), angles.sin()
    return torch.stack([a * cos - b * sin, a * sin + b * cos], -1)


def swapped_scores(q, k):
    return (q @ k.mT).reshape(2, k.shape[1], q.shape[1]).softmax(-1) @ q


def swapped_weights(q, k):
    return (q @ k.mT).softmax(-1).reshape(2, k.shape[1], q.shape[1]) @ q


def swapped_batch(q, mask):
    n, m = q.shape[:2]
    return ((q @ q.mT).reshape(m, n, 3, 3) + mask).softmax(-1) @ q.reshape(m, n, 3, 8)


def shared_heads(q, k):
    repeated = k[:, :, None].expand(-1, -1, 3, -1, -1).flatten(1, 2)
    return F.scaled_dot_product_attention(q, repeated, repeated)


def masked_twice(q, k, bias):
    return ((q @ k.mT + bias) / 4).masked_fill(bias[:1] > 1, -9).softmax(-1) @ k


def by_hand_norm(x):
    centered = x - x.mean(-1, keepdim=True)
    return centered / (centered.pow(2).mean(-1, keepdim=True) + 0.1).sqrt()


# Each has its inputs' shapes, in which n and m are dynamic, and a step that a plain file must have.
PATTERNS = [
    (rotate, [(2, "n")], "wick::rotary"),
    (rotate, [("n", "m", BOUND)], "wick::rotary"),
    (rotate_pairs, [("n", "m", 2), ("n", "m")], "wick::rotary_pairs"),
    (attend, [("n", "m", 8), ("n", 5, 8), ("n", 5, "m")], "wick::attention"),
    (lambda q, k: attend(q, k, k), [(2, "n", 8), (2, "m", 8)], "wick::attention"),
    (batched_products, [("n", "m", 8), ("n", 8, 4)], "wick::attention"),
    (shared_heads, [(2, 6, "n", 8), (2, 2, "m", 8)], "wick::attention"),
    (masked_twice, [(2, "n", 16), (2, "m", 16), ("n", "m")], "wick::attention"),
    (swapped_scores, [(2, "n", 8), (2, "m", 8)], None),
    (swapped_weights, [(2, "n", 8), (2, "m", 8)], None),
    (lambda q, k: attend(q.reshape(2, q.shape[2], -1), k, k), [(2, "n", "m"), (2, 5, "n")], None),
    (swapped_batch, [("n", "m", 3, 8), ("m", "n", 3, 3)], None),
    (by_hand_norm, [("n", "m")], "aten::native_layer_norm.out"),
    (lambda x: LINEAR(x).reshape(-1, BOUND, 1) * ROW[:, None], [(2, "n", BOUND)], None),
    (lambda x: NORM(CONV(x).flatten(2)), [(2, 4, "n", 3)], None),
    (lambda x, y: LINEAR(x).reshape(y.shape) + y, [("n", "m", BOUND), ("m", "n", BOUND)], None),
    (lambda x: x.reshape(x.shape[1], -1).tanh() + x.T, [("n", "m")], None),
]


@pytest.mark.parametrize("index", range(len(PATTERNS)))
def test_a_bound_is_not_a_size(index, round_seed):
    function, shapes, step = PATTERNS[index]
    pick = random.Random(round_seed)

    def inputs(kind, **sizes):
        return [kind([sizes.get(size, size) for size in shape]) for shape in shapes]

    dims = {name: torch.export.Dim(name, min=10, max=BOUND) for name in "nm"}
    dynamic = [{d: dims[size] for d, size in enumerate(shape) if size in dims} for shape in shapes]
    example, xnnpack = inputs(torch.randn, n=11, m=13), round_seed % 2 == 1
    path = export(function, *example, xnnpack=xnnpack, dynamic_shapes=dynamic)
    assert xnnpack or step in [None, *steps(path, *example)]
    torch.manual_seed(round_seed)
    runs = [("the example", example), ("the bounds", inputs(torch.randn, n=BOUND, m=BOUND))]
    for kind in pick.sample([structured.noise, structured.hole, structured.sparse], 2):
        sizes = {name: pick.randint(2, BOUND) for name in dims}
        runs.append((f"{kind.__name__} of {sizes}", inputs(kind, **sizes)))
    check_contract(path, function, runs)
