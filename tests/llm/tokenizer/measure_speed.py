"""Prints the CPU time of loading and encoding, beside that of each file's own package.

Run it with the built package on PYTHONPATH. Each time is the best of three, on one thread.
"""

import base64
import os
import random
import time
from pydoc_data.topics import topics

import sentencepiece
import tiktoken
import tokenizers

import wick
from published_files import ENCODERS, LLAMA3_FILE, MISTRAL_FILE, hub_folder, packaged
from sample_texts import TEXTS
from tokenizer_shapes import LLAMA3

os.environ["TOKENIZERS_PARALLELISM"] = "false"
SIZE = 2**18
BARE = {"add_special_tokens": False, "truncation": False, "padding": False}


def timed(function, arguments):
    times = []
    for _ in range(3):
        start = time.process_time()
        results = [function(argument) for argument in arguments]
        times.append(time.process_time() - start)
    return results, min(times)


def load_json(file):
    """Without offsets, which is that package's fastest way."""
    theirs = tokenizers.Tokenizer.from_buffer(file)
    theirs.no_padding()
    theirs.no_truncation()
    return lambda text: theirs.encode_batch_fast([text], add_special_tokens=False)[0].ids


def load_tiktoken(file):
    ranks = {base64.b64decode(word): int(n) for word, n in map(bytes.split, file.splitlines())}
    theirs = tiktoken.Encoding("", pat_str=LLAMA3, mergeable_ranks=ranks, special_tokens={})
    return theirs.encode_ordinary


def load_sentencepiece(file):
    return sentencepiece.SentencePieceProcessor(model_proto=file).encode


def filled(unit, size=SIZE):
    return (unit * (size // len(unit.encode()) + 1)).encode()[:size].decode(errors="ignore")


def worst_cases(size):
    word = "".join(random.Random(0).choices("etaoinshrdlu", k=size))
    return {"One word": word, "Spaces": " " * size, "Marks": filled("\u0301\u0323", size)}


def measure(name, file, load):
    ([ours], our_time), ([theirs], their_time) = timed(wick.Tokenizer, [file]), timed(load, [file])
    cells = [f"{1000 * our_time:.0f} ms, {their_time / our_time:.1f}x"]

    def encode(text):
        return ours.encode(text, **BARE)

    english = filled(" ".join("".join(topics.values()).split()))
    usual = [[english], [filled(" ".join(TEXTS[4:10]))], english.split(". ")]
    for texts in usual:
        (got, our_time), (wanted, their_time) = timed(encode, texts), timed(theirs, texts)
        assert got == wanted
        cells.append(f"{SIZE / our_time / 1e6:.0f} MB/s, {their_time / our_time:.1f}x")
    ratios, growths = [], []
    for short, long in zip(worst_cases(SIZE).values(), worst_cases(8 * SIZE).values(), strict=True):
        (got, our_time), (wanted, their_time) = timed(encode, [short]), timed(theirs, [short])
        assert got == wanted
        ratios.append(their_time / our_time)
        growths.append(timed(encode, [long])[1] / our_time)
    print(f"| {name}", *cells, f"{min(ratios):.1f}x", f"{max(growths):.1f} |", sep=" | ")


def main():
    print("| | Load | English | Many scripts | Sentences | Worst case | Time for 8 times as much |")
    for name, model in (ENCODERS | {"SmolLM2": "HuggingFaceTB/SmolLM2-135M-Instruct"}).items():
        measure(name, (hub_folder(model) / "tokenizer.json").read_bytes(), load_json)
    measure("Llama 3 (tiktoken)", packaged(LLAMA3_FILE).read_bytes(), load_tiktoken)
    measure("Mistral (SentencePiece)", packaged(MISTRAL_FILE).read_bytes(), load_sentencepiece)


if __name__ == "__main__":
    main()
