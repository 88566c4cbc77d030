"""wick.Tokenizer against the tokenizers package: frames, truncation, padding, and bad input."""

import itertools
import json
import pickle
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tokenizers
import torch

import toy_models
import wick
from published_files import hub_folder
from sample_texts import TEXTS

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MODELS = [MINILM, "FacebookAI/roberta-base", "google-t5/t5-small", "openai-community/gpt2"]


def reference(folder):
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.encode_special_tokens = True
    return tokenizer


def assert_same(batch, encodings):
    assert batch.ids.tolist() == [x.ids for x in encodings]
    assert batch.mask.tolist() == [x.attention_mask for x in encodings]
    assert batch.type_ids.tolist() == [x.type_ids for x in encodings]


@pytest.fixture
def framed(tmp_path):
    """A folder whose tokenizer has a token for each byte, and frames them as BERT's does."""
    toy_models.write_tokenizer(tmp_path)
    tokenizer = reference(tmp_path)
    tokenizer.post_processor = tokenizers.processors.BertProcessing(
        ("<|im_end|>", toy_models.TURN_END), ("<|im_start|>", toy_models.TURN_START)
    )
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return tmp_path


@pytest.mark.parametrize("model", MODELS)
def test_the_defaults_are_those_of_the_package(model):
    ours, theirs = wick.Tokenizer(hub_folder(model)), reference(hub_folder(model))
    assert ours.vocab_size == theirs.get_vocab_size()
    for text, pair in zip(TEXTS * 2, [None] * len(TEXTS) + TEXTS[::-1], strict=True):
        for is_framed in (True, False):
            wanted = theirs.encode(text, pair, add_special_tokens=is_framed)
            assert ours.encode(text, pair, add_special_tokens=is_framed) == wanted.ids
            row = text if pair is None else (text, pair)
            assert_same(ours.encode_batch([row], add_special_tokens=is_framed), [wanted])
        ids = ours.encode(text, pair)
        assert ours.decode(ids) == theirs.decode(ids)
        assert ours.decode(ids, skip_special_tokens=False) == theirs.decode(ids, False)
    names = [theirs.id_to_token(i) for i in range(0, ours.vocab_size + 500, 499)]
    assert [ours.id_to_token(499 * i) for i in range(len(names))] == names
    assert all(ours.token_to_id(x) == theirs.token_to_id(x) for x in [*filter(None, names), "a b"])


@pytest.mark.parametrize("strategy", ["longest_first", "only_first", "only_second"])
@pytest.mark.parametrize("side", ["right", "left"])
def test_truncation_as_asked_and_as_stored(framed, strategy, side):
    asked, theirs = wick.Tokenizer(framed), reference(framed)
    for length in (3, 4, 7, 8):
        theirs.enable_truncation(length, strategy=strategy, direction=side)
        stored = wick.Tokenizer(theirs.to_str().encode())
        options = {"max_length": length, "truncation": strategy, "truncation_side": side}
        for a, b in itertools.product(range(11), [None, *range(11)]):
            texts = "abcdefghij"[:a], None if b is None else "0123456789"[:b]
            try:
                wanted = theirs.encode(*texts).ids
            except Exception:
                with pytest.raises(wick.Error, match=r"only the \w+ text may be truncated"):
                    asked.encode(*texts, **options)
            else:
                assert asked.encode(*texts, **options) == stored.encode(*texts) == wanted


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize(("length", "multiple"), [(None, None), (None, 8), (21, None), (21, 4)])
def test_padding_as_asked_and_as_stored(framed, side, length, multiple):
    texts, theirs = ["", "one", ("a pair", "of two"), "é"], reference(framed)
    padding = {"direction": side, "pad_id": 33, "length": length, "pad_to_multiple_of": multiple}
    theirs.enable_padding(**padding)
    batch = wick.Tokenizer(framed).encode_batch(
        iter(texts),
        padding="max_length" if length else "longest",
        max_length=length,
        padding_side=side,
        pad_to_multiple_of=multiple,
        pad_token="!",
        dtype=np.int32,
    )
    assert_same(batch, theirs.encode_batch(texts))
    assert all(x.dtype == np.int32 and x.flags.writeable for x in batch)
    theirs.enable_padding(**padding, pad_type_id=5)
    stored = wick.Tokenizer(theirs.to_str().encode())
    assert_same(stored.encode_batch(texts), theirs.encode_batch(texts))
    assert stored.encode("one") == theirs.encode("one").ids
    assert len(stored.encode("one", padding=False)) == 5


def test_options_come_before_what_is_stored(framed):
    theirs = reference(framed)
    theirs.enable_truncation(8)
    theirs.enable_padding(length=8)
    theirs.save(str(framed / "tokenizer.json"))
    (framed / "tokenizer_config.json").write_text(json.dumps({"model_max_length": 12}))
    encode, long = wick.Tokenizer(framed).encode, "a" * 20
    assert [len(encode(long, truncation=x)) for x in (None, True, False)] == [8, 12, 22]
    assert [len(encode("a", padding=x)) for x in (None, "max_length", True)] == [8, 12, 3]
    assert [len(encode(text, max_length=5)) for text in ("a", long)] == [5, 5]


