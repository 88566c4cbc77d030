"""Times SmolLM2's decoding with 16-bit weights or caches, against the same model without them.

Example: python -m bench.llm.half
"""

from typing import Literal, NamedTuple

import wick
from bench.llm import export, oracle
from bench.llm.worker import PHASES
from bench.report import Findings, cpu_name, figure, on_threads, table, times

DECODING = [phase for phase in PHASES if phase.decodes]


class Way(NamedTuple):
    file: str
    precision: Literal["exact", "half"]
    baseline: str


WAYS = {
    "float32": Way("fp32", "exact", "float32"),
    "float32 in half precision": Way("fp32", "half", "float32"),
    "bfloat16": Way("bf16", "exact", "float32"),
    "8da4w": Way("8da4w", "exact", "8da4w"),
    "8da4w in half precision": Way("8da4w", "half", "8da4w"),
}


def speeds_of(llm: wick.LLM, text: list[int]) -> list[float]:
    """Tokens a second in each phase of decoding."""
    answers = []
    for phase in DECODING:
        count = phase.end - phase.start
        answers.append(llm.generate(text[: phase.start], max_tokens=count, ignore_end=True))
        answers[-1].read()
    return [answer.decode_tokens_per_second for answer in answers]


def compare(threads: int, rounds: int) -> Findings:
    text = oracle.prose(PHASES[-1].end)
    talks = {
        name: wick.LLM(
            wick.load(export.export(way.file), threads=threads, precision=way.precision),
            threads=threads,
            speculate=False,
        )
        for name, way in WAYS.items()
    }
    turns = [{name: speeds_of(llm, text) for name, llm in talks.items()} for _ in range(rounds)]
    best = {name: [*map(max, zip(*(turn[name] for turn in turns), strict=True))] for name in WAYS}
    lines = [[""]]
    for phase in DECODING:
        lines[0] += [f"Positions {phase.start} to {phase.end}", "Ratio"]
    for name, way in WAYS.items():
        lines.append([name])
        for speed, baseline in zip(best[name], best[way.baseline], strict=True):
            lines[-1] += [figure(speed), "" if name == way.baseline else times(speed / baseline)]
    parts = [
        f"### Decoding of {export.MODEL} with 16 bits {on_threads(threads)}",
        f"CPU: {cpu_name()}. Speeds are in tokens/s.",
        table(lines),
    ]
    return Findings("\n\n".join(parts) + "\n", False)


if __name__ == "__main__":
    print(compare(threads=2, rounds=3).markdown, end="")
