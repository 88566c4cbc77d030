"""Embeds models with the `wick` command, builds a firmware around them, and runs it."""

import dataclasses
import os
import re
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
WICK = Path(os.environ.get("WICK_BUILD", ROOT / "build" / "release")).resolve() / "cli" / "wick"
PACKAGES = ("gcc-arm-none-eabi", "picolibc-arm-none-eabi", "qemu-system-arm")
STRICT = ["-Wall", "-Wextra", "-Wdouble-promotion", "-Werror"]
ARM = ["arm-none-eabi-gcc", "-mfloat-abi=hard", "--specs=picolibc.specs"]
SEMIHOSTING = ["--oslib=semihost", "--crt0=semihost", "-Wl,--defsym=__flash=0"]


@dataclasses.dataclass
class Board:
    target: str
    compiler: list
    link_flags: list
    emulator: list


def _cortex(target, flags, machine, flash, ram):
    sizes = f"__flash_size={flash}", f"__ram={ram}", "__ram_size=4M", "__stack_size=64K"
    quiet = ["-display", "none", "-serial", "none", "-monitor", "none"]
    return Board(
        target,
        [*ARM, f"-mcpu={target}", *flags],
        [*SEMIHOSTING, *(f"-Wl,--defsym={size}" for size in sizes)],
        ["qemu-system-arm", "-M", machine, *quiet, "-semihosting", "-icount", "shift=0", "-kernel"],
    )


SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
HOST = Board("generic", ["gcc", "-std=c11", "-pedantic", *SANITIZERS], [], [])
M4 = _cortex("cortex-m4", ["-mfpu=fpv4-sp-d16"], "mps2-an386", "4M", "0x20000000")
M55 = _cortex("cortex-m55", [], "mps3-an547", "512K", "0x60000000")


def call(*command, **options):
    words = [str(word) for word in command]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
    result = subprocess.run(words, encoding="utf-8", errors="replace", timeout=900, **options)
    assert result.returncode == 0, f"{' '.join(words)}\n{result.stdout[-6000:]}"
    return result.stdout


@dataclasses.dataclass
class Port:
    symbol: str
    dtype: np.dtype
    shape: list
    order: list
    offset: int  # in the arena

    def to_bytes(self, array):
        array = np.asarray(array)
        assert (array.dtype, list(array.shape)) == (self.dtype, self.shape), self.symbol
        return array.transpose(self.order).tobytes()

    def read(self, stream):
        data = stream.read(int(np.prod(self.shape)) * self.dtype.itemsize)
        in_memory = np.frombuffer(data, self.dtype).reshape([self.shape[d] for d in self.order])
        return in_memory.transpose(np.argsort(self.order))


class Model:
    """What `wick embed` has written and printed."""

    def __init__(self, pte, folder, board, *flags, name="model"):
        self.name, self.source = name, Path(folder) / f"{name}.c"
        where = ["--target", board.target, "--output", folder, "--name", name]
        printed = call(WICK, "embed", pte, *where, *flags)
        figures = re.findall(r"\d+", printed[printed.index("\nflash") :])
        self.weights, self.code, self.arena, self.state, self.stack = map(int, figures)
        self.header = self.source.with_suffix(".h").read_text()
        self.inputs, self.outputs = self._ports("input"), self._ports("output")

    def _ports(self, kind):
        pattern = rf"// (\w+) (\[.*?\])(.*)\n#define \w+_{kind.upper()}(\d+)_COUNT[^+]*\+ (\d+)"
        ports = []
        for dtype, sizes, order, index, offset in re.findall(pattern, self.header):
            shape, order = ([int(n) for n in re.findall(r"\d+", text)] for text in (sizes, order))
            symbol = f"{self.name}_{kind}{index}"
            order = order or list(range(len(shape)))
            ports.append(Port(symbol, np.dtype(dtype), shape, order, int(offset)))
        return ports


# On a Cortex-M it also paints the stack, and reads SysTick.
MAIN = r"""
#include <stdint.h>
#include <stdio.h>
#include <string.h>
static FILE *in, *out;
#define READ(at, count) if (fread(at, sizeof *(at), count, in) != count) return 1
#define WRITE(at, count) fwrite(at, sizeof *(at), count, out)
#ifdef __arm__
enum { PAINT = 0x5EA15EA1, WORDS = 2048 };
#define SYSTICK ((volatile uint32_t *)0xE000E010)
#define RUN(call) do { \
  volatile uint32_t *top; \
  __asm__ volatile("mov %0, sp" : "=r"(top)); \
  for (int i = 1; i <= WORDS; i++) top[-i] = PAINT; \
  SYSTICK[1] = 0xFFFFFF, SYSTICK[2] = 0, SYSTICK[0] = 5; \
  int32_t facts[3] = {call, 4 * WORDS, 0}; \
  facts[2] = (int32_t)(-SYSTICK[2] & 0xFFFFFF); \
  while (facts[1] && top[-facts[1] / 4] == PAINT) facts[1] -= 4; \
  WRITE(facts, 3); \
} while (0)
#else
#define RUN(call) do { int32_t facts[3] = {call, 0, 0}; WRITE(facts, 3); } while (0)
#endif
"""
RESET = "reset"  # in place of a run's inputs


@dataclasses.dataclass
class Result:
    status: int
    stack: int
    ticks: int
    outputs: list


