"""ExecuTorch's runners of language models, through text.cpp."""

import json
import subprocess
from pathlib import Path

import pytest
import torch
import transformers

import chat_models
import multimodal_models
from bench.bindings.cpp import against_wick

REPLY = "<think>|H|</think>|Y|Z|</s>|"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    return against_wick([Path(__file__).with_name("text.cpp")], folder / "app")


@pytest.fixture
def run(app, tmp_path):
    def run(*commands, model=None, tokenizer=None):
        files = [model or chat_models.model_path(), tokenizer or chat_models.write_folder(tmp_path)]
        done = subprocess.run([app, *files, *commands], cwd=tmp_path, capture_output=True)
        run.output = (done.stdout + done.stderr).decode(errors="replace")
        assert done.returncode in (0, 2), run.output
        if done.returncode == 0:
            return (tmp_path / "replies").read_bytes().decode(errors="replace").split("\0")[:-1]

    return run


def test_an_answer_ends_with_its_end_token_and_goes_to_stdout(run):
    assert run("gab") == [f"{REPLY} 2+5"]
    text, report = run.output.splitlines()[:2]
    assert text == REPLY.replace("|", "")
    assert json.loads(report.removeprefix("PyTorchObserver "))["generated_tokens"] == 5


def test_echo_marks_and_control_tokens(run):
    assert run("e", "b2", "g<|im_start|>a") == [f"<|im_start|>a|{REPLY}<think>|H| 4+7"]


def test_calls_continue_one_conversation_without_the_last_token(run):
    replies = run("l11", "gab", "gc", "gd", "r", "gab")
    assert replies == [
        f"{REPLY} 2+5",
        "<think>|H|</think>| 1+2",
        "Error::InvalidArgument",
        replies[0],
    ]


def test_an_empty_prompt_follows_only_a_prefill(run):
    refused = "Error::InvalidState"
    assert run("g", "paY", "g", "g") == [refused, str(ord("Z")), "Z|</s>| 2+1", refused]


def test_stop_ends_only_the_answer_under_way(run):
    assert run("s2", "ga", "s0", "ga") == ["<think>|H| 1+1", f"{REPLY} 1+5"]


def test_a_temperature_draws(run):
    *replies, refused = run("t1", *["r", "ga"] * 8, "t-2", "ga")
    assert len(set(replies)) > 2 and refused == "Error::InvalidArgument"


@pytest.mark.parametrize("which", ["model", "tokenizer"])
def test_an_absent_file_is_named(run, which):
    assert run("ga", **{which: "absent"}) is None and "absent" in run.output


def test_an_image_is_answered_as_by_transformers(run, tmp_path):
    folder = multimodal_models.checkpoint("llava")
    model = transformers.AutoModelForImageTextToText.from_pretrained(folder)
    pixels = torch.randn(1, 3, 32, 32)
    pixels.numpy().tofile(tmp_path / "pixels")
    with torch.no_grad():
        ids = torch.tensor([[ord("a"), *[model.config.image_token_id] * 16, ord("b")]])
        first = model(input_ids=ids, pixel_values=pixels).logits[0, -1].argmax()
    path = multimodal_models.model_path("llava")
    assert run("pa", "ipixels", "pb", model=path, tokenizer=folder)[-1] == str(int(first))
