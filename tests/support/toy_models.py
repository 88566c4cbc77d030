"""Language models of a few operators, one for each way to keep state and to be called."""

import functools
import json
from pathlib import Path

import torch
from torch import nn

import wick
from bench.export import CACHE, cached, recipe_hash

CONTROL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
END_OF_TEXT, TURN_START, TURN_END, VOCABULARY = range(256, 260)
CONTEXT, WINDOW, RING, CHUNK = 96, 6, 12, 5
LAG, LONG_CONTEXT = 32, 1 << 20
TEMPLATE = (
    "{% for message in messages %}"
    "{{'<|im_start|>' + message['role'] + '\n' + message['content'] + '<|im_end|>' + '\n'}}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)


class Decoder(nn.Module):
    """One layer of attention. `whole` needs no state, and is the oracle for every `kind`."""

    def __init__(self, kind, seed=0):
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        shapes = {"embedding": (VOCABULARY, 8), "places": (CONTEXT, 8), "head": (8, VOCABULARY)}
        for name, shape in shapes.items():
            setattr(self, name, nn.Parameter(torch.randn(shape, generator=generator), False))
        self.kind = kind
        self.register_buffer("cache", torch.zeros(1, 2, RING if kind == "ring" else CONTEXT, 4))
        if kind in ("positions", "counter"):
            self.register_buffer("count", torch.zeros(1, dtype=torch.long))
        if kind == "recurrent":
            self.register_buffer("total", torch.zeros(1, 1, 8))

    def embed(self, tokens, positions):
        x = nn.functional.embedding(tokens, self.embedding) + self.places[positions]
        return x, x.view(1, -1, 2, 4).transpose(1, 2)

    def attend(self, x, heads, keys, ages):
        is_seen = (ages >= 0) & (ages < (WINDOW if self.kind == "ring" else CONTEXT))
        weights = torch.where(is_seen, heads @ keys.transpose(2, 3) * -0.2, -torch.inf).softmax(-1)
        return torch.sin(x + 3 * (weights @ keys).transpose(1, 2).reshape(1, -1, 8)) @ self.head

    def whole(self, tokens):
        positions = torch.arange(tokens.shape[1])
        x, heads = self.embed(tokens, positions)
        x = x.cumsum(1) if self.kind == "recurrent" else x
        return self.attend(x, heads, heads, positions[:, None] - positions)

    def forward(self, tokens, positions=None):
        if positions is None:
            return self.whole(tokens)
        if self.kind == "positions":  # as transformers does: the old count is never read
            self.count.copy_(positions[0])
        start = self.count if self.kind in ("positions", "counter") else positions
        positions = torch.arange(tokens.shape[1]) + start
        if hasattr(self, "count"):
            self.count.add_(tokens.shape[1])
        x, heads = self.embed(tokens, positions)
        if self.kind == "recurrent":
            x = self.total + x.cumsum(1)
            self.total.copy_(x[:, -1:])
        held = torch.arange(self.cache.shape[2])
        if self.kind == "ring":
            self.cache[:, :, positions % RING] = heads
            held = positions[:, None] - (positions[:, None] - held) % RING
            held = torch.where(held < 0, CONTEXT, held)
        else:
            self.cache.index_copy_(2, positions, heads)
        logits = self.attend(x, heads, self.cache, positions[:, None] - held)
        return self.finish(logits)

    def finish(self, logits):
        if self.kind == "positions":  # padded with logits that would win
            return nn.functional.pad(logits, (0, 13), value=99).bfloat16()
        return logits[:, -1].half() if self.kind == "static" else logits[:, -1]

    def greedy(self, prompt, count):
        tokens = list(prompt)
        for _ in range(count):
            logits = self.finish(self.whole(torch.tensor([tokens])))
            tokens.append(int(logits.view(-1, logits.shape[-1])[-1, :VOCABULARY].argmax()))
        return tokens[len(prompt) :]


class Parrot(nn.Module):
    """Repeats the token LAG places back, so a test can have it say anything.

    It says "~" for ever after a "~", and gives NaN after "^".
    """

    def __init__(self):
        super().__init__()
        self.register_buffer("heard", torch.zeros(LONG_CONTEXT, dtype=torch.long))

    def forward(self, tokens, positions):
        self.heard[positions] = tokens[0]
        last = tokens[:, -1]
        said = torch.where(last == ord("~"), last, self.heard[positions[-1:] + 1 - LAG])
        logits = (torch.arange(VOCABULARY) == said[:, None]).float()
        return torch.where(last == ord("^"), torch.nan, logits)


class Dice(nn.Module):
    """Always the same logits."""

    def __init__(self):
        super().__init__()
        logits = torch.randn(1, 40, generator=torch.Generator().manual_seed(0)) * 0.8 - 1
        logits[0, 7] = logits.topk(5).values[0, -1]  # a tie for top-k
        self.logits = nn.Parameter(logits, False)

    def forward(self, tokens):
        return self.logits + tokens[:, -1:] * 0.0


def _trace(module, length, *, is_dynamic, positions="start", dtype=torch.long):
    example = min(length, 3) if is_dynamic else length
    dim = torch.export.Dim("length", max=length)
    inputs, shapes = [torch.zeros(1, example, dtype=dtype)], [{1: dim}]
    if positions:
        inputs.append(torch.arange(example if positions == "each" else 1))
        shapes.append({0: dim} if positions == "each" else None)
    return torch.export.export(module, tuple(inputs), dynamic_shapes=shapes if is_dynamic else None)


def _methods(kind):
    if kind == "parrot":
        return _trace(Parrot(), 512, is_dynamic=True, positions="each")
    if kind == "dice":
        return _trace(Dice(), 8, is_dynamic=True, positions=None)
    decoder = Decoder(kind)
    if kind in ("pair", "apart"):
        lengths = {"prefill": CHUNK, "decode": 1}
        return {name: _trace(decoder, n, is_dynamic=False) for name, n in lengths.items()}
    if kind in ("no_cache", "padded"):
        return _trace(decoder, CONTEXT, is_dynamic=kind == "no_cache", positions=None)
    if kind == "static":
        return _trace(decoder, 1, is_dynamic=False, dtype=torch.int32)
    positions = "each" if kind == "positions" else "start"
    return _trace(decoder, CHUNK, is_dynamic=True, positions=positions)


def _write(kind, folder):
    from executorch import exir
    from executorch.exir.passes import MemoryPlanningPass

    metadata = {"get_max_seq_len": LONG_CONTEXT if kind == "parrot" else CONTEXT}
    if kind == "start":
        metadata = {"get_max_seq_len": CHUNK, "get_max_context_len": CONTEXT}
        metadata["get_eos_ids"] = [TURN_START, ord("E")]
    if kind == "positions":
        metadata["get_eos_id"] = ord("E")
    with torch.no_grad():
        config = exir.EdgeCompileConfig(_check_ir_validity=False)
        edge = exir.to_edge(_methods(kind), constant_methods=metadata, compile_config=config)
    shares = kind == "pair"
    program = edge.to_executorch(
        exir.ExecutorchBackendConfig(
            memory_planning_pass=MemoryPlanningPass(share_mutable_buffers=shares),
            emit_mutable_buffer_names=shares,
            external_constants=kind == "static",
        )
    )
    folder.mkdir()
    (folder / "model.pte").write_bytes(program.buffer)
    program.write_tensor_data_to_file(str(folder))
    write_tokenizer(folder)


def write_tokenizer(folder, extra=()):
    """A token for each byte, then those of ChatML, then `extra`."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = iter(range(256, 512))
    vocabulary = {chr(byte if byte in visible else next(others)): byte for byte in range(256)}
    tokenizer = Tokenizer(models.BPE(vocabulary, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(CONTROL)
    tokenizer.add_tokens(list(extra))
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    config = {"eos_token": CONTROL[0], "chat_template": TEMPLATE}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))


@functools.cache
def path(kind):
    """The .pte file, which has its tokenizer and any .ptd file beside it."""
    folder = CACHE / "toy_models" / recipe_hash(Path(__file__).read_text()) / kind
    return cached(folder, functools.partial(_write, kind)) / "model.pte"


def open_llm(kind, optimize=True):
    folder = path(kind).parent
    model = wick.load(path(kind), list(folder.glob("*.ptd")), threads=1, optimize=optimize)
    return wick.LLM(model, folder, threads=1)


def chatml(*turns, reply=True):
    """The ids of (role, text) pairs."""
    ids = []
    for role, text in turns:
        ids += [TURN_START, *f"{role}\n{text}".encode(), TURN_END, ord("\n")]
    return ids + [TURN_START, *b"assistant\n"] * reply
