"""What the files beside a tokenizer add to it, against transformers."""

import json
import shutil

import pytest
import transformers
from huggingface_hub import hf_hub_download

import wick
from published_files import BERT, LLAMA3_FILE, MISTRAL_FILE, T5, XLMR, packaged
from sample_texts import TEXTS
from tokenizer_shapes import sentencepiece_file, shape


def entry(content, special=False, **flags):
    plain = {"normalized": False, "lstrip": False, "rstrip": False, "single_word": False}
    return {"content": content, "special": special} | plain | flags


def write(folder, **files):
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


def assert_same(folder, names=(), texts=TEXTS):
    ours, theirs = wick.Tokenizer(folder), transformers.AutoTokenizer.from_pretrained(folder)
    assert ours.vocab_size == len(theirs)
    for text in [*texts, *(f"{x} a {x} b{x}{x.upper()}" for x in names)]:
        ids = theirs.encode(text)
        assert ours.encode(text, control_tokens=True) == ids
        for skips in (True, False):
            assert ours.decode(ids, skips) == theirs.backend_tokenizer.decode(ids, skips)
    batch, wanted = ours.encode_batch([("a", "b")]), theirs("a", "b", return_token_type_ids=True)
    assert batch.ids[0].tolist() == wanted.input_ids
    assert batch.type_ids[0].tolist() == wanted.token_type_ids
    return ours, theirs


NAMES = ["<think>", "<tool>", "new word", "<p>", "<x>", "<image>", "the"]
GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}
LISTED = {
    "90002": entry("new word", normalized=True),
    "90000": entry("<think>", lstrip=True),
    "90001": entry("<tool>", special=True, rstrip=True),
}
CONFIGS = {
    "listed": {
        "tokenizer_config": {"added_tokens_decoder": LISTED, "pad_token": "<p>"},
        "added_tokens": {"<x>": 7},
        "special_tokens_map": {"mask_token": "<image>"},
    },
    "named": {
        "tokenizer_config": {
            "additional_special_tokens": ["<x>", "<tool>"],
            "image_token": "<image>",
            "pad_token": entry("<p>", special=True, lstrip=True) | {"__type": "AddedToken"},
        }
    },
    "older": {
        "tokenizer_config": {"pad_token": "<x>"},
        "added_tokens": {"<think>": 90001, "new word": 90000, "<p>": 90002, "the": 90003},
        "special_tokens_map": {"pad_token": "<p>", "mask_token": entry("<image>", lstrip=True)},
    },
}


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize("kind", ["qwen", "bert", "unigram", "tokenizer.model", "vocab.txt"])
def test_added_tokens(tmp_path, kind, config):
    files, named = CONFIGS[config], GENERIC
    if kind == "tokenizer.model":
        (tmp_path / kind).write_bytes(packaged(MISTRAL_FILE).read_bytes())
        named = {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True}
    elif kind == "vocab.txt":
        shutil.copy(hf_hub_download(BERT, kind), tmp_path)
        named = {"tokenizer_class": "BertTokenizer"}
    else:
        (tmp_path / "tokenizer.json").write_text(shape(kind))
    write(tmp_path, **files | {"tokenizer_config": files["tokenizer_config"] | named})
    # transformers merges runs of spaces otherwise than SentencePiece, which Wick follows.
    texts = [x for x in TEXTS if "  " not in x.replace("\u2581", " ")]
    ours, theirs = assert_same(tmp_path, NAMES, texts)
    assert ours.encode_batch(["", "a b"]).ids[0, -1] == theirs.pad_token_id
    assert theirs.pad_token_id not in ours.encode("<p>")


@pytest.mark.parametrize(
    ("model", "file"),
    [
        (BERT, "vocab.txt"),
        ("google-bert/bert-base-cased", "vocab.txt"),
        ("sentence-transformers/all-mpnet-base-v2", "vocab.txt"),
        (T5, "spiece.model"),
        (XLMR, "sentencepiece.bpe.model"),
    ],
)
def test_a_folder_without_tokenizer_json(tmp_path, model, file):
    for name in (file, "tokenizer_config.json", "config.json"):
        shutil.copy(hf_hub_download(model, name), tmp_path)
    ours, theirs = assert_same(tmp_path, ["[MASK]", "<mask>", "</s>", "<extra_id_3>"])
    assert ours.encode_batch(["", "a b"]).ids[0, -1] == theirs.pad_token_id


def test_a_config_renames_the_reserved_tokens_of_a_tiktoken_file(tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(packaged(LLAMA3_FILE).read_bytes())
    listed = {"128002": entry("<think>"), "128256": entry("<p>", special=True)}
    write(tmp_path, tokenizer_config={"added_tokens_decoder": listed})
    ids = wick.Tokenizer(tmp_path).encode("<think><p><|eot_id|>", control_tokens=True)
    assert ids == [128000, 128002, 128256, 128009]


@pytest.mark.parametrize(
    ("file", "files", "words"),
    [
        ("spiece.model", {"config": {"model_type": "albert"}}, 'what "albert" makes'),
        ("sentencepiece.bpe.model", {}, "put the model's config.json beside it"),
        ("vocab.txt", {"config": {"tokenizer_class": "BertJapaneseTokenizer"}}, "BertJapanese"),
        ("spiece.model", {"added_tokens": {"<a>": "1"}}, 'added_tokens.json: the token "<a>"'),
        ("spiece.model", {"special_tokens_map": []}, "special_tokens_map.json: it is not a JSON"),
        ("spiece.model", {"tokenizer_config": {"added_tokens_decoder": {"1": 2}}}, '"1" in added'),
    ],
)
def test_refusals(tmp_path, file, files, words):
    unigram = sentencepiece_file(model_type="unigram", normalization_rule_name="identity")
    (tmp_path / file).write_bytes(b"[UNK]\n" if file == "vocab.txt" else unigram)
    write(tmp_path, **files)
    with pytest.raises(wick.Error, match=words):
        wick.Tokenizer(tmp_path)


def test_what_is_not_needed_may_be_odd(tmp_path):
    file = json.loads(shape("llama3"))
    template = file["post_processor"]["processors"][1]
    template["pair"] = template["single"]
    write(tmp_path, tokenizer=file, config={"limit": float("inf")})
    ours = wick.Tokenizer(tmp_path)
    assert ours.encode("a") == wick.Tokenizer(shape("llama3").encode()).encode("a")
    with pytest.raises(wick.Error, match="template for pairs does not hold each text"):
        ours.encode("a", "b")
