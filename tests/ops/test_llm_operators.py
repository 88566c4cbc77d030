"""The llama:: operators against PyTorch's formulas and ExecuTorch's own kernels."""

import itertools

import pytest
import scipy.linalg
import torch
from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401  # defines the operators
from torch.nn import functional

import wick
from harness import assert_close, compare, export, isas, resident_bytes, sample, to_torch
from one_call import check_refused

llama = torch.ops.llama
HALVES = [torch.float16, torch.bfloat16]
CLOSE = {"rtol": 1e-5, "atol": 5e-6}


def call(name, *args, **options):
    return [to_torch(x) for x in wick.call(f"llama::{name}.out", *args, **options)]


def check(name, args, expected, **tolerances):
    """On every instruction set, and with the same bits on any number of threads."""
    for isa in isas():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("WICK_CPU", isa)
            one, three = (call(name, *args, threads=n) for n in (1, 3))
        assert_close(one, expected, f"on {isa}", **tolerances)
        assert_close(three, one, f"on {isa} with threads", rtol=0, atol=0)


def attention(q, k, v, start, mask=None, is_causal=False, scale=None):
    """In float64."""
    q, k, v = (x.double().transpose(1, 2) for x in (q, k, v))
    if mask is None:
        k, v = (x[:, :, : start + q.shape[2]] for x in (k, v))
        mask = torch.ones(q.shape[2], k.shape[2]).tril(start if is_causal else k.shape[2]).log()
    out = functional.scaled_dot_product_attention(
        q, k, v, mask.double(), scale=scale, enable_gqa=True
    )
    return out.transpose(1, 2)


def inputs(batch, queries, heads, key_heads, size, capacity, dtype=torch.float32):
    shapes = [(queries, heads), (capacity, key_heads), (capacity, key_heads)]
    return [sample(batch, *shape, size, dtype=dtype) for shape in shapes]


# batch, queries, heads, key heads, head size, capacity; then the position
SHAPES = [
    ((1, 1, 9, 3, 64, 900), 0),
    ((1, 1, 9, 3, 64, 900), 899),
    ((2, 1, 2, 2, 5, 70), 40),
    ((1, 2, 4, 1, 80, 200), 101),
    ((1, 1, 14, 2, 16, 64), 33),
    ((1, 1, 20, 1, 24, 300), 250),
    ((1, 3, 2, 1, 16, 40), 30),
    ((1, 150, 9, 3, 64, 400), 0),
    ((1, 37, 3, 1, 19, 500), 430),
    ((3, 50, 8, 8, 8, 60), 10),
]


@pytest.mark.parametrize(("shape", "start"), SHAPES)
@pytest.mark.parametrize("is_causal", [False, True])
def test_attention_reads_only_the_positions_in_use(shape, start, is_causal):
    q, k, v = inputs(*shape)
    k[:, start + q.shape[1] :] = v[:, start + q.shape[1] :] = torch.nan
    args = (q, k, v, start, None, 0.0, is_causal, None)
    expected = attention(q, k, v, start, is_causal=is_causal).float()
    check("custom_sdpa", args, expected, **CLOSE)
    torch.testing.assert_close(llama.custom_sdpa(*args), expected, **CLOSE)


def masks(queries, keys):
    age = torch.arange(keys - queries, keys)[:, None] - 20 - torch.arange(keys)
    causal, window = age >= 0, (age >= 0) & (age < 70)
    lowest = torch.finfo(torch.float32).min
    yield causal.float().log()
    yield torch.where(window, 0, lowest)
    yield window.roll(60, 1).float().log()  # a ring
    yield torch.where(window, -0.1 * age, -torch.inf)
    yield sample(keys, queries).T
    yield window.half().log()
    yield window.float().log().index_fill(0, torch.tensor(0), -torch.inf)  # which gives zeros
    yield torch.where(window, 0, lowest).index_fill(0, torch.tensor(0), lowest)  # and this the mean


