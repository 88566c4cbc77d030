"""The process that measures one runtime on one model, a step for each line that it is sent."""

import functools
import hashlib
import json
import os
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import ml_dtypes
import numpy as np

from bench.runtimes import RUNTIMES, Run

ROUND_SECONDS = 0.25
LONG_ROUND_SECONDS = 1.0
FEWEST_RUNS = 5  # unless that makes the round long


def status_mb(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def forget_peak_memory() -> float:
    """Returns the megabytes that are resident now."""
    Path("/proc/self/clear_refs").write_text("5")
    return status_mb("VmRSS")


def median_ms(run: Run) -> float:
    times: list[float] = []
    total = 0.0
    while total < (LONG_ROUND_SECONDS if len(times) < FEWEST_RUNS else ROUND_SECONDS):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
        total += times[-1]
    return statistics.median(times) * 1e3


def relative_error(output: Any, expected: Any) -> float:
    """The largest difference over the largest value. A NaN or a wrong shape is infinite."""
    if output.shape != expected.shape or not np.isfinite(output - expected).all():
        return float("inf")
    return float(np.abs(output - expected).max() / np.abs(expected).max())


def largest_error(outputs: Sequence[Any], expected: Sequence[Any]) -> float:
    if len(outputs) != len(expected):
        return float("inf")
    return max(map(relative_error, outputs, expected))


def read_eager(path: str | Path) -> tuple[list[Any], list[Any]]:
    """Gives the inputs and the outputs in an eager.npz."""
    with np.load(path) as arrays:
        inputs = [arrays[name] for name in arrays.files if not name.startswith("output")]
        # A file has no name for bfloat16, and holds it as pairs of bytes.
        inputs = [x.view(ml_dtypes.bfloat16) if x.dtype == "V2" else x for x in inputs]
        return inputs, [arrays[name] for name in arrays.files if name.startswith("output")]


def measure(runtime: str, file: str, eager: str, threads: int, rounds: int) -> Iterator[Any]:
    """Yields after the imports, after the first result, after each round, and at the end."""
    inputs, expected = read_eager(eager)
    open_file = RUNTIMES[runtime].prepare(inputs, threads)
    yield None

    before = forget_peak_memory()
    start = time.perf_counter()
    run = open_file(file)
    run()
    yield (time.perf_counter() - start) * 1e3

    for _ in range(rounds):
        yield median_ms(run)

    peak = status_mb("VmHWM") - before
    outputs = [np.asarray(output) for output in run()]
    yield {
        "peak_mb": peak,
        "error": largest_error(outputs, expected),
        "digest": hashlib.sha256(b"".join(output.tobytes() for output in outputs)).hexdigest(),
    }


@functools.cache
def open_replies() -> IO[str]:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a runtime prints must not pass for a reply
    return replies


def serve(steps: Iterator[Any]) -> None:
    replies = open_replies()
    for reply in steps:
        print(json.dumps(reply), file=replies, flush=True)
        if not sys.stdin.readline():
            break


def serve_forks(runtime: str) -> None:
    """Imports a runtime once, then forks for each line of arguments. Ends if a fork fails."""
    replies = open_replies()
    RUNTIMES[runtime].prepare([], 1)
    while True:
        print(json.dumps(None), file=replies, flush=True)
        if not (line := sys.stdin.readline()):
            return
        if not os.fork():
            serve(measure(runtime, *json.loads(line)))
            os._exit(0)
        if status := os.waitstatus_to_exitcode(os.wait()[1]):
            sys.exit(status if status > 0 else 128 - status)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        serve_forks(sys.argv[1])
    else:
        runtime, file, eager, threads, rounds = sys.argv[1:]
        serve(measure(runtime, file, eager, int(threads), int(rounds)))
