"""Vulkan blobs that are written by hand: forms that today's exporter avoids, and damaged ones."""

import struct

import pytest
import torch
from executorch.backends.vulkan.serialization import vulkan_graph_schema as vk
from executorch.backends.vulkan.serialization.vulkan_graph_serialize import serialize_vulkan_graph
from executorch.exir import schema
from torch.nn import functional

import wick
from bench.operators.writer import Writer
from blob_writer import edited, program
from harness import compare, sample, steps
from vulkan_harness import own_operators

DATATYPES = [torch.bool, torch.uint8, torch.int8, torch.int32, torch.float16, torch.float32]
LITERALS = {bool: vk.Bool, int: vk.Int, float: vk.Double, str: vk.String}


class Id(int):
    pass


class Blob:
    """A tensor that is passed to `call` becomes a constant, which is stored inline."""

    def __init__(self):
        self.graph = vk.VkGraph("0", [], [], [], [], [], [])
        self.writer, self.constants, self.outputs, self.expected = Writer(), [], [], []

    def add(self, value):
        self.graph.values.append(vk.VkValue(value))
        return Id(len(self.graph.values) - 1)

    def like(self, x, constant=-1):
        code = DATATYPES.index(torch.int32 if x.dtype == torch.int64 else x.dtype)
        return self.add(vk.VkTensor(vk.VkDataType(code), [*x.shape], constant, -1))

    def value(self, x):
        if isinstance(x, Id):
            return x
        if torch.is_tensor(x):
            self.constants.append(x)
            return self.like(x, len(self.constants) - 1)
        if isinstance(x, list):
            return self.add(vk.IntList(x))
        return self.add(vk.Null() if x is None else LITERALS[type(x)](x))

    def input(self, x, as_number=False):
        self.writer.argument(x)
        self.graph.input_ids.append(self.add(vk.SymInt(0)) if as_number else self.like(x))
        return self.graph.input_ids[-1]

    def call(self, name, *arguments, gives):
        result = gives if isinstance(gives, Id) else self.like(gives)
        self.graph.chain.append(vk.OperatorCall(0, name, [*map(self.value, arguments), result]))
        return result

    def output(self, name, *arguments, gives):
        self.graph.output_ids.append(self.call(name, *arguments, gives=gives))
        self.expected.append(gives.contiguous())
        self.outputs.append(self.writer.tensor(self.expected[-1]))

    def write(self):
        blob = serialize_vulkan_graph(self.graph, self.constants, [])
        call = schema.DelegateCall(0, [*self.writer.input_ids, *self.outputs])
        return program(self.writer, call, self.outputs, blob=blob, backend="VulkanBackend")

    def check(self):
        source = self.write()
        compare(source, [(self.writer.inputs, self.expected)])
        return steps(source, *self.writer.inputs)


def test_operators_that_the_exporter_now_decomposes():
    blob, x = Blob(), torch.arange(-12, 12).view(1, 2, 3, 4) / 4
    x[0, 0, 0, 0] = torch.nan
    given = blob.input(x)
    blob.output("aten.hardshrink.default", given, 0.5, gives=functional.hardshrink(x))
    window = ([2, 2], [], [0, 0], [1, 1], False)
    blob.output("aten.max_pool2d.default", given, *window, gives=functional.max_pool2d(x, 2))
    blob.output("aten.permute.default", given, [3, 2, 1, 0], gives=x.permute(3, 2, 1, 0))
    blob.output("aten._to_copy.default", given, *[None] * 4, False, None, gives=x.half())
    blob.output("aten.copy.default", given, x[0, 1], False, gives=x[0, 1].expand_as(x))
    for name in ("ones", "zeros"):
        blob.output(f"aten.{name}.default", [3], *[None] * 4, gives=getattr(torch, name)(3).int())
        like = getattr(torch, f"{name}_like")(x)
        blob.output(f"aten.{name}_like.default", given, *[None] * 5, gives=like)
    blob.check()


def packed(integers, first_is_low=True):
    pairs = (integers + 8).to(torch.uint8).unflatten(1, (-1, 2))
    return pairs[..., int(first_is_low)] << 4 | pairs[..., int(not first_is_low)]


def test_padded_four_bit_weights():
    blob, x, bias = Blob(), sample(3, 36), sample(8)
    integers, scales = torch.randint(-8, 8, (6, 40)), sample(2, 8).abs()
    weight = integers[:, :36] * scales[:, :6].t().repeat_interleave(18, 1)
    arguments = (blob.input(x), packed(integers), scales, 18, bias)
    blob.output("et_vk.linear_q4gsw.default", *arguments, gives=x @ weight.t() + bias[:6])
    assert blob.check() == ["wick::blockwise_linear"]


@pytest.mark.parametrize("first_is_low", [False, True])
def test_both_orders_of_a_four_bit_table(first_is_low):
    blob, rows = Blob(), torch.tensor([4, 0, 4])
    integers, scales = torch.randint(-8, 8, (5, 32)), sample(5, 2).abs()
    table = integers * scales.repeat_interleave(16, 1)
    arguments = (packed(integers, first_is_low), scales, 16, blob.input(rows), first_is_low)
    blob.output("et_vk.embedding_q4gsw.default", *arguments, gives=table[rows])
    blob.check()


def test_an_int8_layer_that_quantizes_its_own_input():
    blob, x, scales = Blob(), sample(3, 8), sample(4).abs() / 100
    integers = torch.randint(-127, 128, (4, 8), dtype=torch.int8)
    seen = (((x * 32).round() + 5).clamp(-128, 127) - 5) / 32
    arguments = (blob.input(x), 1 / 32, 5, integers, integers.sum(1).int(), scales, None)
    blob.output(
        "et_vk.linear_q8ta_q8csw.default", *arguments, gives=seen @ integers.t().float() * scales
    )
    blob.check()


