"""Quantized XNNPACK values that today's exporter does not write: old forms, and wrong ones."""

import dataclasses
import importlib.resources
import math
import struct

import pytest
import torch
from executorch.backends.xnnpack import serialization
from executorch.backends.xnnpack.serialization import xnnpack_graph_schema as xnn
from executorch.backends.xnnpack.serialization import xnnpack_graph_serialize as serializer
from torch import nn
from torch.nn import functional as F

import harness
import wick
from blob_writer import Blob
from harness import compare, sample
from quantized_harness import INT8, Int8Weights, decomposed, every_path, through_int8

ABSENT = 2**32 - 1
SCALE = 0.4375  # whose bytes a test can find in the file


def quantized(blob, index, datatype, parameters, shape=None):
    """Makes one of the blob's values a quantized one."""
    value = blob.graph.xvalues[index].xvalue_union
    value.datatype = getattr(xnn.XNNDatatype, f"xnn_datatype_{datatype}")
    value.dims = list(shape or value.dims)
    blob.graph.xvalues[index] = xnn.XValue(xnn.XNNQuantizedTensorValue(value, parameters))
    return index


def inline_channels(scales, dim=0):
    return xnn.PerChannelQuant(scales.tolist(), dim, 0, 0)


def inline_groups(scales, size, dim=0):
    return xnn.PerChannelGroupQuant(scales.flatten().tolist(), dim, size, None, 0, 0)


def packed(integers):
    nibbles = (F.pad(integers, (0, integers.shape[1] % 2)) + 8).to(torch.uint8)
    return (nibbles[:, ::2] | nibbles[:, 1::2] << 4).contiguous()


def through_dynamic_int8(x):
    block, ao = (1, x.shape[1]), torch.ops.torchao
    chosen = ao.choose_qparams_affine(x, "ASYMMETRIC", block, torch.int8)
    integers = ao.quantize_affine(x, block, *chosen, torch.int8)
    return ao.dequantize_affine(integers, block, *chosen, torch.int8)


