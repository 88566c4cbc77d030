"""Float16 and bfloat16 graphs fuse as their float32 twins do, and round where eager's show."""

import collections
import copy
import re
import subprocess

import pytest
import torch
from torch import nn
from torch.nn import functional as F

import harness
import structured
from bench.runtimes import wick_program
from harness import Cases, check_cases, export, sample, steps
from pass_harness import After, batch_norm, weighted
from wick._values import to_torch

HALVES = [torch.float16, torch.bfloat16]
each_half = pytest.mark.parametrize("dtype", HALVES, ids=harness.name_of)
each_file = pytest.mark.parametrize(
    ("dtype", "xnnpack"),
    [(torch.float16, False), (torch.bfloat16, False), (torch.float16, True)],
    ids=["float16", "bfloat16", "xnnpack"],
)
VIEWS = {"view_copy", "permute_copy", "expand_copy", "layout", "squeeze_copy", "unsqueeze_copy"}


def neutral_ir(path, after="transforms"):
    command = [wick_program(), "ir", path, "--after", after]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def operators(path, after="crop_filters"):
    """How often each operator but the views stands in the graph, before any gets its casts back."""
    names = re.findall(r"= \w+::(\w+)", neutral_ir(path, after))
    return collections.Counter(name for name in names if name not in VIEWS)


def converted(module, dtype):
    inputs = [x.to(dtype) if x.is_floating_point() else x for x in module.inputs]
    return copy.deepcopy(module).to(dtype), inputs


def check_accuracy(path, half, inputs, exact):
    """Each output is about as near to `exact` as eager's, on every instruction set."""
    with torch.no_grad():
        eager = half(*inputs)
    for isa in harness.float_isas():
        one, two = (harness.load(path, isa, threads=n).run(*inputs) for n in (1, 2))
        for index, (ours, again, theirs, wanted) in enumerate(
            zip(map(to_torch, one), map(to_torch, two), eager, exact, strict=True)
        ):
            assert ours.dtype == theirs.dtype and torch.equal(ours, again)
            error, allowed = ((x.float() - wanted).norm() for x in (ours, theirs))
            assert error <= 1.5 * allowed, f"output {index} on {isa}"


def check_twins(cases, dtype, xnnpack=False):
    """Compares a half file with the float32 one of the same weights, and gives its path."""
    half, inputs = converted(Cases(cases), dtype)
    half.inputs = inputs
    twin, wide = converted(half, torch.float32)
    path = export(half, *inputs, xnnpack=xnnpack)
    assert operators(path) == operators(export(twin, *wide, xnnpack=xnnpack))
    with torch.no_grad():
        check_accuracy(path, half, inputs, twin(*wide))
    return path


def image():
    return sample(2, 8, 9, 9)


def conv(**options):
    return nn.Conv2d(8, 8, 3, **{"padding": 1, **options})


def linear(**options):
    return nn.Linear(24, 24, **options)


