"""Weights whose scales are 0 or subnormal, as exporters write them for dead rows and groups.

test_quantized_contract.py has such weights in dynamic and weight-only layers.
"""

import numpy as np
import pytest
import torch
from executorch.backends.xnnpack.operators.op_quant_dequant import OpStaticQDQNode
from torch import nn
from torchao import quantization as ao

import firmware
import harness
import wick
from bench.export import to_pte
from harness import Cases, sample
from quantized_harness import Int8Weights, Static, check_static, is_left_to_kernels, with_torchao


def kill(scales):
    scales.view(-1)[::3], scales.view(-1)[1] = 0, 2**-130


def dead_layers(bias):
    def dead(layer, per_channel=True):
        quantized = Int8Weights(layer, per_channel)
        if per_channel:
            kill(quantized.scales)
        else:
            quantized.scale = 0.0
        return quantized

    image, rows = sample(1, 32, 12, 12), sample(3, 12)
    cases = [
        (dead(nn.Linear(12, 9, bias=bias)), rows),
        (dead(nn.Linear(12, 9, bias=bias), per_channel=False), rows),
        (dead(nn.Conv2d(32, 32, 3, padding=1, bias=bias)), image),
        (dead(nn.Conv2d(32, 32, 3, groups=32, bias=bias)), image),
        (dead(nn.ConvTranspose2d(32, 7, 2, 2, bias=bias)), image),
    ]
    return Cases([(Static(layer, x), x.clone()) for layer, x in cases])


@pytest.mark.parametrize("xnnpack", [False, True], ids=["plain", "xnnpack"])
def test_static_layers(xnnpack, tmp_path, monkeypatch):
    """Today's partitioner refuses these. A blob's bias has the weight's scale, and so no value."""
    monkeypatch.setattr(OpStaticQDQNode, "check_scales_zeropoints", lambda *_: None)
    module = dead_layers(bias=not xnnpack)
    path = check_static(module, *module.inputs, xnnpack=xnnpack)
    assert is_left_to_kernels(path, "convolution") != xnnpack
    inputs = [x.numpy() for x in module.inputs]
    model = firmware.Model(path, tmp_path, firmware.HOST)
    [[embedded]] = firmware.run(firmware.HOST, [(model, [inputs])], level="-O0")
    for got, wanted in zip(embedded.outputs, wick.load(path).run(*inputs), strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize("fuses", [False, True], ids=["unfused", "fused"])
def test_torchao_embeddings(fuses):
    forms = (
        (torch.int8, ao.PerAxis(0)),
        (torch.int4, ao.PerGroup(32)),
        (torch.int2, ao.PerGroup(16)),
    )
    tables = [with_torchao(nn.Embedding(7, 64), ao.IntxWeightOnlyConfig(*each)) for each in forms]
    for table in tables:
        (scales,) = (t for t in table.parameters() if t.is_floating_point())
        kill(scales.data)
    module = Cases([(table, torch.arange(7)) for table in tables])
    program = harness.trace(module, module.inputs)
    source = to_pte(program, xnnpack=False, do_quant_fusion_and_const_prop=fuses).buffer
    harness.compare(source, [(module.inputs, module(*module.inputs))], rtol=0, atol=0)


def test_export_llms_embeddings_in_float16():
    from executorch.examples.models.llama.source_transformation import quantize

    def table(form):
        transform = quantize.get_quant_embedding_transform(form, quantize_with_hqq=False)
        return transform(nn.Sequential(nn.Embedding(6, 64, padding_idx=0))).half()

    cases = [(table(form), torch.arange(6)[None]) for form in ("8,0", "8,32", "4,32", "2,32")]
    assert not any(each[0].scales[0].any() for each, _ in cases)
    harness.check_cases(cases, rtol=0, atol=0)
