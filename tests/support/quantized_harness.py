"""Quantizes modules, and compares Wick with the converted module in PyTorch eager."""

import copy
import itertools

import numpy as np
import torch
from torch import nn

import harness
from bench import int8_models
from wick.export import register_out_variants

register_out_variants()
decomposed = torch.ops.quantized_decomposed
INT8 = (-128, 127, torch.int8)


def through_int8(x, scale, zero_point=0):
    integers = decomposed.quantize_per_tensor(x, scale, zero_point, *INT8)
    return decomposed.dequantize_per_tensor(integers, scale, zero_point, *INT8)


def covering(x):
    """A scale and a zero point for the range of `x`, as an observer gives them."""
    low, high = min(x.min().item(), 0), max(x.max().item(), 1e-3)
    scale = float(np.float32((high - low) / 255))
    return scale, -128 - round(low / scale)


class Int8Weights(nn.Module):
    """A linear layer or a convolution as the quantizer converts it. Its bias stays float."""

    def __init__(self, layer, per_channel=True, integers=None):
        super().__init__()
        weight = layer.weight.detach()
        self.axis = int(getattr(layer, "transposed", False)) if per_channel else None
        largest = weight.abs().max()
        if per_channel:
            largest = weight.abs().transpose(0, self.axis).flatten(1).amax(1)
            self.register_buffer("scales", largest / 127)
            self.register_buffer("zero_points", torch.zeros_like(largest, dtype=torch.int64))
            largest = largest.view(-1, *[1] * (weight.dim() - 1 - self.axis))
        else:
            self.scale = (largest / 127).item()
        integers = (weight / largest * 127).round() if integers is None else integers
        self.register_buffer("integers", integers.to(torch.int8).expand_as(weight).contiguous())
        del layer.weight
        self.layer = layer

    def forward(self, x):
        if self.axis is None:
            weight = decomposed.dequantize_per_tensor(self.integers, self.scale, 0, *INT8)
        else:
            weight = decomposed.dequantize_per_channel(
                self.integers, self.scales, self.zero_points, self.axis, *INT8
            )
        layer = copy.copy(self.layer)
        layer.__dict__["weight"] = weight
        return layer.forward(x)


class Static(nn.Module):
    """A function between int8 inputs and an int8 result, in the form that the quantizer writes.

    It also reaches operators and scales that the quantizer would not choose. Each tensor's scale
    and zero point cover its range unless they are given; with `shared`, all have the first one's.
    """

    def __init__(self, function, *inputs, given=None, result=None, shared=False):
        super().__init__()
        self.function = function
        self.given = given or [covering(inputs[0 if shared else i]) for i in range(len(inputs))]
        with torch.no_grad():
            self.result = result or (self.given[0] if shared else covering(self.real(*inputs)))

    def real(self, *inputs):
        pairs = zip(inputs, self.given, strict=True)
        return self.function(*[through_int8(x, *each) for x, each in pairs])

    def forward(self, *inputs):
        return through_int8(self.real(*inputs), *self.result)


def static(function, *inputs, **options):
    """A case for harness.Cases."""
    return (Static(function, *inputs, **options), *inputs)


def convert(module, *inputs, **config):
    """Runs the XNNPACK quantizer. `config` is get_symmetric_quantization_config's."""
    with torch.no_grad():
        return int8_models.convert(harness.trace(module, inputs), [inputs], **config)


def every_path(source, inputs):
    """Yields a label and the outputs for each ISA, without and with passes.

    Threads never change a byte, and with passes neither does the ISA.
    """
    with_passes = set()
    for isa, optimize in itertools.product(harness.isas(), (False, True)):
        where = f"WICK_CPU={isa}, optimize={optimize}"
        one, two = (
            harness.load(source, isa, threads=n, optimize=optimize).run(*inputs) for n in (1, 2)
        )
        assert [x.tobytes() for x in one] == [x.tobytes() for x in two], f"threads, {where}"
        yield where, one
        if optimize:
            with_passes.add(tuple(x.tobytes() for x in one))
            assert len(with_passes) == 1, f"the bytes are not the first ISA's, {where}"


def assert_within_steps(actual, expected, step, where, steps=1):
    """Most elements must be exact too, or a wrong rounding rule would pass."""
    assert actual.shape == expected.shape, where
    distances = np.rint(np.abs(actual - expected.numpy()) / step)
    assert distances.max() <= steps, f"{distances.max()} steps from eager: {where}"
    assert distances.sum() <= 2 + steps * distances.size / 20, f"too many differ: {where}"


def check_static(module, *inputs, xnnpack=False, names=None, steps=1, also=(), dynamic_shapes=None):
    """Exports a converted module whose outputs are all dequantized int8, and returns the file.

    `steps` is for modules of several layers, where one step's difference can grow.
    """
    path = harness.export(module, *inputs, xnnpack=xnnpack, dynamic_shapes=dynamic_shapes)
    for each in (inputs, *also):
        with torch.no_grad(), _Scales() as scales:
            expected = harness.tree_leaves(module(*each))
        for where, outputs in every_path(path, each):
            labels = names or range(len(expected))
            for name, got, wanted in zip(labels, outputs, expected, strict=True):
                assert_within_steps(got, wanted, scales.of(wanted), f"{name}, {where}", steps)
    return path


def check_static_cases(cases, **options):
    """As `check_static`, for a dict of `static` cases in one export."""
    module = harness.Cases(list(cases.values()))
    return check_static(module, *module.inputs, names=list(cases), **options)


class _Scales(torch.overrides.TorchFunctionMode):
    """Remembers the scale of each tensor that is dequantized."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        if "dequantize_per_tensor" in str(function):
            self.seen.append((result, args[1]))
        return result

    def of(self, tensor):
        return next(scale for result, scale in self.seen if result is tensor)


def with_torchao(module, config):
    """Quantizes the linear layers and embeddings of a module, in place."""
    from torchao.quantization import quantize_
    from torchao.utils import unwrap_tensor_subclass

    whole = nn.Sequential(module).eval()
    quantize_(whole, config, lambda layer, _: isinstance(layer, nn.Linear | nn.Embedding))
    return unwrap_tensor_subclass(whole)  # plain tensors, which the export cache can hash


def is_left_to_kernels(path, *operators):
    """Whether a file calls one of these ATen operators outside its blobs."""
    return any(f"aten::{name}\0".encode() in path.read_bytes() for name in operators)