def _main(jobs):
    lines = [f'#include "{model.name}.h"' for model, _ in jobs] + [MAIN, "int main(void) {"]
    lines.append('in = fopen("in.bin", "rb"), out = fopen("out.bin", "wb");')
    for model, runs in jobs:
        name, arena = model.name, f"&{model.name}_memory"
        reset = f"{name}_reset({arena});"
        lines += [f"static {name}_arena {name}_memory;", f"memset({arena}, 0xA5, {model.arena});"]
        lines += [f'_Static_assert(sizeof({name}_arena) == {model.arena}, "");', reset]
        run = [f"READ({p.symbol}({arena}), {p.symbol.upper()}_COUNT);" for p in model.inputs]
        run.append(f"RUN({name}_run({arena}));")
        run += [f"WRITE({p.symbol}({arena}), {p.symbol.upper()}_COUNT);" for p in model.outputs]
        for inputs in runs:
            lines += [reset] if inputs is RESET else run
    return "\n".join([*lines, "fclose(in);", "return fclose(out);", "}", ""])


def run(board, jobs, *, level="-O1", sources=()):
    """Links the models of (model, [inputs, ...]) into one firmware. Gives each model's Results."""
    folder = jobs[0][0].source.parent
    (folder / "main.c").write_text(_main(jobs))
    with open(folder / "in.bin", "wb") as stream:
        for model, runs in jobs:
            for inputs in (each for each in runs if each is not RESET):
                stream.writelines(p.to_bytes(x) for p, x in zip(model.inputs, inputs, strict=True))
    files = {"main.c": "-O0", **dict.fromkeys([*(m.source for m, _ in jobs), *sources], level)}
    for file, flag in files.items():
        call(*board.compiler, *STRICT, flag, "-I.", "-c", file, cwd=folder)
    objects = [Path(file).with_suffix(".o").name for file in files]
    call(*board.compiler, *board.link_flags, *objects, "-lm", "-o", "firmware", cwd=folder)
    call(*board.emulator, folder / "firmware", cwd=folder)
    with open(folder / "out.bin", "rb") as stream:
        return [
            [
                Result(
                    *map(int, np.frombuffer(stream.read(12), np.int32)),
                    [port.read(stream) for port in model.outputs],
                )
                for inputs in runs
                if inputs is not RESET
            ]
            for model, runs in jobs
        ]


WHOLE_ARENAS = """
#include <stdio.h>
#include "model.c"
int main(void) {
  static model_arena arena;
  while (fread(&arena, sizeof arena, 1, stdin)) {
    if (model_run(&arena) != 0 || !fwrite(&arena, sizeof arena, 1, stdout)) return 1;
  }
  return 0;
}
"""


def run_on_host(model, runs):
    """Gives the outputs of each run of a model without state. With hundreds of ports it compiles
    much faster than `run`, since it passes whole arenas."""
    folder, images = model.source.parent, []
    for inputs in runs:
        images.append(bytearray(b"\xa5" * model.arena))
        for port, x in zip(model.inputs, inputs, strict=True):
            data = port.to_bytes(x)
            images[-1][port.offset : port.offset + len(data)] = data
    (folder / "main.c").write_text(WHOLE_ARENAS)
    (folder / "in.bin").write_bytes(b"".join(images))
    call(*HOST.compiler, *STRICT, "-O1", "main.c", "-lm", "-o", "firmware", cwd=folder)
    call("sh", "-c", "./firmware <in.bin >out.bin", cwd=folder)
    with open(folder / "out.bin", "rb") as stream:
        for start in range(0, len(runs) * model.arena, model.arena):
            outputs = []
            for port in model.outputs:
                stream.seek(start + port.offset)
                outputs.append(port.read(stream))
            yield outputs


def flash_of(program):
    """Its bytes of code and data, and the size of each symbol."""
    text, data = call("arm-none-eabi-size", program).splitlines()[1].split()[:2]
    rows = [line.split() for line in call("arm-none-eabi-nm", "-S", program).splitlines()]
    return int(text) + int(data), {row[3]: int(row[1], 16) for row in rows if len(row) == 4}


def flash_beyond_empty(folder, main, *others):
    """Links a Cortex-M4 program at -Os, and gives what it has beyond an empty one."""
    small = [*M4.compiler, "-Os", "-ffunction-sections", f"-I{ROOT / 'include'}"]
    (folder / "empty.c").write_text("int main(void) { return 0; }")
    (folder / "caller.c").write_text(main)
    sources = [file for file in others if Path(file).suffix == ".c"]
    call(*small, "-c", "empty.c", "caller.c", *sources, cwd=folder)
    objects = [Path(file).with_suffix(".o").name if file in sources else file for file in others]
    link = ["-lm", "-Wl,--gc-sections", "-Wl,--defsym=__flash_size=4M,--defsym=__ram_size=4M"]
    for name, files in [("empty", []), ("caller", objects)]:
        call(*small, f"{name}.o", *files, *link, "-o", name, cwd=folder)
    (empty, common), (whole, symbols) = flash_of(folder / "empty"), flash_of(folder / "caller")
    return whole - empty, {name: size for name, size in symbols.items() if name not in common}


def run_methods(export, folder, names, *flags, **options):
    """Gives each model, and checks it against eager."""
    made = [Model(export.path, folder, HOST, "--method", n, *flags, name=n) for n in names]
    jobs = [(model, [export.methods[model.name][0]]) for model in made]
    for model, [result] in zip(made, run(HOST, jobs, level="-O0", **options), strict=True):
        assert result.status == 0
        pairs = zip(result.outputs, export.methods[model.name][1], strict=True)
        for index, (got, wanted) in enumerate(pairs):
            label = f"output {index} of {model.name}"
            np.testing.assert_allclose(got, wanted, 1e-5, 2e-6, err_msg=label, strict=True)
    return made


def build_library(folder, source):
    (folder / "own.c").write_text(source)
    include = f"-I{ROOT / 'include'}"
    call("gcc", "-shared", "-fPIC", include, "own.c", "-lm", "-o", "own.so", cwd=folder)
    return "--ops", folder / "own.so"
