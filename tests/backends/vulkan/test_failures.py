"""What goes wrong with a GPU gives a clear error, leaks nothing, and leaves the CPU usable."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn

import wick
from bench.operators.writer import Writer
from gpu_harness import NAME, device
from harness import assert_close, export, sample

HERE = Path(__file__).parent


@pytest.fixture
def case():
    layer, x = nn.Linear(8, 4), sample(64, 8)
    return export(layer, x), x, layer(x).detach()


def python(build_folder, *words, **environment):
    environment = {**os.environ, "PYTHONPATH": str(build_folder / "python"), **environment}
    subprocess.run([sys.executable, *map(str, words)], env=environment, check=True, timeout=300)


@pytest.mark.parametrize("mode", ["fail_each_call", "lose_the_device", "lower_the_limit"])
def test_a_driver_that_fails(case, build_folder, tmp_path, mode):
    device()
    maps = Path("/proc/self/maps").read_text().split()
    real = next(word for word in maps if "/libvulkan.so" in word)
    flags = [f'-DREAL_LOADER="{real}"', "-shared", "-fPIC", "-o", tmp_path / "libvulkan.so.1"]
    subprocess.run(["cc", *flags, HERE / "failing_loader.c"], check=True)
    words = HERE / "failing_runs.py", mode, case[0], NAME
    python(build_folder, *words, LD_LIBRARY_PATH=str(tmp_path))


@pytest.mark.parametrize(
    ("variable", "words"),
    [("LD_LIBRARY_PATH", "there is no Vulkan loader"), ("VK_ICD_FILENAMES", "driver")],
)
def test_no_loader_or_no_driver(case, build_folder, tmp_path, variable, words):
    (tmp_path / "libvulkan.so.1").write_text("no library")
    program = f"""import wick
assert wick.devices() == []
try:
    wick.load({str(case[0])!r}, device="vulkan")
except wick.Error as error:
    assert {words!r} in str(error) and "use the CPU" in str(error), error
else:
    raise AssertionError
assert wick.load({str(case[0])!r}).methods"""
    python(build_folder, "-c", program, **{variable: str(tmp_path)})


def test_names(case):
    info = device().info
    assert info in wick.devices() and wick.Device(info.device).info == info
    with pytest.raises(wick.Error, match=f'no device "nothing"; it has .*{info.name[:8]}'):
        wick.load(case[0], device="vulkan:nothing")
    with pytest.raises(wick.Error, match="must be 'cpu', 'vulkan' or"):
        wick.load(case[0], device="cuda")
    with pytest.raises(wick.Error, match="name is 'cpu', but a GPU's must be"):
        wick.Device("cpu")


def test_a_memory_limit(case):
    with pytest.raises(wick.Error, match=r"too little memory .* within its memory limit"):
        wick.load(case[0], device=wick.Device(NAME, memory_limit=1000)).run(case[1])


def test_weights_take_little_more_of_the_device_than_their_size():
    weights, x = [sample(2100, 2048) for _ in range(3)], sample(1, 2048)
    writer = Writer(input_limit=1)
    given = writer.argument(x)
    for weight in weights:
        y = writer.tensor(x @ weight.T)
        ids = [given, writer.argument(weight), writer.argument(None), y, y]
        writer.instruction("aten::linear.out", ids)
        writer.output_ids.append(y)
    staging = 16 << 20
    limit = int(1.2 * sum(weight.nbytes for weight in weights)) + staging
    model = wick.load(writer.serialize(), device=wick.Device(NAME, memory_limit=limit))
    assert_close(model.run(x), [x @ weight.T for weight in weights], rtol=0, atol=1e-3)


def test_a_pipeline_cache_serves_or_is_ignored(case):
    path, x, wanted = case
    wick.load(path, device=device()).run(x)
    cache = device().pipeline_cache()
    assert cache.startswith(b"WICKVKPC")
    for given in (cache, cache[:-1], cache[:9], cache[:20] + b"\xff" * 99, os.urandom(999)):
        assert_close(wick.load(path, device=wick.Device(NAME, given)).run(x), wanted)


@pytest.mark.parametrize("given", ["pipelines.bin", Path("pipelines.bin"), 1000])
def test_a_pipeline_cache_is_bytes(given):
    with pytest.raises(wick.Error, match="must be the bytes"):
        wick.Device(NAME, given)


def test_a_pickle_keeps_the_device(case):
    path, x, wanted = case
    copy = pickle.loads(pickle.dumps(wick.load(path, device=NAME)))
    assert copy.device == NAME
    assert_close(copy.run(x), wanted)


def test_a_forked_child_is_refused(case):
    path, x, wanted = case
    model = wick.load(path, device=device(), threads=1)
    model.run(x)
    if (child := os.fork()) == 0:
        try:
            model.run(x)
        except wick.Error as error:
            model.close()
            os._exit("forked" not in str(error))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert_close(model.run(x), wanted)


def test_an_index_out_of_range():
    table, indices = nn.Embedding(10, 4), torch.tensor([1, 9])
    model = wick.load(export(table, indices), device=device())
    for bad in (10, -1, 2**32 + 1):
        with pytest.raises(wick.Error, match=r"aten::embedding.*range"):
            model.run(torch.tensor([0, bad]))
    assert_close(model.run(indices), table(indices).detach())
