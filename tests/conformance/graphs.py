"""A Hypothesis strategy for small programs, drawn as Python source so that a failure reads well."""

import math
import re
from dataclasses import dataclass

import torch
from hypothesis import strategies as st
from torch.nn import functional as F

import structured
from harness import channels_last

# The dynamic size n in successive runs. No static size equals these, so a line that works for each
# of them works for any n.
SIZES = [7, 13, 11]
MOST_ELEMENTS = 20_000

# x, y and z stand for earlier values, and d and e for dimensions of x.
EXPAND = "{x}.expand_as({y})"
VIEWS = [
    "{x}.transpose({d}, {e})",
    "{x}.movedim({d}, {e})",
    "{x}.narrow({d}, 1, {x}.shape[{d}] - 1)",
    "{x}.narrow({d}, 0, 1)",
    "{x}[..., ::2]",
    "{x}.select({d}, -1)",
    "{x}.unsqueeze({d})",
    "{x}.flatten({d})",
    "{x}.reshape({y}.shape)",
    EXPAND,
    "{x}.diagonal(0, {d}, {e})",
    "{x}.split([1, {x}.shape[{d}] - 1], {d})[1]",
]
LAYOUTS = [
    "{x}.contiguous()",
    "{x}.clone()",
    "{x}.contiguous(memory_format=torch.channels_last)",
    "{x}.double().float()",
    "{x}.flip({d})",
    "torch.cat([{x}, {y}], {d})",
    "torch.cat([{x}, {y}, {x}], {d})",
    "torch.stack([{x}, {y}], {d})",
    "F.pad({x}, (1, 2), value=0.5)",
]
ARITHMETIC = [
    "{x} + {y}",
    "{x} - 0.5 * {y}",
    "{x} * {y}.tanh()",
    "{x} / ({y}.abs() + 1)",
    "torch.maximum({x}, {y})",
    "{x} * {x}.sigmoid()",
    "{x} + weight({x}.shape[-1])",
    "{x} / {x}.shape[{d}]",
    "{x}.relu()",
    "{x}.clamp(-0.5, 1)",
    "F.gelu({x})",
    "torch.where(weight({x}.shape[-1]) > 0, {x}, {y})",
]
LAYERS = [
    "{x} - {x}.mean({d}, keepdim=True)",
    "{x}.amax({d})",
    "{x}.cumsum({d}).tanh()",
    "{x}.softmax({d})",
    "({x} @ {y}.mT).softmax(-1) @ {z}",
    "F.linear({x}, weight(4, {x}.shape[-1]), weight(4))",
    "F.layer_norm({x}, {x}.shape[-1:], weight({x}.shape[-1]), eps=0.1)",
    "F.conv2d({x}, weight(4, {x}.shape[1], 1, 1))",
    "F.conv2d({x}, weight(4, {x}.shape[1], 3, 3), weight(4), padding=1)",
    "F.max_pool2d({x}, 3, 1, 1)",
]
# Eager does not define a write that overlaps what it reads, hence the clones.
WRITES = [
    "{x}.add_({y}.clone())",
    "{x}.mul_(0.5)",
    "{x}.relu_()",
    "{x}.copy_({y}.expand_as({x}).clone())",  # the exporter may drop the broadcast of a copy
    "{x}.select({d}, 0).fill_(2)",
    "{x}.narrow({d}, 0, 1).sub_({y}.mean())",
    "{x}.index_put_((torch.tensor([0]),), {y}.mean())",
]
KINDS = [ARITHMETIC, VIEWS, WRITES, LAYOUTS, LAYERS]


def weight(*shape):
    """A constant that depends on its shape alone."""
    if not all(type(size) is int and size not in SIZES for size in shape):
        raise ValueError("a weight's size is dynamic")
    count = math.prod(shape)
    values = [math.sin(7 * i + 1) / math.sqrt(count / shape[0]) for i in range(count)]
    return torch.tensor(values).reshape(shape)


