"""Semantic segmentation and salient objects."""

from itertools import pairwise
from typing import Any

import torch
import torchvision
from torch import Tensor, nn

from bench.survey.layers import (
    Example,
    Net,
    chain,
    conv,
    first_output,
    from_transformers,
    image,
    joined,
    residual,
    resize,
    separable,
    u_shape,
    unit,
)


def deeplab() -> Example:
    """DeepLabV3 on MobileNetV3, whose dilations are wider than its last map."""
    model = torchvision.models.segmentation.deeplabv3_mobilenet_v3_large(weights_backbone=None)
    return Net(lambda net, x: net.model(x)["out"], model=model), (image(320, 320),)


def unet() -> Example:
    def twice(a: int, b: int) -> nn.Module:
        return chain(unit(a, b), unit(b, b))

    widths = (16, 32, 64, 128, 256)
    body = u_shape(
        [twice(1, 16), *[chain(nn.MaxPool2d(2), twice(a, b)) for a, b in pairwise(widths)]],
        [nn.ConvTranspose2d(a, b, 2, 2) for a, b in pairwise(widths[::-1])],
        [twice(a, b) for a, b in pairwise(widths[::-1])],
    )
    return chain(body, conv(16, 3, 1), nn.Softmax(1)), (image(256, 256, 1),)


def erfnet() -> Example:
    def shrink(a: int, b: int) -> nn.Module:
        return chain(joined(conv(a, b - a, 3, 2), nn.MaxPool2d(2)), nn.BatchNorm2d(b), nn.ReLU())

    def factored(c: int, dilation: int = 1) -> nn.Module:
        first = conv(c, c, (3, 1)), nn.ReLU(), unit(c, c, (1, 3))
        second = (
            conv(c, c, (3, 1), 1, dilation),
            nn.ReLU(),
            unit(c, c, (1, 3), 1, dilation, act=nn.Identity),
        )
        return chain(residual(*first, *second), nn.ReLU())

    def grow(a: int, b: int) -> nn.Module:
        return chain(
            nn.ConvTranspose2d(a, b, 3, 2, 1, 1), nn.BatchNorm2d(b), nn.ReLU(), factored(b)
        )

    return chain(
        shrink(3, 16),
        shrink(16, 64),
        *[factored(64) for _ in range(3)],
        shrink(64, 128),
        *[factored(128, dilation) for dilation in (2, 4, 8, 16)],
        grow(128, 64),
        grow(64, 16),
        nn.ConvTranspose2d(16, 20, 2, 2),
    ), (image(192, 384),)


def segformer_b0() -> Example:
    model = from_transformers("segformer", "AutoModelForSemanticSegmentation", num_labels=19)
    return first_output(model), (image(320, 320),)


def fast_scnn() -> Example:
    def bottleneck(a: int, b: int, stride: int) -> nn.Module:
        layers = (
            unit(a, 6 * a, 1),
            unit(6 * a, 6 * a, 3, stride, groups=6 * a),
            unit(6 * a, b, 1, act=nn.Identity),
        )
        return residual(*layers) if (a, stride) == (b, 1) else chain(*layers)

    def forward(net: Any, x: Tensor) -> Tensor:
        fine = net.stem(x)
        coarse = net.context(fine)
        pyramid = torch.cat([coarse, *[resize(pool(coarse), coarse) for pool in net.pools]], 1)
        fused = net.fine(fine) + net.coarse(resize(net.mix(pyramid), fine))
        return resize(net.head(fused.relu()), x)

    plan = ((64, 64, 2), (64, 64, 1), (64, 96, 2), (96, 96, 1), (96, 128, 1), (128, 128, 1))
    net = Net(
        forward,
        stem=chain(unit(3, 32, 3, 2), separable(32, 48, 3, 2), separable(48, 64, 3, 2)),
        context=chain(*[bottleneck(*each) for each in plan]),
        pools=[chain(nn.AdaptiveAvgPool2d(n), unit(128, 32, 1)) for n in (1, 2, 3, 6)],
        mix=unit(256, 128, 1),
        fine=conv(64, 128, 1),
        coarse=chain(unit(128, 128, 3, 1, 4, groups=128), conv(128, 128, 1)),
        head=chain(separable(128, 128), separable(128, 128), conv(128, 19, 1)),
    )
    return net, (image(384, 768),)


def u2net_small() -> Example:
    """A U of small Us, for removing backgrounds."""

    def nested(make: Any, depth: int, first: int, width: int) -> nn.Module:
        down = [chain(nn.MaxPool2d(2, ceil_mode=True), make(width, i)) for i in range(1, depth)]
        up: list[nn.Module] = [nn.Upsample(scale_factor=2, mode="bilinear") for _ in down]
        return u_shape(
            [make(first, 0), *down], up, [make(2 * width, i) for i in range(depth - 1)[::-1]]
        )

    def small_u(a: int, level: int) -> nn.Module:
        inner = nested(
            lambda c, i: unit(c, 16, 3, 1, 2 if i == 3 - level else 1), 4 - level, 64, 16
        )
        return chain(unit(a, 64), residual(inner, unit(16, 64)))

    return chain(nested(small_u, 3, 3, 64), conv(64, 1), nn.Sigmoid()), (image(160, 160),)
