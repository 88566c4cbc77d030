"""Compiles C++ against ExecuTorch's API, as the build folder has it."""

import subprocess

from manual import ROOT


def compile_cpp(build_folder, *arguments):
    cache = (build_folder / "CMakeCache.txt").read_text().splitlines()
    flags = next(line for line in cache if line.startswith("CMAKE_C_FLAGS:")).partition("=")[2]
    includes = [f"-I{ROOT / folder}" for folder in ("include", "ports/executorch/include")]
    archives = [next(build_folder.rglob(f"lib{name}.a")) for name in ("wick_executorch", "wick")]
    command = ["c++", "-std=c++17", *flags.split(), "-Wall", "-Wextra", "-Werror", *includes]
    subprocess.run([*command, *arguments, *archives, "-pthread"], check=True)
