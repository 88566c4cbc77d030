"""Random replies under random schemas are valid, and valid documents can be said."""

import functools
import json
import os

import jsonschema
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import random_schemas
import wick
from chat_models import EOS, open_llm, write_folder
from published_files import MISTRAL_FILE, hub_folder, packaged
from scripted import assert_valid, noise, open_for, says, script

SCALE = int(os.environ.get("WICK_SCHEMA_ROUNDS", "1"))
ENDINGS = ['"', "}", "]", ",", '"}', '",', "\\", "e", "-", "."]


def rounds(count):
    return settings(
        max_examples=count * SCALE,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


@pytest.fixture(scope="module")
def speaker(tmp_path_factory):
    @functools.cache
    def open_speaker(name):
        if name == "bytes":
            return open_llm(write_folder(tmp_path_factory.mktemp("bytes"))), EOS
        if name == "smollm2":
            return open_for(wick.Tokenizer(hub_folder("HuggingFaceTB/SmolLM2-135M-Instruct"))), 2
        return open_for(wick.Tokenizer(packaged(MISTRAL_FILE).read_bytes())), 2

    return open_speaker


def check_replies(llm, end, schema, seed):
    favoured = [
        end,
        *(llm.tokenizer.encode(f"\n{x}", add_special_tokens=False)[-1] for x in ENDINGS),
    ]
    for temperature in 0, 1:
        hook = noise(seed + temperature, favoured)
        try:
            answer = llm.generate(
                [1],
                schema=schema,
                logits_hook=hook,
                temperature=temperature,
                seed=seed,
                max_tokens=90,
            )
        except wick.Error as refusal:
            # The last is for a set that is combined with a tuple or a constant.
            assert any(x in str(refusal) for x in ("cannot be met", '"oneOf"', '"uniqueItems"'))
            return
        answer.read()  # raises at a dead end
        if answer.end == "model":
            assert_valid(answer.text, schema)


@pytest.mark.parametrize(("name", "count"), [("bytes", 400), ("smollm2", 60), ("mistral", 60)])
def test_a_reply_that_ends_by_itself_is_valid(speaker, name, count):
    @rounds(count)
    @given(random_schemas.schemas, st.integers(0, 2**32))
    def check(schema, seed):
        check_replies(*speaker(name), schema, seed)

    check()


@rounds(300)
@given(random_schemas.sets | random_schemas.dictionaries, st.integers(0, 2**32))
def test_a_model_that_repeats_itself_can_still_end_a_set_or_a_dictionary(speaker, schema, seed):
    llm, end = speaker("bytes")
    check_replies(llm, end, schema, seed)
    liking = np.random.default_rng(seed).random(llm.tokenizer.vocab_size, np.float32)
    liking[[*b'",']] += 1

    def hook(_, logits):
        logits[: len(liking)] = liking

    try:
        answer = llm.generate([1], schema=schema, logits_hook=hook, max_tokens=90)
    except wick.Error as refusal:
        assert "cannot be met" in str(refusal)
        return
    answer.read()
    if answer.end == "model":
        assert_valid(answer.text, schema)


@rounds(300)
@given(random_schemas.numeric, st.integers(0, 2**32))
def test_numbers_stay_within_bounds_and_can_always_end(speaker, schema, seed):
    check_replies(*speaker("bytes"), schema, seed)


@rounds(400)
@given(random_schemas.numeric, random_schemas.numbers)
def test_a_number_can_be_said_just_if_it_is_valid(speaker, schema, number):
    llm, end = speaker("bytes")
    try:
        is_said = says(llm, [*repr(number).encode(), end], schema=schema)
    except wick.Error:
        is_said = False
    is_valid = jsonschema.Draft202012Validator(schema).is_valid(number)
    is_usual = isinstance(number, int) or (
        schema["type"] == "number" and "e" not in repr(number) and repr(number) != "-0.0"
    )
    assert is_said == is_valid or (is_valid and not is_usual)


@pytest.mark.parametrize("most", [3, 9, 500])
@pytest.mark.parametrize("pattern", ["^[a-zé ]{2,200}$", "^[a-z]{0,4}$", r"^[a-z]{1,5}\d$", ""])
def test_the_whole_mask_agrees_with_the_check_of_one_token(speaker, pattern, most):
    llm, _ = speaker("smollm2")
    schema = {"type": "string", "pattern": pattern, "maxLength": most}
    opening = [llm.tokenizer.token_to_id(name) for name in '"a']
    for token in range(17, llm.tokenizer.vocab_size, 397):
        ids = [*opening, token]
        greedy = llm.generate([1], schema=schema, logits_hook=script(ids), max_tokens=3)
        greedy.read()
        assert says(llm, ids, schema=schema) == (greedy.tokens == ids), token


@pytest.mark.parametrize("key", [{"maxLength": 3}, {"pattern": "^[a-z]{1,3}$"}, {}])
def test_the_whole_mask_knows_what_has_come(speaker, key):
    llm, end = speaker("smollm2")
    for schema, form in [
        ({"items": {"type": "string", **key}, "uniqueItems": True}, '["the","%s"]'),
        ({"propertyNames": key}, '{"the":1,"%s":1}'),
    ]:
        for word in "the", "and", "th":
            ids = llm.tokenizer.encode(form % word, add_special_tokens=False)
            assert says(llm, [*ids, end], schema=schema) == (word != "the")


def describe(value):
    if isinstance(value, dict):
        properties = {name: describe(part) for name, part in value.items()}
        return {"type": "object", "properties": properties, "required": list(value)[::2]}
    if isinstance(value, list):
        return {"type": "array", "items": {"anyOf": [False, *map(describe, value)]}}
    if isinstance(value, str):
        return {"type": "string", "minLength": len(value), "maxLength": len(value)}
    return {"type": ["number", "boolean", "null"]}


@pytest.mark.parametrize("name", ["bytes", "smollm2", "mistral"])
def test_a_valid_document_can_be_said_token_by_token(speaker, name):
    llm, end = speaker(name)
    layouts = [{}, {"indent": 2}, {"indent": "\t"}, {"separators": (",", ":")}]

    @rounds(60)
    @given(random_schemas.values, st.sampled_from(layouts), st.booleans())
    def check(value, layout, is_ascii):
        text = json.dumps(value, ensure_ascii=is_ascii, **layout).replace("-0.0", "0.0")
        ids = llm.tokenizer.encode(text, add_special_tokens=False)
        if llm.tokenizer.decode(ids) != text:  # the vocabulary lacks a byte
            return
        value = json.loads(text)
        for schema in {}, describe(value):
            assert says(llm, [*ids, end], schema=schema), (text, schema)

    check()


@rounds(300)
@given(random_schemas.schemas, random_schemas.scalars)
def test_a_schema_that_something_meets_is_not_refused(speaker, schema, value):
    if isinstance(value, float | str) or not jsonschema.Draft202012Validator(schema).is_valid(
        value
    ):
        return
    try:
        speaker("bytes")[0].generate([1], schema=schema)
    except wick.Error as refusal:
        assert '"oneOf"' in str(refusal)
