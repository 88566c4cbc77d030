"""Exports functions and modules, runs them on every path, and compares with PyTorch eager."""

import functools
import hashlib
import itertools
import resource
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_leaves

import wick
from bench import export as exporter
from wick._values import to_torch

INTEGERS = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
WIDE_UNSIGNED = [torch.uint16, torch.uint32, torch.uint64]
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
FLOAT8 = [torch.float8_e5m2, torch.float8_e4m3fn, torch.float8_e5m2fnuz, torch.float8_e4m3fnuz]
COMPLEX = [torch.complex32, torch.complex64, torch.complex128]
DTYPES = [torch.bool, *INTEGERS, *WIDE_UNSIGNED, *FLOATS, *FLOAT8, *COMPLEX]


def name_of(dtype):
    return str(dtype).removeprefix("torch.")


def sample(*shape, dtype=torch.float32):
    """Random values of both signs, where the dtype has them."""
    if dtype.is_complex:
        return torch.randn(shape, dtype=torch.complex128).to(dtype)
    if dtype.is_floating_point:
        return torch.randn(shape, dtype=torch.float64).to(dtype)
    low, high = (0, 2) if dtype == torch.bool else (-9 if dtype.is_signed else 0, 10)
    return torch.randint(low, high, shape).to(dtype)


def channels_last(x):
    return x.movedim(1, -1).contiguous().movedim(-1, 1)


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


class Cases(torch.nn.Module):
    """Several (function or module, *inputs) as one module, since each export takes seconds."""

    def __init__(self, cases):
        super().__init__()
        self.parts = torch.nn.ModuleList(Function(function) for function, *_ in cases)
        self.counts = [len(case) - 1 for case in cases]
        self.inputs = tuple(x for _, *inputs in cases for x in inputs)

    def forward(self, *inputs):
        rest = iter(inputs)
        parts = zip(self.parts, self.counts, strict=True)
        return [part(*itertools.islice(rest, count)) for part, count in parts]


def trace(function, inputs, dynamic_shapes=None):
    """`dynamic_shapes` has an entry for each input, as torch.export takes them."""
    with torch.no_grad():
        shapes = dynamic_shapes and (tuple(dynamic_shapes),)
        return torch.export.export(Function(function), tuple(inputs), dynamic_shapes=shapes)


def _fingerprint(program):
    """All that lowering reads: the graph, the layouts and bounds of its inputs, the weights."""
    texts = [program.graph_module.code, str(program.range_constraints)]
    for node in program.graph.find_nodes(op="placeholder"):
        x = node.meta["val"]
        texts.append(str((x.dtype, x.shape, x.stride()) if torch.is_tensor(x) else x))
    for x in [*program.state_dict.values(), *program.constants.values()]:
        flat = x.detach().reshape(-1).clone(memory_format=torch.contiguous_format)
        texts.append(hashlib.sha256(flat.view(torch.uint8).numpy()).hexdigest())
    return texts


def export(function, *inputs, xnnpack=False, dynamic_shapes=None):
    """Returns the path of a .pte file. Lowering, the slow part, is cached."""
    program = trace(function, inputs, dynamic_shapes)
    recipe = [Path(exporter.__file__).read_text(), str(xnnpack), *_fingerprint(program)]
    return exporter.cached(
        exporter.CACHE / "tests" / f"{exporter.recipe_hash(*recipe)}.pte",
        lambda path: path.write_bytes(exporter.to_pte(program, xnnpack=xnnpack).buffer),
    )


def without_sine(methods):
    """A file of functions of four floats, and a constant, whose sine Wick does not know."""
    from executorch.exir import to_edge

    programs = {name: trace(function, (sample(4),)) for name, function in methods.items()}
    file = to_edge(programs, constant_methods={"length": 4}).to_executorch().buffer
    return file.replace(b"aten::sin", b"demo::sin")


def isas():
    """The values of WICK_CPU that select different kernels on this machine, plainest first."""
    return wick._core.cpu_choices()


@functools.cache
def float_isas():
    """Those with float kernels of their own. The others differ only in their integer products."""
    source = export(torch.relu, torch.zeros(1))
    return [isa for isa in isas() if load(source, isa)._program.isa() == isa]


def load(source, isa, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WICK_CPU", isa)
        return wick.load(source, **options)


def steps(source, *inputs, method="forward", **options):
    """The names of the operators that a run executes, in order. Views do not appear."""
    model = wick.load(source, **options)
    return model._program.steps(method, model._convert(inputs, method))


def assert_close(actual, expected, where="", **tolerances):
    """Compares a list of Wick's outputs with eager's, at PyTorch's tolerances unless told."""
    expected = tree_leaves(expected)
    assert len(actual) == len(expected), where
    for index, (got, wanted) in enumerate(zip(map(to_torch, actual), expected, strict=True)):
        if torch.is_tensor(wanted) and wanted.dtype in FLOAT8:  # which assert_close cannot take
            assert got.dtype == wanted.dtype, where
            got, wanted = got.float(), wanted.float()
        label = f"output {index} {where}"
        torch.testing.assert_close(
            got, wanted, equal_nan=True, msg=lambda text, at=label: f"{at}: {text}", **tolerances
        )


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def _bits(outputs):
    return [np.asarray(x).tobytes() for x in outputs]


def compare(source, runs, *, method="forward", data=None, **tolerances):
    """Checks each (inputs, expected outputs) in turn, on one model for each way to run a file."""
    for isa, optimize in itertools.product(isas(), (False, True)):
        where = f"(WICK_CPU={isa}, optimize={optimize})"
        one, two = (load(source, isa, data=data, threads=n, optimize=optimize) for n in (1, 2))
        for inputs, expected in runs:
            outputs = one.run(*inputs, method=method)
            assert_close(outputs, expected, where, **tolerances)
            threaded = two.run(*inputs, method=method)
            assert _bits(threaded) == _bits(outputs), f"threads change the result {where}"


def check(function, *inputs, xnnpack=False, dynamic_shapes=None, also=(), **tolerances):
    """Exports a function or module, compares it with eager, and returns the file's path.

    `also` holds further tuples of inputs for the same file.
    """
    path = export(function, *inputs, xnnpack=xnnpack, dynamic_shapes=dynamic_shapes)
    with torch.no_grad():
        compare(path, [(each, function(*each)) for each in (inputs, *also)], **tolerances)
    return path


def check_cases(cases, **options):
    """As `check`, for a list of (function or module, *inputs) in one export."""
    module = Cases(cases)
    return check(module, *module.inputs, **options)
