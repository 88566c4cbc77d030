"""Point clouds, graphs and molecules."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bench.survey.layers import (
    Activation,
    Example,
    Net,
    apply,
    chain,
    conv,
    mlp,
    residual,
    unit,
)


def pointwise(*widths: int, axes: int, act: Activation = nn.ReLU) -> nn.Module:
    return chain(*[unit(a, b, 1, axes=axes, act=act) for a, b in pairwise(widths)])


def nearest(centres: Tensor, points: Tensor, count: int) -> Tensor:
    """For each row of `centres`, the indices of the nearest rows of `points`."""
    return (2 * centres @ points.T - points.square().sum(1)).topk(count).indices


def sum_at(rows: Tensor, targets: Tensor, count: int) -> Tensor:
    index = targets.view(-1, *[1] * (rows.ndim - 1)).expand_as(rows)
    return rows.new_zeros(count, *rows.shape[1:]).scatter_add(0, index, rows)


def pointnet() -> Example:
    def encoder(first: int, last: int) -> nn.Module:
        return chain(
            pointwise(first, 64, 128, 1024, axes=1),
            apply(lambda x: x.amax(2)),
            mlp(1024, 512, 256, last),
        )

    def forward(net: Any, x: Tensor) -> Any:
        return net.classes((net.align(x).view(1, 3, 3) + torch.eye(3)) @ x)

    return Net(forward, align=encoder(3, 9), classes=encoder(3, 40)), (torch.randn(1, 3, 2048),)


def dgcnn() -> Example:
    """Edge convolutions over each point's nearest neighbours."""

    def forward(net: Any, x: Tensor) -> Any:
        neighbours, found = nearest(x, x, 20), []
        for layer in net.layers:
            own = x[:, None].expand(-1, 20, -1)
            edges = torch.cat([x[neighbours] - own, own], 2).permute(2, 0, 1)[None]
            found.append(layer(edges).amax(3))
            x = found[-1][0].T
        y = net.mix(torch.cat(found, 1))
        return net.head(torch.cat([y.amax(2), y.mean(2)], 1))

    net = Net(
        forward,
        layers=[
            pointwise(2 * a, b, axes=2, act=nn.LeakyReLU) for a, b in pairwise((3, 64, 64, 128))
        ],
        mix=pointwise(256, 512, axes=1, act=nn.LeakyReLU),
        head=mlp(1024, 256, 40),
    )
    return net, (torch.randn(1024, 3),)


def graph_attention() -> Example:
    def layer(net: Any, x: Tensor, source: Tensor, target: Tensor) -> Any:
        count = x.shape[0]
        x = net.project(x).view(count, 8, -1)
        scores = (x * net.sending).sum(2)[source] + (x * net.receiving).sum(2)[target]
        weights = F.leaky_relu(scores, 0.2).exp()
        weights = weights / sum_at(weights, target, count)[target]
        return F.elu(sum_at(x[source] * weights[..., None], target, count).flatten(1))

    def forward(net: Any, x: Tensor, edges: Tensor) -> Any:
        for each in net.layers:
            x = each(x, *edges)
        return net.head(x).log_softmax(1)

    layers = [
        Net(
            layer,
            project=nn.Linear(a, 64),
            sending=nn.Parameter(torch.empty(8, 8)),
            receiving=nn.Parameter(torch.empty(8, 8)),
        )
        for a in (500, 64)
    ]
    net = Net(forward, layers=layers, head=nn.Linear(64, 7))
    return net, (torch.randn(2708, 500), torch.randint(2708, (2, 13264)))


def graph_sage() -> Example:
    def forward(net: Any, x: Tensor, edges: Tensor) -> Any:
        source, target = edges
        count = x.shape[0]
        degree = sum_at(torch.ones(len(target), 1), target, count).clamp(min=1)
        for layer in net.layers:
            mean = sum_at(x.index_select(0, source), target, count) / degree
            x = F.normalize(layer(torch.cat([x, mean], 1)).relu())
        return net.head(x)

    net = Net(
        forward, layers=[nn.Linear(2 * c, 128) for c in (100, 128, 128)], head=nn.Linear(128, 47)
    )
    return net, (torch.randn(4000, 100), torch.randint(4000, (2, 24000)))


def skeleton_gcn() -> Example:
    """ST-GCN: actions from 25 joints, by products with their graph and filters over time."""

    def spread(net: Any, x: Tensor) -> Tensor:
        return torch.einsum("nkctv,kvw->nctw", x.unflatten(1, (3, -1)), net.graph)

    def block(a: int, b: int, stride: int) -> nn.Module:
        graph = Net(spread, graph=(torch.rand(3, 25, 25) < 0.1) / 3)
        layers = (
            conv(a, 3 * b, 1),
            graph,
            nn.BatchNorm2d(b),
            nn.ReLU(),
            unit(b, b, (9, 1), (stride, 1)),
        )
        return residual(*layers) if a == b else chain(*layers)

    plan = ((3, 64, 1), (64, 64, 1), (64, 128, 2), (128, 128, 1), (128, 256, 2), (256, 256, 1))
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, 60)
    return chain(*[block(*each) for each in plan], *head), (torch.randn(1, 3, 64, 25),)


def pointnet2() -> Example:
    """Groups points around fewer and fewer centres."""

    def forward(net: Any, points: Tensor) -> Any:
        features = points
        for layer in net.layers:
            centres = points[::4]
            group = nearest(centres, points, 32)
            grouped = torch.cat([points[group] - centres[:, None], features[group]], 2)
            points, features = centres, layer(grouped.permute(2, 0, 1)[None]).amax(3)[0].T
        return net.head(net.whole(features.T[None]).amax(2))

    net = Net(
        forward,
        layers=[pointwise(6, 64, 64, 128, axes=2), pointwise(131, 128, 128, 256, axes=2)],
        whole=pointwise(256, 512, 1024, axes=1),
        head=mlp(1024, 512, 256, 40),
    )
    return net, (torch.randn(1024, 3),)
