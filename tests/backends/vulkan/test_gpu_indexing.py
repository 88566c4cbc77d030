"""Gathers, scatters and embeddings."""

import pytest
import torch
from executorch.exir.passes import _quant_patterns_and_replacements  # noqa: F401  # the tables' ops
from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401  # defines llama::
from torch import nn

import gpu_calls
import wick
from gpu_harness import cpu_steps, device, devices
from harness import assert_close, export, sample
from quantized_harness import decomposed

aten, llama = torch.ops.aten, torch.ops.llama
EXACT = {"rtol": 0, "atol": 0}


def indices(limit, *shape, low=0, dtype=torch.int64):
    return torch.randint(low, limit, shape, dtype=dtype)


def test_gathers():
    x = sample(4, 5, 6, 3)
    calls = [
        (aten.embedding.out, sample(50, 7), indices(50, 2, 33)),
        (aten.embedding.out, sample(9, 3, dtype=torch.float16), indices(9, 5, dtype=torch.int32)),
        (aten.index_select.out, x, -2, indices(6, 11)),
        (aten.index_select.out, x.double().permute(2, 0, 3, 1), 1, torch.tensor(3)),
        (aten.index.Tensor_out, x > 0, [None, indices(5, 2, 3, low=-5)]),
        (aten.index.Tensor_out, x, [None, indices(5, 7, 1), indices(6, 2, dtype=torch.int32)]),
        (aten.index.Tensor_out, x, [None, indices(5, 7), None, indices(3, 7, low=-3)]),
        (aten.index.Tensor_out, x, [indices(size, 9) for size in x.shape]),
        (aten.gather.out, x, 2, indices(6, 3, 5, 9, 2)),
    ]
    gpu_calls.check_exact(calls, devices())


def test_scatters_let_the_last_of_equal_indices_win():
    x, flags = sample(4, 5, 6), sample(7, 3, dtype=torch.bool)
    calls = [
        (aten.index_put.out, x, [None, torch.tensor([-2])], sample(4, 1, 6)),
        (aten.index_put.out, x, [None, indices(5, 300, low=-5)], sample(4, 300, 6)),
        (aten.index_put.out, x, [indices(4, 9, 1), None, indices(6, 3)], sample(9, 3, 1)),
        (aten.index_put.out, flags, [indices(7, 4)], torch.tensor(True)),
        (aten.scatter.src_out, x.half(), 1, indices(5, 3, 40, 6), sample(4, 41, 7).half()),
    ]
    gpu_calls.check_exact(calls, devices())


def test_cache_updates():
    value, cache = sample(2, 3, 2, 5, dtype=torch.int8), sample(2, 9, 2, 5, dtype=torch.int8)
    places = torch.tensor([[8, 0, 1], [4, 1, 4]])
    at_start, at_places = cache.clone(), cache.clone()
    at_start[:, 6:] = value
    for batch, i in torch.ones(2, 3).nonzero():
        at_places[batch, places[batch, i]] = value[batch, i]

    def update(value, first, second, places):
        first, second = first.clone(), second.clone()
        llama.update_cache(value, first, 6)
        llama.update_cache_with_indices(value, second, 0, places)
        return first, second

    path = export(update, value, cache, cache + 1, places)
    for each in devices():
        outputs = wick.load(path, device=each).run(value, cache, cache, places)
        assert_close(outputs, [at_start, at_places], **EXACT)
    assert cpu_steps(path, value, cache, cache, places) == []


class Tables(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("bytes", indices(256, 20, 12, dtype=torch.uint8))
        self.register_buffer("signed", indices(128, 20, 7, low=-128, dtype=torch.int8))
        self.register_buffer("scales", torch.rand(20, 3))
        self.register_buffer("halves", torch.rand(20).half())
        self.register_buffer("zeros", sample(20, 3).round())

    def forward(self, ids):
        return (
            decomposed.embedding_byte(self.bytes, self.scales, self.zeros, 0, 255, ids),
            decomposed.embedding_byte(self.signed, self.halves, None, -128, 127, ids),
            decomposed.embedding_4bit(self.bytes, self.scales, None, -8, 7, ids.t()),
            decomposed.embedding_2bit(self.bytes, self.scales, None, -2, 1, ids),
        )


def test_quantized_tables():
    ids = indices(20, 3, 5)
    path = export(Tables(), ids)
    expected = wick.load(path).run(ids)
    for each in devices():
        model = wick.load(path, device=each)
        for bad in (20, -1, 2**32):
            with pytest.raises(wick.Error, match="an index is out of range"):
                model.run(torch.full_like(ids, bad))
        assert [x.tobytes() for x in model.run(ids)] == [x.tobytes() for x in expected]
    assert cpu_steps(path, ids) == []


class Store(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("rows", torch.zeros(6, 2))

    def forward(self, to, values, back):
        self.rows[to] = values
        return self.rows.index_select(0, back)


def test_an_index_out_of_range_fails_and_writes_nothing():
    to, values, back = torch.tensor([1, 2, -1]), sample(3, 2), torch.arange(6)
    model = wick.load(export(Store(), to, values, back), device=device())
    for bad in (6, -7, 2**32, -(2**32), 2**63 - 1):
        with pytest.raises(wick.Error, match=r"index_put.*an index is out of range"):
            model.run(torch.tensor([0, bad, 3]), values, back)
    for bad in (6, -1, 2**31):
        with pytest.raises(wick.Error, match=r"index_select.*an index is out of range"):
            model.run(to, values, torch.full_like(back, bad))
    assert_close(model.run(to, values, back), Store()(to, values, back), **EXACT)
