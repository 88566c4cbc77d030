"""Calls as published templates write them are parsed, and can be forced or forbidden."""

import functools
import json
import shutil
from unittest import mock

import pytest

import wick
from chat_models import EOS, model_path, open_llm, reference, write_folder
from manual import run_python
from published_files import packaged
from scripted import assert_valid, noise, script

CITY = {
    "type": "object",
    "properties": {"city": {"$ref": "#/$defs/name"}, "days": {"type": "integer", "maximum": 9}},
    "required": ["city"],
    "$defs": {"name": {"type": "string", "maxLength": 30}},
}
NOTE = {"properties": {"text": {"type": "string"}, "at": {}, "loud": {"type": "boolean"}}}
TOOLS = [
    {"type": "function", "function": {"name": "weather", "parameters": CITY}},
    {"type": "function", "function": {"name": "note", "parameters": NOTE}},
    {"type": "function", "function": {"name": "time"}},
]
ASK = [{"role": "user", "content": "Hi"}]
TAGS = ["<tool_call>", "</tool_call>"]
CHATML = ["<|im_start|>", "<|im_end|>"]
LLAMA = ["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>", "<|python_tag|>"]
FAMILIES = {
    "qwen2_5": ("qwen2_5", CHATML),
    "qwen3 with special tags": ("qwen3", CHATML + TAGS),
    "qwen3_coder": ("qwen3_coder", CHATML),
    "llama3_1": ("llama3_1", LLAMA),
    "llama3_2": ("llama3_2", LLAMA),
}
ROME = '{"name": "weather", "arguments": {"city": "Rome"}}'
BARE_ROME = ROME.replace("arguments", "parameters")


def call(name, **arguments):
    return {"type": "function", "function": {"name": name, "arguments": arguments}}


def tagged(text):
    return f"<tool_call>\n{text}\n</tool_call>"


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    @functools.cache
    def open_family(name):
        template, control = FAMILIES.get(name, (name, CHATML))
        source = packaged(f"trl/chat_templates/{template}.jinja").read_text(encoding="utf-8")
        folder = write_folder(tmp_path_factory.mktemp("tools"), source, control)
        return open_llm(folder), folder

    return open_family


def reply(llm, text, tools=TOOLS, **options):
    """The answer of a model that would like to say `text`, and then to end."""
    ids = llm.tokenizer.encode(text, add_special_tokens=False, control_tokens=True)
    hook = script([*ids, *[EOS] * 200])
    options = {"tool_choice": "auto", "max_tokens": len(ids) + 200} | options
    return llm.chat(ASK, tools=tools, logits_hook=hook, **options)


@pytest.mark.parametrize("name", FAMILIES)
def test_what_a_template_writes_is_parsed_back(family, name):
    llm, folder = family(name)
    calls = [call("note", text='12 "é"\n}</tool_call>', at={"x": [0.1, None]}, loud=True)]
    calls += [call("note", text="12"), call("time")] * ("llama" not in name)
    message = {"role": "assistant", "content": "", "tool_calls": calls}
    write = functools.partial(reference(folder).apply_chat_template, tools=TOOLS, tokenize=False)
    said = write([*ASK, message]).removeprefix(write(ASK, add_generation_prompt=True))
    answer = reply(llm, said.rstrip().removeprefix("<think>\n\n</think>"))
    assert (list(answer), answer.tool_calls, answer.end) == ([], calls, "model")

    result = {"role": "tool", "content": "Done"}
    llm.chat([message | {"tool_calls": answer.tool_calls}, result], append=True)
    prompt = llm.tokenizer.decode(llm.tokens, skip_special_tokens=False)
    assert prompt == write([*ASK, message, result], add_generation_prompt=True)


WEATHER = call("weather", city="Rome")
REPLIES = [
    ("qwen2_5", f"Let me see.\n\n{tagged(ROME)}\n", "Let me see.", [WEATHER]),
    ("qwen2_5", f"<{tagged(ROME)} Done", "< Done", [WEATHER]),
    ("qwen2_5", f"<tool_call>{ROME}\n<tool_call>{ROME}", "", [WEATHER] * 2),
    (
        "qwen2_5",
        tagged('{"arguments": "{\\"city\\": \\"Rome\\"}", "name": "weather"}'),
        "",
        [WEATHER],
    ),
    ("qwen2_5", tagged('{"name": "time"}'), "", [call("time")]),
    ("qwen2_5", "<tool_call>" + tagged(ROME), "<tool_call>", [WEATHER]),
    ("llama3_1", f"<|python_tag|>{BARE_ROME}; {BARE_ROME}", "", [WEATHER] * 2),
    ("llama3_1", ' {"type": "function", ' + BARE_ROME[1:], "", [WEATHER]),
    ("llama3_1", "<|python_tag|>print(1)", "print(1)", []),
]
NO_CALLS = [
    *[
        ("qwen2_5", tagged(x))
        for x in ["no", '{"name": "other"}', '{"name": "time",}', "<function=x>"]
    ],
    *[("qwen2_5", text) for text in ["a <tool_c", " a  <b> \n", "<tool_call>" + ROME[:-1], ROME]],
    ("qwen3_coder", tagged("<function=time>\n<parameter=a>\n</function>")),
    *[("llama3_1", text) for text in ['{"name": "time"}', f"Use {BARE_ROME}", "<|py", "{ \n"]],
]