def execute(line, values):
    exec(line, {"torch": torch, "F": F, "weight": weight}, values)


@dataclass
class Recipe:
    """Inputs by name, as a shape and whether it is channels-last; then lines; then results."""

    inputs: dict
    state_shape: tuple
    lines: list
    results: list
    values: str = "noise"  # the structured kind to try beside noise

    def make_inputs(self, n, kind=torch.randn):
        torch.manual_seed(n)
        for shape, is_channels_last in self.inputs.values():
            x = kind([n if size == "n" else size for size in shape])
            yield channels_last(x) if is_channels_last else x

    def dynamic_shapes(self):
        n = torch.export.Dim("n", min=4, max=max(SIZES) + 1)
        shapes = (shape for shape, _ in self.inputs.values())
        return [{d: n for d, size in enumerate(shape) if size == "n"} for shape in shapes]


class Graph(torch.nn.Module):
    def __init__(self, recipe):
        super().__init__()
        self.recipe = recipe
        self.register_buffer("state", torch.zeros(recipe.state_shape))

    def values(self, inputs):
        values = dict(zip(self.recipe.inputs, inputs, strict=True), state=self.state)
        for line in self.recipe.lines:
            execute(line, values)
        return values

    def forward(self, *inputs):
        values = self.values(inputs)
        return [values[name] for name in self.recipe.results]


def _is_valid(recipe):
    """Whether eager takes the last line at every size, and what it makes is small."""
    try:
        runs = [Graph(recipe).values(recipe.make_inputs(n)) for n in SIZES[:2]]
    except (RuntimeError, IndexError, ValueError):
        return False
    values = [x for run in runs for x in run.values()]
    return all(0 < x.numel() <= MOST_ELEMENTS and x.dim() <= 5 for x in values)


@st.composite
def _inputs(draw):
    """Shapes that broadcast to the first."""
    full = draw(st.lists(st.sampled_from([4, 3, 2, 1, 17]), min_size=2, max_size=4))
    if draw(st.booleans()):
        full[draw(st.integers(0, len(full) - 1))] = "n"
    shapes = [tuple(full)]
    for _ in range(draw(st.integers(1, 2))):
        kept = full[draw(st.integers(0, len(full) - 1)) :]
        shapes.append(tuple(draw(st.sampled_from([size, size, 1])) for size in kept))
    return {f"in{i}": (x, len(x) == 4 and draw(st.booleans())) for i, x in enumerate(shapes)}


@st.composite
def recipes(draw):
    inputs = draw(_inputs())
    state_shape = tuple(1 if size == "n" else size for size in inputs["in0"][0])
    recipe, names = Recipe(inputs, state_shape, [], []), ["state", *reversed(inputs)]
    expanded = set()  # these may hold one element in several places, so they cannot be written
    for _ in range(draw(st.integers(12, 30))):
        template = draw(st.sampled_from(KINDS).flatmap(st.sampled_from))
        x = draw(st.sampled_from(names[:-4:-1]) | st.sampled_from(names))  # most often a recent one
        y, z = draw(st.sampled_from(names[::-1])), draw(st.sampled_from(names[::-1]))
        d, e = draw(st.integers(-2, 1)), draw(st.integers(-2, 1))
        if template in WRITES and x in expanded:
            continue
        name = f"v{len(recipe.lines)}"
        recipe.lines.append(f"{name} = " + template.format(x=x, y=y, z=z, d=d, e=e))
        if _is_valid(recipe):
            names.append(name)
            if template == EXPAND or (x in expanded and template in VIEWS + LAYOUTS):
                expanded.add(name)
        else:
            recipe.lines.pop()
    source = " ".join(line.partition(" = ")[2] for line in recipe.lines)
    unread = [name for name in names[len(inputs) + 1 :] if not re.search(rf"\b{name}\b", source)]
    recipe.results = [*unread, draw(st.sampled_from(names[::-1]))]
    recipe.values = draw(st.sampled_from([kind.__name__ for kind in structured.INPUTS]))
    return recipe
