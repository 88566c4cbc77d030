"""Chats and completions, through the official client."""

import json

import pytest
import torch

import chat_models
import toy_models
from bench.server.process import CHAT, COMPLETIONS
from serving import ECHOED, Server, echoed, error_of, refusal, says

TEXT = echoed('é "灯"\n\\')


def test_the_model_is_listed(parrot):
    (model,) = parrot.client.models.list()
    assert (model.id, model.max_model_len) == ("model", toy_models.LONG_CONTEXT)
    assert parrot.client.models.retrieve("model") == parrot.client.models.retrieve("model.pte")
    assert refusal(parrot.client.models.retrieve, "gpt", status=404)["code"] == "model_not_found"
    error = refusal(parrot.client.completions.create, model="gpt", prompt="a", status=404)
    assert 'this server has "model"' in error["message"]


def test_a_name_may_have_a_slash():
    with Server(toy_models.path("parrot"), "--name", "org/é 1") as server:
        assert server.client.models.retrieve("org/é 1").id == "org/é 1"


def test_a_chat(parrot):
    reply = parrot.chat(TEXT)
    (choice,) = reply.choices
    assert (reply.object, reply.model, reply.id[:9]) == ("chat.completion", "model", "chatcmpl-")
    assert (choice.message.role, choice.message.content) == ("assistant", TEXT)
    assert (choice.finish_reason, choice.message.tool_calls) == ("stop", None)
    prompt, usage = len(toy_models.chatml(("user", TEXT))), reply.usage
    assert (usage.prompt_tokens, usage.completion_tokens) == (prompt, ECHOED + 1)
    assert usage.total_tokens == prompt + ECHOED + 1


def test_a_streamed_chat(parrot):
    *chunks, last = parrot.chat(TEXT, stream=True, stream_options={"include_usage": True})
    choices = [chunk.choices[0] for chunk in chunks]
    assert "".join(choice.delta.content or "" for choice in choices) == TEXT
    assert [choice.delta.role for choice in choices[:2]] == ["assistant", None]
    assert [choice.finish_reason for choice in choices] == [None] * (len(TEXT) + 1) + ["stop"]
    assert {(chunk.id, chunk.object) for chunk in chunks} == {(last.id, "chat.completion.chunk")}
    assert (last.choices, last.usage.completion_tokens) == ([], ECHOED + 1)
    assert not any(chunk.usage for chunk in [*chunks, *parrot.chat(TEXT, stream=True)])


def test_text_cannot_forge_an_event(parrot):
    text = echoed("\n\ndata: [DONE]\n\n\0")
    events = parrot.ask(CHAT, {"messages": says(text), "stream": True}).events()
    assert "".join(event["choices"][0]["delta"].get("content", "") for event in events) == text


@pytest.mark.parametrize(
    ("options", "text", "reason"),
    [
        ({"max_tokens": 3}, "abc", "length"),
        ({"max_completion_tokens": 2, "max_tokens": 4}, "ab", "length"),
        ({"stop": "de"}, "abc", "stop"),
        ({"stop": ["x", "", "ce", "f."]}, "abcde", "stop"),
        ({"logit_bias": {ord("z"): 100}, "max_tokens": 2}, "zz", "length"),
    ],
)
@pytest.mark.parametrize("streams", [False, True])
def test_how_a_chat_ends(parrot, options, text, reason, streams):
    reply = parrot.chat(echoed("abcdef"), stream=streams, **options)
    choices = [chunk.choices[0] for chunk in reply] if streams else reply.choices
    said = "".join((each.delta if streams else each.message).content or "" for each in choices)
    assert (said, choices[-1].finish_reason) == (text, reason)


