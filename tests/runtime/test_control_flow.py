"""cond, map and scan, and shapes that depend on data."""

import pytest
import torch
from executorch.exir import schema
from executorch.exir._serialize._program import deserialize_pte_binary, serialize_pte_binary
from torch import nn
from torch._higher_order_ops.map import map as map_rows
from torch._higher_order_ops.scan import scan
from torch.export import Dim

import wick
from harness import compare, export, sample, steps, trace


def check(function, *inputs, also=(), dynamic_shapes=None, **options):
    """Eager would compile each branch and loop anew for each shape; the traced module does not."""
    path = export(function, *inputs, dynamic_shapes=dynamic_shapes, **options)
    eager = trace(function, inputs, dynamic_shapes).module(check_guards=False)
    with torch.no_grad():
        compare(path, [(each, eager(*each)) for each in (inputs, *also)])
    return path


both_kinds = pytest.mark.parametrize("xnnpack", [False, True], ids=["plain", "xnnpack"])


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.before, self.left = nn.Conv2d(2, 4, 3, padding=1), nn.Conv2d(4, 4, 3, padding=1)
        self.right = nn.Linear(5, 5)

    def forward(self, x, flag):
        def nested(y):
            z = torch.cond(y.sum() > 0, lambda v: self.right(v).relu(), torch.cos, (y,))
            return z.view(4, 25).tanh().view(y.shape), y.amax()

        y = self.before(x)
        z, top = torch.cond(flag, lambda v: (self.left(v).relu(), v.mean()), nested, (y,))
        return z.view(100) + top, y, z


@both_kinds
def test_nested_branches_with_weights(xnnpack):
    model = Branches()
    runs = [(sample(1, 2, 5, 5) + k, torch.tensor(f)) for f in (True, False) for k in (9, -9)]
    assert {bool(model.before(x).sum() > 0) for x, _ in runs} == {True, False}
    path = check(model, *runs[0], xnnpack=xnnpack, also=[*runs[1:], runs[0]])
    assert "aten::amax.out" not in steps(path, *runs[0])
    assert "aten::amax.out" in steps(path, *runs[2])


def test_a_branch_on_a_size():
    def function(x):
        y = torch.cond(x.shape[0] > 4, lambda v: v * 2, lambda v: v - 1, (x,))
        return torch.cond(x[0, 0] > 0, lambda v: v.flip(0), lambda v: v.sin(), (y,))[1:] * 3

    also = [(sample(n, 3).abs() * sign,) for n in (3, 8, 4) for sign in (1, -1)]
    check(function, sample(5, 3), dynamic_shapes=[{0: Dim("rows", min=3, max=8)}], also=also)


class Rows(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 6)

    def forward(self, xs, y):
        def one(x, y):
            return torch.cond(x.sum() > 0, lambda v: self.layer(v) + y, lambda v: y * v[0, 0], (x,))

        return map_rows(one, xs, y).tanh()


@both_kinds
def test_map_with_a_branch_inside(xnnpack):
    y, shapes = sample(3, 6), [{0: Dim("rows", min=1, max=12)}, None]
    also = [(sample(n, 3, 4), y) for n in (1, 12, 2)]
    also.append((sample(4, 3, 7).permute(2, 1, 0), y))
    check(Rows(), sample(12, 3, 4), y, xnnpack=xnnpack, dynamic_shapes=shapes, also=also)


def test_nested_maps():
    def function(xs):
        return map_rows(lambda x: map_rows(lambda row: row.cumsum(0), x) * 2, xs)

    check(function, sample(3, 4, 5), also=[(sample(3, 4, 5),)])


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = nn.Linear(4, 4)

    def forward(self, first, second, xs):
        def step(carry, x):
            hidden = (self.mix(carry[1]) + x).tanh()
            return (carry[1] * 0.5 + carry[0], hidden), (hidden * 2, x.sum())

        return scan(step, (first, second), xs)


@both_kinds
def test_scan_with_two_carries_and_two_results(xnnpack):
    def inputs():
        return sample(2, 4), sample(2, 4), sample(7, 2, 4)

    check(Recurrent(), *inputs(), xnnpack=xnnpack, also=[inputs()])


@both_kinds
def test_sizes_that_depend_on_data(xnnpack):
    def function(x, mask):
        picked = x[x[:, 0] > 0].tanh()
        where = torch.nonzero(mask)
        return picked * 2, picked.sum(0), where, torch.masked_select(x, mask).exp(), x[mask]

    x, mask = sample(6, 3), torch.rand(6, 3) > 0.5
    also = [
        (x.abs(), mask | True),
        (-x.abs(), mask & False),
        (sample(3, 6).T, (~mask).T.contiguous().T),
    ]
    check(function, x, mask, xnnpack=xnnpack, also=also)


def window(x, start, scale):
    n = start.item()
    torch._check(n >= 0)
    torch._check(n <= 6)
    return x.narrow(0, n, 2) * scale.item(), torch.arange(n) + 1, x[:n].sum(), n + 1


def test_elements_as_scalars():
    x = sample(8, 3)
    runs = [(x, torch.tensor(n), torch.tensor(n / 4)) for n in (3, 0, 6, 1)]
    check(window, *runs[0], also=runs[1:])


def test_a_size_past_its_bound_is_an_error_and_the_model_stays_usable():
    def function(n):
        count = n.item()
        torch._check(count >= 0)
        torch._check(count <= 6)
        return torch.ones(count)

    model = wick.load(export(function, torch.tensor(3)))
    message = (
        r"instruction \d+ \(aten::full.out\): .*\[7\], but was exported as float32 at most \[6\]"
    )
    with pytest.raises(wick.Error, match=message):
        model.run(torch.tensor(7))
    assert model.run(torch.tensor(2))[0].tolist() == [1, 1]


def test_an_integer_input_that_was_marked_dynamic():
    def function(x, n):
        return x[:n] * n, x.new_ones(n, 2), n

    x, shapes = sample(9), [None, Dim.DYNAMIC(min=0, max=8)]
    check(function, x, 4, dynamic_shapes=shapes, also=[(x, 8), (x, 2)])


def with_jump(destination):
    """The file of x.tanh(), in which the first instruction becomes an unconditional jump."""
    program = deserialize_pte_binary(export(torch.tanh, sample(2)).read_bytes())
    plan = program.program.execution_plan[0]
    plan.values.append(schema.EValue(schema.Bool(False)))
    jump = schema.JumpFalseCall(len(plan.values) - 1, destination)
    plan.chains[0].instructions.insert(0, schema.Instruction(jump))
    return bytes(serialize_pte_binary(program))


def test_jumps_that_no_exporter_writes():
    x = sample(2)
    compare(with_jump(1), [((x,), x.tanh())])
    with pytest.raises(wick.Error, match="loops may repeat at most 10000000 times"):
        wick.load(with_jump(0)).run(x)
    with pytest.raises(wick.Error, match="a tensor that this run has not written"):
        wick.load(with_jump(2)).run(x)
