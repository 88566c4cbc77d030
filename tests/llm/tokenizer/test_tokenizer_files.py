"""Files as users save them, and those that must be refused."""

import json
import re
import struct

import pytest
from probe import BAD_ARGUMENT, BAD_FILE, IO_ERROR, UNSUPPORTED, Refusal, Tokenizer

from published_files import LLAMA3_FILE, packaged
from sample_texts import TEXTS
from tokenizer_shapes import sentencepiece_file, shape, tiktoken_file

TEXT = "".join(TEXTS)


def refused(status, words, function, *arguments):
    with pytest.raises(Refusal, match=re.escape(words)) as refusal:
        function(*arguments)
    assert refusal.value.status == status


def changed(path, value):
    file = place = json.loads(shape("llama3"))
    *parents, last = path.split(".")
    for parent in parents:
        place = place[parent]
    place[last] = value
    return json.dumps(file)


def split(pattern):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}


def nested(depth):
    return {"type": "Sequence", "normalizers": [nested(depth - 1)]} if depth else {"type": "NFC"}


def test_a_bom_and_crlf_change_nothing(tmp_path):
    folder = tmp_path / "mes modèles"
    folder.mkdir()
    pretty = json.dumps(json.loads(shape("qwen")), indent=1).encode()
    pieces = "\n".join(["[UNK]", "[CLS]", "[SEP]", "a", "##a", "the", ""]).encode()
    ranks = packaged(LLAMA3_FILE).read_bytes()
    for name, file in {
        "vocab.txt": pieces,
        "tokenizer.model": ranks,
        "tokenizer.json": pretty,
    }.items():
        (folder / name).write_bytes(b"\xef\xbb\xbf" + file.replace(b"\n", b"\r\n") + b"\r\n")
        assert Tokenizer(folder).encode(TEXT) == Tokenizer(file).encode(TEXT)


def test_errors_name_the_file(tmp_path):
    refused(IO_ERROR, "holds no tokenizer.json or tokenizer.model", Tokenizer, tmp_path)
    refused(IO_ERROR, "cannot open", Tokenizer, tmp_path / "none.json")
    (tmp_path / "tokenizer.json").write_text(shape("qwen"))
    (tmp_path / "tokenizer_config.json").write_text("{\n,")
    refused(BAD_FILE, "tokenizer_config.json: bad JSON in line 2", Tokenizer, tmp_path)


