"""Makes a model say what a test wants, or anything at all, through the hook on its logits."""

import functools
import json
import math

import jsonschema
import numpy as np

import wick
from chat_models import model_path


def open_for(tokenizer):
    """A model with the vocabulary of a `wick.Tokenizer`."""
    return wick.LLM(model_path(-(-tokenizer.vocab_size // 256) * 256), tokenizer, threads=1)


def script(ids):
    """A hook that prefers these tokens in turn, and then token 0."""
    rest = iter(ids)

    def hook(_, logits):
        logits[:] = 0
        logits[next(rest, 0)] = 100

    return hook


def says(llm, ids, **options):
    """Whether the whole mask, which a draw needs, lets the model give just these tokens."""
    answer = llm.generate(
        [1], logits_hook=script(ids), max_tokens=len(ids), temperature=1, seed=0, **options
    )
    answer.read()
    return answer.tokens == list(ids)


def noise(seed, favoured=()):
    """A hook that gives random logits, and a lead to some tokens."""
    generator, favoured = np.random.default_rng(seed), np.array([*favoured], int)

    def hook(_, logits):
        logits[:] = generator.random(len(logits), np.float32)
        logits[generator.choice(favoured, min(len(favoured), 3))] += 20

    return hook


def _without_repeats(pairs):
    assert len(dict(pairs)) == len(pairs), pairs
    return dict(pairs)


def _finite(text):
    assert math.isfinite(float(text)), text
    return float(text)


load_strictly = functools.partial(
    json.loads, object_pairs_hook=_without_repeats, parse_float=_finite, parse_constant=_finite
)


def assert_valid(text, schema):
    value = load_strictly(text)
    json.dumps(value, ensure_ascii=False).encode()  # fails on a lone surrogate
    validator = jsonschema.Draft202012Validator
    validator(schema, format_checker=validator.FORMAT_CHECKER).validate(value)
    return value
