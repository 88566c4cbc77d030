"""Exports a T5 model with optimum-executorch, and puts its tokenizer beside it.

Example: python export.py t5 --model google/flan-t5-base
"""

import argparse
from pathlib import Path
from typing import Any

import transformers
from optimum.exporters.executorch import integrations, main_export


def decode(
    self: Any, decoder_input_ids: Any, encoder_hidden_states: Any, cache_position: Any
) -> Any:
    """Release 1.1.0 gives the encoder's keys a cache of one length, with which T5 does not export.

    It also leaves out the scale of a tied output layer, which sampling depends on.
    """
    cache = transformers.EncoderDecoderCache(self.self_attention_cache, transformers.DynamicCache())
    hidden = self.decoder(
        input_ids=decoder_input_ids,
        encoder_hidden_states=encoder_hidden_states,
        past_key_values=cache,
        use_cache=True,
        cache_position=cache_position,
    )[0]
    return self.proj_out(hidden * self.config.d_model**-0.5 if is_scaled else hidden)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--model", default="google-t5/t5-small", help="a name on the Hub, or a folder")
args = parser.parse_args()

stated, _ = transformers.PretrainedConfig.get_config_dict(args.model)
is_scaled = stated.get("scale_decoder_outputs", stated.get("tie_word_embeddings", True))
integrations.Seq2SeqLMDecoderExportableModuleWithStaticCache.forward = decode
args.folder.mkdir(parents=True, exist_ok=True)
main_export(args.model, "text2text-generation", "xnnpack", args.folder, max_seq_len=512)
transformers.AutoTokenizer.from_pretrained(args.model).save_pretrained(args.folder)
