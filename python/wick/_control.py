"""The options that control an answer, as the C library takes them."""

import struct
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias, get_origin

import numpy as np
from numpy.typing import NDArray

from wick._core import Error
from wick._messages import _encode as encode_json
from wick._model import whole


class TypeAdapter(Protocol):
    def json_schema(self) -> dict[str, Any]: ...


LogitsHook: TypeAlias = Callable[[NDArray[np.int32], NDArray[np.float32]], Any]
Schema: TypeAlias = Mapping[str, Any] | str | bool | type | TypeAdapter
ToolChoice: TypeAlias = str | Mapping[str, Any]

_TOOL_CHOICES = ("auto", "none", "required")  # as include/wick/llm.h numbers them


class Logprob(NamedTuple):
    """The natural logarithm of the chance that the model itself gave a token."""

    token: int
    logprob: float
    bytes: bytes  # what it adds to the text, which may be a part of a character
    top: tuple["Logprob", ...] = ()  # the likeliest tokens in its place


def pack_biases(biases: Mapping[int, float] | None) -> bytes:
    if biases is not None and not isinstance(biases, Mapping):
        raise Error(f"logit_bias must map token ids to numbers, not be {type(biases).__name__}")
    try:
        return b"".join(
            struct.pack("=if", whole("a token of logit_bias", token, 0, 2**31 - 1), bias)
            for token, bias in (biases or {}).items()
        )
    except (OverflowError, struct.error) as problem:
        raise Error(f"logit_bias: {problem}") from None


def schema_text(schema: Schema | None) -> str | None:
    if schema is None or isinstance(schema, str):
        return schema
    # A model of pydantic has the first, and its TypeAdapter the second.
    describe = getattr(schema, "model_json_schema", getattr(schema, "json_schema", None))
    if not describe and (isinstance(schema, type) or get_origin(schema)):
        raise Error(f"the schema is the type {schema}; give pydantic.TypeAdapter of it")
    return encode_json(describe() if describe else schema, "the schema").decode()


def read_tool_choice(choice: ToolChoice | None) -> tuple[int, str | None]:
    """The WICK_TOOLS value, and the name of the one tool to call."""
    if choice is None or choice in _TOOL_CHOICES:
        return _TOOL_CHOICES.index(choice or "auto"), None
    function = choice.get("function", choice) if isinstance(choice, Mapping) else {"name": choice}
    name = function.get("name") if isinstance(function, Mapping) else None
    if not isinstance(name, str):
        raise Error('tool_choice must be "auto", "none", "required" or the name of a tool')
    return 0, name


def wrap_hook(hook: LogitsHook) -> Callable[[bytes, bytes], bytes]:
    if not callable(hook):
        raise TypeError(f"logits_hook must be callable, not {type(hook).__name__}")

    def call(tokens: bytes, given: bytes) -> bytes:
        logits = np.frombuffer(given, np.float32).copy()
        result = hook(np.frombuffer(tokens, np.int32), logits)
        changed = logits if result is None else np.asarray(result, np.float32)
        if changed.shape != logits.shape:
            raise Error(f"logits_hook gave the shape {changed.shape}, in place of {logits.shape}")
        return changed.tobytes()

    return call
