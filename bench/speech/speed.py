"""Times Whisper from samples to text in Wick, transformers, whisper.cpp and CTranslate2."""

import contextlib
import importlib.metadata
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.race import Worker
from bench.report import Findings, cpu_name, figure, on_threads, table, times
from bench.speech import export, peers
from bench.speech.recordings import RATE, Samples, talk, word_error
from bench.speech.worker import CTRANSLATE2, TRANSFORMERS, WHISPER_CPP, WICK

LENGTHS = (4, 22, 120)  # the least seconds of each recording
MOST_WORD_ERROR = 0.02


class Entrant(NamedTuple):
    runtime: str
    model: Path | str
    variant: str = ""


class Result(NamedTuple):
    seconds: float  # the best round's
    text: str


def race(
    entrants: Sequence[Entrant], recordings: list[Samples], threads: int, rounds: int
) -> dict[str, list[Result]]:
    """A result for each recording. Of a runtime's variants, the fastest counts."""
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": str(threads)}
    workers = []
    with contextlib.ExitStack() as stack:
        archive = Path(stack.enter_context(tempfile.TemporaryDirectory()), "recordings.npz")
        np.savez(archive, *recordings)
        for entrant in entrants:
            log = stack.enter_context(tempfile.TemporaryFile())
            arguments = ["bench.speech.worker", *entrant, archive, threads, rounds]
            workers.append(Worker(arguments, environment, log))
            stack.callback(workers[-1].close)
        for _ in range(1 + rounds * len(recordings)):
            for entrant, worker in zip(entrants, workers, strict=True):
                worker.take_turn()
                if worker.failure:
                    raise SystemExit(f"{entrant.runtime} failed: {worker.failure}")
    replies: dict[str, list[Result]] = {}
    for entrant, worker in zip(entrants, workers, strict=True):
        replies.setdefault(entrant.runtime, []).extend(Result(*r) for r in worker.replies[1:])
    count = len(recordings)
    return {name: [min(each[i::count]) for i in range(count)] for name, each in replies.items()}


def word_errors(results: Mapping[str, list[Result]], expected: str) -> dict[str, float]:
    return {name: word_error(spoken(each), expected) for name, each in results.items()}


def spoken(results: list[Result]) -> str:
    return " ".join(result.text for result in results)


def tabulate(results: Mapping[str, list[Result]], recordings: list[Samples], expected: str) -> str:
    rivals = [name for name in results if name != WICK]
    lines = [["Seconds for", *results, *(f"vs {name}" for name in rivals)]]
    for i, samples in enumerate(recordings):
        seconds = {name: each[i].seconds for name, each in results.items()}
        ratios = [times(seconds[name] / seconds[WICK]) for name in rivals]
        label = f"{len(samples) / RATE:.0f} s of speech"
        lines.append([label, *map(figure, seconds.values()), *ratios])
    errors = [f"{100 * error:.1f}" for error in word_errors(results, expected).values()]
    lines.append(["% of words unlike transformers' in float32", *errors, *[""] * len(rivals)])
    return table(lines)


def compare(threads: int, rounds: int) -> Findings:
    sys.path.append(str(peers.install()))
    pte, recordings = export.export(), [talk(seconds) for seconds in LENGTHS]
    entrants = [Entrant(WICK, pte), Entrant(TRANSFORMERS, export.MODEL)]
    entrants += [Entrant(CTRANSLATE2, peers.ctranslate2_model())]
    exact = race(entrants, recordings, threads, rounds)
    entrants = [Entrant(WICK, pte, "half")]
    entrants += [Entrant(WHISPER_CPP, peers.ggml_model(), each) for each in ("", "flash")]
    half = race(entrants, recordings, threads, rounds)

    expected = spoken(exact[TRANSFORMERS])
    packages = ("transformers", "pywhispercpp", "ctranslate2", "faster-whisper")
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages)
    parts = [
        f"### {export.MODEL} {on_threads(threads)}",
        f"CPU: {cpu_name()}. Peers: {versions}. In float32, which whisper.cpp does not run:",
        tabulate(exact, recordings, expected),
        "In half precision, which CTranslate2 does not run on a CPU:",
        tabulate(half, recordings, expected),
    ]
    is_wrong = word_errors(exact, expected)[WICK] > MOST_WORD_ERROR
    return Findings("\n\n".join(parts + ["- Wick's text is wrong."] * is_wrong) + "\n", is_wrong)
