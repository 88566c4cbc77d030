"""Times Wick against ExecuTorch with XNNPACK, ONNX Runtime and OpenVINO, and checks every answer.

The set llm times a language model against ExecuTorch and llama.cpp, at the first thread count. The
set llm-accuracy checks its answers, and runs only if it is named.

So does the set survey, of many architectures with random weights. A third of them is kept apart in
survey-held-out: never tune on those. A field's name, such as audio, stands for its other models.

The set speech times Whisper against transformers, whisper.cpp and CTranslate2, at the first thread
count.

The set half, also only if named, races float16 and bfloat16 files of ten models. half-MODEL is one.

`python -m bench operators --help` tells of the sweep of single operators against PyTorch eager.

Example: python -m bench resnet18 minilm --threads 2
"""

import argparse
import contextlib
import platform
import sys
from pathlib import Path

from bench import chart, half, report
from bench.race import race
from bench.runtimes import WICK_FILES
from bench.scores import Scores
from bench.survey import catalog, steps
from bench.survey import speed as survey_speed


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    add = parser.add_argument
    sets = (
        "core, held-out, int8, int8-held-out, llm, speech, server, llm-accuracy, half, survey and "
        "survey-held-out"
    )
    add(
        "models",
        nargs="*",
        help=f"names of models, or of the sets {sets} (default: the first six sets)",
    )
    add("--threads", type=positive, nargs="+", default=[2, 1], help="thread counts (default: 2 1)")
    add("--rounds", type=positive, default=3, help="turns for each runtime (default: 3)")
    add("--avx2", action="store_true", help="hold each runtime to AVX2 where it can be")
    add("--markdown", type=Path, metavar="FILE", help="also write the tables here")
    add("--svg", type=Path, metavar="FILE", help="write a chart for the first thread count")
    add("--steps", action="store_true", help="list the survey's slow steps, and race nothing")
    add(
        "--file",
        choices=["plain.pte", "xnnpack.pte"],
        default="plain.pte",
        help="the file that --steps profiles (default: plain.pte)",
    )
    return parser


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
        listed = ", ".join([*known, *catalog.FIELD_OF])
        parser.error(f"no model is named {unknown[0]}; there are {listed}")

    scores = Scores()
    twins = int8_models.FLOAT_TWINS
    with contextlib.redirect_stdout(sys.stderr):
        files = {
            model: scores.export_files(model, (int8_export if model in twins else export).export)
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
    names = options.models or ["core", "held-out", "int8", "int8-held-out", "llm", "speech"]
    found = []
    if options.steps and not all(name in catalog.SETS for name in names):
        parser.error("--steps takes only the survey's sets, fields and models")
    own_sets = ("llm", "llm-accuracy", "speech", "server", *catalog.SETS, *half.SETS)
    if others := [name for name in names if name not in own_sets]:
        found.append(time_models(others, options, parser))
    surveyed = list(dict.fromkeys(each for name in names for each in catalog.SETS.get(name, [])))
    with contextlib.redirect_stdout(sys.stderr):
        if options.steps:
            found.append(steps.find(surveyed, options.file, options.threads[0], options.avx2))
        elif surveyed:
            found.append(
                survey_speed.compare(surveyed, options.threads, options.rounds, options.avx2)
            )
        if halved := [each for name in names for each in half.SETS.get(name, [])]:
            found.append(half.compare(halved, options.threads, options.rounds, options.avx2))
        if "llm" in names:
            from bench.llm import half as llm_half
            from bench.llm import schema_mask, speculation, speed

            for part in speed, llm_half, speculation, schema_mask:
                found.append(part.compare(options.threads[0], options.rounds))
        if "speech" in names:
            from bench.speech import speed as speech_speed

            found.append(speech_speed.compare(options.threads[0], options.rounds))
        if "server" in names:
            from bench.server import speed as server_speed

            found.append(server_speed.compare(options.threads[0], options.rounds))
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
