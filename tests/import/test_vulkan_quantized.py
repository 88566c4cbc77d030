"""Quantized models that were lowered to VulkanBackend, against the converted model in eager."""

import pytest
import torch
from torch import nn
from torch.nn import functional
from torchao.quantization import (
    Int8DynamicActivationIntxWeightConfig,
    IntxWeightOnlyConfig,
    PerAxis,
    PerGroup,
)

import harness
import quantized_harness
from harness import sample
from quantized_harness import Int8Weights, convert, static, through_int8, with_torchao
from vulkan_harness import assert_in_blobs, check, check_cases, lower


def check_static(module, *inputs, calls, steps=1):
    path, _ = lower(module, *inputs)
    assert_in_blobs(path, calls)
    with torch.no_grad(), quantized_harness._Scales() as scales:
        expected = harness.tree_leaves(module(*inputs))
    for where, outputs in quantized_harness.every_path(path, inputs):
        for index, (got, wanted) in enumerate(zip(outputs, expected, strict=True)):
            label = f"output {index}, {where}"
            quantized_harness.assert_within_steps(got, wanted, scales.of(wanted), label, steps)
    return path


def test_int8_layers():
    def case(layer, *shape, then=()):
        return static(nn.Sequential(Int8Weights(layer), *then), sample(*shape))

    module = harness.Cases(
        [
            case(nn.Conv2d(3, 6, (3, 2), (2, 1), (1, 0)), 1, 3, 7, 6, then=[nn.ReLU()]),
            case(nn.Conv2d(8, 8, 3, dilation=2, groups=2, bias=False), 1, 8, 7, 6),
            case(nn.Conv2d(5, 7, 1), 2, 5, 3, 4),
            case(nn.Conv2d(8, 8, (3, 5), padding=2, groups=8), 1, 8, 5, 6, then=[nn.ReLU()]),
            case(nn.ConvTranspose2d(3, 6, (3, 2), 2, 1, 1), 1, 3, 4, 5),
            case(nn.Linear(8, 6), 3, 8, then=[nn.ReLU()]),
            case(nn.Linear(12, 5, bias=False), 1, 12),
            case(nn.Linear(8, 7), 2, 3, 8),
            static(torch.add, sample(1, 4, 3, 5), sample(1, 4, 3, 5) * 3),
            static(torch.relu, sample(1, 4, 3, 5)),
            static(nn.PixelShuffle(2), sample(1, 16, 3, 5), shared=True),
        ]
    )
    calls = "conv2d conv2d_pw conv2d_dw conv2d_transposed q8ta_linear gemv q8ta_add q8ta_relu"
    path = check_static(module, *module.inputs, calls=f"{calls} q8ta_pixel_shuffle")
    assert not [step for step in harness.steps(path, *module.inputs) if "per_channel" in step]


def test_a_model_from_the_quantizer_comes_to_the_steps_of_its_plain_file():
    model = nn.Sequential(
        *(nn.Conv2d(3, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 16, 3, groups=16), nn.ReLU()),
        *(nn.Conv2d(16, 8, 1), nn.Flatten(), nn.Linear(8 * 36, 5)),
    ).eval()
    x = sample(1, 3, 8, 8)
    module = convert(model, x, is_per_channel=True)
    path = check_static(module, x, calls="q8ta_conv2d q8ta_linear_gemv", steps=2)
    assert harness.steps(path, x) == harness.steps(harness.export(module, x), x)


