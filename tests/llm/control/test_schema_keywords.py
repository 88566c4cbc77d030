"""What each keyword lets a model say, and which schemas are refused."""

import datetime
import enum
import ipaddress
import json
import re
import uuid
from typing import Annotated, Literal

import pydantic
import pytest

import wick
from chat_models import EOS, open_llm, write_folder
from random_schemas import PATTERNS
from scripted import assert_valid, noise, says


@pytest.fixture(scope="module")
def llm(tmp_path_factory):
    return open_llm(write_folder(tmp_path_factory.mktemp("bytes")))


def string(**keywords):
    return {"type": "string", **keywords}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def unique(items, **keywords):
    return {"type": "array", "items": items, "uniqueItems": True, **keywords}


TREE = {"anyOf": [{"type": "null"}, {"type": "array", "items": {"$ref": "#"}}]}
DECIMAL = r"^(?!^[-+.]*$)[+-]?0*(?:\d{0,3}|(?=[\d.]{1,6}0*$)\d{0,3}\.\d{0,2}0*$)"
# A schema, texts that may be said, and texts that may not.
CASES = [
    (
        {},
        [" 1", "\n\n{}", "[ ]", '{\n  "a": [\n    1\n  ]\n}', "-0.5E+10", "1e308", str(-(2**63))],
        ["  1", "\n\n\n1", "1 ", "{}\n", "[1 ,2]", "[1,]", "[\n\n1]", "[\n" + " " * 9 + "1]", ""],
    ),
    ({}, ["0", "1.7976931348623157e308"], ["01", "-", "1.", "1e309", "2e308", str(2**63), "NaN"]),
    (
        {"type": "object"},
        ['{"a":1,"b":{"a":2}}', '{"":0}'],
        ['{"a":1,"a":2}', '{"é":1,"\\u00e9":2}', '{"\\u0000":1}', "[]"],
    ),
    (
        string(minLength=2, maxLength=2),
        ['"é😀"', '"\\ud83d\\uDE00\\n"', '"\\u0000\\/"'],
        ['"é"', '"abc"', '"\\ud83dx"', '"a\\ude00"', '"a\n"', b'"a\xc0\x80"', b'"a\xed\xa0\x80"'],
    ),
    (
        record("bd", a={}, b={}, c={}, d={}),
        ['{"b":1,"d":1}', '{"a":1,"b":1,"c":1,"d":1}', '{"b":1,"d":1,"c":1,"a":1}'],
        ['{"b":1}', '{"d":1,"b":1}', '{"b":1,"d":1,"e":1}', '{"a":1,"a":1,"b":1,"d":1}'],
    ),
    (
        record(a={"const": 1}) | {"additionalProperties": string(), "maxProperties": 2},
        ['{"a":1,"ab":""}', '{"x":"","y":""}'],
        ['{"a":""}', '{"x":1}', '{"a":1,"x":"","y":""}'],
    ),
    (
        {"prefixItems": [string(), {"type": "null"}], "items": False, "minItems": 1},
        ['[""]', '["",null]'],
        ["[]", "[null]", '["",null,1]'],
    ),
    ({"items": [string()], "additionalItems": {"const": 1}}, ['["",1]'], ['["",2]']),
    (
        {"enum": [1, 12, 0.1, "é", None, [1, {"a": True}]]},
        ["1", "12", "0.1", '"\\u00e9"', "null", '[1, {"a": true}]'],
        ["2", "123", '"e"', "true", "[1]", '[1,{"a":1}]'],
    ),
    ({"allOf": [{"enum": [1, 2, True]}, {"enum": [1.0, 3]}]}, ["1"], ["2", "true"]),
    ({"type": "number", "minimum": 0, "maximum": 1}, ["1", "0.85", "1e-05"], ["85e-2", "-0.0"]),
    ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, ["0.1"], ["0", "0.0"]),
    ({"type": "number", "minimum": 1e300}, ["1e300", "2.5e+301"], ["9e299"]),
    ({"type": "integer", "multipleOf": 7, "minimum": -20}, ["-14", "0", "700"], ["-21", "8"]),
    (string(format="date"), ['"2024-02-29"', '"2000-02-29"'], ['"1900-02-29"', '"2023-04-31"']),
    (string(format="ipv6"), ['"::"', '"fe80::1:2"', '"1:2:3:4:5:6:7:8"'], ['"1::2::3"']),
    (string(format="uri"), ['"https://example.org:8080/a%20b?c=d#e"'], ['"a b"']),
    (string(format="email"), ['"a.b+c@mail.example.org"'], ['"a..b@example.org"']),
    (string(pattern=DECIMAL), ['"-12.50"', '"7"'], ['"-"', '"."']),
    (string(format="base64"), ['""', '"aGk="', '"+/8A"', '"YQ=="'], ['"aGk"', '"YR=="']),
    (string(format="starts_with", pattern="^ab.*"), ['"abc"'], ['"b"']),
    (
        string(format="ends_with", allOf=[{"pattern": "^a"}, {"pattern": ".*z$"}]),
        ['"abz"'],
        ['"ab"', '"bz"'],
    ),
    ({"anyOf": [{"not": {}}, string()]}, ['""'], ["null"]),
    (unique(string()), ["[]", '["a","ab",""]'], ['["a","b","a"]', '["é","\\u00e9"]']),
    (unique({"type": "integer"}), ["[1,10,-1,0]"], ["[1,10,1]", "[0,-0]"]),
    (
        unique({"anyOf": [{"enum": [1.0, "1", 0.5, None]}, {"type": "integer"}]}),
        ['[1,"1",0.5,null]'],
        ["[1,1.0]", "[1,1]", "[null,null]", '["1","1"]'],
    ),
    ({"items": unique({"enum": ["a"]})}, ['[["a"],["a"]]'], ['[["a","a"]]']),
    (
        {"anyOf": [unique(string()), {"items": string(), "maxItems": 2}]},
        ['["a","a"]', '["a","b","c"]'],
        ['["a","a","b"]'],
    ),
    (
        {"propertyNames": {"enum": ["a", "b"]}, "additionalProperties": {"type": "integer"}},
        ["{}", '{"b":1,"a":2}'],
        ['{"c":1}', '{"a":""}', '{"a":1,"a":1}'],
    ),
    (
        record(ab={"const": 1}, long={})
        | {"propertyNames": {"minLength": 2, "maxLength": 3}, "additionalProperties": string()},
        ['{"ab":1,"abc":""}'],
        ['{"ab":""}', '{"a":""}', '{"long":1}'],
    ),
    (
        {"patternProperties": {"^[a-z]+$": {"type": "integer"}}, "additionalProperties": False},
        ['{"a":1,"ab":2}'],
        ['{"A":1}', '{"a":""}', '{"":1}'],
    ),
    (TREE, ["[" * 64 + "]" * 64], ["[" * 65 + "]" * 65]),
    ({"$ref": "#/$defs/a~1b%20c", "$defs": {"a/b c": string(), "x": {"not": {}}}}, ['""'], ["1"]),
    (
        {
            "anyOf": [
                record("ab", a=TREE["anyOf"][0], b={"const": 1}),
                record("ab", a={}, b=string()),
            ]
        },
        ['{"a":null,"b":1}', '{"a":null,"b":""}', '{"a":2,"b":""}'],
        ['{"a":2,"b":1}'],
    ),
]