@pytest.mark.parametrize(
    ("name", "said", "text", "calls"), REPLIES + [(n, t, t, []) for n, t in NO_CALLS]
)
def test_text_and_calls_are_parted(family, name, said, text, calls):
    answer = reply(family(name)[0], said)
    assert (answer.read(), answer.tool_calls) == (text, calls)


def test_text_streams_and_each_call_appears_when_it_is_whole(family):
    llm, said = family("qwen2_5")[0], f"ab{tagged(ROME)}c{tagged(ROME)}"
    answer = reply(llm, said)
    assert [(piece, len(answer.tool_calls)) for piece in answer] == [("a", 0), ("b", 0), ("c", 1)]
    answer = reply(llm, said, parallel_tool_calls=False)
    assert (answer.read(), answer.tool_calls, answer.end) == ("ab", [WEATHER], "model")
    answer = reply(llm, said, tool_choice=None)
    assert (answer.read(), answer.tool_calls) == (said, [])


@pytest.mark.parametrize("choice", ["required", "weather", {"function": {"name": "time"}}], ids=str)
@pytest.mark.parametrize("name", FAMILIES)
def test_a_forced_call_has_valid_arguments(family, name, choice):
    llm, called = family(name)[0], set()
    schemas = {tool["function"]["name"]: tool["function"].get("parameters") for tool in TOOLS}
    for seed in range(20):
        hook = noise(seed, [EOS, *b'"}]<', *range(259, 262)])
        answer = llm.chat(
            ASK, tools=TOOLS, tool_choice=choice, logits_hook=hook, temperature=seed % 2, seed=seed
        )
        assert (answer.read(), answer.end) == ("", "model")
        assert len(answer.tool_calls) == 1 or (answer.tool_calls and choice == "required")
        for function in (each["function"] for each in answer.tool_calls):
            assert_valid(
                json.dumps(function["arguments"]), schemas[function["name"]] or {"const": {}}
            )
            called.add(function["name"])
    assert called == (
        set(schemas) if choice == "required" else {"weather" if choice == "weather" else "time"}
    )


@pytest.mark.parametrize("temperature", [0, 1])
@pytest.mark.parametrize(
    ("name", "said", "sign"),
    [
        ("qwen2_5", f"Hm {tagged(ROME)}", "<tool_call>"),
        ("qwen3 with special tags", tagged(ROME), "<tool_call>"),
        ("llama3_1", BARE_ROME, '"weather"'),
        ("llama3_1", f"<|python_tag|>{BARE_ROME}", "<|python_tag|>"),
    ],
)
def test_a_forbidden_call_cannot_begin_and_a_strict_one_is_held(
    family, name, said, sign, temperature
):
    llm, options = family(name)[0], {"temperature": temperature, "seed": 0}
    answer = reply(llm, said, tool_choice="none", **options)
    answer.read()
    assert sign not in llm.tokenizer.decode(answer.tokens, skip_special_tokens=False)
    assert reply(llm, '{"name": "Bo"}', tool_choice="none", **options).read() == '{"name": "Bo"}'

    strict = [{"name": "weather", "strict": True, "parameters": {"const": {"city": "Roma"}}}]
    answer = reply(llm, said, strict, **options)
    answer.read()
    assert answer.tool_calls == [call("weather", city="Roma")]


@pytest.mark.parametrize(("name", "said"), [("qwen2_5", tagged(ROME)), ("llama3_1", BARE_ROME)])
def test_with_a_schema_a_reply_is_calls_or_valid(family, name, said):
    llm, schema = family(name)[0], {"const": [1]}
    answer = reply(llm, said, schema=schema)
    assert (answer.read(), answer.tool_calls) == ("", [WEATHER])
    assert json.loads(reply(llm, "Hello", schema=schema, tool_choice="none").read()) == [1]
    assert json.loads(reply(llm, "[2]", schema=schema).read()) == [1]


def test_the_manual(family, tmp_path):
    shutil.copytree(family("qwen2_5")[1], tmp_path, dirs_exist_ok=True)
    shutil.copy(model_path(), tmp_path / "model.pte")
    chat = wick.LLM.chat

    def chat_and_call(llm, messages, **options):
        said = tagged(ROME) if "tools" in options else '{"name": "Rome", "is_capital": true}'
        return chat(llm, messages, logits_hook=script([*said.encode(), EOS]), **options)

    with mock.patch.object(wick.LLM, "chat", chat_and_call):
        names = run_python("docs/controlling-replies.md", tmp_path)
    assert names["results"] == [{"role": "tool", "content": "sunny"}]


def test_refusals(family):
    llm = family("qwen2_5")[0]
    odd = [{"name": "odd", "parameters": {"if": {}}}]
    for tools, choice, message in [
        (TOOLS, "other", 'there is no tool named "other"'),
        ([], "required", "there are no tools"),
        (TOOLS * 2, "auto", 'two are named "weather"'),
        ([{}], "auto", "tool 1 has no name"),
        (TOOLS, 3, "tool_choice must be"),
        ([{"name": "f", "strict": "true"}], "auto", '"strict" of "f" must be true or false'),
        ([{"name": "f", "parameters": {"type": "string"}}], "f", '"f" must have the type object'),
        (odd, "required", 'the tool "odd": the keyword "if" is not supported'),
    ]:
        with pytest.raises(wick.Error, match=message):
            llm.chat(ASK, tools=tools, tool_choice=choice)
    assert reply(llm, tagged('{"name": "odd"}'), odd).read() == ""
    with pytest.raises(wick.Error, match="no tool calls in a form that is supported"):
        family("glm4moe")[0].chat(ASK, tools=TOOLS, tool_choice="auto")
