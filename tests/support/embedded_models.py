"""The models that the tests of `wick embed` share, each exported once with its samples."""

import dataclasses
import functools
import inspect
import itertools
import pickle
import random
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional as F

import harness
from bench import export, int8_models
from examples.min_max import export as _defines_min_max  # noqa: F401


@dataclasses.dataclass
class Export:
    path: Path
    methods: dict  # for each name, its inputs and eager's outputs, as lists of arrays


def exported(recipe):
    """`recipe` gives a dict of (module, inputs) by method name, and to_pte's options."""

    def write(folder, arguments):
        torch.manual_seed(0)
        methods, options = recipe(*arguments)
        with torch.no_grad():
            programs = {name: harness.trace(*method) for name, method in methods.items()}
            pte = export.to_pte(programs, **options).buffer  # before a run changes any state
            samples = {
                name: [[x.numpy() for x in harness.tree_leaves(xs)] for xs in (inputs, f(*inputs))]
                for name, (f, inputs) in methods.items()
            }
        folder.mkdir()
        (folder / "model.pte").write_bytes(pte)
        (folder / "samples.pickle").write_bytes(pickle.dumps(samples))

    @functools.cache
    def get(*arguments):
        key = export.recipe_hash(inspect.getsource(recipe), repr(arguments))
        folder = export.cached(export.CACHE / "embed" / key, lambda path: write(path, arguments))
        return Export(folder / "model.pte", pickle.loads((folder / "samples.pickle").read_bytes()))

    return get


@exported
def operators():
    """Each way in which an operator becomes loops."""
    x, y, image = torch.randn(3, 8), torch.randn(8), torch.randn(2, 4, 7, 6)
    whole, ids = torch.randint(-9, 9, (3, 8), dtype=torch.int32), torch.tensor([2, 0, 2, 1])
    odd = x.clone().index_put_((ids[:2], ids[2:]), torch.tensor([torch.nan, -torch.inf]))
    order, bias = torch.randperm(168), torch.randn(8, 3)
    norm = nn.GroupNorm(2, 4)
    nn.init.normal_(norm.weight), nn.init.normal_(norm.bias)
    cases = [
        (lambda a, b: (a.sub(b, alpha=3), 2 - a, a / b, a.maximum(b), a.clamp(b, b + 1)), odd, y),
        (lambda a: (a.relu(), F.gelu(a), a.sigmoid(), F.elu(a, 0.5), F.hardtanh(a), a**3), x),
        (lambda a: (a.floor(), a.atan(), a.sign(), a % 0.3, F.leaky_relu(a), a.to(torch.int8)), x),
        (lambda a, b: (torch.where(a > b, a, b), a.masked_fill(~(a < 0), 2), a.isnan()), odd, y),
        (lambda a: (a * 2**30 + 1, a.clamp(max=2), a.abs() & 6, a / 2, a.sum(0), a.bool()), whole),
        (lambda a: (a.argmax(1), *a.min(0), a.amax(), (a > 1).any(1), a.softmax(0)), odd),
        (
            lambda a: (a.mean((0, 2)), a.var(1), a.log_softmax(1), a.transpose(1, 3).flatten()),
            image,
        ),
        (lambda a, b: (torch.addmm(bias, b.t(), a @ a.t(), beta=2, alpha=3), a.t() @ b), x, x + 1),
        (lambda a: (F.pad(a, (1, 2, 0, 1), value=3), F.pad(a, (2, 1, 1, 1), "reflect")), image),
        (lambda a: (a.flip(2).roll(1, 3), F.interpolate(a, scale_factor=2)), image),
        (lambda a: (torch.cat([a, bias.t(), a[1:]]), a.tril(), a.repeat(2, 2), a[:, 1::3]), x),
        (lambda a: (a.flatten(1)[:, order], F.pixel_shuffle(a, 2)), image),
        (lambda a, i: (a[i], a.index_select(1, i), a.gather(1, i[None]), a[:, i - 3]), x, ids),
        (lambda a, i: a.index_put((i,), torch.ones(8), accumulate=True), x.clone(), ids.clone()),
        (lambda a: (F.max_pool2d(a, 3, 2, 1), F.max_pool2d(a, 2, 1, 1, 2)), image),
        (lambda a: F.max_pool2d(a, 2, ceil_mode=True), harness.channels_last(image)),
        (lambda a: F.avg_pool2d(a, 3, 2, 1, ceil_mode=True, count_include_pad=False), image),
        (lambda a: (F.adaptive_avg_pool2d(a, (3, 4)), F.avg_pool2d(a, (7, 6))), image),
        (nn.Sequential(nn.Conv2d(4, 6, 3, groups=2), nn.SiLU()), image),
        (nn.ConvTranspose2d(4, 3, 3, 2, 1, 1), image),
        (nn.ConvTranspose2d(4, 6, 2, 3, 1, groups=2, dilation=2), image),
        (nn.ConvTranspose2d(4, 8, 4, 2, 1, groups=4), image),
        (nn.Conv1d(3, 5, 3, dilation=2), x[None]),
        (norm, image),
    ]
    module = harness.Cases([(f, *(t.clone() for t in inputs)) for f, *inputs in cases])
    encoder = nn.Sequential(
        nn.Embedding(20, 16),
        nn.TransformerEncoderLayer(16, 2, 32, activation="gelu", batch_first=True),
    )
    refused = (x.clone(), x.double(), whole.clone())
    return {
        "forward": (module, module.inputs),
        "encoder": (encoder.eval(), (torch.randint(20, (1, 6)),)),
        "refused": (lambda a, b, c: (a.sort()[0], a.cumsum(0), b + 1, c % 3), refused),
        "declined": (lambda a, b: (a % (a + 9), a[:, :3] % b), (x.clone(), y[:3] + 9)),
        "user": (lambda a: torch.ops.demo.min_max(a.t())[1] * 2, (x,)),
    }, {"xnnpack": False}


