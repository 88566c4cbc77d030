"""The tokenizers of BERT, MiniLM, XLM-R, T5, RoBERTa and Whisper against the tokenizers package."""

import functools
import random

import pytest
import tokenizers
from tokenizers import Regex, decoders, models
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

import wick
from published_files import ENCODERS, hub_folder
from sample_texts import TEXTS, all_characters, on_all_texts
from tokenizer_shapes import SHAPES, precompiled, shape

WHOLE = {"truncation": False, "padding": False}


@functools.lru_cache(1)
def pair(name):
    folder = hub_folder(ENCODERS[name])
    theirs = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    theirs.no_padding()
    theirs.no_truncation()
    return wick.Tokenizer(folder), theirs


@pytest.fixture(scope="module", params=ENCODERS)
def both(request):
    return pair(request.param)


def assert_same_ids(ours, theirs, text):
    wanted = theirs.encode_batch_fast([text])[0].ids
    assert ours.encode(text, control_tokens=True, **WHOLE) == wanted
    return wanted


def assert_same_text(ours, theirs, ids):
    for skips in (True, False):
        assert ours.decode(ids, skips) == theirs.decode(ids, skips)


def test_ids_and_text(both):
    ours, theirs = both
    added = theirs.get_added_tokens_decoder()
    names = [token.content for token in added.values()]
    framing = set(theirs.encode("").ids) | {ours.token_to_id(x) for x in ("<pad>", "[MASK]")}
    assert ours.vocab_size == theirs.get_vocab_size()

    def check(text):
        assert_same_text(ours, theirs, assert_same_ids(ours, theirs, text))
        assert not framing & set(ours.encode(text, add_special_tokens=False, **WHOLE))

    on_all_texts(check, names[:4] + names[-2:])


def test_pairs(both):
    ours, theirs = both
    for texts in zip(TEXTS, reversed(TEXTS), strict=True):
        batch, wanted = ours.encode_batch([texts], **WHOLE), theirs.encode(*texts)
        assert (batch.ids[0].tolist(), batch.type_ids[0].tolist()) == (wanted.ids, wanted.type_ids)


def test_every_character(both):
    characters = random.Random(0).sample(all_characters(), len(all_characters()))
    assert_same_ids(*both, "".join(c + [" ", "a ", " e"][i % 3] for i, c in enumerate(characters)))


def test_cuts_whose_scores_differ_only_by_rounding(both):
    runs = (f"{a}{b * count}" for a in "1a(" for b in "0.-w!z" for count in range(2, 24))
    assert_same_ids(*both, " ".join(runs))


def test_any_ids_decode_alike(both):
    ours, theirs = both
    assert_same_text(ours, theirs, random.Random(0).sample(range(ours.vocab_size), 25_000))


@pytest.mark.parametrize("unit", ["a", " ", "e\u0301", "\u0301\u0323", "\U0001f1f3"])
def test_a_long_run(both, unit):
    """Quadratic time would not end."""
    ours, theirs = both
    ids = ours.encode(unit * (2**19 // len(unit.encode())), **WHOLE)
    assert set(ids[len(ids) // 2 :][:1]) <= set(theirs.encode(unit * 1024).ids)


@pytest.mark.parametrize("name", SHAPES)
def test_each_decoder_on_any_ids(name):
    ours, theirs = wick.Tokenizer(shape(name).encode()), tokenizers.Tokenizer.from_str(shape(name))
    draw, count = random.Random(0), ours.vocab_size
    pool = [*range(count), *list(theirs.get_added_tokens_decoder()) * 30]
    for _ in range(500):
        assert_same_text(ours, theirs, draw.choices(pool, k=draw.randrange(6)))


def spelling(normalizer=None, pre_tokenizer=None):
    """Its ids are the bytes of each word, and tell the first from the others."""
    names = sorted(pre.ByteLevel.alphabet())
    vocab = {name: i for i, name in enumerate(["??", *names, *(f"##{x}" for x in names)])}
    theirs = tokenizers.Tokenizer(models.WordPiece(vocab, unk_token="??"))
    spell = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    theirs.normalizer = normalizer
    theirs.pre_tokenizer = pre.Sequence([pre.Split("|", "removed"), *(pre_tokenizer or []), spell])
    theirs.decoder = decoders.WordPiece()
    return wick.Tokenizer(theirs.to_str().encode()), theirs


STEPS = {
    "bert": lambda: spelling(norm.BertNormalizer(), [pre.BertPreTokenizer()]),
    "marks": lambda: spelling(norm.Sequence([norm.Nmt(), norm.StripAccents(), norm.Lowercase()])),
    "nfkc": lambda: spelling(norm.NFKC(), [pre.Digits()]),
    "nfc": lambda: spelling(norm.NFC(), [pre.Whitespace()]),
    "precompiled": lambda: spelling(precompiled("nmt_nfkc")),
    "categories": lambda: spelling(
        None, [pre.Split(Regex(r"\p{Lu}+|\p{L}+|[\p{M}\p{P}]+|\d+|\P{S}"), "isolated")]
    ),
}


@pytest.mark.parametrize("name", STEPS)
def test_a_step_on_every_character(name):
    """Also those that the versions of Unicode here and in that package disagree on."""
    contexts = (f"a{c}\u0334|\xaa{c}|\u2003\u0301{c}" for c in all_characters())
    assert_same_ids(*STEPS[name](), "|".join(contexts))
