"""/v1/embeddings, on tiny encoders of each form, against eager."""

import base64
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import toy_models
from bench import export
from serving import Server, refusal

LENGTH, WIDTH = 20, 7
TEXTS = ["A café", "灯塔", "<|im_end|>", "x" * LENGTH]


class Encoder(nn.Module):
    def __init__(self, pools):
        super().__init__()
        generator = torch.Generator().manual_seed(0)
        self.words = nn.Parameter(torch.randn(toy_models.VOCABULARY, WIDTH, generator=generator))
        self.pools = pools

    def forward(self, mask, ids):
        x = nn.functional.embedding(ids, self.words) * mask[..., None]
        x = torch.sin(x + x.sum(-2, keepdim=True))
        return (x * mask[..., None]).sum(-2) if self.pools else x


def trace(pools, shape, is_dynamic=False):
    inputs = tuple(torch.ones(shape, dtype=torch.long) for _ in range(2))
    dims = {axis: torch.export.Dim(f"axis{axis}", max=size) for axis, size in enumerate(shape)}
    return torch.export.export(
        Encoder(pools), inputs, dynamic_shapes=[dims] * 2 if is_dynamic else None
    )


def write(folder):
    methods = {
        "forward": trace(True, (4, LENGTH), is_dynamic=True),
        "fixed": trace(True, (2, LENGTH)),
        "flat": trace(True, (LENGTH,)),
        "tokens": trace(False, (1, LENGTH)),
    }
    folder.mkdir()
    (folder / "model.pte").write_bytes(export.to_pte(methods, xnnpack=False).buffer)
    toy_models.write_tokenizer(folder)
    (folder / "tokenizer_config.json").write_text(json.dumps({"pad_token": "<|endoftext|>"}))


@pytest.fixture(scope="module")
def encoder():
    recipe = export.recipe_hash(Path(__file__).read_text())
    return export.cached(export.CACHE / "program" / recipe / "encoder", write) / "model.pte"


@pytest.fixture(scope="module")
def server(encoder):
    with Server(encoder) as server:
        yield server


def embed(server, texts, **options):
    return server.client.embeddings.create(model="model", input=texts, **options)


def eager(text, pools=True):
    ids = torch.tensor(list(text.encode()))
    return Encoder(pools)(torch.ones_like(ids), ids).detach()


@pytest.mark.parametrize("method", ["forward", "fixed", "flat"])
def test_vectors_are_those_of_eager(encoder, method):
    with Server(encoder, "--method", method) as server:
        for texts in (TEXTS, [list(text.encode()) for text in TEXTS]):
            reply = embed(server, texts)
            assert [item.index for item in reply.data] == [0, 1, 2, 3]
            found = torch.tensor([item.embedding for item in reply.data])
            torch.testing.assert_close(found, torch.stack([*map(eager, TEXTS)]), atol=1e-4, rtol=0)
            assert reply.usage.total_tokens == reply.usage.prompt_tokens == 43


def test_both_encodings_are_exact(server):
    floats = embed(server, "Hi", encoding_format="float", dimensions=WIDTH).data[0].embedding
    coded = embed(server, list(b"Hi"), encoding_format="base64").data[0].embedding
    assert coded == base64.b64encode(np.array(floats, "<f4").tobytes()).decode()


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        (None, lambda x: x.mean(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda x: x[0]),
        ({"pooling_mode": "lasttoken"}, lambda x: x[-1]),
    ],
)
def test_the_vectors_of_tokens_are_pooled(encoder, tmp_path, config, pool):
    folder = shutil.copytree(encoder.parent, tmp_path / "copy")
    if config:
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling/config.json").write_text(json.dumps(config), "utf-8-sig")
    with Server(folder / "model.pte", "--method", "tokens") as server:
        found = torch.tensor(embed(server, "A café").data[0].embedding)
    torch.testing.assert_close(found, nn.functional.normalize(pool(eager("A café", False)), dim=0))


def test_an_unknown_pooling_stops_it(cli, encoder):
    folder = shutil.copytree(encoder.parent, cli.folder / "copy")
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_max_tokens": true}')
    words = "serve", folder / "model.pte", "--port", 0
    assert "must name one pooling" in cli.refuses(*words, "--method", "tokens")
    assert "need a language model" in cli.refuses(*words, "--context", 5)


def test_as_many_texts_as_the_limit(server):
    assert len(embed(server, ["a"] * 2048).data) == 2048


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("input", "", "input 0 is empty"),
        ("input", [], "must be a string"),
        ("input", ["a", 1], "must be a string"),
        ("input", ["a", "x" * 21], "input 1 has 21 tokens, but the model takes at most 20"),
        ("input", [1] * 21, "at most 20"),
        ("input", [[1], [259]], "input 1 has token 259"),
        ("input", ["a"] * 2049, "the limit is 2048"),
        ("dimensions", 3, "only as 7"),
        ("encoding_format", "int8", "float or base64"),
        ("truncate", True, "not supported"),
    ],
    ids=range(10),
)
def test_refusals(server, name, value, message):
    error = refusal(embed, server, "a", extra_body={name: value})
    assert error["param"] == name and message in error["message"]


def test_an_encoder_does_not_chat(server):
    assert "is a text encoder" in refusal(server.chat, "Hi", status=404)["message"]
