"""Attention, caches and rotary embeddings."""

import math

import pytest
import torch
from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401  # defines the operators
from torch.export import Dim
from torch.nn import functional as F

import gpu_calls
import wick
from gpu_harness import ON_GPU, check, check_cases, device, devices
from harness import Cases, assert_close, sample, steps

llama = torch.ops.llama
CLOSE = {"rtol": 1e-5, "atol": 5e-6}


def attend(q, k, v, terms=lambda scores: scores):
    return terms(q @ k.mT).softmax(-1) @ v


def qkv(leading, queries, keys, depth, width=None, dtype=torch.float32):
    shapes = (queries, depth), (keys, depth), (keys, width or depth)
    return [sample(*leading, *shape, dtype=dtype) / 2 for shape in shapes]


def assert_fused(path, cases, name):
    assert steps(path, *Cases(cases).inputs, device=device()).count(name + ON_GPU) == len(cases)


def six_terms(q, k, v, bias, hidden, divisor):
    def terms(scores):
        return (((scores + bias).tanh() * 3) / divisor).masked_fill(hidden, -7) - bias

    return attend(q, k, v, terms)


def shared_heads(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)


def masked(q, k, v, mask):
    return attend(q, k, v, lambda scores: scores + mask)


def hiding(queries, keys):
    """Its first query sees nothing."""
    mask = sample(queries, keys).masked_fill(sample(queries, keys) > 0.5, -math.inf)
    mask[0] = -math.inf
    return mask


@pytest.mark.parametrize("queries", [2, 37])
def test_terms_shapes_and_masked_rows(queries):
    terms = sample(3, queries, 70), sample(2, 1, 1, 70) > 0, torch.rand(queries, 1) + 0.5
    spoiled = qkv((2,), queries, 40, 8)
    spoiled[1][0, 33, 2], spoiled[2][1, 5, 3] = math.nan, math.inf
    cases = [
        (attend, *qkv((3,), queries, 600, 19, 133)),
        (lambda q, k, v: attend(q, k.mT, v), *qkv((2,), queries, 36, 36, 5)),
        (six_terms, *qkv((2, 3), queries, 70, 16), *terms),
        (shared_heads, sample(2, 6, queries, 8), *qkv((2, 2), queries, queries, 8)[1:]),
        (F.scaled_dot_product_attention, *qkv((1, 2), queries, 40, 8), hiding(queries, 40)),
        (masked, *qkv((2,), queries, 40, 8), hiding(queries, 40)),
        (attend, *spoiled),
    ]
    assert_fused(check_cases(cases, **CLOSE), cases, "wick::attention")


def test_tall_tiles_and_changing_sizes():
    shapes = [{1: Dim("queries", max=80)}, *[{1: Dim("keys", max=80)}] * 2]
    also = [qkv((130,), 70, 33, 4), qkv((130,), 1, 1, 4)]
    check(attend, *qkv((130,), 5, 6, 4), also=also, dynamic_shapes=shapes, **CLOSE)


def over_cache(q, k, v, start, mask=None, is_causal=False):
    q, k, v = (x.double().transpose(1, 2) for x in (q, k, v))
    if mask is None:
        k, v = (x[:, :, : start + q.shape[2]] for x in (k, v))
        mask = torch.ones(q.shape[2], k.shape[2]).tril(start if is_causal else k.shape[2]).log()
    k, v = k.nan_to_num(), v.nan_to_num()
    return F.scaled_dot_product_attention(q, k, v, mask.double(), enable_gqa=True).transpose(1, 2)


def cached(queries, capacity, size=16, dtype=torch.float32):
    return sample(2, queries, 4, size), *(sample(2, capacity, 2, size, dtype=dtype) for _ in "kv")


def check_calls(calls, **tolerances):
    batch = gpu_calls.Batch(calls)
    for each in devices():
        for index, (actual, call) in enumerate(zip(batch.run(each), calls, strict=True)):
            assert_close(actual, call[2], f"of call {index}", **tolerances)
    assert batch.cpu_steps() == []


def sdpa_call(q, k, v, start, mask=None, is_causal=False):
    expected = over_cache(q, k, v, start, mask, is_causal).to(q.dtype)
    return llama.custom_sdpa.out, (q, k, v, start, mask, 0.0, is_causal, None), expected