@exported
def long_sums():
    """Equal terms, whose rounding errors all lean the same way."""
    layer = nn.Linear(16384, 5, bias=False)
    nn.init.constant_(layer.weight, 0.1)
    rows = (torch.rand(6, 1) * 100).expand(6, 768).contiguous()
    module = harness.Cases(
        [
            (torch.mean, torch.full((224, 224), 0.1)),
            (lambda x: x.softmax(0), 17.0 * (torch.arange(30000) == 0)),
            (layer, torch.full((4, 16384), 0.1)),
            (lambda x: x @ x.T, torch.full((2, 4096), 0.3)),
            (lambda x: (F.layer_norm(x, (768,), eps=1e-12), x.var(1) * 1e12), rows),
        ]
    )
    return {"forward": (module, module.inputs)}, {"xnnpack": False}


@exported
def stacks():
    """Random layers that widen and narrow, so that most run in bands and many in chains."""
    draw = random.Random(0)

    def stack():
        layers, channels = [], [2, *draw.choices([2, 3, 12, 16], k=3), 2]
        for before, after in itertools.pairwise(channels):
            kernel, dilation = draw.choice([1, 2, 3, 4]), draw.choice([1, 1, 2])
            stride, padding = draw.choice([1, 1, 1, 2]), draw.randint(0, kernel)
            groups = draw.choice([1, before]) if after % before == 0 else 1
            shape = (kernel, draw.choice([1, 3])), (stride, 1), (padding, 1), (dilation, 1)
            layers.append(nn.Conv2d(before, after, *shape, groups))
        return nn.Sequential(*layers), (harness.channels_last(torch.randn(1, 2, 45, 7)),)

    methods = {f"stack{i}": stack() for i in range(8)}
    even = nn.Sequential(*(nn.Conv2d(12, 12, 3, padding=1) for _ in range(3)))
    methods["even"] = even, (harness.channels_last(torch.randn(1, 12, 45, 7)),)
    return methods, {"xnnpack": False}


@exported
def padded_layers():
    """All that joins a layer on the desktop and that the firmware's kernels lack."""
    slopes = nn.PReLU(4)
    nn.init.normal_(slopes.weight)
    model = nn.Sequential(
        nn.LeakyReLU(0.3),
        nn.Conv2d(2, 4, 3, padding=(1, 2), padding_mode="reflect"),
        slopes,
        nn.Conv2d(4, 4, 3, padding=1, groups=4, padding_mode="circular"),
        nn.ZeroPad2d((0, 4, 1, 0)),
        nn.Conv2d(4, 3, 3, 2),
        nn.Conv2d(3, 3, 3, padding=8, dilation=8),
        nn.LeakyReLU(),
    )
    return {"forward": (model, (torch.randn(1, 2, 7, 6),))}, {"xnnpack": False}


@exported
def stateful():
    from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass

    class Memory(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("cache", torch.zeros(2, 64, 8))
            self.register_buffer("recent", torch.randn(3, 8))
            self.register_buffer("left", torch.ones(8))
            self.register_buffer("right", torch.zeros(8))

        def forward(self, x, position):
            self.cache[:, position] = x
            self.recent.copy_(torch.cat([self.recent[1:], x]))
            before = self.left.clone()
            self.left.copy_(self.right * 2)
            self.right.copy_(before + x[0])
            return self.cache.sum(1), self.recent * 2, before

    passes = [InitializedMutableBufferPass(["cache", "recent", "left", "right"])]
    inputs = torch.randn(1, 8), torch.tensor([3])
    return {"forward": (Memory(), inputs)}, {"xnnpack": False, "passes": passes}


@exported
def int8_network(xnnpack):
    """An inverted residual, a gate and pools, as the XNNPACK quantizer leaves them."""
    from wick.export import register_out_variants

    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.ReLU())
            self.block = nn.Sequential(
                *(nn.Conv2d(8, 48, 1), nn.Hardswish()),
                *(nn.Conv2d(48, 48, 3, 1, 1, groups=48), nn.ReLU6(), nn.Conv2d(48, 8, 1)),
            )
            self.gate, self.head = nn.Conv2d(8, 8, 1), nn.Linear(16 * 5 * 5, 10)

        def forward(self, x):
            x = self.stem(x)
            x = x + self.block(x)
            x = x * self.gate(F.adaptive_avg_pool2d(x, 1))
            both = torch.cat([F.max_pool2d(x, 4), F.max_pool2d(x + x, 5, 4, 1)], 1)
            return self.head(both.flatten(1)), x

    register_out_variants()
    inputs = (harness.channels_last(torch.randn(1, 3, 40, 40)),)
    with torch.no_grad():
        module = int8_models.convert(harness.trace(Network().eval(), inputs), [inputs])
    return {"forward": (module, inputs)}, {"xnnpack": xnnpack}
