"""A model with a fixed reply, and tokenizer folders for it, to test what a chat is made of."""

import functools
import itertools
import json
from pathlib import Path

import tokenizers
import torch
import transformers
from torch import nn

import wick
from bench.export import CACHE, cached, recipe_hash

EOS, THINK, END_THINK, PADDED, VOCABULARY, CONTEXT = 256, 257, 258, 490, 500, 1 << 15
MARKERS = ["<|im_start|>", "<|im_end|>"]
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content + '<|im_end|>' }}\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
# What follows each token. Any other begins the reply.
REPLY = [THINK, ord("H"), END_THINK, ord("Y"), ord("Z"), EOS]
NEXT = dict(itertools.pairwise(REPLY)) | {ord("#"): 260, ord("$"): PADDED}


class Chain(nn.Module):
    def __init__(self, vocabulary):
        super().__init__()
        table = torch.tensor([NEXT.get(token, REPLY[0]) for token in range(vocabulary)])
        self.table = nn.Parameter(table, False)
        self.register_buffer("heard", torch.zeros(CONTEXT, dtype=torch.long))

    def forward(self, tokens, positions):
        self.heard[positions] = tokens[0]
        said = self.table[self.heard[positions[-1:]]]
        return (torch.arange(len(self.table)) == said[:, None]) * 4.0


def _write(vocabulary, path):
    from executorch import exir

    length = torch.export.Dim("length", max=512)
    inputs = torch.zeros(1, 3, dtype=torch.long), torch.arange(3)
    program = torch.export.export(
        Chain(vocabulary), inputs, dynamic_shapes=[{1: length}, {0: length}]
    )
    edge = exir.to_edge(program, constant_methods={"get_max_seq_len": CONTEXT})
    path.write_bytes(edge.to_executorch().buffer)


@functools.cache
def model_path(vocabulary=VOCABULARY):
    name = f"{recipe_hash(Path(__file__).read_text())}-{vocabulary}.pte"
    return cached(CACHE / "toy_models" / name, functools.partial(_write, vocabulary))


def write_folder(folder, template=CHATML, control=MARKERS, *, hides_thoughts=False, **config):
    """A token for each byte, then </s>, <think> and </think>, then `control`."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = iter(range(256, 512))
    vocabulary = {chr(byte if byte in visible else next(others)): byte for byte in range(256)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens(["</s>"])
    add_thoughts = tokenizer.add_special_tokens if hides_thoughts else tokenizer.add_tokens
    add_thoughts(["<think>", "</think>"])
    tokenizer.add_special_tokens([*control, "<s>"])
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A", special_tokens=[("<s>", tokenizer.token_to_id("<s>"))]
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    usual = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "<s>", "eos_token": "</s>"}
    config = usual | {"chat_template": template} | config
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return folder


def open_llm(folder, **options):
    return wick.LLM(model_path(), folder, threads=1, **options)


def reference(folder):
    return transformers.PreTrainedTokenizerFast.from_pretrained(folder)


def wanted(theirs, messages, **settings):
    opens = not settings.get("continue_final_message")
    return theirs.apply_chat_template(
        messages, add_generation_prompt=opens, return_dict=False, **settings
    )


def talk(*texts, system=None):
    turns = [{"role": ["user", "assistant"][i % 2], "content": t} for i, t in enumerate(texts)]
    return turns if system is None else [{"role": "system", "content": system}, *turns]