@pytest.mark.parametrize(("schema", "allowed", "forbidden"), CASES)
def test_what_may_be_said(llm, schema, allowed, forbidden):
    for text in allowed + forbidden:
        spelled = text if isinstance(text, bytes) else text.encode()
        assert says(llm, [*spelled, EOS], schema=schema) == (text in allowed), text


@pytest.mark.parametrize("pattern", [*PATTERNS, DECIMAL, "", "a|^b$", r"^[\d\-x-]{2}?c", "a{x"])
def test_a_pattern_allows_what_python_finds_it_in(llm, pattern):
    letters = ["", *"abcx1._- "]
    for text in {a + b + c for a in letters for b in letters for c in letters[:5]}:
        is_said = says(llm, [*json.dumps(text).encode(), EOS], schema=string(pattern=pattern))
        assert is_said == bool(re.search(pattern, text)), text


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Cat(pydantic.BaseModel):
    kind: Literal["cat"] = "cat"
    kittens: list["Cat"] = pydantic.Field([], max_length=2)


class Dog(pydantic.BaseModel, extra="forbid"):
    kind: Literal["dog"] = "dog"
    colour: Colour | None


class Owner(pydantic.BaseModel):
    """Has a pet."""

    pet: Annotated[Cat | Dog, pydantic.Field(discriminator="kind")]
    likes: set[Colour]
    counts: dict[Colour, bool]
    born: datetime.date
    seen: datetime.datetime
    wakes: datetime.time
    walks: datetime.timedelta
    key: uuid.UUID
    other_key: pydantic.UUID4
    address: ipaddress.IPv6Address
    any_address: pydantic.IPvAnyAddress
    place: tuple[int, Annotated[float, pydantic.Field(gt=0, lt=1)]]
    scores: dict[str, pydantic.PositiveInt]
    code: Annotated[str, pydantic.Field(pattern=r"^[A-Z]{2}\d+$", max_length=5)]


@pytest.mark.parametrize("seed", range(20))
def test_pydantic_takes_the_replies_to_its_schema(llm, seed):
    answer = llm.generate([1], schema=Owner, logits_hook=noise(seed, b'"}],'), max_tokens=5000)
    assert_valid(answer.read(), Owner.model_json_schema())
    Owner.model_validate_json(answer.text)


def test_a_type_adapter_is_a_schema(llm):
    adapter = pydantic.TypeAdapter(tuple[Colour, bool])
    answer = llm.generate([1], schema=adapter, logits_hook=noise(0, b'"],'), max_tokens=500)
    assert isinstance(adapter.validate_json(answer.read())[0], Colour)