@pytest.mark.parametrize("queries", [1, 2, 9, 130])
def test_attention_with_masks(queries):
    q, k, v = inputs(2, queries, 6, 2, 16, 430)
    for mask in masks(queries, 430):
        expected = attention(q, k, v, 0, mask, scale=0.3).float()
        check("custom_sdpa", (q, k, v, 0, mask, 0.0, False, 0.3), expected, **CLOSE)


@pytest.mark.parametrize("queries", [1, 30])
def test_a_nan_in_sight_spreads_as_in_pytorch(queries):
    for poisoned in range(4):
        tensors = [*inputs(1, queries, 4, 2, 16, 300), torch.zeros(queries, 300)]
        tensors[3][:, 200:] = -torch.inf
        tensors[poisoned][[(0, 0, 1, 3), (0, 150, 1, 3), (0, 150, 1, 3), (0, 250)][poisoned]] = (
            torch.nan
        )
        q, k, v, mask = tensors
        scores = q.transpose(1, 2) @ k.repeat_interleave(2, 2).permute(0, 2, 3, 1) / 4 + mask
        expected = (scores.softmax(-1) @ v.repeat_interleave(2, 2).transpose(1, 2)).transpose(1, 2)
        assert expected.isnan().any()
        check("custom_sdpa", (q, k, v, 0, mask, 0.0, False, None), expected, **CLOSE)


@pytest.mark.parametrize(("dtype", "queries"), list(itertools.product(HALVES, [1, 20])))
def test_half_types_accumulate_in_float(dtype, queries):
    q, k, v = inputs(1, queries, 4, 2, 40, 300, dtype)
    expected = attention(q, k, v, 270, is_causal=True).to(dtype)
    check("custom_sdpa", (q, k, v, 270, None, 0.0, True, None), expected)


@pytest.mark.parametrize("queries", [1, 20])
def test_attention_takes_any_strides(queries):
    q, k, v = (
        x.permute(3, 2, 1, 0).contiguous().permute(3, 2, 1, 0)
        for x in inputs(2, queries, 4, 2, 16, 50)
    )
    check(
        "custom_sdpa",
        (q, k, v, 9, None, 0.0, True, None),
        attention(q, k, v, 9, is_causal=True).float(),
        **CLOSE,
    )


def quantized(x):
    """Random int8 values, zero points and scales in the shape of `x`, and what they stand for."""
    integers = torch.randint(-128, 128, x.shape, dtype=torch.int8)
    zeros = torch.randint(-20, 20, (*x.shape[:3], 1), dtype=torch.int8)
    scales = torch.rand(zeros.shape) / 100 + 0.005
    return integers, zeros, scales, (integers.float() - zeros) * scales


@pytest.mark.parametrize(
    ("queries", "heads_first"), [(1, False), (1, True), (25, False), (25, True)]
)
def test_quantized_attention(queries, heads_first):
    integers, zeros, scales, reals = zip(
        *map(quantized, inputs(2, queries, 4, 2, 24, 150)), strict=True
    )
    expected = attention(*reals, 100, is_causal=True).float()
    tensors = [expected, *integers, *itertools.chain(*zip(zeros, scales, strict=True))]
    expected, *tensors = (x.transpose(1, 2).contiguous() if heads_first else x for x in tensors)
    args = (*tensors[:3], 100, None, 0.0, True, None, *tensors[3:], heads_first)
    check("custom_quantized_sdpa", args, expected, **CLOSE)
    torch.testing.assert_close(llama.custom_quantized_sdpa(*args), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int8, torch.float64])
def test_cache_updates_give_the_new_cache(dtype):
    value, cache = sample(2, 5, 3, 4, dtype=dtype), sample(2, 9, 3, 4, dtype=dtype)
    indices = torch.tensor([[7, 8, 0, 1, 2], [4, 2, 2, 3, 0]])
    for name, more in [("update_cache", ()), ("update_cache_with_indices", (indices,))]:
        before, expected = cache.clone(), cache.clone()
        getattr(llama, name)(value, expected, 4, *more)
        check(name, (value, cache, 4, *more), expected, rtol=0, atol=0)
        assert torch.equal(cache, before)


