"""Races float16 and bfloat16 files against Wick's own float32 file, and against ExecuTorch."""

import statistics
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from bench import report
from bench.race import Result, race
from bench.runtimes import EXECUTORCH, WICK_FILES
from bench.worker import largest_error, read_eager

MODELS = (
    *("mobilenet_v2", "mobilenet_v3_small", "resnet18", "resnet50", "minilm", "whisper_encoder"),
    *("unet", "conformer", "mobilevit_xxs", "t5_encoder"),
)
# The models that each name on the command line stands for.
SETS = {"half": MODELS, **{f"half-{model}": (model,) for model in MODELS}}
FILES = {"float16": ("plain.pte", "xnnpack.pte"), "bfloat16": ("plain.pte",)}
COLUMNS = {
    "float16": ("float16", WICK_FILES[0]),
    "bfloat16": ("bfloat16", WICK_FILES[0]),
    "float16, XNNPACK": ("float16", WICK_FILES[1]),
}
FLOAT32, PEER = ("float32", WICK_FILES[0]), ("float16", EXECUTORCH)
MOST_ERROR = 1.5  # times eager's in the same dtype


@dataclass
class Row:
    results: dict[tuple[str, str], Result] = field(default_factory=dict)  # by dtype and runtime
    eager_errors: dict[str, float] = field(default_factory=dict)  # by dtype

    def figure(self, key: tuple[str, str], measure: str) -> float | None:
        return getattr(self.results[key], measure) if key in self.results else None

    def worse_float16(self, measure: str) -> float | None:
        figures = [self.figure(("float16", name), measure) for name in WICK_FILES]
        return max((each for each in figures if each is not None), default=None)

    def error_multiple(self, key: tuple[str, str]) -> float | None:
        return over(self.figure(key, "error"), self.eager_errors[key[0]])


Column = Callable[[Row], float | None]


def over(a: float | None, b: float | None) -> float | None:
    return a / b if a and b else None


def table(
    rows: Mapping[str, Row], figures: Mapping[str, Column], ratios: Mapping[str, Column]
) -> str:
    lines = [["Model", *figures, *ratios]]
    for model, row in rows.items():
        values = [column(row) for column in figures.values()]
        cells = ["-" if value is None else report.figure(value) for value in values]
        lines.append([model, *cells, *(report.times(column(row)) for column in ratios.values())])
    means = []
    for column in ratios.values():
        found = [value for row in rows.values() if (value := column(row))]
        means.append(f"**{report.times(statistics.geometric_mean(found))}**" if found else "-")
    return report.table([*lines, ["**Geometric mean**", *[""] * len(figures), *means]])


def markdown(rows: Mapping[str, Row], threads: int) -> list[str]:
    def measured(key: tuple[str, str], measure: str) -> Column:
        return lambda row: row.figure(key, measure)

    def speedup(key: tuple[str, str]) -> Column:
        return lambda row: over(row.figure(FLOAT32, "ms"), row.figure(key, "ms"))

    def error(key: tuple[str, str]) -> Column:
        return lambda row: row.error_multiple(key)

    def against_peer(measure: str) -> str:
        figures = {"Wick": lambda row: row.worse_float16(measure)}
        return table(
            rows,
            {**figures, EXECUTORCH: measured(PEER, measure)},
            {"Ratio": lambda row: over(row.figure(PEER, measure), row.worse_float16(measure))},
        )

    where = report.on_threads(threads)
    return [
        f"### Half types {where}: milliseconds for float32, and the others' speed over it",
        table(
            rows,
            {"float32": measured(FLOAT32, "ms")},
            {title: speedup(key) for title, key in COLUMNS.items()},
        ),
        f"### Float16 {where}: milliseconds, for the worse of Wick's two files",
        against_peer("ms"),
        f"### Float16 {where}: megabytes of peak memory, for the worse of Wick's two files",
        against_peer("peak_mb"),
        "### Largest difference from the float32 model, over that of eager in the same dtype",
        table(
            rows, {}, {title: error(key) for title, key in {**COLUMNS, EXECUTORCH: PEER}.items()}
        ),
    ]


def compare(
    models: Sequence[str], thread_counts: Sequence[int], rounds: int, avx2: bool
) -> report.Findings:
    from bench.half_export import export, float_file  # PyTorch takes seconds to import

    files = {
        model: {
            "float32": {file: float_file(model, file) for file in ("eager.npz", "plain.pte")},
            **{
                dtype: {file: export(model, dtype, file) for file in ("eager.npz", *names)}
                for dtype, names in FILES.items()
            },
        }
        for model in models
    }
    eager_errors = {
        model: {
            dtype: largest_error(
                read_eager(export(model, dtype, "rounded.npz"))[1],
                read_eager(files[model]["float32"]["eager.npz"])[1],
            )
            for dtype in FILES
        }
        for model in models
    }
    parts = [f"CPU: {report.cpu_name()}."]
    notes: list[str] = []
    failures: list[str] = []  # Wick's own
    for threads in thread_counts:
        rows = {model: Row(eager_errors=eager_errors[model]) for model in models}
        for model, row in rows.items():
            print(f"{model} {report.on_threads(threads)}", file=sys.stderr, flush=True)
            for dtype, paths in files[model].items():
                outcomes = race(paths, threads, rounds, avx2)
                for name, outcome in outcomes.items():
                    complaints = notes if name == EXECUTORCH else failures
                    where = f"{name} on {model} in {dtype}"
                    if isinstance(outcome, str):
                        complaints.append(f"{where} failed with {outcome}")
                        continue
                    row.results[dtype, name] = outcome
                    if dtype in FILES and outcome.error > MOST_ERROR * row.eager_errors[dtype]:
                        peer = outcomes.get(EXECUTORCH)
                        if name == WICK_FILES[1] and isinstance(peer, Result):
                            # The exporter rounds this file's weights again, for both runtimes.
                            is_the_files = peer.error > MOST_ERROR * row.eager_errors[dtype]
                            complaints = notes if is_the_files else failures
                        complaints.append(f"{where} differs from float32 by {outcome.error:.1e}")
        parts += markdown(rows, threads)
    if remarks := notes + failures:
        parts.append("\n".join(f"- {remark}" for remark in remarks))
    return report.Findings("\n\n".join(parts) + "\n", bool(failures))
