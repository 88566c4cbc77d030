"""T5, exported by examples/translate, against transformers."""

import functools

import pytest
import torch
import transformers

import wick
from bench.speech.export import export_example
from manual import blocks, run_python, run_shell

NAME = "google-t5/t5-small"
PROMPTS = [
    "translate English to German: The house is wonderful, and I would like to live there.",
    "translate English to French: Où? No: where is the 2nd station?",
    "a",
    "",
    "summarize: " + "The river rose overnight, and the bridge was closed until noon. " * 25,
]


@pytest.fixture(scope="module")
def path():
    return export_example("translate", NAME)


@pytest.fixture(scope="module")
def llm(path):
    return wick.LLM(path, path.parent, threads=1)


@functools.cache
def eager():
    return transformers.AutoModelForSeq2SeqLM.from_pretrained(NAME).eval()


@pytest.mark.parametrize("prompt", PROMPTS, ids=lambda prompt: prompt[:30])
def test_text_tokens_and_chances_are_those_of_transformers(llm, prompt):
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    ids = tokenizer(prompt, return_tensors="pt").input_ids
    wanted = eager().generate(
        ids, max_new_tokens=40, output_logits=True, return_dict_in_generate=True
    )
    tokens = wanted.sequences[0, 1:]
    answer = llm.generate(prompt, max_tokens=40, logprobs=0)
    assert answer.read() == tokenizer.decode(tokens, skip_special_tokens=True)
    assert (answer.tokens, answer.prompt_tokens) == (tokens.tolist(), ids.shape[1])
    chances = torch.cat(wanted.logits).log_softmax(1)[range(len(tokens)), tokens]
    assert [x.logprob for x in answer.logprobs] == pytest.approx(chances.tolist(), abs=1e-3)
    assert llm.generate(ids[0].tolist(), max_tokens=40).read() == answer.text


def test_what_it_cannot_do_is_refused_and_the_answer_goes_on(llm, tmp_path):
    whole = llm.generate(PROMPTS[0]).read()
    answer = llm.generate(PROMPTS[0])
    next(answer)
    for call, words in [
        (lambda: llm.generate([5] * 4097), "4097 tokens, but the model's encoder holds only 4096"),
        (lambda: llm.chat("Hello"), "cannot chat"),
        (lambda: llm.save(tmp_path / "state"), "has no saved state"),
    ]:
        with pytest.raises(wick.Error, match=words):
            call()
    assert answer.read() == whole


def test_the_example(path, tmp_path):
    (tmp_path / "t5").symlink_to(path.parent)
    page = "examples/translate/README.md"
    assert run_shell(blocks(page, "sh")[-1], tmp_path) == blocks(page, "text")[0]
    assert run_python(page, tmp_path)["french"] == "Où est la gare?"
