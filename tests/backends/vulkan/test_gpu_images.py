"""Pools, resizes, pads and the other operators that move elements, in both layouts."""

import math

import pytest
import torch
from torch.nn import functional as F

import gpu_calls
import gpu_harness
from harness import assert_close, channels_last, sample

aten = torch.ops.aten


def images(*shape):
    x = sample(*shape)
    return [x, channels_last(x)]


def test_max_pools_find_the_first_maximum_or_the_last_nan():
    x = sample(2, 8, 9, 11, dtype=torch.int64).float()
    x[0, 1, 4, 4:6], x[1, 2] = math.nan, -math.inf
    pool = aten.max_pool2d_with_indices.out
    gpu_calls.check_exact(
        [
            (pool, x, [3, 3], [2, 2], [1, 1], [1, 1], True),
            (pool, channels_last(x), [3, 2], [1, 2], [1, 0], [2, 3], False),
            (aten.adaptive_max_pool2d.out, x, [4, 5]),
        ]
    )


def test_pools():
    pools = [
        lambda x: F.max_pool2d(x, 3, 2, 1),
        lambda x: F.max_pool2d(x, 12),
        lambda x: F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
        lambda x: F.avg_pool2d(x, 3, 2, 1, count_include_pad=False),
        lambda x: F.avg_pool2d(x, (2, 3), divisor_override=5),
        lambda x: F.adaptive_avg_pool2d(x, (5, 7)),
        lambda x: F.adaptive_avg_pool2d(x, (1, 2)),
    ]
    inputs = [*images(2, 8, 12, 24), channels_last(sample(1, 8, 12, 24).half())]
    gpu_harness.check_cases([(lambda x: [pool(x) for pool in pools], x) for x in inputs])


def test_resizes():
    calls = []
    for x in images(2, 4, 7, 10):
        calls += [
            (aten.upsample_nearest2d.out, x, [17, 6]),
            (aten._upsample_nearest_exact2d.out, x, [5, 23]),
            (aten.upsample_bilinear2d.out, x, [14, 13], False),
            (aten.upsample_bilinear2d.out, x, [7, 4], True),
            (aten.upsample_bicubic2d.out, x, [9, 21], False),
        ]
    gpu_calls.check(
        [*calls, (aten.upsample_trilinear3d.out, sample(1, 2, 3, 4, 5), [5, 7, 3], True)]
    )


def test_a_linear_resize_keeps_an_infinity_at_the_far_edges():
    x = sample(1, 2, 3, 4)
    x[0, 0, 2, 1], x[0, 1, 1, 3] = math.inf, -math.inf
    gpu_calls.check([(aten.upsample_bilinear2d.out, x, [6, 8], False)])


@pytest.mark.parametrize("taps", [2**13, 2**14])
def test_a_pool_of_a_long_window_reads_all_of_it(taps):
    x = torch.arange(taps + 1.0).reshape(1, 1, -1, 1, 1) // 1024
    args = [x, [taps, 1, 1], [1, 1, 1], [0, 0, 0], False, True, None]
    expected = aten.avg_pool3d(*args)
    batch = gpu_calls.Batch([(aten.avg_pool3d.out, args, expected)])
    assert_close(batch.run(gpu_harness.device())[0], expected)


def test_operators_that_move_elements():
    x, last = images(2, 8, 4, 6)
    flags = sample(3, 5) > 0
    gpu_calls.check_exact(
        [
            (aten.constant_pad_nd.out, last, [2, -1, -1, 3, 1, 0], -math.inf),
            (aten.constant_pad_nd.out, flags, [1, 1], True),
            (aten.reflection_pad2d.out, x.half(), [5, 2, -1, 3]),
            (aten.replication_pad2d.out, last, [7, 0, 1, -2]),
            (aten.repeat.out, flags.long() << 40, [2, 1, 3]),
            (aten.roll.out, last, [-7, 3], [3, 1]),
            (aten.flip.out, x, [1, 3]),
            (aten.pixel_shuffle.out, last, 2),
            (aten.pixel_unshuffle.out, x, 2),
            (aten.stack.out, [flags, ~flags], 1),
            (aten.slice_scatter.out, x, sample(2, 3, 4, 6), 1, 1, 7, 2),
            (aten.select_scatter.out, x, sample(2, 8, 6), 2, -1),
            (aten.tril.out, x, 1),
        ],
        gpu_harness.devices(),
    )


def test_masks_and_positions_of_a_dynamic_length():
    def positions(tokens):
        length = tokens.shape[1]
        steps, is_word = torch.arange(length), tokens != 0
        visible = (steps[None] <= steps[:, None]) & is_word
        mask = torch.full((length, length), -1e9).masked_fill(visible, 0)
        return mask, is_word.cumsum(1) * is_word + 1, torch.arange(0.5, length, 0.25) * 2

    short, long = (sample(1, length, dtype=torch.int64) for length in (5, 12))
    shapes = [{1: torch.export.Dim("length", max=16)}]
    gpu_harness.check(positions, short, also=[(long,)], dynamic_shapes=shapes)
