"""The numerical contract in layers whose weights have 4 or 8 bits, on structured values.

Each element is judged against float64, by the terms that eager sums for it.
"""

import functools
import itertools
import math
from collections import Counter

import pytest
import torch
from torch import nn
from torch.nn import functional
from torchao import quantization as ao

import harness
from bench import int8_models
from blockwise_models import (
    FAKE,
    FLOAT,
    INTEGER,
    Product,
    Weight,
    kernels,
    per_image,
    per_row,
    per_tensor,
    per_token,
)
from harness import Cases, sample, to_torch
from quantized_harness import INT8, check_static, convert, decomposed, every_path, with_torchao

each_file = pytest.mark.parametrize("xnnpack", [False, True], ids=["plain", "xnnpack"])
DEPTH, MOST_ROWS = 256, 150


def structured_rows(count, depth, first=0):
    """Rows that take turns at each kind of value."""
    at = torch.arange(depth)

    def one(value, rest):
        return torch.where(at == torch.randint(depth, ()), value, rest)

    kinds = [
        lambda: one(1.0, 0.0),
        lambda: (sample(depth) > 0).float(),
        lambda: sample(depth) * (torch.rand(depth) < 0.05),
        lambda: one(300.0, sample(depth)),
        lambda: one(-1e10, sample(depth)),
        lambda: one(math.nan, sample(depth)),
        lambda: sample(depth) * 1e-8,
        lambda: sample(1).expand(depth),
        lambda: one(math.inf, sample(depth)),
        lambda: torch.randint(256, (depth,)).float(),
        lambda: sample(depth) * 10 ** (torch.rand(depth) * 12 - 6),
        lambda: torch.zeros(depth),
        lambda: sample(depth).relu(),
        lambda: one(-math.inf, 0.0),
        lambda: -sample(depth).abs() - 5,
        lambda: sample(depth) * (at < 32),
        lambda: sample(depth) * 1e-30,
        lambda: sample(depth) * 1e-37,
        lambda: sample(depth) * 4e36,
        lambda: sample(depth),
    ]
    return torch.stack([kinds[(first + i) % len(kinds)]() for i in range(count)])


def structured_weight(shape, group, bits, **options):
    """Its outputs take turns too. A blob holds its scales exactly."""
    weight = Weight(shape, (1, group) if group else (1, *shape[1:]), bits, **options)
    integers, scales = weight.integers.flatten(1), weight.scales.flatten(1)
    nothing = weight.zero_points.flatten(1).repeat_interleave(group or integers.shape[1], 1)
    for first, share in enumerate((0, 0.01, 0.2)):
        is_kept = torch.rand(integers[first::8].shape) < share
        integers[first::8] = torch.where(is_kept, integers[first::8], nothing[first::8])
    integers[3::8] = weight.range[1]
    scales /= 32
    scales[4::8, ::2] = 0
    scales[5::8] *= 10 ** (torch.rand(scales[5::8].shape) * -12)
    scales[6::16] = 2**-130
    weight.scales = weight.scales.bfloat16().float()
    return weight


def judge(got, layer, x, where, sums_integers=True):
    """Sums of equal floats round the same way each time. One that underflows loses steps too."""
    real, weight = (layer.prepare or torch.clone)(x).double(), layer.weight().double()
    exact, terms = layer.function(real, weight), layer.function(real.abs(), weight.abs())
    got, is_finite = to_torch(got).double(), exact.isfinite()
    torch.testing.assert_close(got[~is_finite], exact[~is_finite], equal_nan=True, msg=where)
    depth = weight[0].numel()
    roundings = 4 + (layer.weight.scales[0].numel() if sums_integers else depth / 2)
    allowed = roundings * 2**-24 * terms + (terms > 0) * depth * 2**-149
    is_right = (got - exact).abs() <= allowed
    assert is_right[is_finite].all(), (
        f"{where}: at {(is_finite & ~is_right).nonzero()[:4].tolist()}"
    )


def check(layers, runs, wanted_kernels, **options):
    """Each run has an input for each layer. The first is exported."""
    module = Cases(list(zip(layers, runs[0], strict=True)))
    path = harness.export(module, *runs[0], **options)
    assert Counter(kernels(path, runs[0])) == Counter(wanted_kernels)
    for isa, optimize in itertools.product(harness.isas(), (False, True)):
        model = harness.load(path, isa, optimize=optimize)
        for inputs in runs:
            for i, each in enumerate(zip(model.run(*inputs), layers, inputs, strict=True)):
                where = f"layer {i}, {list(inputs[i].shape)}, {isa}, optimize={optimize}"
                judge(*each, where, optimize and "linear" not in wanted_kernels)


