"""Checks that includes point one way.

A file may reach, directly or through any headers, only its own layer and those listed for it. And
no files include each other in a circle, where x.c and x.h count as one.
"""

import graphlib
import re
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path

PUBLIC = "include/wick"
OPS = {"src/base", "src/kernels", "src/ops"}
IR = {*OPS, "src/ir"}
TRANSFORMS = {*IR, "src/transforms"}
IMPORT = {*IR, "src/formats", "src/import"}
BACKEND = {*TRANSFORMS, "src/backends"}
RUNTIME = {*IMPORT, *BACKEND, "src/backends/cpu", "src/runtime"}

# A file belongs to the longest folder here that holds it. Every layer may reach the public API.
MAY_REACH: dict[str, set[str]] = {
    PUBLIC: set(),
    "src/base": set(),
    "src/formats": {"src/base"},
    "src/kernels": {"src/base"},
    "src/ops": OPS,
    "src/ir": IR,
    "src/import": IMPORT,
    "src/transforms": TRANSFORMS,
    "src/backends": BACKEND,
    "src/backends/cpu": BACKEND,
    "src/runtime": RUNTIME,
    # It compiles ahead of time, so it also drives the import, and shares the runtime's planner.
    "src/backends/mcu": RUNTIME - {"src/backends/cpu"},
    # It runs the runtime's plans, and leaves to the CPU what it has no kernel for.
    "src/backends/vulkan": RUNTIME,
    "src/mcu_loader": {*IMPORT, "src/runtime"},
    "src/host": RUNTIME,
    "src/devtools": {*RUNTIME, "src/host"},
    "src/image": {"src/base"},
    "src/llm": {*IMPORT, "src/runtime", "src/host", "src/image"},
    "cli": {"src/host", "src/devtools", "src/backends/mcu", "src/image"},
    "python": {"src/host", "src/devtools"},
    "ports": set(),
    "examples": set(),
}
SUFFIXES = {".c", ".h", ".inc", ".def"}
INCLUDE = re.compile(r'\s*#\s*(?:include|define\s+WICK_\w*KERNEL_FILE)\s*["<]([^">]+)[">]')

# For each file, from the root: the project's files that it includes, and on which line.
Includes = dict[Path, dict[Path, int]]


def layer_of(file: Path) -> str | None:
    return next((str(folder) for folder in file.parents if str(folder) in MAY_REACH), None)


def read_includes(root: Path, file: Path) -> Iterator[tuple[Path, int]]:
    """Finds each included file as the compiler would, and leaves out those of other projects."""
    folders = (file.parent, root / "src", root / "include", root / "cli", root)
    for number, line in enumerate(file.read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        paths = [(folder / match[1]).resolve() for folder in folders] if match else []
        found = next((path for path in paths if path.is_file()), None)
        if found and found.is_relative_to(root):
            yield found.relative_to(root), number


def read_tree(root: Path) -> Includes:
    tops = sorted({layer.split("/")[0] for layer in MAY_REACH})
    files = [file for top in tops for file in sorted((root / top).rglob("*"))]
    return {
        file.relative_to(root): dict(read_includes(root, file))
        for file in files
        if file.suffix in SUFFIXES
    }


def check_reach(includes: Includes, file: Path) -> Iterator[str]:
    layer = layer_of(file)
    if layer is None:
        yield f"{file}: {file.parent} is not a layer; add it to {Path(__file__).name}"
        return
    seen, routes = {file}, deque([header] for header in includes[file])
    while routes:
        route = routes.popleft()
        if route[-1] in seen:
            continue
        seen.add(route[-1])
        if layer_of(route[-1]) in {layer, PUBLIC, *MAY_REACH[layer]}:
            routes += ([*route, header] for header in includes.get(route[-1], ()))
            continue
        way = "".join(f", through {header}" for header in route[:-1])
        yield f"{file}:{includes[file][route[0]]}: {layer} may not reach {route[-1]}{way}"


def check_circles(includes: Includes) -> Iterator[str]:
    units: dict[Path, set[Path]] = {}
    for file, headers in includes.items():
        unit = file.with_suffix("")
        units.setdefault(unit, set()).update({each.with_suffix("") for each in headers} - {unit})
    while True:
        try:
            graphlib.TopologicalSorter(units).prepare()
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield f"a circle of includes: {' -> '.join(map(str, circle))}"
            units[circle[0]].remove(circle[1])
        else:
            return


def check_tree(root: Path) -> Iterator[str]:
    includes = read_tree(root)
    for file in includes:
        yield from check_reach(includes, file)
    yield from check_circles(includes)


if __name__ == "__main__":
    tree = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1]
    sys.exit("\n".join(check_tree(tree.resolve())) or 0)