class Steps(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = linear()

    def forward(self, x):
        return torch.stack([self.layer(x[t]) for t in range(3)])


@each_file
def test_layers_take_in_what_they_take_in_float32(dtype, xnnpack):
    rows = sample(5, 24)
    # A blob has its batch norms folded already, with roundings that eager does not have.
    norm = nn.Identity if xnnpack else batch_norm
    cases = [
        (nn.Sequential(conv(bias=False), norm(8), nn.ReLU6()), image()),
        (nn.Sequential(conv(groups=8), norm(8), nn.Hardswish()), image()),
        (nn.Sequential(nn.ConvTranspose2d(8, 5, 2, stride=2), nn.PReLU(5)), image()),
        (nn.Sequential(nn.Conv1d(8, 5, 3), nn.LeakyReLU(0.1)), sample(2, 8, 20)),
        (nn.Sequential(nn.SiLU(), conv(padding_mode="reflect")), image()),
        (conv(dilation=12, padding=12), image()),
        (After(conv(), lambda y, skip: (y * 0.3 + skip).relu()), image(), image()),
        (After(linear(), lambda y, skip: y + skip), rows, sample(5, 24)),
        (After(linear(bias=False), lambda y: F.gelu(y + 0.5)), sample(2, 3, 24)),
        (After(linear(), F.silu), sample(5, 24)),
        (Steps(), sample(3, 4, 24)),
    ]
    path = check_twins(cases, dtype, xnnpack)
    name = harness.name_of(dtype)
    layers = [line for line in neutral_ir(path).splitlines() if "_layer(" in line]
    assert len(layers) == len(cases)
    assert all(f"input={name} weight={name}" in line and f": {name}[" in line for line in layers)


@each_half
def test_casts_move_into_a_float32_layer(dtype):
    class Between(nn.Module):
        def __init__(self, layer):
            super().__init__()
            self.layer = layer

        def forward(self, x):
            return (self.layer(x.float()) + x.float()).relu().to(dtype)

    cases = [(Between(conv()), image().to(dtype)), (Between(linear()), sample(5, 24, dtype=dtype))]
    assert operators(check_cases(cases)) == {"conv_layer": 1, "linear_layer": 1}


@each_half
def test_a_product_is_rounded_only_after_its_addend(dtype):
    weight = torch.ones(2, 3, dtype=dtype)
    x = torch.tensor([[4096, 1]] * 4, dtype=dtype)
    cases = [
        (lambda x, c: torch.addmm(c, x, weight), x.clone(), torch.full(shape, -4096, dtype=dtype))
        for shape in [(4, 3), (4, 1)]
    ]
    check_cases(cases, atol=0, rtol=0)


@each_half
def test_roundings_after_a_layer_that_show_stay(dtype):
    magic = 1.5 / torch.finfo(dtype).eps

    def eighths():
        layer = linear(bias=False)
        layer.weight.data = torch.randint(-1, 2, (24, 24)) / 8
        return layer

    def pixels():
        return torch.randint(0, 8, (5, 24)).to(dtype)

    sobel = nn.Conv2d(1, 1, 3, bias=False)
    sobel.weight.data = torch.tensor([[[[3.0, 10, 3], [0, 0, 0], [-3, -10, -3]]]])
    cases = [
        (After(eighths().to(dtype), lambda y: y + magic - magic), pixels()),
        (
            After(eighths().to(dtype), lambda y, less: y + magic + less),
            pixels(),
            torch.full((5, 24), -magic, dtype=dtype),
        ),
        (After(eighths(), lambda y: y.to(dtype).float() * 3), pixels().float() * 77),
        (After(sobel.to(dtype), lambda y: y * 0.3), torch.full((1, 1, 6, 6), 7, dtype=dtype)),
    ]
    check_cases(cases, atol=0, rtol=0)


@each_half
def test_batch_norms_fuse_after_trained_weights_but_not_after_whole_ones(dtype):
    def whole(shape):
        return torch.randint(-3, 4, shape).float()

    cases = [
        (nn.Sequential(weighted(conv(groups=groups), kind), batch_norm(8)), image())
        for groups in (1, 8)
        for kind in (structured.trained, whole)
    ]
    assert operators(check_twins(cases, dtype))["_native_batch_norm_legit_no_training"] == 2


class RmsNorm(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(sample(24))

    def forward(self, x):
        wide = x.float()
        return self.weight * (wide * (wide.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt()).type_as(x)


class ChannelNorm(RmsNorm):
    def forward(self, x):
        centered = x - x.mean(1, keepdim=True)
        spread = (centered.pow(2).mean(1, keepdim=True) + 1e-3).sqrt()
        return centered / spread * self.weight[:, None, None] + 0.25 * self.weight[:, None, None]


def rotary(x, cos, sin):
    return x * cos + torch.cat([-x[..., 6:], x[..., :6]], -1) * sin


def rotary_pairs(x, cos, sin):
    a, b = x.float().reshape(2, 5, 6, 2).unbind(-1)
    return torch.stack([a * cos - b * sin, a * sin + b * cos], -1).flatten(2).type_as(x)


def by_hand(q, k, v, mask):
    scores = q @ k.transpose(-1, -2) / 4 + mask
    return scores.softmax(-1, dtype=torch.float32).to(q.dtype) @ v


def heads():
    return [sample(1, 2, 20, 16) for _ in range(3)]


@each_file
def test_what_the_exporter_took_apart_is_put_together(dtype, xnnpack):
    def tanh_gelu(x):
        return 0.5 * x * (1 + torch.tanh(0.7978845608028654 * (x + 0.044715 * x**3)))

    functions = [F.hardswish, F.hardsigmoid, F.silu, tanh_gelu, lambda x: x * x.sigmoid()]
    functions += [lambda x: x * 0.5 * (1 + torch.erf(x / 2**0.5))]
    cases = [(function, sample(500) * 3) for function in functions]
    cases += [
        (RmsNorm(), sample(9, 24)),
        (nn.RMSNorm(24, eps=1e-6), sample(9, 24)),
        (nn.LayerNorm(24), sample(9, 24)),
        (ChannelNorm(), sample(2, 24, 3, 3)),
        (rotary, sample(2, 5, 12), sample(5, 12), sample(5, 12)),
        (F.scaled_dot_product_attention, *heads()),
    ]
    check_twins(cases, dtype, xnnpack)


@each_file
def test_attention_by_hand_and_rotary_pairs_read_halves(dtype, xnnpack):
    mask = torch.zeros(20, 20)
    mask[:, 15:] = mask[3] = 1  # a row that is wholly masked weighs all keys alike
    cases = [
        (by_hand, *(x.to(dtype) for x in heads()), (mask * torch.finfo(dtype).min).to(dtype)),
        (rotary_pairs, sample(2, 5, 12, dtype=dtype), sample(5, 6), sample(5, 6)),
    ]
    tolerance = 4 * torch.finfo(dtype).eps
    path = check_cases(cases, xnnpack=xnnpack, atol=tolerance, rtol=tolerance)
    for name in ("attention", "rotary_pairs"):
        assert re.search(rf"wick::{name}\(%\d+, .*: {harness.name_of(dtype)}\[", neutral_ir(path))


def test_a_round_trip_within_attention_stays():
    def attend(q, k, v):
        return (q @ k.transpose(-1, -2)).softmax(-1).bfloat16().float() @ v

    assert "attention" not in operators(export(attend, *heads()))


@each_half
def test_expressions_round_as_eager_does(dtype):
    limits = torch.finfo(dtype)
    other = HALVES[dtype == torch.float16]
    functions = [
        lambda x, y: x + 1024 - 1024,
        lambda x, y: (x * y + x) * 0.1,
        lambda x, y: (x / 3 - 0.1).floor(),
        lambda x, y: x * limits.max / limits.max,
        lambda x, y: x * 1e-8 * 1e5,
        lambda x, y: x + limits.min - limits.min,
        lambda x, y: torch.where(x * y > 0.1, x, y + 0.3),
        lambda x, y: (x == 0.1) * y,
        lambda x, y: (x * 3).clamp(-0.3, 0.7) * 1000 - 700,
        lambda x, y: (x.float() * y.float() + 1).to(dtype),
        lambda x, y: (x.float() * 1.1).to(dtype).float() * 3,
        lambda x, y: (x * y).float(),
        lambda x, y: x.to(other) * y.to(other),
        lambda x, y: F.leaky_relu(x - y, 0.1) * 3,
    ]
    edges = torch.tensor([0.1, -0.0, float("inf"), float("nan"), limits.max, limits.tiny / 4])
    x, y = (torch.cat([edges, sample(2500) * 2]).to(dtype) for _ in range(2))
    cases = [(function, x.clone(), y.clone()) for function in functions]
    cases.append((lambda x: x.to(dtype).float(), sample(50)))
    module = Cases(cases)
    path = export(module, *module.inputs)
    # Without the passes, the factors stay as the exporter rounded them.
    for isa in harness.float_isas():
        outputs = harness.load(path, isa).run(*module.inputs)
        harness.assert_close(outputs, module(*module.inputs), isa, atol=0, rtol=0)
    assert steps(path, *module.inputs) == ["wick::elementwise"] * len(cases)
