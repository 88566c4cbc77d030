"""Values with the structure that real inputs and weights have, and that noise hides.

Each function takes a shape and draws from PyTorch's generator.
"""

import torch


def noise(shape):
    return torch.randn(shape)


def _below(count):
    return int(torch.randint(count, ()))


def _box(shape):
    """True within a box over the last two dimensions."""
    inside = torch.zeros(shape, dtype=torch.bool)
    starts = [(_below(size), size) for size in shape[-2:]]
    inside[(..., *(slice(start, start + 1 + _below(size)) for start, size in starts))] = True
    return inside


def _along(shape, dim):
    """A shape that broadcasts to this one, and varies along one dimension."""
    return [size if d == dim % len(shape) else 1 for d, size in enumerate(shape)]


def mask(shape):
    return (~_box(shape)).float()


def speckled_mask(shape):
    return (torch.rand(shape) < torch.rand(())).float()


def hole(shape):
    return noise(shape) * mask(shape)


def patch(shape):
    return noise(shape) * _box(shape)


def one_hot(shape):
    scores = noise(shape)
    return (scores == scores.amax(_below(len(shape)), keepdim=True)).float()


def sparse(shape):
    return noise(shape) * (torch.rand(shape) < 10 ** -(0.3 + 3 * torch.rand(())))


def constant(shape):
    return torch.full(shape, float(noise(()) * 100))


def constant_rows(shape):
    return (noise((*shape[:-1], 1)) * 100).expand(shape).contiguous()


def pixel_levels(shape):
    return torch.randint(256, shape).float()


def outlier(shape):
    """One element, or a line of them along dimension 1, as a pixel's channels are."""
    x, index = noise(shape), [_below(size) for size in shape]
    if len(shape) > 2 and _below(2):
        index[1] = slice(None)
    x[tuple(index)] = 10.0 ** (2 + _below(9))
    return x


def wide_range(shape):
    """Magnitudes over a range of 1e12, element by element or along one dimension."""
    varied = _along(shape, _below(len(shape))) if _below(3) else shape
    return noise(shape) * 10 ** (12 * torch.rand(varied) - 6)


def large_mean(shape):
    return noise(shape) + 10.0 ** (1 + _below(4))


def one_dense_channel(shape):
    """It hides the structure of the others from a test that looks at all channels together."""
    x = (hole, outlier)[_below(2)](shape)
    channel = x.select(min(1, len(shape) - 1), 0)
    channel.copy_(noise(channel.shape) * 1e6)
    return x


INPUTS = [
    *(noise, mask, speckled_mask, hole, patch, one_hot, sparse, constant, constant_rows),
    *(pixel_levels, outlier, wide_range, large_mean, one_dense_channel),
]


def trained(shape):
    return noise(shape) / (torch.Size(shape[1:]).numel() ** 0.5)


def small_integers(shape):
    return torch.randint(-3, 4, shape).float()


def one_counting_filter(shape):
    weight = trained(shape)
    weight[_below(shape[0])] = 1
    return weight


def pruned(shape):
    return trained(shape) * (torch.rand(shape) < 0.3)


def masked_taps(shape):
    """As in a causal filter."""
    taps = torch.arange(torch.Size(shape[2:]).numel()).reshape(shape[2:])
    return trained(shape) * (taps <= taps.numel() // 2)


def faint_taps(shape):
    return trained(shape) * 10 ** (-6 * torch.rand(shape[2:]))


def blocks(shape):
    """Each half of the filters reads its own half of the channels, or almost only that."""
    weight, leak = trained(shape), (0, 1e-6, 1e-3, 0.1)[_below(4)]
    weight[: shape[0] // 2, : shape[1] // 2] *= leak
    weight[shape[0] // 2 :, shape[1] // 2 :] *= leak
    return weight


def dead_first_channel(shape):
    weight = trained(shape)
    weight[:, 0] *= (0, 1e-6)[_below(2)]
    return weight


def scaled_lines(shape):
    return trained(shape) * 10 ** (6 * torch.rand(_along(shape, _below(2))) - 3)


def nearly_identity(shape):
    weight = trained(shape) * 10.0 ** -_below(5)
    for i in range(min(shape[:2])):
        weight[(i, i, *(size // 2 for size in shape[2:]))] += 1
    return weight


def positive(shape):
    return trained(shape).abs()


WEIGHTS = [
    *(trained, torch.ones, small_integers, one_counting_filter, pruned, masked_taps, faint_taps),
    *(blocks, dead_first_channel, scaled_lines, nearly_identity, positive),
]
