"""Checks Wick's float32 tokens against transformers, and its perplexity against ExecuTorch."""

import math
import statistics
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import wick
from bench.llm import export, oracle
from bench.llm.runtimes import ExecuTorch
from bench.report import Findings

PROMPTS = [
    "Once upon a time, in a village by the sea,",
    "The three laws of thermodynamics state that",
    'def fibonacci(n):\n    """Returns the nth Fibonacci number."""\n',
    "To bake bread at home, you need",
    "Q: A train covers 180 km in 2.5 hours. What is its average speed?\nA:",
    "La capitale de la France est",
    "Dear Ms. Okafor,\n\nThank you for your letter of",
    "SELECT name, COUNT(*) FROM orders",
    "<|im_start|>user\nWhy is the sky blue?<|im_end|>\n<|im_start|>assistant\n",
    "<|im_start|>user\nWrite a poem about 月 🌙<|im_end|>\n<|im_start|>assistant\n",
]
NEW_TOKENS = 64
WINDOWS, WINDOW_TOKENS = 3, 1024
MOST_PERPLEXITY_GAP, MOST_HALF_GAP = 0.01, 0.005


def count_equal_answers(threads: int) -> int:
    """Two greedy answers are equal if each token of one is the other's choice at that place."""
    llm = wick.LLM(wick.load(export.export("fp32"), threads=threads), threads=threads)
    equal = 0
    for prompt in PROMPTS:
        ids = oracle.tokenizer().encode(prompt)
        llm.generate(ids, max_tokens=NEW_TOKENS, ignore_end=True).read()
        new = range(len(ids), len(ids) + NEW_TOKENS)
        equal += oracle.agreements(llm.tokens, new) == NEW_TOKENS
    return equal


def perplexity(logits_after: Callable[[Sequence[int], int], Any]) -> float:
    """A token at a time, since the file gives only the last one's logits."""
    losses = []
    for window in np.reshape(oracle.prose(WINDOWS * WINDOW_TOKENS), (WINDOWS, -1)).tolist():
        for position, wanted in enumerate(window[1:]):
            logits = logits_after([window[position]], position).ravel()
            logits = logits - logits.max()
            losses.append(math.log(np.exp(logits).sum(dtype=np.float64)) - float(logits[wanted]))
    return math.exp(statistics.fmean(losses))


def wick_perplexity(model: wick.Model) -> float:
    return perplexity(lambda tokens, at: model.run(np.array([tokens]), np.array([at]))[0])


def check(threads: int) -> Findings:
    path = export.export("8da4w")
    ours = wick_perplexity(wick.load(path, threads=threads))
    halved = wick_perplexity(wick.load(path, threads=threads, precision="half"))
    peer = ExecuTorch(threads)
    peer.open(str(path))
    theirs = perplexity(peer.logits)
    equal, gap = count_equal_answers(threads), ours / theirs - 1
    text = (
        f"### The accuracy of {export.MODEL}\n\n"
        f"- In float32, {NEW_TOKENS} greedy tokens equal transformers' on {equal} of "
        f"{len(PROMPTS)} prompts.\n"
        f"- In 8da4w, the perplexity of {WINDOWS} x {WINDOW_TOKENS} tokens is {ours:.3f}, and "
        f"{theirs:.3f} in ExecuTorch: {gap:+.2%}, where {MOST_PERPLEXITY_GAP:.0%} is allowed.\n"
        f"- In half precision it is {halved:.3f}: {halved / ours - 1:+.2%}.\n"
    )
    is_close = abs(gap) <= MOST_PERPLEXITY_GAP and abs(halved / ours - 1) <= MOST_HALF_GAP
    return Findings(text, equal < len(PROMPTS) or not is_close)
