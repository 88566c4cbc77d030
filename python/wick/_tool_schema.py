"""The JSON schema of a function, from its hints and docstring, as transformers writes it."""

import enum
import inspect
import json
import re
import types
import typing
from collections.abc import Callable, Container
from typing import Any

from wick._core import Error

_TYPES = {int: "integer", float: "number", str: "string", bool: "boolean", type(None): "null"}
_TYPES |= {list: "array", tuple: "array", dict: "object"}


def tool_schema(function: Callable[..., Any]) -> dict[str, Any]:
    name = getattr(function, "__name__", type(function).__name__)
    try:
        return {"type": "function", "function": {"name": name, **_describe(function)}}
    except (NameError, TypeError, ValueError) as problem:
        raise Error(f"tools: {name}: {problem}") from None


def _describe(function: Callable[..., Any]) -> dict[str, Any]:
    if not (text := inspect.getdoc(function)):
        raise ValueError("it has no docstring")
    description, *rest = re.split(r"(?m)^\s*(Args|Returns|Raises):", text)
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    meanings = _meanings(sections.get("Args", ""), inspect.signature(function).parameters)
    hints, parameters = typing.get_type_hints(function), inspect.signature(function).parameters
    properties = {}
    for name in parameters:
        if name not in hints or name not in meanings:
            raise ValueError(f"the argument {name} needs a type hint, and a line under Args:")
        schema = properties[name] = _schema(hints[name])
        meaning = re.sub(r"\s*\n\s*", " ", meanings[name].strip())
        if choices := re.search(r"(?i)\(choices:\s*(.*?)\)$", meaning):
            values = json.loads(choices[1])
            schema["enum"] = [each.strip() if isinstance(each, str) else each for each in values]
            meaning = meaning[: choices.start()].strip()
        schema["description"] = meaning
    required = [name for name, each in parameters.items() if each.default is each.empty]
    arguments = {"type": "object", "properties": properties}
    described = {
        "description": description.strip(),
        "parameters": arguments | {"required": required} if required else arguments,
    }
    try:
        result = _schema(hints["return"])
    except (KeyError, TypeError):  # the model never writes the result
        return described
    if "Returns" in sections:
        result["description"] = sections["Returns"].strip()
    return described | {"return": result}


def _meanings(section: str, names: Container[str]) -> dict[str, str]:
    """A line that is indented deeper than an argument's name goes on with its description."""
    meanings: dict[str, str] = {}
    name, depth = "", 0
    for line in section.splitlines():
        start = re.match(r"(\s*)(\w+)\s*(?:\([^)]*\))?:", line)
        # The first may be on the line of "Args:", where its indent says nothing.
        follows_heading = start and depth <= 1 and start[2] in names and start[2] not in meanings
        if start and (not name or len(start[1]) <= depth or follows_heading):
            name, depth = start[2], len(start[1])
            meanings[name] = line[start.end() :]
        elif name:
            meanings[name] += "\n" + line
    return meanings


def _schema(hint: Any) -> dict[str, Any]:
    origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint is Any:
        return {}
    if origin is typing.Literal or isinstance(hint, enum.EnumMeta):
        values = list(inner) or [member.value for member in hint]
        kinds = list(dict.fromkeys(_schema(type(value))["type"] for value in values))
        return {"type": kinds[0] if len(kinds) == 1 else kinds, "enum": values}
    if origin in (typing.Union, types.UnionType):
        union = _union([_schema(each) for each in inner if each is not type(None)])
        return union | {"nullable": True} if type(None) in inner else union
    if origin not in _TYPES:
        raise TypeError(f"the type {hint} has no JSON schema; give the tool as a dict")
    schema: dict[str, Any] = {"type": _TYPES[origin]}
    if inner and origin is tuple:
        schema["prefixItems"] = list(map(_schema, inner))
    elif inner:
        schema["items" if origin is list else "additionalProperties"] = _schema(inner[-1])
    return schema


def _union(schemas: list[dict[str, Any]]) -> dict[str, Any]:
    if len(schemas) == 1:
        return schemas[0]
    if any(each.keys() != {"type"} for each in schemas):
        return {"anyOf": schemas}
    kinds = sorted({each["type"] for each in schemas})
    return {"type": kinds[0] if len(kinds) == 1 else kinds}
