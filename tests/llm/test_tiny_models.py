"""Files from export_llm and from optimum-executorch give eager's logits and tokens."""

import itertools

import numpy as np
import pytest
import torch
from tiny_models import ANSWER, NAMES, PROMPT, tiny_model

import wick
from harness import isas, load

# The largest difference in logits of about unit size, and the mean one. A rounding to int8 or to
# bfloat16 that falls the other way moves a few of them.
EXACT, ROUNDED = (2e-5, 2e-6), (0.15, 0.01)


class ExecuTorch:
    def __init__(self, path):
        from executorch.extension.pybindings import portable_lib

        # isort: split
        from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401
        from executorch.kernels import quantized  # noqa: F401

        self.module = portable_lib._load_for_executorch(str(path))

    def run(self, *inputs):
        return [x.numpy() for x in self.module.forward([torch.tensor(x) for x in inputs])]


def is_exact(name):
    return not any(word in name for word in ("bf16", "fp16", "8da", "int8cache"))


def chunks(tiny):
    """Prefill, decode, a further turn, and so on through all the tokens."""
    start, counts = 0, itertools.cycle([tiny.chunk, tiny.chunk, 4, 1, 1, 1, 2, 1])
    while start < len(tiny.tokens):
        count = min(next(counts), tiny.chunk, len(tiny.tokens) - start)
        yield start, count
        start += count


def logits_of(tiny, model):
    """The positions that have logits, and those."""
    found = {}
    for start, count in chunks(tiny):
        (logits,) = model.run(*tiny.inputs(start, count))
        rows = logits.reshape(-1, logits.shape[-1]).astype(np.float32)
        found.update(enumerate(rows, start + count - len(rows)))
    return list(found), np.stack(list(found.values()))


@pytest.mark.parametrize("name", NAMES)
def test_prefill_and_decode_match_eager(name):
    """A blob rounds the scales of 4-bit groups to bfloat16, which moves every logit a little. The
    mean difference is then taken from what ExecuTorch makes of the same file."""
    tiny = tiny_model(name)
    largest, mean = EXACT if is_exact(name) else ROUNDED
    has_peer = "8da4w" in name and "vulkan" not in name
    peers = logits_of(tiny, ExecuTorch(tiny.path))[1] if has_peer else None
    for isa, optimize in itertools.product(isas(), (False, True)):
        one, two = (load(tiny.path, isa, threads=n, optimize=optimize) for n in (1, 2))
        positions, logits = logits_of(tiny, one)
        errors = np.abs(logits - tiny.logits[positions])
        assert errors.max() < largest, (isa, optimize)
        assert (errors if peers is None else np.abs(logits - peers)).mean() < mean, (isa, optimize)
        assert np.array_equal(logits_of(tiny, two)[1], logits), (isa, optimize)


@pytest.mark.parametrize("name", NAMES)
def test_generation_follows_eager(name):
    """Where logits are rounded, an answer may part from eager's at a near tie."""
    tiny = tiny_model(name)
    llm = wick.LLM(wick.load(tiny.path))
    prompt, wanted = tiny.tokens[:PROMPT].tolist(), tiny.tokens[PROMPT:].tolist()
    for _ in range(2):  # the second time, on a cache that is rewound
        answer = llm.generate(prompt, max_tokens=ANSWER, ignore_end=True)
        answer.read()
        pairs = enumerate(zip(answer.tokens, wanted, strict=True))
        parting = next((i for i, (got, each) in pairs if got != each), None)
        if parting is not None:
            logits = tiny.logits[PROMPT + parting - 1]
            assert not is_exact(name)
            assert logits.max() - logits[answer.tokens[parting]] < ROUNDED[0]


@pytest.mark.parametrize("name", [name for name in NAMES if "vulkan" in name])
def test_a_cache_inside_a_vulkan_blob_is_rewound_and_saved(name, tmp_path):
    tiny = tiny_model(name)
    llm, other = (wick.LLM(wick.load(tiny.path)) for _ in range(2))

    def answer(llm, tokens):
        result = llm.generate(tokens.tolist(), max_tokens=8, ignore_end=True)
        result.read()
        return result

    wanted = answer(llm, tiny.tokens[:PROMPT]).tokens
    assert answer(llm, np.append(tiny.tokens[:30], [0, 0])).reused_tokens == 30
    llm.rewind(20)
    llm.save(tmp_path / "state")
    other.restore(tmp_path / "state")
    again = answer(other, tiny.tokens[:PROMPT])
    assert (again.reused_tokens, again.tokens) == (20, wanted)
