"""Judges the results of the races, and compares Wick's with its peers'."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench.race import Result
from bench.runtimes import EXECUTORCH, PEERS, RUNTIMES, WICK_FILES

TOLERANCE = 1e-4
PEER_TOLERANCE = 1e-2  # a peer that is only less precise stays in the race
INT8_STEP = 1 / 127  # of the largest output, at most
ANY_FINITE = sys.float_info.max

Row = dict[str, Result]  # by runtime


def ratio(row: Row, peers: Iterable[str], measure: str = "ms") -> float | None:
    """The best of these peers' figures over the worse of Wick's two: above 1, Wick is ahead."""
    ours = [getattr(row[name], measure) for name in WICK_FILES if name in row]
    theirs = [getattr(row[name], measure) for name in peers if name in row]
    return min(theirs) / max(ours) if ours and theirs else None


def int8_tolerance(outcomes: Mapping[str, Result | str]) -> float:
    """One step's difference grows from layer to layer, so ExecuTorch's error is the measure."""
    theirs = outcomes.get(EXECUTORCH)
    return (
        min(2 * theirs.error + INT8_STEP, ANY_FINITE) if isinstance(theirs, Result) else ANY_FINITE
    )


@dataclass
class Scores:
    rows: dict[int, dict[str, Row]] = field(default_factory=dict)  # by thread count and model
    # For quantized models, what Wick takes for the float model; by thread count and model.
    float_ms: dict[int, dict[str, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # Wick's own

    def add(
        self, model: str, threads: int, outcomes: Mapping[str, Result | str], is_int8: bool = False
    ) -> None:
        row = self.rows.setdefault(threads, {})[model] = {}
        # The ONNX file has a quantization of its own, so no bound holds for its peers.
        ours, theirs = (
            (int8_tolerance(outcomes), ANY_FINITE) if is_int8 else (TOLERANCE, PEER_TOLERANCE)
        )
        for name, outcome in outcomes.items():
            where = f"{name} on {model} with {threads} thread{'s' * (threads != 1)}"
            complaints = self.notes if name in PEERS else self.failures
            if isinstance(outcome, str):
                complaints.append(f"{where} failed with {outcome}")
                continue
            allowed = theirs if name in PEERS else ours
            if outcome.error > (allowed if is_int8 else TOLERANCE):
                complaints.append(f"{where} differs from eager by {outcome.error:.1e}")
            if outcome.error <= allowed:
                row[name] = outcome
            if name in WICK_FILES and self._digests(model, name) - {outcome.digest}:
                complaints.append(f"{where} gives other bits than with another thread count")

    def export_files(self, model: str, export: Callable[[str, str], Path]) -> dict[str, Path]:
        """Gives the model's files by name, and notes those that an exporter refuses."""
        files = {"eager.npz": export(model, "eager.npz")}
        for file in dict.fromkeys(runtime.file for runtime in RUNTIMES.values()):
            try:
                files[file] = export(model, file)
            except Exception as error:  # the exporters raise every kind
                cause = str(error).strip().partition("\n")[0][:300]
                self.notes.append(f"{model} does not export to {file}: {cause}")
        return files

    def add_float_twin(self, model: str, threads: int, outcome: Result | str) -> None:
        if isinstance(outcome, str):
            self.failures.append(f"the float form of {model} failed with {outcome}")
        else:
            self.float_ms.setdefault(threads, {})[model] = outcome.ms

    def _digests(self, model: str, name: str) -> set[str]:
        rows = [by_model.get(model, {}) for by_model in self.rows.values()]
        return {row[name].digest for row in rows if name in row}
