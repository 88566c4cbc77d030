"""Times every operator against PyTorch eager on one thread, and checks every answer.

A pattern is a regular expression that is looked for in a case's name: its family, size, operator
and arguments. A case runs if it matches all of the patterns.

Example: python -m bench operators 'softmax|cumsum' large
"""

import argparse
import re
import statistics
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

import wick
from bench import report
from bench.operators.case import Case
from bench.operators.families import all_cases
from bench.operators.measure import Timing, WrongAnswer, keep_freed_memory, measure

SLOW = 3  # Wick's time over eager's
Timings = Mapping[Case, Timing]


def _case_table(timings: Timings, count: int) -> str:
    lines = [["Case", "Wick, µs", "Eager, µs", "Ratio", "Wick's steps"]]
    for case, each in sorted(timings.items(), key=lambda item: -item[1].ratio)[:count]:
        figures = map(report.figure, (each.wick * 1e6, each.eager * 1e6, each.ratio))
        steps = dict.fromkeys(step.removeprefix("aten::") for step in each.steps)
        lines.append([str(case), *figures, " ".join(steps)])
    return report.table(lines)


def _summary(title: str, timings: Timings) -> list[str]:
    ratios = [each.ratio for each in timings.values()]
    small, large = (
        [each.ratio for case, each in timings.items() if case.size == size]
        for size in ("small", "large")
    )
    means = [
        report.figure(statistics.geometric_mean(x)) if x else "-" for x in (small, large, ratios)
    ]
    slow = sum(ratio >= SLOW for ratio in ratios)
    return [title, str(len(ratios)), *means, str(slow), report.figure(max(ratios))]


def _family_table(usual: Timings, halves: Timings) -> str:
    groups = {
        family: {case: each for case, each in usual.items() if case.family == family}
        for family in dict.fromkeys(case.family for case in usual)
    }
    groups |= {"**Overall**": dict(usual), "float16 and bfloat16, apart": dict(halves)}
    header = ["Family", "Cases", "Small", "Large", "Both", f"{SLOW} or more", "Worst"]
    return report.table([header, *(_summary(*group) for group in groups.items() if group[1])])


def markdown(timings: Timings, failures: Sequence[str], count: int) -> str:
    usual = {case: each for case, each in timings.items() if not case.call.is_16_bit}
    halves = {case: each for case, each in timings.items() if case.call.is_16_bit}
    parts = [
        f"CPU: {report.cpu_name()}. PyTorch {torch.__version__}, on 1 thread.\n"
        "A ratio is Wick's time over eager's, so below 1 Wick is ahead."
    ]
    if usual:
        parts += ["### The slowest cases", _case_table(usual, count)]
    if halves:
        parts += ["### The slowest cases in float16 and bfloat16", _case_table(halves, count)]
    if timings:
        parts += ["### Geometric means of the ratios", _family_table(usual, halves)]
    if failures:
        parts += ["### Failures", "\n".join(f"- {failure}" for failure in failures)]
    return "\n\n".join(parts) + "\n"


def sweep(cases: Sequence[Case], count: int) -> report.Findings:
    timings, failures, family = {}, [], None
    for case in cases:
        if case.family != family:
            print(family := case.family, file=sys.stderr, flush=True)
        try:
            timings[case] = measure(case.call)
        except (WrongAnswer, wick.Error) as error:
            failures.append(f"{case}: {error}")
    return report.Findings(markdown(timings, failures, count), bool(failures))


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("python -m bench operators", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="which cases to run (default: all)")
    add("--worst", type=int, default=40, metavar="N", help="cases to show (default: 40)")
    add("--list", action="store_true", help="only name the cases")
    add("--markdown", type=Path, metavar="FILE", help="also write the tables here")
    options = parser.parse_args(arguments)
    try:
        patterns = [re.compile(pattern) for pattern in options.patterns]
    except re.error as error:
        parser.error(f"{error.pattern!r} is not a regular expression: {error}")
    cases = [case for case in all_cases() if all(each.search(str(case)) for each in patterns)]
    if not cases:
        parser.error("no case matches all of the patterns; --list alone names every case")
    if options.list:
        print(*cases, sep="\n")
        return 0

    warnings.simplefilter("ignore", UserWarning)  # some operators are deprecated or in beta
    torch.set_num_threads(1)
    keep_freed_memory()
    found = sweep(cases, options.worst)
    print(found.markdown, end="")
    if options.markdown:
        options.markdown.write_text(found.markdown)
    return 1 if found.has_failed else 0
