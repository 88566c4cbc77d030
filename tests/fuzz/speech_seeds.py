"""Seeds of fuzz_speech: three configs, and a wish for each token of a window."""

import itertools
import json

GENERATION = [
    None,
    {"is_multilingual": False, "suppress_tokens": [], "begin_suppress_tokens": None},
    {
        "decoder_start_token_id": 8,
        "no_timestamps_token_id": 15,
        "suppress_tokens": [8, 14],
        "begin_suppress_tokens": [1, 7],
        "max_initial_timestamp_index": 50,
        "lang_to_id": {"<|en|>": 9, "<|de|>": 10},
        "forced_decoder_ids": [[1, None], [2, 12]],
    },
    {"language": "<|de|>", "task": "translate", "return_timestamps": True},
]
PREPROCESSOR = [None, {"feature_size": 80, "sampling_rate": 8000, "n_fft": 74, "hop_length": 20}]
MODEL = [None, {"max_target_positions": 448, "suppress_tokens": [3]}]
WISHES = [b"\x80\1\0\2\2\3\x90\x90\4\5\6\xa0\7", b"\x81\0\x90\x91\0", b"\x80\0"]


def make(recorded, build):
    for *configs, wishes in itertools.product(GENERATION, PREPROCESSOR, MODEL, WISHES):
        files = [json.dumps(each).encode() if each else b"" for each in configs]
        yield b"\n--\n".join([*files, wishes])
