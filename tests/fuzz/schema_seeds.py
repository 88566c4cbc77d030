"""Seeds for fuzz_schema.c: schemas with each keyword, and replies in each form."""

import json

FORMATS = ["date-time", "duration", "email", "ipv6", "uri", "uuid4"]
PATTERNS = [r"^(?!a$)(?=.*\d)[^\W_]{2,5}(é|\u00e8)*?\x41+$", r"a\s|^\S.$"]
NUMBER = {"type": "number", "exclusiveMinimum": -1.5, "maximum": 1e300}
PARTS = [
    {},
    NUMBER,
    {"type": ["integer", "null"], "minimum": 3, "exclusiveMaximum": 900, "multipleOf": 7},
    {"enum": [1, 0.25, "a", True, [1, {"b": None}]], "allOf": [{"maxLength": 3}]},
    {"prefixItems": [NUMBER], "items": {"$ref": "#/$defs/a"}, "minItems": 1, "maxItems": 3},
    {"oneOf": [{"const": 1}, {"type": "string"}], "discriminator": {"propertyName": "k"}},
    {"anyOf": [{"type": "boolean"}, {"type": "object", "additionalProperties": {"$ref": "#"}}]},
    {"uniqueItems": True, "items": {"type": ["integer", "string"], "maxLength": 2}, "minItems": 3},
    {"propertyNames": {"enum": ["a", "c"]}, "additionalProperties": {"anyOf": [{"not": {}}, {}]}},
    {"patternProperties": {"^[a-c]$": {}}, "minProperties": 2},
    *({"type": "string", "format": name} for name in FORMATS),
    *({"type": "string", "pattern": pattern, "minLength": 1} for pattern in PATTERNS),
]
VALUE = '{"a": [1.5e-3, true, {"b": "é\\ud83d\\ude00\\n"}],\n "c": null}'
REPLIES = [
    VALUE,
    f'Hm <tool_call>\n{{"name": "f", "arguments": {VALUE}}}\n</tool_call> <tool_call>',
    f'<|python_tag|>{{"name": "f", "parameters": {VALUE}}}; {{"name": "f", "parameters": "{{}}"}}',
    "<tool_call>\n<function=f>\n<parameter=a>\nTrue\n</parameter>\n</function>\n</tool_call>",
]


def make(recorded, build):
    for i, part in enumerate(PARTS):
        whole = {"properties": {"a": part}, "required": ["a"], "minProperties": i % 3}
        for schema in part, whole:
            text = json.dumps(schema | {"$defs": {"a": NUMBER}})
            for spaces, reply in enumerate(REPLIES * 2):  # the size chooses the form of calls
                yield f"{text}{' ' * (spaces // 4)}\n-----\n{reply}".encode()
