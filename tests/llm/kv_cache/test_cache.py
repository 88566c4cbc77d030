"""Reusing, rewinding, saving and restoring the cache."""

import random
import resource
import signal
import struct

import numpy as np
import pytest
import torch

import harness
import toy_models
import wick
from toy_models import CONTEXT, RING, Decoder, open_llm

KINDS = ["start", "positions", "static", "ring", "recurrent", "counter", "no_cache", "pair"]
HEADER = struct.Struct("<8s8Q")


def run(llm, prompt, count=4):
    answer = llm.generate(list(prompt), max_tokens=count, ignore_end=True)
    answer.read()
    return answer


@pytest.mark.parametrize("kind", KINDS)
def test_any_history_gives_the_answers_of_a_fresh_start(kind, tmp_path):
    llm, eager, choose = open_llm(kind), Decoder(kind), random.Random(0)
    for step in range(24):
        if step % 3:
            llm.rewind(choose.randint(0, min(len(llm.tokens), 30)))
        if step % 4 == 3:
            llm.save(tmp_path / "state")
            tokens = llm.tokens
            run(llm, b"something else entirely")
            llm.restore(tmp_path / "state")
            assert llm.tokens == tokens
        prompt = llm.tokens + list(choose.randbytes(choose.randint(not llm.tokens, 7)))
        assert run(llm, prompt).tokens == eager.greedy(prompt, 4)


@pytest.mark.parametrize(
    ("kind", "length", "rewinds"),
    [(kind, 20, True) for kind in ("start", "positions", "static", "pair", "apart")]
    + [("ring", RING, True), ("ring", RING + 1, False)]
    + [("recurrent", 8, False), ("counter", 8, False)],
)
def test_the_common_prefix_is_reused_or_else_replayed(kind, length, rewinds):
    llm = open_llm(kind)
    assert run(llm, range(length - 2), 1).reused_tokens == 0
    assert run(llm, range(length), 1).reused_tokens == length - 2
    assert run(llm, [0, 1, 2, 99, 4], 1).reused_tokens == (3 if rewinds else 0)
    assert run(llm, [0, 1, 2, 99, 4], 1).reused_tokens == (4 if rewinds or kind == "ring" else 0)


def test_a_rewind_past_the_end():
    llm = open_llm("start")
    run(llm, b"abc")
    with pytest.raises(wick.Error, match=r"position 8, since .* only 7 tokens"):
        llm.rewind(8)


@pytest.mark.parametrize("kind", ["start", "ring", "recurrent"])
def test_a_state_opens_on_every_path_and_spares_the_prompt(kind, tmp_path, monkeypatch):
    llm = open_llm(kind)
    run(llm, b"What came before")
    llm.save(tmp_path / "été 1")
    for isa in harness.isas():
        monkeypatch.setenv("WICK_CPU", isa)
        other = open_llm(kind, optimize=isa != "scalar")
        other.restore(tmp_path / "été 1" if isa == "scalar" else (tmp_path / "été 1").read_bytes())
        answer = run(other, other.tokens)
        assert (answer.tokens, answer.reused_tokens) == (Decoder(kind).greedy(llm.tokens, 4), 19)


def digest(data):
    """As docs/language-models.md defines it."""

    def mix(x):
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        return x ^ x >> 31

    result = 0
    for at in range(0, len(data), 65536):
        block = data[at : at + 65536]
        lanes = [(result + i) % 2**64 for i in (1, 2, 3, 4)]
        for words in struct.iter_unpack("<4Q", block + bytes(-len(block) % 32)):
            lanes = [mix(lane ^ word) for lane, word in zip(lanes, words, strict=True)]
        result = len(block)
        for lane in lanes:
            result = mix(result ^ lane)
    return result


def test_the_file_is_as_the_manual_says_and_holds_only_the_positions_in_use(tmp_path):
    llm, model = open_llm("static"), toy_models.path("static")
    run(llm, b"0123456789")
    llm.rewind(7)
    llm.save(tmp_path / "state")
    data = (tmp_path / "state").read_bytes()
    (weights,) = model.parent.glob("*.ptd")
    identity = [digest(file.read_bytes()) for file in (model, weights)]
    assert HEADER.unpack_from(data) == (b"\x89WickLM\n", 1, len(data), *identity, 7, 7, 0, 1)
    *tokens, _, stretches, kept = struct.unpack_from("<7i3Q", data, HEADER.size)
    assert (bytes(tokens), stretches, kept) == (b"0123456", 2, 7 * 4 * 4)
    _, heads = Decoder("static").embed(torch.tensor([tokens]), torch.arange(7))
    assert data[HEADER.size + 7 * 4 + 24 : -8] == heads.numpy().tobytes()
    assert data[-8:] == struct.pack("<Q", digest(data[:-8]))