class QuantizedInput(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = Int8Weights(layer)

    def forward(self, x):
        return self.layer(through_int8(x, 0.03, 5))


def test_an_int8_layer_with_a_float_result():
    check(QuantizedInput(nn.Linear(8, 4)), sample(3, 8), calls="linear_q8ta_q8csw")


def test_weights_with_a_scale_for_each_channel():
    narrow = Int8Weights(nn.Linear(16, 6), integers=torch.randint(-8, 8, (6, 16)))
    cases = [
        (Int8Weights(nn.Linear(16, 5)), sample(3, 16)),
        (narrow, sample(3, 16)),
    ]
    check_cases(cases, calls="_weight_int8pack_mm linear_qcs4w")


def four_bits(layer, group=32, config=IntxWeightOnlyConfig):
    return with_torchao(layer, config(torch.int4, PerGroup(group)))


def dynamic(layer):
    return four_bits(layer, config=Int8DynamicActivationIntxWeightConfig)


def with_outliers(*shape):
    x = sample(*shape)
    x[..., 0, :] = 0
    x[..., 1, 3] = 50
    return x


def four_bit_cases():
    return [
        (four_bits(nn.Linear(64, 4)), with_outliers(3, 64)),
        (four_bits(nn.Linear(40, 8, bias=False), 8), with_outliers(2, 3, 40)),
        (dynamic(nn.Linear(64, 12)), with_outliers(1, 3, 64)),
        (dynamic(nn.Linear(32, 8, bias=False)), with_outliers(4, 32)),
        (four_bits(nn.Embedding(11, 64)), torch.tensor([[10, 0, 3]])),
    ]


def test_four_bit_weights_stay_packed():
    module = harness.Cases(four_bit_cases())
    calls = "et_vk.linear_q4gsw linear_dq8ca_q4gsw embedding_q4gsw"
    path = check(module, *module.inputs, calls=calls)
    steps = harness.steps(path, *module.inputs)
    assert steps.count("wick::blockwise_linear") == 3  # groups of 8 are too small for it
    assert [step for step in steps if "embedding" in step] == ["wick::embedding_int4"]


def test_dynamic_quantization_of_a_dynamic_number_of_tokens():
    model = dynamic(nn.Sequential(nn.Linear(32, 64), nn.ReLU()))
    shapes = [{1: torch.export.Dim("tokens", max=8)}]
    also = [(sample(1, 1, 32),), (with_outliers(1, 8, 32),)]
    check(model, sample(1, 3, 32), dynamic_shapes=shapes, also=also, calls="linear_dq8ca_q4gsw")


def test_quantization_that_the_exporter_leaves_unfused():
    decomposed = torch.ops.quantized_decomposed

    def integers(x):
        scale, zero = decomposed.choose_qparams_per_token_asymmetric(x, torch.int8)
        tokens = decomposed.quantize_per_token(x, scale, zero, -128, 127, torch.int8)
        scale, zero = decomposed.choose_qparams.tensor(x, -128, 127, 1e-7, torch.int8)
        return tokens, decomposed.quantize_per_tensor.tensor(x, scale, zero, -128, 127, torch.int8)

    def reals(q):
        return functional.relu(decomposed.dequantize_per_tensor(q, 0.1, 3, -128, 127, torch.int8))

    cases = [
        (integers, sample(3, 8)),
        (reals, sample(1, 4, 3, 4, dtype=torch.int8)),
        (
            with_torchao(nn.Linear(32, 4), IntxWeightOnlyConfig(torch.int8, PerAxis(0))),
            sample(3, 32),
        ),
    ]
    check_cases(cases, calls="quantize_per_token dequantize_per_tensor dequantize_affine")


@pytest.mark.parametrize("bits", [4, 8])
def test_the_vulkan_quantizer(bits):
    """The exporter drops a dynamic quantization for which it has no operator."""
    from executorch.backends.vulkan.quantizer import vulkan_quantizer as vulkan
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    def converted(is_dynamic):
        quantizer = vulkan.VulkanQuantizer()
        quantizer.set_global(vulkan.get_symmetric_quantization_config(is_dynamic, bits))
        observed = prepare_pt2e(harness.trace(layer, (x,)).module(), quantizer)
        observed(x)
        return convert_pt2e(observed)

    x, layer = sample(3, 32), nn.Linear(32, 8)
    weight_only = converted(False)
    path = check(weight_only, x, calls="linear_qcs4w" if bits == 4 else "_weight_int8pack_mm")
    assert harness.steps(path, x) == ["wick::blockwise_linear"]
    with torch.no_grad():
        harness.compare(lower(converted(True), x)[0], [((x,), weight_only(x))])
