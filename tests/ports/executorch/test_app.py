"""One C++ app, built against Wick and against the libraries in ExecuTorch's wheel."""

import subprocess
from pathlib import Path

import app_models
import executorch
import probe_models
import pytest
import torch

from bench.bindings.cpp import against_wick, build

HERE = Path(__file__).parent
APP = [HERE / "app.cpp", HERE / "kernel_calls.cpp", HERE / "probes.cpp"]


def against_executorch(sources, app):
    wheel = next(Path(path) for path in executorch.__path__ if Path(path, "lib").exists())
    headers = [wheel / "include", wheel / "include/executorch/runtime/core/portable_type/c10"]
    flags = ["-w", "-DC10_USING_CUSTOM_GENERATED_MACROS", *(f"-I{folder}" for folder in headers)]
    libraries = [f"-L{wheel}/lib", f"-Wl,-rpath,{wheel}/lib,--no-as-needed", "-lexecutorch"]
    libraries += ["-lexecutorch_kernels_optimized", "-lexecutorch_backend_xnnpack"]
    return build(sources, app, flags, libraries)


def transcript(app, *arguments):
    done = subprocess.run(
        [app, *arguments], cwd=app_models.folder(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    app = against_wick(APP, tmp_path_factory.mktemp("wick") / "app")
    return transcript(app, probe_models.export_all())


def shown(tensor):
    """As transcript.h prints it."""
    values = tensor.flatten().tolist()
    values = values[:11] + values[11:][-1:]
    return " ".join(["Float [", *map(str, tensor.shape), "]", *(f"{x:.10g}" for x in values)])


def counting(*shape):
    return torch.arange(torch.Size(shape).numel(), dtype=torch.float32).reshape(shape)


def test_it_prints_the_same_with_executorch(ours, tmp_path):
    assert ours == transcript(against_executorch(APP, tmp_path / "app"), probe_models.export_all())


def test_its_answers_are_eagers(ours):
    for label in ("linear", "external", "buffered"):
        assert f"{label}: {shown(app_models.layer()(counting(2, 3)))}" in ours
    methods = app_models.Methods()
    encoded = methods.encode(counting(app_models.LONG))
    for step in (1, 2, 3):
        assert f"decoded: {shown(methods.decode(encoded, step))} {shown(encoded)}" in ours


def test_what_the_manual_says_beyond_that(tmp_path):
    app = against_wick([HERE / "differences.cpp"], tmp_path / "app")
    lines = transcript(app, tmp_path / "copy.pte")
    decoded = shown(app_models.Methods().decode(counting(app_models.LONG), 1))
    assert [line for line in lines if not line.startswith("log:")] == [
        "first: Error::Ok",
        *[f"small input kept: {decoded}"] * 2,
        "large input gone: Error::InvalidArgument",
        "set: Error::Ok",
        *[f"set inputs kept: {decoded}"] * 2,
        "picked: Float [ 1 ] 2",
        "failed: Error::InvalidArgument Float [ 1 ] null",
        "one pool: 3 1",
        f"two threads: {decoded}",
        f"removed: {shown(app_models.layer()(counting(1, 3)))}",
        f"other weights: {shown(app_models.layer()(counting(1, 3)) + torch.tensor([20, 0]))}",
        "dtype: Error::InvalidArgument",
        "changed: Float [ 1 2 1 3 ] 0 4 3 7 6 10 [ 6 3 3 1 ] [ 0 1 2 3 ]",
    ]
    gone, index, dtype = (line for line in lines if line.startswith("log:"))
    assert "use set_input" in gone and "index" in index and "int64" in dtype
