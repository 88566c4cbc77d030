"""Small tokenizers of the shapes that real models have, trained on the spot."""

import base64
import functools
import io
import json

import sentencepiece
import tokenizers
from sentencepiece import sentencepiece_model_pb2
from tokenizers import AddedToken, Regex, decoders, models, processors, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

from sample_texts import CORPUS

MARK = "\u2581"
SHORT_FORMS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LLAMA3 = (
    SHORT_FORMS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
PHI4_MINI = (
    rf"[^\r\n\p{{L}}\p{{N}}]?{UPPER}*{LOWER}+{SHORT_FORMS}?"
    rf"|[^\r\n\p{{L}}\p{{N}}]?{UPPER}+{LOWER}*{SHORT_FORMS}?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
DEEPSEEK3 = [
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
    r"| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
]
DEEPSEEK2 = ["[\r\n]", r"\s?[A-Za-zµÀ-Ö]+", r"\s?[!-/:-~]+", r"\s+$", "[\u0800-\u9fa5]+"]
CHATML = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
PHI = ["<|endoftext|>", "<|system|>", "<|user|>", "<|assistant|>", "<|end|>"]
HEADERS = ["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
BYTES = pre.ByteLevel(add_prefix_space=False, use_regex=False)


@functools.cache
def learned(is_byte_level):
    """Merges that cross words, so that a wrong split gives other ids."""
    tokenizer = tokenizers.Tokenizer(models.BPE())
    if is_byte_level:
        tokenizer.pre_tokenizer = BYTES
    else:
        tokenizer.normalizer = norm.Replace(" ", MARK)
    alphabet = pre.ByteLevel.alphabet() if is_byte_level else []
    trainer = trainers.BpeTrainer(
        vocab_size=1100, initial_alphabet=alphabet, max_token_length=8, show_progress=False
    )
    tokenizer.train_from_iterator([*CORPUS, *["<s>", "\n\n \n", " " * 8, "a" * 8] * 40], trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return list(model["vocab"]), [tuple(merge) for merge in model["merges"]]


def assemble(names, merges, special, added, bos, parts, **options):
    vocab = {name: i for i, name in enumerate(dict.fromkeys(names))}
    tokenizer = tokenizers.Tokenizer(models.BPE(vocab, merges, **options))
    for name, part in parts.items():
        setattr(tokenizer, name, part)
    tokenizer.add_special_tokens(special)
    tokenizer.add_tokens(added)
    if bos:
        pair = (bos, tokenizer.token_to_id(bos))
        template = processors.TemplateProcessing(single=f"{bos} $A", special_tokens=[pair])
        tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), template])
    return tokenizer


def isolate(*patterns):
    return [pre.Split(Regex(pattern), "isolated") for pattern in patterns]


def byte_level(steps, special=CHATML, added=(), bos=None, whole=False, **parts):
    names, merges = learned(True)
    parts = {
        "pre_tokenizer": pre.Sequence([*steps, BYTES]),
        "decoder": decoders.ByteLevel(),
    } | parts
    merges = merges[::2] if whole else merges  # leaves tokens that no merge makes
    return assemble(names, merges, special, list(added), bos, parts, ignore_merges=whole)


def fallback(special=(), added=(), bos="<s>", strip=1, fuse=True, byte_count=256, **parts):
    names, merges = learned(False)
    names = ["<unk>", *(f"<0x{byte:02X}>" for byte in range(byte_count)), *names]
    steps = [decoders.Replace(MARK, " "), decoders.ByteFallback(), decoders.Fuse()]
    parts = {"decoder": decoders.Sequence(steps + strip * [decoders.Strip(" ", 1, 0)])} | parts
    options = {"unk_token": "<unk>", "fuse_unk": fuse, "byte_fallback": True}
    return assemble(names, merges, ["<unk>", bos, *special], list(added), bos, parts, **options)


def llama2_normalizer():
    return norm.Sequence([norm.Prepend(MARK), norm.Replace(" ", MARK)])


def raw(name, **options):
    return AddedToken(name, normalized=False, **options)


def with_model(kind, **parts):
    """WordPiece or Unigram. The trainers are not repeatable, so the tokens are those of BPE."""
    names = [*dict.fromkeys(["<unk>", "<s>", "</s>", *learned(False)[0]])]
    if kind == "wordpiece":
        names += [f"##{name}" for name in names[3::2]]
        vocab = {name: i for i, name in enumerate(names)}
        model = models.WordPiece(vocab, unk_token="<unk>", max_input_chars_per_word=12)
    else:
        has_bytes = kind == "unigram-bytes"
        names += [f"<0x{byte:02X}>" for byte in range(0xF0 * has_bytes)]
        model = models.Unigram([(x, -1 - i % 7 / 3) for i, x in enumerate(names)], 0, has_bytes)
    tokenizer = tokenizers.Tokenizer(model)
    for name, part in parts.items():
        setattr(tokenizer, name, part)
    tokenizer.add_special_tokens(["<unk>", "<s>", "</s>"])
    tokenizer.add_tokens(["Fluß"])
    return tokenizer


def precompiled(rule):
    model = sentencepiece_model_pb2.ModelProto()
    model.ParseFromString(sentencepiece_file(normalization_rule_name=rule))
    return norm.Precompiled(model.normalizer_spec.precompiled_charsmap)


SHAPES = {
    "bert": lambda: with_model(
        "wordpiece",
        normalizer=norm.BertNormalizer(),
        pre_tokenizer=pre.BertPreTokenizer(),
        post_processor=processors.BertProcessing(("</s>", 2), ("<s>", 1)),
        decoder=decoders.WordPiece(),
    ),
    "wordpiece": lambda: with_model(
        "wordpiece",
        normalizer=norm.Sequence([norm.NFD(), norm.Lowercase(), norm.StripAccents()]),
        pre_tokenizer=pre.Whitespace(),
    ),
    "unigram": lambda: with_model(
        "unigram",
        normalizer=norm.Sequence(
            [precompiled("nmt_nfkc"), norm.Strip(left=False), norm.Replace(Regex(" {2,}"), MARK)]
        ),
        pre_tokenizer=pre.Metaspace(prepend_scheme="first"),
        post_processor=processors.RobertaProcessing(("</s>", 2), ("<s>", 1)),
        decoder=decoders.Metaspace(prepend_scheme="first"),
    ),
    "unigram-bytes": lambda: with_model(
        "unigram-bytes",
        normalizer=norm.Sequence([norm.Nmt(), norm.Strip()]),
        pre_tokenizer=pre.Sequence([pre.Punctuation("contiguous"), pre.CharDelimiterSplit("e")]),
        decoder=decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()]),
    ),
    "llama3": lambda: byte_level(
        isolate(LLAMA3),
        ["<|begin_of_text|>", "<|end_of_text|>", *HEADERS],
        bos="<|begin_of_text|>",
        whole=True,
    ),
    "qwen": lambda: byte_level(
        isolate(LLAMA3.replace("{1,3}", "")),
        added=[raw("<think>"), raw("</think>")],
        normalizer=norm.NFC(),
    ),
    "phi4": lambda: byte_level(
        [pre.Split(Regex(LLAMA3), "removed", invert=True)],
        [raw(name, lstrip=True, rstrip=True) for name in [*CHATML, "<|im_sep|>"]],
    ),
    "phi4-mini": lambda: byte_level(isolate(PHI4_MINI), [raw(name, rstrip=True) for name in PHI]),
    "deepseek3": lambda: byte_level(isolate(*DEEPSEEK3), normalizer=norm.Sequence([])),
    "deepseek2": lambda: byte_level([*isolate(*DEEPSEEK2), pre.Digits(True)]),
    "llama2": lambda: fallback(
        [AddedToken("</s>", normalized=True)], normalizer=llama2_normalizer()
    ),
    "phi3": lambda: fallback(
        [raw(name, rstrip=name != PHI[0]) for name in PHI], normalizer=llama2_normalizer()
    ),
    "mistral": lambda: fallback(
        ["</s>", "[INST]"], pre_tokenizer=pre.Metaspace(prepend_scheme="first", split=False)
    ),
    "gemma": lambda: fallback(
        ["<eos>", "<start_of_turn>", "<end_of_turn>"],
        [raw("\n"), raw("\n\n"), raw(MARK * 2), raw("<b>")],
        bos="<bos>",
        strip=0,
        normalizer=norm.Replace(" ", MARK),
        pre_tokenizer=pre.Split(" ", "merged_with_previous"),
    ),
    "metaspace": lambda: fallback(
        byte_count=0xE8, normalizer=norm.NFKC(), pre_tokenizer=pre.Metaspace(), fuse=False
    ),
    "unknowns": lambda: fallback(
        byte_count=0,
        normalizer=norm.Sequence([norm.NFD(), norm.Replace(Regex(" {2,}"), " ")]),
        pre_tokenizer=pre.Metaspace(),
        decoder=decoders.Metaspace(),
    ),
    "added": lambda: byte_level(
        [],
        added=[
            raw("the", single_word=True),
            AddedToken("\ufb01n", lstrip=True),
            raw("<a>", lstrip=True, rstrip=True),
            raw("<a>b"),
            raw("   "),
        ],
        normalizer=norm.NFKD(),
        pre_tokenizer=pre.Sequence([pre.Digits(False), pre.ByteLevel(), *isolate("[0-9]{2}")]),
    ),
}


@functools.cache
def shape(name):
    return SHAPES[name]().to_str()


def tiktoken_file():
    spelled = {BYTES.pre_tokenize_str(chr(code))[0][0][-1]: code for code in range(0xC0)}
    names = [bytes(spelled.get(c, ord(c) % 256) for c in name) for name in learned(True)[0]]
    return b"".join(b"%s %d\n" % (base64.b64encode(n), r) for r, n in enumerate(names))


def sentencepiece_file(**options):
    file = io.BytesIO()
    defaults = {"model_type": "bpe", "vocab_size": 800, "hard_vocab_limit": False}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS),
        model_writer=file,
        minloglevel=2,
        num_threads=1,
        **defaults | options,
    )
    return file.getvalue()
