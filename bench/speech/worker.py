"""The process that measures one runtime, a recording for each line that it is sent."""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bench.speech.recordings import RATE, Oracle, Samples
from bench.worker import serve

WICK, TRANSFORMERS, WHISPER_CPP, CTRANSLATE2 = "Wick", "transformers", "whisper.cpp", "CTranslate2"

# Each decodes greedily, is told the language, and starts each window without the text before it.
Transcribe = Callable[[Samples, bool], str]  # with timestamps or without


def open_wick(model: str, threads: int, variant: str) -> Transcribe:
    import wick

    ours = wick.Transcriber(model, threads=threads, precision="half" if variant else "exact")
    return lambda samples, timed: ours.transcribe(samples, language="en", timestamps=timed).text


def open_transformers(model: str, threads: int, variant: str) -> Transcribe:
    import torch

    torch.set_num_threads(threads)
    oracle = Oracle(model)
    return lambda samples, timed: oracle.text(samples, language="en", return_timestamps=timed)


def open_whisper_cpp(model: str, threads: int, variant: str) -> Transcribe:
    from pywhispercpp.model import Model

    theirs = Model(
        model,
        context_params={"flash_attn": variant == "flash", "use_gpu": False},
        n_threads=threads,
        language="en",
        n_max_text_ctx=0,
        temperature_inc=0.0,
        greedy={"best_of": 1},
        print_progress=False,
    )
    return lambda samples, timed: " ".join(
        segment.text for segment in theirs.transcribe(samples, no_timestamps=not timed)
    )


def open_ctranslate2(model: str, threads: int, variant: str) -> Transcribe:
    from faster_whisper import WhisperModel

    theirs = WhisperModel(model, "cpu", compute_type="float32", cpu_threads=threads)
    options = {"beam_size": 1, "temperature": 0, "condition_on_previous_text": False}
    return lambda samples, timed: "".join(
        segment.text
        for segment in theirs.transcribe(samples, "en", without_timestamps=not timed, **options)[0]
    )


RUNTIMES = {
    WICK: open_wick,
    TRANSFORMERS: open_transformers,
    WHISPER_CPP: open_whisper_cpp,
    CTRANSLATE2: open_ctranslate2,
}


def measure(transcribe: Transcribe, recordings: list[Samples], rounds: int) -> Iterator[Any]:
    """Yields once it is warm, and then the seconds and the text of each recording in each round."""
    transcribe(recordings[0], False)
    yield None
    for samples in recordings * rounds:
        start = time.perf_counter()
        text = transcribe(samples, len(samples) > 30 * RATE)
        yield time.perf_counter() - start, text


if __name__ == "__main__":
    runtime, model, variant, archive, threads, rounds = sys.argv[1:]
    opened = RUNTIMES[runtime](model, int(threads), variant)
    serve(measure(opened, list(np.load(archive).values()), int(rounds)))
