"""Whole models: the benchmark's, and the kernels' tests again at another subgroup size."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import wick
from bench import export, models
from bench.worker import largest_error, read_eager
from gpu_harness import NAME, cpu_steps, device

QUICK = ["ds_cnn", "mobilenet_v3_small", "minilm"]
WITH_SUBGROUPS = ["gpu_reductions", "gpu_samples", "gpu_attention", "gpu_blockwise", "matmuls"]


@pytest.mark.parametrize("file", ["plain.pte", "xnnpack.pte"])
@pytest.mark.parametrize("name", models.MODELS)
def test_a_core_model_runs_whole(request, name, file):
    if not request.config.getoption("all_samples") and (name not in QUICK or file != "plain.pte"):
        pytest.skip("only with --all-samples")
    path = export.export(name, file)
    inputs, expected = read_eager(export.export(name, "eager.npz"))
    assert largest_error(wick.load(path, device=device()).run(*inputs), expected) < 1e-4
    assert cpu_steps(path, *inputs) == []


@pytest.mark.skipif("llvmpipe" not in NAME, reason="only lavapipe can change its subgroup size")
def test_narrow_subgroups(build_folder):
    environment = os.environ | {"LP_NATIVE_VECTOR_WIDTH": "128"}
    command = [build_folder / "cli/wick", "devices", "--json"]
    gpus = json.loads(subprocess.check_output(command, env=environment))["gpus"]
    assert [gpu["subgroup_size"] for gpu in gpus if "llvmpipe" in gpu["name"]] == [4]
    files = [Path(__file__).with_name(f"test_{name}.py") for name in WITH_SUBGROUPS]
    subprocess.run([sys.executable, "-m", "pytest", "-q", *files], env=environment, check=True)
