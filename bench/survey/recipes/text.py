"""Text encoders unlike BERT, with small vocabularies, since a table's size costs no time."""

from typing import Any

import torch
from torch import Tensor, nn

from bench.survey.layers import (
    Example,
    Net,
    from_transformers,
)


def encoder(
    kind: str, length: int, head: str = "AutoModel", **config: Any
) -> tuple[nn.Module, tuple[Tensor, ...]]:
    model = from_transformers(kind, head, vocab_size=8000, pad_token_id=0, **config)
    mask = (torch.arange(length) < length * 7 // 8).long()[None]
    net = Net(lambda net, ids, mask: net.model(ids, attention_mask=mask)[0], model=model)
    return net, (torch.randint(1, 8000, (1, length)) * mask, mask)


def deberta() -> Example:
    return encoder(
        "deberta-v2",
        128,
        hidden_size=384,
        num_attention_heads=6,
        intermediate_size=1536,
        num_hidden_layers=4,
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
    )


def squeezebert() -> Example:
    return encoder("squeezebert", 128, num_hidden_layers=3)


def convbert() -> Example:
    return encoder(
        "convbert",
        128,
        hidden_size=256,
        embedding_size=128,
        num_attention_heads=4,
        intermediate_size=1024,
        num_hidden_layers=6,
    )


def t5_encoder() -> Example:
    return encoder(
        "t5",
        96,
        "AutoModelForTextEncoding",
        d_model=384,
        d_kv=32,
        d_ff=1024,
        num_heads=6,
        num_layers=4,
        feed_forward_proj="gated-gelu",
    )


def mobilebert() -> Example:
    return encoder("mobilebert", 64, num_hidden_layers=6)


def modernbert() -> Example:
    return encoder(
        "modernbert",
        256,
        hidden_size=256,
        num_attention_heads=4,
        intermediate_size=384,
        num_hidden_layers=6,
    )
