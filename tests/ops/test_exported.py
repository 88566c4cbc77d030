"""What only the exporter writes: scalar arithmetic, lists of outputs, and XNNPACK nodes."""

import math
import operator

import pytest
import torch
import torch.nn.functional as F
from executorch import exir

from harness import Cases, channels_last, check, check_cases, compare, sample, steps, trace

aten = torch.ops.aten
LENGTH = {1: torch.export.Dim("length", min=4, max=40)}


def test_scalar_arithmetic_follows_the_shape():
    def scalars(x):
        n = x.shape[1]
        real = torch.sym_float(n)
        values = [n + 3, 9 - n, n * n, -n, (n - 20) // 3, (n - 20) % 3, x.numel(), n / 8]
        values += [math.ceil(n / 3), round(n / 2), math.trunc(n / -3), real * 0.3 + 1]
        values += [torch.sym_max(n, 9), torch.sym_min(n, 9)]
        return [x + value for value in values]

    others = [(sample(2, n),) for n in (4, 5, 7, 40)]
    check(scalars, sample(2, 11), dynamic_shapes=[LENGTH], also=others)


def test_scalar_comparisons_follow_the_shape():
    def flags(x):
        tests = (operator.eq, operator.ge, operator.gt, operator.le, operator.lt)
        n = x.shape[1]
        chosen = torch.sym_ite(n > 9, n, n * 3)
        return [x + chosen, torch.sym_not(n > 8), *(test(n, 9) for test in tests)]

    others = [(sample(2, n),) for n in (8, 9, 10)]
    check(flags, sample(2, 11), dynamic_shapes=[LENGTH], also=others)


@pytest.mark.parametrize("xnnpack", [False, True])
def test_computed_sizes_reach_lists(xnnpack):
    def reshaped(x):
        n = x.shape[1]
        head, tail = x.relu().split([2, n - 2], dim=1)
        return x.reshape(n * 2, 3).sin(), head * 2, tail + torch.arange(n - 2)[:, None]

    others = [(sample(2, n, 3),) for n in (4, 40, 9)]
    check(reshaped, sample(2, 11, 3), xnnpack=xnnpack, dynamic_shapes=[LENGTH], also=others)


def test_splits_become_views():
    x = channels_last(sample(2, 7, 3, 4))
    module = Cases(
        [
            (lambda x: aten.split_copy(x, 3, 1), x),
            (lambda x: aten.split_copy(x, 9, -1), x.long()),
            (lambda x: aten.split_with_sizes_copy(x, [1, 0, 6], -3), x.half()),
            (lambda x: aten.unbind_copy(x, -2), x.clone()),
            (lambda x: aten.unbind_copy(x), sample(3)),
            (lambda x: aten.split_copy(x, 2), sample(0, 3)),
        ]
    )
    # Without a pass that decomposes them, the file names all three operators.
    config = exir.EdgeCompileConfig(
        _check_ir_validity=False, preserve_ops=[aten.split_copy.Tensor, aten.unbind_copy.int]
    )
    source = (
        exir.to_edge(trace(module, module.inputs), compile_config=config).to_executorch().buffer
    )
    for name in (b"aten::split_copy", b"aten::split_with_sizes_copy", b"aten::unbind_copy"):
        assert name in source
    compare(source, [(module.inputs, module(*module.inputs))], rtol=0, atol=0)
    assert set(steps(source, *module.inputs)) <= {"wick::layout"}


def test_resizing_by_factors():
    def resized(x):
        outputs = []
        for factor in (2, 0.6, (1.7, 3.3)):
            outputs.append(F.interpolate(x, scale_factor=factor))
            for aligns in (False, True):
                outputs.append(F.interpolate(x, None, factor, "bilinear", aligns))
        return outputs

    x = sample(2, 5, 13, 17)
    check_cases([(resized, x), (resized, channels_last(x))])


def test_xnnpack_nodes():
    x, positive = sample(2, 5, 6, 7), sample(2, 5, 6, 7).abs() + 0.1
    prelu = torch.nn.PReLU(5)
    torch.nn.init.normal_(prelu.weight)
    cases = [
        (torch.abs, x),
        (torch.ceil, x),
        (torch.cos, x),
        (torch.floor, x),
        (torch.nn.LeakyReLU(0.3), x),
        (torch.log, positive),
        (torch.maximum, x, sample(7)),
        (torch.minimum, x, sample(5, 1, 1)),
        (torch.neg, x),
        (prelu, x),
        (torch.nn.ELU(0.7), x),
        (torch.rsqrt, positive),
        (torch.sin, x),
        (lambda x: x**2, x),
        (torch.sqrt, positive),
        (torch.nn.UpsamplingBilinear2d((9, 20)), x),
        (lambda x: x.max(2, keepdim=True)[0], x),
        (torch.nn.Upsample((9, 4), mode="bilinear"), x),
    ]
    path = check_cases([(f, *(x.clone() for x in inputs)) for f, *inputs in cases], xnnpack=True)
    assert b"aten::" not in path.read_bytes()
