"""Programs of any size and shape, written from listings (program/listing.h) with no exporter."""

import os
import subprocess
from pathlib import Path

BUILD = Path(
    os.environ.get("WICK_BUILD", Path(__file__).parents[2] / "build" / "release")
).resolve()
X = "{ input float32 4 4 }"
WEIGHT = "{ constant float32 4 4 ~ -0.5 0.5 }"


def write(folder, lines):
    """Returns the path of a .pte file."""
    listing, pte = folder / "listing.txt", folder / "program.pte"
    listing.write_text("\n".join(lines))
    subprocess.run([BUILD / "tests" / "fuzz" / "write_program", listing, pte], check=True)
    return pte


def _repeated(count, first, *lines):
    return [f"let {first}", *lines * (count // len(lines))]


def chain(count):
    layer = f"aten::linear.out %0 {WEIGHT} None"
    return _repeated(
        count, X, layer, "aten::relu.out %0", "aten::add.out %0 %2 1", "aten::tanh.out %0"
    )


def _fan(count):
    """Calls that all read the latest result before them."""
    return [f"aten::add.Scalar_out %{i} {i} 1" for i in range(count)]


def _stack(places):
    """Its result is declared, since it is too large for a listing's call by name."""
    items = " ".join(f"%{i}" for i in places)
    return f"aten::stack.out [ {items} ] 0 -> {{ state float32 {len(places)} 4 4 }}"


def wide(count, meanwhile=()):
    """Every result is alive at once, until one call joins them. Other calls may come before it."""
    places = range(len(meanwhile), len(meanwhile) + count - 1)
    return [f"let {X}", *_fan(count - 1), *meanwhile, _stack(places)]


def scattered(count):
    """Every other result dies early and leaves a gap, which later ones are too large for."""
    early = count * 2 // 3
    wider = f"aten::repeat.out %{early + 1} [ 4 1 ]"
    return [f"let {X}", *_fan(early), _stack(range(0, early, 2)), wider, *_fan(count - early - 2)]


def views(count):
    lines = (
        "aten::unsqueeze_copy.out %0 0",
        "aten::transpose_copy.int_out %0 1 2",
        "aten::squeeze_copy.dim_out %0 0",
    )
    return _repeated(count, "{ dynamic float32 4 4 }", *lines)


def nested_joins(count):
    return _repeated(count, X, "aten::cat.out [ %0 ] 0", "aten::cat.out [ %0 ] 1")


def branches(count):
    return [
        f"let {X}",
        *(
            line
            for i in range(count // 2)
            for line in ("aten::neg.out %0", f"jump True {2 * i + 2}")
        ),
    ]


def states(count):
    return _repeated(
        count, X, "let { shared float32 4 4 }", "aten::add.out %0 %1 1", "aten::copy_ %1 %0 False"
    )


SHAPES = [chain, wide, scattered, views, nested_joins, branches, states]
