"""Messages, tools and template variables as the JSON text that the C library takes."""

import dataclasses
import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from wick._core import Error
from wick._media import with_file
from wick._tool_schema import tool_schema

Message: TypeAlias = Mapping[str, Any]
Tool: TypeAlias = Mapping[str, Any] | Callable[..., Any]


def is_message(value: object) -> bool:
    return _fields(value) is not None


def encode_messages(messages: Message | Iterable[Message]) -> bytes:
    listed = [messages] if is_message(messages) else _listed(messages, "messages")
    return _join(
        _encode(_with_files(each, f"message {i}"), f"message {i}")
        for i, each in enumerate(listed, 1)
    )


def encode_tools(tools: Iterable[Tool]) -> bytes:
    schemas = [tool_schema(tool) if callable(tool) else tool for tool in _listed(tools, "tools")]
    return _join(_encode(schema, f"tools: tool {i}") for i, schema in enumerate(schemas, 1))


def encode_variables(keywords: dict[str, Any], variables: object) -> bytes:
    if variables is None:
        variables = {}
    if not isinstance(variables, Mapping):
        raise Error(f"variables must be a mapping, not {type(variables).__name__}")
    return _encode(keywords | dict(variables), "the variables")


def _listed(items: object, name: str) -> list[Any]:
    if isinstance(items, str | bytes | bytearray | Mapping) or not isinstance(items, Iterable):
        raise Error(f"{name} must be a list, not {type(items).__name__}")
    return list(items)


def _join(items: Iterable[bytes]) -> bytes:
    return b"[" + b",".join(items) + b"]"


def _fields(value: Any) -> dict[str, Any] | None:
    """Those of a mapping, a dataclass or a pydantic model, such as OpenAI's client returns."""
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return dict(value.model_dump()) if hasattr(value, "model_dump") else None


def _with_files(message: object, where: str) -> object:
    fields = _fields(message)
    if fields is None or not isinstance(fields.get("content"), list | tuple):
        return message
    parts = enumerate(fields["content"], 1)
    return fields | {
        "content": [with_file(part, f"{where}: content part {i}") for i, part in parts]
    }


def _plain(value: Any) -> Any:
    if (fields := _fields(value)) is not None:
        return fields
    if hasattr(value, "tolist"):  # NumPy's
        return value.tolist()
    raise TypeError(f"a value of type {type(value).__name__} has no form in JSON")


def _check_integer(digits: str) -> None:
    if not -(2**63) <= int(digits) < 2**63:
        raise ValueError(f"the integer {digits:.40} is beyond 64 signed bits; give it as a string")


def _encode(value: object, where: str) -> bytes:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain)
        if re.search("[0-9]{19}", text):
            json.loads(text, parse_int=_check_integer)
        return text.encode()
    except RecursionError:
        raise Error(f"{where}: it is nested too deeply") from None
    except (TypeError, ValueError) as problem:
        for name, field in (_fields(value) or {}).items():
            _encode([field], f"{where}: {name}")  # raises if this is the field at fault
        raise Error(f"{where}: {problem}") from None
