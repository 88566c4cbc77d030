"""Finds the steps on which the survey's models lose their time, from `wick profile`."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bench import report
from bench.runtimes import RUNTIMES, WICK_FILES, wick_program
from bench.survey.export import ExportError, export

SHARE_OF_MODEL = 0.03  # a step is slow if it takes more than this,
SHARE_OF_LIMIT = 1 / 3  # and reaches less than this
LEAST_MEAN_SHARE = 0.001  # of a kernel in the summary
RUNS = 10

Profiles = Mapping[str, Any]  # what `wick profile --json` printed, by model


@dataclass
class Cost:
    """The sum of some steps. Each counts by its share of its model, as models count alike."""

    steps: int = 0
    share: float = 0
    lost: float = 0  # the share that would go if each step ran at its limit
    lost_ms: float = 0
    operators: dict[str, None] = field(default_factory=dict)  # in the order of their first use

    def add(self, step: Any, model_ms: float) -> None:
        lost_ms = step["median_ms"] * max(0, 1 - step["share_of_limit"])
        self.steps += 1
        self.share += step["median_ms"] / model_ms
        self.lost += lost_ms / model_ms
        self.lost_ms += lost_ms
        for name in step["operators"]:
            self.operators[name.rpartition("::")[2].partition(".")[0]] = None

    @property
    def share_of_limit(self) -> float:
        return 1 - self.lost / self.share if self.share else 1


def shapes(step: Any) -> str:
    sides = [step.get(side) or [] for side in ("input_shape", "output_shape")]
    return " -> ".join("x".join(map(str, side)) or "-" for side in sides)


def slow_steps(profiles: Profiles) -> str:
    """Steps of one model with the same kernel and shapes count as one."""
    costs: defaultdict[tuple[str, str, str], Cost] = defaultdict(Cost)
    for model, found in profiles.items():
        for step in found["steps"]:
            costs[model, step["kernel"], shapes(step)].add(step, found["total_ms"])
    lines = [
        ["Model", "Kernel", "Shapes", "Steps", "Of model", "Of limit", "Lost, ms", "Operators"]
    ]
    for key, cost in sorted(costs.items(), key=lambda item: -item[1].lost):
        if cost.share > SHARE_OF_MODEL and cost.share_of_limit < SHARE_OF_LIMIT:
            shares = f"{cost.share:.0%}", f"{cost.share_of_limit:.0%}"
            operators = " ".join(list(cost.operators)[:3])
            lines.append([*key, str(cost.steps), *shares, report.figure(cost.lost_ms), operators])
    return report.table(lines)


def by_kernel(profiles: Profiles) -> str:
    totals: defaultdict[str, Cost] = defaultdict(Cost)
    costs: defaultdict[str, defaultdict[str, Cost]] = defaultdict(lambda: defaultdict(Cost))
    for model, found in profiles.items():
        for step in found["steps"]:
            for cost in (totals[step["kernel"]], costs[step["kernel"]][model]):
                cost.add(step, found["total_ms"])
    lines = [["Kernel", "Models", "Of mean model", "Of limit", "Lost", "Most lost in"]]
    count = len(profiles)
    for kernel, total in sorted(totals.items(), key=lambda item: -item[1].lost):
        if total.share / count >= LEAST_MEAN_SHARE:
            worst = sorted(costs[kernel].items(), key=lambda item: -item[1].lost)
            shares = total.share / count, total.share_of_limit, total.lost / count
            cases = ", ".join(f"{model} {cost.lost:.0%}" for model, cost in worst[:3])
            lines.append([kernel, str(len(worst)), *(f"{each:.1%}" for each in shares), cases])
    return report.table(lines)


def profile(file: Path, eager: Path, threads: int, avx2: bool) -> Any:
    """Raises CalledProcessError if Wick fails."""
    with np.load(eager) as arrays:
        inputs = [f"{eager}:{name}" for name in arrays.files if not name.startswith("output")]
    command = [wick_program(), "profile", file, *inputs]
    done = subprocess.run(
        [*map(str, command), "--json", "--threads", str(threads), "--runs", str(RUNS)],
        env={**os.environ, **(RUNTIMES[WICK_FILES[0]].avx2_environment if avx2 else {})},
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


def find(models: Sequence[str], file: str, threads: int, avx2: bool) -> report.Findings:
    profiles, notes, failures = {}, [], []
    for model in models:
        print(model, file=sys.stderr, flush=True)
        try:
            profiles[model] = profile(
                export(model, file), export(model, "eager.npz"), threads, avx2
            )
        except ExportError as error:
            notes.append(f"- {model} does not export to {file}: {str(error).splitlines()[0][:300]}")
        except subprocess.CalledProcessError as error:
            cause = f"exit status {error.returncode}: {error.stderr.strip()}"
            failures.append(f"- Wick on {model} failed with {cause}")
    parts = [
        f"CPU: {report.cpu_name()}. Wick runs {file} {report.on_threads(threads)}.\n"
        "A step loses the time that it takes beyond its limit. Each table begins with the greatest "
        "loss, as a share of the model's time.",
        f"### Steps over {SHARE_OF_MODEL:.0%} of their model and under a third of their limit",
        slow_steps(profiles),
        f"### Kernels over {len(profiles)} models",
        by_kernel(profiles),
        "\n".join(notes + failures),
    ]
    return report.Findings("\n\n".join(filter(None, parts)) + "\n", bool(failures))
