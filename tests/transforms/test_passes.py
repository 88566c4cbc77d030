"""Each pass on graphs that it rewrites, and on near misses that it must leave alone."""

import torch
from torch import nn
from torch.nn import functional as F

from harness import channels_last, check, check_cases, sample, steps
from pass_harness import After, batch_norm, both_kinds, computed


def image():
    return sample(2, 4, 6, 6)


def conv(**options):
    return nn.Conv2d(4, 4, 3, padding=1, **options)


def test_constants_are_folded():
    weight = sample(3, 4)
    cases = [
        (lambda x: x + (weight.tanh() * 2).T, sample(4, 3)),
        (lambda x: x + torch.full_like(x, 2) * torch.arange(3), sample(4, 3)),
    ]
    assert computed(cases) == ["add", "add"]


def test_a_constant_that_would_grow_large_is_not_folded():
    row = sample(1500)
    assert computed([(lambda x: (row * row[:, None])[::500] + x, sample(1500))]) == ["add", "mul"]


def test_copies_are_removed():
    cases = [
        (lambda x: (x.clone().permute(1, 2, 0).permute(2, 0, 1) * 1).tanh(), sample(2, 3, 4)),
        (lambda x: x.T.reshape(-1).reshape(3, 2).tanh(), sample(2, 3)),
        (lambda x: x.permute(1, 2, 0).permute(1, 2, 0).tanh(), sample(3, 3, 3)),
    ]
    assert computed(cases) == ["tanh"] * 3


def test_a_product_with_one_that_promotes_or_broadcasts():
    cases = [
        (lambda x: x * 1.0, sample(3, dtype=torch.int32)),
        (lambda x: x * torch.ones(2, 3), sample(3)),
    ]
    assert computed(cases) == ["_to_dim_order_copy", "mul"]


def test_duplicates_are_merged():
    cases = [(lambda x: x.softmax(0).sum(0) / x.softmax(0).sum(0), sample(5, 2))]
    assert computed(cases) == ["_softmax", "div", "sum"]


def test_calls_that_differ_in_a_literal_or_a_dtype_are_not_merged():
    def function(x):
        return (
            x + 2,
            x + 3,
            x + 2.0,
            x.to(torch.int8),
            x.to(torch.int16),
            1 / (x * 0.0),
            1 / (x * -0.0),
        )

    check(function, torch.arange(1, 4))


def test_unused_outputs_are_dropped_and_used_ones_kept():
    def norm(x):
        return torch.native_layer_norm(x, (6,), None, None, 1e-5)

    pool = nn.MaxPool2d(2, return_indices=True)
    parts = [pool, norm, lambda x: pool(x)[0], lambda x: pool(x)[1], lambda x: norm(x)[2]]
    check_cases([(part, image()) for part in parts])


@both_kinds
def test_activations_are_recognized(xnnpack):
    functions = [F.hardswish, F.hardsigmoid, F.silu, lambda x: F.hardsigmoid(x) * x]
    functions += [lambda x: x.clamp(-1, 2).clamp(0, 3), lambda x: x.clamp(-2, -1).clamp(1, 2)]
    found = computed([(function, sample(50) * 4) for function in functions], xnnpack=xnnpack)
    assert found == ["clamp", "clamp", "hardsigmoid", "hardswish", "hardswish", "silu"]


def test_near_misses_of_activations():
    functions = [
        lambda x, y: F.relu6(x + 2) / 6,
        lambda x, y: F.relu6(x + 3) / 5,
        lambda x, y: (x + 3).clamp(0, 5) / 6,
        lambda x, y: F.relu6(torch.add(x, 3, alpha=2)) / 6,
        lambda x, y: y * F.relu6(x + 3) / 6,
        lambda x, y: y * x.sigmoid(),
        lambda x, y: x.clamp(2, 1).clamp(0, 3),
    ]
    found = computed([(function, sample(50) * 4, sample(50)) for function in functions])
    assert not {"hardsigmoid", "hardswish", "silu"} & set(found)


@both_kinds
def test_layers_are_packed(xnnpack):
    weight = sample(6, 5)
    cases = [
        (nn.Linear(6, 5), image()),
        (lambda x: x @ weight, sample(2, 3, 6)),
        (conv(stride=2), image()),
        (nn.Conv1d(4, 3, 2, padding=2, dilation=2), sample(2, 4, 7)),
        (conv(groups=4), image()),
    ]
    assert computed(cases, xnnpack=xnnpack) == [
        "conv",
        "conv",
        "inverted_residual",
        "linear",
        "linear",
    ]


