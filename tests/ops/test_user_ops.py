"""Users' operators in exported programs. PyTorch itself, through ctypes, plays the user."""

import collections
import ctypes
import subprocess
import sys
from ctypes import POINTER, c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.utils._pytree import tree_leaves

import wick
from harness import Cases, assert_close, channels_last, export, sample

ANY_STRIDES, SHAPE_READS_DATA, DECLINED = 1, 2, -1


def fields(**types):
    return list(types.items())


class Value(ctypes.Structure):
    _fields_ = fields(
        kind=c_int32, dtype=c_int32, rank=c_size_t, sizes=POINTER(c_int64),
        strides=POINTER(c_int64), data=c_void_p, string=c_char_p, integer=c_int64, real=c_double,
    )  # fmt: skip


GET = ctypes.CFUNCTYPE(Value, c_void_p, c_size_t)


class Call(ctypes.Structure):
    _fields_ = fields(
        size=c_size_t, context=c_void_p, arg_count=c_size_t, output_count=c_size_t,
        scratch=c_void_p, arg=GET, item=ctypes.CFUNCTYPE(Value, c_void_p, c_size_t, c_size_t),
        output=GET, set_output=ctypes.CFUNCTYPE(c_int32, c_void_p, c_size_t, POINTER(Value)),
    )  # fmt: skip


HOOK = ctypes.CFUNCTYPE(c_int32, POINTER(Call))


class Operator(ctypes.Structure):
    _fields_ = fields(
        size=c_size_t, schema=c_char_p, flags=c_size_t, context=c_void_p,
        shape=HOOK, scratch_size=c_void_p, run=HOOK,
    )  # fmt: skip


def to_python(value):
    if value.kind != 0:
        string = value.string and value.string.decode()
        return [value.integer, value.real, bool(value.integer), string, None][value.kind - 1]
    dtype, shape = getattr(torch, wick._core.DTYPE_NAMES[value.dtype]), value.sizes[: value.rank]
    like = torch.empty(shape, dtype=dtype)
    strides = value.strides[: value.rank] if value.strides else like.stride()
    if like.numel() == 0:
        return like
    span = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    memory = (ctypes.c_char * (span * dtype.itemsize)).from_address(value.data)
    return torch.frombuffer(memory, dtype=dtype).as_strided(shape, strides)


def read_argument(call, index):
    value = call[0].arg(call, index)
    if value.kind != 6:
        return to_python(value)
    return [to_python(call[0].item(call, index, item)) for item in range(value.integer)]


def run_in_torch(name, call):
    packet, overload = name.removeprefix("aten::").split(".")
    op = getattr(getattr(torch.ops.aten, packet), overload)
    args = [read_argument(call, index) for index in range(call[0].arg_count)]
    outs = [to_python(call[0].output(call, index)) for index in range(call[0].output_count)]
    results = [torch.empty(0, dtype=out.dtype) for out in outs]
    op(**{a.name: x for a, x in zip(op._schema.arguments, args + results, strict=True)})
    for out, result in zip(outs, results, strict=True):
        out.copy_(result)


def operator(schema, flags, shape, run):
    size = ctypes.sizeof(Operator)
    return ctypes.pointer(
        Operator(size, schema.encode(), flags, None, HOOK(shape), None, HOOK(run))
    )


class Library:
    """A shared library whose list is whatever was set last."""

    def __init__(self, folder):
        self.path, self.kept = folder / "library.so", []
        source = b"void *list; void *wick_operators(void) { return list; }"
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", self.path]
        subprocess.run(command, input=source, check=True)
        self.list = c_void_p.in_dll(ctypes.CDLL(self.path), "list")

    def replace(self, names, flags=0, takes=lambda call: True):
        """Returns the count of each operator's runs."""
        runs = collections.Counter()

        def describe(name):
            def run(call):
                run_in_torch(name, call)
                runs[name] += 1
                return 0

            return operator(name, flags, lambda call: 0 if takes(call) else DECLINED, run)

        self.set_list([describe(name) for name in names])
        return runs

    def set_list(self, operators):
        self.kept.append((POINTER(Operator) * (len(operators) + 1))(*operators))
        self.list.value = ctypes.addressof(self.kept[-1])


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return Library(tmp_path_factory.mktemp("library"))


def aten(*names):
    return [f"aten::{name}" if "." in name else f"aten::{name}.out" for name in names]


