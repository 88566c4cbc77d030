"""Dynamic int8 and weight-only schemes, as torchao and the XNNPACK quantizer write them."""

import pytest
import torch
from torch import nn
from torchao import quantization as ao

import harness
from bench.export import to_pte
from harness import Cases, compare, sample
from quantized_harness import convert, with_torchao

each_file = pytest.mark.parametrize("xnnpack", [False, True], ids=["plain", "xnnpack"])
ROWS, GROUPS = ao.PerAxis(0), ao.PerGroup(32)
ASYMMETRIC = ao.MappingType.ASYMMETRIC
# The integers are eager's, so only the order of the float sums differs.
SUMS = {"rtol": 1e-5, "atol": 2e-5}


def dynamic(dtype, granularity, **options):
    return ao.Int8DynamicActivationIntxWeightConfig(dtype, granularity, **options)


def tokens(*shape):
    """Rows of differing ranges, of which one is all zero and one all positive."""
    x = sample(*shape) * (torch.rand(*shape[:-1], 1) * 2 + 0.1)
    rows = x.view(-1, shape[-1])
    rows[0], rows[1] = 0, rows[1].abs() + 1
    return x


def linear(config, *shape, outputs=19):
    return with_torchao(nn.Linear(shape[-1], outputs), config), tokens(*shape)


@each_file
def test_torchao_linear_layers(xnnpack):
    bf16 = {"weight_scale_dtype": torch.bfloat16}  # a blob rounds the scales of 4 bits to it
    module = Cases(
        [
            linear(dynamic(torch.int8, ROWS), 2, 3, 37),
            linear(dynamic(torch.int4, GROUPS, **bf16), 5, 96),
            linear(dynamic(torch.int4, ROWS, **bf16), 3, 64),
            linear(ao.IntxWeightOnlyConfig(torch.int8, ROWS), 3, 37),
            linear(ao.IntxWeightOnlyConfig(torch.int4, GROUPS, scale_dtype=torch.bfloat16), 3, 64),
        ]
    )
    path = harness.check(module, *module.inputs, xnnpack=xnnpack, **SUMS)
    assert (b"choose_qparams" in path.read_bytes()) != xnnpack


def test_schemes_that_xnnpack_lacks():
    module = Cases(
        [
            linear(dynamic(torch.int3, ao.PerGroup(8), weight_mapping_type=ASYMMETRIC), 3, 24),
            linear(ao.IntxWeightOnlyConfig(torch.int4, GROUPS, mapping_type=ASYMMETRIC), 3, 64),
            linear(ao.Int8WeightOnlyConfig(), 3, 37),
            linear(ao.Int8DynamicActivationInt8WeightConfig(), 20, 32, outputs=16),
        ]
    )
    harness.check(module, *module.inputs, **SUMS)


@each_file
@pytest.mark.parametrize("weight_qmax", [127, 7], ids=["8bit", "4bit"])
def test_the_quantizers_dynamic_scheme(xnnpack, weight_qmax):
    """Eager takes one range for a whole tensor, and a blob one for each row or image."""
    cases = [(nn.Linear(37, 19), tokens(3, 37))]
    if weight_qmax == 127:
        cases.append((nn.Conv2d(3, 5, 3, padding=1), tokens(3, 3, 6, 5)))
    module = Cases(cases)
    weights = {"weight_qmin": -8, "weight_qmax": 7} if weight_qmax == 7 else {}
    converted = convert(module, *module.inputs, is_per_channel=True, is_dynamic=True, **weights)
    path = harness.export(converted, *module.inputs, xnnpack=xnnpack)
    with torch.no_grad():
        expected = converted(*module.inputs)
        for i in range(3 if xnnpack else 0):
            alone = converted(*[x[i : i + 1].expand_as(x) for x in module.inputs])
            for whole, part in zip(expected, alone, strict=True):
                whole[i] = part[0]
    compare(path, [(module.inputs, expected)], **SUMS)


@each_file
def test_any_number_of_tokens(xnnpack):
    module, x = linear(dynamic(torch.int8, ROWS), 1, 9, 32)
    shapes = [{1: torch.export.Dim("tokens", max=16)}]
    also = [(tokens(1, 16, 32),), (sample(1, 1, 32),)]
    harness.check(module, x, xnnpack=xnnpack, dynamic_shapes=shapes, also=also, **SUMS)


@pytest.mark.parametrize("fuses", [False, True], ids=["unfused", "fused"])
def test_torchao_embeddings(fuses):
    configs = [
        ao.IntxWeightOnlyConfig(torch.int8, ROWS),
        ao.IntxWeightOnlyConfig(torch.int4, GROUPS, mapping_type=ASYMMETRIC),
        ao.IntxWeightOnlyConfig(torch.int2, ao.PerGroup(16)),
    ]
    ids = torch.tensor([[0, 10, 3], [3, 7, 1]])
    module = Cases([(with_torchao(nn.Embedding(11, 64), each), ids.clone()) for each in configs])
    program = harness.trace(module, module.inputs)
    source = to_pte(program, xnnpack=False, do_quant_fusion_and_const_prop=fuses).buffer
    compare(source, [(module.inputs, module(*module.inputs))], rtol=0, atol=0)
    if fuses:
        assert all(f"::embedding_{kind}".encode() in source for kind in ("byte", "4bit", "2bit"))
