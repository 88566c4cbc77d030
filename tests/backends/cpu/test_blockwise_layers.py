"""The passes that keep weights at 4 or 8 bits: what they rewrite, what they leave, and extremes."""

import functools
from collections import Counter

import pytest
import torch
from torch import nn
from torch.nn import functional

import harness
import wick
from blockwise_models import (
    FAKE,
    FLOAT,
    INTEGER,
    Product,
    Weight,
    conv,
    given,
    kernels,
    linear,
    other_scale,
    per_block,
    per_image,
    per_row,
    per_tensor,
    per_token,
)
from harness import Cases, sample
from quantized_harness import convert, is_left_to_kernels


def check(cases, same_bytes=False, **options):
    """Each case is the kernels that must run it, and then a module and its inputs."""
    module = Cases([case for _, case in cases])
    path = harness.check(module, *module.inputs, rtol=1e-5, atol=2e-5, **options)
    assert Counter(kernels(path, module.inputs)) == Counter(x for each, _ in cases for x in each)
    if same_bytes:
        runs = [harness.load(path, isa).run(*module.inputs) for isa in harness.isas()]
        assert len({tuple(x.tobytes() for x in outputs) for outputs in runs}) == 1
    return path


def test_quantized_inputs_multiply_as_integers():
    transposed = Product(Weight((64, 21), (32, 1), 4), per_row, torch.matmul)
    unsigned = functools.partial(per_row, dtype=torch.uint8)
    layers = [
        linear((1, 70), 150, per_row),
        linear((1, 1, 128), 131, per_row, 32, bits=4),
        linear((2, 101, 96), 35, per_row, 48, bits=4),
        linear((7, 600), 3, per_token, bits=4),
        linear((2, 5, 64), 17, per_tensor, 16),
        linear((3, 3, 40), 1, per_image),
        linear((4, 33), 9, unsigned, bits=4, dtype=torch.uint8),
        (transposed, sample(2, 3, 64)),
    ]
    convolutions = [
        conv((2, 5, 13, 12), (70, 5, 3, 3), per_image, padding=1),
        conv((2, 4, 9, 8), (6, 4, 2, 3), per_tensor, 4, stride=2, padding=(3, 2), dilation=2),
        conv((1, 70, 3, 3), (5, 70, 3, 3), per_tensor),
        conv((2, 6, 11), (7, 6, 3), per_image, padding=1),
    ]
    cases = [(INTEGER, x) for x in layers] + [(["blockwise_conv"], x) for x in convolutions]
    check(cases, same_bytes=True)


def test_weights_stay_narrow_beside_floats_and_near_misses_stay_right():
    table = Weight((9, 32), (1, 16), 4, zeros=True)
    by_columns = Weight((9, 32), (9, 1))
    ids = torch.tensor([[8, 0, 3]])
    check(
        [
            (FLOAT, linear((1, 70), 150)),
            (FLOAT, linear((3, 96), 19, group=48, bits=4, zeros=True)),
            (FLOAT, linear((2, 9, 400), 70, group=40, bits=4)),
            (FLOAT, linear((5, 37), 4, zeros=True, dtype=torch.uint8)),
            (FLOAT, (Product(Weight((40, 6), (1, 6)), None, torch.matmul), sample(2, 40))),
            (["embedding_byte"], (Product(table, None, functional.embedding, False), ids)),
            (
                ["quantize_rows", *FLOAT],
                linear((3, 32), 5, given(torch.tensor(0.03).bfloat16(), torch.tensor(3))),
            ),
            # Inputs that integer products cannot take.
            (FAKE + FLOAT, linear((3, 32), 5, per_row, zeros=True)),
            (FAKE + FLOAT, linear((3, 32), 5, lambda x: per_block(x, [1, 16]))),
            (FAKE + FLOAT, linear((4, 4), 5, lambda x: per_row(x).T)),
            (FAKE + FLOAT, linear((3, 32), 5, other_scale)),
            (FAKE + FLOAT, linear((3, 32), 5, given(torch.tensor(0.01), torch.tensor(200.0)))),
            # Weights that become floats at load.
            (["linear"], linear((3, 32), 5, group=4)),
            ([*FAKE, "conv"], conv((1, 6, 4, 4), (4, 3, 1, 1), per_image, groups=2)),
            ([*FAKE, "conv"], conv((1, 3, 4, 4), (4, 3, 1, 1), per_row)),
            (["embedding"], (Product(by_columns, None, functional.embedding, False), ids + 0)),
        ]
    )


