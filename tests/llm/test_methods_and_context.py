"""Choosing a method of a LoRA export, and the context of files that state none."""

import functools
import json
import subprocess
from pathlib import Path

import pytest
import tiny_models
import torch
from executorch import exir

import toy_models
import wick
from bench.export import CACHE, cached, recipe_hash
from manual import BUILD

ROWS = 40
PROMPT = [*b"Hello, world"]


def folder_of(name, write):
    def fill(folder):
        folder.mkdir()
        toy_models.write_tokenizer(folder)
        with torch.no_grad():
            write(folder)

    sources = (Path(module).read_text() for module in (__file__, toy_models.__file__))
    return cached(CACHE / "tiny" / f"{name}-{recipe_hash(*sources)}", fill)


def save(programs, folder, **metadata):
    config = exir.EdgeCompileConfig(_check_ir_validity=False)
    edge = exir.to_edge(programs, constant_methods=metadata, compile_config=config)
    (folder / "model.pte").write_bytes(edge.to_executorch().buffer)


def answer(llm, prompt=PROMPT, **options):
    reply = llm.generate(prompt, ignore_end=True, **options)
    reply.read()
    return reply


def generate(folder, *flags):
    command = [BUILD / "cli/wick", "generate", folder / "model.pte", "--prompt", bytes(PROMPT)]
    return subprocess.run([*command, "--json", *flags], capture_output=True, text=True, check=False)


def write_lora(folder):
    from executorch.examples.models.llama import export_llama_lib
    from executorch.examples.models.llama.llama_transformer import construct_transformer
    from executorch.examples.models.llama.model_args import ModelArgs
    from executorch.extension.llm.export.config import llm_config
    from safetensors.torch import save_file

    params = {"dim": 32, "hidden_dim": 64, "n_heads": 2, "n_layers": 1, "vocab_size": 259}
    (folder / "params.json").write_text(json.dumps(params))
    weights = tiny_models._randomize(construct_transformer(ModelArgs(**params))).state_dict()
    torch.save(weights, folder / "weights.pth")
    name = "base_model.model.model.layers.0.self_attn.v_proj"
    a, b = torch.randn(4, 32) / 2, torch.randn(32, 4) / 2
    save_file({f"{name}.lora_A.weight": a, f"{name}.lora_B.weight": b}, folder / "lora.safetensors")
    lora = llm_config.LoraConfig(str(folder / "lora.safetensors"), None, 4, 4, ["v_proj"])

    config = llm_config.LlmConfig()
    config.base.params, config.base.checkpoint = f"{folder}/params.json", f"{folder}/weights.pth"
    config.model.use_kv_cache = config.backend.xnnpack.enabled = True
    config.export.max_seq_length = config.export.max_context_length = ROWS
    config.export.output_name = str(folder / "model.pte")
    methods = {"base": None, "pirate": lora}
    config.multimethod.methods = [llm_config.MethodConfig(*each) for each in methods.items()]
    config.multimethod.share_mutable_buffers = True
    export_llama_lib.export_llama(config)

    wanted = {}
    for method in methods:
        eager, tokens = construct_transformer(ModelArgs(**params)).eval(), list(PROMPT)
        eager.load_state_dict(weights)
        if method == "pirate":
            eager.layers[0].attention.wv.weight += b @ a
        for _ in range(8):
            tokens.append(int(eager(torch.tensor([tokens])).argmax()))
        wanted[method] = tokens[len(PROMPT) :]
    (folder / "wanted.json").write_text(json.dumps(wanted))


@pytest.fixture
def lora():
    return folder_of("lora", write_lora)


def test_each_method_of_a_lora_export_gives_its_own_tokens(lora):
    wanted, model = json.loads((lora / "wanted.json").read_text()), wick.load(lora / "model.pte")
    assert wanted["base"] != wanted["pirate"]
    for method, tokens in wanted.items():
        assert answer(wick.LLM(model, method=method), max_tokens=8).tokens == tokens
        printed = generate(lora, "--method", method, "--max-tokens", "8").stdout
        assert json.loads(printed)["tokens"] == tokens


