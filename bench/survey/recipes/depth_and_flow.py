"""Depth from one image or two, optical flow, and frame interpolation."""

from itertools import pairwise
from typing import Any

import torch
import torchvision
import transformers
from torch import Tensor, nn
from torch.nn import functional as F

from bench.survey.layers import (
    Example,
    Net,
    chain,
    conv,
    first_output,
    from_transformers,
    image,
    residual,
    resize,
    separable,
    stages,
    u_shape,
    unit,
)


def fastdepth() -> Example:
    def level(a: int, b: int, count: int, *inner: nn.Module) -> nn.Module:
        down = [separable(a, b, 3, 2), *[separable(b, b) for _ in range(count)]]
        return residual(*down, *inner, separable(b, a, 5), nn.Upsample(scale_factor=2))

    body = level(64, 128, 1, level(128, 256, 1, level(256, 512, 5, level(512, 1024, 1))))
    head = separable(64, 32, 5), nn.Upsample(scale_factor=2), conv(32, 1, 1)
    return chain(unit(3, 32, 3, 2), separable(32, 64), body, *head), (image(224, 224),)


def raft_small() -> Example:
    model = torchvision.models.optical_flow.raft_small()
    net = Net(lambda net, a, b: net.model(a, b, num_flow_updates=3)[-1], model=model)
    return net, (image(128, 256), image(128, 256))


def warp(x: Tensor, flow: Tensor) -> Tensor:
    """Samples `x` at each pixel moved by `flow`, which is in pixels."""
    height, width = x.shape[2:]
    columns = torch.linspace(-1, 1, width) + flow[:, 0] * (2 / (width - 1))
    rows = torch.linspace(-1, 1, height)[:, None] + flow[:, 1] * (2 / (height - 1))
    return F.grid_sample(
        x, torch.stack([columns, rows], -1), padding_mode="border", align_corners=True
    )


def leaky(a: int, b: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    return chain(conv(a, b, 3, stride, dilation), nn.LeakyReLU(0.1))


def pwc_lite() -> Example:
    """Flow from a pyramid of warps and local correlations."""

    def correlate(a: Tensor, b: Tensor) -> Tensor:
        height, width = a.shape[2:]
        b = F.pad(b, (2, 2, 2, 2))
        shifted = [b[..., i : i + height, j : j + width] for i in range(5) for j in range(5)]
        return torch.cat([(a * each).mean(1, keepdim=True) for each in shifted], 1)

    def forward(net: Any, pair: Tensor) -> Any:
        levels = stages(net.pyramid, pair)[:0:-1]
        flow = torch.zeros(1, 2, *levels[0].shape[2:])
        for features, estimate in zip(levels, net.estimators, strict=True):
            a, b = features.chunk(2)
            flow = resize(flow, a)
            flow = flow + 0.25 * estimate(torch.cat([correlate(a, warp(b, flow)), a, flow], 1))
        return resize(flow + net.context(flow), pair)

    net = Net(
        forward,
        pyramid=[chain(leaky(a, b, 2), leaky(b, b)) for a, b in pairwise((3, 16, 32, 64, 96))],
        estimators=[
            chain(leaky(c + 27, 96), leaky(96, 64), leaky(64, 32), conv(32, 2))
            for c in (96, 64, 32)
        ],
        context=chain(leaky(2, 48), *[leaky(48, 48, 1, d) for d in (2, 4, 8)], conv(48, 2)),
    )
    return net, (torch.randn(2, 3, 192, 320),)


def depth_anything_tiny() -> Example:
    backbone = transformers.AutoConfig.for_model(
        "dinov2",
        hidden_size=192,
        num_attention_heads=3,
        num_hidden_layers=8,
        image_size=252,
        out_indices=[2, 4, 6, 8],
        reshape_hidden_states=False,
    )
    model = from_transformers(
        "depth_anything",
        "AutoModelForDepthEstimation",
        backbone_config=backbone,
        reassemble_hidden_size=192,
        neck_hidden_sizes=[24, 48, 96, 192],
        fusion_hidden_size=48,
    )
    return first_output(model), (image(252, 252),)


def stereonet() -> Example:
    """A volume of differences, filtered in three axes, then a soft argmin and a refinement."""

    def forward(net: Any, pair: Tensor) -> Any:
        left, right = net.features(pair).chunk(2)
        shifted = [F.pad(right, (d, 0))[..., : left.shape[3]] for d in range(12)]
        costs = net.filter(torch.stack([left - each for each in shifted], 2)).squeeze(1)
        disparity = resize((costs.softmax(1) * net.steps).sum(1, keepdim=True), pair)
        return disparity + net.refine(torch.cat([disparity, pair[:1]], 1))

    def block(c: int, dilation: int) -> nn.Module:
        return residual(unit(c, c, 3, 1, dilation, act=nn.LeakyReLU))

    net = Net(
        forward,
        features=chain(
            *[conv(c, 32, 5, 2) for c in (3, 32, 32)], *[block(32, 1) for _ in range(3)]
        ),
        filter=chain(
            unit(32, 16, axes=3, act=nn.LeakyReLU),
            unit(16, 16, axes=3, act=nn.LeakyReLU),
            conv(16, 1, axes=3),
        ),
        steps=torch.arange(12.0).view(1, 12, 1, 1),
        refine=chain(conv(4, 16), *[block(16, d) for d in (1, 2, 4, 8)], conv(16, 1)),
    )
    return net, (torch.randn(2, 3, 160, 320),)


def monodepth() -> Example:
    """The decoder of Monodepth2, with ELU and reflection padding, on a ten-layer ResNet."""

    def layer(a: int, b: int) -> nn.Module:
        return chain(conv(a, b, padding_mode="reflect"), nn.ELU())

    def grow(a: int, b: int) -> nn.Module:
        return chain(layer(a, b), nn.Upsample(scale_factor=2))

    r = torchvision.models.ResNet(torchvision.models.resnet.BasicBlock, [1, 1, 1, 1])
    body = u_shape(
        [chain(r.conv1, r.bn1, r.relu), chain(r.maxpool, r.layer1), r.layer2, r.layer3, r.layer4],
        [grow(c, c // 2) for c in (512, 256, 128, 64)],
        [layer(a, b) for a, b in ((512, 256), (256, 128), (128, 64), (96, 32))],
    )
    head = grow(32, 16), layer(16, 16), conv(16, 1, padding_mode="reflect"), nn.Sigmoid()
    return chain(body, *head), (image(128, 416),)
