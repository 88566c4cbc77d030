"""Ids and text against the tokenizers, tiktoken and sentencepiece packages."""

import base64
import functools
import itertools
import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sentencepiece
import tiktoken
import tokenizers
from huggingface_hub import hf_hub_download
from probe import Tokenizer
from tokenizers import Regex
from tokenizers import pre_tokenizers as pre

from published_files import LLAMA3_FILE, LLAMA4_FILE, MISTRAL_FILE, T5, hub_folder, packaged
from sample_texts import TEXTS, all_characters, on_all_texts
from tokenizer_shapes import (
    LLAMA3,
    MARK,
    PHI4_MINI,
    SHAPES,
    byte_level,
    sentencepiece_file,
    shape,
)

REAL = ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"]


@functools.cache
def pair(name):
    file = (hub_folder(name) / "tokenizer.json").read_text() if name in REAL else shape(name)
    return Tokenizer(file), tokenizers.Tokenizer.from_str(file)


def expected(theirs, text, framed=False, control=False):
    theirs.encode_special_tokens = not control
    return theirs.encode(text, add_special_tokens=framed).ids


@pytest.mark.parametrize("name", [*REAL, *SHAPES])
def test_tokenizer_json(name):
    ours, theirs = pair(name)
    added = theirs.get_added_tokens_decoder()
    special = {i for i, token in added.items() if token.special and token.content != "<unk>"}
    assert ours.facts.vocabulary_size == theirs.get_vocab_size()

    def check(text):
        wanted = expected(theirs, text, framed=True, control=True)
        assert ours.encode(text, framed=True, control=True) == wanted
        plain, wanted = ours.encode(text), expected(theirs, text)
        assert not special & set(plain)
        if not special & set(wanted) and "<unk>" not in text:  # which their models may make
            assert plain == wanted
        assert ours.decode(plain) == theirs.decode(plain)

    on_all_texts(check, [token.content for token in added.values()][:8])


@pytest.mark.parametrize("name", ["qwen", "deepseek3", "phi4-mini", "metaspace", "added"])
def test_every_character(name):
    ours, theirs = pair(name)
    characters = random.Random(0).sample(all_characters(), len(all_characters()))
    text = "".join(c + ["", "", " ", "the", "1"][i % 5] for i, c in enumerate(characters))
    assert ours.encode(text) == expected(theirs, text)


def test_a_control_token_that_merges_would_make_stays_text():
    ours, theirs = pair("mistral")
    bos = theirs.token_to_id("<s>")
    assert bos in expected(theirs, "x<s>")
    assert bos not in ours.encode("x<s>")
    assert ours.decode(ours.encode("x<s>")) == "x<s>"


def test_merges_may_be_strings():
    file = json.loads(shape("qwen"))
    assert isinstance(file["model"]["merges"][0], list)
    file["model"]["merges"] = [" ".join(merge) for merge in file["model"]["merges"]]
    assert Tokenizer(json.dumps(file)).encode("".join(TEXTS)) == pair("qwen")[0].encode(
        "".join(TEXTS)
    )


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize(
    "behavior", ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
)
def test_split_behaviors(behavior, invert):
    for pattern in [
        " ",
        "he",
        Regex(r"[^\S\n]|^.|\d$"),
        Regex(r"e*"),
        Regex(r"(?<=a)\x61|\u00e9\z"),
    ]:
        theirs = byte_level([pre.Split(pattern, behavior, invert)])
        ours = Tokenizer(theirs.to_str())
        for text in TEXTS:
            assert ours.encode(text) == expected(theirs, text)


LLAMA3_CONTROLS = {"<|eot_id|>": 9, "<|reserved_special_token_246|>": 255}
LLAMA4_CONTROLS = {"<|eot|>": 8, "<|image_start|>": 80, "<|patch|>": 92}
LLAMA4_CONTROLS |= {"<|reasoning_thinking_end|>": 1143, "<|reserved_special_token_903|>": 2047}


@pytest.mark.parametrize(
    ("path", "pattern", "offsets"),
    [(LLAMA3_FILE, LLAMA3, LLAMA3_CONTROLS), (LLAMA4_FILE, PHI4_MINI, LLAMA4_CONTROLS)],
    ids=["llama3", "llama4"],
)
def test_tiktoken(path, pattern, offsets):
    file = packaged(path).read_bytes()
    ranks = {base64.b64decode(word): int(n) for word, n in map(bytes.split, file.splitlines())}
    special = {name: len(ranks) + offset for name, offset in offsets.items()}
    theirs = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special)
    ours = Tokenizer(file)
    assert (ours.facts.bos, ours.facts.eos) == (len(ranks), len(ranks) + 1)
    assert ours.facts.vocabulary_size == theirs.n_vocab

    def check(text):
        assert ours.encode(text) == theirs.encode_ordinary(text)
        ids = ours.encode(text, framed=True, control=True)
        assert ids == [len(ranks), *theirs.encode(text, allowed_special="all")]
        assert ours.decode(ids[1:], control=True) == text

    on_all_texts(check, list(special))