def test_a_batch_is_padded_even_without_a_pad_token(framed):
    tokenizer = wick.Tokenizer(framed)
    batch = tokenizer.encode_batch(["ab", ""], add_special_tokens=False)
    assert (batch.ids.tolist(), batch.ids.dtype) == ([[97, 98], [256, 256]], np.int64)
    assert tokenizer.encode_batch([]).mask.shape == (0, 0)


def test_control_tokens_stay_text_unless_asked_for(framed):
    encode = wick.Tokenizer(framed).encode
    assert encode("<|im_end|>", "<|im_end|>") == [257, *b"<|im_end|>", 258, *b"<|im_end|>", 258]
    assert encode("a<|im_end|>", control_tokens=True) == [257, 97, 258, 258]


def test_ids_come_in_any_sequence(framed):
    decode, ids = wick.Tokenizer(framed).decode, [257, 97, 0, 98]
    kinds = [tuple, iter, np.array, torch.tensor, lambda x: list(np.array(x, np.uint16))]
    assert {decode(kind(ids)) for kind in kinds} == {"a\0b"}
    assert decode([]) == ""


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda t: t.encode("ab\ud800"), wick.Error, "the text has a lone surrogate at index 2"),
        (lambda t: t.encode_batch(["a", ("b", "\udfff")]), wick.Error, "pair 1 has a lone"),
        (lambda t: t.encode(b"a"), TypeError, "the text must be a str, not bytes"),
        (lambda t: t.encode("a", False), TypeError, "the pair must be a str, not bool"),
        (lambda t: t.encode_batch("ab"), TypeError, "takes a list of texts"),
        (lambda t: t.encode_batch(["a", None]), TypeError, "text 1 must be a str, not NoneType"),
        (lambda t: t.encode_batch(["a"], dtype=float), wick.Error, "must be int64 or int32"),
        (lambda t: t.encode_batch(["a", ""], padding=False), wick.Error, "needs padding"),
        (lambda t: t.encode("a", max_len=3), TypeError, "no option 'max_len'"),
        (lambda t: t.encode("a", padding="most"), wick.Error, "padding is 'most', but must"),
        (lambda t: t.encode("a", max_length=0), wick.Error, "max_length is 0"),
        (lambda t: t.encode("a", max_length=1), wick.Error, "no room for the 2 special tokens"),
        (lambda t: t.encode("a", truncation=True), wick.Error, "give max_length"),
        (lambda t: t.encode("a", padding=True, pad_token="ab"), wick.Error, '"ab" is not in'),
        (lambda t: t.encode("a", pad_to_multiple_of=2**40), wick.Error, "above the limit"),
        (lambda t: t.encode_batch([""] * 17, pad_to_multiple_of=2**24), wick.Error, "17 by"),
        (
            lambda t: t.encode_batch(["a", "abc"], max_length=4, truncation=False),
            wick.Error,
            "text 1: the text has 5 tokens, but at most 4 fit",
        ),
        (lambda t: t.decode([1, 259]), wick.Error, "259 at index 1 is outside the vocabulary"),
        (lambda t: t.decode([-100]), wick.Error, "id -100 at index 0"),
        (lambda t: t.decode([2**32 + 97]), wick.Error, "id 4294967393 is outside"),
        (lambda t: t.decode([1.0]), TypeError, "flat list of integer ids"),
        (lambda t: t.decode(np.ones((1, 2), int)), TypeError, "flat list of integer ids"),
        (lambda t: t.decode("ab"), TypeError, "list of ids, not str"),
        (lambda t: t.decode(97), TypeError, "list of ids, not int"),
        (lambda t: wick.Tokenizer(None), TypeError, "not from NoneType"),
        (lambda t: wick.Tokenizer("no/such/folder"), wick.Error, "no/such/folder"),
    ],
)
def test_bad_input(framed, call, kind, message):
    with pytest.raises(kind, match=message):
        call(wick.Tokenizer(framed))


def test_a_pickle_opens_anywhere_but_not_with_changed_files(framed, monkeypatch):
    monkeypatch.chdir(framed)
    sources = [".", "tokenizer.json", (framed / "tokenizer.json").read_bytes()]
    pickles = [pickle.dumps(wick.Tokenizer(source)) for source in sources]
    monkeypatch.chdir(framed.parent)
    assert [pickle.loads(x).encode("a") for x in pickles] == [[257, 97, 258]] * 3
    (framed / "tokenizer_config.json").write_text("{}")
    with pytest.raises(wick.Error, match=r"tokenizer_config\.json has changed since"):
        pickle.loads(pickles[0])


def test_conversations_share_a_tokenizer_and_keep_it_alive(tmp_path):
    folder = shutil.copytree(toy_models.path("start").parent, tmp_path / "model")
    tokenizer = wick.Tokenizer(folder)
    llms = [wick.LLM(toy_models.path("start"), tokenizer) for _ in range(2)]
    assert llms[0].tokenizer is tokenizer
    del tokenizer, llms[0]
    shutil.rmtree(folder)
    llms[0].generate("Hello")
    assert llms[0].tokens == [*b"Hello"]


def test_threads_share_a_tokenizer(framed):
    tokenizer, texts = wick.Tokenizer(framed), [text * 100 for text in TEXTS]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: tokenizer.decode(tokenizer.encode(text)), texts)) == texts


def test_other_threads_run_during_a_long_call(framed):
    tokenizer, ticks = wick.Tokenizer(framed), 0
    worker = threading.Thread(target=tokenizer.encode, args=["a few words " * 400_000])
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        ticks += 1
    assert ticks > 10