@pytest.mark.parametrize("is_legacy", [False, True], ids=["qdint8", "dq_datatype"])
def test_dynamic_layers_with_inline_scales(monkeypatch, is_legacy):
    blob = Blob()
    for datatype, columns, groups in [("qcint8", 9, 1), ("qcint4", 9, 1), ("qbint4", 96, 3)]:
        x, bias, scales = sample(4, columns), sample(5), torch.rand(5, groups) / 9 + 0.01
        integers = torch.randint(-8, 8, (5, columns), dtype=torch.int8)
        source = blob.input(x)
        if is_legacy:
            value = blob.graph.xvalues[source].xvalue_union
            older = dataclasses.make_dataclass(
                "XNNTensorValue", [(name, int) for name in [*vars(value), "dq_datatype"]]
            )
            blob.graph.xvalues[source].xvalue_union = older(**vars(value), dq_datatype=9)
        else:
            converted = quantized(blob, blob.value(x), "qdint8", xnn.PerTokenDynamicQuant(1))
            blob.node("Convert", source, converted)
            source = converted
        stored = blob.constant(integers if datatype == "qcint8" else packed(integers))
        parameters = inline_groups(scales, 32) if groups > 1 else inline_channels(scales[:, 0])
        quantized(blob, stored, datatype, parameters, integers.shape)
        weight = integers * scales.repeat_interleave(columns // groups, 1)
        expected = blob.output(F.linear(through_dynamic_int8(x), weight, bias))
        blob.node("FullyConnected", source, stored, blob.constant(bias), expected)
    readers = importlib.resources.files(serialization) / "runtime_schema.fbs"
    monkeypatch.setattr(serializer, "_get_schema_bytes", readers.read_bytes)
    blob.check()


@pytest.mark.parametrize(("datatype", "dtype"), [("qint8", torch.int8), ("quint8", torch.uint8)])
def test_nodes_that_the_partitioner_keeps_in_float(datatype, dtype):
    """Their inputs and outputs are integers, as in a model whose ends were quantized away."""
    blob, low = Blob(), torch.iinfo(dtype).min
    limits = low, low + 255, dtype
    x = (torch.randperm(2 * 4 * 8 * 4) + low).to(dtype).view(2, 4, 8, 4)
    real = decomposed.dequantize_per_tensor(x, 0.04, low + 100, *limits)
    source = quantized(blob, blob.input(x), datatype, xnn.PerTensorQuant(0.04, low + 100))

    def result(y):
        integers = decomposed.quantize_per_tensor(y, 0.03, low + 131, *limits)
        return quantized(blob, blob.output(integers), datatype, xnn.PerTensorQuant(0.03, low + 131))

    def on_images(function, *args, **options):
        return function(real.movedim(3, 1), *args, **options).movedim(1, 3)

    blob.node("Convert", source, result(real))
    blob.node("Sigmoid", source, result(real.sigmoid()))
    blob.node("Tanh", source, result(real.tanh()))
    blob.node("Hardswish", source, result(F.hardswish(real)))
    blob.node("LeakyReLU", 0.25, source, result(F.leaky_relu(real, 0.25)))
    blob.node("BatchMatrixMultiply", source, source, result(real @ real.mT), flags=1)
    padded = result(F.pad(real, (0, 0, 1, 2), value=1.5))
    blob.node("StaticConstantPad", [0, 0, 1, 0], [0, 0, 2, 0], 1.5, source, padded)
    resized = result(on_images(F.interpolate, (7, 5), mode="bilinear"))
    blob.node("StaticResizeBilinear2D", 7, 5, source, resized)
    pooled = result(on_images(F.avg_pool2d, 3, 1, 1, count_include_pad=False))
    blob.node("AvgPooling2d", 1, 1, 1, 1, 3, 3, 1, 1, 1, 1, source, pooled)
    for where, outputs in every_path(blob.write(), [x]):
        harness.assert_close(outputs, blob.expected, where, rtol=0, atol=1)


def one_layer(datatype, parameters, activation=None):
    blob, x = Blob(), sample(2, 64)
    source = blob.input(x)
    inner = quantized(blob, blob.value(x), "qint8", activation or xnn.PerTensorQuant(0.1, 0))
    blob.node("Convert", source, inner)
    weight = quantized(
        blob, blob.constant(torch.ones(3, 64, dtype=torch.int8)), datatype, parameters
    )
    blob.node("FullyConnected", inner, weight, ABSENT, blob.output(sample(2, 3)))
    return blob.write()


def refused(source, message):
    for optimize in (False, True):
        with pytest.raises(wick.Error, match=message):
            wick.load(source, optimize=optimize)


def refuses_bad_scales(source, layout, where, *others):
    old = struct.pack(layout, SCALE)
    assert old in source
    wick.load(source)
    for scale in (-1, math.inf, math.nan, *others):
        refused(source.replace(old, struct.pack(layout, scale)), f"{where}.*a scale is {scale},")


def test_a_blobs_bad_scales_are_refused_at_load():
    scales = torch.tensor([1, SCALE, 1])
    for source in [
        one_layer("qint8", xnn.PerTensorQuant(SCALE, 0)),
        one_layer("qcint8", inline_channels(scales)),
        one_layer("qbint4", inline_groups(scales.repeat(2), 32)),
    ]:
        refuses_bad_scales(source, "<f", "XNNFullyConnected")
    activation = xnn.PerTensorQuant(SCALE, 0)
    refuses_bad_scales(
        one_layer("qint8", xnn.PerTensorQuant(1, 0), activation), "<f", "XNNConvert", 0
    )


ONES = torch.ones(6)
WRONG_WEIGHTS = {
    "zero point is 128, which is out of range for int8": ("qint8", xnn.PerTensorQuant(1, 128)),
    r"6 scales, but a tensor of shape \[3, 64\] needs 3": ("qcint8", inline_channels(ONES)),
    "dimension 2": ("qcint4", inline_channels(ONES[:3], 2)),
    "5 scales, but .* needs 6": ("qbint4", inline_groups(ONES[:5], 32)),
    "group size 48 does not divide": ("qbint4", inline_groups(ONES, 48)),
    "group size 0 does not divide": ("qbint4", inline_groups(ONES, 0)),
    "has groups, but not in its rows": ("qbint4", inline_groups(ONES, 32, 1)),
    "type qcint8 has the wrong kind of scales": ("qcint8", xnn.PerTensorQuant(1, 0)),
    "lacks the XNNPACK datatype 11": ("qpint8", xnn.PerTokenDynamicQuant(1)),
}


@pytest.mark.parametrize("message", WRONG_WEIGHTS)
def test_what_does_not_fit_a_weight_is_refused_at_load(message):
    refused(one_layer(*WRONG_WEIGHTS[message]), message)


def test_a_plain_files_bad_scales_are_refused_at_load():
    layer = Int8Weights(nn.Linear(4, 3))
    layer.scales[1], layer.zero_points[2] = SCALE, 77
    module = nn.Sequential(harness.Function(lambda x: through_int8(x, SCALE, 99)), layer)
    source = harness.export(module, sample(2, 4)).read_bytes()
    refuses_bad_scales(source, "<d", "quantize_per_tensor", 0)
    refuses_bad_scales(
        source.replace(struct.pack("<d", SCALE), struct.pack("<d", 1)), "<f", "channel"
    )
    for zero_point in (77, 99):
        wrong = source.replace(struct.pack("<q", zero_point), struct.pack("<q", 200))
        refused(wrong, "a zero point is 200")


def test_scales_that_are_inputs_are_checked_in_each_run():
    def function(x, scale, zero_point):
        return decomposed.quantize_per_tensor.tensor(x, scale, zero_point, *INT8)

    x, scale, zero_point = inputs = sample(5), torch.tensor([0.1]).double(), torch.tensor([3])
    path = harness.export(function, *inputs)
    compare(path, [(inputs, function(*inputs))])
    model = wick.load(path)
    with pytest.raises(wick.Error, match=r"a scale is -0\.1,"):
        model.run(x, -scale, zero_point)
    with pytest.raises(wick.Error, match="a zero point is 300"):
        model.run(x, scale, zero_point * 100)
