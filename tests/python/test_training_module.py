"""wick.executorch's own TrainingModule, SGD and saving, held to eager and to ExecuTorch."""

import gc
import random
import resource
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from executorch.exir._serialize._cord import Cord
from executorch.extension.flat_tensor.serialize.serialize import FlatTensorSerializer
from torch import nn
from torch.export.experimental import _export_forward_backward

import trainees
import wick
import wick.executorch as ours
from bench.export import to_pte
from manual import run_python
from trainees import SETTINGS, batches


def load(name):
    folder = trainees.files(name)
    return ours._load_for_executorch_for_training(folder / "training.pte", folder / "weights.ptd")


@pytest.mark.parametrize("name", ["mlp", "cnn", "frozen"])
def test_it_trains_to_eagers_losses_and_both_runtimes_read_the_weights(name, tmp_path):
    trainer, losses = load(name), []
    descent = ours.get_sgd_optimizer(trainer.named_parameters(), **SETTINGS)
    for batch in batches():
        loss, guesses = trainer.forward_backward("forward", batch)
        descent.step(trainer.named_gradients())
        losses.append(loss)
    net, wanted = trainees.in_eager(name, **SETTINGS)
    torch.testing.assert_close(torch.stack(losses), wanted)
    trained = {key: value for key, value in net.named_parameters() if value.requires_grad}
    torch.testing.assert_close(trainer.named_parameters(), trained)
    assert guesses.shape == (4,)
    trainer.save_ptd(tmp_path / "trained.ptd")
    trainees.check_saved(name, tmp_path / "trained.ptd", net)


@pytest.mark.parametrize("name", ["cnn", "frozen"])
def test_the_manual(name, tmp_path):
    net = trainees.Classifier(name)
    found = run_python("docs/training.md", tmp_path, net=net, batches=batches())
    net, losses = trainees.in_eager(name, lr=0.1, momentum=0.9)
    torch.testing.assert_close(found["loss"], losses[-1])
    trainees.check_saved(name, tmp_path / "trained.ptd", net)


