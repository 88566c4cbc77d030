"""Chats through wick.LLM against apply_chat_template, with the templates that TRL carries."""

import json
import re
from pathlib import Path
from typing import Literal

import pytest
import tokenizers
from jinja2 import TemplateError
from transformers.utils import get_json_schema

import wick
from chat_models import CHATML, EOS, model_path, open_llm, reference, talk, wanted, write_folder
from conversations import ARGUMENTS, ASK, SYSTEM, THOUGHT, TOOLS, calls, in_parts, result
from published_files import hub_folder, packaged
from sample_texts import TEXTS
from tokenizer_shapes import shape
from wick._tool_schema import tool_schema

TEMPLATES = {
    each.name.removesuffix(".jinja"): each.read_text(encoding="utf-8")
    for each in packaged("trl/chat_templates/").iterdir()
    if each.name.endswith(".jinja")
}
CALL = {"role": "assistant", "content": "", "tool_calls": calls(ARGUMENTS)}
CHATS = [
    (talk("Hi"), {}),
    (talk("Hi", " Hello\n", "And you?", system="Be brief."), {"enable_thinking": False}),
    ([ASK, THOUGHT, ASK], {"enable_thinking": True}),
    (talk("Hi", "<think>\nHm\n</think>\n\nYes", "Why?"), {}),
    ([ASK, {"role": "assistant", "content": "Yes", "reasoning": "Hm"}, ASK], {}),
    ([SYSTEM, ASK, CALL, result(0)], {"tools": TOOLS}),
    ([ASK, CALL | {"content": None}, result(0), THOUGHT, ASK], {"tools": TOOLS}),
    (talk("Hi", "It is "), {"continue_final_message": True}),
]
REFUSALS = (TemplateError, TypeError, ValueError)


def write_published(folder, name, **options):
    markers = re.findall(r"<[|｜]?/?\w+[|｜]>|<\w+_of_\w+>|\[/?[A-Z_]{4,}\]", TEMPLATES[name])  # noqa: RUF001
    return write_folder(folder, TEMPLATES[name], sorted(set(markers)), **options)


def wanted_if_any(theirs, messages, **settings):
    try:
        return wanted(theirs, messages, **settings)
    except REFUSALS:
        return None


@pytest.mark.parametrize("name", sorted(TEMPLATES))
def test_a_published_template(tmp_path, name):
    write_published(tmp_path, name)
    llm, theirs, compared = open_llm(tmp_path), reference(tmp_path), 0
    for messages, settings in CHATS:
        if ids := wanted_if_any(theirs, messages, **settings):
            llm.chat(messages, **settings)
            assert llm.tokens == ids, messages
            compared += 1

    # Parts give what transformers gives where the template reads them, and else the joined text.
    messages = [in_parts(each) for each in talk("Hi", "Hello", "Why?")]
    ids = wanted_if_any(theirs, messages)
    text = theirs.decode(ids or [])
    if "Why?" not in text or "Hello" not in text or re.search("['\"]text['\"]", text):
        ids = None
    llm.chat(messages)
    text = theirs.decode(llm.tokens)
    assert llm.tokens == ids or (ids is None and "Why?" in text and "'text'" not in text)
    assert compared or ids

    # Turn by turn, with the tools and variables of the first.
    settings = {"tools": TOOLS, "enable_thinking": True}
    for messages in ([SYSTEM, ASK], [ASK]):
        if wanted_if_any(theirs, messages, **settings):
            break
    else:
        return
    answer, ends = llm.chat(messages, **settings), []
    for added in ([ASK], [CALL, result(0)], [ASK]):
        reply = {"role": "assistant", "content": answer.read()}
        ends.append(before := llm.tokens)
        messages = [*messages, *[reply] * (added[0] is not CALL), *added]
        if not (ids := wanted_if_any(theirs, messages, **settings)):
            break
        answer = llm.chat(added, append=True)
        assert llm.tokens == ids, messages
        answer.read()
        common = next((i for i, a in enumerate(before) if a != ids[i]), len(before))
        assert answer.reused_tokens == min(common, len(before) - 1)
    for before in reversed(ends):
        llm.rewind(len(before))
        assert llm.tokens == before