def doubling(keyword, count, last):
    twice = {str(i): {keyword: [{"$ref": f"#/$defs/{i + 1}"}] * 2} for i in range(count)}
    return {"$ref": "#/$defs/0", "$defs": twice | {str(count): last}}


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        *[
            (
                record(a={name: {"a": {}, "b": {}}}),
                f'at #/properties/a: the keyword "{re.escape(name)}" is not',
            )
            for name in ["not", "if", "contains", "patternProperties", "$id", "typo"]
        ],
        (unique({"type": "number"}), '"uniqueItems" is not supported, except'),
        (unique(record()), '"uniqueItems" is not supported, except'),
        (unique(string(), prefixItems=[string()]), '"uniqueItems" is not supported, except'),
        (unique({"type": "boolean"}, minItems=3), "cannot be met"),
        (unique({"type": "integer"}, minItems=10**9), "too complex"),
        (record("a") | {"propertyNames": {"const": "b"}}, "cannot be met"),
        (record() | {"propertyNames": {"pattern": "^[ab]$"}, "minProperties": 3}, "cannot be met"),
        ({"propertyNames": {"anyOf": [{"pattern": "a"}, {"pattern": "b"}]}}, "only one altern"),
        ({"multipleOf": 0.01}, '"multipleOf" is not supported, except with a whole number'),
        ({"$ref": "other.json"}, r'"\$ref" is not supported, except'),
        ({"$ref": "#/$defs/a"}, "leads nowhere"),
        ({"anyOf": [{"$ref": "#"}, string()]}, "refers to itself"),
        ({"oneOf": [{"type": "integer"}, {"type": "number"}]}, "may meet 0 and 1"),
        ({"oneOf": [string(format="date"), string(format="uuid")]}, '"oneOf"'),
        ({"oneOf": [record("a", a={}), record("b", b={})]}, '"oneOf"'),
        ({"oneOf": [{"const": {}}, {"discriminator": {"propertyName": "a"}}]}, '"oneOf"'),
        (string(format="ulid"), '"format" ulid is not supported'),
        (string(format="iri", pattern="a"), '"format" iri is not supported'),
        (list[int], "give pydantic.TypeAdapter of it"),
        (string(format="iri"), '"format" iri is not supported'),
        (string(pattern=r"(a)\1"), r"the escape \\1, which is not supported"),
        (string(pattern="(?i)a"), "flags"),
        (string(pattern="(a"), r"a \( without"),
        (string(pattern="[a"), "unfinished"),
        ({"type": "text"}, '"type" must be null, boolean'),
        ({"minLength": -1}, '"minLength" must be a whole number'),
        ({"required": "a"}, '"required" must be a list'),
        ({"items": 3}, "at #/items must be an object, true or false"),
        ("{", "the schema: bad JSON in line 1"),
        (False, "cannot be met"),
        ({"enum": []}, "cannot be met"),
        ({"type": "integer", "minimum": 0.2, "maximum": 0.8}, "cannot be met"),
        (string(pattern="^(ab)+$", minLength=3, maxLength=3), "cannot be met"),
        (record("a", a={"$ref": "#"}), "cannot be met"),
        ({"description": "x" * 2**20}, "above the limit of 1048576"),
        (string(pattern="a.{30}$"), "too complex"),
        (
            {"allOf": [{"anyOf": [{"minimum": i}, {"maximum": i}]} for i in range(40)]},
            "1024 altern",
        ),
        (doubling("anyOf", 5000, {}), "256 references"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause_and_leaves_the_answer_under_way(llm, schema, message):
    answer = llm.generate([1], schema={"const": "kept"})
    next(answer)
    with pytest.raises(wick.Error, match=message):
        llm.generate([2], schema=schema)
    assert json.loads(answer.read()) == "kept"


def test_branches_that_nest_or_repeat_do_not_multiply(llm):
    for keyword in "anyOf", "allOf":
        assert says(llm, [*b"true", EOS], schema=doubling(keyword, 60, {"type": "boolean"}))
    lists = [{"type": "array", "items": {"$ref": "#"}, "maxItems": i} for i in range(1, 9)]
    assert says(llm, [*b"[" * 64, *b"]" * 64, EOS], schema={"anyOf": lists})


def test_large_schemas_of_real_use(llm):
    wide = record([f"field{i}" for i in range(5)])
    wide["properties"] = {f"field{i}": string(format="date-time") for i in range(5000)}
    choices = {"oneOf": [{"const": f"c{i}", "title": "A choice"} for i in range(250)]}
    for schema in wide, choices, {"enum": [f"value {i}" for i in range(20000)]}:
        answer = llm.generate([1], schema=schema, logit_bias={ord("}"): 50, ord("Z"): 9})
        assert_valid(answer.read(), schema)


def test_a_reply_that_no_token_can_continue_is_an_error(llm):
    with pytest.raises(wick.Error, match="cannot go on within its schema"):
        llm.generate([1], schema={"const": 1}, logit_bias={ord("1"): float("-inf")}).read()
    with pytest.raises(wick.Error, match="cannot go on after its end"):
        llm.generate([1], schema={}, ignore_end=True)
