"""Video and volumes."""

from itertools import pairwise

import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional as F

from bench.survey.layers import (
    Example,
    apply,
    chain,
    conv,
    first_output,
    from_transformers,
    gated,
    residual,
    u_shape,
    unit,
)


def pooled_classes(width: int, classes: int) -> nn.Module:
    return chain(apply(lambda x: x.mean((2, 3, 4))), nn.Linear(width, classes))


def gesture_3d() -> Example:
    """Dense and depthwise convolutions over three axes, in turn."""
    layers = [
        chain(unit(a, b, 3, (time, 2, 2), axes=3), unit(b, b, groups=b, axes=3))
        for a, b, time in ((3, 16, 1), (16, 40, 1), (40, 80, 2), (80, 128, 1))
    ]
    return chain(*layers, pooled_classes(128, 27)), (torch.randn(1, 3, 12, 96, 96),)


def unet_3d() -> Example:
    def layer(a: int, b: int, stride: int = 1) -> nn.Module:
        return chain(
            conv(a, b, 3, stride, axes=3), nn.InstanceNorm3d(b, affine=True), nn.LeakyReLU()
        )

    body = u_shape(
        [layer(1, 8), *[chain(layer(c, 2 * c, 2), layer(2 * c, 2 * c)) for c in (8, 16, 32)]],
        [nn.ConvTranspose3d(2 * c, c, 2, 2) for c in (32, 16, 8)],
        [layer(2 * c, c) for c in (32, 16, 8)],
    )
    return chain(body, conv(8, 4, 1, axes=3)), (torch.randn(1, 1, 32, 48, 48),)


def r2plus1d() -> Example:
    """Each filter is split into one over space and one over time."""

    def split(a: int, b: int, stride: int = 1) -> nn.Module:
        middle = 27 * a * b // (9 * a + 3 * b)
        return chain(
            unit(a, middle, (1, 3, 3), (1, stride, stride)),
            unit(middle, b, (3, 1, 1), (stride, 1, 1)),
        )

    stem = unit(3, 23, (1, 7, 7), (1, 2, 2)), unit(23, 24, (3, 1, 1))
    layers = [chain(split(c, 2 * c, 2), residual(split(2 * c, 2 * c))) for c in (24, 48, 96)]
    return chain(*stem, *layers, pooled_classes(192, 101)), (torch.randn(1, 3, 8, 96, 96),)


def x3d() -> Example:
    """X3D-XS with fewer blocks."""

    def layers(a: int, b: int, stride: int) -> nn.Module:
        c = b * 9 // 4
        squeeze = apply(lambda x: x.mean((2, 3, 4), keepdim=True))
        return chain(
            unit(a, c, 1, axes=3),
            unit(c, c, 3, (1, stride, stride), axes=3, groups=c, act=nn.Identity),
            gated(squeeze, conv(c, 8, 1, axes=3), nn.ReLU(), conv(8, c, 1, axes=3), nn.Sigmoid()),
            nn.SiLU(),
            unit(c, b, 1, axes=3, act=nn.Identity),
        )

    stem = conv(3, 24, (1, 3, 3), (1, 2, 2)), unit(24, 24, (5, 1, 1), groups=24)
    blocks = [
        chain(layers(a, b, 2), residual(layers(b, b, 1)), nn.ReLU())
        for a, b in pairwise((24, 24, 48, 96, 192))
    ]
    return chain(*stem, *blocks, unit(192, 432, 1, axes=3), pooled_classes(432, 400)), (
        torch.randn(1, 3, 4, 160, 160),
    )


def timesformer_tiny() -> Example:
    model = from_transformers(
        "timesformer",
        "AutoModelForVideoClassification",
        image_size=128,
        num_frames=8,
        hidden_size=192,
        num_attention_heads=3,
        intermediate_size=768,
        num_hidden_layers=4,
        num_labels=174,
    )
    return first_output(model), (torch.randn(1, 8, 3, 128, 128),)


def temporal_shift() -> Example:
    """A network for images that moves some channels to the next frame and the one before."""

    def shift(x: Tensor) -> Tensor:
        n = x.shape[1] // 8
        earlier = F.pad(x[1:, :n], (0, 0, 0, 0, 0, 0, 0, 1))
        later = F.pad(x[:-1, n : 2 * n], (0, 0, 0, 0, 0, 0, 1, 0))
        return torch.cat([earlier, later, x[:, 2 * n :]], 1)

    model = torchvision.models.mnasnet0_5(num_classes=27)
    for layer in list(model.modules()):
        if getattr(layer, "apply_residual", False):
            layer.layers.insert(0, apply(shift))
    return chain(model, apply(lambda x: x.mean(0))), (torch.randn(8, 3, 160, 160),)
