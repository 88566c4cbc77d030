"""Times one conversation in Wick, ExecuTorch and llama.cpp, which take turns at each phase."""

import contextlib
import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bench.llm import export, llama_cpp_build, oracle
from bench.llm.runtimes import EXECUTORCH, LLAMA_CPP, WICK
from bench.llm.worker import PHASES
from bench.race import Worker, bring_into_cache, touch_free_memory
from bench.report import Findings, cpu_name, figure, on_threads, table, times
from bench.runtimes import wick_program

ROOT = Path(__file__).parents[2]
PEERS = (EXECUTORCH, LLAMA_CPP)
DECODED = [at for phase in PHASES if phase.decodes for at in range(phase.start, phase.end)]
# Four bits change some of a model's choices. A fault changes nearly all.
LEAST_AGREEMENT = 0.5


class Result(NamedTuple):
    speeds: list[float]  # for each phase, the best round's tokens a second
    peak_mb: float
    agreement: float  # the share of its new tokens that float32 would choose too


class Traffic(NamedTuple):
    """The bytes that a decode step must read."""

    weights: float
    per_position: int


def pte_traffic(config: Mapping[str, Any]) -> Traffic:
    """A weight has 4 bits, a group of them a bfloat16 scale, and the cache holds float32."""
    width, layers = config["hidden_size"], config["num_hidden_layers"]
    keys = width // config["num_attention_heads"] * config["num_key_value_heads"]
    per_layer = 2 * width + 2 * keys + 3 * config["intermediate_size"]
    weights = width * (layers * per_layer + config["vocab_size"])
    group = export.RECIPES["8da4w"]["quantization"]["group_size"]
    return Traffic(weights * (1 / 2 + 2 / group), layers * 2 * keys * 4)


def memory_bandwidth(threads: int) -> float:
    """Bytes a second, as `wick profile` measures them beside any model."""
    program = wick_program()
    model = ROOT / "examples/digits/digits.pte"
    command = [str(program), "profile", str(model), "--json", "--runs=1", f"--threads={threads}"]
    return float(json.loads(subprocess.check_output(command))["bytes_per_second"])


def result_of(worker: Worker) -> Result:
    _, _, *speeds, last = worker.replies
    best = [max(speeds[i :: len(PHASES)]) for i in range(len(PHASES))]
    return Result(best, last["peak_mb"], oracle.agreements(last["tokens"], DECODED) / len(DECODED))


def race(
    files: Mapping[str, Path], packages: Path, threads: int, rounds: int
) -> tuple[dict[str, Result], float]:
    """Also gives the best memory bandwidth that was seen between the rounds."""
    text = json.dumps(oracle.prose(PHASES[-1].end))
    environment = {"PYTHONPATH": os.pathsep.join([*sys.path, str(packages)])}
    workers, bandwidth = {}, 0.0
    with contextlib.ExitStack() as stack:
        for name, file in files.items():
            bring_into_cache(file)
            arguments = ["bench.llm.worker", name, file, text, threads, rounds]
            log = stack.enter_context(tempfile.TemporaryFile())
            workers[name] = Worker(arguments, environment, log)
            stack.callback(workers[name].close)
        for turn in range(-2, rounds * len(PHASES) + 1):  # with the imports, loading and the end
            if turn >= 0 and turn % len(PHASES) == 0:
                bandwidth = max(bandwidth, memory_bandwidth(threads))
                touch_free_memory()
            for name, worker in workers.items():
                worker.take_turn()
                if worker.failure:
                    raise SystemExit(f"{name} failed on {files[name]}: {worker.failure}")
    return {name: result_of(worker) for name, worker in workers.items()}, bandwidth


def tabulate(
    results: Mapping[str, Result], traffic: Mapping[str, Traffic], bandwidth: float
) -> str:
    lines = [["", *results, *(f"vs {peer}" for peer in PEERS)]]

    def add(label: str, values: Mapping[str, float], power: int) -> None:
        ratios = [times((values[WICK] / values[peer]) ** power) for peer in PEERS]
        lines.append([label, *map(figure, values.values()), *(ratios if power else ["", ""])])

    for i, phase in enumerate(PHASES):
        speeds = {name: result.speeds[i] for name, result in results.items()}
        kind = "Decode" if phase.decodes else "Prefill"
        add(f"**{kind}, positions {phase.start} to {phase.end}**, tokens/s", speeds, 1)
        if phase.decodes:
            middle = (phase.start + phase.end) / 2
            read = {n: traffic[n].weights + middle * traffic[n].per_position for n in results}
            add("MB read for a token", {name: read[name] / 1e6 for name in read}, 0)
            add("% of the bandwidth", {n: 100 * read[n] * speeds[n] / bandwidth for n in read}, 0)
    add("**Peak memory**, MB", {name: result.peak_mb for name, result in results.items()}, -1)
    agreements = {name: 100 * result.agreement for name, result in results.items()}
    add("% of new tokens that float32 chooses too", agreements, 0)
    return table(lines)


def compare(threads: int, rounds: int) -> Findings:
    packages = llama_cpp_build.install()
    sys.path.append(str(packages))
    from bench.llm import gguf_export

    pte, gguf = export.export("8da4w"), gguf_export.q4_0()
    results, bandwidth = race(
        {WICK: pte, EXECUTORCH: pte, LLAMA_CPP: gguf}, packages, threads, rounds
    )
    ours = pte_traffic(export.read_config())
    theirs = Traffic(gguf_export.tensor_bytes(gguf), ours.per_position // 2)
    versions = [importlib.metadata.version(name) for name in ("executorch", "llama-cpp-python")]
    parts = [
        f"### {export.MODEL} with 4-bit weights {on_threads(threads)}",
        f"CPU: {cpu_name()}, which reads memory at {bandwidth / 1e9:.1f} GB/s. "
        f"Peers: ExecuTorch {versions[0]}, llama-cpp-python {versions[1]}.",
        tabulate(results, {WICK: ours, EXECUTORCH: ours, LLAMA_CPP: theirs}, bandwidth),
    ]
    wrong = [name for name, result in results.items() if result.agreement < LEAST_AGREEMENT]
    parts += [f"- {name}'s tokens are wrong." for name in wrong]
    return Findings("\n\n".join(parts) + "\n", WICK in wrong)
