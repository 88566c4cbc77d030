"""Rewrites the table from which `wick embed` estimates flash and stack. Needs arm-none-eabi-gcc."""

import subprocess
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "src"
COMPILER = ["arm-none-eabi-gcc", "-mfloat-abi=hard", "--specs=picolibc.specs", f"-I{SOURCES}"]
HEADING = (
    "// scripts/measure_kernels.py writes this: the bytes of code at -Os, and of stack at most.\n"
)


def measure(source: Path, core: str, level: str) -> tuple[int, int]:
    """The stack is that of all the file's functions, as if each called the next."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"-mcpu={core}", level, "-fstack-usage", "-c", str(source), "-o", "k.o"]
        subprocess.run([*COMPILER, *flags], cwd=folder, check=True)
        sizes = subprocess.check_output(["arm-none-eabi-size", "k.o"], cwd=folder, text=True)
        frames = (Path(folder) / "k.su").read_text().splitlines()
    return int(sizes.splitlines()[1].split()[0]), sum(int(line.split("\t")[1]) for line in frames)


def row(source: Path) -> str:
    code, stack = measure(source, "cortex-m55" if "helium" in source.stem else "cortex-m4", "-Os")
    _, fast_stack = measure(source, "cortex-m4" if "dsp" in source.stem else "cortex-m55", "-O2")
    name = "stages_run" if source.stem == "stages" else source.stem
    return f"COST(wick_{name}, {code}, {max(stack, fast_stack)})\n"


if __name__ == "__main__":
    rows = [row(source) for source in sorted((SOURCES / "kernels/micro").glob("*.c"))]
    (SOURCES / "backends/mcu/costs.def").write_text(HEADING + "".join(rows))