def test_layers_that_cannot_be_packed():
    weight, weights = sample(6, 5), sample(2, 6, 5)
    cases = [
        (F.conv2d, image(), sample(3, 4, 2, 2)),
        (conv().double(), image().double()),
        (lambda x, y: torch.addmm(y, x, weight, alpha=2), sample(3, 6), sample(5)),
        (lambda x: x @ weights, sample(2, 3, 6)),
        (lambda x: weight @ x, sample(5, 3)),
    ]
    assert computed(cases) == ["addmm", "bmm", "convolution", "mm", "repacked_conv"]


@both_kinds
def test_epilogues_are_fused(xnnpack):
    scale, norm = sample(4, 1, 1), batch_norm(4)
    cases = [
        (nn.Sequential(conv(bias=False), batch_norm(4), nn.ReLU6()), image()),
        (nn.Sequential(conv(groups=4), batch_norm(4), nn.Hardswish()), image()),
        (After(nn.Sequential(conv(), norm), lambda y, z: (y + z).relu().tanh()), image(), image()),
        (After(conv(bias=False), lambda y: (y * scale + scale) * 0.5), image()),
        (After(nn.Linear(6, 6), lambda y, z: F.gelu(z + y)), image(), image()),
        (After(nn.Linear(6, 6), lambda y, z: y.mT + z), image(), image()),
    ]
    assert computed(cases, xnnpack=xnnpack) == ["conv"] * 3 + ["inverted_residual"] + ["linear"] * 2


def test_near_misses_of_epilogues():
    columns, infinite = sample(6), torch.tensor([1, torch.inf, 1, 1]).view(4, 1, 1)
    cases = [
        (After(conv(), lambda y: (y, y.relu())), image()),  # read twice
        (nn.Sequential(conv(), nn.ReLU(), batch_norm(4)), image()),  # in the wrong order
        (After(conv(), lambda y, z: y.relu() + z), image(), image()),
        (After(conv(), lambda y: y.tanh().relu()), image()),
        (After(conv(), lambda y, z: (y + z) * 2), image(), image()),
        (nn.Sequential(nn.Linear(4, 4), batch_norm(4, nn.BatchNorm1d)), sample(2, 4, 4)),
        (After(conv(), lambda y: y * columns), image()),  # not along the channels
        (After(conv(), lambda y: y * infinite), image()),
        (After(conv(), lambda y, z: y + z), image(), sample(4, 1, 1)),  # broadcasts
        (After(conv(), lambda y, z: y.add(z, alpha=2)), image(), image()),
    ]
    kept = ["elementwise"] * 2 + ["add"] * 3 + ["mul"] * 3 + ["relu"] * 2
    assert computed(cases) == sorted([*kept, *["conv"] * 9, "linear"])


def test_a_residual_that_is_the_layers_own_input_or_result():
    layer, other = conv(), nn.Linear(6, 6)
    parts = [lambda x: layer(x) + x, lambda x: other(x) + x, lambda x: other(x) + other(x)]
    parts += [lambda x: other(x) + x.mT, lambda x: layer(x) + other(x)]
    check_cases([(part, image()) for part in parts])


def qkv(queries=5, keys=7):
    return sample(2, 3, queries, 8), sample(2, 3, keys, 8), sample(2, 3, keys, 8)


def by_hand(q, k, v, mask=0):
    return (q @ k.mT / 3 + mask).softmax(-1) @ v


def hiding_a_row(dtype):
    allowed = torch.rand(5, 7) > 0.3
    allowed[2] = False
    return allowed if dtype == torch.bool else sample(5, 7).masked_fill(~allowed, -torch.inf)


@both_kinds
def test_attention_is_fused(xnnpack):
    attend = F.scaled_dot_product_attention
    cases = [
        (attend, *qkv()),
        (attend, *qkv(70, 150)),
        (lambda *x: attend(*x, is_causal=True, scale=0.2), *qkv()),
        (attend, *qkv(), sample(2, 1, 1, 7)),
        (attend, *qkv(), hiding_a_row(torch.bool)),  # gives zeros
        (attend, *qkv(), hiding_a_row(torch.float32)),
        (by_hand, *qkv(), hiding_a_row(torch.float32)),  # gives NaN
        (by_hand, *qkv(), sample(5, 1)),
        (lambda q, k, v: (q @ k.mT).softmax(-1) @ v, *(x[0].clone() for x in qkv())),
    ]
    found = computed(cases, xnnpack=xnnpack)
    assert found.count("attention") == len(cases)
    assert "_softmax" not in found


