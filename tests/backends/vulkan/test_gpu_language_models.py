"""Tiny language models give the CPU's tokens, with no step on the CPU."""

import pytest

import wick
from gpu_harness import cpu_steps, device
from tests.llm.tiny_models import tiny_model

PROMPT, ANSWER = 20, 8


def answer(llm, prompt):
    stream = llm.generate(prompt, max_tokens=ANSWER, ignore_end=True)
    stream.read()
    return stream


@pytest.mark.parametrize(
    "name",
    [
        "llama-custom",
        "llama-xnnpack",
        "llama-vulkan-8da4w",
        "qwen3-static-8da4w",
        "qwen3-custom-8da4w-int8cache-ring",
        "optimum-llama",
        "optimum-qwen3-custom-8da4w",
        "optimum-gemma3-custom",
    ],
)
def test_greedy_tokens(name):
    tiny = tiny_model(name)
    prompt = tiny.tokens[:PROMPT].tolist()
    expected = answer(wick.LLM(wick.load(tiny.path)), prompt).tokens
    assert answer(wick.LLM(wick.load(tiny.path, device=device())), prompt).tokens == expected
    for count in {1, tiny.chunk}:
        assert cpu_steps(tiny.path, *tiny.inputs(3, count)) == []


@pytest.mark.parametrize("name", ["llama-custom", "optimum-qwen3-custom-8da4w"])
def test_rewinding_and_moving_between_devices(name, tmp_path):
    tiny = tiny_model(name)
    cpu, gpu = (wick.LLM(wick.load(tiny.path, device=each)) for each in ("cpu", device()))
    tokens = tiny.tokens.tolist()
    for prompt in (tokens[:PROMPT], tokens[:7] + tokens[50:53]):
        on_cpu, on_gpu = (answer(llm, prompt) for llm in (cpu, gpu))
        assert (on_gpu.tokens, on_gpu.reused_tokens) == (on_cpu.tokens, on_cpu.reused_tokens)
    assert on_gpu.reused_tokens == 7

    for source, target, start in [(gpu, cpu, 30), (cpu, gpu, 60)]:
        answer(source, tokens[start : start + 9])
        source.save(tmp_path / "state")
        target.restore(tmp_path / "state")
        prompt = [*source.tokens, 5]
        moved = answer(target, prompt)
        assert moved.reused_tokens >= len(prompt) - 2
        assert moved.tokens == answer(source, prompt).tokens


def test_nothing_is_guessed():
    path, prompt = tiny_model("llama-custom").path, [5, 6, 7] * 6
    assert answer(wick.LLM(wick.load(path, device=device())), prompt).guessed_tokens == 0
    with pytest.raises(wick.Error, match="a GPU may give a token other results"):
        wick.LLM(wick.load(path, device=device()), draft=wick.load(path))
