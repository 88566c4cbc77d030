"""Each XNNPACK node, as the partitioner writes it."""

import re
from importlib import resources

import pytest
import torch
from executorch.backends.xnnpack import serialization
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from flatbuffers.table import Table
from torch import nn
from torch.nn import functional as F

from harness import Cases, channels_last, check, compare, export, sample, trace


def image(channels=4):
    return sample(2, channels, 9, 8)


def cat(dim):
    return lambda *parts: torch.cat(parts, dim)


def elementwise():
    unary = [torch.exp, torch.sigmoid, torch.tanh, torch.relu, F.hardswish, F.gelu, F.relu6]
    unary += [nn.GELU("tanh"), nn.Hardtanh(-0.5, 0.25), nn.Softmax(-1), lambda x: x.clamp(min=0.5)]
    binary = [torch.add, torch.sub, torch.mul, torch.div, lambda x, y: (x + y).relu()]
    return [
        *((function, image()) for function in unary),
        *((function, image(), sample(4, 1, 8)) for function in binary),
        (torch.add, image(), image()),
        (torch.mul, image(), sample()),
        (torch.add, sample(), sample()),
        (lambda x: x * 2 - 1, image()),
    ]


def convolutions():
    return [
        (nn.Conv2d(4, 6, (3, 2), stride=(2, 1), padding=(1, 2), dilation=(1, 2)), image()),
        (nn.Conv2d(4, 6, 3, groups=2, bias=False), image()),
        (nn.Conv2d(4, 4, (5, 3), stride=(1, 2), padding=(2, 1), groups=4), image()),
        (nn.Conv2d(4, 8, 3, dilation=2, groups=4), image()),
        (nn.Sequential(nn.Conv2d(4, 3, 1), nn.Hardtanh(-0.2, 0.1)), image()),
        (nn.Conv1d(4, 6, 3, stride=2, padding=1), sample(2, 4, 9)),
        (nn.ConvTranspose2d(4, 3, (3, 2), stride=(2, 3), padding=(1, 0), dilation=(1, 2)), image()),
        (nn.ConvTranspose2d(4, 6, 3, stride=2, groups=2), image()),
        (nn.ConvTranspose2d(4, 4, 2, stride=2, groups=4, bias=False), image()),
    ]


def pooling():
    return [
        (nn.MaxPool2d((3, 2), (2, 1), (1, 0)), image()),
        (nn.MaxPool2d(2, dilation=(2, 3)), image()),
        (nn.MaxPool2d(3, 2, ceil_mode=True), image()),
        (nn.AvgPool2d((3, 2), (2, 1), (1, 1), count_include_pad=False), image()),
        (nn.AvgPool2d(2), image()),
        (nn.AdaptiveAvgPool2d(1), image()),
        (lambda x: x.mean((2, 3)), image()),
    ]


def products():
    return [
        (nn.Linear(8, 5), sample(3, 8)),
        (nn.Linear(8, 5, bias=False), image()),
        (nn.Linear(8, 5), sample(8)),
        (nn.Sequential(nn.Linear(8, 5), nn.ReLU()), sample(2, 3, 8)),
        (torch.bmm, sample(2, 3, 4), sample(2, 4, 5)),
        (lambda a, b: a @ b.mT, sample(2, 3, 4), sample(2, 5, 4)),
    ]


def movement():
    return [
        *((cat(1), *(image(n + 1) for n in range(count))) for count in range(2, 6)),
        (cat(-1), sample(3, 2), sample(3, 4)),
        (lambda x: F.pad(x, (1, 2, 0, 3), value=0.5), image()),
        (lambda x: F.pad(x, (0, 0, 0, 0, 1, 2)), image()),
        (lambda x: x.permute(3, 0, 2, 1).tanh(), image()),
        (lambda x: x.tanh().reshape(8, -1).tanh(), image()),
        (lambda x: x[:, 1:3, :, -5:].tanh(), image()),
        (torch.clone, image()),
    ]


FAMILIES = {
    elementwise: """Add Subtract Multiply Div Exp Sigmoid Tanh Clamp Hardswish Gelu ApproxGelu
        Softmax""",
    convolutions: "Conv2d DepthwiseConv2d ConvTranspose2d",
    pooling: "MaxPooling2d AvgPooling2d GlobalAvgPooling2d",
    products: "FullyConnected BatchMatrixMultiply",
    movement: """Concatenate2 Concatenate3 Concatenate4 Concatenate5 StaticConstantPad StaticSlice
        StaticTranspose StaticReshape Copy""",
}


def nodes_in(path):
    """The kinds of node in a file's blobs, to show that the partitioner took the cases."""
    schema = (resources.files(serialization) / "schema.fbs").read_text()
    names = re.findall(r"^\s*XNN(\w+)", schema.split("union XNodeUnion")[1].split("}")[0], re.M)
    contents, kinds = path.read_bytes(), set()
    for blob in re.finditer(b"XN0[01]", contents):
        start = blob.start() - 4
        graph = Table(contents, Table(contents, 0).Indirect(start))
        nodes = graph.Offset(6)  # a table's fields have the slots 4, 6 and so on
        for i in range(graph.VectorLen(nodes)):
            node = Table(contents, graph.Indirect(graph.Vector(nodes) + 4 * i))
            kinds.add(names[contents[node.Pos + node.Offset(4)] - 1])
    return kinds


@pytest.mark.parametrize("family", FAMILIES)
def test_float32(family):
    module = Cases(family())
    path = check(module, *module.inputs, xnnpack=True)
    assert set(FAMILIES[family].split()) <= nodes_in(path)


@pytest.mark.parametrize("family", FAMILIES)
def test_channels_last(family):
    # The exporter itself puts a channels-last softmax on the wrong dimension.
    cases = [case for case in family() if case[1].dim() == 4 and type(case[0]) is not nn.Softmax]
    module = Cases(cases)
    check(module, *(channels_last(x) if x.dim() == 4 else x for x in module.inputs), xnnpack=True)


@pytest.mark.parametrize("family", FAMILIES)
def test_float16(family):
    module = Cases(family()).half()
    inputs = [x.half() for x in module.inputs]
    path = export(module, *inputs, xnnpack=True)
    # Eager would round a transposed convolution's partial sums to float16.
    wide = family is convolutions
    expected = module.float()(*(x.float() for x in inputs)) if wide else module(*inputs)
    compare(path, [(inputs, [y.half() for y in expected])])


def test_bfloat16(tmp_path):
    module = Cases([(nn.Linear(8, 5), image()), (lambda x: x.tanh() * x, image())]).bfloat16()
    inputs, path = [x.bfloat16() for x in module.inputs], tmp_path / "model.pte"
    partitioner = XnnpackPartitioner(enable_bf16=True)
    edge = to_edge_transform_and_lower(trace(module, inputs), partitioner=[partitioner])
    path.write_bytes(edge.to_executorch().buffer)
    assert {"FullyConnected", "Multiply", "Tanh"} <= nodes_in(path)
    compare(path, [(inputs, module(*inputs))])
