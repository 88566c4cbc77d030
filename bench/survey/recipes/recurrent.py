"""Recurrent models, and streaming ones that take their state and return the next."""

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
    image,
    mlp,
    residual,
    resize,
    separable,
    stages,
    unit,
)


def outputs_of(recurrent: nn.Module) -> nn.Module:
    return Net(lambda net, x: net.recurrent(x)[0], recurrent=recurrent)


def lstm_tagger() -> Example:
    """Two layers, which the exporter unrolls over the frames."""
    body = outputs_of(nn.LSTM(64, 256, 2, batch_first=True))
    return chain(body, nn.Linear(256, 48)), (torch.randn(1, 20, 64),)


def gru_denoiser() -> Example:
    """One frame of a noise suppressor like NSNet2."""

    def forward(net: Any, spectrum: Tensor, state: Tensor) -> Any:
        x, state = net.gru(net.stem(spectrum), state)
        return spectrum * net.gains(x).sigmoid(), state

    net = Net(
        forward, stem=nn.Linear(257, 400), gru=nn.GRU(400, 400, 2), gains=mlp(400, 600, 600, 257)
    )
    return net, (torch.randn(1, 1, 257), torch.randn(2, 1, 400).tanh())


def crnn_ocr() -> Example:
    """Reads a line of text with convolutions and a bidirectional LSTM."""
    plan = ((1, 32, (2, 2)), (32, 64, (2, 2)), (64, 128, (2, 1)), (128, 256, (4, 1)))
    layers = [chain(unit(a, b), nn.MaxPool2d(pool)) for a, b, pool in plan]
    reader = outputs_of(nn.LSTM(256, 128, bidirectional=True))
    columns = apply(lambda x: x.squeeze(2).permute(2, 0, 1))
    return chain(*layers, columns, reader, nn.Linear(256, 97), nn.LogSoftmax(2)), (
        image(32, 100, 1),
    )


def conv_gru() -> Example:
    """One frame of video matting, with a recurrent map at each scale."""

    def cell(net: Any, x: Tensor, state: Tensor) -> Any:
        reset, update = net.gates(torch.cat([x, state], 1)).sigmoid().chunk(2, 1)
        return (1 - update) * state + update * net.new(torch.cat([x, reset * state], 1)).tanh()

    def forward(net: Any, frame: Tensor, *states: Tensor) -> Any:
        *skips, x = stages(net.encoder, frame)
        after = []
        for step, merge, state, skip in zip(
            net.cells, net.merge, states, [*skips[::-1], frame], strict=True
        ):
            kept, changing = x.chunk(2, 1)
            after.append(step(changing, state))
            x = merge(torch.cat([resize(torch.cat([kept, after[-1]], 1), skip), skip], 1))
        return net.head(x), *after

    net = Net(
        forward,
        encoder=[unit(3, 16, 3, 2), separable(16, 24, 3, 2), separable(24, 80, 5, 2)],
        cells=[Net(cell, gates=conv(2 * c, 2 * c), new=conv(2 * c, c)) for c in (40, 20, 16)],
        merge=[unit(104, 40), unit(56, 32), unit(35, 16)],
        head=conv(16, 4, 1),
    )
    states = [image(144 // n, 256 // n, c).tanh() for n, c in ((8, 40), (4, 20), (2, 16))]
    return net, (image(144, 256), *states)


def mamba_step() -> Example:
    """One token through selective state-space layers."""

    def layer(net: Any, x: Tensor, window: Tensor, state: Tensor) -> Any:
        inner, gate = net.expand(net.norm(x)).chunk(2, 1)
        window = torch.cat([window[..., 1:], inner[..., None]], 2)
        inner = F.silu(net.filter(window).squeeze(2))
        step, write, read = net.select(inner).split(16, 1)
        step = F.softplus(net.step(step))[..., None]
        state = state * (step * net.decay).exp() + step * write[:, None] * inner[..., None]
        y = (state @ read[..., None]).squeeze(2) + inner
        return x + net.project(y * F.silu(gate)), window, state

    def forward(net: Any, x: Tensor, windows: Tensor, states: Tensor) -> Any:
        after = []
        for each, window, state in zip(net.layers, windows, states, strict=True):
            x, *kept = each(x, window, state)
            after.append(kept)
        return x, *[torch.stack(each) for each in zip(*after, strict=True)]

    layers = [
        Net(
            layer,
            norm=nn.RMSNorm(256),
            expand=nn.Linear(256, 1024),
            filter=nn.Conv1d(512, 512, 4, groups=512),
            select=nn.Linear(512, 48),
            step=nn.Linear(16, 512),
            decay=-4 * torch.rand(512, 16),
            project=nn.Linear(512, 256),
        )
        for _ in range(6)
    ]
    return Net(forward, layers=layers), (
        torch.randn(1, 256),
        torch.randn(6, 1, 512, 4),
        torch.randn(6, 1, 512, 16),
    )


def streaming_encoder() -> Example:
    """Sixteen frames of speech attend to a cache of the 64 before them."""

    def layer(net: Any, x: Tensor, cache: Tensor) -> Any:
        q, *new = net.qkv(net.norm(x)).view(1, 16, 3, 4, 64).permute(2, 0, 3, 1, 4)
        both = torch.cat([cache, torch.stack(new)], 3)
        y = F.scaled_dot_product_attention(q, both[0], both[1]).transpose(1, 2).flatten(2)
        return net.feed(x + net.project(y)), both[:, :, :, 16:]

    def forward(net: Any, x: Tensor, caches: Tensor) -> Any:
        x, after = net.stem(x), []
        for each, cache in zip(net.layers, caches, strict=True):
            x, kept = each(x, cache)
            after.append(kept)
        return x, torch.stack(after)

    layers = [
        Net(
            layer,
            norm=nn.LayerNorm(256),
            qkv=nn.Linear(256, 768),
            project=nn.Linear(256, 256),
            feed=residual(nn.LayerNorm(256), mlp(256, 1024, 256, act=nn.SiLU)),
        )
        for _ in range(6)
    ]
    net = Net(forward, stem=nn.Linear(320, 256), layers=layers)
    return net, (torch.randn(1, 16, 320), torch.randn(6, 2, 1, 4, 64, 64))
