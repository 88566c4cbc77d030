"""Checks that includes point one way: each folder uses only itself and the layers below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PUBLIC = "include/wick"
BASE, FORMAT, KERNELS, OPS = "src/base", "src/formats", "src/kernels", "src/ops"
IR, IMPORT, TRANSFORMS, BACKENDS = "src/ir", "src/import", "src/transforms", "src/backends"
RUNTIME, HOST, TOOLS = "src/runtime", "src/host", "src/devtools"

# Every folder may also include the public API.
MAY_INCLUDE: dict[str, set[str]] = {
    PUBLIC: set(),
    BASE: set(),
    FORMAT: {BASE},
    KERNELS: {BASE},
    OPS: {BASE, KERNELS},
    IR: {BASE, OPS},
    IMPORT: {BASE, FORMAT, OPS, IR},
    TRANSFORMS: {BASE, OPS, IR, BACKENDS},
    BACKENDS: {BASE, FORMAT, KERNELS, OPS, IR, IMPORT, TRANSFORMS, RUNTIME},
    RUNTIME: {BASE, FORMAT, KERNELS, OPS, IR, IMPORT, TRANSFORMS, BACKENDS},
    "src/mcu_loader": {BASE, FORMAT, OPS, IMPORT, RUNTIME},
    HOST: {BASE, FORMAT, OPS, IR, IMPORT, RUNTIME},
    TOOLS: {BASE, FORMAT, KERNELS, OPS, IR, IMPORT, TRANSFORMS, BACKENDS, RUNTIME, HOST},
    "src/llm": {BASE, OPS, IMPORT, RUNTIME, HOST},
    "cli": {HOST, TOOLS, BACKENDS},
    "python": {HOST, TOOLS},
    "ports": set(),
    "examples": set(),
}
SUFFIXES = {".c", ".h", ".inc", ".def"}
INCLUDE = re.compile(r'\s*#\s*(?:include|define\s+WICK_\w*KERNEL_FILE)\s*["<]([^">]+)[">]')


def layer_of(root: Path, file: Path) -> str:
    parts = file.relative_to(root).parts
    return "/".join(parts[: 2 if parts[0] in ("src", "include") else 1])


def locate(root: Path, file: Path, name: str) -> Path | None:
    """Finds an included file as the compiler would. One from outside the project gives None."""
    for folder in (file.parent, root / "src", root / "include", root / "cli", root):
        found = (folder / name).resolve()
        if found.is_file() and found.is_relative_to(root):
            return found
    return None


def check_file(root: Path, file: Path) -> Iterator[str]:
    layer, shown = layer_of(root, file), file.relative_to(root)
    if layer not in MAY_INCLUDE:
        yield f"{shown}: {layer} is not a layer; add it to {Path(__file__).name}"
        return
    for number, line in enumerate(file.read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        included = locate(root, file, match[1]) if match else None
        if included and layer_of(root, included) not in {layer, PUBLIC, *MAY_INCLUDE[layer]}:
            yield f"{shown}:{number}: {layer} may not include {included.relative_to(root)}"


def check_tree(root: Path) -> Iterator[str]:
    for top in sorted({layer.split("/")[0] for layer in MAY_INCLUDE}):
        for file in sorted((root / top).rglob("*")):
            if file.suffix in SUFFIXES:
                yield from check_file(root, file)


if __name__ == "__main__":
    tree = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1]
    sys.exit("\n".join(check_tree(tree.resolve())) or 0)
