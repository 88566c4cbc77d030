"""Seeds for fuzz_request.c, which between them have every path and parameter."""

import json

CHAT, COMPLETIONS = "/v1/chat/completions", "/v1/completions"
HI = [{"role": "user", "content": "Hi"}]
SCHEMA = {"type": "object", "properties": {"a": {"enum": [1, "b"]}}, "required": ["a"]}
TOOLS = [{"type": "function", "function": {"name": "f", "parameters": SCHEMA, "strict": True}}]
CALL = {"id": "1", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
SHARED = [
    {"model": "m", "temperature": 1.5, "top_p": 0.9, "top_k": 5, "min_p": 0.1, "seed": 1, "n": 2},
    {"presence_penalty": 1, "frequency_penalty": -1, "repetition_penalty": 1.1, "user": "u"},
    {"logit_bias": {"97": 10, "0": -100}, "stop": ["aa", "\n"], "ignore_eos": True},
    {"stream": True, "stream_options": {"include_usage": True, "include_obfuscation": False}},
    {"response_format": {"type": "json_object"}},
    {"response_format": {"type": "json_schema", "json_schema": {"name": "s", "schema": SCHEMA}}},
]
PARTS = [
    {"type": "text", "text": "Hi"},
    {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": "auto"}},
    {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}},
]
CHATS = [
    {"logprobs": True, "top_logprobs": 2, "max_completion_tokens": 3, "stream": True},
    {"logprobs": True, "store": False, "modalities": ["text"], "service_tier": "auto"},
    {"tools": TOOLS, "tool_choice": "required", "parallel_tool_calls": False, "max_tokens": None},
    {"tools": TOOLS, "tool_choice": TOOLS[0], "stream": True, "max_tokens": None},
    {"tools": TOOLS, "tool_choice": "none", "chat_template_kwargs": {"a": [1]}},
    {"messages": [{"role": "assistant", "tool_calls": [CALL]}], "tools": TOOLS},
    {"messages": [{"role": "developer", "content": "a"}, {"role": "tool", "content": PARTS[:1]}]},
    {"messages": [*HI, {"role": "assistant", "content": "a"}], "continue_final_message": True},
    *({"messages": [{"role": "user", "content": [part]}]} for part in PARTS),
]
PROMPTS = [
    {"prompt": ["a", "é"], "logprobs": 2, "best_of": 1, "suffix": ""},
    {"prompt": [[1, 2], [258]], "echo": True, "stream": True},
    {"prompt": "<|im_start|>", "control_tokens": True},
]
FORM = (
    "model=m\nfile=RIFF\nlanguage=en\nprompt=a\ntemperature=0.5\nresponse_format=verbose_json\n"
    "timestamp_granularities[]=segment\nstream=false"
)


def _request(path, body="", method="POST", host="localhost:1", origin="", kind="application/json"):
    text = body if isinstance(body, str) else json.dumps(body, separators=(",", ":"))
    return "\n".join([method, path, host, origin, "Bearer key", kind, text]).encode()


def make(recorded, build):
    for options in (*SHARED, *CHATS):
        yield _request(CHAT, {"messages": HI, "max_tokens": 4} | options)
    for options in (*SHARED, *PROMPTS):
        yield _request(COMPLETIONS, {"prompt": "Hi", "max_tokens": 4} | options)
    for texts, name in ((["a", "bc"], "float"), ([[1, 2]], "base64")):
        yield _request("/v1/embeddings", {"input": texts, "encoding_format": name, "dimensions": 2})
    for name in ("transcriptions", "translations"):
        yield _request(f"/v1/audio/{name}", FORM, kind="multipart/form-data; boundary=x")
    for path in ("/health", "/v1/models", "/v1/models/m.pte"):
        yield _request(path, method="GET", host="[::1]:80")
    yield _request(CHAT, method="OPTIONS", host="127.0.0.1", origin="http://page")
