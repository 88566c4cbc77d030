"""Conversations that reach most branches of published chat templates."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
# Every text of a user has this, so a test can see where it went.
MARK = "<|§|>"
TOKENS = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"}
PROPERTIES = {
    "city": {"type": "string", "description": f'The city\'s "name" {MARK}\nor its code'},
    "unit": {"type": "string", "enum": ["°C", "°F"], "default": "°C", "description": "Unit"},
    "days": {"type": "array", "items": {"type": "integer"}, "description": "Which days"},
    "near": {
        "type": "object",
        "description": "A place",
        "properties": {"Lat": {"type": "number", "minimum": -90.0, "nullable": True}},
        "required": ["Lat"],
    },
    "note": {"type": ["string", "null"], "description": "Any", "oneOf": [{"type": "string"}]},
}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": f"Tells the {name} {MARK} <here> & now.",
            "parameters": {"type": "object", "properties": properties, "required": required},
        },
    }
    for name, properties, required in [("weather", PROPERTIES, ["city"]), ("time", {}, [])]
]
ARGUMENTS = {
    "city": f"Zürich's {MARK}",
    "days": [1, 2],
    "near": {"Lat": 47.4},
    "a": None,
    "b": True,
}


def say(role: str, text: str, **more: Any) -> Json:
    return {"role": role, "content": f" {text} {MARK}\n", **more}


def calls(*arguments: Any) -> list[Json]:
    return [
        {"id": f"call0000{i}", "type": "function", "function": {"name": "weather", "arguments": a}}
        for i, a in enumerate(arguments)
    ]


def result(i: int) -> Json:
    return say("tool", '{"sky": "clear"}', name="weather", tool_call_id=f"call0000{i}")


def in_parts(message: Json) -> Json:
    return message | {"content": [{"type": "text", "text": message["content"]}] * 2}


SYSTEM, ASK, ANSWER = (
    say("system", "Be brief."),
    say("user", "Grüße, 世界!"),
    say("assistant", "Hi"),
)
THOUGHT = say("assistant", "Yes", reasoning_content=f"\nHm {MARK}\n", thinking=f"Hm {MARK}")
ONE_CALL = {"role": "assistant", "content": "", "tool_calls": calls(ARGUMENTS)}
CHATS = [
    [ASK],
    [SYSTEM, ASK],
    [SYSTEM, ASK, ANSWER, ASK, ANSWER, ASK],
    [ASK, THOUGHT, ASK, THOUGHT],
    [
        ASK,
        say("assistant", "<think>\nHm\n</think>\n\nYes"),
        ASK,
        say("assistant", "<think>a</think>b"),
    ],
    [in_parts(each) for each in (SYSTEM, ASK, ANSWER, ASK)],
    [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": MARK}]}],
    [ASK, ONE_CALL],
    [SYSTEM, ASK, ONE_CALL, result(0), ANSWER, ASK],
    [ASK, THOUGHT | {"tool_calls": calls(ARGUMENTS, {})}, result(0), result(1)],
    [ASK, {"role": "assistant", "tool_calls": calls('{"city": "Bern"}')}, result(0)],
    [ASK, ASK, SYSTEM, say("developer", "Rules")],
]
SETTINGS = [
    {"add_generation_prompt": True},
    {"add_generation_prompt": False, "tools": TOOLS},
    {"add_generation_prompt": True, "tools": TOOLS, "enable_thinking": True, "thinking": True},
    {"add_generation_prompt": True, "enable_thinking": False, "reasoning_effort": "low"},
    {"add_generation_prompt": True, "documents": [{"title": "A", "text": MARK}]},
]


def variables() -> Iterator[Json]:
    """As apply_chat_template passes them."""
    for chat in CHATS:
        for settings in SETTINGS:
            yield {"messages": chat, "tools": None, "documents": None, **TOKENS, **settings}