@pytest.fixture(scope="module")
def cases():
    torch.manual_seed(0)
    image, matrix, batch = sample(1, 3, 7, 8), sample(4, 5), sample(2, 3, 3)
    block = nn.Sequential(nn.Conv2d(3, 4, 3, padding=(1, 2)), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
    return Cases(
        [
            (block, image),
            (
                nn.Sequential(
                    nn.ConvTranspose2d(3, 2, 2, 2),
                    nn.ReLU6(),
                    nn.AvgPool2d(2, count_include_pad=False),
                ),
                image,
            ),
            (lambda x: functional.interpolate(x, (9, 9), mode="bilinear"), image),
            (nn.Sequential(nn.Linear(5, 6), nn.GELU(), nn.Softmax(-1)), matrix),
            (lambda x: torch.cat([x.relu(), x.clamp(max=0.5)]).sigmoid() * 2, matrix),
            (lambda x: (torch.bmm(x, x.permute(0, 2, 1)) + x)[:, 1:], batch),
        ]
    ).requires_grad_(False)


COMMON = aten(
    "convolution", "relu", "hardtanh", "clamp", "max_pool2d_with_indices", "avg_pool2d", "gelu",
    "upsample_bilinear2d.vec_out", "_softmax", "cat", "sigmoid", "mul", "add", "bmm",
    "permute_copy", "slice_copy.Tensor_out",
)  # fmt: skip


@pytest.mark.parametrize("flags", [0, ANY_STRIDES])
@pytest.mark.parametrize(("xnnpack", "product"), [(False, "addmm"), (True, "linear")])
def test_replacements_get_atens_arguments(library, cases, xnnpack, product, flags):
    path, names = export(cases, *cases.inputs, xnnpack=xnnpack), COMMON + aten(product)
    for optimize in (False, True):
        runs = library.replace(names, flags)
        model = wick.load(path, ops=library.path, optimize=optimize)
        assert not runs
        assert_close(model.run(*cases.inputs), cases(*cases.inputs))
        assert set(runs) == set(names)
        assert runs["aten::relu.out"] == runs["aten::convolution.out"] == 2


def test_a_call_declined_at_load_is_optimized_as_usual(library, cases):
    path = export(cases, *cases.inputs)
    library.replace(COMMON, takes=lambda call: False)
    models = [wick.load(path, ops=ops) for ops in ([library.path], None)]
    with_ops, without = (
        m._program.steps("forward", m._convert(cases.inputs, "forward")) for m in models
    )
    assert with_ops == without


def half(*shape):
    return sample(*shape, dtype=torch.float16)


def test_late_declines_give_the_built_in_operators_bits(library):
    """Layouts, widening, views and elements that decide shapes are then handled apart."""
    torch.manual_seed(0)
    image = sample(2, 3, 5, 4)
    window = ([1, 1], [1, 1], [1, 1], False, [0, 0], 1)
    calls = [
        ("convolution.out", image, sample(4, 3, 3, 3), sample(8)[::2], *window),
        ("convolution.out", channels_last(image.half()), half(4, 3, 3, 3), None, *window),
        ("max_pool2d_with_indices.out", image.half().mT, [2, 2], [2, 2], [0, 0], [1, 1], False),
        ("addmm.out", half(4), half(5, 3).T, half(5, 4), 2, 3),
        ("mm.out", half(3, 0), half(0, 4)),
        ("mm.out", sample(3, 4, dtype=torch.int8), sample(5, 4, dtype=torch.int8).T),
        ("native_layer_norm.out", image.mT, [5], None, None, 1e-5),
        ("view_copy.out", image.mT, [6, 20]),
        ("slice_copy.Tensor_out", image, 2, 1, None, 2),
        ("as_strided_copy.out", channels_last(image), [3, 2], [5, 1], 2),
        ("cat.out", [image, channels_last(image)], 1),
        ("index.Tensor_out", image, [None, torch.tensor([True, False, True])]),
        ("slice_scatter.out", image, image[1:], 0, 0, 1, 1),
        ("ones.out", [2, 3]),
    ]
    library.replace(aten(*{name for name, *_ in calls}), ANY_STRIDES, lambda call: False)
    for name, *args in calls:
        got, wanted = (wick.call(f"aten::{name}", *args, ops=ops) for ops in (library.path, None))
        assert [(x.shape, x.tobytes()) for x in got] == [(x.shape, x.tobytes()) for x in wanted], (
            name
        )


def test_shapes_that_depend_on_the_input(library):
    def function(x, weight):
        y = functional.conv2d(x, weight).relu()
        return y, y.mT.flatten(1)

    def is_odd(call):
        return call[0].arg(call, 0).sizes[0] % 2

    weight, batch = half(4, 3, 2, 2), torch.export.Dim("batch", max=8)
    path = export(function, half(2, 3, 4, 5), weight, dynamic_shapes=[{0: batch}, None])
    runs = library.replace(aten("convolution", "relu", "permute_copy"), takes=is_odd)
    model = wick.load(path, ops=library.path)
    for size in (3, 8, 1, 2):
        x = half(size, 3, 4, 5)
        runs.clear()
        assert_close(model.run(x, weight), tree_leaves(function(x, weight)))
        assert list(runs.values()) == [1] * 3 * (size % 2)


def test_shapes_that_depend_on_elements(library):
    def positive(x):
        return x[x > 0]

    def fake(x):
        return x.new_empty(torch.library.get_ctx().new_dynamic_size(max=x.numel()))

    def shape(call):
        size = c_int64(len(positive(read_argument(call, 0))))
        return call[0].set_output(call, 0, Value(dtype=6, rank=1, sizes=ctypes.pointer(size)))

    def run(call):
        to_python(call[0].output(call, 0)).copy_(positive(read_argument(call, 0)))
        return 0

    def function(x):
        kept = torch.ops.test.positive(x.T + 1)
        return kept.exp(), x[x < 0]

    schema = "test::positive.out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)"
    definitions = torch.library.Library("test", "FRAGMENT")
    definitions.define("positive(Tensor x) -> Tensor")
    definitions.define(schema.removeprefix("test::"))
    definitions.impl("positive", positive, "CPU")
    torch.library.register_fake("test::positive", fake, lib=definitions)
    path = export(function, sample(3, 4))

    runs = library.replace(aten("exp", "index.Tensor_out"))
    new = operator(schema, ANY_STRIDES | SHAPE_READS_DATA, shape, run)
    library.set_list([new, *library.kept[-1][:2]])
    model = wick.load(path, ops=library.path)
    for x in (sample(3, 4), torch.full((3, 4), -2.0), torch.ones(3, 4), sample(3, 4)):
        assert_close(model.run(x), function(x))
    assert runs == {"aten::exp.out": 3, "aten::index.Tensor_out": 3}


def test_state_and_control_flow(library):
    path = Path(__file__).parents[1] / "c/fixtures/programs.pte"
    names = aten("index_put", "add", "mul", "neg", "select_copy.int_out", "slice_copy.Tensor_out")
    runs = library.replace(names)
    replaced, plain = wick.load(path, ops=library.path), wick.load(path)
    for method, *inputs in [
        ("cache", sample(1, 16), torch.tensor([1])),
        ("loop", torch.tensor([[1.0, 2], [-3, 1], [5, 0], [-1, -2]])),
        ("pick", sample(8), 5),
        ("cache", sample(1, 16), torch.tensor([3])),
    ]:
        np.testing.assert_equal(*(model.run(*inputs, method=method) for model in (replaced, plain)))
    assert set(runs) == set(names)
    assert runs["aten::neg.out"] == 4


CONSTANT_NEG = """
#include <wick/op.h>
static wick_status run(const wick_operator_call *call) {
  *(float *)call->output(call, 0).data = ANSWER;
  return WICK_OK;
}
static const wick_operator neg = {.size = sizeof neg, .schema = "aten::neg.out", .run = run};
const wick_operator *const *wick_operators(void) {
  static const wick_operator *const list[] = {&neg, NULL};
  return list;
}
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it rests on how dlopen compares names")
def test_a_rebuilt_library_serves_the_loads_and_calls_that_follow(tmp_path):
    library, x, models = tmp_path / "neg.so", torch.zeros(1), []
    include = Path(__file__).parents[2] / "include"
    for answer in range(3):
        command = ["cc", "-shared", "-fPIC", f"-I{include}", f"-DANSWER={answer}", "-xc", "-"]
        subprocess.run([*command, "-o", library], input=CONSTANT_NEG, text=True, check=True)
        models.append(wick.load(export(torch.neg, x), ops=library))
        assert wick.call("aten::neg.out", x, ops=library) == [answer]
    assert [model.run(x)[0].item() for model in models] == [0, 1, 2]
