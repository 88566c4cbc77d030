"""Runs the fuzzers: each for so many minutes, or all for a short round that is the same every time.

A long run keeps its corpus in the cache, and goes on from it. What a fuzzer finds is written to
the build folder, and belongs in findings/ once it is fixed.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import seeds

CACHE = Path(os.environ.get("WICK_CACHE", Path.home() / ".cache" / "wick")) / "fuzz"
# The longest input, and the runs of a short round beyond its seeds.
FUZZERS = {
    "program": (6000, 10_000),
    "model": (40_000, 10_000),
    "tokenizer": (16_000, 5_000),
    "template": (2000, 10_000),
    "tensors": (2000, 50_000),
    "state": (4000, 20_000),
    "schema": (1500, 10_000),
    "request": (1500, 10_000),
    "speech": (1000, 10_000),
    "media": (3000, 2_000),
}


def fuzz(name, options, scratch):
    longest, short_runs = FUZZERS[name]
    corpus = (CACHE if options.minutes else scratch) / name
    seeds.write(name, corpus, options.seeds, options.build)
    runs = len(list(corpus.iterdir())) + short_runs
    length = (
        [f"-max_total_time={round(60 * options.minutes)}"]
        if options.minutes
        else ["-seed=1", f"-runs={runs}"]
    )
    command = [
        options.build / "tests" / "fuzz" / f"fuzz_{name}",
        *(corpus, *length, f"-max_len={longest}", "-timeout=25", "-malloc_limit_mb=512"),
        *("-close_fd_mask=2", "-entropic=0", f"-artifact_prefix={options.build}/{name}-"),
    ]
    done = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        env=os.environ | {"WICK_FUZZ_REPORT": "1"},
        check=False,
    )
    lines = [
        line
        for line in done.stdout.splitlines()
        if not re.match(r"#\d+\t(?!DONE)|INFO|\tNEW_FUNC|\"|###", line)
    ]
    print(f"{name}:", *lines, sep="\n  ", flush=True)
    return done.returncode == 0 and "not run:" not in done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("seeds", type=Path, help="what pytest --seeds has written")
    parser.add_argument("--only", nargs="+", choices=FUZZERS, default=FUZZERS)
    parser.add_argument("--minutes", type=float, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda name: fuzz(name, options, Path(scratch)), options.only))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
