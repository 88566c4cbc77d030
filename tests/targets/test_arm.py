"""64-bit Arm, on three emulated CPUs."""

import os
import re

import arm_loops
import cross
import cross_build
import pytest
import whole_models

DOTS = ["scalar", "neon", "dotprod", "i8mm"]
CPUS = {"cortex-a53": "neon", "cortex-a76": "dotprod", "max,sve=off,pauth=off": "i8mm"}
WITH_I8MM = ["qemu-aarch64", "-cpu", list(CPUS)[-1]]


@pytest.fixture(scope="module")
def folder():
    cross.install("gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross", "qemu-user")
    return cross_build.build("aarch64")


@pytest.mark.parametrize("cpu", CPUS)
def test_the_c_tests(folder, tmp_path, cpu):
    """The later CPUs differ only in their narrow products, so they run what reaches those."""
    only = None if cpu == "cortex-a53" else ["kernels_gemm", "kernels_tables", "runtime_load"]
    slow = ["formats_damage"]  # and the same code as on any 64-bit CPU
    printed = cross_build.run_c_tests(folder, ["qemu-aarch64", "-cpu", cpu], tmp_path, only, slow)
    passed = re.findall(r"(\w+): passed", printed["kernels_tables"])
    assert passed == DOTS[: DOTS.index(CPUS[cpu]) + 1]
    for name in "kernels_paired", "kernels_int16":  # those GEMMs are for x86
        printed.pop(name, None)
    assert not any("on vectors: skipped" in text for text in printed.values())


@pytest.mark.parametrize("cpu", CPUS)
def test_whole_models(folder, tmp_path, cpu):
    command = ["qemu-aarch64", "-cpu", cpu, cross_build.program(folder, "run_model")]
    assert whole_models.check(command, tmp_path) == f"isa neon, dot {DOTS.index(CPUS[cpu])}"
    whole_models.check_halves(command, tmp_path)


def test_wick_cpu_caps_and_never_raises(folder, tmp_path):
    def choice(emulator, name, status=0):
        program = cross_build.program(folder, "run_model")
        (tmp_path / "in").write_bytes(bytes(64 * 4))
        files = cross.ROOT / "examples/digits/digits.pte", tmp_path / "in", tmp_path / "out"
        environment = {**os.environ, "WICK_CPU": name}
        return cross.run(*emulator, program, *files, 1, 0, env=environment, status=status).strip()

    assert choice(WITH_I8MM, "scalar") == "isa scalar, dot 0"
    assert choice(WITH_I8MM, "dotprod") == "isa neon, dot 2"
    assert choice(["qemu-aarch64", "-cpu", "cortex-a53"], "i8mm") == "isa neon, dot 1"
    assert choice(WITH_I8MM, "avx2", 1).endswith("must be scalar, neon, dotprod or i8mm")


def test_inner_loops_are_as_documented(folder):
    page = (cross.ROOT / "docs" / "platforms.md").read_text()
    cross.install("llvm-19")
    program = cross_build.program(folder, "run_model")
    for title, function in arm_loops.LOOPS.items():
        assert not arm_loops.spills(arm_loops.busiest_loop(program, function)), function
        cells = re.search(rf"^\| {title} \|(.*)\|$", page, re.M)[1].split("|")
        figures = [float(cell.strip() or 0) for cell in cells]
        assert arm_loops.estimates(program, function) == pytest.approx(figures, rel=0.06), title


def test_the_core_imports_only_what_phones_have(folder):
    listing = cross.run("aarch64-linux-gnu-nm", "--extern-only", folder / "libwick.a")
    imported = set(re.findall(r"^ +U (\w+)$", listing, re.M))
    imported -= set(re.findall(r"^\w+ \w (\w+)$", listing, re.M))
    listed = re.sub(r"#.*", "", (cross.ROOT / "tests/targets/libc_symbols.txt").read_text())
    assert "mmap" in imported
    assert not {name for name in imported if not name.startswith("__aarch64_")} - {*listed.split()}


def test_the_apple_branches_on_a_mock_of_sysctl(folder):
    mock, base = cross.ROOT / "tests/targets/apple", cross.ROOT / "src/base"
    cross.run(
        *("aarch64-linux-gnu-gcc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-static"),
        *("-D_GNU_SOURCE", "-D__APPLE__", "-U__linux__", f"-I{mock}"),
        *(f"-I{cross.ROOT / name}" for name in ("src", "include")),
        *(mock / "main.c", base / "cpu.c", base / "platform_posix.c", base / "error.c"),
        *("-o", folder / "apple"),
    )
    for dot, features in enumerate([[], ["DotProd"], ["DotProd", "I8MM"]], 1):
        settings = {f"hw.optional.arm.FEAT_{name}": "1" for name in features}
        settings |= {"PATH": os.environ["PATH"], "hw.perflevel0.logicalcpu": "77"}
        printed = cross.run("qemu-aarch64", folder / "apple", env=settings)
        assert printed == f"dot {dot}, 77 threads, 0 bytes wrong\n"
