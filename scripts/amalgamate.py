"""Writes the core as one wick.c and one wick.h, which need no build system and no flags."""

import argparse
import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from private_names import defined_names, rename

ROOT = Path(__file__).resolve().parents[1]
PUBLIC = [ROOT / "include/wick" / name for name in ("wick.h", "op.h", "train.h")]
# The vector names and the system's headers come last, so that their macros reach the least code.
FOLDERS = ["formats", "ir", "import", "transforms", "runtime", "ops", "backends", "kernels", "base"]
NOT_IN_CORE = {ROOT / "src/backends/mcu", ROOT / "src/backends/vulkan"}
WINDOWS_NAMES = {"INPUT", "SIZE"}

PROLOGUE = """\
// Wick's core, written by `make amalgamation`. Build it with: cc -O3 -c wick.c
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#endif
// Products and sums are fused only where a kernel says so, so every compiler gives the same bits.
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Wunused-function"
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off", "no-math-errno", "no-trapping-math")
// Inlining across files shows GCC paths that no dtype takes.
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#ifdef __aarch64__
#pragma GCC optimize("no-schedule-insns")
#endif
#endif
#include "wick.h"
"""

DIRECTIVE = re.compile(r"\s*#\s*(\w+)\s*(.*)")
GUARD = re.compile(r"^#ifndef (\w+)\n#define \1\n", re.MULTILINE)
MACRO = re.compile(r"^\s*#\s*define (\w+)", re.MULTILINE)

# A stretch of text, and whether it is of a header that other files share.
Piece = tuple[str, bool]


class Inliner:
    """Replaces the project's includes with their text, and leaves out what a guard would."""

    def __init__(self) -> None:
        self.conditions: list[str] = []
        self.inlined: dict[Path, list[list[str]]] = {header: [[]] for header in PUBLIC}
        self.string_macros: dict[str, str] = {}

    def include(self, name: str, includer: Path, is_shared: bool) -> Iterator[Piece]:
        folders = (includer.parent, ROOT / "src", ROOT / "include")
        file = next(folder / name for folder in folders if (folder / name).is_file()).resolve()
        text = file.read_text()
        guard = GUARD.search(text)
        if not guard:
            yield from self.expand(file, text, is_shared)
            return
        earlier = self.inlined.setdefault(file, [])
        if not any(self.conditions[: len(under)] == under for under in earlier):
            earlier.append(list(self.conditions))
            yield text[: guard.end()], True
            yield from self.expand(file, text[guard.end() : text.rindex("#endif")], True)
            yield "#endif\n", True

    def expand(self, file: Path, text: str, is_shared: bool) -> Iterator[Piece]:
        yield f"// {file.relative_to(ROOT)}\n", is_shared
        for line in text.splitlines(keepends=True):
            match = DIRECTIVE.match(line)
            word, rest = (match[1], match[2].split("//")[0].strip()) if match else ("", "")
            if word == "include" and not rest.startswith("<"):
                name = self.string_macros.get(rest, rest).strip('"')
                yield from self.include(name, file, is_shared)
                continue
            if word.startswith("if"):
                self.conditions.append(f"{word} {rest}")
            elif word in ("elif", "else"):
                self.conditions[-1] += f" {word} {rest}"
            elif word == "endif":
                self.conditions.pop()
            elif word == "define" and (macro := re.fullmatch(r'(\w+) (".*")', rest)):
                self.string_macros[macro[1]] = macro[2]
            elif word == "define" and (alias := re.fullmatch(r"(\w+) (\w+_FILE)", rest)):
                self.string_macros.setdefault(alias[1], self.string_macros[alias[2]])  # a default
            elif word == "undef":
                self.string_macros.pop(rest, None)
            yield line, is_shared


def runs_of(pieces: Iterator[Piece]) -> list[Piece]:
    return [("".join(text for text, _ in run), key) for key, run in groupby(pieces, itemgetter(1))]


def source() -> str:
    inliner = Inliner()
    files = [file for name in FOLDERS for file in sorted((ROOT / "src" / name).rglob("*.c"))]
    files = [file for file in files if NOT_IN_CORE.isdisjoint(file.parents)]
    units = [runs_of(inliner.expand(file, file.read_text(), False)) for file in files]
    headers = "".join(text for unit in units for text, is_shared in unit if is_shared)
    shared_macros = set(MACRO.findall(headers))
    for file in (ROOT / "src/kernels/simd").glob("each_*.h"):
        shared_macros.update(MACRO.findall(file.read_text()))
    taken = defined_names(headers) | shared_macros | WINDOWS_NAMES

    parts = [PROLOGUE]
    for file, unit in zip(files, units, strict=True):
        own = "".join(text for text, is_shared in unit if not is_shared)
        names = defined_names(own) - shared_macros
        prefix = "_".join(file.relative_to(ROOT / "src").with_suffix("").parts[-2:])
        new_names = {name: f"{prefix}_{name}" for name in names & taken}
        taken |= names
        parts += [text if is_shared else rename(text, new_names) for text, is_shared in unit]
        parts += [f"#undef {name}\n" for name in sorted(set(MACRO.findall(own)) - shared_macros)]
    return "".join(parts)


def header() -> str:
    return "\n".join(re.sub(r'#include ["<]wick.*\n', "", file.read_text()) for file in PUBLIC)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "wick.h").write_text(header())
    (folder / "wick.c").write_text(source())
