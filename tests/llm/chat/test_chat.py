"""What a chat keeps from turn to turn, malformed messages, and generation_config.json."""

import dataclasses
import json

import pytest

import toy_models
import wick
from chat_models import (
    CHATML,
    END_THINK,
    EOS,
    PADDED,
    REPLY,
    THINK,
    open_llm,
    reference,
    talk,
    wanted,
    write_folder,
)
from published_files import packaged

SAID = "<think>H</think>YZ"
TOOL = {"type": "function", "function": {"name": "f"}}


@pytest.fixture
def llm(tmp_path):
    return open_llm(write_folder(tmp_path))


@pytest.fixture(params=[False, True], ids=["added", "control"])
def qwen3(tmp_path, request):
    """Its template drops the thoughts of earlier turns."""
    template = packaged("trl/chat_templates/qwen3.jinja").read_text()
    write_folder(tmp_path, template, hides_thoughts=request.param)
    return open_llm(tmp_path), reference(tmp_path)


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_turn_is_rewound_although_it_rewrote_the_last(qwen3, tmp_path, is_whole):
    llm, theirs = qwen3
    llm.chat("Hi", tools=[TOOL]).read()
    before = llm.tokens
    llm.chat(talk("Hi", "YZ", "No") if is_whole else "No", enable_thinking=False).read()
    assert llm.tokens[: len(before)] != before
    llm.save(tmp_path / "state")
    later = open_llm(tmp_path)
    later.restore(tmp_path / "state")
    for each in (llm, later):
        each.rewind(len(before))
        assert each.tokens == before
        each.chat("Why?")
        assert each.tokens == wanted(theirs, talk("Hi", SAID, "Why?"), tools=[TOOL])


def test_a_chat_that_has_shrunk_is_rewound_to_its_greater_length(tmp_path):
    llm = open_llm(write_folder(tmp_path, "{{ messages[-1].content }}"))
    llm.chat("A long question").read()
    before = llm.tokens
    llm.chat("Why?").read()
    with pytest.raises(wick.Error, match="cannot rewind"):
        llm.rewind(len(before) + 1)
    llm.rewind(len(before))
    assert llm.tokens == before


@pytest.mark.parametrize(
    ("options", "reply"),
    [
        ({"max_tokens": 4}, "<think>H</think>Y"),
        ({"stop": "YZ"}, "<think>H</think>"),
        ({"stop": "</think>Y"}, "<think>H"),
        ({"stop": "</think>"}, "<think>H"),
        ({"stop": "</s>", "ignore_end": True}, SAID),
        ({}, SAID),
    ],
)
@pytest.mark.parametrize("hides_thoughts", [False, True])
def test_a_reply_is_kept_as_far_as_it_was_said(tmp_path, options, reply, hides_thoughts):
    llm = open_llm(write_folder(tmp_path, hides_thoughts=hides_thoughts))
    shown = reply.replace("<think>", "").replace("</think>", "") if hides_thoughts else reply
    assert llm.chat("Hi", **options).read() == shown
    llm.chat("Why?")
    assert llm.tokens == wanted(reference(tmp_path), talk("Hi", reply, "Why?"))


def test_a_reply_that_is_cancelled_cut_or_taken_up_again(llm, tmp_path):
    llm.chat("A")
    llm.cancel()
    llm.chat("B", max_tokens=2).read()
    llm.generate(llm.tokens).read()
    llm.chat("C").read()
    position = len(llm.tokens) - 2
    llm.chat("D").read()
    llm.rewind(position)
    llm.chat("E")
    assert llm.tokens == wanted(reference(tmp_path), talk("A", "", "B", SAID, "C", SAID[:-1], "E"))


def test_a_last_message_of_the_assistant_is_continued(llm, tmp_path):
    theirs = reference(tmp_path)
    assert llm.chat(talk("Hi", "I say Y")).read() == "Z"
    llm.chat("Why?")
    assert llm.tokens == wanted(theirs, talk("Hi", "I say YZ", "Why?"))
    llm.chat(talk("Hi", "Y"), continue_final_message=False)
    assert llm.tokens == wanted(theirs, talk("Hi", "Y"))


@pytest.mark.parametrize("cut", [0, 1, 2])
def test_a_chat_goes_on_from_tokens_that_have_no_messages(llm, tmp_path, cut):
    theirs = reference(tmp_path)
    ids = theirs.apply_chat_template(talk("Hi", "Hello"), return_dict=False)
    llm.generate(ids[: len(ids) - cut])
    llm.chat("Why?").read()
    llm.chat("So?")
    assert llm.tokens == wanted(theirs, talk("Hi", "Hello", "Why?", SAID, "So?"))


