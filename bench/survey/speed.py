"""Races the survey's models."""

import sys
from collections.abc import Sequence

from bench import report
from bench.race import Hurry, race
from bench.runtimes import WICK_FILES
from bench.scores import Scores
from bench.survey import catalog
from bench.survey.export import export

# No model takes the other runtimes a tenth of this, so ExecuTorch is then not the best peer.
EXECUTORCH_SECONDS = 4


def compare(
    models: Sequence[str], thread_counts: Sequence[int], rounds: int, avx2: bool
) -> report.Findings:
    scores = Scores()
    files = {model: scores.export_files(model, export) for model in models}
    with Hurry(EXECUTORCH_SECONDS) as hurry:
        for model, paths in files.items():
            for threads in thread_counts:
                print(f"{model} {report.on_threads(threads)}", file=sys.stderr, flush=True)
                outcomes = race(paths, threads, rounds, avx2, hurry)
                scores.add(model, threads, outcomes)
                if not any(name in outcomes for name in WICK_FILES):
                    scores.failures.append(f"{model} has no file for Wick to run")
    groups = {"survey": catalog.MODELS, "survey-held-out": catalog.HELD_OUT}
    return report.Findings(
        report.markdown(scores, groups, avx2, with_loading=False), bool(scores.failures)
    )
