"""Super-resolution, denoising, style transfer and image generation."""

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
    first_output,
    from_transformers,
    gated,
    image,
    mlp,
    residual,
    u_shape,
)


def upscaler() -> Example:
    """A compact super-resolution network, with reflection padding and PReLU."""
    layers = []
    for a, b in pairwise((3, 32, 32, 32, 32, 32, 32)):
        layers += [conv(a, b, padding_mode="reflect"), nn.PReLU(b)]
    body = chain(*layers, conv(32, 48), nn.PixelShuffle(4))
    net = Net(lambda net, x: net.body(x) + F.interpolate(x, scale_factor=4.0), body=body)
    return net, (image(180, 240),)


def fast_style() -> Example:
    """Johnson's style network at half width."""

    def layer(a: int, b: int, size: int, stride: int = 1, act: Activation = nn.ReLU) -> nn.Module:
        padded = conv(a, b, size, stride, padding_mode="reflect")
        return chain(padded, nn.InstanceNorm2d(b, affine=True), act())

    return chain(
        layer(3, 16, 9),
        layer(16, 32, 3, 2),
        layer(32, 64, 3, 2),
        *[residual(layer(64, 64, 3), layer(64, 64, 3, act=nn.Identity)) for _ in range(5)],
        *[chain(nn.Upsample(scale_factor=2), layer(c, c // 2, 3)) for c in (64, 32)],
        conv(16, 3, 9, padding_mode="reflect"),
    ), (image(256, 256),)


def imdn() -> Example:
    """Super-resolution that sets a quarter of the channels aside after each layer."""

    def distil(net: Any, x: Tensor) -> Any:
        kept, rest = [], x
        for layer in net.layers:
            part, rest = F.leaky_relu(layer(rest), 0.05).split([16, 48], 1)
            kept.append(part)
        y = torch.cat([*kept, net.last(rest)], 1)
        contrast = y.std((2, 3), keepdim=True) + y.mean((2, 3), keepdim=True)
        return x + net.mix(y * net.gate(contrast))

    blocks = [
        Net(
            distil,
            layers=[conv(c, 64) for c in (64, 48, 48)],
            last=conv(48, 16),
            mix=conv(64, 64, 1),
            gate=chain(conv(64, 4, 1), nn.ReLU(), conv(4, 64, 1), nn.Sigmoid()),
        )
        for _ in range(4)
    ]
    return chain(conv(3, 64), residual(*blocks, conv(64, 64)), conv(64, 12), nn.PixelShuffle(2)), (
        image(96, 128),
    )


def channel_norm(width: int) -> nn.Module:
    return Net(
        lambda net, x: net.norm(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2), norm=nn.LayerNorm(width)
    )


def nafnet() -> Example:
    def halves() -> nn.Module:
        return apply(lambda x: torch.mul(*x.chunk(2, 1)))

    def block(c: int) -> nn.Module:
        attention = gated(nn.AdaptiveAvgPool2d(1), conv(c, c, 1))
        spatial = conv(c, 2 * c, 1), conv(2 * c, 2 * c, groups=2 * c), halves(), attention
        return chain(
            residual(channel_norm(c), *spatial, conv(c, c, 1)),
            residual(channel_norm(c), conv(c, 2 * c, 1), halves(), conv(c, c, 1)),
        )

    body = chain(block(128), block(128))
    for c in (64, 32, 16):
        inner = residual(nn.Conv2d(c, 2 * c, 2, 2), body, conv(2 * c, 4 * c, 1), nn.PixelShuffle(2))
        body = chain(block(c), inner, block(c))
    return residual(conv(3, 16), body, conv(16, 3)), (image(256, 256),)


def fsrcnn() -> Example:
    layers = []
    for a, b, size in ((1, 56, 5), (56, 12, 1), *[(12, 12, 3)] * 4, (12, 56, 1)):
        layers += [conv(a, b, size), nn.PReLU(b)]
    return chain(*layers, nn.ConvTranspose2d(56, 1, 9, 3, 4, 2)), (image(180, 320, 1),)


def pix2pix() -> Example:
    widths = (32, 64, 128, 256, 256, 256)
    down = [
        chain(nn.LeakyReLU(0.2), nn.Conv2d(a, b, 4, 2, 1), nn.InstanceNorm2d(b))
        for a, b in pairwise(widths)
    ]
    up = [
        chain(nn.ReLU(), nn.ConvTranspose2d(a, b, 4, 2, 1), nn.InstanceNorm2d(b))
        for a, b in ((256, 256), (512, 256), (512, 128), (256, 64), (128, 32))
    ]
    body = u_shape([nn.Conv2d(3, 32, 4, 2, 1), *down], up, [nn.Identity() for _ in up])
    return chain(body, nn.ReLU(), nn.ConvTranspose2d(64, 3, 4, 2, 1), nn.Tanh()), (image(256, 256),)


def diffusion_unet() -> Example:
    """One denoising step, with group norms, a time embedding and attention at the bottom."""

    def normed(a: int, b: int) -> nn.Module:
        return chain(nn.GroupNorm(16, a), nn.SiLU(), conv(a, b))

    def block(a: int, b: int) -> nn.Module:
        return Net(
            lambda net, x, t: net.skip(x) + net.second(net.first(x) + net.time(t)[..., None, None]),
            first=normed(a, b),
            second=normed(b, b),
            time=nn.Linear(256, b),
            skip=nn.Identity() if a == b else conv(a, b, 1),
        )

    def forward(net: Any, x: Tensor, step: Tensor) -> Any:
        angles = step[:, None] * net.rates
        time = F.silu(net.time(torch.cat([angles.sin(), angles.cos()], 1)))
        x, skips = net.stem(x), []
        for layer, shrink in zip(net.down, net.shrink, strict=True):
            skips.append(layer(x, time))
            x = shrink(skips[-1])
        x = net.middle(x, time)
        tokens = net.norm(x).flatten(2).mT
        x = x + net.attention(tokens, tokens, tokens, need_weights=False)[0].mT.reshape(x.shape)
        for layer in net.up:
            x = layer(torch.cat([F.interpolate(x, scale_factor=2.0), skips.pop()], 1), time)
        return net.head(x)

    net = Net(
        forward,
        rates=torch.logspace(0, -4, 32),
        time=mlp(64, 256, 256, act=nn.SiLU),
        stem=conv(4, 64),
        down=[block(64, 64), block(64, 128)],
        shrink=[conv(c, c, 3, 2) for c in (64, 128)],
        middle=block(128, 192),
        norm=nn.GroupNorm(16, 192),
        attention=nn.MultiheadAttention(192, 4, batch_first=True),
        up=[block(320, 128), block(192, 64)],
        head=normed(64, 4),
    )
    return net, (image(64, 64, 4), torch.tensor([37.0]))


def swin2sr() -> Example:
    model = from_transformers(
        "swin2sr",
        "AutoModelForImageToImage",
        embed_dim=60,
        depths=[2, 2],
        num_heads=[6, 6],
        upsampler="pixelshuffledirect",
    )
    return first_output(model), (image(64, 64),)


def restormer() -> Example:
    """Attention between channels, and gated depthwise feed-forward layers."""

    def attend(x: Tensor) -> Tensor:
        q, k, v = x.reshape(1, 3, 2, x.shape[1] // 6, -1).unbind(1)
        scores = F.normalize(q, dim=-1) @ F.normalize(k, dim=-1).mT
        return ((8 * scores).softmax(-1) @ v).reshape(1, -1, *x.shape[2:])

    def gate(x: Tensor) -> Tensor:
        a, b = x.chunk(2, 1)
        return F.gelu(a) * b

    def block(c: int) -> nn.Module:
        return chain(
            *[
                residual(
                    channel_norm(c),
                    conv(c, wide, 1),
                    conv(wide, wide, groups=wide),
                    apply(mix),
                    conv(narrow, c, 1),
                )
                for wide, mix, narrow in ((3 * c, attend, c), (4 * c, gate, 2 * c))
            ]
        )

    body = u_shape(
        [
            chain(conv(3, 24), block(24)),
            *[chain(conv(c, c // 2), nn.PixelUnshuffle(2), block(2 * c)) for c in (24, 48)],
        ],
        [chain(conv(c, 2 * c), nn.PixelShuffle(2)) for c in (96, 48)],
        [chain(conv(2 * c, c, 1), block(c)) for c in (48, 24)],
    )
    return residual(body, conv(24, 3)), (image(128, 128),)