def check_linears(layers, wanted_kernels, **options):
    """The counts of rows reach every tile, and lie below their bound."""
    shapes = [(45, 0), (MOST_ROWS - 1, 0), (11, 9), (3, 17), *[(1, first) for first in range(20)]]
    runs = [[structured_rows(n, DEPTH, first)[None] for _ in layers] for n, first in shapes]
    bounds = [{1: torch.export.Dim("rows", max=MOST_ROWS)}] * len(layers)
    check(layers, runs, wanted_kernels, dynamic_shapes=bounds, **options)


def linear(prepare, group, bits, **options):
    return Product(structured_weight((70, DEPTH), group, bits, **options), prepare, bias=False)


@each_file
def test_dynamic_linear_layers(xnnpack):
    layers = [linear(per_row, *each) for each in ((32, 4), (128, 4), (DEPTH, 4), (DEPTH, 8))]
    if not xnnpack:
        unsigned = functools.partial(per_row, dtype=torch.uint8)
        layers += [linear(per_token, 16, 4), linear(per_row, 64, 8), linear(unsigned, 32, 4)]
    check_linears(layers, INTEGER * len(layers), xnnpack=xnnpack)


def test_weights_beside_floats_and_with_zero_points():
    offsets = linear(None, 32, 8, dtype=torch.uint8)
    offsets.weight.integers %= 2
    offsets.weight.zero_points = torch.rand(offsets.weight.scales.shape) / 99
    layers = [
        linear(None, DEPTH, 8),
        linear(None, 32, 4, zeros=True),
        linear(None, 64, 8, zeros=True, dtype=torch.uint8),
        linear(per_row, 32, 4, zeros=True),
        offsets,
    ]
    check_linears(layers, FLOAT * 4 + FAKE + ["linear"])


def test_dynamic_convolutions():
    convolve = functools.partial(functional.conv2d, padding=1)
    layers = [
        Product(structured_weight((24, 8, 3, 3), None, bits), prepare, convolve, bias=False)
        for prepare, bits in ((per_image, 8), (per_image, 4), (per_tensor, 8))
    ]
    runs = [
        [structured_rows(count, 8 * 7 * 6, first).view(-1, 8, 7, 6) for _ in layers]
        for count, first in ((2, 0), (20, 0), *[(1, first) for first in range(20)])
    ]
    bounds = [{0: torch.export.Dim("images", max=24)}] * len(layers)
    check(layers, runs, ["blockwise_conv"] * len(layers), dynamic_shapes=bounds)


def test_a_blobs_convolution_gives_each_image_its_own_scale():
    x = structured_rows(20, 8 * 7 * 6).view(-1, 8, 7, 6)
    layer = nn.Conv2d(8, 24, 3, padding=1, bias=False)
    converted = convert(layer, x.nan_to_num(0, 0, 0), is_per_channel=True, is_dynamic=True)
    path = harness.export(converted, x, xnnpack=True)
    stored = {t.dtype: t for t in converted.buffers()}
    weight = Weight((24, 8, 3, 3), (1, 8, 3, 3), integers=stored[torch.int8])
    weight.scales = stored[torch.float32]
    same = Product(weight, per_image, functools.partial(functional.conv2d, padding=1), bias=False)
    assert kernels(path, [x]) == ["blockwise_conv"]
    for isa, optimize in itertools.product(harness.isas(), (False, True)):
        judge(*harness.load(path, isa, optimize=optimize).run(x), same, x, isa, optimize)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=harness.name_of)
def test_half_precision_takes_eagers_integers(dtype):
    """Each output is one input, so a step's difference would show."""
    layer = nn.Linear(64, 64, bias=False, dtype=dtype)
    layer.weight.data = torch.eye(64, dtype=dtype) * 7.5
    config = ao.Int8DynamicActivationIntxWeightConfig(torch.int4, ao.PerGroup(32))
    module, x = with_torchao(layer, config), structured_rows(60, 64).to(dtype)
    x[x.isinf().sum(1) > 32] = 0  # where eager's answer follows from a cast of NaN
    tolerances = {"rtol": 2 * torch.finfo(dtype).eps, "atol": 1e-37}
    assert kernels(harness.check(module, x, **tolerances), [x]) == INTEGER
    if dtype == torch.float16:  # a blob does not say how torchao rounds, and is finer
        path = harness.export(module, x, xnnpack=True)
        harness.compare(
            path, [((x,), (per_row(x.float()) @ torch.eye(64) * 7).half())], **tolerances
        )