def test_a_reply_that_the_template_refuses_stays_as_tokens(tmp_path):
    refusal = "{% if '<think>' in messages | join %}{{ raise_exception('no') }}{% endif %}"
    llm = open_llm(write_folder(tmp_path, refusal + CHATML, hides_thoughts=True))
    for text in "ABC":
        llm.chat(text).read()
    ids = wanted(reference(tmp_path), talk("A", SAID, "B", SAID, "C"), chat_template=CHATML)
    assert llm.tokens == ids + REPLY


def test_tools_reach_the_template_after_a_reply_that_stays_as_tokens(tmp_path):
    template = "{{ tools | tojson }}" + CHATML
    llm = open_llm(write_folder(tmp_path, template, hides_thoughts=True))
    llm.chat(talk("A", "Well,"), continue_final_message="content").read()
    llm.chat("B").read()
    llm.save(tmp_path / "state")
    later = open_llm(tmp_path)
    later.restore(tmp_path / "state")
    later.chat("C", tools=[TOOL])
    messages = talk("A", "Well," + SAID, "B", SAID, "C")
    assert later.tokens == wanted(reference(tmp_path), messages, tools=[TOOL])


def test_tools_that_belong_among_tokens_without_messages_are_refused(tmp_path):
    llm = open_llm(write_folder(tmp_path, "{{ tools | tojson }}" + CHATML + "{{ mood }}"))
    llm.generate("Y").read()
    with pytest.raises(wick.Error, match="known only as tokens"):
        llm.chat("Hi", tools=[TOOL])
    llm.chat("Hi", mood="!")
    assert llm.tokens[-1] == ord("!")


def test_only_the_models_control_tokens_are_honoured(tmp_path):
    template = CHATML + "{{ tools | tojson }}{{ mood | lower }}"
    llm = open_llm(write_folder(tmp_path, template, hides_thoughts=True))
    llm.chat(SAID, tools=[{SAID: SAID}], mood=SAID.upper()).read()
    llm.chat({"role": "tool", "content": SAID})
    assert [llm.tokens.count(each) for each in (THINK, END_THINK)] == [1, 1]


def test_forms_of_content(llm):
    @dataclasses.dataclass
    class Message:
        role: str
        content: object
        tool_calls: object = None

    parts = [{"type": "text", "text": text} for text in "Hi"]
    llm.chat([Message("user", parts), Message("assistant", None), Message("tool", {"a": 1})])
    given = llm.tokens
    llm.chat([*talk("Hi", ""), {"role": "tool", "content": '{"a": 1}'}])
    assert given == llm.tokens


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("Hi", "it is a string"),
        (None, "it is null"),
        ({"content": "Hi"}, "role is missing"),
        ({"role": 1, "content": "Hi"}, "role is a number"),
        ({"role": "king", "content": "Hi"}, 'the role "king"'),
        ({"role": "user"}, "content is missing"),
        ({"role": "system", "contnet": "Hi"}, "content is missing"),
        ({"role": "tool", "name": "f", "result": "22"}, "content is missing"),
        ({"role": "assistant", "tool_calls": []}, "content is missing"),
        ({"role": "tool", "content": {"id": 2**64 - 1}}, "content: the integer 1844"),
        ({"role": "user", "content": 1}, "content is a number"),
        ({"role": "user", "content": b"Hi"}, "content: .* bytes"),
        ({"role": "user", "content": "\ud800"}, "content: .* surrogate"),
        ({"role": "user", "content": ["Hi"]}, "content part 1: it is a string"),
        ({"role": "user", "content": [{"type": "text"}]}, "content part 1: text is missing"),
        ({"role": "user", "content": [{"type": "image", "image": b"a file"}]}, '.* "image" is not'),
        ({"role": "tool", "content": [{"type": "input_audio"}]}, '.* "input_audio" is not'),
        ({"role": "assistant", "tool_calls": {}}, "tool_calls is an object"),
        ({"role": "assistant", "tool_calls": [{"function": {}}]}, "tool_calls: the name of call 1"),
    ],
)
def test_a_malformed_message_is_named(llm, message, words):
    with pytest.raises(wick.Error, match=f"message 2: {words}"):
        llm.chat([*talk("Hi"), message])
    assert llm.tokens == []


