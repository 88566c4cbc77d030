"""The operators of probes.cpp in PyTorch, and one file with a method for each way to use them."""

from pathlib import Path

import torch
from torch import nn
from torch.export import Dim

from harness import channels_last, exporter, trace

LIBRARY = torch.library.Library("probe", "DEF")
probe = torch.ops.probe


def define(name, arguments, function, fake=None, returns="Tensor", outputs="Tensor(z!) out"):
    LIBRARY.define(f"{name}({arguments}) -> {returns}")
    given = {"Tensor": "Tensor(z!)", "Tensor[]": "()"}.get(returns, "(Tensor(y!), Tensor(z!))")
    LIBRARY.define(f"{name}.out({arguments}, *, {outputs}) -> {given}")
    LIBRARY.impl(name, function, "CPU")
    torch.library.register_fake(f"probe::{name}", fake or function, lib=LIBRARY)


def some_of(x):
    return x.new_empty(torch.library.get_ctx().new_dynamic_size(max=6))


def numbers_in(value):
    if isinstance(value, list | tuple):
        return [number for item in value for number in numbers_in(item)]
    if isinstance(value, str):
        return list(value.encode())
    if isinstance(value, torch.dtype):
        return [value.itemsize]
    return [-1 if value is None else float(value[0] if torch.is_tensor(value) else value)]


def describe(*args):
    numbers = numbers_in([*args[:-2], args[-2] or "?", args[-1]])
    return torch.tensor(numbers + [0] * (32 - len(numbers)), dtype=torch.float64)


def gather_up(total, peak, x):
    peak.copy_(torch.maximum(peak, x))
    return total.add_(x).clone()


def one_number(x):
    return torch.zeros((), dtype=torch.int64)


define("scale", "Tensor x, Scalar by", torch.mul)
define("positives", "Tensor x", lambda x: x[x > 0], some_of)
define(
    "describe",
    "Tensor? a, Tensor[] b, Tensor?[] c, SymInt d, int? e, float f, float? g, bool h, SymInt[] i,"
    " int[]? j, float[] k, bool[] l, str m, str? n, ScalarType? o",
    describe,
    lambda *args: torch.empty(32, dtype=torch.float64),
)
define(
    "sum_and_flat",
    "Tensor x",
    lambda x: (x.sum(), x.flatten().clone()),
    returns="(Tensor, Tensor)",
    outputs="Tensor(y!) sum, Tensor(z!) flat",
)
define(
    "rows",
    "Tensor x",
    lambda x: [row.clone() for row in x],
    returns="Tensor[]",
    outputs="Tensor(z!)[] out",
)
define("gather_up", "Tensor(a!) total, Tensor(b!) peak, Tensor x", gather_up)
define("scribble", "Tensor x", torch.clone)
define("ticket", "Tensor x", one_number)
define("address", "Tensor x", one_number)
define("squares", "Tensor x", torch.square)
define("misbehave", "Tensor how", lambda how: how.repeat(2))
define("too_few", "Tensor x, int by", torch.mul)
define("mistyped", "Tensor x, int by", torch.mul)


class Cache(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(3))
        self.register_buffer("peak", torch.zeros(3))

    def forward(self, x):
        before = self.total * 2
        first = probe.gather_up(self.total, self.peak, x)
        probe.gather_up(self.total, self.peak, x)
        return before, first, self.total + self.peak


class CacheAddress(Cache):
    def forward(self, x):
        probe.gather_up(self.total, self.peak, x)
        return probe.address(self.total), probe.address(self.peak)


class Weighted(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.arange(1.0, 4.0))

    def forward(self, x):
        return probe.scribble(self.weight) + probe.scribble(x)


def written_values(x, y):
    total, peak = y.clone(), y.clone()
    return probe.gather_up(total, peak, x), total, peak + 1, y * 1.5


def described(x, y):
    size = x.shape[0]
    given = x, [x, y], [y, None], size, 4, 0.5, 1.5, True, [size, 7], [8], [2.5], [True, False]
    absent = None, [], [x], -3, None, 2, None, False, [], None, [], []
    return (
        probe.describe(*given, "hi", "yo", torch.float16),
        probe.describe(*absent, "", None, None),
    )


def dynamic(x):
    total, flat = probe.sum_and_flat(probe.scale(x + 1, 3).t())
    return probe.scale(flat.cumsum(0), 0.5) + total, x.sum(0)


def data_dependent(x):
    kept = probe.positives(x)
    return kept, torch.cat([kept * 2, x]), probe.scale(kept, 2).sum()


def in_branch(x):
    return torch.cond(x.sum() > 0, lambda x: probe.scale(x, 2) + 1, lambda x: x - 1, (x,))


def layouts(x, y, z):
    return probe.scale(x, 2), probe.scale(y, 2), probe.scale(z.permute(1, 0).contiguous(), 2)


def vector(size=3, dtype=torch.float32):
    return torch.ones(size, dtype=dtype)


ROWS = {0: Dim("rows", min=1, max=9)}
# For each method: its function, example inputs and dynamic shapes.
METHODS = {
    "forward": (dynamic, [torch.ones(5, 2)], [ROWS]),
    "data_dependent": (data_dependent, [vector(8)], None),
    "described": (described, [vector(), vector()], [ROWS, None]),
    "dtypes": (
        lambda *xs: [probe.scale(x, 3) for x in xs],
        [vector(3, dtype) for dtype in (torch.int16, torch.float16, torch.bfloat16)],
        None,
    ),
    "layouts": (
        layouts,
        [
            channels_last(torch.ones(2, 3, 4, 5)),
            channels_last(torch.ones(2, 3, 1, 1)),
            torch.eye(3),
        ],
        None,
    ),
    "rows": (lambda x, y: [*probe.rows(x), *probe.rows(y)], [torch.eye(3), torch.ones(1, 2)], None),
    "in_branch": (in_branch, [vector()], [ROWS]),
    "cache": (Cache(), [vector()], None),
    "cache_address": (CacheAddress(), [vector()], None),
    "written_values": (written_values, [vector(), vector()], None),
    "written_inputs": (probe.gather_up, [vector(), vector(), vector()], None),
    "scribble": (Weighted(), [vector()], None),
    "tickets": (
        lambda x: [probe.ticket(t) for t in (x, x + 0, torch.ones(2), x[:0])],
        [vector()],
        [ROWS],
    ),
    "squares": (probe.squares, [vector(1000)], None),
    "misbehave": (probe.misbehave, [vector(1, torch.int64)], None),
    "too_few": (lambda x: probe.too_few(x, 2), [vector()], None),
    "mistyped": (lambda x: probe.mistyped(x, 2), [vector()], None),
    "replaced": (lambda x, y: (x.relu() * 2, -x, -y), [vector(), vector(3, torch.int32)], None),
}


def export_all():
    def write(path):
        from executorch.exir import EdgeCompileConfig, to_edge

        programs = {name: trace(*method) for name, method in METHODS.items()}
        edge = to_edge(programs, compile_config=EdgeCompileConfig(_check_ir_validity=False))
        path.write_bytes(edge.to_executorch().buffer)

    name = exporter.recipe_hash(Path(__file__).read_text())
    return exporter.cached(exporter.CACHE / "tests" / f"{name}.pte", write)