def test_a_state_names_the_model_that_ran_whatever_became_of_its_files(tmp_path):
    model = toy_models.path("static")
    originals = [model, *model.parent.glob("*.ptd")]
    # Long enough to be read in several rounds.
    contents = [
        model.read_bytes() + random.Random(0).randbytes(9_000_001),
        originals[1].read_bytes(),
    ]
    files = [tmp_path / "m.pte", tmp_path / "m.ptd"]
    for file, data in zip(files, contents, strict=True):
        file.write_bytes(data)
    mapped = wick.LLM(wick.load(*files, mmap=True))
    run(mapped, b"0123")
    mapped.save(tmp_path / "mapped")
    llm = wick.LLM(wick.load(*files, threads=3))
    for file in files:
        file.write_bytes(b"gone")
    run(llm, b"0123")
    llm.save(tmp_path / "state")
    assert (tmp_path / "state").read_bytes() == (tmp_path / "mapped").read_bytes()
    wick.LLM(wick.load(*contents)).restore(tmp_path / "state")
    with pytest.raises(wick.Error, match="another model"):
        wick.LLM(wick.load(*originals)).restore(tmp_path / "state")


def test_the_checksum_spans_blocks(tmp_path):
    llm = open_llm("parrot")
    run(llm, [65] * 12_000)
    llm.save(tmp_path / "state")
    data = (tmp_path / "state").read_bytes()
    assert 2 * 65536 < len(data) < 13 * 12_000
    assert data[-8:] == struct.pack("<Q", digest(data[:-8]))


@pytest.fixture
def saved(tmp_path):
    """A conversation in the middle of an answer, and the bytes of an earlier state of it."""
    llm = open_llm("start")
    run(llm, b"earlier")
    llm.save(tmp_path / "state")
    answer = llm.generate("and later", max_tokens=CONTEXT // 2, ignore_end=True)
    next(answer)
    yield llm, (tmp_path / "state").read_bytes()
    answer.read()
    assert answer.tokens == Decoder("start").greedy(b"and later", CONTEXT // 2)


def resealed(data, offset, word):
    data = data[:offset] + struct.pack("<Q", word) + data[offset + 8 : -8]
    return data + struct.pack("<Q", digest(data))


def test_a_state_that_is_refused_changes_nothing(saved, tmp_path):
    llm, data = saved
    record = HEADER.size + 4 * 11
    cases = [(data[:size], "cut short") for size in range(1, len(data))]
    cases += [
        (b"", "is empty"),
        (toy_models.path("start"), r"model\.pte: this is not a saved state"),
        (tmp_path / "absent", "cannot open .*absent"),
        (data + b"\0", "longer than its header says"),
        (data[:-20] + b"\1" + data[-19:], "checksum is wrong"),
        (resealed(data, 8, 3), "format version 3, but .* only up to 2"),
        (resealed(data, 40, CONTEXT + 1), "header does not fit"),
        (resealed(data, 48, 12), "header does not fit"),
        (resealed(data, HEADER.size, 259), "token 259, outside the vocabulary"),
        (resealed(data, record + 8, 0), "tensor is not the model's"),
        (resealed(data, record + 16, 2**63), "tensor is not the model's"),
        (resealed(data, record + 16, 16 * 11), "not all there"),
        (resealed(data, record + 16, 16), "bytes after its last tensor"),
    ]
    for source, message in cases:
        with pytest.raises(wick.Error, match=message):
            llm.restore(source)


@pytest.mark.parametrize("kind", ["start", "static"])
def test_one_weight_makes_another_model(kind, tmp_path):
    llm, model = open_llm(kind), toy_models.path(kind)
    llm.save(tmp_path / "state")
    files = [bytearray(file.read_bytes()) for file in (model, *model.parent.glob("*.ptd"))]
    wick.LLM(wick.load(files[0], files[1:])).restore(tmp_path / "state")
    files[-1][files[-1].index(np.float32(Decoder(kind).head[3, 3]).tobytes())] ^= 1
    with pytest.raises(wick.Error, match="saved from another model"):
        wick.LLM(wick.load(files[0], files[1:])).restore(tmp_path / "state")


def test_a_save_that_fails_leaves_the_old_file_and_no_other(saved, tmp_path):
    llm, data = saved
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN  # as Python sets it
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(wick.Error, match=r"cannot write .*state: File too large"):
            llm.save(tmp_path / "state")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [data]
    with pytest.raises(wick.Error, match="No such file or directory"):
        llm.save(tmp_path / "absent" / "state")


def test_a_save_replaces_only_a_state_and_keeps_its_permissions(saved, tmp_path):
    llm, data = saved
    (tmp_path / "notes").write_text("precious")
    with pytest.raises(wick.Error, match="notes is not a saved state, and would be overwritten"):
        llm.save(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "precious"
    (tmp_path / "state").chmod(0o600)
    llm.save(tmp_path / "state")
    assert (tmp_path / "state").read_bytes() != data
    assert (tmp_path / "state").stat().st_mode & 0o777 == 0o600
