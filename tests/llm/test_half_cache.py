"""In half precision a KV cache holds bfloat16."""

import json
import subprocess

import numpy as np
import pytest
import torch
from test_tiny_models import logits_of
from tiny_models import PROMPT, tiny_model
from torch import nn
from torch.nn import functional as F

import harness
import wick
from manual import BUILD

FLOAT_CACHES = ["llama-custom", "llama-xnnpack", "optimum-llama", "optimum-gemma3-custom"]


def state_bytes(path, precision):
    command = [BUILD / "cli/wick", "inspect", path, "--json", "--precision", precision]
    return json.loads(subprocess.check_output(command))["memory"]["state_bytes"]


@pytest.mark.parametrize("name", FLOAT_CACHES)
def test_the_cache_takes_half_the_memory_and_logits_stay_close(name):
    tiny = tiny_model(name)
    assert state_bytes(tiny.path, "half") < 0.6 * state_bytes(tiny.path, "exact")
    for isa in harness.isas():
        one, two = (harness.load(tiny.path, isa, threads=n, precision="half") for n in (1, 2))
        positions, logits = logits_of(tiny, one)
        errors = np.abs(logits - tiny.logits[positions])
        assert errors.max() < 0.15, isa
        assert errors.mean() < 0.02, isa
        assert np.array_equal(logits_of(tiny, two)[1], logits), isa


def continue_from(llm, tokens):
    answer = llm.generate(tokens, max_tokens=20, ignore_end=True)
    answer.read()
    return answer


@pytest.mark.parametrize("name", FLOAT_CACHES[:3])
def test_guesses_change_no_token(name):
    tiny = tiny_model(name)
    plain, guessing = (
        continue_from(
            wick.LLM(wick.load(tiny.path, precision="half"), speculate=speculate),
            tiny.tokens[:9].tolist() * 6,
        )
        for speculate in (False, True)
    )
    assert plain.tokens == guessing.tokens


@pytest.mark.parametrize("name", FLOAT_CACHES[:3])
def test_a_saved_conversation_opens_at_either_precision(name, tmp_path):
    tiny = tiny_model(name)
    prompt = tiny.tokens[:PROMPT].tolist()

    def talk(precision):
        return wick.LLM(wick.load(tiny.path, precision=precision))

    for first, second in ("half", "half"), ("half", "exact"), ("exact", "half"):
        saved, restored = talk(first), talk(second)
        continue_from(saved, prompt[:60])
        saved.save(tmp_path / first)
        restored.restore(tmp_path / first)
        restored.save(tmp_path / "again")
        if first == "half":
            assert (tmp_path / "again").read_bytes() == (tmp_path / first).read_bytes()
        wanted, found = (continue_from(llm, [*saved.tokens[:80], 5]) for llm in (saved, restored))
        assert found.reused_tokens == wanted.reused_tokens >= 79
        assert first != second or found.tokens == wanted.tokens
    assert (tmp_path / "half").stat().st_size == (tmp_path / "exact").stat().st_size


class Memory(nn.Module):
    def __init__(self, use):
        super().__init__()
        self.use = use
        self.register_buffer("cache", torch.zeros(1, 2, 8, 16))

    def forward(self, query, x, at):
        self.cache.index_copy_(2, at, x)
        return self.use(query, self.cache)


def attend(query, cache):
    return F.scaled_dot_product_attention(query, cache, cache)


@pytest.mark.parametrize(
    ("use", "is_narrowed"),
    [
        (attend, True),
        (lambda query, cache: attend(query, cache) + cache[:, :, :1], False),
        (lambda query, cache: (attend(query, cache), cache), False),
        (lambda query, cache: query + cache.sum(2, keepdim=True), False),
    ],
)
def test_only_state_that_attention_alone_reads_is_rounded(use, is_narrowed):
    x = torch.randn(1, 2, 1, 16).sign() * 1e30 * (1 + torch.rand(1, 2, 1, 16))
    inputs = torch.zeros(1, 2, 1, 16), x, torch.tensor([3])
    path = harness.export(Memory(use), *inputs)
    exact, half = (wick.load(path, precision=each).run(*inputs) for each in ("exact", "half"))
    np.testing.assert_allclose(half[0], exact[0], rtol=2.0**-8)
    assert np.array_equal(half[0], exact[0]) != is_narrowed
