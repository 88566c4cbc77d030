"""Replies that are held to a schema, and calls of tools, through the official client."""

import json
from typing import Literal

import jsonschema
import openai
import pydantic
import pytest
import tokenizers

import chat_models
from serving import Server, refusal, says

HERMES = (
    "{% if tools %}<|im_start|>system\n{{ tools | tojson }}<|im_end|>\n{% endif %}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content or '' }}"
    '{% for call in m.tool_calls %}<tool_call>\n{"name": "{{ call.function.name }}", '
    '"arguments": {{ call.function.arguments | tojson }}}\n</tool_call>{% endfor %}<|im_end|>\n'
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
CITY = {"type": "object", "properties": {"city": {"enum": ["Rome", "Oslo"]}}, "required": ["city"]}
TOOLS = [
    {
        "type": "function",
        "function": {"name": name, "parameters": CITY | {"additionalProperties": False}},
    }
    for name in ("weather", "time")
]
CALL = '\n{"name": "weather", "arguments": {"city": "Rome"}}\n'
PIECES = ["Look: ", "<tool_call>", CALL, "</tool_call>"]


class Verdict(pydantic.BaseModel):
    grade: Literal["good", "bad"]
    is_sure: bool


@pytest.fixture(scope="module")
def caller(tmp_path_factory):
    folder = chat_models.write_folder(tmp_path_factory.mktemp("hermes"), HERMES)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.add_tokens(PIECES)
    tokenizer.save(str(folder / "tokenizer.json"))
    with Server(chat_models.model_path(), "--tokenizer", folder, "--name", "model") as server:
        # Each piece is the likeliest until it has been said.
        ids = [*map(tokenizer.token_to_id, PIECES), chat_models.EOS]
        biases = {token: 50 - 0.5 * i for i, token in enumerate(ids)}
        server.script = {"logit_bias": biases, "presence_penalty": 2, "frequency_penalty": 2}
        yield server


def test_a_reply_is_held_to_a_schema(caller):
    parse = caller.client.chat.completions.parse
    reply = parse(model="model", messages=says("Hi"), response_format=Verdict, temperature=2, n=12)
    assert {choice.message.parsed.grade for choice in reply.choices} == {"good", "bad"}
    assert caller.chat("Hi").choices[0].message.content == "<think>H</think>YZ"


def test_a_reply_is_any_object(caller):
    options = {"response_format": {"type": "json_object"}, "logit_bias": {ord("}"): 10}}
    assert json.loads(caller.chat("Hi", **options).choices[0].message.content) == {}
    assert json.loads(caller.complete("Hi", extra_body=options).choices[0].text) == {}


@pytest.mark.parametrize(
    ("schema", "word"), [({"unevaluatedItems": False}, "unevaluatedItems"), ({"type": 3}, "type")]
)
@pytest.mark.parametrize("streams", [False, True])
def test_a_schema_is_refused_by_its_keyword(caller, schema, word, streams):
    given = {"type": "json_schema", "json_schema": {"name": "x", "schema": schema}}
    assert word in refusal(caller.chat, "Hi", response_format=given, stream=streams)["message"]


def test_a_call_and_its_result(caller):
    (choice,) = caller.chat("Hi", tools=TOOLS, **caller.script).choices
    (call,) = choice.message.tool_calls
    assert (choice.finish_reason, choice.message.content.strip()) == ("tool_calls", "Look:")
    assert (call.type, call.function.name) == ("function", "weather")
    assert json.loads(call.function.arguments) == {"city": "Rome"}

    def prompt_tokens(arguments):
        said = choice.message.model_dump()
        said["tool_calls"][0]["function"]["arguments"] = arguments
        result = {"role": "tool", "tool_call_id": call.id, "content": "sunny"}
        reply = caller.chat([*says("Hi"), said, result], tools=TOOLS)
        assert reply.choices[0].finish_reason == "stop"
        return reply.usage.prompt_tokens

    assert prompt_tokens(call.function.arguments) == prompt_tokens({"city": "Rome"})


def test_a_streamed_call(caller):
    chunks = [
        each.choices[0] for each in caller.chat("Hi", tools=TOOLS, stream=True, **caller.script)
    ]
    (call,) = [call for chunk in chunks for call in chunk.delta.tool_calls or []]
    assert (call.index, call.id[:5], call.function.name) == (0, "call_", "weather")
    assert "".join(chunk.delta.content or "" for chunk in chunks).strip() == "Look:"
    assert chunks[-1].finish_reason == "tool_calls"


def test_the_choice_of_a_tool(caller):
    named = {"type": "function", "function": {"name": "time"}}
    for choice, names in (("required", {"weather", "time"}), (named, {"time"})):
        options = {"temperature": 2, "n": 12, "seed": 0, "parallel_tool_calls": False}
        choices = caller.chat("Hi", tools=TOOLS, tool_choice=choice, **options).choices
        assert {(x.finish_reason, x.message.content) for x in choices} == {("tool_calls", None)}
        calls = [call for each in choices for call in each.message.tool_calls]
        assert len({call.id for call in calls}) == 12
        assert {call.function.name for call in calls} == names
        for call in calls:
            jsonschema.validate(json.loads(call.function.arguments), CITY)
    reply = caller.chat("Hi", tools=TOOLS, tool_choice="none", max_tokens=9, **caller.script)
    assert not reply.choices[0].message.tool_calls
    absent = {"type": "function", "function": {"name": "other"}}
    assert refusal(caller.chat, "Hi", tools=TOOLS, tool_choice=absent)["param"] == "tool_choice"


def test_the_clients_own_helper_for_strict_tools(caller):
    options = {"tools": [openai.pydantic_function_tool(Verdict)], "tool_choice": "required"}
    options |= {"parallel_tool_calls": False, "messages": says("Hi")}
    with caller.client.chat.completions.stream(model="model", **options) as stream:
        (call,) = stream.get_final_completion().choices[0].message.tool_calls
    assert isinstance(call.function.parsed_arguments, Verdict)


def test_tools_are_refused_by_a_template_without_them(parrot):
    assert "tool" in refusal(parrot.chat, "Hi", tools=TOOLS)["message"]