@pytest.mark.parametrize("size", [1, 2, 64, 2048, 28, 448])
def test_hadamard_transform(size):
    x = sample(3, 2, size)
    expected = llama.fast_hadamard_transform(x)
    if size % 28:
        matrix = torch.from_numpy(scipy.linalg.hadamard(size)).double()
        torch.testing.assert_close(expected, (x.double() @ matrix / size**0.5).float())
    check("fast_hadamard_transform", (x.mT.contiguous().mT,), expected)
    for dtype in HALVES:
        expected = llama.fast_hadamard_transform(x.to(dtype).float()).to(dtype)
        check("fast_hadamard_transform", (x.to(dtype),), expected)


def test_fallback_changes_nothing():
    x = sample(2, 3, dtype=torch.int16).T
    check("fallback", (x,), x, rtol=0, atol=0)


def delta_rule(q, k, v, decay, beta, state):
    """In float64."""
    q, k, v, decay, beta, state = (x.double() for x in (q, k, v, decay, beta, state))
    outs = []
    for t in range(q.shape[2]):
        key = k[:, :, t, :, None]
        state = state * decay[:, :, t].reshape(*state.shape[:2], -1, 1)
        state = state + key * beta[:, :, t, None, None] * (v[:, :, t, None] - key.mT @ state)
        outs.append(q[:, :, t, None] @ state.repeat_interleave(q.shape[1] // k.shape[1], 1))
    return torch.cat(outs, 2), state


def delta_inputs(heads, length, depth, width, by_channel):
    q, k = (functional.normalize(sample(2, n, length, depth), dim=-1) for n in (heads, 2))
    decay = torch.rand(k.shape if by_channel else k.shape[:3])
    return (
        q,
        k,
        sample(2, 2, length, width),
        decay,
        torch.rand(2, 2, length),
        sample(2, 2, depth, width),
    )


@pytest.mark.parametrize(
    "shape", [(2, 1, 8, 128, False), (6, 40, 20, 85, True), (2, 5, 3, 3, False)]
)
def test_gated_delta_rule(shape):
    args = delta_inputs(*shape)
    expected = [x.float() for x in delta_rule(*args)]
    torch.testing.assert_close(llama.gated_delta_rule(*args), expected, rtol=1e-4, atol=1e-4)
    check("gated_delta_rule", args, expected, **CLOSE)
    check("channelwise_gated_delta_rule", [x.mT.contiguous().mT for x in args], expected, **CLOSE)
    halves = [x.bfloat16() for x in args]
    check("gated_delta_rule", halves, [x.bfloat16() for x in delta_rule(*halves)])


def test_weights_packed_for_torchao_are_refused_with_the_remedy():
    x, blob = torch.zeros(1, 32), torch.zeros(2, 99, dtype=torch.uint8)
    args = (x, torch.zeros(2, 32), x[0, :0], blob, blob, 1, 2, 32, 32, 32, 4, "softmax", 1.0)
    check_refused(llama.quantized_moe_ffn.out, *args, match="quantized_moe_ffn.*torchao.*8da4w")


def refusals():
    yield "fast_hadamard_transform", (sample(2, 12),), "size 12, but needs a power of two"
    yield "fast_hadamard_transform", (torch.arange(4),), "int64"
    args = delta_inputs(4, 3, 5, 6, True)
    for i, cause in enumerate(["3 query heads", *["but needs"] * 5]):
        cut = args[i][:, :3] if i == 0 else args[i][:, :, :2]
        yield "gated_delta_rule", (*args[:i], cut, *args[i + 1 :]), cause
    q, k, v = inputs(1, 2, 4, 2, 8, 6)
    plain, mask = (None, 0.0, True, None), torch.zeros(2, 6)
    for start in (-1, 5, 2**63 - 1):
        yield "custom_sdpa", (q, k, v, start, *plain), f"from {start} on: the cache holds 6"
        yield (
            "update_cache",
            (k[:, :2], v, start),
            f"2 positions from {start} on: the cache holds 6",
        )
    yield "custom_sdpa", (q[0], k, v, 0, *plain), "the query has"
    yield "custom_sdpa", (q, k.double(), v, 0, *plain), "the key"
    yield "custom_sdpa", (q.char(), k.char(), v.char(), 0, *plain), "int8"
    yield "custom_sdpa", (q, k, v[:, :5], 0, *plain), "do not fit together"
    yield "custom_sdpa", (q[..., :4], k, v, 0, *plain), "do not fit together"
    yield "custom_sdpa", (q[:, :, :3], k, v, 0, *plain), "3 query heads cannot share 2"
    yield "custom_sdpa", (q, k, v, 0, mask, 0.0, True, None), "cannot be causal"
    yield "custom_sdpa", (q, k, v, 0, mask[:, :5], 0.0, False, None), r"floats of shape \[2, 6\]"
    yield "custom_sdpa", (q, k, v, 0, mask.bool(), 0.0, False, None), "the mask is bool"
    integers = (q.char(), k.char(), v.char(), 0, *plain)
    yield "custom_quantized_sdpa", (*integers, *[None] * 6, False), "needs zero points"
    yield "custom_quantized_sdpa", (*integers, *quantized(q)[1:3] * 3, False), "the key is int8"
    yield "sdpa_with_kv_cache", (q, k[:, :2], v[:, :2], k, v, 5, 2, *plain), "the cache holds 6"
    yield "update_cache", (q, k, 0), "only dimension 1 may differ"
    yield "update_cache", (k.half(), k, 0), "the cache"
    for indices, cause in [
        ([[0, 6]], "index 6 is out"),
        ([[-1, 0]], "index -1"),
        ([[0]], "must be int64"),
    ]:
        yield "update_cache_with_indices", (k[:, :2], v, 0, torch.tensor(indices)), cause


def test_bad_arguments_are_refused_with_their_cause():
    for name, args, cause in refusals():
        with pytest.raises(wick.Error, match=f"llama::{name}.*{cause}"):
            call(name, *args)


class Cached(torch.nn.Module):
    """Attention through the one operator that has caches, and through the two that replaced it."""

    def __init__(self):
        super().__init__()
        for name in "abcd":
            self.register_buffer(name, torch.zeros(1, 2**18, 2, 8))

    def forward(self, q, k, v, position):
        start, length = position[0].item(), q.shape[1]
        torch._check(start >= 0)
        first = llama.sdpa_with_kv_cache(q, k, v, self.a, self.b, start, length, None, 0.0, True)
        llama.update_cache(v, self.c, start)
        llama.update_cache_with_indices(k, self.d, start, (position + torch.arange(length))[None])
        return first, llama.custom_sdpa(q, self.c, self.d, start, None, 0.0, True)


def test_caches_are_state_that_is_updated_where_it_lies():
    module, length = Cached(), {1: torch.export.Dim("length", max=16)}
    runs = [
        (*inputs(1, n, 4, 2, 8, n), torch.tensor([at]))
        for at, n in [(0, 5), (5, 1), (6, 3), (2, 1)]
    ]
    path = export(module, *runs[0], dynamic_shapes=[length] * 3 + [None])
    compare(path, [(run, module(*run)) for run in runs], **CLOSE)
    for optimize in (False, True):
        before = resident_bytes()
        model = wick.load(path, optimize=optimize, threads=1)
        model.run(*runs[0])
        assert resident_bytes() - before < 12 << 20  # a copy of one cache would take 16 MiB
        with pytest.raises(wick.Error, match="1 position from 262144 on: the cache holds 262144"):
            model.run(*runs[1][:3], torch.tensor([2**18]))