def test_the_config_may_turn_off_the_bos_of_a_sentencepiece_model(tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(
        sentencepiece_file(normalization_rule_name="identity")
    )
    assert Tokenizer(tmp_path).encode("", framed=True) == [1]
    (tmp_path / "tokenizer_config.json").write_text('{"add_bos_token": false}')
    assert Tokenizer(tmp_path).encode("", framed=True) == []


@pytest.mark.parametrize(
    ("path", "value", "status", "words"),
    [
        ("model.type", "Unigram", BAD_FILE, "needs a list vocab"),
        ("model.type", "WordPiece", BAD_FILE, "max_input_chars_per_word"),
        ("model", {"vocab": {}, "max_input_chars_per_word": 9}, BAD_FILE, "unk_token"),
        ("model", {"vocab": [["a"]]}, BAD_FILE, "token 0 of the vocabulary is not a name and a"),
        ("model", {"vocab": [["a", 0]], "unk_id": 1}, BAD_FILE, "unk_id is not in"),
        ("model", {"vocab": {}}, UNSUPPORTED, "WordLevel tokenizers"),
        ("truncation", {"max_length": -1}, BAD_FILE, "max_length is not a whole number"),
        ("model.dropout", 0.1, UNSUPPORTED, "dropout"),
        ("model.end_of_word_suffix", "</w>", UNSUPPORTED, "end_of_word_suffix"),
        ("normalizer", {"type": "Other"}, UNSUPPORTED, "normalizer Other"),
        (
            "normalizer",
            {"type": "Precompiled", "precompiled_charsmap": "AAAA"},
            BAD_FILE,
            "damaged",
        ),
        ("normalizer", nested(9), UNSUPPORTED, "nests more than 8"),
        ("pre_tokenizer", {"type": "UnicodeScripts"}, UNSUPPORTED, "pre_tokenizer UnicodeScripts"),
        ("pre_tokenizer.pretokenizers", [split("a")] * 33, UNSUPPORTED, "more than 32 steps"),
        ("pre_tokenizer", split("(a"), BAD_FILE, "missing closing parenthesis"),
        ("post_processor", {"type": "Other"}, UNSUPPORTED, "post_processor Other"),
        ("decoder", {"type": "CTC"}, UNSUPPORTED, "decoder CTC"),
        ("model.vocab.huge", 2**40, BAD_FILE, 'id of the token "huge"'),
        ("model.vocab.twin", 5, BAD_FILE, "two tokens have id 5"),
        ("model.merges", ["a b c"], BAD_FILE, "merge 1 is not a pair"),
        ("model.merges", [["a", "none"]], BAD_FILE, "not in the vocabulary"),
        ("added_tokens", [{"content": "<a>"}] * 2, BAD_FILE, "listed twice"),
        ("added_tokens", [{"content": "a" * 4097}], UNSUPPORTED, "at most 4096"),
        ("added_tokens", [], BAD_FILE, "special token's id is not in the vocabulary"),
    ],
)
def test_refused_json(path, value, status, words):
    refused(status, words, Tokenizer, changed(path, value))


@pytest.mark.parametrize(
    "pattern",
    [r"\w", r"\h", r"\p{Han}", r"\xE9", "[a[b]]", "[a&&b]", "a{,2}", "a{1,2}+", "(?m).", "(?i:ss)"],
)
def test_syntax_that_pcre2_reads_otherwise_is_refused(pattern):
    refused(UNSUPPORTED, "the syntax at", Tokenizer, changed("pre_tokenizer", split(pattern)))


def test_other_files():
    ranks, pieces = tiktoken_file(), sentencepiece_file(normalization_rule_name="identity")
    by_word = sentencepiece_file(model_type="word", normalization_rule_name="identity")
    for file, status, words in [
        (b"", BAD_FILE, "empty"),
        (b"hello, world", BAD_FILE, "not a tokenizer.json, a tiktoken file or"),
        (b"version https://git-lfs.github.com/spec/v1\n", BAD_FILE, "Git LFS"),
        (shape("qwen").encode("utf-16"), BAD_FILE, "UTF-16"),
        (struct.pack("<4i", 32000, 1, 2, 27), UNSUPPORTED, "llama2.c"),
        (b'{"config": {}, "vocab": []}', UNSUPPORTED, "Tekken"),
        (b'{"a": 1, "a": 2}', BAD_FILE, "duplicate"),
        (b'{"a": "\xff"}', BAD_FILE, "bad JSON"),
        (b'{"a":' + b"[" * 100_000, BAD_FILE, "depth"),
        (ranks + b"QUJD", BAD_FILE, "not a token in base 64 and a rank"),
        (ranks + b"QUJD 99999999999999999999", BAD_FILE, "none can have rank"),
        (ranks + b"QQ== %d" % ranks.count(b"\n"), BAD_FILE, '"A" is listed twice'),
        (b"QQ== 0\n", BAD_FILE, "no token for the byte 0x00"),
        (pieces[:-3], BAD_FILE, "cut short"),
        (by_word, UNSUPPORTED, "SentencePiece word"),
        (ranks, UNSUPPORTED, "is not Llama 3's or Llama 4's"),
        (b"[UNK]\n[CLS]\n", BAD_FILE, 'sep_token "[SEP]" is not in'),
        (b"[UNK]\n\xff\n", BAD_FILE, "not valid UTF-8"),
    ]:
        refused(status, words, Tokenizer, file)


@pytest.mark.parametrize("text", [b"ab\xff", b"ab\xed\xa0\x80", b"ab\xc0\x80", b"ab\xe2\x96"])
def test_text_must_be_utf8(text):
    refused(BAD_ARGUMENT, "not valid UTF-8: byte 2", Tokenizer(shape("qwen")).encode, text)


@pytest.mark.parametrize(("pattern", "size"), [("(a|aa)+[bc]", 100), ("a*[bc]", 2**20)])
def test_a_pattern_that_takes_more_than_linear_time_is_stopped(pattern, size):
    ours = Tokenizer(changed("pre_tokenizer", split(pattern)))
    refused(BAD_ARGUMENT, "take too long", ours.encode, "a" * size)


def test_a_text_that_grows_without_bound_is_stopped():
    step = {"type": "Replace", "pattern": {"String": "a"}, "content": "a" * 100}
    ours = Tokenizer(changed("normalizer", {"type": "Sequence", "normalizers": [step] * 20}))
    refused(BAD_ARGUMENT, "32 times as long", ours.encode, "a")