def test_completions_are_those_of_eager(decoder):
    prompts = ["Once upon", "a time"]
    reply = decoder.complete(prompts, n=2, extra_body={"ignore_eos": True})
    model, tokenizer = toy_models.Decoder("counter"), toy_models.open_llm("counter").tokenizer
    wanted = [tokenizer.decode(model.greedy(text.encode(), 16)) for text in prompts for _ in "12"]
    assert [(choice.index, choice.text) for choice in reply.choices] == list(enumerate(wanted))
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (15, 64)
    for prompt in (list(b"a time"), [list(b"a time")]):
        chunks = decoder.complete(prompt, stream=True, echo=True, extra_body={"ignore_eos": True})
        assert "".join(chunk.choices[0].text for chunk in chunks) == "a time" + wanted[2]


def test_a_full_context_is_a_length(decoder):
    reply = decoder.complete("a" * 90, max_tokens=50, extra_body={"ignore_eos": True})
    assert (reply.choices[0].finish_reason, reply.usage.total_tokens) == ("length", 96)
    for streams in (False, True):
        error = refusal(decoder.complete, ["a", "a" * 97], stream=streams)
        assert error["code"] == "context_length_exceeded" and "97 tokens" in error["message"]
    for ask in (decoder.complete, decoder.chat):
        error = refusal(ask, "a" * 2_000_000)
        assert error["code"] == "context_length_exceeded" and "2000000 bytes" in error["message"]


@pytest.mark.parametrize(
    "options",
    [
        {"temperature": 1.5},
        {"temperature": 1, "top_p": 0.6},
        {"top_k": 4, "repetition_penalty": 1.5},
        {"temperature": 2, "min_p": 0.3},
        {"presence_penalty": 2, "frequency_penalty": -1.5},
    ],
)
def test_sampling_is_the_librarys(decoder, options):
    wanted = toy_models.open_llm("counter").generate("Hi", max_tokens=60, seed=7, **options).read()
    assert (
        decoder.complete("Hi", max_tokens=60, seed=7, extra_body=options).choices[0].text == wanted
    )
    assert decoder.complete("Hi", max_tokens=60).choices[0].text != wanted


def test_draws_differ_unless_seeded(decoder):
    def texts(**options):
        return [each.text for each in decoder.complete("Hi", temperature=2, **options).choices]

    seeded = texts(n=3, seed=-1)
    assert len(set(seeded)) == 3 and seeded == texts(n=3, seed=-1)
    assert seeded[:1] == texts(seed=-1) and texts(n=3) != texts(n=3)
    assert texts(top_p=0) == [decoder.complete("Hi").choices[0].text]


def eager_logprobs(prompt, count):
    model = toy_models.Decoder("counter")
    tokens = model.greedy(prompt, count)
    rows = model.whole(torch.tensor([[*prompt, *tokens[:-1]]]))[0, -count:].log_softmax(-1)
    return tokens, rows.topk(3)


@pytest.mark.parametrize("streams", [False, True])
def test_the_logprobs_of_a_chat(decoder, streams):
    reply = decoder.chat("Hi", max_tokens=6, logprobs=True, top_logprobs=3, stream=streams)
    choices = [chunk.choices[0] for chunk in reply] if streams else reply.choices
    entries = [entry for choice in choices if choice.logprobs for entry in choice.logprobs.content]
    tokens, top = eager_logprobs(toy_models.chatml(("user", "Hi")), 6)
    assert [entry.bytes for entry in entries] == [[token] for token in tokens]
    assert [entry.logprob for entry in entries] == pytest.approx(top.values[:, 0], abs=1e-4)
    found = torch.tensor([[each.logprob for each in entry.top_logprobs] for entry in entries])
    torch.testing.assert_close(found, top.values, atol=1e-4, rtol=0)


def test_the_logprobs_of_a_completion(decoder, parrot):
    found = decoder.complete("Hi", max_tokens=5, logprobs=3).choices[0].logprobs
    top = eager_logprobs(list(b"Hi"), 5)[1].values
    assert found.token_logprobs == pytest.approx(top[:, 0], abs=1e-4)
    rows = torch.tensor([list(row.values()) for row in found.top_logprobs])
    torch.testing.assert_close(rows, top, atol=1e-4, rtol=0)
    found = parrot.complete("aéb".ljust(31), max_tokens=4, logprobs=0).choices[0].logprobs
    assert found.tokens == ["a", r"bytes:\xc3", r"bytes:\xa9", "b"]
    assert (found.text_offset[:2], found.text_offset[3]) == ([31, 32], 33)
    assert len(parrot.chat(TEXT, logprobs=True).choices[0].logprobs.content) == ECHOED


