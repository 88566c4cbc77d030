"""ExecuTorch's training loops on wick.executorch, held to eager's."""

import copy
import functools
import gc

import pytest
import torch
from executorch import exir
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.extension.training import TrainingModule, get_sgd_optimizer
from torch import nn
from torch.export.experimental import _export_forward_backward

import wick.executorch as ours
from bench.export import to_pte
from manual import blocks

STEPS = 4


class Classifier(nn.Module):
    """Its biases start equal, so that the file stores one for all of them."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(2, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(16, 16, 3, padding=1), nn.AvgPool2d(3, 1, 1), nn.AdaptiveAvgPool2d(3)),
            *(nn.Flatten(), nn.Linear(144, 16), nn.Tanh(), nn.Linear(16, 16)),
        )
        for name, parameter in self.named_parameters():
            if "bias" in name:
                nn.init.zeros_(parameter)

    def forward(self, x, y):
        return nn.functional.cross_entropy(self.layers(x), y)


def batches():
    draws = torch.Generator().manual_seed(1)
    return [
        (torch.randn(4, 2, 10, 10, generator=draws), torch.randint(16, (4,), generator=draws))
        for _ in range(STEPS)
    ]


@functools.cache
def lowered(way):
    torch.manual_seed(0)
    net = Classifier()
    if way == "xnnpack":
        net.layers = nn.Sequential(nn.Flatten(), nn.Linear(200, 16), nn.ReLU(), nn.Linear(16, 16))
    return net, to_pte(
        joint_graph(net), xnnpack=way == "xnnpack", external_mutable_weights=way == "external"
    )


def joint_graph(net):
    return _export_forward_backward(torch.export.export(copy.deepcopy(net), batches()[0]))


def in_eager(net, make_optimizer):
    net = copy.deepcopy(net)
    optimizer, losses = make_optimizer(net.parameters()), []
    for batch in batches():
        optimizer.zero_grad()
        losses.append(net(*batch))
        losses[-1].backward()
        optimizer.step()
    return [loss.detach() for loss in losses], {k: v.detach() for k, v in net.named_parameters()}


@pytest.mark.parametrize("way", ["plain", "external", "xnnpack"])
def test_executorchs_own_module_and_optimizer(way, tmp_path):
    net, program = lowered(way)
    (tmp_path / "m.pte").write_bytes(program.buffer)
    program.write_tensor_data_to_file(str(tmp_path))
    data = list(tmp_path.glob("*.ptd"))
    assert len(data) == (way == "external")
    trainer = TrainingModule(ours._load_for_executorch(tmp_path / "m.pte", *data))
    settings = {"lr": 0.1, "momentum": 0.9, "weight_decay": 0.01}
    trainer.forward_backward("forward", batches()[0])
    descent, losses = get_sgd_optimizer(trainer.named_parameters(), **settings), []
    for batch in batches():
        losses += trainer.forward_backward("forward", batch)
        descent.step(trainer.named_gradients())
    wanted = in_eager(net, functools.partial(torch.optim.SGD, **settings))
    torch.testing.assert_close((losses, trainer.named_parameters()), wanted)


def test_the_manuals_loop(tmp_path, monkeypatch):
    net, program = lowered("plain")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "training.pte").write_bytes(program.buffer)
    names = {"_load_for_executorch": ours._load_for_executorch, "batches": batches()}
    exec(*blocks("docs/training.md", "py"), names)
    losses, _ = in_eager(net, functools.partial(torch.optim.SGD, lr=0.1))
    torch.testing.assert_close(names["loss"], losses[-1])


def by_module(buffer):
    return ours._load_for_executorch_from_buffer(buffer).forward


def by_runtime(buffer):
    return ours.Runtime.get().load_program(buffer).load_method("forward").execute


def in_parts(buffer):
    method = ours._load_program_from_buffer(buffer).load_method("forward")

    def run(inputs, clone_outputs):
        method.set_inputs(inputs)
        method.execute()
        return method.get_outputs(clone_outputs)

    return run


@pytest.mark.parametrize("open_method", [by_module, by_runtime, in_parts])
def test_pytorchs_optimizer_on_tensors_that_are_taken_once(open_method):
    net, program = lowered("plain")
    run, count = open_method(program.buffer), len(list(net.parameters()))
    _, *rest = run(batches()[0], clone_outputs=False)
    weights = rest[count:]
    for weight, gradient in zip(weights, rest[:count], strict=True):
        weight.requires_grad_().grad = gradient
    adam = functools.partial(torch.optim.Adam, lr=0.01, eps=1e-3)
    optimizer, losses = adam(weights), []
    for batch in batches():
        losses.append(run(batch, clone_outputs=False)[0])
        optimizer.step()
    del run
    gc.collect()  # the weights outlive their method
    wanted_losses, wanted_weights = in_eager(net, adam)
    torch.testing.assert_close((losses, weights), (wanted_losses, list(wanted_weights.values())))


def test_cloned_outputs_and_other_modules_are_apart():
    batch = batches()[0]
    first, second = (by_module(lowered("plain")[1].buffer) for _ in range(2))
    loss, *rest = first(batch)
    for each in rest:
        each.zero_()
    assert first(batch)[0] == loss
    for each in first(batch, clone_outputs=False)[1:]:
        each.zero_()
    assert first(batch)[0] != loss == second(batch)[0]


@pytest.mark.parametrize("keeps_copies", [False, True])
def test_weights_that_the_exporter_built_into_a_blob_are_refused(keeps_copies):
    partitioner = XnnpackPartitioner(force_non_static_weights_for_f32_linear=keeps_copies)
    edge = exir.to_edge_transform_and_lower(joint_graph(Classifier()), partitioner=[partitioner])
    with pytest.raises(RuntimeError, match=r"cannot learn, since . of its 8 .* no partitioner"):
        by_module(edge.to_executorch().buffer)(batches()[0], clone_outputs=False)


class Shift(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("row", torch.zeros(4))

    def forward(self, x, at):
        self.row[at] = x[:1] + 1
        return self.row.cumsum(0) + x


def test_state_may_be_an_input_of_the_run_that_writes_it():
    eager, at = Shift(), torch.tensor([2])
    traced = torch.export.export(Shift(), (torch.zeros(4), at))
    program = to_pte(traced, xnnpack=False, emit_mutable_buffer_names=True)
    method = ours._load_program_from_buffer(program.buffer).load_method("forward")
    row = method.get_attribute("row")
    torch.testing.assert_close(method([row, at])[-1], eager(eager.row.clone(), at))
