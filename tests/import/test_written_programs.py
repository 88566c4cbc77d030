"""What today's exporter cannot be made to write, written through ExecuTorch's schema classes."""

import pytest
import torch
from executorch.exir import schema
from torch.nn import functional as F

import wick
from bench.operators.writer import Writer
from blob_writer import DATATYPES, Blob, edited, program
from harness import compare, name_of, sample

each_dtype = pytest.mark.parametrize("dtype", DATATYPES, ids=name_of)


UNARY = {
    "Abs": torch.abs,
    "Ceiling": torch.ceil,
    "Cos": torch.cos,
    "Floor": torch.floor,
    "Log": torch.log,
    "Negate": torch.neg,
    "ReciprocalSquareRoot": torch.rsqrt,
    "Sin": torch.sin,
    "Square": torch.square,
    "SquareRoot": torch.sqrt,
}


@each_dtype
def test_simple_nodes_in_each_precision(dtype):
    blob, (x, y), slope = Blob(), sample(2, 2, 5, 6, 3, dtype=dtype), sample(3, dtype=dtype)
    first, second = blob.input(x), blob.input(y)
    for kind, function in UNARY.items():
        blob.node(kind, first, blob.output(function(x.float()).to(dtype)))
    for target in DATATYPES:
        blob.node("Convert", first, blob.output(x.to(target)))
    blob.node("Maximum", first, second, blob.output(x.maximum(y)))
    blob.node("Minimum", first, second, blob.output(x.minimum(y)))
    blob.node("ELU", 0.5, first, blob.output(F.elu(x, 0.5)))
    blob.node("LeakyReLU", 0.25, first, blob.output(F.leaky_relu(x, 0.25)))
    blob.node("PReLU", first, blob.constant(slope.float()), blob.output(x.where(x > 0, x * slope)))
    for aligns in (False, True):
        wide = F.interpolate(x.movedim(3, 1).float(), (7, 4), mode="bilinear", align_corners=aligns)
        resized = blob.output(wide.movedim(1, 3).to(dtype))
        blob.node("StaticResizeBilinear2D", 7, 4, first, resized, flags=8 * aligns)
    blob.check()


@each_dtype
def test_argmax_pooling(dtype):
    blob, x = Blob(), (torch.randperm(2 * 5 * 7 * 3) - 99).view(2, 5, 7, 3).to(dtype)
    source = blob.input(x)
    for height, width, top, left in [(5, 1, 0, 0), (1, 7, 0, 0), (2, 3, 1, 2)]:
        padded = F.pad(x, (0, 0, left, 0, top, 0), value=-torch.inf)
        windows = padded.unfold(2, width, width).unfold(1, height, height)  # column by column
        values, indices = windows.flatten(-2).max(-1)
        inner = blob.value(indices)
        window = (top, 0, 0, left, height, width)
        blob.node("ArgMaxPooling2d", *window, source, blob.output(values), inner)
        blob.node("StaticTranspose", 4, [0, 3, 1, 2], inner, blob.output(indices.movedim(3, 1)))
    blob.check()


@each_dtype
def test_attention(dtype):
    blob, queries, scale, mask = Blob(), sample(2, 3, 5, 8, dtype=dtype), sample(8), sample(5, 7)
    mask[1], mask[2, 3:] = -torch.inf, -torch.inf
    for heads in [(3,), ()]:
        keys, values = (sample(2, *heads, 7, size, dtype=dtype) for size in (8, 4))
        wide = (each.float().view(2, -1, *each.shape[-2:]) for each in (keys, values))
        expected = F.scaled_dot_product_attention(queries * scale, *wide, mask, scale=1)
        inputs = [*map(blob.input, (queries, keys, values)), blob.constant(scale), blob.input(mask)]
        blob.node("ScaledDotProductAttention", *inputs, blob.output(expected.to(dtype)))
    assert "wick::attention" in blob.check()


@pytest.mark.parametrize(
    ("kind", "integers", "inputs", "outputs", "cause"),
    [
        ("ScaledDotProductAttention", [], 5, 1, "the second matrix is not one"),
        ("ArgMaxPooling2d", [0, 0, 0, 0, 1, 1], 1, 2, "a tensor is not 4-D"),
    ],
)
def test_nodes_with_tensors_of_the_wrong_rank(kind, integers, inputs, outputs, cause):
    blob, x = Blob(), sample(3)
    blob.node(kind, *integers, *[blob.input(x)] * inputs, *(blob.output(x) for _ in range(outputs)))
    with pytest.raises(wick.Error, match=cause):
        wick.load(blob.write())


@pytest.mark.parametrize("training", [False, True])
def test_batch_norm_that_updates_its_statistics_in_place(training):
    writer, batches, statistics = Writer(99), sample(3, 2, 4, 5), torch.zeros(2, 4)
    runs = []
    for x in batches:
        args = (x, None, None, *statistics, training, 0.25, 1.0)
        runs.append(((x,), [*torch.ops.aten._native_batch_norm_legit(*args), *statistics.clone()]))
    state = [writer.tensor(each) for each in statistics]
    ids = [*map(writer.argument, args[:3]), *state, *map(writer.argument, args[5:])]
    outs = [writer.tensor(y) for y in runs[0][1][:3]]
    call = schema.KernelCall(0, [*ids, *outs, writer.append(schema.TensorList(outs))])
    operator = schema.Operator("aten::_native_batch_norm_legit", "out")
    compare(program(writer, call, outs + state, [operator]), runs)


def negations(count=1, flags=0):
    blob, x = Blob(), sample(3)
    source = blob.input(x)
    for _ in range(count):
        blob.node("Negate", source, blob.value(x), flags=flags)
    blob.node("Negate", source, blob.output(-x))
    return blob.write()


@pytest.mark.parametrize("flags", [1, 2, 4])
def test_flags_that_would_change_a_node_are_refused(flags):
    with pytest.raises(wick.Error, match=f"Wick lacks the flags 0x{flags} of .*Negate"):
        wick.load(negations(flags=flags))


def test_a_blob_that_ends_within_its_header():
    source = program(Writer(0), schema.DelegateCall(0, []), [], blob=b"\0\0\0\0XH00")
    with pytest.raises(wick.Error, match="an XNNPACK blob is shorter than its header says"):
        wick.load(source)


def test_a_sparse_tensor_is_refused():
    source = edited(negations(), lambda plan: setattr(plan.values[0].val, "layout", 1))
    with pytest.raises(wick.Error, match="a tensor is sparse"):
        wick.load(source)


@pytest.mark.parametrize(
    "repeated", [lambda plan: plan.delegates, lambda plan: plan.chains[0].instructions]
)
def test_a_blob_that_is_used_thousands_of_times_is_refused(repeated):
    source = edited(negations(1000), lambda plan: repeated(plan).extend(repeated(plan) * 2000))
    with pytest.raises(wick.Error, match="reuse their lists or blobs too often"):
        wick.load(source)