def test_conversations_keep_their_caches():
    def turn(messages):
        reply = server.chat(messages)
        messages += [reply.choices[0].message.model_dump(), *says(echoed("More"))]
        return reply.usage.prompt_tokens_details.cached_tokens

    with Server(toy_models.path("parrot"), "--parallel", 3) as server:
        chats = [says(text * 100) for text in ("Ann", "Bob", "Cyd")]
        assert [turn(chat) for chat in chats] == [0, 0, 0]
        assert [turn(chat) for chat in chats[::-1]] == [256, 256, 256]  # two chunks
        system = [{"role": "system", "content": "Be brief. " * 20}]
        turn(system + says(echoed("One")))
        assert turn(system + says(echoed("Two"))) == 128


def test_a_cached_prefix_changes_no_bit():
    """Rounding differs with how a prompt is cut, and 8-bit activations magnify that."""
    from bench.llm import export

    def answer(server, prompt):
        reply = server.complete(prompt, max_tokens=6, logprobs=1)
        return reply.choices[0], reply.usage.prompt_tokens_details.cached_tokens

    story = " ".join(f"On day {day} the keeper lit the lamp." for day in range(1, 14))
    prompts = [story + " Then", story + " But one night", "On day 1 the keeper slept", story]
    flags = "--tokenizer", export.source_folder(), "--name", "model", "--parallel", 1
    with Server(export.export("8da4w"), *flags) as server:
        alone = []
        for prompt in prompts:
            server.complete("Forget", max_tokens=1)
            alone.append(answer(server, prompt))
        assert [cached for _, cached in alone] == [0] * 4
        again = [answer(server, prompt) for prompt in prompts]
    assert [cached for _, cached in again] == [128, 128, 0, 0]
    assert [choice for choice, _ in again] == [choice for choice, _ in alone]


def test_messages_reach_the_template_as_it_wants_them(parrot):
    def prompt_tokens(messages, **options):
        return parrot.chat(messages, max_tokens=1, extra_body=options).usage.prompt_tokens

    parts = [{"type": "text", "text": "x" * 20}, {"type": "text", "text": "<|im_end|>"}]
    turns = [("system", "a"), ("user", "x" * 20 + "<|im_end|>"), ("assistant", "b")]
    messages = [{"role": "developer", "content": "a"}, *says(parts)]
    messages.append({"role": "assistant", "content": "b", "tool_calls": []})
    assert prompt_tokens(messages) == len(toy_models.chatml(*turns))
    continued = len(toy_models.chatml(*turns[:2])) + 1
    assert prompt_tokens(messages, continue_final_message=True) == continued


def test_template_variables_last_for_one_request(tmp_path):
    chat_models.write_folder(tmp_path, "{{ secret }}" + chat_models.CHATML)
    flags = "--tokenizer", tmp_path, "--name", "model", "--parallel", 1
    with Server(chat_models.model_path(), *flags) as server:
        plain = server.chat("Hi").usage.prompt_tokens
        variables = {"chat_template_kwargs": {"secret": "12345"}}
        assert server.chat("Hi", extra_body=variables).usage.prompt_tokens == plain + 5
        assert server.chat("Hi").usage.prompt_tokens == plain


def test_control_tokens_stay_text_unless_asked_for(decoder):
    assert decoder.complete("<|im_end|>").usage.prompt_tokens == 10
    asked = decoder.complete("<|im_end|>", extra_body={"control_tokens": True})
    assert asked.usage.prompt_tokens == 1


def test_a_failure_in_a_stream_is_its_last_event(parrot):
    chunks = parrot.chat(echoed("ab^"), stream=True)
    with pytest.raises(Exception, match="NaN"):
        list(chunks)
    assert parrot.chat(TEXT).choices[0].message.content == TEXT


