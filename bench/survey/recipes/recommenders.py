"""Recommenders, each scoring a batch of candidates."""

from typing import Any

import torch
from torch import Tensor, nn

from bench.survey.layers import (
    Example,
    Net,
    chain,
    mlp,
)


def field_ids(batch: int, fields: int, rows: int) -> Tensor:
    """An id for each field, into one table that has `rows` for each."""
    return torch.randint(rows, (batch, fields)) + rows * torch.arange(fields)


def dlrm() -> Example:
    def forward(net: Any, numbers: Tensor, ids: Tensor) -> Any:
        dense = net.bottom(numbers)
        bags = [table(ids[:, i]).sum(1) for i, table in enumerate(net.tables)]
        features = torch.stack([dense, *bags], 1)
        pairs = (features @ features.mT)[:, net.pairs[0], net.pairs[1]]
        return net.top(torch.cat([dense, pairs], 1)).sigmoid()

    net = Net(
        forward,
        bottom=mlp(13, 512, 256, 32),
        tables=[nn.Embedding(5000, 32) for _ in range(26)],
        pairs=torch.tril_indices(27, 27, -1),
        top=mlp(383, 512, 256, 1),
    )
    return net, (torch.randn(256, 13), torch.randint(5000, (256, 26, 4)))


def deepfm() -> Example:
    def forward(net: Any, ids: Tensor) -> Any:
        x = net.vectors(ids)
        pairs = (x.sum(1).square() - x.square().sum(1)).mean(1, keepdim=True) / 2
        return net.weights(ids).sum(1) + pairs + net.deep(x.flatten(1))

    net = Net(
        forward,
        vectors=nn.Embedding(39 * 4000, 10),
        weights=nn.Embedding(39 * 4000, 1),
        deep=mlp(390, 400, 400, 400, 1),
    )
    return net, (field_ids(512, 39, 4000),)


def autoint() -> Example:
    """Attention between the fields of each candidate."""

    def attend(net: Any, x: Tensor) -> Any:
        return (x + net.attention(x, x, x, need_weights=False)[0]).relu()

    layers = [
        Net(attend, attention=nn.MultiheadAttention(32, 2, batch_first=True)) for _ in range(3)
    ]
    net = chain(nn.Embedding(22 * 5000, 32), *layers, nn.Flatten(), nn.Linear(22 * 32, 1))
    return net, (field_ids(256, 22, 5000),)


def sasrec() -> Example:
    """Scores every item as the next of a history, and gives the best scores."""

    def forward(net: Any, history: Tensor) -> Any:
        x = net.items(history) + net.positions
        for layer in net.layers:
            x = layer(x, net.mask)
        return (x[:, -1] @ net.items.weight.T).topk(20).values

    net = Net(
        forward,
        items=nn.Embedding(50000, 64),
        positions=torch.randn(50, 64),
        layers=[nn.TransformerEncoderLayer(64, 2, 256, batch_first=True) for _ in range(2)],
        mask=nn.Transformer.generate_square_subsequent_mask(50),
    )
    return net, (torch.randint(50000, (4, 50)),)


def deep_interest() -> Example:
    """DIN: each candidate weighs the items of one user's history."""

    def forward(net: Any, candidates: Tensor, history: Tensor) -> Any:
        item, past = net.items(candidates), net.items(history)
        a, b = torch.broadcast_tensors(item[:, None], past)
        scores = net.attention(torch.cat([a, b, a - b, a * b], 2)).squeeze(2)
        interest = scores.masked_fill(history == 0, -1e9).softmax(1) @ past
        return net.head(torch.cat([item, interest, item * interest], 1))

    net = Net(
        forward,
        items=nn.Embedding(60000, 32),
        attention=mlp(128, 80, 40, 1, act=nn.Sigmoid),
        head=mlp(96, 200, 80, 1, act=nn.PReLU),
    )
    return net, (
        torch.randint(60000, (128,)),
        torch.randint(60000, (64,)) * (torch.arange(64) < 50),
    )


def cross_experts() -> Example:
    """Low-rank cross layers, then experts that several tasks mix."""

    def forward(net: Any, ids: Tensor) -> Any:
        x = first = net.vectors(ids).flatten(1)
        for layer in net.cross:
            x = first * layer(x) + x
        experts = torch.stack([expert(x) for expert in net.experts], 1)
        mixes = net.gates(x).view(-1, 3, 6).softmax(2) @ experts
        return torch.cat([tower(mixes[:, i]) for i, tower in enumerate(net.towers)], 1).sigmoid()

    net = Net(
        forward,
        vectors=nn.Embedding(26 * 5000, 16),
        cross=[mlp(416, 64, 416, act=nn.Identity) for _ in range(3)],
        experts=[mlp(416, 128, 64) for _ in range(6)],
        gates=nn.Linear(416, 18),
        towers=[mlp(64, 32, 1) for _ in range(3)],
    )
    return net, (field_ids(200, 26, 5000),)
