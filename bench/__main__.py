"""Times Wick against ExecuTorch with XNNPACK, ONNX Runtime and OpenVINO, and checks every answer.

The set llm times a language model against ExecuTorch and llama.cpp, at the first thread count. The
set llm-accuracy checks its answers, and runs only if it is named.

`python -m bench operators --help` tells of the sweep of single operators against PyTorch eager.

Example: python -m bench resnet18 minilm --threads 2
"""

import argparse
import contextlib
import platform
import sys
from collections.abc import Callable
from pathlib import Path

from bench import chart, report
from bench.race import race
from bench.runtimes import RUNTIMES, WICK_FILES
from bench.scores import Scores


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    add = parser.add_argument
    sets = "core, held-out, int8, int8-held-out, llm and llm-accuracy"
    add("models", nargs="*", help=f"names of models, or of the sets {sets} (default: all)")
    add("--threads", type=positive, nargs="+", default=[2, 1], help="thread counts (default: 2 1)")
    add("--rounds", type=positive, default=3, help="turns for each runtime (default: 3)")
    add("--avx2", action="store_true", help="hold each runtime to AVX2 where it can be")
    add("--markdown", type=Path, metavar="FILE", help="also write the tables here")
    add("--svg", type=Path, metavar="FILE", help="write a chart for the first thread count")
    return parser


def export_files(model: str, export: Callable[[str, str], Path], scores: Scores) -> dict[str, Path]:
    files = {"eager.npz": export(model, "eager.npz")}
    for file in dict.fromkeys(runtime.file for runtime in RUNTIMES.values()):
        try:
            files[file] = export(model, file)
        except Exception as error:  # the exporters raise every kind
            cause = str(error).strip().partition("\n")[0][:300]
            scores.notes.append(f"{model} does not export to {file}: {cause}")
    return files


def time_models(
    names: list[str], options: argparse.Namespace, parser: argparse.ArgumentParser
) -> report.Findings:
    # Only now, since PyTorch takes seconds to import.
    from bench import export, held_out, int8_export, int8_models, models

    groups: report.Groups = {
        "core": models.MODELS,
        "held-out": held_out.MODELS,
        "int8": int8_models.MODELS,
        "int8-held-out": int8_models.HELD_OUT,
    }
    known = [model for group in groups.values() for model in group]
    chosen = [model for name in names for model in groups.get(name, [name])]
    if unknown := [model for model in chosen if model not in known]:
        parser.error(f"no model is named {unknown[0]}; there are {', '.join(known)}")

    scores = Scores()
    twins = int8_models.FLOAT_TWINS
    with contextlib.redirect_stdout(sys.stderr):
        files = {
            model: export_files(model, (int8_export if model in twins else export).export, scores)
            for model in chosen
        }
        float_files = {
            model: {file: export.export(twins[model], file) for file in ("eager.npz", "plain.pte")}
            for model in chosen
            if model in twins
        }
    for model, paths in files.items():
        for threads in options.threads:
            print(f"{model} {report.on_threads(threads)}", file=sys.stderr, flush=True)
            rules = threads, options.rounds, options.avx2
            scores.add(model, threads, race(paths, *rules), is_int8=model in twins)
            if model in twins:
                scores.add_float_twin(
                    model, threads, race(float_files[model], *rules)[WICK_FILES[0]]
                )

    if options.svg:
        threads = options.threads[0]
        title = f"Speed over ExecuTorch's {report.on_threads(threads)}: {report.cpu_name()}"
        options.svg.write_text(chart.svg(scores.rows[threads], title))
    return report.Findings(report.markdown(scores, groups, options.avx2), bool(scores.failures))


def main() -> int:
    if sys.argv[1:2] == ["operators"]:
        from bench.operators import sweep

        return sweep.main(sys.argv[2:])
    parser = make_parser()
    options = parser.parse_args()
    if options.avx2 and platform.machine() != "x86_64":
        parser.error("--avx2 needs an x86-64 CPU")
    names = options.models or ["core", "held-out", "int8", "int8-held-out", "llm"]
    found = []
    if others := [name for name in names if name not in ("llm", "llm-accuracy")]:
        found.append(time_models(others, options, parser))
    with contextlib.redirect_stdout(sys.stderr):
        if "llm" in names:
            from bench.llm import speed

            found.append(speed.compare(options.threads[0], options.rounds))
        if "llm-accuracy" in names:
            from bench.llm import accuracy

            found.append(accuracy.check(options.threads[0]))

    tables = "\n".join(each.markdown for each in found)
    print(tables, end="")
    if options.markdown:
        options.markdown.write_text(tables)
    return 1 if any(each.has_failed for each in found) else 0


if __name__ == "__main__":
    sys.exit(main())