class Plain(nn.Module):
    """The products of torchao's Int8WeightOnlyConfig and Int8DynamicActivationInt8WeightConfig."""

    def __init__(self, function):
        super().__init__()
        self.function = function
        self.register_buffer("integers", torch.randint(-128, 128, (9, 40), dtype=torch.int8))

    def forward(self, x):
        return self.function(x, self.integers.t()) / 1024


def test_products_of_casts_and_of_integers():
    x = torch.randint(-128, 128, (20, 40), dtype=torch.int8)
    module = Cases(
        [
            (Plain(lambda x, weight: x @ weight.float()), sample(2, 40)),
            (Plain(lambda x, weight: torch._int_mm(x, weight).float()), x),
            (Plain(lambda x, weight: torch._int_mm(x, weight) % 7), x.clone()),
        ]
    )
    path = harness.check(module, *module.inputs)
    found = Counter(kernels(path, module.inputs))
    assert (found["blockwise_linear"], found["linear"], found["_int_mm"]) == (1, 1, 1)


def test_a_product_as_torchao_writes_it_on_a_machine_with_vnni():
    def shifted(x, weight, shift=128, factor=128, alpha=1, summed=lambda weight: weight, dim=0):
        product = torch._int_mm((x.int() + shift).to(torch.uint8), weight)
        sums = summed(weight).sum(dim, keepdim=True, dtype=torch.int32)
        return product.sub(sums * factor, alpha=alpha).float()

    others = [{"shift": 127}, {"factor": 64}, {"alpha": 2}, {"summed": torch.abs}, {"dim": 1}]
    module = Cases(
        [
            (
                Plain(functools.partial(shifted, **change)),
                torch.randint(-128, 128, (40, 40), dtype=torch.int8),
            )
            for change in ({}, *others)
        ]
    )
    path = harness.check(module, *module.inputs, rtol=0, atol=0)
    found = Counter(kernels(path, module.inputs))
    assert (found["linear"], found["_int_mm"]) == (1, len(others))


def test_extremes_in_the_longest_sums():
    """Eager's own float sums would drift, so the right value is reckoned in doubles."""
    cases = []
    for bits, depth in [(8, 65536), (4, 65536), (8, 65568)]:
        ends = torch.tensor([[-(2 ** (bits - 1))], [2 ** (bits - 1) - 1]], dtype=torch.int8)
        weight = Weight((2, depth), (1, depth), bits, integers=ends.repeat(1, depth))
        x = torch.tensor([[-255.0], [255.0], [0.0]]).repeat(1, depth) / (
            1 if depth == 65536 else 255
        )
        cases.append((Product(weight, per_row, bias=False), x))
    module = Cases(cases)
    path = harness.export(module, *module.inputs)
    assert Counter(kernels(path, module.inputs)) == Counter(INTEGER * 2 + FAKE + FLOAT)
    expected = [(per_row(x).double() @ each.weight().double().T).float() for each, x in cases]
    for isa in harness.isas():
        outputs = harness.load(path, isa).run(*module.inputs)
        harness.assert_close(outputs, expected, isa, rtol=5e-7, atol=0)


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(linear((64,), 64, per_row, 32, bits=4)[0] for _ in range(5))
        for layer in self.layers:  # a blob rounds the scales of 4 bits to bfloat16
            layer.weight.scales = (layer.weight.scales / 4).bfloat16().float()

    def forward(self, x):
        *projections, out, up = self.layers
        heads = [layer(x).view(1, -1, 2, 32).transpose(1, 2) for layer in projections]
        mixed = functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        return functional.gelu(up(x + out(mixed)) * 0.5)