@pytest.mark.parametrize("method", [None, "pirat", "get_max_seq_len"])
def test_an_error_lists_the_methods(lora, method):
    with pytest.raises(wick.Error, match=r"has no method .*; choose one of base, pirate$"):
        wick.LLM(lora / "model.pte", method=method)


def test_a_state_opens_only_with_its_method_and_room_for_it(lora, tmp_path):
    open_llm = functools.partial(wick.LLM, wick.load(lora / "model.pte"))
    first, other, same = (open_llm(method=name) for name in ("pirate", "base", "pirate"))
    answer(first, max_tokens=2)
    first.save(tmp_path / "state")
    with pytest.raises(wick.Error, match="from the method pirate, but this conversation runs base"):
        other.restore(tmp_path / "state")
    with pytest.raises(wick.Error, match="has 14 tokens, but the context holds only 13"):
        open_llm(method="pirate", context=13).restore(tmp_path / "state")
    same.restore(tmp_path / "state")
    assert other.tokens == []
    assert answer(same, same.tokens).tokens == answer(first, first.tokens).tokens


def write_with_helper(is_dynamic, folder):
    import transformers
    from transformers.integrations import executorch as helper

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=259, num_hidden_layers=1, **sizes)
    model = tiny_models._randomize(transformers.LlamaForCausalLM(config))
    tokens = model.generate(torch.tensor([PROMPT]), max_length=ROWS, eos_token_id=None)
    (folder / "wanted.json").write_text(json.dumps(tokens[0].tolist()))
    model.generation_config = transformers.GenerationConfig(
        use_cache=True,
        cache_implementation="static",
        cache_config={"batch_size": 1, "max_cache_len": ROWS},
    )
    length = torch.export.Dim("length", max=7)
    shapes = {"input_ids": {1: length}, "cache_position": {0: length}}
    examples = (torch.tensor([PROMPT[:3]]), torch.arange(3), shapes) if is_dynamic else ()
    save(helper.convert_and_export_with_cache(model, *examples), folder)


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_a_file_from_transformers_helper_has_the_context_of_its_cache(is_dynamic):
    folder = folder_of(f"helper-{is_dynamic}", functools.partial(write_with_helper, is_dynamic))
    wanted, llm = json.loads((folder / "wanted.json").read_text()), wick.LLM(folder / "model.pte")
    assert (llm.context, answer(llm).end, llm.tokens) == (ROWS, "context", wanted)
    assert answer(llm, wanted[:20]).reused_tokens == 19 and llm.tokens == wanted
    assert json.loads(generate(folder, "--context", "20").stdout)["tokens"] == wanted[12:20]
    refused = generate(folder, "--context", "41")
    assert refused.returncode == 1
    assert "context of 41 tokens was asked for, but the model holds only 40" in refused.stderr


def toy(kind, **metadata):
    def write(folder):
        save(toy_models._methods(kind), folder, **metadata)

    return folder_of(f"unstated-{kind}", write) / "model.pte"


@pytest.mark.parametrize("kind", ["no_cache", "padded", "recurrent"])
def test_a_smaller_context_may_be_asked_for(kind):
    assert wick.LLM(toy(kind)).context == toy_models.CONTEXT
    reply = answer(wick.LLM(toy(kind), context=17))
    assert (reply.end, reply.tokens) == ("context", toy_models.Decoder(kind).greedy(PROMPT, 5))


def test_a_ring_does_not_tell_the_context():
    with pytest.raises(wick.Error, match="give it with --context"):
        wick.LLM(toy("ring"))
    with pytest.raises(wick.Error, match="does not hold a context of 97 tokens"):
        wick.LLM(toy("ring"), context=97)
    reply = answer(wick.LLM(toy("ring"), context=42))
    assert reply.tokens == toy_models.Decoder("ring").greedy(PROMPT, 30)


def test_a_stated_context_is_held_to_the_cache():
    assert wick.LLM(toy("start", get_max_seq_len=1000)).context == toy_models.CONTEXT
    with pytest.raises(wick.Error, match="context is 0, but must be from 1"):
        wick.LLM(toy_models.path("start"), context=0)
