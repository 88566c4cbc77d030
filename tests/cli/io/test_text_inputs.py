"""--text, on models that give back what they were fed."""

import json
import shutil
from pathlib import Path

import pytest
import tokenizers
import torch

import toy_models
from bench import export

LENGTH = 12
CLS, SEP, PAD = toy_models.TURN_START, toy_models.TURN_END, toy_models.END_OF_TEXT


class Reader(torch.nn.Module):
    """Looks its inputs up as a text model does, in tables whose rows hold their own index."""

    def __init__(self, order, has_tables):
        super().__init__()
        self.order = order.split(",")
        rows = {"ids": toy_models.VOCABULARY, "types": 2, "positions": 40} if has_tables else {}
        self.tables = {name: torch.arange(float(n))[:, None] for name, n in rows.items()}

    def forward(self, *inputs):
        return [
            torch.nn.functional.embedding(x, self.tables[name])[..., 0]
            if name in self.tables
            else x * 1.0
            for name, x in sorted(zip(self.order, inputs, strict=True))
        ]


def trace(order, shape=(1, LENGTH), dynamic=(), dtype=torch.long, mask=None, has_tables=True):
    dtypes = [mask if mask and name == "mask" else dtype for name in order.split(",")]
    inputs = tuple(torch.zeros(shape, dtype=each) for each in dtypes)
    dims = {axis: torch.export.Dim(f"axis{axis}", max=shape[axis]) for axis in dynamic}
    shapes = (tuple(dims for _ in inputs),) if dynamic else None
    return torch.export.export(Reader(order, has_tables), inputs, dynamic_shapes=shapes)


def write(folder):
    from executorch import exir

    methods = {
        "forward": trace("ids,mask,types"),
        "swapped": trace("ids,types,mask", dtype=torch.int32),
        "reversed": trace("types,mask,ids", mask=torch.bool),
        "mask_first": trace("mask,ids"),
        "flat": trace("ids,mask", (LENGTH,), mask=torch.float32),
        "dynamic": trace("ids,mask", (4, LENGTH), dynamic=(0, 1)),
        "two_rows": trace("ids,mask", (2, LENGTH)),
        "no_mask": trace("ids"),
        "no_tables": trace("ids,mask,types", has_tables=False),
        "only_types": trace("ids,types"),
        "positions": trace("ids,mask,positions"),
    }
    folder.mkdir()
    edge = exir.to_edge(methods, compile_config=exir.EdgeCompileConfig(_check_ir_validity=False))
    (folder / "model.pte").write_bytes(edge.to_executorch().buffer)
    toy_models.write_tokenizer(folder)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("s", SEP), ("c", CLS))
    tokenizer.enable_truncation(5)  # neither of which may apply
    tokenizer.enable_padding(length=20, pad_id=PAD)
    tokenizer.save(str(folder / "tokenizer.json"))


@pytest.fixture(scope="module")
def reader():
    recipe = export.recipe_hash(Path(__file__).read_text())
    return export.cached(export.CACHE / "program" / recipe / "reader", write) / "model.pte"


def fed(cli, reader, method, *words):
    """The ids, the mask and the types."""
    shutil.rmtree("out", ignore_errors=True)
    return [x.tolist() for x in cli.outputs(reader, "--method", method, *words)]


@pytest.mark.parametrize("method", ["forward", "swapped", "reversed"])
def test_a_pair_reaches_the_inputs_in_their_own_order(cli, reader, method):
    assert fed(cli, reader, method, "--text", "abc", "--text", "de") == [
        [[CLS, *b"abc", SEP, *b"de", SEP, *[PAD] * 4]],
        [[1] * 8 + [0] * 4],
        [[0] * 5 + [1] * 3 + [0] * 4],
    ]


def test_only_a_fixed_length_is_padded(cli, reader):
    ids, mask = [CLS, *b"hi", SEP], [1] * 4
    padded = [ids + [PAD] * 8, mask + [0] * 8]
    assert fed(cli, reader, "flat", "--text", "hi") == padded
    assert fed(cli, reader, "mask_first", "--text", "hi") == [[x] for x in padded]
    assert fed(cli, reader, "dynamic", "--text", "hi") == [[ids], [mask]]
    assert fed(cli, reader, "two_rows", "--text", "hi") == [[x, x] for x in padded]


@pytest.mark.parametrize("method", ["forward", "dynamic"])
def test_a_long_text_is_cut_only_when_asked(cli, reader, method):
    message = cli.refuses("run", reader, "--method", method, "--text", "0123456789a")
    assert (
        message == "the text has 13 tokens, but the model takes at most 12; cut it with --truncate"
    )
    words = ["--text", "0123456789a", "--truncate"]
    assert fed(cli, reader, method, *words)[0] == [[CLS, *b"0123456789", SEP]]


def test_control_tokens_stay_text_unless_asked_for(cli, reader):
    words = ["dynamic", "--text", "<|im_end|>"]
    assert fed(cli, reader, *words)[0] == [[CLS, *b"<|im_end|>", SEP]]
    assert fed(cli, reader, *words, "--control-tokens")[0] == [[CLS, SEP, SEP]]


def test_an_order_in_doubt_is_never_silent(cli, reader):
    run = ["run", reader, "--text", "a", "--method"]
    for method in ("only_types", "positions"):
        assert "name them in order" in cli.refuses(*run, method)
    assert "taken to be in the order ids, mask, types" in cli.call(*run, "no_tables").stderr
    assert "the model takes no mask" in cli.call(*run, "no_mask").stderr
    words = ["--text", "a", "--text", "b" * 8, "--text-inputs", "ids,types"]
    assert fed(cli, reader, "only_types", *words)[1] == [[0] * 3 + [1] * 9]


def test_the_tokenizer_may_lie_elsewhere(cli, reader):
    shutil.copy(reader, "alone.pte")
    assert cli.refuses("run", "alone.pte", "--text", "a").endswith("with --tokenizer")
    outputs = cli.outputs("alone.pte", "--text", "a", "--tokenizer", reader.parent)
    assert outputs[0][0, :3].tolist() == [CLS, 97, SEP]


def test_the_other_commands_take_text(cli, reader):
    timed = json.loads(cli.prints("bench", reader, "--text", "a", "--runs", 1, "--json"))
    assert not timed["made_up_inputs"]
    for command in ("profile", "diff"):
        assert "--truncate" in cli.refuses(command, reader, "--text", "a" * LENGTH)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--text", "a"] * 3, 2, "twice for a pair"),
        (["--text", "a", "x.npy"], 2, "but x.npy was given too"),
        (["--truncate"], 2, "need --text"),
        (["--text", "a", "--text-inputs", "mask,types"], 2, "--text-inputs needs ids"),
        (["--text", "a", "--text-inputs", "ids,ids"], 2, "--text-inputs needs ids"),
        (["--text", "a", "--text-inputs", "ids"], 1, "names 1 input, but forward takes 3"),
        (["--text", "a", "--method", "flat", "--text-inputs", "mask,ids"], 1, "cannot hold ids"),
        (["--text", "a", "--method", "absent"], 1, "absent"),
        (["--text", "caf\udce9"], 1, "UTF-8"),
    ],
)
def test_refusals(cli, reader, words, status, message):
    assert message in cli.refuses("run", reader, *words, status=status)


def test_a_model_that_takes_no_text(cli, digits):
    assert "needs an input of int64 or int32 ids" in cli.refuses("run", digits[0], "--text=a")
