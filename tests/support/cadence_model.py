"""Small networks as ExecuTorch's Cadence exporter writes them."""

import typing
from pathlib import Path

import numpy as np
import torch
import typing_extensions
from torch import nn
from torch.nn import functional as F

from bench import export


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2))
        self.block = nn.Sequential(
            nn.Conv2d(8, 8, 3, 1, 1, groups=8), nn.ReLU(), nn.Conv2d(8, 8, 1)
        )
        self.over_time = nn.Conv1d(8, 6, 3, 2)
        self.head = nn.Linear(36, 10)
        self.inputs = torch.randn(1, 3, 12, 10), torch.rand(1, 10) / 9 + 0.01

    def forward(self, x, period):
        x = self.stem(x)
        x = self.over_time((x + self.block(x)).flatten(2))
        scores = self.head(torch.bmm(x, x.transpose(1, 2)).flatten(1))
        return scores, torch.remainder(scores, period), torch.remainder(scores, period[:, :1])


class Encoder(nn.Module):
    """For the other quantizers, and the names that spell out their dtypes."""

    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(4, 16, 3)
        self.norm, self.linear = nn.LayerNorm(16), nn.Linear(16, 16)
        self.inputs = (torch.randn(1, 4, 18),)

    def forward(self, x):
        x = self.norm(F.relu(self.conv(x)).transpose(1, 2))
        return (torch.softmax(self.linear(x) @ x.transpose(1, 2) / 4, -1) @ x + x,)


class Floats(nn.Module):
    """Its slices and concatenations are planned over tensors of which it then takes views."""

    def __init__(self):
        super().__init__()
        self.up = nn.ConvTranspose2d(4, 6, (3, 2), (2, 3), (1, 0), (1, 2))
        self.grouped = nn.ConvTranspose1d(4, 6, 3, 2, groups=2)
        self.down = nn.Conv2d(6, 2, 3)
        self.inputs = (torch.randn(1, 4, 4, 6),)

    def forward(self, x):
        whole, first, second = x.sin(), x.cos(), x.tanh()
        joined = torch.cat([first, second]).exp() + whole[:, :2].exp().sum(1) - whole[:, 3:]
        pooled = F.avg_pool2d(self.down(self.up(x)), 2)
        signs = torch.where(x > 0, torch.full(x.shape, 2.0), torch.full(x.shape, -3.0))
        return joined, pooled, signs, self.grouped(whole.flatten(2)), first.view(8, 12).cumsum(1)


def _write(folder):
    typing.override = typing_extensions.override  # which the exporter takes from Python 3.12
    from executorch.backends.cadence.aot import compiler
    from executorch.backends.cadence.aot.pass_utils import CompileMode
    from executorch.backends.cadence.aot.quantizer import quantizer as kinds

    def varied():
        more = kinds.CadenceWakeWordQuantizer().quantizers
        more = kinds.CadenceWithLayerNormQuantizer(more).quantizers
        return kinds.CadenceWithSoftmaxQuantizer(more)

    folder.mkdir()
    torch.manual_seed(0)
    for model, quantizer, mode in [
        (Classifier(), kinds.CadenceDefaultQuantizer(), CompileMode.DEFAULT),
        (Encoder(), varied(), CompileMode.SIZE),
        (Floats(), kinds.CadenceNopQuantizer(), CompileMode.DEFAULT),
    ]:
        path, inputs = folder / type(model).__name__, model.inputs
        converted = compiler.get_fake_quant_model(model, inputs, quantizer)
        np.savez(path.with_suffix(".inputs.npz"), *inputs)
        np.savez(path.with_suffix(".outputs.npz"), *converted(*inputs))
        program = torch.export.export(converted, inputs, strict=True)
        program = compiler.apply_pre_edge_transform_passes(program, quantizer)
        lowered = compiler._lower_ep_to_cadence_gen_etrecord(program, mode=mode)
        path.with_suffix(".pte").write_bytes(lowered.buffer)


def exported(name):
    """A network's file, its inputs, and the outputs of the quantized model in eager."""
    recipe = export.recipe_hash(Path(__file__).read_text())
    with torch.no_grad():
        path = export.cached(export.CACHE / "tests" / f"cadence-{recipe}", _write) / name
    arrays = (np.load(path.with_suffix(f".{kind}.npz")) for kind in ("inputs", "outputs"))
    return path.with_suffix(".pte"), *(list(each.values()) for each in arrays)
