"""Tiny multimodal models with random weights, exported by examples/image_chat, and cached."""

import functools
from pathlib import Path

import safetensors.torch
import torch
import transformers

import chat_models
from bench.export import CACHE, cached, recipe_hash
from bench.speech.export import export_example

CONTEXT = 1024
TEXT = {
    "vocab_size": 320,
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "eos_token_id": chat_models.EOS,
    "pad_token_id": None,
    "max_position_embeddings": CONTEXT,
}
TOWER = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
VISION = TOWER | {"intermediate_size": 64, "image_size": 32, "patch_size": 8}
SIZE = {"height": 32, "width": 32}

# As LLaVA's own, it takes only parts, and puts a message's images first.
ONLY_PARTS = (
    "{% for m in messages %}{{ m.role.upper() }}: "
    "{% for p in m.content | selectattr('type', 'equalto', 'image') %}<image>\n{% endfor %}"
    "{% for p in m.content | selectattr('type', 'equalto', 'text') %}{{ p.text }} {% endfor %}"
    "{% endfor %}{% if add_generation_prompt %}ASSISTANT:{% endif %}"
)


def in_order(marker):
    return (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.content is string %}"
        "{{ m.content }}{% else %}{% for p in m.content %}"
        "{{ '" + marker + "' if p.type == 'image' else p.text }}{% endfor %}{% endif %}<|im_end|>\n"
        "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    )


def _tokenizer(folder, control, **special):
    chat_models.write_folder(folder, None, [*chat_models.MARKERS, *control])
    return transformers.AutoTokenizer.from_pretrained(folder, extra_special_tokens=special)


def llava(folder):
    tokenizer = _tokenizer(folder, ["<image>"], image_token="<image>")
    images = transformers.CLIPImageProcessorPil(size={"shortest_edge": 35}, crop_size=SIZE)
    transformers.LlavaProcessor(
        images, tokenizer, 8, "default", ONLY_PARTS, num_additional_image_tokens=1
    ).save_pretrained(folder)
    return transformers.LlavaConfig(
        vision_config=VISION | {"model_type": "clip_vision_model"},
        text_config=TEXT | {"model_type": "llama"},
        image_token_index=tokenizer.image_token_id,
    )


def gemma3(folder):
    names = {"boi_token": "<boi>", "eoi_token": "<eoi>", "image_token": "<soft>"}
    tokenizer = _tokenizer(folder, list(names.values()), **names)
    images = transformers.Gemma3ImageProcessorPil(size=SIZE)
    transformers.Gemma3Processor(images, tokenizer, in_order("<boi>"), 4).save_pretrained(folder)
    return transformers.Gemma3Config(
        vision_config=VISION,
        text_config=TEXT | {"layer_types": ["full_attention"] * 2, "sliding_window": CONTEXT},
        mm_tokens_per_image=4,
        image_token_index=tokenizer.image_token_id,
    )


def idefics3(folder):
    places = [f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)]
    control = ["<image>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>"]
    tokenizer = _tokenizer(folder, [*control, *places])
    images = transformers.Idefics3ImageProcessorPil(
        size={"longest_edge": 90}, max_image_size={"longest_edge": 32}
    )
    transformers.Idefics3Processor(images, tokenizer, 4, in_order("<image>")).save_pretrained(
        folder
    )
    return transformers.Idefics3Config(
        vision_config=VISION,
        text_config=TEXT | {"model_type": "llama"},
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=0,
    )


def voxtral(folder):
    """Its template knows no parts."""
    chat_models.write_folder(folder, control=[*chat_models.MARKERS, "[AUDIO]", "[BEGIN_AUDIO]"])
    transformers.WhisperFeatureExtractor(feature_size=128).save_pretrained(folder)
    return transformers.VoxtralConfig(
        audio_config=TOWER | {"intermediate_size": 128, "model_type": "voxtral_encoder"},
        text_config=TEXT | {"model_type": "llama"},
        audio_token_id=chat_models.reference(folder).convert_tokens_to_ids("[AUDIO]"),
    )


RECIPES = {each.__name__: each for each in (llava, gemma3, idefics3, voxtral)}


def _save(name, folder):
    folder.mkdir()
    model = transformers.AutoModelForPreTraining.from_config(RECIPES[name](folder))
    generator = torch.Generator().manual_seed(0)
    for x in model.parameters():
        noise = torch.randn(x.shape, generator=generator)
        x.data = noise / x[0].numel() ** 0.5 if x.dim() > 1 else 0.5 + noise / 4
    model.save_pretrained(folder)
    # The names of published checkpoints, which the exporter's older transformers reads too.
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    tower = "vision_tower."
    renamed = {k.replace(tower, f"{tower}vision_model."): x.clone() for k, x in weights.items()}
    safetensors.torch.save_file(renamed, folder / "model.safetensors", {"format": "pt"})


@functools.cache
def checkpoint(name):
    texts = (Path(file).read_text() for file in (__file__, chat_models.__file__))
    return cached(CACHE / "tiny" / f"{name}-{recipe_hash(*texts)}", functools.partial(_save, name))


def model_path(name):
    return export_example("image_chat", checkpoint(name), f"--context={CONTEXT}")
