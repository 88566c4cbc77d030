"""Runs many single calls of operators on a GPU as one file, which is written without an export."""

import torch
from torch.utils._pytree import tree_leaves

import gpu_harness
import one_call
import wick
from harness import assert_close, to_torch


class Batch:
    """Calls of out overloads, each as (op, arguments, eager's outputs)."""

    def __init__(self, calls, input_limit=2**31):
        writer = one_call.Writer(input_limit)
        for op, args, expected in calls:
            one_call.add_call(writer, op, args, expected)
        self.source = writer.serialize()
        self.inputs = writer.inputs
        self.counts = [len(tree_leaves(expected)) for _, _, expected in calls]

    def run(self, device):
        """The outputs of each call."""
        outputs = map(to_torch, wick.load(self.source, device=device).run(*self.inputs))
        return [[next(outputs) for _ in range(count)] for count in self.counts]

    def cpu_steps(self, device=None):
        return gpu_harness.cpu_steps(
            self.source, *self.inputs, device=device or gpu_harness.device()
        )


def check(calls, devices=None, **tolerances):
    """Compares each (out overload, *arguments) with eager. All must run on the GPU."""
    calls = [(op, args, op.overloadpacket(*args)) for op, *args in calls]
    calls = [(op, one_call.positional(op, args, {}), expected) for op, args, expected in calls]
    batch = Batch(calls)
    for device in devices or [gpu_harness.device()]:
        for (op, args, expected), actual in zip(calls, batch.run(device), strict=True):
            brief = [(x.dtype, *x.shape) if torch.is_tensor(x) else x for x in args]
            assert_close(actual, expected, f"of {op}{brief}", **tolerances)
    assert batch.cpu_steps() == []


def check_exact(calls, devices=None):
    check(calls, devices, rtol=0, atol=0)