@pytest.mark.parametrize("xnnpack", [False, True], ids=["plain", "xnnpack"])
def test_an_encoder_keeps_its_fusions(xnnpack):
    """A later layer's input may round the other way than eager's, which moves it by one step."""
    module, x = Encoder(), sample(1, 9, 64)
    one_step = (x.max() - x.min()).item() / 255 * module.layers[-1].weight().abs().max().item()
    path = harness.check(module, x, xnnpack=xnnpack, rtol=0, atol=one_step)
    assert kernels(path, [x]) == ["quantize_rows", "blockwise_linears", "attention", *INTEGER * 2]
    assert "wick::elementwise" not in harness.steps(path, x)
    assert is_left_to_kernels(path, "addmm") != xnnpack

    x[0, 4, 7] = torch.nan
    harness.assert_close(wick.load(path).run(x), module(x))


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.RMSNorm(64, 1e-3)
        nn.init.uniform_(self.norm.weight, 0.5, 2)
        self.layers = nn.ModuleList(linear((64,), 64, per_row, 32, bits=4)[0] for _ in range(3))
        for layer in self.layers:  # as a blob stores them
            layer.weight.scales = layer.weight.scales.bfloat16().float()

    def forward(self, x):
        gate, up, down = self.layers
        normal = self.norm(x)
        return x + down(functional.silu(gate(normal)) * up(normal))


@pytest.mark.parametrize("xnnpack", [False, True])
def test_quantizing_takes_in_a_norm_or_a_gate(xnnpack):
    """In a plain file of dynamic shapes, views would keep the gate apart."""
    module, x = Gated(), sample(1, 3, 64)
    dynamic = {"dynamic_shapes": [{1: torch.export.Dim("n", max=9)}], "also": [(x[:, :1] * 3,)]}
    options = {"xnnpack": True, **dynamic} if xnnpack else {}
    path = harness.check(module, x, rtol=1e-5, atol=1e-4, **options)
    names = [name.removeprefix("wick::") for name in harness.steps(path, x)]
    assert names == [
        "dynamic_quantize",
        "blockwise_linears",
        "dynamic_quantize",
        "blockwise_linear",
    ]


def test_quantizing_leaves_what_others_read_and_what_broadcasts():
    norms = [nn.LayerNorm(40) for _ in range(2)]
    for norm in norms:
        nn.init.normal_(norm.weight), nn.init.normal_(norm.bias)
    layers = [linear((40,), 5, prepare)[0] for prepare in (per_token, per_row, per_row, per_image)]
    module = Cases(
        [
            (lambda x: layers[0](norms[0](x)), sample(2, 3, 40)),
            (lambda x: (layers[1](normal := norms[1](x)), normal), sample(3, 40)),
            (lambda x, y: layers[2](x * y), sample(3, 40), sample(3, 1)),
            (layers[3], sample(2, 3, 40)),
        ]
    )
    path = harness.check(module, *module.inputs, rtol=1e-5, atol=2e-5)
    names = Counter(name.split("::")[1] for name in harness.steps(path, *module.inputs))
    wanted = {"dynamic_quantize": 3, "quantize_rows": 1, "native_layer_norm.out": 1, "mul.out": 1}
    assert {name: names[name] for name in wanted} == wanted


@pytest.mark.parametrize("xnnpack", [False, True], ids=["plain", "xnnpack"])
def test_a_convolution_takes_its_epilogue(xnnpack):
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = nn.Conv2d(5, 5, 3, padding=1)

        def forward(self, x):
            return functional.relu6(self.conv(x) + x)

    x = sample(1, 5, 7, 6)
    module = convert(Block(), x, is_per_channel=True, is_dynamic=True)
    path = harness.check(module, x, xnnpack=xnnpack, rtol=1e-5, atol=2e-5)
    assert [name for name in harness.steps(path, x) if "layout" not in name][1:] == [
        "wick::blockwise_conv"
    ]
