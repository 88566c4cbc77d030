"""What the Java classes add to a call: `python -m bench.bindings java`.

An input is never copied. An output is, so that the app may keep it, and the last row shows that.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch

from bench import export

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
ROUNDS = 3
LARGE = 1 << 20
# The floats that go in, and those that come out.
SIZES = [(4, 4), (LARGE, 4), (1000, 1000), (LARGE, LARGE)]


class Head(torch.nn.Module):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.count = count

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x[: self.count].relu()


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(folder: Path) -> dict[str, Callable[[Path, int], str]]:
    """For each language, what prints the nanoseconds of a call of a model on so many floats."""
    c_build = Path(os.environ.get("WICK_BUILD", ROOT / "build/release")).resolve()
    run(ROOT / "scripts/apt_install.sh", "default-jdk-headless")
    run("cmake", "-DWICK_JAVA=ON", c_build)
    run("cmake", "--build", c_build, "--target", "wick_static", "wick_java")
    sources = HERE / "java_calls.c", c_build / "libwick.a"
    run("cc", "-O2", f"-I{ROOT / 'include'}", *sources, "-lm", "-pthread", "-o", folder / "calls")
    jar = c_build / "java/wick-executorch.jar"
    run("javac", "-cp", jar, "-d", folder, HERE / "JavaCalls.java")
    java = "java", f"-Djava.library.path={jar.parent}", "-cp", f"{jar}:{folder}", "JavaCalls"
    return {
        "C": lambda model, count: run(folder / "calls", model),
        "Java": lambda model, count: run(*java, model, str(count)),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        timers, model = build(Path(name)), Path(name, "model.pte")
        print("| Floats in | Floats out | C, µs | Java, µs | Added, µs |\n|--:|--:|--:|--:|--:|")
        for inputs, outputs in SIZES:
            program = torch.export.export(Head(outputs), (torch.zeros(inputs),))
            model.write_bytes(export.to_pte(program, xnnpack=False).buffer)
            rounds = [
                [float(each(model, inputs)) for each in timers.values()] for _ in range(ROUNDS)
            ]
            c, java = (min(times) / 1000 for times in zip(*rounds, strict=True))
            print(
                f"| {inputs:,} | {outputs:,} | {c:.2f} | {java:.2f} | {java - c:.2f} |", flush=True
            )


if __name__ == "__main__":
    main()