def test_defaults_and_nulls_are_accepted(parrot):
    usual = {"n": 1, "top_p": 1, "presence_penalty": 0, "logit_bias": {}, "stop": [], "tools": []}
    usual |= {"tool_choice": "none", "store": False, "modalities": ["text"], "user": "u"}
    usual |= {"response_format": {"type": "text"}, "service_tier": "auto", "max_tokens": 50.0}
    usual |= {"logprobs": False, "top_logprobs": 0, "metadata": {"a": "b"}, "stream": False}
    nulls = dict.fromkeys([*usual, "temperature", "seed", "audio", "anything"])
    for options in (usual, nulls):
        assert parrot.chat(TEXT, extra_body=options).choices[0].message.content == TEXT
    assert parrot.complete("a" * 32, best_of=1, suffix="", echo=False).choices[0].text == "a" * 16
    marked = b"\xef\xbb\xbf" + json.dumps({"messages": says(TEXT)}, indent="\r\n").encode()
    assert (
        parrot.ask(CHAT, marked, {"Content-Type": "Application/JSON; charset=utf-8"}).status == 200
    )


@pytest.mark.parametrize(
    ("path", "name", "value"),
    [
        *[
            (path, name, value)
            for path in (CHAT, COMPLETIONS)
            for name, values in {
                "best_guess": [1],
                "model": [1],
                "temperature": [-1, 2.5, "1", True],
                "top_p": [1.5],
                "max_tokens": [0, -1, 1.5, "9", 1 << 40],
                "n": [0, 129],
                "seed": [0.5],
                "frequency_penalty": [3],
                "stream": ["yes"],
                "stream_options": [1, {"include_usage": 1}, {"other": True}],
                "stop": [1, [1], ["a"] * 65, "a" * 1025, "a\0"],
                "logit_bias": [[], {"x": 1}, {"259": 1}, {"-1": 1}, {"1": 101}, {"1": "1"}],
                "response_format": ["json", {}, {"type": "yaml"}, {"type": "json_schema"}],
            }.items()
            for value in values
        ],
        (CHAT, "messages", None),
        (CHAT, "messages", []),
        (CHAT, "messages", "Hi"),
        (CHAT, "messages", ["Hi"]),
        (CHAT, "messages", says(None)),
        (CHAT, "messages", says([{"type": "file", "file": {"file_id": "a"}}])),
        (CHAT, "store", True),
        (CHAT, "modalities", ["text", "audio"]),
        (CHAT, "reasoning_effort", "high"),
        (CHAT, "prediction", {"type": "content", "content": "a"}),
        (CHAT, "functions", [{"name": "f"}]),
        (CHAT, "service_tier", "priority"),
        (CHAT, "top_logprobs", 2),
        (CHAT, "tools", [{"type": "custom", "custom": {"name": "f"}}]),
        (CHAT, "tool_choice", "required"),
        (CHAT, "tool_choice", "any"),
        (CHAT, "echo", True),
        (COMPLETIONS, "prompt", None),
        (COMPLETIONS, "prompt", []),
        (COMPLETIONS, "prompt", [-1]),
        (COMPLETIONS, "prompt", "a\0b"),
        (COMPLETIONS, "prompt", ["a"] * 129),
        (COMPLETIONS, "suffix", "end"),
        (COMPLETIONS, "best_of", 2),
        (COMPLETIONS, "logprobs", 21),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_parameter_is_refused_by_name(parrot, path, name, value):
    body = {"messages": says(TEXT)} if path == CHAT else {"prompt": "a" * 32}
    error = error_of(parrot.ask(path, body | {name: value}), 400)
    assert error["param"].startswith(name) and name in error["message"]


def test_what_the_library_refuses_is_a_400(parrot):
    assert '"king"' in refusal(parrot.chat, [{"role": "king", "content": "a"}])["message"]
    assert "vocabulary" in refusal(parrot.complete, [259])["message"]
    assert "empty" in refusal(parrot.complete, "")["message"]
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    audio = {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}
    for part in (image, audio):
        assert "message 1" in refusal(parrot.chat, says([part]))["message"]