def test_floats_that_the_exporter_declares_as_int8_are_refused():
    blob, x = Blob(), sample(4, 4, dtype=torch.int8)
    arguments = (blob.input(x), 0.1, 0, x, x.sum(1).int(), torch.ones(4), None)
    blob.output("et_vk.linear_q8ta_q8csw.default", *arguments, gives=x)
    with pytest.raises(wick.Error, match="whose floats the exporter has declared as int8"):
        wick.load(blob.write())


def test_caches_that_are_updated_apart_from_their_attention():
    """As in early releases, the position is a tensor outside the blob and a number inside."""
    queries, keys, values = sample(3, 1, 4, 2, 8)
    blob = Blob()
    q, k, v = (blob.input(x[:, :2]) for x in (queries, keys, values))
    start = blob.input(torch.tensor([0]), as_number=True)
    caches = []
    for rows in (k, v):
        stored = torch.ones(1, 4, 2, 8).half()
        caches.append(blob.call("et_vk.prepack.default", stored, gives=stored))
        blob.call("update_cache.default", rows, caches[-1], start, gives=torch.zeros(1))
    blob.output(
        "llama.custom_sdpa.default", q, *caches, start, None, 0.0, True, None, gives=queries[:, :2]
    )
    heads = [x.transpose(1, 2) for x in (queries, keys, values)]
    whole = functional.scaled_dot_product_attention(*heads, is_causal=True).transpose(1, 2)
    runs = [
        (
            [*(x[:, at : at + 2] for x in (queries, keys, values)), torch.tensor([at])],
            whole[:, at : at + 2],
        )
        for at in (0, 2)
    ]
    compare(blob.write(), runs)


def test_training_through_four_bit_weights():
    blob, own = Blob(), own_operators()
    weight, gradient, scales = sample(4, 23), sample(3, 4), sample(3, 4).abs() / 4
    scales[1, 2] = 0
    codes = own.q4gsw_requant(weight, scales, 8)
    blob.output("et_vk.q4gsw_requant.default", blob.input(weight), scales, 8, gives=codes)
    wanted = own.linear_q4gsw_backward(gradient, codes, scales, 8)
    arguments = (blob.input(gradient), codes, scales, 8)
    blob.output("et_vk.linear_q4gsw_backward.default", *arguments, gives=wanted)
    blob.check()


def test_an_optimizer_step_changes_its_parameter_and_moments():
    blob, state = Blob(), [sample(4), sample(4), sample(4).abs()]
    numbers = (0.1, 0.9, 0.99, 1e-3, 0.2, 0.5, 0.25)
    ids = [blob.call("et_vk.prepack.default", x.clone(), gives=x) for x in state]
    results = blob.add(vk.ValueList([blob.like(x) for x in state]))
    blob.call("et_vk.adamw_step.default", *ids, blob.input(sample(4)), *numbers, gives=results)
    blob.output("aten.cat.default", blob.add(vk.ValueList(ids)), 0, gives=torch.cat(state))
    step = own_operators().adamw_step
    compare(blob.write(), [([x], torch.cat(step(*state, x, *numbers))) for x in sample(3, 4)])


def linear(weight=None, scales=None, name="et_vk.linear_q4gsw.default"):
    blob = Blob()
    weight = torch.zeros(4, 16, dtype=torch.uint8) if weight is None else weight
    scales = torch.ones(1, 4) if scales is None else scales
    blob.output(name, blob.input(sample(2, 32)), weight, scales, 32, None, gives=sample(2, 4))
    return blob


def with_argument(position, value):
    blob = linear()
    blob.graph.chain[0].args[position] = value(blob)
    return blob.write()


def with_header(offset, number):
    source = bytearray(linear().write())
    struct.pack_into("<I", source, source.index(b"VH00") - 4 + offset, number)
    return bytes(source)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: with_header(14, 1 << 30), "VulkanBackend is cut off"),
        (lambda: with_header(22, 16), "a constant lies outside its blob"),
        (lambda: linear().write().replace(b"VK00", b"VK01"), "lacks its identifier"),
        (lambda: with_argument(0, lambda blob: 99), "refers to a value that it lacks"),
        (lambda: with_argument(0, lambda blob: blob.like(sample(2, 32))), "nothing has written"),
        (lambda: with_argument(-1, lambda blob: blob.value(3)), "writes to a literal"),
        (lambda: with_argument(1, lambda blob: blob.value(3)), "must be a tensor"),
        (lambda: linear(torch.zeros(4, 8, dtype=torch.uint8)).write(), "as wide as its input"),
        (lambda: linear(scales=torch.ones(4)).write(), "needs a matrix of scales"),
        (lambda: linear(scales=torch.ones(2, 4)).write(), "there are 8 scales"),
        (lambda: linear(name="et_vk.later.default").write(), "Wick lacks et_vk::later.out"),
    ],
)
def test_a_bad_blob_is_refused_with_its_cause(make, message):
    with pytest.raises(wick.Error, match=message):
        wick.load(make())


def test_a_blob_that_is_called_too_often_for_the_size_of_its_file():
    blob = linear()
    blob.graph.values += [vk.VkValue(vk.Null())] * 5000

    def repeat(plan):
        plan.chains[0].instructions *= 1000

    with pytest.raises(wick.Error, match="reuse their lists or blobs too often"):
        wick.load(edited(blob.write(), repeat))
