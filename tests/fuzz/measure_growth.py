"""Prints how the time and memory of a load and a first run grow with the number of operators."""

import json
import subprocess
import tempfile
from pathlib import Path

import listings

COUNTS = [1000, 10_000, 100_000]


def measure(pte):
    def report(*command):
        wick = listings.BUILD / "cli" / "wick"
        return json.loads(
            subprocess.check_output([wick, *command, pte, "--json", "--threads", "1"])
        )

    timings = [report("bench", "--runs", "1") for _ in range(3)]
    milliseconds = min(each["first_result_ms"] for each in timings)
    return f"{milliseconds:.1f} ms, {timings[0]['peak_memory_bytes'] / 1e6:.0f} MB"


print("| Graph |", " | ".join(f"{count:,}" for count in COUNTS), "|")
with tempfile.TemporaryDirectory() as folder:
    for shape in listings.SHAPES:
        cells = [measure(listings.write(Path(folder), shape(count))) for count in COUNTS]
        print(f"| {shape.__name__} |", " | ".join(cells), "|", flush=True)
