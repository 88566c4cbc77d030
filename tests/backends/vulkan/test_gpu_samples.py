"""Replays the calls of PyTorch's own samples on the GPU, and counts those that ran there.

A seed picks the operators and their calls. `--all-samples` takes every operator, with as large a
share of its calls as tests/conformance takes by default.
"""

import collections
import random
import sys
from functools import partial
from pathlib import Path

import torch

import gpu_calls
import gpu_harness
from conformance import samples
from conformance.overloads import family, registry
from harness import channels_last

sys.path.append(str(Path(__file__).parents[2] / "conformance"))
from comparison import Replay, on_tensors, tensors

FAMILIES = """
    abs acos acosh add amax amin any argmax argmin asin asinh atan atan2 atanh bitwise_and
    bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor ceil clamp copysign
    cos cosh cumsum div elu eq erf exp exp2 expm1 floor floor_divide fmax fmin fmod ge gelu glu gt
    hardsigmoid hardswish hardtanh hypot isinf isnan le leaky_relu log log10 log1p log2 logical_and
    logical_not logical_or logical_xor lt masked_fill max maximum mean min minimum mul ne neg pow
    prod reciprocal relu remainder round rsqrt rsub sigmoid sign silu sin sinh sqrt sub sum tan tanh
    trunc var var_mean where

    log_softmax softmax native_batch_norm native_group_norm native_layer_norm

    adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool2d adaptive_max_pool3d avg_pool2d
    avg_pool3d max_pool2d_with_indices max_pool3d_with_indices upsample_bicubic2d
    upsample_bilinear2d upsample_linear1d upsample_nearest1d upsample_nearest2d upsample_nearest3d
    upsample_nearest_exact1d upsample_nearest_exact2d upsample_nearest_exact3d upsample_trilinear3d

    cat constant_pad_nd diagonal_scatter flip pixel_shuffle pixel_unshuffle reflection_pad1d
    reflection_pad2d reflection_pad3d repeat replication_pad1d replication_pad2d replication_pad3d
    roll select_scatter slice_scatter stack tril

    addmm bmm convolution mm
"""
ON_CPU = ["aten::round.decimals_out", "aten::_native_batch_norm_legit.out"]
NAMES = [
    name
    for name in registry()
    if name.startswith("aten::") and family(name) in FAMILIES.split() and name not in ON_CPU
]
SEEDED = random.Random(0).sample(NAMES, 30)
DTYPES = [torch.bool, torch.uint8, torch.int32, torch.int64, torch.float16, torch.bfloat16]
DTYPES += [torch.float32]


class OnGpu:
    """Stands in for an overload, whose calls it runs as files."""

    def __init__(self, overload):
        self.overload, self.eager = overload, overload.eager
        self.places = collections.Counter()

    def wick(self, arguments, _):
        call = self.overload.op, self.overload.positional(arguments), self.eager(arguments)
        batch = gpu_calls.Batch([call], 1 if family(self.overload.name) == "convolution" else 99)
        device = gpu_harness.devices()[self.places.total() % 2]
        (outputs,) = batch.run(device)
        self.places["left to the CPU" if batch.cpu_steps(device) else "ran on the GPU"] += 1
        return outputs


def has_work(overload, arguments):
    try:
        outputs = overload.eager(arguments)
    except (RuntimeError, IndexError, ValueError, TypeError):
        return False
    return outputs[0].numel() > 0 and all(x.numel() > 0 for x in tensors(arguments)[:1])


def calls_of(overload, takes_all):
    """Each is (entry, dtype, arguments), first of an entry's usual dtype and then of the others."""
    pick, usual, others = random.Random(overload.name), [], []
    for info in samples.entries_of(overload):
        dtypes = [each for each in DTYPES if each in info.supported_dtypes("cpu")]
        dtypes = dtypes if takes_all else [pick.choice(dtypes)]
        for dtype in dict.fromkeys([samples.usual_dtype(info), *dtypes]):
            is_usual = dtype == samples.usual_dtype(info)
            share = samples.USUAL_SHARE if is_usual else samples.OTHER_SHARE
            found = samples.calls(overload, info, dtype, share)
            found = [(info, dtype, each) for each in found if has_work(overload, each)]
            (usual if is_usual else others).extend(found)
    if takes_all:
        return usual + others
    return pick.sample(usual, min(len(usual), 2)) + pick.sample(others, min(len(others), 1))


def laid_out(x, is_last):
    return channels_last(x) if is_last and x.dim() > 2 else x.contiguous()


def pytest_generate_tests(metafunc):
    metafunc.parametrize("name", NAMES if metafunc.config.getoption("all_samples") else SEEDED)


@torch.inference_mode()
def test_samples(name, request, record_property):
    replay = Replay(name)
    calls = calls_of(replay.overload, request.config.getoption("all_samples"))
    replay.overload = on_gpu = OnGpu(replay.overload)
    for index, (replay.info, replay.dtype, arguments) in enumerate(calls):
        moved = on_tensors(partial(laid_out, is_last=index % 3 == 1), arguments)
        replay.compare(moved, on_gpu.eager(arguments))
    replay.counts = collections.Counter(
        {f"{outcome} with a GPU": count for outcome, count in replay.counts.items()}
    )
    replay.counts += on_gpu.places
    replay.finish(record_property)
    assert on_gpu.places["ran on the GPU"] > 0, on_gpu.places
