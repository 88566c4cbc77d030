"""Layers with weights of 4 or 8 bits, and the ways in which files quantize their inputs."""

import functools

import torch
from torch import nn
from torch.nn import functional

import harness
from harness import sample
from quantized_harness import INT8, decomposed

affine = torch.ops.torchao
INTEGER, FLOAT = ["quantize_rows", "blockwise_linear"], ["blockwise_linear"]
FAKE = ["quantize", "dequantize"]


class Weight(nn.Module):
    """Random integers with a scale for each block, unless `integers` are given."""

    def __init__(self, shape, block, bits=8, zeros=False, dtype=torch.int8, integers=None):
        super().__init__()
        low = 0 if dtype == torch.uint8 else -(2 ** (bits - 1))
        grid = [size // each for size, each in zip(shape, block, strict=True)]
        draw = functools.partial(torch.randint, low, low + 2**bits, dtype=dtype)
        middle = torch.full(grid, low + 2 ** (bits - 1), dtype=dtype)
        self.block, self.range = block, (low, low + 2**bits - 1)
        self.register_buffer("integers", draw(shape) if integers is None else integers)
        self.register_buffer("scales", (torch.rand(grid) + 0.5) / 2**bits)
        self.register_buffer("zero_points", draw(grid) if zeros else middle)

    def forward(self):
        return affine.dequantize_affine(
            self.integers,
            self.block,
            self.scales,
            self.zero_points,
            self.integers.dtype,
            *self.range,
        )


def per_block(x, block, dtype=torch.int8):
    ends = torch.iinfo(dtype).min, torch.iinfo(dtype).max
    scale, zero = affine.choose_qparams_affine(
        x, "ASYMMETRIC", block, dtype, *ends, None, torch.float32, dtype
    )
    integers = affine.quantize_affine(x, block, scale, zero, dtype, *ends)
    return affine.dequantize_affine(integers, block, scale, zero, dtype, *ends)


def per_row(x, dtype=torch.int8):
    return per_block(x, [*[1] * (x.dim() - 1), x.shape[-1]], dtype)


def per_image(x):
    return per_block(x, [1, *x.shape[1:]])


def per_token(x):
    """Its scales are doubles, and it adds the zero point before it rounds."""
    both = decomposed.choose_qparams_per_token_asymmetric(x, torch.int8)
    integers = decomposed.quantize_per_token(x, *both, *INT8)
    return decomposed.dequantize_per_token(integers, *both, *INT8, torch.float32)


def per_tensor(x):
    both = decomposed.choose_qparams.tensor(x, -128, 127, 2**-12, torch.int8)
    integers = decomposed.quantize_per_tensor.tensor(x, *both, *INT8)
    return decomposed.dequantize_per_tensor.tensor(integers, *both, *INT8)


def other_scale(x):
    scale, zero = decomposed.choose_qparams.tensor(x, -128, 127, 2**-12, torch.int8)
    integers = decomposed.quantize_per_tensor.tensor(x, scale, zero, *INT8)
    return decomposed.dequantize_per_tensor.tensor(integers, scale * 2, zero, *INT8)


def given(scale, zero):
    def through(x):
        both = x.shape, scale, zero, torch.int8
        return affine.dequantize_affine(affine.quantize_affine(x, *both), *both)

    return through


class Product(nn.Module):
    def __init__(self, weight, prepare=None, function=functional.linear, bias=True):
        super().__init__()
        self.weight, self.prepare, self.function = weight, prepare, function
        has_bias = bias and function is not torch.matmul
        self.biases = nn.ParameterList([sample(weight.integers.shape[0])] * has_bias)

    def forward(self, x):
        return self.function(self.prepare(x) if self.prepare else x, self.weight(), *self.biases)


def linear(shape, outputs, prepare=None, group=None, **options):
    weight = Weight((outputs, shape[-1]), (1, group or shape[-1]), **options)
    return Product(weight, prepare), sample(*shape)


def conv(shape, filter_shape, prepare, bits=8, **options):
    weight = Weight(filter_shape, (1, *filter_shape[1:]), bits)
    function = functional.conv1d if len(shape) == 3 else functional.conv2d
    return Product(weight, prepare, functools.partial(function, **options)), sample(*shape)


def kernels(path, inputs):
    """The steps that multiply or quantize, by short names."""
    names = [name.split("::")[1].split(".")[0] for name in harness.steps(path, *inputs)]
    names = [name.removesuffix("_affine").removesuffix("_per_tensor") for name in names]
    names = ["quantize_rows" if name == "dynamic_quantize" else name for name in names]
    return [x for x in names if not x.startswith(("choose", "layout", "pad", "mul", "elementwise"))]
