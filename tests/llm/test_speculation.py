"""Guessing ahead changes nothing but the speed."""

import functools
import json
import os
import random
import subprocess

import pytest
import torch
from tiny_models import CONTEXT, NAMES, tiny_model
from torch import nn
from torch.nn import functional as F

import blockwise_models
import harness
import toy_models
import wick
from manual import BUILD
from toy_models import RING, VOCABULARY

WIDTH, LONG = 128, 420  # attention cuts its keys anew at 32 and at 384
LOOP = [1, 2, 3, 4] * 4
SAMPLINGS = [
    {},
    {"repetition_penalty": 1.02},
    {"temperature": 0.2},
    {"temperature": 0.4, "top_k": 3},
    {"temperature": 1, "top_p": 0.3, "min_p": 0.2},
]


class Layer(nn.Module):
    """A decoder of one layer, with the part that `kind` names."""

    def __init__(self, kind):
        super().__init__()
        torch.manual_seed(0)
        self.kind, self.heads = kind, 8
        self.table, self.project = nn.Embedding(VOCABULARY, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.wide, self.narrow = nn.Linear(WIDTH, 1024), nn.Linear(1024, WIDTH)
        self.head = nn.Linear(WIDTH, VOCABULARY)
        if kind in ("weight_only", "per_tensor"):
            prepare = blockwise_models.per_tensor if kind == "per_tensor" else None
            self.project, _ = blockwise_models.linear([WIDTH], WIDTH, prepare, 32, bits=4)
        if kind == "8da4w":
            rows = blockwise_models.per_row
            self.wide, _ = blockwise_models.linear([WIDTH], 1024, rows, 32, bits=4)
            self.narrow, _ = blockwise_models.linear([1024], WIDTH, rows, 32, bits=4)
            self.project, _ = blockwise_models.linear([WIDTH], WIDTH, rows)
        if kind == "gated":
            self.gate, self.pair = nn.Linear(WIDTH, 1), nn.Linear(WIDTH, 24)
        self.register_buffer("cache", torch.zeros(1, self.heads, LONG, WIDTH // self.heads))

    def forward(self, tokens, positions):
        x = self.table(tokens)
        heads = self.project(x).view(1, -1, self.heads, WIDTH // self.heads)
        heads = F.rms_norm(heads, heads.shape[-1:]).transpose(1, 2)
        self.cache.index_copy_(2, positions, heads)
        is_seen = torch.arange(LONG) <= positions[:, None]
        if self.kind == "prefix":
            is_seen = torch.arange(LONG) <= positions[-1:, None] + 0 * positions[:, None]
        found = F.scaled_dot_product_attention(heads, self.cache, self.cache, is_seen)
        x = x + found.transpose(1, 2).reshape(1, -1, WIDTH)
        x = x + self.narrow(F.gelu(self.wide(x)))
        if self.kind == "gated":
            angles = positions[:, None] * torch.linspace(0.1, 3, WIDTH)
            x = F.layer_norm(x * angles.sin(), [WIDTH]) * self.gate(x).sigmoid()
            x = x / (1 + self.pair(x).square().sum(-1, keepdim=True))
        if self.kind == "softmax":
            x = x.softmax(-1)
        if self.kind == "two_sources":
            return self.head(x[:, -1] + self.table(tokens[:, -1]))
        x = x[:, -1:] if self.kind == "slice" else x[:, -1]
        return self.head(x - x.float().mean(-1, keepdim=True).to(x.dtype)).tanh() * 30


@functools.cache
def layer(kind):
    length = torch.export.Dim("length", max=64)
    inputs = torch.zeros(1, 3, dtype=torch.long), torch.arange(3)
    module = Layer(kind).to(getattr(torch, kind) if "float" in kind else torch.float32)
    shapes = [{1: length}, {0: length}]
    return harness.export(module, *inputs, xnnpack=kind == "xnnpack", dynamic_shapes=shapes)


def compare_logits(path, isa=None, threads=2):
    command = [BUILD / "tests" / "compare_logits", path, str(threads)]
    environment = os.environ | ({"WICK_CPU": isa} if isa else {})
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, (isa, result.stderr)
    return result.stdout.strip()


def obstacle(name):
    if "ring" in name or "gemma3" in name:
        return "it has no cache that can be rewound"
    return "it decodes one token at a time" if "static" in name else None


@pytest.mark.parametrize("name", NAMES)
def test_the_exporters_files_give_the_same_bytes_in_a_pass_as_alone(name):
    for isa in harness.isas():
        assert compare_logits(tiny_model(name).path, isa) == (obstacle(name) or "125 rows")


@pytest.mark.parametrize(
    "kind", ["select", "slice", "weight_only", "8da4w", "bfloat16", "float16", "xnnpack", "gated"]
)
def test_so_do_wide_layers_many_heads_and_a_long_context(kind):
    for isa in harness.isas():
        assert compare_logits(layer(kind), isa, threads=3) == "412 rows"


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("per_tensor", "choose_qparams.Tensor_out may give a token other results"),
        ("softmax", "softmax.out may give a token other results"),
        ("two_sources", "logits only for the last token"),
    ],
)
def test_near_misses_decode_plainly(kind, reason):
    assert reason in compare_logits(layer(kind))
    assert finish(wick.LLM(wick.load(layer(kind))), LOOP, max_tokens=40).guessed_tokens == 0


def finish(llm, prompt, **options):
    answer = llm.generate(prompt, **{"ignore_end": True} | options)
    answer.read()
    return answer


def test_a_model_whose_tokens_see_later_ones_decodes_plainly():
    model = wick.load(layer("prefix"))
    talks = three_ways(model, model)
    for prompt in LOOP, LOOP[1:]:
        answers = [finish(llm, prompt, max_tokens=60, temperature=0.3, seed=0) for llm in talks]
        assert {(tuple(x.tokens), x.guessed_tokens) for x in answers} == {
            (tuple(answers[0].tokens), 0)
        }


class Positioned(nn.Module):
    """Each token is multiplied by a function of the tokens' positions and embeddings."""

    def __init__(self, factor, takes_all):
        super().__init__()
        torch.manual_seed(0)
        self.factor, self.takes_all = factor, takes_all
        self.table, self.head = nn.Embedding(8, 32), nn.Linear(32, 8)
        self.register_buffer("cache", torch.zeros(1, 1, 64, 32))

    def forward(self, tokens, positions):
        if not self.takes_all:
            positions = positions + torch.arange(tokens.shape[1])
        x = self.table(tokens)
        x = x * self.factor(positions, x)
        self.cache[:, :, positions] = x[:, None]
        is_seen = torch.arange(64) <= positions[:, None]
        found = F.scaled_dot_product_attention(x[:, None], self.cache, self.cache, is_seen)
        return self.head(found[:, 0])


def sign(positions):
    return torch.where(positions > 30, -1.0, 1.0).reshape(-1, 1)


FACTORS = {
    "each position": lambda at, _: sign(at),
    "counted from the first": lambda at, _: sign(at[0] + torch.arange(at.shape[0])),
    "the last position": lambda at, _: sign(at[-1]),
    "a slice of the last": lambda at, _: sign(at[-1:]),
    "the first position": lambda at, _: sign(at[0]),
    "counted from 0": lambda at, _: sign(torch.arange(at.shape[0]) * 31),
    "the count": lambda at, _: sign(at + at.shape[0]),
    "flipped positions": lambda at, _: sign(at.flip(0)),
    "the first token": lambda _, x: x[:, 0].sign(),
    "the token before": lambda _, x: F.pad(x, (0, 0, 1, -1), value=1),
}


@pytest.mark.parametrize("takes_all", [False, True])
@pytest.mark.parametrize("name", FACTORS)
def test_a_token_that_meets_anothers_values_is_not_guessed(name, takes_all):
    length = torch.export.Dim("length", max=16)
    inputs = torch.zeros(1, 3, dtype=torch.long), torch.arange(3 if takes_all else 1)
    shapes = [{1: length}, {0: length} if takes_all else None]
    module = Positioned(FACTORS[name], takes_all)
    model = wick.load(harness.export(module, *inputs, dynamic_shapes=shapes))
    plain, guessed = (
        finish(wick.LLM(model, context=64, **options), [1, 2, 1, 2], ignore_end=True)
        for options in ({"speculate": False}, {})
    )
    assert guessed.tokens == plain.tokens
    assert (guessed.guessed_tokens > 0) == (name in list(FACTORS)[:2])


def outcome(answer):
    return answer.tokens, answer.text, answer.end, answer.reused_tokens


def three_ways(model, draft, tokenizer=None, **settings):
    ways = [{"speculate": False}, {}, {"draft": draft}]
    return [wick.LLM(model, tokenizer, threads=2, **settings, **way) for way in ways]


@pytest.mark.parametrize("name", [name for name in NAMES if not obstacle(name)])
def test_any_sampling_and_seed_give_the_tokens_of_plain_decoding_to_the_context_s_end(name):
    model, accepted = wick.load(tiny_model(name).path), [0, 0, 0]
    for seed, sampling in enumerate(SAMPLINGS * 2):
        answers = [finish(llm, LOOP, seed=seed, **sampling) for llm in three_ways(model, model)]
        assert (len(answers[0].tokens), answers[0].end) == (CONTEXT - len(LOOP), "context")
        for i, answer in enumerate(answers):
            assert outcome(answer) == outcome(answers[0]), (seed, i)
            assert answer.accepted_tokens <= answer.guessed_tokens
            accepted[i] += answer.accepted_tokens
    assert accepted[0] == 0 < min(accepted[1:])


@pytest.fixture
def talks():
    """They are nearly always right to guess."""
    model = wick.load(layer("select"))
    return three_ways(model, model, toy_models.path("start").parent)


def test_an_answer_ends_in_the_same_place_amid_a_pass(talks):
    whole = finish(talks[0], "abc", max_tokens=60, temperature=0.5, seed=1)
    stops = [c for c in dict.fromkeys(whole.text) if c.isascii() and c != "\0"]
    cases = [{"max_tokens": n} for n in range(1, 20)] + [{"stop": stop} for stop in stops]
    cases += [{"ignore_end": False, "seed": seed, "temperature": 3} for seed in range(8)]
    guessed = 0
    for case in cases:
        for llm in talks:
            llm.rewind()
        options = {"max_tokens": 200, "temperature": 0.5, "seed": 1} | case
        answers = [finish(llm, "abc", **options) for llm in talks]
        assert len({repr(outcome(answer)[:3]) for answer in answers}) == 1, case
        guessed += answers[2].guessed_tokens
    assert guessed


def test_streaming_cancelling_rewinding_and_saving_leave_the_same_bytes(talks, tmp_path):
    choose, accepted = random.Random(0), 0
    for step in range(40):
        kept, pieces = choose.randint(0, min(len(talks[0].tokens), 200)), choose.randint(1, 25)
        added, seen = list(choose.randbytes(choose.randint(not kept, 3))), set()
        for i, llm in enumerate(talks):
            answer = llm.generate(llm.tokens[:kept] + added, ignore_end=True, max_tokens=60)
            texts = [text for _, text in zip(range(pieces), answer, strict=False)]
            llm.save(tmp_path / f"{i}")
            if step % 4 == 1:
                llm.cancel()
            if step % 4 in (1, 2):
                answer.read()
            if step % 8 == 3:
                llm.restore(tmp_path / f"{i}")
            seen.add(repr((texts, outcome(answer), llm.tokens, (tmp_path / f"{i}").read_bytes())))
            accepted += answer.accepted_tokens
        assert len(seen) == 1, step
    assert accepted


def test_a_ring_is_guessed_into_only_until_it_wraps():
    model = wick.load(toy_models.path("ring"))
    answers = [finish(llm, [7], max_tokens=60) for llm in three_ways(model, model)]
    assert {tuple(answer.tokens) for answer in answers} == {tuple(answers[0].tokens)}
    assert 0 < answers[2].accepted_tokens < RING


def test_a_guess_that_gives_nan_harms_no_token_before_it():
    """Attention weighs a later token's values by 0, if the mask is added and not skipped."""
    poisoned, module = 5, Layer("select")
    module.table.weight.data[poisoned] = torch.inf
    module.head.bias.data[poisoned] = -100
    other = Layer("select")
    other.head.bias.data[poisoned], other.head.weight.data[:] = 100, 0
    length = torch.export.Dim("length", max=64)
    inputs = torch.zeros(1, 3, dtype=torch.long), torch.arange(3)
    model, draft = (
        wick.load(harness.export(x, *inputs, dynamic_shapes=[{1: length}, {0: length}]))
        for x in (module, other)
    )
    answers = [finish(llm, LOOP, max_tokens=30) for llm in three_ways(model, draft)]
    assert answers[0].tokens == answers[2].tokens and answers[2].guessed_tokens


def test_guesses_that_miss_become_rare():
    model, draft = wick.load(layer("select")), wick.load(toy_models.path("start"))
    for llm in three_ways(model, draft):
        answer = finish(llm, LOOP, temperature=1000, seed=0)
        assert answer.guessed_tokens - answer.accepted_tokens < len(answer.tokens) / 4


def test_a_draft_may_be_static_and_have_a_shorter_context():
    path = toy_models.path("static")
    draft = wick.load(path, list(path.parent.glob("*.ptd")))
    for model in wick.load(toy_models.path("start")), wick.load(layer("select")):
        answers = [finish(llm, list(range(80))) for llm in three_ways(model, draft)]
        assert answers[0].tokens == answers[2].tokens and answers[2].guessed_tokens


def test_unfit_drafts_are_refused():
    start = toy_models.path("start")
    for model, settings, words in [
        (
            wick.load(start),
            {"draft": tiny_model("llama-custom").path},
            "vocabulary of 320 .* of 259",
        ),
        (start, {"draft": toy_models.path("recurrent")}, "draft model: it has no cache that can"),
        (start, {"draft": harness.export(torch.relu, torch.ones(1))}, "draft model: this is not a"),
        (start, {"draft": start, "speculate": False}, "speculation is off"),
        (toy_models.path("pair"), {"draft": start}, "since it decodes one token at a time"),
    ]:
        with pytest.raises(wick.Error, match=words):
            wick.LLM(model, **settings)


def test_the_command_takes_a_draft_and_tells_of_guesses():
    model = toy_models.path("start")

    def generate(*flags):
        command = [BUILD / "cli" / "wick", "generate", model, "--prompt=Hi", "--max-tokens=40"]
        return subprocess.run([*command, *flags], capture_output=True, text=True, check=False)

    plain, drafted = (
        json.loads(generate("--json", *flags).stdout)
        for flags in (["--no-speculation"], ["--draft", model])
    )
    assert plain["tokens"] == drafted["tokens"]
    assert plain["guessed_tokens"] == 0 < drafted["accepted_tokens"] <= drafted["guessed_tokens"]
    assert generate("--draft", model).stderr.endswith(" guesses right]\n")
    refused = generate("--draft", toy_models.path("dice"))
    assert refused.returncode == 1 and "the draft model" in refused.stderr
