"""Mutable buffers and inputs."""

import copy
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch import nn
from torch.export.experimental import _export_forward_backward

import wick
from bench.export import to_pte
from harness import assert_close, compare, export, resident_bytes, sample, trace


class Buffers(nn.Module):
    """Calls `function` on itself, with buffers of these values."""

    def __init__(self, function, **buffers):
        super().__init__()
        self.function = function
        for name, value in buffers.items():
            self.register_buffer(name, value)

    def forward(self, *inputs):
        return self.function(self, *inputs)


def check_sequence(source, module, sequence, **options):
    eager = copy.deepcopy(module)
    runs = [(inputs, copy.deepcopy(eager(*inputs))) for inputs in sequence]
    compare(source, runs, **options)
    model = wick.load(source, **options)
    for _ in range(2):
        for inputs, expected in runs:
            assert_close(model.run(*inputs), expected)
        model.reset()


def lower(module, *inputs, **config):
    return to_pte(trace(module, inputs), xnnpack=False, **config)


def swap(self, x):
    old = self.a * 1
    self.a.copy_(self.b + x)
    self.b.copy_(old)
    self.count.add_(1)
    return self.a.view(6) * self.count, self.b


@pytest.mark.parametrize("xnnpack", [False, True])
def test_buffers_last_until_reset(xnnpack):
    module = Buffers(swap, a=torch.zeros(2, 3), b=torch.zeros(2, 3), count=torch.tensor(0))
    path = export(module, sample(2, 3), xnnpack=xnnpack)
    check_sequence(path, module, [(sample(2, 3),) for _ in range(4)])


def attend(self, x, position):
    self.cache[:, position] = x
    return (self.cache @ x.transpose(1, 2)).softmax(1)


def cache_module():
    return Buffers(attend, cache=torch.zeros(2, 8, 4)), sample(2, 1, 4), torch.tensor([0])


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"run_reinplace_pass": True},
        {
            "emit_mutable_buffer_names": True,
            "memory_planning_pass": MemoryPlanningPass(alloc_mutable_buffers=False),
        },
    ],
    ids=["copied back", "in place", "unplanned"],
)
def test_a_cache(config):
    module, *inputs = cache_module()
    sequence = [(sample(2, 1, 4), torch.tensor([n])) for n in (0, 1, 7, 1)]
    check_sequence(lower(module, *inputs, **config).buffer, module, sequence)


def test_a_failed_run_leaves_the_state():
    def function(self, x, position):
        self.total.add_(1)
        self.cache[position] = x
        return self.cache * self.total

    module, x = Buffers(function, total=torch.zeros(1), cache=torch.zeros(3)), torch.ones(2)
    model = wick.load(export(module, x, torch.tensor([0, 1])))
    with pytest.raises(wick.Error, match="index 3"):
        model.run(x, torch.tensor([2, 3]))
    assert model.run(x, torch.tensor([0, 1]))[0].tolist() == [1, 1, 0]


def accumulate(self, x):
    return self.total.add_(x) * 2


def test_stored_first_values():
    module = Buffers(accumulate, total=sample(5))
    lowered = lower(module, sample(5), passes=[InitializedMutableBufferPass(["total"])])
    check_sequence(lowered.buffer, module, [(sample(5),) for _ in range(3)])


class Loss(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(3, 2)

    def forward(self, x):
        return self.layer(x).tanh().square().sum()


def test_a_training_graph_with_its_weights_outside(tmp_path):
    module, x = Loss(), sample(4, 3)
    joint = _export_forward_backward(torch.export.export(module, (x,)))
    lowered = to_pte(joint, xnnpack=False, external_mutable_weights=True)
    lowered.write_tensor_data_to_file(tmp_path)
    (data,) = tmp_path.glob("*.ptd")
    loss, weights = module(x), list(module.parameters())
    expected = [each.detach() for each in (loss, *torch.autograd.grad(loss, weights), *weights)]
    compare(lowered.buffer, [((x,), expected)] * 2, data=data)


@pytest.mark.parametrize("shared", [False, True])
def test_methods_share_state_only_if_exported_so(shared):
    x, total = torch.ones(2, 2), torch.zeros(2, 2)
    functions = {
        "add": accumulate,
        "set": lambda self, x: self.total.copy_(x * 10).sum(),
        "get": lambda self, x: self.total.view(4) + 0.5,
    }
    programs = {name: trace(Buffers(f, total=total), (x,)) for name, f in functions.items()}
    planning = MemoryPlanningPass(share_mutable_buffers=shared)
    model = wick.load(to_pte(programs, xnnpack=False, memory_planning_pass=planning).buffer)

    def first(method):
        return model.run(x, method=method)[0].flat[0]

    results = [first(method) for method in ("add", "get", "set", "add", "get")]
    assert results == ([2, 1.5, 40, 22, 11.5] if shared else [2, 0.5, 40, 4, 0.5])
    model.reset()
    assert first("get") == 0.5


def test_state_across_branches():
    def function(self, x):
        y = torch.cond(
            self.total.sum() > 4, lambda a, b: a - b, lambda a, b: a + b, (self.total, x)
        )
        self.total.copy_(y)
        return y * 2

    module, x = Buffers(function, total=torch.zeros(2)), torch.ones(2)
    check_sequence(export(module, x), module, [(x,)] * 6)


def test_a_mutated_input_is_returned_and_not_written():
    def function(x):
        x.mul_(2)
        return x + 1

    x = sample(3)
    given = x.clone()
    assert_close(wick.load(export(function, x.clone())).run(given), [x * 2, x * 2 + 1])
    assert torch.equal(given, x)


def test_threads_take_turns_on_one_state():
    x = torch.ones(20000)
    model = wick.load(export(Buffers(accumulate, total=torch.zeros(20000)), x), threads=1)
    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda _: model.run(x)[0][0], range(200)))
    assert sorted(seen) == list(range(2, 402, 2))


def test_a_cache_takes_memory_only_where_it_is_used():
    def function(self, x, position):
        self.cache[position] = x
        return self.cache[:4].sum(0)

    x, position = torch.ones(1, 1024), torch.tensor([2])
    path = export(Buffers(function, cache=torch.zeros(1 << 14, 1024)), x, position)
    before = resident_bytes()
    model = wick.load(path)
    for _ in range(2):
        assert [model.run(x, position - n)[0][0] for n in (0, 1)] == [1, 2]
        assert resident_bytes() - before < 16 << 20  # of 64 MiB
        model.reset()
