"""Log-probabilities, biases, penalties and the hook, against eager, and with guesses."""

import json
import math

import numpy as np
import pytest
import torch
from tiny_models import PROMPT, tiny_model

import toy_models
import wick
from chat_models import open_llm, write_folder
from manual import run_shell
from scripted import assert_valid

DICE = toy_models.Dice().logits[0].numpy()


@pytest.fixture(scope="module")
def dice():
    return wick.LLM(wick.load(toy_models.path("dice")), threads=1)


def finish(llm, prompt, **options):
    answer = llm.generate(prompt, **options)
    answer.read()
    return answer


def test_log_probabilities_are_eagers():
    tiny = tiny_model("llama-custom")
    llm = wick.LLM(wick.load(tiny.path), threads=1)
    answer = finish(llm, tiny.tokens[:PROMPT], max_tokens=20, logprobs=5, ignore_end=True)
    assert [each.token for each in answer.logprobs] == list(tiny.tokens[PROMPT : PROMPT + 20])
    for each, logits in zip(answer.logprobs, tiny.logits[PROMPT - 1 :], strict=False):
        values, ids = torch.tensor(logits).log_softmax(-1).topk(5)
        assert [top.token for top in each.top] == ids.tolist()
        np.testing.assert_allclose([top.logprob for top in each.top], values, atol=1e-4)
        assert each.logprob == each.top[0].logprob


def test_they_are_the_models_own_whatever_the_options(dice):
    answer = finish(dice, [0], max_tokens=1, logprobs=64, logit_bias={3: 50}, temperature=0.5)
    (first,), expected = answer.logprobs, torch.tensor(DICE).log_softmax(-1)
    assert first[:2] == (3, pytest.approx(expected[3].item(), abs=1e-6))
    assert [top.token for top in first.top] == np.argsort(-DICE, kind="stable").tolist()
    assert finish(dice, [0], max_tokens=1, logprobs=0).logprobs[0].top == ()
    assert finish(dice, [0], max_tokens=1).logprobs == []


def test_the_bytes_of_tokens_make_the_text(tmp_path):
    answer = finish(
        open_llm(write_folder(tmp_path)),
        "a",
        schema={"const": "é"},
        logprobs=1,
        logit_bias={0xC3: 9},
    )
    assert b"".join(each.bytes for each in answer.logprobs) == answer.text.encode() + b"</s>"
    assert b"\xc3" in [each.bytes for each in answer.logprobs]


@pytest.mark.parametrize(("presence", "frequency"), [(0.5, 0), (0, 0.3), (-0.4, 0.35)])
def test_the_hook_sees_the_bias_and_then_the_penalties(dice, presence, frequency):
    prompt, seen = [int(DICE.argmax())], []
    answer = finish(
        dice,
        prompt,
        max_tokens=7,
        logit_bias={1: 1.5, 2: -math.inf},
        repetition_penalty=1.1,
        presence_penalty=presence,
        frequency_penalty=frequency,
        logits_hook=lambda *given: seen.append(given),
    )
    assert len(seen) == 7
    for i, (tokens, logits) in enumerate(seen):
        assert tokens.tolist() == prompt + answer.tokens[:i]
        expected, counts = DICE.copy(), np.bincount(answer.tokens[:i], minlength=len(DICE))
        expected[[1, 2]] += [1.5, -math.inf]
        expected[tokens] *= np.where(expected[tokens] < 0, 1.1, 1 / 1.1)
        expected -= counts * frequency + (counts > 0) * presence
        np.testing.assert_allclose(logits, expected, atol=1e-6)
        assert answer.tokens[i] == logits.argmax()