def test_a_nan_keeps_to_its_row_in_torchaos_plain_int8_scheme():
    module = with_torchao(nn.Linear(64, 16), ao.Int8DynamicActivationInt8WeightConfig())
    x = structured_rows(17, 64)
    harness.check(module, x, rtol=1e-5, atol=1e-6)


def test_a_fused_norm_or_gate_keeps_a_nan_to_its_row():
    layers = [linear(per_row, 32, 4) for _ in range(2)]
    x = structured_rows(17, DEPTH)
    module = Cases(
        [
            (lambda x: layers[0](functional.rms_norm(x, [DEPTH], eps=1e-6)), x),
            (lambda x, y: layers[1](x * y), x.clone(), x.flip(0).sign() * 1e-9),
        ]
    )
    path = harness.export(module, *module.inputs)
    assert set(harness.steps(path, *module.inputs)) == {
        "wick::dynamic_quantize",
        "wick::blockwise_linear",
    }
    for isa in harness.isas():
        normed, gated = harness.load(path, isa).run(*module.inputs)
        judge(gated, layers[1], module.inputs[1] * module.inputs[2], isa)
        assert to_torch(normed).isnan().equal(module(*module.inputs)[0].isnan())


def test_a_bound_is_not_the_length_of_a_row():
    """At its bound each view keeps the rows as they are, and below it it joins them."""
    layers = nn.ModuleList(
        Product(Weight((5, 64), (1, 32), 4), prepare) for prepare in (None, None, per_row)
    )

    def function(x, y, z):
        normed = functional.layer_norm(z, z.shape[-1:])
        quantized = per_token(x).view(-1, 64), per_row(y).view(-1, 64), normed.view(-1, 64)
        return [layer(each) for layer, each in zip(layers, quantized, strict=True)]

    module = harness.Function(function)
    module.layers = layers
    runs = [tuple(sample(8, n) * torch.rand(8, 1) for _ in range(3)) for n in (48, 32, 64)]
    bounds = [{1: 16 * torch.export.Dim("n", min=2, max=4)}] * 3
    harness.check(module, *runs[0], dynamic_shapes=bounds, also=runs[1:], rtol=1e-5, atol=2e-5)


def test_an_int8_cache_takes_any_row():
    from executorch.examples.models.llama.source_transformation import custom_kv_cache as kv

    class Cache(kv.QuantizedKVCache):
        def forward(self, positions, x):
            self._quantize_and_update(positions, x, x)
            stored = self.k_cache, self.k_cache_scales.double(), self.k_cache_zero_points.long()
            return decomposed.dequantize_per_token(*stored, *INT8, torch.float32)[:, :10]

    cache = Cache(1, 16, 2, 64, kv.QuantizedCacheType.AffineAsymmetric)
    x = structured_rows(20, 64).view(1, 10, 2, 64)
    x[x.isinf()] = math.nan  # whose quantized value is a cast of NaN
    harness.check(cache, torch.arange(10), x, rtol=0, atol=0)


@each_file
def test_static_layers_on_structured_images_below_their_bounds(xnnpack):
    """With no bias, a window of zeros must give the zero point itself."""
    layers = [
        nn.Conv2d(32, 32, 3, padding=1, bias=False),
        nn.Conv2d(32, 32, 3, padding=1, groups=32, bias=False),
        nn.Conv2d(32, 48, 1, bias=False),
    ]
    layers[0].weight.data[::2] = 0.01
    layers[0].weight.data[:, :, 2] = 0

    def images(height):
        x = structured_rows(20, height * 24 * 32).nan_to_num(0, 0, 0).view(20, height, 24, 32)
        x = x.permute(0, 3, 1, 2).contiguous()
        x[:, :, height // 2 :] = 0
        return [x / x.abs().amax((1, 2, 3), keepdim=True).clamp(min=1) for _ in layers]

    module = Cases(list(zip(layers, images(20), strict=True)))
    bounds = [{2: torch.export.Dim("height", min=4, max=32)}] * len(layers)
    with torch.no_grad():
        program = harness.trace(module, module.inputs, bounds)
        converted = int8_models.convert(program, [module.inputs], is_per_channel=True)
    options = {"dynamic_shapes": bounds, "also": [images(9)]}
    path = check_static(converted, *module.inputs, xnnpack=xnnpack, **options)
    for where, outputs in every_path(path, module.inputs):
        assert not any(y[:, :, 11:].any() for y in outputs), where
