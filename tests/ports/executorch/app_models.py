"""The models of app.cpp and differences.cpp. Their arithmetic is exact, in any order."""

import functools
import struct
from pathlib import Path
from unittest import mock

import torch
from torch import nn

from bench.export import CACHE, cached, recipe_hash, to_pte

LONG = 2048  # floats, which is more than a call copies


class Methods(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(2))
        self.table = nn.Parameter(torch.tensor([1.0, 2, 3]), False)

    def encode(self, x):
        return x * 2 + 1

    def decode(self, encoded, step):
        return (encoded.flip(0) + step).cumsum(0) - encoded

    def count(self, x):
        self.total.add_(x)
        return self.total.clone()

    def tally(self, x):
        self.total.add_(x * 100)
        return self.total.clone()

    def twice(self, x):
        return x + 1, x + 1, self.table * 2, x.clone()

    def pick(self, x, index):
        return x[index]


def methods():
    from executorch import exir
    from executorch.exir.passes import MemoryPlanningPass

    module = Methods()
    shapes = {"encode": [LONG], "decode": [LONG, 1], "count": [2], "tally": [2], "twice": [3]}
    inputs = {name: tuple(map(torch.zeros, sizes)) for name, sizes in shapes.items()}
    inputs["pick"] = torch.zeros(3), torch.zeros(1, dtype=torch.long)
    programs = {}
    for name, example in inputs.items():
        with mock.patch.object(Methods, "forward", getattr(Methods, name), create=True):
            programs[name] = torch.export.export(module, example)
    constants = {"length": 4, "ends": [7, 8], "scale": 0.5, "is_tiny": True, "title": "tiny"}
    config = exir.ExecutorchBackendConfig(
        memory_planning_pass=MemoryPlanningPass(share_mutable_buffers=True),
        emit_mutable_buffer_names=True,
    )
    return exir.to_edge(programs, constant_methods=constants).to_executorch(config)


def layer():
    linear = nn.Linear(3, 2).requires_grad_(False)
    linear.weight.copy_(torch.tensor([[1.0, 2, 3], [-1, 0, 1]]))
    linear.bias.copy_(torch.tensor([10.0, 20]))
    return linear


def linear(xnnpack=True, **config):
    shapes = [{0: torch.export.Dim("rows", max=4)}]
    program = torch.export.export(layer(), (torch.zeros(2, 3),), dynamic_shapes=shapes)
    return to_pte(program, xnnpack=xnnpack, **config)


class Accumulate(nn.Module):
    def forward(self, total, x):
        total.add_(x)
        return total * 2


def unplanned(shape=(2,)):
    from executorch.exir.passes import MemoryPlanningPass

    plan = MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)
    program = torch.export.export(Accumulate(), (torch.zeros(shape), torch.zeros(shape)))
    return to_pte(program, xnnpack=False, memory_planning_pass=plan)


def unplanned_image():
    return unplanned((1, 2, 1, 3))


class Planes(nn.Module):
    def forward(self, x):
        return x + x, x.contiguous().flatten()


def channels_last():
    x = torch.zeros(1, 2, 2, 3).contiguous(memory_format=torch.channels_last)
    return to_pte(torch.export.export(Planes(), (x,)), xnnpack=False)


def write(folder):
    folder.mkdir()
    for model in (methods, linear, unplanned, unplanned_image, channels_last):
        (folder / f"{model.__name__}.pte").write_bytes(model().buffer)
    external = linear(xnnpack=False, external_constants=lambda _: "weights")
    (folder / "external.pte").write_bytes(external.buffer)
    external.write_tensor_data_to_file(str(folder))
    old, new = (struct.pack("2f", first, 20) for first in (10, 30))  # the bias
    (folder / "other.ptd").write_bytes((folder / "weights.ptd").read_bytes().replace(old, new))
    (folder / "damaged.pte").write_bytes(b"no model" * 8)
    lacking = external.buffer.replace(b"aten::addmm", b"demo::addmm")
    (folder / "lacking.pte").write_bytes(lacking)


@functools.cache
def folder():
    return cached(CACHE / "tests" / f"cpp-{recipe_hash(Path(__file__).read_text())}", write)