def test_a_hook_may_return_logits_and_its_exception_ends_the_answer(dice):
    assert (
        finish(dice, [0], max_tokens=2, logits_hook=lambda _, x: -x).tokens == [DICE.argmin()] * 2
    )
    for hook, kind, message in [
        (lambda *_: 1 / 0, ZeroDivisionError, "division"),
        (lambda _, x: x[1:], wick.Error, "gave the shape"),
        (lambda _, x: x * np.nan, wick.Error, "a logit is NaN"),
        (lambda *_: dice.rewind(), wick.Error, "in use"),
    ]:
        answer = dice.generate([0], logits_hook=hook)
        with pytest.raises(kind, match=message):
            answer.read()
        assert (answer.read(), answer.tokens) == ("", [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"logit_bias": {40: 1}}, "token 40, outside the vocabulary of 40"),
        ({"logit_bias": {1: math.nan}}, "must be finite or -inf"),
        ({"logit_bias": {1: "a"}}, "logit_bias"),
        ({"logit_bias": [1]}, "must map token ids"),
        ({"presence_penalty": 2.5}, "from -2 to 2"),
        ({"frequency_penalty": math.nan}, "from -2 to 2"),
        ({"logprobs": 65}, "above the limit of 64"),
        ({"schema": {}}, "needs a tokenizer"),
    ],
)
def test_bad_options(dice, options, message):
    with pytest.raises(wick.Error, match=message):
        dice.generate([0], **options)


@pytest.mark.parametrize(
    "options",
    [
        {"logit_bias": {97: 3, 98: 3}, "frequency_penalty": 0.02, "presence_penalty": 0.5},
        {"schema": {"type": "array", "items": {"enum": ["abcabc", "abcd"]}, "minItems": 9}},
        {"schema": {"type": "string", "pattern": "^(ab|aa)+$"}, "temperature": 0.3, "top_k": 4},
    ],
    ids=["penalties", "greedy schema", "drawn schema"],
)
def test_guesses_change_nothing(tmp_path, options):
    toy_models.write_tokenizer(tmp_path)
    model, results, accepted = wick.load(tiny_model("llama-custom").path), [], []
    for way in {"speculate": False}, {}, {"draft": model}:
        llm, lengths = wick.LLM(model, tmp_path, threads=1, **way), []

        def hook(tokens, logits, lengths=lengths):
            lengths.append(len(tokens))
            logits[256:] = -50

        answer = finish(llm, "abab", logits_hook=hook, logprobs=2, seed=1, max_tokens=90, **options)
        assert lengths == list(range(4, 4 + len(answer.tokens)))
        results.append(answer.logprobs)
        accepted.append(answer.accepted_tokens)
    assert results[0] == results[1] == results[2]
    assert accepted[0] == 0 < accepted[1] + accepted[2]


def test_the_commands(tmp_path):
    schema = {"type": "array", "items": {"type": "boolean"}, "minItems": 2, "maxItems": 2}
    text = json.dumps(schema, indent=1).replace("\n", "\r\n")
    (tmp_path / "schema.json").write_text(text, "utf-8-sig")
    (tmp_path / "wide.json").write_text(text, "utf-16")
    model = toy_models.path("start")

    def wick_says(flags, stdin=b""):
        return run_shell(f"wick {flags}", tmp_path, stdin, M=model)

    assert_valid(wick_says("chat $M --schema schema.json", b"Hi\n"), schema)
    generate = "generate $M --prompt a --max-tokens 2"
    found = json.loads(wick_says(f"{generate} --json --logprobs 3 --logit-bias 200=99"))
    expected = finish(toy_models.open_llm("start"), "a", max_tokens=1, logprobs=3).logprobs[0]
    first = found["logprobs"][0]
    assert (found["tokens"], first["bytes"], first["text"]) == ([200, 200], [200], None)
    assert [top["logprob"] for top in first["top"]] == pytest.approx(
        [x[1] for x in expected.top], rel=1e-5
    )  # it prints six digits
    assert "cut short" in wick_says(f"{generate} --schema schema.json 2>&1")
    for flags, message in [
        *[(f"--logit-bias {bias}", "takes a token's id") for bias in ["5", "=1", "5=", "5=1x"]],
        ("--logit-bias 999=1", "outside the vocabulary"),
        ("--schema wide.json", "save it as UTF-8"),
        ("--schema none.json", "none.json"),
    ]:
        assert message in wick_says(f"{generate} {flags} 2>&1 && exit 1 || true")
