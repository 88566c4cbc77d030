"""Programs that reach every kind of kernel, and what another target must make of them."""

import functools
from pathlib import Path

import cross
import numpy as np
import torch
from torch import nn
from torch.nn import functional

import harness
import wick
from bench import export
from blockwise_models import linear, per_row
from wick._values import to_torch


def _network():
    return nn.Sequential(
        *(nn.Conv2d(3, 32, 3, 2, 1), nn.ReLU(), nn.Conv2d(32, 45, 3, 1, 1), nn.ReLU()),
        *(nn.Conv2d(45, 70, 1), nn.ReLU6(), nn.Conv2d(70, 70, 3, 1, 1, groups=70), nn.ReLU6()),
        *(nn.Conv2d(70, 22, 1), nn.MaxPool2d(2), nn.Conv2d(22, 10, 3, 1, 2, 2, groups=2)),
    ).eval()


def _floats():
    def functions(x):
        return torch.stack([x.tanh(), x.sin(), x.abs().log(), x.erf(), x.exp(), x.softmax(-1)])

    def extremes(x):
        return x.clamp(-1, 1), x.relu(), functional.max_pool2d(x, 2)

    spoiled = torch.randn(1, 5, 4, 6)
    spoiled.view(-1)[::7] = torch.tensor([torch.nan, torch.inf, -torch.inf]).repeat(6)
    encoder = nn.TransformerEncoderLayer(40, 2, 72, 0, "gelu", batch_first=True).eval()
    resize = functools.partial(functional.interpolate, scale_factor=1.5, mode="bilinear")
    return [
        (_network(), torch.randn(1, 3, 30, 34)),
        (encoder, torch.randn(1, 23, 40)),
        (resize, torch.randn(1, 5, 6, 8)),
        (functions, torch.randn(3, 37)),
        (extremes, spoiled),
        linear((1, 64), 19, group=32, bits=4),
        linear((9, 64), 19, group=32, bits=4, zeros=True),
    ]


def _integers():
    from quantized_harness import convert, static

    image = torch.randn(1, 3, 30, 34)
    return [
        (convert(_network(), image, is_per_channel=True), image),
        static(torch.bmm, torch.randn(2, 13, 43), torch.randn(2, 43, 27) + 1),
        static(torch.add, torch.randn(5, 19), torch.randn(5, 19)),
        static(torch.sigmoid, torch.randn(3, 97)),
        linear((1, 128), 35, per_row, 32, bits=4),
        linear((31, 96), 35, per_row, 48, bits=4),
        linear((15, 70), 21, per_row),
    ]


def _dense_layers():
    return [
        (_network(), torch.randn(1, 3, 30, 34)),
        (
            nn.TransformerEncoderLayer(96, 2, 200, 0, batch_first=True).eval(),
            torch.randn(1, 23, 96),
        ),
        (nn.Conv2d(37, 80, 3, 2, 1), torch.randn(2, 37, 9, 8)),
        (nn.Conv2d(128, 256, 3, 1, 1), torch.randn(1, 128, 8, 8)),
        (nn.Linear(301, 333), torch.randn(1, 301)),
        (torch.matmul, torch.randn(2, 13, 43), torch.randn(2, 43, 27)),
    ]


def _in_half(dtype):
    def cast(function, *inputs):
        function = function.to(dtype) if isinstance(function, nn.Module) else function
        return function, *(x.to(dtype) for x in inputs)

    return [cast(*case) for case in _dense_layers()]


def _extreme_ranges():
    rows = torch.randn(5, 301) * torch.tensor([[1e-30], [1], [7e4], [1e30], [0]])
    return [(nn.Linear(301, 333, bias=False), row[None].repeat(3, 1)) for row in rows]


PROGRAMS = {
    "floats": _floats,
    "integers": _integers,
    "float16": lambda: _in_half(torch.float16),
    "bfloat16": lambda: _in_half(torch.bfloat16),
    "half precision": lambda: _dense_layers() + _extreme_ranges(),
}
HALF_PRECISION = 4  # of wick_options.flags


def _flat(tensors):
    return b"".join(to_torch(x).contiguous().view(torch.uint8).numpy().tobytes() for x in tensors)


@functools.cache
def folder_of(name):
    """Holds model.pte, its inputs.npz and inputs.bin, and PyTorch's outputs in eager.bin."""

    @torch.no_grad()
    def write(folder):
        torch.manual_seed(0)
        module = harness.Cases(PROGRAMS[name]())
        program = export.to_pte(harness.trace(module, module.inputs), xnnpack=False)
        folder.mkdir()
        (folder / "model.pte").write_bytes(program.buffer)
        if name in ("floats", "integers"):
            np.savez(folder / "inputs.npz", *module.inputs)
        (folder / "inputs.bin").write_bytes(_flat(module.inputs))
        outputs = harness.tree_leaves(module(*module.inputs))
        (folder / "eager.bin").write_bytes(_flat(outputs))
        torch.save(outputs, folder / "eager.pt")

    recipe = export.recipe_hash(Path(__file__).read_text())
    return export.cached(export.CACHE / "targets" / recipe / name, write)


def check_floats(outputs):
    expected = np.fromfile(folder_of("floats") / "eager.bin", np.float32)
    np.testing.assert_allclose(np.frombuffer(outputs, np.float32), expected, rtol=1e-5, atol=2e-5)


def check_integers(outputs):
    """They have the bytes that they have on this machine."""
    folder = folder_of("integers")
    expected = _flat(wick.load(folder / "model.pte").run(*np.load(folder / "inputs.npz").values()))
    np.testing.assert_array_equal(np.frombuffer(outputs, np.uint32), np.frombuffer(expected, "u4"))


def check_halves(command, scratch):
    """Each output is within a few roundings of its largest element."""
    runs = [("float16", 0, 4e-3), ("bfloat16", 0, 3e-2), ("half precision", HALF_PRECISION, 1e-2)]
    for name, flags, tolerance in [*runs, ("float16", HALF_PRECISION, 1e-2)]:
        folder, outputs = folder_of(name), scratch / "outputs.bin"
        cross.run(*command, folder / "model.pte", folder / "inputs.bin", outputs, 2, flags)
        expected = torch.load(folder / "eager.pt")
        found = torch.frombuffer(bytearray(outputs.read_bytes()), dtype=expected[0].dtype)
        for got, wanted in zip(found.split([x.numel() for x in expected]), expected, strict=True):
            error = (got.double() - wanted.flatten()).abs().max()
            assert error <= tolerance * wanted.abs().max(), (name, flags, wanted.shape)


def check(command, scratch, **options):
    """Runs floats and integers through run_model.c, and returns the line that names its kernels."""
    runs = [("floats", 1, 1), ("floats", 2, 0), ("integers", 2, 0)]
    for name, threads, flags in runs:
        folder, outputs = folder_of(name), scratch / "outputs.bin"
        files = folder / "model.pte", folder / "inputs.bin", outputs
        printed = cross.run(*command, *files, threads, flags, **options)
        {"floats": check_floats, "integers": check_integers}[name](outputs.read_bytes())
    return printed.strip()