def test_near_misses_of_attention():
    def with_weights(q, k, v):
        weights = (q @ k.mT).softmax(-1)
        return weights @ v, weights

    cases = [
        (lambda q, k, v: (q @ k.mT).softmax(-2) @ v, *qkv()),
        (lambda q, k, v: (q @ k.mT).sigmoid().softmax(-1) @ v, *qkv()),
        (lambda q, k, v: (q @ k.mT).softmax(-1).mT @ v, *qkv(7, 7)),
        (lambda q, k, v, m: (q @ k.mT).add(m, alpha=2).softmax(-1) @ v, *qkv(), sample(5, 7)),
        (by_hand, *(x.double() for x in qkv()), sample(5, 7).double()),
        (with_weights, *qkv()),
        (scored(lambda s, m: m - s), *qkv(), sample(5, 7)),
        (scored(lambda s, m: torch.where(m > 0, s, m)), *qkv(), sample(5, 7)),
        (scored(lambda s, m: s + m), *qkv(1), sample(5, 7)),  # the scores broadcast
    ]
    assert "attention" not in computed(cases)


def scored(adjust):
    return lambda q, k, v, *more: adjust(q @ k.mT * 0.25, *more).softmax(-1) @ v


def heads(queries, keys, size=16, batch=(2, 3)):
    return [sample(*batch, count, size) for count in (queries, keys, keys)]


@both_kinds
def test_attention_takes_in_what_is_done_to_its_scores(xnnpack):
    bias, factors = sample(3, 49, 49), sample(3, 1, 1)
    shifts = (sample(2, 1, 49, 49) > 1) * -100.0
    causal = torch.ones(21, 21).triu(1).bool()
    spoiled = heads(21, 21, 10)
    spoiled[1][:, :, -1] = torch.nan  # reaches only the last query

    def windows(s):
        return ((s * factors + bias).view(2, 2, 3, 49, 49) + shifts).view(4, 3, 49, 49)

    def grouped(q, k, v, m):
        k, v = (x[:, :, None].expand(-1, -1, 3, -1, -1).flatten(1, 2) for x in (k, v))
        return scored(lambda s: (s + m).masked_fill(m > 1, -9))(q, k, v)

    cases = [
        (scored(windows), *heads(49, 49, batch=(4, 3))),
        (scored(lambda s: s.masked_fill(causal, -torch.inf)), *spoiled),
        (scored(lambda s, m: torch.where(m, s, -1e9)), *heads(5, 7), hiding_a_row(torch.bool)),
        (scored(lambda s, m: (m + s) / 3), *heads(66, 200), sample(2, 3, 66, 200)),
        (scored(lambda s, m: s - m.mT), *heads(19, 33, 7), sample(33, 19)),
        (scored(lambda s, m: s / m), *heads(35, 9), sample(35, 1).abs() + 1),
        (scored(lambda s, m: s.maximum(m)), *heads(3, 100), sample(2, 1, 1, 100)),
        (scored(lambda s: (s / 2).tanh() * 2), *heads(17, 400, batch=(1, 1))),
        (scored(lambda s: s - s.amax(-1, keepdim=True)), *heads(9, 9)),
        # The first term rounds the scores away, which a sum of the two would not.
        (scored(lambda s, m: s + m - m), *heads(20, 20), torch.full((20, 20), 1e12)),
        (grouped, sample(2, 6, 11, 16), *heads(1, 13, batch=(2, 2))[1:], sample(6, 11, 13)),
    ]
    found = computed(cases, xnnpack=xnnpack)
    assert found.count("attention") == len(cases)
    assert not {"_softmax", "bmm"} & set(found)


def test_a_where_that_always_takes_one_side():
    yes, no, mixed = torch.ones(4).bool(), torch.zeros(4).bool(), torch.arange(4) < 3
    cases = [
        (lambda x, y: torch.where(yes, x, y).cumsum(0), sample(3, 4), sample(4)),
        (lambda x, y: torch.where(no, x, y).cumsum(0), sample(4), sample(3, 4)),
        (lambda x, y: torch.where(yes, x, y), sample(4), sample(3, 4)),  # it broadcasts
        (lambda x, y: torch.where(mixed, x, y), sample(4), sample(4)),
    ]
    assert computed(cases) == ["cumsum"] * 2 + ["where"] * 2


def test_attention_of_many_tiles_packs_its_keys():
    def attend(q, k, v, mask=None):
        heads = (each.float().transpose(1, 2) for each in (q, k, v))
        return F.scaled_dot_product_attention(*heads, mask, enable_gqa=True)

    def inputs(queries, keys, depth, width, dtype=torch.float32):
        k, v = (sample(3, keys, 3, each).to(dtype) for each in (depth, width))
        return sample(3, queries, 6, depth), k, v

    at = torch.arange(150)
    band = (at[:, None] - at).abs() < 20
    band[:, :7] = False
    cases = [
        (attend, *inputs(97, 800, 128, 144)),  # more keys than a worker holds
        (attend, *inputs(131, 50, 21, 5)),
        (attend, *inputs(130, 101, 16, 16, torch.float16)),
        (attend, *inputs(150, 150, 32, 32), band),
    ]
    assert computed(cases).count("attention") == len(cases)


