"""A seed that the passes decline would leave its fast path unfuzzed, and nothing would tell."""

import json
import re
import subprocess

import fast_paths
import pytest

import listings

COPIES = {"layout", "pad_channels_last"}


@pytest.mark.parametrize("name", fast_paths.PATHS)
def test_a_seed_takes_its_path(name, tmp_path):
    path, pte = fast_paths.PATHS[name], listings.write(tmp_path, fast_paths.lines(name))
    command = [listings.BUILD / "cli" / "wick", "profile", pte, "--json", "--runs=1", "--threads=1"]
    steps = json.loads(subprocess.check_output(command))["steps"]
    kernels = {re.search(r"::(\w+)", step["kernel"])[1] for step in steps}
    if "planar_conv" not in path.kernels:  # which a CPU with wide vectors may prefer
        kernels = {kernel.removeprefix("planar_") for kernel in kernels}
    assert kernels - COPIES == set(path.kernels)
    if path.multiply_adds:
        assert sum(step["multiply_adds"] for step in steps) == path.multiply_adds
