"""Files lowered to CpuBackend and NativeBackend."""

import inspect

import pytest
import torch
from executorch.exir import schema
from executorch.exir._serialize._program import deserialize_pte_binary, serialize_pte_binary
from torch import nn
from torch.nn import functional

import wick
from bench import export as exporter
from blob_writer import edited
from harness import _fingerprint, channels_last, compare, sample, steps, trace


def write_lowered(folder, program, backend):
    from executorch import exir
    from executorch.backends import native
    from executorch.backends.cpu.partitioner import CPUPartitioner
    from executorch.backends.native.partitioner import NativePartitioner

    is_native = backend == "NativeBackend"
    lowered = exir.to_edge_transform_and_lower(
        program,
        transform_passes=native.get_default_passes() if is_native else None,
        partitioner=[NativePartitioner() if is_native else CPUPartitioner()],
        compile_config=exir.EdgeCompileConfig(_check_ir_validity=False, _skip_dim_order=is_native),
    ).to_executorch()
    assert backend.encode() in lowered.buffer
    folder.mkdir()
    (folder / "model.pte").write_bytes(lowered.buffer)
    lowered.write_tensor_data_to_file(folder)


def lower(backend, function, *inputs, dynamic_shapes=None):
    """Gives the .pte file, and the .ptd files."""
    program = trace(function, inputs, dynamic_shapes)
    recipe = exporter.recipe_hash(inspect.getsource(write_lowered), backend, *_fingerprint(program))
    folder = exporter.cached(
        exporter.CACHE / "tests" / recipe, lambda path: write_lowered(path, program, backend)
    )
    return folder / "model.pte", list(folder.glob("*.ptd"))


@torch.no_grad()
def check(backend, function, *runs, **options):
    path, data = lower(backend, function, *runs[0], **options)
    compare(path, [(inputs, function(*inputs)) for inputs in runs], data=data)
    return path, data


class Mixed(nn.Module):
    """Every kind of argument and result, and each common operator whose `out` name is irregular."""

    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 4, 3, padding=1)
        self.conv.weight.data = channels_last(self.conv.weight.data)
        self.norm = nn.BatchNorm2d(4).eval()
        self.linear = nn.Linear(4, 6)

    def forward(self, x, ids):
        x = functional.max_pool2d(self.norm(self.conv(x)).relu(), 2).contiguous()
        x = functional.interpolate(x, scale_factor=1.5)
        rows = functional.gelu(self.linear(x.permute(0, 2, 3, 1)), approximate="tanh").view(-1, 6)
        left, right = rows.split(3, 1)
        joined = torch.cat([left - right, (left + right) * left / 3]) + torch.full((3,), 2.0)
        return (
            joined[:, ids],
            joined.mean(0) + joined.sum(0) + joined.var(0) + joined.prod(1).mean(),
            *joined.max(1),
            *joined.topk(2),
            (joined > 2).any(1),
            joined.to(torch.float64) + torch.arange(3),
            rows,
            rows,
        )


@pytest.mark.parametrize("backend", ["CpuBackend", "NativeBackend"])
def test_a_blob_is_imported_and_optimised(backend):
    runs = [(sample(1, 2, 4, 4), torch.tensor([2, first])) for first in (0, 1)]
    path, data = check(backend, Mixed(), *runs)
    assert not any("batch_norm" in name for name in steps(path, *runs[0], data=data))


def test_dynamic_shapes():
    def function(x):
        return x.view(x.shape[0] * 2, 2).sigmoid()[: x.shape[0] + 1] + 1

    shapes = [{0: torch.export.Dim("rows", min=3, max=9)}]
    check("NativeBackend", function, (sample(9, 4),), (sample(3, 4),), dynamic_shapes=shapes)


def branch(x):
    return torch.cond(x.exp().sum() > 3, torch.tanh, torch.relu, (x.sin(),)).cos()


def test_jumps_around_blobs():
    check("CpuBackend", branch, (torch.ones(2),), (-torch.ones(2),))


def test_a_method_with_hundreds_of_operators():
    path, _ = lower("CpuBackend", branch, torch.ones(2))
    source = edited(
        path.read_bytes(),
        lambda plan: plan.operators.extend([schema.Operator("aten::neg", "out")] * 300),
    )
    compare(source, [((torch.ones(2),), branch(torch.ones(2)))])


def test_a_constant_that_is_marked_as_mutated_is_state():
    from executorch.backends.native.serialization import graph_serialize

    path, data = lower("NativeBackend", nn.Linear(2, 2), sample(1, 2))
    whole = deserialize_pte_binary(path.read_bytes())
    (blob,) = whole.program.backend_delegate_data
    graph = graph_serialize.deserialize_program(blob.data)
    graph.methods[0].constants[0].mutated = True
    blob.data = graph_serialize._compile_to_bytes(graph)
    with pytest.raises(wick.Error, match="NativeBackend that has a mutable buffer"):
        wick.load(bytes(serialize_pte_binary(whole)), data=data)


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(1, 1, 2, 2))

    def forward(self, x):
        return self.total.add_(x) * 2


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (Counter(), "NativeBackend that has a mutable buffer"),
        (
            lambda x: functional.scaled_dot_product_attention(x, x, x),
            "NativeBackend, and Wick lacks aten::scaled_dot_product_attention.out",
        ),
    ],
)
def test_what_cannot_be_imported_is_named_with_the_remedy(function, message):
    path, data = lower("NativeBackend", function, sample(1, 1, 2, 2))
    with pytest.raises(wick.Error, match=f"{message}.*; export .* with XnnpackPartitioner"):
        wick.load(path, data=data)


def test_a_blob_of_a_later_release():
    path, _ = lower("CpuBackend", branch, torch.ones(2))
    with pytest.raises(wick.Error, match="CpuBackend that has the format of a later release"):
        wick.load(path.read_bytes().replace(b"\x03\x00\x00\x001.0\x00", b"\x03\x00\x00\x002.0\x00"))
