"""Vocoders, codecs, source separation, and recognition of speech and sounds."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bench.survey.layers import (
    Example,
    Net,
    apply,
    chain,
    conv,
    first_output,
    from_transformers,
    gated,
    mlp,
    residual,
    separable,
    stages,
    unit,
)


def hifigan() -> Example:
    """The small generator, V3."""

    def dilated(c: int, size: int, dilations: tuple[int, int]) -> nn.Module:
        return chain(
            *[residual(nn.LeakyReLU(0.1), conv(c, c, size, 1, d, axes=1)) for d in dilations]
        )

    layers = []
    for c, rate in ((128, 8), (64, 8), (32, 4)):
        blocks = [dilated(c, 3, (1, 2)), dilated(c, 5, (2, 6)), dilated(c, 7, (3, 12))]
        layers += [
            nn.LeakyReLU(0.1),
            nn.ConvTranspose1d(2 * c, c, 2 * rate, rate, rate // 2),
            Net(lambda net, x: sum(f(x) for f in net.blocks) / 3, blocks=blocks),
        ]
    head = nn.LeakyReLU(), conv(32, 1, 7, axes=1), nn.Tanh()
    return chain(conv(80, 256, 7, axes=1), *layers, *head), (torch.randn(1, 80, 86),)


def conv_tasnet() -> Example:
    def block(dilation: int) -> nn.Module:
        return residual(
            nn.Conv1d(128, 256, 1),
            nn.PReLU(),
            nn.GroupNorm(1, 256),
            conv(256, 256, 3, 1, dilation, axes=1, groups=256),
            nn.PReLU(),
            nn.GroupNorm(1, 256),
            nn.Conv1d(256, 128, 1),
        )

    def forward(net: Any, x: Tensor) -> Any:
        basis = net.encoder(x).relu()
        return net.decoder(net.masks(basis).view(2, 256, -1) * basis)

    masks = chain(
        nn.GroupNorm(1, 256),
        nn.Conv1d(256, 128, 1),
        *[block(2 ** (i % 6)) for i in range(12)],
        nn.PReLU(),
        nn.Conv1d(128, 512, 1),
        nn.Sigmoid(),
    )
    net = Net(
        forward,
        encoder=nn.Conv1d(1, 256, 16, 8),
        masks=masks,
        decoder=nn.ConvTranspose1d(256, 1, 16, 8),
    )
    return net, (torch.randn(1, 1, 16000),)


def soundstream() -> Example:
    """A codec's encoder and decoder, with causal padding and ELU."""

    def causal(a: int, b: int, size: int, stride: int = 1, dilation: int = 1) -> nn.Module:
        padding = nn.ReflectionPad1d((dilation * (size - 1) + 1 - stride, 0))
        return chain(nn.ELU(), padding, nn.Conv1d(a, b, size, stride, 0, dilation))

    def units(c: int) -> nn.Module:
        return chain(
            *[
                residual(causal(c, c // 2, 3, 1, d), nn.ELU(), nn.Conv1d(c // 2, c, 1))
                for d in (1, 3)
            ]
        )

    plan = ((24, 2), (48, 4), (96, 5), (192, 8))
    return chain(
        conv(1, 24, 7, axes=1),
        *[chain(units(c), causal(c, 2 * c, 2 * rate, rate)) for c, rate in plan],
        causal(384, 64, 7),
        causal(64, 384, 7),
        *[
            chain(nn.ELU(), nn.ConvTranspose1d(2 * c, c, 2 * rate, rate), units(c))
            for c, rate in plan[::-1]
        ],
        causal(24, 1, 7),
    ), (torch.randn(1, 1, 16000),)


def conformer() -> Example:
    model = from_transformers(
        "wav2vec2-bert",
        hidden_size=144,
        num_attention_heads=4,
        intermediate_size=576,
        num_hidden_layers=6,
        apply_spec_augment=False,
    )
    return first_output(model), (torch.randn(1, 250, 160),)


def quartznet() -> Example:
    """Depthwise filters of 33 to 87 taps over time."""

    def layer(a: int, b: int, size: int, stride: int = 1, dilation: int = 1) -> nn.Module:
        return chain(conv(a, a, size, stride, dilation, axes=1, groups=a), unit(a, b, 1, axes=1))

    blocks = [
        Net(
            lambda net, x: (net.body(x) + net.skip(x)).relu(),
            body=chain(layer(a, b, size), layer(b, b, size), layer(b, b, size)),
            skip=unit(a, b, 1, axes=1, act=nn.Identity),
        )
        for a, b, size in (
            (256, 256, 33),
            (256, 256, 39),
            (256, 512, 51),
            (512, 512, 63),
            (512, 512, 75),
        )
    ]
    head = (
        layer(512, 512, 87, 1, 2),
        unit(512, 1024, 1, axes=1),
        nn.Conv1d(1024, 29, 1),
        nn.LogSoftmax(1),
    )
    return chain(layer(64, 256, 33, 2), *blocks, *head), (torch.randn(1, 64, 500),)


def ecapa_tdnn() -> Example:
    """Speaker embeddings, by attentive statistics over time."""

    def layer(a: int, b: int, size: int = 1, dilation: int = 1) -> nn.Module:
        return chain(conv(a, b, size, 1, dilation, axes=1), nn.ReLU(), nn.BatchNorm1d(b))

    def scales(net: Any, x: Tensor) -> Tensor:
        parts = list(x.chunk(8, 1))
        for i, each in enumerate(net.layers, 1):
            parts[i] = each(parts[i] + parts[i - 1])
        return torch.cat(parts, 1)

    def block(dilation: int) -> nn.Module:
        excite = gated(
            nn.AdaptiveAvgPool1d(1),
            nn.Conv1d(512, 128, 1),
            nn.ReLU(),
            nn.Conv1d(128, 512, 1),
            nn.Sigmoid(),
        )
        middle = Net(scales, layers=[layer(64, 64, 3, dilation) for _ in range(7)])
        return residual(layer(512, 512), middle, layer(512, 512), excite)

    def forward(net: Any, x: Tensor) -> Any:
        x = net.mix(torch.cat(stages(net.blocks, net.stem(x)), 1))
        weights = net.attention(x).softmax(2)
        mean = (weights * x).sum(2, keepdim=True)
        spread = (weights * (x - mean).square()).sum(2).clamp(min=1e-4).sqrt()
        return net.head(torch.cat([mean.squeeze(2), spread], 1))

    net = Net(
        forward,
        stem=layer(80, 512, 5),
        blocks=[block(d) for d in (2, 3, 4)],
        mix=layer(1536, 1536),
        attention=chain(layer(1536, 128), nn.Tanh(), nn.Conv1d(128, 1536, 1)),
        head=nn.Linear(3072, 192),
    )
    return net, (torch.randn(1, 80, 200),)


def fourier_basis(size: int) -> Tensor:
    """The filters of a windowed Fourier transform: the cosines, then the sines."""
    angles = (
        torch.outer(torch.arange(size // 2 + 1), torch.arange(size)) % size * (2 * torch.pi / size)
    )
    return (torch.cat([angles.cos(), -angles.sin()]) * torch.hann_window(size))[:, None]


def yamnet() -> Example:
    """From samples to classes of sounds, with the spectrogram inside the model."""

    def forward(net: Any, x: Tensor) -> Any:
        real, imaginary = F.conv1d(F.pad(x, (256, 256), "reflect"), net.basis, stride=160).chunk(
            2, 1
        )
        bands = (real.square() + imaginary.square()).sqrt().mT @ net.bands
        return net.body((bands + 1e-3).log()[:, None] - 3)

    widths = (32, 64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024)
    layers = [separable(a, b, 3, 2 if 64 <= a < b else 1) for a, b in pairwise(widths)]
    body = chain(
        unit(1, 32, 3, 2), *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(1024, 521)
    )
    triangles = (1 - (torch.arange(257)[:, None] / 4 - torch.arange(64)).abs()).relu()
    return Net(forward, basis=fourier_basis(512), bands=triangles, body=body), (
        torch.randn(1, 1, 15200),
    )


def vocos() -> Example:
    """A vocoder that predicts a spectrum, and inverts it by a transposed convolution."""

    def block() -> nn.Module:
        swap = apply(lambda x: x.mT)
        return residual(
            swap,
            conv(256, 256, 7, axes=1, groups=256),
            swap,
            nn.LayerNorm(256),
            mlp(256, 768, 256, act=nn.GELU),
        )

    def forward(net: Any, x: Tensor) -> Tensor:
        size, phase = net.body(net.stem(x).mT).mT.chunk(2, 1)
        size = size.exp().clamp(max=100)
        return F.conv_transpose1d(
            torch.cat([size * phase.cos(), size * phase.sin()], 1), net.basis, stride=256
        )

    body = chain(*[block() for _ in range(8)], nn.LayerNorm(256), nn.Linear(256, 1026))
    net = Net(forward, stem=conv(100, 256, 7, axes=1), body=body, basis=fourier_basis(1024))
    return net, (torch.randn(1, 100, 188),)


def moonshine_encoder() -> Example:
    return first_output(from_transformers("moonshine").encoder), (torch.randn(1, 64000),)
