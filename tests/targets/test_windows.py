"""Windows through MinGW, under Wine."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import cross
import cross_build
import pytest
import whole_models

from bench import export


@pytest.fixture(scope="module")
def folder():
    cross.install("gcc-mingw-w64-x86-64-win32", "wine", "wine64")
    return cross_build.build("mingw", "wick_shared")


@pytest.fixture(scope="module")
def wine(folder):
    """The options for running a command. Wine's server starts here, so that it holds no pipe."""
    prefix = export.CACHE / "wine"
    prefix.mkdir(parents=True, exist_ok=True)
    settings = {"WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
    environment = {**os.environ, **settings, "WINEDLLOVERRIDES": "mscoree,mshtml="}
    silent = {"env": environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["wineserver", "--persistent"], **silent)
    subprocess.run(["wine", "wineboot"], check=True, **silent)
    yield {"env": environment}
    subprocess.run(["wineserver", "--kill"], **silent)


def test_the_c_tests(folder, wine, tmp_path):
    printed = cross_build.run_c_tests(folder, ["wine"], tmp_path, **wine)
    assert "every_item_is_visited_once_under_stress: passed" in printed["base_pool"]
    assert "a_mapped_file_of_any_name" in printed["base_platform"]


def test_whole_models(folder, wine, tmp_path):
    whole_models.check(["wine", cross_build.program(folder, "run_model.exe")], tmp_path, **wine)


def test_the_dll_exports_the_api_and_needs_only_the_system(folder, wine):
    listing = cross.run("x86_64-w64-mingw32-objdump", "-p", folder / "libwick.dll")
    headers = "".join(
        (cross.ROOT / "include/wick" / name).read_text() for name in ("wick.h", "op.h", "train.h")
    )
    declared = set(re.findall(r"^WICK_API [^(]*\b(\w+)\(", headers, re.M)) - {"wick_operators"}
    assert set(re.findall(r"^\t\[ *\d+\] (\w+)$", listing, re.M)) == declared
    assert set(re.findall(r"DLL Name: (\S+)", listing)) == {"KERNEL32.dll", "msvcrt.dll"}

    example, first = cross.ROOT / "examples" / "first.c", folder / "first.exe"
    include = f"-I{cross.ROOT / 'include'}"
    cross.run("x86_64-w64-mingw32-gcc", include, example, f"-L{folder}", "-lwick", "-o", first)
    printed = cross.run("wine", first, cwd=example.parent / "digits", **wine)
    scores = [float(line.split()[1]) for line in printed.splitlines()]
    assert (len(scores), scores.index(max(scores))) == (10, 1)


# Extensions that -pedantic lets through, and C11's optional parts. The builtins left are libc's.
FOREIGN = re.compile(
    r"__attribute|__asm|typeof|__int128|_Atomic|_Complex|_Float16|_Pragma|#pragma GCC"
    r"|__builtin_(?!va_|offsetof|is|signbit|inf|nan|huge_val|fpclassify)"
)


def own_lines(preprocessed):
    is_own = False
    for line in preprocessed.splitlines():
        if line.startswith("# "):  # a 3 marks a system header
            is_own = "3" not in line.rpartition('"')[2]
        elif is_own:
            yield line


def test_the_core_is_the_c11_that_msvc_takes():
    """MSVC does not run here. Clang reads the branches that it would, as strict C11."""
    cross.install("clang-19")
    others = [
        cross.ROOT / "src" / name
        for name in ("llm", "image", "devtools", "host", "backends/mcu", "backends/vulkan")
    ]
    core = [x for x in (cross.ROOT / "src").rglob("*.c") if not any(map(x.is_relative_to, others))]
    command = ["clang-19", "-std=c11", "-fgnuc-version=0", "-DWICK_NO_SYSTEM"]
    command += ["-D__forceinline=inline"]
    command += [f"-I{cross.ROOT / name}" for name in ("src", "include")]

    def check(path):
        cross.run(*command, "-fsyntax-only", "-pedantic-errors", "-Werror=vla", path)
        lines = own_lines(cross.run(*command, "-E", path))
        assert not [line for line in lines if FOREIGN.search(line)], path

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(check, core))
