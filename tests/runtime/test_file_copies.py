"""A loaded model holds what it needs of its files, and no more."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn

import wick
import wick.executorch
from bench.export import to_pte
from harness import export, sample, to_torch, trace
from manual import BUILD

IDS = torch.arange(300, 308)[None]


class Tied(nn.Module):
    """One table is packed twice, and read as it lies too."""

    def __init__(self):
        super().__init__()
        self.table, self.layer = nn.Embedding(400, 64), nn.Linear(64, 64)

    def forward(self, ids):
        return self.layer(self.layer(self.table(ids)).tanh()) @ self.table.weight.T


class Head(nn.Module):
    def __init__(self, weight):
        super().__init__()
        self.weight = weight

    def forward(self, x):
        return torch.cond(x.sum() > 0, lambda: x @ self.weight.T, lambda: -x @ self.weight.T)


def save(program, folder):
    (folder / "m.pte").write_bytes(program.buffer)
    program.write_tensor_data_to_file(str(folder))
    return [folder / "m.pte", *folder.glob("*.ptd")]


@pytest.fixture(scope="module")
def tied():
    torch.manual_seed(0)
    return Tied().requires_grad_(False)


@pytest.mark.parametrize("way", ["plain", "xnnpack", "external"])
def test_a_model_outlives_its_files(tied, way, tmp_path):
    program = to_pte(
        trace(tied, (IDS,)), xnnpack=way == "xnnpack", external_constants=way == "external"
    )
    pte, *data = save(program, tmp_path)
    models = [wick.load(pte, data, optimize=optimize) for optimize in (False, True)]
    module = wick.executorch._load_for_executorch(pte, *data)
    for ruin in (lambda file: file.write_bytes(os.urandom(file.stat().st_size)), Path.unlink):
        for file in (pte, *data):
            ruin(file)
        for out in [*(to_torch(model.run(IDS)[0]) for model in models), module.forward([IDS])[0]]:
            torch.testing.assert_close(out, tied(IDS), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("external", [False, True])
def test_later_methods_and_blocks_find_a_weight_that_an_earlier_one_packed(
    tied, external, tmp_path
):
    x, head = sample(2, 64), Head(tied.layer.weight)
    methods = {"a": (tied.layer, x), "b": (head, x), "c": (tied, IDS), "d": (tied.layer, x)}
    traced = {name: trace(module, (arg,)) for name, (module, arg) in methods.items()}
    pte, *data = save(to_pte(traced, xnnpack=False, external_constants=external), tmp_path)
    model = wick.load(pte, data)
    for name, (module, arg) in [*methods.items(), ("b", (head, -x))]:
        (out,) = model.run(arg, method=name)
        torch.testing.assert_close(to_torch(out), module(arg), atol=1e-4, rtol=1e-4)


def test_a_packed_weight_is_still_an_attribute(tmp_path):
    conv = nn.Conv2d(64, 64, 1).requires_grad_(False)
    program = to_pte(trace(conv, (sample(1, 64, 4, 4),)), xnnpack=False, external_constants=True)
    pte, ptd = save(program, tmp_path)
    method = wick.executorch._load_program(pte, data_path=ptd).load_method("forward")
    ptd.write_bytes(b"")
    assert torch.equal(method.get_attribute("function.weight"), conv.weight)


MEASURE = """
import sys, wick
from bench.worker import forget_peak_memory, status_mb
before = forget_peak_memory()
model = wick.load(sys.argv[1], threads=1)
print(status_mb("VmHWM") - before, status_mb("VmRSS") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("xnnpack", [False, True])
def test_packed_weights_are_never_all_in_memory_twice(xnnpack):
    torch.manual_seed(0)
    layers = [layer for _ in range(8) for layer in (nn.Linear(1024, 1024), nn.Tanh())]
    file = export(nn.Sequential(*layers), sample(2, 1024), xnnpack=xnnpack)
    printed = subprocess.check_output(
        [sys.executable, "-c", MEASURE, file],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(BUILD / "python"), *sys.path])},
    )
    peak, resident = (float(mb) * 1e6 / file.stat().st_size for mb in printed.split())
    assert peak < 1.4 and resident < 1.15


def test_a_huge_file_that_is_no_model_is_refused_unread(tmp_path):
    with (tmp_path / "weights.zip").open("wb") as file:
        file.truncate(file.write(b"PK\3\4") + 2**40)
    with pytest.raises(wick.Error, match="a zip archive"):
        wick.load(tmp_path / "weights.zip")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("mmap", [False, True])
def test_a_file_is_mapped_only_on_request(tied, mmap, tmp_path):
    (tmp_path / "m.pte").write_bytes(export(tied, IDS).read_bytes())
    model = wick.load(tmp_path / "m.pte", mmap=mmap)
    torch.testing.assert_close(to_torch(model.run(IDS)[0]), tied(IDS), atol=1e-4, rtol=1e-4)
    assert (str(tmp_path) in Path("/proc/self/maps").read_text()) == mmap
