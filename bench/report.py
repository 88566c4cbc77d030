"""The scores as Markdown, with columns that also line up in a terminal."""

import importlib.metadata
import platform
import statistics
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bench.runtimes import EXECUTORCH, PEERS, RUNTIMES, WICK_FILES
from bench.scores import Row, Scores, ratio

Groups = Mapping[str, Collection[str]]  # from a title to the models that share a mean


class Findings(NamedTuple):
    markdown: str
    has_failed: bool  # Wick gave a wrong answer or none


def cpu_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def times(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}x"


def table(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        f"| {' | '.join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])} |"
        for first, *rest in [lines[0], rule, *lines[1:]]
    )


def mean_ratio(rows: Collection[Row], peers: Iterable[str], measure: str) -> str:
    ratios = [each for row in rows if (each := ratio(row, peers, measure))]
    if not ratios:
        return "-"
    partial = f" ({len(ratios)} of {len(rows)})" if len(ratios) < len(rows) else ""
    return f"**{times(statistics.geometric_mean(ratios))}**{partial}"


def comparison(rows: Mapping[str, Row], groups: Groups, measure: str) -> str:
    rivals = ([EXECUTORCH], PEERS)
    lines = [["Model", *RUNTIMES, "vs ExecuTorch", "vs best peer"]]
    for title, models in groups.items():
        members = {model: row for model, row in rows.items() if model in models}
        for model, row in members.items():
            cells = [figure(getattr(row[n], measure)) if n in row else "-" for n in RUNTIMES]
            lines.append([model, *cells, *(times(ratio(row, each, measure)) for each in rivals)])
        if members:
            means = [mean_ratio(members.values(), each, measure) for each in rivals]
            label = f"**Geometric mean, {len(members)} {title}**"
            lines.append([label, *[""] * len(RUNTIMES), *means])
    return table(lines)


def against_float(rows: Mapping[str, Row], float_ms: Mapping[str, float]) -> str:
    lines = [["Model", "Wick, int8", "Wick, fp32", "int8 vs fp32"]]
    for model, twin in float_ms.items():
        if ours := [rows[model][name].ms for name in WICK_FILES if name in rows[model]]:
            lines.append([model, figure(max(ours)), figure(twin), times(twin / max(ours))])
    return table(lines)


def errors(rows: Mapping[str, Row]) -> str:
    lines = [
        [model, *(f"{row[name].error:.1e}" if name in row else "-" for name in RUNTIMES)]
        for model, row in rows.items()
    ]
    return table([["Model", *RUNTIMES], *lines])


def conditions(avx2: bool) -> str:
    versions = ", ".join(
        f"{name} {importlib.metadata.version(RUNTIMES[name].distribution)}" for name in PEERS
    )
    text = (
        f"CPU: {cpu_name()}. Peers: {versions}; ExecuTorch runs the XNNPACK file.\n"
        "A ratio is the peer's figure over that of the worse of Wick's two files, "
        "so above 1 Wick is ahead."
    )
    if avx2:
        free = [name for name in PEERS if not RUNTIMES[name].avx2_environment]
        text += f"\nHeld to AVX2, except {' and '.join(free)}, which have no setting for it."
    return text


def on_threads(threads: int) -> str:
    return f"on {threads} thread{'s' * (threads != 1)}"


def worst_models(rows: Mapping[str, Row], groups: Groups) -> str:
    ratios = {model: each for model, row in rows.items() if (each := ratio(row, PEERS))}
    worst = {
        title: min((ratios[model], model) for model in models if model in ratios)
        for title, models in groups.items()
        if any(model in ratios for model in models)
    }
    cases = [f"{model} ({title}) at {times(each)}" for title, (each, model) in worst.items()]
    return f"Worst against the best peer: {'; '.join(cases) or 'none has a ratio'}."


def markdown(scores: Scores, groups: Groups, avx2: bool, with_loading: bool = True) -> str:
    parts = [conditions(avx2)]
    for threads, rows in scores.rows.items():
        parts += [
            f"### Milliseconds for a run {on_threads(threads)}",
            comparison(rows, groups, "ms"),
            worst_models(rows, groups),
        ]
        if threads in scores.float_ms:
            parts.append(against_float(rows, scores.float_ms[threads]))
    threads, rows = next(iter(scores.rows.items()))
    if with_loading:
        parts += [
            f"### Milliseconds from opening the file to the first result, {on_threads(threads)}",
            comparison(rows, groups, "first_ms"),
            f"### Megabytes of peak memory added by loading and running, {on_threads(threads)}",
            comparison(rows, groups, "peak_mb"),
        ]
    parts += [
        "### Largest difference from eager, as a share of the largest output value",
        errors(rows),
    ]
    if scores.float_ms:
        parts.append(
            "For int8, eager is the quantized model. ONNX Runtime and OpenVINO run a file that "
            "ONNX Runtime quantized, so their figures include the gap between two quantizers."
        )
    if remarks := scores.notes + scores.failures:
        parts.append("\n".join(f"- {remark}" for remark in remarks))
    return "\n\n".join(parts) + "\n"