def test_only_the_positions_in_use_are_read():
    calls = []
    for queries, start, is_causal, dtype in [
        (1, 0, True, torch.float32),
        (1, 799, True, torch.float32),
        (3, 255, True, torch.float32),
        (3, 300, False, torch.float32),
        (45, 0, True, torch.float32),
        (45, 70, True, torch.float32),
        (45, 70, False, torch.float32),
        (1, 300, True, torch.bfloat16),
        (9, 30, True, torch.float16),
    ]:
        q, k, v = cached(queries, 800, dtype=dtype)
        k[:, start + queries :] = v[:, start + queries :] = math.nan
        calls.append(sdpa_call(q, k, v, start, None, is_causal))
    check_calls(calls, **CLOSE)


@pytest.mark.parametrize("hidden", [-math.inf, torch.finfo(torch.float32).min])
def test_what_a_mask_hides_does_not_spread(hidden):
    calls = []
    for queries in (1, 40):
        q, k, v = cached(queries, 600)
        mask = torch.full((queries, 600), hidden)
        for row in range(queries):
            mask[row, 270 + row : 300 + row] = sample(30)
        all_hidden = mask.clone()
        all_hidden[-1] = hidden
        calls.append(sdpa_call(q, k.clone(), v.clone(), 0, all_hidden))
        for x in (k, v):
            x[:, :260] = x[:, 340:] = math.nan
        calls.append(sdpa_call(q, k, v, 0, mask))
    check_calls(calls, **CLOSE)


def test_halves():
    calls = [
        sdpa_call(*(x.to(dtype) for x in cached(queries, 50, size)), 7, None, True)
        for queries, size, dtype in [(1, 6, torch.float16), (20, 40, torch.bfloat16)]
    ]
    check_calls(calls)


def test_an_int8_cache():
    calls = []
    for queries, mask in [(1, None), (9, sample(9, 50))]:
        stored = [(x * 30).clamp(-128, 127).to(torch.int8) for x in cached(queries, 50)]
        zeros = [sample(*x.shape[:3], 1, dtype=torch.int8) for x in stored]
        scales = [(torch.rand(x.shape) + 0.5) / 40 for x in zeros]
        reals = [(x.float() - z) * s for x, z, s in zip(stored, zeros, scales, strict=True)]
        _, args, expected = sdpa_call(*reals, 20, mask, mask is None)
        rest = [x for pair in zip(zeros, scales, strict=True) for x in pair]
        args = (*stored, *args[3:], *rest, False)
        calls.append((llama.custom_quantized_sdpa.out, args, expected))
    check_calls(calls, **CLOSE)


def test_a_position_outside_the_cache_is_refused():
    op, args, expected = sdpa_call(*cached(3, 10), 0)
    with pytest.raises(wick.Error, match="from 8 on: the cache holds 10"):
        gpu_calls.Batch([(op, (*args[:3], 8, *args[4:]), expected)]).run(device())


def rotate(x, cos, sin, cut=4):
    return x * cos + torch.cat([-x[..., cut:], x[..., :cut]], -1) * sin


def rotate_pairs(x, cos, sin):
    a, b = x.unbind(-1)
    return torch.stack([a * cos - b * sin, a * sin + b * cos], -1)


def test_rotary_embeddings_are_exact():
    def both(x, cos, sin, pairs, angles):
        turned = rotate(x.transpose(1, 2), cos, sin)
        return turned, rotate_pairs(pairs, angles, angles.flip(0))

    def inputs(width):
        tables = sample(5, width), sample(5, width)
        return sample(2, 5, 3, width), *tables, sample(2, 5, 3, 7, 2), sample(5, 1, 7)

    width = Dim("width", min=6, max=8)
    shapes = [{3: width}, {1: width}, {1: width}, None, None]
    path = check(both, *inputs(8), also=[inputs(7)], dynamic_shapes=shapes, rtol=0, atol=0)
    names = steps(path, *inputs(7), device=device())
    assert {"wick::rotary" + ON_GPU, "wick::rotary_pairs" + ON_GPU} <= set(names)