@both_kinds
def test_products_with_looked_up_rows(xnnpack):
    small, large = sample(9, 8), sample(999, 8)
    small[0] = torch.nan  # which nothing looks up

    def relative(table, formula="bhld,lrd->bhlr"):
        return lambda q, at: torch.einsum(formula, q, F.embedding(at, table))

    def inputs():
        return sample(2, 3, 8, 8), torch.randint(1, 9, (8, 8))

    found = computed([(relative(small), *inputs())], xnnpack=xnnpack)
    assert found == ["gather", "linear"]
    near_misses = [relative(large), relative(small, "bhld,ldr->bhlr")]
    found = computed([(each, *inputs()) for each in near_misses], xnnpack=xnnpack)
    assert found.count("embedding") == 2


@both_kinds
def test_sums_of_looked_up_rows(xnnpack):
    table, whole = sample(30, 37), torch.randint(-9, 10, (30, 5)).float()
    table[0], table[1, 3] = torch.nan, torch.inf  # nothing looks up the first

    def at(*sizes):
        return torch.randint(1, 30, sizes)

    def joined(at):
        return torch.cat([F.embedding(each, whole).sum(1) for each in at.unbind(1)], 1)

    cases = [
        (lambda at: F.embedding(at, table).sum(1), at(7, 3)),
        (lambda at: F.embedding(at.T, table).sum(-2, keepdim=True), at(150, 4).int()),
        (lambda at: F.embedding(at, table).sum(2), at(2, 3, 4)),
        (lambda at: F.embedding(at, table).mean(0), at(70)),
        (joined, at(300, 3, 4)),
    ]
    assert computed(cases, xnnpack=xnnpack) == ["cat"] + ["sum_rows"] * 7
    near_misses = [
        (lambda at: F.embedding(at, whole).sum(0), at(7, 3)),
        (lambda at: F.embedding(at, whole).sum(2), at(7, 3)),
        (lambda at: F.embedding(at, whole).sum((0, 1)), at(7, 3)),
        (lambda at: F.embedding(at, whole).sum(1, dtype=torch.float64), at(7, 3)),
    ]
    assert "sum_rows" not in computed(near_misses, xnnpack=xnnpack)


@both_kinds
def test_concatenations_are_joined(xnnpack):
    def nested(inner_dim):
        return lambda a, b, c: torch.cat([c, torch.cat([a, b], inner_dim)], 1)

    cases = [
        (lambda *parts: torch.cat(parts, 1), *(sample(3, n) for n in range(1, 13))),
        (nested(-1), sample(2, 3), sample(2, 4), sample(2, 5)),
    ]
    assert computed(cases, xnnpack=xnnpack) == ["cat"] * 2
    wide = [channels_last(sample(1, n, 37, 30)) for n in (3, 16, 1)]
    cases = [
        (lambda a, b, c: torch.cat([a, b.tanh(), c, a], 1), *wide),
        (lambda a, b: torch.cat([a, b], 2), sample(3, 500, 9), sample(3, 500, 4).double()),
        (lambda a: torch.cat([a]) + 1, sample(3)),
    ]
    assert computed(cases, xnnpack=xnnpack).count("cat") == 2
    rounded = torch.full((2, 3), 2**24 + 1)
    near_misses = [
        (nested(0), sample(2, 3), sample(4, 3), sample(6, 5)),
        (nested(1), rounded, sample(2, 4), sample(2, 5).double()),
    ]
    assert computed(near_misses, xnnpack=xnnpack).count("cat") == 4


@both_kinds
def test_a_loops_input_products_become_one(xnnpack):
    cell, layer = nn.GRUCell(6, 5), nn.Linear(6, 6)

    def recur(x, h):
        for step in x.unbind(1):
            h = cell(step, h)
        return h

    cases = [
        (recur, sample(2, 4, 6), sample(2, 5)),  # one product, and four of the state
        (lambda x: [layer(x[t]) for t in range(3)], sample(3, 2, 6)),  # one
        (lambda x: [layer(x[t]) for t in range(2)], sample(9, 2, 6)),  # most of it is not read
        (lambda x: [layer(x[..., t]) for t in range(6)], sample(2, 6, 6)),  # these are no rows
    ]
    found = computed(cases, xnnpack=xnnpack)
    assert found.count("linear") == 5 + 1 + 2 + 6


@both_kinds
def test_layouts_are_chosen_once(xnnpack):
    model = nn.Sequential(conv(), nn.ReLU(), nn.MaxPool2d(2), conv(groups=4), nn.Conv2d(4, 4, 1))
    x = image()
    found = steps(check(model, x, xnnpack=xnnpack), x)
    assert found[0].endswith("conv")
    assert "wick::layout" not in found[:-1]