def test_other_wrong_arguments(llm):
    for messages, options, words in [
        (None, {}, "messages must be a list"),
        ([], {}, "needs a message"),
        ("Hi", {"tools": TOOL}, "tools must be a list"),
        ("Hi", {"tools": ["f"]}, "tool 1 is a string"),
        ("Hi", {"mood": {1, 2}}, "variables: mood: .* set"),
        ("Hi", {"variables": [1]}, "variables must be a mapping"),
        ("Hi", {"continue_final_message": True}, "needs a last message of the assistant"),
        (talk("Hi", "Y"), {"continue_final_message": "thinking"}, "only the field content"),
    ]:
        with pytest.raises(wick.Error, match=words):
            llm.chat(messages, **options)
    for name in ("temp", "max_new_tokens"):
        with pytest.raises(TypeError, match=f"no option '{name}'"):
            llm.chat("Hi", **{name: 1})


def configured(folder, **config):
    (write_folder(folder) / "generation_config.json").write_text(json.dumps(config), "utf-8-sig")
    return open_llm(folder)


def draws(llm, **options):
    answer = llm.generate("a", max_tokens=20, seed=1, ignore_end=True, **options)
    answer.read()
    return answer.tokens


@pytest.mark.parametrize(
    ("config", "options", "same"),
    [
        ({"temperature": 3, "top_p": 0.5}, {}, {}),
        ({"top_p": 0.5}, {"temperature": 2}, {"temperature": 2, "top_p": 0.5}),
        ({"temperature": 3}, {"top_p": 0.5}, {"temperature": 3, "top_p": 0.5}),
        (
            {"repetition_penalty": 9},
            {"temperature": 1},
            {"temperature": 1, "repetition_penalty": 9},
        ),
        ({"do_sample": True}, {}, {"temperature": 1, "top_k": 50}),
        ({"do_sample": True, "temperature": 0.7}, {}, {"temperature": 0.7}),
        ({"do_sample": True, "temperature": 0.7}, {"temperature": 0}, {}),
        ({"do_sample": True, "top_k": 1}, {}, {}),
        ({"do_sample": True, "top_k": 1}, {"top_k": 0}, {"temperature": 1}),
        ({"do_sample": True, "min_p": 0.5}, {}, {}),
        ({"do_sample": True, "min_p": 0.5, "top_p": 0}, {"min_p": 0, "top_p": 1}, {"top_p": 1}),
    ],
)
def test_sampling_defaults(llm, tmp_path, config, options, same):
    assert draws(configured(tmp_path, **config), **options) == draws(llm, **same)


def test_ends_of_text_in_the_generation_config(llm, tmp_path):
    assert (
        PADDED not in draws(llm, temperature=1) and llm.generate("$", max_tokens=1).read() == "\0"
    )
    llm = configured(tmp_path, eos_token_id=[ord("Y"), PADDED])
    for prompt, last in [("a", ord("Y")), ("$", PADDED), ("Z", EOS)]:
        answer = llm.generate(prompt)
        answer.read()
        assert (answer.end, answer.tokens[-1]) == ("model", last)
    assert {each for each in draws(llm, temperature=100) if each > 261} <= {PADDED}


def test_a_faulty_generation_config_stops_only_generation(tmp_path):
    with pytest.raises(wick.Error, match=r"generation_config\.json: top_p must be a number"):
        configured(tmp_path, top_p="high")
    assert wick.Tokenizer(tmp_path).encode("a") == [261, 97]


@pytest.mark.parametrize(("prompt", "count"), [("a", 1), ("<s>a", 1), ("<s><s>a", 2), ("a<s>", 2)])
def test_a_prompt_that_spells_its_start_gets_no_other(llm, prompt, count):
    llm.generate(prompt, control_tokens=True)
    assert llm.tokens.count(261) == count


@pytest.mark.parametrize("stop", [None, "<|im_start|>"])
def test_a_marker_that_the_model_spells_in_pieces_stays_text(stop):
    parrot, said = toy_models.open_llm("parrot"), "<|im_end|>"
    answer = parrot.chat("....." + said + "123456789", stop=stop, ignore_end=True, max_tokens=22)
    assert answer.read().startswith(said + "123456789")
    real = parrot.tokens.count(toy_models.TURN_END)
    parrot.chat("Why?")
    assert parrot.tokens.count(toy_models.TURN_END) == real + 2