def test_it_needs_no_executorch():
    folder = trainees.files("mlp")
    code = f"""
import sys, torch
sys.path[:0], sys.modules["executorch"] = {sys.path}, None
import wick.executorch as et
trainer = et._load_for_executorch_for_training("{folder}/training.pte", "{folder}/weights.ptd")
trainer.forward_backward("forward", (torch.ones(4, 1, 8, 8), torch.arange(4)))
et.get_sgd_optimizer(trainer.named_parameters()).step(trainer.named_gradients())
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_gradients_may_be_kept_and_weights_outlive_their_module():
    trainer, net, kept = load("mlp"), trainees.Classifier("mlp"), []
    for batch in batches()[:2]:
        trainer.forward_backward("forward", batch)
        kept.append(trainer.named_gradients())
        net(*batch)[0].backward()
    descent = ours.get_sgd_optimizer(trainer.named_parameters(), 1)
    weights = trainer.named_parameters()
    del trainer
    gc.collect()
    descent.step({name: kept[0][name] + kept[1][name] for name in weights})
    torch.testing.assert_close(weights, {k: v - v.grad for k, v in net.named_parameters()})


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.tensor(1.5))
        self.layer = nn.Linear(3, 3)
        self.image = nn.Conv2d(1, 2, 2).to(memory_format=torch.channels_last)

    def forward(self, x):
        y = self.layer(self.layer(x).tanh()) * self.scale
        return self.image(y[None, None]).square().sum()


def test_methods_have_weights_of_their_own():
    nets, x = {"forward": nn.Sequential(Tied()), "other": Tied()}, torch.randn(4, 3)
    joint = {k: _export_forward_backward(torch.export.export(v, (x,))) for k, v in nets.items()}
    buffer = to_pte(joint, xnnpack=False).buffer
    trainer = ours._load_for_executorch_for_training_from_buffer(buffer)
    for method in nets:
        trainer.forward_backward(method, (x,))
    for method, net in nets.items():
        net(x).backward()
        wanted = dict(net.named_parameters())
        torch.testing.assert_close(trainer.named_parameters(method), wanted)
        torch.testing.assert_close(
            trainer.named_gradients(method), {k: v.grad for k, v in wanted.items()}
        )
    assert "scale" in trainer.named_parameters()


def test_what_a_module_refuses():
    trainer, folder = load("mlp"), trainees.files("mlp")
    with pytest.raises(wick.Error, match="no gradients before forward_backward"):
        trainer.named_gradients()
    with pytest.raises(wick.Error, match='no method "train"'):
        trainer.forward_backward("train", batches()[0])
    with pytest.raises(wick.Error, match="needs 2 inputs"):
        trainer.forward_backward("forward", batches()[0][:1])
    with pytest.raises(wick.Error, match=r"layers\.1\.weight"):
        ours._load_for_executorch_for_training(folder / "training.pte").named_parameters()
    plain = ours._load_for_executorch(folder / "inference.pte", folder / "weights.ptd")
    with pytest.raises(wick.Error, match="forward has no backward graph"):
        ours.TrainingModule(plain).forward_backward("forward", batches()[0][:1])


def scattered(pick, shape, dtype):
    """Its dimensions lie in any order, with or without gaps."""
    order = pick.sample(range(len(shape)), len(shape))
    steps = [pick.choice([1, 1, 2]) for _ in shape]
    whole = torch.randn([shape[d] * steps[d] for d in order]).to(dtype)
    whole = whole.permute([order.index(d) for d in range(len(shape))])
    return whole[tuple(slice(None, None, step) for step in steps)]


SHAPES = [(), (0, 3), (1,), (1031,), (37, 41), (1, 600), (3, 1, 5, 7), (2, 700, 2)]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("seed", range(12))
def test_sgd_is_pytorchs(seed, dtype):
    pick = random.Random(seed)
    weights = {str(shape): scattered(pick, shape, dtype) for shape in SHAPES}
    copies = {name: weight.clone() for name, weight in weights.items()}
    momentum, nesterov = [(0, False), (0.9, False), (0.8, True)][seed % 3]
    settings = {"lr": 0.1, "momentum": momentum, "nesterov": nesterov}
    settings |= {"weight_decay": seed // 3 % 2 / 8, "dampening": seed // 6 * (not nesterov) / 4}
    descent = ours.get_sgd_optimizer(weights, **settings)
    eager = torch.optim.SGD(copies.values(), **settings)
    for _ in range(5):
        given = {name: scattered(pick, weight.shape, dtype) for name, weight in weights.items()}
        del given[pick.choice(list(given))]
        for name, each in copies.items():
            each.grad = given[name].clone() if name in given else None
        descent.step(given | {"unknown": torch.ones(2)})
        assert all(torch.equal(given[name], copies[name].grad) for name in given)
        eager.step()
        descent.lr = eager.param_groups[0]["lr"] = pick.random() / 4
    error = 16 * torch.finfo(dtype).eps
    torch.testing.assert_close(weights, copies, rtol=error, atol=error)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_step_on_halves_rounds_once(dtype):
    weight, gradient = (scattered(random.Random(0), (30, 50), dtype) for _ in range(2))
    wide = weight.float()
    descent = ours.get_sgd_optimizer({"w": weight}, 0.25, 0.5)
    for total in (1, 1.5):
        descent.step({"w": gradient})
        wide = (wide - 0.25 * total * gradient.float()).to(dtype).float()
    assert torch.equal(weight.float(), wide)


def test_a_step_that_is_refused_changes_nothing():
    weights = {"a": nn.Parameter(torch.zeros(2)), "b": torch.zeros(2, 3)}
    descent = ours.get_sgd_optimizer(weights, 1, 0.5)
    for wrong, words in [
        (torch.ones(3, 2), r"b needs \[2, 3\]"),
        (torch.ones(2, 3).double(), "64"),
    ]:
        with pytest.raises(wick.Error, match=words):
            descent.step({"a": torch.ones(2), "b": wrong})
    descent.step({"a": torch.ones(2)})
    assert weights["a"].tolist() == [-1, -1] and not weights["b"].any()


@pytest.mark.parametrize(
    ("weight", "settings", "words"),
    [
        (torch.ones(2), {"lr": -1}, "learning rate"),
        (torch.ones(2), {"dampening": float("nan")}, "finite"),
        (torch.arange(2), {}, '"w" is int64'),
        (torch.ones(1).expand(2), {}, "stride of 0"),
        (torch.ones(2, device="meta"), {}, '"w" must be a tensor on the CPU'),
        (1.0, {}, '"w" must be a tensor'),
    ],
)
def test_what_sgd_refuses(weight, settings, words):
    with pytest.raises(wick.Error, match=words):
        ours.get_sgd_optimizer({"w": weight}, **settings)


def test_executorchs_reader_finds_each_tensor_as_it_was(tmp_path):
    pick, last = random.Random(0), torch.channels_last
    kinds = [torch.float32, torch.bfloat16, torch.int64, torch.bool, torch.uint8, torch.float64]
    tensors = {
        f"{'é' * i}{shape}": scattered(pick, shape, pick.choice(kinds))
        for i, shape in enumerate(SHAPES * 3)
    }
    shapes = [(4, 1, 3, 3), (4, 2, 1, 1), (4, 2, 3, 3)]
    tensors |= {f"first{shape}": torch.randn(shape) for shape in shapes}
    tensors |= {f"last{shape}": torch.randn(shape).clone(memory_format=last) for shape in shapes}
    ours.save_ptd(tmp_path / "t.ptd", tensors | {"array": np.arange(3)[::-1]})
    found = FlatTensorSerializer().deserialize(Cord((tmp_path / "t.ptd").read_bytes()))
    assert list(found.named_data) == [*tensors, "array"]
    for name, tensor in (tensors | {"array": torch.tensor([2, 1, 0])}).items():
        entry = found.named_data[name]
        order = entry.tensor_layout.dim_order
        assert entry.tensor_layout.sizes == list(tensor.shape)
        assert entry.tensor_layout.scalar_type == wick._values.dtype_code(tensor.dtype)
        lying = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.permute(order).ravel())
        assert bytes(found.buffers[entry.buffer_index]) == bytes(lying.untyped_storage())
        if name.startswith(("first", "last")):
            assert order == ([0, 2, 3, 1] if name.startswith("last") else [0, 1, 2, 3])


def test_an_old_file_stays_unless_the_new_one_is_whole(tmp_path):
    path = shutil.copy(trainees.files("mlp") / "weights.ptd", tmp_path / "weights.ptd")
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(wick.Error, match='"b" is no tensor'):
        ours.save_ptd(path, {"a": torch.ones(2), "b": 3})
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"too large.*weights\.ptd"):
            ours.save_ptd(path, {"a": torch.ones(10000)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    with pytest.raises(wick.Error, match="not a regular file"):
        ours.save_ptd(tmp_path, {})
    with pytest.raises(FileNotFoundError):
        ours.save_ptd(tmp_path / "missing" / "weights.ptd", {})
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == old