LLAMA2 = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
SENTENCEPIECE = {
    "llama2": LLAMA2 | {"byte_fallback": True, "allow_whitespace_only_pieces": True},
    "gemma": LLAMA2
    | {
        "byte_fallback": True,
        "add_dummy_prefix": False,
        "user_defined_symbols": ["<b>", "<b>b", "\n", MARK * 2],
        "control_symbols": ["<c>"],
    },
    "nfkc": {"user_defined_symbols": ["\ufb01n"], "split_by_whitespace": False},
    "suffix": {"treat_whitespace_as_suffix": True, "normalization_rule_name": "identity"},
    "unigram": {"model_type": "unigram", "user_defined_symbols": ["<b>"]},
    "unigram-bytes": LLAMA2 | {"model_type": "unigram", "byte_fallback": True},
}


@pytest.mark.parametrize("name", [*SENTENCEPIECE, "mistral"])
def test_sentencepiece(name):
    options = SENTENCEPIECE.get(name)
    file = sentencepiece_file(**options) if options else packaged(MISTRAL_FILE).read_bytes()
    ours, theirs = Tokenizer(file), sentencepiece.SentencePieceProcessor(model_proto=file)
    assert (ours.facts.bos, ours.facts.eos) == (theirs.bos_id(), theirs.eos_id())
    assert ours.facts.vocabulary_size == theirs.vocab_size()
    assert ours.encode("a</s>b", control=True) == [*theirs.encode("a"), 2, *theirs.encode("b")]

    def check(text):
        ids = ours.encode(text, framed=True)
        assert ids == theirs.encode(text, add_bos=True)
        known = [token for token in ids if token != theirs.unk_id()]
        assert ours.decode(known) == theirs.decode(known)

    on_all_texts(check, ["<s>", "<c>", "<b>b", "<0x41>", "\ufb01n"])


def test_sentencepiece_breaks_ties_as_floats_also_in_a_long_text():
    file = Path(hf_hub_download(T5, "spiece.model")).read_bytes()
    ours, theirs = Tokenizer(file), sentencepiece.SentencePieceProcessor(model_proto=file)
    for text in ["\u024f\u0579 xxx \u04d6xxx", "".join(TEXTS) * 60]:
        assert ours.encode(text) == theirs.encode(text)


def test_streaming_holds_back_parts_of_characters_and_replaces_what_is_none():
    ours, theirs = pair("llama2")
    ids = [theirs.token_to_id(f"<0x{byte:02X}>") for byte in range(256)]
    assert list(ours.stream(ids[byte] for byte in "😀".encode())) == ["", "", "", "😀", ""]
    edges = b"A\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff"
    data = bytes(random.Random(0).choices(edges, k=8000)) + b"\xf0\x9f"
    assert ours.decode(ids[byte] for byte in data) == data.decode(errors="replace")
    assert ours.decode([-1, ours.facts.vocabulary_size]) == ""


def test_only_the_start_of_a_text_loses_its_space():
    ours, _ = pair("llama2")
    ids = ours.encode("The log", framed=True)
    assert (ours.decode(ids), ours.decode(ids, start=False)) == ("The log", " The log")
    assert ours.decode(ids, control=True) == "<s> The log"


@pytest.mark.parametrize("unit", ["a", " ", "\n ", "灯", "\u0301\u0323"])
def test_a_megabyte_of_one_word(unit):
    """Quadratic time would not end. The ids of so regular a text repeat, but for its ends."""
    for ours, theirs in [pair("qwen"), pair("mistral")]:
        count = 2**20 // len(unit.encode()) // 1024 * 1024
        ids, short = ours.encode(unit * count), expected(theirs, unit * 1024)
        assert (ids[:20], ids[-20:]) == (short[:20], short[-20:])
        assert len(ids) == pytest.approx(len(short) * count / 1024, rel=0.03)


def test_a_long_word_is_merged_in_windows_as_if_whole():
    ours, theirs = pair(REAL[0])
    for letters in ["ab", "etaoinshrdlu", "-=", " \n"]:
        word = "".join(random.Random(0).choices(letters, k=20_000))
        assert ours.encode(word) == expected(theirs, word)


@pytest.mark.parametrize("count", [3000, 3001])
def test_the_end_of_a_long_word_may_decide_its_start(count):
    """Each pair ranks before the one on its left, so no window gives the right tokens."""
    letters = [chr(0x4E00 + i) for i in range(count)]
    merges = list(itertools.pairwise(letters))[::-1]
    vocab = {name: i for i, name in enumerate(letters + list(map("".join, merges)))}
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, merges))
    word = "".join(letters)
    assert Tokenizer(theirs.to_str()).encode(word) == expected(theirs, word)


def test_threads_share_a_tokenizer():
    ours, theirs = pair(REAL[0])
    text = "".join(TEXTS) * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ours.encode, [text] * 8)) == [expected(theirs, text)] * 8
