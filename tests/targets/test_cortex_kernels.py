"""The table of tests/c/kernels/micro, with the kernels for the DSP extension and for Helium."""

import os
from concurrent.futures import ThreadPoolExecutor

import cross
import pytest

import firmware
from firmware import M4, M55

KERNELS, TABLE = cross.ROOT / "src/kernels", cross.ROOT / "tests/c/kernels/micro"


@pytest.mark.parametrize("level", ["-Os", "-O2"])
@pytest.mark.parametrize(("board", "target"), [(M4, 1), (M55, 2)], ids=["m4", "m55"])
def test_the_kernels(board, target, level, tmp_path):
    cross.install(*firmware.PACKAGES)
    includes = [f"-I{cross.ROOT / name}" for name in ("include", "src", "tests/c")]
    command = ["ccache", *board.compiler, *firmware.STRICT, *includes]
    jobs = dict.fromkeys((KERNELS / "micro").glob("*.c"), level)
    others = [*(KERNELS / "micro_pack").glob("*.c"), *TABLE.glob("*.c")]
    jobs |= {source: "-O1" for source in others if source.name != "test_table.c"}

    def compile_one(source):
        made = tmp_path / f"{source.parent.name}_{source.stem}.o"
        flags = [] if source.parent == KERNELS / "micro" else ["-Wno-double-promotion"]
        cross.run(*command, *flags, jobs[source], "-c", source, "-o", made)
        return made

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, jobs))
    cross.run(*board.compiler, *board.link_flags, *objects, "-lm", "-o", tmp_path / "table")
    assert cross.run(*board.emulator, tmp_path / "table") == f"target {target} passes\n"
