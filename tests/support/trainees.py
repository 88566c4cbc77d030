"""Small classifiers, their files for training and for inference, and how eager trains them."""

from pathlib import Path

import torch
from torch import nn
from torch.export.experimental import _export_forward_backward

from bench.export import CACHE, cached, recipe_hash, to_pte

STEPS = 6
SETTINGS = {"lr": 0.1, "momentum": 0.9, "weight_decay": 0.01, "nesterov": True}


class Classifier(nn.Module):
    """Without labels it gives its scores, so that both files name the weights alike."""

    def __init__(self, name):
        super().__init__()
        with torch.random.fork_rng():
            torch.manual_seed(0)
            if name == "cnn":
                front = nn.Conv2d(1, 8, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(8, 4, 1)
                self.layers = nn.Sequential(*front, nn.Flatten(), nn.Linear(36, 5))
            else:
                self.layers = nn.Sequential(
                    nn.Flatten(), nn.Linear(64, 24), nn.Tanh(), nn.Linear(24, 5)
                )
        if name == "frozen":
            self.layers[1].requires_grad_(False)

    def forward(self, x, labels=None):
        scores = self.layers(x)
        if labels is None:
            return scores
        return nn.functional.cross_entropy(scores, labels), scores.detach().argmax(1)


def batches():
    draws = torch.Generator().manual_seed(1)
    return [
        (torch.randn(4, 1, 8, 8, generator=draws), torch.randint(5, (4,), generator=draws))
        for _ in range(STEPS)
    ]


def files(name):
    """A folder with training.pte, inference.pte, and weights.ptd, which both need."""

    def write(folder):
        folder.mkdir()
        joint = _export_forward_backward(torch.export.export(Classifier(name), batches()[0]))
        forward = torch.export.export(Classifier(name), batches()[0][:1])
        options = {"xnnpack": False, "external_constants": True}
        training = to_pte(joint, external_mutable_weights=True, **options)
        (folder / "training.pte").write_bytes(training.buffer)
        (folder / "inference.pte").write_bytes(to_pte(forward, **options).buffer)
        training.write_tensor_data_to_file(str(folder))
        (data,) = folder.glob("*.ptd")
        data.rename(folder / "weights.ptd")

    return cached(CACHE / "training" / f"{name}-{recipe_hash(Path(__file__).read_text())}", write)


def in_eager(name, for_biases=(), **settings):
    """The trained network, and its loss at each step."""
    net, losses = Classifier(name), []
    weights, biases = ([p for p in net.parameters() if (p.dim() > 1) == k] for k in (True, False))
    descent = torch.optim.SGD([{"params": weights}, dict(for_biases, params=biases)], **settings)
    for batch in batches():
        descent.zero_grad()
        losses.append(net(*batch)[0])
        losses[-1].backward()
        descent.step()
    return net, torch.stack(losses).detach()


def check_saved(name, saved, net):
    """With those weights, both files give the network's answers in both runtimes."""
    from executorch.extension.pybindings import portable_lib

    import wick.executorch

    x, labels = batches()[0]
    for runtime in (wick.executorch, portable_lib):
        training, inference = (
            runtime._load_for_executorch(str(files(name) / file), str(saved))
            for file in ("training.pte", "inference.pte")
        )
        torch.testing.assert_close(training.forward((x, labels))[0], net(x, labels)[0])
        torch.testing.assert_close(inference.forward((x,))[0], net(x))