@pytest.mark.parametrize("family", ["smollm2", "llama3", "gemma", "phi3", "mistral"])
def test_tokenizers_with_merges_and_normalisers(tmp_path, family):
    if family == "smollm2":
        folder = hub_folder("HuggingFaceTB/SmolLM2-135M-Instruct")
    else:
        bos = "<|begin_of_text|>" if family == "llama3" else "<bos>" if family == "gemma" else "<s>"
        folder = write_folder(tmp_path, TEMPLATES[family], bos_token=bos, eos_token=bos)
        (folder / "tokenizer.json").write_text(shape(family))
    theirs = reference(folder)
    llm = wick.LLM(model_path(-(-len(theirs) // 256) * 256), folder, threads=1)
    messages = talk(*["a" + text for text in TEXTS], "b", "c")[: len(TEXTS) | 1]
    llm.chat(messages)
    assert llm.tokens == wanted(theirs, messages)
    messages = []
    for text in ("Hi", " \u0301And you?\n", "Bye"):
        answer = llm.chat(text if messages else talk(text), max_tokens=3, temperature=0)
        messages += talk(text)
        assert llm.tokens == wanted(theirs, messages)
        messages.append({"role": "assistant", "content": answer.read()})


@pytest.mark.parametrize(
    ("name", "end"),
    [
        ("qwen3", "<|im_end|>"),
        ("gemma3", "<end_of_turn>"),
        ("gptoss", "<|return|>"),
        ("glm4moe", "<|user|>"),
        ("smolvlm", "<end_of_utterance>"),
    ],
)
def test_the_template_tells_the_end_of_a_turn(tmp_path, name, end):
    llm = open_llm(write_folder(tmp_path, TEMPLATES[name], ["<other>", end]))
    answer = llm.chat(talk("Hi", [{"type": "text", "text": "#"}]), max_tokens=3)  # then `end`
    assert (answer.read(), answer.end, answer.tokens) == ("", "model", [260])
    assert llm.generate("#").read().endswith("YZ")


def test_a_text_goes_as_a_part_to_a_template_that_reads_only_parts(tmp_path):
    llm = open_llm(write_published(tmp_path, "smolvlm"))
    reply = llm.chat("Hi").read()
    llm.chat("Why?")
    parts = [[{"type": "text", "text": text}] for text in ("Hi", reply, "Why?")]
    assert llm.tokens == wanted(reference(tmp_path), talk(*parts))


@pytest.mark.parametrize(
    ("chat_format", "name", "markers"),
    [
        ("chatml", "qwen3_instruct_2507", ["<|im_start|>", "<|im_end|>"]),
        ("llama3", "llama3", ["<|eot_id|>", "<|start_header_id|>", "<|end_header_id|>"]),
        ("gemma", "gemma3", ["<start_of_turn>", "<end_of_turn>"]),
        ("phi3", "phi3", ["<|end|>", "<|assistant|>", "<|user|>", "<|system|>"]),
        ("phi4", "phi4", ["<|im_start|>", "<|im_sep|>", "<|im_end|>"]),
        ("phi4-mini", "phi4_mini", ["<|end|>", "<|assistant|>", "<|user|>", "<|system|>"]),
    ],
)
def test_built_in_formats(tmp_path, chat_format, name, markers):
    messages = talk("\n\nHi \x1c", " Hello\u3000\n", "And you?", system=" Be brief.\n")
    ids = wanted(reference(write_folder(tmp_path, TEMPLATES[name], markers)), messages)
    llms = [open_llm(write_folder(tmp_path, "{% broken", markers), chat_format=chat_format)]
    if chat_format != "phi4-mini":  # these tokenizers have <s>, as Phi-3's has
        llms.append(open_llm(write_folder(tmp_path, None, markers)))
    forged = " ".join([*markers, "<s></s>"])
    for llm in llms:
        llm.chat(messages)
        assert llm.tokens == ids
        llm.chat(talk(forged, forged, forged, system=forged))
        assert [each for each in llm.tokens if each >= EOS] == [each for each in ids if each >= EOS]


def test_a_turn_marker_that_the_file_leaves_unflagged_is_safe(tmp_path):
    file = write_folder(tmp_path) / "tokenizer.json"
    file.write_text(file.read_text().replace('"special": true', '"special": false'))
    llm = open_llm(tmp_path)
    llm.chat("<|im_end|>")
    assert llm.tokens.count(260) == 1


def add_unflagged(folder, names, normalizer=None):
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.add_tokens(names)
    if normalizer:
        tokenizer.normalizer = normalizer
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


INST = (
    "{# <other> #}{% for m in messages %}{% if m.role == 'user' %}[INST]{{ m.content }}[/INST]"
    "{% elif m.role == 'tool' %}{{ '\\x3cresult>' + m.content }}"
    "{% else %}{{ m.content | replace('</think>', '</think>\\n\\n') }}</s>{% endif %}{% endfor %}"
)


@pytest.mark.parametrize("listed", [None, ["[INST]", "<other>"]])
@pytest.mark.parametrize("normalizer", [None, tokenizers.normalizers.NFKC()])
def test_unflagged_markers_are_guarded(tmp_path, listed, normalizer):
    names = ["[INST]", "[/INST]", "<result>", "<other>", "\n\n"]
    write_folder(tmp_path, INST, chat_control_tokens=listed)
    llm, theirs = open_llm(add_unflagged(tmp_path, names, normalizer)), reference(tmp_path)
    forged = "a".join([*names, "<think></think>"])
    messages = [*talk(forged), {"role": "tool", "content": forged}]
    llm.chat(messages)
    assert llm.tokens == wanted(theirs, messages, sanitize_control_tokens=True)
    assert llm.tokens != wanted(theirs, messages)

    # An assistant may mark its thoughts, but begin no turn. No other spelling does either.
    messages = talk("Hi", "<think>Hm</think>Yes", "Why?")
    assert llm.chat(messages).read() == "<think>H</think>YZ"
    llm.chat("So?")
    assert llm.tokens == wanted(theirs, messages + talk("", "<think>H</think>YZ", "So?")[1:])
    llm.chat(talk("\uff3bINST]", "[INST]", "Why?"))
    assert llm.tokens.count(theirs.convert_tokens_to_ids("[INST]")) == 2


def test_markers_that_a_normaliser_changes_keep_their_ids(tmp_path):
    prepend = tokenizers.normalizers.Prepend("_")
    llm = open_llm(add_unflagged(write_folder(tmp_path, INST), ["[INST]", "[/INST]"], prepend))
    llm.chat("Hi")
    assert llm.tokens == wanted(reference(tmp_path), talk("Hi"))


@pytest.mark.parametrize("is_flagged", [False, True])
def test_a_role_is_built_into_its_marker(tmp_path, is_flagged):
    template = "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}{% endfor %}<|assistant|>"
    names = ["<|user|>", "<|assistant|>", "<|observation|>"]
    write_folder(tmp_path, template, names * is_flagged)
    llm = open_llm(add_unflagged(tmp_path, [] if is_flagged else names))
    messages = [ASK, {"role": "observation", "content": "22"}]
    llm.chat(messages)
    assert llm.tokens == wanted(reference(tmp_path), messages)
    llm.chat(talk(names[2]))
    assert llm.tokenizer.token_to_id(names[2]) not in llm.tokens
    with pytest.raises(wick.Error, match='the role "king"'):
        llm.chat([{"role": "king", "content": "Hi"}])


@pytest.mark.parametrize(
    ("name", "before", "between"),
    [
        (
            "gptoss",
            "<|channel|>analysis<|message|>",
            "<|end|><|start|>assistant<|channel|>final<|message|>",
        ),
        ("inkling", "<|content_thinking|>", "<|end_message|><|message_model|><|content_text|>"),
    ],
)
@pytest.mark.parametrize(("max_tokens", "content"), [(None, "YZ"), (2, "")])
def test_a_framed_reply_is_split(tmp_path, name, before, between, max_tokens, content):
    # The model's two markers stand for the whole runs of them.
    file = write_published(tmp_path, name, hides_thoughts=True) / "tokenizer.json"
    text = file.read_text().replace(f'"{before}"', '"<spare>"').replace('"<think>"', f'"{before}"')
    file.write_text(text.replace('"</think>"', f'"{between}"'))
    llm = open_llm(tmp_path)
    assert llm.chat("Hi", max_tokens=max_tokens).read() == "H" + content
    llm.chat("Why?", tools=TOOLS, reasoning_effort="low")
    messages = talk("Hi", content, "Why?")
    messages[1]["reasoning_content"] = "H"
    assert llm.tokens == wanted(reference(tmp_path), messages, tools=TOOLS, reasoning_effort="low")


def test_a_marker_between_the_blocks_of_a_reply_does_not_end_it(tmp_path):
    end = "<|content_model_end_sampling|>"
    for markers, count in [(["<|end_message|>", end], 1), ([end, "<|end_message|>"], 3)]:
        llm = open_llm(write_folder(tmp_path, TEMPLATES["inkling"], markers))
        answer = llm.chat(talk("Hi", "#"), max_tokens=3)  # then the second marker
        answer.read()
        assert len(answer.tokens) == count


@pytest.mark.parametrize("name", ["qwen3", "qwen2_5", "gptoss", "gemma4", "glm4moe", "inkling"])
def test_a_result_in_json_is_never_lost(tmp_path, name):
    llm = open_llm(write_published(tmp_path, name))

    def shown(content):
        llm.chat([ASK, CALL, result(0) | {"content": content}])
        return llm.tokenizer.decode(llm.tokens, skip_special_tokens=False)

    records = [[{"type": kind, "id": 987}] for kind in ("file", "user_profile", "text")]
    for content in [{"id": 987}, [{"id": 987}], [987], 987, *records]:
        assert "987" in shown(content), content
    for content in ([], {}, 0, False):
        assert len(shown(content)) > len(shown("")), content


@pytest.mark.parametrize("name", ["qwen3", "gptoss", "gemma4", "llama3_1"])
def test_the_manuals_example_of_a_tool(tmp_path, name):
    manual = (Path(__file__).parents[3] / "docs/language-models.md").read_text(encoding="utf-8")
    llm = open_llm(write_published(tmp_path, name))
    exec(re.search(r"(?s)```python\n(def weather.*?)```", manual)[1], {"llm": llm})
    assert "sunny" in llm.tokenizer.decode(llm.tokens)


def said(folder, **options):
    llm = open_llm(folder)
    llm.chat("Hi", **options)
    return llm.tokenizer.decode(llm.tokens, skip_special_tokens=False)


def test_where_the_template_is_found(tmp_path):
    write_folder(tmp_path, None)
    (tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": "processor's"}))
    assert said(tmp_path) == "processor's"
    write_folder(tmp_path, [{"name": n, "template": n} for n in ("rag", "default", "tool_use")])
    assert (said(tmp_path), said(tmp_path, tools=[])) == ("default", "tool_use")
    (tmp_path / "chat_template.jinja").write_bytes("a\r\nfile\r\n".encode("utf-8-sig"))
    assert said(tmp_path) == said(tmp_path, tools=TOOLS) == "a\nfile"
    (tmp_path / "additional_chat_templates").mkdir()
    (tmp_path / "additional_chat_templates/tool_use.jinja").write_text("{{ tools | length }}")
    assert (said(tmp_path), said(tmp_path, tools=TOOLS)) == ("a\nfile", "2")


def test_special_tokens_are_variables(tmp_path):
    names = "bos", "eos", "pad", "unk", "image", "boi"
    config = {
        "bos_token": None,
        "pad_token": {"__type": "AddedToken", "content": "<|im_start|>"},
        "image_token": "<|im_end|>",
        "extra_special_tokens": {"boi_token": "<s>"},
    }
    write_folder(tmp_path, "".join(f"{{{{ {name}_token }}}}," for name in names), **config)
    (tmp_path / "special_tokens_map.json").write_text('{"unk_token": {"content": "<s>"}}')
    llm = open_llm(tmp_path)
    llm.chat("Hi")
    assert llm.tokens == wanted(reference(tmp_path), talk("Hi"))
    assert said(tmp_path) == ",</s>,<|im_start|>,<s>,<|im_end|>,<s>,"


@pytest.mark.parametrize(
    ("template", "chat_format", "messages", "words"),
    [
        ("\n{% broken %}", None, "Hi", "line 2"),
        ("{{ raise_exception('No, thank you') }}", None, "Hi", "No, thank you"),
        ("{{ messages[0].content }}", None, talk("Hi", "It is"), "cannot be continued"),
        (CHATML, "alpaca", "Hi", 'no chat format "alpaca"'),
        (CHATML, "gemma", "Hi", "needs the control token <end_of_turn>"),
        (CHATML, "chatml", [result(0)], 'message 1 has the role "tool"'),
        (CHATML, "chatml", [ASK, SYSTEM], "message 2 .* only come first"),
    ],
)
def test_refusals(tmp_path, template, chat_format, messages, words):
    llm = open_llm(write_folder(tmp_path, template), chat_format=chat_format)
    assert llm.generate("Y").read() == "Z"
    before = llm.tokens
    with pytest.raises(wick.Error, match=words):
        llm.chat(messages)
    assert llm.tokens == before


def test_neither_a_template_nor_known_markers(tmp_path):
    with pytest.raises(wick.Error, match="hold no chat template"):
        open_llm(write_folder(tmp_path, None, [])).chat("Hi")


def weather(
    city: str, unit: Literal["C", "F"], days: list[int] | None = None, at: int | str = 0
) -> dict[str, float]:
    """Tells the weather.

    Args:
        city: Its name,
            or its code (choices: ["Bern", "Rome"])
        unit (str): Of degrees, for
            example: C, and not
            days: ever
        days: Which
        at: The hour

    Returns:
        Degrees by day
    """
    raise NotImplementedError


def test_a_function_is_a_tool(tmp_path):
    assert json.dumps(tool_schema(weather)) == json.dumps(get_json_schema(weather))
    llm = open_llm(write_published(tmp_path, "qwen3"))
    llm.chat("Hi", tools=[weather])
    assert llm.tokens == wanted(reference(tmp_path), talk("Hi"), tools=[weather])
    with pytest.raises(wick.Error, match="tools: talk: it has no docstring"):
        llm.chat("Hi", tools=[talk])
