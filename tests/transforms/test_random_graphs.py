"""Seeded random graphs, in which passes and shared memory meet in ways that no one listed."""

import random

import torch
from torch import nn
from torch.nn import functional as F

import structured
from contract import check_contract
from harness import Cases, check, sample
from pass_harness import batch_norm


def make_layer(pick, x):
    channels, outputs = x.shape[1], pick.choice([x.shape[1], 3, 20, 32])
    return pick.choice(
        [
            nn.Conv2d(channels, outputs, 1),
            nn.Conv2d(channels, outputs, 3, padding=1),
            nn.Conv2d(channels, channels, 3, padding=1, groups=channels),
            nn.Linear(x.shape[3], x.shape[3]),
            nn.LayerNorm(x.shape[3], eps=0.1),
            batch_norm(channels),
        ]
    )


UNARY = [
    *(torch.relu, torch.tanh, F.silu, F.hardswish, F.gelu, torch.neg),
    lambda x: x * 0.5,
    lambda x: x + 1,
    lambda x: x.softmax(2),
    lambda x: x.mT,
    lambda x: x.transpose(1, 3),
    lambda x: x.reshape(x.shape[0], x.shape[2], x.shape[1], -1),
    lambda x: x[:, x.shape[1] // 2 :],
    lambda x: x[:, :, :1].expand_as(x),
    lambda x: x * x.mean((2, 3), keepdim=True).sigmoid(),
    lambda x: F.max_pool2d(x, 3, 1, 1),
]
BINARY = [
    *(torch.add, torch.add, torch.sub, torch.maximum),
    lambda x, y: x * y.tanh(),
    *(lambda x, y, dim=dim: torch.cat([x, y], dim) for dim in (0, 1, 1, 3)),
]


class RandomGraph(nn.Module):
    """Each node reads a recent value, and a binary one also any other of that shape."""

    def __init__(self, pick, x):
        super().__init__()
        self.layers, self.nodes, values = nn.ModuleList(), [], [x]
        for _ in range(pick.randint(6, 14)):
            reads = [max(len(values) - pick.choice([1, 1, 1, 2, 3]), 0)]
            first, kind = values[reads[0]], pick.random()
            if kind < 0.35:
                function = make_layer(pick, first)
                self.layers.append(function)
            elif kind < 0.65:
                function = pick.choice(UNARY)
            else:
                function = pick.choice(BINARY)
                reads.append(
                    pick.choice([i for i, y in enumerate(values) if y.shape == first.shape])
                )
                pick.shuffle(reads)
            self.nodes.append((function, reads))
            values.append(function(*[values[i] for i in reads]).detach())
        self.results = sorted({len(values) - 1, pick.randrange(1, len(values))})

    def forward(self, x):
        values = [x]
        for function, reads in self.nodes:
            values.append(function(*[values[i] for i in reads]))
        return [values[i].contiguous() for i in self.results]


def test_random_graphs(round_seed):
    pick = random.Random(round_seed)
    torch.manual_seed(round_seed)
    inputs = [sample(pick.randint(1, 2), pick.choice([4, 32]), 12, 12) for _ in range(20)]
    module = Cases([(RandomGraph(pick, x), x) for x in inputs])
    xnnpack = round_seed == 1  # whose partitioner fails on many such graphs
    # Rounding adds up over a dozen nodes, so this is the bound for whole models.
    path = check(module, *inputs, xnnpack=xnnpack, rtol=0, atol=1e-4)
    torch.manual_seed(round_seed)
    kinds = pick.sample(structured.INPUTS, 4)
    check_contract(path, module, [(k.__name__, [k(x.shape) for x in inputs]) for k in kinds])
